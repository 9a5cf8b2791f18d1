//! Lets short requests pass a long one, wherever no client could tell that they did.
//!
//! A long job is an *errand*: it runs beside the world's thread, one at a time. What cannot pass it
//! is set aside, and so is all that must come after that.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;

use super::{Host, Listing, Open};
use crate::{
    ops::{self, Session},
    rpc::{
        failure::Failure,
        peer::Call,
        workers::{State, apart, survives},
    },
};

/// What a job needs of its world. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Need {
    /// To read it.
    Reading,
    /// To know whether it is saved.
    Status,
    /// To change it.
    Changing,
    /// To begin an errand, to use its files, or to end it.
    Everything,
}

/// A job for a world's thread.
pub struct Turn {
    client: Option<i64>,
    need: Need,
    job: Box<dyn FnOnce(&mut Host) + Send>,
}

pub(super) struct Errand {
    client: i64,
    /// Whether it has taken the session away, and left a snapshot.
    pub has_session: bool,
    /// The world's state when it began.
    pub before: Listing,
}

impl Turn {
    pub fn new(
        client: Option<i64>,
        need: Need,
        job: impl FnOnce(&mut Host) + Send + 'static,
    ) -> Self {
        Self { client, need, job: Box::new(job) }
    }

    fn must_follow(&self, earlier: &Self) -> bool {
        (self.client.is_some() && self.client == earlier.client)
            || (self.need >= Need::Changing && earlier.need >= Need::Changing)
    }

    fn must_await(&self, errand: &Errand) -> bool {
        let is_own = self.client == Some(errand.client);
        match errand.has_session {
            true => is_own || self.need >= Need::Changing,
            false => self.need == Need::Everything || (is_own && self.need == Need::Status),
        }
    }
}

impl Host {
    /// Does the job, now if it need not wait.
    pub(super) fn take_turn(&mut self, turn: Turn) {
        let errand = self.open.as_ref().and_then(|open| open.errand.as_ref());
        if errand.is_some_and(|errand| turn.must_await(errand))
            || self.waiting.iter().any(|earlier| turn.must_follow(earlier))
        {
            self.waiting.push(turn);
        } else {
            (turn.job)(self);
        }
    }

    /// Ends the errand with `conclude`, and goes on with what waited for it.
    fn resume(&mut self, conclude: impl FnOnce(&mut Open) + Send + 'static) {
        let conclusion = Turn::new(None, Need::Reading, |host| {
            if let Some(open) = &mut host.open {
                open.errand = None;
                conclude(open);
            }
        });
        let tidying = Turn::new(None, Need::Reading, |host| {
            if std::mem::take(&mut host.owes_look_at_disk) {
                host.look_at_disk();
            }
            host.end_if_abandoned();
        });
        let waiting = std::mem::take(&mut self.waiting);
        for turn in [conclusion].into_iter().chain(waiting).chain([tidying]) {
            if !survives(|| self.take_turn(turn)) {
                survives(|| self.recover());
            }
        }
    }
}

impl Open {
    /// Runs a long change. Meanwhile, other clients can read the world as it was.
    pub fn change_aside<R: Serialize + Send + 'static>(
        &mut self,
        call: Call,
        work: impl FnOnce(&mut Session, &Call) -> Result<R, ops::Error> + Send + 'static,
    ) {
        let (errand, snapshot) = (self.errand_for(&call, true), self.session.snapshot());
        let session = std::mem::replace(&mut self.session, snapshot);
        let work = |session: &mut Session, call: &Call| apart(|| work(session, call));
        self.run_errand(errand, session, call, work, |open, session, _| open.session = session);
    }

    /// Writes the world as it is now, while it goes on being edited.
    pub fn write_aside<R: Serialize + Send + 'static>(
        &mut self,
        call: Call,
        work: impl FnOnce(&mut Session, &Call) -> Result<R, ops::Error> + Send + 'static,
        on_success: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let (errand, copy) = (self.errand_for(&call, false), self.session.for_writing());
        self.run_errand(errand, copy, call, work, |open, _, has_succeeded| {
            has_succeeded.then(|| on_success(open));
        });
    }

    fn errand_for(&self, call: &Call, has_session: bool) -> Errand {
        assert!(self.errand.is_none(), "an errand must wait for the one before it");
        Errand { client: call.peer.number, has_session, before: self.listing() }
    }

    fn run_errand<R: Serialize + Send + 'static>(
        &mut self,
        errand: Errand,
        mut session: Session,
        call: Call,
        work: impl FnOnce(&mut Session, &Call) -> Result<R, ops::Error> + Send + 'static,
        conclude: impl FnOnce(&mut Self, Session, bool) + Send + 'static,
    ) {
        self.errand = Some(errand);
        let (id, server) = (self.id, self.server.clone());
        self.aides.push(move |()| {
            let outcome = catch_unwind(AssertUnwindSafe(|| Ok(work(&mut session, &call)?)))
                .unwrap_or_else(|_| Err(Failure::panic()));
            server.worlds.tell(id, move |host| {
                host.resume(move |open| {
                    conclude(open, session, outcome.is_ok());
                    open.announce();
                    call.answer(outcome);
                });
            });
        });
    }
}
