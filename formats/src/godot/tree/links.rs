//! Finds the nodes that signals, node paths, animations and scripts depend on.

use std::sync::Arc;

use globset::{Glob, GlobSet};
use hashbrown::{HashMap, HashSet};

use super::{Builder, Marks, Tree, script::Scripts, transform::is_placing};
use crate::godot::{
    file::{File, Link, Resource},
    stock::Stock,
    syntax::{Settings, Tag, Value, references},
};

fn is_for_drawing(key: &str) -> bool {
    key.contains("material") || key == "mesh"
}

pub fn may_refer(key: &str, value: Value<'_>) -> bool {
    // Godot writes `skeleton` for meshes without a skin too.
    let is_inert = is_for_drawing(key) || matches!(key, "multimesh" | "shape" | "skeleton");
    let is_ours =
        key.trim_start_matches("metadata/").trim_start_matches('_').starts_with("levelwright");
    !is_inert && !is_ours && (value.0.contains("Resource(") || value.node_paths().next().is_some())
}

/// `referrers` are the nodes whose sections in `file` have a property that [`may_refer`].
pub fn mark(
    builder: &mut Builder,
    file: &Arc<File>,
    tree: &mut Tree,
    referrers: &[u32],
    guests: &[(u32, Arc<Tree>)],
) {
    for (_, connection) in file.entries(Tag::Connection) {
        for path in ["from", "to"].into_iter().filter_map(|end| connection.label(end)) {
            tree.mark(0, &path, Marks::CONNECTED);
        }
    }
    for (section, editable) in file.entries(Tag::Editable) {
        let found = editable.label("path").map(|path| tree.find(0, &path));
        tree.owners[section as usize] = found.and_then(Result::ok);
    }
    let mut marker =
        Marker { stock: &builder.stock, scripts: &mut builder.scripts, tree, unique: None, file };
    for &node in referrers {
        let sheet = builder.setups.sheet(marker.tree.nodes[node as usize].setup);
        let parent = marker.tree.nodes[node as usize].parent.unwrap_or(0);
        if &*sheet.base.class == "LightmapGI" && sheet.setting("light_data").is_some() {
            marker.tree.node_mut(parent).marks |= Marks::LIGHTMAPPED;
        }
        let root = sheet.setting("root_node").and_then(|root| root.node_paths().next());
        let root = root.and_then(|root| marker.tree.find(node, &root).ok()).unwrap_or(parent);
        let Some(section) = marker.tree.nodes[node as usize].section else { continue };
        for (key, value) in file.entry(section).properties().filter(|(key, it)| may_refer(key, *it))
        {
            value.node_paths().for_each(|path| marker.refer(node, &path, Marks::empty()));
            let links = references(value.0)
                .filter_map(|(_, it)| builder.stock.project.follow(file, it).ok());
            match key {
                "script" => links.for_each(|link| marker.script(node, &link)),
                _ => {
                    marker.resources(links.collect(), [root, node, 0], key.starts_with("libraries"))
                }
            }
        }
    }
    for (node, guest) in guests {
        guest.outward.iter().for_each(|(path, marks)| marker.refer(*node, path, *marks));
    }
    tree.mark_sought();
    set_apart_what_may_change(builder, tree);
}

/// The game may change the meshes and materials of the nodes that it can reach. Other users of
/// those change too, and users of equal copies do not, so the two must not share a batch.
fn set_apart_what_may_change(builder: &mut Builder, tree: &Tree) {
    let marks = |node: Option<u32>| node.map_or(Marks::empty(), |it| tree.nodes[it as usize].marks);
    let reached = tree.nodes.iter().filter(|node| {
        node.marks.intersects(Marks::REFERRED_TO | Marks::SCRIPTED | Marks::GROUPED)
            || marks(node.parent).contains(Marks::WALKED)
    });
    let Stock { identities, project, .. } = &mut builder.stock;
    for setup in HashSet::<_>::from_iter(reached.map(|node| node.setup)) {
        let properties = builder.setups.sheet(setup).properties.into_iter();
        let drawn = properties.filter(|it| is_for_drawing(it.key));
        let links = drawn.filter_map(|it| project.link(it.file?, it.value)?.ok());
        links.for_each(|link| identities.set_apart(project, link));
    }
}

impl Tree {
    fn mark_sought(&mut self) {
        if self.sought.is_empty() {
            return;
        }
        let glob = |name: &String| {
            let parts = name.split('*').map(globset::escape);
            Glob::new(&Vec::from_iter(parts).join("*").replace("**", "*")).ok()
        };
        let sought = GlobSet::new(self.sought.iter().filter_map(glob));
        for node in self.nodes.iter_mut().filter(|it| !it.marks.contains(Marks::REFERRED_TO)) {
            if sought.as_ref().ok().is_none_or(|sought| sought.is_match(&*node.name)) {
                node.marks |= Marks::REFERRED_TO | Marks::TOUCHED;
            }
        }
    }

    /// The rest of a path from where it leaves the tree, if it does.
    fn way_out<'p>(&self, mut from: u32, mut path: &'p str) -> Option<&'p str> {
        loop {
            let rest = if path == ".." { "" } else { path.strip_prefix("../")? };
            let Some(parent) = self.nodes[from as usize].parent else { return Some(path) };
            (from, path) = (parent, rest);
        }
    }

    /// Marks the node at a path or, if that is in a model that we know too little of, the last known.
    fn mark(&mut self, from: u32, path: &str, marks: Marks) {
        let found = self.find(from, path).or_else(|near| {
            let is_within = near != from && !self.nodes[near as usize].marks.contains(Marks::OWN);
            if is_within { Ok(near) } else { Err(()) }
        });
        found.into_iter().for_each(|node| self.node_mut(node).marks |= marks | Marks::TOUCHED);
    }
}

struct Marker<'a> {
    stock: &'a Stock,
    scripts: &'a mut Scripts,
    tree: &'a mut Tree,
    file: &'a File,
    /// The nodes that `%Name` finds. Found on first use.
    unique: Option<HashMap<Arc<str>, u32>>,
}

impl Marker<'_> {
    fn refer(&mut self, from: u32, path: &str, marks: Marks) {
        let path = path.split(':').next().unwrap_or(path);
        let outward = self.tree.way_out(from, path).or(path.starts_with('/').then_some(path));
        self.tree.outward.extend(outward.map(|path| (path.into(), marks)));
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let start = match first.strip_prefix('%') {
            Some(name) => self.unique_nodes().get(name).map(|&node| (node, rest)),
            // `/root/Level/Rock`
            None if path.starts_with('/') => path.splitn(4, '/').nth(3).map(|rest| (0, rest)),
            None => Some((from, path)).filter(|_| !path.is_empty()),
        };
        start
            .into_iter()
            .for_each(|(from, path)| self.tree.mark(from, path, marks | Marks::REFERRED_TO));
    }

    fn unique_nodes(&mut self) -> &HashMap<Arc<str>, u32> {
        self.unique.get_or_insert_with(|| {
            let unique = self
                .file
                .entries(Tag::Node)
                .filter(|(_, it)| it.flag("unique_name_in_owner", false));
            let nodes = unique.filter_map(|(section, _)| self.tree.owners[section as usize]);
            nodes.map(|node| (self.tree.nodes[node as usize].name.clone(), node)).collect()
        })
    }

    fn script(&mut self, node: u32, link: &Link) {
        let project = &self.stock.project;
        let script = match link {
            Link::Inner(own) => {
                self.scripts.of_text(project, &own.file.path, &own.entry().string("script/source"))
            }
            Link::Outer(outer) => self.scripts.of_file(project, &outer.path),
        };
        for (path, walks) in &script.paths {
            let marks = if *walks { Marks::WALKED } else { Marks::empty() };
            match &**path {
                "." => self.tree.node_mut(node).marks |= marks | Marks::SCRIPTED,
                _ => self.refer(node, path, marks),
            }
        }
        let new = Vec::from_iter(script.names.difference(&self.tree.sought).cloned());
        self.tree.sought.extend(new);
    }

    /// Paths in these resources, and in those that they hold, may start from any of `starts`. Those
    /// of an animation start from the first.
    fn resources(&mut self, mut pending: Vec<Link>, starts: [u32; 3], are_animations: bool) {
        let mut seen = HashSet::new();
        while let Some(link) = pending.pop() {
            let is_animation = match &link {
                Link::Inner(_) => None,
                Link::Outer(outer) => {
                    Some(matches!(&*outer.class, "Animation" | "AnimationLibrary"))
                }
            };
            if is_animation.is_some_and(|is_animation| !(is_animation && are_animations)) {
                continue;
            }
            let Ok(resource) = self.stock.open(&link) else {
                self.tree.node_mut(starts[0]).marks |= Marks::SHADOWED | Marks::TOUCHED;
                continue;
            };
            if seen.insert(resource.place()) {
                self.resource(&resource, if are_animations { &starts[..1] } else { &starts });
                let inner = references(resource.entry().body());
                pending.extend(
                    inner.filter_map(|(_, it)| self.stock.project.follow(&resource.file, it).ok()),
                );
            }
        }
    }

    fn resource(&mut self, resource: &Resource, starts: &[u32]) {
        // A track's type comes before its path.
        let mut moves = false;
        for (key, value) in resource.entry().properties() {
            if key.starts_with("tracks/") && key.ends_with("/type") {
                moves = value.0.ends_with("_3d\"");
            }
            for path in value.node_paths() {
                let is_driven = path.split(':').nth(1).map_or(moves, is_placing);
                let marks = if is_driven { Marks::DRIVEN } else { Marks::empty() };
                starts.iter().for_each(|&start| self.refer(start, &path, marks));
            }
        }
    }
}
