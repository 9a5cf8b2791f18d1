//! The crowd in Godot, under a virtual display.

use std::{path::Path, process::Command};

use anyhow::Context;
use serde_json::{Value, json};

use super::{
    Case, Options, WARM_UP,
    crowd::{Crowd, EYE, FOV_DEGREES, OUTLINE, TARGET},
};

/// Renderers, each with its depth prepass on or off. Mobile has none.
const SETUPS: [(&str, bool); 4] = [
    ("gl_compatibility", true),
    ("gl_compatibility", false),
    ("mobile", false),
    ("forward_plus", false),
];

/// What the script printed under the setup that suits Godot best.
pub fn fastest(
    options: &Options,
    folder: &Path,
    fox: &Path,
    crowd: &Crowd,
    case: Case,
) -> anyhow::Result<Value> {
    std::fs::write(folder.join("foxes.gd"), include_str!("foxes.gd"))?;
    let places =
        crowd.places.iter().map(|(at, delay)| json!({"at": at, "phase": crowd.seconds - delay}));
    let mut job = json!({
        "fox": fox, "places": Vec::from_iter(places), "eye": EYE, "target": TARGET, "fov": FOV_DEGREES,
        "outline": if case.outlined { OUTLINE } else { 0.0 }, "lit": case.lit, "antialias": case.antialias,
        "picture": folder.join(format!("{}, Godot.png", case.name)), "warm_up": WARM_UP / 2, "frames": 5,
    });
    let time = |result: &Value| result["milliseconds"].as_f64().unwrap_or(f64::INFINITY);
    // Some crash on lavapipe with MSAA. If all do, the last run says why.
    let trials = SETUPS
        .into_iter()
        .filter_map(|setup| Some((time(&run(options, folder, &job, setup).ok()?), setup)));
    let best = trials.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(SETUPS[0], |(_, setup)| setup);
    (job["warm_up"], job["frames"]) = (WARM_UP.into(), options.frames.into());
    run(options, folder, &job, best)
}

fn run(
    options: &Options,
    folder: &Path,
    job: &Value,
    (method, prepass): (&str, bool),
) -> anyhow::Result<Value> {
    let project = format!(
        "config_version=5\n[display]\nwindow/size/viewport_width=1280\nwindow/size/viewport_height=720\n\
         [rendering]\ndriver/depth_prepass/enable={prepass}\n"
    );
    std::fs::write(folder.join("project.godot"), project)?;
    std::fs::write(folder.join("job.json"), job.to_string())?;
    let done = Command::new("xvfb-run")
        .args(["-a", "-s", "-screen 0 1280x720x24"])
        .arg(std::path::absolute(options.peers.join("bin/godot"))?)
        .args(["--path", ".", "--audio-driver", "Dummy", "--rendering-method", method])
        // Or an error in the script would leave it running.
        .args([
            "--quit-after",
            &(usize::from(options.frames) + 4 * WARM_UP).to_string(),
            "-s",
            "foxes.gd",
        ])
        .current_dir(folder)
        .output()
        .context("xvfb-run is missing: run `scripts/install-tools godot`")?;
    let output = String::from_utf8_lossy(&done.stdout);
    let result = output.lines().find_map(|line| line.strip_prefix("RESULT "));
    let result = result
        .with_context(|| format!("Godot failed: {}", String::from_utf8_lossy(&done.stderr)))?;
    let mut result: Value = serde_json::from_str(result)?;
    result["setup"] =
        json!(format!("{}, prepass {prepass}", result["method"].as_str().unwrap_or_default()));
    Ok(result)
}
