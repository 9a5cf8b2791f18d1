//! What every level must survive, whatever its bytes.

use std::{fs, sync::Once};

use levelwright_formats::{
    Files,
    world::{Edit, LevelId, Seat, Target, Transform, glam::DVec3},
};

/// Writes the files, and opens the first. If it is taken, then saving it must keep its bytes, and
/// what is saved after edits must open again.
pub fn exercise(files: &[(&str, &[u8])]) {
    static POOL: Once = Once::new();
    // Handing work to other threads would cost more than all the rest.
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    POOL.call_once(|| alone.build_global().unwrap());
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter().chain([&("project.godot", &b""[..])]) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let level = [folder.path().join(files[0].0)];
    let Ok((mut world, opened)) = Files::open(&level) else { return };
    opened.spans(LevelId(0));
    for mesh in Vec::from_iter(world.placed().filter_map(|id| world.object(id)?.mesh).take(4)) {
        opened.looks().mesh(&world, mesh, &mut Vec::new());
    }
    if opened.save(&world, &level).is_ok() {
        assert!(fs::read(&level[0]).unwrap() == files[0].1, "saving changed the level");
    }

    for (turn, id) in Vec::from_iter(world.placed().take(9)).into_iter().enumerate() {
        let slot = world.object(id).and_then(|it| it.instances.as_ref()?.present().next());
        let edit = match (turn + files[0].1.len()) % 3 {
            0 => Edit::SetPresent(Target { object: id, slot }, false),
            1 => Edit::SetTransform(id, Transform::at(DVec3::ONE)),
            _ => Edit::SetSeat(
                Target { object: id, slot },
                Seat { offset: Some(0.5), ..Seat::default() },
            ),
        };
        if opened.refusal(&world, &edit).is_none() {
            _ = world.apply(edit);
        }
    }
    if opened.save(&world, &level).is_ok() {
        Files::open(&level).unwrap();
    }
}
