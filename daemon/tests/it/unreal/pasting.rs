use serde_json::json;

use super::*;

const PIPE: &str = "- --input-format t3d -o -";

#[test]
fn standard_output_has_just_the_new_actors_and_the_report_the_originals() {
    let flag = prop_with("Flag ParentActor=C", "SM_Flag", [0.0; 3], "", "");
    let folder = with(&[rock("A", 0.0, ""), rock("B", 90.0, ""), rock("C", 200.0, ""), flag]);
    let run = piped(&folder, "level.t3d", &format!("merge {PIPE}"));
    assert_eq!((run.status, run.output.matches("Begin Actor").count()), (0, 1), "{}", run.errors);
    assert!(
        run.output.starts_with("Begin Map\n   Begin Level\n") && run.output.ends_with("End Map\n")
    );
    let chores =
        "delete 2 actors:\n  A\n  B\nPasting only adds, so clear the mesh of 1 component:\n  C\n";
    assert!(run.errors.ends_with(chores), "{}", run.errors);

    let wide = format!("\u{feff}{}", text(&folder, "level.t3d"));
    folder.write("wide.t3d", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    let kept = piped(&folder, "wide.t3d", &format!("merge {PIPE} --format json --originals keep"));
    let report: Value = serde_json::from_str(&kept.errors).unwrap();
    assert_eq!((&report["delete"], &report["hide"][1]["name"]), (&json!([]), &json!("B")));
    assert_eq!(kept.output, run.output);

    folder.write("batch.t3d", run.output);
    let back = piped(&folder, "batch.t3d", &format!("unmerge {PIPE}"));
    assert!(back.errors.ends_with("delete 1 actor:\n  A_merged\n"), "{}", back.errors);
    folder.write("back.t3d", &back.output);
    assert_draws_the_same(&folder, "batch.t3d", "back.t3d");
    assert!(back.output.contains(" Name=B ") && back.output.contains("ActorLabel=\"B\""));
}

#[test]
fn either_end_can_be_a_file() {
    let folder = with(&[rock("A", 0.0, ""), rock("B", 90.0, "")]);
    assert_eq!(piped(&folder, "level.t3d", "merge - --input-format t3d -o piped.t3d").status, 0);
    folder.report("merge level.t3d -o out.t3d");
    assert_eq!(text(&folder, "piped.t3d"), text(&folder, "out.t3d"));
    assert_eq!(folder.run("merge level.t3d -o -").output.matches("Begin Actor").count(), 1);
    assert_eq!(piped(&folder, "level.t3d", "check - --input-format t3d").status, 1);
    assert!(!folder.path("-").exists());
}

#[test]
fn slips_are_named_and_leave_the_clipboard_empty() {
    let folder = with(&[rock("A", 0.0, "")]);
    folder.write("note.txt", "something else that was copied");
    folder.write("level.glb", crate::fixture::Level::flat().gltf.glb());
    for (input, arguments, words) in [
        ("level.t3d", "merge - -o -", "--input-format t3d"),
        ("level.t3d", "merge - --input-format t3d --in-place", "use -o"),
        ("level.t3d", "fix level.t3d -o -", "only merge and unmerge"),
        ("level.t3d", "merge level.glb -o -", "only T3D"),
        ("note.txt", "merge - --input-format t3d -o -", "copy actors"),
    ] {
        let run = piped(&folder, input, arguments);
        run.assert_fails(&[words]);
        assert_eq!(run.output, "");
    }
}
