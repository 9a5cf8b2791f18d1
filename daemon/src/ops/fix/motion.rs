//! Turns a move in the world into transforms as the file will store them.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use levelwright_world::{Instance, Transform};

/// Changes below this share of the whole are rounding noise, and must not rewrite a number.
const NOISE: f64 = 1e-6;
/// Axes that are further than this from square are sheared.
const SQUARE: f64 = 1e-4;

/// `local`, under `parent`, after `motion` in the world. `None` if that would shear it.
pub fn moved(
    local: &Transform,
    parent: &DAffine3,
    motion: &DAffine3,
    store: impl Fn(f64) -> f64,
) -> Option<Transform> {
    let (old, to_parent) = (local.to_affine(), parent.matrix3.inverse());
    let pivot = parent.transform_point3(old.translation);
    let shift = to_parent * ((motion.matrix3 - DMat3::IDENTITY) * pivot + motion.translation);
    let is_changed = shift.abs().cmpgt(DVec3::splat(NOISE * shift.length()));
    let translation =
        DVec3::select(is_changed, (old.translation + shift).map(&store), old.translation);
    let turn =
        (motion.matrix3 != DMat3::IDENTITY).then(|| to_parent * motion.matrix3 * parent.matrix3);
    if !shift.is_finite()
        || turn.is_some_and(|turn| !(turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, SQUARE))
    {
        return None;
    }
    Some(match *local {
        Transform::Trs { rotation, scale, .. } => {
            let turned = |turn: DMat3| {
                DQuat::from_array(
                    (DQuat::from_mat3(&turn) * rotation).normalize().to_array().map(&store),
                )
            };
            Transform::Trs { translation, rotation: turn.map_or(rotation, turned), scale }
        }
        Transform::Matrix(matrix) => {
            let turned = |turn: DMat3| {
                DMat3::from_cols_array(&(turn * matrix.matrix3).to_cols_array().map(&store))
            };
            Transform::Matrix(DAffine3::from_mat3_translation(
                turn.map_or(matrix.matrix3, turned),
                translation,
            ))
        }
    })
}

/// As [`moved`], for an instance of an object at `parent`.
pub fn moved_instance(
    instance: &Instance,
    parent: &DAffine3,
    motion: &DAffine3,
) -> Option<Instance> {
    Instance::from_transform(&moved(&instance.to_transform(), parent, motion, |value| value)?)
}

/// The transform that keeps an object where it is when its parent's changes from `from` to `to`.
pub fn rebased(
    local: &Transform,
    from: &DAffine3,
    to: &DAffine3,
    store: impl Fn(f64) -> f64,
) -> Option<Transform> {
    if from.matrix3 == to.matrix3 {
        return moved(
            local,
            to,
            &DAffine3::from_translation(from.translation - to.translation),
            store,
        );
    }
    let (scale, rotation, translation) =
        Transform::Matrix(to.inverse() * *from * local.to_affine()).decomposed()?.parts();
    let rotation = DQuat::from_array(rotation.normalize().to_array().map(&store));
    Some(Transform::Trs {
        translation: translation.map(&store),
        rotation,
        scale: scale.map(&store),
    })
}
