//! Writes glTF levels from scratch, sharing no code with the product's reader.

use glam::{Affine3A, Quat, Vec3};
use serde_json::{Value, json};

use crate::shapes::Shape;

/// One instance's transform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Applied last.
    pub translation: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// The same on every axis.
    pub scale: f32,
}

impl Pose {
    /// Upright and unscaled.
    pub fn at(translation: Vec3) -> Self {
        Self { translation, rotation: Quat::IDENTITY, scale: 1.0 }
    }

    /// The pose as a matrix.
    pub fn to_affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(
            Vec3::splat(self.scale),
            self.rotation,
            self.translation,
        )
    }

    /// A node that draws `mesh` in this pose.
    pub fn node(&self, name: &str, mesh: usize) -> Value {
        json!({"name": name, "mesh": mesh, "translation": self.translation.to_array(),
               "rotation": self.rotation.to_array(), "scale": [self.scale, self.scale, self.scale]})
    }
}

/// A level under construction.
#[derive(Clone, Debug)]
pub struct Builder {
    /// The document so far, for anything that the methods do not cover.
    pub json: Value,
    binary: Vec<u8>,
}

impl Default for Builder {
    fn default() -> Self {
        let json =
            json!({"asset": {"version": "2.0", "generator": "levelwright-bench"}, "scene": 0});
        Self { json, binary: Vec::new() }
    }
}

impl Builder {
    /// Appends to a top-level array, and returns the index.
    pub fn push(&mut self, array: &str, value: Value) -> usize {
        if !self.json[array].is_array() {
            self.json[array] = json!([]);
        }
        self.json[array].as_array_mut().map_or(0, |values| {
            values.push(value);
            values.len() - 1
        })
    }

    /// Adds a matt material of a linear colour.
    pub fn material(
        &mut self,
        name: &str,
        [red, green, blue]: [f32; 3],
        double_sided: bool,
    ) -> usize {
        let surface = json!({"baseColorFactor": [red, green, blue, 1.0], "metallicFactor": 0.0});
        self.push(
            "materials",
            json!({"name": name, "doubleSided": double_sided, "pbrMetallicRoughness": surface}),
        )
    }

    /// Adds a mesh with one primitive per shape and material.
    pub fn mesh(&mut self, name: &str, parts: &[(&Shape, usize)]) -> usize {
        let primitives: Vec<Value> = parts
            .iter()
            .map(|(shape, material)| {
                let positions = self.accessor(&shape.positions, "VEC3", 5126);
                let corner = |pick: fn(Vec3, Vec3) -> Vec3| json!(shape.positions.iter().copied().reduce(pick).map(|corner| corner.to_array()));
                self.json["accessors"][positions]["min"] = corner(Vec3::min);
                self.json["accessors"][positions]["max"] = corner(Vec3::max);
                let indices = self.accessor(shape.triangles.as_flattened(), "SCALAR", 5125);
                json!({"attributes": {"POSITION": positions}, "indices": indices, "material": material})
            })
            .collect();
        self.push("meshes", json!({"name": name, "primitives": primitives}))
    }

    /// Adds a node. One that no other lists as a child becomes a root of the scene.
    pub fn node(&mut self, node: Value) -> usize {
        self.push("nodes", node)
    }

    /// Adds a node that draws `mesh` once per pose, through EXT_mesh_gpu_instancing.
    pub fn instances(&mut self, name: &str, mesh: usize, poses: &[Pose]) -> usize {
        let translations: Vec<Vec3> = poses.iter().map(|pose| pose.translation).collect();
        let rotations: Vec<[f32; 4]> = poses.iter().map(|pose| pose.rotation.to_array()).collect();
        let scales: Vec<Vec3> = poses.iter().map(|pose| Vec3::splat(pose.scale)).collect();
        let attributes = json!({
            "TRANSLATION": self.accessor(&translations, "VEC3", 5126),
            "ROTATION": self.accessor(&rotations, "VEC4", 5126),
            "SCALE": self.accessor(&scales, "VEC3", 5126),
        });
        self.json["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
        self.node(json!({"name": name, "mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}))
    }

    /// Adds an accessor over tightly packed values.
    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        values: &[T],
        kind: &str,
        component: u32,
    ) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": size_of_val(values)});
        let view = self.push("bufferViews", view);
        self.binary.extend_from_slice(bytemuck::cast_slice(values));
        self.push("accessors", json!({"bufferView": view, "componentType": component, "count": values.len(), "type": kind}))
    }

    fn document(&self) -> Value {
        let mut json = self.json.clone();
        let nodes = self.json["nodes"].as_array().map_or(&[][..], Vec::as_slice);
        let children = nodes.iter().filter_map(|node| node["children"].as_array()).flatten();
        let children: std::collections::HashSet<u64> = children.filter_map(Value::as_u64).collect();
        if json.get("scenes").is_none() {
            let roots: Vec<u64> =
                (0..nodes.len() as u64).filter(|node| !children.contains(node)).collect();
            json["scenes"] = json!([{"nodes": roots}]);
        }
        if json.get("buffers").is_none() {
            json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        }
        json
    }

    /// The level as a .glb file.
    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.document().to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = |bytes: usize| (bytes as u32).to_le_bytes();
        let header = [*b"glTF", length(2), length(28 + text.len() + self.binary.len())];
        let (json_header, binary_header) =
            ([length(text.len()), *b"JSON"], [length(self.binary.len()), *b"BIN\0"]);
        [
            header.as_flattened(),
            json_header.as_flattened(),
            &text,
            binary_header.as_flattened(),
            &self.binary,
        ]
        .concat()
    }

    /// The level as indented .gltf text, and the bytes to store beside it as `buffer_name`.
    pub fn gltf(&self, buffer_name: &str) -> (String, &[u8]) {
        let mut json = self.document();
        json["buffers"][0]["uri"] = json!(buffer_name);
        (format!("{json:#}\n"), &self.binary)
    }
}
