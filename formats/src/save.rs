//! Checks outputs, and puts writes in an order in which a crash loses nothing.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use levelwright_world::LevelId;

use crate::{
    WriteError, disk,
    gltf::{Changes, Output, Set, Stage},
};

/// The file that a level was read from.
pub struct Input {
    /// Resolved.
    pub path: PathBuf,
    /// What it held when it was last read or written.
    pub bytes: Bytes,
    /// Whether what was last written to it had objects moved in or out.
    pub has_traded: bool,
}

/// One file to write.
pub struct Step {
    /// As the user would name it.
    name: PathBuf,
    /// Resolved.
    path: PathBuf,
    bytes: Bytes,
    /// The input that it replaces, and whether objects have moved into or out of that level.
    replaces: Option<(usize, bool)>,
}

fn protected(path: &Path, what: &'static str) -> WriteError {
    WriteError::Protected { path: path.into(), what }
}

/// Every write that a save needs, in order. The disk is not changed.
pub fn plan(
    set: &Set,
    changes: &Changes<'_>,
    inputs: &[Input],
    outputs: &[PathBuf],
) -> Result<Vec<Step>, WriteError> {
    if outputs.len() != inputs.len() {
        return Err(WriteError::OutputCount { levels: inputs.len(), outputs: outputs.len() });
    }
    let levels = (0..inputs.len() as u32).map(LevelId);
    let referred = levels.clone().flat_map(|level| set.document(level).referred_files());
    let referred: HashSet<_> = referred.filter_map(|file| disk::resolve(&file).ok()).collect();
    let read: HashSet<_> = inputs.iter().map(|input| &input.path).collect();
    let mut taken = HashSet::new();
    let (mut buffers, mut gains, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for (level, (input, name)) in levels.zip(inputs.iter().zip(outputs)) {
        let (document, moves) = (set.document(level), changes.of(level));
        let path = disk::resolve(name).map_err(WriteError::at(name))?;
        let in_place = path == input.path;
        let (extension, other) = document.extensions();
        if !in_place && read.contains(&path) {
            return Err(protected(name, "another input level"));
        }
        if !taken.insert(path.clone()) {
            return Err(protected(name, "the output of another level too"));
        }
        if !in_place && disk::has_extension(name, other) {
            return Err(WriteError::WrongContainer { path: name.clone(), extension });
        }
        let folder = disk::folder_of(name).map_err(WriteError::at(name))?;
        let output = Output { path: name.clone(), folder };
        let mut prepare = |stage| {
            let patch = changes.patch(level, &output, stage)?;
            let bytes =
                document.patched(&patch).ok_or_else(|| WriteError::TooLarge(name.clone()))?;
            for (file, bytes) in patch.files {
                buffers.extend(plan_buffer(
                    name.with_file_name(&file),
                    output.folder.join(file),
                    bytes,
                )?);
            }
            let replaces = in_place.then_some((level.0 as usize, moves.gains || moves.gives));
            Ok(Step { name: name.clone(), path: path.clone(), bytes, replaces })
        };
        let whole = prepare(Stage::Whole)?;
        if in_place && whole.bytes == input.bytes {
            continue;
        }
        if referred.contains(&path) {
            return Err(protected(name, "a file that a level refers to"));
        }
        if in_place {
            check_unchanged(name, input)?;
        }
        check_replaceable(name, &path)?;
        // What a level gives away must be in its new file before it leaves the old one.
        if in_place && moves.gives {
            gains.extend(moves.gains.then(|| prepare(Stage::Additions)).transpose()?);
            losses.push(whole);
        } else {
            gains.push(whole);
        }
    }
    Ok(buffers.into_iter().chain(gains).chain(losses).collect())
}

/// Nothing, if the file is there already.
fn plan_buffer(name: PathBuf, path: PathBuf, bytes: Vec<u8>) -> Result<Option<Step>, WriteError> {
    if disk::holds(&path, &bytes).map_err(WriteError::at(&name))? {
        return Ok(None);
    }
    if fs::symlink_metadata(&path).is_ok() {
        return Err(protected(&name, "an unrelated file with the name of a new buffer"));
    }
    Ok(Some(Step { name, path, bytes: bytes.into(), replaces: None }))
}

fn check_unchanged(name: &Path, input: &Input) -> Result<(), WriteError> {
    if !disk::holds(&input.path, &input.bytes).map_err(WriteError::at(name))? {
        return Err(WriteError::ChangedOnDisk(name.into()));
    }
    if input.has_traded { Err(WriteError::MustReopen(name.into())) } else { Ok(()) }
}

/// Renaming over a file asks only its folder for permission, so the file's own is checked here.
fn check_replaceable(name: &Path, path: &Path) -> Result<(), WriteError> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(protected(name, "not a regular file")),
        Ok(found) if found.permissions().readonly() => Err(protected(name, "read-only")),
        _ => Ok(()),
    }
}

/// Carries out a plan, and returns each file written, once.
pub fn write(steps: Vec<Step>, inputs: &mut [Input]) -> Result<Vec<PathBuf>, WriteError> {
    let (mut written, mut seen) = (Vec::new(), HashSet::new());
    for Step { name, path, bytes, replaces } in steps {
        disk::write(&path, &bytes).map_err(WriteError::at(&name))?;
        written.extend(seen.insert(path.clone()).then_some(name));
        if let Some((level, has_traded)) = replaces {
            inputs[level] = Input { path, bytes, has_traded };
        }
    }
    Ok(written)
}

#[cfg(test)]
mod tests;
