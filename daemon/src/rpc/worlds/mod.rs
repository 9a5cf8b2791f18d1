//! The open worlds of the process, each on a thread of its own.

mod disk;
mod host;
mod opening;
mod turns;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, mpsc},
};

pub use disk::DiskChange;
pub use host::{Closed, FindingsChanged, Host, Listing, Open, Subscribed};
use opening::OpenParams;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use turns::Need;
use turns::Turn;

use super::{
    Server,
    failure::{Code, Failure},
    peer::{Call, Peer},
    workers::{Queue, apart},
};
use crate::ops::EditReport;

const MOST_WORLDS: usize = 1024;
/// The threads that each world has for long work: an errand, and a subscriber's first report.
const AIDES: usize = 2;

/// Names an open world. No other world of the same server ever has it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline)]
pub struct WorldId(u64);

#[derive(Default)]
pub struct Worlds(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    entries: BTreeMap<WorldId, Entry>,
    made: u64,
}

struct Entry {
    queue: Queue<Host>,
    /// The identities of the files that were named, sorted; none if it was not read from files.
    files: Vec<PathBuf>,
    /// As of its latest job, so that listing worlds waits for none of them.
    listing: Option<Listing>,
}

impl Entry {
    fn visit(&self, call: Call, need: Need, job: impl FnOnce(&mut Host, Call) + Send + 'static) {
        let turn = Turn::new(Some(call.peer.number), need, move |host| job(host, call));
        self.queue.push(move |host| host.take_turn(turn));
    }
}

impl Registry {
    /// Adds a host that has no world yet.
    fn add(&mut self, server: &Arc<Server>, files: Vec<PathBuf>) -> Result<&Entry, Failure> {
        if self.entries.len() >= MOST_WORLDS {
            let why = format!("{MOST_WORLDS} worlds are open; close one first");
            return Err(Failure::new(Code::TooLarge, why));
        }
        self.made += 1;
        let (id, (queue, jobs)) = (WorldId(self.made), Queue::new());
        let (aides, long_jobs) = Queue::new();
        long_jobs.start("aide", [(); AIDES])?;
        jobs.start("world", [Host::new(id, server.clone(), aides)])?;
        Ok(self.entries.entry(id).or_insert(Entry { queue, files, listing: None }))
    }

    fn get(&self, id: WorldId) -> Result<&Entry, Failure> {
        self.entries.get(&id).ok_or_else(|| id.unknown())
    }
}

impl WorldId {
    fn unknown(self) -> Failure {
        Failure::new(Code::UnknownWorld, format!("no world {} is open", self.0))
    }
}

impl Worlds {
    /// Runs `job` as if after all that was sent to the world before it.
    pub fn visit(
        &self,
        id: WorldId,
        call: Call,
        need: Need,
        job: impl FnOnce(&mut Open, Call) + Send + 'static,
    ) {
        self.visit_host(id, call, need, move |host, call| match host.enter(&call) {
            Ok(open) => job(open, call),
            Err(failure) => call.refuse(failure),
        });
    }

    pub fn visit_host(
        &self,
        id: WorldId,
        call: Call,
        need: Need,
        job: impl FnOnce(&mut Host, Call) + Send + 'static,
    ) {
        match self.0.lock().get(id) {
            Ok(entry) => entry.visit(call, need, job),
            Err(failure) => call.refuse(failure),
        }
    }

    /// Makes a preview's edits one step of its parent, and closes it. Both worlds wait for this, so
    /// that it has its place in the order of each.
    pub fn keep(&self, id: WorldId, call: Call) {
        // Pushing both jobs under one lock keeps two keeps from waiting for each other.
        let registry = self.0.lock();
        let both = registry.get(id).and_then(|preview| {
            let parent = preview.listing.as_ref().and_then(|listing| listing.parent);
            Ok((preview, registry.get(parent.ok_or(crate::ops::Error::NotAPreview)?)?))
        });
        let (preview, parent) = match both {
            Ok(both) => both,
            Err(failure) => return call.refuse(failure),
        };
        let ((lend, borrowed), client) = (mpsc::channel(), call.peer.number);
        preview.visit(call, Need::Everything, move |host, call| {
            let (tell, told) = mpsc::channel::<(Call, Result<EditReport, Failure>)>();
            match host.enter(&call) {
                Ok(open) => _ = lend.send((open.session.snapshot(), call, tell)),
                Err(failure) => return call.refuse(failure),
            }
            let Ok((call, outcome)) = told.recv() else { return };
            if outcome.is_ok() {
                host.end();
            }
            call.answer(outcome);
        });
        let turn = Turn::new(Some(client), Need::Changing, move |host| {
            let Ok((preview, call, tell)) = borrowed.recv() else { return };
            let outcome = host.enter(&call).and_then(|open| {
                open.change(|session| apart(|| session.keep(&preview, &*call.meter)))
            });
            _ = tell.send((call, outcome));
        });
        parent.queue.push(move |host| host.take_turn(turn));
    }

    pub fn list(&self) -> Vec<Listing> {
        self.0.lock().entries.values().filter_map(|entry| entry.listing.clone()).collect()
    }

    /// The levels of each world with unsaved edits, once all that was sent before has been done.
    pub fn unsaved(&self) -> Vec<String> {
        let (sender, receiver) = mpsc::channel();
        let report = move |host: &mut Host| _ = sender.send(host.unsaved_levels());
        self.tell_all(|host| host.take_turn(Turn::new(None, Need::Everything, report)));
        receiver.into_iter().flatten().collect()
    }

    /// Gives up all that a client held.
    pub fn release(&self, peer: &Peer) {
        let client = peer.number;
        self.tell_all(move |host| host.release(client));
    }

    pub fn look_at_disk(&self) {
        self.tell_all(Host::look_at_disk);
    }

    fn tell_all(&self, job: impl FnOnce(&mut Host) + Clone + Send + 'static) {
        self.0.lock().entries.values().for_each(|entry| entry.queue.push(job.clone()));
    }

    fn tell(&self, id: WorldId, job: impl FnOnce(&mut Host) + Send + 'static) {
        if let Ok(entry) = self.0.lock().get(id) {
            entry.queue.push(job);
        }
    }

    fn post(&self, listing: &Listing) {
        if let Some(entry) = self.0.lock().entries.get_mut(&listing.world) {
            entry.listing = Some(listing.clone());
        }
    }

    fn remove(&self, id: WorldId) {
        self.0.lock().entries.remove(&id);
    }
}
