//! glTF as a [`Format`].

use std::path::{Path, PathBuf};

use bytes::Bytes;
use levelwright_world::{Edit, LevelId, MeshId, ObjectId, World};

use super::{Difference, Format, Kind, Output, Rendered, Replacements, SideFiles, Source};
use crate::{
    Batching, NodeSpan, ReadError, Refusal, WriteError,
    disk::Seen,
    gltf::{self, Changes, Set},
    look::Looks,
};

pub const KIND: Kind = Kind {
    name: "glTF",
    recognises: |bytes| bytes.starts_with(b"glTF"),
    begin: |confinement| Box::new(Set::new(confinement)),
};

impl Format for Set {
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError> {
        let Source { path, file, bytes, folder } = source;
        let read = self.read(bytes.clone(), path.display().to_string(), folder);
        read.map(|()| Vec::new()).map_err(|fault| fault.in_file(file, &bytes))
    }

    fn as_read(&self) -> &World {
        self.snapshot()
    }

    fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        self.source_of(object).map(|(document, node)| (document.level, node))
    }

    fn meshes(&self, level: LevelId) -> Vec<MeshId> {
        self.document(level).mesh_ids().collect()
    }

    fn stored(&self, _: LevelId, value: f64) -> f64 {
        f64::from(value as f32)
    }

    fn admits(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        self.check(world, edit)
    }

    fn compare<'a>(&'a self, world: &'a World) -> Box<dyn Difference + 'a> {
        Box::new(Changes::new(self, world))
    }

    fn dependencies(&self) -> Vec<(&Seen, Option<&[u8]>)> {
        self.buffer_files().collect()
    }

    fn referred_files(&self) -> Vec<PathBuf> {
        self.documents().iter().flat_map(|document| document.referred_files()).collect()
    }

    fn looks(&self) -> &dyn Looks {
        self
    }

    fn right_extension(&self, level: LevelId, name: &Path) -> Option<&'static str> {
        super::unless_own(name, self.document(level).extensions())
    }

    fn batching(&self) -> Option<&dyn Batching> {
        Some(self)
    }

    fn text(&self, level: LevelId) -> Option<&str> {
        self.document(level).text()
    }

    fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        self.document(level).spans()
    }
}

fn with_buffers((bytes, buffers): (Bytes, SideFiles)) -> Rendered {
    Rendered { bytes, buffers, ..Rendered::default() }
}

impl Difference for Changes<'_> {
    fn is_changed(&self, level: LevelId) -> bool {
        !self.of(level).is_empty()
    }

    fn rendered(&self, level: LevelId, _: &Path, output: &Output) -> Result<Rendered, WriteError> {
        self.render(level, output).map(with_buffers)
    }

    fn cooked(&self, _: &[PathBuf], outputs: &[Output]) -> Result<Vec<Rendered>, WriteError> {
        Ok(gltf::cook(self, outputs)?.into_iter().map(with_buffers).collect())
    }

    fn replacements(
        &self,
        level: LevelId,
        output: &Output,
    ) -> Result<Option<(Replacements, SideFiles)>, WriteError> {
        let document = self.set.document(level);
        if document.text().is_none() {
            return Ok(None);
        }
        let patch = self.patch(level, output)?;
        Ok(Some((document.text_edits(&patch.splices), patch.files)))
    }
}
