//! The methods for an editor that keeps its own scene.

use super::{Method, Place};
use crate::rpc::worlds::{Listing, Worlds};

pub fn methods() -> Vec<Method> {
    vec![
        Method::on_server::<_, Listing>(
            "world/mirror",
            "Starts an empty world that stands for the scene in an editor.",
            Worlds::mirror,
        ),
        Method::on_session(
            "world/sync",
            "Makes a mirror equal to what its editor describes.",
            |_| Place::InTurn,
            |session, params, call| session.sync(params, &call.peer.access(), &*call.meter),
        ),
    ]
}
