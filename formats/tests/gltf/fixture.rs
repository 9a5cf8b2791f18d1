//! Builds small glTF files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytemuck::Pod;
use serde_json::{Value, json};

pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

/// Where a file keeps its binary data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Glb,
    Embedded,
    External,
}

pub const FORMS: [Form; 3] = [Form::Glb, Form::Embedded, Form::External];

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

fn push(list: &mut Value, value: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(value);
    list.len() - 1
}

impl Gltf {
    pub fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{}]});
        Self { json, binary: Vec::new() }
    }

    /// One root that places [`TRIANGLE`].
    pub fn triangle() -> Self {
        let mut gltf = Self::new();
        let mesh = gltf.triangle_mesh("Leaf");
        gltf.root(json!({"name": "Leaf", "mesh": mesh}));
        gltf
    }

    /// Node 0 is `Group`, over 1 `Oak` (over 2 `Crown`) and 3 `Rock`, which has a matrix. Node 4 is
    /// `Grass`, with four instances that have an `_ID`.
    pub fn meadow() -> Self {
        let mut gltf = Self::new();
        let mesh = gltf.triangle_mesh("Leaf");
        let image = gltf.view(b"\x89PNG");
        gltf.add("images", json!({"bufferView": image, "mimeType": "image/png"}));
        gltf.add("samplers", json!({"wrapS": 33071}));
        gltf.add("textures", json!({"source": 0, "sampler": 0}));
        gltf.add("materials", json!({"name": "Bark", "normalTexture": {"index": 0}}));
        gltf.json["meshes"][0]["primitives"][0]["material"] = json!(0);
        gltf.root(json!({"name": "Group", "children": [1, 3]}));
        let extras = json!({"age": 90});
        gltf.add("nodes", json!({"name": "Oak", "mesh": mesh, "children": [2], "extras": extras}));
        gltf.add("nodes", json!({"name": "Crown", "mesh": mesh, "translation": [0, 0.1, 0]}));
        let matrix = [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 5, 6, 7, 1];
        gltf.add("nodes", json!({"name": "Rock", "mesh": mesh, "matrix": matrix}));
        let translations = gltf.floats(&[0.0, 1.0, 2.0, 3.0].map(|x| [x, 0.5, -x]));
        let ids = gltf.accessor(&[10_u8, 11, 12, 13], 5121, "SCALAR");
        gltf.instanced("Grass", json!({"TRANSLATION": translations, "_ID": ids}));
        gltf
    }

    pub fn add(&mut self, array: &str, value: Value) -> usize {
        push(&mut self.json[array], value)
    }

    pub fn root(&mut self, node: Value) -> usize {
        let index = self.add("nodes", node);
        push(&mut self.json["scenes"][0]["nodes"], json!(index));
        index
    }

    /// A root that draws mesh 0.
    pub fn instanced(&mut self, name: &str, attributes: Value) -> usize {
        self.json["extensionsUsed"] = json!([INSTANCING]);
        let extensions = json!({INSTANCING: {"attributes": attributes}});
        self.root(json!({"name": name, "mesh": 0, "extensions": extensions}))
    }

    pub fn triangle_mesh(&mut self, name: &str) -> usize {
        let positions = self.floats(&TRIANGLE);
        let indices = self.accessor(&[0_u16, 1, 2], 5123, "SCALAR");
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        self.add("meshes", json!({"name": name, "primitives": [primitive]}))
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let (start, length) = (self.binary.len(), size_of_val(data));
        self.binary.extend(bytemuck::cast_slice::<T, u8>(data));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": length}))
    }

    pub fn accessor<T: Pod>(&mut self, data: &[T], component: u32, shape: &str) -> usize {
        let (view, count) = (self.view(data), data.len());
        let json =
            json!({"bufferView": view, "componentType": component, "type": shape, "count": count});
        self.add("accessors", json)
    }

    /// Vectors of three floats, with their min and max.
    pub fn floats(&mut self, data: &[[f32; 3]]) -> usize {
        let index = self.accessor(data, 5126, "VEC3");
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let limit = [0, 1, 2].map(|axis| data.iter().map(|one| one[axis]).reduce(pick));
            self.json["accessors"][index][key] = json!(limit);
        }
        index
    }

    /// The file, with `uri` for its buffer; a .glb file if there is none.
    pub fn bytes(&self, uri: Option<&str>) -> Vec<u8> {
        let mut json = self.json.clone();
        if !self.binary.is_empty() {
            let buffer = json!({"byteLength": self.binary.len()});
            match json["buffers"].as_array_mut() {
                Some(others) => others.insert(0, buffer),
                None => json["buffers"] = json!([buffer]),
            }
            uri.inspect(|uri| json["buffers"][0]["uri"] = json!(uri));
        }
        if uri.is_some() {
            return serde_json::to_vec_pretty(&json).unwrap();
        }
        self.wrap(&json)
    }

    /// A .glb file with exactly this JSON.
    pub fn wrap(&self, json: &Value) -> Vec<u8> {
        let bin = Some(&self.binary[..]).filter(|binary| !binary.is_empty()).map(Into::into);
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        gltf::Glb { header, json: json.to_string().into_bytes().into(), bin }.to_vec().unwrap()
    }

    pub fn write(&self, folder: &Path, stem: &str, form: Form) -> PathBuf {
        fs::create_dir_all(folder).unwrap();
        let (extension, uri) = match form {
            Form::Glb => ("glb", None),
            Form::Embedded => {
                let data = STANDARD.encode(&self.binary);
                ("gltf", Some(format!("data:application/gltf-buffer;base64,{data}")))
            }
            Form::External => {
                fs::write(folder.join(format!("{stem}.bin")), &self.binary).unwrap();
                ("gltf", Some(format!("{stem}.bin")))
            }
        };
        let path = folder.join(format!("{stem}.{extension}"));
        fs::write(&path, self.bytes(uri.as_deref())).unwrap();
        path
    }

    /// A saved file's JSON, and its binary chunk if it has one.
    pub fn load(path: &Path) -> Self {
        let bytes = fs::read(path).unwrap();
        match gltf::Glb::from_slice(&bytes) {
            Ok(glb) => Self {
                json: serde_json::from_slice(&glb.json).unwrap(),
                binary: glb.bin.unwrap_or_default().into(),
            },
            Err(_) => Self { json: serde_json::from_slice(&bytes).unwrap(), binary: Vec::new() },
        }
    }

    pub fn count(&self, array: &str) -> usize {
        self.json[array].as_array().map_or(0, Vec::len)
    }

    /// The values of a node's `_ID` attribute, in a .glb file.
    pub fn ids(&self, node: usize) -> &[u8] {
        self.data(&self.json["nodes"][node]["extensions"][INSTANCING]["attributes"]["_ID"], 1)
    }

    /// The elements, of `size` bytes each, of an accessor that has a view to itself in a .glb file.
    pub fn data(&self, accessor: &Value, size: usize) -> &[u8] {
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let accessor = &self.json["accessors"][number(accessor)];
        let view = &self.json["bufferViews"][number(&accessor["bufferView"])];
        &self.binary[number(&view["byteOffset"])..][..number(&accessor["count"]) * size]
    }
}
