//! Unreal's T3D as a [`Format`].

use std::path::{Path, PathBuf};

use bytes::Bytes;
use levelwright_world::{Edit, LevelId, MeshId, ObjectId, World};

use super::{Difference, Format, Kind, Source};
use crate::{
    Batching, NodeSpan, ReadError, Refusal,
    disk::Seen,
    look::Looks,
    t3d::{self, Changes, Levels},
};

pub const KIND: Kind = Kind {
    name: "T3D",
    recognises: t3d::is_t3d,
    begin: |confinement| Box::new(Levels::new(confinement)),
};

impl Format for Levels {
    fn read_level(&mut self, source: Source<'_>) -> Result<Vec<(Seen, Bytes)>, ReadError> {
        self.read(source.bytes, source.path).map(|()| Vec::new())
    }

    fn as_read(&self) -> &World {
        &self.snapshot
    }

    fn index_in_source(&self, object: ObjectId) -> Option<(LevelId, u32)> {
        self.source_of(object)
    }

    fn meshes(&self, _: LevelId) -> Vec<MeshId> {
        Vec::new()
    }

    fn stored(&self, _: LevelId, value: f64) -> f64 {
        (value * 1e6).round() / 1e6
    }

    fn admits(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        self.check(world, edit)
    }

    fn compare<'a>(&'a self, world: &'a World) -> Box<dyn Difference + 'a> {
        Box::new(Changes::new(self, world))
    }

    fn dependencies(&self) -> Vec<(&Seen, Option<&[u8]>)> {
        self.assets.dependencies()
    }

    fn referred_files(&self) -> Vec<PathBuf> {
        self.assets.dependencies().into_iter().map(|(seen, _)| seen.path.clone()).collect()
    }

    fn looks(&self) -> &dyn Looks {
        &self.assets
    }

    fn right_extension(&self, _: LevelId, name: &Path) -> Option<&'static str> {
        super::unless_own(name, &["t3d"])
    }

    fn batching(&self) -> Option<&dyn Batching> {
        Some(self)
    }

    fn text(&self, level: LevelId) -> Option<&str> {
        self.text(level)
    }

    fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        self.spans(level)
    }
}
