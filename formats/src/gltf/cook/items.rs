//! A set of a document's elements. A level of copies can lose a million.

use crate::gltf::links::{ARRAYS, Item};

/// Stands for the document's own extensions.
pub const ROOT: Item = ("extensions", 0);
pub const KINDS: usize = ARRAYS.len() + 1;

/// The place of an array among [`ARRAYS`]; that of [`ROOT`] is after them.
#[inline]
pub fn kind_of(array: &str) -> usize {
    ARRAYS.iter().position(|it| *it == array).unwrap_or(ARRAYS.len())
}

pub fn array_of(kind: usize) -> &'static str {
    ARRAYS.get(kind).unwrap_or(&ROOT.0)
}

/// It takes room up to its highest index, so only elements that exist are put in.
#[derive(Clone, Default)]
pub struct Items([Vec<bool>; KINDS]);

impl Items {
    #[inline]
    pub fn contains(&self, &(array, index): &Item) -> bool {
        self.0[kind_of(array)].get(index as usize) == Some(&true)
    }

    /// Whether it is new.
    #[inline]
    pub fn insert(&mut self, (array, index): Item) -> bool {
        let own = &mut self.0[kind_of(array)];
        own.resize(own.len().max(index as usize + 1), false);
        !std::mem::replace(&mut own[index as usize], true)
    }

    /// Those of one array, ascending.
    pub fn of(&self, array: &str) -> impl Iterator<Item = u32> {
        (0..).zip(&self.0[kind_of(array)]).filter_map(|(index, &is_in)| is_in.then_some(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = Item> {
        (0..KINDS).map(array_of).flat_map(|array| self.of(array).map(move |index| (array, index)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Vec::is_empty)
    }
}

impl Extend<Item> for Items {
    fn extend<I: IntoIterator<Item = Item>>(&mut self, items: I) {
        items.into_iter().for_each(|item| _ = self.insert(item));
    }
}

impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut all = Self::default();
        all.extend(items);
        all
    }
}
