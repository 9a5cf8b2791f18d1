//! A Godot project with hills, and four species on them.

use std::{fmt::Write, fs, path::Path};

use glam::Vec3;
use levelwright_bench::{
    gltf::{Builder, Pose},
    shapes::Shape,
    workloads::Workload,
};

/// How a scene holds its plants.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// A MeshInstance3D for each, with an .obj mesh.
    Nodes,
    /// An instance of a .glb model for each, which makes two nodes.
    Instances,
    /// A MultiMeshInstance3D for each species.
    Multimesh,
}

/// Writes all but the scene.
pub fn write_assets(folder: &Path, workload: &Workload) -> anyhow::Result<()> {
    fs::write(folder.join("project.godot"), "config_version=5\n")?;
    for (name, shape) in
        species().iter().map(|(name, it)| (*name, it)).chain([("Terrain", &workload.shapes[0])])
    {
        let mut model = Builder::default();
        let material = model.material("Plain", [0.3; 3], true);
        let mesh = model.mesh(name, &[(shape, material)]);
        model.node(Pose::at(Vec3::ZERO).node(name, mesh));
        fs::write(folder.join(format!("{name}.glb")), model.glb())?;
    }
    for (name, shape) in species() {
        let vertices = shape.positions.iter().map(|it| format!("v {} {} {}\n", it.x, it.y, it.z));
        let faces =
            shape.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
        fs::write(folder.join(format!("{name}.obj")), String::from_iter(vertices.chain(faces)))?;
    }
    Ok(())
}

fn species() -> [(&'static str, Shape); 4] {
    [
        ("Pine", Shape::pine(2.0)),
        ("Spruce", Shape::pine(3.0)),
        ("Grass", Shape::tuft(0.4)),
        ("Fern", Shape::tuft(0.8)),
    ]
}

pub fn scene(workload: &Workload, form: Form) -> anyhow::Result<String> {
    let (class, extension) =
        if form == Form::Instances { ("PackedScene", "glb") } else { ("ArrayMesh", "obj") };
    let mut head = String::from(
        "[gd_scene format=3]\n\n[ext_resource type=\"PackedScene\" path=\"res://Terrain.glb\" id=\"0\"]\n",
    );
    let mut nodes = String::from(
        "\n[node name=\"Level\" type=\"Node3D\"]\n\n[node name=\"Terrain\" parent=\".\" instance=ExtResource(\"0\")]\n",
    );
    let mut resources = String::new();
    let shares = workload.plants.chunks(workload.plants.len().div_ceil(4).max(1));
    for (id, ((name, _), poses)) in (1..).zip(species().iter().zip(shares)) {
        let (reference, joined) = (format!("ExtResource(\"{id}\")"), |all: &[f32]| {
            Vec::from_iter(all.iter().map(f32::to_string)).join(", ")
        });
        writeln!(
            head,
            "[ext_resource type=\"{class}\" path=\"res://{name}.{extension}\" id=\"{id}\"]"
        )?;
        if form == Form::Multimesh {
            let rows = poses.iter().map(|it| {
                joined(&glam::Mat4::from(it.to_affine()).transpose().to_cols_array()[..12])
            });
            let (count, buffer) = (poses.len(), Vec::from_iter(rows).join(", "));
            writeln!(
                resources,
                "\n[sub_resource type=\"MultiMesh\" id=\"{name}\"]\ntransform_format = 1\ninstance_count = {count}"
            )?;
            writeln!(resources, "mesh = {reference}\nbuffer = PackedFloat32Array({buffer})")?;
            writeln!(
                nodes,
                "\n[node name=\"{name}\" type=\"MultiMeshInstance3D\" parent=\".\"]\nmultimesh = SubResource(\"{name}\")"
            )?;
            continue;
        }
        writeln!(nodes, "\n[node name=\"{name}s\" type=\"Node3D\" parent=\".\"]")?;
        for (number, transform) in poses.iter().map(Pose::to_affine).enumerate() {
            let (rows, origin) = (
                joined(&transform.matrix3.transpose().to_cols_array()),
                joined(&transform.translation.to_array()),
            );
            let (heading, mesh) = match form {
                Form::Instances => {
                    (format!("parent=\"{name}s\" instance={reference}"), String::new())
                }
                _ => (
                    format!("type=\"MeshInstance3D\" parent=\"{name}s\""),
                    format!("\nmesh = {reference}"),
                ),
            };
            writeln!(
                nodes,
                "\n[node name=\"{name}{number}\" {heading}]\ntransform = Transform3D({rows}, {origin}){mesh}"
            )?;
        }
    }
    Ok(head + &resources + &nodes)
}
