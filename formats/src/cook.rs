//! Writes what is made from levels: copies for shipping, and the like.

use std::path::PathBuf;

use levelwright_world::World;

use crate::{
    Files, WriteError,
    save::outputs::{self, NewFile},
};

impl Files {
    /// Writes level `i` to `names[i]` without its editor-only objects, the data that only they use,
    /// and our records. Levels beyond the outputs are left out. Returns the files written, new buffer files included.
    ///
    /// Everything is checked and prepared before the first write. No output may be a file that a
    /// level was read from or saved to, and cooking does not count as saving.
    pub fn cook(&self, world: &World, names: &[PathBuf]) -> Result<Vec<PathBuf>, WriteError> {
        let (ledger, changes) = (self.ledger(), self.format.compare(world));
        let levels = ledger.levels.len().min(world.levels().len());
        if names.len() > levels {
            return Err(WriteError::OutputCount { levels, outputs: names.len() });
        }
        let outputs = outputs::resolve(self, &*changes, &ledger, names)?;
        let referred = outputs::referred(self, &ledger);
        for output in &outputs {
            if ledger.knows(&output.resolved) {
                return Err(outputs::protected(&output.path, "a level's source"));
            }
            outputs::check_replaceable(&output.path, &output.resolved, &referred)?;
        }
        let (mut buffers, mut levels) = (Vec::new(), Vec::new());
        for (output, cooked) in outputs.iter().zip(changes.cooked(names, &outputs)?) {
            let parts = outputs::parts(self, &ledger, output, &cooked)?;
            levels.extend(parts.into_iter().filter(|(_, is_due)| *is_due).map(|(part, _)| part));
            levels.push(NewFile::at(output, cooked.bytes));
            buffers.extend(outputs::beside(self, output, cooked.buffers)?);
        }
        outputs::missing(buffers.iter())?.iter().chain(&levels).map(NewFile::write).collect()
    }

    /// Writes files that were made from the levels, such as pictures, each atomically. Nothing is
    /// written if one of them is a level's own, or one that a level refers to.
    pub fn write_derived(
        &self,
        files: Vec<(PathBuf, Vec<u8>)>,
    ) -> Result<Vec<PathBuf>, WriteError> {
        let ledger = self.ledger();
        let referred = outputs::referred(self, &ledger);
        let files = files.into_iter().map(|(name, bytes)| {
            let path = self.confinement.admit_output(&name)?;
            if ledger.knows(&path) || ledger.part_at(&path).is_some() {
                return Err(outputs::protected(&name, "a level's source"));
            }
            outputs::check_replaceable(&name, &path, &referred)?;
            Ok(NewFile { name, path, bytes: bytes.into() })
        });
        files.collect::<Result<Vec<_>, _>>()?.iter().map(NewFile::write).collect()
    }
}
