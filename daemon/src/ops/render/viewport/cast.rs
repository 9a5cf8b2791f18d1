//! The world as a view draws it, and how that differs from one moment to the next.

use std::sync::Arc;

use glam::{DAffine3, DVec2};
use levelwright_geom::Bounds;
use levelwright_render::{Object, Scene, View, Window};
use levelwright_terrain::{Rect, Terrain};

use super::{
    super::{RenderReport, dress::Dressed, motion::Motion, wardrobe::Wardrobe},
    batches,
    wire::{About, Animation},
};
use crate::ops::{Error, RenderParams, Session};

/// Room for the samples and the derivatives of the pixels along an edge.
const MARGIN_PIXELS: f64 = 3.0;

pub struct Cast {
    pub dressed: Dressed,
    /// What stands still and what moves, if they are drawn apart.
    parts: Option<[Scene; 2]>,
    terrains: Vec<(DAffine3, Terrain)>,
    pub about: About,
    /// Whether the world or the time has moved on.
    pub is_old: bool,
}

impl Cast {
    pub fn new(
        session: &Session,
        wardrobe: &mut Wardrobe,
        params: &RenderParams,
        shows_batches: bool,
        parts_motion: bool,
    ) -> Result<Self, Error> {
        let (world, files, mut report) = (&session.world, &session.files, RenderReport::default());
        let motion = Motion::new(world, files, wardrobe, params, &mut report)?;
        let mut dressed = Dressed::new(world, files, wardrobe, &motion, params, &mut report)?;
        let animations = Vec::from_iter(wardrobe.animations()).into_iter();
        let about = About {
            animations: Vec::from_iter(animations.map(|(id, name)| Animation {
                name,
                seconds: wardrobe.clip(files, id).0.duration(),
            })),
            passes: RenderParams::default().over(&session.settings.config.render)?.passes().into(),
            materials: report.materials,
            batches: if shows_batches {
                batches::tint(&mut dressed, world)
            } else {
                Default::default()
            },
            warnings: report.warnings,
            ..About::default()
        };
        let terrains = world.terrains().map(|(id, it)| (world.transform_of(id.into()), it.clone()));
        let parts = parts_motion.then(|| parted(&dressed)).flatten();
        Ok(Self { dressed, parts, terrains: terrains.collect(), about, is_old: false })
    }

    /// What the scene layer shows.
    pub fn still(&self) -> &Scene {
        self.parts.as_ref().map_or(&self.dressed.scene, |[still, _]| still)
    }

    /// What the motion layer shows.
    pub fn moving(&self) -> Option<&Scene> {
        self.parts.as_ref().map(|[_, moving]| moving)
    }

    /// Round all that differs in the scene layer of an earlier cast with the same look.
    pub fn damage_since(&self, old: &Self) -> Bounds {
        let [ours, theirs] = [self, old].map(Self::still);
        if self.terrains.len() != old.terrains.len()
            || self.parts.is_some() != old.parts.is_some()
            || self.about.batches != old.about.batches
            || ours.bones != theirs.bones
            || ours.objects.iter().any(follows_time)
            || !ours
                .colliders
                .iter()
                .map(|it| it.transform)
                .eq(theirs.colliders.iter().map(|it| it.transform))
        {
            return Bounds::EVERYWHERE;
        }
        let terrains = self.terrains.iter().zip(&old.terrains).map(|(a, b)| terrain_damage(a, b));
        terrains.chain([damage(&ours.objects, &theirs.objects)]).collect()
    }
}

fn follows_time(object: &Object) -> bool {
    let passes = object.mesh.passes.iter().filter(|pass| pass.enabled);
    passes.filter_map(|pass| pass.shader.as_ref()).any(|shader| shader.contains("time"))
}

fn parted(Dressed { scene, are_moving, .. }: &Dressed) -> Option<[Scene; 2]> {
    let [mut still, mut moving] = [(); 2].map(|()| Scene::default());
    for (object, &is_moving) in scene.objects.iter().zip(are_moving) {
        let part = if is_moving || follows_time(object) { &mut moving } else { &mut still };
        part.objects.push(object.clone());
    }
    (moving.bones, moving.colliders) = (scene.bones.clone(), scene.colliders.clone());
    (!moving.objects.is_empty()).then_some([still, moving])
}

/// Round the copies that differ between two lists of objects, as they are in both.
pub fn damage(ours: &[Object], theirs: &[Object]) -> Bounds {
    if ours.len() != theirs.len() {
        return Bounds::EVERYWHERE;
    }
    let shape = |object: &Object| object.mesh.lods.first().map(|lod| Arc::as_ptr(&lod.shape));
    let of_pair = |(a, b): (&Object, &Object)| {
        let is_alike = shape(a) == shape(b) && a.transform == b.transform && a.pose == b.pose;
        match (&a.instances, &b.instances) {
            (None, None) if is_alike => Bounds::EMPTY,
            (Some(new), Some(old)) if is_alike && Arc::ptr_eq(new, old) => Bounds::EMPTY,
            (Some(new), Some(old)) if is_alike && new.len() == old.len() => {
                let moved = new.iter().zip(&**old).filter(|(new, old)| new != old);
                let instances = Some(moved.flat_map(|(new, old)| [*new, *old]).collect());
                Object { instances, ..a.clone() }.bounds().collect()
            }
            _ => a.bounds().chain(b.bounds()).collect(),
        }
    };
    ours.iter().zip(theirs).map(of_pair).collect()
}

fn terrain_damage((placed, new): &(DAffine3, Terrain), old: &(DAffine3, Terrain)) -> Bounds {
    if (placed, new.layout(), new.settings()) != (&old.0, old.1.layout(), old.1.settings()) {
        return Bounds::EVERYWHERE;
    }
    let changed = new.differences(&old.1);
    if changed.is_empty() {
        return Bounds::EMPTY;
    }
    // A corner's height turns its neighbours' normals, which light the tiles beyond them.
    let (corners, layout) =
        (Rect::around(changed).grown(2, 2).intersection(new.corners()), new.layout());
    let points = corners.spots().flat_map(|spot| {
        let heights =
            [new, &old.1].map(|it| f64::from(it.corner(spot).elevation()) * layout.step());
        heights.map(|height| Bounds::at(layout.to_world(spot.position()).extend(height)))
    });
    points.collect::<Bounds>().transformed(placed)
}

/// The pixels that can show something within `bounds`, if any can.
pub fn window_round(bounds: &Bounds, view: &View) -> Option<Window> {
    let (screen, whole) = (view.screen(), Some(Window::whole(view.size)));
    let (mut min, mut max) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
    for bits in 0..8 {
        let corner = glam::DVec3::select(
            [1, 2, 4].map(|bit| bits & bit != 0).into(),
            bounds.max,
            bounds.min,
        );
        let Some(pixel) = screen.pixel(corner).filter(|it| it.is_finite()) else { return whole };
        (min, max) = (min.min(pixel), max.max(pixel));
    }
    Window::between(min - MARGIN_PIXELS, max + MARGIN_PIXELS, view.size)
}
