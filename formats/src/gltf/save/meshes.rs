//! Finds or makes the mesh that a node places.

use std::{collections::HashMap, sync::Arc};

use levelwright_world::{Mesh, MeshId, Section};

use super::{Draft, Failure, binary::vectors};
use crate::{
    Refusal,
    gltf::{
        Document,
        batch::MeshNames,
        element::{Component, Element},
        refusal::storable_geometry,
        resource::{Kind, Names},
        vertices::MeshSource,
    },
    json::Json,
};

const POINTS: u32 = 0;

impl<'a> Draft<'a> {
    /// Makes a new node place a mesh.
    pub(super) fn place_mesh(&mut self, node: &mut Json<'a>, id: MeshId) -> Result<(), Failure> {
        node.set("mesh", self.mesh_index(id)?);
        let source = self.changes.set.source_of_mesh(id);
        if let Some(weights) = source.and_then(|(_, mesh)| mesh.weights.as_ref()) {
            let weights = weights.iter().map(|&weight| Json::single(weight.into()));
            node.set("weights", Json::from_iter(weights));
        }
        Ok(())
    }

    /// The index that a mesh of the world has in the output.
    pub(super) fn mesh_index(&mut self, id: MeshId) -> Result<u32, Failure> {
        if let Some(&known) = self.meshes.get(&id) {
            return Ok(known);
        }
        let index = match self.changes.set.source_of_mesh(id) {
            Some((source, mesh)) if mesh.is_copy => self.copy_mesh(id, source, mesh)?,
            Some((source, mesh)) if source.level == self.document.level => mesh.index,
            Some((source, mesh))
                if self.changes.of(source.level).sculpted.binary_search(&id).is_ok() =>
            {
                self.import_sculpted(id, source, mesh)?
            }
            Some((source, mesh)) => self.import(source, Kind::Mesh, mesh.index)?,
            None => self.new_mesh(self.changes.world.mesh(id).ok_or(Refusal::EmptyMesh)?)?,
        };
        self.meshes.insert(id, index);
        Ok(index)
    }

    /// Makes again a copy that a merge dropped. It shares its data with the mesh that stood for it.
    fn copy_mesh(
        &mut self,
        id: MeshId,
        source: &Document,
        mesh: &MeshSource,
    ) -> Result<u32, Failure> {
        let (world, original) = (self.changes.world, MeshId(source.first_mesh + mesh.index));
        let [names, usual] =
            [id, original].map(|id| world.mesh(id).map(MeshNames::of).unwrap_or_default());
        if let Some(index) = self.surviving_copy(original, &names) {
            return Ok(index);
        }
        let index = self.mesh_index(original)?;
        let mut json = renamed(self.json.member("meshes"), index, &names.name);
        let parts = mesh.parts.iter().filter(|part| !part.triangles.is_empty());
        for (part, (name, usual)) in parts.zip(names.materials.iter().zip(&usual.materials)) {
            let link =
                json.get("primitives").and_then(|all| all.at(part.primitive)?.get("material"));
            if let Some((material, link)) =
                link.filter(|_| name != usual).and_then(|link| Some((link.as_index()?, link)))
            {
                *link = self.copy_material(material, name).into();
            }
        }
        Ok(self.json.member("meshes").push(json))
    }

    /// Where renumbering is not allowed, a merge leaves the copies in the file.
    fn surviving_copy(&mut self, original: MeshId, names: &MeshNames) -> Option<u32> {
        let (document, snapshot) = (self.document, &self.changes.set.snapshot);
        let by_names = self.by_names.get_or_insert_with(|| {
            let mut by_names = HashMap::<_, Vec<_>>::new();
            for (id, source) in
                document.mesh_ids().zip(&document.meshes).filter(|(_, source)| !source.is_copy)
            {
                let names = snapshot.mesh(id).map(MeshNames::of).unwrap_or_default();
                by_names.entry(names).or_default().push(source.index);
            }
            by_names
        });
        let (source, mesh) = self.changes.set.source_of_mesh(original)?;
        let digest = |document: &Document, index| {
            document.digest(&document.store.reader(), Kind::Mesh, index, Names::Ignored).ok()
        };
        let (candidates, wanted) = (by_names.get(names)?, digest(source, mesh.index)?);
        let is_it = |&index: &u32| {
            !self.changed.contains(&(Kind::Mesh, index)) && digest(document, index) == Some(wanted)
        };
        candidates.iter().copied().find(is_it)
    }

    /// The material under another name, made only if the file lacks it.
    fn copy_material(&mut self, material: u32, name: &Arc<str>) -> u32 {
        let materials = self.json.member("materials");
        let known = self.materials.get_or_insert_with(|| {
            let all = Vec::from_iter(materials.values().map(|json| json.clone().canonical()));
            all.into_iter().enumerate().rev().map(|(index, text)| (text, index as u32)).collect()
        });
        let json = renamed(materials, material, name);
        *known.entry(json.clone().canonical()).or_insert_with(|| materials.push(json))
    }

    fn new_mesh(&mut self, mesh: &Mesh) -> Result<u32, Refusal> {
        let geometry = storable_geometry(mesh)?;
        let mut accessor = vectors(3);
        ["min", "max"].iter().for_each(|key| accessor.set(key, Json::array()));
        let bytes = bytemuck::cast_slice(&geometry.positions);
        let positions =
            self.push_accessor(accessor, Element::floats(3), bytes, Some(Kind::Attribute));
        let mut bare = Json::object();
        bare.member("attributes").set("POSITION", positions);
        let mut primitives = Json::array();
        for section in &geometry.sections {
            let range = section.triangles.start as usize..section.triangles.end as usize;
            let Some(triangles) = geometry.triangles.get(range).filter(|run| !run.is_empty())
            else {
                continue;
            };
            let element = Element { component: Component::U32, ..Element::floats(1) };
            let (mut primitive, bytes) = (bare.clone(), bytemuck::cast_slice(triangles));
            primitive.set(
                "indices",
                self.push_accessor(vectors(1), element, bytes, Some(Kind::Indices)),
            );
            if section.double_sided || !section.material.is_empty() {
                primitive.set("material", self.material_for(section));
            }
            primitives.push(primitive);
        }
        if primitives.entries().is_empty() {
            bare.set("mode", POINTS);
            primitives.push(bare);
        }
        let mut json = Json::named(&mesh.name);
        json.set("primitives", primitives);
        Ok(self.json.member("meshes").push(json))
    }

    /// Engines bind materials by name, so one with the section's name and sidedness is reused.
    fn material_for(&mut self, section: &Section) -> u32 {
        let mut wanted = Json::named(&section.material);
        if section.double_sided {
            wanted.set("doubleSided", Json::parsed("true"));
        }
        let materials = self.json.member("materials");
        let known = materials.values().position(|material| {
            let is_double_sided =
                material.get("doubleSided").is_some_and(|flag| flag.text() == "true");
            is_double_sided == section.double_sided
                && match material.get("name").and_then(|name| name.as_str()) {
                    Some(name) => !name.is_empty() && name == *section.material,
                    None => section.material.is_empty() && material.entries().len() == 1,
                }
        });
        known.map_or_else(|| materials.push(wanted), |index| index as u32)
    }
}

/// A copy of an element under another name, or none.
fn renamed<'a>(array: &mut Json<'a>, index: u32, name: &str) -> Json<'a> {
    let mut json =
        array.at(index as usize).map_or_else(Json::object, |json| json.clone().without_layout());
    match name {
        "" => json.remove("name"),
        _ => json.set("name", Json::string(name)),
    }
    json
}
