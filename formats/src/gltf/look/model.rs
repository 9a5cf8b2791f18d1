//! A glTF file that a level of another format uses as a model. It is only ever read.

use std::path::PathBuf;

use bytemuck::Pod;
use bytes::Bytes;
use levelwright_world::{LevelId, MeshId, Shared, World};
use serde_json::Value;

use super::Floats;
use crate::{
    disk::{Confinement, Seen},
    gltf::{Document, Set, fault::Fault, uri::Uri},
    look::Looks,
};

pub struct Model(Set);

impl Model {
    /// Relative URIs start from the resolved `folder`. The error is a clause for the user.
    pub fn read(bytes: Bytes, folder: PathBuf, confinement: &Confinement) -> Result<Self, String> {
        let mut set = Set::new(confinement.clone());
        set.read(bytes, String::new(), folder).map_err(Fault::reason)?;
        Ok(Self(set))
    }

    fn document(&self) -> &Document {
        self.0.document(LevelId(0))
    }

    /// One level, in which node `n` is the object `n`.
    pub fn world(&self) -> &World {
        self.0.snapshot()
    }

    pub fn looks(&self) -> &dyn Looks {
        &self.0
    }

    pub fn buffer_files(&self) -> impl Iterator<Item = (&Seen, Option<&[u8]>)> {
        self.0.buffer_files()
    }

    pub fn referred_files(&self) -> impl IntoIterator<Item = PathBuf> {
        self.document().referred_files()
    }

    pub fn uses(&self, extension: &str) -> bool {
        self.document().used.iter().any(|used| used == extension)
    }

    /// The element of a top-level array that `link` names, or null.
    pub fn linked(&self, array: &str, link: &Value) -> Value {
        self.document().value(array, super::index(link))
    }

    pub fn elements(&self, array: &str) -> impl Iterator<Item = Value> {
        self.document().values(array)
    }

    /// The index in the file of a mesh of the world. For each part of its look, the primitive and
    /// its range of the mesh's triangles.
    pub fn primitives(&self, mesh: MeshId) -> (u32, Vec<(Value, std::ops::Range<usize>)>) {
        let Some((document, source)) = self.0.source_of_mesh(mesh) else { return (0, Vec::new()) };
        let mut json = document.value("meshes", Some(source.index));
        let parts = source.parts.iter().map(|part| {
            let primitive = json["primitives"].get_mut(part.primitive).map(Value::take);
            (primitive.unwrap_or_default(), part.triangles.clone())
        });
        (source.index, parts.collect())
    }

    /// The accessor that `link` names as floats. Empty unless it has `count` values of `T`.
    pub fn floats<T: Pod>(&self, link: &Value, count: usize) -> Shared<T> {
        let floats = Floats::read(&self.document().store.reader(), link).ok();
        let fits = |floats: &Floats| {
            floats.width * 4 == size_of::<T>() && floats.bytes.len() == count * size_of::<T>()
        };
        floats.filter(fits).map(|floats| floats.cast()).unwrap_or_default()
    }

    /// The file that holds an image, unless the model itself does.
    pub fn image_file(&self, image: &Value) -> Option<PathBuf> {
        match Uri::parse(image["uri"].as_str()?) {
            Uri::Relative(path) => Some(self.document().folder.join(path)),
            _ => None,
        }
    }
}
