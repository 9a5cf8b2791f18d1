//! Writes levels for shipping.

use std::path::PathBuf;

use levelwright_world::World;

use crate::{
    Files, WriteError,
    gltf::{self, Changes},
    save::outputs::{self, NewFile},
};

impl Files {
    /// Writes level `i` to `outputs[i]` without its editor-only objects, the data that only they use,
    /// and our records. Levels beyond the outputs are left out. Returns the files written, new buffer files included.
    ///
    /// Everything is checked and prepared before the first write. No output may be a file that a
    /// level was read from or saved to, and cooking does not count as saving.
    pub fn cook(&self, world: &World, outputs: &[PathBuf]) -> Result<Vec<PathBuf>, WriteError> {
        let outputs = {
            let ledger = self.ledger();
            let levels = ledger.levels.len().min(world.levels().len());
            if outputs.len() > levels {
                return Err(WriteError::OutputCount { levels, outputs: outputs.len() });
            }
            let outputs = outputs::resolve(&self.set, &ledger, outputs)?;
            let referred = outputs::referred(&self.set, &ledger);
            for output in &outputs {
                if ledger.knows(&output.resolved) {
                    return Err(outputs::protected(&output.path, "a level's source"));
                }
                outputs::check_replaceable(output, &referred)?;
            }
            outputs
        };
        let (mut buffers, mut levels) = (Vec::new(), Vec::new());
        for (output, (bytes, files)) in
            outputs.iter().zip(gltf::cook(&Changes::new(&self.set, world), &outputs)?)
        {
            buffers.extend(outputs::beside(&self.set, output, files)?);
            levels.push(NewFile::at(output, bytes));
        }
        outputs::missing(buffers.iter())?.iter().chain(&levels).map(NewFile::write).collect()
    }
}
