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
    WriteError, disk,
    gltf::{Output, Set},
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

fn admit(set: &Set, name: &Path) -> Result<PathBuf, WriteError> {
    let path = set.confinement.admit(name).map_err(WriteError::at(name))?;
    path.ok_or_else(|| WriteError::Outside(name.into()))
}

/// One output for each level, none of which is another level's file or output.
pub fn resolve(set: &Set, ledger: &Ledger, names: &[PathBuf]) -> Result<Vec<Output>, WriteError> {
    let homes = ledger.levels.iter().filter_map(|files| Some(&files.home()?.seen.path));
    let (homes, mut taken) = (HashSet::<_>::from_iter(homes), HashSet::new());
    let levels = (0..).map(LevelId).zip(&ledger.levels);
    let outputs = levels.zip(names).map(|((level, files), name)| {
        let path = admit(set, name)?;
        let in_place = files.home().is_some_and(|home| home.seen.path == path);
        if !in_place && homes.contains(&path) {
            return Err(protected(name, "another input level"));
        }
        if !taken.insert(path.clone()) {
            return Err(protected(name, "the output of another level too"));
        }
        if let Some((extension, other)) = set.document(level).extensions()
            && !in_place
            && disk::has_extension(name, other)
        {
            return Err(WriteError::WrongContainer { path: name.clone(), extension });
        }
        let folder = disk::folder_of(name).map_err(WriteError::at(name))?;
        Ok(Output { path: name.clone(), resolved: path, folder })
    });
    outputs.collect()
}

/// The resolved files that the levels refer to, as they were read and as they were last saved.
pub fn referred(set: &Set, ledger: &Ledger) -> HashSet<PathBuf> {
    let read = set.documents().iter().flat_map(|document| document.referred_files());
    let held = ledger.levels.iter().flat_map(|files| files.own.iter().chain(&files.copy));
    let saved = held.flat_map(|held| &held.buffers).map(|(seen, _)| seen.path.clone());
    read.filter_map(|file| disk::resolve(&file).ok()).chain(saved).collect()
}

pub fn check_replaceable(output: &Output, referred: &HashSet<PathBuf>) -> Result<(), WriteError> {
    let name = &output.path;
    if referred.contains(&output.resolved) {
        return Err(protected(name, "a file that a level refers to"));
    }
    // Renaming over a file asks only its folder for permission, so the file's own is checked here.
    match fs::metadata(&output.resolved) {
        Ok(found) if !found.is_file() => Err(protected(name, "not a regular file")),
        Ok(found) if found.permissions().readonly() => Err(protected(name, "read-only")),
        _ => Ok(()),
    }
}

/// Places buffer files beside an output.
pub fn beside(
    set: &Set,
    output: &Output,
    files: Vec<(String, Bytes)>,
) -> Result<Vec<NewFile>, WriteError> {
    let files = files.into_iter().map(|(file, bytes)| {
        let name = output.path.with_file_name(&file);
        admit(set, &name)?;
        Ok(NewFile { name, path: output.folder.join(file), bytes })
    });
    files.collect()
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
