//! Real levels, untouched and with faults put in.

use std::path::PathBuf;

use glam::DVec3;
use levelwright::ops::{CheckParams, FixParams, Report, Rule, Session, Severity, Silent};
use levelwright_world::{Edit, Transform};

use crate::fixture::{Folder, open, outside};

/// Each level with the number of plants in it, and the most warnings that it may have.
pub const LEVELS: [(&str, u64, usize); 10] = [
    ("tanks/World.glb", 1892, 21),
    ("terrain-low-poly/terrain.glb", 31, 0),
    ("garden/garden.glb", 191, 0),
    ("low-poly-forest/low_poly_forest.glb", 34, 0),
    ("issum/issum_the_town_on_capital_isle-transformed.glb", 169, 2),
    ("planet/planet.gltf", 78, 0),
    ("bridges/bridges.glb", 12, 0),
    ("camp/camp.gltf", 0, 0),
    ("truck-town/town_model.gltf", 0, 0),
    ("thirdroom-light/light-example.glb", 0, 0),
];

pub fn path(level: &str) -> PathBuf {
    outside("LEVELWRIGHT_CORPUS", "../shared/corpus").join("gltf/levels").join(level)
}

fn check(session: &mut Session) -> Report {
    session.check(&CheckParams::default(), &Silent).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn untouched_levels_raise_no_false_alarm() {
    for (level, plants, most_warnings) in LEVELS {
        let mut report = check(&mut open(&path(level)));
        report.findings.retain(|finding| finding.rule != Rule::RepeatedMesh);
        let count = |wanted: fn(Rule, Severity) -> bool| {
            report.findings.iter().filter(|finding| wanted(finding.rule, finding.severity)).count()
        };
        assert!(
            report.summary.foliage.abs_diff(plants) * 20 <= plants,
            "{level}: {} plants",
            report.summary.foliage
        );
        assert!(
            count(|_, severity| severity != Severity::Hint) <= most_warnings,
            "{level}: {:#?}",
            report.findings
        );
        if level.starts_with("tanks") {
            assert!((10..=20).contains(&count(|rule, _| rule == Rule::Floating)));
            assert_eq!(
                count(|rule, _| rule != Rule::Floating),
                1,
                "its stack of trees is one finding"
            );
        } else if !level.starts_with("issum") {
            assert_eq!(report.findings, [], "{level}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn fixing_a_real_level_twice_changes_nothing() {
    for (level, ..) in LEVELS {
        for how in ["", "--unsafe", "--strategy accept", "--anchor pivot --unsafe --align 30"] {
            let (folder, name) = (Folder::new(), level.rsplit('/').next().unwrap());
            let first =
                folder.command(&format!("fix -o {name} {how}")).arg(path(level)).output().unwrap();
            assert!(
                first.status.code() < Some(2),
                "{level} {how}: {}",
                String::from_utf8_lossy(&first.stderr)
            );
            assert_eq!(
                folder.fix_files(&[name], how)["fixed"],
                serde_json::json!([]),
                "{level} {how}"
            );
        }
    }
}

#[derive(Debug, Default)]
struct Score {
    displaced: usize,
    found: usize,
    seated_safely: usize,
    seated: usize,
}

/// Moves a random tenth of the plants by a share of their height, in each of ten rounds.
fn displace(level: &str, share: f64, score: &mut Score) {
    let mut untouched = open(&path(level));
    let faulty: Vec<_> =
        check(&mut untouched).findings.iter().map(|finding| finding.target()).collect();
    let mut plants = untouched.plants().unwrap();
    plants.retain(|plant| !plant.is_rock && !faulty.contains(&plant.target));
    fastrand::Rng::with_seed(5).shuffle(&mut plants);
    for tenth in plants.chunks(plants.len().div_ceil(10).max(1)) {
        let mut session = untouched.clone();
        for (plant, &part) in
            tenth.iter().flat_map(|plant| plant.parts.iter().map(move |part| (plant, part)))
        {
            let world = session.world();
            let lift = share
                * match world.object(part).unwrap().mesh.filter(|_| level.starts_with("planet")) {
                    // There, up is whichever way each tree points.
                    Some(mesh) => {
                        world.transform_of(part.into()).matrix3.y_axis
                            * world.mesh(mesh).unwrap().bounds.size().y
                    }
                    None => DVec3::Y * f64::from(plant.height),
                };
            let mut local = world.object(part).unwrap().transform.to_affine();
            let to_parent = local * world.transform_of(part.into()).inverse();
            local.translation += to_parent.transform_vector3(lift);
            session.apply(Edit::SetTransform(part, Transform::Matrix(local))).unwrap();
        }
        let off_the_ground = |report: &Report| {
            let findings = report.findings.iter().filter(|finding| {
                finding.rule != Rule::Duplicate && finding.severity == Severity::Warning
            });
            findings
                .filter(|finding| tenth.iter().any(|plant| plant.target == finding.target()))
                .count()
        };
        let found = off_the_ground(&check(&mut session));
        let mut left = |allow_unsafe| {
            let mut params = FixParams { allow_unsafe, ..FixParams::default() };
            params.selection.rules = vec![Rule::Floating, Rule::Buried, Rule::NoGround];
            let remaining = off_the_ground(&session.fix(&params, &Silent).unwrap().remaining);
            remaining + tenth.iter().filter(|plant| !session.world().holds(plant.target)).count()
        };
        score.displaced += tenth.len();
        score.found += found;
        score.seated_safely += found - left(false);
        score.seated += found.saturating_sub(left(true));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn displaced_plants_are_found_and_seated() {
    for (share, least_found) in [(0.5, 0.97), (-1.0, 0.95)] {
        let mut total = Score::default();
        for (level, ..) in &LEVELS[..7] {
            let mut score = Score::default();
            displace(level, share, &mut score);
            println!("{share:4} {level:55} {score:?}");
            total.seated += score.seated;
            total.displaced += score.displaced;
            total.found += score.found;
        }
        assert_eq!(total.seated, total.found);
        assert!(total.found as f64 >= least_found * total.displaced as f64, "{total:?}");
    }
}
