//! Writes the record from which the members of a batch get their nodes back.

use hashbrown::HashMap;
use levelwright_geom::prefetch;
use levelwright_world::{Object, ObjectId};
use serde::Serialize;

use super::{
    Draft,
    lists::Lists,
    nodes::Opened,
    packing::{Fate, Packed},
};
use crate::{
    gltf::{
        Facts,
        batch::{Form, Host, MeshNames},
    },
    json::Json,
};

/// Numbers things from 1, in the order in which they are first seen.
struct Numbered<K, V> {
    numbers: HashMap<K, u32>,
    values: Vec<V>,
}

impl<K: std::hash::Hash + Eq, V> Numbered<K, V> {
    fn new() -> Self {
        Self { numbers: HashMap::new(), values: Vec::new() }
    }

    fn number(&mut self, key: K, value: impl FnOnce() -> V) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.values.push(value());
            self.values.len() as u32
        })
    }
}

impl<'a> Draft<'a> {
    /// See [`Stored`](crate::gltf::batch::Stored).
    pub(super) fn roster(
        &self,
        packed: &Packed,
        lists: &Lists<'_, 'a>,
        opened: &Opened<'a>,
    ) -> Json<'a> {
        let (world, is_compact) = (self.changes.world, self.document.is_compact());
        let (mut hosts, mut meshes) = (Numbered::new(), Numbered::new());
        let mut host = |id: ObjectId| {
            hosts.number(id, || Host {
                node: lists.order.index_of(id).unwrap_or_default(),
                name: world.object(id).map_or("", |object| &object.name).into(),
            })
        };
        let names = |mesh| world.mesh(mesh).map(MeshNames::of).unwrap_or_default();
        let mut columns: [Vec<u32>; 5] =
            std::array::from_fn(|_| Vec::with_capacity(packed.batch.members.len()));
        let (mut spelt, mut nodes) = (String::new(), Json::array());
        let members = &packed.batch.members;
        spelt.reserve(self.fetch_texts(members));
        // In a loop of their own, these scattered reads wait for memory together.
        let known = Vec::from_iter(
            members
                .iter()
                .map(|&id| (self.changes.packing().fate(id), lists.order.unmerged_index_of(id))),
        );
        for ((id, object), (fate, index)) in world.gather(members).zip(known) {
            let Some(object) = object else { continue };
            let is_kept = fate == Fate::Kept;
            spelt.push(if spelt.is_empty() { '[' } else { ',' });
            if !is_compact
                || is_kept
                || opened.contains_key(&id)
                || !self.spell_plain(id, &mut spelt)
            {
                let node =
                    if is_kept { host(id).into() } else { self.bare_node(id, object, opened) };
                if is_compact { spelt.push_str(node.closed().text()) } else { _ = nodes.push(node) }
            }
            let copy = object.mesh.filter(|&mesh| mesh != packed.mesh);
            let values = [
                object
                    .parent()
                    .filter(|&parent| Some(parent) != packed.anchor)
                    .map_or(0, &mut host),
                lists.place(id, object),
                index,
                Form::of(&object.transform).0,
                copy.map_or(0, |mesh| meshes.number(mesh, || names(mesh))),
            ];
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
        spelt.push(']');

        let mut roster = Json::object();
        roster.push_member("nodes", if is_compact { Json::Text(spelt.into()) } else { nodes });
        for (key, column) in
            ["parents", "places", "indices", "forms", "copies"].into_iter().zip(columns)
        {
            if column.iter().any(|&value| value != 0) {
                roster.push_member(key, line(&column));
            }
        }
        if !hosts.values.is_empty() {
            roster.push_member("hosts", line(&hosts.values));
        }
        if !meshes.values.is_empty() {
            roster.push_member("meshes", line(&meshes.values));
        }
        roster
    }

    /// Has the scattered names and extras of `members` fetched together, and gives about their length.
    fn fetch_texts(&self, members: &[ObjectId]) -> usize {
        let (document, text) = (self.document, self.document.container.text().as_bytes());
        let nodes = members
            .iter()
            .map(|id| id.0.wrapping_sub(document.first) as usize)
            .filter(|&node| node < document.nodes.len());
        for node in nodes.clone() {
            prefetch(&document.nodes[node]);
            prefetch(&document.facts[node]);
        }
        let spans = nodes
            .flat_map(|node| {
                [document.nodes[node].name.range(), document.nodes[node].extras.range()]
            })
            .filter(|span| !span.is_empty());
        let lengths = spans.map(|span| {
            prefetch(&text[span.start]);
            prefetch(&text[span.end - 1]);
            span.len() + r#","extras":"#.len()
        });
        lengths.sum::<usize>() + members.len()
    }

    /// [`Draft::bare_node`] without parsing, for a node that has only the usual keys.
    fn spell_plain(&self, id: ObjectId, out: &mut String) -> bool {
        let source = self.changes.set.source_of(id);
        let Some((document, node)) = source
            .filter(|(document, node)| !document.facts[*node as usize].contains(Facts::HAS_MORE))
        else {
            return false;
        };
        let (node, text) = (document.nodes[node as usize], document.container.text());
        let (name, extras) = (node.name.within(text), node.extras.within(text));
        match (name, extras) {
            ("", "") => out.push_str("{}"),
            (_, "") => out.extend([r#"{"name":"#, name, "}"]),
            ("", _) => out.extend([r#"{"extras":"#, extras, "}"]),
            _ => out.extend([r#"{"name":"#, name, r#","extras":"#, extras, "}"]),
        }
        true
    }

    /// The member's node without what its instance says.
    fn bare_node(&self, id: ObjectId, object: &Object, opened: &Opened<'a>) -> Json<'a> {
        let as_read = || self.changes.set.origin(id, object)?.json().ok();
        let mut node = opened.get(&id).cloned().or_else(as_read).unwrap_or_else(Json::object);
        node.retain(|entry| {
            !["mesh", "translation", "rotation", "scale", "matrix", "children"]
                .contains(&&*entry.key())
        });
        node.without_layout()
    }
}

/// On one line, whatever the document's layout.
fn line<'a>(value: &impl Serialize) -> Json<'a> {
    serde_json::to_string(value).map_or(Json::NULL, |text| Json::Text(text.into()))
}
