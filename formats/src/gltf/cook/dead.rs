//! Finds what only editor-only nodes use.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::animation;
use crate::{
    Refusal,
    gltf::{
        Document, Facts,
        extension::{self, LIGHTS, LOD, VARIANTS},
        links::{self, ARRAYS, Item},
    },
    json::Json,
};

/// What one element refers to.
#[derive(Default)]
struct Links {
    /// Children, and the roots of a scene. They can be taken off the list.
    listed: Vec<Item>,
    needed: Vec<Item>,
}

/// Stands for the document's own extensions.
const ROOT: Item = ("extensions", 0);

/// Every element of a document but its buffers, with what it refers to.
pub struct Graph<'a> {
    document: &'a Document,
    links: HashMap<Item, Links>,
    /// Whether every extension in the document is understood, so that no index is hidden.
    pub is_understood: bool,
}

/// Why an element cannot go.
pub struct Obstacle(pub Item, pub Refusal);

impl<'a> Graph<'a> {
    /// `knows` tells the extensions that do not stand in the way of renumbering. Without
    /// `plain_nodes`, it leaves out the nodes that refer to nothing but nodes and a mesh.
    pub fn new(document: &'a Document, knows: fn(&str) -> bool, plain_nodes: bool) -> Self {
        let has_only_known = |json: &mut Json<'_>| {
            let mut is_known = true;
            extension::for_each(json, |name, _| is_known &= knows(name));
            is_known
        };
        let mut is_understood = document.used.iter().all(|name| knows(name));
        let (mut root, mut all) = (document.json(), Vec::new());
        for array in ARRAYS {
            let elements: Vec<(u32, Json<'_>)> = if array == "nodes" {
                root.member(array).take();
                let is_wanted = |&node: &u32| {
                    plain_nodes || document.facts[node as usize].contains(Facts::HAS_MORE)
                };
                let nodes = (0..document.listed() as u32).filter(is_wanted);
                nodes.filter_map(|node| Some((node, document.item(array, node)?))).collect()
            } else {
                let elements = links::owner_of(&mut root, array)
                    .into_iter()
                    .flat_map(|owner| owner.each(array));
                (0..).zip(elements.map(Json::take)).collect()
            };
            let found = elements.into_par_iter().map(|(index, mut json)| {
                // Text that cannot spell the key needs no search.
                let is_extended = json.text().contains("extensions") || json.text().contains("\\u");
                let (listed, mut needed): (_, Vec<_>) = (links::known(array, &mut json)
                    .into_iter())
                .partition(|&(target, _)| target == "nodes" && array != "skins");
                if is_extended {
                    needed.extend(links::guessed(array, &mut json));
                }
                (index, !is_extended || has_only_known(&mut json), Links { listed, needed })
            });
            for (index, is_known, links) in found.collect::<Vec<_>>() {
                is_understood &= is_known;
                // Animations keep nothing alive until they have been pruned.
                if !matches!(array, "animations" | "buffers") {
                    all.push(((array, index), links));
                }
            }
        }
        is_understood &= has_only_known(&mut root);
        all.push((ROOT, Links { needed: links::guessed(ROOT.0, &mut root), ..Links::default() }));
        Self { document, links: all.into_iter().collect(), is_understood }
    }

    /// Those of `suspects`, and of what they lead to, that nothing else uses.
    pub fn orphaned(&self, suspects: &[Item]) -> BTreeSet<Item> {
        let mut root = self.document.json();
        let animated = root.each("animations").flat_map(|json| links::known("animations", json));
        self.unused(suspects, &Vec::from_iter(animated), &BTreeSet::new())
    }

    /// The items and all that they lead to, without going into `barred`.
    pub fn reach(
        &self,
        items: impl IntoIterator<Item = Item>,
        barred: &BTreeSet<Item>,
    ) -> HashSet<Item> {
        let (mut pending, mut reached) = (Vec::from_iter(items), HashSet::new());
        while let Some(item) = pending.pop() {
            if let Some(links) = self.links.get(&item)
                && !barred.contains(&item)
                && reached.insert(item)
            {
                pending.extend(links.listed.iter().chain(&links.needed));
            }
        }
        reached
    }

    /// What `suspects` lead to, unless something else does too, or it is one of `kept`.
    fn unused(&self, suspects: &[Item], kept: &[Item], marked: &BTreeSet<Item>) -> BTreeSet<Item> {
        let suspects = self.reach(suspects.iter().copied(), &BTreeSet::new());
        let is_shown = |item: &Item| item.0 == "nodes" && !self.document.has_scenes;
        let others = self.links.keys().filter(|item| !suspects.contains(*item) || is_shown(item));
        // Only what leads into the suspects is followed, which in a large level is little.
        let others = others.chain(kept).filter(|item| !marked.contains(item)).flat_map(|item| {
            let links = self.links.get(item).into_iter();
            links.flat_map(|links| links.listed.iter().chain(&links.needed)).chain([item])
        });
        let used = self.reach(others.filter(|item| suspects.contains(*item)).copied(), marked);
        suspects.difference(&used).copied().collect()
    }

    /// The `marked` nodes, and those of their data and of `suspects` that nothing else uses.
    pub fn dead(
        &self,
        marked: &BTreeSet<Item>,
        mut suspects: Vec<Item>,
    ) -> Result<BTreeSet<Item>, Obstacle> {
        suspects.extend(marked);
        suspects.extend(self.links.iter().filter_map(|(&item, links)| match item.0 {
            "skins" => links.needed.iter().any(|joint| marked.contains(joint)).then_some(item),
            // Earlier saves leave replaced data behind, and it may have been an editor-only object's.
            "accessors" | "bufferViews" => self.is_understood.then_some(item),
            _ => None,
        }));
        let targets = self.unused(&suspects, &[], marked);
        let (mut kept, mut emptied) = (Vec::new(), Vec::new());
        for (index, json) in (0..).zip(self.document.json().each("animations")) {
            let data = |json: &mut Json<'_>| {
                links::known("animations", json).into_iter().filter(|item| item.0 == "accessors")
            };
            suspects.extend(data(json));
            if animation::prune(json, &targets) {
                emptied.push(("animations", index));
            } else {
                kept.extend(data(json));
            }
        }
        let mut dead = self.unused(&suspects, &kept, marked);
        let needed = self
            .links
            .iter()
            .filter(|(item, _)| !dead.contains(item))
            .flat_map(|(_, links)| &links.needed);
        if let Some(&item) = needed.filter(|item| marked.contains(item)).min() {
            return Err(Obstacle(item, Refusal::ReferredTo));
        }
        self.check_nothing_hidden(&dead, &kept)?;
        dead.extend(emptied);
        Ok(dead)
    }

    /// Data that nothing known refers to may belong to an unknown extension of something dead.
    fn check_nothing_hidden(
        &self,
        dead: &BTreeSet<Item>,
        animated: &[Item],
    ) -> Result<(), Obstacle> {
        if self.is_understood {
            return Ok(());
        }
        let explained = BTreeSet::from_iter(
            self.links.values().flat_map(|links| &links.needed).chain(animated).chain(dead),
        );
        let is_unexplained =
            |item: Item| self.links.contains_key(&item) && !explained.contains(&item);
        for &item in dead {
            let Some(mut json) = self.document.item(item.0, item.1) else { continue };
            let mut culprit = None;
            extension::for_each(&mut json, |name, content| {
                if extension::is_understood(name) || [LIGHTS, LOD, VARIANTS].contains(&name) {
                    return;
                }
                content.visit(&mut |_, value| {
                    let arrays = ["accessors", "bufferViews", "images", "textures"];
                    if value.as_index().is_some_and(|index| {
                        arrays.iter().any(|&array| is_unexplained((array, index)))
                    }) {
                        culprit = Some(name.to_owned());
                    }
                    true
                });
            });
            culprit.map_or(Ok(()), |name| Err(Obstacle(item, Refusal::UnknownExtension(name))))?;
        }
        Ok(())
    }

    /// The views that something other than an accessor goes on using.
    pub fn whole_views(&self, dead: &BTreeSet<Item>) -> BTreeSet<usize> {
        let users = self.links.iter().filter(|(item, _)| item.0 != "accessors");
        let views = users.flat_map(|(user, links)| {
            links.needed.iter().filter(move |item| item.0 == "bufferViews" && !dead.contains(user))
        });
        views.map(|item| item.1 as usize).collect()
    }
}
