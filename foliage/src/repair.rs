//! Plans the move that seats a plant. Recording an offset instead is the same move, not made.

use glam::{DAffine3, DVec3, Quat, Vec3, Vec3A};
use levelwright_geom::{Aabb, Neighbourhood, Probe, Surface, triangle};

use crate::{
    Anchor, Contact, Firmness, Footing, Habit, Judge, Plant, Stance,
    column::ROOM_HEIGHT_M,
    foot::{Foot, LEANING},
    habit::upright_axis,
    pivot::{CONTACT_GAP_M, column_probe, nearest_floor, own_metre},
};

/// A plant can come up under one rock after another.
const MOST_STEPS: usize = 6;
/// The cosine of the widest angle from straight down that still counts as beneath.
const BENEATH: f32 = 0.5;

/// How far a repair may go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The deepest, in metres, that a plant is raised from.
    pub up_m: f32,
    /// The highest, in metres, that a plant is lowered from.
    pub down_m: f32,
    /// If set, a snapped plant is turned toward the ground's normal, to lean at most so many radians.
    pub align: Option<f32>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { up_m: 10.0, down_m: 10.0, align: None }
    }
}

/// A way to seat a plant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    /// In the world, to be applied after the transform of each of the plant's parts.
    pub motion: DAffine3,
    /// Why it may not be what the artist wants.
    pub caveat: Option<Caveat>,
}

/// Why a [`Move`] is not safe to make unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Caveat {
    /// The ground is water.
    #[error("it would land on water")]
    OntoWater,
    /// The ground is animated.
    #[error("it would land on something that moves")]
    OntoMovingGround,
    /// The plant may belong on a wall, or on the side of a planet.
    #[error("the nearest ground is not beneath it")]
    NotBeneath,
    /// The solid may be a house, or a hill over a floor that nobody sees.
    #[error("it would land inside something")]
    Enclosed,
}

/// Why a plant cannot be seated.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// There is nothing to stand on.
    #[error("there is no ground to put it on")]
    NoGround,
    /// The plant is deeper than [`Limits::up_m`].
    #[error("it is {distance_m:.2} m under the ground, beyond the upward limit of {limit_m} m")]
    TooDeep {
        /// How deep it is.
        distance_m: f32,
        /// The limit.
        limit_m: f32,
    },
    /// The plant is higher than [`Limits::down_m`].
    #[error("it is {distance_m:.2} m above the ground, beyond the downward limit of {limit_m} m")]
    TooHigh {
        /// How high it is.
        distance_m: f32,
        /// The limit.
        limit_m: f32,
    },
    /// Wherever it is put, it is still faulty.
    #[error("no place above or below it would seat it")]
    NoSeat,
}

/// A straight way to the ground.
#[derive(Clone, Copy)]
struct Way {
    /// The point of the plant that arrives on the ground.
    from: DVec3,
    up: Vec3,
    /// Positive upward.
    distance: f32,
    /// The plant's height along `up`, of which its usual depth is a share.
    height: f32,
    footing: Footing,
    is_beneath: bool,
}

impl Way {
    fn step(&self) -> DVec3 {
        (self.up * self.distance).as_dvec3()
    }
}

impl<S: Surface> Judge<'_, S> {
    /// The move that puts a floating, buried or groundless plant on the ground.
    pub fn plan(
        &mut self,
        plant: &Plant<'_>,
        habit: &Habit,
        limits: &Limits,
    ) -> Result<Move, Refusal> {
        let way = self.way_to_ground(plant, habit, limits)?;
        let landed = way.from + way.step();
        let sinks = plant.stance.anchor == Anchor::Foot && plant.stance.offset.is_none();
        let depth = if sinks && way.footing.support.firmness != Firmness::Water {
            habit.depth * way.height
        } else {
            0.0
        };
        let turn = limits.align.map(|most| self.alignment(plant, habit, &way, landed, most));
        let caveat = match way.footing.support.firmness {
            Firmness::Water => Some(Caveat::OntoWater),
            Firmness::Moving => Some(Caveat::OntoMovingGround),
            Firmness::Solid if !way.is_beneath => Some(Caveat::NotBeneath),
            Firmness::Solid => {
                (way.distance < 0.0 && self.is_enclosed(plant, &way)).then_some(Caveat::Enclosed)
            }
        };
        for (turn, depth) in [(turn, depth), (turn, 0.0), (None, 0.0)] {
            let shift = way.step() - (way.up * depth).as_dvec3();
            let motion = match turn {
                None => DAffine3::from_translation(shift),
                Some(turn) => {
                    DAffine3::from_rotation_translation(
                        turn.as_dquat().normalize(),
                        way.from + shift,
                    ) * DAffine3::from_translation(-way.from)
                }
            };
            if matches!(
                self.contact(&plant.placed(&(motion * plant.transform()))),
                Contact::Seated(_)
            ) {
                return Ok(Move { motion, caveat });
            }
        }
        Err(Refusal::NoSeat)
    }

    /// The stance that makes a plant valid where it is.
    pub fn accept(
        &mut self,
        plant: &Plant<'_>,
        habit: &Habit,
        limits: &Limits,
    ) -> Result<Stance, Refusal> {
        let way = self.way_to_ground(plant, habit, limits)?;
        let (axes, step) = (plant.axes.as_dmat3(), way.step());
        let old_up = plant.stance.up.unwrap_or(self.site.up).as_dvec3();
        let old_offset = old_up * f64::from(plant.stance.offset.unwrap_or(0.0));
        let local_step = axes.inverse() * step;
        let offset = old_offset - local_step;
        let up = match plant.stance.anchor {
            Anchor::Pivot => old_up,
            Anchor::Foot => offset.normalize() * (axes * offset).dot(way.up.as_dvec3()).signum(),
        };
        let stance =
            Stance { up: Some(up.as_vec3()), offset: Some(offset.dot(up) as f32), ..plant.stance };
        match self.contact(&Plant { stance, ..*plant }) {
            Contact::Seated(_) => Ok(stance),
            _ => Err(Refusal::NoSeat),
        }
    }

    fn way_to_ground(
        &mut self,
        plant: &Plant<'_>,
        habit: &Habit,
        limits: &Limits,
    ) -> Result<Way, Refusal> {
        let site = self.site;
        let plant = &plant.as_claimed(site.up);
        let way = match plant.stance.anchor {
            Anchor::Pivot => self.pivot_way(plant, limits),
            Anchor::Foot => {
                let (vertical, own) = (self.vertical_way(plant), self.own_way(plant, habit));
                own.filter(|own| {
                    vertical.is_none_or(|vertical| {
                        !vertical.is_beneath || own.distance.abs() <= vertical.distance.abs()
                    })
                })
                .or(vertical)
            }
        };
        // The limits leave the usual depth out, so that what one run refuses the next does too.
        let way = way.ok_or(Refusal::NoGround)?;
        match way.distance / site.metre {
            up if up > limits.up_m => {
                Err(Refusal::TooDeep { distance_m: up, limit_m: limits.up_m })
            }
            up if -up > limits.down_m => {
                Err(Refusal::TooHigh { distance_m: -up, limit_m: limits.down_m })
            }
            _ => Ok(way),
        }
    }

    fn pivot_way(&mut self, plant: &Plant<'_>, limits: &Limits) -> Option<Way> {
        let site = self.site;
        let probe = column_probe(site, plant);
        let reach = (plant.species.reach_m * own_metre(site, plant))
            .max(limits.up_m.max(limits.down_m) * site.metre);
        let footing = match self.contact(plant) {
            // The nearest floor may be a rock that is buried with it.
            Contact::Buried(footing) => footing,
            _ => {
                let floor =
                    nearest_floor(self.read_column(probe, ROOM_HEIGHT_M * site.metre), reach)?;
                Footing::of(&floor.hit, floor.support)
            }
        };
        Some(Way {
            from: probe.origin,
            up: probe.direction,
            distance: -footing.gap?,
            height: 0.0,
            footing,
            is_beneath: true,
        })
    }

    fn vertical_way(&mut self, plant: &Plant<'_>) -> Option<Way> {
        let up = self.site.up;
        let foot = Foot::new(self.site, plant, up);
        let (mut distance, mut reached) = (0.0, None);
        for _ in 0..MOST_STEPS {
            let moved = Plant { pivot: plant.pivot + (up * distance).as_dvec3(), ..*plant };
            let (Contact::Floating(footing) | Contact::Buried(footing)) = self.contact(&moved)
            else {
                break;
            };
            distance -= footing.gap?;
            reached = Some(footing);
        }
        let footing = reached?;
        let lands = self
            .read_column(foot.column_probe(plant), foot.room)
            .between(distance - foot.tolerance, distance + foot.tolerance)
            .next()
            .is_some();
        // Under the ground, the nearest surface may be an underside, which is no place to go.
        let is_beneath = lands
            && (distance > 0.0 || !self.has_ground_within(plant, foot.point, -distance * BENEATH));
        Some(Way { from: foot.point, up, distance, height: foot.height, footing, is_beneath })
    }

    /// The way along the plant's own axis, if it leans as the ground there does.
    fn own_way(&mut self, plant: &Plant<'_>, habit: &Habit) -> Option<Way> {
        let site = self.site;
        let local_up = plant.stance.up.or(habit.up).unwrap_or(site.up);
        let up = Vec3::from(plant.axes * Vec3A::from(local_up))
            .try_normalize()
            .filter(|up| up.dot(site.up) < LEANING)?;
        let foot = Foot::new(site, plant, up);
        let column = self.read_column(foot.column_probe(plant), foot.room);
        let walled_in = column
            .cover(0.0)
            .filter(|cover| cover.encloses(0.0) && cover.height() <= 2.0 * foot.height);
        let floor = *walled_in.or(nearest_floor(column, f32::INFINITY))?;
        let footing = Footing::of(&floor.hit, floor.support);
        let way = Way {
            from: foot.point,
            up,
            distance: floor.height(),
            height: foot.height,
            footing,
            is_beneath: up.dot(site.up) >= BENEATH,
        };
        let normal = site.ground.normal(footing.placement, footing.face, way.from + way.step(), up);
        let grows_out = normal.dot(up) > LEANING && normal.dot(site.up) < LEANING;
        let moved = Plant { pivot: plant.pivot + way.step(), ..*plant };
        (grows_out && matches!(self.contact(&moved), Contact::Seated(_))).then_some(way)
    }

    /// Whether the way ends inside a solid whose top is within reach. A sky dome's is not.
    fn is_enclosed(&mut self, plant: &Plant<'_>, way: &Way) -> bool {
        let (site, probe) = (
            self.site,
            Probe { ignore: plant.owner, ..Probe::both_ways(way.from, way.up, f32::INFINITY) },
        );
        let column = self.read_column(probe, ROOM_HEIGHT_M * site.metre);
        let just_above = way.distance + CONTACT_GAP_M * site.metre;
        column
            .between(0.0, plant.species.reach_m * site.metre)
            .any(|floor| floor.can_bury() && floor.encloses(just_above))
    }

    /// Whether there is ground within `radius` of `point`.
    fn has_ground_within(&self, plant: &Plant<'_>, point: DVec3, radius: f32) -> bool {
        let near = Neighbourhood {
            origin: point,
            bounds: Aabb::at(Vec3A::ZERO).grown(radius),
            ignore: plant.owner,
        };
        let mut found = false;
        self.site.ground.triangles_near(&near, |near| {
            found = found || triangle::closest_point(near.corners, Vec3::ZERO).length() < radius;
        });
        found
    }

    /// The turn that takes the plant's axis toward the ground's normal.
    fn alignment(
        &self,
        plant: &Plant<'_>,
        habit: &Habit,
        way: &Way,
        landed: DVec3,
        most: f32,
    ) -> Quat {
        let site = self.site;
        let own_up = match (plant.stance.anchor, plant.stance.up.or(habit.up)) {
            (Anchor::Pivot, _) => plant.own_up(site.up),
            (Anchor::Foot, Some(up)) => plant.axes * Vec3A::from(up),
            (Anchor::Foot, None) => plant.axes * upright_axis(plant, site.up),
        };
        let normal = site.ground.normal(way.footing.placement, way.footing.face, landed, way.up);
        // A wall or ceiling plant leans from where it points, not from the vertical.
        let rest = if way.up.dot(site.up) >= BENEATH { site.up } else { way.up };
        Quat::from_rotation_arc(
            Vec3::from(own_up).normalize_or(rest),
            rest.rotate_towards(normal, most).normalize(),
        )
    }
}
