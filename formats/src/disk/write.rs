use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use atomic_write_file::AtomicWriteFile;

/// Puts `bytes` at a resolved path, all or nothing, and syncs them. Permissions are kept.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicWriteFile::open(path).map_err(|error| match error.kind() {
        kind @ io::ErrorKind::PermissionDenied => io::Error::new(kind, "its folder is read-only"),
        _ => error,
    })?;
    file.write_all(bytes)?;
    file.commit()
}

/// Whether `path` is a regular file with exactly these bytes.
pub fn holds(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() && found.len() == bytes.len() as u64 => {
            Ok(super::read(path, u64::MAX)? == bytes)
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(false),
    }
}
