//! Tells whether a file is still what it was.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// The coarsest clock of a file system. A second write within one tick leaves the same stamp.
const TICK: Duration = Duration::from_secs(2);

/// A file, or the lack of one, at one moment.
#[derive(Clone)]
pub struct Seen {
    /// Absolute, but with its links.
    named: PathBuf,
    /// Resolved.
    pub path: PathBuf,
    stamp: Option<Stamp>,
    /// Whether any later write is sure to change the stamp.
    is_settled: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Catches a replacement that keeps the time of modification.
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let found = fs::metadata(path).ok()?;
        Some(Self {
            length: found.len(),
            modified: found.modified().ok(),
            #[cfg(unix)]
            inode_and_change: (found.ino(), found.ctime(), found.ctime_nsec()),
        })
    }
}

impl Seen {
    /// Looks at `path`, to which `named` resolves. To miss no change, look before reading.
    pub fn now(named: &Path, path: PathBuf) -> Self {
        let stamp = Stamp::of(&path);
        let age = stamp.and_then(|stamp| stamp.modified?.elapsed().ok());
        let named = std::path::absolute(named).unwrap_or_else(|_| path.clone());
        Self { named, path, stamp, is_settled: age.is_some_and(|age| age > TICK) }
    }

    /// What a watcher must watch: the file, and the link to it if it was named by one.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let link = self.named.is_symlink().then(|| self.named.clone());
        link.into_iter().chain([self.path.clone()])
    }

    /// Whether it is as it was. With the bytes that it `began` with, a mere touch does not count.
    pub fn is_current(&self, began: Option<&[u8]>) -> bool {
        if super::resolve(&self.named).ok().as_ref() != Some(&self.path) {
            return false;
        }
        let stamp = Stamp::of(&self.path);
        match began {
            Some(bytes) if !self.is_settled || stamp != self.stamp => {
                stamp.map(|now| now.length) == self.stamp.map(|then| then.length)
                    && super::read(&self.path, bytes.len() as u64).is_ok_and(|now| now == bytes)
            }
            _ => stamp == self.stamp,
        }
    }
}
