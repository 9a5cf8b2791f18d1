use std::path::PathBuf;

use bytes::Bytes;
use levelwright_world::{LevelId, ObjectId, Space, World};

use super::{Document, fault::Result};

/// The documents of one world, and that world as it was read.
pub struct Set {
    pub(super) documents: Vec<Document>,
    pub(super) snapshot: World,
}

impl Set {
    pub fn new() -> Self {
        Self { documents: Vec::new(), snapshot: World::new(Space::Y_UP_METRES) }
    }

    /// Reads one more level, whose relative URIs start from the resolved `folder`. After an error
    /// the set is of no use.
    pub fn read(&mut self, bytes: Bytes, name: String, folder: PathBuf) -> Result<()> {
        self.documents.push(Document::read(bytes, name, folder, &mut self.snapshot)?);
        Ok(())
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
