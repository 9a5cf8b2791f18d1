use std::{
    any::Any,
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use levelwright_world::{Edit, LevelId, ObjectId, World};

use crate::{
    Confinement, Refusal, WriteError,
    format::Format,
    save::{self, Held, Ledger},
    snapshot::Snapshot,
};

/// The files behind a world: one parsed document per level, and the world as it was read.
///
/// Saving compares a world with that snapshot and patches the original bytes, so it does not matter
/// which edits or saves led there, and a world and its forks can share one `Files`. Methods that
/// take a [`LevelId`] panic if it is not one of these levels.
pub struct Files {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) format: Box<dyn Format>,
    pub(crate) confinement: Confinement,
    /// Locked for the whole of a save.
    pub(crate) ledger: Mutex<Ledger>,
}

impl Files {
    /// The level's path as it was given, or the name of a level that began empty.
    pub fn path(&self, level: LevelId) -> &Path {
        &self.paths[level.0 as usize]
    }

    /// The folders outside which nothing is opened or written for these levels.
    pub fn confinement(&self) -> &Confinement {
        &self.confinement
    }

    /// The level that an object was read from, and the index of its node in that file. `None` for
    /// an object that was added.
    pub fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        self.format.index_in_source(object)
    }

    /// The value as the level's file will store it, so that a repair can be verified after
    /// rounding. For glTF that is the nearest f32.
    pub fn stored(&self, level: LevelId, value: f64) -> f64 {
        self.format.stored(level, value)
    }

    /// Why the files cannot hold `edit`. Ask before applying it to `world`.
    ///
    /// Edits of transforms, instances and records are answered in constant time. Removing or moving
    /// an object costs its subtree, and the first move of a mesh to another file reads that mesh.
    pub fn refusal(&self, world: &World, edit: &Edit) -> Option<Refusal> {
        self.format.admits(world, edit).err()
    }

    /// Whether the level differs from what was read. Takes one pass over the world's objects.
    pub fn is_changed(&self, world: &World, level: LevelId) -> bool {
        self.format.compare(world).is_changed(level)
    }

    /// Whether the world equals what its own files hold, or what was last saved elsewhere. Takes one
    /// pass over the world's objects.
    pub fn is_saved(&self, world: &World) -> bool {
        let (ledger, now) = (self.ledger(), Snapshot::new(world));
        let blank = Snapshot::new(self.format.as_read());
        let holds = |level: LevelId, held: Option<&Held>| {
            let saved = held.map_or(&blank, |held| &held.snapshot);
            now.equals(saved, level, self.format.meshes(level).into_iter())
        };
        let levels = || (0..).map(LevelId).zip(&ledger.levels);
        // Mixing the two could miss an object that is in neither of two files that traded it.
        world.levels().len() == ledger.levels.len()
            && (levels().all(|(level, files)| holds(level, files.home()))
                || levels().all(|(level, files)| holds(level, files.latest())))
    }

    /// Every level and buffer file that reading used or looked for, missing ones too, and the buffer
    /// files that saving has added to them: absolute, sorted, and for a link also its target.
    pub fn dependencies(&self) -> Vec<PathBuf> {
        let ledger = self.ledger();
        let files = self.format.dependencies().into_iter().chain(ledger.watched());
        BTreeSet::from_iter(files.flat_map(|(seen, _)| seen.paths())).into_iter().collect()
    }

    /// Whether any of [`Files::dependencies`] is no longer what was read or last saved. The file
    /// behind an editor's text does not count.
    pub fn is_stale(&self) -> bool {
        self.ledger().watched().any(|(seen, bytes)| bytes.is_some() && !seen.is_current(bytes))
            || self.format.dependencies().into_iter().any(|(seen, bytes)| !seen.is_current(bytes))
    }

    /// Writes level `i` to `outputs[i]`, which may be its own path, and returns the files written,
    /// new buffer files included. A level whose own file already holds it is not rewritten.
    ///
    /// Everything is checked and prepared before the first write. Each file is replaced atomically,
    /// in an order in which a crash may leave a copy of a moved object, but never loses one.
    /// A file that changed on disk since it was read or last saved is not overwritten.
    pub fn save(&self, world: &World, outputs: &[PathBuf]) -> Result<Vec<PathBuf>, WriteError> {
        let mut ledger = self.ledger();
        save::plan(self, world, &ledger, outputs)?.carry_out(&mut ledger)
    }

    /// Whether the axes are Unreal's, so that a right-handed camera would show a mirror image.
    pub fn is_left_handed(&self) -> bool {
        self.read_as::<crate::t3d::Levels>().is_some()
    }

    /// The levels as their own format has them, if that is `F`.
    pub(crate) fn read_as<F: Format>(&self) -> Option<&F> {
        (&*self.format as &dyn Any).downcast_ref()
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
