//! Godot's text scenes, through the command.

mod corpus;
mod engine;
mod fixing;
mod merging;
mod oracle;
mod reading;

use serde_json::Value;

use crate::fixture::{Folder, brief};

/// A pine 2 m high whose pivot is at its foot, and a floor 100 m across.
const RESOURCES: &str = r#"
[sub_resource type="PlaneMesh" id="Floor"]
size = Vector2(100, 100)

[sub_resource type="QuadMesh" id="Card"]
size = Vector2(1, 2)
center_offset = Vector3(0, 1, 0)

[sub_resource type="BoxMesh" id="Box"]
"#;

/// The text of a scene, built up section by section.
#[derive(Clone)]
struct Scene {
    externals: String,
    resources: String,
    nodes: String,
}

impl Scene {
    fn new() -> Self {
        let nodes = "\n[node name=\"Level\" type=\"Node3D\"]\n".into();
        Self { externals: String::new(), resources: RESOURCES.into(), nodes }
    }

    fn flat() -> Self {
        Self::new().mesh("Terrain", ".", "Floor", [0.0; 3])
    }

    /// The file's id is its name.
    fn using(mut self, class: &str, file: &str) -> Self {
        self.externals +=
            &format!("[ext_resource type=\"{class}\" path=\"res://{file}\" id=\"{file}\"]\n");
        self
    }

    fn resource(mut self, class: &str, id: &str, lines: &str) -> Self {
        self.resources += &format!("\n[sub_resource type=\"{class}\" id=\"{id}\"]\n{lines}\n");
        self
    }

    /// Adds lines to the last node.
    fn with(mut self, lines: &str) -> Self {
        self.nodes += &format!("{lines}\n");
        self
    }

    fn node(self, name: &str, class: &str, parent: &str) -> Self {
        self.with(&format!("\n[node name=\"{name}\" type=\"{class}\" parent=\"{parent}\"]"))
    }

    fn at(self, [x, y, z]: [f64; 3]) -> Self {
        self.with(&format!("transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, {x}, {y}, {z})"))
    }

    fn mesh(self, name: &str, parent: &str, mesh: &str, at: [f64; 3]) -> Self {
        self.node(name, "MeshInstance3D", parent)
            .at(at)
            .with(&format!("mesh = SubResource(\"{mesh}\")"))
    }

    fn pine(self, name: &str, at: [f64; 3]) -> Self {
        self.mesh(name, ".", "Card", at)
    }

    fn instance(mut self, name: &str, parent: &str, file: &str, at: [f64; 3]) -> Self {
        if !self.externals.contains(file) {
            self = self.using("PackedScene", file);
        }
        self.with(&format!(
            "\n[node name=\"{name}\" parent=\"{parent}\" instance=ExtResource(\"{file}\")]"
        ))
        .at(at)
    }

    /// A MultiMesh of pines, and the node that draws it.
    fn pines(self, name: &str, places: &[[f64; 3]]) -> Self {
        let rows =
            places.iter().map(|[x, y, z]| format!("1, 0, 0, {x}, 0, 1, 0, {y}, 0, 0, 1, {z}"));
        let lines = format!(
            "transform_format = 1\ninstance_count = {}\nmesh = SubResource(\"Card\")\nbuffer = PackedFloat32Array({})",
            places.len(),
            Vec::from_iter(rows).join(", ")
        );
        let scene = self.resource("MultiMesh", name, &lines).node(name, "MultiMeshInstance3D", ".");
        scene.with(&format!("multimesh = SubResource(\"{name}\")"))
    }

    fn text(&self) -> String {
        let gap = if self.externals.is_empty() { "" } else { "\n" };
        ["[gd_scene format=3]\n", gap, &self.externals, &self.resources, &self.nodes].concat()
    }
}

impl Folder {
    /// A project with `level.tscn`.
    fn project(level: &Scene) -> Self {
        let folder = Self::new();
        folder.write("project.godot", "config_version=5\n");
        folder.and("level.tscn", level)
    }

    #[must_use]
    fn and(self, name: &str, scene: &Scene) -> Self {
        self.write(name, scene.text());
        self
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Without the hint on repeated meshes.
    fn findings(&self, arguments: &str) -> Vec<String> {
        let mut all = brief(&self.report(&format!("check {arguments}"))["findings"]);
        all.retain(|finding| !finding.starts_with("repeated-mesh"));
        all
    }

    /// Merges `level.tscn` into `merged.tscn`. A second run must change nothing, and `unmerge` must
    /// give the first file's bytes.
    #[track_caller]
    fn merge_scene(&self, arguments: &str) -> Value {
        let report = self.report(&format!("merge level.tscn -o merged.tscn {arguments}"));
        let again = self.report(&format!("merge merged.tscn -o again.tscn {arguments}"));
        assert_eq!(again["summary"]["draws_before"], report["summary"]["draws_after"]);
        assert_eq!(self.text("again.tscn"), self.text("merged.tscn"));
        self.report("unmerge merged.tscn -o back.tscn");
        assert_eq!(self.text("back.tscn"), self.text("level.tscn"));
        report
    }
}

/// The lines that only the first text has, and those that only the second has.
fn changed_lines<'a>(old: &'a str, new: &'a str) -> [Vec<&'a str>; 2] {
    [(old, new), (new, old)].map(|(own, other)| {
        let mut others = Vec::from_iter(other.lines());
        let is_own = |line: &&str| {
            others.iter().position(|it| it == line).map(|at| others.remove(at)).is_none()
        };
        own.lines().filter(is_own).filter(|line| !line.is_empty()).collect()
    })
}
