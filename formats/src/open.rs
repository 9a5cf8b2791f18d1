//! Opening levels, and starting new ones.

use std::{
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
    format::{Format, Kind, Source, level_file},
    gltf::Set,
    save::{Held, Ledger},
    snapshot::Snapshot,
};

/// How to open levels.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Unsaved contents of an editor that stand in for these levels' files, which need not exist.
    pub texts: Vec<(PathBuf, Arc<str>)>,
    /// If present, no level, buffer or output outside these folders is opened or written.
    pub confined_to: Option<Vec<PathBuf>>,
}

impl OpenOptions {
    fn confinement(&self) -> Confinement {
        Confinement::new(self.confined_to.as_deref())
    }
}

impl Files {
    /// Reads each path as one level of one world. A level's id is its position in `paths`, and its
    /// name is the path as given. The format is told by content, not by name, and is the same for all.
    pub fn open(paths: &[PathBuf]) -> Result<(World, Files), ReadError> {
        Self::open_with(paths, &OpenOptions::default())
    }

    /// [`Files::open`], with unsaved texts or within certain folders.
    pub fn open_with(
        paths: &[PathBuf],
        options: &OpenOptions,
    ) -> Result<(World, Files), ReadError> {
        let (confinement, mut begun) = (options.confinement(), None);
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
            let bytes = match text {
                Some(&text) => Bytes::from_owner(Arc::<[u8]>::from(text.clone())),
                None => disk::read(&resolved, u64::MAX).map_err(ReadError::at(&file))?,
            };
            let alike = paths_by_length.entry(bytes.len()).or_default();
            if let Some(&(first, _)) =
                alike.iter().find(|(_, other)| is_same_file(other, &resolved))
            {
                return Err(ReadError::Twice { first: first.clone(), second: path.clone() });
            }
            alike.push((path, resolved));
            let kind = Kind::of(&bytes);
            let (first, format) =
                begun.get_or_insert_with(|| (kind.name, (kind.begin)(confinement.clone())));
            if *first != kind.name {
                return Err(ReadError::Mixed { path: path.clone(), found: kind.name, first });
            }
            let folder = disk::folder_of(&file).map_err(ReadError::at(path))?;
            let parts =
                format.read_level(Source { path, file: &file, bytes: bytes.clone(), folder })?;
            read.push((seen, bytes, parts, text.is_some()));
        }
        let Some((_, format)) = begun else { return Ok(Self::empty(&[], options)) };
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

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}
