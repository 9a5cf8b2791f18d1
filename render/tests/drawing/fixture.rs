//! Flat shapes before an orthographic camera, in which one unit is one pixel.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use levelwright_render::{glam::*, *};

pub type Rgba = [u8; 4];

pub const BACKGROUND: Rgba = [0, 0, 0, 255];
pub const WHITE: Rgba = [255; 4];
pub const RED: Rgba = [255, 0, 0, 255];
pub const GREEN: Rgba = [0, 255, 0, 255];
pub const BLUE: Rgba = [0, 0, 255, 255];

pub const SIDE: u32 = 128;
pub const SQUARE: [u32; 6] = [0, 1, 2, 0, 2, 3];
pub const UVS: [Vec2; 4] = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];

pub fn renderer() -> MutexGuard<'static, Renderer> {
    static SHARED: LazyLock<Mutex<Renderer>> =
        LazyLock::new(|| Renderer::new(Gpu::new().unwrap()).into());
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn flat(color: Rgba) -> Arc<Material> {
    Material::flat(linear_from_srgb(color)).into()
}

/// Of a square 20 across that faces +Z.
pub fn corners(x: f32) -> [Vec3; 4] {
    [(-10.0, -10.0), (10.0, -10.0), (10.0, 10.0), (-10.0, 10.0)]
        .map(|(dx, y)| Vec3::new(x + dx, y, 0.0))
}

/// One square for each colour, 30 apart from the origin along X.
pub fn squares(colors: &[Rgba]) -> Mesh {
    let all = Vec::from_iter((0..colors.len()).map(|at| corners(30.0 * at as f32)));
    let part = |positions| Part { positions, indices: &SQUARE, uvs: &UVS, ..Part::default() };
    let shape = Shape::new(&Vec::from_iter(all.iter().map(|it| part(&it[..])))).unwrap();
    Mesh::new(shape.into(), colors.iter().copied().map(flat).collect())
}

pub fn at(mesh: impl Into<Arc<Mesh>>, place: [f64; 3]) -> Object {
    Object::new(mesh.into(), DAffine3::from_translation(place.into()))
}

pub fn front() -> View {
    let lens = Lens::Orthographic { width: SIDE.into(), near: 0.0, far: 200.0 };
    View::looking(DVec3::Z * 100.0, DVec3::NEG_Z, DVec3::Y, lens, [SIDE; 2])
}

/// In perspective. At a distance of 64, one unit is one pixel.
pub fn from(distance: f64) -> View {
    let lens = Lens::Perspective { fov_degrees: 90.0, near: 0.1, far: f64::INFINITY };
    View::looking(DVec3::Z * distance, DVec3::NEG_Z, DVec3::Y, lens, [SIDE; 2])
}

pub fn crisp() -> Settings {
    Settings { background: BACKGROUND, antialias: false, ..Settings::default() }
}

pub struct Shot(pub Picture);

impl Shot {
    pub fn of(objects: impl Into<Vec<Object>>) -> Self {
        Self::with(&Scene::of(objects.into()), &front(), &crisp())
    }

    pub fn with(scene: &Scene, view: &View, settings: &Settings) -> Self {
        Self(renderer().picture(scene, view, settings, &mut []).unwrap())
    }

    /// From the middle, with Y up.
    pub fn at(&self, x: i32, y: i32) -> Rgba {
        let half = SIDE as i32 / 2;
        self.0.rgba[((half - 1 - y) * SIDE as i32 + half + x) as usize]
    }

    /// The middles of the first two of [`squares`].
    pub fn pair(&self) -> [Rgba; 2] {
        [self.at(0, 0), self.at(30, 0)]
    }

    pub fn count(&self, color: Rgba) -> usize {
        self.0.rgba.iter().filter(|&&pixel| pixel == color).count()
    }
}

#[track_caller]
pub fn assert_near(found: Rgba, wanted: Rgba) {
    assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 2), "{found:?}, not {wanted:?}");
}
