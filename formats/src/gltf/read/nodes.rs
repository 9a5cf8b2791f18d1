//! Nodes as objects, and their hierarchy.

use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3};
use levelwright_world::{Flags, LevelId, Object, ObjectId, Place, Record, Transform};

use super::record;
use crate::{
    gltf::{
        Facts,
        class::{CAMERA, LIGHT, SKINNED_MESH},
        extension::{LIGHTS, VISIBILITY, json_of},
        fault::{Result, malformed},
        schema::{Node, Root, text_of},
    },
    json::number::as_meant,
};

/// Gives `object`, which has its place and instances, all else that the node itself says.
pub fn fill(object: &mut Object, facts: &mut Facts, node: &Node<'_>, index: usize) -> Result<()> {
    if node.name.is_some() {
        object.name = text_of(node.name).into();
    }
    object.transform = transform(node, index)?;
    let mut editor_only = false;
    if node.extras.is_some() {
        let extras = json_of(node.extras);
        facts.set(Facts::FOREIGN_EXTRAS, !extras.is_object());
        let slots = object.instances.as_ref().map_or(0, |instances| instances.slots());
        let extras = record::read(extras, index, slots)?;
        editor_only = extras.editor_only;
        object.record = (extras.record != Record::default()).then(|| Arc::new(extras.record));
    }
    let mut extensions = json_of(node.extensions);
    let class = match node.mesh {
        Some(_) => node.skin.map(|_| SKINNED_MESH),
        None => node.camera.map(|_| CAMERA).or_else(|| extensions.get(LIGHTS).map(|_| LIGHT)),
    };
    object.class = class.map(Into::into);
    let visible = extensions.find(&[VISIBILITY, "visible"]);
    let is_unplaced = matches!(&object.place, Place::Root { scenes, .. } if scenes.is_empty());
    facts.set(Facts::SKINNED, node.skin.is_some());
    for (flag, holds) in [
        (Flags::HIDDEN, visible.is_some_and(|visible| visible.text() == "false")),
        (Flags::EDITOR_ONLY, editor_only),
        (Flags::COLLIDER_ONLY, is_unplaced && facts.contains(Facts::COLLISION_SHAPE)),
        (Flags::ANIMATED, facts.intersects(Facts::DRIVEN)),
        (Flags::SKINNED, node.skin.is_some()),
    ] {
        if holds {
            object.flags |= flag;
        }
    }
    Ok(())
}

fn transform(node: &Node<'_>, index: usize) -> Result<Transform> {
    fn read<const N: usize>(numbers: [f64; N], node: usize, key: &str) -> Result<[f64; N]> {
        if !numbers.iter().all(|&number| (number as f32).is_finite()) {
            return Err(malformed(format_args!("/nodes/{node}/{key}"), "a number is infinite"));
        }
        Ok(numbers.map(as_meant))
    }
    if let Some(matrix) = &node.matrix {
        let matrix = DMat4::from_cols_array(&read(**matrix, index, "matrix")?);
        return Ok(Transform::Matrix(DAffine3::from_mat4(matrix)));
    }
    let rotation = node.rotation.unwrap_or(DQuat::IDENTITY.to_array());
    Ok(Transform::Trs {
        translation: read(node.translation.unwrap_or_default(), index, "translation")?.into(),
        rotation: DQuat::from_array(read(rotation, index, "rotation")?),
        scale: DVec3::from(read(node.scale.unwrap_or([1.0; 3]), index, "scale")?),
    })
}

/// A node that a scene lists although it has a parent.
pub struct ListedChild {
    pub node: usize,
    pub scene: u32,
}

/// A nameless object in its place for every node.
pub fn hierarchy(
    root: &Root<'_>,
    level: LevelId,
    first: u32,
) -> Result<(Vec<Object>, Vec<ListedChild>)> {
    let count = root.nodes.len();
    let scenes = root.scenes.is_empty().then_some(0).into_iter().collect();
    let mut objects = vec![Object::new("", Place::Root { level, scenes }); count];
    for (parent, node) in (0..).zip(&root.nodes) {
        let place = format_args!("/nodes/{parent}/children");
        for child in &node.children {
            let object = &mut objects[child.below(count, place)?];
            if let Some(other) = object.parent().filter(|other| other.0 != first + parent) {
                let (child, other) = (child.0, other.0 - first);
                let problem = format!("node {child} has two parents, nodes {other} and {parent}");
                return Err(malformed(place, problem));
            }
            object.place = Place::Child(ObjectId(first + parent));
        }
    }
    let mut listed_children = Vec::new();
    for (index, scene) in (0..).zip(&root.scenes) {
        for node in &scene.nodes {
            let node = node.below(count, format_args!("/scenes/{index}/nodes"))?;
            match &mut objects[node].place {
                Place::Root { scenes, .. } if scenes.last() == Some(&index) => {}
                Place::Root { scenes, .. } => scenes.push(index),
                Place::Child(_) => listed_children.push(ListedChild { node, scene: index }),
            }
        }
    }
    Ok((objects, listed_children))
}
