use std::{ops::Range, sync::Arc};

use glam::{DAffine3, DVec3, Mat3A, Vec3A};
use levelwright_foliage::Shape;
use levelwright_world::{self as world, Instances, ObjectId, Record, Seat, Target};
use smallvec::SmallVec;

use super::assemble::Freedom;

/// One plant, or an instanced array of them.
#[derive(Clone, Debug)]
pub struct Stand {
    /// The object that findings name.
    pub named: ObjectId,
    /// Moving these moves it all. The first gives it its pivot and axes, and holds its record.
    pub movers: SmallVec<[ObjectId; 2]>,
    /// The group above it whose name or match alone makes it a plant.
    pub named_by: Option<ObjectId>,
    /// The number of its first plant. Its instances follow by slot.
    pub first: u32,
    pub variety: u32,
    pub sub_level: u32,
    /// Of the first mover.
    pub transform: DAffine3,
    pub(super) axes: Mat3A,
    pub instances: Option<Arc<Instances>>,
    pub(super) record: Option<Arc<Record>>,
    pub(super) shape: Option<Arc<Shape>>,
    /// The part of the shape's space that a plant's position gives.
    pub(super) spot: Vec3A,
    pub(super) is_judged: bool,
    pub(super) freedom: Freedom,
}

impl Stand {
    pub fn numbers(&self) -> Range<u32> {
        self.first..self.first + self.instances.as_ref().map_or(1, |instances| instances.slots())
    }

    /// How many of its plants are checked.
    pub fn judged(&self) -> u32 {
        u32::from(self.is_judged) * self.instances.as_ref().map_or(1, |instances| instances.count())
    }

    pub fn slot(&self, number: u32) -> Option<u32> {
        self.instances.as_ref().map(|_| number - self.first)
    }

    /// What findings on the plant with this number name.
    pub fn target(&self, number: u32) -> Target {
        Target { object: self.named, slot: self.slot(number) }
    }

    pub fn record_holder(&self, number: u32) -> Target {
        Target { object: self.movers[0], slot: self.slot(number) }
    }

    pub fn seat(&self, number: u32) -> Option<&Seat> {
        self.record.as_ref().map(|record| record.seat_of(self.slot(number)))
    }

    #[inline(always)]
    pub(super) fn pose(&self, number: u32) -> Option<(Mat3A, DVec3)> {
        let Some(instances) = &self.instances else {
            return Some((self.axes, self.transform.translation));
        };
        let slot = number - self.first;
        instances.is_present(slot).then(|| self.instance_pose(&instances.get(slot)))
    }

    /// The axes and pivot that an instance of this stand would have.
    #[inline(always)]
    pub fn instance_pose(&self, instance: &world::Instance) -> (Mat3A, DVec3) {
        (
            self.axes * instance.axes(),
            self.transform.transform_point3(instance.translation.as_dvec3()),
        )
    }
}
