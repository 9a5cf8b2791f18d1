//! Opening levels, and starting new ones.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use levelwright_world::World;

use crate::{
    Files, ReadError,
    disk::{self, Confinement, Seen},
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
    fn empty_set(&self) -> Set {
        Set::new(Confinement::new(self.confined_to.as_deref()))
    }
}

impl Files {
    /// Reads each path as one level of one world. A level's id is its position in `paths`, and its
    /// name is the path as given. The format is told by content, not by name.
    pub fn open(paths: &[PathBuf]) -> Result<(World, Files), ReadError> {
        Self::open_with(paths, &OpenOptions::default())
    }

    /// [`Files::open`], with unsaved texts or within certain folders.
    pub fn open_with(
        paths: &[PathBuf],
        options: &OpenOptions,
    ) -> Result<(World, Files), ReadError> {
        let mut set = options.empty_set();
        let texts = options.texts.iter();
        let texts: HashMap<_, _> =
            texts.filter_map(|(path, text)| Some((disk::resolve(path).ok()?, text))).collect();
        let mut read = Vec::new();
        let mut paths_by_length = HashMap::<usize, Vec<(&PathBuf, PathBuf)>>::new();
        for path in paths {
            let io = |cause| ReadError::Io { path: path.clone(), cause };
            let resolved = set.confinement.admit(path).map_err(io)?;
            let resolved = resolved.ok_or_else(|| ReadError::Outside { path: path.clone() })?;
            let (seen, text) = (Seen::now(path, resolved.clone()), texts.get(&resolved));
            let bytes = match text {
                Some(&text) => Bytes::from_owner(Arc::<[u8]>::from(text.clone())),
                None => disk::read(&resolved, u64::MAX).map_err(io)?,
            };
            let alike = paths_by_length.entry(bytes.len()).or_default();
            if let Some(&(first, _)) =
                alike.iter().find(|(_, other)| is_same_file(other, &resolved))
            {
                return Err(ReadError::Twice { first: first.clone(), second: path.clone() });
            }
            alike.push((path, resolved));
            let (name, folder) = (path.display().to_string(), disk::folder_of(path).map_err(io)?);
            set.read(bytes.clone(), name, folder).map_err(|fault| fault.in_file(path, &bytes))?;
            read.push((seen, bytes, text.is_some()));
        }
        let snapshot = Snapshot::new(set.snapshot());
        let own_files = read.into_iter().map(|(seen, bytes, is_in_editor)| {
            Some(Held {
                seen,
                bytes,
                snapshot: snapshot.clone(),
                buffers: Vec::new(),
                is_in_editor,
            })
        });
        Ok(Self::new(paths.to_vec(), set, Ledger::new(own_files)))
    }

    /// Levels with one empty scene and no file yet. Each is saved as text if its output's name ends
    /// in .gltf, and otherwise as a .glb file.
    pub fn empty(level_names: &[String], options: &OpenOptions) -> (World, Files) {
        let mut set = options.empty_set();
        level_names.iter().for_each(|name| set.add_blank(name.clone()));
        let ledger = Ledger::new(level_names.iter().map(|_| None));
        Self::new(level_names.iter().map(Into::into).collect(), set, ledger)
    }

    fn new(paths: Vec<PathBuf>, set: Set, ledger: Ledger) -> (World, Files) {
        (set.snapshot().clone(), Self { paths, set, ledger: Mutex::new(ledger) })
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}
