//! A world and its files: writing them, and following what others write.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Open, WorldId, host::Origin};
use crate::{
    ops::{self, CookParams, SaveParams, Session, Silent, WorldPlan},
    rpc::{
        failure::{Code, Failure},
        peer::Call,
        watch::planned_files,
    },
};

/// A level, a file that it refers to, or the configuration has changed on disk.
#[derive(Serialize, JsonSchema)]
pub struct DiskChange {
    world: WorldId,
    revision: u64,
    /// Whether the world was read again. Then its ids are new, and its history is empty.
    reloaded: bool,
    /// If not, why not.
    reason: Option<String>,
}

impl DiskChange {
    pub const METHOD: &str = "world/didChangeOnDisk";
}

impl Open {
    pub fn save(&mut self, params: SaveParams, call: Call) {
        let params = match self.outputs(params) {
            Ok(params) => params,
            Err(failure) => return call.refuse(failure),
        };
        let paths = params.paths.clone();
        self.write_aside(
            call,
            move |session, call| session.save(&params, &call.peer.access()),
            |open| {
                open.saved_to = paths;
                open.watch_files(Vec::new());
            },
        );
    }

    fn outputs(&self, mut params: SaveParams) -> Result<SaveParams, Failure> {
        match &self.origin {
            Origin::Files { plan, .. } if params.paths.is_empty() => {
                self.spare_documents(&plan.named)?
            }
            Origin::Empty if params.paths.is_empty() && self.saved_to.is_empty() => {
                return Err(Failure::new(
                    Code::InvalidParams,
                    "the world has no files yet; give paths",
                ));
            }
            Origin::Empty if params.paths.is_empty() => params.paths.clone_from(&self.saved_to),
            _ => {}
        }
        self.spare_documents(&params.paths).map(|()| params)
    }

    pub fn cook(&mut self, params: CookParams, call: Call) {
        match self.spare_documents(&params.paths) {
            Ok(()) => self.write_aside(
                call,
                move |session, call| session.cook(&params, &call.peer.access()),
                |_| {},
            ),
            Err(failure) => call.refuse(failure),
        }
    }

    /// An open document belongs to its client.
    fn spare_documents(&self, outputs: &[PathBuf]) -> Result<(), Failure> {
        outputs.iter().find(|path| self.server.open_documents.contains(path)).map_or(
            Ok(()),
            |path| {
                let why = format!(
                    "{}: not overwritten, because it is open in a text editor",
                    path.display()
                );
                Err(Failure::new(Code::Conflict, why))
            },
        )
    }

    /// Watches the world's files, and those that a reload is waiting for.
    pub(super) fn watch_files(&self, mut files: Vec<PathBuf>) {
        let Origin::Files { params, plan, access } = &self.origin else { return };
        files.retain(|file| access.permit(file).is_ok());
        files.extend(planned_files(&params.paths, Some(plan), access));
        files.extend(self.session.files().dependencies());
        if self.watch.set(files) {
            self.watch.trigger();
        }
    }

    pub(super) fn look_at_disk(&mut self) {
        let Origin::Files { params, plan, access } = &self.origin else { return };
        let planned = params.plan(access);
        if planned.as_ref().is_ok_and(|planned| planned == &**plan)
            && !self.session.files().is_stale()
        {
            self.behind_disk = None;
            return self.announce();
        }
        let mut awaited =
            planned.iter().flat_map(|plan| plan.neighbours.clone()).collect::<Vec<_>>();
        let reread = planned.and_then(|planned| {
            if !self.is_at_home(plan) {
                return Err(ops::Error::Invalid(
                    "the world had edits that its files did not; open them again to see the change"
                        .into(),
                ));
            }
            Ok((self.successor(params.read(&planned, access, &Silent)?)?, planned))
        });
        if let Err(ops::Error::NothingRead { files, .. }) = &reread {
            awaited.extend_from_slice(files);
        }
        let reason = reread.as_ref().err().map(ToString::to_string);
        if let (Ok(reread), Origin::Files { plan, .. }) = (reread, &mut self.origin) {
            (self.session, **plan) = reread;
        }
        self.watch_files(awaited);
        if reason.is_none() || reason != self.behind_disk {
            self.behind_disk.clone_from(&reason);
            let (world, revision, reloaded) = (self.id, self.session.revision(), reason.is_none());
            self.notify(DiskChange::METHOD, DiskChange { world, revision, reloaded, reason });
            self.announce();
        }
    }

    /// Edits that were saved only to copies would vanish from the editor with a reload.
    fn is_at_home(&self, plan: &WorldPlan) -> bool {
        let mut pairs = self.saved_to.iter().zip(&plan.named);
        pairs.all(|(copy, own)| ops::identity(copy) == ops::identity(own))
            && self.session.is_saved()
    }

    fn successor(&self, mut read: Session) -> Result<Session, ops::Error> {
        for class in &self.declared {
            // If the file now declares it otherwise, the file wins.
            _ = read.declare_class(class);
        }
        read.succeed(&self.session, &Silent).map(|()| read)
    }
}
