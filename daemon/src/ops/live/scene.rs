//! Brings the findings of one stage up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Weak},
};

use glam::DVec3;
use hashbrown::{HashMap, HashSet};
use levelwright_foliage::{Plants, check_some};
use levelwright_geom::Bounds;
use levelwright_world::{ObjectId, Target, World};

use super::{Board, Pending, index::PlantIndex};
use crate::ops::{
    Rule,
    survey::{Flora, Judged, Library, Stage},
    writer::Writer,
};

/// When more plants than this, and than a quarter of all, are in question, a full check is quicker.
const MANY_PLANTS: usize = 20_000;

#[derive(Clone)]
pub struct LiveStage {
    pub stage: Arc<Stage>,
    /// A snapshot does without, so that it is not copied by the next edit.
    pub(super) index: Option<Arc<PlantIndex>>,
    /// In a snapshot, the index for as long as its world leaves it unchanged.
    borrowed: Weak<PlantIndex>,
    /// Each stand's index, by its first mover and by the object that findings name.
    pub(super) stands: Arc<HashMap<ObjectId, usize>>,
    /// By ticket, the original of each copy.
    pub(super) originals: Arc<BTreeMap<u32, u32>>,
    /// By ticket, how many copies each original has.
    pub(super) stacks: Arc<BTreeMap<u32, u32>>,
    pub unjudged: Arc<BTreeSet<Target>>,
    /// Where the ground has changed under plants that have not been judged again yet.
    stale: Vec<Bounds>,
}

/// How the plants of two surveys differ.
#[derive(Default)]
pub(super) struct Difference {
    /// The tickets, as they were, of plants that have changed or gone.
    pub(super) gone: Vec<u32>,
    /// The numbers of plants that have changed or come.
    pub(super) changed: Vec<u32>,
    /// Where plants have left a stack of copies, or may have joined one.
    pub(super) places: Vec<DVec3>,
}

impl LiveStage {
    pub fn new(Judged { stage, verdicts, copies }: &Judged) -> Self {
        let mut stacks = BTreeMap::new();
        copies.iter().for_each(|copy| *stacks.entry(copy.original).or_default() += 1);
        Self {
            stage: stage.clone(),
            index: Some(Arc::new(PlantIndex::new(stage))),
            stands: Arc::new(stands(&stage.flora)),
            originals: Arc::new(copies.iter().map(|copy| (copy.plant, copy.original)).collect()),
            stacks: Arc::new(stacks),
            stale: Vec::new(),
            borrowed: Weak::new(),
            unjudged: Arc::new(
                verdicts
                    .unjudged
                    .iter()
                    .map(|&plant| stage.flora.stand_of(plant).target(plant))
                    .collect(),
            ),
        }
    }

    /// Lets go of the index, as a snapshot does.
    pub fn release_index(&mut self) {
        if let Some(index) = self.index.take() {
            self.borrowed = Arc::downgrade(&index);
        }
    }

    /// Takes the index back if it is still to be had, and returns whether there is one.
    pub fn reclaim_index(&mut self) -> bool {
        self.index = self.index.take().or_else(|| std::mem::take(&mut self.borrowed).upgrade());
        self.index.is_some()
    }

    /// Whether [`LiveStage::update`] can lead to `new`.
    pub fn is_comparable(&self, new: &Stage, pending: &Pending) -> bool {
        let old = &self.stage;
        self.index.is_some()
            && (new.unread.is_empty() || pending.reparented.is_empty())
            && (&old.sub_levels, &old.unread, &old.land.unread)
                == (&new.sub_levels, &new.unread, &new.land.unread)
    }

    /// The number of the plant that findings name so.
    pub fn number_of(&self, target: Target) -> Option<u32> {
        let stand = &self.stage.flora.stands[*self.stands.get(&target.object)?];
        Some(stand.first.checked_add(target.slot.unwrap_or(0))?)
            .filter(|number| stand.numbers().contains(number))
    }

    pub(super) fn number_of_ticket(&self, index: &PlantIndex, ticket: u32) -> Option<u32> {
        let (object, slot) = index.holder(ticket);
        self.number_of(Target { object, slot: Some(slot) })
    }

    /// The plants, ascending, whose verdict may depend on one of `regions`.
    pub fn plants_near(&self, regions: &[Bounds]) -> Vec<u32> {
        let Some(index) = &self.index else { return Vec::new() };
        let mut tickets = Vec::new();
        index.near(regions, |_, ticket| tickets.push(ticket));
        sorted(
            sorted(tickets)
                .into_iter()
                .filter_map(|ticket| self.number_of_ticket(index, ticket))
                .collect(),
        )
    }

    /// `new` is the same stage surveyed after some edits. `None` if it needs a full check.
    pub fn update(
        mut self,
        new: Stage,
        world: &World,
        pending: &Pending,
        library: &mut Library,
        board: &mut Board,
    ) -> Option<Self> {
        let mut old = Arc::unwrap_or_clone(std::mem::replace(&mut self.stage, Arc::new(new)));
        let old_stands = std::mem::replace(&mut self.stands, Arc::new(stands(&self.stage.flora)));
        let mut regions = Vec::new();
        for (&mesh, vertices) in &pending.sculpted {
            regions.extend(old.land.sculpt(world, mesh, vertices, &old.flora, library));
        }

        // These have new paths, and new places in the order that settles ties.
        let rehung: HashSet<_> =
            pending.reparented.keys().flat_map(|&top| world.subtree(top)).collect();
        let pieces = self.stage.land.pieces.iter().filter(|piece| rehung.contains(&piece.object));
        regions.extend(pieces.map(|piece| world.bounds_of(piece.object.into())));

        let difference = self.compare(&old.flora, &old_stands, &rehung, board)?;
        let recopied = self.follow_plants(&difference, world, board)?;
        let Stage { flora, land, .. } = Arc::make_mut(&mut self.stage);
        regions.extend(land.inherit(old.land, world, flora, &recopied, library));
        self.judge_stale(&regions, [difference.changed, recopied].concat(), pending, world, board)?;
        Some(self)
    }

    /// Notes that these plants of `flora` are about to change or go.
    pub(super) fn note_gone(
        &self,
        flora: &Flora,
        numbers: impl Iterator<Item = u32>,
        difference: &mut Difference,
    ) {
        for number in numbers {
            let ticket =
                self.index.as_ref().and_then(|it| it.ticket(flora.stand_of(number), number));
            let Some(ticket) = ticket else { continue };
            difference.gone.push(ticket);
            if self.originals.contains_key(&ticket) || self.stacks.contains_key(&ticket) {
                difference.places.extend(flora.plant(number).map(|plant| plant.position()));
            }
        }
    }

    /// Brings the index and the duplicates up to date, and returns the plants whose copies changed.
    pub(super) fn follow_plants(
        &mut self,
        difference: &Difference,
        world: &World,
        board: &mut Board,
    ) -> Option<Vec<u32>> {
        let index = Arc::make_mut(self.index.as_mut()?);
        let unused = index.update(&self.stage, &difference.gone, &difference.changed);
        let recopied = self.update_copies(difference, world, board)?;
        Arc::make_mut(self.index.as_mut()?).take_back(unused);
        let has_rocks =
            self.stage.flora.varieties.iter().any(|variety| variety.treatment.is_ground);
        let copies = if has_rocks { self.copies() } else { Vec::new() };
        Arc::make_mut(&mut self.stage).flora.share_owners(copies.into_iter());
        Some(recopied)
    }

    /// Judges the `changed` plants again, and those near the `regions` where the ground changed.
    pub(super) fn judge_stale(
        &mut self,
        regions: &[Bounds],
        changed: Vec<u32>,
        pending: &Pending,
        world: &World,
        board: &mut Board,
    ) -> Option<()> {
        self.stale.extend_from_slice(regions);
        let regions = if pending.defers { Vec::new() } else { std::mem::take(&mut self.stale) };
        let stale = sorted([self.plants_near(&regions), changed].concat());
        let is_covered = self.index.as_ref()?.covers(&self.stage.land.ground.bounds());
        (is_covered && !self.is_many(stale.len())).then(|| self.judge(&stale, world, board))
    }

    fn is_many(&self, plants: usize) -> bool {
        plants > MANY_PLANTS.max(self.stage.flora.count() as usize / 4)
    }

    /// Also takes the findings of stands that have changed as a whole off the board.
    fn compare(
        &mut self,
        before: &Flora,
        old_stands: &HashMap<ObjectId, usize>,
        rehung: &HashSet<ObjectId>,
        board: &mut Board,
    ) -> Option<Difference> {
        let flora = &self.stage.flora;
        let mut kept = vec![None; before.stands.len()];
        let mut difference = Difference::default();
        for stand in &flora.stands {
            let is_rehung = stand.movers.iter().chain([&stand.named]).any(|id| rehung.contains(id));
            let old = old_stands.get(&stand.movers[0]).copied().filter(|_| !is_rehung);
            match old
                .and_then(|old| Some((old, flora.changes(stand, before, &before.stands[old])?)))
            {
                Some((old, slots)) => {
                    difference.changed.extend(
                        slots
                            .iter()
                            .map(|slot| stand.first + slot)
                            .filter(|number| stand.numbers().contains(number)),
                    );
                    kept[old] = Some(slots);
                }
                None => difference.changed.extend(stand.numbers()),
            }
        }
        if self.is_many(difference.changed.len()) {
            return None;
        }
        for (old, slots) in before.stands.iter().zip(kept) {
            let numbers: Vec<u32> = match slots {
                Some(slots) => slots
                    .into_iter()
                    .map(|slot| old.first + slot)
                    .filter(|number| old.numbers().contains(number))
                    .collect(),
                None => {
                    old.numbers().for_each(|number| {
                        board.replace(old.target(number), Rule::is_of_plants, None)
                    });
                    if self
                        .unjudged
                        .range(Target::from(old.named)..)
                        .next()
                        .is_some_and(|target| target.object == old.named)
                    {
                        Arc::make_mut(&mut self.unjudged)
                            .retain(|target| target.object != old.named);
                    }
                    old.numbers().collect()
                }
            };
            self.note_gone(before, numbers.into_iter(), &mut difference);
        }
        difference.changed = sorted(difference.changed);
        flora.visit(&difference.changed, |_, plant| difference.places.push(plant.position()));
        (!self.is_many(difference.gone.len())).then_some(difference)
    }

    fn judge(&mut self, plants: &[u32], world: &World, board: &mut Board) {
        let flora = &self.stage.flora;
        let verdicts = check_some(&self.stage.site(), flora, plants);
        let (mut writer, mut faults) =
            (Writer::new(world, &self.stage), verdicts.faults.as_slice());
        for &number in plants {
            let target = flora.stand_of(number).target(number);
            let own;
            (own, faults) =
                faults.split_at(faults.iter().take_while(|fault| fault.plant == number).count());
            let is_stale = |rule: Rule| rule.is_of_plants() && rule != Rule::Duplicate;
            board.replace(target, is_stale, own.iter().map(|fault| writer.fault(fault)));
            let is_unjudged = verdicts.unjudged.binary_search(&number).is_ok();
            if is_unjudged != self.unjudged.contains(&target) {
                let unjudged = Arc::make_mut(&mut self.unjudged);
                _ = if is_unjudged { unjudged.insert(target) } else { unjudged.remove(&target) };
            }
        }
    }
}

fn stands(flora: &Flora) -> HashMap<ObjectId, usize> {
    flora
        .stands
        .iter()
        .enumerate()
        .flat_map(|(index, stand)| [(stand.named, index), (stand.movers[0], index)])
        .collect()
}

pub(super) fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
