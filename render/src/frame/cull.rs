//! Finds what is in view, chooses its level of detail, and groups what can share a draw call.

use std::{f32::consts::PI, ptr};

use glam::{Affine3A, DAffine3, DVec3, Vec3A};
use hashbrown::HashMap;
use levelwright_geom::{Aabb, camera::Frustum, parallel};

use super::Pick;
use crate::{Lod, Object, Pose, Settings, View, Width, Window, shape::transformed};

/// Copies per job.
const STEP: usize = 2048;
/// How many widths an outline's sharpest corner sticks out; see the shader.
const MITRE_LIMIT: f32 = 2.5;
/// What covers this much of the picture, such as the ground, is outside any limit on triangles.
const ALWAYS_KEPT: f32 = 0.125;

/// Copies that differ only in place and pose.
pub(crate) struct Batch<'a> {
    /// The first of them, which stands for all.
    pub object: &'a Object,
    pub lod: &'a Lod,
    pub is_mirrored: bool,
    /// Nearest first.
    pub copies: Vec<Placed<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub view_from_local: Affine3A,
    pub pose: Option<&'a Pose>,
    /// Of its middle, and never negative.
    pub depth: f32,
    pub pick: Pick,
    /// The share of the picture that it covers.
    coverage: f32,
    lod: u32,
    is_mirrored: bool,
}

impl Batch<'_> {
    pub fn is_posed(&self) -> bool {
        self.object.pose.is_some()
    }
}

struct Culler {
    view_from_world: DAffine3,
    /// Whether the world is, as Unreal's, so that triangles wind the other way on the screen.
    is_left_handed: bool,
    /// In view space.
    frustum: Frustum,
    focal_length: f32,
    is_perspective: bool,
    area: f32,
    max_distance: f32,
    pixel_scale: f32,
}

/// In the order of their first objects.
pub(crate) fn batches<'a>(
    objects: &'a [Object],
    view: &View,
    settings: &Settings,
) -> Vec<Batch<'a>> {
    let window = settings.window.unwrap_or(Window::whole(view.size));
    let culler = Culler {
        view_from_world: view.view_from_world,
        is_left_handed: view.view_from_world.matrix3.determinant() > 0.0,
        frustum: Frustum::new(&(window.magnification(view.size) * view.projection())),
        focal_length: view.focal_length(),
        is_perspective: view.is_perspective(),
        area: view.size[0] as f32 * view.size[1] as f32,
        max_distance: settings.max_distance,
        pixel_scale: settings.pixel_scale,
    };
    let mut seen = parallel::map_ranges(objects.len(), STEP / 16, |range| {
        let mut seen = Vec::new();
        range.for_each(|index| culler.cull(&objects[index], index as u32, &mut seen));
        seen
    });
    if let Some(most_triangles) = settings.most_triangles {
        thin(&mut seen, objects, most_triangles);
    }
    let (mut batches, mut numbers) = (Vec::<Batch<'a>>::new(), HashMap::new());
    let likeness = |copy: &Placed<'_>| (copy.pick.object, copy.lod, copy.is_mirrored);
    for run in seen.iter().flat_map(|seen| seen.chunk_by(|a, b| likeness(a) == likeness(b))) {
        let (object, is_mirrored) = (&objects[run[0].pick.object as usize], run[0].is_mirrored);
        let lod = &object.mesh.lods[run[0].lod as usize];
        let overrides = object.overrides.as_deref().map(ptr::from_ref);
        let key = (ptr::from_ref(lod), overrides, is_mirrored, object.pose.is_some());
        let number = *numbers.entry(key).or_insert_with(|| {
            batches.push(Batch { object, lod, is_mirrored, copies: Vec::new() });
            batches.len() - 1
        });
        batches[number].copies.extend_from_slice(run);
    }
    for batch in &mut batches {
        // The bits of positive numbers are in their order.
        batch.copies.sort_by_cached_key(|copy| copy.depth.to_bits());
    }
    batches
}

/// Keeps the largest on the screen, as many as have `most_triangles` between them.
fn thin(seen: &mut [Vec<Placed<'_>>], objects: &[Object], most_triangles: u64) {
    // The high bits of a positive number go with its logarithm.
    let class = |copy: &Placed<'_>| (copy.coverage.min(ALWAYS_KEPT).to_bits() >> 19) as usize;
    let largest = (ALWAYS_KEPT.to_bits() >> 19) as usize;
    let mut triangles = vec![0; largest + 1];
    for copy in seen.iter().flatten() {
        let shape = &objects[copy.pick.object as usize].mesh.lods[copy.lod as usize].shape;
        triangles[class(copy)] += shape.indices.len() as u64 / 3;
    }
    let mut sum = 0;
    let first_too_many = triangles[..largest].iter().rposition(|own| {
        sum += own;
        sum > most_triangles
    });
    if let Some(too_small) = first_too_many {
        seen.iter_mut().for_each(|seen| seen.retain(|copy| class(copy) > too_small));
    }
}

impl Culler {
    fn cull<'a>(&self, object: &'a Object, index: u32, seen: &mut Vec<Placed<'a>>) {
        let (mesh, pose) = (&*object.mesh, object.pose.as_deref());
        let Some(finest) = mesh.lods.first() else { return };
        let bounds_of =
            |lod: &Lod| pose.map_or(lod.shape.bounds(), |pose| lod.shape.loose_bounds(pose));
        let bounds: Aabb = mesh.lods.iter().map(bounds_of).collect();
        let (centre, radius) = match mesh.gauge {
            Some(sphere) => (sphere.centre.into(), sphere.radius),
            None if mesh.lods.len() == 1 => sphere_round(&bounds),
            None => sphere_round(&bounds_of(finest)),
        };
        let (mut pixels, mut units) = (0.0f32, 0.0f32);
        for pass in mesh.all_passes(object.overrides.as_deref()).filter(|pass| pass.enabled) {
            match pass.outline.map(|outline| outline.width) {
                Some(Width::Pixels(width)) => pixels = pixels.max(width * self.pixel_scale),
                Some(Width::World(width)) => units = units.max(width),
                None => {}
            }
        }
        let is_inside_out = pose.is_some_and(|pose| finest.shape.is_mirrored_by(pose))
            ^ (object.transform.matrix3.determinant() < 0.0)
            ^ self.is_left_handed;
        let view_from_object = self.view_from_world * object.transform;
        let (axes, placements) = (view_from_object.as_affine3a().matrix3, object.placements());
        let place = |instance: usize| {
            let placement = &placements[instance];
            // In double precision, since both the camera and the instance may be far out.
            let origin = view_from_object.transform_point3(placement.translation.as_dvec3());
            let view_from_local =
                Affine3A { matrix3: axes * placement.matrix3, translation: origin.as_vec3a() };
            let seen = transformed(&bounds, &view_from_local);
            let margin = MITRE_LIMIT * (units + pixels / self.pixels_per_unit(seen.max.z));
            let distance = Vec3A::ZERO.max(seen.min).min(seen.max).length();
            if !self.frustum.may_see_bounds(&seen.grown(margin).to_bounds(DVec3::ZERO))
                || distance > self.max_distance.min(object.max_distance)
            {
                return None;
            }
            let coverage = self.coverage(&view_from_local, centre, radius);
            let lod = mesh.lods.iter().position(|lod| coverage >= lod.min_coverage)?;
            (!mesh.lods[lod].sections.is_empty()).then(|| Placed {
                view_from_local,
                pose,
                depth: seen.centre().z.max(f32::MIN_POSITIVE),
                pick: Pick { object: index, instance: instance as u32 },
                coverage,
                lod: lod as u32,
                is_mirrored: is_inside_out != (placement.matrix3.determinant() < 0.0),
            })
        };
        if placements.len() <= STEP {
            return seen.extend((0..placements.len()).filter_map(place));
        }
        let parts = parallel::map_ranges(placements.len(), STEP, |range| {
            Vec::from_iter(range.filter_map(place))
        });
        parts.iter().for_each(|part| seen.extend_from_slice(part));
    }

    fn pixels_per_unit(&self, depth: f32) -> f32 {
        if self.is_perspective { self.focal_length / depth.max(1e-20) } else { self.focal_length }
    }

    /// The share of the picture that a sphere covers. It goes by distance rather than depth, so that
    /// turning the camera changes no level of detail.
    fn coverage(&self, view_from_local: &Affine3A, centre: Vec3A, radius: f32) -> f32 {
        let axes = view_from_local.matrix3;
        let scale = [axes.x_axis, axes.y_axis, axes.z_axis].map(Vec3A::length_squared);
        let reach =
            radius * self.pixels_per_unit(view_from_local.transform_point3a(centre).length());
        (PI * reach * reach * Vec3A::from(scale).max_element() / self.area).max(0.0)
    }
}

fn sphere_round(bounds: &Aabb) -> (Vec3A, f32) {
    (bounds.centre(), bounds.min.distance(bounds.max) / 2.0)
}
