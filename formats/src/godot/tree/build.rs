//! Makes the tree of a scene from its sections.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::Affine3A;
use hashbrown::HashMap;
use levelwright_geom::parallel;

use super::{
    Marks, Node, Tree, links,
    script::Scripts,
    setup::{Base, SetupId, Setups},
    transform,
};
use crate::{
    disk::{self, has_extension},
    godot::{
        EDITOR_ONLY_GROUP,
        file::File,
        stock::Stock,
        syntax::{Entry, Flaw, Tag, Value},
    },
};

/// In one world, once every instance is expanded.
pub const MOST_NODES: u64 = 4_000_000;
/// Scenes within scenes.
const DEEPEST: usize = 64;

/// Why a scene cannot be expanded at all.
pub struct TooLarge(pub Flaw);

pub struct Builder {
    pub stock: Stock,
    pub setups: Setups,
    pub(super) scripts: Scripts,
    /// The resolved path of each level.
    levels: Vec<PathBuf>,
    prefabs: HashMap<PathBuf, Arc<Tree>>,
    classes: HashMap<String, SetupId>,
    /// The scenes that are being built, the outermost first.
    open: Vec<PathBuf>,
    /// How many nodes the prefabs have.
    held: u64,
}

/// A scene that another instances.
struct Prefab {
    tree: Arc<Tree>,
    level: Option<usize>,
}

/// One scene on its way to being a tree.
struct Growth<'a> {
    file: &'a Arc<File>,
    tree: Tree,
    /// By the text that refers to them.
    prefabs: HashMap<&'a str, Prefab>,
    /// What a property makes of a setup, and whether it may refer to nodes.
    steps: HashMap<(SetupId, &'a str, &'a str), (SetupId, bool)>,
    /// The last that was looked for.
    parent: Option<(&'a str, u32)>,
    referrers: Vec<u32>,
    /// The instances with paths that lead out of them.
    guests: Vec<(u32, Arc<Tree>)>,
    flaws: Vec<Flaw>,
}

impl Builder {
    pub fn new(stock: Stock, levels: Vec<PathBuf>) -> Self {
        let (setups, scripts, prefabs, classes, open, held) = Default::default();
        Self { stock, setups, scripts, levels, prefabs, classes, open, held }
    }

    pub fn class(&mut self, class: &str) -> SetupId {
        *self.classes.entry_ref(class).or_insert_with(|| self.setups.add(Base::of(class)))
    }

    pub fn build(&mut self, file: &Arc<File>) -> Result<Tree, TooLarge> {
        self.open.push(file.path.clone());
        let instanced = self.instanced(file);
        self.open.pop();
        let (prefabs, size) = instanced?;
        let mut tree = Tree { uses: vec![0; self.levels.len()], ..Tree::default() };
        tree.nodes.reserve(size as usize);
        tree.by_name.reserve(file.sections().len(), |entry| entry.0);
        tree.owners.resize(file.sections().len(), None);
        tree.sought = prefabs.values().flat_map(|it| &it.tree.sought).cloned().collect();
        let (steps, parent, referrers, guests) = Default::default();
        let flaws = file.outline.flaws.clone();
        let mut growth = Growth { file, tree, prefabs, steps, parent, referrers, guests, flaws };
        // Most of the text is these, and reading them needs nothing else.
        let transforms = parallel::map_ranges(file.sections().len(), 4096, |sections| {
            Vec::from_iter(
                sections.map(|at| transform::read(file.entry(at as u32).get("transform")?)),
            )
        });
        for (section, placed) in (0..).zip(transforms.into_iter().flatten()) {
            if file.sections()[section as usize].tag == Tag::Node {
                self.add_section(&mut growth, section, placed);
            }
        }
        if growth.tree.nodes.is_empty() {
            let (offset, problem) = (file.text.trim_end().len(), "the scene has no nodes".into());
            growth.flaws.extend(growth.flaws.is_empty().then_some(Flaw { offset, problem }));
            growth.tree.push(Node::new("", None, self.class("Node")));
        }
        let Growth { mut tree, referrers, guests, flaws, .. } = growth;
        links::mark(self, file, &mut tree, &referrers, &guests);
        for flaw in flaws {
            let own = file.describe(&flaw);
            let name = own.split(':').next().unwrap_or_default();
            let why = match self.open.is_empty() {
                true => own.clone(),
                false => format!("{}, {own}", self.stock.project.name(&file.path)),
            };
            let node = Node::new(name, Some(0), self.setups.add(Base::unread(why)));
            tree.flaws.push((tree.nodes.len() as u32, flaw));
            tree.nodes.push(Node { marks: Marks::FLAW | Marks::UNNAMED, ..node });
        }
        Ok(tree)
    }

    /// The scenes that `file` instances, and how many nodes it has with them.
    fn instanced<'a>(
        &mut self,
        file: &'a Arc<File>,
    ) -> Result<(HashMap<&'a str, Prefab>, u64), TooLarge> {
        let (mut prefabs, mut size) = (HashMap::<_, Prefab>::new(), 0);
        for (_, entry) in file.entries(Tag::Node) {
            let at_it = |problem| TooLarge(Flaw { offset: entry.section.start as usize, problem });
            let instance = entry.attribute("instance");
            if let Some(value) = instance.filter(|value| !prefabs.contains_key(value.0)) {
                prefabs.insert(value.0, self.prefab(file, value).map_err(at_it)?);
            }
            size += instance.map_or(1, |value| prefabs[value.0].tree.nodes.len() as u64);
            if size > MOST_NODES || size + self.held > 2 * MOST_NODES {
                return Err(at_it(format!(
                    "with its instances, the scene has over {MOST_NODES} nodes"
                )));
            }
        }
        Ok((prefabs, size))
    }

    fn prefab(&mut self, file: &Arc<File>, value: Value<'_>) -> Result<Prefab, String> {
        let link = self.stock.project.link(file, value).and_then(Result::ok);
        let Some(path) = link.as_ref().and_then(|link| link.path()) else {
            let why = format!("it is an instance of {}, which names no file", value.0);
            return Ok(Prefab { tree: self.unread(why).into(), level: None });
        };
        let resolved = disk::resolve(path).unwrap_or_else(|_| path.into());
        if let Some(start) = self.open.iter().position(|open| *open == resolved) {
            let chain =
                self.open[start..].iter().chain([&resolved]).map(|it| self.stock.project.name(it));
            return Err(format!("a scene holds itself: {}", Vec::from_iter(chain).join(" > ")));
        }
        if self.open.len() > DEEPEST {
            return Err(format!("scenes are instanced more than {DEEPEST} deep"));
        }
        let level = self.levels.iter().position(|level| *level == resolved);
        if !self.prefabs.contains_key(&resolved) {
            let mut tree = self.load(path, level.is_some())?.unwrap_or_else(|why| self.unread(why));
            for node in &mut tree.nodes {
                node.marks -= Marks::OWN | Marks::TOUCHED | Marks::FOLDED;
                node.section = None;
            }
            self.held += tree.nodes.len() as u64;
            self.prefabs.insert(resolved.clone(), tree.into());
        }
        Ok(Prefab { tree: self.prefabs[&resolved].clone(), level })
    }

    /// The inner error says why it is unread, and the outer why nothing can be.
    fn load(&mut self, path: &Path, is_level: bool) -> Result<Result<Tree, String>, String> {
        let is = |extensions: &[&str]| extensions.iter().any(|it| has_extension(path, it));
        if is(&["glb", "gltf", "vrm"]) {
            return Ok(self.import_gltf(path));
        }
        if is(&["obj"]) {
            return Ok(self.import_wavefront(path));
        }
        if !is_level && !is(&["tscn", "escn"]) && self.stock.project.exists(path) {
            let remedy = if is(&["scn", "res"]) { "save it as .tscn" } else { "export it as .glb" };
            let name = self.stock.project.name(path);
            return Ok(Err(format!("only Godot can read {name}; {remedy}")));
        }
        match self.stock.project.file(path) {
            Ok(file) => self.build(&file).map(Ok).map_err(|TooLarge(flaw)| flaw.problem),
            Err(why) => Ok(Err(why)),
        }
    }

    fn unread(&mut self, why: String) -> Tree {
        Tree {
            nodes: vec![Node::new("", None, self.setups.add(Base::unread(why)))],
            ..Tree::default()
        }
    }

    /// `placed` is its `transform`, if it has a sound one.
    fn add_section(&mut self, growth: &mut Growth<'_>, section: u32, placed: Option<Affine3A>) {
        let (file, entry) = (growth.file, growth.file.entry(section));
        let Some(at) = self.node_of(growth, entry, section) else { return };
        growth.tree.owners[section as usize] = Some(at);
        let node = &mut growth.tree.nodes[at as usize];
        node.marks |= Marks::TOUCHED;
        if node.section.replace(section).is_some() {
            node.marks |= Marks::AMBIGUOUS;
        }
        for group in entry.attribute("groups").into_iter().flat_map(Value::items) {
            let is_ours = group.string().is_some_and(|name| name == EDITOR_ONLY_GROUP);
            node.marks |= if is_ours { Marks::EDITOR_ONLY } else { Marks::GROUPED };
        }
        let mut refers = false;
        for (key, value) in entry.properties() {
            if transform::is_placing(key) {
                let known = placed.filter(|_| key == "transform");
                match known.or_else(|| transform::apply(node.transform, key, value, &entry)) {
                    Some(transform) => node.transform = transform,
                    None => growth.flaws.push(Flaw {
                        offset: crate::json::offset_in(file.text.as_bytes(), key).unwrap_or(0),
                        problem: format!(
                            "the {key} has too many or too few numbers, or one that is not finite"
                        ),
                    }),
                }
                continue;
            }
            let step = *growth.steps.entry((node.setup, key, value.0)).or_insert_with(|| {
                (self.setups.with(node.setup, file, key, value.0), links::may_refer(key, value))
            });
            (node.setup, refers) = (step.0, refers || step.1);
        }
        growth.referrers.extend(refers.then_some(at));
    }

    /// The node that a section declares or overrides. One that Godot would not find has none.
    fn node_of<'a>(
        &mut self,
        growth: &mut Growth<'a>,
        entry: Entry<'a>,
        section: u32,
    ) -> Option<u32> {
        let [mut name, mut class, mut parent, mut instance, mut later] = [None; 5];
        for (key, value) in entry.attributes() {
            match key {
                "name" => name = Some(value),
                "type" => class = Some(value),
                "parent" => parent = Some(value),
                "instance" => instance = Some(value),
                "instance_placeholder" => later = Some(value),
                _ => {}
            }
        }
        let (tree, name) = (&mut growth.tree, name.and_then(Value::string).unwrap_or_default());
        if parent.is_some() == tree.nodes.is_empty() {
            let problem = "the first node, and no other, must be without a parent".into();
            let flaw = Flaw { offset: entry.section.start as usize, problem };
            growth.flaws.extend(growth.flaws.is_empty().then_some(flaw));
            parent?;
            tree.push(Node::new("", None, self.class("Node")));
        }
        let found = parent.map(|path| match growth.parent {
            Some((last, node)) if last == path.0 => Ok(node),
            _ => tree.find(0, &path.string().unwrap_or(Cow::Borrowed("."))),
        });
        growth.parent = parent.zip(found.and_then(Result::ok)).map(|(path, node)| (path.0, node));
        let (parent, mut marks) = match found {
            Some(found) if class.or(instance).or(later).is_none() => {
                let found = found.and_then(|parent| tree.child(parent, &name).ok_or(parent));
                return found.map_err(|near| tree.stray(near, section)).ok();
            }
            // Godot hangs an orphan on the root. Within an instance, it is we who know too little.
            Some(Err(near)) => {
                let above = tree.nodes[near as usize].marks;
                let is_within = above.contains(Marks::INSTANCE) || !above.contains(Marks::OWN);
                tree.stray(near, section);
                let unsure = if is_within { Marks::DRIVEN } else { Marks::empty() };
                (Some(if is_within { near } else { 0 }), Marks::UNNAMED | unsure)
            }
            found => (found.and_then(Result::ok), Marks::empty()),
        };
        marks |= Marks::OWN;
        let Some(Prefab { tree: prefab, level }) = instance.map(|it| &growth.prefabs[it.0]) else {
            let setup = match later.and_then(Value::string) {
                Some(path) => self
                    .setups
                    .add(Base::unread(format!("{path} is loaded only when a script asks"))),
                None => self.class(&class.and_then(Value::string).unwrap_or("Node".into())),
            };
            return Some(tree.push(Node { marks, ..Node::new(&name, parent, setup) }));
        };
        let (root, inner) = prefab.nodes.split_first()?;
        let (marks, size) =
            (marks | root.marks | Marks::INSTANCE | Marks::FOLDED, prefab.nodes.len() as u32);
        let at = tree.push(Node { name: name.into(), parent, marks, size, ..*root });
        let shifted = |node: &Node| Node { parent: node.parent.map(|it| at + it), ..node.clone() };
        tree.nodes.extend(inner.iter().map(shifted));
        growth.guests.extend((!prefab.outward.is_empty()).then(|| (at, prefab.clone())));
        tree.uses.iter_mut().zip(&prefab.uses).for_each(|(own, more)| *own += more);
        if let Some(level) = *level {
            tree.uses[level] += 1;
            tree.mounts.push((at, level));
        }
        Some(at)
    }
}

impl Tree {
    pub(super) fn stray(&mut self, near: u32, section: u32) {
        self.owners[section as usize] = Some(near);
        self.node_mut(near).marks |= Marks::STRAY | Marks::TOUCHED;
    }
}
