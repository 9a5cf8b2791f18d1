use proptest::{
    array::uniform3,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use super::*;

/// The lines of a mesh component.
fn component() -> impl Strategy<Value = String> {
    let scales =
        select(vec![[1.0; 3], [2.0; 3], [-1.0, 1.0, 1.0], [0.5, -3.0, 1.5], [1.0, 4.0, 1.0]]);
    let more = select(vec!["", "", "", "CastShadow=False", "bReverseCulling=True"]);
    let parts = (
        select(vec!["SM_Rock", "SM_Log"]),
        uniform3(-2e3..2e3),
        uniform3(-360.0..360.0),
        scales,
        more,
    );
    parts.prop_map(|(asset, at, [pitch, yaw, roll], [x, y, z], more): (_, _, [f64; 3], _, _)| {
        format!(
            "{}RelativeRotation=(Pitch={pitch:.6},Yaw={yaw:.6},Roll={roll:.6})\n\
             RelativeScale3D=(X={x},Y={y},Z={z})\nMobility=Static\n{more}\n",
            placed(asset, at)
        )
    })
}

/// Actors of one mesh or two, some attached to earlier ones, and some with one name.
fn level() -> impl Strategy<Value = Vec<String>> {
    let one =
        (component(), proptest::option::weighted(0.3, component()), any::<Option<Index>>(), 0..8);
    proptest::collection::vec(one, 2..24).prop_map(|all| {
        let actors = all.into_iter().enumerate().map(|(at, (root, second, parent, naming))| {
            let parent = parent.map(|it| format!(" ParentActor=A{}", it.index(at + 1)));
            let header =
                format!("A{}{}", if naming == 0 { 0 } else { at }, parent.unwrap_or_default());
            let second = second.map(|lines| lines + "AttachParent=\"StaticMeshComponent0\"");
            let mut parts = vec![("StaticMeshComponent", "StaticMeshComponent0", &*root)];
            parts.extend(second.as_deref().map(|lines| ("StaticMeshComponent", "Extra", lines)));
            actor("StaticMeshActor", &header, &parts, "")
        });
        actors.collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn our_output_parses_back_to_the_same_world_transforms(
        actors in level(),
        originals in select(vec!["keep", "remove"]),
        more in select(vec!["", "--actor-per volume", "--pivot origin --min-count 1", "--max-count 3"]),
    ) {
        let (folder, arguments) = (with(&actors), format!("--originals {originals} {more}"));
        folder.report(&format!("merge level.t3d -o out.t3d {arguments}"));
        assert_draws_the_same(&folder, "level.t3d", "out.t3d");
        folder.report(&format!("merge out.t3d -o again.t3d {arguments}"));
        assert_draws_the_same(&folder, "level.t3d", "again.t3d");
        prop_assert!(text(&folder, "again.t3d") == text(&folder, "out.t3d"));
        folder.report("unmerge out.t3d -o back.t3d");
        assert_draws_the_same(&folder, "level.t3d", "back.t3d");
        if originals == "keep" {
            prop_assert_eq!(text(&folder, "back.t3d"), text(&folder, "level.t3d"));
        }
    }
}
