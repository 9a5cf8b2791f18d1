//! Outlines of open, holed and distant things. The command's tests measure the cube and the Fox.

use levelwright_render::{glam::*, *};

use crate::fixture::*;

fn outlined(mut mesh: Mesh, outline: Outline) -> Mesh {
    mesh.passes.push(Pass::outline(outline, linear_from_srgb(RED)));
    mesh
}

/// Along X, right of the middle.
fn width_of_line(shot: &Shot) -> usize {
    (0..SIDE as i32 / 2).filter(|&x| shot.at(x, 0) == RED).count()
}

fn seen(mesh: &Mesh, view: View) -> Shot {
    Shot::with(&Scene::of(vec![at(mesh.clone(), [0.0; 3])]), &view, &crisp())
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_width_in_units_shrinks_with_distance_and_one_in_pixels_does_not() {
    for (width, expected) in [(Width::Pixels(4.0), [4, 4]), (Width::World(4.0), [8, 2])] {
        let mesh = outlined(squares(&[WHITE]), Outline::hull(width));
        assert_eq!([32.0, 128.0].map(|it| width_of_line(&seen(&mesh, from(it)))), expected);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_depth_offset_outline_fades_and_skips_shallow_steps() {
    let kind = OutlineKind::DepthOffset(3.0);
    let mesh = outlined(
        squares(&[WHITE]),
        Outline { kind, width: Width::Pixels(4.0), fade: Some([64.0, 192.0]) },
    );
    assert_eq!([64.0, 128.0, 200.0].map(|it| width_of_line(&seen(&mesh, from(it)))), [4, 2, 0]);
    assert_eq!(seen(&mesh, from(64.0)).count(WHITE), 400);
    let before_wall = |gap: f64| {
        let wall = DAffine3::from_translation(DVec3::NEG_Z * gap)
            * DAffine3::from_scale(DVec3::splat(5.0));
        let objects = vec![at(mesh.clone(), [0.0; 3]), Object::new(squares(&[BLUE]).into(), wall)];
        width_of_line(&Shot::with(&Scene::of(objects), &from(64.0), &crisp()))
    };
    assert_eq!([before_wall(10.0), before_wall(14.0)], [0, 4]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_leaning_card_is_ringed_and_never_covered() {
    let mut mesh = outlined(squares(&[WHITE]), Outline::hull(Width::Pixels(3.0)));
    mesh.materials[0] = Material { double_sided: true, ..Material::flat(Vec4::ONE) }.into();
    let bare = Mesh { passes: vec![Pass::default()], ..mesh.clone() };
    for degrees in [0.0f64, 50.0, 75.0, 130.0, 180.0, 290.0] {
        let transform = DAffine3::from_rotation_y(degrees.to_radians());
        let [with, without] =
            [&mesh, &bare].map(|it| Shot::of([Object::new(it.clone().into(), transform)]));
        assert_eq!(
            (with.count(WHITE), width_of_line(&with)),
            (without.count(WHITE), 3),
            "{degrees}"
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_masked_leaf_is_outlined_along_its_own_edge() {
    let radius = |x: i32, y: i32| (x as f32 + 0.5).hypot(y as f32 + 0.5);
    let texels = (0..80 * 80)
        .map(|at| [255, 255, 255, if radius(at % 80 - 40, at / 80 - 40) < 20.0 { 255 } else { 0 }]);
    let image = Image::new([80, 80], texels.collect()).unwrap().into();
    let texture =
        Some(Texture { image, sampler: Sampler::default(), transform: Affine2::IDENTITY });
    let mut mesh = outlined(squares(&[WHITE]), Outline::hull(Width::Pixels(4.0)));
    mesh.materials[0] =
        Material { texture, alpha: Alpha::Mask(0.5), ..Material::flat(Vec4::ONE) }.into();
    let scene = Scene::of(vec![Object::new(mesh.into(), DAffine3::from_scale(DVec3::splat(4.0)))]);
    let shot = Shot::with(&scene, &front(), &crisp());
    for (x, y) in (-60..60).flat_map(|x| (-60..60).map(move |y| (x, y))) {
        let expected = match radius(x, y) {
            ..19.0 => WHITE,
            21.0..23.0 => RED,
            25.0.. => BACKGROUND,
            _ => continue,
        };
        assert_eq!(shot.at(x, y), expected, "at {x}, {y}");
    }
    let ids = renderer().ids(&scene, &front(), &crisp(), &mut []).unwrap();
    assert_eq!([ids.at([64, 64]).is_some(), ids.at([94, 94]).is_some()], [true, false]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn instances_are_outlined_even_from_just_off_the_screen() {
    let mesh = outlined(squares(&[WHITE]), Outline::hull(Width::Pixels(4.0)));
    let instances = [-30.0, 0.0, 75.0].map(|x| Affine3A::from_translation(Vec3::X * x));
    let shot = Shot::of([Object { instances: Some(instances.into()), ..at(mesh, [0.0; 3]) }]);
    assert_eq!((shot.count(RED), shot.0.stats.draw_calls), (2 * (28 * 28 - 400) + 3 * 28, 2));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_line_keeps_its_width_into_a_notch() {
    let positions = [(0.0, -40.0), (30.0, 40.0), (0.0, -10.0), (-30.0, 40.0)]
        .map(|(x, y)| Vec3::new(x, y, 0.0));
    let shape = Shape::new(&[Part { positions: &positions, indices: &SQUARE, ..Part::default() }]);
    let mesh = Mesh::new(shape.unwrap().into(), vec![flat(WHITE)]);
    let shot = seen(&outlined(mesh, Outline::hull(Width::Pixels(4.0))), front());
    // Four pixels across an edge of this slope are 7.8 straight up.
    assert!(matches!((-10..10).filter(|&y| shot.at(3, y) == RED).count(), 7 | 8));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_shader_gets_normals_to_displace_along_where_the_mesh_has_none() {
    let mut mesh = squares(&[WHITE]);
    mesh.passes[0].shader =
        Some("fn displace(it: Vertex) -> vec3f { return it.position + it.normal * 32.0; }".into());
    assert_eq!(seen(&mesh, from(64.0)).count(WHITE), 40 * 40);
}
