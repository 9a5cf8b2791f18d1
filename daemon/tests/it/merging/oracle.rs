//! Reads plain .glb files as an engine would.

use std::path::Path;

use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde_json::{Value, json};

pub struct Gltf {
    pub json: Value,
    binary: Vec<u8>,
}

/// A mesh as it is drawn.
#[derive(Debug)]
struct Draw {
    /// The scene, the content, whether it is drawn mirrored, and whether it is hidden.
    look: String,
    transform: DAffine3,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn local(node: &Value) -> DAffine3 {
    let part = |key: &str, usual: Value| {
        Vec::from_iter(list(node.get(key).unwrap_or(&usual)).iter().map(|n| n.as_f64().unwrap()))
    };
    match node.get("matrix") {
        Some(_) => DAffine3::from_mat4(DMat4::from_cols_slice(&part("matrix", json!([])))),
        None => compose(
            &part("translation", json!([0, 0, 0])),
            &part("rotation", json!([0, 0, 0, 1])),
            &part("scale", json!([1, 1, 1])),
        ),
    }
}

fn compose(translation: &[f64], rotation: &[f64], scale: &[f64]) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        DVec3::from_slice(scale),
        DQuat::from_slice(rotation).normalize(),
        DVec3::from_slice(translation),
    )
}

fn is_near(a: &DAffine3, b: &DAffine3) -> bool {
    let size = a.matrix3.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    a.matrix3.abs_diff_eq(b.matrix3, 2e-5 * size) && a.translation.abs_diff_eq(b.translation, 3e-4)
}

impl Gltf {
    pub fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap();
        let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        Self {
            json: serde_json::from_slice(&bytes[20..end]).unwrap(),
            binary: bytes[end + 8..].into(),
        }
    }

    pub fn count(&self, array: &str) -> usize {
        list(&self.json[array]).len()
    }

    pub fn node(&self, name: &str) -> &Value {
        list(&self.json["nodes"]).iter().find(|node| node["name"] == name).unwrap_or(&Value::Null)
    }

    /// The name of the node's parent.
    pub fn parent_of(&self, name: &str) -> Option<&str> {
        let has_it = |node: &&Value| {
            list(&node["children"])
                .iter()
                .any(|child| self.json["nodes"][index(child)]["name"] == name)
        };
        list(&self.json["nodes"]).iter().find(has_it)?["name"].as_str()
    }

    /// Of an accessor of four-byte components.
    fn bytes(&self, accessor: &Value) -> &[u8] {
        let accessor = &self.json["accessors"][index(accessor)];
        let (view, rows) = (
            &self.json["bufferViews"][index(&accessor["bufferView"])],
            accessor["type"].as_str().unwrap(),
        );
        let offset = |owner: &Value| owner.get("byteOffset").map_or(0, index);
        let length = 4
            * index(&accessor["count"])
            * rows.strip_prefix("VEC").map_or(1, |rows| rows.parse().unwrap());
        &self.binary[offset(view)..][..index(&view["byteLength"])][offset(accessor)..][..length]
    }

    /// `names` says whether those of the mesh and its materials count.
    fn content(&self, mesh: &Value, names: bool) -> String {
        let mesh = &self.json["meshes"][index(mesh)];
        let primitives = list(&mesh["primitives"]).iter().map(|primitive| {
            let mut material = self.json["materials"][index(&primitive["material"])].clone();
            material["name"] = json!(names.then_some(&material["name"]));
            format!(
                "{material} {:?} {:?}",
                self.bytes(&primitive["attributes"]["POSITION"]),
                self.bytes(&primitive["indices"])
            )
        });
        format!("{:?} {:?}", names.then_some(&mesh["name"]), Vec::from_iter(primitives))
    }

    fn walk(
        &self,
        node: &Value,
        above: (DAffine3, bool),
        visit: &mut impl FnMut(&Value, DAffine3, bool),
    ) {
        let node = &self.json["nodes"][index(node)];
        let own = (
            above.0 * local(node),
            above.1 || node["extensions"]["KHR_node_visibility"]["visible"] == false,
        );
        visit(node, own.0, own.1);
        list(&node["children"]).iter().for_each(|child| self.walk(child, own, visit));
    }

    fn each_node(&self, mut visit: impl FnMut(usize, &Value, DAffine3, bool)) {
        for (at, scene) in list(&self.json["scenes"]).iter().enumerate() {
            for root in list(&scene["nodes"]) {
                self.walk(root, (DAffine3::IDENTITY, false), &mut |node, transform, is_hidden| {
                    visit(at, node, transform, is_hidden)
                });
            }
        }
    }

    fn draws(&self) -> Vec<Draw> {
        let mut draws = Vec::new();
        self.each_node(|scene, node, transform, is_hidden| {
            let Some(mesh) = node.get("mesh") else { return };
            // Winding follows the node alone.
            let look = format!(
                "{scene} {} {is_hidden} {}",
                transform.matrix3.determinant() < 0.0,
                self.content(mesh, false)
            );
            let attributes = &node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
            let column = |name: &str| {
                let floats =
                    attributes.get(name).map_or(&[][..], |accessor| self.bytes(accessor)).chunks(4);
                Vec::from_iter(
                    floats.map(|float| f64::from(f32::from_le_bytes(float.try_into().unwrap()))),
                )
            };
            let [translations, rotations, scales] =
                ["TRANSLATION", "ROTATION", "SCALE"].map(column);
            for at in 0..(translations.len() / 3).max(1) {
                let part = |all: &[f64], usual: &[f64]| {
                    all.chunks(usual.len()).nth(at).unwrap_or(usual).to_vec()
                };
                let instance = compose(
                    &part(&translations, &[0.0; 3]),
                    &part(&rotations, &[0.0, 0.0, 0.0, 1.0]),
                    &part(&scales, &[1.0; 3]),
                );
                assert!(
                    instance.matrix3.determinant() > 0.0,
                    "an instance of {} is mirrored",
                    node["name"]
                );
                draws.push(Draw { look: look.clone(), transform: transform * instance });
            }
        });
        draws
    }

    #[track_caller]
    pub fn assert_draws_as(&self, original: &Self) {
        let mut ours = self.draws();
        for wanted in original.draws() {
            let found = ours.iter().position(|own| {
                own.look == wanted.look && is_near(&wanted.transform, &own.transform)
            });
            ours.swap_remove(
                found.unwrap_or_else(|| panic!("nothing is drawn at {}", wanted.transform)),
            );
        }
        assert!(ours.is_empty(), "{} more meshes are drawn", ours.len());
    }

    /// The same nodes at the same indices and places, with the same of all else.
    #[track_caller]
    pub fn assert_is_scene_of(&self, original: &Self) {
        assert_eq!(self.json["scenes"], original.json["scenes"]);
        let describe = |file: &Self, node: &Value| {
            let mut rest = node.clone();
            let negative = Vec::from_iter(
                list(&node["scale"])
                    .iter()
                    .zip(0..)
                    .filter(|(n, _)| n.as_f64() < Some(0.0))
                    .map(|(_, axis)| axis),
            );
            rest.as_object_mut().unwrap().retain(|key, _| {
                !["translation", "rotation", "scale", "matrix", "mesh"].contains(&&**key)
            });
            (
                rest,
                negative,
                node.get("matrix").is_some(),
                node.get("mesh").map(|mesh| file.content(mesh, true)),
            )
        };
        // Without renumbering, a batch leaves an empty slot.
        let (ours, theirs) = (list(&self.json["nodes"]), list(&original.json["nodes"]));
        assert!(ours[theirs.len()..].iter().all(|node| *node == json!({})));
        for (own, wanted) in ours.iter().zip(theirs) {
            assert_eq!(describe(self, own), describe(original, wanted));
            assert!(is_near(&local(wanted), &local(own)), "{wanted} became {own}");
        }
        for key in ["extensionsUsed", "extensionsRequired"] {
            assert_eq!(self.json[key], original.json[key]);
        }
        self.assert_draws_as(original);
    }
}
