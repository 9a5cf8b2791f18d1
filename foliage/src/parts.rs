//! Guesses from their shapes which meshes are ground, and which are parts of one plant.

use glam::{DAffine3, DVec3, Vec3};
use levelwright_geom::Bounds;

/// A placed mesh.
#[derive(Clone, Copy, Debug, Default)]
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
    /// Both as one, in this one's space.
    #[must_use]
    pub fn joined(self, other: &Self) -> Self {
        let bounds = self
            .bounds
            .union(other.bounds.transformed(&(self.transform.inverse() * other.transform)));
        Self {
            bounds,
            triangles: self.triangles + other.triangles,
            is_crown: self.is_crown && other.is_crown,
            ..self
        }
    }

    /// Round the part in the world, with room for the [`Part::stem`] of any part that it belongs to.
    pub fn reach(&self, up: DVec3) -> Bounds {
        self.bounds.transformed(&self.transform).grown(self.width(up) * 0.4)
    }

    /// Round the upright line through its middle.
    pub fn stem(&self, up: DVec3) -> Bounds {
        let half = up * self.height(up) * 0.55;
        Bounds::at(self.centre() - half).union(Bounds::at(self.centre() + half))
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

    /// The height of its lowest corner.
    pub fn bottom(&self, up: DVec3) -> f64 {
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

    fn is_centred_with(&self, other: &Self, up: DVec3) -> bool {
        self.is_over(other.centre(), 0.0, up) && other.is_over(self.centre(), 0.0, up)
    }

    /// Whether two neighbours are a trunk and its crown, or one plant split by material or detail.
    pub fn is_one_plant_with(&self, other: &Self, up: DVec3) -> bool {
        let (lower, upper) =
            if self.bottom(up) <= other.bottom(up) { (self, other) } else { (other, self) };
        let slenderness = |part: &Self| part.height(up) / part.width(up);
        let is_unlike = lower.triangles != upper.triangles
            || !(0.5..2.0).contains(&(slenderness(lower) / slenderness(upper)));
        if !(0.2..=1.05).contains(&((upper.bottom(up) - lower.bottom(up)) / lower.height(up))) {
            return is_unlike
                && lower.transform == upper.transform
                && lower.is_centred_with(upper, up);
        }
        match (lower.is_crown, upper.is_crown) {
            (false, true) => upper.is_over(lower.centre(), upper.width(up) / 4.0, up),
            // Whole bushes are all leaves too, and stand side by side.
            (true, true) => lower.is_centred_with(upper, up),
            (_, false) => is_unlike && lower.is_centred_with(upper, up),
        }
    }

    /// Whether this, a mesh that is not drawn, looks like the collider of `plant`.
    pub fn is_wrapped_round(&self, plant: &Self, up: DVec3) -> bool {
        let is_level = (self.centre() - plant.centre()).dot(up).abs() <= plant.height(up) / 2.0;
        is_level
            && self.width(up) <= 2.0 * plant.width(up)
            && plant.is_over(self.centre(), 0.0, up)
            && (self.transform == plant.transform || self.is_over(plant.centre(), 0.0, up))
    }

    /// The width of the narrowest level in which it could be a plant. What is wider than tall, and
    /// wider than a quarter of its level, is land.
    pub fn narrowest_level(&self, up: DVec3) -> f64 {
        if self.width(up) > self.height(up) { 4.0 * self.width(up) } else { 0.0 }
    }
}

/// For each axis of a mesh, the share of its box that is covered by faces that look along that
/// axis; then the same for faces that look against it.
/// A lawn or a turfed block covers nearly all, seen from above; a tuft covers next to nothing.
pub fn flat_cover(positions: &[Vec3], triangles: &[[u32; 3]]) -> [Vec3; 2] {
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
    let faces = Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y);
    [toward, away].map(|area| area / faces.max(Vec3::splat(f32::MIN_POSITIVE)))
}
