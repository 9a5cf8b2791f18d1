//! Decides what in a world is foliage and what is ground, and hands both to the rules.

mod assemble;
mod flora;
mod ground;
mod groups;
mod land;
mod library;
mod patch;
mod roles;
mod siblings;
mod stand;
mod surface;
mod walk;

use std::sync::Arc;

pub use flora::Flora;
pub use land::Land;
use levelwright_foliage::{self as foliage, Copy, Plants, Site, Verdicts};
use levelwright_geom::parallel;
use levelwright_world::{Instances, LevelId, ObjectId, World};
pub use library::Library;
use patch::Leeway;
pub use patch::{Changed, Replanting, Setting};
pub use stand::Stand;
pub use surface::LandSurface;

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
    /// Objects that could not be read, and why.
    pub unread: Vec<(ObjectId, Arc<str>)>,
    /// Whether it is a plant for other levels to place, which is judged there.
    pub is_prefab: bool,
    pub metre: f32,
    up: glam::Vec3,
    leeway: Leeway,
}

/// A stage with what is wrong with all its plants, or with those that are of interest.
#[derive(Clone)]
pub struct Judged {
    pub stage: Arc<Stage>,
    pub verdicts: Verdicts,
    pub copies: Vec<Copy>,
}

impl Stage {
    /// Every stage of the world. Their ground is not indexed yet.
    pub fn survey(
        world: &World,
        settings: &Settings,
        library: &mut Library,
    ) -> Result<Vec<Self>, Error> {
        let stages = walk::casts(world)
            .into_iter()
            .map(|cast| Self::new(world, &cast, settings, library))
            .collect();
        library.forget_unused_shapes();
        stages
    }

    fn new(
        world: &World,
        cast: &walk::Cast,
        settings: &Settings,
        library: &mut Library,
    ) -> Result<Self, Error> {
        let (metre, up) = (settings.metre(world.space()), world.space().up);
        let (mut visits, mut sub_levels) = walk::visit(world, cast, settings);
        if visits.iter().map(walk::Visit::placed).sum::<u64>() > Session::MOST_PLACED {
            return Err(Error::TooLarge);
        }
        let (roles, width_margin) = roles::assign(&visits, settings, up);
        let common_level = groups::mark_sub_levels(&mut visits, &roles, &mut sub_levels, up);
        let (groups, neighbours) = assemble::plants(&visits, &roles, up);
        let mut flora = Flora::new(world, &visits, &roles, &groups, settings, library);
        let mut land = Land::new(&visits, &roles, &groups, &flora, settings);
        land.common_level = common_level;
        // One plant, with no ground but what it carries.
        let is_prefab = settings.may_be_prefab
            && matches!(&flora.stands[..], [only] if only.instances.is_none())
            && land.unread.is_empty()
            && land.pieces.iter().all(|piece| {
                world.lineage(piece.object).any(|(id, _)| flora.stands[0].movers.contains(&id))
            });
        flora.stands.iter_mut().filter(|_| is_prefab).for_each(|only| only.is_judged = false);
        let leeway = Leeway::new(&visits, &roles, &groups, neighbours, width_margin);
        // An asset that is missing is one fault, however often it is placed.
        let mut told = hashbrown::HashSet::new();
        let unread = visits
            .iter()
            .filter(|visit| visit.is_new)
            .filter_map(|visit| Some((visit.id, visit.unread()?)))
            .filter(|(_, reason)| !settings.only_names_meshes || told.insert(*reason))
            .map(|(id, reason)| (id, reason.into()));
        Ok(Self {
            flora,
            land,
            sub_levels,
            unread: unread.collect(),
            is_prefab,
            metre,
            up: up.as_vec3(),
            leeway,
        })
    }

    /// Indexes the ground and judges every plant.
    pub fn judge(
        mut self,
        world: &World,
        library: &mut Library,
        progress: &dyn Progress,
    ) -> Result<Judged, Error> {
        let Self { flora, land, metre, .. } = &mut self;
        let (copies, ()) = parallel::join(
            || foliage::duplicates(flora, *metre),
            || land.index(world, flora, library),
        );
        flora.share_owners(copies.iter().copied());
        land.renew_rocks(flora, copies.iter().map(|copy| copy.plant));

        progress.begin("checking", self.flora.count().into());
        let verdicts =
            foliage::check(&self.site(), &self.flora, &|done| progress.advance(done as u64))?;
        Ok(Judged { stage: Arc::new(self), verdicts, copies })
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

/// The slots, perhaps repeated, in which two arrays differ; `None` if only one object has any.
fn changed_slots(new: &Option<Arc<Instances>>, old: &Option<Arc<Instances>>) -> Option<Vec<u32>> {
    match (new, old) {
        (Some(new), Some(old)) if !Arc::ptr_eq(new, old) => Some(new.differences(old).collect()),
        (Some(_), Some(_)) | (None, None) => Some(Vec::new()),
        _ => None,
    }
}
