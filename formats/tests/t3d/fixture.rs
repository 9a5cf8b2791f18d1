use std::{fs, path::PathBuf};

use glam::DVec3;
use levelwright_formats::{Files, ReadError};
use levelwright_world::{Edit, LevelId, Object, ObjectId, Target, Transform, World};
use tempfile::TempDir;

pub const YARD: &str = include_str!("yard.t3d");
pub const CART: &str = "Cart \"é松🌲\"";

pub struct Level {
    pub world: World,
    pub files: Files,
    folder: TempDir,
}

impl Level {
    pub fn open(bytes: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("level.T3D");
        fs::write(&path, bytes).unwrap();
        Files::open(&[path]).map(|(world, files)| Self { world, files, folder })
    }

    pub fn find(&self, name: &str) -> (ObjectId, &Object) {
        let mut all = self.world.placed().map(|id| (id, self.world.object(id).unwrap()));
        all.find(|(_, object)| &*object.name == name).unwrap_or_else(|| panic!("no {name}"))
    }

    #[track_caller]
    pub fn assert_at(&self, name: &str, slot: Option<u32>, expected: [f64; 3]) {
        let at = self.world.transform_of(Target { object: self.find(name).0, slot }).translation;
        assert!(at.abs_diff_eq(expected.into(), 1e-4), "{name} is at {at}");
    }

    pub fn flaws(&self) -> &[String] {
        self.files.batching().unwrap().flaws(LevelId(0))
    }

    pub fn edit(&mut self, edit: Edit) {
        assert_eq!(self.files.refusal(&self.world, &edit), None);
        self.world.apply(edit).unwrap();
    }

    /// In its parent's space.
    pub fn shift(&self, id: ObjectId, by: DVec3) -> Edit {
        let mut matrix = self.world.object(id).unwrap().transform.to_affine();
        matrix.translation += by;
        Edit::SetTransform(id, Transform::Matrix(matrix))
    }

    pub fn saved(&self) -> Vec<u8> {
        let output: PathBuf = self.folder.path().join("saved.t3d");
        self.files.save(&self.world, std::slice::from_ref(&output)).unwrap();
        fs::read(output).unwrap()
    }

    pub fn saved_text(&self) -> String {
        String::from_utf8(self.saved()).unwrap()
    }
}

/// The text in each encoding and with each line end that it may be saved with.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let (little, big) = (wide(u16::to_le_bytes), wide(u16::to_be_bytes));
    vec![text.into(), text.replace('\n', "\r").into(), windows.into(), little, big]
}
