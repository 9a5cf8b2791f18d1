//! The scene of an editor, which has no file of ours. The editor says what may not be changed.

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
};

use bytes::Bytes;
use levelwright_world::{
    Class, Classes, Edit, Flags, Level, LevelId, MeshId, Object, ObjectId, Properties, Space,
    Target, World,
};

use crate::{
    Batching, Confinement, Files, Nature, ReadError, Refusal, WriteError,
    disk::Seen,
    format::{Difference, Format, Output, Rendered, Source},
    save::Ledger,
    scene_classes,
};

/// The names of the properties by which an editor describes an object. Each is text.
pub mod property {
    /// Why it cannot be moved, removed or given a record.
    pub const LOCKED: &str = "locked";
    /// Why it cannot be removed, by itself or with an ancestor.
    pub const UNDELETABLE: &str = "undeletable";
    /// Why its mesh cannot go into a batch.
    pub const UNMERGEABLE: &str = "unmergeable";
    /// Why those of its descendants cannot.
    pub const UNMERGEABLE_BELOW: &str = "unmergeableBelow";
    /// Equal for objects that look and behave alike. A batch stays under an ancestor that has any.
    pub const TRAITS: &str = "traits";
}

struct Mirror {
    blank: World,
    can_merge: bool,
}

impl Files {
    /// One empty level that stands for a scene which is open in an editor, and is never saved.
    pub fn mirror(name: &str, space: Space, can_merge: bool) -> (World, Files) {
        let mut blank = World::new(space);
        blank.add_level(Level { name: name.into(), scenes: vec![String::new()], default_scene: 0 });
        for name in [scene_classes::INSTANCE, scene_classes::ACTOR] {
            let (name, parent) = (name.into(), Some(Classes::OBJECT.into()));
            // A blank world has only the built-in classes, so this cannot clash.
            _ = blank.declare_class(Class { name, parent, defaults: Properties::new() });
        }
        let files = Self {
            paths: vec![PathBuf::from(name)],
            format: Box::new(Mirror { blank: blank.clone(), can_merge }),
            confinement: Confinement::new(Some(&[])),
            ledger: Mutex::new(Ledger::new([None].into_iter())),
        };
        (blank, files)
    }
}

fn text<'a>(object: &'a Object, property: &str) -> Option<&'a str> {
    object.record.as_ref()?.properties.get(property)?.as_str()
}

fn reason(object: &Object, property: &str) -> Option<Refusal> {
    text(object, property).map(|why| Refusal::Other(why.into()))
}

const CANNOT_SPLIT: Refusal = Refusal::Unsupported("its instances cannot be added or removed here");

impl Format for Mirror {
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError> {
        Err(ReadError::at(source.path)(std::io::ErrorKind::Unsupported.into()))
    }

    fn as_read(&self) -> &World {
        &self.blank
    }

    fn index_in_source(&self, _: ObjectId) -> Option<(LevelId, u32)> {
        None
    }

    fn meshes(&self, _: LevelId) -> Vec<MeshId> {
        Vec::new()
    }

    fn stored(&self, _: LevelId, value: f64) -> f64 {
        f64::from(value as f32)
    }

    fn admits(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        let id = match edit {
            Edit::AddInstance(..) | Edit::SetPresent(Target { slot: Some(_), .. }, _) => {
                return Err(CANNOT_SPLIT);
            }
            Edit::Add(object) if object.instances.is_some() => return Err(CANNOT_SPLIT),
            Edit::Add(_) | Edit::Sculpt(_) | Edit::Terrain(..) => return Ok(()),
            Edit::SetSeat(target, _) | Edit::SetPresent(target, _) => target.object,
            Edit::SetTransform(id, _)
            | Edit::SetInstance(id, ..)
            | Edit::SetRecordId(id, _)
            | Edit::Reparent(id, ..)
            | Edit::SetProperties(id, ..) => *id,
        };
        let Some(object) = world.object(id) else { return Ok(()) };
        let is_driven = object.flags.contains(Flags::ANIMATED)
            && matches!(edit, Edit::SetTransform(..) | Edit::Reparent(..));
        let driven = is_driven.then_some(Refusal::Unsupported("something else drives its place"));
        let is_needed = || {
            let gone = world.subtree(id).take_while(|_| matches!(edit, Edit::SetPresent(_, false)));
            gone.filter_map(|it| reason(world.object(it)?, property::UNDELETABLE)).next()
        };
        reason(object, property::LOCKED).or(driven).or_else(is_needed).map_or(Ok(()), Err)
    }

    fn compare<'a>(&'a self, _: &'a World) -> Box<dyn Difference + 'a> {
        Box::new(Unsaveable)
    }

    fn right_extension(&self, _: LevelId, _: &Path) -> Option<&'static str> {
        None
    }

    fn batching(&self) -> Option<&dyn Batching> {
        self.can_merge.then_some(self)
    }
}

impl Batching for Mirror {
    fn nature(&self, _: ObjectId, object: &Object) -> Nature {
        let traits = text(object, property::TRAITS).map(Into::into);
        let instanced = object.instances.as_ref().map(|_| CANNOT_SPLIT);
        Nature {
            obstacle: reason(object, property::UNMERGEABLE).or(instanced),
            obstacle_below: reason(object, property::UNMERGEABLE_BELOW),
            encloses: traits.is_some(),
            traits,
            ..Nature::default()
        }
    }

    /// Only the editor knows a mesh's materials, so each stands for itself.
    fn mesh_classes(&self, _: &World) -> Vec<MeshId> {
        Vec::new()
    }

    fn mesh_classes_as_read(&self) -> Vec<MeshId> {
        Vec::new()
    }

    fn instance_properties(&self, _: ObjectId, _: &Object) -> Result<Vec<Properties>, Refusal> {
        Err(CANNOT_SPLIT)
    }
}

struct Unsaveable;

impl Difference for Unsaveable {
    fn is_changed(&self, _: LevelId) -> bool {
        true
    }

    fn rendered(&self, _: LevelId, name: &Path, _: &Output) -> Result<Rendered, WriteError> {
        let why = "this world mirrors a scene in an editor; save it there".into();
        Err(WriteError::Unsupported { path: name.into(), why })
    }
}
