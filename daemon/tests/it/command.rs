//! The command's output, exit status and care for files.

use levelwright_bench::valley;
use serde_json::json;

use crate::fixture::{Folder, Level, NOTHING, brief};

fn one_floating() -> Level {
    let mut level = Level::flat();
    level.pine("Tree", [0.0, 1.0, 0.0]);
    level
}

#[test]
fn the_sample_is_repaired_as_the_readme_says() {
    let sample =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/valley.glb")).unwrap();
    assert!(sample.len() < 2_000_000);
    let folder = Folder::new();
    folder.write("valley.glb", &sample);
    folder.write("generated.glb", valley::level().glb());
    let found = folder.report("check valley.glb");
    assert_eq!(brief(&found["findings"]), brief(&folder.report("check generated.glb")["findings"]));
    assert!(found["findings"].as_array().unwrap().len() > 100);

    let run = folder.run("fix valley.glb -o valley-fixed.glb");
    assert!(
        run.status == 0
            && run.output.ends_with("that leaves nothing wrong.\nWrote valley-fixed.glb\n"),
        "{}",
        run.output
    );
    let left = brief(&folder.report("check valley-fixed.glb --anchor foot")["findings"]);
    assert!(!left.is_empty() && left.iter().all(|finding| finding.starts_with("repeated-mesh")));
    folder.report("merge valley-fixed.glb --in-place");
    assert_eq!(brief(&folder.report("check valley-fixed.glb --anchor foot")["findings"]), NOTHING);
    assert!(folder.read("valley.glb") == sample);
}

#[test]
fn text_is_grouped_worst_first_and_folded() {
    let mut level = Level::flat();
    level.pine("Bush.001", [-4.0, -3.0, 0.0]);
    level.pines(
        "Pines",
        &(1..=8u8).map(|n| [f32::from(n) * 3.0, f32::from(n) / 4.0, 0.0]).collect::<Vec<_>>(),
    );
    let folder = Folder::with(&level);
    let expected = "\
level.glb
  Pines
    warning: foliage/floating (8)
      Pines[7] at (24, 2, 0) floats 2.00 m above the ground
      Pines[6] at (21, 1.75, 0) floats 1.75 m above the ground
      Pines[5] at (18, 1.5, 0) floats 1.50 m above the ground
      Pines[4] at (15, 1.25, 0) floats 1.25 m above the ground
      Pines[3] at (12, 1, 0) floats 1.00 m above the ground
      ... and 3 more (--all lists them)
  Bush
    warning: foliage/buried (1)
      Bush.001 at (-4, -3, 0) is buried 3.00 m deep

Checked 9 plants (guessed from names; --foliage overrides): Pines 8, Bush 1.
Found 9 warnings.
";
    let run = folder.run("check level.glb");
    assert_eq!((run.status, run.output.as_str(), run.errors.as_str()), (1, expected, ""));
    assert!(
        folder
            .run("check level.glb --all")
            .output
            .contains("Pines[0] at (3, 0.25, 0) floats 25.0 cm")
    );
}

#[test]
fn json_has_the_documented_shape() {
    let mut level = one_floating();
    level.group("Forest", &[1]);
    let mut finding = Folder::with(&level).report("check level.glb")["findings"][0].take();
    assert!((finding["distance"].take().as_f64().unwrap() - 1.0).abs() < 1e-5);
    let expected = json!({
        "rule": "foliage/floating", "severity": "warning", "file": "level.glb", "object": "Tree", "id": "1",
        "path": "Forest/Tree", "instance": null, "position": [0.0, 1.0, 0.0], "distance": null,
        "message": "Tree floats 1.00 m above the ground", "species": "Tree",
    });
    assert_eq!(finding, expected);
}

#[test]
fn names_stay_text_in_every_format() {
    let mut level = Level::flat();
    level.pine("Tree \u{1b}[2J\n[link](x) {0} 樹", [0.0, 1.0, 0.0]);
    let folder = Folder::new();
    folder.write("a#1.glb", level.gltf.glb());
    let text = folder.run("check a#1.glb").output;
    assert!(
        !text.contains('\u{1b}') && text.contains(r"Tree \u{1b}[2J\n[link](x) {0} 樹"),
        "{text}"
    );

    let sarif: serde_json::Value =
        serde_json::from_str(&folder.run("check a#1.glb --format sarif").output).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!((&sarif["version"], &result["level"]), (&json!("2.1.0"), &json!("warning")));
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "foliage/floating"
    );
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%231.glb");
    assert!(result["message"]["text"].as_str().unwrap().contains(r"\[link\](x) {{0}}"));
}

#[test]
fn no_foliage_is_said_plainly_and_an_idle_pattern_is_an_error() {
    let folder = Folder::with(&Level::flat());
    let run = folder.run("check level.glb");
    assert_eq!(
        (run.status, run.output.as_str()),
        (0, "No foliage was recognised in level.glb. Name it with --foliage GLOB.\n")
    );

    folder.write("other.glb", one_floating().gltf.glb());
    assert_eq!(folder.run("check level.glb other.glb --foliage Tree").status, 1);
    for option in ["--foliage", "--ground", "--object"] {
        folder
            .run(&format!("check other.glb {option} Tre"))
            .assert_fails(&["\"Tre\" matches nothing"]);
        folder
            .run(&format!("fix other.glb -o out.glb {option} Tre"))
            .assert_fails(&["\"Tre\" matches nothing"]);
        assert!(!folder.path("out.glb").exists());
    }
}

#[test]
fn an_input_is_never_overwritten_unasked() {
    let folder = Folder::with(&one_floating());
    let original = folder.read("level.glb");
    folder.write("more/level.glb", &original);
    folder.run("fix level.glb").assert_fails(&["--in-place"]);
    folder.run("fix level.glb -o ./level.glb").assert_fails(&["--in-place"]);
    folder.run("fix level.glb -o .").assert_fails(&["--in-place"]);
    folder.run("fix level.glb more/level.glb -o out").assert_fails(&["both be written"]);
    let run = folder.run("fix level.glb --dry-run");
    assert!(run.status == 0 && run.output.contains("Would fix 1 finding"), "{}", run.output);
    assert!(folder.read("level.glb") == original && !folder.path("out").exists());
}

#[test]
fn output_in_another_folder_still_finds_its_buffer() {
    let (level, folder) = (one_floating(), Folder::new());
    let (text, buffer) = level.gltf.gltf("my data.bin");
    folder.write("in/level.gltf", text);
    folder.write("in/my data.bin", buffer);
    assert_eq!(folder.run("fix in/level.gltf -o out/deep/").status, 0);
    assert_eq!(
        folder.report("check out/deep/level.gltf")["summary"],
        folder.report("fix in/level.gltf --dry-run")["summary"]
    );
}

#[test]
fn one_bad_level_is_named_and_stops_every_write() {
    let folder = Folder::with(&one_floating());
    let original = folder.read("level.glb");
    folder.write("cut.glb", &original[..original.len() / 2]);
    let run = folder.run("check cut.glb level.glb absent.glb");
    run.assert_fails(&["cut.glb", "absent.glb"]);
    assert!(run.output.contains("Found 1 warning."));
    folder.run("fix level.glb cut.glb --in-place").assert_fails(&["cut.glb"]);
    assert!(folder.read("level.glb") == original);

    folder.write("bare.gltf", one_floating().gltf.gltf("gone.bin").0);
    folder.run("check bare.gltf").assert_fails(&["bare.gltf", "gone.bin"]);
}

#[test]
fn the_configuration_is_found_upward_and_its_mistakes_are_named() {
    let folder = Folder::new().configured("\u{feff}anchor = \"pivot\"\r\n");
    let mut level = Level::flat();
    level.pine("Tree", [0.0, -0.5, 0.0]);
    folder.write("maps/north/level.glb", level.gltf.glb());
    assert_eq!(folder.run("check maps/north/level.glb").status, 1);
    assert_eq!(folder.run("check maps/north/level.glb --anchor foot").status, 0);
    let mistakes = [
        ("foilage = []", "foliage"),
        ("units = 'parsec'", "not a unit"),
        ("[fix]\nmax-up = -1", "zero or more"),
        ("anchor = ", "line 1"),
    ];
    for (text, words) in mistakes {
        folder.write("levelwright.toml", text);
        folder.run("check maps/north/level.glb").assert_fails(&["levelwright.toml", words]);
    }
}

#[test]
fn every_rule_explains_itself() {
    let folder = Folder::new();
    let list = folder.run("rule").output;
    assert_eq!(list.lines().count(), 10);
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let run = folder.run(&format!("rule {name}"));
        assert!(
            run.status == 0
                && ["Finds:", "Matters:", "Fix:"].iter().all(|part| run.output.contains(part)),
            "{name}"
        );
    }
    folder.run("rule flaoting").assert_fails(&["foliage/floating"]);
}

#[test]
fn cooking_leaves_out_editor_only_objects_and_records() {
    let mut level = one_floating();
    let marker =
        level.add("Secret marker", &levelwright_bench::shapes::Shape::floor(1.0), [9.0, 0.0, 0.0]);
    level.node(marker)["extras"] = json!({"levelwright": {"editorOnly": true}});
    let folder = Folder::with(&level);
    folder.fix("--strategy accept");
    folder.run("cook level.glb -o level.glb").assert_fails(&["a file of its own"]);
    assert_eq!(folder.run("cook level.glb -o cooked.glb").output, "Wrote cooked.glb\n");
    let cooked = String::from_utf8_lossy(&folder.read("cooked.glb")).into_owned();
    assert!(!cooked.contains("Secret") && !cooked.contains("\"levelwright\""));
    assert_eq!(folder.places_in("cooked.glb", "Tree"), [glam::DVec3::Y]);
}
