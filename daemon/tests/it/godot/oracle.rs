//! Real Godot, asked what it makes of scenes.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::Command,
};

use glam::DAffine3;
use levelwright_world::{Flags, ObjectId, Target, World};
use serde_json::{Value, json};

use crate::fixture::{Folder, Run, outside};

pub struct Answer {
    name: String,
    /// What `describe.gd` printed; null if the scene does not load.
    pub scene: Value,
    /// Without the scene's name and line numbers.
    errors: BTreeSet<String>,
}

impl Folder {
    pub(super) fn godot(&self, arguments: &[&str]) -> Run {
        let mut command =
            Command::new(outside("LEVELWRIGHT_PEERS", "target/peers").join("bin/godot"));
        // Its settings and caches go here too.
        let homes = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"];
        command.envs(homes.map(|home| (home, self.path(".home")))).current_dir(self.path(""));
        Run::of(command.arg("--headless").args(arguments))
    }

    /// `scenes` are paths in the project, and perhaps `--resave`.
    pub(super) fn ask_godot(&self, scenes: &[String]) -> BTreeMap<String, Answer> {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/godot/describe.gd");
        let paths = scenes
            .iter()
            .map(|it| if it == "--resave" { it.clone() } else { format!("res://{it}") });
        let (paths, start) =
            (Vec::from_iter(paths), ["--quit-after", "20", "-s", script.to_str().unwrap(), "--"]);
        let run =
            self.godot(&Vec::from_iter(start.into_iter().chain(paths.iter().map(String::as_str))));
        let results = run.output.lines().filter_map(|line| line.strip_prefix("RESULT "));
        let answers =
            results.zip(run.errors.split("SCENE res://").skip(1)).map(|(result, errors)| {
                let name = errors.lines().next().unwrap();
                let errors = errors
                    .lines()
                    .filter(|it| it.starts_with("ERROR") || it.starts_with("WARNING"));
                let errors = errors.filter(|it| !it.contains("at exit"));
                // A file that is missing is the same fault, whichever scene refers to it.
                let errors =
                    errors.map(|it| it.split_once(" - ext_resource").map_or(it, |it| it.1));
                let errors = errors
                    .map(|it| it.replace(name, "").replace(|it: char| it.is_ascii_digit(), ""));
                let answer = Answer {
                    name: name.into(),
                    scene: serde_json::from_str(result).unwrap(),
                    errors: errors.collect(),
                };
                (name.into(), answer)
            });
        let answers = BTreeMap::from_iter(answers);
        assert_eq!(
            answers.len(),
            scenes.iter().filter(|it| *it != "--resave").count(),
            "{}",
            run.errors
        );
        answers
    }
}

/// Godot works in single precision, and compresses the meshes that it imports.
fn is_near(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            let size =
                a.iter().filter_map(Value::as_f64).fold(1.0, |most: f64, it| most.max(it.abs()));
            let is_close = |a: &Value, b: &Value| {
                Some((a.as_f64()? - b.as_f64()?).abs() <= 2e-3 + 2e-5 * size)
            };
            a.len() == b.len()
                && a.iter().zip(b).all(|(a, b)| is_close(a, b).unwrap_or_else(|| is_near(a, b)))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, own)| b.get(key).is_some_and(|it| is_near(own, it)))
        }
        _ => a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| (a - b).abs() < 5e-3),
    }
}

fn numbers(transform: DAffine3) -> Value {
    json!(transform.to_cols_array())
}

/// Its path from the root, as Godot has it.
fn path_of(world: &World, id: ObjectId) -> String {
    let mut names = Vec::from_iter(world.lineage(id).map(|(_, object)| &*object.name));
    names.pop();
    names.reverse();
    if names.is_empty() { ".".into() } else { names.join("/") }
}

impl Answer {
    fn drawn(&self) -> Vec<&Value> {
        self.scene["drawn"]
            .as_array()
            .unwrap_or_else(|| panic!("{} does not load", self.name))
            .iter()
            .collect()
    }

    /// Takes out of `all` the one that is wanted.
    #[track_caller]
    fn take(&self, all: &mut Vec<&Value>, what: &Value, is_it: impl Fn(&Value) -> bool) {
        let found = all.iter().position(|it| is_near(&it["at"], &what["at"]) && is_it(it));
        let nearest =
            || all.iter().find(|it| is_near(&it["at"], &what["at"]) || it["path"] == what["path"]);
        all.remove(found.unwrap_or_else(|| {
            panic!("{}: nothing is like {what}; perhaps {}", self.name, json!(nearest()))
        }));
    }

    /// Each node and each mesh that we read is where Godot has it, and Godot draws no other.
    #[track_caller]
    pub fn assert_is(&self, world: &World) {
        let (mut theirs, mut is_all_read) = (self.drawn(), true);
        for id in world.placed() {
            let (object, path) = (world.object(id).unwrap(), path_of(world, id));
            let flags: Flags = world.lineage(id).map(|(_, it)| it.flags).collect();
            // We do not pose skeletons.
            if flags.contains(Flags::ANIMATED) && path.contains("Skeleton") {
                is_all_read = false;
                continue;
            }
            let (ours, node) =
                (numbers(world.transform_of(id.into())), &self.scene["nodes"][&path]);
            assert!(
                node.is_null() || is_near(&ours, node),
                "{}: {path} is at {ours}, not {node}",
                self.name
            );
            let Some(mesh) = object.mesh.map(|mesh| world.mesh(mesh).unwrap()) else { continue };
            is_all_read &= mesh.geometry.is_ok();
            if mesh.geometry.is_err() || flags.intersects(Flags::HIDDEN | Flags::COLLIDER_ONLY) {
                continue;
            }
            let bounds = json!([mesh.bounds.min.to_array(), mesh.bounds.max.to_array()].concat());
            let slots = object
                .instances
                .as_ref()
                .map_or(vec![None], |all| all.present().map(Some).collect());
            for slot in slots {
                let ours = json!({"path": path, "at": numbers(world.transform_of(Target { object: id, slot })), "box": bounds});
                let is_posed = object.flags.intersects(Flags::SKINNED | Flags::MORPHED);
                self.take(&mut theirs, &ours, |it| {
                    is_posed || is_near(&it["look"]["box"], &bounds)
                });
            }
        }
        assert!(theirs.is_empty() || !is_all_read, "{}: we lack {}", self.name, theirs[0]);
    }

    #[track_caller]
    pub fn assert_has_no_error_beyond(&self, original: &Self) {
        let new = Vec::from_iter(self.errors.difference(&original.errors));
        assert!(new.is_empty() && !self.scene.is_null(), "{}: {new:#?}", self.name);
    }

    /// The same meshes with the same materials in the same places, and as many collision shapes.
    #[track_caller]
    pub fn assert_looks_as(&self, original: &Self) {
        let mut own = self.drawn();
        for wanted in original.drawn() {
            self.take(&mut own, wanted, |it| is_near(&it["look"], &wanted["look"]));
        }
        assert!(own.is_empty(), "{}: it also draws {}", self.name, own[0]);
        assert_eq!(self.scene["colliders"], original.scene["colliders"], "{}", self.name);
    }

    #[track_caller]
    pub fn assert_has_nodes_of(&self, original: &Self) {
        let [own, theirs] = [self, original].map(|it| it.scene["nodes"].as_object().unwrap());
        let differs =
            theirs.iter().find(|(path, at)| !own.get(*path).is_some_and(|own| is_near(own, at)));
        assert!(own.len() == theirs.len() && differs.is_none(), "{}: {differs:?}", self.name);
    }
}

/// Fixes, merges and cooks each of these scenes of an imported project, and has Godot judge all that
/// is written. Gives how many files differed from their scene.
pub fn judge(folder: &Folder, scenes: &[String]) -> usize {
    let run = |command: &str, from: &str, to: &str| {
        let to = from.replace(".tscn", &format!(".{to}.tscn"));
        let run = Run::of(folder.command(command).args([from, "-o", &to]));
        assert!(run.status < 2, "{command} {from}: {}", run.errors);
        (folder.read(&to) != folder.read(from)).then_some(to)
    };
    let (mut made, mut resaved) = (Vec::new(), vec!["--resave".to_owned()]);
    for scene in scenes {
        made.extend(
            run("fix --unsafe --anchor pivot", scene, "fixed").map(|name| (scene, name, false)),
        );
        for (command, suffix) in [("merge", "merged"), ("merge --originals keep", "kept")] {
            let Some(merged) = run(command, scene, suffix) else { continue };
            let back = run("unmerge --include *_merged*", &merged, "back").unwrap();
            assert!(folder.read(&back) == folder.read(scene), "{back} is not {scene}");
            resaved.push(merged.replace(".tscn", ".resaved.tscn"));
            folder.write(resaved.last().unwrap(), folder.read(&merged));
            made.extend([
                (scene, run("cook", &merged, "cooked").unwrap(), true),
                (scene, merged, true),
            ]);
        }
    }
    let names = scenes.iter().chain(made.iter().map(|(_, name, _)| name));
    let answers = folder.ask_godot(&Vec::from_iter(names.chain(&resaved).cloned()));
    let loads = |scene: &str| !answers[scene].scene.is_null();
    scenes.iter().filter(|it| loads(it)).for_each(|it| answers[it].assert_is(&folder.world(it)));
    for (scene, name, is_alike) in made.iter().filter(|it| loads(it.0)) {
        answers[name].assert_has_no_error_beyond(&answers[*scene]);
        answers[name].assert_is(&folder.world(name));
        is_alike.then(|| answers[name].assert_looks_as(&answers[*scene]));
    }

    // A batch that Godot has saved again can still be undone.
    let source = |name: &str| name.replace(".merged.resaved", "").replace(".kept.resaved", "");
    let resaved = Vec::from_iter(resaved[1..].iter().filter(|it| loads(&source(it))));
    let undone = Vec::from_iter(
        resaved.iter().map(|it| run("unmerge --include *_merged*", it, "back").unwrap()),
    );
    let undone_answers =
        if undone.is_empty() { BTreeMap::new() } else { folder.ask_godot(&undone) };
    for (name, back) in resaved.iter().zip(&undone) {
        undone_answers[back].assert_has_nodes_of(&answers[&source(name)]);
        undone_answers[back].assert_looks_as(&answers[&source(name)]);
    }
    made.len()
}
