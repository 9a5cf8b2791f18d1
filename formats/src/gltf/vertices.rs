//! Where the vertices of a world's mesh are in its file, and whether they can be rewritten.

use std::{ops::Range, sync::OnceLock};

use bytemuck::Pod;
use glam::Vec3;

use super::{Document, extension::DRACO, resource::Kind, store::Reader};
use crate::{Refusal, json::Json};

pub const POSITION: &str = "POSITION";
pub const NORMAL: &str = "NORMAL";
pub const TANGENT: &str = "TANGENT";

/// What a mesh of the world was read from.
#[derive(Clone)]
pub struct MeshSource {
    pub index: u32,
    /// The morph weights, if they are a node's own.
    pub weights: Option<Box<[f32]>>,
    /// Whether a node draws it, which shows that it is not malformed.
    pub is_placed: bool,
    /// Whether it is that mesh under other names, as the record of a batch gives them.
    pub is_copy: bool,
    pub parts: Vec<Part>,
    /// Found on first use.
    pub sculptable: OnceLock<Result<(), Refusal>>,
}

/// One primitive's share of a mesh's geometry. Primitives with the same positions share vertices.
#[derive(Clone)]
pub struct Part {
    pub primitive: usize,
    pub vertices: Range<usize>,
    pub triangles: Range<usize>,
}

impl Part {
    /// The accessor of one of its attributes, in the text of its mesh.
    pub fn accessor(&self, mesh: &mut Json<'_>, name: &str) -> Option<usize> {
        let link = mesh.get("primitives")?.at(self.primitive)?.find(&["attributes", name])?;
        Some(link.as_index().map_or(usize::MAX, |index| index as usize))
    }

    /// One value for each of its vertices.
    pub fn values<T: Pod>(&self, reader: &Reader<'_>, accessor: usize) -> Result<Vec<T>, Refusal> {
        let wrong =
            || Refusal::Unreadable(format!("accessor {accessor} has no value for each vertex"));
        reader.store.accessors.get(accessor).ok_or_else(wrong)?;
        reader.store.check_copyable(accessor)?;
        let values = reader.unchecked_floats(accessor)?;
        (values.len() == self.vertices.len()).then(|| values.to_vec()).ok_or_else(wrong)
    }
}

impl Document {
    pub(super) fn check_sculptable(&self, source: &MeshSource) -> Result<(), Refusal> {
        let check = || {
            let (mut mesh, reader) =
                (self.resource(Kind::Mesh, source.index)?, self.store.reader());
            for primitive in mesh.each("primitives") {
                if primitive.find(&["extensions", DRACO]).is_some() {
                    return Err(Refusal::Unsculptable("it is compressed with Draco"));
                }
                if primitive.each("targets").next().is_some() {
                    return Err(Refusal::Unsculptable("it has morph targets"));
                }
            }
            for part in &source.parts {
                part.accessor(&mut mesh, POSITION)
                    .map_or(Ok(()), |at| self.store.check_copyable(at))?;
                let Some(normals) = part.accessor(&mut mesh, NORMAL) else { continue };
                part.values::<Vec3>(&reader, normals)?;
                if let Some(tangents) = part.accessor(&mut mesh, TANGENT) {
                    part.values::<[f32; 4]>(&reader, tangents)?;
                }
            }
            Ok(())
        };
        source.sculptable.get_or_init(check).clone()
    }
}
