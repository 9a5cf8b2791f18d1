//! What the planner is told about a level.

use alloc::borrow::Cow;
use core::hash::Hash;

use glam::{DAffine3, DMat3, DVec3};
use levelwright_geom::Bounds;

use crate::Reason;

/// All that the components of one batch share, apart from handedness. Equal numbers stand for equal
/// things, so give copies with the same content the same number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Likeness<T> {
    /// The level and scene.
    pub level: u32,
    /// What the batch must hang under; see [`Scene::frame_axes`].
    pub frame: u32,
    /// The mesh.
    pub mesh: u32,
    /// The materials, where they are not the mesh's own.
    pub materials: u32,
    /// The collision profile.
    pub collision_profile: u32,
    /// The collision mode.
    pub collision_mode: u32,
    /// Whatever else changes look or behaviour: shadows, visibility, LODs, cull distance.
    pub traits: T,
}

/// One placed mesh, or one batch that exists already.
#[derive(Clone, Debug)]
pub struct Component<'a, T> {
    /// The name of its actor, as the user sees it.
    pub label: &'a str,
    /// The actor that carries it. If it is an actor by itself, any number.
    pub actor: u32,
    /// That actor's class.
    pub actor_class: &'a str,
    /// What it can share a batch with.
    pub likeness: Likeness<T>,
    /// In the world.
    pub transform: DAffine3,
    /// Of its mesh, in its own space.
    pub bounds: Bounds,
    /// If it is a batch, how many slots it has for [`Scene::instance`].
    pub slots: Option<u32>,
    /// Whether it has painted vertex colours of its own.
    pub is_painted: bool,
    /// Why it cannot be merged, if the caller knows a reason.
    pub obstacle: Option<Reason>,
}

impl<'a, T: Default> Component<'a, T> {
    /// A static mesh, one unit across, with nothing special about it.
    pub fn new(label: &'a str, mesh: u32, transform: DAffine3) -> Self {
        Self {
            label,
            actor: 0,
            actor_class: "",
            likeness: Likeness { mesh, ..Likeness::default() },
            transform,
            bounds: Bounds::at(DVec3::ZERO).grown(0.5),
            slots: None,
            is_painted: false,
            obstacle: None,
        }
    }
}

/// Numbered components. A slice of them is one.
pub trait Scene: Sync {
    /// See [`Likeness::traits`].
    type Traits: Clone + Hash + Eq + Send;

    /// One more than the highest number.
    fn count(&self) -> u32;

    /// `None` for a number that stands for nothing. The lowest number in a batch is its first original.
    fn component(&self, number: u32) -> Option<Component<'_, Self::Traits>>;

    /// For a component that is a batch, the world transform of the instance in one of its slots, or
    /// `None` if that is empty.
    fn instance(&self, _number: u32, _slot: u32) -> Option<DAffine3> {
        None
    }

    /// The name of that instance, if it has one of its own.
    fn instance_label(&self, _number: u32, _slot: u32) -> Option<&str> {
        None
    }

    /// Equal for batches that one actor can hold, where some settings belong to the actor.
    fn actor_kind(&self, _likeness: &Likeness<Self::Traits>) -> u32 {
        0
    }

    /// The world axes of a [`Likeness::frame`]. It is against these that an instance must not be sheared.
    fn frame_axes(&self, _frame: u32) -> DMat3 {
        DMat3::IDENTITY
    }

    /// The names that a batch must not take.
    fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.count()).filter_map(|number| Some(self.component(number)?.label.into()))
    }
}

impl<T: Clone + Hash + Eq + Send + Sync> Scene for [Component<'_, T>] {
    type Traits = T;

    fn count(&self) -> u32 {
        self.len() as u32
    }

    fn component(&self, number: u32) -> Option<Component<'_, T>> {
        self.get(number as usize).cloned()
    }
}
