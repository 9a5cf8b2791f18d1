//! Values that are handed down a hierarchy from one place in it.

use std::hash::Hash;

use hashbrown::HashMap;
use levelwright_world::World;
use smallvec::SmallVec;

/// Remembers the value of each node on the ways that were asked for, so that none is walked twice.
/// The node `None` is above the roots.
pub struct Descent<N, V>(HashMap<Option<N>, Option<V>>);

impl<N: Copy + Eq + Hash, V: Copy> Descent<N, V> {
    pub fn from(top: Option<N>, value: V) -> Self {
        Self([(top, Some(value))].into_iter().collect())
    }

    /// `None` unless `node` is the top or under it, and `step` gives a value all the way down.
    pub fn to(
        &mut self,
        mut node: Option<N>,
        parent: impl Fn(N) -> Option<N>,
        step: impl Fn(V, N) -> Option<V>,
    ) -> Option<V> {
        let mut way = SmallVec::<[N; 8]>::new();
        let top = loop {
            match (self.0.get(&node), node) {
                (Some(&known), _) => break known,
                // A longer way is a cycle.
                (None, Some(own)) if way.len() < World::MAX_DEPTH => {
                    way.push(own);
                    node = parent(own);
                }
                _ => break None,
            }
        };
        way.into_iter().rev().fold(top, |above, node| {
            let own = above.and_then(|above| step(above, node));
            self.0.insert(Some(node), own);
            own
        })
    }
}
