//! The file system, for every format.

mod read;
mod write;

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

pub use read::{read, regular_length};
pub use write::{holds, write};

/// The absolute path without symbolic links. Its last parts need not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (fs::canonicalize(&path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last)) if error.kind() == io::ErrorKind::NotFound => {
            let mut resolved = resolve(parent)?;
            if let Ok(target) = fs::read_link(&path) {
                return resolve(&resolved.join(target));
            }
            if last == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(last);
            }
            Ok(fs::canonicalize(&resolved).unwrap_or(resolved))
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
