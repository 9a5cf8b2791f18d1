//! Gives the members of our own batches their nodes back, so that a merged level reads as it did before.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use glam::DAffine3;
use hashbrown::HashMap;
use levelwright_world::{Batch, Instances, Object, ObjectId};
use rayon::prelude::*;

use super::{
    nodes, record,
    tree::{List, Tree},
};
use crate::{
    gltf::{
        Facts, Instancing, RECORD_KEY, ROTATION, SCALE, TRANSLATION,
        batch::{BATCH_KEY, Host, Member, MeshNames, Stored, interleave},
        descent::Descent,
        extension,
        fault::{Result, malformed},
        node::Node,
        schema::Root,
    },
    json::{Cursor, Json},
};

/// What the batches of a document add to its nodes.
#[derive(Default)]
pub struct Batches {
    /// By node.
    pub batches: BTreeMap<u32, Arc<Batch>>,
    /// One for each node that was added.
    pub members: Vec<Member>,
    /// The members whose nodes are still in the file.
    pub kept: BTreeMap<u32, Member>,
    /// The copies of meshes that were dropped, each with the mesh that stands for it.
    pub copies: Vec<(u32, MeshNames)>,
    /// By node, its mesh's index among `copies`.
    pub copy_of: HashMap<u32, u32>,
}

pub struct Context<'c, 'a> {
    pub text: &'a str,
    pub root: &'c Root<'a>,
    pub tree: &'c Tree,
    pub facts: &'c [Facts],
    pub instancing: &'c BTreeMap<u32, Instancing>,
    pub instances: &'c BTreeMap<u32, Result<Arc<Instances>>>,
    /// Each name with its node, unless several have it. Found on first use.
    pub by_name: OnceLock<HashMap<String, Option<u32>>>,
}

/// One batch, before its members have numbers.
pub struct Found<'a> {
    node: u32,
    /// The batch's node, or the one that holds it.
    outer: u32,
    stored: Stored<'a>,
    instances: Option<Arc<Instances>>,
    members: Vec<Restored<'a>>,
}

/// A parent, and the way from the batch's space to its own.
type Link = (Option<u32>, DAffine3);

enum Restored<'a> {
    Kept(u32),
    New { node: Node<'a>, parent: Option<u32> },
}

impl<'a> Context<'_, 'a> {
    /// The batches whose records still describe their nodes. Any other is read as another tool's.
    pub fn find(&self) -> Result<Vec<Found<'a>>> {
        let nodes = &self.root.nodes;
        let stored =
            self.instancing.par_iter().map(|(&node, _)| Ok((node, self.sound_record(node)?)));
        let stored: Vec<Result<_>> = stored.collect();
        let stored = stored.into_iter().collect::<Result<Vec<_>>>()?;
        let stored = BTreeMap::from_iter(
            stored.into_iter().filter_map(|(node, found)| Some((node, found?))),
        );
        let mut holders = BTreeMap::new();
        for parent in stored.keys().filter_map(|&node| self.tree.parent(node)) {
            if let std::collections::btree_map::Entry::Vacant(entry) = holders.entry(parent) {
                let Node { mesh, .. } = nodes[parent as usize];
                let rare = nodes[parent as usize].rare();
                let is_bare =
                    mesh.is_none() && !nodes[parent as usize].has_more() && self.is_inert(parent);
                let holds_batches = is_bare
                    && rare.children.iter().all(|child| stored.contains_key(&(child.0 as u32)));
                entry.insert(
                    holds_batches && self.record(parent)?.is_some_and(|own| own.nodes.is_empty()),
                );
            }
        }
        holders.retain(|_, is_holder| *is_holder);
        let is_batch =
            |node: u32| self.instancing.contains_key(&node) || holders.contains_key(&node);
        let found = stored.into_par_iter().map(|(node, (stored, instances))| {
            let outer = self
                .tree
                .parent(node)
                .filter(|parent| holders.contains_key(parent))
                .unwrap_or(node);
            let members = self.restore(node, outer, &stored, &instances, &is_batch)?;
            Ok(Found { node, outer, stored, instances: Some(instances), members })
        });
        let empty = |&node: &u32| {
            Ok(Found {
                node,
                outer: node,
                stored: Stored::default(),
                instances: None,
                members: Vec::new(),
            })
        };
        found.collect::<Vec<_>>().into_iter().chain(holders.keys().map(empty)).collect()
    }

    fn record(&self, node: u32) -> Result<Option<Stored<'a>>> {
        let mut extras = Json::parsed(self.root.nodes[node as usize].text.extras.within(self.text));
        let Some(record) = extras.get(RECORD_KEY) else { return Ok(None) };
        let place = format_args!("/nodes/{node}/extras/{RECORD_KEY}");
        record::check_version(record, place)?;
        let stored = record.get(BATCH_KEY).map(|json| serde_json::from_str(json.source()));
        stored.transpose().map_err(|error| malformed(format_args!("{place}/{BATCH_KEY}"), error))
    }

    fn sound_record(&self, index: u32) -> Result<Option<(Stored<'a>, Arc<Instances>)>> {
        let (node, Some(Ok(instances))) =
            (&self.root.nodes[index as usize], self.instances.get(&index))
        else {
            return Ok(None);
        };
        let (rare, mut attributes) = (node.rare(), self.instancing[&index].attributes.keys());
        let is_untouched = node.mesh.is_some_and(|mesh| (mesh as usize) < self.root.meshes.len())
            && rare.children.is_empty()
            && rare.skin.or(rare.camera).is_none()
            && self.is_inert(index)
            && extension::unknown_in(rare.extensions).is_empty()
            && attributes.all(|name| [TRANSLATION, ROTATION, SCALE].contains(&name.as_str()));
        let stored =
            self.record(index)?.filter(|stored| stored.nodes.len() == instances.slots() as usize);
        Ok(stored.filter(|_| is_untouched).map(|stored| (stored, instances.clone())))
    }

    /// The node that a host is now, if it is still in the scenes of the batch.
    fn locate(&self, host: &Host, outer: u32) -> Option<u32> {
        let name = |node: &Node<'_>| nodes::name(node, self.text);
        let node = match self.root.nodes.get(host.node as usize) {
            Some(node) if name(node) == *host.name => host.node,
            _ => {
                let by_name = self.by_name.get_or_init(|| {
                    let mut by_name = HashMap::new();
                    for (index, node) in (0..).zip(&self.root.nodes) {
                        by_name
                            .entry(name(node).into_owned())
                            .and_modify(|only| *only = None)
                            .or_insert(Some(index));
                    }
                    by_name
                });
                (*by_name.get(&*host.name)?)?
            }
        };
        let is_beside =
            self.tree.parent(outer).is_some() || self.tree.scenes(node) == self.tree.scenes(outer);
        is_beside.then_some(node)
    }

    /// Whether the node is drawn, and nothing moves it or refers to it.
    fn is_inert(&self, index: u32) -> bool {
        let node = &self.root.nodes[index as usize];
        let extras = record::read(Json::parsed(node.text.extras.within(self.text)), 0, 0);
        self.facts[index as usize].is_empty()
            && !nodes::is_hidden(node)
            && extras.is_ok_and(|extras| !extras.editor_only)
    }

    fn restore(
        &self,
        batch: u32,
        outer: u32,
        stored: &Stored<'a>,
        instances: &Instances,
        is_batch: &impl Fn(u32) -> bool,
    ) -> Result<Vec<Restored<'a>>> {
        let (nodes, anchor) = (&self.root.nodes, self.tree.parent(outer));
        // A transform that cannot be read is reported with its node.
        let local =
            |node: u32| Some(nodes[node as usize].transform(node as usize).ok()?.to_affine());
        let frame = self.tree.transform(nodes, Some(batch), anchor)?;
        let mut places = Descent::from(anchor, DAffine3::IDENTITY);
        // One that has since been hidden or animated does not take its former children along.
        let step = |above, node| Some(above * local(node).filter(|_| self.is_inert(node))?);
        let hosts = stored.hosts.iter().map(|host| {
            let node = self.locate(host, outer).filter(|&node| !is_batch(node))?;
            let place = places.to(Some(node), |node| self.tree.parent(node), step)?;
            Some((Some(node), place.inverse() * frame))
        });
        let (own, hosts): (Link, Vec<Option<Link>>) = ((anchor, frame), hosts.collect());
        let host = |number: u32| {
            (*hosts.get(number.checked_sub(1)? as usize)?).filter(|(_, link)| link.is_finite())
        };
        let members = stored.nodes.iter().enumerate().map(|(slot, entry)| {
            let place = format_args!("/nodes/{batch}/extras/{RECORD_KEY}/{BATCH_KEY}/nodes/{slot}");
            let instance = instances.get(slot as u32);
            let kept = entry.get().parse().ok().map(host);
            // A node that was moved without its instance no longer says where that is.
            if let Some(Some((Some(node), link))) = kept
                && nodes[node as usize].mesh.is_none()
                && is_identity(&(link * instance.to_affine()), &link)
            {
                return Ok(Restored::Kept(node));
            }
            let text = if kept.is_some() { "{}" } else { entry.get() };
            let node = Node::read(&mut Cursor::new(text), self.text);
            let node =
                node.filter(|node| node.rare().children.is_empty() && node.rare().skin.is_none());
            let mut node = node.ok_or_else(|| {
                malformed(place, "it must be a node without children, or a number")
            })?;
            let (parent, link) =
                stored.parents.get(slot).and_then(|&number| host(number)).unwrap_or(own);
            node.set_transform(
                &stored.forms.get(slot).copied().unwrap_or_default().restore(&instance, &link),
            );
            Ok(Restored::New { node, parent })
        });
        members.collect()
    }
}

/// But for the rounding of an instance that `link` took to its node's space.
fn is_identity(transform: &DAffine3, link: &DAffine3) -> bool {
    let slack = 1e-6 * link.translation.length() + 1e-4;
    transform.matrix3.abs_diff_eq(glam::DMat3::IDENTITY, 1e-4)
        && transform.translation.length() <= slack
}

impl Batches {
    /// Adds the members of `found` to `nodes` and `tree`. `first` is the id of the first node.
    pub fn new<'a>(
        found: Vec<Found<'a>>,
        nodes: &mut Vec<Node<'a>>,
        tree: &mut Tree,
        first: u32,
    ) -> Self {
        let (mut all, in_file, mut copy_numbers) = (Self::default(), nodes.len(), HashMap::new());
        nodes.reserve(found.iter().map(|found| found.members.len()).sum());
        for Found { node: batch_node, outer, stored, instances, members } in found {
            let (mesh, mut batch) = (nodes[batch_node as usize].mesh.take(), Batch::default());
            let mesh_index = mesh.unwrap_or_default();
            let copies = stored.meshes.into_iter().map(|names| {
                *copy_numbers.entry((mesh_index, names)).or_insert_with_key(
                    |copy: &(u32, MeshNames)| {
                        all.copies.push(copy.clone());
                        all.copies.len() as u32 - 1
                    },
                )
            });
            let copies = Vec::from_iter(copies);
            for (slot, restored) in members.into_iter().enumerate() {
                let index = stored.indices.get(slot).copied().unwrap_or_default();
                let member = Member { mesh: mesh_index, index };
                let (node, parent) = match restored {
                    Restored::Kept(node) if !all.kept.contains_key(&node) => {
                        all.kept.insert(node, member);
                        (node, None)
                    }
                    // Two instances of one node: the second is drawn where that node is.
                    Restored::Kept(node) => {
                        nodes.push(Node::default());
                        (nodes.len() as u32 - 1, Some(Some(node)))
                    }
                    Restored::New { node, parent } => {
                        nodes.push(node);
                        (nodes.len() as u32 - 1, Some(parent))
                    }
                };
                if let Some(parent) = parent {
                    tree.push(parent, outer, stored.places.get(slot).copied().unwrap_or_default());
                    all.members.push(member);
                }
                nodes[node as usize].mesh = mesh;
                let copy = stored
                    .copies
                    .get(slot)
                    .and_then(|number| copies.get(number.checked_sub(1)? as usize));
                all.copy_of.extend(copy.map(|&copy| (node, copy)));
                batch.members.push(ObjectId(first + node));
                batch.instances.extend(instances.as_ref().map(|all| all.get(slot as u32)));
            }
            all.batches.insert(batch_node, Arc::new(batch));
        }
        all.rank(tree, in_file);
        all
    }

    /// Puts the members back at their places in each list, and the batches last.
    fn rank(&self, tree: &mut Tree, in_file: usize) {
        let mut lists = HashMap::<List, (Vec<_>, Vec<_>)>::new();
        for node in in_file..tree.lists.len() {
            lists.entry(tree.lists[node]).or_default().0.push((tree.ranks[node], node));
        }
        for node in (0..in_file).filter(|_| !self.batches.is_empty()) {
            if self.batches.contains_key(&(node as u32)) {
                tree.ranks[node] = Object::LAST;
            } else if let Some((_, listed)) = lists.get_mut(&tree.lists[node]) {
                listed.push((tree.ranks[node], node));
            }
        }
        for (members, mut listed) in lists.into_values() {
            listed.sort_unstable();
            let all = interleave(members, listed.into_iter().map(|(_, node)| node));
            (0..).zip(all).for_each(|(rank, node)| tree.ranks[node] = rank);
        }
    }
}
