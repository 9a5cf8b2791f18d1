//! Nodes as objects.

use std::sync::Arc;

use levelwright_world::{Flags, Object, Place, Record};

use super::record;
use crate::{
    gltf::{
        Facts,
        class::{CAMERA, LIGHT, SKINNED_MESH},
        extension::{LIGHTS, VISIBILITY, json_of},
        fault::Result,
        node::Node,
    },
    json::{Json, unquote},
};

/// What the node itself says about the edits that it can take.
#[inline]
pub fn facts(node: &Node<'_>) -> Facts {
    let (rare, mut facts) = (node.rare(), node.facts);
    if node.has_more() {
        facts.set(Facts::SKINNED, rare.skin.is_some());
        facts.set(
            Facts::CARRIES,
            rare.camera.is_some() || json_of(rare.extensions).get(LIGHTS).is_some(),
        );
    }
    facts
}

/// Gives `object`, which has its place, mesh and instances, all else that the node itself says.
#[inline]
pub fn fill(
    object: &mut Object,
    facts: Facts,
    node: &Node<'_>,
    text: &str,
    index: usize,
) -> Result<()> {
    object.transform = node.transform(index)?;
    let rare = node.rare();
    if facts.contains(Facts::TELLING_EXTRAS) {
        let slots = object.instances.as_ref().map_or(0, |instances| instances.slots());
        let extras = record::read(Json::parsed(node.text.extras.within(text)), index, slots)?;
        object.flags.set(Flags::EDITOR_ONLY, extras.editor_only);
        object.record = extras.record.filter(|record| *record != Record::default()).map(Arc::new);
    }
    if node.has_more() {
        let mut extensions = json_of(rare.extensions);
        let class = match node.mesh {
            Some(_) => rare.skin.map(|_| SKINNED_MESH),
            None => rare.camera.map(|_| CAMERA).or_else(|| extensions.get(LIGHTS).map(|_| LIGHT)),
        };
        object.class = class.map(Into::into);
        object.flags.set(Flags::HIDDEN, is_hidden(node));
        object.flags.set(Flags::SKINNED, rare.skin.is_some());
    }
    let is_unplaced = matches!(&object.place, Place::Root { scenes, .. } if scenes.is_empty());
    if is_unplaced && facts.contains(Facts::COLLISION_SHAPE) {
        object.flags |= Flags::COLLIDER_ONLY;
    }
    object.flags.set(Flags::ANIMATED, facts.intersects(Facts::DRIVEN));
    Ok(())
}

pub fn is_hidden(node: &Node<'_>) -> bool {
    let mut extensions = json_of(node.rare().extensions);
    extensions.find(&[VISIBILITY, "visible"]).is_some_and(|visible| visible.text() == "false")
}

/// Empty if it has none.
pub fn name<'a>(node: &Node<'_>, text: &'a str) -> std::borrow::Cow<'a, str> {
    unquote(node.text.name.within(text)).unwrap_or_default()
}
