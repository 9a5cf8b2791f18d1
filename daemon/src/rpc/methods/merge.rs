//! The methods that merge and unmerge.

use super::{Method, Place};
use crate::ops::{Caller, MergeParams, UnmergeParams};

pub fn methods() -> Vec<Method> {
    vec![
        Method::on_session(
            "merge/merge",
            "Merges repeated meshes into batches as one undo step, and answers with its edits.",
            |params: &MergeParams| if params.dry_run { Place::Snapshot } else { Place::Apart },
            |session, params, call| session.merge(params, Caller::Editor, &*call.meter),
        ),
        Method::on_session(
            "merge/unmerge",
            "Undoes batches, other tools' too, as one undo step, and answers with its edits.",
            |params: &UnmergeParams| if params.dry_run { Place::Snapshot } else { Place::Apart },
            |session, params, call| session.unmerge(params, Caller::Editor, &*call.meter),
        ),
    ]
}
