//! The plants of a stage, numbered, as the rules see them.

use std::{num::NonZeroU32, ops::Range, sync::Arc};

use glam::{Affine3A, DVec3, Mat3A, Vec3A};
use hashbrown::HashMap;
use levelwright_foliage::{Anchor, Copy, Plant, Plants, Stance, names};
use levelwright_world::{self as world, Record, Seat, World};

use super::{Library, Stand, assemble::Group, library::Recipe, roles::Role, walk::Visit};
use crate::ops::{
    finding,
    settings::{Looks, Settings, Treatment},
};

/// How many plants share an entry of [`Flora::blocks`].
const BLOCK: u32 = 64;
/// The base of a plant whose record names an object that does not exist.
const LOST_BASE: NonZeroU32 = NonZeroU32::MAX;

/// Plants that share a name and settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Variety {
    pub name: Arc<str>,
    /// Its entry among the configuration's species.
    pub entry: Option<u32>,
    pub is_guessed: bool,
    pub looks: Looks,
    pub treatment: Treatment,
}

#[derive(Clone, Default)]
pub struct Flora {
    /// By the number of their first plant.
    pub stands: Vec<Stand>,
    pub varieties: Vec<Variety>,
    /// For each [`BLOCK`] of numbers, the stand of the first.
    blocks: Vec<u32>,
    count: u32,
    /// The lasting names of objects, as numbers.
    bases: HashMap<Arc<str>, NonZeroU32>,
    /// For a rock that is a copy, its original: the two must not hold each other up.
    originals: HashMap<u32, u32>,
}

impl Flora {
    pub(super) fn new(
        world: &World,
        visits: &[Visit<'_>],
        roles: &[Role],
        groups: &[Group],
        settings: &Settings,
        library: &mut Library,
    ) -> Self {
        let metre = settings.metre(world.space());
        let (shapes, shape_of) =
            library.shapes(world, groups.iter().map(|group| recipe(visits, group)));
        let mut flora = Self { stands: Vec::with_capacity(groups.len()), ..Self::default() };
        let mut varieties = HashMap::new();
        for (group, shape) in groups.iter().zip(shape_of) {
            let (lead, role) =
                (&visits[group.movers[0] as usize], &roles[group.members[0] as usize]);
            let entry = group
                .members
                .iter()
                .find_map(|&member| visits[member as usize].species)
                .map(|mark| mark.pattern);
            let name = species_name(world, visits, group, role);
            let looks = looks(&visits[group.named as usize], role);
            let variety =
                *varieties.entry((name, entry, role.is_guessed, looks)).or_insert_with(|| {
                    let treatment = settings.treatment(entry, looks, metre);
                    flora.varieties.push(Variety {
                        name: name.into(),
                        entry,
                        is_guessed: role.is_guessed,
                        looks,
                        treatment,
                    });
                    flora.varieties.len() as u32 - 1
                });
            let shape = shapes[shape as usize].clone();
            let stand = Stand {
                named: visits[group.named as usize].id,
                movers: group.movers.iter().map(|&mover| visits[mover as usize].id).collect(),
                named_by: (role.named_by < group.movers[0].min(group.members[0]))
                    .then(|| visits[role.named_by as usize].id),
                first: flora.count,
                variety,
                sub_level: lead.sub_level,
                transform: lead.transform,
                axes: lead.transform.matrix3.as_mat3().into(),
                instances: lead.object.instances.clone(),
                record: lead.object.record.clone(),
                spot: shape.as_ref().map_or(Vec3A::ZERO, |shape| shape.spot()),
                is_judged: lead.is_new
                    && shape.is_some()
                    && !flora.varieties[variety as usize].treatment.is_exempt,
                shape,
                freedom: group.freedom,
            };
            flora.push(stand);
        }
        for name in visits.iter().filter_map(|visit| visit.object.record.as_ref()?.id.clone()) {
            let next = NonZeroU32::MIN.saturating_add(flora.bases.len() as u32);
            flora.bases.entry(name).or_insert(next);
        }
        flora
    }

    /// Adds a stand whose first number is the count so far.
    pub(super) fn push(&mut self, stand: Stand) {
        self.count = stand.numbers().end;
        self.blocks.resize(self.count.div_ceil(BLOCK) as usize, self.stands.len() as u32);
        self.stands.push(stand);
    }

    pub fn share_owners(&mut self, copies: impl Iterator<Item = Copy>) {
        let rocks = copies.filter(|copy| self.variety_of(copy.plant).treatment.is_ground);
        self.originals = rocks.map(|copy| (copy.plant, copy.original)).collect();
    }

    /// The slots in which `stand` differs from `old`, a stand of `before` with the same first
    /// mover; `None` if all of it may.
    pub fn changes(&self, stand: &Stand, before: &Self, old: &Stand) -> Option<Vec<u32>> {
        let shape = |stand: &Stand| stand.shape.as_ref().map(Arc::as_ptr);
        let [record, old_record] = [stand, old].map(|stand| stand.record.as_deref());
        let is_same = (stand.named, &stand.movers, stand.sub_level, stand.transform)
            == (old.named, &old.movers, old.sub_level, old.transform)
            && (shape(stand), stand.is_judged) == (shape(old), old.is_judged)
            && self.varieties[stand.variety as usize] == before.varieties[old.variety as usize]
            && record.map(|record| &record.seat).unwrap_or(&Seat::default())
                == old_record.map(|record| &record.seat).unwrap_or(&Seat::default());
        let mut slots =
            super::changed_slots(&stand.instances, &old.instances).filter(|_| is_same)?;
        if record.map(std::ptr::from_ref) != old_record.map(std::ptr::from_ref) {
            let seat = |record: Option<&Record>, slot| {
                record.and_then(|record| record.instances.get(slot)).cloned()
            };
            let seated = [record, old_record]
                .into_iter()
                .flatten()
                .flat_map(|record| record.instances.keys());
            slots.extend(seated.filter(|slot| seat(record, *slot) != seat(old_record, *slot)));
        }
        Some(slots)
    }

    /// The number that stands for an object's lasting name.
    pub fn base(&self, name: &str) -> Option<NonZeroU32> {
        self.bases.get(name).copied()
    }

    /// The stand of a plant, whose number is below the count.
    #[inline(always)]
    pub fn stand_of(&self, number: u32) -> &Stand {
        &self.stands[self.stand_index(number)]
    }

    #[inline(always)]
    pub fn stand_index(&self, number: u32) -> usize {
        let block = (number / BLOCK) as usize;
        let first = self.blocks[block] as usize;
        let last = self.blocks.get(block + 1).map_or(self.stands.len() - 1, |&last| last as usize);
        let as_if_single = first + (number % BLOCK) as usize;
        if first == last {
            first
        } else if last - first == BLOCK as usize
            && self.stands[as_if_single].first == number
            && self.stands[as_if_single].instances.is_none()
        {
            as_if_single
        } else {
            first + self.stands[first + 1..=last].partition_point(|stand| stand.first <= number)
        }
    }

    pub fn variety_of(&self, number: u32) -> &Variety {
        &self.varieties[self.stand_of(number).variety as usize]
    }

    /// What the placements of a plant that is ground too are owned by.
    #[inline]
    pub fn owner(&self, number: u32) -> NonZeroU32 {
        NonZeroU32::MIN.saturating_add(*self.originals.get(&number).unwrap_or(&number))
    }

    #[inline(always)]
    fn plant_at<'a>(
        &'a self,
        stand: &'a Stand,
        number: u32,
        (axes, pivot): (Mat3A, DVec3),
    ) -> Option<Plant<'a>> {
        let shape = stand.shape.as_deref().filter(|_| stand.is_judged)?;
        let treatment = &self.varieties[stand.variety as usize].treatment;
        let (stance, base) = stand
            .seat(number)
            .map_or((treatment.stance, None), |seat| self.read_seat(seat, treatment));
        let owner = treatment.is_ground.then(|| self.owner(number));
        Some(Plant {
            axes,
            pivot,
            shape,
            species: &treatment.species,
            stance,
            level: stand.sub_level,
            base,
            owner,
        })
    }

    fn read_seat(&self, seat: &Seat, treatment: &Treatment) -> (Stance, Option<NonZeroU32>) {
        let anchor = seat.anchor.map(|anchor| match anchor {
            world::Anchor::Foot => Anchor::Foot,
            world::Anchor::Pivot => Anchor::Pivot,
        });
        let usual = treatment.stance;
        let anchor = anchor.unwrap_or(usual.anchor);
        let stance = Stance {
            anchor,
            up: seat.up.and_then(|up| up.try_normalize()).map(|up| up.as_vec3()).or(usual.up),
            offset: seat
                .offset
                .map(|offset| offset as f32)
                .or(usual.offset.filter(|_| anchor == usual.anchor)),
        };
        let base = seat.base.as_ref().filter(|_| !treatment.ignores_base);
        (stance, base.map(|name| self.base(name).unwrap_or(LOST_BASE)))
    }
}

impl Plants for Flora {
    fn count(&self) -> u32 {
        self.count
    }

    fn plant(&self, number: u32) -> Option<Plant<'_>> {
        let stand = self.stand_of(number);
        self.plant_at(stand, number, stand.pose(number)?)
    }

    #[inline(always)]
    fn visit<'a>(&'a self, numbers: &[u32], mut visit: impl FnMut(usize, &Plant<'a>)) {
        let mut start = 0;
        while let Some(&first) = numbers.get(start) {
            let (stand, offset) = (self.stand_of(first), start);
            let own = stand.numbers();
            start += numbers[start..].iter().take_while(|number| own.contains(number)).count();
            let (numbers, instances) = (&numbers[offset..start], stand.instances.as_deref());
            let mut fetched =
                instances.map(|all| all.gather(numbers.iter().map(|number| number - stand.first)));
            for (index, &number) in numbers.iter().enumerate() {
                let pose = match instances.zip(fetched.as_mut().and_then(Iterator::next)) {
                    None => (stand.axes, stand.transform.translation),
                    Some((all, instance)) if all.is_present(number - stand.first) => {
                        stand.instance_pose(&instance)
                    }
                    Some(_) => continue,
                };
                if let Some(plant) = self.plant_at(stand, number, pose) {
                    visit(offset + index, &plant);
                }
            }
        }
    }

    #[inline(always)]
    fn places(&self, mut numbers: Range<u32>, mut visit: impl FnMut(u32, DVec3)) {
        while !numbers.is_empty() {
            let stand = self.stand_of(numbers.start);
            let own = numbers.start..numbers.end.min(stand.numbers().end);
            numbers.start = own.end;
            if let Some(instances) = stand.instances.as_ref().filter(|_| stand.spot == Vec3A::ZERO)
            {
                let (translation, transform, first) =
                    (instances.translations().reader(), stand.transform, stand.first);
                for number in own {
                    visit(
                        number,
                        transform.transform_point3(translation(number - first).as_dvec3()),
                    );
                }
            } else {
                for number in own {
                    visit(
                        number,
                        stand.pose(number).map_or(DVec3::NAN, |(axes, pivot)| {
                            pivot + (axes * stand.spot).as_dvec3()
                        }),
                    );
                }
            }
        }
    }
}

fn recipe(visits: &[Visit<'_>], group: &Group) -> Recipe {
    let lead = &visits[group.movers[0] as usize];
    let members = group.members.iter().map(|&member| &visits[member as usize]);
    let relative = |member: &Visit<'_>| match member.transform == lead.transform {
        true => Affine3A::IDENTITY,
        false => (lead.transform.inverse() * member.transform).as_affine3a(),
    };
    members.filter_map(|member| Some((member.object.mesh?, relative(member)))).collect()
}

/// The plant's own name without its number, unless only a group or its mesh says what it is.
fn species_name<'w>(world: &'w World, visits: &[Visit<'w>], group: &Group, role: &Role) -> &'w str {
    let (own, member) = (&visits[group.named as usize], &visits[group.members[0] as usize]);
    let mesh = member.mesh.map_or("", |mesh| &mesh.name);
    let is_by_mesh = role.is_guessed
        && !own.hints.any(names::Hints::FOLIAGE)
        && role.names.mesh.any(names::Hints::FOLIAGE);
    let name = match finding::label(world, own.id) {
        std::borrow::Cow::Borrowed(name) if !is_by_mesh => name,
        _ => [mesh, &visits[role.named_by as usize].object.name]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or("unnamed"),
    };
    if own.object.is_doodad() { name } else { names::stem(name) }
}

fn looks(visit: &Visit<'_>, role: &Role) -> Looks {
    let named = visit.hints;
    if visit.object.class.as_deref() == Some(world::Classes::FIXED_DOODAD) {
        Looks::FixedDoodad
    } else if visit.object.is_doodad() {
        Looks::Doodad
    } else if role.names.is_rock() {
        Looks::Rock
    } else if named.any(names::Hints::STUMP) {
        Looks::Stump
    } else if named.any(names::Hints::CROWN) && role.names.is_crown() {
        Looks::Crown
    } else {
        Looks::Plant
    }
}
