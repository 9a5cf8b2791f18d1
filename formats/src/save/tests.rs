use levelwright_world::{Edit, ObjectId, Place, Transform};

use super::*;
use crate::Files;

#[test]
fn a_crash_after_any_write_loses_no_plant_even_when_two_files_swap() {
    let folder = tempfile::tempdir().unwrap();
    let plants = ["oak", "elm", "fir"];
    let (mut set, mut inputs) = (Set::new(), Vec::new());
    for plant in plants {
        let path = disk::resolve(&folder.path().join(plant)).unwrap();
        let text = format!(
            r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{{"name":"{plant}"}}]}}"#
        );
        fs::write(&path, &text).unwrap();
        set.read(text.clone().into(), plant.into(), disk::folder_of(&path).unwrap()).unwrap();
        inputs.push(Input { path, bytes: text.into(), has_traded: false });
    }
    let mut world = set.snapshot().clone();
    for (object, level) in [(0, 1), (1, 0), (2, 0)] {
        let place = Place::Root { level: LevelId(level), scenes: [0].into_iter().collect() };
        world.apply(Edit::Reparent(ObjectId(object), place, Transform::IDENTITY)).unwrap();
    }
    let paths: Vec<_> = inputs.iter().map(|input| input.path.clone()).collect();
    let mut copies = [0; 3];
    for step in plan(&set, &Changes::new(&set, &world), &inputs, &paths).unwrap() {
        write(vec![step], &mut inputs).unwrap();
        let (found, _) = Files::open(&paths).unwrap();
        let shown = found.roots().filter(|&id| found.level_of(id).unwrap().1 == [0]);
        let shown: Vec<_> = shown.map(|id| &*found.object(id).unwrap().name).collect();
        copies = plants.map(|plant| shown.iter().filter(|&&name| name == plant).count());
        assert!(!copies.contains(&0), "only {shown:?} are left");
    }
    assert_eq!(copies, [1; 3]);
}
