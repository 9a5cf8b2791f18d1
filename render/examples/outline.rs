//! Draws an outlined pyramid in the terminal: `#` is the outline.

use std::sync::Arc;

use levelwright_render::{
    Error, Gpu, Mesh, Object, Outline, Part, Pass, Renderer, Scene, Settings, Shape, View, Width,
    glam::{DAffine3, DVec3, Vec3, Vec4},
};

fn main() -> Result<(), Error> {
    let positions = &[Vec3::NEG_X, Vec3::Z, Vec3::X, Vec3::Y];
    let indices = &[0, 1, 3, 1, 2, 3, 2, 0, 3, 0, 2, 1];
    let shape = Shape::new(&[Part { positions, indices, ..Part::default() }])?;
    let mut mesh = Mesh::new(shape.into(), vec![Arc::default()]);
    mesh.passes.push(Pass::outline(Outline::hull(Width::Pixels(1.5)), Vec4::W));

    let scene = Scene::of(vec![Object::new(mesh.into(), DAffine3::IDENTITY)]);
    let view = View::framing(&scene.bounds(), DVec3::NEG_Z, DVec3::Y, None, [36, 24]);
    let settings = Settings { background: [0; 4], ..Settings::default() };
    let picture = Renderer::new(Gpu::new()?).picture(&scene, &view, &settings, &mut [])?;
    for row in picture.rgba.chunks(36) {
        let cell = |pixel: &[u8; 4]| match pixel {
            [.., 0..128] => "  ",
            [0..64, ..] => "##",
            _ => "::",
        };
        println!("{}", String::from_iter(row.iter().map(cell)));
    }
    Ok(())
}
