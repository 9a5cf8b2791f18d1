use alloc::vec::Vec;

use glam::{Vec3, Vec3A};
use levelwright_geom::Surface;

use crate::{Anchor, Judge, Plant, foot::Foot};

/// Deeper than this share of its height, a repaired plant would be close to buried again.
const DEEPEST_HABIT: f32 = 0.6;

/// The share of plants that must have the same axis up. On a planet, none is usual.
const AGREEMENT: f32 = 0.75;

/// How the seated plants of a species usually stand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Habit {
    /// How far the foot is sunk, as a share of the height. A hover counts as contact.
    pub depth: f32,
    /// The axis of the shape that usually points up.
    pub up: Option<Vec3>,
}

/// Learns from a sample of a species' sound plants; a few hundred are plenty.
pub fn habit<'p, S: Surface>(
    judge: &mut Judge<'_, S>,
    sound: impl IntoIterator<Item = Plant<'p>>,
) -> Habit {
    let site = judge.site;
    let (mut depths, mut ups, mut count) = (Vec::new(), Vec3A::ZERO, 0.0);
    for plant in sound {
        (ups, count) = (ups + upright_axis(&plant, site.up), count + 1.0);
        if plant.stance.anchor == Anchor::Foot && plant.stance.offset.is_none() {
            let foot = Foot::new(site, &plant, site.up);
            let column = judge.read_column(foot.column_probe(&plant), foot.room);
            let floor =
                column.between(-foot.tolerance, foot.deepest()).find(|floor| floor.can_bury());
            depths.extend(
                floor.map(|floor| floor.height() / foot.height).filter(|depth| depth.is_finite()),
            );
        }
    }
    depths.sort_unstable_by(f32::total_cmp);
    let median = depths.get(depths.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
    Habit {
        depth: median.clamp(0.0, DEEPEST_HABIT),
        up: (ups.abs().max_element() > AGREEMENT * count).then(|| main_axis(ups).into()),
    }
}

/// The axis of the plant's own space that points most nearly up.
pub(crate) fn upright_axis(plant: &Plant<'_>, up: Vec3) -> Vec3A {
    main_axis([0, 1, 2].map(|axis| plant.axes.col(axis).normalize_or_zero().dot(up.into())).into())
}

fn main_axis(vector: Vec3A) -> Vec3A {
    let axis = vector.abs().max_position();
    Vec3A::AXES[axis] * vector[axis].signum() + Vec3A::ZERO
}
