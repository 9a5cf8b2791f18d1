//! Puts the writes of a save in an order in which a crash loses nothing.

mod ledger;
pub mod outputs;

use std::{path::PathBuf, sync::Arc};

use levelwright_world::{LevelId, World};

pub use self::ledger::{Held, Ledger};
use self::outputs::NewFile;
use crate::{
    Files, WriteError, disk,
    format::{Difference, Output},
    snapshot::Snapshot,
};

/// Every write that a save needs, in order.
pub struct Plan {
    buffers: Vec<NewFile>,
    steps: Vec<Step>,
}

/// One version of one level.
struct Step {
    level: LevelId,
    file: NewFile,
    buffers: Vec<NewFile>,
    /// Each with whether it has to be written.
    parts: Vec<(NewFile, bool)>,
    snapshot: Arc<Snapshot>,
    /// Whether the level's own file holds these bytes already.
    is_done: bool,
}

/// Checks and prepares everything. The disk is not changed.
pub fn plan(
    all: &Files,
    world: &World,
    ledger: &Ledger,
    names: &[PathBuf],
) -> Result<Plan, WriteError> {
    for levels in [ledger.levels.len(), world.levels().len()] {
        if names.len() != levels {
            return Err(WriteError::OutputCount { levels, outputs: names.len() });
        }
    }
    let (changes, now) = (all.format.compare(world), Snapshot::new(world));
    let outputs = outputs::resolve(all, &*changes, ledger, names)?;
    let referred = outputs::referred(all, ledger);
    let prepare = |changes: &dyn Difference, snapshot: &Arc<Snapshot>, level: LevelId| {
        let output = &outputs[level.0 as usize];
        let rendered = changes.rendered(level, &names[level.0 as usize], output)?;
        Ok::<_, WriteError>(Step {
            level,
            parts: outputs::parts(all, ledger, output, &rendered)?,
            file: NewFile::at(output, rendered.bytes),
            buffers: outputs::beside(all, output, rendered.buffers)?,
            snapshot: snapshot.clone(),
            is_done: false,
        })
    };
    let (mut steps, mut trading, mut losing) = (Vec::new(), Vec::new(), Vec::new());
    for ((level, files), output) in (0..).map(LevelId).zip(&ledger.levels).zip(&outputs) {
        let mut step = prepare(&*changes, &now, level)?;
        step.is_done = (files.own.as_ref())
            .is_some_and(|own| own.seen.path == output.resolved && own.bytes == step.file.bytes);
        if !step.is_done {
            check_unchanged(world, ledger, level, output)?;
            outputs::check_replaceable(&output.path, &output.resolved, &referred)?;
        }
        let on_disk = files.at(&output.resolved).filter(|_| !step.is_done && outputs.len() > 1);
        match on_disk.map(|held| &held.snapshot).filter(|old| old.exceeds(&now, level)) {
            None => steps.push(step),
            Some(old) if now.exceeds(old, level) => trading.push((step, old)),
            Some(_) => losing.push(step),
        }
    }
    // Whatever leaves a file may be on its way to another, and must be there first. So of the files
    // that both gain and lose, all but one are first written with their gains alone.
    for (step, old) in trading.iter().skip(1) {
        let both = now.with_losses_since(old, step.level, |world, edit| {
            all.format.admits(world, edit).is_ok()
        });
        steps.push(prepare(&*all.format.compare(&both), &Snapshot::new(&both), step.level)?);
    }
    steps.extend(trading.into_iter().map(|(step, _)| step).chain(losing));
    Ok(Plan { buffers: outputs::missing(steps.iter().flat_map(|step| &step.buffers))?, steps })
}

fn check_unchanged(
    world: &World,
    ledger: &Ledger,
    level: LevelId,
    output: &Output,
) -> Result<(), WriteError> {
    let (name, path) = (&output.path, &output.resolved);
    let own = ledger.levels[level.0 as usize].own.as_ref();
    if !path.exists() && own.is_none_or(|own| own.seen.path != *path) {
        return Ok(());
    }
    let held = ledger.levels.iter().find_map(|files| files.at(path));
    let is_unchanged = match (held, ledger.earlier.get(path)) {
        (Some(held), _) => disk::holds(path, &held.bytes).map_err(WriteError::at(name))?,
        (None, Some(seen)) => seen.is_current(None),
        // Saving a new level "in place" must not cost a file that happens to have its name.
        (None, None) if own.is_none() && *name == *world.levels()[level.0 as usize].name => {
            return Err(outputs::protected(name, "not the file of this new level"));
        }
        (None, None) => true,
    };
    if is_unchanged { Ok(()) } else { Err(WriteError::ChangedOnDisk(name.clone())) }
}

impl Plan {
    /// Returns each file written, once.
    pub fn carry_out(self, ledger: &mut Ledger) -> Result<Vec<PathBuf>, WriteError> {
        let mut written = self.buffers.iter().map(NewFile::write).collect::<Result<Vec<_>, _>>()?;
        for Step { level, file, buffers, parts, snapshot, is_done } in self.steps {
            for (part, _) in parts.iter().filter(|(_, is_due)| *is_due) {
                written.push(part.write()?);
            }
            let parts = parts.into_iter().map(|(file, _)| (file.seen(), file.bytes)).collect();
            let buffers = buffers.into_iter().map(|file| (file.seen(), file.bytes)).collect();
            let files = &mut ledger.levels[level.0 as usize];
            if let Some(own) = files.own.as_mut().filter(|_| is_done) {
                (own.snapshot, own.buffers, own.parts) = (snapshot, buffers, parts);
                files.is_away = false;
                continue;
            }
            let name = file.write()?;
            if !written.contains(&name) {
                written.push(name);
            }
            let (seen, bytes) = (file.seen(), file.bytes);
            ledger.note(level, Held { seen, bytes, snapshot, buffers, parts, is_in_editor: false });
        }
        Ok(written)
    }
}

#[cfg(test)]
mod tests;
