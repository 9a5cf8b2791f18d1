//! Help with writing settings and commands.

use serde_json::Value;

use crate::fixture::{Folder, Level, outside};

#[test]
fn a_misspelt_setting_is_an_error_that_suggests_the_right_one() {
    let run = |text| Folder::with(&Level::flat()).configured(text).run("check level.glb");
    for (text, meant) in [
        ("folaige = []", "foliage"),
        ("Ground = []", "ground"),
        ("anchor = \"pivto\"", "pivot"),
        ("[fix]\nmax_up = 1", "max-up"),
        ("[merge]\nmaxExtent = 1", "max-extent"),
        ("[rendering]", "render"),
        ("[[species]]\nname = \"Ivy\"\ntolerence = 1", "tolerance"),
        ("[[render.pass]]\ncolour = \"000000\"", "color"),
    ] {
        run(text).assert_fails(&["levelwright.toml", "line", &format!("did you mean `{meant}`?")]);
    }
    let unlike = run("zzz = 1");
    unlike.assert_fails(&["unknown field `zzz`"]);
    assert!(!unlike.errors.contains("did you mean"));
}

#[test]
fn the_published_schema_is_current_and_has_every_table() {
    let printed = Folder::new().run("schema").output;
    let published = outside("LEVELWRIGHT_DOCS", "docs").join("levelwright.schema.json");
    let [printed, published] = [printed, std::fs::read_to_string(published).unwrap()]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert!(printed == published, "run `levelwright schema > docs/levelwright.schema.json`");
    for (table, key) in [("Fix", "max-up"), ("Merge", "max-extent"), ("Render", "pass")] {
        let table = &printed["definitions"][format!("{table}Config")];
        assert!(table["properties"][key].is_object() && table["additionalProperties"] == false);
    }
}

#[test]
fn each_shell_gets_a_script_that_knows_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Folder::new().run(&format!("completions {shell}")).output;
        assert!(script.contains("unmerge") && script.contains("in-place"), "{shell}");
    }
}
