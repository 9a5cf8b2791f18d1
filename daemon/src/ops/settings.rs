//! Settings as the operations use them: options laid over the configuration.

use std::{path::PathBuf, sync::Arc};

use levelwright_foliage::{self as foliage, Limits, Species, Stance};
use levelwright_formats::{Files, OpenOptions};
use levelwright_world::{Space, World};

use super::{
    Access, Anchor, Config, Error, FixParams, Options, config::SpeciesConfig, globs::Globs,
};

#[derive(Debug)]
pub struct Settings {
    pub config: Config,
    pub options: Options,
    pub foliage: Globs,
    pub ground: Globs,
    pub levels: Globs,
    /// One per entry of `config.species`.
    pub species: Globs,
    /// Whether the levels hold no triangles of their own, so that a lack of them is no damage.
    pub only_names_meshes: bool,
    /// Whether a level may be an asset for others to place, and so need no ground.
    pub may_be_prefab: bool,
}

/// What a plant's names make it out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Looks {
    Plant,
    Rock,
    Stump,
    /// Leaves for which no trunk was found.
    Crown,
    /// It belongs with its origin exactly on its terrain.
    Doodad,
    /// A doodad whose height was chosen by hand.
    FixedDoodad,
}

/// Half a step of height, on a tile of 2 m.
const DOODAD_TOLERANCE_M: f32 = 0.002;
/// However far a doodad's ground has gone, it is the only ground there is.
const DOODAD_REACH_M: f32 = 1e5;

/// How the plants of one species are treated.
#[derive(Clone, Debug, PartialEq)]
pub struct Treatment {
    pub species: Species,
    pub stance: Stance,
    /// Whether other plants can stand on it.
    pub is_ground: bool,
    pub is_exempt: bool,
    pub ignores_base: bool,
}

impl Settings {
    pub fn new(config: Config, options: Options) -> Result<Self, Error> {
        let either = |option: &Vec<String>, configured| {
            Globs::new(if option.is_empty() { configured } else { option.clone() }.iter())
        };
        Ok(Self {
            foliage: either(&options.foliage, config.foliage.clone())?,
            ground: either(&options.ground, config.ground.clone())?,
            levels: Globs::new(&config.levels)?,
            species: Globs::new(config.species.iter().map(|species| &species.name))?,
            config,
            options,
            only_names_meshes: false,
            may_be_prefab: false,
        })
    }

    /// Opens the levels that these settings are for.
    pub fn open(
        &mut self,
        paths: &[PathBuf],
        texts: Vec<(PathBuf, Arc<str>)>,
        access: &Access,
    ) -> Result<(World, Files), Error> {
        let options = OpenOptions {
            texts,
            confined_to: access.roots.clone(),
            meshes: self.options.meshes.clone().or(self.config.meshes.clone()),
            standard_input: self.options.standard_input.take(),
        };
        let (world, files) = Files::open_with(paths, &options)?;
        self.only_names_meshes =
            files.batching().is_some_and(|batching| batching.abilities().only_names_meshes);
        self.may_be_prefab = files.are_scenes();
        Ok((world, files))
    }

    /// How many of the world's units make a metre.
    pub fn metre(&self, space: Space) -> f32 {
        (1.0 / self.metres_per_unit(space)) as f32
    }

    pub fn metres_per_unit(&self, space: Space) -> f64 {
        self.options.units.or(self.config.units).map_or(space.metres_per_unit, |units| units.0)
    }

    /// Each pattern that must match something, with its setting and whether it has.
    pub fn pattern_usage(&self) -> impl Iterator<Item = (&'static str, &str, bool)> {
        let lists =
            [("foliage", &self.foliage), ("ground", &self.ground), ("levels", &self.levels)];
        lists.into_iter().flat_map(|(setting, globs)| {
            globs.usage().map(move |(glob, matched)| (setting, glob, matched))
        })
    }

    /// For plants under the configuration's `entry`, if any.
    pub fn treatment(&self, entry: Option<u32>, looks: Looks, metre: f32) -> Treatment {
        let own = self.entry(entry);
        let usual = own.anchor.or(self.config.anchor).unwrap_or(Anchor::Foot);
        let is_doodad = matches!(looks, Looks::Doodad | Looks::FixedDoodad);
        let anchor = if is_doodad { Anchor::Pivot } else { self.options.anchor.unwrap_or(usual) };
        // An offset means nothing under another anchor than the one that it was written for.
        let offset = own.offset.filter(|_| own.anchor.is_none_or(|own| own == anchor));
        let reach_m = if is_doodad { DOODAD_REACH_M } else { Species::default().reach_m };
        Treatment {
            species: Species {
                tolerance_m: own
                    .tolerance
                    .map(|metres| metres.0)
                    .or(is_doodad.then_some(DOODAD_TOLERANCE_M)),
                reach_m: own.reach.map_or(reach_m, |metres| metres.0),
                max_slope: own.max_slope.map(|degrees| degrees.0.to_radians()),
                checks_overhang: (self.options.overhang || self.config.overhang) && !is_doodad,
                needs_base: own.record_base == Some(true),
                is_rock: own.rock.unwrap_or(looks == Looks::Rock),
                may_stack: is_doodad,
            },
            stance: Stance {
                anchor: match anchor {
                    Anchor::Foot => foliage::Anchor::Foot,
                    Anchor::Pivot => foliage::Anchor::Pivot,
                },
                up: own.up.map(|axis| axis.vector()),
                offset: offset.map(|metres| metres.0 * metre),
            },
            is_ground: own.rock.unwrap_or(matches!(looks, Looks::Rock | Looks::Stump)),
            is_exempt: own.exempt || looks == Looks::FixedDoodad,
            ignores_base: own.record_base == Some(false),
        }
    }

    pub fn limits(&self, entry: Option<u32>, looks: Looks, params: &FixParams) -> Limits {
        let (own, shared, mut defaults) = (self.entry(entry), &self.config.fix, Limits::default());
        if looks == Looks::Doodad {
            (defaults.up_m, defaults.down_m) = (DOODAD_REACH_M, DOODAD_REACH_M);
        }
        Limits {
            up_m: params
                .max_up
                .or(own.max_up)
                .or(shared.max_up)
                .map_or(defaults.up_m, |metres| metres.0),
            down_m: params
                .max_down
                .or(own.max_down)
                .or(shared.max_down)
                .map_or(defaults.down_m, |metres| metres.0),
            align: params
                .align
                .or(own.align)
                .or(shared.align)
                .map(|degrees| degrees.0.to_radians()),
        }
    }

    fn entry(&self, entry: Option<u32>) -> SpeciesConfig {
        entry.and_then(|entry| self.config.species.get(entry as usize)).cloned().unwrap_or_default()
    }
}
