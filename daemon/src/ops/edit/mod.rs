//! A client's own changes to a world.

mod data;
mod decode;
mod encode;
mod wire;

pub use data::Data;
pub(super) use encode::describe_edits;
use levelwright_world::Edit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use wire::{EditOp, NewObject, Placing, Poses, SeatRecord};

use super::{Access, EditReport, Error, Progress, Session};

/// A transaction: edits that are made in order, all or none, as one undo step.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditParams {
    /// If given, the transaction is refused unless the world is at this revision.
    #[serde(default)]
    pub revision: Option<u64>,
    /// The edits.
    pub edits: Vec<EditOp>,
}

impl Session {
    /// Whether, from now on, plants that were seated follow a sculpt.
    pub fn set_follow(&mut self, follows: bool) {
        self.follows = follows;
    }

    /// Makes a client's edits.
    pub fn edit(
        &mut self,
        params: &EditParams,
        access: &Access,
        progress: &dyn Progress,
    ) -> Result<EditReport, Error> {
        self.require_revision(params.revision)?;
        self.learn_habits(progress)?;
        let (journal, (ids, followed)) = self.attempt(progress, |session, journal| {
            let (mut ids, mut followed) = (Vec::new(), Vec::new());
            for (index, op) in params.edits.iter().enumerate() {
                let in_edit = |error| match error {
                    Error::Cancelled(_) => error,
                    _ => Error::InEdit(index, Box::new(error)),
                };
                let (edits, id) =
                    decode::Decoder { world: &mut session.world, access, earlier: &ids }
                        .decode(op)
                        .map_err(in_edit)?;
                ids.push(id);
                for edit in edits {
                    let followers = match &edit {
                        Edit::Sculpt(_) | Edit::Terrain(..) if session.follows => {
                            session.followers(&edit, progress)?
                        }
                        _ => Vec::new(),
                    };
                    session
                        .propose(edit, journal)
                        .and_then(|outcome| Ok(outcome?))
                        .map_err(in_edit)?;
                    let start = journal.len();
                    session.follow(followers, journal, progress)?;
                    followed.extend(describe_edits(&session.world, &journal.0[start..]));
                }
            }
            Ok((ids, followed))
        })?;
        self.commit(journal);
        Ok(EditReport { revision: self.revision, ids, edits: followed })
    }
}
