//! Brings the findings of one stage up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_foliage::{Copy, Plant, Plants, SAME_PLACE_M, check_some, duplicates};
use levelwright_geom::Bounds;
use levelwright_world::{MeshId, ObjectId, Target, World};

use super::{Board, Pending, index::PlantIndex};
use crate::ops::{
    Rule,
    check::Writer,
    survey::{Flora, Judged, Library, Stage},
};

/// When more plants than this, and than a quarter of all, are in question, a full check is quicker.
const MANY_PLANTS: usize = 20_000;

#[derive(Clone)]
pub struct LiveStage {
    pub stage: Arc<Stage>,
    /// A snapshot does without, so that it is not copied by the next edit.
    pub index: Option<Arc<PlantIndex>>,
    /// Each stand's index, by its first mover and by the object that findings name.
    stands: Arc<HashMap<ObjectId, usize>>,
    /// By ticket, the original of each copy.
    originals: Arc<BTreeMap<u32, u32>>,
    /// By ticket, how many copies each original has.
    stacks: Arc<BTreeMap<u32, u32>>,
    pub unjudged: Arc<BTreeSet<Target>>,
}

/// How the plants of two surveys differ.
#[derive(Default)]
struct Difference {
    /// The tickets, as they were, of plants that have changed or gone.
    gone: Vec<u32>,
    /// The numbers of plants that have changed or come.
    changed: Vec<u32>,
    /// Where either kind were or are.
    places: Vec<DVec3>,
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
            unjudged: Arc::new(
                verdicts
                    .unjudged
                    .iter()
                    .map(|&plant| stage.flora.stand_of(plant).target(plant))
                    .collect(),
            ),
        }
    }

    /// Whether [`LiveStage::update`] can lead to `new`.
    pub fn is_comparable(&self, new: &Stage) -> bool {
        let old = &self.stage;
        self.index.is_some()
            && (&old.sub_levels, &old.unread, &old.land.unread)
                == (&new.sub_levels, &new.unread, &new.land.unread)
    }

    /// The number of the plant that findings name so.
    pub fn number_of(&self, target: Target) -> Option<u32> {
        let stand = &self.stage.flora.stands[*self.stands.get(&target.object)?];
        Some(stand.first.checked_add(target.slot.unwrap_or(0))?)
            .filter(|number| stand.numbers().contains(number))
    }

    fn number_of_ticket(&self, index: &PlantIndex, ticket: u32) -> Option<u32> {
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

    /// Every copy, by original and then by its own number.
    pub fn copies(&self) -> Vec<Copy> {
        let number = |ticket| self.number_of_ticket(self.index.as_ref()?, ticket);
        sorted(
            self.originals
                .iter()
                .filter_map(|(&plant, &original)| {
                    Some(Copy { plant: number(plant)?, original: number(original)? })
                })
                .collect(),
        )
    }

    /// `new` is the same stage surveyed after some edits. `None` if it needs a full check.
    pub fn update(
        mut self,
        new: Stage,
        world: &World,
        sculpted: &BTreeMap<MeshId, Vec<u32>>,
        library: &mut Library,
        board: &mut Board,
    ) -> Option<Self> {
        let mut old = Arc::unwrap_or_clone(std::mem::replace(&mut self.stage, Arc::new(new)));
        let old_stands = std::mem::replace(&mut self.stands, Arc::new(stands(&self.stage.flora)));
        let mut regions = Vec::new();
        for (&mesh, vertices) in sculpted {
            regions.extend(old.land.sculpt(world, mesh, vertices, &old.flora, library));
        }

        let difference = self.compare(&old.flora, &old_stands, board)?;
        let recopied = self.follow_plants(&difference, world, board)?;
        let Stage { flora, land, .. } = Arc::make_mut(&mut self.stage);
        regions.extend(land.inherit(old.land, world, flora, &recopied, library));
        self.judge_stale(&regions, [difference.changed, recopied].concat(), world, board)?;
        Some(self)
    }

    /// The numbers of the plants that `pending` moved, if [`LiveStage::patch`] can take it in.
    pub fn prepare_patch(&mut self, world: &World, pending: &Pending) -> Option<Vec<u32>> {
        self.index.as_ref()?;
        let moves: Vec<_> = pending
            .moved
            .iter()
            .map(|&target| Some((target, self.number_of(target)?)))
            .collect::<Option<_>>()?;
        Arc::make_mut(&mut self.stage)
            .make_way(world, &moves, pending.sculpted())
            .then(|| moves.iter().map(|(_, number)| *number).collect())
    }

    /// As [`LiveStage::update`], without a new survey.
    pub fn patch(
        &mut self,
        moved: &[u32],
        world: &World,
        sculpted: &BTreeMap<MeshId, Vec<u32>>,
        library: &mut Library,
        board: &mut Board,
    ) -> Option<()> {
        let (stage, index) = (Arc::make_mut(&mut self.stage), self.index.as_ref()?);
        let mut regions = Vec::new();
        for (&mesh, vertices) in sculpted {
            regions.extend(stage.land.sculpt(world, mesh, vertices, &stage.flora, library));
        }
        let places = |flora: &Flora| {
            moved
                .iter()
                .filter_map(|&number| Some(flora.plant(number)?.position()))
                .collect::<Vec<_>>()
        };
        let before = places(&stage.flora);
        regions.extend(stage.move_plants(world, moved));
        let gone = moved
            .iter()
            .map(|&number| index.ticket(stage.flora.stand_of(number), number))
            .collect();
        let difference = Difference {
            gone,
            changed: sorted(moved.to_vec()),
            places: [before, places(&stage.flora)].concat(),
        };

        let recopied = self.follow_plants(&difference, world, board)?;
        let Stage { flora, land, .. } = Arc::make_mut(&mut self.stage);
        land.renew_rocks(flora, recopied.iter().copied());
        self.judge_stale(&regions, [difference.changed, recopied].concat(), world, board)
    }

    /// Brings the index and the duplicates up to date, and returns the plants whose copies changed.
    fn follow_plants(
        &mut self,
        difference: &Difference,
        world: &World,
        board: &mut Board,
    ) -> Option<Vec<u32>> {
        Arc::make_mut(self.index.as_mut()?).update(
            &self.stage,
            &difference.gone,
            &difference.changed,
        );
        let recopied = self.update_copies(difference, world, board)?;
        let has_rocks =
            self.stage.flora.varieties.iter().any(|variety| variety.treatment.species.is_rock);
        let copies = if has_rocks { self.copies() } else { Vec::new() };
        Arc::make_mut(&mut self.stage).flora.share_owners(copies.into_iter());
        Some(recopied)
    }

    /// Judges the `changed` plants again, and those near the `regions` where the ground changed.
    fn judge_stale(
        &mut self,
        regions: &[Bounds],
        changed: Vec<u32>,
        world: &World,
        board: &mut Board,
    ) -> Option<()> {
        let stale = sorted([self.plants_near(regions), changed].concat());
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
        board: &mut Board,
    ) -> Option<Difference> {
        let (flora, index) = (&self.stage.flora, self.index.as_ref()?);
        let mut kept = vec![None; before.stands.len()];
        let mut difference = Difference::default();
        let mut crowded = Vec::new();
        for stand in &flora.stands {
            let old =
                old_stands.get(&stand.movers[0]).copied().filter(|_| index.has_room_for(stand));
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
            crowded.extend((!index.has_room_for(stand)).then_some(stand));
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
                    board.remove_object(old.named);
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
            difference.gone.extend(numbers.iter().map(|&number| index.ticket(old, number)));
            difference.places.extend(
                numbers.into_iter().filter_map(|number| Some(before.plant(number)?.position())),
            );
        }
        difference.changed = sorted(difference.changed);
        difference.places.extend(
            difference.changed.iter().filter_map(|&number| Some(flora.plant(number)?.position())),
        );
        crowded.into_iter().try_for_each(|stand| {
            self.index.as_mut().map(|index| Arc::make_mut(index).make_room_for(stand))
        })?;
        (!self.is_many(difference.gone.len())).then_some(difference)
    }

    /// Returns the plants that have become, or ceased to be, copies of something.
    fn update_copies(
        &mut self,
        difference: &Difference,
        world: &World,
        board: &mut Board,
    ) -> Option<Vec<u32>> {
        let (stage, index) = (self.stage.clone(), self.index.clone()?);
        let (flora, reach) = (&stage.flora, 1.01 * SAME_PLACE_M * f64::from(stage.metre));
        let ticket_of = |number: u32| index.ticket(flora.stand_of(number), number);
        // What a plant is a copy of depends on its neighbours, so two rings of them are looked at.
        let mut places = difference.places.clone();
        places.sort_unstable_by_key(|place| place.to_array().map(f64::to_bits));
        places.dedup();
        let regions: Vec<Bounds> =
            places.iter().map(|&place| Bounds::at(place).grown(2.0 * reach)).collect();
        let (mut outer, mut inner) = (Vec::new(), Vec::new());
        index.near(&regions, |region, ticket| {
            let found = self
                .number_of_ticket(&index, ticket)
                .and_then(|number| Some((number, flora.plant(number)?.position())));
            if let Some((number, position)) =
                found.filter(|(_, position)| regions[region].contains(*position))
            {
                outer.push(number);
                inner.extend(position.abs_diff_eq(places[region], reach).then_some(number));
            }
        });
        let outer = sorted(outer);
        let mut originals: BTreeMap<u32, Option<u32>> = difference
            .gone
            .iter()
            .copied()
            .chain(inner.into_iter().map(ticket_of))
            .map(|ticket| (ticket, None))
            .collect();
        for Copy { original, plant } in duplicates(&Few { flora, numbers: &outer }, stage.metre) {
            originals
                .entry(ticket_of(outer[plant as usize]))
                .and_modify(|entry| *entry = Some(ticket_of(outer[original as usize])));
        }

        let (mut recopied, mut restacked) = (Vec::new(), Vec::new());
        for (ticket, new) in originals {
            let old = self.originals.get(&ticket).copied();
            restacked.push(ticket);
            if old != new {
                let (originals, stacks) =
                    (Arc::make_mut(&mut self.originals), Arc::make_mut(&mut self.stacks));
                originals.remove(&ticket);
                originals.extend(new.map(|new| (ticket, new)));
                old.into_iter().for_each(|old| *stacks.entry(old).or_insert(1) -= 1);
                new.into_iter().for_each(|new| *stacks.entry(new).or_insert(0) += 1);
                restacked.extend(old.into_iter().chain(new));
                recopied.extend(
                    [Some(ticket), old, new]
                        .into_iter()
                        .flatten()
                        .filter_map(|ticket| self.number_of_ticket(&index, ticket)),
                );
            }
        }
        let mut writer = Writer::new(world, &stage);
        for ticket in sorted(restacked) {
            let count = self.stacks.get(&ticket).copied();
            if count == Some(0) {
                Arc::make_mut(&mut self.stacks).remove(&ticket);
            }
            match (self.number_of_ticket(&index, ticket), count) {
                (Some(number), Some(count @ 1..)) => board.insert(writer.stack(number, count)),
                (Some(number), Some(0)) if ticket_of(number) == ticket => board
                    .remove(flora.stand_of(number).target(number), |rule| rule == Rule::Duplicate),
                _ => {}
            }
        }
        Some(sorted(recopied))
    }

    fn judge(&mut self, plants: &[u32], world: &World, board: &mut Board) {
        let flora = &self.stage.flora;
        let verdicts = check_some(&self.stage.site(), flora, plants);
        for &number in plants {
            let target = flora.stand_of(number).target(number);
            board.remove(target, |rule| !matches!(rule, Rule::Duplicate | Rule::Unread));
            let is_unjudged = verdicts.unjudged.binary_search(&number).is_ok();
            if is_unjudged != self.unjudged.contains(&target) {
                let unjudged = Arc::make_mut(&mut self.unjudged);
                _ = if is_unjudged { unjudged.insert(target) } else { unjudged.remove(&target) };
            }
        }
        let mut writer = Writer::new(world, &self.stage);
        verdicts.faults.iter().for_each(|fault| board.insert(writer.fault(fault)));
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

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// Some of a stage's plants, numbered from zero.
struct Few<'a> {
    flora: &'a Flora,
    numbers: &'a [u32],
}

impl Plants for Few<'_> {
    fn count(&self) -> u32 {
        self.numbers.len() as u32
    }

    fn plant(&self, number: u32) -> Option<Plant<'_>> {
        self.flora.plant(*self.numbers.get(number as usize)?)
    }
}
