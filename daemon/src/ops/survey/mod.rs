//! Decides what in a world is foliage and what is ground, and hands both to the rules.

mod assemble;
mod flora;
mod land;
mod library;
mod roles;
mod siblings;
mod walk;

use std::sync::Arc;

pub use flora::{Flora, Stand};
pub use land::{Land, LandSurface};
use levelwright_foliage::{self as foliage, Copy, Site, Verdicts};
use levelwright_geom::parallel;
use levelwright_world::{LevelId, ObjectId, World};
pub use library::Library;

use super::{Error, Progress, Session, finding, settings::Settings};

/// A file, or a node in it that the configuration names as a sub-level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubLevel {
    pub level: LevelId,
    pub scene: u32,
    pub node: Option<ObjectId>,
}

impl SubLevel {
    pub fn name(&self, world: &World) -> Arc<str> {
        match self.node {
            Some(node) => finding::label(world, node).into(),
            None => {
                world.levels().get(self.level.0 as usize).map_or("", |level| &level.name).into()
            }
        }
    }
}

/// Scenes that are shown together: the default scene of every level, or one other scene.
#[derive(Clone)]
pub struct Stage {
    pub flora: Flora,
    pub land: Land,
    pub sub_levels: Vec<SubLevel>,
    pub copies: Vec<Copy>,
    /// Objects that could not be read, and why.
    pub unread: Vec<(ObjectId, Arc<str>)>,
    pub verdicts: Verdicts,
    pub metre: f32,
    up: glam::Vec3,
}

impl Stage {
    /// Every stage of the world, with its plants judged.
    pub fn all(
        world: &World,
        settings: &Settings,
        library: &mut Library,
        progress: &dyn Progress,
    ) -> Result<Vec<Self>, Error> {
        let stages = walk::casts(world)
            .into_iter()
            .map(|cast| Self::new(world, &cast, settings, library, progress));
        stages.collect()
    }

    fn new(
        world: &World,
        cast: &walk::Cast,
        settings: &Settings,
        library: &mut Library,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (metre, up) = (settings.metre(world.space()), world.space().up);
        let (visits, sub_levels) = walk::visit(world, cast, settings);
        if visits.iter().map(walk::Visit::placed).sum::<u64>() > Session::MOST_PLACED {
            return Err(Error::TooLarge);
        }
        let roles = roles::assign(&visits, settings, up);
        let groups = assemble::plants(&visits, &roles, up);
        let flora = Flora::new(world, &visits, &roles, &groups, settings, library);
        let (copies, mut land) = parallel::join(
            || foliage::duplicates(&flora, metre),
            || Land::new(&visits, &roles, &groups, &flora, settings, library),
        );
        let mut flora = flora;
        land.share_owners(world, &flora, &copies);
        flora.share_owners(&copies);
        let unread = visits
            .iter()
            .filter(|visit| visit.is_new)
            .filter_map(|visit| Some((visit.id, visit.unread()?.into())));
        let mut stage = Self {
            flora,
            land,
            sub_levels,
            copies,
            unread: unread.collect(),
            verdicts: Verdicts::default(),
            metre,
            up: up.as_vec3(),
        };

        progress.begin("checking", foliage::Plants::count(&stage.flora).into());
        stage.verdicts =
            foliage::check(&stage.site(), &stage.flora, &|done| progress.advance(done as u64))?;
        Ok(stage)
    }

    pub fn site(&self) -> Site<'_, LandSurface> {
        Site {
            ground: &self.land.ground,
            supports: &self.land,
            unread: &self.land.unread,
            up: self.up,
            metre: self.metre,
        }
    }
}
