//! One world, with the clients that hold it and listen to it.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    OpenParams, WorldId,
    turns::{Errand, Turn},
};
use crate::{
    ops::{
        self, Access, CheckParams, ClassParams, FindingChanges, Report, Session, Silent, WorldInfo,
        WorldPlan,
    },
    rpc::{
        Server,
        failure::{Code, Failure},
        feed::Feed,
        peer::Call,
        transport::message,
        watch::Watch,
        workers::{Queue, State},
    },
};

/// What a world's thread owns.
pub struct Host {
    id: WorldId,
    pub(super) server: Arc<Server>,
    pub(super) open: Option<Open>,
    pub(super) has_ended: bool,
    aides: Queue<()>,
    /// The jobs that cannot pass the errand, in the order in which they came.
    pub(super) waiting: Vec<Turn>,
    pub(super) owes_look_at_disk: bool,
}

pub struct Open {
    pub id: WorldId,
    pub server: Arc<Server>,
    pub session: Session,
    pub(super) origin: Origin,
    /// By client.
    holders: BTreeMap<i64, Holder>,
    pub aides: Queue<()>,
    pub(super) errand: Option<Errand>,
    pub(super) watch: Watch,
    /// The revision that subscribers last heard of.
    announced: u64,
    /// The paths that the latest save was given.
    pub(super) saved_to: Vec<PathBuf>,
    /// The clients' classes, which outlast a reload.
    pub(super) declared: Vec<ClassParams>,
    /// Why the world is not what its files now hold.
    pub(super) behind_disk: Option<String>,
}

/// A client that has used the world and not closed it.
struct Holder {
    feed: Arc<Feed>,
    is_subscribed: bool,
    /// For a watcher, the state that it last heard of.
    watched: Option<Listing>,
}

pub(super) enum Origin {
    Files { params: OpenParams, plan: Box<WorldPlan>, access: Access },
    Empty,
    Preview(WorldId),
}

/// An open world.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub world: WorldId,
    #[serde(flatten)]
    info: WorldInfo,
    /// Whether closing it would lose nothing.
    pub saved: bool,
    /// For a preview, the world that it was forked from.
    pub parent: Option<WorldId>,
    /// If its files have changed on disk and it was not read again, why not.
    behind_disk: Option<String>,
}

/// How the findings differ from those of the previous notification.
#[derive(Serialize, JsonSchema)]
pub struct FindingsChanged {
    world: WorldId,
    #[serde(flatten)]
    changes: FindingChanges,
}

/// The findings that later notifications build on.
#[derive(Serialize, JsonSchema)]
pub struct Subscribed {
    revision: u64,
    #[serde(flatten)]
    report: Report,
}

/// What closing did.
#[derive(Serialize, JsonSchema)]
pub struct Closed {
    /// False if another client still holds the world.
    freed: bool,
}

impl Listing {
    pub const METHOD: &str = "world/didChange";
}

impl FindingsChanged {
    pub const METHOD: &str = "foliage/didChange";
}

impl State for Host {
    fn recover(&mut self) {
        match &mut self.open {
            Some(open) => open.announce(),
            None => self.end(),
        }
    }
}

impl Host {
    pub(super) fn new(id: WorldId, server: Arc<Server>, aides: Queue<()>) -> Self {
        Self {
            id,
            server,
            open: None,
            has_ended: false,
            aides,
            waiting: Vec::new(),
            owes_look_at_disk: false,
        }
    }

    pub(super) fn begin(&mut self, made: Result<(Session, Origin), ops::Error>, call: Call) {
        let (session, origin) = match made {
            Ok(made) => made,
            Err(error) => {
                self.end();
                return call.refuse(error.into());
            }
        };
        let (id, server) = (self.id, self.server.clone());
        let watch = self.server.watcher.watch(move || server.worlds.tell(id, Self::look_at_disk));
        let open = self.open.insert(Open {
            id,
            server: self.server.clone(),
            announced: session.revision(),
            session,
            origin,
            holders: BTreeMap::new(),
            aides: self.aides.clone(),
            errand: None,
            watch,
            saved_to: Vec::new(),
            declared: Vec::new(),
            behind_disk: None,
        });
        open.hold(&call);
        open.watch_files(Vec::new());
        open.announce();
        call.answer(Ok(open.listing()));
    }

    /// The world, which the caller holds from now on.
    pub fn enter(&mut self, call: &Call) -> Result<&mut Open, Failure> {
        call.meter.go_on()?;
        let open = self.open.as_mut().ok_or_else(|| self.id.unknown())?;
        open.hold(call);
        Ok(open)
    }

    pub fn close(&mut self, call: &Call, discard: bool) -> Result<Closed, Failure> {
        let open = self.enter(call)?;
        let freed = open.holders.len() == 1;
        if freed && !discard && open.has_edits_to_lose() {
            let why = "the world has unsaved edits; save it, or close it with discard";
            return Err(Failure::new(Code::Unsaved, why));
        }
        open.holders.remove(&call.peer.number);
        if freed {
            self.end();
        }
        Ok(Closed { freed })
    }

    pub(super) fn release(&mut self, client: i64) {
        if let Some(open) = &mut self.open
            && open.holders.remove(&client).is_some()
        {
            self.end_if_abandoned();
        }
    }

    pub(super) fn end_if_abandoned(&mut self) {
        if let Some(open) = &self.open
            && open.holders.is_empty()
            && open.errand.is_none()
            && !open.has_edits_to_lose()
        {
            self.end();
        }
    }

    pub(super) fn end(&mut self) {
        self.server.worlds.remove(self.id);
        (self.open, self.has_ended) = (None, true);
    }

    pub(super) fn unsaved_levels(&mut self) -> Option<String> {
        let open = self.open.as_ref().filter(|open| open.has_edits_to_lose())?;
        Some(open.session.info().levels.join(", "))
    }

    pub(super) fn look_at_disk(&mut self) {
        match &mut self.open {
            Some(open) if open.errand.is_none() => open.look_at_disk(),
            _ => self.owes_look_at_disk = true,
        }
    }
}

impl Open {
    fn hold(&mut self, call: &Call) -> &mut Holder {
        let new = || Holder {
            feed: Feed::new(call.peer.outbox.clone()),
            is_subscribed: false,
            watched: None,
        };
        let holder = self.holders.entry(call.peer.number).or_insert_with(new);
        call.answer_through(&holder.feed);
        holder
    }

    pub fn listing(&self) -> Listing {
        let saved = match &self.errand {
            Some(Errand { has_session: true, before, .. }) => return before.clone(),
            // Asking the files would wait until they are written.
            Some(Errand { before, .. }) => {
                before.saved && before.info.revision == self.session.revision()
            }
            None => self.session.is_saved(),
        };
        Listing {
            world: self.id,
            info: self.session.info(),
            saved,
            parent: if let Origin::Preview(parent) = self.origin { Some(parent) } else { None },
            behind_disk: self.behind_disk.clone(),
        }
    }

    /// Runs what may change the world. Subscribers hear of it before the caller is answered.
    pub fn change<T>(
        &mut self,
        work: impl FnOnce(&mut Session) -> Result<T, ops::Error>,
    ) -> Result<T, Failure> {
        let outcome = work(&mut self.session);
        self.announce();
        Ok(outcome?)
    }

    /// The report is written from a snapshot, and the changes since then are sent after it.
    pub fn subscribe(&mut self, call: Call) {
        self.hold(&call).is_subscribed = true;
        call.reserve_answer();
        let mut snapshot = self.session.snapshot();
        self.aides.push(move |()| {
            let (revision, report) =
                (snapshot.revision(), snapshot.check(&CheckParams::default(), &Silent));
            drop(snapshot);
            call.answer(report.map(|report| Subscribed { revision, report }).map_err(Into::into));
        });
    }

    pub fn unsubscribe(&mut self, call: &Call) {
        let holder = self.hold(call);
        (holder.is_subscribed, holder.watched) = (false, None);
    }

    pub fn watch(&mut self, call: &Call) -> Listing {
        let listing = self.listing();
        self.hold(call).watched.insert(listing).clone()
    }

    pub fn declare_class(&mut self, class: ClassParams) -> Result<ClassParams, Failure> {
        let whole = self.change(|session| session.declare_class(&class))?;
        if self.declared.iter().all(|known| known.name != class.name) {
            self.declared.push(class);
        }
        Ok(whole)
    }

    fn has_edits_to_lose(&self) -> bool {
        !matches!(self.origin, Origin::Preview(_)) && !self.session.is_saved()
    }

    /// Tells the list of worlds, the watchers and the subscribers what has changed.
    pub fn announce(&mut self) {
        let listing = self.listing();
        self.server.worlds.post(&listing);
        for Holder { feed, watched, .. } in self.holders.values_mut() {
            if let Some(watched) = watched.as_mut().filter(|watched| **watched != listing)
                && let Some(frame) = message::request(None, Listing::METHOD, &listing)
            {
                watched.clone_from(&listing);
                feed.notify(frame);
            }
        }
        if self.announced != self.session.revision()
            && let Ok(changes) = self.session.take_changes()
        {
            self.announced = self.session.revision();
            self.notify(FindingsChanged::METHOD, FindingsChanged { world: self.id, changes });
        }
    }

    pub(super) fn notify(&self, method: &str, params: impl Serialize) {
        let mut subscribers = self.holders.values().filter(|it| it.is_subscribed).peekable();
        if let Some(frame) = subscribers.peek().and_then(|_| message::request(None, method, params))
        {
            subscribers.for_each(|holder| holder.feed.notify(frame.clone()));
        }
    }
}
