use core::num::NonZeroU32;

use glam::{DVec3, Vec3};
use levelwright_geom::{Bounds, Ground};

/// What a piece of ground can do to a plant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firmness {
    /// It supports plants and buries them.
    Solid,
    /// It supports plants and never buries one.
    Water,
    /// It will not stay where it is, so it supports plants and never buries one.
    Moving,
}

/// What is known about one face of the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Support {
    /// Whether it can bury a plant.
    pub firmness: Firmness,
    /// Whether its back is drawn.
    pub double_sided: bool,
    /// The sub-level that holds it.
    pub level: u32,
    /// The name by which plants record it as their base.
    pub base: Option<NonZeroU32>,
    /// Shared by placements that make up one solid; by default each is a solid of its own.
    pub body: Option<u32>,
}

impl Support {
    /// Plain single-sided ground in level 0.
    pub const SOLID: Self =
        Self { firmness: Firmness::Solid, double_sided: false, level: 0, base: None, body: None };
}

/// Describes the faces of a [`Ground`].
pub trait Supports: Sync {
    /// The facts about `face` of `placement`.
    fn support(&self, placement: u32, face: u32) -> Support;

    /// Whether a plant of one sub-level may stand on ground of another.
    fn shares_ground(&self, plant_level: u32, ground_level: u32) -> bool {
        plant_level == ground_level
    }

    /// Whether this placement lies on the land, as a rock does, and is not the land itself.
    fn is_loose(&self, _placement: u32) -> bool {
        false
    }

    /// Whether a plant that stands on other ground is fine even if this placement hides it.
    fn may_hide(&self, _placement: u32) -> bool {
        false
    }

    /// Whether a plant at `pivot`, above or under this face, may be right there by a rule that is not
    /// known. It is then left unjudged.
    fn excuses(&self, _placement: u32, _face: u32, _pivot: DVec3) -> bool {
        false
    }

    /// Whether such a plant still rises and falls with the face, as one that touches it does.
    fn carries(&self, _placement: u32, _face: u32, _pivot: DVec3) -> bool {
        false
    }
}

impl Supports for Support {
    fn support(&self, _: u32, _: u32) -> Support {
        *self
    }
}

/// The ground that plants are judged against.
pub struct Site<'a, S> {
    /// Its geometry.
    pub ground: &'a Ground<S>,
    /// Its meaning.
    pub supports: &'a dyn Supports,
    /// Ground that could not be read. A plant above or below it is never called faulty.
    pub unread: &'a [Bounds],
    /// A unit vector against gravity, along one of the axes.
    pub up: Vec3,
    /// How many of the world's units make a metre.
    pub metre: f32,
}

impl<'a, S> Site<'a, S> {
    /// A site in metres with Y up, all of which was read.
    pub fn new(ground: &'a Ground<S>, supports: &'a dyn Supports) -> Self {
        Self { ground, supports, unread: &[], up: Vec3::Y, metre: 1.0 }
    }
}
