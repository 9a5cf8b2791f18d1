use glam::{DMat4, DQuat, DVec4};
use levelwright_world::Transform;

use crate::json::Json;

/// How far a new quaternion's length may be from 1 before it is normalised, as glTF demands.
const UNIT_TOLERANCE: f64 = 1e-4;

/// Rewrites the numbers of `node` that differ between the two transforms.
pub fn patch(node: &mut Json<'_>, old: &Transform, new: &Transform) {
    match (*old, *new) {
        (
            Transform::Trs { translation: t0, rotation: r0, scale: s0 },
            Transform::Trs { translation, rotation, scale },
        ) => {
            patch_numbers(node, "translation", t0.to_array(), translation.to_array());
            if rotation != r0 {
                patch_numbers(node, "rotation", r0.to_array(), unit(rotation.to_array()));
            }
            patch_numbers(node, "scale", s0.to_array(), scale.to_array());
        }
        (Transform::Matrix(old), Transform::Matrix(new)) => {
            let [old, new] = [old, new].map(|matrix| DMat4::from(matrix).to_cols_array());
            patch_numbers(node, "matrix", old, new);
        }
        (_, changed_form) => {
            ["translation", "rotation", "scale", "matrix"].iter().for_each(|key| node.remove(key));
            match changed_form {
                Transform::Trs { .. } => patch(node, &Transform::IDENTITY, new),
                Transform::Matrix(matrix) => {
                    node.set("matrix", numbers(DMat4::from(matrix).to_cols_array()));
                }
            }
        }
    }
}

fn unit(rotation: [f64; 4]) -> [f64; 4] {
    let rotation = DVec4::from(rotation);
    if (rotation.length() - 1.0).abs() <= UNIT_TOLERANCE {
        return rotation.clamp(DVec4::NEG_ONE, DVec4::ONE).into();
    }
    rotation.normalize_or(DQuat::IDENTITY.into()).as_vec4().as_dvec4().into()
}

fn numbers<'a, const N: usize>(values: [f64; N]) -> Json<'a> {
    values.into_iter().map(Json::single).collect()
}

fn patch_numbers<const N: usize>(node: &mut Json<'_>, key: &str, old: [f64; N], new: [f64; N]) {
    if old == new {
        return;
    }
    let array = node.member(key);
    if array.entries().len() != N {
        *array = numbers(new);
        return;
    }
    for (number, (old, new)) in array.values().zip(old.into_iter().zip(new)) {
        if old != new {
            *number = Json::single(new);
        }
    }
}
