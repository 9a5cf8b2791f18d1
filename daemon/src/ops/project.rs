//! Sorts the files that a user names into worlds.

use std::path::{Path, PathBuf};

use super::{Access, Config, Error};

/// Files that are opened together.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldPlan {
    /// The files that the user named. Only these are reported on or changed.
    pub named: Vec<PathBuf>,
    /// Other sub-levels that the configuration joins to them.
    pub neighbours: Vec<PathBuf>,
    /// The configuration that applies, and where it is.
    pub config: Option<(PathBuf, Config)>,
}

/// One world for all `levels` if `joined`; otherwise one each, unless a configuration joins them.
pub fn plan_worlds(
    levels: &[PathBuf],
    joined: bool,
    access: &Access,
) -> Result<Vec<WorldPlan>, Error> {
    let mut plans: Vec<WorldPlan> = Vec::new();
    let mut seen = hashbrown::HashSet::new();
    for level in levels.iter().filter(|level| seen.insert(identity(level))) {
        access.permit(level)?;
        let is_level = |other: &PathBuf| identity(other) == identity(level);
        let awaiting = plans.iter_mut().find(|plan| joined || plan.neighbours.iter().any(is_level));
        if let Some(plan) = awaiting {
            plan.neighbours.retain(|other| !is_level(other));
            plan.named.push(level.clone());
            continue;
        }
        let config = config_for(level, access)?;
        let world = config
            .as_ref()
            .map(|(_, config)| &config.world)
            .filter(|world| world.iter().any(is_level));
        let neighbours =
            world.into_iter().flatten().filter(|other| !is_level(other)).cloned().collect();
        plans.push(WorldPlan { named: vec![level.clone()], neighbours, config });
    }
    Ok(plans)
}

/// The configuration that applies to a level, and where it is.
pub fn config_for(level: &Path, access: &Access) -> Result<Option<(PathBuf, Config)>, Error> {
    let path = Config::find(level).filter(|path| access.permit(path).is_ok());
    path.map(|path| Config::read(&path).map(|config| (path, config))).transpose()
}

/// The same for every spelling of one existing file, and for a map and its folder.
pub fn identity(path: &Path) -> PathBuf {
    dunce::canonicalize(levelwright_formats::level_file(path)).unwrap_or_else(|_| path.into())
}
