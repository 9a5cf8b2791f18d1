//! Finds the nodes that signals, node paths, animations and scripts depend on.

use std::{path::PathBuf, sync::Arc};

use hashbrown::{HashMap, HashSet};

use super::{Builder, Marks, Tree, transform::is_placing};
use crate::godot::{
    file::{File, Link, Resource},
    stock::Stock,
    syntax::{Settings, Tag, Value, references},
};

/// What a script's text may name, by its path.
pub type Scripts = HashMap<PathBuf, Arc<Script>>;

#[derive(Default)]
pub struct Script {
    paths: Vec<String>,
    /// Whether it goes through the children of some node.
    walks: bool,
}

impl Script {
    /// Any string, and any word after a `$`, is taken for a path.
    fn scan(code: &str) -> Self {
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_/%".contains(letter);
        let quoted = code.lines().flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
        let short =
            code.split('$').skip(1).filter_map(|rest| rest.split(|it| !is_in_path(it)).next());
        let paths = HashSet::<_>::from_iter(quoted.chain(short).filter(|path| !path.is_empty()));
        let walks =
            ["get_child", "GetChild", "find_child", "FindChild"].iter().any(|it| code.contains(it));
        Self { paths: paths.into_iter().map(Into::into).collect(), walks }
    }
}

pub fn may_refer(key: &str, value: Value<'_>) -> bool {
    // Godot writes `skeleton` for meshes without a skin too.
    let is_for_drawing =
        key.contains("material") || matches!(key, "mesh" | "multimesh" | "shape" | "skeleton");
    let is_ours =
        key.trim_start_matches("metadata/").trim_start_matches('_').starts_with("levelwright");
    !is_for_drawing
        && !is_ours
        && (value.0.contains("Resource(") || value.node_paths().next().is_some())
}

/// `referrers` are the nodes whose sections in `file` have a property that [`may_refer`].
pub fn mark(builder: &mut Builder, file: &Arc<File>, tree: &mut Tree, referrers: &[u32]) {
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
}

impl Tree {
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
        let script = match link {
            Link::Inner(own) => Arc::new(Script::scan(&own.entry().string("script/source"))),
            Link::Outer(outer) => {
                Arc::clone(self.scripts.entry_ref(&outer.path).or_insert_with(|| {
                    let code = self.stock.project.bytes(&outer.path).unwrap_or_default();
                    Script::scan(&String::from_utf8_lossy(&code)).into()
                }))
            }
        };
        let marks = if script.walks { Marks::WALKED } else { Marks::empty() };
        self.tree.node_mut(node).marks |= marks;
        script.paths.iter().for_each(|path| self.refer(node, path, marks));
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
