use serde_json::json;

use super::*;

const ISM: &str = "InstancedStaticMeshComponent";
const STATIC: &str = "Mobility=Static\n";
const ATTACHED: &str = "AttachParent=\"Root\"\nMobility=Static\n";

/// Merges into `out.t3d`, and requires that it draws the same and that a second run changes nothing.
fn merged(folder: &Folder, arguments: &str) -> (Value, String) {
    let report = folder.report(&format!("merge level.t3d -o out.t3d {arguments}"));
    assert_draws_the_same(folder, "level.t3d", "out.t3d");
    folder.report(&format!("merge out.t3d -o again.t3d {arguments}"));
    assert_eq!(text(folder, "again.t3d"), text(folder, "out.t3d"));
    (report, text(folder, "out.t3d"))
}

fn unmerged(folder: &Folder) -> String {
    folder.report("unmerge out.t3d -o back.t3d");
    assert_draws_the_same(folder, "level.t3d", "back.t3d");
    text(folder, "back.t3d")
}

fn reason<'r>(report: &'r Value, object: &str) -> &'r str {
    let mut skipped = report["skipped"].as_array().unwrap().iter();
    let found = skipped.find(|skipped| skipped["object"] == object);
    found.unwrap_or_else(|| panic!("{object} is not skipped: {report}"))["reason"].as_str().unwrap()
}

fn volume(name: &str, x: f64, lines: &str) -> String {
    let brush = "Begin Brush Name=Model\nBegin PolyList\nBegin Polygon\n\
        Vertex   -00100.000000,-00100.000000,-00100.000000\n\
        Vertex   +00100.000000,+00100.000000,+00100.000000\nEnd Polygon\nEnd PolyList\nEnd Brush\n";
    let place = format!("RelativeLocation=(X={x},Y=0,Z=0)\nRelativeScale3D=(X=5,Y=5,Z=5)");
    let root = ("BrushComponent", "BrushComponent0", &*place);
    actor("HierarchicalLODVolume", name, &[root], &format!("{brush}{lines}"))
}

#[test]
fn a_batch_has_its_label_folder_and_pivot_and_hides_its_originals() {
    let first = prop_with("A", "SM_Rock", [100.9, -7.0, 30.5], "", "FolderPath=\"Yard/Rocks\"");
    let folder = with(&[first, rock("B", 300.0, "")]);
    let (report, out) = merged(&folder, "");
    assert_eq!(report["batches"][0]["pivot"], json!([200.0, -3.0, 30.0]));
    assert_eq!(report["summary"], json!({"draws_before": 2, "draws_after": 1}));
    let batch = &out[out.find("Begin Actor Class=/Script/Engine.Actor Name=A_merged ").unwrap()..];
    for line in [
        "RelativeLocation=(X=200.000000,Y=-3.000000,Z=30.000000)",
        "WPlane=(W=1.000000,X=100.000000,Y=3.000000,Z=-30.000000)",
        "BodyInstance=(CollisionProfileName=\"BlockAll\"",
        "ActorLabel=\"A_merged\"\n         FolderPath=\"Yard/Rocks\"",
    ] {
        assert!(batch.contains(line), "{line} is not in {batch}");
    }
    assert_eq!(out.matches("bIsEditorOnlyActor=True").count(), 2);
    assert_eq!(unmerged(&folder), text(&folder, "level.t3d"));

    folder.report("cook out.t3d -o cooked.t3d");
    let cooked = text(&folder, "cooked.t3d");
    assert!(cooked.matches("Begin Actor").count() == 1 && !cooked.contains("Record"), "{cooked}");
    assert_draws_the_same(&folder, "level.t3d", "cooked.t3d");
}

#[test]
fn removed_originals_come_back_with_all_that_was_theirs() {
    let own = "RelativeRotation=(Pitch=10.000000,Yaw=-35.500000,Roll=5.000000)\n\
               RelativeScale3D=(X=2.000000,Y=-0.500000,Z=1.000000)\nCastShadow=False";
    let label = format!("ActorLabel=\"Fels \\\"é\\\"; 100%{}\"", "+".repeat(900));
    let lines = format!("Layers(0)=\"Old\"\nTags(0)=\"Cover\"\n{label}\nFolderPath=\"A/B\"");
    let folder = with(&[
        actor("Actor", "Group", &[("SceneComponent", "Root", STATIC)], ""),
        prop_with("A ParentActor=Group GroupActor=G_1", "SM_Rock", [1.0, 2.0, 3.0], own, &lines),
        prop_with("B ParentActor=A", "SM_Rock", [9.0, 2.0, 3.0], own, "Tags(0)=\"Cover\""),
    ]);
    let (_, out) = merged(&folder, "--originals remove");
    assert!(!out.contains("StaticMeshActor") && out.contains("bReverseCulling=True"), "{out}");
    assert!(out.contains(" ParentActor=Group\n") && out.contains("Tags(0)=\"Cover\""), "{out}");
    let back = unmerged(&folder);
    for line in own
        .lines()
        .chain(lines.lines())
        .chain(["ParentActor=Group GroupActor=G_1", "ParentActor=A"])
    {
        assert!(back.contains(line), "{line} is not in {back}");
    }
    assert!(!back.contains("bReverseCulling") && !back.contains("BodyInstance"), "{back}");
}

#[test]
fn only_what_looks_and_collides_alike_shares_a_batch() {
    let noise = "StaticMeshImportVersion=1\nOverrideMaterials(0)=None\nCustomProperties \nMobility=Static\n\
                 BodyInstance=(MaxAngularVelocity=3599.999756)\nStreamingTextureData(0)=(TexelFactor=1)";
    let kinds = [
        ("", noise),
        (
            "OverrideMaterials(0)=Material'/Game/M.M'",
            "OverrideMaterials(0)=\"/Script/Engine.Material'/Game/M.M'\"",
        ),
        (
            "BodyInstance=(CollisionEnabled=NoCollision)",
            "BodyInstance=(CollisionEnabled=NoCollision)",
        ),
        (
            "BodyInstance=(CollisionProfileName=\"OverlapAll\")",
            "bodyinstance=(CollisionProfileName=OverlapAll)",
        ),
        ("RelativeScale3D=(X=-1,Y=1,Z=1)", "RelativeScale3D=(Z=-2)"),
        ("LDMaxDrawDistance=900.000000", "LDMaxDrawDistance=900.000000"),
    ];
    let actors = kinds.iter().enumerate().flat_map(|(at, (a, b))| {
        [rock(&format!("A{at}"), at as f64, a), rock(&format!("B{at}"), 50.0 + at as f64, b)]
    });
    let (report, out) = merged(&with(&Vec::from_iter(actors)), "--originals remove");
    assert_eq!(groups(&report), Vec::from_iter((0..6).map(|at| format!("A{at} B{at}"))));
    for once in ["bReverseCulling=True", "M.M'", "=NoCollision", "OverlapAll", "LDMaxDrawDistance"]
    {
        assert_eq!(out.matches(once).count(), 1, "{once}");
    }
}

#[test]
fn what_cannot_merge_keeps_its_bytes_and_says_why() {
    let blueprint = |name| {
        let lines = placed("SM_Rock", [0.0; 3])
            + "Mobility=Static\nCreationMethod=SimpleConstructionScript";
        actor(
            "/Game/BP_Rock.BP_Rock_C",
            name,
            &[("StaticMeshComponent", "Mesh", &lines)],
            "Target=Actor'Goal'",
        )
    };
    let painted = "CustomProperties CustomLODData LOD=0 ColorVertexData(1)=(ff00ff00)";
    let added = [("StaticMeshComponent", "Mesh", &*placed("SM_Rock", [0.0; 3]))];
    let foliage = "Begin Foliage FoliageType=/Game/Grass.Grass Component=StaticMeshComponent0\nLocation=1,2,3\nEnd Foliage";
    let left = [
        ("One", "Blueprint", blueprint("One")),
        ("Two", "Blueprint", blueprint("Two")),
        ("Goal", "refers to it", rock("Goal", 0.0, "")),
        ("Lift", "not static", rock("Lift", 0.0, "Mobility=Movable")),
        ("Load", "under \"Lift\"", rock("Load ParentActor=Lift", 0.0, "")),
        ("Stray", "not in the text", rock("Stray ParentActor=Gone", 0.0, "")),
        ("Added", "not static", actor("Actor", "Added", &added, "")),
        ("Mossy", "painted vertex", rock("Mossy", 0.0, painted)),
        ("Ghost", "hidden", rock("Ghost", 0.0, "bVisible=False")),
        (
            "Tinted",
            "of its own",
            rock("Tinted", 0.0, "OverrideMaterials(0)=MaterialInstanceDynamic'MID_0'"),
        ),
        ("Hill", "foliage is painted", prop_with("Hill", "SM_Rock", [0.0; 3], "", foliage)),
        ("Torn", "line ", rock("Torn", 0.0, "RelativeScale3D=(X=1,Y=")),
    ];
    let actors = left.iter().map(|(.., actor)| actor.clone());
    let folder = with(&Vec::from_iter(actors.chain([rock("A", 1.0, ""), rock("B", 2.0, "")])));
    let (report, out) = merged(&folder, "--originals remove");
    assert_eq!(groups(&report), ["A B"]);
    for (name, why, actor) in &left {
        assert!(reason(&report, name).contains(why), "{name}: {}", reason(&report, name));
        assert!(out.contains(actor));
    }
    assert!(report["notes"][0].as_str().unwrap().starts_with("level.t3d: line "));
    assert_eq!(groups(&merged(&folder, "--skip-painted false").0), ["Mossy A B"]);
    assert_eq!(groups(&merged(&folder, "--min-count 3").0), [""; 0]);
    assert_eq!(groups(&merged(&folder, "--min-count 1 --exclude B").0), ["A"]);
}

#[test]
fn an_actor_that_carries_more_stays_without_its_mesh() {
    let [left, right] = [-50.0, 50.0].map(|x| placed("SM_Wall", [x, 0.0, 0.0]) + ATTACHED);
    let root =
        "RelativeRotation=(Pitch=0,Yaw=30,Roll=0)\nRelativeScale3D=(X=3,Y=1,Z=1)\nMobility=Static";
    let parts = [
        ("SceneComponent", "Root", root),
        ("StaticMeshComponent", "Left", &left),
        ("StaticMeshComponent", "Right", &right),
        ("PointLightComponent", "Lamp", ATTACHED),
    ];
    let folder = with(&[
        actor("Actor", "Hut", &parts, ""),
        rock("Base", 0.0, ""),
        prop_with("Flag ParentActor=Base", "SM_Flag", [0.0, 0.0, 90.0], "", ""),
        rock("Other", 500.0, ""),
    ]);
    for originals in ["keep", "remove"] {
        let (report, out) = merged(&folder, &format!("--originals {originals}"));
        assert_eq!(groups(&report), ["Hut.Left Hut.Right", "Base Other"]);
        assert_eq!(report["batches"][0]["name"], "Hut_merged");
        assert!(
            out.contains("Name=Base\n")
                && out.contains("\"Lamp\"")
                && out.matches("SM_Wall'").count() == 1
        );
        assert!(unmerged(&folder) == text(&folder, "level.t3d") || originals == "remove");
    }
}

#[test]
fn volumes_split_batches_and_can_each_have_one_actor() {
    let rocks =
        [("A", -400.0), ("B", 400.0), ("C", 1000.0), ("D", 1400.0), ("E", 5000.0), ("F", 6000.0)];
    let mut actors = Vec::from_iter(rocks.map(|(name, x)| rock(name, x, "")));
    actors.extend(["G", "H"].map(|name| prop_with(name, "SM_Log", [9.0, 0.0, 0.0], "", "")));
    actors.extend(
        ["I", "J"].map(|name| prop_with(name, "SM_Log", [7.0, 0.0, 0.0], "", "Tags(0)=\"Cover\"")),
    );
    actors.extend([volume("West", 0.0, ""), volume("East", 1000.0, "")]);
    let folder = with(&actors);
    let (report, _) = merged(&folder, "");
    assert_eq!(groups(&report), ["A B", "C D", "E F", "G H", "I J"]);
    assert!(
        report["notes"][0].as_str().unwrap().ends_with("--meshes a folder with: SM_Log, SM_Rock")
    );
    assert_eq!(groups(&merged(&folder, "--split-by-volume false").0)[0], "A B C D E F");
    let (_, out) = merged(&folder, "--actor-per volume");
    // What is tagged cannot share an actor with what is not.
    assert_eq!(out.matches("Begin Actor Class=/Script/Engine.Actor").count(), 4);
    assert_eq!(unmerged(&folder), text(&folder, "level.t3d"));

    // A rock 3 m across sticks out of both, and only the second takes what overlaps it.
    *actors.last_mut().unwrap() = volume("East", 1000.0, "bIncludeOverlappingActors=True");
    let folder = with(&actors);
    let cube =
        levelwright_bench::shapes::Shape::cuboid(glam::Vec3::splat(-1.5), glam::Vec3::splat(1.5));
    meshes::supply(&folder, "SM_Rock", &cube);
    assert_eq!(groups(&merged(&folder, "--meshes meshes").0)[..2], ["A E F", "B C D"]);
}

#[test]
fn classes_are_as_asked_and_their_actors_are_left() {
    let folder = with(&[rock("A", 0.0, ""), rock("B", 9.0, ""), rock("C", 20.0, "")]);
    let (_, out) = merged(
        &folder,
        "--exclude C --actor-class /Game/BP_Pile.BP_Pile_C --component-class hierarchical --pivot origin",
    );
    assert!(out.contains("Begin Actor Class=/Game/BP_Pile.BP_Pile_C Name=A_merged "), "{out}");
    assert!(out.contains("Class=/Script/Engine.HierarchicalInstancedStaticMeshComponent"));
    let report = folder.report("merge out.t3d --dry-run --actor-class BP_Pile_C");
    assert!(reason(&report, "A_merged").contains("already of the class"));
    assert_eq!(unmerged(&folder), text(&folder, "level.t3d"));
    folder
        .run("merge level.t3d --dry-run --actor-class InstancedFoliageActor")
        .assert_fails(&["foliage"]);
    folder.run("merge level.t3d -o out.glb").assert_fails(&[".t3d"]);
}

#[test]
fn instanced_components_are_merged_and_unmerged() {
    let array = |name: &str, y: f64, scale: f64, more: &str| {
        let lines = [
            placed("SM_Post", [0.0, y, 0.0]),
            instance(0, scale, [5.0; 3]),
            instance(1, scale, [70.0; 3]),
        ];
        actor(
            "Actor",
            name,
            &[
                ("SceneComponent", "Root", STATIC),
                (ISM, "Posts", &(lines.concat() + ATTACHED + more)),
            ],
            "",
        )
    };
    let folder = with(&[
        array("A", 0.0, 1.0, ""),
        array("B", 300.0, 1.0, "InstancingRandomSeed=7"),
        array("C", 600.0, -1.0, "bReverseCulling=True"),
        array("D", 900.0, -1.0, "bReverseCulling=True"),
        array("E", 1200.0, 1.0, "NumCustomDataFloats=1\nPerInstanceSMCustomData(1)=0.5"),
    ]);
    for originals in ["keep", "remove"] {
        let (report, out) = merged(&folder, &format!("--originals {originals}"));
        assert_eq!(report["summary"], json!({"draws_before": 5, "draws_after": 3}));
        assert!(reason(&report, "E.Posts").contains("data of their own"));
        assert_eq!(out.matches("bReverseCulling").count(), if originals == "keep" { 3 } else { 1 });
        assert_eq!(unmerged(&folder).matches("Class=/Script/Engine.StaticMeshActor").count(), 8);
    }
    folder.report("unmerge level.t3d -o back.t3d");
    assert_draws_the_same(&folder, "level.t3d", "back.t3d");
    let back = text(&folder, "back.t3d");
    assert!(
        back.contains("ActorLabel=\"C.Posts_1\"") && !back.contains("bReverseCulling"),
        "{back}"
    );
    assert_eq!(back.matches("CollisionProfileName=\"BlockAllDynamic\"").count(), 8);
}

#[test]
fn a_batch_that_was_edited_in_unreal_is_believed_over_its_record() {
    let folder = with(&[rock("A", 0.0, ""), rock("B", 100.0, ""), rock("C", 200.0, "")]);
    let (_, out) = merged(&folder, "");
    let shorter =
        String::from_iter(out.split_inclusive('\n').filter(|line| !line.contains("SMData(2)")));
    for edited in [
        shorter,
        out.replace(
            "X=100.000000,Y=0.000000,Z=0.000000)\n            Mobility",
            "X=900,Y=0,Z=0)\nMobility",
        ),
    ] {
        assert_ne!(edited, out);
        folder.write("edited.t3d", edited);
        folder.report("unmerge edited.t3d -o back.t3d");
        assert_draws_the_same(&folder, "edited.t3d", "back.t3d");
    }
}
