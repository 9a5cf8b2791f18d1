use std::{
    fs,
    io::{self, Write},
    path::Path,
    thread,
};

use atomic_write_file::AtomicWriteFile;

/// The disk is set to work on the start of a file this long while its end is still being written.
const LONG: usize = 8 << 20;

/// Puts `bytes` at a resolved path, all or nothing, and syncs them. Permissions are kept.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicWriteFile::open(path).map_err(|error| match error.kind() {
        kind @ io::ErrorKind::PermissionDenied => io::Error::new(kind, "its folder is read-only"),
        _ => error,
    })?;
    let (first, rest) =
        bytes.split_at(if bytes.len() < LONG { bytes.len() } else { bytes.len() * 2 / 3 });
    file.write_all(first)?;
    if !rest.is_empty() {
        let same = file.as_file().try_clone()?;
        thread::scope(|scope| {
            let early = thread::Builder::new().spawn_scoped(scope, || same.sync_data())?;
            file.write_all(rest)?;
            early.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
    }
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
