//! The file system, for every format.

mod confinement;
mod read;
mod seen;
mod write;

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

pub use confinement::Confinement;
pub use read::{read, read_whole, regular_length};
pub use seen::Seen;
pub use write::{holds, write};

/// As many links as Linux follows in one path.
const MOST_LINKS: u32 = 40;

/// The absolute path without symbolic links. Its last parts need not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    follow(&std::path::absolute(path)?, &mut 0)
}

fn follow(path: &Path, links: &mut u32) -> io::Result<PathBuf> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};

    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last))
            if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) =>
        {
            let mut folder = follow(parent, links)?;
            if last == Component::ParentDir {
                folder.pop();
                return Ok(folder);
            }
            let entry = folder.join(last);
            let Ok(target) = fs::read_link(&entry) else {
                return Ok(fs::canonicalize(&entry).unwrap_or(entry));
            };
            *links += 1;
            if *links > MOST_LINKS { Err(error) } else { follow(&folder.join(target), links) }
        }
        (result, ..) => result,
    }
}

/// The resolved folder in which `path` is listed, even if it is a link to a file elsewhere.
pub fn folder_of(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    resolve(path.parent().unwrap_or(&path))
}

/// Whether the name ends in `.extension`, in any case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
