//! Unreal's level text. Every level here is generated in the editor's manner; none is an export.

mod merging;
mod meshes;
mod pasting;
mod properties;

use std::fs::File;

use glam::DAffine3;
use levelwright_world::{Flags, Target};
use serde_json::Value;

use crate::fixture::{Folder, Run};

fn map(actors: &[String]) -> String {
    let actors = actors.concat();
    format!(
        "Begin Map\n   Begin Level\n{actors}   End Level\nBegin Surface\nEnd Surface\nEnd Map\n"
    )
}

fn indented(lines: &str, depth: usize) -> String {
    lines.lines().map(|line| format!("{}{line}\n", "   ".repeat(depth))).collect()
}

/// `header` starts with its name. Each component has a class, a name and lines; the first is the root.
fn actor(class: &str, header: &str, components: &[(&str, &str, &str)], lines: &str) -> String {
    let mut body = String::new();
    for (class, name, _) in components {
        body += &format!("Begin Object Class=/Script/Engine.{class} Name=\"{name}\"\nEnd Object\n");
    }
    for (_, name, lines) in components {
        body += &format!("Begin Object Name=\"{name}\"\n{}End Object\n", indented(lines, 1));
    }
    let label = header.split(' ').next().unwrap();
    body += &format!("RootComponent=\"{}\"\nActorLabel=\"{label}\"\n{lines}", components[0].1);
    let class =
        if class.starts_with('/') { class.into() } else { format!("/Script/Engine.{class}") };
    indented(
        &format!("Begin Actor Class={class} Name={header}\n{}End Actor", indented(&body, 1)),
        2,
    )
}

/// The lines that put an asset at a place.
fn placed(asset: &str, [x, y, z]: [f64; 3]) -> String {
    format!(
        "StaticMesh=\"/Script/Engine.StaticMesh'/Game/Props/{asset}.{asset}'\"\n\
         RelativeLocation=(X={x:.6},Y={y:.6},Z={z:.6})\n"
    )
}

/// A `StaticMeshActor` with further lines on its component and on itself.
fn prop_with(header: &str, asset: &str, at: [f64; 3], own: &str, actors: &str) -> String {
    let component = ("StaticMeshComponent", "StaticMeshComponent0", &*(placed(asset, at) + own));
    actor("StaticMeshActor", header, &[component], actors)
}

fn rock(header: &str, x: f64, lines: &str) -> String {
    prop_with(header, "SM_Rock", [x, 0.0, 0.0], lines, "")
}

fn instance(index: usize, scale_x: f64, [x, y, z]: [f64; 3]) -> String {
    format!(
        "PerInstanceSMData({index})=(Transform=(XPlane=(W=0,X={scale_x},Y=0,Z=0),YPlane=(W=0,X=0,Y=1,Z=0),\
         ZPlane=(W=0,X=0,Y=0,Z=1),WPlane=(W=1,X={x},Y={y},Z={z})))\n"
    )
}

fn with(actors: &[String]) -> Folder {
    let folder = Folder::new();
    folder.write("level.t3d", map(actors));
    folder
}

fn text(folder: &Folder, file: &str) -> String {
    String::from_utf8(folder.read(file)).unwrap()
}

fn piped(folder: &Folder, file: &str, arguments: &str) -> Run {
    Run::of(folder.command(arguments).stdin(File::open(folder.path(file)).unwrap()))
}

/// The names of the sources of each batch, joined by spaces.
fn groups(report: &Value) -> Vec<String> {
    let names = |batch: &Value| {
        let sources = batch["sources"].as_array().unwrap().iter();
        Vec::from_iter(sources.map(|source| source["object"].as_str().unwrap())).join(" ")
    };
    report["batches"].as_array().unwrap().iter().map(names).collect()
}

/// What Unreal would draw: each asset and its place. Our records are made unreadable first, so
/// that a batch is taken from its instances alone.
fn drawn(folder: &Folder, file: &str) -> Vec<(String, DAffine3)> {
    folder.write("plain.t3d", text(folder, file).replace("Levelwright;", "Other;"));
    let (world, mut all) = (folder.world("plain.t3d"), Vec::new());
    for (object, own) in world.placed().map(|id| (id, world.object(id).unwrap())) {
        let Some(mesh) = own.mesh.filter(|_| own.flags == Flags::empty()) else { continue };
        let slots =
            own.instances.as_ref().map_or(vec![None], |it| it.present().map(Some).collect());
        let name = world.mesh(mesh).unwrap().name.to_string();
        all.extend(
            slots
                .into_iter()
                .map(|slot| (name.clone(), world.transform_of(Target { object, slot }))),
        );
    }
    all
}

#[track_caller]
fn assert_draws_the_same(folder: &Folder, before: &str, after: &str) {
    let mut left = drawn(folder, after);
    for (name, old) in drawn(folder, before) {
        let is_it = |(own, new): &(String, DAffine3)| {
            *own == name
                && old.translation.abs_diff_eq(new.translation, 0.01)
                && old.matrix3.abs_diff_eq(new.matrix3, 1e-4)
        };
        let found = left.iter().position(is_it);
        left.swap_remove(found.unwrap_or_else(|| panic!("{name} at {old} is not in {after}")));
    }
    assert_eq!(left, []);
}
