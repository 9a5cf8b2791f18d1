//! Carries an operation's progress to the client, and the client's cancellation back.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    failure::{Code, Failure},
    transport::{message::Id, outbox::Outbox},
};
use crate::ops::Progress;

const LEAST_INTERVAL: Duration = Duration::from_millis(100);

/// LSP's work-done progress for one piece of work.
pub struct Meter {
    outbox: Arc<Outbox>,
    /// Without one, nothing is reported.
    pub token: Option<Id>,
    is_cancelled: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// When the client last heard, while it is shown the work.
    reported: Option<Instant>,
    is_finished: bool,
    stage: &'static str,
    done: u64,
    total: u64,
}

impl Meter {
    pub fn new(outbox: Arc<Outbox>, token: Option<Id>) -> Arc<Self> {
        Arc::new(Self { outbox, token, is_cancelled: false.into(), state: Mutex::default() })
    }

    /// Shows the work to the client, which must know the token by now.
    pub fn show(&self, title: &str) {
        if self.token.is_some() {
            let mut state = self.state.lock();
            self.send(json!({"kind": "begin", "title": title, "cancellable": true}));
            state.reported = Some(Instant::now());
            self.end_if_finished(&mut state);
        }
    }

    pub fn finish(&self) {
        let mut state = self.state.lock();
        state.is_finished = true;
        self.end_if_finished(&mut state);
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails if the work has been cancelled.
    pub fn go_on(&self) -> Result<(), Failure> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(Failure::new(Code::Cancelled, "cancelled"));
        }
        Ok(())
    }

    fn end_if_finished(&self, state: &mut State) {
        if state.is_finished && state.reported.take().is_some() {
            self.send(json!({"kind": "end"}));
        }
    }

    fn send(&self, value: Value) {
        self.outbox.notify("$/progress", json!({"token": self.token, "value": value}));
    }
}

impl Progress for Meter {
    fn begin(&self, stage: &'static str, total: u64) {
        let mut state = self.state.lock();
        (state.stage, state.done, state.total) = (stage, 0, total);
    }

    fn advance(&self, steps: u64) -> bool {
        if self.token.is_some() {
            let mut state = self.state.lock();
            state.done = state.done.saturating_add(steps);
            if state.reported.is_some_and(|reported| reported.elapsed() >= LEAST_INTERVAL) {
                state.reported = Some(Instant::now());
                // LSP's percentage must never fall, and the number of stages is not known.
                let message = format!("{}: {}/{}", state.stage, state.done, state.total);
                self.send(json!({"kind": "report", "message": message}));
            }
        }
        !self.is_cancelled.load(Ordering::Relaxed)
    }
}
