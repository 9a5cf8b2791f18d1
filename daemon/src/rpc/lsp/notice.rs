//! Progress of a check that the client did not ask for, and so gave no token for.

use std::{
    sync::{Arc, Once},
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    ops::Progress,
    rpc::peer::{Call, Peer},
};

/// A check after a keystroke is shown only if it takes this long, or the editor would flicker.
const NOTICEABLE: Duration = Duration::from_millis(250);

pub struct Notice<'a> {
    call: Call,
    /// When to offer it to the client, if ever.
    due: Option<Instant>,
    offer: Once,
    is_superseded: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Notice<'a> {
    pub fn new(
        peer: &Arc<Peer>,
        can_be_shown: bool,
        at_once: bool,
        is_superseded: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let due = can_be_shown
            .then(|| Instant::now() + if at_once { Duration::ZERO } else { NOTICEABLE });
        let notice = Self { call: peer.unasked_call(), due, offer: Once::new(), is_superseded };
        notice.offer_if_due();
        notice
    }

    pub fn was_cancelled(&self) -> bool {
        self.call.meter.go_on().is_err()
    }

    fn offer_if_due(&self) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            self.offer.call_once(|| {
                let meter = self.call.meter.clone();
                let params = json!({"token": meter.token});
                self.call.peer.ask("window/workDoneProgress/create", params, move |accepted| {
                    accepted.inspect(|_| meter.show("Checking foliage"));
                });
            });
        }
    }
}

impl Progress for Notice<'_> {
    fn begin(&self, stage: &'static str, total: u64) {
        self.call.meter.begin(stage, total);
    }

    fn advance(&self, steps: u64) -> bool {
        self.offer_if_due();
        self.call.meter.advance(steps) && !(self.is_superseded)()
    }
}
