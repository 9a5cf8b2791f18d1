//! The nodes that Godot would make of a scene, with its instances expanded and overrides applied.

mod build;
mod import;
mod links;
mod script;
pub mod setup;
pub mod transform;

use std::{collections::BTreeSet, hash::BuildHasher, sync::Arc};

use glam::Affine3A;
use hashbrown::{DefaultHashBuilder, HashTable};

pub use self::build::{Builder, MOST_NODES, TooLarge};
use self::setup::SetupId;
use super::syntax::Flaw;

bitflags::bitflags! {
    /// What is known of a node beyond its properties.
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Marks: u32 {
        /// The scene itself declares it, and not one that it instances.
        const OWN = 1;
        /// The scene itself says something of it, or to it.
        const TOUCHED = 1 << 1;
        /// It is the root of an instanced scene or model.
        const INSTANCE = 1 << 2;
        const GROUPED = 1 << 3;
        const CONNECTED = 1 << 4;
        /// A node path, an animation or a script names it.
        const REFERRED_TO = 1 << 5;
        /// A script may go through its children.
        const WALKED = 1 << 6;
        /// An animation drives its transform.
        const DRIVEN = 1 << 7;
        const EDITOR_ONLY = 1 << 8;
        /// A sibling has its name, or several sections speak of it.
        const AMBIGUOUS = 1 << 9;
        /// A section speaks of a node under it that we do not know.
        const STRAY = 1 << 10;
        /// It is a bone, hangs on one, or is otherwise not at this path in Godot.
        const UNNAMED = 1 << 11;
        /// A baked lightmap may name it, or its descendants.
        const LIGHTMAPPED = 1 << 12;
        /// An animation that cannot be read may name it, or its descendants.
        const SHADOWED = 1 << 13;
        /// It stands for an error in a scene's text.
        const FLAW = 1 << 14;
        /// It places another level, or is the root of a level that another places.
        const MOUNT = 1 << 15;
        /// A mesh under it would stay behind if it moved.
        const ANCHORS = 1 << 16;
        /// The nodes of its instance are not in the index yet.
        const FOLDED = 1 << 17;
        const SCRIPTED = 1 << 18;
    }
}

/// Each comes after its parent.
#[derive(Clone)]
pub struct Node {
    pub name: Arc<str>,
    pub parent: Option<u32>,
    pub transform: Affine3A,
    pub setup: SetupId,
    pub marks: Marks,
    /// The section of this scene that declares or overrides it.
    pub section: Option<u32>,
    /// For an instance of this scene's own, how many nodes it brought, itself included.
    pub size: u32,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// By section, the node that it speaks of, or else the nearest above that.
    pub owners: Vec<Option<u32>>,
    /// Each with the node that stands for it.
    pub flaws: Vec<(u32, Flaw)>,
    /// By level, how often its scene is instanced in this one, however deep.
    pub uses: Vec<u64>,
    /// The instances of levels that this scene itself declares: the node, and the level.
    pub mounts: Vec<(u32, usize)>,
    /// The paths that lead out of it, from its root, and what they make of the nodes there.
    outward: BTreeSet<(String, Marks)>,
    /// The [names](script::Script::names) that its scripts look for.
    sought: BTreeSet<String>,
    by_name: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
}

impl Node {
    pub fn new(name: &str, parent: Option<u32>, setup: SetupId) -> Self {
        let (transform, marks) = (Affine3A::IDENTITY, Marks::empty());
        Self { name: name.into(), parent, transform, setup, marks, section: None, size: 1 }
    }
}

impl Tree {
    pub fn node_mut(&mut self, node: u32) -> &mut Node {
        &mut self.nodes[node as usize]
    }

    /// Adds a node that can be found by its path. Of two with one path, the later is.
    fn push(&mut self, node: Node) -> u32 {
        node.parent.into_iter().for_each(|parent| self.unfold(parent));
        self.nodes.push(node);
        let added = self.nodes.len() as u32 - 1;
        self.enter(added);
        added
    }

    fn enter(&mut self, node: u32) {
        let Node { parent, name, .. } = &self.nodes[node as usize];
        let hash = self.hasher.hash_one((parent, &**name));
        let is_same = |&(_, other): &(u64, u32)| {
            let other = &self.nodes[other as usize];
            (other.parent, &other.name) == (*parent, name)
        };
        let entry = self.by_name.entry(hash, is_same, |entry| entry.0).or_insert((hash, node));
        let earlier = std::mem::replace(&mut entry.into_mut().1, node);
        if earlier != node {
            [earlier, node].into_iter().for_each(|it| self.node_mut(it).marks |= Marks::AMBIGUOUS);
        }
    }

    fn unfold(&mut self, instance: u32) {
        let node = self.node_mut(instance);
        if node.marks.contains(Marks::FOLDED) {
            node.marks -= Marks::FOLDED;
            (instance + 1..instance + node.size).for_each(|inner| self.enter(inner));
        }
    }

    pub fn child(&mut self, parent: u32, name: &str) -> Option<u32> {
        self.unfold(parent);
        let found = self.by_name.find(self.hasher.hash_one((Some(parent), name)), |&(_, node)| {
            let node = &self.nodes[node as usize];
            node.parent == Some(parent) && *node.name == *name
        });
        found.map(|&(_, node)| node)
    }

    /// The node at a relative path, or else the last one on the way to it.
    pub fn find(&mut self, from: u32, path: &str) -> Result<u32, u32> {
        path.split('/').try_fold(from, |at, step| match step {
            "" | "." => Ok(at),
            ".." => self.nodes[at as usize].parent.ok_or(at),
            name => self.child(at, name).ok_or(at),
        })
    }
}
