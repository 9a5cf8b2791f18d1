//! Moves a view's camera, and points at what is selected.

use std::time::Instant;

use levelwright_render::View;
use levelwright_world::World;

use super::{
    Move, Pin, Viewport,
    marks::Mark,
    pick::surface_at,
    rig::{Flight, Rig},
};
use crate::ops::{Error, Session, finding::Id};

const MOST_PINS: usize = 64;
/// From the edge to an arrow's point.
const ARROW_MARGIN: f64 = 34.0;

impl Viewport {
    /// At first it shows the whole world.
    pub(super) fn rig(&mut self, session: &Session) -> Rig {
        let rig = self.rig.unwrap_or_else(|| self.opening(session));
        *self.rig.insert(rig)
    }

    pub(super) fn steer(&mut self, session: &mut Session, moves: &[Move]) -> Result<(), Error> {
        let (mut rig, size) = (self.rig(session), self.wishes.size);
        if let Some(flight) = self.flight.take() {
            let under_way = flight.at(Instant::now());
            (rig, self.flight) = (under_way.unwrap_or(flight.to), under_way.map(|_| flight));
        }
        for step in moves {
            // A flight goes on from where the one before it would have ended; a hand ends it.
            let ahead = self.flight.take().map_or(rig, |flight| flight.to);
            match step {
                Move::Orbit(by) => rig = rig.orbited(by.0.into()),
                Move::Pan(by) => rig = rig.panned(by.0.into(), size),
                Move::Zoom { by, at } => rig = rig.zoomed(*by, at.0.into(), size),
                Move::Grab(at) => {
                    let surface = surface_at(session, &rig.view(size), at.0.into(), Vec::new())?;
                    rig = surface.map_or(rig, |(_, point)| rig.focused_on(point));
                }
                Move::Turn(to) => self.flight = Some(Flight::new(rig, ahead.turned(to.0.into()))),
                Move::Fly(ids) => {
                    self.flight = Some(Flight::new(rig, self.arrival(session, ahead, ids)?))
                }
            }
        }
        self.rig = Some(rig);
        Ok(())
    }

    pub(super) fn pins(&self, world: &World, view: &View) -> Vec<Pin> {
        let (screen, up) = (view.screen(), world.space().up);
        let selected = self.marks[1].iter().flatten().take(MOST_PINS);
        let pins = selected.filter_map(|Mark { target, bounds, .. }| {
            let top = bounds.centre() + up * up.abs().dot(bounds.size()) / 2.0;
            let (at, arrow) = match screen.arrow_to(bounds.centre(), ARROW_MARGIN) {
                Some(arrow) => (arrow.position, Some(arrow.direction.into())),
                None => (screen.pixel(top)?, None),
            };
            Some(Pin { id: Id(*target).to_string(), at: at.into(), arrow })
        });
        pins.collect()
    }
}
