//! Works out the changes to a file that make it hold a world. Nothing here writes to disk.

mod binary;
mod changes;
mod import;
mod instances;
mod nodes;
mod record;
mod sharing;
mod transform;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

use bytes::Bytes;
use levelwright_world::LevelId;

pub use self::changes::Changes;
use super::{Document, resource::Fingerprint, store::Reader, uri};
use crate::{
    Refusal, WriteError,
    json::{
        Json,
        splice::{self, Splice},
    },
};

/// Where a level is saved.
pub struct Output {
    /// As it was given.
    pub path: PathBuf,
    /// Where its relative URIs start, resolved.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Every change except that no node and no instance is taken out of the file.
    Additions,
    Whole,
}

/// The changes to one file.
#[derive(Default)]
pub struct Patch {
    /// Changes to the JSON.
    pub splices: Vec<Splice>,
    /// The new binary chunk of a .glb file.
    pub chunk: Option<Vec<u8>>,
    /// The names and contents of new files beside the output.
    pub files: Vec<(String, Vec<u8>)>,
}

/// A document while it is being changed.
struct Draft<'a> {
    changes: &'a Changes<'a>,
    document: &'a Document,
    output: &'a Output,
    stage: Stage,
    json: Json<'a>,
    /// By index, the buffers that have been changed or added.
    buffers: BTreeMap<usize, binary::Rewritten<'a>>,
    /// The buffer that takes new data. This and the fields below are found on first use.
    sink: Option<usize>,
    /// The accessors that may be overwritten.
    exclusive: Option<BTreeSet<usize>>,
    resources: Option<HashMap<Fingerprint, u32>>,
}

/// Why one node could not be written.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Failure {
    Refused(#[from] Refusal),
    Write(#[from] WriteError),
}

impl Changes<'_> {
    pub fn patch(
        &self,
        level: LevelId,
        output: &Output,
        stage: Stage,
    ) -> Result<Patch, WriteError> {
        let document = self.set.document(level);
        let mut draft = Draft {
            changes: self,
            document,
            output,
            stage,
            json: document.json(),
            buffers: BTreeMap::new(),
            sink: None,
            exclusive: None,
            resources: None,
        };
        let mut rebased = Vec::new();
        uri::for_each(&mut draft.json, |uri| {
            rebased.push(uri::rebase(uri, &document.folder, &output.folder));
        });
        rebased.into_iter().collect::<Result<(), _>>()?;
        if !self.of(level).is_empty() {
            draft.patch_nodes()?;
        }
        Ok(draft.finish())
    }
}

impl<'a> Draft<'a> {
    fn reader(&self, document: &Document) -> &'a Reader<'a> {
        &self.changes.readers[document.level.0 as usize]
    }
}

impl Document {
    /// The file after a patch; `None` if its container cannot hold so much.
    pub fn patched(&self, patch: &Patch) -> Option<Bytes> {
        if patch.splices.is_empty() && patch.chunk.is_none() {
            return Some(self.bytes().clone());
        }
        let text = splice::apply(self.container.text_bytes(), &patch.splices);
        self.container.with(&text, patch.chunk.as_deref()).map(Bytes::from)
    }

    /// The files that it refers to by relative URIs.
    pub fn referred_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        uri::for_each(&mut self.json(), |uri| files.extend(uri::file_of(uri, &self.folder)));
        files
    }
}
