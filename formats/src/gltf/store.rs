//! A document's binary data, and the limit on how much of it we unpack.

use std::{
    collections::BTreeMap,
    fmt::Display,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use bytes::Bytes;

use super::{
    buffer::{Buffer, Home, Site, check_extensions},
    container::Container,
    extension::{self, MESHOPT},
    fault::{Fault, Result, malformed},
    meshopt,
    schema::{Accessor, Int, Root, View},
};
use crate::Refusal;

/// What any level may unpack to, in bytes.
const BASE_BUDGET: u64 = 256 << 20;
/// What each byte of the level and its buffers adds to that.
const BUDGET_PER_BYTE: u64 = 64;

pub struct Store {
    pub buffers: Vec<Buffer>,
    pub views: Vec<StoredView>,
    pub accessors: Vec<Accessor>,
    /// The document's required extensions.
    pub required: Vec<String>,
    budget: u64,
}

pub struct StoredView {
    pub plain: View,
    pub compressed: Option<Box<View>>,
    decompressed: OnceLock<Result<Bytes>>,
}

impl StoredView {
    fn new(plain: View) -> Self {
        let mut extensions = extension::json_of(plain.extensions.as_deref());
        let compressed = MESHOPT.iter().find_map(|name| {
            Some(serde_json::from_str(extensions.get(name)?.text()).unwrap_or_default())
        });
        Self { plain, compressed, decompressed: OnceLock::new() }
    }

    /// The range of a buffer that we read the view from.
    pub fn source(&self) -> &View {
        self.compressed.as_deref().unwrap_or(&self.plain)
    }
}

impl Store {
    /// Takes the accessors and views out of `root`.
    pub fn new(root: &mut Root<'_>, container: &Container, site: &Site<'_>) -> Self {
        let required = std::mem::take(&mut root.extensions_required);
        let buffers = root.buffers.iter().enumerate();
        let buffers: Vec<_> = buffers
            .map(|(index, buffer)| Buffer::new(index, buffer, container, site, &required))
            .collect();
        let files = buffers.iter().filter_map(|buffer| match &buffer.home {
            Home::File { path, length, .. } => Some((path, (buffer.length as u64).min(*length))),
            _ => None,
        });
        let files = files.collect::<BTreeMap<_, _>>().into_values();
        let present = files.fold(container.bytes.len() as u64, u64::saturating_add);
        Self {
            buffers,
            views: root.buffer_views.drain(..).map(StoredView::new).collect(),
            accessors: std::mem::take(&mut root.accessors),
            required,
            budget: present.saturating_mul(BUDGET_PER_BYTE).saturating_add(BASE_BUDGET),
        }
    }

    /// A reader with the whole budget to spend.
    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, left: AtomicU64::new(self.budget) }
    }

    /// Whether the bytes of a view may go into an output.
    pub fn check_view_copyable(&self, view: Int) -> std::result::Result<(), Refusal> {
        let buffer =
            self.views.get(view.0).and_then(|view| self.buffers.get(view.source().buffer.0));
        buffer.map_or(Ok(()), Buffer::check_copyable)
    }

    /// Whether the bytes of an accessor may go into an output.
    pub fn check_copyable(&self, accessor: usize) -> std::result::Result<(), Refusal> {
        let accessors = self.accessors.get(accessor).into_iter();
        accessors
            .flat_map(|accessor| accessor.buffer_view.into_iter().chain(accessor.sparse_views()))
            .try_for_each(|view| self.check_view_copyable(view))
    }
}

/// Reads from a store within its budget.
pub struct Reader<'a> {
    pub store: &'a Store,
    left: AtomicU64,
}

impl Reader<'_> {
    /// Accounts for `count` elements of `size` bytes, before they are made.
    pub fn charge(&self, count: usize, size: usize) -> Result<()> {
        let cost = (count as u64).saturating_mul(size as u64);
        let spend = |left: u64| left.checked_sub(cost);
        match self.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend) {
            Ok(_) => Ok(()),
            Err(_) => Err(Fault::OverBudget(self.store.budget)),
        }
    }

    pub fn buffer(&self, index: usize) -> Result<Bytes> {
        self.store.buffers[index].bytes(|length| self.charge(length, 1))
    }

    /// A view's bytes, decompressed, and its stride, which is 0 if it has none.
    pub fn view(&self, index: Int, place: impl Display) -> Result<(Bytes, usize)> {
        let index = index.below(self.store.views.len(), place)?;
        let view = &self.store.views[index];
        check_extensions(view.plain.extensions.as_deref(), &self.store.required)?;
        let source = view.source();
        let buffer = source
            .buffer
            .below(self.store.buffers.len(), format_args!("/bufferViews/{index}/buffer"))?;
        let bytes = self.buffer(buffer)?;
        let fault =
            |problem: &dyn Display| malformed(format_args!("/bufferViews/{index}"), problem);
        let end = source.byte_offset.0.saturating_add(source.byte_length.0);
        if end > self.store.buffers[buffer].length {
            return Err(fault(&format_args!("the view runs past the end of buffer {buffer}")));
        }
        let mut bytes = bytes.slice(source.byte_offset.0..end);
        if view.compressed.is_some() {
            let decompressed = view.decompressed.get_or_init(|| {
                self.charge(source.count.0, source.byte_stride.0)?;
                meshopt::decode(source, &bytes).map(Bytes::from).map_err(|error| {
                    fault(&format_args!("the meshopt data cannot be decoded: {error}"))
                })
            });
            bytes = decompressed.clone()?;
        }
        Ok((bytes, view.plain.byte_stride.0))
    }
}
