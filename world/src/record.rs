use std::{collections::BTreeMap, sync::Arc};

use glam::DVec3;

use crate::Properties;

/// What Levelwright stores on an object inside a level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// A lasting name by which a [`Seat::base`] refers to this object.
    pub id: Option<Arc<str>>,
    /// The name of its [`Class`](crate::Class), if a client gave it one.
    pub class: Option<Arc<str>>,
    /// The properties in which it differs from its class's default object.
    pub properties: Properties,
    /// The object's own seat, which is also that of instances without one.
    pub seat: Seat,
    /// Seats by instance slot; none is empty.
    pub instances: BTreeMap<u32, Seat>,
}

impl Record {
    /// The seat that applies to the object, or to its instance in `slot`.
    pub fn seat_of(&self, slot: Option<u32>) -> &Seat {
        slot.and_then(|slot| self.instances.get(&slot)).unwrap_or(&self.seat)
    }
}

/// How a plant is meant to stand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seat {
    /// The rule that the record was made with.
    pub anchor: Option<Anchor>,
    /// The up axis that the record was made with, in the plant's own space.
    pub up: Option<DVec3>,
    /// How far above the ground it stands on purpose, along `up`, in the plant's own units.
    pub offset: Option<f64>,
    /// The [`Record::id`] of what it stands on.
    pub base: Option<Arc<str>>,
}

/// The part of a plant that a [`Seat`] measures from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The bottom of its mesh.
    Foot,
    /// Its origin.
    Pivot,
}
