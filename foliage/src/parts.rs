//! Guesses from their shapes which meshes are ground, and which are parts of one plant.

use glam::{DAffine3, DVec3, Vec3};
use levelwright_geom::Bounds;

/// A placed mesh.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Round the mesh, in its own space.
    pub bounds: Bounds,
    /// From the mesh's space to the world's.
    pub transform: DAffine3,
    /// How many triangles it has.
    pub triangles: usize,
    /// Whether its names say that it is leaves and nothing else.
    pub is_crown: bool,
}

impl Part {
    /// Round the part, in the world.
    pub fn world_bounds(&self) -> Bounds {
        self.bounds.transformed(&self.transform)
    }

    fn centre(&self) -> DVec3 {
        self.transform.transform_point3(self.bounds.centre())
    }

    /// The edges of its box.
    fn sides(&self) -> [DVec3; 3] {
        [0, 1, 2].map(|axis| self.transform.matrix3.col(axis) * self.bounds.size()[axis])
    }

    /// Its extent along `up`.
    pub fn height(&self, up: DVec3) -> f64 {
        self.sides().iter().map(|side| side.dot(up).abs()).sum()
    }

    /// Its longest edge seen from above, which does not change as the level is turned.
    pub fn width(&self, up: DVec3) -> f64 {
        self.sides().iter().map(|side| side.reject_from_normalized(up).length()).fold(0.0, f64::max)
    }

    fn bottom(&self, up: DVec3) -> f64 {
        self.centre().dot(up) - self.height(up) / 2.0
    }

    /// Whether `point`, seen from above, is within `margin` of the part's box.
    fn is_over(&self, point: DVec3, margin: f64, up: DVec3) -> bool {
        let (offset, sides) = (point - self.centre(), self.sides());
        sides.iter().filter_map(|side| side.cross(up).try_normalize()).all(|across| {
            let half: f64 = sides.iter().map(|side| side.dot(across).abs() / 2.0).sum();
            offset.dot(across).abs() <= half + margin
        })
    }

    /// Whether the two overlap, seen from above.
    pub fn shares_footprint(&self, other: &Self, up: DVec3) -> bool {
        self.is_over(other.centre(), other.width(up) / 2.0, up)
            && other.is_over(self.centre(), self.width(up) / 2.0, up)
    }

    /// Whether one of two neighbours is the crown of the other.
    pub fn is_stacked_with(&self, other: &Self, up: DVec3) -> bool {
        let (lower, upper) =
            if self.bottom(up) <= other.bottom(up) { (self, other) } else { (other, self) };
        let way_up = (upper.bottom(up) - lower.bottom(up)) / lower.height(up);
        let is_centred =
            lower.is_over(upper.centre(), 0.0, up) && upper.is_over(lower.centre(), 0.0, up);
        let fits = match (lower.is_crown, upper.is_crown) {
            // Whole bushes are all leaves too, and stand side by side.
            (true, true) => is_centred,
            (false, true) => upper.is_over(lower.centre(), upper.width(up) / 4.0, up),
            (_, false) => is_centred && lower.triangles != upper.triangles,
        };
        fits && (0.2..=1.05).contains(&way_up)
    }

    /// Whether it is too broad to be a plant in a level `level_width` across.
    pub fn is_land(&self, level_width: f64, up: DVec3) -> bool {
        self.width(up) > self.height(up).max(level_width / 4.0)
    }
}

/// For each axis of a mesh, the share of its box's face that faces square to that axis cover.
/// A lawn or a turfed block covers nearly all, seen from above; a tuft covers next to nothing.
pub fn flat_cover(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec3 {
    let corners = |triangle: &[u32; 3]| {
        Some([
            positions.get(triangle[0] as usize)?,
            positions.get(triangle[1] as usize)?,
            positions.get(triangle[2] as usize)?,
        ])
    };
    let (mut toward, mut away) = (Vec3::ZERO, Vec3::ZERO);
    for [&a, &b, &c] in triangles.iter().filter_map(corners) {
        let area = (b - a).cross(c - a) / 2.0;
        let square =
            Vec3::select(area.abs().cmpgt(Vec3::splat(0.9 * area.length())), area, Vec3::ZERO);
        (toward, away) = (toward + square.max(Vec3::ZERO), away - square.min(Vec3::ZERO));
    }
    let size = Bounds::of_points(positions).size().as_vec3();
    toward.max(away)
        / Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y)
            .max(Vec3::splat(f32::MIN_POSITIVE))
}
