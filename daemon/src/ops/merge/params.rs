//! The settings of a merge, as users give them.

use levelwright_merge as merge;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::Metres;

/// What to merge, and how. Each setting that is given wins over `levelwright.toml`.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct MergeParams {
    /// Only objects with this name, mesh name or path, and what is under them
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave objects with this name, mesh name or path, and what is under them
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Only objects that draw the same mesh as the one with this id
    #[arg(long, value_name = "ID")]
    pub like: Vec<String>,
    /// The least count that is worth a batch [default: 2]
    #[arg(long, value_name = "COUNT")]
    pub min_count: Option<u32>,
    /// The most instances in a batch [default: 16384]
    #[arg(long, value_name = "COUNT")]
    pub max_count: Option<u32>,
    /// How far apart the instances of a batch may be [default: 256; more if they are large or few]
    #[arg(long, value_name = "METRES")]
    pub max_extent: Option<Metres>,
    /// Where a batch has its pivot [default: mean]
    #[arg(long)]
    pub pivot: Option<Pivot>,
    /// Whether to leave objects with painted vertex colours of their own [default: true]
    #[arg(long, value_name = "BOOL")]
    pub skip_painted: Option<bool>,
    /// Whether to keep what is in different HLOD volumes apart [default: true]
    #[arg(long, value_name = "BOOL")]
    pub split_by_volume: Option<bool>,
    /// Objects whose bounds are HLOD volumes, beside those of the class HierarchicalLODVolume
    #[arg(long = "volume", value_name = "GLOB")]
    pub volumes: Vec<String>,
    /// What each new actor holds [default: batch]
    #[arg(long)]
    pub actor_per: Option<ActorPer>,
    /// The class of the new actors; objects that already have it are left
    #[arg(long, value_name = "CLASS")]
    pub actor_class: Option<String>,
    /// The class of the new components [default: plain]
    #[arg(long)]
    pub component_class: Option<ComponentClass>,
    /// What becomes of the originals [default: keep in T3D, which can hide them; otherwise remove]
    #[arg(long)]
    pub originals: Option<Originals>,
    /// Only say what would be done.
    #[arg(skip)]
    pub dry_run: bool,
    /// If given, the merge is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

/// Which batches to undo; all by default.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct UnmergeParams {
    /// Only batches with this name, mesh name or path, and those under such an object
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,
    /// Leave batches with this name, mesh name or path, and those under such an object
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Only say what would be done.
    #[arg(skip)]
    pub dry_run: bool,
    /// If given, it is refused unless the world is at this revision.
    #[arg(skip)]
    pub revision: Option<u64>,
}

/// The table `[merge]` of `levelwright.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MergeConfig {
    include: Vec<String>,
    exclude: Vec<String>,
    min_count: Option<u32>,
    max_count: Option<u32>,
    max_extent: Option<Metres>,
    pivot: Option<Pivot>,
    skip_painted: Option<bool>,
    split_by_volume: Option<bool>,
    volumes: Vec<String>,
    actor_per: Option<ActorPer>,
    actor_class: Option<String>,
    component_class: Option<ComponentClass>,
    originals: Option<Originals>,
}

impl MergeParams {
    /// These, with `config` supplying what they leave out.
    pub(super) fn over(&self, config: &MergeConfig) -> Self {
        let either = |own: &Vec<String>, usual: &Vec<String>| {
            if own.is_empty() { usual } else { own }.clone()
        };
        Self {
            include: either(&self.include, &config.include),
            // What a project never wants merged stays so, whatever else one run leaves out.
            exclude: [&self.exclude[..], &config.exclude].concat(),
            min_count: self.min_count.or(config.min_count),
            max_count: self.max_count.or(config.max_count),
            max_extent: self.max_extent.or(config.max_extent),
            pivot: self.pivot.or(config.pivot),
            skip_painted: self.skip_painted.or(config.skip_painted),
            split_by_volume: self.split_by_volume.or(config.split_by_volume),
            volumes: either(&self.volumes, &config.volumes),
            actor_per: self.actor_per.or(config.actor_per),
            actor_class: self.actor_class.clone().or(config.actor_class.clone()),
            component_class: self.component_class.or(config.component_class),
            originals: self.originals.or(config.originals),
            ..self.clone()
        }
    }

    /// `usual` has what the world and its format decide.
    pub(super) fn settings(&self, usual: merge::Settings) -> merge::Settings {
        merge::Settings {
            min_count: self.min_count.unwrap_or(usual.min_count),
            max_count: self.max_count,
            max_extent: self.max_extent.map(|metres| metres.0.into()),
            skip_painted: self.skip_painted.unwrap_or(usual.skip_painted),
            volumes: if self.split_by_volume == Some(false) { Vec::new() } else { usual.volumes },
            grouping: self.actor_per.map_or(usual.grouping, Into::into),
            actor_class: self.actor_class.clone(),
            component_class: self.component_class.map_or(usual.component_class, Into::into),
            originals: self.originals.map(Into::into),
            pivot: self.pivot.map_or(usual.pivot, Into::into),
            ..usual
        }
    }
}

/// An enum of the `merge` crate, with the spelling and help that users see.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident => $target:ident { $($(#[$help:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum $name {
            $($(#[$help])* $variant,)*
        }

        impl From<$name> for merge::$target {
            fn from(choice: $name) -> Self {
                match choice { $($name::$variant => Self::$variant,)* }
            }
        }
    };
}

choice!(
    /// Where a batch has its pivot.
    Pivot => Pivot {
        /// The mean position, at the first original's height
        Mean,
        /// The centre of the box round all that it draws
        #[value(alias = "center")]
        #[serde(alias = "center")]
        Centre,
        /// The world's origin
        Origin,
    }
);
choice!(
    /// What each new actor holds.
    ActorPer => Grouping {
        /// One batch
        Batch,
        /// All the batches in one HLOD volume, or all those in none
        Volume,
    }
);
choice!(
    /// The class of a new component.
    ComponentClass => ComponentClass {
        /// Culled as a whole
        Plain,
        /// Culled in clusters
        Hierarchical,
    }
);
choice!(
    /// What becomes of an object that has been merged.
    Originals => Originals {
        /// Only its batch has it
        Remove,
        /// It also stays in its place, drawing nothing, until the level is cooked
        Keep,
    }
);
