//! Tells floors from undersides along one probe.
//!
//! Winding alone cannot: real ground is often double-sided or inside out. But going down through a
//! solid, the way out is always wound opposite to the way in, so faces pair up like brackets.

use alloc::vec::Vec;

use levelwright_geom::Hit;
use smallvec::SmallVec;

use crate::{Firmness, Support, Supports};

/// A hollow that is lower than this is the inside of a slab, not a room.
pub(crate) const ROOM_HEIGHT_M: f32 = 2.2;

/// A surface that something could stand on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Floor {
    pub hit: Hit,
    pub support: Support,
    /// The height of the solid's underside; `None` for an open sheet.
    pub underside: Option<f32>,
}

impl Floor {
    pub fn height(&self) -> f32 {
        self.hit.distance
    }

    pub fn can_bury(&self) -> bool {
        self.support.firmness == Firmness::Solid
    }

    /// Whether `height` is inside the solid under this floor.
    pub fn encloses(&self, height: f32) -> bool {
        self.underside.is_some_and(|underside| underside <= height && height < self.height())
    }
}

/// The floors along a probe that points up.
#[derive(Default)]
pub(crate) struct Column {
    /// Highest first.
    pub floors: Vec<Floor>,
    /// Whether [loose](Supports::is_loose) ground is passed over.
    pub is_bare: bool,
    faces: Vec<(u64, Floor)>,
}

impl Column {
    /// Reads all the hits of one probe. A hollow is a room, for something at height zero, if it is
    /// at least `room` high and that something is nearer to its floor than to its ceiling.
    pub fn read(&mut self, hits: &[Hit], supports: &dyn Supports, room: f32) {
        self.floors.clear();
        self.faces.clear();
        let hits = hits.iter().filter(|hit| !(self.is_bare && supports.is_loose(hit.placement)));
        self.faces.extend(hits.map(|&hit| {
            let support = supports.support(hit.placement, hit.face);
            let body =
                support.body.map_or(u64::from(hit.placement), |body| 1 << 32 | u64::from(body));
            (body, Floor { hit, support, underside: None })
        }));
        let downward = |a: &Floor, b: &Floor| {
            let tie = |floor: &Floor| (!floor.hit.front, floor.hit.placement, floor.hit.face);
            b.height().total_cmp(&a.height()).then_with(|| tie(a).cmp(&tie(b)))
        };
        self.faces.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| downward(&a.1, &b.1)));
        // A probe through an edge hits the faces on both sides of it.
        let same_face = room * 2e-3;
        self.faces.dedup_by(|(body, face), (above_body, above)| {
            body == above_body
                && face.hit.front == above.hit.front
                && above.height() - face.height() < same_face
        });
        for body in self.faces.chunk_by(|a, b| a.0 == b.0) {
            add_floors(body.iter().map(|(_, face)| *face), room, &mut self.floors);
        }
        self.floors.sort_unstable_by(downward);
    }

    /// The floors from `low` to `high`, highest first.
    pub fn between(&self, low: f32, high: f32) -> impl DoubleEndedIterator<Item = &Floor> + Clone {
        self.floors.iter().filter(move |floor| (low..=high).contains(&floor.height()))
    }

    /// The highest floor at or under `height`.
    pub fn below(&self, height: f32) -> Option<&Floor> {
        self.between(f32::NEG_INFINITY, height).next()
    }

    /// What lies on top of something at `height`: a solid that encloses it, or the next floor up.
    pub fn cover(&self, height: f32) -> Option<&Floor> {
        let mut above = self.between(height, f32::INFINITY).rev().filter(|floor| floor.can_bury());
        let next = above.clone().next()?;
        // A sheet inside a solid, such as the land in a glass dome, is what matters there.
        if next.underside.is_none() {
            Some(next)
        } else {
            above.find(|floor| floor.encloses(height)).or(Some(next))
        }
    }
}

/// `faces` are those of one body, from the top down.
fn add_floors(faces: impl Iterator<Item = Floor>, room: f32, floors: &mut Vec<Floor>) {
    let mut open = SmallVec::<[Floor; 4]>::new();
    for face in faces {
        let Some(top) = open.last().copied().filter(|top| top.hit.front != face.hit.front) else {
            open.push(face);
            continue;
        };
        open.pop();
        let is_room = face.hit.front
            && top.height() - face.height() >= room
            && face.height().abs() < top.height();
        if is_room {
            open.push(face);
        } else {
            floors.push(Floor { underside: Some(face.height()), ..top });
        }
    }
    // A lone sheet that faces down is a ceiling, unless its back is drawn.
    floors.extend(open.into_iter().filter(|sheet| sheet.hit.front || sheet.support.double_sided));
}
