//! Unreal's rule: the surface nearest to the pivot, along the plant's own up axis, is within 5 cm.
//!
//! Every plant here has been moved back by its offset.

use levelwright_geom::{Hit, Probe, Surface};

use crate::{
    Contact, Footing, Judge, Plant, Site,
    column::{Column, Floor, ROOM_HEIGHT_M},
    judge::Home,
};

/// As `foliage.OffGroundThreshold` in Unreal.
pub(crate) const CONTACT_GAP_M: f32 = 0.05;

/// How long a metre of the plant's own is in the world.
#[inline]
pub(crate) fn own_metre<S>(site: &Site<'_, S>, plant: &Plant<'_>) -> f32 {
    plant.own_up(site.up).length() * site.metre
}

#[inline]
pub(crate) fn tolerance<S>(site: &Site<'_, S>, plant: &Plant<'_>) -> f32 {
    plant.species.tolerance_m.unwrap_or(CONTACT_GAP_M) * own_metre(site, plant)
}

/// The probe of a [`Glance`](crate::judge::Glance), and the highest that the ground may be.
#[inline(always)]
pub(crate) fn glance<S>(site: &Site<'_, S>, plant: &Plant<'_>) -> (Probe, f32) {
    let tolerance = tolerance(site, plant);
    // Looking a room's height up finds the top of an inside-out slab, whose underside faces up.
    let probe = Probe {
        near: -tolerance,
        far: tolerance + ROOM_HEIGHT_M * site.metre,
        ..column_probe(site, plant)
    };
    (probe, tolerance)
}

#[inline]
pub(crate) fn column_probe<S>(site: &Site<'_, S>, plant: &Plant<'_>) -> Probe {
    let direction = plant.own_up(site.up).normalize_or(site.up.into()).into();
    Probe { ignore: plant.owner, ..Probe::both_ways(plant.pivot, direction, f32::INFINITY) }
}

/// The floor nearest to the claim. Water over it does not count: it never buries a plant.
pub(crate) fn nearest_floor(column: &Column, reach: f32) -> Option<&Floor> {
    let floors =
        column.between(-reach, reach).filter(|floor| floor.can_bury() || floor.height() < 0.0);
    floors.min_by(|a, b| a.height().abs().total_cmp(&b.height().abs()))
}

impl<S: Surface> Judge<'_, S> {
    pub(crate) fn pivot_contact(&mut self, plant: &Plant<'_>, hits: &[Hit]) -> Contact {
        let (site, column) = (self.site, &mut self.scratch.column);
        column.read(hits, site.supports, ROOM_HEIGHT_M * site.metre);
        let footing = |floor: &Floor| Footing::of(&floor.hit, floor.support);
        let tolerance = tolerance(site, plant);
        let rank = |floor: &&Floor| {
            (Home::of(plant).distance_to(&floor.support), floor.height().abs().to_bits())
        };
        if let Some(floor) = column.between(-tolerance, tolerance).min_by_key(rank) {
            return Contact::Seated(footing(floor));
        }
        match nearest_floor(column, plant.species.reach_m * own_metre(site, plant)) {
            Some(floor) if floor.height() < 0.0 => Contact::Floating(footing(floor)),
            Some(floor) => Contact::Buried(footing(floor)),
            None => Contact::NoGround,
        }
    }
}
