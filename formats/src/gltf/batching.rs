//! What glTF says about merging.

use std::{collections::HashMap, hash::Hash};

use levelwright_world::{Mesh, MeshId, Object, ObjectId, Properties, World};
use rayon::prelude::*;
use serde_json::Value;

use super::{
    Document, Facts, ROTATION, SCALE, Set, TRANSLATION,
    extension::{self, INSTANCING, LIGHTS, LOD},
    origin::Origin,
    resource::{Kind, Names},
};
use crate::{
    Batching, Nature, Refusal,
    batching::{instructs_importers, speaks_of_traits},
    json::Json,
    snapshot::is_same_mesh,
};

impl Batching for Set {
    fn nature(&self, id: ObjectId, object: &Object) -> Nature {
        // Nearly every object, and all that it takes is one look at two bytes.
        let telling = Facts::HAS_MORE
            | Facts::TELLING_EXTRAS
            | Facts::NAMED_FOR_IMPORT
            | Facts::ANIMATION_TARGET
            | Facts::REFERRED_TO;
        if self
            .source_of(id)
            .is_some_and(|(document, node)| !document.facts[node as usize].intersects(telling))
        {
            return Nature::default();
        }
        let mut nature = self.origin(id, object).map(Origin::nature).unwrap_or_default();
        if instructs_importers(&object.name) {
            (nature.obstacle, nature.obstacle_below) =
                (Some(Refusal::NamedForImport), Some(Refusal::NamedForImport));
        }
        nature
    }

    fn mesh_classes_as_read(&self) -> Vec<MeshId> {
        self.documents
            .iter()
            .flat_map(|document| document.first_equal(&self.snapshot))
            .copied()
            .collect()
    }

    fn mesh_classes(&self, world: &World) -> Vec<MeshId> {
        let mut first_unchanged = HashMap::new();
        let classes = (0..).map(MeshId).zip(self.mesh_classes_as_read()).map(|(id, first)| {
            let is_unchanged = is_same_mesh(&self.snapshot, world, id);
            match is_unchanged && first != id && !is_same_mesh(&self.snapshot, world, first) {
                true => *first_unchanged.entry(first).or_insert(id),
                false if is_unchanged => first,
                false => id,
            }
        });
        let mut classes = Vec::from_iter(classes);
        let added = Vec::from_iter((classes.len() as u32..world.mesh_count() as u32).map(MeshId));
        classes.extend(first_equal(world, &added, |id| {
            let geometry = world.mesh(id)?.geometry.as_ref().ok()?;
            let sections = geometry.sections.iter();
            let sections = sections.map(|section| {
                (section.triangles.clone(), &section.material, section.double_sided)
            });
            let positions: &[u32] = bytemuck::cast_slice(&geometry.positions);
            Some((positions, &*geometry.triangles, Vec::from_iter(sections)))
        }));
        classes
    }

    fn instance_properties(
        &self,
        id: ObjectId,
        object: &Object,
    ) -> Result<Vec<Properties>, Refusal> {
        let Some(origin) = self.origin(id, object) else { return Ok(Vec::new()) };
        extension::check_understood(&mut origin.json()?)?;
        origin.check_instances_divisible()?;
        let (reader, mut all) = (origin.document.store.reader(), Vec::<Properties>::new());
        let attributes = origin.document.instancing.get(&origin.node).into_iter();
        for (name, &accessor) in attributes.flat_map(|instancing| &instancing.attributes) {
            if [TRANSLATION, ROTATION, SCALE].contains(&name.as_str()) {
                continue;
            }
            if name.to_lowercase().contains("color") {
                return Err(Refusal::TintedInstances);
            }
            let (element, bytes) = reader.packed(accessor)?;
            all.resize(bytes.len() / element.size(), Properties::new());
            for (properties, one) in all.iter_mut().zip(bytes.chunks(element.size())) {
                let number = |offset| element.component.read(&one[offset..]);
                let mut numbers = Vec::from_iter(element.offsets().map(number).map(|number| {
                    if number.fract() == 0.0 && number.abs() < 1e15 {
                        Value::from(number as i64)
                    } else {
                        number.into()
                    }
                }));
                properties.insert(
                    name.clone(),
                    if numbers.len() == 1 { numbers.remove(0) } else { numbers.into() },
                );
            }
        }
        Ok(all)
    }
}

impl<'a> Origin<'a> {
    fn nature(self) -> Nature {
        let facts = self.document.facts[self.node as usize];
        let traits = self.traits().map(|traits| traits.canonical().into());
        let encloses = traits.is_some() || facts.intersects(Facts::ANIMATION_TARGET);
        let mut nature = Nature { encloses, traits, ..Nature::default() };
        if facts.contains(Facts::HAS_MORE)
            && let Some(mut node) = self.document.item("nodes", self.node)
        {
            for entry in node.get("extensions").into_iter().flat_map(Json::entries) {
                let (name, text) = (entry.key(), entry.value.text());
                // A body's kind is under `motion` or, in an older draft, `type`.
                let is_body = name.contains("physics")
                    && (text.contains("\"motion\"") || text.contains("\"type\""));
                if is_body && !text.contains("\"static\"") {
                    nature.obstacle_below = Some(Refusal::MovedByPhysics);
                }
                if name == LOD {
                    nature.obstacle = Some(Refusal::HasLods);
                } else if !extension::hides_no_index(&name) {
                    nature.obstacle = Some(Refusal::UnknownExtension(name.into()));
                }
            }
        }
        if facts.contains(Facts::REFERRED_TO) {
            nature.obstacle_below = Some(Refusal::ReferredTo);
        }
        nature.obstacle = nature.obstacle.or_else(|| self.check_removable().err());
        nature
    }

    /// The extensions and extras that a batch takes over from this node, laid out as in a node.
    pub(super) fn traits(self) -> Option<Json<'a>> {
        let (document, mut traits) = (self.document, None);
        let mut take = |owner: &str, json: &mut Json<'a>, is_trait: fn(&str) -> bool| {
            let is_object = json.is_object();
            for entry in json.entries().iter().filter(|entry| is_object && is_trait(&entry.key())) {
                let owner = traits.get_or_insert_with(Json::object).member(owner);
                owner.set(&entry.key(), entry.value.clone().without_layout());
            }
        };
        if document.facts[self.node as usize].contains(Facts::HAS_MORE)
            && let Some(extensions) = document.item("nodes", self.node)?.get("extensions")
        {
            take("extensions", extensions, |name| name != INSTANCING && name != LIGHTS);
        }
        if document.facts[self.node as usize].contains(Facts::TELLING_EXTRAS) {
            let extras =
                document.nodes[self.node as usize].extras.within(document.container.text());
            take("extras", &mut Json::parsed(extras), speaks_of_traits);
        }
        traits
    }
}

impl Document {
    /// By mesh, the first with the same content that a node places.
    fn first_equal(&self, world: &World) -> &[MeshId] {
        // Not `get_or_init`: a job stolen while this one waits for its own could ask again.
        if let Some(known) = self.first_equal.get() {
            return known;
        }
        let source = |id: MeshId| &self.meshes[(id.0 - self.first_mesh) as usize];
        let is_candidate = |&id: &MeshId| {
            source(id).is_placed && source(id).weights.is_none() && !source(id).is_copy
        };
        let (candidates, reader) =
            (Vec::from_iter(self.mesh_ids().filter(is_candidate)), self.store.reader());
        let firsts = first_equal(world, &candidates, |id| {
            self.digest(&reader, Kind::Mesh, source(id).index, Names::Ignored).ok()
        });
        let mut all = Vec::from_iter(self.mesh_ids());
        for (id, first) in candidates.iter().zip(firsts) {
            all[(id.0 - self.first_mesh) as usize] = first;
        }
        for (at, copy) in self.meshes.iter().enumerate().filter(|(_, mesh)| mesh.is_copy) {
            all[at] = all[copy.index as usize];
        }
        self.first_equal.get_or_init(|| all)
    }
}

/// For each of `meshes`, the first with the same `content`. That is asked only of those that have
/// the size and bounds of another.
fn first_equal<K: Hash + Eq + Send>(
    world: &World,
    meshes: &[MeshId],
    content: impl Fn(MeshId) -> Option<K> + Sync,
) -> Vec<MeshId> {
    let outline = |mesh: &Mesh| {
        let (geometry, bounds) = (mesh.geometry.as_ref().ok()?, [mesh.bounds.min, mesh.bounds.max]);
        Some((
            geometry.positions.len(),
            geometry.triangles.len(),
            bounds.map(|at| at.as_vec3().to_array().map(f32::to_bits)),
        ))
    };
    let outline = |id| outline(world.mesh(id)?);
    let mut counts = hashbrown::HashMap::<_, u32>::new();
    meshes
        .iter()
        .filter_map(|&id| outline(id))
        .for_each(|outline| *counts.entry(outline).or_default() += 1);
    let contents = meshes.par_iter().map(|&id| {
        content(Some(id).filter(|&id| outline(id).is_some_and(|own| counts[&own] > 1))?)
    });
    let (contents, mut firsts) = (contents.collect::<Vec<_>>(), hashbrown::HashMap::new());
    let first = |(&id, content): (_, Option<K>)| {
        content.map_or(id, |content| *firsts.entry(content).or_insert(id))
    };
    meshes.iter().zip(contents).map(first).collect()
}
