//! Levels as text, for an editor that owns the file.

use std::ops::Range;

use levelwright_world::{LevelId, World};

use crate::{
    Files, WriteError, disk,
    format::Output,
    save::outputs::{self, NewFile},
};

/// Where a node is in its level's text, in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeSpan {
    /// From its opening brace to its closing one.
    pub whole: Range<usize>,
    /// The string that is its name, with the quotes.
    pub name: Option<Range<usize>>,
}

/// For each changed level, ascending and disjoint ranges of [`Files::text`] with their new text.
pub type TextEdits = Vec<(LevelId, Vec<(Range<usize>, String)>)>;

impl Files {
    /// The text of a .gltf level exactly as it was given or read, with any byte order mark. Saving
    /// does not change it. `None` for a .glb file, and for a level that began empty.
    pub fn text(&self, level: LevelId) -> Option<&str> {
        self.format.text(level)
    }

    /// Where each node is in [`Files::text`], by index; nothing if there is no text.
    pub fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        self.format.spans(level)
    }

    /// The smallest replacements that turn the levels' texts into what saving in place would write.
    /// `None` if a changed level has no text, or needs a buffer file that is not on disk.
    pub fn text_edits(&self, world: &World) -> Result<Option<TextEdits>, WriteError> {
        let planned = self.plan_text_edits(world)?;
        Ok(planned.filter(|(_, buffers)| buffers.is_empty()).map(|(edits, _)| edits))
    }

    /// [`Files::text_edits`], after writing the buffer files that they need. No level is written.
    pub fn stage_text_edits(&self, world: &World) -> Result<Option<TextEdits>, WriteError> {
        let Some((edits, buffers)) = self.plan_text_edits(world)? else { return Ok(None) };
        for buffer in buffers {
            buffer.write()?;
        }
        Ok(Some(edits))
    }

    fn plan_text_edits(
        &self,
        world: &World,
    ) -> Result<Option<(TextEdits, Vec<NewFile>)>, WriteError> {
        let changes = self.format.compare(world);
        let (mut edits, mut buffers) = (Vec::new(), Vec::new());
        for (level, path) in (0..).map(LevelId).zip(&self.paths) {
            if !changes.is_changed(level) {
                continue;
            }
            let resolved = disk::resolve(path).map_err(WriteError::at(path))?;
            let folder = disk::folder_of(path).map_err(WriteError::at(path))?;
            let output = Output { path: path.clone(), resolved, folder };
            let Some((replacements, files)) = changes.replacements(level, &output)? else {
                return Ok(None);
            };
            edits.push((level, replacements));
            buffers.extend(outputs::beside(self, &output, files)?);
        }
        edits.retain(|(_, edits)| !edits.is_empty());
        Ok(Some((edits, outputs::missing(buffers.iter())?)))
    }
}
