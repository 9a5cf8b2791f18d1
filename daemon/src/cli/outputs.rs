//! Decides where each level is written, before any work is done.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use levelwright_formats::is_map_folder_or_archive;

use super::{Failure, args::Destination, piped::is_stream};
use crate::ops::{WorldPlan, identity};

/// Per world, one path per named level; `None` for a dry run.
pub(super) fn plan(
    worlds: &[WorldPlan],
    destination: &Destination,
) -> Result<Option<Vec<Vec<PathBuf>>>, Failure> {
    if destination.in_place && worlds.iter().flat_map(|it| &it.named).any(|it| is_stream(it)) {
        return Err(Failure::Usage("standard input cannot be replaced; use -o".into()));
    }
    match &destination.output {
        Some(output) => elsewhere(worlds, output, "use --in-place to replace it").map(Some),
        None => Ok(destination
            .in_place
            .then(|| worlds.iter().map(|world| world.named.clone()).collect())),
    }
}

/// As [`plan`], for `-o output`. `advice` is for someone whose output is an input.
pub(super) fn elsewhere(
    worlds: &[WorldPlan],
    output: &Path,
    advice: &str,
) -> Result<Vec<Vec<PathBuf>>, Failure> {
    if is_stream(output) {
        return Err(Failure::Usage("only merge and unmerge write to standard output".into()));
    }
    let several = worlds.iter().map(|world| world.named.len()).sum::<usize>() > 1;
    // A map that is saved as a folder becomes the one that is named, and does not go into it.
    let is_map = || {
        worlds.iter().flat_map(|world| &world.named).all(|level| is_map_folder_or_archive(level))
    };
    let names_folder =
        output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
    let is_folder = several || names_folder && !is_map();
    let inputs: HashSet<PathBuf> = worlds
        .iter()
        .flat_map(|world| world.named.iter().chain(&world.neighbours))
        .map(|path| identity(path))
        .collect();
    let mut taken = HashSet::new();
    let mut output_for = |level: &Path| {
        let path = if is_folder && is_stream(level) {
            return Err(Failure::Usage(
                "standard input has no name to give a file in a folder".into(),
            ));
        } else if is_folder {
            output.join(level.file_name().unwrap_or_default())
        } else {
            output.into()
        };
        if inputs.contains(&identity(&path)) {
            Err(Failure::Usage(format!("{} is one of the levels; {advice}", path.display())))
        } else if !taken.insert(path.to_string_lossy().to_lowercase()) {
            Err(Failure::Usage(format!(
                "two levels would both be written to {}; take them one at a time",
                path.display()
            )))
        } else {
            Ok(path)
        }
    };
    let outputs =
        worlds.iter().map(|world| world.named.iter().map(|level| output_for(level)).collect());
    outputs.collect()
}
