//! Makes each part an object.

use std::{convert::Infallible, sync::Arc};

use glam::{BVec3, DAffine3};
use hashbrown::HashMap;
use levelwright_world::{
    Batch, EditError, Flags, Instance, Instances, LevelId, Object, ObjectId, Place, Properties,
    Record, Transform, Unread, World,
};

use super::Draft;
use crate::t3d::{
    ACTOR, Actor, COMPONENT_CLASS, Facts, Part, Role, Shape, Style, declare,
    pose::{self, Pose},
    value,
};

pub fn add(
    world: &mut World,
    level: LevelId,
    draft: &Draft<'_>,
    styles: &[Style],
) -> Result<(), EditError> {
    let Draft { actors, parts, instances, members, .. } = draft;
    let mut classes = HashMap::<&str, Arc<str>>::new();
    for run in actors.chunk_by(|a, b| Arc::ptr_eq(&a.class, &b.class)) {
        let name = value::short_name(&run[0].class);
        if !name.is_empty() && classes.insert(&run[0].class, name.into()).is_none() {
            declare(world, name, ACTOR);
        }
    }
    let mut has_children = vec![false; parts.len()];
    parts.iter().filter_map(|part| part.parent).for_each(|at| has_children[at as usize] = true);
    let id = {
        let first = world.next_object_id().0;
        move |at: u32| ObjectId(first + at)
    };
    let made = world.add_many(parts.len(), |at| {
        let (part, index) = (&parts[at], at as u32);
        let actor = &actors[part.actor as usize];
        let (is_root, is_batch) =
            (actor.parts.start == index, actor.facts.contains(Facts::BATCHES));
        // Nothing can be placed within what is scaled to nothing.
        let parent =
            part.parent.filter(|&it| parts[it as usize].world.matrix().inverse().is_finite());
        let place = parent.map_or_else(
            || Place::Root { level, scenes: [0].into_iter().collect() },
            |parent| Place::Child(id(parent)),
        );
        let name: Arc<str> = match (is_batch, actor.parts.len(), &*part.name) {
            (_, _, "") | (true, 2, _) => actor.identity.shown().into(),
            (true, _, name) => name.into(),
            // The name of what foliage is painted on would make it out to be ground.
            (false, _, name) if part.role == Role::Foliage => name.into(),
            (false, _, name) => format!("{}.{name}", actor.identity.shown()).into(),
        };
        let mut object = Object {
            class: classes.get(&*actor.class).filter(|_| is_root).cloned(),
            transform: local(part, parent.map(|parent| &parts[parent as usize].world)),
            record: record(part, is_batch),
            rank: index,
            ..Object::new(name, place)
        };
        let style = part.style.map(|mesh| (mesh, &styles[mesh.0 as usize]));
        if is_batch {
            let own = members.get(&index).map_or(&[][..], Vec::as_slice);
            let to_batch = part.world.matrix().inverse();
            let own_parts = || own.iter().map(|&member| &parts[member as usize]);
            object.batch = Some(Arc::new(Batch {
                members: own.iter().copied().map(id).collect(),
                instances: own_parts()
                    .map(|it| instance(&(to_batch * it.world.matrix())))
                    .collect(),
                keeps_originals: own_parts()
                    .any(|member| actors[member.actor as usize].facts.contains(Facts::SHELVED)),
            }));
        } else if let Some((mesh, style)) = style.filter(|(_, style)| style.shape != Shape::None) {
            let own = instances.binary_search_by_key(&index, |own| own.0).ok();
            object.mesh = Some(mesh);
            object.instances = own.map(|own| Arc::new(array(&instances[own].1)));
            if let Some(record) = object.record.as_mut().filter(|it| !it.instances.is_empty()) {
                let slots = object.instances.as_ref().map_or(0, |all| all.slots());
                Arc::make_mut(record).instances.split_off(&slots);
            }
            object.flags = flags(actor, part, style, has_children[at]);
            let is_unknown = matches!(style.shape, Shape::Unknown(..));
            object.unread = (part.facts.contains(Facts::UNPLACED) && !is_unknown).then(|| {
                let class = value::short_name(&actor.class);
                let reason = format!("the text does not say where the meshes of this {class} are");
                Arc::new(Unread { reason })
            });
        }
        Ok::<_, Infallible>(object)
    });
    made.map(drop)
}

/// What puts it where Unreal does, if it is multiplied as a matrix.
fn local(part: &Part, parent: Option<&Pose>) -> Transform {
    let Some(parent) = parent.map(Pose::matrix) else { return part.world.transform() };
    let (world, as_written) = (part.world.matrix(), parent * part.own.matrix());
    if part.is_relative && as_written.abs_diff_eq(world, 1e-9) {
        return part.own.transform();
    }
    let local = parent.inverse() * world;
    let pose = Pose::of(&local, BVec3::FALSE);
    if pose.matrix().abs_diff_eq(local, 1e-12) {
        pose.transform()
    } else {
        Transform::Matrix(local)
    }
}

fn record(part: &Part, is_batch: bool) -> Option<Arc<Record>> {
    let has = |fact| part.facts.contains(fact);
    let mut properties = Properties::new();
    for (name, fact) in
        [("paintedVertexColors", Facts::PAINTED), ("includeOverlapping", Facts::OVERLAPS)]
    {
        properties.extend(has(fact).then(|| (name.into(), true.into())));
    }
    let (name, class) = COMPONENT_CLASS;
    properties.extend((is_batch && has(Facts::HIERARCHICAL)).then(|| (name.into(), class.into())));
    if properties.is_empty() && part.record.is_none() {
        return None;
    }
    let record = Record { properties, ..part.record.as_deref().cloned().unwrap_or_default() };
    (record != Record::default()).then(|| Arc::new(record))
}

fn flags(actor: &Actor, part: &Part, style: &Style, has_children: bool) -> Flags {
    let of_actor = |fact| actor.facts.contains(fact) && part.batch.is_none();
    let mut flags = Flags::empty();
    flags.set(Flags::HIDDEN, of_actor(Facts::HIDDEN) || style.finish.is_hidden);
    flags.set(Flags::EDITOR_ONLY, of_actor(Facts::EDITOR_ONLY) || style.finish.is_editor_only);
    // In Unreal what is attached to a hidden component still shows.
    if has_children && !flags.is_empty() { Flags::COLLIDER_ONLY } else { flags }
}

fn instance(matrix: &DAffine3) -> Instance {
    Instance::of(&pose::Pose::of(matrix, BVec3::FALSE).transform())
}

fn array(matrices: &[DAffine3]) -> Instances {
    let all = Vec::from_iter(matrices.iter().map(instance));
    Instances::new(
        all.len() as u32,
        Some(&Vec::from_iter(all.iter().map(|it| it.translation)).into()),
        Some(&Vec::from_iter(all.iter().map(|it| it.rotation)).into()),
        Some(&Vec::from_iter(all.iter().map(|it| it.scale)).into()),
    )
}
