//! Godot's text scenes as a [`Format`].

use std::path::{Path, PathBuf};

use bytes::Bytes;
use levelwright_world::{Edit, LevelId, MeshId, ObjectId, World};

use super::{Difference, Format, Kind, Output, Rendered, Replacements, SideFiles, Source};
use crate::{
    Batching, NodeSpan, ReadError, Refusal, WriteError,
    disk::Seen,
    godot::{self, Changes, Scenes},
    look::Looks,
};

pub const KIND: Kind = Kind {
    name: "Godot",
    recognises: godot::recognises,
    begin: |confinement| Box::new(Scenes::new(confinement)),
};

impl Format for Scenes {
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError> {
        self.add(source.path, source.bytes).map(|()| Vec::new())
    }

    fn finish(&mut self) -> Result<(), ReadError> {
        self.assemble()
    }

    fn as_read(&self) -> &World {
        self.snapshot()
    }

    fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        self.source_of(object)
    }

    /// None can be sculpted, so none can differ.
    fn meshes(&self, _: LevelId) -> Vec<MeshId> {
        Vec::new()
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
        self.dependencies().collect()
    }

    fn referred_files(&self) -> Vec<PathBuf> {
        self.referred_files()
    }

    fn looks(&self) -> &dyn Looks {
        self
    }

    fn right_extension(&self, _: LevelId, name: &Path) -> Option<&'static str> {
        super::unless_own(name, &["tscn"])
    }

    fn batching(&self) -> Option<&dyn Batching> {
        Some(self)
    }

    fn text(&self, level: LevelId) -> Option<&str> {
        Some(self.text(level))
    }

    fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        self.spans(level)
    }
}

fn alone(bytes: Bytes) -> Rendered {
    Rendered { bytes, ..Rendered::default() }
}

impl Difference for Changes<'_> {
    fn is_changed(&self, level: LevelId) -> bool {
        self.touch(level)
    }

    fn rendered(&self, level: LevelId, _: &Path, output: &Output) -> Result<Rendered, WriteError> {
        self.bytes(level, output, false).map(alone)
    }

    fn cooked(&self, _: &[PathBuf], outputs: &[Output]) -> Result<Vec<Rendered>, WriteError> {
        let levels = (0..).map(LevelId).zip(outputs);
        levels.map(|(level, output)| self.bytes(level, output, true).map(alone)).collect()
    }

    fn replacements(
        &self,
        level: LevelId,
        output: &Output,
    ) -> Result<Option<(Replacements, SideFiles)>, WriteError> {
        Ok(Some((self.text_edits(level, output)?, Vec::new())))
    }
}
