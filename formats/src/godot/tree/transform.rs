//! The properties that place a node. Godot writes only `transform`; people write the others too.

use glam::{Affine3A, DAffine3, EulerRot, Mat3A, Quat, Vec3, Vec3A};

use crate::godot::syntax::{Settings, Value, edit::Editor, spell};

#[inline]
pub fn is_placing(key: &str) -> bool {
    matches!(
        key,
        "transform"
            | "position"
            | "rotation"
            | "rotation_degrees"
            | "quaternion"
            | "scale"
            | "basis"
    )
}

fn from_rows([a, b, c, d, e, f, g, h, i]: [f32; 9]) -> Mat3A {
    Mat3A::from_cols_array(&[a, d, g, b, e, h, c, f, i])
}

/// `None` for a value that is not twelve finite numbers.
#[inline]
pub fn read(value: Value<'_>) -> Option<Affine3A> {
    let [basis @ .., x, y, z] = value.array::<12>()?;
    Some(Affine3A { matrix3: from_rows(basis), translation: Vec3A::new(x, y, z) })
        .filter(Affine3A::is_finite)
}

/// `old` after a property for which [`is_placing`] holds. One for 2D changes nothing.
pub fn apply<'a>(
    old: Affine3A,
    key: &str,
    value: Value<'_>,
    node: &impl Settings<'a>,
) -> Option<Affine3A> {
    const ORDERS: [EulerRot; 6] =
        [EulerRot::XYZ, EulerRot::XZY, EulerRot::YXZ, EulerRot::YZX, EulerRot::ZXY, EulerRot::ZYX];
    let vector = || value.array().map(Vec3::from);
    let lengths = Vec3::from([0, 1, 2].map(|axis| old.matrix3.col(axis).length()));
    let scale = lengths * old.matrix3.determinant().signum();
    let turned = |turn: Mat3A| turn * Mat3A::from_diagonal(scale);
    let euler = |angles: Vec3| {
        let order = (node.count("rotation_order", 2) as usize).min(5);
        let axes = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]][order];
        let [first, second, third] = axes.map(|axis| angles[axis]);
        turned(Mat3A::from_euler(ORDERS[order], first, second, third))
    };
    let matrix3 = match (key, value.0.split('(').next()?.trim_ascii_end()) {
        ("transform", "Transform3D" | "Transform") => return read(value),
        ("position", "Vector3") => {
            return Some(Affine3A { translation: vector()?.into(), ..old })
                .filter(Affine3A::is_finite);
        }
        ("rotation", "Vector3") => euler(vector()?),
        ("rotation_degrees", "Vector3") => euler(vector()?.map(f32::to_radians)),
        ("quaternion", "Quaternion") => {
            turned(Mat3A::from_quat(Quat::from_array(value.array()?).normalize()))
        }
        ("scale", "Vector3") if scale.cmpne(Vec3::ZERO).all() => {
            old.matrix3 * Mat3A::from_diagonal(vector()? / scale)
        }
        ("scale", "Vector3") => Mat3A::from_diagonal(vector()?),
        ("basis", "Basis") => from_rows(value.array()?),
        _ => old.matrix3,
    };
    Some(Affine3A { matrix3, ..old }).filter(Affine3A::is_finite)
}

/// Numbers that are those of `old` keep their spelling.
pub fn spelt(transform: &DAffine3, old: Option<Value<'_>>) -> String {
    let rows = transform.matrix3.transpose().to_cols_array();
    keeping("Transform3D", rows.into_iter().chain(transform.translation.to_array()), old)
}

fn keeping(kind: &str, numbers: impl Iterator<Item = f64>, old: Option<Value<'_>>) -> String {
    let mut old = old.into_iter().flat_map(Value::terms);
    spell::list(kind, numbers, |text, new| spell::push_changed(text, old.next(), new as f32))
}

/// Makes a node's section say `new`, with as little change as it takes.
pub fn write(section: &mut Editor, new: &DAffine3, is_turned: bool) {
    let placing = || section.entry().properties().filter(|(key, _)| is_placing(key));
    if !is_turned
        && placing().count() > 0
        && section.position("transform") <= section.position("position")
    {
        let origin = new.translation.to_array().into_iter();
        return section.set_at(
            0,
            "position",
            &keeping("Vector3", origin, section.entry().get("position")),
        );
    }
    let text = spelt(new, section.entry().get("transform"));
    section.remove(|key, _| is_placing(key) && key != "transform");
    // Godot puts it after what every node has.
    let is_general = |key: &str| {
        key.starts_with("process_") || key.starts_with("editor_") || key == "unique_name_in_owner"
    };
    let index = section.entry().properties().take_while(|(key, _)| is_general(key)).count();
    section.set_at(index, "transform", &text);
}
