//! Arrays in copy-on-write chunks, so that a write after a snapshot copies one chunk.

use std::sync::Arc;

use bytemuck::Pod;

use crate::Shared;

const COLUMN_CHUNK: usize = 4096;
const TABLE_CHUNK: usize = 256;

/// One plain value per instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Column<T: Pod> {
    chunks: Arc<Vec<Shared<T>>>,
    /// The value of every element beyond the chunks, so that an omitted attribute costs nothing.
    default: T,
}

impl<T: Pod + PartialEq> Column<T> {
    pub(crate) fn new(values: Option<&Shared<T>>, default: T) -> Self {
        let chunks = values.iter().flat_map(|values| {
            let starts = (0..values.len()).step_by(COLUMN_CHUNK);
            starts.map(|start| values.part(start..values.len().min(start + COLUMN_CHUNK)))
        });
        Self { chunks: Arc::new(chunks.collect()), default }
    }

    /// The value in `slot`.
    #[inline]
    pub fn get(&self, slot: u32) -> T {
        let chunk = self.chunks.get(slot as usize / COLUMN_CHUNK);
        *chunk.and_then(|chunk| chunk.get(slot as usize % COLUMN_CHUNK)).unwrap_or(&self.default)
    }

    /// The stored values from `slot` to the end of its chunk; none where the default applies.
    #[inline]
    pub fn run_from(&self, slot: u32) -> &[T] {
        let chunk = self.chunks.get(slot as usize / COLUMN_CHUNK);
        chunk.and_then(|chunk| chunk.get(slot as usize % COLUMN_CHUNK..)).unwrap_or(&[])
    }

    /// The slots, ascending, whose value differs in `other`. Shared chunks are not read.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> + 'a {
        (0..self.chunks.len().max(other.chunks.len()))
            .filter(|&chunk| match (self.chunks.get(chunk), other.chunks.get(chunk)) {
                (Some(ours), Some(theirs)) => !ours.is_same(theirs),
                _ => true,
            })
            .flat_map(|chunk| chunk * COLUMN_CHUNK..(chunk + 1) * COLUMN_CHUNK)
            .map(|slot| slot as u32)
            .filter(|&slot| self.get(slot) != other.get(slot))
    }

    pub(crate) fn set(&mut self, slot: u32, value: T) {
        if self.get(slot) == value {
            return;
        }
        let (chunk, within) = (slot as usize / COLUMN_CHUNK, slot as usize % COLUMN_CHUNK);
        let chunks = Arc::make_mut(&mut self.chunks);
        if chunks.len() <= chunk {
            chunks.resize(chunk + 1, Shared::default());
        }
        if chunks[chunk].len() <= within {
            let mut longer = chunks[chunk].to_vec();
            longer.resize(COLUMN_CHUNK, self.default);
            chunks[chunk] = longer.into();
        }
        chunks[chunk].make_mut()[within] = value;
    }
}

/// A growing list of rich values.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    chunks: Vec<Arc<Vec<T>>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { chunks: Vec::new() }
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

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }
}
