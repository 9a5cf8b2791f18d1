//! Chooses where a view's camera begins, and where its flights end.

use glam::{DVec2, DVec3};
use levelwright_geom::Bounds;
use levelwright_world::{Target, World};

use super::{
    super::{camera, dress::Dressed},
    Viewport,
    marks::Mark,
    pick::crossed,
    rig::Rig,
    targets,
};
use crate::ops::{Error, Session};

const LEVEL_DEGREES: DVec2 = DVec2::new(35.0, 30.0);
/// A map is seen as in its game: from the south, and well above.
const MAP_DEGREES: DVec2 = DVec2::new(0.0, 50.0);
/// A flight ends between these, where a gap under a plant shows.
const ARRIVAL_DEGREES: [f64; 2] = [12.0, 25.0];
/// The turns that a flight tries in order to have nothing in the way, the least first.
const DETOURS: [[f64; 2]; 9] = [
    [0.0, 0.0],
    [40.0, 0.0],
    [-40.0, 0.0],
    [90.0, 0.0],
    [-90.0, 0.0],
    [135.0, 0.0],
    [-135.0, 0.0],
    [180.0, 0.0],
    [0.0, 35.0],
];
/// Room round what is flown to, in its own diagonals and at most in metres.
const ROOM: [f64; 2] = [0.3, 5.0];
const MOST_SAMPLES: usize = 20_000;

impl Viewport {
    pub(super) fn opening(&self, Session { world, files, .. }: &Session) -> Rig {
        let angles = if world.terrains().next().is_some() { MAP_DEGREES } else { LEVEL_DEGREES };
        self.overview(world, Rig::new(angles, world.space().up, files.is_left_handed()))
    }

    fn overview(&self, world: &World, rig: Rig) -> Rig {
        let subjects = self.cast.as_ref().map(|cast| tight_subjects(world, &cast.dressed));
        rig.framing(&subjects.unwrap_or_default(), self.wishes.size)
    }

    /// Where a flight from `rig` to what has these ids ends.
    pub(super) fn arrival(
        &self,
        session: &mut Session,
        rig: Rig,
        ids: &[String],
    ) -> Result<Rig, Error> {
        let (world, findings) = (&session.world, self.marks[0].as_deref().unwrap_or_default());
        if ids.is_empty() {
            return Ok(self.overview(world, rig));
        }
        let (mut marks, up) = (Mark::of_selected(world, &targets(ids)?), world.space().up);
        self.cast.iter().for_each(|cast| Mark::pose(&mut marks, &cast.dressed, world));
        let faulty = |mark: &Mark| {
            let first = findings.partition_point(|it| it.whole < mark.target);
            findings.get(first).filter(|it| it.whole == mark.target).map(|_| first)
        };
        let places =
            marks.iter().map(|mark| faulty(mark).map_or(mark, |at| &findings[at]).with_ground(up));
        let whole: Bounds = places.collect();
        if whole.is_empty() {
            return Ok(rig);
        }
        let metre = f64::from(session.settings.metre(world.space()));
        let room = whole.grown((whole.size().length() * ROOM[0]).min(ROOM[1] * metre));
        let from = |angles| rig.turned(angles).framing(&[room], self.wishes.size);
        let plant = match marks[..] {
            [mark] if faulty(&mark).is_some() => mark.target,
            _ => return Ok(from(rig.angles)),
        };
        let usual = rig.angles.with_y(rig.angles.y.clamp(ARRIVAL_DEGREES[0], ARRIVAL_DEGREES[1]));
        let sights =
            [-0.3, 0.2].map(|share| whole.centre() + up * up.abs().dot(whole.size()) * share);
        let mut best = (usize::MAX, rig);
        for rig in DETOURS.map(|turn| from(usual + DVec2::from(turn))) {
            let obstacles = obstacles(session, rig.eye(), sights, plant)?;
            best = if obstacles < best.0 { (obstacles, rig) } else { best };
            if obstacles == 0 {
                break;
            }
        }
        Ok(best.1)
    }
}

/// How many things other than `plant` lie between the eye and each of the sights.
fn obstacles(
    session: &mut Session,
    eye: DVec3,
    sights: [DVec3; 2],
    plant: Target,
) -> Result<usize, Error> {
    let mut count = 0;
    for sight in sights {
        let found = crossed(session, eye, sight - eye, Some(eye.distance(sight)), Vec::new())?;
        let is_part = |other: Target| {
            other == plant || session.world.lineage(other.object).any(|(id, _)| plant == id.into())
        };
        count += found.into_iter().filter(|&(other, _)| !is_part(other)).count();
    }
    Ok(count)
}

/// The box round a landscape is mostly air, so the largest meshes are framed by their vertices.
fn tight_subjects(world: &World, dressed: &Dressed) -> Vec<Bounds> {
    let mut subjects = camera::subjects(world, dressed, &[]).unwrap_or_default();
    let least = subjects.iter().copied().collect::<Bounds>().size().length() / 3.0;
    let objects = dressed.scene.objects.iter().zip(&dressed.owners);
    let large = objects.filter(|(it, _)| it.instances.is_none() && it.pose.is_none()).filter_map(
        |(object, &id)| {
            let bounds = object.bounds().next().filter(|it| it.size().length() > least)?;
            Some((object, bounds, world.mesh(world.object(id)?.mesh?)?.geometry.as_ref().ok()?))
        },
    );
    for (object, bounds, geometry) in large.take(8) {
        let Some(at) = subjects.iter().position(|subject| *subject == bounds) else { continue };
        let samples =
            geometry.positions.iter().step_by(geometry.positions.len() / MOST_SAMPLES + 1);
        let points = samples.map(|it| Bounds::at(object.transform.transform_point3(it.as_dvec3())));
        subjects.splice(at..=at, points.filter(Bounds::is_finite));
    }
    subjects
}
