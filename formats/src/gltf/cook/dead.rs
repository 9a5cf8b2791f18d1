//! Finds what only editor-only nodes use.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{
    animation,
    items::{Items, KINDS, ROOT, array_of, kind_of},
};
use crate::{
    Refusal,
    gltf::{
        Document, Facts,
        extension::{self, LIGHTS, LOD, VARIANTS},
        links::{self, ARRAYS, Item},
        schema::Int,
    },
    json::Json,
};

/// What one element refers to.
type Links = SmallVec<[Item; 1]>;

/// Every element of a document but its buffers, with what it refers to.
pub struct Graph<'a> {
    document: &'a Document,
    /// By [kind](kind_of) and index.
    links: [Vec<Links>; KINDS],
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
        let (mut root, mut all) = (document.json(), <[Vec<Links>; KINDS]>::default());
        for (array, own) in ARRAYS.into_iter().zip(&mut all) {
            let lights = links::owner_of(&mut root, array).filter(|_| array == "lights");
            let lights =
                Vec::from_iter(lights.into_iter().flat_map(|it| it.each(array)).map(Json::take));
            let (count, spans) = match array {
                "nodes" => (document.listed(), &[][..]),
                "lights" => (lights.len(), &[][..]),
                _ => (document.elements(array).len(), document.elements(array)),
            };
            root.get(array).filter(|_| array != "lights").map(Json::take);
            let found = (0..count).into_par_iter().map(|at| {
                let mut json = match array {
                    "nodes" if !plain_nodes && !document.facts[at].contains(Facts::HAS_MORE) => {
                        Json::NULL
                    }
                    "nodes" => document.item(array, at as u32).unwrap_or(Json::NULL),
                    "lights" => lights[at].clone(),
                    _ => Json::parsed(spans[at].within(document.container.text())),
                };
                if !extension::may_be_in(&json) {
                    return (true, plain_links(document, array, at, &mut json));
                }
                let links = links::known(array, &mut json)
                    .into_iter()
                    .chain(links::guessed(array, &mut json));
                let links = links.collect();
                (has_only_known(&mut json), links)
            });
            let are_known: Vec<bool>;
            (are_known, *own) = found.unzip();
            is_understood &= !are_known.contains(&false);
        }
        // Animations keep nothing alive until they have been pruned.
        ["animations", "buffers"].into_iter().for_each(|array| all[kind_of(array)].clear());
        is_understood &= has_only_known(&mut root);
        all[kind_of(ROOT.0)].push(links::guessed(ROOT.0, &mut root).into());
        Self { document, links: all, is_understood }
    }

    fn links_of(&self, (array, index): Item) -> Option<&Links> {
        self.links[kind_of(array)].get(index as usize)
    }

    fn all(&self) -> impl Iterator<Item = (Item, &Links)> {
        let arrays = self.links.iter().enumerate();
        arrays.flat_map(|(kind, all)| (0..).map(move |index| (array_of(kind), index)).zip(all))
    }

    /// What an element needs. Children, and the roots of a scene, can be taken off their lists.
    fn needs(&self, item: Item, links: &Links) -> Vec<Item> {
        let json =
            self.document.item(item.0, item.1).filter(|_| matches!(item.0, "nodes" | "scenes"));
        let Some(mut json) = json else { return links.to_vec() };
        let others = links.iter().copied().filter(|target| target.0 != "nodes");
        let guessed = extension::may_be_in(&json).then(|| links::guessed(item.0, &mut json));
        others.chain(guessed.into_iter().flatten()).collect()
    }

    /// Those of `suspects`, and of what they lead to, that nothing else uses.
    pub fn orphaned(&self, suspects: &[Item]) -> Items {
        let mut root = self.document.json();
        let animated = root.each("animations").flat_map(|json| links::known("animations", json));
        self.unused(suspects, &Vec::from_iter(animated), &Items::default())
    }

    /// The items and all that they lead to, without going into `barred`.
    pub fn reach(&self, items: impl IntoIterator<Item = Item>, barred: &Items) -> Items {
        let (mut pending, mut reached) = (Vec::from_iter(items), Items::default());
        while let Some(item) = pending.pop() {
            if let Some(links) = self.links_of(item)
                && !barred.contains(&item)
                && reached.insert(item)
            {
                pending.extend(links);
            }
        }
        reached
    }

    /// What `suspects` lead to, unless something else does too, or it is one of `kept`.
    fn unused(&self, suspects: &[Item], kept: &[Item], marked: &Items) -> Items {
        let suspects = self.reach(suspects.iter().copied(), &Items::default());
        let is_shown = |item: &Item| item.0 == "nodes" && !self.document.has_scenes;
        let others = self
            .all()
            .map(|(item, _)| item)
            .filter(|item| !suspects.contains(item) || is_shown(item));
        // Only what leads into the suspects is followed, which in a large level is little.
        let others = others.chain(kept.iter().copied()).filter(|item| !marked.contains(item));
        let others = others
            .flat_map(|item| self.links_of(item).into_iter().flatten().copied().chain([item]));
        let used = self.reach(others.filter(|item| suspects.contains(item)), marked);
        suspects.iter().filter(|item| !used.contains(item)).collect()
    }

    /// The `marked` nodes, and those of their data and of `suspects` that nothing else uses.
    pub fn dead(&self, marked: &Items, mut suspects: Vec<Item>) -> Result<Items, Obstacle> {
        suspects.extend(marked.iter());
        suspects.extend(self.all().filter_map(|(item, links)| match item.0 {
            "skins" => links.iter().any(|joint| marked.contains(joint)).then_some(item),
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
        let users = self.all().filter(|(item, links)| {
            !dead.contains(item) && links.iter().any(|it| marked.contains(it))
        });
        let needed = users.flat_map(|(item, links)| self.needs(item, links));
        if let Some(item) = needed.filter(|item| marked.contains(item)).min() {
            return Err(Obstacle(item, Refusal::ReferredTo));
        }
        self.check_nothing_hidden(&dead, &kept)?;
        dead.extend(emptied);
        Ok(dead)
    }

    /// Data that nothing known refers to may belong to an unknown extension of something dead.
    fn check_nothing_hidden(&self, dead: &Items, animated: &[Item]) -> Result<(), Obstacle> {
        if self.is_understood {
            return Ok(());
        }
        let explained =
            HashSet::<_>::from_iter(self.all().flat_map(|(_, links)| links).chain(animated));
        let is_unexplained = |item: Item| {
            self.links_of(item).is_some() && !explained.contains(&item) && !dead.contains(&item)
        };
        for item in dead.iter() {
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
    pub fn whole_views(&self, dead: &Items) -> BTreeSet<usize> {
        let users = self.all().filter(|(item, _)| item.0 != "accessors" && !dead.contains(item));
        let views = users.flat_map(|(_, links)| links).filter(|item| item.0 == "bufferViews");
        views.map(|item| item.1 as usize).collect()
    }
}

/// Those of an element without extensions. What reading has parsed already is not parsed again.
fn plain_links(document: &Document, array: &str, at: usize, json: &mut Json<'_>) -> Links {
    let link = |array, Int(index)| Some((array, u32::try_from(index).ok()?));
    match array {
        "accessors" => {
            let accessor = &document.store.accessors[at];
            let views = accessor.buffer_view.into_iter().chain(accessor.sparse_views());
            views.filter_map(|view| link("bufferViews", view)).collect()
        }
        "bufferViews" => {
            link("buffers", document.store.views[at].plain.buffer).into_iter().collect()
        }
        _ => links::known(array, json).into(),
    }
}
