//! Joins actors by name, and finds where each component is.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;
use levelwright_world::World;

use super::{Draft, batches};
use crate::t3d::{Facts, Part, Style};

/// A name whose case does not matter.
#[derive(Clone, Copy, Eq)]
pub struct Name<'a>(pub &'a str);

impl PartialEq for Name<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(other.0)
    }
}

impl Hash for Name<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.bytes().for_each(|letter| state.write_u8(letter.to_ascii_lowercase()));
    }
}

/// The first of each key wins, as in the editor.
pub fn index<K: Hash + Eq>(all: impl DoubleEndedIterator<Item = (K, u32)>) -> HashMap<K, u32> {
    all.rev().collect()
}

/// An error is the offset of a part that is attached too deep.
pub fn link(draft: &mut Draft<'_>, styles: &[Style]) -> Result<(), usize> {
    attach(draft);
    for at in descending(&mut draft.parts)? {
        let part = &draft.parts[at as usize];
        let base = part.parent.filter(|_| part.is_relative).map(|at| &draft.parts[at as usize]);
        let world = base.map_or(part.own, |base| part.own.under(&base.world, part.absolute));
        let is_lost = base.is_some_and(|base| base.facts.contains(Facts::UNPLACED))
            || !world.matrix().is_finite();
        let part = &mut draft.parts[at as usize];
        part.world = if world.matrix().is_finite() { world } else { part.own };
        part.facts |= if is_lost { Facts::UNPLACED } else { Facts::empty() };
    }
    if !draft.records.is_empty() {
        batches::restore(draft, styles);
        descending(&mut draft.parts)?;
    }
    Ok(())
}

fn attach(Draft { actors, parts, outside, references, .. }: &mut Draft<'_>) {
    let is_attached = actors.iter().any(|actor| !actor.identity.parent.is_empty());
    if !is_attached && outside.is_empty() && references.is_empty() {
        return;
    }
    let named = (0..actors.len() as u32).map(|at| (Name(&actors[at as usize].identity.name), at));
    let named = index(named.filter(|(name, _)| !name.0.is_empty()));
    let find = |name: &str| named.get(&Name(name)).map(|&at| at as usize);
    for actor in actors.iter().filter(|actor| !actor.identity.parent.is_empty()) {
        // The editor detaches an actor to export it, so its root's numbers are in the world.
        let root = &mut parts[actor.parts.start as usize];
        root.parent = root.parent.or(find(&actor.identity.parent).map(|at| actors[at].parts.start));
        root.facts.set(Facts::ORPHANED, root.parent.is_none());
    }
    let all = (0..parts.len() as u32).filter(|_| !outside.is_empty());
    let components =
        index(all.map(|at| ((parts[at as usize].actor, Name(&parts[at as usize].name)), at)));
    let parents = Vec::from_iter(outside.iter().map(|&(_, actor, name)| {
        let actor = find(actor)?;
        let inner = components.get(&(actor as u32, Name(name))).copied();
        Some(inner.unwrap_or(actors[actor].parts.start))
    }));
    let referred = Vec::from_iter(references.iter().filter_map(|name| find(name)));
    drop((named, components));
    referred.into_iter().for_each(|at| actors[at].facts |= Facts::REFERRED_TO);
    for (&(at, name, _), parent) in outside.iter().zip(parents) {
        let part = &mut parts[at as usize];
        part.parent = parent.or(part.parent);
        part.facts |= if parent.is_none() { Facts::UNPLACED } else { Facts::empty() };
        let actor = &mut actors[part.actor as usize];
        if actor.parts.start == at {
            actor.identity.parent = name.into();
        }
    }
}

/// Each parent before its children. A part that would be its own ancestor is detached.
fn descending(parts: &mut [Part]) -> Result<Vec<u32>, usize> {
    const VISITING: usize = usize::MAX;
    let (mut depths, mut chain) = (vec![0; parts.len()], Vec::<usize>::new());
    let mut order = Vec::with_capacity(parts.len());
    for start in 0..parts.len() {
        let mut next = Some(start);
        while let Some(at) = next.filter(|&at| depths[at] == 0) {
            depths[at] = VISITING;
            chain.push(at);
            next = parts[at].parent.map(|parent| parent as usize);
        }
        let mut depth = next.map_or(0, |at| depths[at]);
        if let Some(&last) = chain.last().filter(|_| depth == VISITING) {
            let part = &mut parts[last];
            part.facts |= if part.is_relative { Facts::UNPLACED } else { Facts::empty() };
            (part.parent, depth) = (None, 0);
        }
        while let Some(at) = chain.pop() {
            depth += 1;
            depths[at] = depth;
            order.push(at as u32);
            if depth > World::MAX_DEPTH {
                return Err(parts[at].span.start);
            }
        }
    }
    Ok(order)
}
