//! The rule for unmarked plants: one that touches ground and shows above it is fine.
//!
//! Every plant here has been moved back by its offset.

use glam::{DVec3, Vec3, Vec3A};
use levelwright_geom::{Hit, Probe, Surface};

use crate::{
    Contact, Footing, Judge, Plant, Site,
    column::{Floor, ROOM_HEIGHT_M},
    judge::Home,
    pivot::CONTACT_GAP_M,
    shape::SOLE,
};

/// A plant may be sunk by this share of its height.
const DEEPEST: f32 = 0.75;
/// A sheet this many heights above the foot, or more, is a roof over the plant, not its ground.
const HEADROOM: f32 = 1.25;

/// The cosine of the lean beyond which a plant may be growing out of a slope.
pub(crate) const LEANING: f32 = 0.866;

/// A flat 5 cm would miss half the faults of a level that is modelled small.
#[inline]
pub(crate) fn tolerance<S>(site: &Site<'_, S>, plant: &Plant<'_>, size: f32) -> f32 {
    match plant.species.tolerance_m {
        Some(metres) => metres * site.metre,
        None => {
            let loosest = larger(0.02 * size, CONTACT_GAP_M * site.metre);
            if loosest < 0.1 * size { loosest } else { 0.1 * size }
        }
    }
}

/// The probe of a [`Glance`](crate::judge::Glance), and the highest that the ground may be.
#[inline(always)]
pub(crate) fn glance<S>(site: &Site<'_, S>, plant: &Plant<'_>) -> (Probe, f32) {
    // Any vertex near the bottom will do: if it is on the ground, the plant touches.
    let local_up = plant.axes.transpose_mul_vec3a(site.up.into());
    let (root, span) = plant.shape.root_and_span(local_up);
    let (height, tolerance) = (span.dot(local_up), tolerance(site, plant, plant.size()));
    let probe = Probe {
        origin: plant.world_point(root),
        direction: site.up,
        near: -tolerance,
        far: larger(HEADROOM * height, ROOM_HEIGHT_M * site.metre),
        ignore: plant.owner,
    };
    (probe, larger(DEEPEST * height, tolerance))
}

/// One instruction, where `f32::max` spends four on NaN.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// A plant measured along some up direction.
#[derive(Clone, Copy)]
pub(crate) struct Foot {
    /// The middle of the sole, level with the lowest vertex.
    pub point: DVec3,
    pub up: Vec3,
    /// Dotted with a vertex, gives its height in the world.
    local_up: Vec3A,
    lowest: f32,
    pub height: f32,
    pub size: f32,
    pub tolerance: f32,
    /// The least height of a hollow that this plant could be meant to stand in.
    pub room: f32,
}

impl Foot {
    pub fn new<S>(site: &Site<'_, S>, plant: &Plant<'_>, up: Vec3) -> Self {
        let local_up = plant.axes.transpose_mul_vec3a(up.into());
        let extent = plant.shape.points.extent(local_up);
        let (height, size) = (extent.high - extent.low, plant.size());
        let sole = plant.shape.points.bounds_below(local_up, extent.low + SOLE * height);
        let middle = if sole.is_empty() { extent.lowest } else { sole.centre() };
        Self {
            point: plant.world_point(middle)
                - (up * (middle.dot(local_up) - extent.low)).as_dvec3(),
            up,
            local_up,
            lowest: extent.low,
            height,
            size,
            tolerance: tolerance(site, plant, size),
            room: height.max(ROOM_HEIGHT_M * site.metre),
        }
    }

    pub fn column_probe(&self, plant: &Plant<'_>) -> Probe {
        Probe { ignore: plant.owner, ..Probe::both_ways(self.point, self.up, f32::INFINITY) }
    }

    /// How far a point of the shape is above the foot.
    pub fn height_of(&self, local: Vec3A) -> f32 {
        local.dot(self.local_up) - self.lowest
    }

    /// A column through a point of the shape, with distances measured from the foot's level.
    pub fn column_through(&self, plant: &Plant<'_>, local: Vec3A) -> Probe {
        let origin = plant.world_point(local) - (self.up * self.height_of(local)).as_dvec3();
        Probe { origin, ..self.column_probe(plant) }
    }

    /// The highest that the ground may be, above the foot of a seated plant.
    pub fn deepest(&self) -> f32 {
        (DEEPEST * self.height).max(self.tolerance)
    }
}

impl<S: Surface> Judge<'_, S> {
    pub(crate) fn foot_contact(&mut self, plant: &Plant<'_>, foot: &Foot, hits: &[Hit]) -> Contact {
        let column = &mut self.scratch.column;
        column.read(hits, self.site.supports, foot.room);
        let footing = |floor: Floor| Footing::of(&floor.hit, floor.support);
        let standing = column.between(-foot.tolerance, foot.deepest());
        let stands_on =
            standing.min_by_key(|floor| Home::of(plant).distance_to(&floor.support)).copied();
        let (below, cover) =
            (column.below(-foot.tolerance).copied(), column.cover(foot.deepest()).copied());

        if let Some(floor) = stands_on {
            let smothers = |cover: &Floor| match cover.underside {
                None => cover.height() < HEADROOM * foot.height,
                Some(_) => {
                    cover.encloses(foot.deepest() / 2.0)
                        && cover.height() < foot.room.max(HEADROOM * foot.height)
                }
            };
            let cover = cover.filter(|cover| !self.site.supports.may_hide(cover.hit.placement));
            return match cover.filter(|cover| smothers(cover) && self.is_hidden(plant, foot, cover))
            {
                Some(cover) => Contact::Buried(footing(cover)),
                None => Contact::Seated(footing(floor)),
            };
        }

        let is_ceiling = |cover: &Floor| {
            cover.underside > Some(foot.deepest() / 2.0) && hangs(plant, foot, self.site.up)
        };
        let cover =
            cover.filter(|cover| !is_ceiling(cover) && is_under(foot, cover, below.as_ref()));
        // Well under its cover and touching nothing, it can only be wholly hidden.
        let is_deep = cover.is_none_or(|cover| cover.height() > HEADROOM * foot.height);
        let touching = is_deep.then(|| self.touching(plant, foot.point, foot.tolerance));
        let cover =
            cover.filter(|cover| touching == Some(None) || self.is_hidden(plant, foot, cover));
        if let Some(cover) =
            cover.filter(|cover| buries_even_if_touching(plant, foot, cover, self.site.up))
        {
            return Contact::Buried(footing(cover));
        }
        if let Some(footing) =
            touching.unwrap_or_else(|| self.touching(plant, foot.point, foot.tolerance))
        {
            return self
                .buried_along_own_axis(plant)
                .map_or(Contact::Seated(footing), Contact::Buried);
        }
        // Far under a bridge is not buried; far under the land is.
        let reach = (2.0 * foot.size).max(plant.species.reach_m * self.site.metre);
        let is_overhead = |cover: &Floor| {
            cover.underside.is_some_and(|underside| underside > foot.height + reach)
        };
        match (cover.filter(|cover| !is_overhead(cover)), below) {
            (Some(cover), _) => Contact::Buried(footing(cover)),
            (None, Some(floor)) => Contact::Floating(footing(floor)),
            (None, None) => {
                self.least_drop(plant, foot).map_or(Contact::NoGround, Contact::Floating)
            }
        }
    }

    /// For a plant that leans, as on a planet: the solid that it has sunk into right up to its tip.
    fn buried_along_own_axis(&mut self, plant: &Plant<'_>) -> Option<Footing> {
        let up = Vec3::from(plant.own_up(self.site.up)).try_normalize();
        let foot = Foot::new(
            self.site,
            plant,
            up.filter(|up| up.dot(self.site.up) < LEANING && !plant.species.is_rock)?,
        );
        let cover =
            self.read_column(foot.column_probe(plant), foot.room).cover(foot.deepest()).copied();
        let cover =
            cover.filter(|cover| cover.encloses(0.0) && cover.height() <= 1.5 * foot.height)?;
        self.is_hidden(plant, &foot, &cover).then(|| Footing::of(&cover.hit, cover.support))
    }

    /// Whether the plant's top quarter would be covered if it were a quarter of its height lower.
    fn is_hidden(&mut self, plant: &Plant<'_>, foot: &Foot, over_foot: &Floor) -> bool {
        let top = plant.shape.outline.extent(foot.local_up).high - foot.lowest;
        // A plant that grows out of a wall shows its tip, however low that is.
        let tip = plant
            .shape
            .outline
            .extent(-Vec3A::from(plant.stance.up.unwrap_or(self.site.up)))
            .lowest;
        let is_crown = |&point: &Vec3A| {
            point == tip || foot.height_of(point) >= (DEEPEST * foot.height).min(top)
        };
        let crown = plant.shape.outline.iter().filter(is_crown);
        let (mut is_hidden, hangs) = (true, hangs(plant, foot, self.site.up));
        self.for_each_column(plant, foot, crown, |column, height| {
            is_hidden &=
                column.cover(height - (1.0 - DEEPEST) * foot.height).is_some_and(|cover| {
                    // A bridge over a plant that shows is not what hides it.
                    cover.underside.is_none_or(|underside| underside < height)
                        || (cover.hit.placement == over_foot.hit.placement && !hangs)
                });
        });
        is_hidden
    }

    /// The ground under the outline, for a plant with none under its sole.
    fn least_drop(&mut self, plant: &Plant<'_>, foot: &Foot) -> Option<Footing> {
        let mut least: Option<Footing> = None;
        self.for_each_column(plant, foot, plant.shape.outline.iter(), |column, height| {
            let Some(floor) = column.below(height) else { return };
            let gap = Some(height - floor.height());
            if least.is_none_or(|least| gap < least.gap) {
                least = Some(Footing { gap, ..Footing::of(&floor.hit, floor.support) });
            }
        });
        least
    }

    /// Visits the column through each point of the shape, with the point's height above the foot.
    pub(crate) fn for_each_column(
        &mut self,
        plant: &Plant<'_>,
        foot: &Foot,
        points: impl Iterator<Item = Vec3A> + Clone,
        mut visit: impl FnMut(&crate::column::Column, f32),
    ) {
        let scratch = &mut self.scratch;
        scratch.probes.clear();
        scratch.probes.extend(points.clone().map(|point| foot.column_through(plant, point)));
        let hits = self.site.ground.cast(&scratch.probes, &mut scratch.caster);
        for (own, point) in crate::judge::by_probe(hits).zip(points) {
            scratch.column.read(own, self.site.supports, foot.room);
            visit(&scratch.column, foot.height_of(point));
        }
    }
}

/// Whether a plant that stands on nothing belongs on `cover` rather than on the floor `below`.
fn is_under(foot: &Foot, cover: &Floor, below: Option<&Floor>) -> bool {
    below.filter(|below| below.can_bury()).is_none_or(|below| {
        // A solid as high as a room may be a house.
        let is_low =
            cover.underside.is_some_and(|underside| cover.height() - underside < foot.room);
        let is_walled_in = is_low
            && cover.encloses(foot.deepest())
            && !cover.encloses(below.height() - foot.tolerance);
        is_walled_in || cover.height() < -below.height()
    })
}

/// A hidden plant that touches something may be growing from a wall or a ceiling on purpose.
fn buries_even_if_touching(plant: &Plant<'_>, foot: &Foot, cover: &Floor, world_up: Vec3) -> bool {
    let is_close = cover.height() <= foot.height + 2.0 * foot.size;
    match cover.underside {
        None => is_close,
        Some(underside) if underside <= foot.deepest() / 2.0 => {
            // A plain box with its back faces drawn is how a room is roughed out.
            let is_in_room = cover.support.double_sided
                && underside >= -foot.tolerance
                && cover.height() >= foot.room;
            is_close || !is_in_room
        }
        // Under a slab, it has sunk through if it reaches nearly to the top, or well into it.
        Some(underside) => {
            let is_upright = plant.own_up(world_up).normalize_or_zero().dot(foot.up.into()) > 0.7;
            cover.height() <= 1.5 * foot.height || (is_upright && underside <= foot.deepest())
        }
    }
}

/// Whether the plant is upside down, or has its pivot at its top, as what grows from a ceiling does.
fn hangs(plant: &Plant<'_>, foot: &Foot, world_up: Vec3) -> bool {
    plant.own_up(world_up).normalize_or_zero().dot(foot.up.into()) < -0.2
        || (foot.deepest()..=1.5 * foot.height).contains(&foot.height_of(Vec3A::ZERO))
}
