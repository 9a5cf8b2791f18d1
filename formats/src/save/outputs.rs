//! Which files may be written.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use levelwright_world::LevelId;

use super::Ledger;
use crate::{
    Files, WriteError, disk,
    format::{Difference, Output, Rendered, SideFiles},
};

/// Bytes on their way to disk.
#[derive(Clone)]
pub struct NewFile {
    /// As the user would name it.
    pub name: PathBuf,
    /// Resolved.
    pub path: PathBuf,
    pub bytes: Bytes,
}

pub fn protected(path: &Path, what: &'static str) -> WriteError {
    WriteError::Protected { path: path.into(), what }
}

/// One output for each level, none of which is another level's file or output.
pub fn resolve(
    all: &Files,
    changes: &dyn Difference,
    ledger: &Ledger,
    names: &[PathBuf],
) -> Result<Vec<Output>, WriteError> {
    let homes = ledger.levels.iter().filter_map(|files| Some(&files.home()?.seen.path));
    let (homes, mut taken) = (HashSet::<_>::from_iter(homes), HashSet::new());
    let levels = (0..).map(LevelId).zip(&ledger.levels);
    let outputs = levels.zip(names).map(|((level, files), name)| {
        all.confinement.admit_output(name)?;
        let file = changes.file_for(level, name)?;
        let path = all.confinement.admit_output(&file)?;
        let in_place = files.home().is_some_and(|home| home.seen.path == path);
        if !in_place && homes.contains(&path) {
            return Err(protected(name, "another input level"));
        }
        if !taken.insert(path.clone()) {
            return Err(protected(name, "the output of another level too"));
        }
        if let Some(extension) = all.format.right_extension(level, name).filter(|_| !in_place) {
            return Err(WriteError::WrongContainer { path: name.clone(), extension });
        }
        let folder = disk::folder_of(&file).map_err(WriteError::at(name))?;
        Ok(Output { path: file, resolved: path, folder })
    });
    outputs.collect()
}

/// The resolved files that the levels refer to, as they were read and as they were last saved.
pub fn referred(files: &Files, ledger: &Ledger) -> HashSet<PathBuf> {
    let read = files.format.referred_files().into_iter();
    let held = ledger.levels.iter().flat_map(|files| files.own.iter().chain(&files.copy));
    let saved = held.flat_map(|held| &held.buffers).map(|(seen, _)| seen.path.clone());
    read.filter_map(|file| disk::resolve(&file).ok()).chain(saved).collect()
}

/// `name` resolves to `path`.
pub fn check_replaceable(
    name: &Path,
    path: &Path,
    referred: &HashSet<PathBuf>,
) -> Result<(), WriteError> {
    if referred.contains(path) {
        return Err(protected(name, "a file that a level refers to"));
    }
    // Renaming over a file asks only its folder for permission, so the file's own is checked here.
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(protected(name, "not a regular file")),
        Ok(found) if found.permissions().readonly() => Err(protected(name, "read-only")),
        _ => Ok(()),
    }
}

/// Places buffer files beside an output.
pub fn beside(all: &Files, output: &Output, files: SideFiles) -> Result<Vec<NewFile>, WriteError> {
    let files = files.into_iter().map(|(file, bytes)| {
        let name = output.path.with_file_name(&file);
        all.confinement.admit_output(&name)?;
        Ok(NewFile { name, path: output.folder.join(file), bytes })
    });
    files.collect()
}

/// The parts of a level beside its output, each with whether it has to be written.
pub fn parts(
    all: &Files,
    ledger: &Ledger,
    output: &Output,
    rendered: &Rendered,
) -> Result<Vec<(NewFile, bool)>, WriteError> {
    let elsewhere = ledger.levels.iter().filter_map(|files| files.home());
    let inputs: HashSet<&PathBuf> = elsewhere
        .filter(|home| home.seen.path != output.resolved)
        .flat_map(|home| home.parts.iter().map(|(seen, _)| seen).chain([&home.seen]))
        .map(|seen| &seen.path)
        .collect();
    let parts = rendered.parts.iter().map(|(file, bytes)| {
        let name = output.path.with_file_name(file);
        let path = all.confinement.admit_output(&name)?;
        let holds = |bytes: &[u8]| disk::holds(&path, bytes).map_err(WriteError::at(&name));
        let known = ledger.part_at(&path).filter(|_| path.exists());
        let is_due = known != Some(bytes) && !holds(bytes)?;
        if is_due {
            check_replaceable(&name, &path, &HashSet::new())?;
            match known {
                _ if inputs.contains(&path) => return Err(protected(&name, "part of an input")),
                Some(old) if !holds(old)? => return Err(WriteError::ChangedOnDisk(name)),
                None if !rendered.owns_parts && path.exists() => {
                    return Err(protected(&name, "part of another level"));
                }
                _ => {}
            }
        }
        Ok((NewFile { name, path, bytes: bytes.clone() }, is_due))
    });
    parts.collect()
}

/// Those of the buffer files that are not on disk yet, each once.
pub fn missing<'a>(buffers: impl Iterator<Item = &'a NewFile>) -> Result<Vec<NewFile>, WriteError> {
    let (mut missing, mut seen) = (Vec::new(), HashSet::new());
    for file in buffers.filter(|file| seen.insert(&file.path)) {
        if disk::holds(&file.path, &file.bytes).map_err(WriteError::at(&file.name))? {
            continue;
        }
        if fs::symlink_metadata(&file.path).is_ok() {
            return Err(protected(&file.name, "an unrelated file with the name of a new buffer"));
        }
        missing.push(file.clone());
    }
    Ok(missing)
}

impl NewFile {
    pub fn at(output: &Output, bytes: Bytes) -> Self {
        Self { name: output.path.clone(), path: output.resolved.clone(), bytes }
    }

    /// Gives its name.
    pub fn write(&self) -> Result<PathBuf, WriteError> {
        disk::write(&self.path, &self.bytes).map_err(WriteError::at(&self.name))?;
        Ok(self.name.clone())
    }

    pub fn seen(&self) -> disk::Seen {
        disk::Seen::now(&self.name, self.path.clone())
    }
}
