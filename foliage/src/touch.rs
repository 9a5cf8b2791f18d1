use glam::{DVec3, Vec3, Vec3A};
use levelwright_geom::{Aabb, NearTriangle, Neighbourhood, Surface, triangle};

use crate::{Footing, Judge, Plant, judge::Home};

/// Above this many vertices, measuring them all against a small triangle costs more than it saves.
const FEW_POINTS: usize = 256;

impl<S: Surface> Judge<'_, S> {
    /// Some ground within `tolerance` of any of the plant's triangles. `origin` is near the plant.
    pub(crate) fn touching(
        &self,
        plant: &Plant<'_>,
        origin: DVec3,
        tolerance: f32,
    ) -> Option<Footing> {
        let pivot = (plant.pivot - origin).as_vec3a();
        let rows = plant.axes.transpose();
        let extents =
            [rows.x_axis, rows.y_axis, rows.z_axis].map(|row| plant.shape.points.extent(row));
        let bounds = Aabb {
            min: extents.map(|along| along.low).into(),
            max: extents.map(|along| along.high).into(),
        };
        let near = Neighbourhood {
            origin,
            bounds: bounds.moved(pivot).grown(tolerance),
            ignore: plant.owner,
        };
        // Ties go by number, so that the result does not depend on the order of the search.
        let mut best: Option<((u8, u32), Footing)> = None;
        self.site.ground.triangles_near(&near, |NearTriangle { corners, placement, face }| {
            if self.scratch.column.is_bare && self.site.supports.is_loose(placement) {
                return;
            }
            let support = self.site.supports.support(placement, face);
            let rank = (Home::of(plant).distance_to(&support), placement);
            if best.is_none_or(|(best, _)| rank < best) && touches(plant, pivot, corners, tolerance)
            {
                best = Some((rank, Footing { placement, face, support, gap: None }));
            }
        });
        best.map(|(_, footing)| footing)
    }
}

/// `pivot` and `ground` are in the world's axes, about one origin.
fn touches(plant: &Plant<'_>, pivot: Vec3A, ground: [Vec3; 3], tolerance: f32) -> bool {
    let (shape, reach) = (plant.shape, Aabb::of_triangle(ground).grown(tolerance));
    if shape.points.iter().len() <= FEW_POINTS
        || (reach.max - reach.min).max_element() > plant.size() / 2.0
    {
        let [a, b, c] = ground.map(Vec3A::from);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let (extent, plane) =
            (shape.points.extent(plant.axes.transpose_mul_vec3a(normal)), normal.dot(a - pivot));
        if extent.low > plane + tolerance || extent.high < plane - tolerance {
            return false;
        }
    }
    let (to_local, mesh_origin) = (plant.axes.inverse(), shape.mesh.origin().as_vec3a());
    let offset = pivot + plant.axes * mesh_origin;
    let (centre, half) =
        (to_local * (reach.centre() - offset), to_local.abs() * (reach.max - reach.min) * 0.5);
    let local = if to_local.is_finite() {
        Aabb { min: centre - half, max: centre + half }
    } else {
        shape.mesh.bounds()
    };
    let mut touches = false;
    shape.mesh.triangles_in(&[local], &mut |_, _, corners| {
        if !touches {
            let corners =
                corners.map(|corner| Vec3::from(plant.axes * Vec3A::from(corner) + offset));
            touches = Aabb::of_triangle(corners).overlaps(&reach)
                && triangle::are_within(corners, ground, tolerance);
        }
    });
    touches
}
