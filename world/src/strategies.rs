//! Generators for property tests.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use crate::{
    Edit, Instance, Instances, Level, LevelId, Mesh, MeshId, Object, ObjectId, Place, Sculpt, Seat,
    Space, Target, Transform, World,
};

/// How many instances the last object of [`world`] has.
pub const SLOTS: u32 = 5000;

fn root() -> Place {
    Place::Root { level: LevelId(0), scenes: [0].into_iter().collect() }
}

/// A chain of four objects, of which the last is instanced.
pub fn world() -> World {
    let mut world = World::new(Space::Y_UP_METRES);
    world.add_level(Level { name: "level".into(), scenes: vec![String::new()], default_scene: 0 });
    let triangle = Mesh::new("", Vec3::AXES.to_vec().into(), vec![[0, 1, 2]].into(), "", false);
    let mesh = Some(world.add_mesh(triangle.expect("its indices are in range")));
    let place = |id: u32| id.checked_sub(1).map_or(root(), |parent| Place::Child(ObjectId(parent)));
    let mut objects: Vec<_> =
        (0..4).map(|id| Object { mesh, ..Object::new("object", place(id)) }).collect();
    let translations = (0..SLOTS).map(|slot| Vec3::X * slot as f32).collect::<Vec<_>>().into();
    objects[3].instances = Some(Arc::new(Instances::new(SLOTS, Some(&translations), None, None)));
    world.add_objects(objects).expect("a chain has no cycle");
    world
}

/// Edits of [`world`]. Some must be refused, since they name nothing, make a cycle or hold NaN.
pub fn edit() -> impl Strategy<Value = Edit> {
    let (id, number) =
        (|| (0..6u32).prop_map(ObjectId), || prop_oneof![9 => -9.0..9.0f32, 1 => Just(f32::NAN)]);
    let target = || {
        (id(), prop::option::of(prop_oneof![0..3u32, SLOTS - 2..SLOTS + 2]))
            .prop_map(|(object, slot)| Target { object, slot })
    };
    let (at, instance) = (
        |x: f32| Transform::at(DVec3::splat(x.into())),
        |x| Instance { scale: Vec3::splat(x), ..Instance::IDENTITY },
    );
    prop_oneof![
        (id(), number()).prop_map(move |(id, x)| Edit::SetTransform(id, at(x))),
        (target(), number()).prop_map(move |(target, x)| Edit::SetInstance(
            ObjectId(3),
            target.slot.unwrap_or(0),
            instance(x)
        )),
        (id(), number()).prop_map(move |(id, x)| Edit::AddInstance(id, instance(x))),
        (target(), prop::option::of(0.0..1.0))
            .prop_map(|(target, offset)| Edit::SetSeat(target, Seat { offset, ..Seat::default() })),
        (target(), any::<bool>()).prop_map(|(target, present)| Edit::SetPresent(target, present)),
        (id(), prop::option::of(id()), number()).prop_map(move |(id, parent, x)| Edit::Reparent(
            id,
            parent.map_or(root(), Place::Child),
            at(x)
        )),
        id().prop_map(|parent| Edit::Add(Box::new(Object::new("new", Place::Child(parent))))),
        prop::collection::vec((0..4u32, number().prop_map(Vec3::splat)), 0..4)
            .prop_map(|vertices| Edit::Sculpt(Box::new(Sculpt { mesh: MeshId(0), vertices }))),
    ]
}
