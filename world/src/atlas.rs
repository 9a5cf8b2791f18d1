use bvh::{
    aabb::{Aabb, Bounded, IntersectsAabb},
    bounding_hierarchy::BHShape,
    bvh::Bvh,
};
use glam::DVec3;
use levelwright_geom::Bounds;

use crate::{ObjectId, Target, World};

/// Finds a world's objects and instances by place. It is of one moment: build another after an edit.
#[derive(Debug)]
pub struct Atlas {
    tree: Bvh<f64, 3>,
    entries: Vec<Entry>,
    /// These are searched one instance at a time, which is quicker than building a tree over them.
    instanced: Vec<ObjectId>,
}

#[derive(Debug)]
struct Entry {
    object: ObjectId,
    bounds: Bounds,
    node: usize,
}

impl Atlas {
    /// Indexes what is placed. An object with no mesh that could be read counts as a point.
    pub fn new(world: &World) -> Self {
        let is_instanced =
            |id: &ObjectId| world.object(*id).is_some_and(|object| object.instances.is_some());
        let (instanced, single): (Vec<_>, Vec<_>) = world.placed().partition(is_instanced);
        let entry = |object: ObjectId| Entry {
            object,
            bounds: local_bounds(world, object).transformed(&world.transform_of(object.into())),
            node: 0,
        };
        // The builder panics on a box that is not finite, or whose area overflows.
        let is_tame = |entry: &Entry| {
            entry.bounds.is_finite()
                && entry.bounds.min.abs().max(entry.bounds.max.abs()).max_element() < 1e100
        };
        let mut entries: Vec<Entry> = single.into_iter().map(entry).filter(is_tame).collect();
        Self { tree: Bvh::build(&mut entries), entries, instanced }
    }

    /// What has bounds that overlap `region`, ascending. `world` is the one that was indexed.
    pub fn in_region(&self, world: &World, region: &Bounds) -> Vec<Target> {
        self.find(world, Test(|bounds: &Bounds| bounds.overlaps(region)))
    }

    /// What has bounds that the ray passes through within `reach` lengths of `direction`, ascending.
    pub fn along_ray(
        &self,
        world: &World,
        origin: DVec3,
        direction: DVec3,
        reach: f64,
    ) -> Vec<Target> {
        let inverse = direction.recip().clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
        self.find(
            world,
            Test(|bounds: &Bounds| {
                let bounds = bounds.grown(1e-9);
                let (low, high) =
                    ((bounds.min - origin) * inverse, (bounds.max - origin) * inverse);
                low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(reach)
            }),
        )
    }

    fn find(&self, world: &World, test: Test<impl Fn(&Bounds) -> bool>) -> Vec<Target> {
        // `traverse`, since the iterator's stack overflows on a row of fence posts.
        let single = if self.entries.is_empty() {
            Vec::new()
        } else {
            self.tree.traverse(&test, &self.entries)
        };
        let mut found: Vec<Target> = single
            .into_iter()
            .filter(|entry| test.0(&entry.bounds))
            .map(|entry| entry.object.into())
            .collect();
        for &object in &self.instanced {
            let Some(instances) = world.object(object).and_then(|object| object.instances.as_ref())
            else {
                continue;
            };
            let (local, transform) =
                (local_bounds(world, object), world.transform_of(object.into()));
            let passes = |&slot: &u32| {
                test.0(&local.transformed(&(transform * instances.get(slot).to_affine())))
            };
            found.extend(
                instances.present().filter(passes).map(|slot| Target { object, slot: Some(slot) }),
            );
        }
        found.sort_unstable();
        found
    }
}

fn local_bounds(world: &World, object: ObjectId) -> Bounds {
    if let Some(terrain) = world.terrain(object) {
        return terrain.bounds_of(terrain.tiles());
    }
    let mesh = world.object(object).and_then(|object| world.mesh(object.mesh?));
    mesh.map(|mesh| mesh.bounds).filter(Bounds::is_finite).unwrap_or(Bounds::at(DVec3::ZERO))
}

struct Test<F>(F);

impl<F: Fn(&Bounds) -> bool> IntersectsAabb<f64, 3> for Test<F> {
    fn intersects_aabb(&self, aabb: &Aabb<f64, 3>) -> bool {
        let corner = |point: &nalgebra::Point3<f64>| DVec3::new(point.x, point.y, point.z);
        self.0(&Bounds { min: corner(&aabb.min), max: corner(&aabb.max) })
    }
}

impl Bounded<f64, 3> for Entry {
    fn aabb(&self) -> Aabb<f64, 3> {
        Aabb::with_bounds(self.bounds.min.to_array().into(), self.bounds.max.to_array().into())
    }
}

impl BHShape<f64, 3> for Entry {
    fn set_bh_node_index(&mut self, node: usize) {
        self.node = node;
    }

    fn bh_node_index(&self) -> usize {
        self.node
    }
}
