//! Keeps the hints on repeated meshes, which are counted again only where an edit bears on them.

use std::{collections::BTreeSet, sync::Arc};

use hashbrown::HashSet;
use levelwright_world::{Edit, ObjectId, Target};

use super::{Board, MOST_REPLANTINGS};
use crate::ops::{Error, Rule, Session, merge::Census};

#[derive(Clone, Default)]
pub struct Repeats {
    /// `None` if everything must be counted again.
    census: Option<Arc<Census>>,
    /// At least the objects that have a hint, and their ancestors.
    watched: Arc<HashSet<ObjectId>>,
    changed: BTreeSet<ObjectId>,
}

impl Repeats {
    /// Notes an edit by its inverse.
    pub fn note(&mut self, inverse: &Edit) {
        let id = match *inverse {
            _ if self.census.is_none() => return,
            Edit::SetTransform(id, _) if self.watched.contains(&id) => id,
            Edit::SetPresent(Target { object: id, slot: None }, _)
            | Edit::Reparent(id, ..)
            | Edit::SetProperties(id, ..) => id,
            _ => return,
        };
        self.changed.insert(id);
        if self.changed.len() > MOST_REPLANTINGS {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        self.census = None;
    }

    /// After an error, the next call counts everything.
    pub fn update(&mut self, session: &Session, board: &mut Board) -> Result<(), Error> {
        let (world, changed) = (session.world(), Vec::from_iter(std::mem::take(&mut self.changed)));
        if changed.is_empty() && self.census.is_some() {
            return Ok(());
        }
        let is_leaf = |&id: &ObjectId| {
            world.children(id).next().is_none()
                && world.object(id).is_some_and(|it| it.batch.is_none())
        };
        let (census, (gone, hints)) =
            match self.census.take().filter(|_| changed.iter().all(is_leaf)) {
                Some(mut census) => {
                    let difference = Arc::make_mut(&mut census).amend(session, &changed)?;
                    (census, difference)
                }
                None => {
                    let census = Census::take(session)?;
                    let (all, hints) = (std::mem::take(&mut self.watched), census.hints(session));
                    (census.into(), (all.iter().copied().collect(), hints))
                }
            };
        self.census = Some(census);
        let (watched, is_hint) =
            (Arc::make_mut(&mut self.watched), |rule| rule == Rule::RepeatedMesh);
        gone.into_iter().for_each(|id| board.replace(id.into(), is_hint, None));
        for hint in hints {
            watched.extend(world.lineage(hint.subject.id).map(|(id, _)| id));
            board.replace(hint.target(), is_hint, Some(hint));
        }
        Ok(())
    }
}
