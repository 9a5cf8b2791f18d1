//! Animation, morphing and skinning.

use std::sync::Arc;

use levelwright_render::{glam::*, *};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::fixture::*;

fn along_x(interpolation: Interpolation, values: &[f32], seconds: f32) -> f32 {
    let values = values.iter().flat_map(|&x| [x, 0.0, 0.0]).collect();
    let channel = Channel::new(0, Property::Translation, interpolation, vec![1.0, 3.0], values);
    let Value::Translation(at) = channel.unwrap().sample(seconds) else { panic!() };
    at.x
}

#[test]
fn keys_are_interpolated_as_gltf_says() {
    let at_each =
        |interpolation, values| [0.0, 1.5, 3.0, 9.0].map(|it| along_x(interpolation, values, it));
    assert_eq!(at_each(Interpolation::Step, &[2.0, 6.0]), [2.0, 2.0, 6.0, 6.0]);
    assert_eq!(at_each(Interpolation::Linear, &[2.0, 6.0]), [2.0, 3.0, 6.0, 6.0]);
    // A Hermite spline gives a cubic back: here t^3, whose slopes at the keys are 3 and 27.
    assert_eq!(
        at_each(Interpolation::Cubic, &[99.0, 1.0, 3.0, 27.0, 27.0, 99.0]),
        [1.0, 3.375, 27.0, 27.0]
    );
}

#[test]
fn a_rotation_takes_the_shorter_arc_at_an_even_speed() {
    let keys = [Quat::IDENTITY, -Quat::from_rotation_z(2.0)].map(|key| key.to_array()).concat();
    let channel = Channel::new(0, Property::Rotation, Interpolation::Linear, vec![0.0, 2.0], keys);
    let clip = Clip { channels: vec![channel.unwrap()], ..Clip::default() };
    let joint = |parent, translation| Joint {
        parent,
        translation,
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
        inverse_bind: Affine3A::from_translation(-translation),
    };
    let arm = Skeleton { joints: vec![joint(None, Vec3::ZERO), joint(Some(0), Vec3::X)] };
    let hand = arm.pose(&clip, clip.looped(4.5)).joints[1].transform_point3(Vec3::X * 2.0);
    assert!(hand.abs_diff_eq(Vec2::from_angle(0.5).extend(0.0) * 2.0, 1e-5), "{hand}");
    assert_eq!([2.0, -0.5].map(|it| clip.looped(it)), [2.0, 1.5]);
}

#[test]
fn data_that_contradicts_itself_is_refused() {
    let channel = |times: &[f32], values| {
        Channel::new(0, Property::Scale, Interpolation::Step, times.into(), vec![0.0; values])
    };
    assert!(
        channel(&[], 0).is_err() && channel(&[1.0, 0.0], 6).is_err() && channel(&[0.0], 4).is_err()
    );
    let sound = Part { positions: &corners(0.0), indices: &SQUARE, ..Part::default() };
    for part in [
        Part { indices: &[0, 1, 4], ..sound.clone() },
        Part { normals: &[Vec3::Z], ..sound.clone() },
        Part { positions: &[Vec3::NAN; 4], ..sound.clone() },
        Part {
            skin: vec![Weights { joints: &[[u32::MAX; 4]; 4], weights: &[[1.0; 4]; 4] }],
            ..sound.clone()
        },
    ] {
        assert!(matches!(Shape::new(&[part]), Err(Error::Invalid(_))));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_vertex_is_morphed_and_then_skinned_by_eight_joints(
        position in prop::array::uniform3(-9f32..9.0),
        shift in prop::array::uniform3(-9f32..9.0),
        weight in -2f32..2.0,
        pulls in prop::array::uniform8((0u32..1000, 0.01f32..1.0)),
    ) {
        let joint = |at: u32| Affine3A::from_rotation_translation(Quat::from_rotation_y(at as f32), Vec3::Y * at as f32 / 100.0);
        let (joints, weights) = (pulls.map(|it| it.0), pulls.map(|it| it.1));
        let sets = joints.as_chunks().0.chunks(1).zip(weights.as_chunks().0.chunks(1));
        let (positions, shifts) = ([position.into()], [shift.into()]);
        let part = Part {
            topology: Topology::Points,
            indices: &[0],
            positions: &positions,
            skin: sets.map(|(joints, weights)| Weights { joints, weights }).collect(),
            morphs: vec![Morph { positions: &shifts, normals: &[] }],
            ..Part::default()
        };
        let posed = Shape::new(&[part]).unwrap().posed(&Pose { joints: (0..1000).map(joint).collect(), weights: vec![weight] });
        let morphed = positions[0] + shifts[0] * weight;
        let pulled: Vec3 = pulls.iter().map(|&(at, weight)| joint(at).transform_point3(morphed) * weight).sum();
        prop_assert!(posed[0].abs_diff_eq(pulled / weights.iter().sum::<f32>(), 1e-3));
    }
}

/// A square on joint 2999, whose morph target doubles its height.
fn character() -> Arc<Mesh> {
    let (positions, taller) = (corners(0.0), corners(0.0).map(|at| at * Vec3::Y));
    let part = Part {
        positions: &positions,
        indices: &SQUARE,
        skin: vec![Weights { joints: &[[2999; 4]; 4], weights: &[[0.25; 4]; 4] }],
        morphs: vec![Morph { positions: &taller, normals: &[] }],
        ..Part::default()
    };
    let mut mesh = Mesh::new(Shape::new(&[part]).unwrap().into(), vec![flat(WHITE)]);
    mesh.passes.push(Pass::outline(Outline::hull(Width::Pixels(2.0)), linear_from_srgb(RED)));
    mesh.into()
}

fn posed(mesh: &Arc<Mesh>, joint: Affine3A, weight: f32) -> Object {
    let pose = Pose { joints: vec![joint; 3000], weights: vec![weight] };
    Object { pose: Some(pose.into()), ..at(mesh.clone(), [0.0; 3]) }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn characters_share_a_mesh_and_hold_their_own_poses() {
    let (mesh, moved) = (character(), |x| Affine3A::from_translation(Vec3::X * x));
    let mirrored = Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let lying = Affine3A::from_rotation_z(std::f32::consts::FRAC_PI_2);
    let scene = Scene::of(vec![
        posed(&mesh, moved(-40.0), 0.0),
        posed(&mesh, lying, 1.0),
        posed(&mesh, moved(40.0) * mirrored, 1.0),
    ]);
    let shot = Shot::with(&scene, &front(), &crisp());
    assert_eq!(
        [(-40, 15), (15, 0), (0, 15), (40, 15)].map(|(x, y)| shot.at(x, y)),
        [BACKGROUND, WHITE, BACKGROUND, WHITE]
    );
    assert_eq!([shot.count(WHITE), shot.count(RED)], [2000, 24 * 24 + 2 * 24 * 44 - 2000]);
    let ids = renderer().ids(&scene, &front(), &crisp(), &mut []).unwrap();
    assert_eq!([24, 64, 104].map(|x| ids.at([x, 64]).unwrap().object), [0, 1, 2]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn neither_draw_calls_nor_deforming_grow_with_what_they_should_not() {
    let mesh = character();
    let crowd = |mesh: &Arc<Mesh>, count: usize| {
        let place = |at: usize| Affine3A::from_translation(Vec3::X * (at % 50) as f32);
        Shot::of(Vec::from_iter((0..count).map(|at| posed(mesh, place(at), 0.5)))).0.stats
    };
    assert_eq!([1, 300, 7].map(|count| crowd(&mesh, count).draw_calls), [2; 3]);
    let mut more = Mesh::clone(&mesh);
    more.passes.push(Pass::with(flat(GREEN)));
    let stats = crowd(&more.into(), 300);
    assert_eq!((stats.draw_calls, stats.deformed_vertices, stats.uploads), (3, 1200, 0));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_character_is_culled_where_it_is_posed() {
    let (mesh, away) = (character(), Vec3::Y * 500.0);
    assert_eq!(Shot::of([posed(&mesh, Affine3A::from_translation(away), 0.0)]).0.stats.copies, 0);
    let reaching = posed(&mesh, Affine3A::from_translation(away), 49.0);
    assert_eq!(Shot::of([reaching]).count(WHITE), 20 * 64);
}
