//! Cameras, culling, levels of detail, picking and the debug passes.

use std::sync::Arc;

use levelwright_geom::{
    Bounds,
    camera::{Axes, Camera, Rotator},
};
use levelwright_render::{glam::*, *};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::fixture::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn framing_shows_everything_and_fills_the_picture(
        corners in prop::collection::vec(prop::array::uniform3(-50.0..50.0), 4..12),
        forward in prop_oneof![Just([0.0, -1.0, 0.0]), prop::array::uniform3(-1.0..1.0)],
        fov in prop::option::of(20.0..60.0),
        size in prop::array::uniform2(400..800u32),
    ) {
        let points = Vec::from_iter(corners.into_iter().map(|at| DVec3::from(at) + 1e6));
        let subjects = Vec::from_iter(points.iter().map(|&at| Bounds::at(at).grown(5.0)));
        let view = View::framing(&subjects, forward.into(), DVec3::Y, fov, size);
        let mut furthest = 0f64;
        for (point, bits) in points.into_iter().flat_map(|at| (0..8).map(move |bits| (at, bits))) {
            let corner = point + DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -5.0 } else { 5.0 }));
            prop_assert!(view.frustum().contains(corner));
            furthest = furthest.max(view.screen().normalised(corner).unwrap().truncate().abs().max_element());
        }
        prop_assert!((0.85..0.95).contains(&furthest), "{furthest}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_unreal_camera_sees_a_point_where_it_projects_it() {
    let (location, rotation) = (DVec3::new(1500.0, 6000.0, 900.0), Rotator::new(-5.0, -80.0, 25.0));
    let camera = Camera { location, rotation, lens: Lens::perspective(100.0), aspect: 1.0 };
    let view = View::of_camera(&camera, Axes::Gltf, [SIDE; 2]);
    let speck = Object::new(squares(&[RED]).into(), DAffine3::from_scale(DVec3::splat(0.2)));
    let shot = Shot::with(&Scene::of(vec![speck]), &view, &crisp());
    let pixel = camera.screen(view.screen().rect()).pixel(DVec3::ZERO).unwrap();
    assert_eq!(shot.at(pixel.x as i32 - 64, 63 - pixel.y as i32), RED);
    assert!(shot.count(RED) < 40 && pixel.distance(DVec2::splat(64.0)) > 15.0);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn every_pass_takes_the_same_level_of_detail() {
    let mut mesh = squares(&[RED]);
    mesh.materials.push(flat(GREEN));
    let coarse = Lod {
        sections: vec![Section { material: 1, enabled: true }; 2],
        ..Lod::new(squares(&[RED; 2]).lods[0].shape.clone())
    };
    mesh.lods = vec![
        Lod { min_coverage: 0.03, ..mesh.lods[0].clone() },
        Lod { min_coverage: 0.005, ..coarse },
    ];
    mesh.passes.push(Pass::outline(Outline::hull(Width::Pixels(1.0)), linear_from_srgb(WHITE)));
    let scene = Scene::of(vec![at(mesh, [0.0; 3])]);
    // Its sphere covers 0.038 of the picture, then 0.0096, then 0.0024.
    let seen = [64.0, 128.0, 256.0].map(|distance| {
        let shot = Shot::with(&scene, &from(distance), &crisp());
        [RED, GREEN, WHITE].map(|color| shot.count(color))
    });
    assert_eq!(seen, [[400, 0, 84], [0, 200, 88], [0; 3]]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_is_out_of_view_or_too_far_is_culled() {
    let places = [[0.0, 0.0, 0.0], [0.0, 90.0, -200.0], [500.0, 0.0, 0.0], [0.0, 0.0, 99.0]];
    let instances = Some(places.map(|at| Affine3A::from_translation(at.into())).into());
    let object = Object { instances, ..at(squares(&[RED]), [0.0; 3]) };
    let drawn = |own, overall| {
        let scene = Scene::of(vec![Object { max_distance: own, ..object.clone() }]);
        Shot::with(&scene, &from(64.0), &Settings { max_distance: overall, ..crisp() })
            .0
            .stats
            .copies
    };
    assert_eq!(
        [drawn(1e9, 1e9), drawn(100.0, 1e9), drawn(1e9, 100.0), drawn(9.0, 1e9)],
        [2, 1, 1, 0]
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn depth_and_place_hold_far_from_the_camera_and_the_origin() {
    let out = DVec3::splat(1e9);
    let wall = |color, depth: f64| {
        let transform = DAffine3::from_translation(out - DVec3::Z * depth)
            * DAffine3::from_scale(DVec3::splat(1e5 / 64.0));
        Object::new(squares(&[color]).into(), transform)
    };
    let view = View::looking(out, DVec3::NEG_Z, DVec3::Y, from(0.0).lens, [SIDE; 2]);
    let scene = Scene::of(vec![wall(GREEN, 1e5), wall(RED, 1e5 + 0.1)]);
    assert_eq!(Shot::with(&scene, &view, &crisp()).count(GREEN), 400);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_id_pass_names_the_nearest_object_and_instance() {
    let mesh = Arc::new(squares(&[RED]));
    let row =
        (0..70_000).map(|at| Affine3A::from_translation(Vec3::X * 25.0 * (at - 69_998) as f32));
    let scene = Scene::of(vec![
        Object { instances: Some(row.collect()), ..at(mesh.clone(), [0.0; 3]) },
        at(mesh, [-25.0, 5.0, 1.0]),
    ]);
    let ids = renderer().ids(&scene, &front(), &crisp(), &mut []).unwrap();
    let picks = [[64, 64], [89, 64], [39, 64], [39, 72], [64, 5], [192, 63]]
        .map(|pixel| ids.at(pixel).map(|it| (it.object, it.instance)));
    assert_eq!(
        picks,
        [Some((0, 69_998)), Some((0, 69_999)), Some((1, 0)), Some((0, 69_997)), None, None]
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn each_debug_pass_draws_its_own_lines() {
    let ball = Form::Round { radii: [20.0; 2], height: 0.0, has_round_ends: true };
    let scene = Scene {
        colliders: vec![Collider {
            transform: DAffine3::from_translation(DVec3::X * 40.0),
            form: ball,
        }],
        bones: vec![[DVec3::new(-40.0, -30.0, 0.0), DVec3::new(-40.0, 30.0, 0.0)]],
        ..Scene::of(vec![at(squares(&[WHITE]), [0.25, 0.25, 0.0])])
    };
    let plain = Shot::with(&scene, &front(), &crisp());
    let off = DebugPasses::default();
    for (debug, expected) in [
        (DebugPasses { bounds: true, ..off }, [-10, 10]),
        (DebugPasses { collision: true, ..off }, [20, 60]),
        (DebugPasses { skeleton: true, ..off }, [-45, -35]),
    ] {
        let shot = Shot::with(&scene, &front(), &Settings { debug, ..crisp() });
        let changed = Vec::from_iter(
            (-64..64).filter(|&x| (-64..64).any(|y| shot.at(x, y) != plain.at(x, y))),
        );
        let ends = [changed[0], changed[changed.len() - 1]];
        assert!(
            ends.iter().zip(expected).all(|(end, wanted)| end.abs_diff(wanted) <= 1),
            "{debug:?}: {ends:?}"
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn only_what_is_off_the_screen_gets_an_arrow() {
    let pointer =
        |target: [f64; 3], color| Pointer { target: target.into(), color: linear_from_srgb(color) };
    let pointers = vec![
        pointer([900.0, 0.0, 200.0], RED),
        pointer([0.0, 900.0, 0.0], GREEN),
        pointer([0.0; 3], BLUE),
    ];
    for view in [front(), from(64.0)] {
        let shot =
            Shot::with(&Scene { pointers: pointers.clone(), ..Scene::default() }, &view, &crisp());
        assert_eq!((shot.at(48, 0), shot.at(0, 48), shot.count(BLUE)), (RED, GREEN, 0));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_that_cannot_be_is_refused() {
    let refusal =
        |view| renderer().picture(&Scene::default(), &view, &crisp(), &mut []).unwrap_err();
    assert!(matches!(refusal(View { size: [0, 9], ..front() }), Error::Invalid(_)));
    assert!(matches!(refusal(View { size: [1 << 20, 1], ..front() }), Error::TooLarge { .. }));
    assert!(matches!(refusal(from(f64::NAN)), Error::Invalid(_)));
}
