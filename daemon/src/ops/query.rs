//! Finds objects by name, level, class and place.

use glam::DVec3;
use levelwright_geom::{Caster, Ground, Placement, Probe};
use levelwright_world::{Atlas, Flags, Properties, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Error, Placing, Region, Session, Silent,
    finding::{self, Id},
    globs::Globs,
    survey::LandSurface,
};

const DEFAULT_LIMIT: usize = 1000;
const MOST_RESULTS: usize = 100_000;

/// Which objects to find. One must pass each condition that is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct QueryParams {
    /// Only these objects or instances.
    pub ids: Vec<String>,
    /// A glob over the name or, if it has a slash, the path.
    pub name: Option<String>,
    /// The id of the level that holds it.
    pub level: Option<u32>,
    /// Its class, or one that its class extends.
    pub is_a: Option<String>,
    /// A box that its bounds overlap. An instanced object is found by its instances.
    pub region: Option<Region>,
    /// A ray that crosses its triangles. The results come nearest first.
    pub ray: Option<Ray>,
    /// How many results to pass over.
    pub offset: usize,
    /// How many to give: 1,000 by default, and at most 100,000.
    pub limit: Option<usize>,
}

/// A half-line in the level's own coordinates.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Ray {
    /// Where it starts.
    pub origin: [f64; 3],
    /// Of any length.
    pub direction: [f64; 3],
    /// How far it goes; without end by default.
    #[serde(default)]
    pub max_distance: Option<f64>,
}

/// What a query found.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct QueryReport {
    /// The world's revision.
    pub revision: u64,
    /// How many there are, beyond the offset and limit too.
    pub total: usize,
    /// By id, or along the ray. Classes' default objects are never among them.
    pub objects: Vec<ObjectInfo>,
}

/// A placed object, or one of its instances.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectInfo {
    /// Lasts for as long as the world is open.
    pub id: String,
    /// As the user sees it.
    pub name: String,
    /// The names from its root down to it.
    pub path: String,
    /// The id of its level.
    pub level: u32,
    /// The id of its parent.
    pub parent: Option<String>,
    /// Its class.
    pub class: String,
    /// Its own, and those that its class's default object supplies.
    pub properties: Properties,
    /// The id of its mesh.
    pub mesh: Option<String>,
    /// For an instanced object, how many instances it has.
    pub instances: Option<u32>,
    /// Relative to its parent, or to its object.
    pub transform: Placing,
    /// In the world.
    pub position: [f64; 3],
    /// Whether it, or an ancestor, is not drawn.
    pub hidden: bool,
    /// Whether cooking leaves it out.
    pub editor_only: bool,
    /// Along the ray.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<f64>,
}

impl Session {
    /// Finds placed objects.
    pub fn query(&mut self, params: &QueryParams) -> Result<QueryReport, Error> {
        let (world, names) = (&self.world, Globs::new(&params.name)?);
        if let Some(class) =
            params.is_a.as_ref().filter(|class| world.classes().get(class).is_none())
        {
            return Err(Error::Invalid(format!("the class {class:?} has not been declared")));
        }
        let ray = params.ray.map(|ray| ray.probe()).transpose()?;
        let atlas = || self.atlas.get_or_init(|| Atlas::new(world));
        let mut ids = params
            .ids
            .iter()
            .map(|id| id.parse().map(|Id(target)| target))
            .collect::<Result<Vec<_>, _>>()?;
        ids.sort_unstable();
        ids.dedup();
        let mut targets: Vec<Target> = match (ray, params.region) {
            (Some(ray), _) => {
                atlas().along_ray(world, ray.origin, ray.direction.as_dvec3(), ray.far.into())
            }
            (None, Some(region)) => atlas().in_region(world, &region.bounds()),
            (None, None) if ids.is_empty() => world.placed().map(Target::from).collect(),
            (None, None) => ids.iter().copied().filter(|&target| world.holds(target)).collect(),
        };
        targets.sort_unstable();
        targets.retain(|&target @ Target { object: id, .. }| {
            (ids.is_empty()
                || [target, id.into()].iter().any(|wanted| ids.binary_search(wanted).is_ok()))
                && params
                    .level
                    .is_none_or(|level| world.level_of(id).is_some_and(|(own, _)| own.0 == level))
                && params.is_a.as_ref().is_none_or(|class| {
                    world.object(id).is_some_and(|object| world.classes().is_a(object, class))
                })
                && (names.is_empty()
                    || names
                        .find(&[&finding::label(world, id)], || finding::path(world, id))
                        .is_some())
                && params
                    .region
                    .filter(|_| ray.is_some())
                    .is_none_or(|region| region.bounds().overlaps(&world.bounds_of(target)))
        });
        let found = match ray {
            Some(ray) => self.crossed(&targets, ray)?,
            None => targets.into_iter().map(|target| (target, None)).collect(),
        };
        let page = found
            .iter()
            .skip(params.offset)
            .take(params.limit.unwrap_or(DEFAULT_LIMIT).min(MOST_RESULTS));
        let objects =
            page.filter_map(|&(target, distance)| self.object_info(target, distance)).collect();
        Ok(QueryReport { revision: self.revision, total: found.len(), objects })
    }

    /// Those of `targets` whose triangles the ray crosses, nearest first.
    fn crossed(
        &mut self,
        targets: &[Target],
        ray: Probe,
    ) -> Result<Vec<(Target, Option<f64>)>, Error> {
        self.catch_up(&Silent)?;
        let world = &self.world;
        let terrains =
            targets.iter().filter_map(|&target| Some((target, world.terrain(target.object)?)));
        let (mut targets, meshes): (Vec<Target>, Vec<_>) = targets
            .iter()
            .filter_map(|&target| Some((target, world.object(target.object)?.mesh?)))
            .unzip();
        let mut surfaces = Vec::from_iter(
            self.library.surfaces(world, &meshes).into_iter().map(LandSurface::Mesh),
        );
        for (target, terrain) in terrains {
            targets.push(target);
            surfaces.push(LandSurface::Terrain(terrain.clone().into()));
        }
        let placement = |index: u32| Placement {
            surface: index,
            transform: world.transform_of(targets[index as usize]),
            owner: None,
        };
        let ground = Ground::from_fn(surfaces, targets.len() as u32, placement);
        let mut hits = ground.cast(&[ray], &mut Caster::default()).to_vec();
        hits.sort_by(|a, b| a.placement.cmp(&b.placement).then(a.distance.total_cmp(&b.distance)));
        hits.dedup_by_key(|hit| hit.placement);
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(hits
            .iter()
            .map(|hit| (targets[hit.placement as usize], Some(hit.distance.into())))
            .collect())
    }

    fn object_info(&self, target: Target, distance: Option<f64>) -> Option<ObjectInfo> {
        let (world, id) = (&self.world, target.object);
        let (object, flags) = (world.object(id)?, world.flags_of(id));
        let instance = target
            .slot
            .zip(object.instances.as_ref())
            .map(|(slot, instances)| instances.get(slot).to_transform());
        Some(ObjectInfo {
            id: Id(target).to_string(),
            name: finding::label(world, id).into_owned(),
            path: finding::path(world, id),
            level: world.level_of(id)?.0.0,
            parent: object.parent().map(|parent| parent.0.to_string()),
            class: world.classes().name_of(object).into(),
            properties: world.classes().properties(object),
            mesh: object.mesh.map(|mesh| mesh.0.to_string()),
            instances: object
                .instances
                .as_ref()
                .filter(|_| target.slot.is_none())
                .map(|instances| instances.count()),
            transform: Placing::of(&instance.unwrap_or(object.transform)),
            position: world.transform_of(target).translation.into(),
            hidden: flags.contains(Flags::HIDDEN),
            editor_only: flags.contains(Flags::EDITOR_ONLY),
            distance,
        })
    }
}

impl Ray {
    fn probe(self) -> Result<Probe, Error> {
        let direction = DVec3::from(self.direction)
            .try_normalize()
            .ok_or_else(|| Error::Invalid("the ray's direction has no length".into()))?;
        let far = self.max_distance.map_or(f32::INFINITY, |far| far as f32);
        Ok(Probe {
            origin: self.origin.into(),
            direction: direction.as_vec3(),
            near: 0.0,
            far,
            ignore: None,
        })
    }
}
