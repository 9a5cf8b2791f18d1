//! The planner on an engine's own components.

use levelwright_merge::{
    Bounds, Component, Difference, Grouping, Originals, Pivot, Plan, Reason, Scene, Settings,
    SettingsError, Volume, compare,
    glam::{DAffine3, DVec3},
    plan, strategies,
};
use proptest::{prelude::*, test_runner::RngSeed};

type Prop = Component<'static, u8>;

fn at(x: f64, y: f64, z: f64) -> Prop {
    Component::new("Rock", 0, DAffine3::from_translation(DVec3::new(x, y, z)))
}

fn planned(props: &[Prop], settings: Settings) -> Plan {
    plan(props, &settings).unwrap()
}

fn members(plan: &Plan) -> Vec<Vec<u32>> {
    let sources = plan
        .batches
        .iter()
        .map(|batch| batch.sources.iter().map(|source| source.component).collect());
    sources.collect()
}

#[test]
fn every_part_of_the_key_keeps_components_apart() {
    let changes: [fn(&mut Prop); 8] = [
        |prop| prop.likeness.level = 1,
        |prop| prop.likeness.frame = 1,
        |prop| prop.likeness.mesh = 1,
        |prop| prop.likeness.materials = 1,
        |prop| prop.likeness.collision_profile = 1,
        |prop| prop.likeness.collision_mode = 1,
        |prop| prop.likeness.traits = 1,
        |prop| prop.transform.matrix3.z_axis.z = -1.0,
    ];
    for change in changes {
        let mut props = [0.0, 1.0, 2.0, 3.0].map(|x| at(x, 0.0, 0.0));
        props.iter_mut().skip(1).step_by(2).for_each(change);
        let plan = planned(&props, Settings::default());
        assert_eq!(members(&plan), [[0, 2], [1, 3]]);
        assert_eq!(
            [&plan.batches[0].name, &plan.batches[1].name],
            ["Rock_merged", "Rock_merged_2"]
        );
    }
}

#[test]
fn the_pivot_is_the_mean_at_the_first_height_cut_toward_zero() {
    let props = [at(-1.0, f64::from(0.29_f32), 1.0), at(-2.019, 7.0, 2.019)];
    let pivot = |settings| planned(&props, settings).batches[0].pivot.to_array();
    assert_eq!(pivot(Settings::default()), [-1.5, 0.29, 1.5]);
    assert_eq!(pivot(Settings { pivot: Pivot::Centre, ..Settings::default() }), [-1.5, 3.64, 1.5]);
    assert_eq!(pivot(Settings { pivot: Pivot::Origin, ..Settings::default() }), [0.0; 3]);
    assert_eq!(
        pivot(Settings { up: DVec3::Z, metre: 100.0, ..Settings::default() }),
        [-1.0, 3.0, 1.0]
    );
}

#[test]
fn a_name_that_is_taken_gets_a_number() {
    let other = |label| Prop { label, obstacle: Some(Reason::Excluded), ..at(0.0, 0.0, 0.0) };
    let props =
        [at(0.0, 0.0, 0.0), at(1.0, 0.0, 0.0), other("Rock_merged"), other("Rock_merged_2")];
    assert_eq!(planned(&props, Settings::default()).batches[0].name, "Rock_merged_3");
}

#[test]
fn each_setting_has_its_reason() {
    let mut sheared = at(0.0, 0.0, 0.0);
    sheared.transform.matrix3.x_axis.y = 0.1;
    let painted = Prop { is_painted: true, ..at(0.0, 0.0, 0.0) };
    let props =
        [sheared, painted, Prop { actor_class: "Batch", ..at(0.0, 0.0, 0.0) }, at(0.0, 0.0, 0.0)];
    let strict =
        planned(&props, Settings { actor_class: Some("Batch".into()), ..Settings::default() });
    let reasons = Vec::from_iter(strict.skipped.into_iter().map(|skipped| skipped.reason));
    assert_eq!(reasons, [Reason::Sheared, Reason::Painted, Reason::OfBatchClass, Reason::TooFew]);
    let lenient = Settings { holds_shear: true, skip_painted: false, ..Settings::default() };
    assert_eq!(members(&planned(&props, lenient)), [[0, 1, 2, 3]]);
    assert_eq!(
        members(&planned(&props[3..], Settings { min_count: 1, ..Settings::default() })),
        [[0]]
    );
}

#[test]
fn senseless_settings_are_refused() {
    let error = |settings| plan::<[Prop]>(&[], &settings).unwrap_err();
    assert_eq!(error(Settings { min_count: 0, ..Settings::default() }), SettingsError::MinCount);
    assert_eq!(
        error(Settings { max_count: Some(1), ..Settings::default() }),
        SettingsError::MaxCount
    );
    assert_eq!(
        error(Settings { max_extent: Some(f64::NAN), ..Settings::default() }),
        SettingsError::MaxExtent
    );
    let foliage = Some("InstancedFoliageActor".into());
    assert_eq!(
        error(Settings { actor_class: foliage, ..Settings::default() }),
        SettingsError::FoliageClass
    );
    assert_eq!(Settings { can_hide: true, ..Settings::default() }.originals(), Originals::Keep);
    assert_eq!(Settings::default().originals(), Originals::Remove);
}

#[test]
fn a_component_goes_to_the_first_volume_that_takes_it() {
    let volume = |from: f64, to: f64, includes_overlapping| Volume {
        bounds: Bounds { min: DVec3::new(from, -9.0, -9.0), max: DVec3::new(to, 9.0, 9.0) },
        includes_overlapping,
    };
    let mut props = [1.0, 2.0, 9.8, 19.0, 20.2, 30.0, 31.0, 3.0, 4.0].map(|x| at(x, 0.0, 0.0));
    props[7..].iter_mut().for_each(|prop| prop.likeness.mesh = 1);
    let volumes = vec![volume(0.0, 10.0, false), volume(0.0, 20.0, true)];
    let plan =
        planned(&props, Settings { volumes, grouping: Grouping::Volume, ..Settings::default() });
    assert_eq!(members(&plan), [&[0, 1][..], &[2, 3, 4], &[5, 6], &[7, 8]]);
    assert_eq!(
        Vec::from_iter(plan.batches.iter().map(|batch| batch.volume)),
        [Some(0), Some(1), None, Some(0)]
    );
    assert_eq!(
        Vec::from_iter(plan.actors.iter().map(|actor| &actor.batches[..])),
        [&[0, 3][..], &[1], &[2]]
    );
    assert_eq!(plan.actors[0].pivot.x, 2.5);
}

#[test]
fn an_actor_goes_only_if_all_that_it_carries_was_merged() {
    let mut props = [0, 1, 1, 2, 2, 3].map(|actor| Prop { actor, ..at(0.0, 0.0, 0.0) });
    props[4].likeness.mesh = 1;
    assert_eq!(
        planned(&props, Settings::default()).spent_actors(&props[..], |actor| actor == 3),
        [0, 1]
    );
}

#[test]
fn far_clusters_are_split_by_default_and_near_ones_are_not() {
    let batches = |gap: f64| {
        let props = Vec::from_iter(
            (0..200).map(|n| at(f64::from(n % 2) * gap + f64::from(n) / 10.0, 0.0, 0.0)),
        );
        planned(&props, Settings::default()).batches.len()
    };
    assert_eq!([batches(200.0), batches(400.0), batches(1e9)], [1, 2, 2]);
}

#[test]
fn a_batch_that_draws_something_else_is_caught() {
    let props = [at(1.0, 0.0, 0.0), at(3.0, 0.0, 0.0)];
    let batch = &planned(&props, Settings::default()).batches[0];
    let outcome = |instances: &[DAffine3]| {
        compare(&props[..], batch, &batch.transform(), instances.iter().copied(), 1.0)
    };
    let [first, second] = [-1.0, 1.0].map(|x| DAffine3::from_translation(DVec3::X * x));
    assert_eq!(outcome(&[first, second]), Ok(()));
    assert_eq!(outcome(&[first]), Err(Difference::Count { before: 2, after: 1 }));
    assert_eq!(outcome(&[first, second, second]), Err(Difference::Count { before: 2, after: 3 }));
    assert_eq!(
        outcome(&[first, second * DAffine3::from_rotation_y(0.01)]),
        Err(Difference::Moved(1))
    );
    assert_eq!(
        outcome(&[first * DAffine3::from_scale(-DVec3::ONE), second]),
        Err(Difference::InsideOut(0))
    );
}

/// Components, some of which are batches with these instances.
#[derive(Debug)]
struct Level(Vec<(Prop, Vec<DAffine3>)>);

impl Scene for Level {
    type Traits = u8;

    fn count(&self) -> u32 {
        self.0.len() as u32
    }

    fn component(&self, number: u32) -> Option<Component<'_, u8>> {
        let (prop, instances) = &self.0[number as usize];
        Some(Component {
            slots: Some(instances.len() as u32).filter(|&slots| slots > 0),
            ..prop.clone()
        })
    }

    fn instance(&self, number: u32, slot: u32) -> Option<DAffine3> {
        self.0[number as usize].1.get(slot as usize).copied()
    }
}

impl Level {
    fn placed(&self, batch: &levelwright_merge::Batch) -> Vec<DAffine3> {
        let each = batch.sources.iter().flat_map(|source| {
            match (&self.0[source.component as usize], source.instance) {
                ((prop, instances), _) if instances.is_empty() => vec![prop.transform],
                ((_, instances), None) => instances.clone(),
                ((_, instances), Some(slot)) => vec![instances[slot as usize]],
            }
        });
        each.collect()
    }

    fn after(&self, plan: &Plan) -> Self {
        let batches = plan.batches.iter().map(|batch| {
            (
                Prop {
                    transform: batch.transform(),
                    ..self.0[batch.sources[0].component as usize].0.clone()
                },
                self.placed(batch),
            )
        });
        Self(
            plan.skipped
                .iter()
                .map(|skipped| self.0[skipped.component as usize].clone())
                .chain(batches)
                .collect(),
        )
    }

    fn meshes(&self) -> usize {
        self.0.iter().map(|(_, instances)| instances.len().max(1)).sum()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn plans_lose_nothing_keep_their_limits_and_settle(
        level in strategies::components().prop_map(Level), min_count in 1..4_u32, max_count in prop::option::of(4..40_u32),
        max_extent in prop::option::of(prop::sample::select(&[32.0, 64.0, 128.0, 500.0][..])),
    ) {
        let settings = Settings { min_count, max_count, max_extent, ..Settings::default() };
        let first = plan(&level, &settings).unwrap();
        let mut seen = Vec::from_iter(first.batches.iter().flat_map(|batch| &batch.sources).map(|source| (source.component, source.instance)));
        seen.extend(first.skipped.iter().map(|skipped| (skipped.component, None)));
        prop_assert_eq!(std::collections::BTreeSet::from_iter(&seen).len(), seen.len());
        prop_assert_eq!(level.after(&first).meshes(), level.meshes());

        for batch in &first.batches {
            let (frame, placed) = (batch.transform(), level.placed(batch));
            prop_assert_eq!(compare(&level, batch, &frame, placed.iter().map(|&own| frame.inverse() * own), 1.0), Ok(()));
            let spread: Bounds = placed.iter().map(|own| Bounds::at(own.translation)).collect();
            prop_assert!(max_count.is_none_or(|most| batch.instances <= most));
            prop_assert!(max_extent.is_none_or(|most| spread.size().max_element() <= most * 1.001));
        }
        prop_assert_eq!(plan(&level.after(&first), &settings).unwrap().batches, []);
    }
}
