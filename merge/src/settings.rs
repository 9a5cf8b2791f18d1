use alloc::{string::String, vec::Vec};

use glam::DVec3;
use levelwright_geom::Bounds;

/// How to merge.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The least count that is worth a batch; at least 1.
    pub min_count: u32,
    /// The most instances in a batch. Only a limit that is given splits a batch that exists; by
    /// default it is [`Settings::USUAL_COUNT`].
    pub max_count: Option<u32>,
    /// How far apart the pivots in a batch may be along any axis, in metres. Only a limit that is
    /// given splits a batch that exists. By default it is [`Settings::USUAL_EXTENT_M`], or more for
    /// large meshes and for few instances, which gain little by being culled apart.
    pub max_extent: Option<f64>,
    /// Whether to leave components that have painted vertex colours of their own, which a batch loses.
    pub skip_painted: bool,
    /// HLOD volumes. No batch spans two; with none, they are not considered.
    pub volumes: Vec<Volume>,
    /// How batches are shared out among new actors.
    pub grouping: Grouping,
    /// The class of the new actors. Actors that already have it are left.
    pub actor_class: Option<String>,
    /// The class of the new components.
    pub component_class: ComponentClass,
    /// What becomes of the originals; by default they are kept if the format `can_hide` them.
    pub originals: Option<Originals>,
    /// Where a batch has its pivot.
    pub pivot: Pivot,
    /// Whether the format can keep an actor without drawing it.
    pub can_hide: bool,
    /// Whether the format stores an instance as a whole matrix.
    pub holds_shear: bool,
    /// A unit vector against gravity.
    pub up: DVec3,
    /// How many of the world's units make a metre.
    pub metre: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            min_count: 2,
            max_count: None,
            max_extent: None,
            skip_painted: true,
            volumes: Vec::new(),
            grouping: Grouping::default(),
            actor_class: None,
            component_class: ComponentClass::default(),
            originals: None,
            pivot: Pivot::default(),
            can_hide: false,
            holds_shear: false,
            up: DVec3::Y,
            metre: 1.0,
        }
    }
}

impl Settings {
    /// The default of [`Settings::max_count`].
    pub const USUAL_COUNT: u32 = 16_384;
    /// The default of [`Settings::max_extent`].
    pub const USUAL_EXTENT_M: f64 = 256.0;

    /// What becomes of the originals.
    pub fn originals(&self) -> Originals {
        self.originals.unwrap_or(if self.can_hide { Originals::Keep } else { Originals::Remove })
    }

    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        if self.min_count == 0 {
            Err(SettingsError::MinCount)
        } else if self.max_count.is_some_and(|most| most < self.min_count) {
            Err(SettingsError::MaxCount)
        } else if self.max_extent.is_some_and(|most| most.is_nan() || most <= 0.0) {
            Err(SettingsError::MaxExtent)
        } else if self.actor_class.iter().any(|class| class.to_lowercase().contains("foliage")) {
            Err(SettingsError::FoliageClass)
        } else {
            Ok(())
        }
    }

    /// The index of the volume that takes a component with these world bounds.
    pub(crate) fn volume_of(&self, bounds: impl FnOnce() -> Bounds) -> Option<u32> {
        self.volumes.first()?;
        let bounds = bounds();
        self.volumes.iter().position(|volume| volume.takes(&bounds)).map(|index| index as u32)
    }
}

/// Why settings make no sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingsError {
    /// [`Settings::min_count`] is zero.
    #[error("min-count must be at least 1")]
    MinCount,
    /// [`Settings::max_count`] is under the least count.
    #[error("max-count must be at least min-count")]
    MaxCount,
    /// [`Settings::max_extent`] is not positive.
    #[error("max-extent must be more than zero")]
    MaxExtent,
    /// The foliage tool owns the instances of such a class, and would discard ours.
    #[error("a batch cannot be of a foliage class")]
    FoliageClass,
}

/// An HLOD volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volume {
    /// In the world.
    pub bounds: Bounds,
    /// Whether it also takes what is only partly inside.
    pub includes_overlapping: bool,
}

impl Volume {
    fn takes(&self, bounds: &Bounds) -> bool {
        match self.includes_overlapping {
            true => self.bounds.overlaps(bounds),
            false => self.bounds.contains(bounds.min) && self.bounds.contains(bounds.max),
        }
    }
}

/// How batches are shared out among new actors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    /// One actor for each.
    #[default]
    Batch,
    /// One for each volume, and one for all that is in none.
    Volume,
}

/// The class of a new component. None of foliage is offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComponentClass {
    /// It is culled as a whole.
    #[default]
    Plain,
    /// It is culled, and given LODs, in clusters.
    Hierarchical,
}

/// What becomes of an actor once all that it carries is merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Originals {
    /// It is deleted.
    Remove,
    /// It stays, hidden and editor-only.
    Keep,
}

/// Where a batch has its pivot. Each coordinate is cut toward zero to whole centimetres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pivot {
    /// The mean position in the ground plane, at the first original's height.
    #[default]
    Mean,
    /// The centre of the box round all that it draws.
    Centre,
    /// The world's origin.
    Origin,
}
