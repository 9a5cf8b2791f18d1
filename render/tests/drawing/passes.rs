//! Passes, sections and materials.

use std::sync::Arc;

use levelwright_render::{glam::*, *};

use crate::fixture::*;

fn with_pass(colors: &[Rgba], pass: Pass) -> Mesh {
    let mut mesh = squares(colors);
    mesh.passes.push(pass);
    mesh
}

fn shot(mesh: Mesh) -> Shot {
    Shot::of([at(mesh, [0.0; 3])])
}

#[test]
fn materials_in_use_include_extra_passes_and_nothing_that_is_skipped() {
    let mut mesh = with_pass(&[RED, GREEN, BLUE], Pass::with(flat(WHITE)));
    mesh.passes.push(Pass { enabled: false, ..Pass::with(flat([9; 4])) });
    mesh.passes.push(Pass { paint: Paint::Material(None), ..Pass::default() });
    mesh.lods[0].hidden_materials.push(1);
    mesh.lods[0].sections[2].enabled = false;
    let colors = |used: Vec<&Arc<Material>>| {
        Vec::from_iter(used.iter().map(|it| srgb_from_linear(it.color)))
    };
    assert_eq!(colors(mesh.materials_in_use(None)), [RED, WHITE]);
    let overrides = Overrides {
        materials: vec![Some(flat(BLUE))],
        pass_materials: vec![None, None, None, Some(flat(GREEN))],
        ..Overrides::default()
    };
    assert_eq!(colors(mesh.materials_in_use(Some(&overrides))), [BLUE, WHITE, GREEN]);
}

#[test]
fn mip_levels_average_light_and_ignore_the_colour_of_holes() {
    let halved = |texels: [Rgba; 2]| Image::new([2, 1], texels.into()).unwrap().halved().unwrap();
    assert_eq!(halved([WHITE, BACKGROUND]).rgba(), [[188, 188, 188, 255]]);
    assert_near(halved([GREEN, [0; 4]]).rgba()[0], [0, 255, 0, 128]);
    assert!(halved([RED; 2]).halved().is_none());
    assert!(Image::new([2, 2], vec![RED]).is_err());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn passes_are_drawn_in_order_unless_they_are_off_or_have_no_material() {
    let mut mesh = with_pass(&[RED], Pass::with(flat(GREEN)));
    mesh.passes.push(Pass::with(flat(BLUE)));
    assert_eq!(shot(mesh.clone()).count(BLUE), 400);
    mesh.passes[2].enabled = false;
    assert_eq!(shot(mesh.clone()).count(GREEN), 400);
    mesh.passes[1].paint = Paint::Material(None);
    let base = shot(mesh.clone());
    assert_eq!((base.count(RED), base.0.stats.draw_calls), (400, 1));
    // Solid after blended.
    mesh.passes = vec![Pass::with(flat([0, 0, 255, 128])), Pass::default()];
    assert_eq!(shot(mesh).count(RED), 400);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn hidden_and_disabled_sections_are_in_no_pass() {
    let outline = Pass::outline(Outline::hull(Width::Pixels(2.0)), linear_from_srgb(WHITE));
    let mesh = with_pass(&[RED, GREEN], outline);
    let (mut hidden, mut disabled) = (mesh.clone(), mesh);
    hidden.lods[0].hidden_materials.push(1);
    disabled.lods[0].sections[1].enabled = false;
    for shot in [shot(hidden), shot(disabled)] {
        assert_eq!([RED, GREEN, WHITE].map(|color| shot.count(color)), [400, 0, 24 * 24 - 400]);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_section_that_has_the_material_of_a_pass_is_drawn_once() {
    let glass = [255, 255, 255, 100];
    let shot = shot(with_pass(&[glass, BLUE], Pass::with(flat(glass))));
    assert_near(shot.at(0, 0), [100, 100, 100, 255]);
    assert_near(shot.at(30, 0), [100, 100, 255, 255]);
    assert_eq!(shot.0.stats.draw_calls, 3);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_object_overrides_and_highlights_only_itself() {
    let mesh = Arc::new(squares(&[RED, GREEN]));
    let settings = Settings { highlight: Vec4::ONE, ..crisp() };
    for (overrides, expected) in [
        (Overrides { materials: vec![None, Some(flat(BLUE))], ..Default::default() }, [RED, BLUE]),
        (
            Overrides { highlights: vec![Highlight::Section(0)], ..Default::default() },
            [WHITE, GREEN],
        ),
        (
            Overrides { highlights: vec![Highlight::Material(1)], ..Default::default() },
            [RED, WHITE],
        ),
        (Overrides { extra_passes: vec![Pass::with(flat(BLUE))], ..Default::default() }, [BLUE; 2]),
    ] {
        let own = Object { overrides: Some(overrides.into()), ..at(mesh.clone(), [0.0; 3]) };
        let shot = Shot::with(
            &Scene::of(vec![own, at(mesh.clone(), [0.0, 40.0, 0.0])]),
            &front(),
            &settings,
        );
        assert_eq!((shot.pair(), shot.at(0, 40), shot.at(30, 40)), (expected, RED, GREEN));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn cull_modes_hold_under_a_mirror() {
    let turned = DAffine3::from_rotation_y(std::f64::consts::PI);
    let mirrored = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
    for (cull, shows_front, shows_back) in
        [(Cull::Back, 400, 0), (Cull::Front, 0, 400), (Cull::None, 400, 400)]
    {
        let mesh =
            Arc::new(Mesh { passes: vec![Pass { cull, ..Pass::default() }], ..squares(&[RED]) });
        let seen = |transform| Shot::of([Object::new(mesh.clone(), transform)]).count(RED);
        let instances = Some([mirrored.as_affine3a()].into());
        let instance = Shot::of([Object { instances, ..at(mesh.clone(), [0.0; 3]) }]).count(RED);
        assert_eq!([seen(DAffine3::IDENTITY), seen(mirrored), instance], [shows_front; 3]);
        assert_eq!([seen(turned), seen(turned * mirrored)], [shows_back; 2]);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn depth_tests_and_biases_decide_what_shows() {
    let seen = |pass: Pass| {
        let wall = at(squares(&[WHITE]), [0.0, 0.0, 5.0]);
        Shot::of([at(with_pass(&[RED, RED], pass), [0.0; 3]), wall]).pair()
    };
    let green = Pass::with(flat(GREEN));
    let testing = |depth_test| seen(Pass { depth_test, ..green.clone() });
    assert_eq!(testing(DepthTest::Behind), [GREEN, RED]);
    assert_eq!(testing(DepthTest::Always), [GREEN, GREEN]);
    assert_eq!(testing(DepthTest::Equal), [WHITE, GREEN]);
    let biased = |constant| seen(Pass { bias: Bias { constant, slope: 0.0 }, ..green.clone() });
    assert_eq!((biased(-16), biased(16)), ([WHITE, RED], [WHITE, GREEN]));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn blending_goes_from_far_to_near() {
    let over = |blend, color| {
        shot(with_pass(&[[200, 100, 0, 255]], Pass { blend, ..Pass::with(flat(color)) })).at(0, 0)
    };
    assert_near(over(Blend::Add, [0, 100, 100, 255]), [200, 200, 100, 255]);
    assert_near(over(Blend::Multiply, [128, 255, 255, 255]), [100, 100, 0, 255]);
    let [red, blue] = [[255, 0, 0, 128], [0, 0, 255, 128]].map(|color| Arc::new(squares(&[color])));
    let panes =
        [(&red, 2.0), (&red, -2.0), (&blue, 0.0)].map(|(it, z)| at(it.clone(), [0.0, 0.0, z]));
    assert_near(Shot::of(panes).at(0, 0), [160, 0, 64, 255]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_pass_can_bring_its_own_wgsl() {
    let shaded = |wgsl: &str| {
        let pass = Pass { shader: Some(wgsl.into()), ..Pass::default() };
        let scene = Scene::of(vec![at(with_pass(&[RED], pass), [0.0; 3])]);
        renderer().picture(&scene, &front(), &Settings { time: 30.0, ..crisp() }, &mut []).map(Shot)
    };
    let moved = shaded(
        "fn displace(vertex: Vertex) -> vec3f { return vertex.position + vec3f(frame.time, 0, 0); }
         fn shade(surface: Surface) -> vec4f { return vec4f(0, step(0.5, surface.uv.x), -surface.normal.z, 1); }",
    );
    let moved = moved.unwrap();
    assert_eq!([0, 25, 35].map(|x| moved.at(x, 0)), [RED, BLUE, [0, 255, 255, 255]]);
    for (wgsl, word) in
        [("fn shade(s: Surface) -> vec4f { return nonsense; }", "nonsense"), ("", "neither")]
    {
        let error = shaded(wgsl).err().unwrap();
        assert!(matches!(&error, Error::Shader(message) if message.contains(word)), "{error}");
    }
    assert_eq!(shot(squares(&[RED])).count(RED), 400);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn colours_multiply_in_linear_light() {
    let image = Image::new([2, 1], vec![[188, 255, 255, 255], GREEN]).unwrap().into();
    let sampler = Sampler { is_nearest: true, ..Sampler::default() };
    let texture = Texture { image, sampler, transform: Affine2::from_translation(Vec2::X * 0.5) };
    let material =
        Material { texture: Some(texture), ..Material::flat(Vec4::new(1.0, 0.5, 1.0, 1.0)) };
    let (positions, colors) = (&corners(0.0), &[[0.5, 1.0, 1.0, 1.0]; 4]);
    let shape =
        Shape::new(&[Part { positions, colors, indices: &SQUARE, uvs: &UVS, ..Part::default() }]);
    let shot = shot(Mesh::new(shape.unwrap().into(), vec![material.into()]));
    assert_near(shot.at(-5, 0), [0, 188, 0, 255]);
    assert_near(shot.at(5, 0), [137, 188, 255, 255]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn flat_and_smooth_faces_take_the_same_light_from_either_side() {
    let sun = Light {
        sun_direction: Vec3::new(1.0, 0.0, 1.0),
        sun: Vec3::ONE,
        sky: Vec3::ZERO,
        ground: Vec3::ZERO,
        fill: 0.0,
        up: Vec3::Y,
    };
    let material = Arc::new(Material { double_sided: true, ..Material::default() });
    for (normals, view) in [(&[][..], front()), (&[], from(64.0)), (&[Vec3::Z; 4], from(64.0))] {
        let shape = Shape::new(&[Part {
            positions: &corners(0.0),
            normals,
            indices: &SQUARE,
            ..Part::default()
        }]);
        let mesh = Arc::new(Mesh::new(shape.unwrap().into(), vec![material.clone()]));
        for (degrees, scale) in
            [(-15.0f64, DVec3::ONE), (165.0, DVec3::ONE), (-15.0, DVec3::new(-2.0, 1.0, 1.0))]
        {
            let transform =
                DAffine3::from_rotation_y(degrees.to_radians()) * DAffine3::from_scale(scale);
            let scene = Scene::of(vec![Object::new(mesh.clone(), transform)]);
            let under = |light| Shot::with(&scene, &view, &Settings { light, ..crisp() }).at(0, 0);
            assert_near(under(Some(sun)), [188, 188, 188, 255]);
            assert_eq!(under(None), WHITE);
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn smoothed_edges_keep_their_colour_on_a_clear_background() {
    let scene = Scene::of(vec![at(squares(&[RED]), [0.5, 0.0, 0.0])]);
    let shot =
        Shot::with(&scene, &front(), &Settings { background: [0; 4], antialias: true, ..crisp() });
    assert_eq!((shot.at(0, 0), shot.at(40, 0)), (RED, [0; 4]));
    assert_near(shot.at(10, 0), [255, 0, 0, 128]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_caller_can_bring_the_device_and_the_target() {
    let Gpu { device, queue } = renderer().gpu().clone();
    let (format, size) = (
        wgpu::TextureFormat::Bgra8UnormSrgb,
        wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
    );
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let target = Target { view: &texture.create_view(&Default::default()), format };
    let scene = Scene::of(vec![at(squares(&[[200, 100, 0, 255]]), [0.0; 3])]);
    let mut own = Renderer::new(Gpu { device: device.clone(), queue: queue.clone() });
    own.draw(target, &scene, &front(), &crisp(), &mut []).unwrap();

    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * SIDE * SIDE).into(),
        usage,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        size,
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_near(
        buffer.get_mapped_range(..).unwrap().as_chunks().0[64 * 128 + 64],
        [0, 100, 200, 255],
    );

    let wrong = Target { format: wgpu::TextureFormat::Rgba16Float, ..target };
    assert!(matches!(own.draw(wrong, &scene, &front(), &crisp(), &mut []), Err(Error::Device(_))));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    #[ignore = "needs a graphics adapter"]
    fn any_pass_can_be_drawn_and_leaves_no_trace_when_off(pass in strategies::pass()) {
        let with = |passes: &[Pass]| {
            let mut mesh = squares(&[RED, GREEN]);
            mesh.passes.extend_from_slice(passes);
            Shot::of([at(mesh, [0.0; 3])])
        };
        assert_eq!(with(std::slice::from_ref(&pass)).at(-60, 60), BACKGROUND);
        assert!(with(&[Pass { enabled: false, ..pass }]).0.rgba == with(&[]).0.rgba);
    }
}
