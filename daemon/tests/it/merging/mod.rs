//! `merge` and `unmerge`, judged by a reader that shares no code with ours.

mod batches;
mod corpus;
mod editing;
mod oracle;
mod properties;

use oracle::Gltf;
use serde_json::Value;

use crate::fixture::Folder;

impl Folder {
    fn gltf(&self, name: &str) -> Gltf {
        Gltf::read(&self.path(name))
    }

    /// Merges `level.glb` into `merged.glb`, and requires that the same is drawn, and that a second run
    /// changes nothing.
    #[track_caller]
    fn merge(&self, arguments: &str) -> Value {
        let report = self.report(&format!("merge level.glb -o merged.glb {arguments}"));
        self.gltf("merged.glb").assert_draws_as(&self.gltf("level.glb"));
        let again = self.report(&format!("merge merged.glb -o again.glb {arguments}"));
        assert_eq!(again["batches"], serde_json::json!([]), "a second run found more to merge");
        assert_eq!(again["summary"]["draws_before"], report["summary"]["draws_after"]);
        assert!(self.read("again.glb") == self.read("merged.glb"), "a second run changed the file");
        report
    }

    /// [`Folder::merge`], after which `unmerge` must give the scene back.
    #[track_caller]
    fn round_trip(&self, arguments: &str) -> Value {
        let report = self.merge(arguments);
        self.report("unmerge merged.glb -o back.glb");
        self.gltf("back.glb").assert_is_scene_of(&self.gltf("level.glb"));
        report
    }
}

/// Each batch as `name:instances`.
fn batches(report: &Value) -> Vec<String> {
    let brief =
        |batch: &Value| format!("{}:{}", batch["name"].as_str().unwrap(), batch["instances"]);
    report["batches"].as_array().unwrap().iter().map(brief).collect()
}

/// Each skipped object as `name: reason`.
fn skipped(report: &Value) -> Vec<String> {
    let brief = |own: &Value| {
        format!("{}: {}", own["object"].as_str().unwrap(), own["reason"].as_str().unwrap())
    };
    report["skipped"].as_array().unwrap().iter().map(brief).collect()
}

/// What a check says of plants, without what depends on the order of nodes or on rounding.
fn verdicts(report: &Value) -> (Vec<String>, Value) {
    let findings = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|own| own["rule"] != "merge/repeated-mesh");
    let mut all = Vec::from_iter(findings.map(|own| {
        format!("{} {} {} {}", own["rule"], own["severity"], own["path"], own["species"])
    }));
    all.sort();
    (all, report["summary"]["species"].clone())
}
