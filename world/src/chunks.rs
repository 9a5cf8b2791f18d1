//! Arrays in copy-on-write chunks, so that a write after a snapshot copies one chunk.

use std::{ops::Range, sync::Arc};

use bytemuck::Pod;

use crate::Shared;

const COLUMN_CHUNK: usize = 128;
const TABLE_CHUNK: usize = 256;

/// One plain value per instance: the array as it was given, under the chunks that were edited.
#[derive(Clone, Debug, PartialEq)]
pub struct Column<T: Pod> {
    given: Shared<T>,
    edited: Arc<Vec<Option<Arc<[T]>>>>,
    /// The value of every element beyond `given`, so that an omitted attribute costs nothing.
    default: T,
}

impl<T: Pod + PartialEq> Column<T> {
    pub(crate) fn new(values: Option<&Shared<T>>, default: T) -> Self {
        Self { given: values.cloned().unwrap_or_default(), edited: Arc::default(), default }
    }

    /// The value in `slot`.
    #[inline]
    pub fn get(&self, slot: u32) -> T {
        self.reader()(slot)
    }

    /// [`Column::get`] for a loop, in which it is little more than an index.
    #[inline(always)]
    pub fn reader(&self) -> impl Fn(u32) -> T + '_ {
        let (given, edited): (&[T], &[_]) = (&self.given, &self.edited);
        #[inline(always)]
        move |slot| match edited.get(slot as usize / COLUMN_CHUNK) {
            Some(Some(chunk)) => chunk[slot as usize % COLUMN_CHUNK],
            _ => *given.get(slot as usize).unwrap_or(&self.default),
        }
    }

    /// Hints that a slot is about to be read.
    #[inline(always)]
    pub(crate) fn prefetcher(&self) -> impl Fn(u32) + '_ {
        let (given, edited): (&[T], &[_]) = (&self.given, &self.edited);
        #[inline(always)]
        move |slot| {
            let value = match edited.get(slot as usize / COLUMN_CHUNK) {
                Some(Some(chunk)) => chunk.get(slot as usize % COLUMN_CHUNK),
                _ => given.get(slot as usize),
            };
            value.into_iter().for_each(levelwright_geom::prefetch)
        }
    }

    /// The slots, ascending, whose value differs in `other`. Shared chunks are not read.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> + 'a {
        let chunks =
            |column: &Self| column.edited.len().max(column.given.len().div_ceil(COLUMN_CHUNK));
        let address =
            |column: &Self, chunk: usize| column.edited.get(chunk)?.as_ref().map(Arc::as_ptr);
        let (ours, theirs) = (self.reader(), other.reader());
        (0..chunks(self).max(chunks(other)))
            .filter(move |&chunk| {
                !self.given.is_same(&other.given) || address(self, chunk) != address(other, chunk)
            })
            .flat_map(|chunk| chunk * COLUMN_CHUNK..(chunk + 1) * COLUMN_CHUNK)
            .map(|slot| slot as u32)
            .filter(move |&slot| ours(slot) != theirs(slot))
    }

    pub(crate) fn set(&mut self, slot: u32, value: T) {
        if self.get(slot) == value {
            return;
        }
        let (chunk, edited) = (slot as usize / COLUMN_CHUNK, Arc::make_mut(&mut self.edited));
        edited.resize(edited.len().max(chunk + 1), None);
        let values = edited[chunk].get_or_insert_with(|| {
            let slots = chunk * COLUMN_CHUNK..(chunk + 1) * COLUMN_CHUNK;
            slots.map(|slot| *self.given.get(slot).unwrap_or(&self.default)).collect()
        });
        Arc::make_mut(values)[slot as usize % COLUMN_CHUNK] = value;
    }

    /// Whether the slot's value was never in the array that was given.
    pub(crate) fn is_added(&self, slot: u32) -> bool {
        slot as usize >= self.given.len()
    }

    /// Gives a slot the default value, and frees its chunk if that holds no other.
    pub(crate) fn clear(&mut self, slot: u32) {
        self.set(slot, self.default);
        let chunk = slot as usize / COLUMN_CHUNK;
        if self.is_added((chunk * COLUMN_CHUNK) as u32)
            && let Some(Some(values)) = self.edited.get(chunk)
            && values.iter().rev().all(|value| *value == self.default)
        {
            Arc::make_mut(&mut self.edited)[chunk] = None;
        }
    }
}

/// A growing list of rich values.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    chunks: Vec<Arc<Vec<T>>>,
    /// Stands for every chunk that has only blanks.
    blanks: Option<Arc<Vec<T>>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), blanks: None }
    }
}

impl<T: Clone> Table<T> {
    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * TABLE_CHUNK + last.len())
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.chunks.get(index as usize / TABLE_CHUNK)?.get(index as usize % TABLE_CHUNK)
    }

    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let chunk = self.chunks.get_mut(index as usize / TABLE_CHUNK)?;
        Arc::make_mut(chunk).get_mut(index as usize % TABLE_CHUNK)
    }

    pub fn push(&mut self, value: T) -> u32 {
        let index = self.len();
        if index.is_multiple_of(TABLE_CHUNK) {
            self.chunks.push(Arc::new(Vec::with_capacity(TABLE_CHUNK)));
        }
        Arc::make_mut(&mut self.chunks[index / TABLE_CHUNK]).push(value);
        index as u32
    }

    /// Splits `count` new values into the runs that [`Table::append`] takes without copying.
    pub fn runs(&self, count: usize) -> Vec<Range<usize>> {
        let room = self.len().next_multiple_of(TABLE_CHUNK) - self.len();
        let whole =
            (room..count).step_by(TABLE_CHUNK).map(|start| start..count.min(start + TABLE_CHUNK));
        std::iter::once(0..room.min(count)).chain(whole).collect()
    }

    pub fn append(&mut self, run: Vec<T>) {
        if run.len() == TABLE_CHUNK && self.len().is_multiple_of(TABLE_CHUNK) {
            self.chunks.push(Arc::new(run));
        } else {
            run.into_iter().for_each(|value| _ = self.push(value));
        }
    }

    /// Puts a `blank`, which `is_blank` passes, in place of a value that is of no more use.
    pub fn blank(&mut self, index: u32, blank: T, is_blank: impl Fn(&T) -> bool) {
        let Some(value) = self.get_mut(index) else { return };
        *value = blank;
        let chunk = &mut self.chunks[index as usize / TABLE_CHUNK];
        if chunk.len() == TABLE_CHUNK && chunk.iter().rev().all(is_blank) {
            *chunk = self.blanks.get_or_insert_with(|| chunk.clone()).clone();
        }
    }

    /// The indices, ascending, at which `other` may differ by more than a blank.
    pub fn unshared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> + 'a {
        let address = |table: &Self, chunk: usize| {
            let blanks = table.blanks.as_ref().map(Arc::as_ptr);
            table.chunks.get(chunk).map(Arc::as_ptr).filter(|&own| Some(own) != blanks)
        };
        let end = self.len().max(other.len());
        (0..end.div_ceil(TABLE_CHUNK))
            .filter(move |&chunk| address(self, chunk) != address(other, chunk))
            .flat_map(move |chunk| chunk * TABLE_CHUNK..end.min((chunk + 1) * TABLE_CHUNK))
            .map(|index| index as u32)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}
