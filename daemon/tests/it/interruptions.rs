//! Saves that are killed, or run out of room. Each file is whole, old or new, and no plant is lost.

use std::{
    collections::BTreeSet,
    process::Stdio,
    time::{Duration, SystemTime},
};

use levelwright_bench::shapes::Shape;

use crate::fixture::{Folder, Level};

const LEVELS: [&str; 2] = ["west.gltf", "east.gltf"];
const FIX: &str = "fix west.gltf east.gltf --world --in-place";

/// Two levels, each with plants on the other's ground, so that a fix takes new buffers and three
/// writes of levels. The second is the larger.
fn traders() -> Folder {
    let folder = Folder::new();
    for (name, side, padding) in [(LEVELS[0], -1.0, 10_000), (LEVELS[1], 1.0, 200_000)] {
        let mut level = Level::default();
        let terrain = level.add("Terrain", &Shape::floor(20.0), [10.0 * side, 0.0, 0.0]);
        level.node(terrain)["extras"] = "x".repeat(padding).into();
        level.pines("Pine", &[4.0, 8.0, -3.0].map(|x| [x * side, 0.0, side]));
        level.pine("Pine", [-6.0 * side, 0.0, 3.0 * side]);
        let buffer = name.replace("gltf", "bin");
        let (text, bytes) = level.gltf.gltf(&buffer);
        folder.write(name, text);
        folder.write(&buffer, bytes);
    }
    folder
}

/// Both levels must open, with all their geometry.
fn plants(folder: &Folder) -> BTreeSet<[i32; 3]> {
    let report = folder.report("check west.gltf east.gltf --world --rule level/unread");
    assert_eq!(report["summary"]["findings"], 0, "{report}");
    let places = LEVELS.iter().flat_map(|level| folder.places_in(level, "Pine"));
    places.map(|place| place.to_array().map(|it| it.round() as i32)).collect()
}

fn changed_at(folder: &Folder) -> (usize, SystemTime) {
    let root = folder.path(".");
    (root.read_dir().unwrap().count(), root.metadata().unwrap().modified().unwrap())
}

#[test]
fn a_save_of_several_files_that_is_killed_loses_no_plant() {
    let (all, mut random) = (plants(&traders()), fastrand::Rng::with_seed(3));
    assert_eq!(all.len(), 8);
    for _ in 0..24 {
        let folder = traders();
        let before = changed_at(&folder);
        let mut fixing = folder.command(FIX).stdout(Stdio::null()).spawn().unwrap();
        while changed_at(&folder) == before && fixing.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        // Spread over three decades, since disks differ that much.
        std::thread::sleep(Duration::from_micros(30).mul_f64(1000_f64.powf(random.f64())));
        fixing.kill().unwrap();
        fixing.wait().unwrap();
        assert_eq!(plants(&folder), all);
        folder.report(FIX);
        assert_eq!(plants(&folder), all);
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_says_so_and_loses_no_plant() {
    let all = plants(&traders());
    // In blocks of 512 bytes: room for no buffer, for no level, and for only the smaller level.
    for blocks in [0, 16, 128] {
        let folder = traders();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {FIX}");
        let mut limited = std::process::Command::new("sh");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_levelwright")]);
        crate::fixture::Run::of(limited.current_dir(folder.path("."))).assert_fails(&["too large"]);
        assert_eq!(plants(&folder), all);
        let names = folder.path(".").read_dir().unwrap().map(|it| it.unwrap().file_name());
        assert!(names.into_iter().all(|it| !it.to_string_lossy().starts_with('.')), "litter");
    }
}
