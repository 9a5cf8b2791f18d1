//! Accessors as tightly packed arrays, which are views of the file wherever it stores them so.

use std::fmt::Display;

use bytemuck::Pod;
use bytes::Bytes;
use levelwright_world::Shared;
use rayon::prelude::*;

use super::{
    buffer::check_extensions,
    element::{Component, Element},
    fault::{Fault, Result, malformed},
    schema::{Accessor, Int, Sparse},
    store::Reader,
};

/// The most elements in an accessor that no bytes stand behind.
const MOST_ZEROS: usize = 1 << 22;
/// Elements per job of a parallel pass.
pub const BATCH: usize = 1 << 15;

/// Where in a view some of an accessor's elements are.
#[derive(Clone, Copy)]
pub struct Lane {
    pub view: Int,
    pub start: usize,
    pub count: usize,
    pub size: usize,
}

impl Accessor {
    /// Its plain elements, and its sparse indices and values. Of an unknown type, the whole view.
    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        let size = Element::of(self).map(Element::size);
        let sparse = self.sparse.as_deref().into_iter().flat_map(
            move |Sparse { count, indices, values }| {
                let index_size = Component::new(indices.component_type).map(Component::size);
                [(indices, index_size), (values, size)]
                    .map(|(part, size)| (part.buffer_view, part.byte_offset, *count, size))
            },
        );
        let all = sparse.chain([(self.buffer_view, self.byte_offset, self.count, size)]);
        all.filter_map(|(view, Int(start), Int(count), size)| {
            let whole = Lane { view: view?, start: 0, count: 1, size: u32::MAX as usize };
            Some(size.map_or(whole, |size| Lane { start, count, size, ..whole }))
        })
    }

    pub fn sparse_views(&self) -> impl Iterator<Item = Int> {
        let parts = self.sparse.iter().flat_map(|sparse| [&sparse.indices, &sparse.values]);
        parts.filter_map(|part| part.buffer_view)
    }

    /// Whether it is all zeros, or an extension supplies its data.
    pub fn has_no_data(&self) -> bool {
        self.buffer_view.is_none() && self.sparse.is_none()
    }
}

pub fn fault_in(accessor: usize, problem: impl Display) -> Fault {
    malformed(format_args!("/accessors/{accessor}"), problem)
}

/// Indices given to these methods must be in range.
impl Reader<'_> {
    /// The type and number of an accessor's elements.
    pub fn layout(&self, index: usize) -> Result<(Element, usize)> {
        let accessor = &self.store.accessors[index];
        let element = Element::of(accessor)
            .ok_or_else(|| fault_in(index, "the type or the componentType is not valid"))?;
        if u32::try_from(accessor.count.0).is_err() {
            return Err(fault_in(index, "the count is missing or out of range"));
        }
        Ok((element, accessor.count.0))
    }

    /// The elements in their stored type, with sparse values put in.
    pub fn packed(&self, index: usize) -> Result<(Element, Bytes)> {
        let accessor = &self.store.accessors[index];
        check_extensions(accessor.extensions.as_deref(), &self.store.required)?;
        let (element, count) = self.layout(index)?;
        let size = element.size();
        let bytes = match accessor.buffer_view {
            Some(view) => self.gather(index, view, accessor.byte_offset, count, size)?,
            None if count > MOST_ZEROS => {
                let problem = format!(
                    "{count} elements with no buffer view is over the limit of {MOST_ZEROS}"
                );
                return Err(fault_in(index, problem));
            }
            None => self.charge(count, size).map(|()| vec![0; count * size].into())?,
        };
        match &accessor.sparse {
            Some(sparse) => Ok((element, self.substitute(index, sparse, bytes.into(), size)?)),
            None => Ok((element, bytes)),
        }
    }

    fn gather(&self, index: usize, view: Int, at: Int, count: usize, size: usize) -> Result<Bytes> {
        let (bytes, stride) = self.view(view, format_args!("/accessors/{index}/bufferView"))?;
        let stride = if stride == 0 { size } else { stride };
        if stride < size {
            return Err(fault_in(index, "the elements are wider than their view's stride"));
        }
        let Some(last) = count.checked_sub(1) else { return Ok(Bytes::new()) };
        let end = last.saturating_mul(stride).saturating_add(size).saturating_add(at.0);
        if end > bytes.len() {
            let problem = format!("{count} elements run past the end of buffer view {}", view.0);
            return Err(fault_in(index, problem));
        }
        // Charged even if not copied, since many accessors over the same bytes each cost time.
        self.charge(count, size)?;
        let bytes = bytes.slice(at.0..end);
        if stride == size {
            return Ok(bytes);
        }
        let mut packed = Vec::with_capacity(count * size);
        bytes.chunks(stride).for_each(|element| packed.extend_from_slice(&element[..size]));
        Ok(packed.into())
    }

    fn substitute(
        &self,
        index: usize,
        sparse: &Sparse,
        mut bytes: Vec<u8>,
        size: usize,
    ) -> Result<Bytes> {
        let fault = |problem| malformed(format_args!("/accessors/{index}/sparse"), problem);
        let component = Component::new(sparse.indices.component_type).filter(|c| c.is_unsigned());
        let component = component.ok_or_else(|| fault("the indices are not unsigned integers"))?;
        let [indices, values] =
            [(&sparse.indices, component.size()), (&sparse.values, size)].map(|(part, size)| {
                let view = part.buffer_view.unwrap_or(Int::INVALID);
                self.gather(index, view, part.byte_offset, sparse.count.0, size)
            });
        for (at, value) in indices?.chunks(component.size()).zip(values?.chunks(size)) {
            let element = bytes.chunks_mut(size).nth(component.read(at) as usize);
            element.ok_or_else(|| fault("an index is out of range"))?.copy_from_slice(value);
        }
        Ok(bytes.into())
    }

    /// Vectors of as many f32 as make up a `T`, all finite.
    pub fn floats<T: Pod + Send + Sync>(&self, index: usize) -> Result<Shared<T>> {
        let vectors = self.unchecked_floats::<T>(index)?;
        let batches = vectors.par_chunks(BATCH);
        if batches.all(|batch| all_finite(bytemuck::cast_slice(batch))) {
            return Ok(vectors);
        }
        let finite = vectors.chunks(1).take_while(|one| all_finite(bytemuck::cast_slice(one)));
        Err(fault_in(index, format_args!("element {} is NaN or infinite", finite.count())))
    }

    /// [`Reader::floats`] that may be NaN or infinite. It uses no other thread.
    pub fn unchecked_floats<T: Pod>(&self, index: usize) -> Result<Shared<T>> {
        let rows = size_of::<T>() / size_of::<f32>();
        let (element, bytes) = self.packed(index)?;
        if (element.rows, element.columns) != (rows, 1) {
            return Err(fault_in(index, format_args!("the type must be VEC{rows} for this use")));
        }
        if element.component == Component::F32 {
            return Ok(Shared::from_bytes(bytes));
        }
        let dequantize = |stored| element.dequantize(stored as f32).to_ne_bytes();
        self.widen(&bytes, element.component, dequantize).map(Shared::from_bytes)
    }

    pub fn indices(&self, index: usize) -> Result<Bytes> {
        let (element, bytes) = self.packed(index)?;
        if !element.component.is_unsigned() || element.rows != 1 {
            return Err(fault_in(index, "indices must be unsigned integer scalars"));
        }
        match element.component {
            Component::U32 => Ok(bytes),
            narrow => self.widen(&bytes, narrow, |stored| (stored as u32).to_ne_bytes()),
        }
    }

    fn widen(
        &self,
        bytes: &[u8],
        component: Component,
        convert: impl Fn(f64) -> [u8; 4],
    ) -> Result<Bytes> {
        self.charge(bytes.len() / component.size(), 4)?;
        let words = bytes.chunks_exact(component.size()).map(|one| convert(component.read(one)));
        Ok(words.collect::<Vec<_>>().into_flattened().into())
    }
}

/// Does not stop early, so that it vectorises.
pub fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(true, |all, number| all & number.is_finite())
}
