//! Finds what animations, skins and extensions say about nodes.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    gltf::{
        Facts,
        extension::{self, LOD, json_of},
        schema::{Raw, Root},
    },
    json::Json,
};

pub struct References {
    /// One for each node.
    pub facts: Vec<Facts>,
    /// What else JSON pointers reach, as the name of an array and an index into it.
    pub pointed_at: BTreeSet<(String, u32)>,
    /// By node, those that stand in for it at a distance.
    pub lods: BTreeMap<u32, Vec<u32>>,
    /// Meshes that are the collision volumes of others.
    pub collision_meshes: BTreeSet<u32>,
    /// Whether an extension may hold an index that we do not know of.
    pub may_hide_indices: bool,
}

impl References {
    pub fn find(root: &Root<'_>) -> Self {
        let mut found = Self {
            facts: vec![Facts::empty(); root.nodes.len()],
            pointed_at: BTreeSet::new(),
            lods: BTreeMap::new(),
            collision_meshes: BTreeSet::new(),
            may_hide_indices: !root
                .extensions_used
                .iter()
                .all(|name| extension::hides_no_index(name)),
        };
        for animation in json_of(root.animations).values() {
            let targets = animation.each("channels").filter_map(|channel| channel.get("target"));
            targets.for_each(|target| found.note_channel(target));
        }
        for skin in json_of(root.skins).values() {
            skin.each("joints").for_each(|joint| found.mark(joint.as_index(), Facts::REFERRED_TO));
            found.mark(skin.get("skeleton").and_then(|node| node.as_index()), Facts::REFERRED_TO);
        }
        found.note_extensions(root.extensions, None);
        root.scenes.iter().for_each(|scene| found.note_extensions(scene.extensions, None));
        for (index, node) in (0..).zip(&root.nodes).filter(|(_, node)| node.has_more()) {
            found.note_extensions(node.rare().extensions, Some(index));
        }
        let volumes = root.meshes.iter().filter_map(|mesh| {
            json_of(mesh.extensions).find(&["MAXAR_collision_geometry", "mesh"])?.as_index()
        });
        found.collision_meshes.extend(volumes);
        found
    }

    fn mark(&mut self, node: Option<u32>, facts: Facts) {
        if let Some(known) = node.and_then(|node| self.facts.get_mut(node as usize)) {
            *known |= facts;
        }
    }

    fn note_channel(&mut self, target: &mut Json<'_>) {
        let path = target.get("path").and_then(|path| path.as_str()).unwrap_or_default();
        let facts = driving(&path);
        self.may_hide_indices |= target.get("extensions").is_some();
        self.mark(target.get("node").and_then(|node| node.as_index()), facts);
        let pointer = target.find(&["extensions", "KHR_animation_pointer", "pointer"]);
        if let Some(pointer) = pointer.and_then(|pointer| pointer.as_str()) {
            self.note_pointer(&pointer, driving);
        }
    }

    fn note_pointer(&mut self, pointer: &str, facts_for: fn(&str) -> Facts) {
        let mut parts = pointer.split('/');
        let (Some(""), Some(array)) = (parts.next(), parts.next()) else { return };
        let index = parts.next().and_then(|index| index.parse().ok());
        match array {
            "nodes" => self.mark(index, facts_for(parts.next().unwrap_or_default())),
            _ => self.pointed_at.extend(index.map(|index| (array.into(), index))),
        }
    }

    /// In an extension that we do not understand, any number under a key that speaks of nodes is
    /// taken to be a node's index.
    fn note_extensions(&mut self, extensions: Raw<'_>, owner: Option<u32>) {
        for entry in json_of(extensions).entries() {
            if extension::is_understood(&entry.key()) {
                continue;
            }
            self.may_hide_indices |= !extension::hides_no_index(&entry.key());
            let is_lod = entry.key() == LOD;
            let is_physics = entry.key() == "KHR_physics_rigid_bodies";
            let extension = &mut entry.value;
            if let Some(owner) = owner.filter(|_| is_lod) {
                let ids = extension.each("ids").filter_map(|id| id.as_index());
                let ids = ids.filter(|&id| id != owner && (id as usize) < self.facts.len());
                self.lods.insert(owner, Vec::from_iter(BTreeSet::from_iter(ids)));
            }
            if is_physics {
                let shape = extension.find(&["collider", "geometry", "node"]);
                let shape = shape.and_then(|node| node.as_index());
                self.mark(shape.filter(|_| shape != owner), Facts::COLLISION_SHAPE);
            }
            extension.visit(&mut |key, value| {
                if key.contains("node") || key.contains("Node") || (is_lod && key == "ids") {
                    let node = value.as_index();
                    self.mark(node.filter(|_| node != owner), Facts::REFERRED_TO);
                }
                if let Some(text) = value.as_str() {
                    self.note_pointer(&text, |_| Facts::REFERRED_TO);
                }
                true
            });
        }
    }
}

/// What follows from an animation of this property of a node.
fn driving(property: &str) -> Facts {
    Facts::ANIMATION_TARGET
        | match property {
            "translation" => Facts::TRANSLATION_DRIVEN,
            "rotation" => Facts::ROTATION_DRIVEN,
            "scale" => Facts::SCALE_DRIVEN,
            _ => Facts::empty(),
        }
}
