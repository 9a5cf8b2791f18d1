use std::{fs, io, path::Path, thread};

use bytes::Bytes;
use memmap2::MmapMut;
use positioned_io::ReadAt;

const HUGE_PAGE: usize = 2 << 20;
/// More readers than this only contend for the page cache.
const MOST_READERS: usize = 8;
/// No format has longer files.
const MOST_BYTES: u64 = 4 << 30;

/// The length of a regular file. Anything else is an error, since opening it may block.
pub fn regular_length(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    Ok(metadata.len())
}

/// All of a regular file. One that is too long is refused unread.
pub fn read_whole(path: &Path) -> io::Result<Bytes> {
    if regular_length(path)? > MOST_BYTES {
        let why = format!("a file may be {} GiB at most", MOST_BYTES >> 30);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    read(path, MOST_BYTES)
}

/// Up to `most` bytes from the start of a regular file.
///
/// The file is copied, not mapped, so that nobody can change it under us.
pub fn read(path: &Path, most: u64) -> io::Result<Bytes> {
    let length = usize::try_from(regular_length(path)?.min(most)).map_err(io::Error::other)?;
    let file = fs::File::open(path)?;
    if length < HUGE_PAGE {
        let mut bytes = vec![0; length];
        file.read_exact_at(0, &mut bytes)?;
        return Ok(bytes.into());
    }
    let mut memory = MmapMut::map_anon(length.next_multiple_of(HUGE_PAGE))?;
    // Only a hint: without huge pages the read is slower, not wrong.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    let readers = rayon::current_num_threads().min(MOST_READERS);
    let share = length.div_ceil(readers).next_multiple_of(HUGE_PAGE);
    // Plain threads, because callers hold locks that a stolen rayon job could ask for again.
    thread::scope(|scope| {
        let file = &file;
        let mut parts = (0..).step_by(share).zip(memory[..length].chunks_mut(share));
        let own = parts.next();
        let others = parts.map(|(at, part)| {
            thread::Builder::new().spawn_scoped(scope, move || file.read_exact_at(at, part))
        });
        let others = others.collect::<io::Result<Vec<_>>>()?;
        own.map_or(Ok(()), |(at, part)| file.read_exact_at(at, part))?;
        others.into_iter().try_for_each(|reader| {
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;
    Ok(Bytes::from_owner(memory).slice(..length))
}
