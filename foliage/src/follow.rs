//! What a change of the ground means for the plants on it.

use glam::DVec3;
use levelwright_geom::{Bounds, Probe, Surface};

use crate::{
    Anchor, Footing, Judge, Plant, Site,
    column::ROOM_HEIGHT_M,
    foot::{self, Foot},
    pivot,
};

impl<S> Site<'_, S> {
    /// Round the plant's position and all the ground that its verdict can depend on, as long as the
    /// ground stays within `envelope`.
    pub fn influence(&self, plant: &Plant<'_>, envelope: &Bounds) -> Bounds {
        let (claimed, mut all) = (plant.as_claimed(self.up), Bounds::at(plant.position()));
        if plant.stance.anchor == Anchor::Pivot {
            let Probe { origin, direction, .. } = pivot::column_probe(self, &claimed);
            let direction = direction.as_dvec3();
            let [low, high] =
                [envelope.min, envelope.max].map(|corner| (corner - origin) / direction);
            let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
            let ends = [enters, leaves].map(|distance| Bounds::at(origin + direction * distance));
            all = ends
                .into_iter()
                .filter(|end| enters <= leaves && end.is_finite())
                .fold(all, Bounds::union);
        }
        if plant.stance.anchor == Anchor::Foot || plant.species.checks_overhang {
            let mut column =
                claimed.bounds().grown(foot::tolerance(self, plant, plant.size()).into());
            let vertical = self.up.abs().max_position();
            (column.min[vertical], column.max[vertical]) =
                (envelope.min[vertical], envelope.max[vertical]);
            all = all.union(column);
        }
        all
    }
}

impl<S: Surface> Judge<'_, S> {
    /// The floor that a plant stands on. One that only touches ground elsewhere has none.
    pub fn foothold(&mut self, plant: &Plant<'_>) -> Option<Footing> {
        let (probe, room, contact) = self.stand(plant);
        let (supports, column) = (self.site.supports, self.read_column(probe, room));
        let carrier = || {
            column
                .floors
                .iter()
                .find(|it| supports.carries(it.hit.placement, it.hit.face, plant.pivot))
        };
        let floor = column.between(*contact.start(), *contact.end()).next().or_else(carrier)?;
        Some(Footing::of(&floor.hit, floor.support))
    }

    /// The shift that gives a plant back the `gap` of its old [`Judge::foothold`], on the
    /// placements that `is_its_ground` passes.
    pub fn follow(
        &mut self,
        plant: &Plant<'_>,
        gap: f32,
        is_its_ground: impl Fn(u32) -> bool,
    ) -> Option<DVec3> {
        let (probe, room, _) = self.stand(plant);
        let floors = self
            .read_column(probe, room)
            .floors
            .iter()
            .filter(|floor| is_its_ground(floor.hit.placement));
        let rise =
            floors.map(|floor| floor.height() + gap).min_by_key(|rise| rise.abs().to_bits())?;
        Some((probe.direction * rise).as_dvec3())
    }

    /// The column that a plant stands in, the height of a room, and the heights that are contact.
    fn stand(&self, plant: &Plant<'_>) -> (Probe, f32, core::ops::RangeInclusive<f32>) {
        let (site, plant) = (self.site, &plant.as_claimed(self.site.up));
        match plant.stance.anchor {
            Anchor::Foot => {
                let foot = Foot::new(site, plant, site.up);
                (foot.column_probe(plant), foot.room, -foot.tolerance..=foot.deepest())
            }
            Anchor::Pivot => {
                let tolerance = pivot::tolerance(site, plant);
                (
                    pivot::column_probe(site, plant),
                    ROOM_HEIGHT_M * site.metre,
                    -tolerance..=tolerance,
                )
            }
        }
    }
}
