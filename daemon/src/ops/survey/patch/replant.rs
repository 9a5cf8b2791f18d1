//! Takes in a node that was added, removed, tilted or hung elsewhere, if it is a plant by itself.
//!
//! What a survey makes of such a node follows from its names, its mesh and its parent. So while it
//! has several siblings that are just like it, it is whatever they were found to be, and its coming
//! or going changes nothing for the rest.

use glam::{DAffine3, DVec3};
use levelwright_foliage::{
    Plants, Support,
    names::{self, Hints},
    parts::Part,
};
use levelwright_geom::Bounds;
use levelwright_world::{Object, ObjectId, Place, Record, World};
use smallvec::smallvec;

use crate::ops::{
    finding,
    settings::Settings,
    survey::{
        Stage, Stand,
        assemble::{Freedom, MOST_PARTS},
        land::Piece,
        siblings::stretch,
    },
};

/// With this many others, its mesh counts as scattered whether or not it is there.
const LEAST_ALIKE: usize = 3;

/// A node that has changed since the stage was brought up to date.
pub struct Changed<'a> {
    pub id: ObjectId,
    /// The number that it has or, if it was removed, had.
    pub number: Option<u32>,
    pub was_removed: bool,
    /// If it hangs elsewhere now.
    pub old_place: Option<&'a Place>,
}

/// The world after the edits.
pub struct Setting<'a> {
    pub world: &'a World,
    pub settings: &'a Settings,
    /// Whether an object is a plant, and has not changed.
    pub is_steady: &'a dyn Fn(ObjectId) -> bool,
}

/// What a node has become.
pub struct Replanting {
    pub number: Option<u32>,
    /// Nothing if it is removed. A rock has a piece of ground too.
    new: Option<(Stand, Option<Piece>)>,
}

impl Setting<'_> {
    /// The object, if it draws one mesh once, holds no other, and nothing refers to it.
    fn leaf(&self, id: ObjectId) -> Option<&Object> {
        let is_plain = |record: &Record| {
            let Record { class, properties, seat, .. } = record.clone();
            *record == Record { class, properties, seat, ..Record::default() }
        };
        self.world.object(id).filter(|object| {
            object.instances.is_none()
                && object.record.as_deref().is_none_or(is_plain)
                && self.world.children(id).next().is_none()
        })
    }

    /// Which of the user's patterns match the object itself: foliage, species, ground, sub-levels.
    fn marks(&self, id: ObjectId, object: &Object) -> [Option<usize>; 4] {
        let mesh = object.mesh.and_then(|mesh| self.world.mesh(mesh));
        let (names, all) = ([&*object.name, mesh.map_or("", |mesh| &mesh.name)], self.settings);
        [(&all.foliage, 2), (&all.species, 2), (&all.ground, 2), (&all.levels, 1)]
            .map(|(globs, count)| globs.find(&names[..count], || finding::path(self.world, id)))
    }

    /// Whether no ancestor can be taken for one plant with all under it, whichever of them go.
    fn is_in_the_open(&self, place: &Place) -> bool {
        let Place::Child(parent) = *place else { return true };
        let says_nothing = |(id, object): (ObjectId, &Object)| {
            object.mesh.is_none()
                && !Hints::of(&object.name).any(Hints::FOLIAGE)
                && self.marks(id, object)[..2] == [None; 2]
        };
        let mut plants = self.world.children(parent).filter(|&child| (self.is_steady)(child));
        self.world.lineage(parent).all(says_nothing) || plants.nth(MOST_PARTS).is_some()
    }
}

impl Stand {
    fn is_loose_node(&self) -> bool {
        self.movers[..] == [self.named] && self.instances.is_none() && self.freedom != Freedom::Tied
    }
}

impl Stage {
    /// `None` if only a new survey can tell. As for [`Stage::allow_move`], nothing is changed yet.
    pub fn allow_replanting(
        &mut self,
        changed: &Changed<'_>,
        setting: &Setting<'_>,
    ) -> Option<Replanting> {
        let (id, number, world) = (changed.id, changed.number, setting.world);
        let (object, up) = (setting.leaf(id)?, world.space().up);
        let bounds = world.mesh(object.mesh?)?.bounds;
        let old = number.map(|number| self.flora.stand_of(number));
        let (old_freedom, old_transform) = old.map(|old| (old.freedom, old.transform)).unzip();
        if !old.is_none_or(Stand::is_loose_node) || self.leeway.is_cluttered(&self.flora) {
            return None;
        }
        let mut at = match old_freedom {
            Some(Freedom::Among(at)) => Some(at),
            _ => None,
        };
        if !changed.was_removed {
            let (transform, place) = (old_transform?, changed.old_place.unwrap_or(&object.place));
            self.alike(object, place, &transform, number, setting, |_, _| true)?;
            self.leeway.allow_reach(&bounds.transformed(&transform), up)?;
            at.inspect(|&at| self.leeway.neighbours.remove(at));
        }
        if !world.is_present(id) {
            return number.map(|_| Replanting { number, new: None });
        }

        let transform = world.transform_of(id.into());
        let part = Part { bounds, transform, ..Part::default() };
        let marks = setting.marks(id, object);
        let is_grassy = object.mesh.is_some_and(|mesh| self.leeway.grassy.contains(&mesh));
        let is_same_kind = |stand: &Stand, other: &Object| {
            let model = Part { transform: stand.transform, ..part };
            names::stem(&other.name) == names::stem(&object.name)
                && setting.marks(stand.named, other) == marks
                && (!is_grassy || is_no_flatter(&part, &model, up))
        };
        let model = self.alike(object, &object.place, &transform, number, setting, is_same_kind)?;
        let model = self.flora.stands[model].clone();
        let parent = object.parent().map(|parent| world.transform_of(parent.into()));
        let variety = &self.flora.varieties[model.variety as usize];
        if marks[3].is_some() || parent == Some(transform) {
            return None;
        }
        if variety.is_guessed {
            self.leeway.allow_plant_width(part.narrowest_level(up), up);
        }
        self.leeway.allow_reach(&bounds.transformed(&transform), up)?;
        let freedom = match model.freedom {
            Freedom::Among(like) => {
                Freedom::Among(self.leeway.neighbours.place(at.take(), like, transform, up)?)
            }
            freedom => freedom,
        };
        self.leeway.clutter += usize::from(at.is_some());
        self.leeway.is_shuffled |= number.is_none() || changed.old_place.is_some();

        let mut pieces = self.land.pieces.iter().take_while(|_| variety.treatment.is_ground);
        let piece = pieces.find(|piece| piece.object == model.named).map(|piece| {
            let support = Support { body: None, ..piece.support };
            Piece { object: id, transform, support, ..piece.clone() }
        });
        let mut stand = Stand {
            named: id,
            movers: smallvec![id],
            record: object.record.clone(),
            freedom,
            ..model
        };
        stand.set_transform(transform);
        Some(Replanting { number, new: Some((stand, piece)) })
    }

    /// The index of a stand that `suits`, among enough that are like `object` at `place`.
    fn alike(
        &self,
        object: &Object,
        place: &Place,
        transform: &DAffine3,
        number: Option<u32>,
        setting: &Setting<'_>,
        suits: impl Fn(&Stand, &Object) -> bool,
    ) -> Option<usize> {
        let (stands, hints) = (&self.flora.stands, Hints::of(&object.name));
        let is_alike = |stand: &Stand, other: &Object| {
            let Object { name, transform: local, record, copy_of, .. } = other.clone();
            let place = place.clone();
            *other == Object { name, place, transform: local, record, copy_of, ..object.clone() }
                && Hints::of(&other.name) == hints
                && stretch(&stand.transform) == stretch(transform)
        };
        // Plants of a kind are mostly listed together, and the latest are the likeliest to be copied.
        let start = number.map_or(stands.len(), |number| self.flora.stand_index(number));
        let near = start.saturating_sub(MOST_PARTS);
        let (mut count, mut suitable) = (0, None);
        for index in (near..stands.len()).chain((0..near).rev()) {
            let (stand, id) = (&stands[index], stands[index].named);
            let other = setting.world.object(id)?;
            if other.mesh == object.mesh
                && stand.is_loose_node()
                && is_alike(stand, other)
                && setting.leaf(id).is_some()
                && (setting.is_steady)(id)
                && setting.world.is_present(id)
            {
                count += 1;
                suitable = suitable.or_else(|| suits(stand, other).then_some(index));
                if count >= LEAST_ALIKE && suitable.is_some() {
                    return suitable.filter(|_| setting.is_in_the_open(place));
                }
            }
        }
        None
    }

    /// Returns the plant's number, and adds to `regions` where the ground changed.
    pub fn replant(
        &mut self,
        Replanting { number, new }: Replanting,
        regions: &mut Vec<Bounds>,
    ) -> u32 {
        let (first, land) = (number.unwrap_or(self.flora.count()), &mut self.land);
        let was_rock = number.is_some_and(|it| self.flora.variety_of(it).treatment.is_ground);
        let mut pieces = land.pieces.iter().take_while(|_| was_rock);
        let old_piece = pieces.position(|piece| piece.first_plant == number);
        let (stand, piece) = new.unzip();
        match (number.map(|number| self.flora.stand_index(number)), stand) {
            (Some(index), Some(stand)) => self.flora.stands[index] = Stand { first, ..stand },
            (None, Some(stand)) => self.flora.push(Stand { first, ..stand }),
            (Some(index), None) => {
                self.flora.stands[index].is_judged = false;
                self.leeway.clutter += 1;
            }
            (None, None) => {}
        }

        let placement = old_piece.map_or(land.piece_of.len() as u32, |at| land.pieces[at].first);
        let piece =
            piece.flatten().map(|it| Piece { first: placement, first_plant: Some(first), ..it });
        regions.extend(old_piece.map(|_| land.ground.bounds_of(placement)));
        match (old_piece, piece) {
            (Some(at), Some(piece)) => land.pieces[at] = piece,
            // It has no surface and no level, so that it differs from any piece of a later survey.
            (Some(at), None) => {
                (land.pieces[at].surface, land.pieces[at].support.level) = (u32::MAX, u32::MAX);
            }
            (None, Some(piece)) => {
                land.piece_of.push(land.pieces.len() as u32);
                land.pieces.push(piece);
            }
            (None, None) => return first,
        }
        land.renew(&self.flora, [placement].into_iter());
        regions.push(land.ground.bounds_of(placement));
        first
    }
}

/// Grass that lies flat may be a lawn, so it must have the same side up as one that was not.
fn is_no_flatter(part: &Part, model: &Part, up: DVec3) -> bool {
    let [(side, slenderness), (model_side, least)] = [part, model].map(|part| {
        let lean = |axis| part.transform.matrix3.col(axis).normalize_or_zero().dot(up);
        let leans = DVec3::new(lean(0), lean(1), lean(2));
        let axis = leans.abs().max_position();
        ((axis, leans[axis] > 0.0), part.height(up) / part.width(up))
    });
    side == model_side && slenderness >= least * (1.0 - super::ROUNDING)
}
