use glam::{DVec3, Vec3};
use levelwright_world::{Edit, Instance, LevelId, Target};

use crate::fixture::*;

#[test]
fn a_move_changes_one_line_for_each_actor_in_any_encoding() {
    let moved =
        YARD.replace("Y=-0.000000,Z=0.000000", "Y=0.000000,Z=5.000000").replace("Z=80.0", "Z=85.0");
    for (bytes, expected) in encodings(YARD).into_iter().zip(encodings(&moved)) {
        let mut level = Level::open(bytes).unwrap();
        level.edit(level.shift(level.find(CART).0, DVec3::Z * 5.0));
        assert!(level.saved() == expected);
    }
}

#[test]
fn components_follow_their_root_without_a_change() {
    let mut level = Level::open(YARD).unwrap();
    level.edit(level.shift(level.find("Shed").0, DVec3::Y));
    assert_eq!(level.saved_text(), YARD.replace("Y=2000.0", "Y=2001.0"));
    let edits = level.files.text_edits(&level.world).unwrap().unwrap();
    assert_eq!(edits[0].1.len(), 1);
    let paste = level.files.paste(&level.world, LevelId(0)).unwrap().unwrap();
    assert_eq!((paste.text.matches("Begin Actor").count(), &*paste.delete[0].name), (1, "Shed_3"));
}

#[test]
fn an_instance_keeps_its_digits_and_loses_the_stale_cache() {
    let mut level = Level::open(YARD).unwrap();
    let (id, posts) = level.find("Shed.Posts");
    let old = posts.instances.as_ref().unwrap().get(1);
    level.edit(Edit::SetInstance(
        id,
        1,
        Instance { translation: old.translation + Vec3::Z, ..old },
    ));
    let uncached = YARD.replace("            NumBuiltInstances=2\n", "");
    let raised = uncached.replace("Y=0.000000,Z=7.0", "Y=0.000000,Z=8.0");
    assert_eq!(level.saved_text(), raised);
    level.edit(Edit::SetPresent(Target { object: id, slot: Some(0) }, false));
    assert_eq!(level.saved_text(), raised.replace("SMData(1)", "SMData(0)"));
}

#[test]
fn an_actor_goes_with_those_attached_to_it_unless_one_is_referred_to() {
    let mut level = Level::open(YARD).unwrap();
    let removal = Edit::SetPresent(level.find(CART).0.into(), false);
    level.edit(removal.clone());
    let [start, end] = ["/Script/Engine.StaticMeshActor Name=Cart", "/Script/Engine.Actor "]
        .map(|class| YARD.find(&format!("      Begin Actor Class={class}")).unwrap());
    assert_eq!(level.saved_text(), [&YARD[..start], &YARD[end..]].concat());

    for reference in [
        "StaticMeshActor'\"Barrel_2\"'",
        "\"/Game/Maps/Yard.Yard:PersistentLevel.Barrel_2\"",
        "((Actor=\"/Script/Engine.StaticMeshActor'barrel_2'\",Weight=1))",
    ] {
        let level =
            Level::open(YARD.replace("(X=1.000000,Y=0.000000,Z=0.000000)", reference)).unwrap();
        let refusal = level.files.refusal(&level.world, &removal).unwrap();
        assert_eq!(refusal.to_string(), "something else refers to it");
    }
}

#[test]
fn bare_actors_that_are_all_removed_leave_a_level_that_opens() {
    let mut level =
        Level::open("Begin Actor Class=/Script/Engine.Actor Name=A\nEnd Actor").unwrap();
    let actor = level.world.placed().next().unwrap();
    level.edit(Edit::SetPresent(actor.into(), false));
    assert_eq!(Level::open(level.saved()).unwrap().world.placed().count(), 0);
}
