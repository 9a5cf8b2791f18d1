//! Every edit has an inverse, and leaves snapshots alone.

use glam::{DVec3, Vec3};
use levelwright_world::{
    Edit, EditError, History, Instance, Instances, MeshId, Object, ObjectId, Place, Sculpt, World,
    strategies::{SLOTS, edit, world},
};
use proptest::{prelude::*, test_runner::RngSeed};

/// All that can be seen of a world.
fn contents(world: &World) -> impl PartialEq + std::fmt::Debug + use<> {
    let object = |id: ObjectId| {
        let object = world.object(id).unwrap().clone();
        let instances: Vec<_> = object
            .instances
            .iter()
            .flat_map(|all| all.present().map(|slot| (slot, all.get(slot))))
            .collect();
        (id, Object { instances: None, ..object }, instances)
    };
    let mesh = world.mesh(MeshId(0)).unwrap();
    (
        world.placed().map(object).collect::<Vec<_>>(),
        mesh.geometry.as_ref().unwrap().positions.to_vec(),
        mesh.bounds,
    )
}

fn assert_inherits_from_its_lineage(world: &World) {
    for id in (0..world.next_object_id().0).map(ObjectId) {
        let lineage = Vec::from_iter(world.lineage(id));
        let locals = lineage.iter().rev().map(|(_, object)| object.transform.to_affine());
        assert_eq!(world.transform_of(id.into()), locals.reduce(|above, own| above * own).unwrap());
        assert_eq!(world.is_present(id), lineage.iter().all(|&(id, _)| !world.is_removed(id)));
        assert_eq!(world.depth_of(id), lineage.len());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn inverses_lead_back_through_every_snapshot(edits in prop::collection::vec(edit(), 1..20)) {
        let (mut world, mut steps) = (world(), Vec::new());
        for edit in edits {
            let (snapshot, seen) = (world.clone(), contents(&world));
            match world.apply(edit) {
                Ok(applied) => steps.push((applied.inverse, snapshot, seen)),
                Err(_) => prop_assert!(contents(&world) == seen, "a refused edit changed the world"),
            }
            assert_inherits_from_its_lineage(&world);
        }
        for (inverse, snapshot, seen) in steps.into_iter().rev() {
            world.apply(inverse).unwrap();
            prop_assert!(contents(&world) == seen && contents(&snapshot) == seen);
        }
    }

    #[test]
    fn an_index_is_a_rank_among_those_present(kept in prop::collection::btree_set(0..SLOTS, 0..200)) {
        let all = Instances::new(SLOTS, None, None, None);
        let some = all.only(kept.iter().copied());
        prop_assert!(some.present().eq(kept.iter().copied()) && some.count() as usize == kept.len());
        prop_assert!(kept.iter().map(|&slot| some.index_of(slot)).eq(0..some.count()));
        prop_assert_eq!(all.differences(&some).count(), SLOTS as usize - kept.len());
    }
}

#[test]
fn an_edit_reports_the_bounds_before_and_after() {
    let moved = Instance { translation: Vec3::new(7.0, 5.0, 0.0), ..Instance::IDENTITY };
    let dirty = world().apply(Edit::SetInstance(ObjectId(3), 2, moved)).unwrap().dirty;
    assert_eq!((dirty.min, dirty.max), (DVec3::new(2.0, 0.0, 0.0), DVec3::new(8.0, 6.0, 1.0)));
}

#[test]
fn cycles_and_endless_nesting_are_refused() {
    let child_of = |parent| Object::new("", Place::Child(ObjectId(parent)));
    assert!(matches!(
        world().add_objects(vec![child_of(5), child_of(4)]),
        Err(EditError::Cycle(_))
    ));
    assert!(matches!(
        world().add_objects((3..World::MAX_DEPTH as u32).map(child_of).collect()),
        Err(EditError::TooDeep(_))
    ));

    let (mut full, deepest) = (world(), World::MAX_DEPTH as u32 - 1);
    full.add_objects((3..deepest).chain([0]).map(child_of).collect()).unwrap();
    let Object { place, transform, .. } = child_of(deepest);
    let deeper = Edit::Reparent(ObjectId(deepest + 1), place, transform);
    assert!(matches!(full.apply(deeper), Err(EditError::TooDeep(_))));
}

#[test]
fn history_forgets_its_oldest_steps() {
    let mut history = History::default();
    let step = |id| vec![Edit::SetRecordId(ObjectId(id), None)];
    (0..1500).for_each(|id| history.record(step(id)));
    assert_eq!(
        (history.depths(), history.next_undo().as_deref()),
        ((History::MOST_STEPS, 0), Some(&step(1499)[..]))
    );

    let vertices = vec![(0, Vec3::ZERO); History::MOST_BYTES / 16];
    history.record(vec![Edit::Sculpt(Box::new(Sculpt { mesh: MeshId(0), vertices }))]);
    assert_eq!(history.depths(), (1, 0), "the latest step is kept however large");
}
