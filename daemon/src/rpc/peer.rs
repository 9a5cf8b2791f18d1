//! A client as every thread sees it, and the requests that it is waiting on.

use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicI64, Ordering},
    },
};

use hashbrown::HashMap;
use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    failure::Failure,
    feed::Feed,
    meter::Meter,
    transport::{
        message::{self, Id, Request},
        outbox::{Outbox, Output},
    },
    workers::Queue,
};
use crate::ops::Access;

/// Beyond either of these, no more is read from a client until some of its requests are answered.
const MOST_CALLS: usize = 4096;
const MOST_CALL_BYTES: usize = 256 << 20;
const READERS: usize = 3;

type OnAnswer = Box<dyn FnOnce(Option<&RawValue>) + Send>;

pub struct Peer {
    pub number: i64,
    pub outbox: Arc<Outbox>,
    /// Settled by `initialize`.
    pub access: OnceLock<Access>,
    /// For work on snapshots. Each client has its own, so that none can hold up another.
    pub readers: Queue<()>,
    calls: Mutex<Calls>,
    call_ended: Condvar,
    /// Our requests that await an answer; `None` once none can come.
    asked: Mutex<Option<HashMap<Id, OnAnswer>>>,
}

#[derive(Default)]
struct Calls {
    open: HashMap<i64, (Option<Id>, Arc<Meter>)>,
    bytes: usize,
}

/// A number that this process has not used before.
pub fn unique_number() -> i64 {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Peer {
    pub fn new(output: Output) -> io::Result<Arc<Self>> {
        let (readers, jobs) = Queue::new();
        jobs.start("snapshots", [(); READERS])?;
        Ok(Arc::new(Self {
            number: unique_number(),
            outbox: Outbox::open(output)?,
            access: OnceLock::new(),
            readers,
            calls: Mutex::default(),
            call_ended: Condvar::new(),
            asked: Mutex::new(Some(HashMap::new())),
        }))
    }

    /// The folders that the client was given: none before `initialize`.
    pub fn access(&self) -> Access {
        self.access.get().cloned().unwrap_or(Access { roots: Some(Vec::new()) })
    }

    /// Sends a request. `on_answer` is given no result for an error, or if the client leaves first.
    pub fn ask(
        &self,
        method: &str,
        params: impl Serialize,
        on_answer: impl FnOnce(Option<&RawValue>) + Send + 'static,
    ) {
        let id = Id::Number(unique_number());
        let frame = message::request(Some(&id), method, params);
        let mut asked = self.asked.lock();
        match asked.as_mut().filter(|asked| asked.len() < MOST_CALLS).zip(frame) {
            Some((asked, frame)) => {
                asked.insert(id, Box::new(on_answer));
                self.outbox.send(frame);
            }
            None => {
                drop(asked);
                on_answer(None);
            }
        }
    }

    pub fn hear_answer(&self, id: &Id, result: Option<&RawValue>) {
        let on_answer = self.asked.lock().as_mut().and_then(|asked| asked.remove(id));
        if let Some(on_answer) = on_answer {
            on_answer(result);
        }
    }

    /// Records a request, whose progress is reported under `token`.
    pub fn call_for(self: &Arc<Self>, request: &Request, token: Option<Id>) -> Call {
        let bytes = request.params.as_ref().map_or(0, |params| params.get().len());
        self.call(request.id.clone(), token, bytes)
    }

    /// Records work that the client did not ask for, but may cancel by its meter's token.
    pub fn unasked_call(self: &Arc<Self>) -> Call {
        self.call(None, Some(Id::Text(format!("levelwright/{}", unique_number()))), 0)
    }

    fn call(self: &Arc<Self>, id: Option<Id>, token: Option<Id>, bytes: usize) -> Call {
        let (number, meter) = (unique_number(), Meter::new(self.outbox.clone(), token));
        let mut calls = self.calls.lock();
        calls.open.insert(number, (id.clone(), meter.clone()));
        calls.bytes += bytes;
        Call { peer: self.clone(), meter, feed: Mutex::default(), id, number, bytes }
    }

    /// Asks the calls that `is_meant` picks, by their id or their meter, to stop.
    pub fn cancel(&self, is_meant: impl Fn(Option<&Id>, &Meter) -> bool) {
        let calls = self.calls.lock();
        let meant = calls.open.values().filter(|(id, meter)| is_meant(id.as_ref(), meter));
        meant.for_each(|(_, meter)| meter.cancel());
    }

    /// Waits until the client may have more work done.
    pub fn wait_for_room(&self) {
        self.outbox.wait_for_room();
        self.call_ended.wait_while(&mut self.calls.lock(), |calls| {
            calls.open.len() >= MOST_CALLS || calls.bytes > MOST_CALL_BYTES
        });
    }

    /// Waits for all that the client asked for: a save that was sent is a save that is made.
    pub fn finish_calls(&self) {
        self.outbox.begin_leaving();
        let unanswered = self.asked.lock().take();
        unanswered.into_iter().flatten().for_each(|(_, on_answer)| on_answer(None));
        self.call_ended.wait_while(&mut self.calls.lock(), |calls| !calls.open.is_empty());
    }
}

/// A request that is owed exactly one answer. If it is dropped, as by a panic, that is an error.
pub struct Call {
    pub peer: Arc<Peer>,
    pub meter: Arc<Meter>,
    /// The way that the answer takes, once the call has reached a world.
    feed: Mutex<Option<Arc<Feed>>>,
    /// Taken by the answer. A notification has none.
    id: Option<Id>,
    number: i64,
    bytes: usize,
}

impl Call {
    pub fn answer(mut self, outcome: Result<impl Serialize, Failure>) {
        self.send(outcome);
    }

    pub fn answer_through(&self, feed: &Arc<Feed>) {
        *self.feed.lock() = Some(feed.clone());
    }

    /// Makes the notifications of its world wait for this call's answer.
    pub fn reserve_answer(&self) {
        self.feed.lock().iter().for_each(|feed| feed.reserve(self.number));
    }

    pub fn refuse(self, failure: Failure) {
        self.answer(Err::<(), _>(failure));
    }

    fn send(&mut self, outcome: Result<impl Serialize, Failure>) {
        self.meter.finish();
        let frame = self.id.as_ref().map(|id| match outcome {
            Ok(result) => message::answer(id, result),
            Err(failure) => message::refusal(Some(id), &failure),
        });
        match self.feed.get_mut().take() {
            Some(feed) => feed.answer(self.number, frame),
            None => frame.into_iter().for_each(|frame| self.peer.outbox.send(frame)),
        }
        self.id = None;
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.send(Err::<(), _>(Failure::panic()));
        let mut calls = self.peer.calls.lock();
        calls.open.remove(&self.number);
        calls.bytes -= self.bytes;
        self.peer.call_ended.notify_all();
    }
}
