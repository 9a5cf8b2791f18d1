//! Gives the batches that we wrote their members back. One that was edited since, so that its
//! record no longer fits, is read as any other instanced component.

use std::sync::Arc;

use glam::DAffine3;
use hashbrown::HashMap;
use levelwright_world::Record;

use super::{
    Draft,
    component::OF_OTHER_CLASS,
    link::{Name, index},
};
use crate::t3d::{
    Actor, Facts, MESH_ACTOR, Part, Role, Shape, Style,
    pose::{self, Pose},
    record::Original,
    seats,
};

/// How far, in centimetres, an original may be from its instance. UE4 keeps single precision.
const NEAR: f64 = 0.1;
const SHELVED: Facts = Facts::HIDDEN.union(Facts::EDITOR_ONLY);

/// What the instances of a component are, in the world.
type Members = Vec<(Original<'static>, DAffine3)>;

pub fn restore(draft: &mut Draft<'_>, styles: &[Style]) {
    let batches = recognise(draft, styles);
    let originals = find_originals(draft, styles, &batches);
    let (class, recorded) = (Arc::<str>::from(MESH_ACTOR), draft.actors.len());
    for ((batch, members), found) in batches.into_iter().zip(originals) {
        let Part { style, span, .. } = &draft.parts[batch as usize];
        let (style, span, mut list) = (*style, span.clone(), Vec::with_capacity(members.len()));
        for ((original, matrix), found) in members.into_iter().zip(found) {
            let (actor, next) = (draft.actors.len() as u32, draft.parts.len() as u32);
            if let Some(part) = found.map(|at| &mut draft.parts[at as usize]) {
                let is_emptied = part.style != style;
                part.facts.set(Facts::EMPTIED, is_emptied);
                (part.style, part.batch) = (style, Some(batch));
                let facts = &mut draft.actors[part.actor as usize].facts;
                *facts |= if is_emptied { Facts::empty() } else { Facts::SHELVED };
            } else {
                let (world, mut record) = (Pose::of(&matrix, original.negative), Record::default());
                let record = seats::read(&original.seat, &mut record).map(|()| Box::new(record));
                draft.parts.push(Part {
                    actor,
                    name: original.component.into(),
                    span: span.clone(),
                    role: Role::Mesh,
                    record,
                    own: world,
                    world,
                    style,
                    batch: Some(batch),
                    ..Part::default()
                });
                draft.actors.push(Actor {
                    identity: original.actor.into_owned(),
                    class: class.clone(),
                    parts: next..next + 1,
                    facts: Facts::RECORDED,
                    ..Actor::default()
                });
            }
            list.push(found.unwrap_or(next));
        }
        draft.members.insert(batch, list);
    }

    let Draft { actors, parts, .. } = draft;
    if actors[recorded..].iter().any(|actor| !actor.identity.parent.is_empty()) {
        let holders = actors.iter().filter(|actor| !actor.facts.contains(Facts::BATCHES));
        let roots = index(holders.map(|actor| (Name(&actor.identity.name), actor.parts.start)));
        for actor in actors[recorded..].iter().filter(|actor| !actor.identity.parent.is_empty()) {
            parts[actor.parts.start as usize].parent =
                roots.get(&Name(&actor.identity.parent)).copied();
        }
    }
}

/// Marks the actors that are as we wrote them, and gives the members of each of their components.
fn recognise(draft: &mut Draft<'_>, styles: &[Style]) -> Vec<(u32, Members)> {
    let Draft { actors, parts, instances, records, .. } = draft;
    let mut has_attached = vec![false; actors.len()];
    for part in parts.iter() {
        let holder = part.parent.map(|parent| parts[parent as usize].actor);
        holder.filter(|&it| it != part.actor).inspect(|&it| has_attached[it as usize] = true);
    }
    let (mut records, mut batches) = (HashMap::<_, _>::from_iter(records.drain(..)), Vec::new());
    for (actor, has_attached) in actors.iter_mut().zip(has_attached) {
        let (root, components) = (actor.parts.start, actor.parts.start + 1..actor.parts.end);
        let placed = |at: u32| {
            let part = &parts[at as usize];
            let own = &instances[instances.binary_search_by_key(&at, |own| own.0).ok()?].1;
            let (style, frame) = (&styles[part.style?.0 as usize], part.world.matrix());
            let is_reversed = part.facts.contains(Facts::REVERSED);
            let is_as_written = part.role == Role::Instanced
                && part.parent == Some(root)
                && part.obstacle.is_none_or(|why| why == OF_OTHER_CLASS)
                && !part.facts.intersects(Facts::UNPLACED | Facts::MOVABLE)
                && matches!(style.shape, Shape::Asset(_))
                && !(style.finish.is_hidden || style.finish.is_editor_only)
                && records.get(&at).is_some_and(|record| record.len() == own.len())
                && own.iter().all(|it| (it.matrix3.determinant() < 0.0) == is_reversed);
            let placed = is_as_written.then(|| Vec::from_iter(own.iter().map(|&it| frame * it)))?;
            placed.iter().all(pose::is_unsheared).then_some(placed)
        };
        let is_alone = !has_attached
            && !components.is_empty()
            && parts[root as usize].role == Role::Scene
            && !actor.facts.intersects(SHELVED | Facts::REFERRED_TO | Facts::HAS_OBJECTS);
        let all = is_alone.then(|| components.clone().map(placed).collect::<Option<Vec<_>>>());
        for (at, placed) in components.zip(all.flatten().unwrap_or_default()) {
            actor.facts |= Facts::BATCHES;
            let originals = records.remove(&at).unwrap_or_default();
            batches.push((at, originals.into_iter().zip(placed).collect()));
        }
    }
    batches
}

/// For each member, the part that still stands for it: one that is hidden, or has lost its mesh.
fn find_originals(
    Draft { actors, parts, .. }: &Draft<'_>,
    styles: &[Style],
    batches: &[(u32, Members)],
) -> Vec<Vec<Option<u32>>> {
    let style = |part: &Part| part.style.map(|style| &styles[style.0 as usize]);
    let is_empty = |part: &Part| style(part).is_some_and(|style| style.shape == Shape::None);
    let candidates = (0..parts.len() as u32).filter_map(|at| {
        let (part, actor) = (&parts[at as usize], &actors[parts[at as usize].actor as usize]);
        (part.role == Role::Mesh && (is_empty(part) || actor.facts.contains(SHELVED)))
            .then_some(((Name(&actor.identity.name), Name(&part.name)), at))
    });
    let by_name = index(candidates.clone());
    // Tools give many actors one name, and the editor numbers them when they are pasted.
    let cell = |at: glam::DVec3| (at / NEAR + 0.37).to_array().map(|it| it.floor() as i64);
    let by_place = std::cell::LazyCell::new(|| {
        let mut all = HashMap::<_, Vec<u32>>::new();
        for (name, at) in candidates.clone().rev() {
            all.entry((name, cell(parts[at as usize].world.location))).or_default().push(at);
        }
        all
    });
    let mut is_taken = vec![false; parts.len()];
    let found = batches.iter().map(|(batch, members)| {
        let batch = &parts[*batch as usize];
        let found = members.iter().map(|(original, matrix)| {
            let fits = |at: &u32| {
                let part = &parts[*at as usize];
                let finish = |part| style(part).map(|style| style.finish_id);
                !is_taken[*at as usize]
                    && (part.style == batch.style
                        || is_empty(part) && finish(part) == finish(batch))
                    && part.world.location.abs_diff_eq(matrix.translation, NEAR)
                    && pose::has_same_axes(&part.world.matrix(), matrix)
            };
            let name = (Name(&original.actor.name), Name(&original.component));
            let found = Some(*by_name.get(&name)?).filter(fits).or_else(|| {
                let alike = by_place.get(&(name, cell(matrix.translation)))?;
                alike.iter().rev().take(MOST_STACKED).copied().find(fits)
            })?;
            is_taken[found as usize] = true;
            Some(found)
        });
        found.collect()
    });
    found.collect()
}

/// How many actors of one name in one place are looked at.
const MOST_STACKED: usize = 64;
