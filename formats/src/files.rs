use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use levelwright_world::{Edit, LevelId, ObjectId, Space, World};

use crate::{
    ReadError, Refusal, WriteError, disk,
    gltf::{self, Document},
};

/// The files behind a world: one parsed document per level, and the world as it was read.
///
/// Saving compares a world with that snapshot and patches the original bytes, so it does not matter
/// which edits led there. Methods that take a [`LevelId`] panic if it is not one of these levels.
pub struct Files {
    paths: Vec<PathBuf>,
    documents: Vec<Document>,
    snapshot: World,
}

impl Files {
    /// Reads each path as one level of one world. A level's id is its position in `paths`, and its
    /// name is the path as given. The format is told by content, not by name.
    pub fn open(paths: &[PathBuf]) -> Result<(World, Files), ReadError> {
        let mut world = World::new(Space::Y_UP_METRES);
        let mut documents = Vec::new();
        let mut paths_by_length = HashMap::<usize, Vec<&PathBuf>>::new();
        for path in paths {
            let io = |cause| ReadError::Io { path: path.clone(), cause };
            let bytes = disk::read(path, u64::MAX).map_err(io)?;
            let alike = paths_by_length.entry(bytes.len()).or_default();
            for &first in &*alike {
                if same_file::is_same_file(first, path).map_err(io)? {
                    return Err(ReadError::Twice { first: first.clone(), second: path.clone() });
                }
            }
            alike.push(path);
            let (name, folder) = (path.display().to_string(), disk::folder_of(path).map_err(io)?);
            documents.push(Document::read(bytes, name, folder, &mut world).map_err(|fault| {
                let (place, problem) = fault.place_and_problem();
                ReadError::Malformed { path: path.clone(), place, problem }
            })?);
        }
        let files = Self { paths: paths.to_vec(), documents, snapshot: world.clone() };
        Ok((world, files))
    }

    /// The level's path as it was given.
    pub fn path(&self, level: LevelId) -> &Path {
        &self.paths[level.0 as usize]
    }

    /// The level that an object was read from, and the index of its node in that file. `None` for
    /// an object that was added.
    pub fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        gltf::source_of(&self.documents, object).map(|(document, node)| (document.level(), node))
    }

    /// The value as the level's file will store it, so that a repair can be verified after
    /// rounding. For glTF that is the nearest f32.
    pub fn stored(&self, _level: LevelId, value: f64) -> f64 {
        f64::from(value as f32)
    }
}
