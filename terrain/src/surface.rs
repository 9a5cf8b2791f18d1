//! A map as ground. Its faces are its tiles, numbered by [`Terrain::index_of`], and are bilinear.

use alloc::vec::Vec;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use levelwright_geom::{Aabb, Crossing, Ray, Surface};

use crate::{Corner, Rect, Spot, Terrain};

/// How far, in tiles, the map and each tile reach past their edges, so that no ray slips by.
const MARGIN: f64 = 1e-4;

impl Terrain {
    /// From the surface's own space to the grid, with heights in steps.
    fn to_steps(&self, vector: DVec3) -> DVec3 {
        (vector.xy() / self.layout().tile_size).extend(vector.z / self.layout().step())
    }

    fn grid_point(&self, local: DVec3) -> DVec3 {
        self.to_steps(local) + (self.tiles().end.position() / 2.0).extend(0.0)
    }

    /// Walks the tiles that a ray passes over, and gives each crossing's `t`, tile and side.
    fn cross(&self, ray: &Ray, mut found: impl FnMut(f64, Spot, bool)) {
        let origin = self.grid_point(ray.origin().as_dvec3());
        let way = self.to_steps(ray.direction().as_dvec3());
        let low = DVec3::new(-MARGIN, -MARGIN, f64::from(self.elevations[0] - 1));
        let high = (self.tiles().end.position() + MARGIN).extend(f64::from(self.elevations[1] + 1));
        let (mut near, mut far) = (f64::from(ray.near()), f64::from(ray.far()));
        for axis in 0..3 {
            if way[axis] != 0.0 {
                let [a, b] = [low, high].map(|side| (side[axis] - origin[axis]) / way[axis]);
                (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
            } else if !(low[axis]..=high[axis]).contains(&origin[axis]) {
                return;
            }
        }
        if near > far || !(origin + way * near).is_finite() {
            return;
        }
        let (mut spot, _) = self.locate((origin + way * near).xy());
        let (mut from, slack) = (near, 1e-9 * (far - near));
        loop {
            let leaves = [0, 1].map(|axis| {
                let side = spot.position()[axis] + f64::from(way[axis] > 0.0);
                let is_last = side == 0.0 || side == self.tiles().end.position()[axis];
                if way[axis] == 0.0 || is_last {
                    f64::INFINITY
                } else {
                    (side - origin[axis]) / way[axis]
                }
            });
            let to = leaves[0].min(leaves[1]).min(far);
            // How far the ray is above the ground is a quadratic in the distance from `start`.
            let (tile, start) = (self.tile(spot), origin + way * from);
            let within = start.xy() - spot.position();
            let twist = tile.slope(DVec2::Y).x - tile.slope(DVec2::ZERO).x;
            let (a, b) = (-twist * way.x * way.y, way.z - tile.slope(within).dot(way.xy()));
            for t in roots(a, b, start.z - tile.elevation(within)) {
                if (-slack..=to - from + slack).contains(&t) {
                    found(from + t, spot, 2.0 * a * t + b > 0.0);
                }
            }
            if to >= far {
                return;
            }
            let (axis, at) =
                if leaves[0] <= leaves[1] { (0, &mut spot.x) } else { (1, &mut spot.y) };
            (*at, from) = (if way[axis] > 0.0 { *at + 1 } else { *at - 1 }, to);
        }
    }
}

/// Of `a t² + b t + c`, without cancellation. One that does not exist is not finite.
fn roots(a: f64, b: f64, c: f64) -> [f64; 2] {
    if a == 0.0 {
        return [-c / b, f64::NAN];
    }
    let q = -0.5 * (b + libm::sqrt(b * b - 4.0 * a * c).copysign(b));
    [c / q, q / a]
}

impl Surface for Terrain {
    fn origin(&self) -> DVec3 {
        self.layout().to_world(self.tiles().end.position() / 2.0).extend(0.0)
    }

    fn bounds(&self) -> Aabb {
        Aabb::about(
            self.origin(),
            &self.bounds_of(self.tiles()).grown(MARGIN * self.layout().tile_size),
        )
    }

    fn cast(&self, rays: &[Ray], crossings: &mut Vec<Crossing>) {
        for (index, ray) in rays.iter().enumerate() {
            self.cross(ray, |distance, tile, front| {
                let (distance, face) = (distance as f32, self.index_of(tile));
                crossings.push(Crossing { distance, face, ray: index as u8, front });
            });
        }
    }

    fn triangles_in(&self, boxes: &[Aabb], visit: &mut dyn FnMut(usize, u32, [Vec3; 3])) {
        let (layout, origin) = (self.layout(), self.origin());
        let local = |spot: Spot| {
            let height = f64::from(self.corner(spot).elevation()) * layout.step();
            (layout.to_world(spot.position()).extend(height) - origin).as_vec3()
        };
        for (index, near) in
            boxes.iter().enumerate().filter(|(_, near)| near.overlaps(&self.bounds()))
        {
            let ends =
                [near.min, near.max].map(|end| self.locate(self.grid_point(end.as_dvec3()).xy()).0);
            for tile in Rect::around(ends).spots() {
                let [se, sw, ne, nw] = tile.corners().map(local);
                visit(index, self.index_of(tile), [sw, se, ne]);
                visit(index, self.index_of(tile), [sw, ne, nw]);
            }
        }
    }

    fn normal(&self, face: u32, point: Vec3) -> Vec3 {
        self.tile_with_index(face).map_or(Vec3::Z, |spot| {
            let within = self.grid_point(point.as_dvec3()).xy() - spot.position();
            let slope = self.tile(spot).slope(within.clamp(DVec2::ZERO, DVec2::ONE));
            (-slope).extend(Corner::STEPS.into()).as_vec3()
        })
    }
}
