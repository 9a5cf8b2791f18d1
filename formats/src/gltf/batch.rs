//! The record on a batch's node, from which its members are given back their own nodes.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec4};
use levelwright_world::{Instance, Transform};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Its key within our record.
pub const BATCH_KEY: &str = "batch";
/// A reader that knows nothing of batches would renumber instances under this record.
pub const BATCH_VERSION: u32 = 2;

/// All but `hosts` and `meshes` have one entry for each instance, or none if every one would be zero.
/// Without `nodes`, the node only holds other batches.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a batch")]
pub struct Stored<'a> {
    /// The node without its mesh and transform; or, if it is still in the file, its host's number.
    #[serde(borrow)]
    pub nodes: Vec<&'a RawValue>,
    /// The number of its parent among `hosts`, from 1; or 0 for the batch's own parent.
    pub parents: Vec<u32>,
    /// Its place among its siblings.
    pub places: Vec<u32>,
    /// Its index in the document's nodes.
    pub indices: Vec<u32>,
    pub forms: Vec<Form>,
    /// The number of its mesh among `meshes`, from 1; or 0 for the batch's own.
    pub copies: Vec<u32>,
    pub hosts: Vec<Host>,
    pub meshes: Vec<MeshNames>,
}

/// A node of the document. Its name tells whether another tool has renumbered them.
#[derive(Deserialize, Serialize)]
pub struct Host {
    pub node: u32,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub name: Box<str>,
}

/// All that set a copy of a mesh apart from the one that stands for it.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub struct MeshNames {
    pub name: Arc<str>,
    /// One for each section.
    pub materials: Vec<Arc<str>>,
}

impl MeshNames {
    pub fn of(mesh: &levelwright_world::Mesh) -> Self {
        let sections = mesh.geometry.iter().flat_map(|geometry| &geometry.sections);
        let materials = sections.map(|section| section.material.clone()).collect();
        Self { name: mesh.name.clone(), materials }
    }
}

/// How a node spelt its transform: a bit for each negative scale, X lowest, or [`Form::MATRIX`].
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Form(pub u32);

impl Form {
    const MATRIX: Self = Self(8);

    pub fn of(transform: &Transform) -> Self {
        match transform {
            Transform::Trs { scale, .. } => Self(scale.is_negative_bitmask()),
            Transform::Matrix(_) => Self::MATRIX,
        }
    }

    /// The transform of the node that `instance` stands for. `link` leads from the batch's space to
    /// that of the node's parent.
    ///
    /// A number that is round but for what storing the instance cost it is made round again.
    pub fn restore(self, instance: &Instance, link: &DAffine3) -> Transform {
        let signs = [0, 1, 2].map(|axis| if self.0 >> axis & 1 == 1 { -1.0 } else { 1.0 });
        let (scale, rotation, translation) =
            instance.to_transform().then(link, signs.into()).parts();
        if !rotation.is_finite() {
            // Another tool has flattened it, and a rotation cannot be told from what is left.
            return Transform::Matrix(*link * instance.to_affine());
        }
        let reach = link.matrix3.abs() * instance.translation.abs().as_dvec3();
        let translation = translation.to_array();
        let translation = [0, 1, 2].map(|axis| tidy(translation[axis], reach[axis]));
        // What was copied exactly needs no tidying.
        let is_exact = scale.abs() == instance.scale.abs().as_dvec3();
        let turn = |part: f64| {
            tidy(part, if is_exact && link.matrix3.y_axis.y == 1.0 { 0.0 } else { 2.0 })
        };
        let restored = Transform::Trs {
            translation: translation.into(),
            rotation: DQuat::from_vec4(DVec4::from(rotation).map(turn)),
            scale: scale.map(|part| tidy(part, if is_exact { 0.0 } else { 2.0 * part.abs() })),
        };
        if self != Self::MATRIX {
            return restored;
        }
        let DAffine3 { matrix3: axes, translation } = restored.to_affine();
        let [x, y, z] =
            [0, 1, 2].map(|axis| axes.col(axis).map(|part| tidy(part, 4.0 * scale[axis].abs())));
        Transform::Matrix(DAffine3::from_mat3_translation(DMat3::from_cols(x, y, z), translation))
    }
}

/// `value` is uncertain by the rounding of an f32 of size `reach`.
fn tidy(value: f64, reach: f64) -> f64 {
    let noise = reach * f64::from(f32::EPSILON) / 2.0;
    let round = (value * 1e3).round() / 1e3;
    let value = if (round - value).abs() <= noise { round } else { value };
    // Far from the origin an f32 would lose what a double-precision file kept.
    let single = f64::from(value as f32);
    (if (single - value).abs() <= noise.max(1e-5) { single } else { value }) + 0.0
}

/// `loose` in their order, with each of `fixed` at its place as nearly as can be.
pub fn interleave<T: Ord>(mut fixed: Vec<(u32, T)>, loose: impl IntoIterator<Item = T>) -> Vec<T> {
    fixed.sort_unstable();
    let (mut all, mut loose) = (Vec::with_capacity(fixed.len()), loose.into_iter());
    for (place, item) in fixed {
        all.extend(loose.by_ref().take((place as usize).saturating_sub(all.len())));
        all.push(item);
    }
    all.extend(loose);
    all
}

/// An object that was read from a batch, and has no node or no mesh of its own in the file.
#[derive(Clone, Copy)]
pub struct Member {
    /// The index of the batch's mesh.
    pub mesh: u32,
    /// See [`Stored::indices`].
    pub index: u32,
}
