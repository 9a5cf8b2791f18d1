//! What is under the pointer.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use levelwright_render::{Settings, View, Window};
use levelwright_world::{Target, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    super::{STUDIO, Studio},
    Viewport,
};
use crate::ops::{Error, Numbers, QueryParams, Ray, Session, finding::Id};

/// How many points from the middle of a mark still pick it, whatever is in front.
const MARK_REACH: f64 = 6.0;
const RING_POINTS: u32 = 64;

/// Where to look.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PickParams {
    /// The view, which must have drawn a frame.
    pub view: String,
    /// A point of it; by default its middle.
    pub at: Option<Numbers<2>>,
    /// Look only for tile terrain, and outline a brush with this radius in tiles.
    pub brush: Option<f64>,
    /// Whether that brush is square.
    pub square: bool,
}

/// What is at a point of a view.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Hit {
    /// The object or instance. A part of a plant that is marked stands for the whole.
    pub id: String,
    /// On terrain, the place in the map's own space, as brushes take it, and its height.
    pub ground: Option<[f64; 3]>,
    /// The points of the brush's rim as it lies on the ground.
    pub ring: Vec<[f64; 2]>,
}

impl Viewport {
    /// Finds what the latest frame shows at a point.
    pub fn pick(
        &mut self,
        session: &mut Session,
        params: &PickParams,
    ) -> Result<Option<Hit>, Error> {
        let rig =
            self.rig.ok_or_else(|| Error::Invalid("the view has drawn no frame yet".into()))?;
        let view = rig.view(self.wishes.size);
        let at = params.at.map_or(view.screen().rect().centre(), |at| at.0.into());
        if params.brush.is_none()
            && let Some(target) = self.target_at(session, &view, at).inspect_err(Studio::recover)?
        {
            return Ok(Some(Hit { id: Id(target).to_string(), ..Hit::default() }));
        }
        let maps = Vec::from_iter(session.world.terrains().map(|(id, _)| id.0.to_string()));
        if maps.is_empty() {
            return Ok(None);
        }
        let surface = surface_at(session, &view, at, maps)?;
        Ok(surface.and_then(|(target, point)| on_map(&session.world, &view, target, point, params)))
    }

    fn target_at(
        &mut self,
        session: &Session,
        view: &View,
        at: DVec2,
    ) -> Result<Option<Target>, Error> {
        let spots =
            self.overlays[0].spots.iter().map(|(spot, target)| (spot.distance(at), *target));
        let nearest = spots.filter(|spot| spot.0 <= MARK_REACH).min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, target)) = nearest {
            return Ok(Some(target));
        }
        let pixel = at.floor();
        let (Some(cast), Some(window)) =
            (&self.cast, Window::between(pixel, pixel + 1.0, view.size))
        else {
            return Ok(None);
        };
        let (world, mut studio) = (&session.world, STUDIO.lock());
        let (renderer, wardrobe) = studio.ready_for(&session.files, world)?;
        wardrobe.terrain.follow(world, &session.files, &self.drawing(session)?.art)?;
        let settings = Settings { window: Some(window), ..Settings::default() };
        let ids =
            renderer.ids(&cast.dressed.scene, view, &settings, &mut wardrobe.terrain.layers())?;
        let part = ids.at(window.at).and_then(|pick| cast.dressed.target_of(world, pick));
        let findings = self.marks[0].as_deref().unwrap_or_default();
        let marked = |target: Target| Some(findings.iter().find(|it| it.target == target)?.whole);
        Ok(part.map(|part| {
            let wholes = world.lineage(part.object).map(|(id, _)| id.into());
            [part].into_iter().chain(wholes).find_map(marked).unwrap_or(part)
        }))
    }
}

/// The nearest visible one at a point of the view: among `ids`, if there are any.
pub fn surface_at(
    session: &mut Session,
    view: &View,
    at: DVec2,
    ids: Vec<String>,
) -> Result<Option<(Target, DVec3)>, Error> {
    let Some(line) = view.screen().sight_line(at) else { return Ok(None) };
    let found = crossed(session, line.origin, line.direction, None, ids)?;
    Ok(found.first().map(|&(target, distance)| (target, line.origin + line.direction * distance)))
}

/// The first few visible things along a ray, each with its distance.
pub fn crossed(
    session: &mut Session,
    origin: DVec3,
    direction: DVec3,
    max_distance: Option<f64>,
    ids: Vec<String>,
) -> Result<Vec<(Target, f64)>, Error> {
    let ray = Some(Ray { origin: origin.into(), direction: direction.into(), max_distance });
    let found =
        session.query(&QueryParams { ids, ray, limit: Some(16), ..QueryParams::default() })?;
    let visible = found.objects.into_iter().filter(|it| !it.hidden && !it.editor_only);
    visible.map(|it| Ok((it.id.parse::<Id>()?.0, it.distance.unwrap_or(0.0)))).collect()
}

fn on_map(
    world: &World,
    view: &View,
    map: Target,
    point: DVec3,
    params: &PickParams,
) -> Option<Hit> {
    let (terrain, placed, screen) =
        (world.terrain(map.object)?, world.transform_of(map), view.screen());
    let ground = placed.inverse().transform_point3(point);
    let ring = params.brush.into_iter().flat_map(|radius| {
        (0..RING_POINTS).filter_map(move |step| {
            let way = DVec2::from_angle(TAU * f64::from(step) / f64::from(RING_POINTS));
            let way = if params.square { way / way.abs().max_element() } else { way };
            let place = ground.truncate() + way * radius.max(0.5) * terrain.layout().tile_size;
            screen.pixel(placed.transform_point3(place.extend(terrain.height_at(place))))
        })
    });
    let ring = ring.filter(|point| point.is_finite()).map(Into::into).collect();
    Some(Hit { id: Id(map).to_string(), ground: Some(ground.into()), ring })
}
