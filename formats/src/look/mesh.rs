//! A mesh with all that its vertices carry.

use glam::{Vec2, Vec3};
use levelwright_world::{MeshId, Section, Shared, World};

use super::Paint;

/// A mesh as it is drawn.
#[derive(Clone, Debug, Default)]
pub struct MeshLook {
    /// Each has one material.
    pub parts: Vec<PartLook>,
    /// The weights of its morph targets when nothing animates them.
    pub weights: Vec<f32>,
}

/// Some vertices, and what they make. Each array of attributes is empty or as long as `positions`.
#[derive(Clone, Debug)]
pub struct PartLook {
    /// What the indices make.
    pub topology: Topology,
    /// Into the vertices.
    pub indices: Vec<u32>,
    /// Before morphing and skinning.
    pub positions: Shared<Vec3>,
    /// With none, faces are flat.
    pub normals: Shared<Vec3>,
    /// The set that its material reads.
    pub uvs: Shared<Vec2>,
    /// Linear, with alpha.
    pub colors: Shared<[f32; 4]>,
    /// Any number of sets of four.
    pub skin: Vec<WeightSet>,
    /// Its morph targets.
    pub morphs: Vec<MorphLook>,
    /// Its material.
    pub paint: Paint,
}

/// What a part's indices make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// One point from each.
    Points,
    /// One line from each two.
    Lines,
    /// One triangle from each three.
    Triangles,
}

/// Four joints for each vertex.
#[derive(Clone, Debug)]
pub struct WeightSet {
    /// Indices into [`SkinLook::joints`](super::SkinLook::joints).
    pub joints: Vec<[u32; 4]>,
    /// How much each moves it.
    pub weights: Shared<[f32; 4]>,
}

/// What a morph target adds to each vertex. Either array may be empty.
#[derive(Clone, Debug)]
pub struct MorphLook {
    /// To the positions.
    pub positions: Shared<Vec3>,
    /// To the normals.
    pub normals: Shared<Vec3>,
}

impl MeshLook {
    /// What the world alone holds: flat triangles, by section.
    pub fn plain(world: &World, id: MeshId, paint: impl Fn(&Section) -> Paint) -> Self {
        let geometry = world.mesh(id).and_then(|mesh| mesh.geometry.as_ref().ok());
        let parts = geometry.iter().flat_map(|geometry| {
            geometry.sections.iter().filter_map(|section| {
                let range = section.triangles.start as usize..section.triangles.end as usize;
                let indices = geometry.triangles.get(range)?.as_flattened().to_vec();
                Some(PartLook::bare(indices, geometry.positions.clone(), paint(section)))
            })
        });
        Self { parts: parts.collect(), weights: Vec::new() }
    }
}

impl PartLook {
    /// Triangles with no other attribute.
    pub fn bare(indices: Vec<u32>, positions: Shared<Vec3>, paint: Paint) -> Self {
        Self {
            topology: Topology::Triangles,
            indices,
            positions,
            normals: Shared::default(),
            uvs: Shared::default(),
            colors: Shared::default(),
            skin: Vec::new(),
            morphs: Vec::new(),
            paint,
        }
    }
}
