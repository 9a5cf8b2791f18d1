//! The ground probe beside Embree, on the same rays and threads.

use std::time::Instant;

use anyhow::ensure;
use glam::{DAffine3, Vec3};
use levelwright_bench::workloads::Workload;
use levelwright_geom::{Ground, PlaceOrder, Placement, Probe, SortScratch, TriangleMesh, parallel};

use crate::embree::{Embree, Mode, Quality, Ray, Scene};

const REACH_M: f32 = 10.0;
const CONTACT_M: f32 = 0.05;

/// Milliseconds, each the least of all rounds.
#[derive(Clone, Copy)]
pub struct Times {
    pub build: f64,
    pub probes: f64,
}

impl Times {
    pub const NONE: Self = Self { build: f64::INFINITY, probes: f64::INFINITY };

    pub fn total(self) -> f64 {
        self.build + self.probes
    }

    pub fn keep_least(&mut self, build: f64, probes: f64) {
        *self = Self { build: self.build.min(build), probes: self.probes.min(probes) };
    }
}

pub struct Comparison {
    pub ours: Times,
    /// Embree's settings with the least build plus probes.
    pub embree: (Times, String),
    /// Embree's settings with the least time for probes.
    pub embree_probes: (Times, String),
    /// Embree with its default build quality, and otherwise its best settings.
    pub embree_default: (Times, String),
    /// The part of Embree's time for probes that goes on putting them in order.
    pub embree_sorting: f64,
}

pub fn timed<T>(job: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (job(), start.elapsed().as_secs_f64() * 1e3)
}

pub fn compare(workload: &Workload, embree: &Embree, rounds: usize) -> anyhow::Result<Comparison> {
    let probes = probes_of(workload);
    let ups = probes.iter().map(|probe| Ray {
        origin: probe.origin.as_vec3(),
        direction: probe.direction,
        far: probe.far,
    });
    let ups: Vec<Ray> = ups.collect();
    let modes = [Mode::Single, Mode::Packets, Mode::CoherentPackets];
    let qualities = [Quality::Low, Quality::Medium];
    let (mut ours, mut theirs, mut embree_sorting) =
        (Times::NONE, [[Times::NONE; 3]; 2], f64::INFINITY);
    for _ in 0..rounds {
        let (distances, times) = run_ours(workload, &probes);
        ours.keep_least(times.build, times.probes);
        let (sorted, sorting) = timed(|| sort_rays(&ups));
        embree_sorting = embree_sorting.min(sorting);
        for (quality, times) in qualities.into_iter().zip(&mut theirs) {
            let (scene, build) = timed(|| embree.build(workload, quality));
            let scene = scene?;
            for (mode, times) in modes.into_iter().zip(times) {
                let (found, probing) = timed(|| {
                    parallel::map(sorted.len(), |region| nearest(&scene, &sorted[region].1, mode))
                });
                times.keep_least(build, probing);
                let plants = sorted.iter().flat_map(|region| &region.0);
                let differing = plants
                    .zip(found.concat())
                    .filter(|&(&plant, found)| !agree(distances[plant as usize], found));
                let differing = differing.count();
                ensure!(
                    differing * 1000 <= workload.plants.len(),
                    "{differing} distances differ from Embree's"
                );
            }
        }
    }
    let settings = (0..6).map(|n| {
        let Times { build, probes } = theirs[n / 3][n % 3];
        (
            Times { build, probes: probes + embree_sorting },
            format!("{:?}, {:?}", qualities[n / 3], modes[n % 3]),
        )
    });
    let best = |skipped: usize, cost: fn(Times) -> f64| {
        let least = settings.clone().skip(skipped).min_by(|a, b| cost(a.0).total_cmp(&cost(b.0)));
        least.unwrap_or((Times::NONE, String::new()))
    };
    Ok(Comparison {
        ours,
        embree: best(0, Times::total),
        embree_probes: best(0, |times| times.probes),
        embree_default: best(modes.len(), Times::total),
        embree_sorting,
    })
}

/// Embree's short ray stops at the first surface within contact, and ours at the nearest.
fn agree(ours: Option<f32>, theirs: Option<f32>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => {
            (ours - theirs).abs() < 2e-3 || ours.abs().max(theirs.abs()) <= CONTACT_M
        }
        _ => ours == theirs,
    }
}

pub fn probes_of(workload: &Workload) -> Vec<Probe> {
    let plants = workload.plants.iter();
    plants
        .map(|plant| {
            Probe::both_ways(plant.translation.as_dvec3(), plant.rotation * Vec3::Y, REACH_M)
        })
        .collect()
}

pub fn run_ours(workload: &Workload, probes: &[Probe]) -> (Vec<Option<f32>>, Times) {
    let (ground, build) = timed(|| {
        let surfaces = workload
            .shapes
            .iter()
            .map(|shape| TriangleMesh::new(&shape.positions, &shape.triangles));
        Ground::from_fn(surfaces.collect(), 1 + workload.rocks.len() as u32, |index| {
            let rock = index.checked_sub(1).map(|rock| workload.rocks[rock as usize]);
            let (surface, transform) = rock.map_or((0, DAffine3::IDENTITY), |(shape, pose)| {
                (shape as u32, pose.to_affine().as_daffine3())
            });
            Placement { surface, transform, owner: None }
        })
    });
    let (hits, probing) = timed(|| ground.nearest(probes, CONTACT_M, |_| true));
    let mut distances = vec![None; workload.plants.len()];
    hits.for_each(|hit| distances[hit.probe as usize] = Some(hit.distance));
    (distances, Times { build, probes: probing })
}

/// Per region, the plants' numbers and their upward rays, ordered by our own sort.
fn sort_rays(rays: &[Ray]) -> Vec<(Vec<u32>, Vec<Ray>)> {
    let order = PlaceOrder::new(rays.len() as u32, 8, &|ray: u32| rays[ray as usize].origin.into());
    parallel::map_with(order.regions(), |scratch: &mut SortScratch, region| {
        let numbers: Vec<u32> =
            order.region(region, scratch).iter().map(|entry| entry.item()).collect();
        let sorted = numbers.iter().map(|&ray| rays[ray as usize]).collect();
        (numbers, sorted)
    })
}

/// One short ray through the pivot; where that misses, one down, and one up no farther than that.
fn nearest(scene: &Scene<'_>, ups: &[Ray], mode: Mode) -> Vec<Option<f32>> {
    let mut found = vec![None; ups.len()];
    let short = |up: &Ray| Ray {
        origin: up.origin + up.direction * CONTACT_M,
        direction: -up.direction,
        far: 2.0 * CONTACT_M,
    };
    let mut rays: Vec<Ray> = ups.iter().map(short).collect();
    scene.cast(&rays, mode, |index, distance| found[index] = Some(CONTACT_M - distance));

    let missed: Vec<usize> = (0..ups.len()).filter(|&index| found[index].is_none()).collect();
    for sign in [-1.0, 1.0] {
        rays.clear();
        rays.extend(missed.iter().map(|&index| {
            let up = ups[index];
            Ray { direction: up.direction * sign, far: found[index].map_or(up.far, f32::abs), ..up }
        }));
        scene.cast(&rays, mode, |index, distance| found[missed[index]] = Some(distance * sign));
    }
    found
}
