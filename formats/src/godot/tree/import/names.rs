//! The names that Godot gives a model's nodes and meshes. Overrides and settings find them by these.

use hashbrown::{HashMap, HashSet};
use levelwright_world::ObjectId;

use crate::{gltf::Model, godot::syntax::spell};

#[derive(Default)]
pub struct Names {
    scene: String,
    nodes: Vec<String>,
    /// The name of each node, with its parent.
    children: HashSet<(Option<ObjectId>, String)>,
    /// Each with the last number that was tried after it.
    taken: HashMap<String, u32>,
}

impl Names {
    /// `version` is the import's `gltf/naming_version`.
    pub fn new(model: &Model, file_stem: &str, version: u32, joints: &HashSet<u32>) -> Self {
        let (world, mut names) = (model.world(), Self::default());
        names.unique("Skeleton3D");
        let level = &world.levels()[0];
        let scene = &level.scenes[level.default_scene as usize];
        let scene = if scene.is_empty() || scene.starts_with("Scene") { file_stem } else { scene };
        names.scene = if version == 0 { names.unique(scene) } else { scene.into() };
        for (node, object) in (0..).map_while(|node| Some((node, world.object(ObjectId(node))?))) {
            let is_camera = object.class.as_deref() == Some("Camera");
            let name = match (&*object.name, object.mesh, version) {
                (name, ..) if joints.contains(&node) => name.into(),
                ("", Some(_), 0) => names.twice("Mesh"),
                ("", None, 0) => names.twice(if is_camera { "Camera3D" } else { "Node" }),
                ("", Some(_), _) => names.unique("Mesh"),
                ("", None, _) => names.unique(if is_camera { "Camera" } else { "Node" }),
                (name, ..) => names.unique(name),
            };
            names.children.insert((object.parent(), name.clone()));
            names.nodes.push(name);
        }
        names
    }

    fn unique(&mut self, name: &str) -> String {
        let plain = spell::node_name(name);
        let mut number = self.taken.get(&plain).copied().unwrap_or(1);
        let mut unique = plain.clone();
        while self.taken.contains_key(&unique) {
            number += 1;
            unique = format!("{plain}{number}");
        }
        self.taken.insert(unique.clone(), 1);
        self.taken.insert(plain, number);
        unique
    }

    fn twice(&mut self, name: &str) -> String {
        let first = self.unique(name);
        self.unique(&first)
    }

    pub fn of_node(&self, node: u32) -> &str {
        &self.nodes[node as usize]
    }

    pub fn is_child(&self, name: &str, parent: Option<ObjectId>) -> bool {
        self.children.contains(&(parent, name.into()))
    }

    /// Ask once for each mesh, in order.
    pub fn next_mesh(&mut self, name: &str) -> String {
        self.unique(&format!("{}_{}", self.scene, if name.is_empty() { "mesh" } else { name }))
    }
}

/// Without what Blender adds to the name of a copy.
pub fn without_number(name: &str) -> &str {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter <= ' ' || letter == '_')
}

/// The name less the first of these suffixes that it has, if it has one.
pub fn without_suffix(name: &str, suffixes: &[&str]) -> Option<String> {
    let stem = without_number(name);
    let (number, lower) = (&name[stem.len()..], stem.to_ascii_lowercase());
    suffixes.iter().find_map(|suffix| {
        let marked = format!("${suffix}");
        if lower.contains(&marked) {
            return Some(stem.replace(&marked, "") + number);
        }
        let short = lower.strip_suffix(suffix)?.strip_suffix(['-', '_'])?;
        Some([&stem[..short.len()], number].concat())
    })
}
