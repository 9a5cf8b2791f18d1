//! Real maps.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use glam::DVec3;
use levelwright::ops::{self, CheckParams, Session, Silent};
use levelwright_terrain::{Corner, Terrain};
use levelwright_world::{Classes, ObjectId, Target, World};
use serde_json::{Value, json};

use crate::fixture::{Folder, Run, open, outside};

pub fn map(name: &str) -> PathBuf {
    outside("LEVELWRIGHT_CORPUS", "../shared/corpus").join("war3").join(name)
}

pub fn maps() -> Vec<PathBuf> {
    let all = fs::read_dir(map("")).unwrap().map(|entry| entry.unwrap().path());
    let all: Vec<_> = all.filter(|path| path.is_dir()).collect();
    assert!(all.len() >= 14);
    all
}

fn terrain(world: &World) -> &Terrain {
    world.terrain(ObjectId(0)).unwrap()
}

/// Each doodad with its place, and whether it is fixed.
fn doodads(world: &World) -> Vec<(Target, DVec3, bool)> {
    let objects = world
        .placed()
        .map(|id| (id, world.object(id).unwrap()))
        .filter(|(_, object)| object.is_doodad());
    let all = objects.flat_map(|(id, object)| {
        let is_fixed = object.class.as_deref() == Some(Classes::FIXED_DOODAD);
        let targets = object
            .instances
            .as_ref()
            .unwrap()
            .present()
            .map(move |slot| Target { object: id, slot: Some(slot) });
        targets.map(move |target| (target, world.transform_of(target).translation, is_fixed))
    });
    all.collect()
}

fn found(session: &mut Session) -> BTreeSet<Target> {
    session
        .check(&CheckParams::default(), &Silent)
        .unwrap()
        .findings
        .iter()
        .map(|finding| finding.target())
        .collect()
}

#[test]
#[ignore = "needs the corpus"]
fn untouched_maps_are_clean_and_come_back_byte_for_byte() {
    for map in maps() {
        let folder = Folder::new();
        for (input, output) in
            [(map.clone(), "copy"), (map.join("war3map.w3e"), "files/war3map.w3e")]
        {
            let run = Run::of(folder.command(&format!("fix -o {output} --format json")).arg(input));
            let report: Value = serde_json::from_str(&run.output).unwrap();
            assert_eq!(
                (run.status, &report["findings"], &report["fixed"]),
                (0, &json!([]), &json!([])),
                "{map:?}"
            );
        }
        for name in ["war3map.w3e", "war3map.doo"] {
            let whole = fs::read(map.join(name)).unwrap();
            assert!(
                ["copy", "files"]
                    .iter()
                    .all(|copy| folder.read(&format!("{copy}/{name}")) == whole),
                "{map:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn after_a_sculpt_exactly_the_doodads_on_moved_ground_are_found_and_then_seated() {
    let mut total = 0;
    for (map, amount) in maps().iter().flat_map(|map| [(map, 200.0), (map, -40.0)]) {
        let mut session = open(map);
        let before = session.world().clone();
        let all = doodads(&before);
        let Some((_, middle, _)) = all.get(all.len() / 2) else { continue };
        let brush = ops::BrushParams {
            at: Some(middle.truncate().into()),
            radius: Some(14.0),
            ..Default::default()
        };
        let raise = ops::RaiseParams { amount: Some(amount), softness: Some(0.0), brush };
        session.raise_terrain(&raise, &Silent).unwrap();
        let (sculpted, findings) = (session.world().clone(), found(&mut session));
        for &(target, at, is_fixed) in &all {
            let [old, new] =
                [&before, &sculpted].map(|world| terrain(world).height_at(at.truncate()));
            let spot = terrain(&before).locate(terrain(&before).layout().to_grid(at.truncate())).0;
            let tile = terrain(&before).tile(spot);
            let ground =
                terrain(&sculpted).tile(spot).corners.map(|it| f64::from(it.elevation()) / 4.0);
            let is_far = ground.iter().all(|it| at.z < it - 128.0)
                || ground.iter().all(|it| at.z > it + 128.0);
            if is_fixed || old == new || (!is_far && (tile.is_cliff() || tile.has(Corner::RAMP))) {
                assert!(!findings.contains(&target), "{target:?} of {map:?}");
            } else if (new - old).abs() > 1.0 && (!tile.has(Corner::WATER) || new > at.z + 1.0) {
                assert!(findings.contains(&target), "{target:?} of {map:?}");
            }
        }
        total += findings.len();
        assert_eq!(
            session.fix(&Default::default(), &Silent).unwrap().fixed.len(),
            findings.len(),
            "{map:?}"
        );
        for ((target, old, _), (_, new, _)) in all.iter().zip(doodads(session.world())) {
            let seat = old.with_z(terrain(&sculpted).height_at(old.truncate()));
            assert!(if findings.contains(target) {
                new.truncate() == old.truncate() && (new.z - seat.z).abs() < 0.01
            } else {
                new == *old
            });
        }
        assert!(found(&mut session.afresh()).is_empty());

        let mut following = open(map);
        following.set_follow(true);
        following.raise_terrain(&raise, &Silent).unwrap();
        let left = found(&mut following.afresh());
        // Only what floated on water stood on nothing to follow.
        let was_seated = |(_, at, _): &&(Target, DVec3, bool)| {
            (at.z - terrain(&before).height_at(at.truncate())).abs() < 0.01
        };
        assert!(
            all.iter().filter(was_seated).all(|(target, ..)| !left.contains(target)),
            "{map:?}"
        );
    }
    assert!(total > 2000, "{total}");
}

fn node(script: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script))
        .arg(outside("LEVELWRIGHT_PEERS", "target/peers"));
    node
}

#[test]
#[ignore = "needs the corpus, Node.js, and mdx-m3-viewer among the peers"]
fn mdx_m3_viewer_reads_what_we_painted() {
    let new = Folder::new();
    new.report("terrain new -o war3map.w3e --size 32x64");
    fs::copy(map("blank-32x32/war3map.doo"), new.path("war3map.doo")).unwrap();
    for (map, build) in
        [(map("ponds/map.w3x"), 132), (map("forest-defense"), 131), (new.path(""), 131)]
    {
        let folder = Folder::new();
        let before = terrain(open(&map).world()).clone();
        let paint =
            "terrain paint -o out --texture Wsnw --add --at 16,16 --to 28,40 --radius 3 --grid";
        assert_eq!(Run::of(folder.command(paint).arg(&map)).status, 0);
        folder.report(
            "terrain raise out --at 16,16 --radius 12 --grid --amount 99 --follow --in-place",
        );
        let run =
            Run::of(node("tests/terrain/mdx.mjs").arg(folder.path("out")).arg(build.to_string()));
        let read: Value = serde_json::from_str(&run.output).expect(&run.errors);

        let world = folder.world("out");
        let corners = || terrain(&world).corners().spots().map(|spot| terrain(&world).corner(spot));
        let snow = before.settings().textures.len();
        assert_eq!(read["ids"][snow], "Wsnw");
        assert!(corners().filter(|corner| usize::from(corner.texture) == snow).count() > 150);
        assert!(read["textures"] == json!(Vec::from_iter(corners().map(|corner| corner.texture))));
        assert!(read["steps"] == json!(Vec::from_iter(corners().map(|corner| corner.elevation()))));
        let sorted = |mut heights: Vec<f64>| (heights.sort_by(f64::total_cmp), heights).1;
        let ours = doodads(&world).iter().map(|(_, at, _)| at.z).collect();
        assert!(sorted(serde_json::from_value(read["doodads"].clone()).unwrap()) == sorted(ours));
    }
}

#[test]
#[ignore = "needs the corpus, Node.js, and the Khronos validator among the peers"]
fn the_validator_passes_an_exported_mesh() {
    let folder = Folder::new();
    assert_eq!(
        Run::of(folder.command("terrain export -o a.glb --cell 8").arg(map("ponds"))).status,
        0
    );
    assert_eq!(
        Run::of(node("../formats/tests/validate.mjs").arg(folder.path("a.glb"))).output,
        "[]\n"
    );
}
