//! Opening levels, and starting new ones.

use std::{
    any::Any,
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use levelwright_world::World;

use crate::{
    Files, ReadError,
    disk::{self, Confinement, Seen},
    format::{self, Format, Kind, Source, level_file},
    gltf::Set,
    save::{Held, Ledger},
    snapshot::Snapshot,
    t3d,
};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

/// How to open levels.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Unsaved contents of an editor that stand in for these levels' files, which need not exist.
    pub texts: Vec<(PathBuf, Arc<str>)>,
    /// If present, no level, buffer or output outside these folders is opened or written.
    pub confined_to: Option<Vec<PathBuf>>,
    /// For T3D, a folder of glTF files that are named after the assets.
    pub meshes: Option<PathBuf>,
    /// T3D that stands in for the level whose path is [`STANDARD_STREAM`].
    pub standard_input: Option<Arc<Vec<u8>>>,
}

impl OpenOptions {
    fn confinement(&self) -> Confinement {
        Confinement::new(self.confined_to.as_deref())
    }

    fn begin(&self, kind: &Kind, confinement: &Confinement) -> Result<Box<dyn Format>, ReadError> {
        let mut format = (kind.begin)(confinement.clone());
        let levels = (&mut *format as &mut dyn Any).downcast_mut::<t3d::Levels>();
        if let Some((levels, folder)) = levels.zip(self.meshes.as_ref()) {
            levels.assets.list(folder)?;
        }
        Ok(format)
    }
}

impl Files {
    /// Reads each path as one level of one world. A level's id is its position in `paths`, and its
    /// name is the path as given. The format is the same for all. It is told by content,
    /// except that a .t3d file is T3D whatever it begins with.
    pub fn open(paths: &[PathBuf]) -> Result<(World, Files), ReadError> {
        Self::open_with(paths, &OpenOptions::default())
    }

    /// [`Files::open`], with unsaved texts or within certain folders.
    pub fn open_with(
        paths: &[PathBuf],
        options: &OpenOptions,
    ) -> Result<(World, Files), ReadError> {
        Self::open_within(paths, options, options.confinement())
    }

    pub(crate) fn open_within(
        paths: &[PathBuf],
        options: &OpenOptions,
        confinement: Confinement,
    ) -> Result<(World, Files), ReadError> {
        let mut begun = None;
        let texts = options.texts.iter();
        let texts: HashMap<_, _> =
            texts.filter_map(|(path, text)| Some((disk::resolve(path).ok()?, text))).collect();
        let mut read = Vec::new();
        let mut paths_by_length = HashMap::<usize, Vec<(&PathBuf, PathBuf)>>::new();
        for path in paths {
            confinement.admit_input(path)?;
            let file = level_file(path);
            let resolved = confinement.admit_input(&file)?;
            if resolved.is_dir() {
                let why = "not a regular file, nor a map folder with a war3map.w3e";
                return Err(ReadError::at(path)(io::Error::new(io::ErrorKind::InvalidInput, why)));
            }
            let (seen, text) = (Seen::now(&file, resolved.clone()), texts.get(&resolved));
            let piped =
                options.standard_input.clone().filter(|_| path.as_os_str() == STANDARD_STREAM);
            let piped = piped.map(|bytes| Bytes::from_owner(Piped(bytes)));
            let is_piped = piped.is_some();
            let given =
                piped.or(text.map(|&text| Bytes::from_owner(Arc::<[u8]>::from(text.clone()))));
            let is_in_editor = given.is_some();
            if disk::has_extension(path, "t3d") && !is_in_editor {
                check_t3d_length(path, disk::regular_length(&resolved).unwrap_or(0))?;
            }
            let bytes = given.map_or_else(|| disk::read_whole(&resolved), Ok);
            let bytes = bytes
                .map_err(|error| with_separator_hint(&file, error))
                .map_err(ReadError::at(&file))?;
            let alike = paths_by_length.entry(bytes.len()).or_default();
            if let Some(&(first, _)) =
                alike.iter().find(|(_, other)| is_same_file(other, &resolved))
            {
                return Err(ReadError::Twice { first: first.clone(), second: path.clone() });
            }
            alike.push((path, resolved));
            let kind = if is_piped { Ok(&format::t3d::KIND) } else { Kind::of(path, &bytes) };
            let kind = kind.map_err(|problem| ReadError::Malformed {
                path: path.clone(),
                place: "line 1".into(),
                problem: problem.into(),
                offset: Some(0),
            })?;
            let (first, format) = match &mut begun {
                Some(begun) => begun,
                None => begun.insert((kind.name, options.begin(kind, &confinement)?)),
            };
            if kind.name == format::t3d::KIND.name {
                check_t3d_length(path, bytes.len() as u64)?;
            }
            if *first != kind.name {
                return Err(ReadError::Mixed { path: path.clone(), found: kind.name, first });
            }
            let folder = disk::folder_of(&file).map_err(ReadError::at(path))?;
            let parts =
                format.read_level(Source { path, file: &file, bytes: bytes.clone(), folder })?;
            read.push((seen, bytes, parts, is_in_editor));
        }
        let Some((_, mut format)) = begun else { return Ok(Self::empty(&[], options)) };
        format.finish()?;
        let snapshot = Snapshot::new(format.as_read());
        let own_files = read.into_iter().map(|(seen, bytes, parts, is_in_editor)| {
            let snapshot = snapshot.clone();
            Some(Held { seen, bytes, snapshot, buffers: Vec::new(), parts, is_in_editor })
        });
        Ok(Self::new(paths.to_vec(), format, confinement, Ledger::new(own_files)))
    }

    /// Levels with one empty scene and no file yet. Each is saved as text if its output's name ends
    /// in .gltf, and otherwise as a .glb file.
    pub fn empty(level_names: &[String], options: &OpenOptions) -> (World, Files) {
        let mut set = Set::new(options.confinement());
        level_names.iter().for_each(|name| set.add_blank(name.clone()));
        let ledger = Ledger::new(level_names.iter().map(|_| None));
        Self::new(
            level_names.iter().map(Into::into).collect(),
            Box::new(set),
            options.confinement(),
            ledger,
        )
    }

    fn new(
        paths: Vec<PathBuf>,
        format: Box<dyn Format>,
        confinement: Confinement,
        ledger: Ledger,
    ) -> (World, Files) {
        (format.as_read().clone(), Self { paths, format, confinement, ledger: Mutex::new(ledger) })
    }
}

struct Piped(Arc<Vec<u8>>);

impl AsRef<[u8]> for Piped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn check_t3d_length(path: &Path, length: u64) -> Result<(), ReadError> {
    if length <= t3d::MOST_BYTES {
        return Ok(());
    }
    let why = format!("T3D may be {} GiB at most", t3d::MOST_BYTES >> 30);
    Err(ReadError::at(path)(io::Error::new(io::ErrorKind::FileTooLarge, why)))
}

fn with_separator_hint(path: &Path, error: io::Error) -> io::Error {
    let is_foreign = !std::path::is_separator('\\') && path.to_string_lossy().contains('\\');
    match error.kind() {
        kind @ io::ErrorKind::NotFound if is_foreign => {
            io::Error::new(kind, "there is no such file; on this system, / separates folders")
        }
        _ => error,
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}
