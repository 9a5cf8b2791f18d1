use glam::Vec3;
use levelwright_bench::shapes::Shape;

use super::*;
use crate::fixture::{Level, NOTHING, brief};

pub fn supply(folder: &Folder, asset: &str, shape: &Shape) {
    let mut file = Level::default();
    file.add("Node", shape, Vec3::ZERO);
    folder.write(&format!("meshes/{asset}.glb"), file.gltf.glb());
}

fn pine(name: &str, at: [f64; 3]) -> String {
    prop_with(name, "SM_Pine", at, "", "")
}

/// Ground at a height of 1 m, and `more` on it.
fn grove(more: &[String]) -> Folder {
    let folder =
        with(&[&[prop_with("Terrain", "SM_Ground", [0.0, 0.0, 100.0], "", "")], more].concat());
    supply(&folder, "SM_Ground", &Shape::floor(100.0));
    supply(&folder, "Props/sm_pine", &Shape::pine(2.0));
    folder
}

fn check(folder: &Folder, arguments: &str) -> Vec<String> {
    brief(&folder.report(&format!("check level.t3d {arguments}"))["findings"])
}

#[test]
fn without_meshes_each_missing_asset_is_named_once() {
    let folder = grove(&[pine("A", [0.0, 0.0, 300.0]), pine("B", [500.0, 0.0, 100.0])]);
    assert_eq!(check(&folder, ""), ["unread Terrain", "unread A"]);
    let run = folder.run("check level.t3d");
    assert!(run.status == 1 && run.output.contains("give --meshes a folder with SM_Pine.glb"));
    folder.run("check level.t3d --meshes absent").assert_fails(&["absent", "no such folder"]);
    std::fs::remove_file(folder.path("meshes/SM_Ground.glb")).unwrap();
    assert_eq!(check(&folder, "--meshes meshes"), ["unread Terrain"]);
    assert_eq!(folder.fix_files(&["level.t3d"], "--meshes meshes")["fixed"], serde_json::json!([]));
}

#[test]
fn actors_instances_and_painted_foliage_are_checked_and_seated() {
    let lines =
        [placed("SM_Pine", [0.0, 900.0, 100.0]), instance(1, 1.0, [400.0, 0.0, 250.0])].concat();
    let foliage = "Begin Foliage FoliageType=/Game/SM_Pine_FoliageType.SM_Pine_FoliageType Component=StaticMeshComponent0\n   \
        Location=-900.000000,0.000000,400.000000 Rotation=0.000000,30.000000,0.000000 DrawScale3D=1.0,1.0,1.0 Flags=0\nEnd Foliage";
    let folder = grove(&[
        pine("Fir", [0.0, 0.0, 300.0]),
        pine("Sound", [500.0, 0.0, 100.0]),
        actor("Actor", "Pines", &[("InstancedStaticMeshComponent", "Array", &lines)], ""),
        prop_with("Floor", "SM_Ground", [0.0, 0.0, -900.0], "", foliage),
    ])
    .configured("meshes = \"meshes\"");
    let (before, report) = (text(&folder, "level.t3d"), folder.report("check level.t3d"));
    let expected = ["floating Fir", "floating Pines[1]", "floating SM_Pine_FoliageType[0]"];
    assert_eq!(brief(&report["findings"]), expected);
    assert!((report["findings"][0]["distance"].as_f64().unwrap() - 200.0).abs() < 0.01);
    folder.fix_files(&["level.t3d"], "--anchor pivot");
    assert_eq!(check(&folder, ""), NOTHING);
    let after = text(&folder, "level.t3d");
    assert_eq!(
        before.lines().zip(after.lines()).filter(|(old, new)| old != new).count(),
        3,
        "{after}"
    );
    assert!((folder.places_in("level.t3d", "Fir")[0].z - 100.0).abs() < 0.01);
}

#[test]
fn a_merged_level_is_checked_and_fixed_as_it_was_before() {
    for originals in ["keep", "remove"] {
        let folder = grove(&[pine("Fir", [0.0, 0.0, 300.0]), pine("Yew", [500.0, 0.0, 100.0])]);
        folder.report(&format!("merge level.t3d --in-place --originals {originals}"));
        assert_eq!(check(&folder, "--meshes meshes"), ["floating Fir"]);
        folder.fix_files(&["level.t3d"], "--meshes meshes");
        folder.report("unmerge level.t3d -o back.t3d");
        assert_draws_the_same(&folder, "level.t3d", "back.t3d");
        assert_eq!(
            drawn(&folder, "level.t3d").iter().filter(|(_, at)| at.translation.z > 101.0).count(),
            0
        );
        assert!(!text(&folder, "back.t3d").contains("bHidden"));
    }
}

#[test]
fn a_height_that_is_accepted_is_kept_in_tags() {
    let lines =
        [placed("SM_Pine", [0.0, 900.0, 100.0]), instance(1, 1.0, [400.0, 0.0, 250.0])].concat();
    let array = actor("Actor", "Pines", &[("InstancedStaticMeshComponent", "Array", &lines)], "");
    let folder = grove(&[pine("Fir", [0.0, 0.0, 300.0]), pine("Yew", [500.0, 0.0, 100.0]), array])
        .configured("meshes = \"meshes\"");
    let before = text(&folder, "level.t3d");
    assert_eq!(brief(&folder.fix_files(&["level.t3d"], "--strategy accept")["findings"]), NOTHING);
    folder.report("cook level.t3d -o cooked.t3d");
    assert_eq!(text(&folder, "cooked.t3d"), before);
    assert_eq!(
        groups(&folder.report("merge level.t3d --in-place --originals remove")),
        ["Fir Yew"]
    );
    assert_eq!(check(&folder, ""), NOTHING);
    folder.report("unmerge level.t3d --in-place");
    assert_eq!(check(&folder, ""), NOTHING);
}

#[test]
fn a_landscape_is_unread_until_a_file_has_its_label() {
    let parts = [
        ("SceneComponent", "Root", "RelativeScale3D=(X=100,Y=100,Z=100)"),
        ("LandscapeComponent", "Patch", "AttachParent=\"Root\""),
    ];
    let landscape = actor("/Script/Landscape.Landscape", "Valley", &parts, "");
    let folder = with(&[landscape, pine("Fir", [0.0, 0.0, 300.0])]);
    supply(&folder, "SM_Pine", &Shape::pine(2.0));
    assert_eq!(check(&folder, "--meshes meshes"), ["unread Valley.Surface"]);
    supply(&folder, "Valley", &Shape::floor(100.0));
    assert_eq!(check(&folder, "--meshes meshes"), ["floating Fir"]);
}

#[test]
fn a_file_is_never_guessed_to_be_one_of_two_assets() {
    let other = pine("Other", [500.0, 0.0, 300.0]).replace("/Props/", "/Old/");
    let folder = grove(&[other, pine("Fir", [0.0, 0.0, 100.0])]);
    assert_eq!(check(&folder, "--meshes meshes"), ["unread Other"]);
    supply(&folder, "Old/SM_Pine", &Shape::pine(3.0));
    assert_eq!(check(&folder, "--meshes meshes"), ["floating Other"]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_is_not_a_mirror_image() {
    // In glTF's axes it lies along +Z, which is Unreal's +Y: on the right for one who looks along +X.
    let folder = with(&[rock("Rock", 0.0, "")]);
    supply(&folder, "SM_Rock", &Shape::floor(2.0).moved(Vec3::Z * 2.0));
    let view =
        "--eye=-300,0,600 --target 0,0,0 --fov 60 --size 200x200 --pick 150,100 --pick 50,100";
    let report = folder.report(&format!("render level.t3d --meshes meshes -o out.png {view}"));
    assert_eq!((&report["picks"][0]["path"], &report["picks"][1]), (&"Rock".into(), &Value::Null));
}
