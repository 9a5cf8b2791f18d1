//! Opens levels as one world, and says what is in it and how long that took.

use std::{path::PathBuf, process::ExitCode, time::Instant};

use levelwright_formats::Files;

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let start = Instant::now();
    match Files::open(&paths) {
        Ok((world, _files)) => {
            let (objects, meshes) = (world.next_object_id().0, world.mesh_count());
            println!("{objects} objects and {meshes} meshes in {:.1?}", start.elapsed());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
