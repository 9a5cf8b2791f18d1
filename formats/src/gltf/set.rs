use std::path::PathBuf;

use bytes::Bytes;
use levelwright_world::{LevelId, MeshId, ObjectId, Space, World};

use super::{Document, buffer::Site, class, fault::Result, vertices::MeshSource};
use crate::disk::{Confinement, Seen};

const BLANK: &str = r#"{
  "asset": {
    "version": "2.0",
    "generator": "Levelwright"
  },
  "scene": 0,
  "scenes": [
    {}
  ]
}
"#;

/// The documents of one world, and that world as it was read.
pub struct Set {
    pub(super) documents: Vec<Document>,
    pub(super) snapshot: World,
    pub confinement: Confinement,
}

/// A world with glTF's space and classes.
pub fn new_world() -> World {
    let mut world = World::new(Space::Y_UP_METRES);
    class::declare_own(&mut world);
    world
}

impl Set {
    pub fn new(confinement: Confinement) -> Self {
        Self { documents: Vec::new(), snapshot: new_world(), confinement }
    }

    /// Reads one more level, whose relative URIs start from the resolved `folder`. After an error
    /// the set is of no use.
    pub fn read(&mut self, bytes: Bytes, name: String, folder: PathBuf) -> Result<()> {
        let site = Site { folder, confinement: &self.confinement, unsaved: &[] };
        self.documents.push(Document::read(bytes, name, site, &mut self.snapshot)?);
        Ok(())
    }

    /// Adds a level that has no file.
    pub fn add_blank(&mut self, name: String) {
        let read = self.read(Bytes::from_static(BLANK.as_bytes()), name, PathBuf::new());
        if let (Ok(()), Some(document)) = (read, self.documents.last_mut()) {
            document.is_blank = true;
        }
    }

    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// The buffer files that were looked for, and what has been read of each.
    pub fn buffer_files(&self) -> impl Iterator<Item = (&Seen, Option<&[u8]>)> {
        let buffers = self.documents.iter().flat_map(|document| &document.store.buffers);
        buffers.filter_map(|buffer| buffer.file())
    }

    /// `None` for a mesh that was added.
    pub(super) fn source_of_mesh(&self, mesh: MeshId) -> Option<(&Document, &MeshSource)> {
        let after = self.documents.partition_point(|document| document.first_mesh <= mesh.0);
        let document = &self.documents[after.checked_sub(1)?];
        Some((document, document.meshes.get((mesh.0 - document.first_mesh) as usize)?))
    }

    pub fn snapshot(&self) -> &World {
        &self.snapshot
    }

    pub fn document(&self, level: LevelId) -> &Document {
        &self.documents[level.0 as usize]
    }

    /// The document that an object was read from, and the index of its node there.
    pub fn source_of(&self, object: ObjectId) -> Option<(&Document, u32)> {
        let at = self.documents.partition_point(|document| document.objects().end <= object.0);
        self.documents.get(at).map(|document| (document, object.0 - document.first))
    }
}
