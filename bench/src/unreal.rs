//! Whole processes on a generated T3D export. Unreal cannot run here, so the yardstick is the time
//! that copying the file takes.

use std::{
    fmt::Write,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::ensure;
use glam::Vec3;
use levelwright_bench::{
    gltf::{Builder, Pose},
    shapes::Shape,
};

use crate::{probes::timed, process::product};

const MESHES: usize = 50;
/// Centimetres between actors, on average.
const SPACING: f64 = 300.0;
const LEVEL: &str = "/Game/Maps/Town.Town:PersistentLevel";

#[derive(clap::Args)]
pub struct Options {
    /// The sizes to run.
    #[arg(long, value_delimiter = ',', default_value = "1000,100000")]
    actors: Vec<usize>,
    /// Each time is the least of this many rounds.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Work in this folder, and leave the level and its meshes there.
    #[arg(long)]
    keep: Option<PathBuf>,
}

fn asset(kind: usize) -> String {
    format!("SM_{}_{kind}", if kind < MESHES / 5 { "Pine" } else { "Crate" })
}

/// As long as recent UE5 writes one, export paths and derived data included.
fn actor(out: &mut String, name: &str, asset: &str, lines: &str) {
    let (actor, component) =
        ("/Script/Engine.StaticMeshActor", "/Script/Engine.StaticMeshComponent");
    let template = "/Script/Engine.Default__StaticMeshActor";
    let path = format!("ExportPath=\"{component}'{LEVEL}.{name}.StaticMeshComponent0'\"");
    let key = "0F3A".repeat(100);
    _ = write!(
        out,
        "      Begin Actor Class={actor} Name={name} Archetype=\"{actor}'{template}'\" ExportPath=\"{actor}'{LEVEL}.{name}'\"
         Begin Object Class={component} Name=\"StaticMeshComponent0\" Archetype=\"{component}'{template}:StaticMeshComponent0'\" {path}
         End Object
         Begin Object Name=\"StaticMeshComponent0\" {path}
            StaticMesh=\"/Script/Engine.StaticMesh'/Game/Meshes/{asset}.{asset}'\"
            StaticMeshImportVersion=1
            StaticMeshDerivedDataKey=\"STATICMESH_{key}\"
{lines}            CustomProperties 
         End Object
         StaticMeshComponent=\"StaticMeshComponent0\"
         RootComponent=\"StaticMeshComponent0\"
         ActorLabel=\"{name}\"
         FolderPath=\"Town/Props\"
      End Actor
"
    );
}

/// A fifth are pines, a tenth of which float. One in twenty is mirrored, and one in ten has a material of its own.
fn level(actors: usize, side: f64) -> String {
    let (mut random, mut out) = (fastrand::Rng::with_seed(1), String::new());
    out.push_str("Begin Map Name=/Game/Maps/Town\n   Begin Level NAME=PersistentLevel\n");
    actor(&mut out, "Ground", "SM_Ground", "");
    for number in 1..actors {
        let ([x, y], asset) =
            ([(); 2].map(|()| (random.f64() - 0.5) * side), asset(random.usize(..MESHES)));
        let z = if asset.contains("Pine") && random.usize(..10) == 0 { 150.0 } else { 0.0 };
        let (yaw, size) = (random.f64() * 360.0, 0.8 + random.f64() * 0.4);
        let mirrored = if random.usize(..20) == 0 { -size } else { size };
        let material = "OverrideMaterials(0)=\"/Script/Engine.Material'/Game/M_Worn.M_Worn'\"";
        let lines = [
            format!("RelativeLocation=(X={x:.6},Y={y:.6},Z={z:.6})"),
            format!("RelativeRotation=(Pitch=0.000000,Yaw={yaw:.6},Roll=0.000000)"),
            format!("RelativeScale3D=(X={mirrored:.6},Y={size:.6},Z={size:.6})"),
        ];
        let lines = lines.into_iter().chain((random.usize(..10) == 0).then(|| material.into()));
        let lines = String::from_iter(lines.map(|line| format!("            {line}\n")));
        actor(&mut out, &format!("{asset}_{number}"), &asset, &lines);
    }
    out + "   End Level\nBegin Surface\nEnd Surface\nEnd Map\n"
}

fn write_meshes(folder: &Path, side: f64) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    let shapes = (0..MESHES).map(asset).map(|name| match name.contains("Pine") {
        true => (name, Shape::pine(4.0)),
        false => (name, Shape::cuboid(Vec3::ZERO, Vec3::splat(0.5))),
    });
    for (name, shape) in shapes.chain([("SM_Ground".into(), Shape::floor(side as f32 / 90.0))]) {
        let mut file = Builder::default();
        let material = file.material("Plain", [0.3, 0.5, 0.3], false);
        let mesh = file.mesh(&name, &[(&shape, material)]);
        file.node(Pose::at(Vec3::ZERO).node(&name, mesh));
        fs::write(folder.join(name + ".glb"), file.glb())?;
    }
    Ok(())
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let temporary = tempfile::tempdir()?;
    let folder = options.keep.as_deref().unwrap_or(temporary.path());
    let (input, output) = (folder.join("town.t3d"), folder.join("out.t3d"));
    for &actors in &options.actors {
        let side = (actors as f64).sqrt() * SPACING;
        write_meshes(&folder.join("meshes"), side)?;
        fs::write(&input, level(actors, side))?;
        // Or the disk would be busy with it during the rounds.
        File::open(&input)?.sync_all()?;
        println!("{actors} actors, {:.0} MB", fs::metadata(&input)?.len() as f64 / 1e6);
        let row = |name: &str, job: &dyn Fn() -> anyhow::Result<()>| {
            let mut least = f64::INFINITY;
            for _ in 0..options.rounds {
                _ = fs::remove_file(&output);
                let (outcome, milliseconds) = timed(job);
                least = outcome.map(|()| least.min(milliseconds))?;
            }
            println!("  {least:>7.0} ms  {name}");
            anyhow::Ok(())
        };
        let command = |arguments: &str| {
            let mut command = Command::new(product()?);
            command.args(arguments.split(' ')).current_dir(folder).stdin(File::open(&input)?);
            let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            ensure!(matches!(status.code(), Some(0 | 1)), "levelwright {arguments} failed");
            Ok(())
        };
        row("copying the file to disk", &|| {
            fs::write(&output, fs::read(&input)?)?;
            Ok(File::open(&output)?.sync_all()?)
        })?;
        command("merge town.t3d -o merged.t3d --originals remove")?;
        for arguments in [
            "check town.t3d",
            "check town.t3d --meshes meshes",
            "fix town.t3d --meshes meshes -o out.t3d",
            "merge town.t3d -o out.t3d",
            "merge town.t3d -o out.t3d --originals remove",
            "merge - --input-format t3d -o -",
            "unmerge merged.t3d -o out.t3d",
        ] {
            row(arguments, &|| command(arguments))?;
        }
    }
    Ok(())
}
