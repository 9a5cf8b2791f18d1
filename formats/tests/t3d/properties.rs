use glam::{DAffine3, DQuat, DVec3};
use levelwright_formats::strategies::jumbled;
use levelwright_world::{Edit, Transform};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

use crate::fixture::*;

/// Saves after an edit and its undoing, so that the text is compared and not merely passed on.
fn assert_identity(bytes: &[u8]) {
    let Ok(mut level) = Level::open(bytes) else { return };
    for id in Vec::from_iter(level.world.placed()) {
        let undo = level.world.apply(level.shift(id, DVec3::X)).unwrap().inverse;
        level.world.apply(undo).unwrap();
    }
    assert!(level.saved() == bytes);
    level.files.spans(levelwright_world::LevelId(0));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn parsing_and_saving_generated_text_is_the_identity(text in jumbled(YARD), encoding: Index) {
        assert_identity(encoding.get::<Vec<u8>>(&encodings(&format!("Begin Map\n{text}"))));
    }

    #[test]
    fn parsing_and_saving_text_that_is_cut_short_is_the_identity(end: Index, encoding: Index) {
        let all = encodings(YARD);
        let whole = encoding.get(&all);
        let bytes = &whole[..300 + end.index(whole.len() - 330)];
        prop_assert!(!Level::open(bytes).unwrap().flaws().is_empty());
        assert_identity(bytes);
    }

    #[test]
    fn a_saved_move_parses_back_to_the_same_world(
        name in proptest::sample::select(vec![CART, "Barrel", "Shed", "Shed.Sign", "Shed.Posts"]),
        [x, y, z, a, b, c] in proptest::array::uniform6(-3.0..3.0_f64),
    ) {
        let mut level = Level::open(YARD).unwrap();
        let (id, object) = level.find(name);
        let parent = object.parent().map(|it| level.world.transform_of(it.into())).unwrap_or_default();
        let turn = DQuat::from_scaled_axis(DVec3::new(a, b, c));
        let motion = DAffine3::from_rotation_translation(turn, DVec3::new(x, y, z) * 100.0);
        let local = parent.inverse() * motion * level.world.transform_of(id.into());
        level.edit(Edit::SetTransform(id, Transform::Matrix(local)));
        let again = Level::open(level.saved()).unwrap();
        for id in level.world.placed() {
            let [ours, theirs] = [&level, &again].map(|it| it.world.transform_of(id.into()));
            prop_assert!(ours.abs_diff_eq(theirs, 1e-4), "{ours} became {theirs}");
        }
    }
}
