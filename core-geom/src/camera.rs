//! Cameras in Unreal's conventions: centimetres, left-handed, X forward, Y right, Z up.
//!
//! Unreal multiplies row vectors and glam column vectors, so the two store the same sixteen numbers
//! in the same order: Unreal's `M[r][c]` is `matrix.col(r)[c]`, and its `A * B` is `b * a`.
//!
//! ```
//! use levelwright_geom::camera::{Camera, Lens, Rotator, Screen, ViewRect};
//! use levelwright_geom::glam::{DVec2, DVec3};
//!
//! let lens = Lens::perspective(90.0);
//! let camera = Camera { location: DVec3::ZERO, rotation: Rotator::ZERO, lens, aspect: 2.0 };
//! let screen = Screen::new(camera.view_projection(), ViewRect::of_size(200.0, 100.0));
//!
//! let pixel = screen.pixel(DVec3::new(500.0, 250.0, 0.0)).unwrap();
//! assert!(pixel.abs_diff_eq(DVec2::new(150.0, 50.0), 1e-9));
//! assert_eq!(screen.pixel(DVec3::new(-500.0, 0.0, 0.0)), None);
//! ```

mod axes;
mod indicator;
mod plane;
pub mod projection;
mod rotator;
mod screen;

pub use axes::Axes;
use glam::{DAffine3, DMat3, DMat4, DVec3};
pub use indicator::{Arrow, bearing_degrees};
pub use plane::{Frustum, Plane, Side};
use projection::Depth;
pub use rotator::Rotator;
pub use screen::{Screen, SightLine, ViewRect};

/// How a camera projects. Lengths are in the units of its view space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Things shrink with distance.
    Perspective {
        /// The whole horizontal angle, which is clamped to [`Lens::FOV_DEGREES`].
        fov_degrees: f64,
        /// The distance of the near plane.
        near: f64,
        /// That of the far plane, which may be infinite.
        far: f64,
    },
    /// Things keep their size.
    Orthographic {
        /// The whole width that is seen.
        width: f64,
        /// The distance of the near plane, which may be negative.
        near: f64,
        /// That of the far plane.
        far: f64,
    },
}

impl Lens {
    /// The least and the greatest field of view. The least is Unreal's; it has no greatest.
    pub const FOV_DEGREES: [f64; 2] = [0.001, 179.999];
    /// Unreal's near plane, in centimetres.
    pub const DEFAULT_NEAR: f64 = 10.0;

    /// Unreal's usual lens: the default near plane, and no far one.
    pub fn perspective(fov_degrees: f64) -> Self {
        Self::Perspective { fov_degrees, near: Self::DEFAULT_NEAR, far: f64::INFINITY }
    }

    /// The horizontal field of view that goes with the vertical one of glTF or Godot.
    pub fn horizontal_fov(vertical_degrees: f64, aspect: f64) -> f64 {
        2.0 * libm::atan(libm::tan(vertical_degrees.to_radians() / 2.0) * aspect).to_degrees()
    }

    /// The inverse of [`Lens::horizontal_fov`].
    pub fn vertical_fov(horizontal_degrees: f64, aspect: f64) -> f64 {
        Self::horizontal_fov(horizontal_degrees, 1.0 / aspect)
    }

    /// The same lens in units that are `factor` times smaller.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Perspective { fov_degrees, near, far } => {
                Self::Perspective { fov_degrees, near: near * factor, far: far * factor }
            }
            Self::Orthographic { width, near, far } => {
                Self::Orthographic { width: width * factor, near: near * factor, far: far * factor }
            }
        }
    }

    /// The reversed-Z projection for a picture whose width is `aspect` times its height.
    pub fn projection(self, aspect: f64) -> DMat4 {
        match self {
            Self::Perspective { fov_degrees, near, far } => {
                let [least, most] = Self::FOV_DEGREES;
                let half = fov_degrees.max(least).min(most).to_radians() / 2.0;
                projection::perspective(half, [aspect, 1.0], near, far, Depth::Reversed)
            }
            Self::Orthographic { width, near, far } => {
                let half = [width / 2.0, width / 2.0 / aspect];
                projection::orthographic(half, 1.0 / (far - near), -near, Depth::Reversed)
            }
        }
    }
}

/// A point of view, as in Unreal's `FMinimalViewInfo`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub location: DVec3,
    /// It looks along the X axis of this.
    pub rotation: Rotator,
    /// How it projects.
    pub lens: Lens,
    /// Width over height.
    pub aspect: f64,
}

impl Camera {
    /// From the world to view space, whose axes are right, up and forward.
    pub fn view(&self) -> DAffine3 {
        let axes = self.rotation.to_matrix();
        let turn = DMat3::from_cols(axes.y_axis, axes.z_axis, axes.x_axis).transpose();
        DAffine3::from_mat3_translation(turn, -(turn * self.location))
    }

    /// From view space to clip space, with depth 1 at the near plane and 0 at the far one.
    pub fn projection(&self) -> DMat4 {
        self.lens.projection(self.aspect)
    }

    /// From the world to clip space.
    pub fn view_projection(&self) -> DMat4 {
        self.projection() * DMat4::from(self.view())
    }

    /// What it sees.
    pub fn frustum(&self) -> Frustum {
        Frustum::new(&self.view_projection())
    }

    /// Its picture in a viewport, with bars at the sides or above and below to keep its aspect.
    pub fn screen(&self, viewport: ViewRect) -> Screen {
        Screen::new(self.view_projection(), viewport.constrained(self.aspect))
    }
}
