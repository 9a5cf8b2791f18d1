use glam::{Vec3, Vec4};

use crate::Window;

/// How a picture is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// sRGB, with straight alpha.
    pub background: [u8; 4],
    /// Whether edges are smoothed, with four samples in each pixel.
    pub antialias: bool,
    /// With none, every material is unlit.
    pub light: Option<Light>,
    /// Nothing further away than this is drawn.
    pub max_distance: f32,
    /// The tint of highlighted sections. Alpha is its strength.
    pub highlight: Vec4,
    /// What is drawn over the picture.
    pub debug: DebugPasses,
    /// For shaders, in seconds.
    pub time: f32,
    /// The picture's pixels to each of those that outlines are measured in, as on a dense screen.
    pub pixel_scale: f32,
    /// Only this part of the picture is drawn and read back.
    pub window: Option<Window>,
    /// The smallest copies on the screen are left out until the rest have about this many triangles.
    /// Terrain is drawn through fewer of its corners.
    pub most_triangles: Option<u64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            background: [0xc9, 0xd6, 0xe2, 0xff],
            antialias: true,
            light: Some(Light::default()),
            max_distance: f32::INFINITY,
            highlight: Vec4::new(1.0, 0.35, 0.0, 0.6),
            debug: DebugPasses::default(),
            time: 0.0,
            pixel_scale: 1.0,
            window: None,
            most_triangles: None,
        }
    }
}

/// Daylight. The default is for a world with Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Towards the zenith.
    pub up: Vec3,
    /// Towards the sun.
    pub sun_direction: Vec3,
    /// What a face that looks at the sun gets from it.
    pub sun: Vec3,
    /// What a face that looks up gets from its surroundings.
    pub sky: Vec3,
    /// The same for one that looks down.
    pub ground: Vec3,
    /// What a face that looks at the camera gets besides, so that shade keeps its shapes.
    pub fill: f32,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            up: Vec3::Y,
            sun_direction: Vec3::new(-0.28, 0.76, 0.58),
            sun: Vec3::new(0.72, 0.68, 0.6),
            sky: Vec3::new(0.31, 0.34, 0.41),
            ground: Vec3::new(0.16, 0.15, 0.13),
            fill: 0.14,
        }
    }
}

/// Lines over the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugPasses {
    /// The box round each copy of each object.
    pub bounds: bool,
    /// [`Scene::bones`](crate::Scene::bones).
    pub skeleton: bool,
    /// [`Scene::colliders`](crate::Scene::colliders).
    pub collision: bool,
}
