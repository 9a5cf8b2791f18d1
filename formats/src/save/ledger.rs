//! What the files that we read or wrote are known to hold.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use levelwright_world::LevelId;

use crate::{disk::Seen, snapshot::Snapshot};

/// A file that holds a level.
pub struct Held {
    pub seen: Seen,
    pub bytes: Bytes,
    /// The world that the level is from.
    pub snapshot: Arc<Snapshot>,
    /// The buffer files that saving made for it.
    pub buffers: Vec<(Seen, Bytes)>,
    /// The other files that the level is made of.
    pub parts: Vec<(Seen, Bytes)>,
    /// Whether `bytes` are an editor's text, and the disk was never read.
    pub is_in_editor: bool,
}

pub struct LevelFiles {
    /// The file that it was read from.
    pub own: Option<Held>,
    /// Its latest output elsewhere.
    pub copy: Option<Held>,
    /// Whether it was last saved to `copy`.
    pub is_away: bool,
}

pub struct Ledger {
    pub levels: Vec<LevelFiles>,
    /// Outputs before the latest, by resolved path. Their content is dropped, to bound memory.
    pub earlier: HashMap<PathBuf, Seen>,
}

impl LevelFiles {
    /// Its own file or, if it began without one, the file that it was last saved to.
    pub fn home(&self) -> Option<&Held> {
        self.own.as_ref().or(self.copy.as_ref())
    }

    /// The file that it was last read from or saved to.
    pub fn latest(&self) -> Option<&Held> {
        self.copy.as_ref().filter(|_| self.is_away).or(self.own.as_ref())
    }

    pub fn at(&self, path: &Path) -> Option<&Held> {
        self.own.iter().chain(&self.copy).find(|held| held.seen.path == path)
    }
}

impl Ledger {
    pub fn new(own_files: impl Iterator<Item = Option<Held>>) -> Self {
        let levels = own_files.map(|own| LevelFiles { own, copy: None, is_away: false }).collect();
        Self { levels, earlier: HashMap::new() }
    }

    /// The files that the levels are at home in, with their bytes unless an editor has them.
    pub fn watched(&self) -> impl Iterator<Item = (&Seen, Option<&[u8]>)> {
        self.levels.iter().filter_map(LevelFiles::home).flat_map(|held| {
            let buffers = held
                .buffers
                .iter()
                .chain(&held.parts)
                .map(|(seen, bytes)| (seen, Some(&bytes[..])));
            buffers.chain([(&held.seen, (!held.is_in_editor).then_some(&held.bytes[..]))])
        })
    }

    /// Whether a level was read from this resolved path, or saved to it.
    pub fn knows(&self, path: &Path) -> bool {
        self.earlier.contains_key(path) || self.levels.iter().any(|files| files.at(path).is_some())
    }

    /// What the part of a level at this resolved path held when it was read or last saved.
    pub fn part_at(&self, path: &Path) -> Option<&Bytes> {
        let held = self.levels.iter().flat_map(|files| files.own.iter().chain(&files.copy));
        held.flat_map(|held| &held.parts)
            .find(|(seen, _)| seen.path == path)
            .map(|(_, bytes)| bytes)
    }

    pub fn note(&mut self, level: LevelId, held: Held) {
        let path = held.seen.path.clone();
        self.earlier.remove(&path);
        for files in &mut self.levels {
            files.copy.take_if(|copy| copy.seen.path == path);
        }
        let files = &mut self.levels[level.0 as usize];
        files.is_away = files.at(&path).is_none();
        if !files.is_away {
            files.own = Some(held);
        } else if let Some(old) = files.copy.replace(held) {
            self.earlier.insert(old.seen.path.clone(), old.seen);
        }
    }
}
