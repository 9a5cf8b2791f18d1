//! The ways in which a world begins: read from files, empty, or forked from another.

use std::{path::PathBuf, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Host, Need, Open, Worlds, host::Origin};
use crate::{
    ops::{self, Access, MirrorParams, Options, Progress, Session, WorldPlan, identity},
    rpc::{
        Server,
        failure::{Code, Failure},
        peer::Call,
        workers::apart,
    },
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenParams {
    /// The levels of one world. A relative path starts at the server's current folder.
    pub(super) paths: Vec<PathBuf>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateParams {
    /// The names of its levels; by default there is one.
    #[serde(default = "one_level")]
    levels: Vec<String>,
    #[serde(flatten)]
    options: Options,
}

fn one_level() -> Vec<String> {
    vec!["level".into()]
}

impl OpenParams {
    pub(super) fn plan(&self, access: &Access) -> Result<WorldPlan, ops::Error> {
        let plan = ops::plan_worlds(&self.paths, true, access)?.pop();
        let why = "paths is empty; world/create makes a world without files";
        plan.ok_or_else(|| ops::Error::Invalid(why.into()))
    }

    pub(super) fn read(
        &self,
        plan: &WorldPlan,
        access: &Access,
        progress: &dyn Progress,
    ) -> Result<Session, ops::Error> {
        apart(|| {
            let mut session = Session::open(plan, &self.options, access, Vec::new())?;
            session.go_live(progress)?;
            Ok(session)
        })
    }
}

impl Worlds {
    /// The same files give the same world, even while it is still being read.
    pub fn open(server: &Arc<Server>, params: OpenParams, call: Call) {
        let mut files: Vec<PathBuf> = params.paths.iter().map(|path| identity(path)).collect();
        files.sort();
        files.dedup();
        let mut registry = server.worlds.0.lock();
        let known = registry.entries.iter().find(|(_, entry)| entry.files == files);
        let entry = match known.map(|(id, _)| *id).filter(|_| !files.is_empty()) {
            Some(id) => registry.get(id),
            None => registry.add(server, files),
        };
        match entry {
            Ok(entry) => entry.visit(call, Need::Status, move |host, call| host.open(params, call)),
            Err(failure) => call.refuse(failure),
        }
    }

    pub fn create(server: &Arc<Server>, params: CreateParams, call: Call) {
        Self::begin(server, call, Origin::Empty, move |call| {
            let mut session = Session::empty(&params.levels, &params.options, &call.peer.access())?;
            session.go_live(&*call.meter)?;
            Ok(session)
        });
    }

    pub fn mirror(server: &Arc<Server>, params: MirrorParams, call: Call) {
        Self::begin(server, call, Origin::Empty, move |call| {
            let mut session = Session::mirror(&params, &call.peer.access())?;
            session.go_live(&*call.meter)?;
            Ok(session)
        });
    }

    fn begin(
        server: &Arc<Server>,
        call: Call,
        origin: Origin,
        make: impl FnOnce(&Call) -> Result<Session, ops::Error> + Send + 'static,
    ) {
        match server.worlds.0.lock().add(server, Vec::new()) {
            Ok(entry) => entry.queue.push(move |host| {
                let made = make(&call).map(|session| (session, origin));
                host.begin(made, call);
            }),
            Err(failure) => call.refuse(failure),
        }
    }
}

impl Open {
    pub fn preview(&self, call: Call) {
        let fork = self.session.fork();
        Worlds::begin(&self.server, call, Origin::Preview(self.id), |_| Ok(fork));
    }
}

impl Host {
    fn open(&mut self, params: OpenParams, call: Call) {
        if self.has_ended {
            // It was closed, or could not be read, while this request waited.
            return Worlds::open(&self.server, params, call);
        }
        let Some(Open { origin: Origin::Files { params: first, .. }, .. }) = &self.open else {
            let access = call.peer.access();
            let read = params.plan(&access).and_then(|plan| {
                let session = params.read(&plan, &access, &*call.meter)?;
                Ok((session, Origin::Files { params, plan: plan.into(), access }))
            });
            return self.begin(read, call);
        };
        if params.options != Options::default() && params.options != first.options {
            let why = "these files are open with other options; give none to join that world";
            return call.refuse(Failure::new(Code::InvalidParams, why));
        }
        self.look_at_disk();
        let listing = self.enter(&call).map(|open| open.listing());
        call.answer(listing);
    }
}
