//! A view's camera, which goes round a target.

use std::time::{Duration, Instant};

use glam::{DVec2, DVec3};
use levelwright_geom::Bounds;
use levelwright_render::{Lens, View};

use super::super::camera;

const FOV_DEGREES: f64 = 50.0;
/// Straight down, there would be no telling which way is round.
const STEEPEST_DEGREES: f64 = 89.9;
const DISTANCES: [f64; 2] = [1e-4, 1e12];
const FLIGHT: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    target: DVec3,
    /// Degrees round from the front, and above it.
    pub angles: DVec2,
    pub distance: f64,
    up: DVec3,
    is_left_handed: bool,
}

#[derive(Clone, Copy)]
pub struct Flight {
    from: Rig,
    pub to: Rig,
    start: Instant,
}

impl Rig {
    pub fn new(angles: DVec2, up: DVec3, is_left_handed: bool) -> Self {
        Self { target: DVec3::ZERO, angles, distance: 1.0, up, is_left_handed }
    }

    pub fn view(&self, size: [u32; 2]) -> View {
        let near = self.distance * 1e-4;
        let lens = Lens::Perspective { fov_degrees: FOV_DEGREES, near, far: f64::INFINITY };
        let view = View::looking(self.eye(), self.forward(), self.up, lens, size);
        if self.is_left_handed { view.mirrored() } else { view }
    }

    fn forward(&self) -> DVec3 {
        -camera::orbit(self.angles.into(), self.up)
    }

    pub fn eye(&self) -> DVec3 {
        self.target - self.forward() * self.distance
    }

    /// What is at a point of the view, and as far away as the target.
    fn point_at(&self, at: DVec2, size: [u32; 2]) -> DVec3 {
        let line = self.view(size).screen().sight_line(at);
        line.map_or(self.target, |line| {
            self.eye() + line.direction * self.distance / line.direction.dot(self.forward())
        })
    }

    pub fn turned(self, angles: DVec2) -> Self {
        let above = angles.y.clamp(-STEEPEST_DEGREES, STEEPEST_DEGREES);
        Self { angles: DVec2::new(angles.x.rem_euclid(360.0), above), ..self }
    }

    /// To the right as it is seen, and up.
    pub fn orbited(self, by: DVec2) -> Self {
        self.turned(self.angles + by.with_x(if self.is_left_handed { -by.x } else { by.x }))
    }

    pub fn panned(self, by: DVec2, size: [u32; 2]) -> Self {
        let middle = DVec2::from(size.map(f64::from)) / 2.0;
        self.or(Self { target: self.point_at(middle - by, size), ..self })
    }

    pub fn zoomed(self, by: f64, at: DVec2, size: [u32; 2]) -> Self {
        let target = self.point_at(at, size).lerp(self.target, by.recip());
        self.or(Self { target, distance: self.distance / by, ..self })
    }

    /// With its eye where it is, and its target as far away as `point`.
    pub fn focused_on(self, point: DVec3) -> Self {
        let distance = (point - self.eye()).dot(self.forward());
        self.or(Self { target: self.eye() + self.forward() * distance, distance, ..self })
    }

    /// From the same direction, the nearest that shows all of `subjects`.
    pub fn framing(self, subjects: &[Bounds], size: [u32; 2]) -> Self {
        let whole: Bounds = subjects.iter().copied().collect();
        let centre = if whole.is_empty() { DVec3::ZERO } else { whole.centre() };
        let eye = View::framing(subjects, self.forward(), self.up, Some(FOV_DEGREES), size).eye();
        let distance = (centre - eye).dot(self.forward());
        self.or(Self { target: eye + self.forward() * distance, distance, ..self })
    }

    /// Whether it gives the same picture, as after [`Rig::focused_on`].
    pub fn shows_same(&self, other: &Self) -> bool {
        self.angles == other.angles && self.eye().distance(other.eye()) <= self.distance * 1e-7
    }

    /// `other`, unless that has gone too far to come back from.
    fn or(self, other: Self) -> Self {
        let [least, most] = DISTANCES;
        if (least..most).contains(&other.distance) && other.target.length() < most {
            other
        } else {
            self
        }
    }
}

impl Flight {
    pub fn new(from: Rig, to: Rig) -> Self {
        Self { from, to, start: Instant::now() }
    }

    /// Where the camera is at a moment, or `None` if it has arrived.
    pub fn at(&self, moment: Instant) -> Option<Rig> {
        let Self { from, to, start } = *self;
        let share = moment.saturating_duration_since(start).div_duration_f64(FLIGHT);
        let eased = 1.0 - (1.0 - share).powi(3);
        let mut turn = to.angles - from.angles;
        turn.x = (turn.x + 180.0).rem_euclid(360.0) - 180.0;
        (share < 1.0).then(|| Rig {
            target: from.target.lerp(to.target, eased),
            angles: from.angles + turn * eased,
            distance: from.distance + (to.distance - from.distance) * eased,
            ..to
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: [u32; 2] = [800, 600];

    #[test]
    fn what_is_grabbed_stays_under_the_pointer_whichever_way_is_up() {
        for (up, is_left_handed) in [(DVec3::Y, false), (DVec3::Z, false), (DVec3::Z, true)] {
            let rig =
                Rig { distance: 30.0, ..Rig::new(DVec2::new(35.0, 25.0), up, is_left_handed) };
            let point = DVec3::new(3.0, -2.0, 1.0);
            let pixel = |rig: Rig| rig.view(SIZE).screen().pixel(point).unwrap();
            let (held, by) = (rig.focused_on(point), DVec2::new(40.0, -25.0));
            assert!(held.shows_same(&rig));
            let seen =
                rig.view(SIZE).view_from_world.transform_point3(rig.orbited(DVec2::ONE).eye());
            assert!(seen.x > 0.0 && seen.y > 0.0);
            assert!(pixel(held.panned(by, SIZE)).abs_diff_eq(pixel(rig) + by, 1e-4));
            let near = held.zoomed(4.0, pixel(rig), SIZE);
            assert!(pixel(near).abs_diff_eq(pixel(rig), 1e-4));
            assert!((near.distance * 4.0 - held.distance).abs() < 1e-9);
        }
    }

    #[test]
    fn no_move_loses_the_camera() {
        let rig = Rig::new(DVec2::ZERO, DVec3::Y, false);
        for by in [0.0, -1.0, 1e300, 1e-300] {
            assert_eq!(rig.zoomed(by, DVec2::ZERO, SIZE), rig);
        }
        assert!(rig.panned(DVec2::MAX, SIZE).view(SIZE).view_projection().is_finite());
        assert!(rig.turned(DVec2::MAX).view(SIZE).view_projection().is_finite());
    }

    #[test]
    fn a_flight_turns_the_short_way_and_ends() {
        let rig = Rig::new(DVec2::new(350.0, 0.0), DVec3::Y, false);
        let flight = Flight::new(rig, rig.turned(DVec2::new(10.0, 0.0)));
        assert!((351.0..370.0).contains(&flight.at(flight.start + FLIGHT / 2).unwrap().angles.x));
        assert_eq!(flight.at(flight.start + FLIGHT), None);
    }
}
