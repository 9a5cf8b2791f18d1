//! A world that mirrors the scene in a 3D editor.
//!
//! The editor describes what has changed, under keys of its own, and the least edits that make the
//! world equal are worked out here. The editor has the history and the file, so a mirror has neither.

mod decode;
mod update;
mod wire;

use std::sync::Arc;

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_formats::Files;
use levelwright_world::{MeshId, ObjectId, Space};
use update::Update;
pub use wire::{
    Matrices, MirrorParams, SceneFlag, SceneMesh, SceneObject, SyncParams, SyncReport, Up,
};

use super::{Access, Error, Progress, Session, project::config_for, settings::Settings};

/// What the editor's keys stand for.
#[derive(Clone, Default)]
pub struct Keys {
    objects: HashMap<String, ObjectId>,
    meshes: HashMap<String, MeshId>,
}

impl Session {
    /// An empty mirror.
    pub fn mirror(params: &MirrorParams, access: &Access) -> Result<Self, Error> {
        let config = params.path.as_ref().map(|path| config_for(path, access)).transpose()?;
        let config = config.flatten().map(|(_, config)| config).unwrap_or_default();
        let up = match params.up {
            Up::Y => DVec3::Y,
            Up::Z => DVec3::Z,
        };
        let space = Space { up, metres_per_unit: 1.0 };
        let (world, files) = Files::mirror(&params.name, space, params.merges);
        let settings =
            Settings { may_be_prefab: true, ..Settings::new(config, params.options.clone())? };
        let mut session = Self::new(world, files.into(), settings.into(), 1);
        session.keys = Some(Arc::default());
        Ok(session)
    }

    /// Takes in what has changed in the editor, all or nothing.
    pub fn sync(
        &mut self,
        params: &SyncParams,
        access: &Access,
        progress: &dyn Progress,
    ) -> Result<SyncReport, Error> {
        let keys = self.keys.clone().filter(|_| self.trial.is_none());
        let keys = keys.ok_or_else(|| Error::Invalid("only a mirror can be synced".into()))?;
        let known = keys.objects.len();
        let (journal, changes) = self.attempt(progress, |session, journal| {
            Update::new(session, journal, &keys, access).carry_out(params)
        })?;
        drop(keys);
        self.commit_without_undo(journal);
        for &mesh in &changes.unused_meshes {
            self.world.forget_mesh(mesh);
            self.library.forget(mesh);
        }

        let ids = changes.keys.objects.iter().map(|(key, id)| (key.clone(), id.0.to_string()));
        let report = SyncReport { revision: self.revision, ids: ids.collect() };
        let (keys, world) = (Arc::make_mut(self.keys.get_or_insert_default()), &self.world);
        keys.objects.extend(changes.keys.objects);
        keys.meshes.extend(changes.keys.meshes);
        params.removed_meshes.iter().for_each(|key| _ = keys.meshes.remove(key));
        if !params.removed.is_empty() {
            keys.objects.retain(|_, id| world.is_present(*id));
        }
        // Habits are those of the scene as it was opened, which may arrive in several parts.
        if keys.objects.len() > known + known / 4 {
            self.habits = None;
            self.learn_habits(&super::Silent)?;
        }
        Ok(report)
    }
}
