//! Works out the edits that repair one plant, without making them.

use std::sync::{Arc, OnceLock};

use glam::DAffine3;
use hashbrown::HashSet;
use levelwright_foliage::{
    self as foliage, Anchor, Caveat, Contact, Fault, Footing, Judge, Limits, Plant, Plants, Stance,
};
use levelwright_formats::Files;
use levelwright_world::{self as world, Edit, ObjectId, Seat, Target, World};
use smallvec::SmallVec;

use super::{FixParams, Habits, motion};
use crate::ops::{
    Objection, Session, Strategy,
    settings::Looks,
    survey::{LandSurface, Stage, Stand},
};

pub type Edits = SmallVec<[Edit; 1]>;

#[derive(Default)]
pub struct Remedy {
    pub edits: Edits,
    /// The object to record as the plant's base, with the rest of its seat.
    pub base: Option<(ObjectId, Seat)>,
}

/// Why a finding is left as it is.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Left {
    #[error(transparent)]
    Refused(#[from] foliage::Refusal),
    #[error("needs --unsafe: {0}")]
    Unsafe(Doubt),
    #[error(transparent)]
    Objection(#[from] Objection),
    #[error("it cannot be moved there without shear, which the file cannot hold")]
    Shear,
    #[error("the file does not store positions finely enough to seat it")]
    Precision,
    #[error("it takes --unsafe --rule {0} to delete it")]
    OnlyDeletion(&'static str),
    #[error("it has children that are not part of it")]
    Carries,
    #[error("it was moved several times and did not come to rest")]
    Restless,
}

/// Why a repair may not be what the artist wants.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Doubt {
    #[error(transparent)]
    Caveat(Caveat),
    #[error("rocks are often placed like this on purpose")]
    Rock,
    #[error("it was guessed to be foliage, and most of its kind fail")]
    MostlyFails,
    #[error("another scene shows it without this ground")]
    Shared,
    #[error("by its name it is only the top of a plant")]
    Crown,
    #[error("it deletes the copies")]
    Deletion,
}

/// All that remedies are worked out from, as it was when the round began.
pub struct Planner<'a> {
    pub files: Arc<Files>,
    pub strategy: Option<Strategy>,
    pub world: &'a World,
    pub stage: &'a Stage,
    pub params: &'a FixParams,
    pub habits: Arc<Habits>,
    /// By variety.
    pub limits: Vec<Limits>,
    /// Plants and ground that are children of something, and must not be dragged along by it.
    anchored: OnceLock<HashSet<ObjectId>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        session: &Session,
        world: &'a World,
        stage: &'a Stage,
        params: &'a FixParams,
    ) -> Self {
        let settings = &session.settings;
        Self {
            files: session.files.clone(),
            strategy: params.strategy.or(settings.config.fix.strategy),
            world,
            stage,
            params,
            habits: session.habits.clone().unwrap_or_default(),
            limits: stage
                .flora
                .varieties
                .iter()
                .map(|variety| settings.limits(variety.entry, variety.looks, params))
                .collect(),
            anchored: OnceLock::new(),
        }
    }

    pub fn permit(&self, doubt: Option<Doubt>) -> Result<(), Left> {
        doubt.filter(|_| !self.params.allow_unsafe).map_or(Ok(()), |doubt| Err(Left::Unsafe(doubt)))
    }

    /// For a plant that is off the ground.
    pub fn seat(&self, judge: &mut Judge<'_, LandSurface>, fault: &Fault) -> Result<Remedy, Left> {
        let flora = &self.stage.flora;
        let (stand, variety) = (flora.stand_of(fault.plant), flora.variety_of(fault.plant));
        let plant = flora.plant(fault.plant).ok_or(foliage::Refusal::NoSeat)?;
        let (learned, limits) =
            (self.habits.of(&variety.name), self.limits[stand.variety as usize]);
        if self.strategy == Some(Strategy::Accept) {
            let stance = judge.accept(&plant, &learned.habit, &limits)?;
            let footing = seated(judge, &Plant { stance, ..plant })?;
            return Ok(self.with_record(fault.plant, &plant, Some(stance), &footing, Edits::new()));
        }

        let mut snap = |limits: &Limits| {
            let planned = judge.plan(&plant, &learned.habit, limits)?;
            self.permit(plant.species.is_rock.then_some(Doubt::Rock))?;
            self.permit(
                (variety.is_guessed && learned.mostly_fails).then_some(Doubt::MostlyFails),
            )?;
            self.permit((variety.looks == Looks::Crown).then_some(Doubt::Crown))?;
            self.permit(planned.caveat.map(Doubt::Caveat))?;
            let (edits, moved) = self.move_plant(stand, fault.plant, &plant, &planned.motion)?;
            Ok((seated(judge, &moved)?, edits))
        };
        let (footing, edits) = match snap(&limits) {
            Err(Left::Shear) if limits.align.is_some() => snap(&Limits { align: None, ..limits })?,
            snapped => snapped?,
        };
        self.permit(self.is_shown_without(stand.named, &footing).then_some(Doubt::Shared))?;
        Ok(self.with_record(fault.plant, &plant, None, &footing, edits))
    }

    /// For a seated plant whose base is stale.
    pub fn rebase(&self, fault: &Fault) -> Result<Remedy, Left> {
        let (plant, ground) = self
            .stage
            .flora
            .plant(fault.plant)
            .zip(fault.ground)
            .ok_or(foliage::Refusal::NoGround)?;
        Ok(Remedy {
            edits: Edits::new(),
            base: Some((
                self.stage.land.piece_of(ground).object,
                self.seat_for(fault.plant, &plant, None),
            )),
        })
    }

    pub fn delete(&self, number: u32) -> Result<Remedy, Left> {
        let stand = self.stage.flora.stand_of(number);
        let slot = stand.slot(number);
        if slot.is_none()
            && stand.movers.iter().any(|&mover| self.carried(stand, mover).next().is_some())
        {
            return Err(Left::Carries);
        }
        let edits =
            stand.movers.iter().map(|&object| Edit::SetPresent(Target { object, slot }, false));
        Ok(Remedy { edits: edits.collect(), base: None })
    }

    /// The topmost descendants of `mover` that are other plants, or ground.
    pub fn carried(&self, stand: &Stand, mover: ObjectId) -> impl Iterator<Item = ObjectId> {
        let mut pending: Vec<ObjectId> = self.world.children(mover).collect();
        std::iter::from_fn(move || {
            loop {
                let id = pending.pop()?;
                if self.anchored().contains(&id) && !stand.movers.contains(&id) {
                    return Some(id);
                }
                pending.extend(self.world.children(id));
            }
        })
    }

    fn anchored(&self) -> &HashSet<ObjectId> {
        self.anchored.get_or_init(|| {
            let ground = self
                .stage
                .land
                .pieces
                .iter()
                .filter(|piece| piece.first_plant.is_none())
                .map(|piece| piece.object);
            self.stage
                .flora
                .stands
                .iter()
                .flat_map(|stand| stand.movers.iter().copied())
                .chain(ground)
                .collect()
        })
    }

    pub fn move_plant<'p>(
        &self,
        stand: &Stand,
        number: u32,
        plant: &Plant<'p>,
        motion: &DAffine3,
    ) -> Result<(Edits, Plant<'p>), Left> {
        if let Some(instances) = &stand.instances {
            let slot = number - stand.first;
            let moved = motion::moved_instance(&instances.get(slot), &stand.transform, motion)
                .ok_or(Left::Shear)?;
            let (axes, pivot) = stand.instance_pose(&moved);
            let edits = stand.movers.iter().map(|&mover| Edit::SetInstance(mover, slot, moved));
            return Ok((edits.collect(), Plant { axes, pivot, ..*plant }));
        }
        let level = self.stage.sub_levels[stand.sub_level as usize].level;
        let store = |value| self.files.stored(level, value);
        let (mut edits, mut lead) = (Edits::new(), None);
        for &mover in &stand.movers {
            let (local, parent) = self.local_and_parent(mover);
            let moved = motion::moved(&local, &parent, motion, store).ok_or(Left::Shear)?;
            lead.get_or_insert(parent * moved.to_affine());
            edits.push(Edit::SetTransform(mover, moved));
            for child in self.carried(stand, mover) {
                let (local, parent) = self.local_and_parent(child);
                let kept = motion::moved(&local, &(*motion * parent), &motion.inverse(), store)
                    .ok_or(Left::Shear)?;
                edits.push(Edit::SetTransform(child, kept));
            }
        }
        Ok((edits, lead.map_or(*plant, |transform| plant.placed(&transform))))
    }

    /// An object's own transform, and its parent's in the world.
    pub fn local_and_parent(&self, id: ObjectId) -> (world::Transform, DAffine3) {
        let object = self.world.object(id);
        let parent = object
            .and_then(|object| object.parent())
            .map(|parent| self.world.transform_of(parent.into()));
        (
            object.map_or(world::Transform::IDENTITY, |object| object.transform),
            parent.unwrap_or(DAffine3::IDENTITY),
        )
    }

    /// Adds what the plant's record needs: its new stance, and its new base if it keeps one.
    fn with_record(
        &self,
        number: u32,
        plant: &Plant<'_>,
        stance: Option<Stance>,
        footing: &Footing,
        mut edits: Edits,
    ) -> Remedy {
        let keeps_base = plant.base.is_some() || plant.species.needs_base;
        if keeps_base && (plant.base.is_none() || plant.base != footing.support.base) {
            let ground = self.stage.land.piece_of(footing.placement).object;
            return Remedy { edits, base: Some((ground, self.seat_for(number, plant, stance))) };
        }
        if stance.is_some() {
            edits.push(Edit::SetSeat(
                self.stage.flora.stand_of(number).record_holder(number),
                self.seat_for(number, plant, stance),
            ));
        }
        Remedy { edits, base: None }
    }

    /// The plant's seat, with the anchor and up axis that it is judged by written into it.
    fn seat_for(&self, number: u32, plant: &Plant<'_>, new: Option<Stance>) -> Seat {
        let old = self.stage.flora.stand_of(number).seat(number).cloned().unwrap_or_default();
        let stance = new.unwrap_or(plant.stance);
        let (anchor, has_axis) = match stance.anchor {
            Anchor::Foot => (world::Anchor::Foot, new.is_some()),
            Anchor::Pivot => (world::Anchor::Pivot, true),
        };
        let up = stance.up.map_or(self.world.space().up, |up| up.as_dvec3());
        let offset = new.and_then(|new| new.offset).map(f64::from).or(old.offset);
        Seat {
            anchor: Some(anchor),
            up: if new.is_none() && old.up.is_some() { old.up } else { has_axis.then_some(up) },
            offset,
            base: old.base,
        }
    }

    fn is_shown_without(&self, plant: ObjectId, footing: &Footing) -> bool {
        self.world.level_of(plant).filter(|(_, scenes)| scenes.len() > 1).is_some_and(
            |(level, scenes)| {
                let ground =
                    self.world.level_of(self.stage.land.piece_of(footing.placement).object);
                ground.is_none_or(|(ground_level, shown)| {
                    ground_level != level || scenes.iter().any(|scene| !shown.contains(scene))
                })
            },
        )
    }
}

/// Judges a plant again as it will be stored.
fn seated(judge: &mut Judge<'_, LandSurface>, plant: &Plant<'_>) -> Result<Footing, Left> {
    match judge.contact(plant) {
        Contact::Seated(footing) => Ok(footing),
        _ => Err(Left::Precision),
    }
}
