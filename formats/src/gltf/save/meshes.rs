//! Finds or makes the mesh that a node places.

use levelwright_world::{Mesh, MeshId, Section};

use super::{Draft, Failure, binary::vectors};
use crate::{
    Refusal,
    gltf::{
        element::{Component, Element},
        refusal::storable_geometry,
        resource::Kind,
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
