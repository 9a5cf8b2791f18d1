//! Finds the accessors whose bytes can be overwritten without changing anything else.

use std::{collections::BTreeSet, ops::Range};

use crate::{
    gltf::{Document, element::Element, extension, resource::Kind, schema::Int, store::Store},
    json::Json,
};

/// In a larger heap of overlapping ranges all count as shared, which keeps the search linear.
const MOST_INTERLEAVED: usize = 32;

/// Bytes of a buffer: `size` of them at every `stride` within `range`.
struct Span {
    buffer: usize,
    range: Range<usize>,
    stride: usize,
    size: usize,
    /// The accessor that has these bytes as its plain elements.
    accessor: Option<usize>,
}

impl Span {
    fn is_apart_from(&self, later: &Self) -> bool {
        let lane = (later.range.start - self.range.start) % self.stride.max(1);
        self.range.end <= later.range.start
            || (self.stride == later.stride
                && lane >= self.size
                && lane + later.size <= self.stride)
    }
}

/// The plain accessors that have one user, and bytes to themselves.
pub fn exclusive_accessors(document: &Document) -> BTreeSet<usize> {
    let users = Users::count(document);
    let mut spans = spans(&document.store, &users.whole_views);
    spans.sort_by_key(|span| (span.buffer, span.range.start));
    let mut exclusive = BTreeSet::new();
    let mut rest = &spans[..];
    while let Some(first) = rest.first() {
        let mut end = first.range.end;
        let overlapping = rest[1..].iter().take_while(|span| {
            let overlaps = span.buffer == first.buffer && span.range.start < end;
            end = end.max(span.range.end);
            overlaps
        });
        let heap;
        (heap, rest) = rest.split_at(1 + overlapping.count());
        for (at, span) in heap.iter().enumerate().filter(|_| heap.len() <= MOST_INTERLEAVED) {
            if heap[..at].iter().all(|earlier| earlier.is_apart_from(span))
                && heap[at + 1..].iter().all(|later| span.is_apart_from(later))
            {
                exclusive.extend(span.accessor.filter(|&accessor| users.accessors[accessor] == 1));
            }
        }
    }
    exclusive
}

struct Users {
    /// How many users each accessor has, or may have.
    accessors: Vec<usize>,
    /// Views that are used, or may be, other than through a plain accessor.
    whole_views: BTreeSet<usize>,
}

impl Users {
    fn count(document: &Document) -> Self {
        let accessors = vec![0; document.store.accessors.len()];
        let mut users = Self { accessors, whole_views: BTreeSet::new() };
        for &accessor in document.instancing.values().flat_map(|node| node.attributes.values()) {
            users.accessors[accessor] += 1;
        }
        let mut root = document.json();
        for kind in [Kind::Mesh, Kind::Image] {
            for json in root.each(kind.array()) {
                let mut json = json.take();
                // Primitives of one mesh with the same attributes are sculpted together.
                let mut seen = BTreeSet::new();
                for attributes in json.each("primitives").filter_map(|part| part.get("attributes"))
                {
                    if !seen.insert(attributes.clone().canonical()) {
                        attributes.take();
                    }
                }
                kind.for_each_link(&mut json, |kind, link| users.note(kind, link));
            }
        }
        for sampler in root.each("animations").flat_map(|animation| animation.each("samplers")) {
            sampler.values().for_each(|link| users.note(Kind::Attribute, link));
        }
        for link in root.each("skins").filter_map(|skin| skin.get("inverseBindMatrices")) {
            users.note(Kind::Attribute, link);
        }
        if !document.used.iter().all(|name| extension::is_understood(name)) {
            users.note_unknown_extensions(document.json());
        }
        users
    }

    /// Any number in an extension that we do not understand may be the index of binary data.
    fn note_unknown_extensions(&mut self, mut root: Json<'_>) {
        let mut scan = |mut json: Json<'_>| {
            extension::for_each(&mut json, |name, content| {
                if !extension::is_understood(name) {
                    content.visit(&mut |_, value| {
                        self.note(Kind::Attribute, value);
                        self.note(Kind::View, value);
                        true
                    });
                }
            });
        };
        // One by one, so that they are never all parsed together.
        root.each("nodes").for_each(|node| scan(node.take()));
        scan(root);
    }

    fn note(&mut self, kind: Kind, link: &Json<'_>) {
        match (kind, link.as_index().map(|index| index as usize)) {
            (Kind::Attribute | Kind::Indices, Some(index)) if index < self.accessors.len() => {
                self.accessors[index] += 1;
            }
            (Kind::View, Some(index)) => self.whole_views.extend([index]),
            _ => {}
        }
    }
}

fn spans(store: &Store, whole_views: &BTreeSet<usize>) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut whole_views = whole_views.clone();
    let mut has_accessor = vec![false; store.views.len()];
    for (index, accessor) in store.accessors.iter().enumerate() {
        whole_views.extend(accessor.sparse_views().map(|view| view.0));
        let Some(Int(at)) = accessor.buffer_view.filter(|at| at.0 < store.views.len()) else {
            continue;
        };
        has_accessor[at] = true;
        let view = &store.views[at];
        let Some(element) = Element::of(accessor).filter(|_| view.compressed.is_none()) else {
            whole_views.insert(at);
            continue;
        };
        let (size, stride) = (element.size(), view.plain.byte_stride.0.max(element.size()));
        let start = view.plain.byte_offset.0.saturating_add(accessor.byte_offset.0);
        let length = accessor.count.0.saturating_sub(1).saturating_mul(stride).saturating_add(size);
        spans.push(Span {
            buffer: view.plain.buffer.0,
            range: start..start.saturating_add(length),
            stride: stride.min(u32::MAX as usize),
            size,
            accessor: accessor.sparse.is_none().then_some(index),
        });
    }
    for (at, view) in store.views.iter().enumerate() {
        if whole_views.contains(&at) || !has_accessor[at] {
            spans.extend([&view.plain].into_iter().chain(view.compressed.as_deref()).map(|part| {
                Span {
                    buffer: part.buffer.0,
                    range: part.byte_offset.0
                        ..part.byte_offset.0.saturating_add(part.byte_length.0),
                    stride: 1,
                    size: 1,
                    accessor: None,
                }
            }));
        }
    }
    spans
}
