//! Takes in a node without children that was added, removed, turned or hung elsewhere.
//!
//! What a survey makes of such a node follows from its names, its mesh and its parent. So while it
//! has siblings that are just like it, it is whatever they were found to be, and its coming or going
//! changes nothing for the rest.

use glam::{DAffine3, DVec3};
use levelwright_foliage::{Plants, Support, parts::Part};
use levelwright_geom::Bounds;
use levelwright_world::{Object, ObjectId, Place};
use smallvec::smallvec;

use super::{ROUNDING, Setting};
use crate::ops::survey::{
    Stage, Stand,
    assemble::{Freedom, MOST_PARTS},
    land::Piece,
    siblings::stretch,
};

/// With this many others, a plant's mesh counts as scattered whether or not it is there.
const LEAST_ALIKE: usize = 3;
/// The surface and the sub-level of a removed piece, which so differs from any of a later survey.
const NONE: u32 = u32::MAX;

/// A node that has changed since the stage was brought up to date.
pub struct Changed<'a> {
    pub id: ObjectId,
    /// The number that it has as a plant or, if it was removed, had.
    pub number: Option<u32>,
    pub was_removed: bool,
    /// If it hangs elsewhere now.
    pub old_place: Option<&'a Place>,
}

/// What a node was, and what it has become.
#[derive(Default)]
pub struct Replanting {
    pub number: Option<u32>,
    old_piece: Option<usize>,
    stand: Option<Stand>,
    piece: Option<Piece>,
}

/// A changed node, as it is now.
struct Node<'a> {
    changed: &'a Changed<'a>,
    object: &'a Object,
    /// Where it hung, unless it was removed.
    old_place: Option<&'a Place>,
    /// In the world, unless it is removed.
    transform: Option<DAffine3>,
    bounds: Bounds,
    up: DVec3,
}

impl Stand {
    fn is_loose_node(&self) -> bool {
        self.movers[..] == [self.named] && self.instances.is_none() && self.freedom != Freedom::Tied
    }
}

impl Piece {
    fn copied_for(&self, object: ObjectId, transform: DAffine3) -> Self {
        let support = Support { body: None, ..self.support };
        Self { object, transform, support, ..self.clone() }
    }
}

impl Stage {
    /// `None` if only a new survey can tell. As with [`Stage::allow_move`], nothing is changed yet.
    pub fn allow_replanting(
        &mut self,
        changed: &Changed<'_>,
        setting: &Setting<'_>,
    ) -> Option<Replanting> {
        let (id, world) = (changed.id, setting.world);
        let object = setting.leaf(id).filter(|_| !world.is_forgotten(id.into()))?;
        let old_place = (!changed.was_removed).then(|| changed.old_place.unwrap_or(&object.place));
        let transform = world.is_present(id).then(|| world.transform_of(id.into()));
        let mut places = old_place.into_iter().chain(transform.map(|_| &object.place));
        // A mesh that is exactly at its parent shares a body with its siblings.
        let is_at_parent = object
            .parent()
            .zip(object.mesh)
            .is_some_and(|(parent, _)| transform == Some(world.transform_of(parent.into())));
        let is_sub_level = setting.marks(id)[3].is_some()
            || self.sub_levels.iter().any(|sub_level| sub_level.node == Some(id));
        if is_at_parent
            || is_sub_level
            || self.leeway.is_cluttered(&self.flora)
            || !places.all(|place| setting.is_in_the_open(place))
        {
            return None;
        }
        let Some(mesh) = object.mesh else {
            return changed.number.is_none().then(Replanting::default);
        };
        let (bounds, up) = (world.mesh(mesh)?.bounds, world.space().up);
        let node = Node { changed, object, old_place, transform, bounds, up };
        let replanting = match self.leeway.plain.get_mut(&mesh)? {
            Some((_, largest)) => {
                *largest = largest.max(transform.as_ref().map_or(0.0, super::largest_scale));
                self.allow_scenery(&node, setting)?
            }
            None => self.allow_plant(&node, setting)?,
        };
        transform.map_or(Some(()), |it| self.leeway.allow_reach(&bounds.transformed(&it), up))?;
        // Between pieces that coincide, their order says whose level a plant stands in.
        let is_out_of_order = replanting.old_piece.is_none() || changed.old_place.is_some();
        (replanting.piece.is_none() || !is_out_of_order || self.sub_levels.len() == 1)
            .then_some(replanting)
    }

    fn piece_index(&self, object: ObjectId) -> Option<usize> {
        self.land.pieces.iter().rposition(|piece| piece.object == object)
    }

    /// For a mesh whose names say nothing of foliage, wherever it is placed.
    fn allow_scenery(&self, node: &Node<'_>, setting: &Setting<'_>) -> Option<Replanting> {
        let (id, pieces) = (node.changed.id, &self.land.pieces);
        let old_piece = self.piece_index(id);
        if node.old_place.is_some() {
            let old = node.bounds.transformed(&pieces[old_piece?].transform);
            self.leeway.is_inland(&old, node.up).then_some(())?;
        }
        let Some(transform) = node.transform else {
            return Some(Replanting { old_piece, ..Replanting::default() });
        };
        let model = match node.old_place {
            Some(_) if node.changed.old_place.is_none() => &pieces[old_piece?],
            _ => pieces.iter().rev().find(|piece| {
                piece.mesh == node.object.mesh
                    && setting.is_alike(piece.object, node.object, &node.object.place)
                    && setting.are_namesakes(piece.object, id)
            })?,
        };
        let piece = Some(model.copied_for(id, transform));
        Some(Replanting { old_piece, piece, ..Replanting::default() })
    }

    fn allow_plant(&mut self, node: &Node<'_>, setting: &Setting<'_>) -> Option<Replanting> {
        let (&Changed { id, number, .. }, up) = (node.changed, node.up);
        let old = number.map(|number| self.flora.stand_of(number));
        old.is_none_or(Stand::is_loose_node).then_some(())?;
        let mut at = match old.map(|old| old.freedom) {
            Some(Freedom::Among(at)) => Some(at),
            _ => None,
        };
        let was_rock = number.is_some_and(|it| self.flora.variety_of(it).treatment.is_ground);
        let old_piece = was_rock.then(|| self.piece_index(id)).flatten();
        if let Some(place) = node.old_place {
            let transform = old?.transform;
            self.model(node, place, &transform, setting, |_| true)?;
            self.leeway.allow_reach(&node.bounds.transformed(&transform), up)?;
            at.inspect(|&at| self.leeway.neighbours.remove(at));
        }
        let Some(transform) = node.transform else {
            return Some(Replanting { number, old_piece, ..Replanting::default() });
        };

        let part = Part { bounds: node.bounds, transform, ..Part::default() };
        let is_grassy = node.object.mesh.is_some_and(|mesh| self.leeway.grassy.contains(&mesh));
        let suits = |stand: &Stand| {
            (!is_grassy || is_no_flatter(&part, &Part { transform: stand.transform, ..part }, up))
                && setting.are_namesakes(stand.named, id)
        };
        let model = self.model(node, &node.object.place, &transform, setting, suits)?.clone();
        let variety = &self.flora.varieties[model.variety as usize];
        if variety.is_guessed {
            self.leeway.allow_plant_width(part.narrowest_level(up), up);
        }
        let freedom = match model.freedom {
            Freedom::Among(like) => {
                Freedom::Among(self.leeway.neighbours.place(at.take(), like, transform, up)?)
            }
            freedom => freedom,
        };
        self.leeway.clutter += usize::from(at.is_some());
        self.leeway.is_shuffled |= number.is_none() || node.changed.old_place.is_some();

        let piece = variety.treatment.is_ground.then(|| self.piece_index(model.named)).flatten();
        let piece = piece.map(|at| self.land.pieces[at].copied_for(id, transform));
        let record = node.object.record.clone();
        let mut stand = Stand { named: id, movers: smallvec![id], record, freedom, ..model };
        stand.set_transform(transform);
        Some(Replanting { number, old_piece, stand: Some(stand), piece })
    }

    /// A stand that `suits`, among enough that are as the node would be at `place`.
    fn model(
        &self,
        node: &Node<'_>,
        place: &Place,
        transform: &DAffine3,
        setting: &Setting<'_>,
        suits: impl Fn(&Stand) -> bool,
    ) -> Option<&Stand> {
        // Plants of a kind are mostly listed together, and the latest are the likeliest to be copied.
        let own = node.changed.number.map(|number| self.flora.stand_index(number));
        let stands = &self.flora.stands;
        let (before, after) =
            stands.split_at(own.unwrap_or(stands.len()).saturating_sub(MOST_PARTS));
        let mut alike = after.iter().chain(before.iter().rev()).filter(|stand| {
            stand.is_loose_node()
                && setting.is_alike(stand.named, node.object, place)
                && stretch(&stand.transform) == stretch(transform)
        });
        alike.clone().nth(LEAST_ALIKE - 1)?;
        alike.find(|stand| suits(stand))
    }

    /// Returns its number if it is or was a plant, and adds to `regions` where the ground changed.
    pub fn replant(&mut self, replanting: Replanting, regions: &mut Vec<Bounds>) -> Option<u32> {
        let Replanting { number: old, old_piece, stand, piece } = replanting;
        let number = old.or(stand.as_ref().map(|_| self.flora.count()));
        self.leeway.clutter += usize::from(match stand {
            None => old.is_some() || (old_piece.is_some() && piece.is_none()),
            Some(_) => false,
        });
        match (old.map(|old| self.flora.stand_index(old)), stand.zip(number)) {
            (Some(at), Some((stand, first))) => self.flora.stands[at] = Stand { first, ..stand },
            (None, Some((stand, first))) => self.flora.push(Stand { first, ..stand }),
            (Some(at), None) => self.flora.stands[at].is_judged = false,
            (None, None) => {}
        }

        let land = &mut self.land;
        let first = old_piece.map_or(land.piece_of.len() as u32, |at| land.pieces[at].first);
        regions.extend(old_piece.map(|_| land.ground.bounds_of(first)));
        match (old_piece, piece.map(|piece| Piece { first, first_plant: number, ..piece })) {
            (Some(at), Some(piece)) => land.pieces[at] = piece,
            (Some(at), None) => {
                (land.pieces[at].surface, land.pieces[at].support.level) = (NONE, NONE)
            }
            (None, Some(piece)) => {
                land.piece_of.push(land.pieces.len() as u32);
                land.pieces.push(piece);
            }
            (None, None) => return number,
        }
        land.renew(&self.flora, [first].into_iter());
        regions.push(land.ground.bounds_of(first));
        number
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
    side == model_side && slenderness >= least * (1.0 - ROUNDING)
}
