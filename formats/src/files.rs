use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use levelwright_world::{Edit, LevelId, ObjectId, World};

use crate::{
    ReadError, Refusal, WriteError, disk,
    gltf::{Changes, Set},
    save::{self, Input},
};

/// The files behind a world: one parsed document per level, and the world as it was read.
///
/// Saving compares a world with that snapshot and patches the original bytes, so it does not matter
/// which edits led there. Methods that take a [`LevelId`] panic if it is not one of these levels.
pub struct Files {
    paths: Vec<PathBuf>,
    set: Set,
    /// Locked for the whole of a save.
    inputs: Mutex<Vec<Input>>,
}

impl Files {
    /// Reads each path as one level of one world. A level's id is its position in `paths`, and its
    /// name is the path as given. The format is told by content, not by name.
    pub fn open(paths: &[PathBuf]) -> Result<(World, Files), ReadError> {
        let mut set = Set::new();
        let mut inputs = Vec::new();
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
            set.read(bytes.clone(), name, folder).map_err(|fault| {
                let (place, problem) = fault.place_and_problem();
                ReadError::Malformed { path: path.clone(), place, problem }
            })?;
            inputs.push(Input { path: disk::resolve(path).map_err(io)?, bytes, has_traded: false });
        }
        let world = set.snapshot().clone();
        Ok((world, Self { paths: paths.to_vec(), set, inputs: Mutex::new(inputs) }))
    }

    /// The level's path as it was given.
    pub fn path(&self, level: LevelId) -> &Path {
        &self.paths[level.0 as usize]
    }

    /// The level that an object was read from, and the index of its node in that file. `None` for
    /// an object that was added.
    pub fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        self.set.source_of(object).map(|(document, node)| (document.level, node))
    }

    /// The value as the level's file will store it, so that a repair can be verified after
    /// rounding. For glTF that is the nearest f32.
    pub fn stored(&self, _level: LevelId, value: f64) -> f64 {
        f64::from(value as f32)
    }

    /// Why the files cannot hold `edit`. Ask before applying it to `world`.
    ///
    /// Edits of transforms, instances and records are answered in constant time. Removing or moving
    /// an object costs its subtree, and the first move of a mesh to another file reads that mesh.
    pub fn refusal(&self, world: &World, edit: &Edit) -> Option<Refusal> {
        self.set.check(world, edit).err()
    }

    /// Whether the level differs from what was read. Takes one pass over the world's objects.
    pub fn is_changed(&self, world: &World, level: LevelId) -> bool {
        !Changes::new(&self.set, world).of(level).is_empty()
    }

    /// Writes level `i` to `outputs[i]`, which may be its own path, and returns the files written,
    /// new buffer files included. A level whose own file already holds it is not rewritten.
    ///
    /// Everything is checked and prepared before the first write. Each file is replaced atomically,
    /// in an order in which a crash may leave a copy of a moved object, but never loses one.
    pub fn save(&self, world: &World, outputs: &[PathBuf]) -> Result<Vec<PathBuf>, WriteError> {
        let mut inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let steps = save::plan(&self.set, &Changes::new(&self.set, world), &inputs, outputs)?;
        save::write(steps, &mut inputs)
    }
}
