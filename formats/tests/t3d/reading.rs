use glam::DVec3;
use levelwright_world::LevelId;

use crate::fixture::*;

#[test]
fn components_are_where_the_engine_puts_them() {
    for bytes in encodings(YARD) {
        let level = Level::open(bytes).unwrap();
        assert_eq!(level.flaws(), [""; 0]);
        // The editor writes an attached actor's place in the world.
        level.assert_at("Barrel", None, [1000.0, 50.0, 80.0]);
        assert_eq!(level.find("Barrel").1.parent(), Some(level.find(CART).0));
        level.assert_at("Shed.Side wall", None, [200.0, 2000.0, 0.0]);
        // Scales multiply axis by axis, so the wall is twice as long, though it is turned.
        level.assert_at("Shed.Sign", None, [200.0, 2020.0, 0.0]);
        let sign = level.world.transform_of(level.find("Shed.Sign").0.into());
        assert!(sign.matrix3.x_axis.abs_diff_eq(DVec3::Y, 1e-9));
        level.assert_at("Shed.Posts", Some(0), [0.0, 2000.0, 0.0]);
        level.assert_at("Shed.Posts", Some(1), [600.246912, 2000.0, 7.0]);
    }
}

#[test]
fn every_spelling_of_a_reference_names_one_mesh() {
    let path = "/Game/Props/SM_Wall.SM_Wall";
    for spelt in [
        format!("StaticMesh'{path}'"),
        format!("\"/Script/Engine.StaticMesh'{path}'\""),
        format!("/Script/Engine.StaticMesh'{}'", path.to_uppercase()),
        path.into(),
    ] {
        let level =
            Level::open(YARD.replace(&format!("=StaticMesh'\"{path}\"'"), &format!("={spelt}")));
        let level = level.unwrap();
        assert_eq!(level.find("Shed.Side wall").1.mesh, level.find("Shed.Sign").1.mesh, "{spelt}");
    }
}

#[test]
fn what_a_blueprint_supplies_is_unknown() {
    let level = Level::open(YARD).unwrap();
    let (id, lamp) = level.find("Lamp");
    assert_eq!(lamp.class.as_deref(), Some("BP_Lamp_C"));
    let reason =
        &level.world.mesh(lamp.mesh.unwrap()).unwrap().geometry.as_ref().unwrap_err().reason;
    assert_eq!(reason, "the class BP_Lamp_C supplies its mesh");
    let refusal = level.files.refusal(&level.world, &level.shift(id, DVec3::Z)).unwrap();
    assert_eq!(refusal.to_string(), "the text does not say where it is");
}

#[test]
fn reading_goes_on_after_each_flaw_and_names_its_line() {
    let text = YARD
        .replace("Y=-0.000000", "Y=nan")
        .replace("         RootComponent=StaticMeshComponent0\n", "         End Object\n")
        .replace("PerInstanceSMData(1)", "PerInstanceSMData(4000000000)")
        .replace("End Map\n", "");
    let level = Level::open(text).unwrap();
    let expected = [
        "line 9: RelativeLocation must be (X=,Y=,Z=) with finite numbers",
        "line 22: End Object ends nothing",
        "line 54: more than 256 instances are left out",
        "line 76: the text ends before End Map",
    ];
    assert_eq!(level.flaws(), expected);
    level.assert_at("Lamp", None, [5.0, 6.0, 7.0]);

    let level = Level::open(YARD.replacen("      End Actor\n", "", 1)).unwrap();
    assert_eq!(level.flaws(), ["line 4: the actor has no End Actor"]);
    level.assert_at("Barrel", None, [1000.0, 50.0, 80.0]);
}

#[test]
fn a_file_in_a_legacy_encoding_is_read_but_never_changed() {
    let bytes = Vec::from_iter(YARD.replace("松🌲", "").chars().map(|letter| letter as u8));
    let level = Level::open(&bytes).unwrap();
    assert_eq!(level.flaws(), ["line 15: this is not UTF-8, nor UTF-16 with a byte order mark"]);
    let edit = level.shift(level.find("Barrel").0, DVec3::Z);
    assert!(level.files.refusal(&level.world, &edit).is_some());
    assert!(level.saved() == bytes);
}

#[test]
fn limits_and_other_text_are_refused() {
    let message = |text: &str| Level::open(text).err().unwrap().to_string();
    assert!(message("").contains("empty"));
    assert!(message("Cart").contains("no Begin Map or Begin Actor"));
    assert!(message("Begin Object Class=Material\nEnd Object\n").contains("copy actors"));
    let old = "Begin Actor Class=Light Name=Light0\nLocation=(X=1)\nEnd Actor";
    assert!(message(old).contains("line 2: only Unreal Engine 3 and earlier"));
    let nested = format!("Begin Actor\n{}", "Begin Object\n".repeat(100_000));
    assert!(message(&nested).ends_with("line 34: blocks are nested more than 32 deep"));
    let link = |at| format!("Begin Actor Name=A{at} ParentActor=A{}\nEnd Actor\n", at + 1);
    assert!(message(&String::from_iter((0..5000).map(link))).ends_with("more than 4096 deep"));
    let ring = Level::open(link(0) + "Begin Actor Name=A1 ParentActor=A0\nEnd Actor").unwrap();
    assert_eq!(ring.world.placed().count(), 2);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.t3d");
    std::fs::File::create(&path).unwrap().set_len(3 << 30).unwrap();
    let error = levelwright_formats::Files::open(&[path]).err().unwrap();
    assert!(error.to_string().ends_with("T3D may be 2 GiB at most"));
}

#[test]
fn a_long_level_reads_as_its_actors_do_one_by_one() {
    let actors = &YARD[YARD.find("      Begin Actor").unwrap()..YARD.find("   End Level").unwrap()];
    let copies = (0..700).map(|at| actors.replace("Cart_1", &format!("Cart_{at}")));
    let level = Level::open(String::from_iter(copies)).unwrap();
    let each = Level::open(YARD).unwrap().world.next_object_id().0;
    assert_eq!(level.world.next_object_id().0, 700 * each);
    for id in level.world.placed() {
        let [own, first] = [id.0, id.0 % each]
            .map(|it| level.world.object(levelwright_world::ObjectId(it)).unwrap());
        assert_eq!(
            (own.mesh, own.transform, &own.instances),
            (first.mesh, first.transform, &first.instances)
        );
        assert_eq!(own.parent().map(|it| id.0 - it.0), first.parent().map(|it| id.0 % each - it.0));
    }
}

#[test]
fn spans_point_at_labels() {
    let level = Level::open(format!("\u{feff}{YARD}")).unwrap();
    let (text, spans) = (level.files.text(LevelId(0)).unwrap(), level.files.spans(LevelId(0)));
    let span = |name| &spans[level.files.index_in_source(level.find(name).0).unwrap().1 as usize];
    assert_eq!(&text[span("Barrel").name.clone().unwrap()], "\"Barrel\"");
    assert!(text[span("Barrel").whole.clone()].ends_with("End Actor"));
    assert_eq!(&text[span("Shed.Sign").name.clone().unwrap()], "Begin Object Name=\"Sign\"");
}
