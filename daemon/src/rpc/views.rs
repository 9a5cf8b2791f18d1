//! The views that clients have made. Each belongs to one connection.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{
    failure::{Code, Failure},
    peer::Peer,
    worlds::WorldId,
};
use crate::ops::viewport::{Roster, Viewport};

/// For each client. A view holds its pictures, and a scene as large as its world.
const MOST_VIEWS: usize = 16;

#[derive(Default)]
pub struct Views {
    /// The art of terrain, where a client names none.
    pub tileset: Option<PathBuf>,
    /// By client and name.
    open: Mutex<BTreeMap<(i64, String), Arc<View>>>,
}

/// Each part with the world that it was last used with. The list does not wait for a slow frame.
pub struct View {
    viewport: Mutex<(WorldId, Viewport)>,
    roster: Mutex<(WorldId, Roster)>,
}

impl Views {
    pub fn new(tileset: Option<PathBuf>) -> Self {
        Self { tileset, open: Mutex::default() }
    }

    pub fn get(&self, peer: &Peer, name: &str, world: WorldId) -> Result<Arc<View>, Failure> {
        let (mut open, key) = (self.open.lock(), (peer.number, name.to_owned()));
        if !open.contains_key(&key)
            && open.keys().filter(|(client, _)| *client == peer.number).count() >= MOST_VIEWS
        {
            return Err(Failure::new(
                Code::TooLarge,
                format!("{MOST_VIEWS} views are open; close one first"),
            ));
        }
        let new = || View {
            viewport: Mutex::new((world, Viewport::new(self.tileset.clone()))),
            roster: Mutex::new((world, Roster::default())),
        };
        Ok(open.entry(key).or_insert_with(|| Arc::new(new())).clone())
    }

    pub fn close(&self, peer: &Peer, name: String) {
        self.open.lock().remove(&(peer.number, name));
    }

    /// Ends all of a client's.
    pub fn release(&self, peer: &Peer) {
        self.open.lock().retain(|(client, _), _| *client != peer.number);
    }
}

impl View {
    pub fn viewport(&self, world: WorldId) -> MappedMutexGuard<'_, Viewport> {
        used_with(&self.viewport, world, Viewport::change_world)
    }

    pub fn roster(&self, world: WorldId) -> MappedMutexGuard<'_, Roster> {
        used_with(&self.roster, world, |roster| *roster = Roster::default())
    }
}

fn used_with<T>(
    part: &Mutex<(WorldId, T)>,
    world: WorldId,
    on_change: fn(&mut T),
) -> MappedMutexGuard<'_, T> {
    MutexGuard::map(part.lock(), |(last, part)| {
        if std::mem::replace(last, world) != world {
            on_change(part);
        }
        part
    })
}
