//! One round of a fix on one stage: chooses remedies and applies those that can be.

use std::{collections::BTreeMap, sync::Arc};

use hashbrown::{HashMap, HashSet};
use levelwright_foliage::{self as foliage, Cancelled, Fault, Judge, Plants};
use levelwright_geom::parallel;
use levelwright_world::{Edit, ObjectId, Place, Seat, Target, World};

use super::{
    Ledger,
    remedy::{Doubt, Left, Planner, Remedy},
};
use crate::ops::{
    Error, Finding, Progress, Rule, Session, finding,
    selection::Filter,
    survey::{Judged, LandSurface},
    writer::Writer,
};

/// A plant is snapped, rehomed and rebased at most once each, unless the ground shifts under it.
const MOST_CHANGES: u8 = 8;

struct Round<'a, 'p> {
    session: &'a mut Session,
    ledger: &'a mut Ledger<'p>,
    planner: &'a Planner<'a>,
    writer: Writer<'a>,
    /// Plants that have had their remedy in this round.
    treated: HashSet<u32>,
    /// Objects that were moved in this round, so that plans made before are stale.
    moved: HashSet<ObjectId>,
    /// Every lasting name in the world, once one has to be given.
    names: Option<HashSet<Arc<str>>>,
}

impl Session {
    /// `world` and `judged` are as they were when the round began.
    pub(super) fn fix_round(
        &mut self,
        world: &World,
        judged: &Judged,
        ledger: &mut Ledger<'_>,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let Judged { stage, verdicts, copies } = judged;
        if verdicts.faults.is_empty() && copies.is_empty() {
            return Ok(());
        }
        let planner = Planner::new(self, world, stage, ledger.params);
        let writer = Writer::new(world, stage);
        let mut round = Round {
            session: self,
            ledger,
            planner: &planner,
            writer,
            treated: HashSet::new(),
            moved: HashSet::new(),
            names: None,
        };

        round.delete_copies(judged)?;
        let faults = verdicts
            .faults
            .iter()
            .filter(|fault| round.is_selected(fault.plant, fault.rule.into()));
        let (rocks, plants): (Vec<&Fault>, _) =
            faults.partition(|fault| stage.flora.variety_of(fault.plant).treatment.is_ground);
        // Rocks are ground, so they come to rest before anything is put on them.
        let edits = round.ledger.journal.len();
        round.treat(&rocks, progress)?;
        if round.ledger.journal.len() == edits {
            round.treat(&plants, progress)?;
        }
        Ok(())
    }
}

impl Round<'_, '_> {
    fn is_selected(&self, number: u32, rule: Rule) -> bool {
        let (Planner { world, stage, .. }, stand) =
            (self.planner, self.planner.stage.flora.stand_of(number));
        let position =
            || stage.flora.plant(number).map(|plant| plant.position()).unwrap_or_default();
        self.session.is_named(stage.sub_levels[stand.sub_level as usize].level)
            && self.ledger.admits(world, stand.target(number), rule, position)
    }

    fn delete_copies(&mut self, Judged { verdicts, copies, .. }: &Judged) -> Result<(), Error> {
        for stack in copies.chunk_by(|a, b| a.original == b.original) {
            let original = stack[0].original;
            if !self.is_selected(original, Rule::Duplicate) || self.treated.contains(&original) {
                continue;
            }
            let finding = self.writer.stack(original, stack.len() as u32);
            let plants = || std::iter::once(original).chain(stack.iter().map(|copy| copy.plant));
            let is_astray = |plant: u32| {
                let faults = &verdicts.faults
                    [verdicts.faults.partition_point(|fault| fault.plant < plant)..];
                faults
                    .iter()
                    .take_while(|fault| fault.plant == plant)
                    .any(|fault| fault.rule == foliage::Rule::WrongLevel)
            };
            let keeper = plants().find(|&plant| !is_astray(plant)).unwrap_or(original);
            let deletions =
                plants().filter(|&plant| plant != keeper).map(|plant| self.planner.delete(plant));
            let remedy = self
                .planner
                .permit(Some(Doubt::Deletion))
                .and_then(|()| deletions.collect::<Result<Vec<_>, _>>());
            let remedy = remedy.map(|each| Remedy {
                edits: each.into_iter().flat_map(|remedy| remedy.edits).collect(),
                base: None,
            });
            if self.conclude(original, finding, remedy)? {
                self.treated.extend(plants());
            }
        }
        Ok(())
    }

    fn treat(&mut self, faults: &[&Fault], progress: &dyn Progress) -> Result<(), Error> {
        let (planner, site) = (self.planner, self.planner.stage.site());
        let (strays, faults): (Vec<&Fault>, Vec<&Fault>) = faults
            .iter()
            .filter(|fault| fault.rule != foliage::Rule::Overhang)
            .partition(|fault| fault.rule == foliage::Rule::WrongLevel);
        self.relocate(&strays)?;

        progress.begin("fixing", faults.len() as u64);
        let filter = &self.ledger.filter;
        let remedies = parallel::map_ranges(faults.len(), 256, |part| {
            let mut judge = Judge::new(&site);
            progress.advance(part.len() as u64).then(|| {
                faults[part]
                    .iter()
                    .map(|fault| remedy(planner, filter, &mut judge, fault))
                    .collect::<Vec<_>>()
            })
        });
        let remedies: Vec<_> = remedies
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .ok_or(Cancelled)?
            .into_iter()
            .flatten()
            .collect();

        let moving: HashSet<u32> = faults
            .iter()
            .zip(&remedies)
            .filter(|(fault, remedy)| {
                remedy.is_ok() && planner.stage.flora.variety_of(fault.plant).treatment.is_ground
            })
            .map(|(fault, _)| fault.plant)
            .collect();
        let waits = |fault: &Fault| {
            fault
                .ground
                .and_then(|ground| planner.stage.land.plant_of(ground))
                .is_some_and(|under| moving.contains(&under))
        };
        // Where rocks wait for each other in a ring, one has to go first.
        let first = faults
            .iter()
            .all(|fault| waits(fault) || !moving.contains(&fault.plant))
            .then(|| moving.iter().min().copied())
            .flatten();
        for (fault, remedy) in faults.into_iter().zip(remedies) {
            if !self.treated.contains(&fault.plant) && (!waits(fault) || first == Some(fault.plant))
            {
                let finding = self.writer.fault(fault);
                self.conclude(fault.plant, finding, remedy)?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, strays: &[&Fault]) -> Result<(), Error> {
        let (planner, stage) = (self.planner, self.planner.stage);
        let mut parties = BTreeMap::<(usize, u32), Vec<&Fault>>::new();
        for fault in strays.iter().filter(|fault| !self.treated.contains(&fault.plant)) {
            let to = fault.ground.map(|ground| stage.land.sub_level_of(ground));
            to.inspect(|&to| {
                parties.entry((stage.flora.stand_index(fault.plant), to)).or_default().push(fault)
            });
        }
        let mut homes = HashMap::new();
        for ((stand, to_index), party) in parties {
            let (stand, to) = (&stage.flora.stands[stand], stage.sub_levels[to_index as usize]);
            if self.is_stale(&stand.movers) {
                continue;
            }
            let numbers: Vec<u32> = party.iter().map(|fault| fault.plant).collect();
            let (before, edits_before) =
                (self.session.world.next_object_id(), self.ledger.journal.len());
            let (home, group) = match homes
                .get(&(stand.named_by, to_index))
                .cloned()
                .map_or_else(|| planner.new_home(&self.session.world, stand, to), Ok)
            {
                Ok(home) => (home, None),
                Err(group) => (Place::Child(before), Some(Edit::Add(group))),
            };
            let mut outcome = self.apply_all(group)?;
            if outcome.is_ok() {
                outcome = match planner.relocation(&self.session.world, stand, &numbers, &home, to)
                {
                    Ok(edits) => self.apply_all(edits)?,
                    Err(left) => Err(left),
                };
            }
            match outcome {
                Ok(()) => _ = homes.insert((stand.named_by, to_index), home),
                Err(_) => self.session.roll_back(self.ledger.journal, edits_before)?,
            }
            for fault in party {
                let finding = self.writer.fault(fault);
                self.note(fault.plant, finding, outcome.clone());
            }
        }
        Ok(())
    }

    /// Applies a remedy whole or not at all, and returns whether it did.
    fn conclude(
        &mut self,
        number: u32,
        finding: Finding,
        remedy: Result<Remedy, Left>,
    ) -> Result<bool, Error> {
        let stand = self.planner.stage.flora.stand_of(number);
        let outcome = match remedy {
            Err(left) => Err(left),
            Ok(_)
                if self
                    .ledger
                    .changes
                    .get(&finding.target())
                    .is_some_and(|&changes| changes >= MOST_CHANGES) =>
            {
                Err(Left::Restless)
            }
            Ok(remedy)
                if self.is_stale(&stand.movers)
                    || remedy.edits.iter().any(
                        |edit| matches!(edit, Edit::SetTransform(id, _) if self.moved.contains(id)),
                    ) =>
            {
                return Ok(false);
            }
            Ok(Remedy { mut edits, base }) => {
                if let Some((ground, seat)) = base {
                    let name = self.lasting_name(ground, &mut edits);
                    edits.push(Edit::SetSeat(
                        stand.record_holder(number),
                        Seat { base: Some(name), ..seat },
                    ));
                }
                self.apply_all(edits)?
            }
        };
        let is_done = outcome.is_ok();
        self.note(number, finding, outcome);
        Ok(is_done)
    }

    fn is_stale(&self, movers: &[ObjectId]) -> bool {
        !self.moved.is_empty() && movers.iter().any(|mover| self.moved.contains(mover))
    }

    fn note(&mut self, number: u32, mut finding: Finding, outcome: Result<(), Left>) {
        let (target, ledger) = (finding.target(), &mut *self.ledger);
        match outcome {
            Err(left) => _ = ledger.reasons.insert((target, finding.rule), left.to_string().into()),
            Ok(()) => {
                let before = ledger
                    .before
                    .object(target.object)
                    .and_then(|object| object.instances.as_ref());
                finding.instance = finding.instance.map(|(slot, index)| {
                    (slot, before.map_or(index, |before| before.index_of(slot)))
                });
                *ledger.changes.entry(target).or_default() += 1;
                ledger.fixed.push(finding);
                self.treated.insert(number);
            }
        }
    }

    fn apply_all(
        &mut self,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<Result<(), Left>, Error> {
        let journal = &mut *self.ledger.journal;
        let start = journal.len();
        for edit in edits {
            if let Err(objection) = self.session.propose(edit, journal)? {
                self.session.roll_back(journal, start)?;
                return Ok(Err(objection.into()));
            }
        }
        self.moved.extend(journal.0[start..].iter().filter_map(|(edit, _)| match edit {
            Edit::SetTransform(id, _)
            | Edit::Reparent(id, ..)
            | Edit::SetPresent(Target { object: id, slot: None }, _) => Some(*id),
            _ => None,
        }));
        Ok(Ok(()))
    }

    /// The name by which plants record `ground`; if it has none, `edits` gives it one.
    fn lasting_name(&mut self, ground: ObjectId, edits: &mut impl Extend<Edit>) -> Arc<str> {
        let world = &self.session.world;
        let name_of = |id| world.object(id)?.record.as_ref()?.id.clone();
        name_of(ground).unwrap_or_else(|| {
            let taken =
                self.names.get_or_insert_with(|| world.placed().filter_map(name_of).collect());
            // The file's name keeps it apart from the names in sub-levels that are not open.
            let file = world
                .level_of(ground)
                .and_then(|(level, _)| self.session.files.path(level).file_stem());
            let stem = format!(
                "{}/{}",
                file.unwrap_or_default().to_string_lossy(),
                finding::label(world, ground)
            );
            let candidates = std::iter::once(stem.clone())
                .chain((ground.0..).map(|number| format!("{stem}#{number}")));
            let name: Arc<str> = candidates
                .into_iter()
                .find(|name| !taken.contains(name.as_str()))
                .unwrap_or_default()
                .into();
            taken.insert(name.clone());
            edits.extend([Edit::SetRecordId(ground, Some(name.clone()))]);
            name
        })
    }
}

fn remedy(
    planner: &Planner<'_>,
    filter: &Filter,
    judge: &mut Judge<'_, LandSurface>,
    fault: &Fault,
) -> Result<Remedy, Left> {
    let rule = Rule::from(fault.rule);
    // A plant is deleted only by someone who names the rule, not as a side effect of --unsafe.
    let delete = || match planner.params.allow_unsafe && filter.names_rule(rule) {
        true => planner.delete(fault.plant),
        false => Err(Left::OnlyDeletion(rule.name())),
    };
    match rule {
        Rule::StaleBase => planner.rebase(fault),
        Rule::TooSteep => delete(),
        _ => match planner.seat(judge, fault) {
            Err(Left::Refused(foliage::Refusal::NoGround)) if rule == Rule::NoGround => delete(),
            seated => seated,
        },
    }
}
