//! Where each node hangs.

use std::collections::HashMap;

use glam::DAffine3;
use levelwright_world::{LevelId, Object, ObjectId, Place, World};
use smallvec::SmallVec;

use crate::gltf::{
    fault::{Result, malformed},
    node::Node,
    schema::Root,
};

type Scenes = SmallVec<[u32; 2]>;

/// A list of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum List {
    Children(u32),
    /// The first scene that shows the node.
    Scene(u32),
    None,
}

/// A node that a scene lists although it has a parent.
pub struct ListedChild {
    pub node: usize,
    pub scene: u32,
}

pub struct Tree {
    /// By node.
    pub lists: Vec<List>,
    /// By node, its place in its list.
    pub ranks: Vec<u32>,
    /// For the roots that several scenes show, those after the first.
    further_scenes: HashMap<u32, Scenes>,
    pub listed_children: Vec<ListedChild>,
}

impl Tree {
    pub fn new(root: &Root<'_>) -> Result<Self> {
        let count = root.nodes.len();
        let top = if root.scenes.is_empty() { List::Scene(0) } else { List::None };
        let mut tree = Self {
            lists: vec![top; count],
            ranks: if root.scenes.is_empty() {
                (0..count as u32).collect()
            } else {
                vec![Object::LAST; count]
            },
            further_scenes: HashMap::new(),
            listed_children: Vec::new(),
        };
        for (parent, node) in (0..).zip(&root.nodes) {
            let place = format_args!("/nodes/{parent}/children");
            for (rank, child) in (0..).zip(&node.rare().children) {
                let child = child.below(count, place)?;
                if let Some(other) = tree.parent(child as u32).filter(|&other| other != parent) {
                    let problem =
                        format!("node {child} has two parents, nodes {other} and {parent}");
                    return Err(malformed(place, problem));
                }
                (tree.lists[child], tree.ranks[child]) = (List::Children(parent), rank);
            }
        }
        for (index, scene) in (0..).zip(&root.scenes) {
            for (rank, node) in (0..).zip(&scene.nodes) {
                let node = node.below(count, format_args!("/scenes/{index}/nodes"))?;
                match tree.lists[node] {
                    List::None => (tree.lists[node], tree.ranks[node]) = (List::Scene(index), rank),
                    List::Scene(first) if first == index => {}
                    List::Scene(_) => {
                        let further = tree.further_scenes.entry(node as u32).or_default();
                        further.extend((further.last() != Some(&index)).then_some(index));
                    }
                    List::Children(_) => {
                        tree.listed_children.push(ListedChild { node, scene: index })
                    }
                }
            }
        }
        Ok(tree)
    }

    /// Whether one list and one rank say all about where each node is listed.
    pub fn is_listed_once(&self) -> bool {
        self.further_scenes.is_empty() && self.listed_children.is_empty()
    }

    pub fn parent(&self, node: u32) -> Option<u32> {
        match self.lists[node as usize] {
            List::Children(parent) => Some(parent),
            List::Scene(_) | List::None => None,
        }
    }

    /// The node and its ancestors. It ends even in a cycle, which is reported later.
    pub fn lineage(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), |&node| self.parent(node)).take(World::MAX_DEPTH)
    }

    /// The scenes that show the node.
    pub fn scenes(&self, node: u32) -> Scenes {
        let top = self.lineage(node).last().unwrap_or(node);
        let List::Scene(first) = self.lists[top as usize] else { return Scenes::new() };
        let mut scenes = Scenes::from_elem(first, 1);
        scenes.extend(self.further_scenes.get(&top).into_iter().flatten().copied());
        scenes
    }

    /// Adds a node that hangs at `rank` in the same lists as `sibling`, or under `parent`.
    pub fn push(&mut self, parent: Option<u32>, sibling: u32, rank: u32) {
        let further = self.further_scenes.get(&sibling).filter(|_| parent.is_none()).cloned();
        self.further_scenes.extend(further.map(|scenes| (self.lists.len() as u32, scenes)));
        self.lists.push(parent.map_or(self.lists[sibling as usize], List::Children));
        self.ranks.push(rank);
    }

    pub fn place(&self, node: u32, level: LevelId, first: u32) -> Place {
        match self.parent(node) {
            Some(parent) => Place::Child(ObjectId(first + parent)),
            None => Place::Root { level, scenes: self.scenes(node) },
        }
    }

    /// From the space of `node` to that of `within`, which is it or above it. `None` is the top.
    pub fn transform(
        &self,
        nodes: &[Node<'_>],
        node: Option<u32>,
        within: Option<u32>,
    ) -> Result<DAffine3> {
        let lineage = node.into_iter().flat_map(|node| self.lineage(node));
        let mut lineage = lineage.take_while(|&node| Some(node) != within);
        lineage.try_fold(DAffine3::IDENTITY, |below, node| {
            Ok(nodes[node as usize].transform(node as usize)?.to_affine() * below)
        })
    }
}
