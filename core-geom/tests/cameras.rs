//! Cameras against Unreal's captured numbers, glam's own matrices, and themselves.

use levelwright_geom::{
    Bounds,
    camera::{
        Arrow, Axes, Camera, Frustum, Lens, Plane, Rotator, Side, ViewRect, bearing_degrees,
        projection::{self, Depth},
    },
    glam::{DAffine3, DMat3, DMat4, DQuat, DVec2, DVec3},
    strategies::{camera, rotator, vector},
};
use proptest::{prelude::*, test_runner::RngSeed};

const ALL_AXES: [Axes; 4] = [Axes::Unreal, Axes::Gltf, Axes::Godot, Axes::Blender];
const HD: ViewRect = ViewRect { min: DVec2::ZERO, size: DVec2::new(1920.0, 1080.0) };

fn ahead(lens: Lens) -> Camera {
    Camera { location: DVec3::ZERO, rotation: Rotator::ZERO, lens, aspect: 16.0 / 9.0 }
}

/// Microsoft's AirSim, issues 5044 and 2321: Unreal 4.27 at 1920x1080, in single precision.
#[test]
fn the_projection_matches_a_capture() {
    let [x, y, z, w] = ahead(Lens::perspective(89.9036)).projection().to_cols_array_2d();
    assert!((x[0] - 1.001_683_473_587_036).abs() < 1e-6, "{x:?}");
    assert!((y[1] - 1.780_770_659_446_716).abs() < 2e-6, "{y:?}");
    assert_eq!((&x[1..], y[0], &y[2..]), (&[0.0; 3][..], 0.0, &[0.0; 2][..]));
    assert_eq!((z, w), ([0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 10.0, 0.0]));
}

#[test]
fn yaw_matches_the_bounds_that_the_editor_exported() {
    for (location, yaw, local, world) in [
        ([1460.0, -900.0, 0.0], 90.0, [199.999992, 0.0, 149.999992], [1460.0, -700.000008]),
        (
            [10980.0, 800.0, 0.0],
            -90.000001,
            [149.999992, 0.0, 149.999992],
            [10979.999997, 650.000008],
        ),
    ] {
        let placed =
            Rotator::new(0.0, yaw, 0.0).to_matrix() * DVec3::from(local) + DVec3::from(location);
        assert!(placed.abs_diff_eq(DVec2::from(world).extend(149.999992), 1e-6), "{placed}");
    }
}

#[test]
fn a_rotator_has_the_reference_quaternion() {
    let expected = DQuat::from_xyzw(-0.2392983377, -0.1276794407, 0.1448781254, 0.9515485246);
    assert!(Rotator::new(10.0, 20.0, 30.0).to_quat().abs_diff_eq(expected, 1e-9));
    assert!(Rotator::new(90.0, 0.0, 0.0).to_matrix().x_axis.abs_diff_eq(DVec3::Z, 1e-12));
    assert_eq!(Rotator::new(270.5, -182.0, 180.0).normalized(), Rotator::new(-89.5, 178.0, 180.0));
}

#[test]
fn each_form_of_projection_has_its_elements() {
    let (half, size) = (45f64.to_radians(), [2.0, 1.0]);
    let depth_of = |matrix: DMat4| [matrix.z_axis.z, matrix.w_axis.z];
    let finite = |depth| depth_of(projection::perspective(half, size, 10.0, 110.0, depth));
    let infinite = |depth| depth_of(projection::perspective_infinite(half, size, 10.0, depth));
    assert_eq!((finite(Depth::Standard), finite(Depth::Reversed)), ([1.1, -11.0], [-0.1, 11.0]));
    assert_eq!((infinite(Depth::Standard), infinite(Depth::Reversed)), ([1.0, -10.0], [0.0, 10.0]));
    let ortho = |depth| projection::orthographic([4.0, 2.0], 0.25, -1.0, depth);
    assert_eq!(depth_of(ortho(Depth::Standard)), [0.25, -0.25]);
    assert_eq!(
        ortho(Depth::Reversed).to_cols_array_2d(),
        [
            [0.25, 0.0, 0.0, 0.0],
            [0.0, 0.5, 0.0, 0.0],
            [0.0, 0.0, -0.25, 0.0],
            [0.0, 0.0, 1.25, 1.0]
        ]
    );
    let two = projection::perspective_two_axes(
        [half, 0.5f64.atan()],
        [3.0, 5.0],
        1.0,
        1.0,
        Depth::Reversed,
    );
    assert!((two.x_axis.x - 3.0).abs() < 1e-12 && (two.y_axis.y - 10.0).abs() < 1e-12);
}

#[test]
fn the_field_of_view_is_clamped() {
    let projection = |fov| ahead(Lens::perspective(fov)).projection();
    for senseless in [0.0, -5.0, f64::NAN] {
        assert_eq!(projection(senseless), projection(0.001));
    }
    assert!(projection(400.0).x_axis.x > 0.0);
}

#[test]
fn a_plane_keeps_w_on_the_other_side_of_the_equation() {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y].map(|corner| corner + DVec3::Z * 5.0);
    let plane = Plane::try_from_points(corners).unwrap();
    assert_eq!(plane, Plane { normal: DVec3::Z, w: 5.0 });
    let sides = [7.0, 5.05, 1.0].map(|height| plane.side(DVec3::Z * height, 0.1));
    assert_eq!(sides, [Side::Front, Side::On, Side::Back]);
    assert_eq!(plane.flipped().distance(DVec3::ZERO), 5.0);
    assert_eq!(Plane::try_from_points([DVec3::ZERO, DVec3::X, DVec3::X * 2.0]), None);
}

#[test]
fn a_constrained_picture_has_bars() {
    let screen = Camera { aspect: 1.0, ..ahead(Lens::perspective(90.0)) }.screen(HD);
    assert_eq!(screen.rect(), ViewRect { min: DVec2::new(420.0, 0.0), size: DVec2::splat(1080.0) });
    let corner = screen.pixel(DVec3::new(100.0, 100.0, 100.0)).unwrap();
    assert!(corner.abs_diff_eq(DVec2::new(1500.0, 0.0), 1e-9));
    assert_eq!(HD.constrained(2.0).min, DVec2::new(0.0, 60.0));
}

#[test]
fn a_bearing_is_right_positive_from_the_player_at_any_pitch() {
    let player = DVec3::new(100.0, 100.0, 0.0);
    for pitch in [0.0, 45.0, 90.0, -90.0, 270.0] {
        let view = Rotator::new(pitch, 90.0, 20.0);
        let targets = [DVec3::Y, DVec3::NEG_X, DVec3::X + DVec3::Y, DVec3::NEG_Y, DVec3::Z];
        let bearings = targets.map(|target| bearing_degrees(view, player, player + target).round());
        assert_eq!(bearings, [0.0, 90.0, -45.0, 180.0, 0.0], "pitch {pitch}");
    }
    assert_eq!(bearing_degrees(Rotator::new(180.0, 0.0, 0.0), DVec3::ZERO, DVec3::NEG_X), 0.0);
    let down = Rotator::from_quat(Rotator::new(-90.0, 90.0, 0.0).to_quat());
    assert!(bearing_degrees(down, DVec3::ZERO, DVec3::Y).abs() < 1e-6);
}

#[test]
fn arrows_sit_on_the_edge() {
    let places =
        [0.0, 90.0, 180.0, -45.0].map(|b| Arrow::for_bearing(b, HD, 40.0).position.round());
    assert_eq!(
        places.map(Into::<[f64; 2]>::into),
        [[960.0, 40.0], [1880.0, 540.0], [960.0, 1040.0], [460.0, 40.0]]
    );
    let screen = ahead(Lens::perspective(90.0)).screen(HD);
    let towards =
        |target: [f64; 3]| screen.arrow_to(target.into(), 0.0).map(|arrow| arrow.direction);
    assert_eq!(towards([100.0, 10.0, 0.0]), None);
    assert_eq!(towards([-100.0, 10.0, 0.0]), Some(DVec2::X));
    assert_eq!(towards([100.0, 0.0, 900.0]), Some(DVec2::NEG_Y));
    assert_eq!(towards([-100.0, 0.0, 0.0]), Some(DVec2::Y));
}

#[test]
fn other_tools_have_their_axes() {
    let point = DVec3::new(100.0, 200.0, 300.0);
    assert_eq!(Axes::Unreal.point_to(Axes::Godot, point), DVec3::new(1.0, 3.0, 2.0));
    assert_eq!(Axes::Unreal.point_to(Axes::Blender, point), DVec3::new(1.0, -2.0, 3.0));
    assert_eq!(Axes::Blender.point_to(Axes::Gltf, point), DVec3::new(100.0, 300.0, -200.0));
    let lens = Lens::perspective(90.0);
    let unturned = |axes| Camera::from_node(axes, &DAffine3::IDENTITY, lens, 1.0).rotation;
    assert_eq!(unturned(Axes::Gltf), Rotator::new(0.0, -90.0, 0.0));
    assert_eq!(unturned(Axes::Blender).pitch, -90.0);
    assert!((Lens::vertical_fov(90.0, 16.0 / 9.0) - 58.7155).abs() < 1e-4);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn rotators_survive_matrices_and_quaternions(rotator in rotator()) {
        let matrix = rotator.to_matrix();
        prop_assert!(DMat3::from_quat(rotator.to_quat()).abs_diff_eq(matrix, 1e-12));
        for back in [Rotator::from_matrix(&(matrix * 3.0)), Rotator::from_quat(rotator.to_quat())] {
            prop_assert!(back.to_matrix().abs_diff_eq(matrix, 1e-7), "{back:?}");
        }
    }

    #[test]
    fn a_pixel_shows_what_projects_to_it(camera in camera(), at in vector(1500.0), distance in 1.0..2e3) {
        let (screen, pixel) = (camera.screen(HD), at.truncate());
        let line = screen.sight_line(pixel).unwrap();
        let point = line.origin + line.direction * distance;
        prop_assert!(screen.pixel(point).unwrap().abs_diff_eq(pixel, 1e-3));
        let behind = camera.location - camera.rotation.to_matrix().x_axis * distance;
        let mut batch = Vec::new();
        screen.pixels(&[point, behind], &mut batch);
        prop_assert_eq!(batch, [screen.pixel(point), None]);
    }

    #[test]
    fn depth_keeps_its_order(near in 0.1..50.0, span in 1.0..1e5, a in 0.0..0.5, b in 0.001..0.5) {
        for (depth, sign) in [(Depth::Standard, 1.0), (Depth::Reversed, -1.0)] {
            for matrix in [
                projection::perspective(0.7, [2.0, 1.0], near, near + span, depth),
                projection::perspective_infinite(0.7, [2.0, 1.0], near, depth),
                projection::orthographic([2.0, 1.0], 1.0 / span, -near, depth),
            ] {
                let at = |share: f64| matrix.project_point3(DVec3::Z * (near + span * share)).z;
                prop_assert!((at(0.0) - (1.0 - sign) / 2.0).abs() < 1e-9);
                prop_assert!((at(a + b) - at(a)) * sign > 0.0);
                prop_assert!((-1e-9..=1.0 + 1e-9).contains(&at(1.0)));
            }
        }
    }

    #[test]
    fn the_frustum_holds_what_projects_inside(camera in camera(), offset in vector(4e3), reach in vector(500.0)) {
        let point = camera.location + offset;
        let at = camera.screen(HD).normalised(point);
        let is_inside = at.is_some_and(|at| at.abs().max_element() <= 1.0 && at.z >= 0.0);
        let frustum = Frustum::new(&camera.view_projection());
        prop_assert_eq!(frustum.contains(point), is_inside);
        let bounds = Bounds::at(point).union(Bounds::at(point + reach));
        prop_assert!(!is_inside || frustum.may_see_bounds(&bounds));
        prop_assert!(!is_inside || frustum.may_see_sphere(point + reach, reach.length()));
        let behind = camera.location - camera.rotation.to_matrix().x_axis * 1e3;
        prop_assert!(!frustum.may_see_bounds(&Bounds::at(behind).grown(400.0)));
    }

    #[test]
    fn a_converted_camera_sees_the_same(camera in camera(), offset in vector(4e3), axes in 1..4usize) {
        let (axes, point) = (ALL_AXES[axes], camera.location + offset);
        let (node, lens) = camera.to_node(axes);
        let local = node.inverse().transform_point3(Axes::Unreal.point_to(axes, point));
        let seen = DVec3::new(local.x, local.y, -local.z) * 100.0;
        prop_assert!(seen.abs_diff_eq(camera.view().transform_point3(point), 1e-6));
        prop_assert!(node.matrix3.determinant() > 0.0);
        let back = Camera::from_node(axes, &node, lens, camera.aspect);
        prop_assert!(back.view().matrix3.abs_diff_eq(camera.view().matrix3, 1e-7));
        prop_assert!(back.projection().abs_diff_eq(camera.projection(), 1e-9));
    }

    #[test]
    fn conversions_commute_with_transforms(turn in rotator(), at in vector(1e3), point in vector(1e3), from in 0..4usize, to in 0..4usize) {
        let (from, to, turn) = (ALL_AXES[from], ALL_AXES[to], turn.to_quat());
        let transform = DAffine3::from_rotation_translation(turn, at);
        let converted = from.transform_to(to, &transform);
        let moved = converted.transform_point3(from.point_to(to, point));
        prop_assert!(moved.abs_diff_eq(from.point_to(to, transform.transform_point3(point)), 1e-6));
        prop_assert!(DMat3::from_quat(from.rotation_to(to, turn)).abs_diff_eq(converted.matrix3, 1e-9));
    }
}
