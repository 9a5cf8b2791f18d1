//! Works out the changes to a file that make it hold a world. Nothing here writes to disk.

mod batches;
mod binary;
mod changes;
mod import;
mod instances;
mod lists;
mod meshes;
mod nodes;
pub mod normals;
mod order;
mod packing;
pub mod record;
mod roster;
mod sculpt;
mod sharing;
mod transform;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

use bytes::Bytes;
use levelwright_world::{LevelId, MeshId};

pub use self::{binary::Storage, changes::Changes, transform::patch as patch_transform};
use super::{
    Document,
    batch::MeshNames,
    class,
    container::Container,
    cook,
    links::Item,
    resource::{Fingerprint, Kind},
    store::Reader,
    uri,
};
pub use crate::format::{Output, SideFiles};
use crate::{
    Refusal, WriteError, disk,
    json::{
        Json,
        splice::{self, Splice},
    },
};

/// The changes to one file.
#[derive(Default)]
pub struct Patch {
    /// Changes to the JSON.
    pub splices: Vec<Splice>,
    /// The new binary chunk of a .glb file.
    pub chunk: Option<Vec<u8>>,
    pub files: SideFiles,
}

/// A document while it is being changed.
struct Draft<'a> {
    changes: &'a Changes<'a>,
    document: &'a Document,
    output: &'a Output,
    json: Json<'a>,
    /// By index, the buffers that have been changed or added.
    buffers: BTreeMap<usize, binary::Rewritten<'a>>,
    /// The index in the output of each mesh that a new node places.
    meshes: HashMap<MeshId, u32>,
    /// The resources that no longer hold what was read.
    changed: BTreeSet<(Kind, u32)>,
    /// What merging or unmerging may have left without a use.
    orphans: Vec<Item>,
    /// The buffer that takes new data. This and the fields below are found on first use.
    sink: Option<usize>,
    /// The accessors that may be overwritten.
    exclusive: Option<BTreeSet<usize>>,
    resources: Option<HashMap<Fingerprint, u32>>,
    by_names: Option<HashMap<MeshNames, Vec<u32>>>,
    /// By canonical text.
    materials: Option<HashMap<String, u32>>,
}

/// Why one node could not be written.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Failure {
    Refused(#[from] Refusal),
    Write(#[from] WriteError),
}

impl Changes<'_> {
    /// The level's whole file.
    pub fn render(
        &self,
        level: LevelId,
        output: &Output,
    ) -> Result<(Bytes, SideFiles), WriteError> {
        self.set.document(level).patched(self.patch(level, output)?, output)
    }

    pub fn patch(&self, level: LevelId, output: &Output) -> Result<Patch, WriteError> {
        let (document, (patch, orphans)) = (self.set.document(level), self.draft(level, output)?);
        if orphans.is_empty() || !document.may_renumber {
            return Ok(patch);
        }
        let (bytes, files) =
            cook::sweep(self.set, document.patched(patch, output)?, orphans, output)?;
        let swept = Container::new(bytes).map_err(|_| WriteError::TooLarge(output.path.clone()))?;
        let whole = Splice { range: 0..document.container.text().len(), text: swept.text().into() };
        let chunk = swept.is_binary().then(|| swept.binary_chunk().unwrap_or_default().into());
        Ok(Patch { splices: vec![whole], chunk, files })
    }

    /// A patch that renumbers nothing but nodes, and what it may leave without a use.
    pub(super) fn draft(
        &self,
        level: LevelId,
        output: &Output,
    ) -> Result<(Patch, Vec<Item>), WriteError> {
        let document = self.set.document(level);
        let mut draft = Draft {
            changes: self,
            document,
            output,
            json: document.json(),
            buffers: BTreeMap::new(),
            meshes: HashMap::new(),
            changed: BTreeSet::new(),
            orphans: Vec::new(),
            sink: None,
            exclusive: None,
            resources: None,
            by_names: None,
            materials: None,
        };
        let mut rebased = Vec::new();
        uri::for_each(&mut draft.json, |uri| {
            rebased.push(uri::rebase(uri, &document.folder, &output.folder));
        });
        rebased.into_iter().collect::<Result<(), _>>()?;
        // Before nodes, which must not take a sculpted mesh for one that they bring along.
        for &id in &self.of(level).sculpted {
            let name = self.world.mesh(id).map_or("", |mesh| &mesh.name);
            draft.patch_mesh(id).map_err(|refusal| draft.blame(name, refusal.into()))?;
        }
        if self.of(level).has_objects() {
            draft.patch_nodes()?;
        }
        for class in &self.of(level).classes {
            let verdict = self.set.check_class(self.world, &class.name, level);
            verdict.map_err(|refusal| draft.blame(&class.name, refusal.into()))?;
            record::edit(&mut draft.json, |record| {
                record.member("classes").push(class::to_json(class));
            });
        }
        let orphans = std::mem::take(&mut draft.orphans);
        Ok((draft.finish(), orphans))
    }
}

impl<'a> Draft<'a> {
    fn blame(&self, name: &str, failure: Failure) -> WriteError {
        match failure {
            Failure::Write(error) => error,
            Failure::Refused(refusal) => {
                WriteError::Refused { path: self.output.path.clone(), object: name.into(), refusal }
            }
        }
    }

    fn reader(&self, document: &Document) -> &'a Reader<'a> {
        &self.changes.readers[document.level.0 as usize]
    }
}

impl Document {
    fn container_for(&self, output: &Output) -> Container {
        if self.is_blank && !disk::has_extension(&output.path, "gltf") {
            return Container::blank_binary();
        }
        self.container.clone()
    }

    pub(super) fn patched(
        &self,
        patch: Patch,
        output: &Output,
    ) -> Result<(Bytes, SideFiles), WriteError> {
        if patch.splices.is_empty() && patch.chunk.is_none() && !self.is_blank {
            return Ok((self.container.bytes.clone(), patch.files));
        }
        let text = splice::apply(self.container.text().as_bytes(), &patch.splices);
        let bytes = self.container_for(output).with(&text, patch.chunk.as_deref());
        Ok((bytes.ok_or_else(|| WriteError::TooLarge(output.path.clone()))?.into(), patch.files))
    }

    /// The files that it refers to by relative URIs.
    pub fn referred_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        uri::for_each(&mut self.json(), |uri| files.extend(uri::file_of(uri, &self.folder)));
        files
    }
}
