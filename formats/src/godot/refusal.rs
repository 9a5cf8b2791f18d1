//! Which edits a scene can hold.

use glam::DAffine3;
use levelwright_world::{Classes, Edit, Flags, Object, ObjectId, Place, Properties, Target, World};

use super::{Scenes, profile::Kind, tree::Marks};
use crate::Refusal::{self, Unsupported};

/// Properties are JSON, and values nest no deeper than the reader allows.
const DEEPEST_PROPERTY: usize = 64;

impl Scenes {
    pub fn check(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        match edit {
            Edit::SetTransform(id, transform) => {
                in_range(&transform.to_affine())?;
                self.check_movable(*id)
            }
            Edit::SetInstance(id, _, instance) | Edit::AddInstance(id, instance) => {
                in_range(&instance.to_affine())?;
                self.check_array(*id)
            }
            Edit::SetPresent(Target { object, slot: Some(_) }, _) => self.check_array(*object),
            Edit::SetPresent(Target { object, .. }, true) => match self.origin(*object) {
                Some(_) if self.snapshot.is_removed(*object) => {
                    Err(Unsupported("it is part of another level"))
                }
                _ => Ok(()),
            },
            Edit::SetPresent(Target { object, .. }, false) => self.check_removable(world, *object),
            Edit::SetSeat(Target { object: id, .. }, _) | Edit::SetRecordId(id, _) => {
                self.check_writable(*id)
            }
            Edit::SetProperties(id, class, properties) => {
                check_record(world, class.as_deref(), properties)?;
                self.check_writable(*id)
            }
            Edit::Reparent(id, place, transform) => {
                in_range(&transform.to_affine())?;
                self.check_movable(*id)?;
                self.check_removable(world, *id)?;
                world.subtree(*id).try_for_each(|part| self.check_portable(world, part))?;
                self.check_place(world, place, false)
            }
            Edit::Add(object) => self.check_added(world, object),
            Edit::Sculpt(_) => Err(Refusal::Unsculptable("a Godot scene's meshes are only read")),
            Edit::Terrain(..) => Err(Unsupported("a Godot scene has no tile terrain")),
        }
    }

    /// Whether the level has, or can be given, a section for the object.
    fn check_writable(&self, id: ObjectId) -> Result<(), Refusal> {
        let Some((scene, origin, _)) = self.origin(id) else { return Ok(()) };
        scene.check_sound()?;
        if origin.marks.contains(Marks::MOUNT) {
            Err(Unsupported("it is where one level places another"))
        } else if origin.section.is_none()
            && origin.marks.intersects(Marks::UNNAMED | Marks::AMBIGUOUS)
        {
            Err(Unsupported("no node path is sure to lead to it"))
        } else {
            Ok(())
        }
    }

    fn check_movable(&self, id: ObjectId) -> Result<(), Refusal> {
        let Some((_, origin, profile)) = self.origin(id) else { return Ok(()) };
        self.check_writable(id)?;
        if origin.marks.contains(Marks::DRIVEN) {
            Err(Refusal::Animated)
        } else if profile.flags.contains(Flags::SKINNED) {
            Err(Refusal::Skinned)
        } else if profile.kind == Kind::Placeless {
            Err(Refusal::Other(format!("a {} has no transform", profile.class)))
        } else if origin.marks.contains(Marks::ANCHORS) {
            Err(Unsupported("something under it would not follow it"))
        } else {
            Ok(())
        }
    }

    pub(super) fn check_array(&self, id: ObjectId) -> Result<(), Refusal> {
        let Some((scene, _, profile)) = self.origin(id) else { return Ok(()) };
        scene.check_sound()?;
        match profile.array.as_ref().map(|array| &array.resource.file.path) {
            Some(path) if *path != scene.file.path => Err(Refusal::Other(format!(
                "its instances are stored in {}, which other scenes may use",
                self.stock().project.name(path)
            ))),
            _ => Ok(()),
        }
    }

    fn check_removable(&self, world: &World, id: ObjectId) -> Result<(), Refusal> {
        if let Some((scene, origin, _)) = self.origin(id) {
            scene.check_sound()?;
            if id.0 == scene.first {
                return Err(Unsupported("it is the scene's root"));
            }
            if !origin.marks.contains(Marks::OWN) {
                return Err(Unsupported("it is part of an instanced scene, which is not changed"));
            }
        }
        let parts = world
            .subtree(id)
            .filter(|&part| world.object(part).is_some_and(|it| it.batch.is_none()));
        parts.filter_map(|part| self.origin(part)).try_for_each(|(_, origin, _)| {
            match origin.marks {
                marks if marks.contains(Marks::MOUNT) => {
                    Err(Unsupported("it places another level"))
                }
                marks
                    if marks.contains(Marks::TOUCHED)
                        && marks.intersects(Marks::REFERRED_TO | Marks::CONNECTED) =>
                {
                    Err(Unsupported("a signal, an animation, a node path or a script refers to it"))
                }
                _ => Ok(()),
            }
        })
    }

    /// Whether its section would mean the same under another parent.
    fn check_portable(&self, world: &World, id: ObjectId) -> Result<(), Refusal> {
        if world.object(id).is_some_and(|object| object.batch.is_some()) {
            return Err(Unsupported("a batch stays where it was made"));
        }
        let Some((scene, origin, _)) = self.origin(id) else { return Ok(()) };
        let mut properties =
            origin.section.into_iter().flat_map(|it| scene.unfolded.entry(it).properties());
        if origin.marks.intersects(Marks::STRAY | Marks::AMBIGUOUS) {
            Err(Unsupported("the scene changes a node in it that could not be found"))
        } else if properties
            .any(|(key, value)| key != "skeleton" && value.node_paths().next().is_some())
        {
            Err(Unsupported("it has a node path, which would lead elsewhere"))
        } else {
            Ok(())
        }
    }

    fn check_place(&self, world: &World, place: &Place, is_batch: bool) -> Result<(), Refusal> {
        let parent = match *place {
            Place::Root { ref scenes, .. } if scenes.is_empty() => return Err(Refusal::NoScenes),
            Place::Root { level, .. } => match self.scenes.get(level.0 as usize) {
                Some(scene) if scene.origins.is_empty() => {
                    return Err(Unsupported(
                        "its level is used several times, or changed where it is used",
                    ));
                }
                Some(scene) => scene.id(0),
                None => return Ok(()),
            },
            Place::Child(parent) => parent,
        };
        let batch = world.object(parent).and_then(|parent| parent.batch.as_ref());
        if batch.is_some_and(|batch| !(is_batch && batch.members.is_empty())) {
            return Err(Refusal::UnderBatch);
        }
        let Some((scene, origin, _)) = self.origin(parent) else { return Ok(()) };
        scene.check_sound()?;
        let is_lost =
            origin.marks.intersects(Marks::UNNAMED | Marks::AMBIGUOUS) && origin.unit != 0;
        if is_lost {
            Err(Unsupported("no node path is sure to lead to its parent"))
        } else {
            Ok(())
        }
    }

    fn check_added(&self, world: &World, object: &Object) -> Result<(), Refusal> {
        in_range(&object.transform.to_affine())?;
        if object.flags.intersects(Flags::ANIMATED | Flags::SKINNED | Flags::COLLIDER_ONLY) {
            return Err(Refusal::DerivedFlags);
        }
        if let Some(record) = &object.record {
            check_record(world, record.class.as_deref(), &record.properties)?;
        }
        if let Some((_, _, source)) = object.copy_of.and_then(|source| self.origin(source)) {
            source.duty.clone().or(source.oddity.clone()).map_or(Ok(()), Err)?;
            if source.mesh != object.mesh {
                return Err(Refusal::NotACopy);
            }
        }
        if let Some((id, mesh)) = object.mesh.and_then(|id| Some((id, world.mesh(id)?))) {
            self.stock().check_writable(id)?;
            if self.stock().dressed(id).is_none()
                && !mesh.geometry.as_ref().is_ok_and(|it| !it.triangles.is_empty())
            {
                return Err(Refusal::EmptyMesh);
            }
        }
        self.check_place(world, &object.place, object.batch.is_some())
    }
}

fn in_range(transform: &DAffine3) -> Result<(), Refusal> {
    if transform.as_affine3a().is_finite() { Ok(()) } else { Err(Refusal::OutOfRange) }
}

fn check_record(
    world: &World,
    class: Option<&str>,
    properties: &Properties,
) -> Result<(), Refusal> {
    fn is_deeper(value: &serde_json::Value, most: usize) -> bool {
        let members = value.as_object().into_iter().flat_map(|all| all.values());
        let mut inner = value.as_array().into_iter().flatten().chain(members);
        inner.any(|inner| most == 0 || is_deeper(inner, most - 1))
    }
    if properties.values().any(|value| is_deeper(value, DEEPEST_PROPERTY)) {
        return Err(Refusal::TooDeep);
    }
    let declared = world.classes().declared().iter().find(|it| Some(&*it.name) == class);
    match declared {
        Some(class)
            if !class.defaults.is_empty() || class.parent.as_deref() != Some(Classes::OBJECT) =>
        {
            Err(Unsupported(
                "a Godot scene holds a class's name, but not its parent or its defaults",
            ))
        }
        _ => Ok(()),
    }
}
