//! Where the picture is taken from.

use glam::{DQuat, DVec3};
use levelwright_geom::Bounds;
use levelwright_render::{Lens, Object, View};
use levelwright_world::World;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Numbers, RenderParams,
    dress::{Dressed, is_under, require_matches},
    motion::{self, Motion},
    wardrobe::Wardrobe,
};
use crate::ops::{Error, finding, globs::Globs};

const SIZE: [u32; 2] = [1280, 720];
const FOV_DEGREES: f64 = 40.0;
const ORBIT_DEGREES: [f64; 2] = [35.0, 25.0];

/// A view, as the parameters that give it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CameraInfo {
    /// Where it is.
    pub eye: [f64; 3],
    /// The point in the middle of the picture.
    pub target: [f64; 3],
    /// For a camera of the level, which may be rolled: toward the top of the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<[f64; 3]>,
    /// In perspective, the horizontal field of view in degrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fov: Option<f64>,
    /// Otherwise, the width that it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ortho_width: Option<f64>,
}

pub fn choose(
    world: &World,
    wardrobe: &Wardrobe,
    motion: &Motion<'_>,
    dressed: &Dressed,
    params: &RenderParams,
) -> Result<(View, CameraInfo), Error> {
    let (size, up) = (params.size.map_or(SIZE, |size| size.0), world.space().up);
    let fov = Some(params.fov.unwrap_or(FOV_DEGREES))
        .filter(|&fov| fov > 0.0 && params.ortho_width.is_none());
    let [eye, target] = [params.eye, params.target].map(|at| at.map(|Numbers(at)| DVec3::from(at)));
    if let Some(wanted) = &params.camera {
        let (view, info) = described(of_level(world, wardrobe, motion, wanted, size)?, 1.0);
        let up = Some(view.view_from_world.matrix3.row(1).into());
        return Ok((view, CameraInfo { up, ..info }));
    }
    let top = params.up.and_then(|Numbers(top)| DVec3::from(top).try_normalize()).unwrap_or(up);
    if let (Some(eye), Some(target), Some(fov_degrees)) = (eye, target, fov) {
        // With reversed Z, a near plane this close costs no precision.
        let lens = Lens::Perspective {
            fov_degrees,
            near: eye.distance(target) * 1e-4,
            far: f64::INFINITY,
        };
        return Ok(described(
            View::looking(eye, target - eye, top, lens, size),
            eye.distance(target),
        ));
    }
    let mut subjects = subjects(world, dressed, &params.frame)?;
    let whole: Bounds = subjects.iter().copied().collect();
    let centre = target.unwrap_or(if whole.is_empty() { DVec3::ZERO } else { whole.centre() });
    if target.is_some() {
        // With its mirror image about the target, which so comes to the middle.
        let mirrored =
            |it: &Bounds| Bounds { min: 2.0 * centre - it.max, max: 2.0 * centre - it.min };
        subjects = subjects.iter().flat_map(|it| [*it, mirrored(it)]).collect();
    }
    let forward = eye.map_or_else(
        || -orbit(params.orbit.map_or(ORBIT_DEGREES, |it| it.0), up),
        |eye| centre - eye,
    );
    let mut view = View::framing(&subjects, forward, top, fov, size);
    if let Some(at) = eye.or(target.map(|at| at - forward * view.eye().distance(at))) {
        view = View::looking(at, forward, top, view.lens, size);
    }
    if let Lens::Orthographic { width, far, .. } = &mut view.lens {
        *width = params.ortho_width.unwrap_or(*width);
        let everything: Bounds = dressed
            .scene
            .bounds()
            .into_iter()
            .chain(dressed.chunks.iter().map(|(_, it)| *it))
            .collect();
        let seen = everything.transformed(&view.view_from_world);
        *far = far.max(seen.max.z * 1.01);
    }
    Ok(described(view, view.view_from_world.transform_point3(centre).z))
}

/// From the subject to the camera. A model's front faces +Z where Y is up.
pub fn orbit([around, above]: [f64; 2], up: DVec3) -> DVec3 {
    // Just short of straight down, where nothing would say which way round the picture is.
    let above = if above.abs() == 90.0 { above * (1.0 - 1e-9) } else { above };
    let turn =
        DQuat::from_rotation_y(around.to_radians()) * DQuat::from_rotation_x(-above.to_radians());
    DQuat::from_rotation_arc(DVec3::Y, up) * turn * DVec3::Z
}

pub fn described(view: View, distance: f64) -> (View, CameraInfo) {
    let target = view.view_from_world.inverse().transform_point3(DVec3::Z * distance);
    let (fov, ortho_width) = match view.lens {
        Lens::Perspective { fov_degrees, .. } => (Some(fov_degrees), None),
        Lens::Orthographic { width, .. } => (None, Some(width)),
    };
    (view, CameraInfo { eye: view.eye().into(), target: target.into(), up: None, fov, ortho_width })
}

fn of_level(
    world: &World,
    wardrobe: &Wardrobe,
    motion: &Motion<'_>,
    wanted: &str,
    size: [u32; 2],
) -> Result<View, Error> {
    let cameras = wardrobe.levels.iter().flat_map(|level| &level.cameras);
    let cameras = Vec::from_iter(cameras.filter(|camera| world.is_present(camera.object)));
    let labels = Vec::from_iter(cameras.iter().map(|camera| finding::label(world, camera.object)));
    let names =
        Vec::from_iter(labels.iter().zip(&cameras).map(|(label, camera)| [&**label, &camera.name]));
    let camera = cameras[motion::choose("camera", wanted, &names)?[0]];
    let (mut lens, aspect) = (camera.lens, f64::from(size[0]) / f64::from(size[1]));
    match &mut lens {
        Lens::Perspective { fov_degrees, .. } => {
            *fov_degrees = Lens::horizontal_fov(*fov_degrees, aspect)
        }
        Lens::Orthographic { width, .. } => *width *= aspect,
    }
    let node = motion.placed(camera.object);
    Ok(View::looking(
        node.translation,
        -node.matrix3.z_axis,
        node.matrix3.y_axis.normalize_or_zero(),
        lens,
        size,
    ))
}

/// The boxes to frame.
pub fn subjects(
    world: &World,
    dressed: &Dressed,
    patterns: &[String],
) -> Result<Vec<Bounds>, Error> {
    let globs = Globs::new(patterns)?;
    let objects = dressed.scene.objects.iter().zip(&dressed.owners);
    let objects = objects.filter(|&(_, &id)| globs.is_empty() || is_under(world, id, &globs));
    let mut subjects = Vec::from_iter(objects.map(|(object, _)| object).flat_map(Object::bounds));
    if globs.is_empty() {
        drop_backdrops(&mut subjects);
    }
    let chunks =
        dressed.chunks.iter().filter(|(id, _)| globs.is_empty() || is_under(world, *id, &globs));
    subjects.extend(chunks.map(|(_, bounds)| *bounds));
    require_matches("frame", &globs)?;
    Ok(subjects)
}

/// A sea, a sky or a plain that dwarfs all the rest of a level is not what the picture is of.
fn drop_backdrops(subjects: &mut Vec<Bounds>) {
    const MOST_BACKDROPS: usize = 3;
    const FEWEST_OTHERS: usize = 12;
    const DWARFS: f64 = 4.0;
    if subjects.len() < FEWEST_OTHERS + MOST_BACKDROPS {
        return;
    }
    let extent = |bounds: &Bounds| bounds.size().length();
    let larger_first = |a: &Bounds, b: &Bounds| extent(b).total_cmp(&extent(a));
    subjects.select_nth_unstable_by(MOST_BACKDROPS, larger_first).0.sort_by(larger_first);
    let is_dwarfed = |&count: &usize| {
        extent(&subjects[count - 1]) > DWARFS * extent(&subjects[count..].iter().copied().collect())
    };
    let backdrops = (1..=MOST_BACKDROPS).rev().find(is_dwarfed).unwrap_or(0);
    subjects.drain(..backdrops);
}
