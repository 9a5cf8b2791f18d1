use core::num::NonZeroU32;

use glam::{DAffine3, DVec3, Mat3A, Vec3, Vec3A};
use levelwright_geom::Bounds;

use crate::Shape;

/// The part of a plant by which contact is judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Anchor {
    /// The mesh: a plant that touches ground and shows above it is fine, however it is turned.
    #[default]
    Foot,
    /// The origin, probed along the plant's own up axis, as in Unreal.
    Pivot,
}

/// How a plant is meant to meet the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stance {
    /// What is judged.
    pub anchor: Anchor,
    /// A unit vector in the plant's own space; by default the same coordinates as the world's up.
    pub up: Option<Vec3>,
    /// How far above the ground it stands on purpose, along `up`, in the plant's own units.
    /// Without one, a repair gives the plant the usual depth of its species.
    pub offset: Option<f32>,
}

/// Settings that plants of one kind share.
#[derive(Clone, Debug, PartialEq)]
pub struct Species {
    /// The gap that still counts as contact, in metres. By default it is 5 cm for the pivot, and
    /// follows the plant's size for the foot. The pivot's scales with the plant.
    pub tolerance_m: Option<f32>,
    /// How far the pivot looks each way, in metres. It scales with the plant.
    pub reach_m: f32,
    /// The steepest ground that it may stand on, in radians.
    pub max_slope: Option<f32>,
    /// Whether to look for [`Rule::Overhang`](crate::Rule::Overhang).
    pub checks_overhang: bool,
    /// Whether each plant must have a [`Plant::base`].
    pub needs_base: bool,
    /// Rocks are often sunk or hung on purpose, so the grosser faults are only hints.
    pub is_rock: bool,
    /// Whether equal plants on one spot are no duplicates, as when the shape is only a stand-in.
    pub may_stack: bool,
}

impl Species {
    /// Whether anything more is asked of a plant that is seated where it belongs.
    #[inline]
    pub(crate) fn is_demanding(&self) -> bool {
        self.needs_base | self.checks_overhang | self.max_slope.is_some()
    }
}

impl Default for Species {
    fn default() -> Self {
        Self {
            tolerance_m: None,
            reach_m: 10.0,
            max_slope: None,
            checks_overhang: false,
            needs_base: false,
            is_rock: false,
            may_stack: false,
        }
    }
}

/// One placed plant.
#[derive(Clone, Copy, Debug)]
pub struct Plant<'a> {
    /// From the shape's axes to the world's, with scale.
    pub axes: Mat3A,
    /// Where the shape's origin is.
    pub pivot: DVec3,
    /// Its mesh, with all its parts. Only plants that share one can be duplicates.
    pub shape: &'a Shape,
    /// Its settings.
    pub species: &'a Species,
    /// Its record's stance, or else its species'.
    pub stance: Stance,
    /// The sub-level that holds it, comparable to [`Support::level`](crate::Support::level).
    pub level: u32,
    /// What it is recorded as standing on, comparable to [`Support::base`](crate::Support::base).
    pub base: Option<NonZeroU32>,
    /// If it is ground too, the owner of its placements, since nothing stands on itself.
    pub owner: Option<NonZeroU32>,
}

impl<'a> Plant<'a> {
    /// An upright, unscaled and unrecorded plant in level 0.
    pub fn new(shape: &'a Shape, species: &'a Species, pivot: DVec3) -> Self {
        let stance = Stance::default();
        Self {
            axes: Mat3A::IDENTITY,
            pivot,
            shape,
            species,
            stance,
            level: 0,
            base: None,
            owner: None,
        }
    }

    /// From the shape's space to the world's.
    pub fn transform(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.axes.as_dmat3(), self.pivot)
    }

    /// The same plant with another transform.
    #[must_use]
    pub fn placed(self, transform: &DAffine3) -> Self {
        Self { axes: transform.matrix3.as_mat3().into(), pivot: transform.translation, ..self }
    }

    /// Round the plant, in the world.
    pub fn bounds(&self) -> Bounds {
        self.shape.bounds().to_bounds(DVec3::ZERO).transformed(&self.transform())
    }

    /// Where to look for it: the pivot, unless that lies well away from the mesh.
    pub fn position(&self) -> DVec3 {
        self.world_point(self.shape.spot())
    }

    /// The longest side of its bounds, measured in its own axes so that turning changes nothing.
    #[inline]
    pub fn size(&self) -> f32 {
        let (rows, bounds) = (self.axes.transpose(), self.shape.bounds());
        let scales_squared =
            rows.x_axis * rows.x_axis + rows.y_axis * rows.y_axis + rows.z_axis * rows.z_axis;
        let sides = bounds.max - bounds.min;
        libm::sqrtf((scales_squared * sides * sides).max_element())
    }

    /// From its lowest vertex to its highest.
    pub fn height(&self, up: Vec3) -> f32 {
        let extent = self.shape.points.extent(self.axes.transpose_mul_vec3a(up.into()));
        extent.high - extent.low
    }

    #[inline]
    pub(crate) fn world_point(&self, local: Vec3A) -> DVec3 {
        self.pivot + (self.axes * local).as_dvec3()
    }

    /// Its up axis in the world, as long as one of its own units.
    #[inline]
    pub(crate) fn own_up(&self, world_up: Vec3) -> Vec3A {
        self.axes * Vec3A::from(self.stance.up.unwrap_or(world_up))
    }

    /// The plant moved back by its offset, to where it claims to meet the ground.
    #[inline]
    pub(crate) fn as_claimed(mut self, world_up: Vec3) -> Self {
        if let Some(offset) = self.stance.offset {
            self.pivot -= (self.own_up(world_up) * offset).as_dvec3();
            self.stance.offset = Some(0.0);
        }
        self
    }
}

/// Numbered plants, stored however the caller likes.
pub trait Plants: Sync {
    /// One more than the highest number.
    fn count(&self) -> u32;

    /// The plant with this number, unless it is gone or exempt.
    fn plant(&self, number: u32) -> Option<Plant<'_>>;

    /// Calls `visit` with each number in `numbers` and that plant's [`Plant::position`]; for a plant that is gone, any.
    /// Worth overriding where that is cheaper than making a whole plant.
    fn places(&self, numbers: core::ops::Range<u32>, mut visit: impl FnMut(u32, DVec3)) {
        for number in numbers {
            visit(number, self.plant(number).map_or(DVec3::NAN, |plant| plant.position()));
        }
    }

    /// Calls `visit` with the index in `numbers` of each plant that exists, and the plant. The
    /// numbers are roughly ascending. Worth overriding where neighbours share their look-ups.
    #[inline]
    fn visit<'a>(&'a self, numbers: &[u32], mut visit: impl FnMut(usize, &Plant<'a>)) {
        for (index, &number) in numbers.iter().enumerate() {
            self.plant(number).inspect(|plant| visit(index, plant));
        }
    }
}

impl Plants for [Plant<'_>] {
    fn count(&self) -> u32 {
        self.len() as u32
    }

    fn plant(&self, number: u32) -> Option<Plant<'_>> {
        self.get(number as usize).copied()
    }
}
