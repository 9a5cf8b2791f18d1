use std::path::PathBuf;

use levelwright_world::LevelId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Access, Error, Session};

/// Where to save.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SaveParams {
    /// One path for each level that was named when the world was opened. By default each replaces
    /// its own file, unless that has changed on disk.
    pub paths: Vec<PathBuf>,
}

/// Where to write a cooked export.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CookParams {
    /// One path for each level that was named when the world was opened; never its own.
    pub paths: Vec<PathBuf>,
}

/// What was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Saved {
    /// The revision that was written.
    pub revision: u64,
    /// The files, buffers included. A level that its file already holds is not written again.
    pub written: Vec<PathBuf>,
}

impl Session {
    /// A copy with just what saving and cooking need, which edits of this one need not wait for.
    pub fn for_writing(&self) -> Self {
        let mut copy = self.afresh();
        copy.revision = self.revision;
        copy.trial = self.trial.as_ref().map(|(forked_at, _)| (*forked_at, Default::default()));
        copy
    }

    /// Writes the world's changes into its files, or into copies of them.
    pub fn save(&self, params: &SaveParams, access: &Access) -> Result<Saved, Error> {
        if self.trial.is_some() {
            return Err(Error::SavingPreview);
        }
        let mut outputs: Vec<PathBuf> = (0..self.world.levels().len() as u32)
            .map(|level| self.files.path(LevelId(level)).into())
            .collect();
        if !params.paths.is_empty() {
            outputs.splice(
                ..self.named_levels as usize,
                self.one_per_level(&params.paths, access)?.to_vec(),
            );
        }
        Ok(Saved { revision: self.revision, written: self.files.save(&self.world, &outputs)? })
    }

    /// Writes the levels for shipping: without editor-only objects, their data, or our records.
    pub fn cook(&self, params: &CookParams, access: &Access) -> Result<Saved, Error> {
        Ok(Saved {
            revision: self.revision,
            written: self.files.cook(&self.world, self.one_per_level(&params.paths, access)?)?,
        })
    }

    /// Whether closing the world would lose nothing.
    pub fn is_saved(&self) -> bool {
        self.keys.is_some() || self.files.is_saved(&self.world)
    }

    fn one_per_level<'a>(
        &self,
        paths: &'a [PathBuf],
        access: &Access,
    ) -> Result<&'a [PathBuf], Error> {
        if paths.len() != self.named_levels as usize {
            return Err(Error::Invalid(format!(
                "{} paths were given for {} levels",
                paths.len(),
                self.named_levels
            )));
        }
        paths.iter().try_for_each(|path| access.permit(path)).map(|()| paths)
    }
}
