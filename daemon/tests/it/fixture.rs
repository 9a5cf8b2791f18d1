//! Small levels in a temporary folder, and the command run on them.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use glam::{DVec3, Quat, Vec3};
use levelwright::ops::{Access, Options, Session, plan_worlds};
use levelwright_bench::{
    gltf::{Builder, Pose},
    shapes::Shape,
};
use levelwright_world::{Target, World};
use serde_json::{Value, json};

/// A level whose objects are added by name and shape.
#[derive(Clone, Default)]
pub struct Level {
    pub gltf: Builder,
    pub double_sided: bool,
}

impl Level {
    /// A single-sided floor 100 m across at height zero, called `Terrain`.
    pub fn flat() -> Self {
        let mut level = Self::default();
        level.add("Terrain", &Shape::floor(100.0), Vec3::ZERO);
        level
    }

    /// A floor that rises along X by `degrees`, through the origin.
    pub fn slope(degrees: f32) -> Self {
        let mut level = Self::default();
        let rotation = Quat::from_rotation_z(degrees.to_radians());
        level.pose("Terrain", &Shape::floor(100.0), Pose { rotation, ..Pose::at(Vec3::ZERO) });
        level
    }

    pub fn mesh(&mut self, shape: &Shape) -> usize {
        let material = self.gltf.material("Plain", [0.5; 3], self.double_sided);
        self.gltf.mesh("Mesh", &[(shape, material)])
    }

    pub fn add(&mut self, name: &str, shape: &Shape, at: impl Into<Vec3>) -> usize {
        self.pose(name, shape, Pose::at(at.into()))
    }

    pub fn pose(&mut self, name: &str, shape: &Shape, pose: Pose) -> usize {
        let mesh = self.mesh(shape);
        self.gltf.node(pose.node(name, mesh))
    }

    /// A pine 2 m high whose pivot is at its foot.
    pub fn pine(&mut self, name: &str, at: impl Into<Vec3>) -> usize {
        self.add(name, &Shape::pine(2.0), at)
    }

    pub fn pines(&mut self, name: &str, places: &[[f32; 3]]) -> usize {
        let mesh = self.mesh(&Shape::pine(2.0));
        self.gltf.instances(
            name,
            mesh,
            &places.iter().map(|&at| Pose::at(at.into())).collect::<Vec<_>>(),
        )
    }

    pub fn group(&mut self, name: &str, children: &[usize]) -> usize {
        self.gltf.node(json!({"name": name, "children": children}))
    }

    pub fn node(&mut self, index: usize) -> &mut Value {
        &mut self.gltf.json["nodes"][index]
    }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `level.glb`.
    pub fn with(level: &Level) -> Self {
        let folder = Self::new();
        folder.write("level.glb", level.gltf.glb());
        folder
    }

    #[must_use]
    pub fn configured(self, text: &str) -> Self {
        self.write("levelwright.toml", text);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_levelwright"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The JSON report of a run that must be able to do its job.
    pub fn report(&self, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --format json"));
        assert!(run.status < 2, "{arguments}: {}", run.errors);
        serde_json::from_str(&run.output).unwrap()
    }

    /// The findings on `level.glb`, each as `rule object`.
    pub fn check(&self, arguments: &str) -> Vec<String> {
        brief(&self.report(&format!("check level.glb {arguments}"))["findings"])
    }

    /// Fixes `level.glb` in place, and requires that a second run changes nothing.
    pub fn fix(&self, arguments: &str) -> Value {
        self.fix_files(&["level.glb"], arguments)
    }

    pub fn fix_files(&self, files: &[&str], arguments: &str) -> Value {
        let command = format!("fix {} --in-place {arguments}", files.join(" "));
        let report = self.report(&command);
        let bytes = || files.iter().map(|file| self.read(file)).collect::<Vec<_>>();
        let (fixed, again) = (bytes(), self.report(&command));
        assert_eq!(again["fixed"], json!([]), "a second run found more to fix");
        assert_eq!(brief(&again["findings"]), brief(&report["findings"]));
        assert!(fixed == bytes(), "a second run changed a file");
        report
    }

    pub fn world(&self, file: &str) -> World {
        open(&self.path(file)).world().clone()
    }

    /// Where each object or instance with this name is in `file`.
    pub fn places_in(&self, file: &str, name: &str) -> Vec<DVec3> {
        let world = self.world(file);
        targets(&world, name)
            .into_iter()
            .map(|target| world.transform_of(target).translation)
            .collect()
    }

    #[track_caller]
    pub fn assert_at(&self, name: &str, expected: [f64; 3]) {
        let places = self.places_in("level.glb", name);
        assert!(
            places.len() == 1 && places[0].abs_diff_eq(expected.into(), 2e-3),
            "{name} is at {places:?}, not {expected:?}"
        );
    }
}

pub struct Run {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let done = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: done.status.code().unwrap(),
            output: text(done.stdout),
            errors: text(done.stderr),
        }
    }

    #[track_caller]
    pub fn assert_fails(&self, words: &[&str]) {
        assert_eq!(self.status, 2, "{}{}", self.output, self.errors);
        assert!(
            words.iter().all(|word| self.errors.contains(word)),
            "{words:?} not in: {}",
            self.errors
        );
    }
}

pub fn open(path: &Path) -> Session {
    let access = Access::default();
    Session::open(
        &plan_worlds(&[path.into()], false, &access).unwrap()[0],
        &Options::default(),
        &access,
        Vec::new(),
    )
    .unwrap()
}

pub fn targets(world: &World, name: &str) -> Vec<Target> {
    let placed = world.roots().filter(|&root| !world.level_of(root).unwrap().1.is_empty());
    let named = placed
        .flat_map(|root| world.subtree(root))
        .filter(|&id| &*world.object(id).unwrap().name == name);
    let targets = named.flat_map(|object| match &world.object(object).unwrap().instances {
        Some(instances) => {
            instances.present().map(|slot| Target { object, slot: Some(slot) }).collect()
        }
        None => vec![object.into()],
    });
    targets.collect()
}

/// Each finding as `rule object` or `rule object[instance]`, without the rule's group.
pub fn brief(findings: &Value) -> Vec<String> {
    let brief = |finding: &Value| {
        let rule = finding["rule"].as_str().unwrap().split('/').next_back().unwrap();
        let instance =
            finding["instance"].as_u64().map(|index| format!("[{index}]")).unwrap_or_default();
        let hint = if finding["severity"] == "hint" { " (hint)" } else { "" };
        format!("{rule} {}{instance}{hint}", finding["object"].as_str().unwrap())
    };
    findings.as_array().unwrap().iter().map(brief).collect()
}

pub const NOTHING: [&str; 0] = [];

/// A folder outside the project, named by `variable` or else at `usual` from the project's root.
pub fn outside(variable: &str, usual: &str) -> PathBuf {
    let path = std::env::var_os(variable).map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(usual),
        PathBuf::from,
    );
    assert!(path.is_dir(), "{} is missing; set {variable}", path.display());
    path
}
