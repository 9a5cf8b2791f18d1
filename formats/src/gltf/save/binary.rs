//! Changes and adds binary data, and decides where it is kept.

use std::{collections::btree_map::Entry, path::Path};

use sha2::{Digest, Sha256};

use super::{Draft, Output, Patch, sharing};
use crate::{
    gltf::{
        buffer::Home,
        element::{Component, Element},
        resource::{Kind, hex},
        uri,
    },
    json::Json,
};

/// A buffer file of our own making is named `LEVEL.lw-DIGEST.bin`.
const OWN_MARK: &str = "lw-";
const DIGEST_BYTES: usize = 8;
const DATA_HEADER: &str = "data:application/octet-stream";
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// How a rewritten buffer is stored.
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Chunk,
    /// A data URI with the media type of this header.
    Inline(&'a str),
    /// A new file beside the output.
    File,
}

pub struct Rewritten<'a> {
    storage: Storage<'a>,
    bytes: Vec<u8>,
}

/// How the buffer is stored after a change, if it is ours to change. Our own files are replaced by
/// a changed copy, so that repeated repairs do not leave a trail of dead buffers in the level.
fn storage_of(home: &Home) -> Option<Storage<'_>> {
    let is_own = |path: &Path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".bin")?;
        let digest = name.rsplit_once('.')?.1.strip_prefix(OWN_MARK)?;
        (digest.len() == 2 * DIGEST_BYTES).then_some(Storage::File)
    };
    match home {
        Home::Chunk => Some(Storage::Chunk),
        Home::Inline(header) => Some(Storage::Inline(header)),
        Home::File { path, .. } => is_own(path),
        Home::Nowhere => None,
    }
}

impl<'a> Draft<'a> {
    /// The bytes of a buffer that is ours to change.
    fn writable(&mut self, index: usize) -> Option<&mut Vec<u8>> {
        let (document, reader) = (self.document, self.reader(self.document));
        let rewritten = match self.buffers.entry(index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Rewritten {
                storage: storage_of(&document.store.buffers.get(index)?.home)?,
                bytes: reader.buffer(index).ok()?.to_vec(),
            }),
        };
        Some(&mut rewritten.bytes)
    }

    /// The buffer that takes new data. A self-contained level stays so.
    fn choose_sink(&mut self) -> usize {
        let (container, buffers) =
            (self.document.container_for(self.output), &self.document.store.buffers);
        let is_self_contained = buffers.iter().all(|buffer| matches!(buffer.home, Home::Inline(_)));
        for (index, buffer) in buffers.iter().enumerate().rev() {
            let suits = is_self_contained || !matches!(buffer.home, Home::Inline(_));
            if suits && self.writable(index).is_some() {
                return index;
            }
        }
        let can_get_chunk = container.is_binary() && container.binary_chunk().is_none();
        let storage = match (buffers.is_empty() && can_get_chunk, is_self_contained) {
            (true, _) => Storage::Chunk,
            (false, true) => Storage::Inline(DATA_HEADER),
            (false, false) => Storage::File,
        };
        let index = self.json.member("buffers").push(Json::object()) as usize;
        self.buffers.insert(index, Rewritten { storage, bytes: Vec::new() });
        index
    }

    /// Adds a view of new bytes. `view` holds its other properties.
    pub(super) fn push_view(&mut self, bytes: &[u8], view: Json<'a>) -> u32 {
        self.write_view(view, |buffer| buffer.extend_from_slice(bytes))
    }

    /// The same, for bytes that `write` appends to a buffer.
    pub(super) fn write_view(
        &mut self,
        mut view: Json<'a>,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> u32 {
        let sink = self.sink.unwrap_or_else(|| self.choose_sink());
        self.sink = Some(sink);
        view.set("buffer", sink);
        if let Some(buffer) = self.writable(sink) {
            buffer.resize(buffer.len().next_multiple_of(4), 0);
            let offset = buffer.len();
            write(buffer);
            view.set("byteOffset", offset);
            view.set("byteLength", buffer.len() - offset);
        }
        self.json.member("bufferViews").push(view)
    }

    /// Makes `accessor` describe the packed `bytes`, in a new view. `kind` is absent for instances.
    pub(super) fn attach(
        &mut self,
        accessor: &mut Json<'a>,
        element: Element,
        bytes: &[u8],
        kind: Option<Kind>,
    ) {
        let mut view = Json::object();
        let (size, mut stride) = (element.size(), element.size());
        match kind {
            Some(Kind::Attribute) => {
                stride = size.next_multiple_of(4);
                view.set("target", ARRAY_BUFFER);
            }
            Some(_) => view.set("target", ELEMENT_ARRAY_BUFFER),
            None => {}
        }
        let view = if stride == size {
            self.push_view(bytes, view)
        } else {
            let mut padded = vec![0; bytes.len() / size * stride];
            scatter(&mut padded, stride, bytes, size);
            view.set("byteStride", stride);
            self.push_view(&padded, view)
        };
        ["byteOffset", "sparse"].iter().for_each(|key| accessor.remove(key));
        accessor.set("bufferView", view);
        accessor.set("componentType", element.component as usize);
        if element.component == Component::F32 {
            accessor.remove("normalized");
        }
        describe(accessor, element, bytes);
    }

    /// Adds `accessor`, made to describe the packed `bytes`.
    pub(super) fn push_accessor(
        &mut self,
        mut accessor: Json<'a>,
        element: Element,
        bytes: &[u8],
        kind: Option<Kind>,
    ) -> u32 {
        self.attach(&mut accessor, element, bytes, kind);
        self.json.member("accessors").push(accessor)
    }

    /// Overwrites an accessor with as many elements or fewer, if nothing else would notice.
    pub(super) fn overwrite(&mut self, index: usize, element: Element, bytes: &[u8]) -> bool {
        let (document, store) = (self.document, &self.document.store);
        let accessor = &store.accessors[index];
        let Some(view) = accessor.buffer_view.and_then(|view| store.views.get(view.0)) else {
            return false;
        };
        let exclusive =
            self.exclusive.get_or_insert_with(|| sharing::exclusive_accessors(document));
        let fits = bytes.len() / element.size() <= accessor.count.0;
        if !fits || !exclusive.contains(&index) || Element::of(accessor) != Some(element) {
            return false;
        }
        let Some(buffer) = self.writable(view.plain.buffer.0) else { return false };
        // Reading the accessor has shown that it lies within its buffer.
        let start = view.plain.byte_offset.0 + accessor.byte_offset.0;
        let stride = view.plain.byte_stride.0.max(element.size());
        scatter(&mut buffer[start..], stride, bytes, element.size());
        if let Some(json) = self.json.member("accessors").at(index) {
            describe(json, element, bytes);
        }
        true
    }

    /// Names the rewritten buffers in the JSON, and gives all changes.
    pub(super) fn finish(mut self) -> Patch {
        let mut patch = Patch::default();
        for (index, Rewritten { storage, bytes }) in self.buffers {
            let Some(json) = self.json.member("buffers").at(index) else { continue };
            if self.sink == Some(index) {
                json.set("byteLength", bytes.len());
            }
            patch.store(json, storage, bytes, self.output);
        }
        patch.splices = self.json.splices(self.document.container.text().as_bytes());
        patch
    }
}

impl Patch {
    /// Makes `bytes` the content of the buffer whose text is `json`.
    pub fn store(
        &mut self,
        json: &mut Json<'_>,
        storage: Storage<'_>,
        bytes: Vec<u8>,
        output: &Output,
    ) {
        match storage {
            Storage::Chunk => self.chunk = Some(bytes),
            Storage::Inline(header) => {
                json.set("uri", Json::string(&uri::encode_data(header, &bytes)));
            }
            Storage::File => {
                let stem = output.path.file_stem().unwrap_or_default().to_string_lossy();
                // A backslash or a colon would not read back as part of a name.
                let stem = stem.replace(['\\', ':'], "_");
                let digest = hex(&Sha256::digest(&bytes)[..DIGEST_BYTES]);
                let name = format!("{stem}.{OWN_MARK}{digest}.bin");
                json.set("uri", Json::string(&uri::encode_name(&name)));
                self.files.push((name, bytes.into()));
            }
        }
    }
}

/// An accessor that so far has only its type.
pub fn vectors<'a>(rows: usize) -> Json<'a> {
    let mut accessor = Json::object();
    let shape = if rows == 1 { "SCALAR".into() } else { format!("VEC{rows}") };
    accessor.set("type", Json::string(&shape));
    accessor
}

fn scatter(target: &mut [u8], stride: usize, packed: &[u8], size: usize) {
    for (place, element) in target.chunks_mut(stride).zip(packed.chunks(size)) {
        place[..size].copy_from_slice(element);
    }
}

/// Sets an accessor's count, and its min and max if it has them.
fn describe(accessor: &mut Json<'_>, element: Element, bytes: &[u8]) {
    let count = bytes.len() / element.size();
    if accessor.member("count").as_index() != Some(count as u32) {
        accessor.set("count", count);
    }
    for (key, pick) in [("min", f64::min as fn(f64, f64) -> f64), ("max", f64::max)] {
        let Some(limits) = accessor.get(key) else { continue };
        if limits.entries().len() != element.offsets().count() {
            *limits = element.offsets().map(|_| Json::from(0_u32)).collect();
        }
        for (limit, offset) in limits.values().zip(element.offsets()) {
            let values =
                bytes.chunks(element.size()).map(|one| element.component.read(&one[offset..]));
            let value = values.filter(|value| value.is_finite()).reduce(pick).unwrap_or(0.0);
            match (element.component, limit.as_f64()) {
                (Component::F32, Some(old)) if old as f32 == value as f32 => {}
                (Component::F32, _) => *limit = Json::single(value),
                (_, old) if old == Some(value) => {}
                _ => *limit = Json::double(value),
            }
        }
    }
}
