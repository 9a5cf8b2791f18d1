//! The positions and triangles of one primitive, decoded once however many primitives share them.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use glam::Vec3;
use levelwright_geom::Bounds;
use levelwright_world::Shared;
use rayon::prelude::*;

use crate::gltf::{
    accessor::{BATCH, all_finite},
    fault::{Fault, Result, malformed},
    schema::Int,
    store::Reader,
};

/// Finite positions, with their bounds.
#[derive(Clone)]
pub struct Points {
    pub positions: Shared<Vec3>,
    pub bounds: Bounds,
}

impl Points {
    pub fn new(positions: Shared<Vec3>) -> Self {
        let batches = positions.par_chunks(BATCH).map(Bounds::of_points);
        Self { bounds: batches.reduce(|| Bounds::EMPTY, Bounds::union), positions }
    }
}

#[derive(Clone, Default)]
pub struct Faces {
    pub triangles: Shared<[u32; 3]>,
    /// The highest index in `triangles`.
    pub highest: Option<u32>,
}

impl Faces {
    fn new(triangles: Shared<[u32; 3]>) -> Self {
        let batches = triangles.as_flattened().par_chunks(BATCH);
        let highest = batches.map(|batch| batch.iter().copied().fold(0, u32::max)).max();
        Self { triangles, highest }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topology {
    List,
    Strip,
    Fan,
}

/// Where a primitive's triangles come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Corners {
    Indexed(usize),
    /// This many vertices, in order.
    Consecutive(usize),
}

pub fn faces(reader: &Reader<'_>, corners: Corners, topology: Topology) -> Result<Faces> {
    let indices: Shared<u32> = match (corners, topology) {
        (Corners::Indexed(accessor), Topology::List) => {
            return Ok(Faces::new(Shared::from_bytes(reader.indices(accessor)?)));
        }
        (Corners::Indexed(accessor), _) => Shared::from_bytes(reader.indices(accessor)?),
        (Corners::Consecutive(count), _) => {
            reader.charge(count, size_of::<u32>())?;
            Vec::from_iter(0..count as u32).into()
        }
    };
    let count = match topology {
        Topology::List => indices.len() / 3,
        Topology::Strip | Topology::Fan => indices.len().saturating_sub(2),
    };
    reader.charge(count, size_of::<[u32; 3]>())?;
    let triangles = (0..count).map(|at| match topology {
        Topology::List => [3 * at, 3 * at + 1, 3 * at + 2],
        Topology::Strip => [at, at + 1 + at % 2, at + 2 - at % 2],
        Topology::Fan => [at + 1, at + 2, 0],
    });
    Ok(Faces::new(Vec::from_iter(triangles.map(|three| three.map(|at| indices[at]))).into()))
}

/// A primitive under KHR_draco_mesh_compression.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draco {
    pub view: usize,
    /// The stream's own id for its positions.
    pub attribute: u32,
    pub positions: usize,
    pub indices: Option<usize>,
}

impl Draco {
    /// How many times the accessors' counts a stream may hold. Encoders that split vertices do not
    /// all write the final counts.
    const SLACK: u64 = 4;
    const MOST_BYTES_PER_POINT: u64 = 256;

    fn fault(self, problem: &dyn std::fmt::Display) -> Fault {
        let place = format_args!("/bufferViews/{}", self.view);
        malformed(place, format_args!("the Draco data cannot be decoded: {problem}"))
    }

    /// The stream with all its attributes.
    pub fn mesh(self, reader: &Reader<'_>) -> Result<draco_core::Mesh> {
        let (stream, _) =
            reader.view(Int(self.view), format_args!("/bufferViews/{}", self.view))?;
        let (_, points) = reader.layout(self.positions)?;
        let faces = match self.indices {
            Some(indices) => reader.layout(indices)?.1 / 3,
            None => points,
        };
        let declared = points.saturating_add(faces);
        reader.charge(declared, size_of::<Vec3>())?;
        let most = |declared: usize| (declared as u64 + 256) * Self::SLACK;
        let limits =
            DecodeLimits::default().with_max_points(most(points)).with_max_faces(most(faces));
        let limits = limits.with_max_decoded_bytes(
            limits.max_decoded_bytes.min(most(points) * Self::MOST_BYTES_PER_POINT),
        );
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(&stream).with_limits(limits), &mut mesh)
            .map_err(|error| self.fault(&error))?;
        let undeclared = (mesh.num_points() + mesh.num_faces()).saturating_sub(declared);
        reader.charge(undeclared, size_of::<Vec3>()).map(|()| mesh)
    }

    pub fn decode(self, reader: &Reader<'_>) -> Result<(Points, Faces)> {
        let (mesh, (element, _)) = (self.mesh(reader)?, reader.layout(self.positions)?);
        let attribute = mesh.attribute_by_unique_id(self.attribute);
        let attribute = attribute.filter(|attribute| attribute.num_components() == 3);
        let attribute = attribute.ok_or_else(|| self.fault(&"it has no positions"))?;
        let mut numbers = attribute.read_f32s(mesh.num_points(), 3);
        if !all_finite(&numbers) {
            return Err(self.fault(&"a position is NaN or infinite"));
        }
        if attribute.data_type() != draco_core::DataType::Float32 {
            numbers.iter_mut().for_each(|number| *number = element.dequantize(*number));
        }
        let triangles = mesh.faces().iter().map(|face| face.map(|point| point.0));
        let positions = bytemuck::cast_slice(&numbers).to_vec();
        Ok((Points::new(positions.into()), Faces::new(Vec::from_iter(triangles).into())))
    }
}
