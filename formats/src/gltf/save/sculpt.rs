//! Writes the vertices of a mesh that has been sculpted.

use std::collections::BTreeMap;

use bytemuck::Pod;
use glam::Vec3;
use levelwright_world::{MeshId, World};

use super::{
    Draft, Failure,
    normals::{Surface, relight, straighten},
};
use crate::{
    Refusal,
    gltf::{
        Document,
        element::Element,
        resource::Kind,
        vertices::{MeshSource, NORMAL, POSITION, Part, TANGENT},
    },
    json::Json,
};

/// New values for one attribute of some primitives.
struct Rewrite<'a> {
    name: &'static str,
    /// The accessor that has the old values.
    accessor: usize,
    parts: Vec<&'a Part>,
    element: Element,
    bytes: Vec<u8>,
}

impl<'a> Rewrite<'a> {
    fn new<T: Pod>(
        name: &'static str,
        accessor: usize,
        parts: Vec<&'a Part>,
        values: &[T],
    ) -> Self {
        let element = Element::floats(size_of::<T>() / size_of::<f32>());
        Self { name, accessor, parts, element, bytes: bytemuck::cast_slice(values).to_vec() }
    }

    fn attributes<'j, 'b>(part: &Part, mesh: &'j mut Json<'b>) -> Option<&'j mut Json<'b>> {
        mesh.get("primitives")?.at(part.primitive)?.get("attributes")
    }
}

/// The parts that have the attribute, by its accessor and their first vertex.
fn group<'a>(
    parts: impl IntoIterator<Item = &'a Part>,
    mesh: &mut Json<'_>,
    name: &str,
) -> Vec<(usize, Vec<&'a Part>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for part in parts {
        if let Some(accessor) = part.accessor(mesh, name) {
            groups.entry((accessor, part.vertices.start)).or_default().push(part);
        }
    }
    groups.into_iter().map(|((accessor, _), parts)| (accessor, parts)).collect()
}

impl<'a> Draft<'a> {
    /// Changes a mesh of this level.
    pub(super) fn patch_mesh(&mut self, id: MeshId) -> Result<(), Refusal> {
        let Some((document, source)) = self.changes.set.source_of_mesh(id) else { return Ok(()) };
        let rewrites = self.rewrites(id, document, source)?;
        let mut meshes = self.json.member("meshes").take();
        if let Some(mesh) = meshes.at(source.index as usize) {
            self.changed.insert((Kind::Mesh, source.index));
            for rewrite in rewrites {
                if self.overwrite(rewrite.accessor, rewrite.element, &rewrite.bytes) {
                    self.changed.insert((Kind::Attribute, rewrite.accessor as u32));
                } else {
                    self.replace_attribute(mesh, document, &rewrite)?;
                }
            }
        }
        self.json.set("meshes", meshes);
        Ok(())
    }

    /// Adds a mesh of another level, with the vertices that it has now.
    pub(super) fn import_sculpted(
        &mut self,
        id: MeshId,
        document: &'a Document,
        source: &'a MeshSource,
    ) -> Result<u32, Failure> {
        document.fingerprint(self.reader(document), Kind::Mesh, source.index)?;
        let rewrites = self.rewrites(id, document, source)?;
        let mut mesh = document.resource(Kind::Mesh, source.index)?.without_layout();
        for Rewrite { name, parts, .. } in &rewrites {
            for part in parts {
                Rewrite::attributes(part, &mut mesh).into_iter().for_each(|all| all.remove(name));
            }
        }
        self.import_links(&mut mesh, document, Kind::Mesh)?;
        for rewrite in &rewrites {
            self.replace_attribute(&mut mesh, document, rewrite)?;
        }
        Ok(self.json.member("meshes").push(mesh))
    }

    fn replace_attribute(
        &mut self,
        mesh: &mut Json<'a>,
        document: &'a Document,
        rewrite: &Rewrite<'_>,
    ) -> Result<(), Refusal> {
        let mut accessor =
            document.resource(Kind::Attribute, rewrite.accessor as u32)?.without_layout();
        if rewrite.name == POSITION {
            ["min", "max"].iter().for_each(|key| accessor.set(key, Json::array()));
        }
        let index =
            self.push_accessor(accessor, rewrite.element, &rewrite.bytes, Some(Kind::Attribute));
        for part in &rewrite.parts {
            Rewrite::attributes(part, mesh)
                .into_iter()
                .for_each(|all| all.set(rewrite.name, index));
        }
        Ok(())
    }

    fn rewrites(
        &self,
        id: MeshId,
        document: &'a Document,
        source: &'a MeshSource,
    ) -> Result<Vec<Rewrite<'a>>, Refusal> {
        document.check_sculptable(source)?;
        let geometry = |world: &'a World| world.mesh(id)?.geometry.as_ref().ok();
        let both = geometry(&self.changes.set.snapshot).zip(geometry(self.changes.world));
        let (old, new) = both
            .filter(|(old, new)| old.positions.len() == new.positions.len())
            .ok_or(Refusal::Unsculptable("it is not the mesh that was read"))?;
        let (mut mesh, reader) =
            (document.resource(Kind::Mesh, source.index)?, self.reader(document));
        let mut rewrites = Vec::new();
        for (accessor, parts) in group(&source.parts, &mut mesh, POSITION) {
            let [before, now] = [old, new].map(|all| &all.positions[parts[0].vertices.clone()]);
            rewrites.extend((before != now).then(|| Rewrite::new(POSITION, accessor, parts, now)));
        }

        let groups = group(&source.parts, &mut mesh, NORMAL);
        let (mut surfaces, mut stored) = (Vec::new(), Vec::new());
        for (accessor, parts) in &groups {
            let normals: Vec<Vec3> = parts[0].values(reader, *accessor)?;
            let triangles =
                parts.iter().map(|part| &old.triangles[part.triangles.clone()]).collect();
            stored.push(normals.clone());
            surfaces.push(Surface { first: parts[0].vertices.start, normals, triangles });
        }
        relight(&old.positions, &new.positions, &mut surfaces);
        for (((accessor, parts), Surface { normals, .. }), stored) in
            groups.into_iter().zip(surfaces).zip(stored)
        {
            let differs =
                |&at: &usize| bytemuck::bytes_of(&normals[at]) != bytemuck::bytes_of(&stored[at]);
            let turned = Vec::from_iter((0..normals.len()).filter(differs));
            if turned.is_empty() {
                continue;
            }
            for (accessor, parts) in group(parts.iter().copied(), &mut mesh, TANGENT) {
                let mut tangents = parts[0].values(reader, accessor)?;
                turned.iter().for_each(|&at| tangents[at] = straighten(tangents[at], normals[at]));
                rewrites.push(Rewrite::new(TANGENT, accessor, parts, &tangents));
            }
            rewrites.push(Rewrite::new(NORMAL, accessor, parts, &normals));
        }
        Ok(rewrites)
    }
}
