use alloc::{string::String, vec::Vec};

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_geom::parallel;

use crate::{
    Grouping, Pivot, Reason, Scene, Settings, SettingsError,
    naming::Names,
    piece::{self, Kind, Piece},
    pivot::Tally,
    split,
};

/// Components per job.
const STEP: usize = 1024;
/// Jobs whose results are sorted into kinds together, while they are still in the cache.
const WAVE: usize = 16;

/// What a merge would do. Every component is skipped, or has each of its instances in one batch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// In the order of their first originals.
    pub batches: Vec<Batch>,
    /// The new actors, which hold the batches.
    pub actors: Vec<Actor>,
    /// Ascending.
    pub skipped: Vec<Skipped>,
}

/// A new instanced component.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// Unique in the scene.
    pub name: String,
    /// In the world.
    pub pivot: DVec3,
    /// Whether its own transform must mirror, so that no instance has to.
    pub is_mirrored: bool,
    /// Its index among [`Settings::volumes`].
    pub volume: Option<u32>,
    /// How many instances it has.
    pub instances: u32,
    /// Ascending. The first is the one whose mesh and settings it takes.
    pub sources: Vec<Source>,
}

/// A component that goes into a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// Its number.
    pub component: u32,
    /// If it is a batch that is being split, the slot of one instance; otherwise it goes in whole.
    pub instance: Option<u32>,
}

/// A new actor.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    /// Under [`Grouping::Batch`] that of its batch; otherwise unique in the scene.
    pub name: String,
    /// In the world.
    pub pivot: DVec3,
    /// Indices into [`Plan::batches`].
    pub batches: Vec<u32>,
}

/// A component that is left as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    /// Its number.
    pub component: u32,
    /// Why.
    pub reason: Reason,
}

impl Batch {
    /// A world transform for it. An instance is the inverse of this times its original's.
    pub fn transform(&self) -> DAffine3 {
        let mirror = DVec3::new(if self.is_mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
        DAffine3::from_translation(self.pivot) * DAffine3::from_scale(mirror)
    }
}

impl Plan {
    /// The actors, ascending, of which every component was merged. One for which `carries_more`
    /// holds, such as a light or a child, is not among them.
    pub fn spent_actors<S: Scene + ?Sized>(
        &self,
        scene: &S,
        carries_more: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        let actor = |number| Some(scene.component(number)?.actor);
        let staying: hashbrown::HashSet<u32> =
            self.skipped.iter().filter_map(|skipped| actor(skipped.component)).collect();
        let sources = self.batches.iter().flat_map(|batch| &batch.sources);
        let mut spent = Vec::from_iter(sources.filter_map(|source| actor(source.component)));
        spent.sort_unstable();
        spent.dedup();
        spent.retain(|actor| !staying.contains(actor) && !carries_more(*actor));
        spent
    }
}

/// The pieces of one kind.
struct Pile {
    is_mirrored: bool,
    volume: Option<u32>,
    pieces: Vec<Piece>,
}

/// Plans a merge, in time that grows as the number of instances does.
pub fn plan<S: Scene + ?Sized>(scene: &S, settings: &Settings) -> Result<Plan, SettingsError> {
    settings.check()?;
    let (piles, mut skipped) = sort_into_piles(scene, settings);
    let (outcomes, mut names) = parallel::join(
        || parallel::map(piles.len(), |at| plan_pile(scene, settings, &piles[at])),
        || Names::new(scene.names()),
    );
    let mut made = Vec::new();
    for (batches, left) in outcomes {
        made.extend(batches);
        skipped.extend(left);
    }
    skipped.sort_by_key(|skipped| skipped.component);
    made.sort_by_cached_key(|(batch, _)| batch.sources[0]);

    let (mut actors, mut actor_of) = (Vec::<(Actor, Tally)>::new(), HashMap::new());
    for (index, (batch, tally)) in (0..).zip(&mut made) {
        let Source { component, instance } = batch.sources[0];
        let Some(first) = scene.component(component) else { continue };
        let label =
            instance.and_then(|slot| scene.instance_label(component, slot)).unwrap_or(first.label);
        let at = match settings.grouping {
            Grouping::Batch => actors.len(),
            Grouping::Volume => *actor_of
                .entry((
                    first.likeness.level,
                    first.likeness.frame,
                    batch.volume,
                    scene.actor_kind(&first.likeness),
                ))
                .or_insert(actors.len()),
        };
        if at == actors.len() {
            let name = names.next(label);
            actors
                .push((Actor { name, pivot: DVec3::ZERO, batches: Vec::new() }, Tally::default()));
        }
        let (actor, whole) = &mut actors[at];
        batch.name = match settings.grouping {
            Grouping::Batch => actor.name.clone(),
            Grouping::Volume => names.next(label),
        };
        actor.batches.push(index);
        whole.absorb(tally);
    }
    let actors =
        actors.into_iter().map(|(actor, whole)| Actor { pivot: whole.pivot(settings), ..actor });
    let batches = made.into_iter().map(|(batch, _)| batch).collect();
    Ok(Plan { batches, actors: actors.collect(), skipped })
}

fn sort_into_piles<S: Scene + ?Sized>(scene: &S, settings: &Settings) -> (Vec<Pile>, Vec<Skipped>) {
    let (mut piles, mut pile_of, mut skipped) = (Vec::new(), HashMap::new(), Vec::new());
    let (count, mut jobs) = (scene.count() as usize, Vec::<(Vec<_>, Vec<_>)>::new());
    // One wave is sorted while the next is cut, so there is one more than it takes to cut them all.
    for start in (0..count + STEP * WAVE).step_by(STEP * WAVE) {
        let sort = || {
            for (pieces, left) in jobs {
                skipped.extend(left);
                for (kind, piece) in pieces {
                    let Kind { is_mirrored, volume, .. } = kind;
                    let at = *pile_of.entry(kind).or_insert_with(|| {
                        piles.push(Pile { is_mirrored, volume, pieces: Vec::new() });
                        piles.len() - 1
                    });
                    piles[at].pieces.push(piece);
                }
            }
        };
        let cut = |range: core::ops::Range<usize>| {
            let (mut pieces, mut skipped) = (Vec::with_capacity(range.len()), Vec::new());
            for number in range.map(|at| (start + at) as u32) {
                let Some(component) = scene.component(number) else { continue };
                let found = |kind, piece| pieces.push((kind, piece));
                if let Err(reason) = piece::cut(scene, settings, number, component, found) {
                    skipped.push(Skipped { component: number, reason });
                }
            }
            (pieces, skipped)
        };
        let length = count.saturating_sub(start).min(STEP * WAVE);
        ((), jobs) = parallel::join(sort, || parallel::map_ranges(length, STEP, cut));
    }
    (piles, skipped)
}

fn plan_pile<S: Scene + ?Sized>(
    scene: &S,
    settings: &Settings,
    Pile { is_mirrored, volume, pieces }: &Pile,
) -> (Vec<(Batch, Tally)>, Vec<Skipped>) {
    let (mut batches, mut skipped) = (Vec::new(), Vec::new());
    let total: u64 = pieces.iter().map(|piece| u64::from(piece.weight)).sum();
    let too_few = if total < settings.min_count.into() { Reason::TooFew } else { Reason::TooFar };
    for indices in split::batches(pieces, settings) {
        let own = || indices.iter().map(|&at| &pieces[at as usize]);
        // The instances of a batch that is split have nowhere else to go.
        let is_worthwhile = own().any(|piece| piece.source.instance.is_some())
            || (split::is_enough(pieces, &indices, settings)
                && (indices.len() > 1 || own().all(|piece| !piece.is_batch)));
        if !is_worthwhile {
            skipped.extend(own().map(|piece| Skipped {
                component: piece.source.component,
                reason: if piece.is_batch { Reason::AlreadyBatch } else { too_few.clone() },
            }));
            continue;
        }
        let tally = tally(scene, settings, own());
        let batch = Batch {
            name: String::new(),
            pivot: tally.pivot(settings),
            is_mirrored: *is_mirrored,
            volume: *volume,
            instances: own().map(|piece| piece.weight).sum(),
            sources: own().map(|piece| piece.source).collect(),
        };
        batches.push((batch, tally));
    }
    (batches, skipped)
}

fn tally<'p, S: Scene + ?Sized>(
    scene: &S,
    settings: &Settings,
    pieces: impl Iterator<Item = &'p Piece> + Clone,
) -> Tally {
    let mut tally = Tally::default();
    if settings.pivot != Pivot::Centre && pieces.clone().all(|piece| !piece.is_batch) {
        pieces.for_each(|piece| tally.add_position(piece.spread.min));
    } else {
        let sources = Vec::from_iter(pieces.map(|piece| piece.source));
        crate::compare::for_each_original(scene, &sources, |_, component, placed| {
            tally.add(placed, &component.bounds)
        });
    }
    tally
}
