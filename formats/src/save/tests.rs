use std::fs;

use levelwright_world::{Edit, Object, ObjectId, Place, Transform};

use super::*;

fn root_of(level: u32) -> Place {
    Place::Root { level: LevelId(level), scenes: [0].into_iter().collect() }
}

#[test]
fn a_crash_after_any_write_of_any_save_loses_no_plant() {
    let folder = tempfile::tempdir().unwrap();
    let plants = ["oak", "elm", "fir", "ash"];
    let paths = plants[..3].iter().map(|plant| {
        let text = format!(
            r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{{"name":"{plant}"}}]}}"#
        );
        fs::write(folder.path().join(plant), text).unwrap();
        folder.path().join(plant)
    });
    let paths = Vec::from_iter(paths);
    let (mut world, files) = Files::open(&paths).unwrap();
    world.apply(Edit::Add(Box::new(Object::new("ash", root_of(0))))).unwrap();
    files.save(&world, &paths).unwrap();
    // Every way to spread four plants over three levels, in a scattered order.
    for spread in (0..81_u32).map(|round| round * 37 % 81) {
        for plant in 0..4 {
            let place = root_of(spread / 3_u32.pow(plant) % 3);
            world.apply(Edit::Reparent(ObjectId(plant), place, Transform::IDENTITY)).unwrap();
        }
        let mut ledger = files.ledger();
        let mut copies = [0; 4];
        for step in plan(&files, &world, &ledger, &paths).unwrap().steps {
            Plan { buffers: Vec::new(), steps: vec![step] }.carry_out(&mut ledger).unwrap();
            let (found, _) = Files::open(&paths).unwrap();
            let shown = found.roots().filter(|&id| found.level_of(id).unwrap().1 == [0]);
            let shown: Vec<_> = shown.map(|id| &*found.object(id).unwrap().name).collect();
            copies = plants.map(|plant| shown.iter().filter(|&&name| name == plant).count());
            assert!(!copies.contains(&0), "only {shown:?} are left");
        }
        assert_eq!(copies, [1; 4]);
    }
}
