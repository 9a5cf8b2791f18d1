//! Where a picture is taken from.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3};
use levelwright_geom::{
    Bounds,
    camera::{Axes, Camera, Frustum, Lens, Screen, ViewRect},
};

/// A camera in the world's own axes and units, and the size of its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// To view space, whose axes are right, up and forward. It keeps lengths.
    pub view_from_world: DAffine3,
    /// In the world's units.
    pub lens: Lens,
    /// Width and height in pixels.
    pub size: [u32; 2],
}

impl View {
    /// The share of the picture's width or height that a framed subject fills.
    const FILL: f64 = 0.92;

    /// `camera`, for a world in `axes`. The aspect is that of `size`.
    pub fn of_camera(camera: &Camera, axes: Axes, size: [u32; 2]) -> Self {
        let scale = 1.0 / axes.centimetres_per_unit();
        let view_from_world = DAffine3::from_scale(DVec3::splat(scale))
            * camera.view()
            * DAffine3::from_mat3(axes.matrix_to(Axes::Unreal));
        Self { view_from_world, lens: camera.lens.scaled(scale), size }
    }

    /// For a right-handed world. Along `up` itself, the top of the picture is -Z, or else +Y.
    pub fn looking(eye: DVec3, forward: DVec3, up: DVec3, lens: Lens, size: [u32; 2]) -> Self {
        let forward = forward.normalize_or(DVec3::NEG_Z);
        let rights = [up, DVec3::NEG_Z, DVec3::Y].map(|up| forward.cross(up));
        let right = rights.into_iter().find(|right| right.length_squared() > 1e-20);
        let right = right.map_or(DVec3::X, DVec3::normalize);
        let turn = DMat3::from_cols(right, right.cross(forward), forward).transpose();
        Self { view_from_world: DAffine3::from_mat3_translation(turn, -(turn * eye)), lens, size }
    }

    /// The nearest view along `forward` that shows all of `subjects`, with this horizontal field of
    /// view, or orthographic with none.
    pub fn framing(
        subjects: &[Bounds],
        forward: DVec3,
        up: DVec3,
        fov_degrees: Option<f64>,
        size: [u32; 2],
    ) -> Self {
        let whole: Bounds = subjects.iter().copied().collect();
        let radius = Some(whole.size().length() / 2.0).filter(|&r| r > 0.0).unwrap_or(1.0);
        let centre = if whole.is_empty() { DVec3::ZERO } else { whole.centre() };
        let mut view = Self::looking(
            centre,
            forward,
            up,
            Lens::perspective(fov_degrees.unwrap_or(90.0)),
            size,
        );
        let projection = view.projection();
        let spread = DVec2::new(projection.x_axis.x, projection.y_axis.y).recip() * Self::FILL;
        let slope = if fov_degrees.is_some() { spread } else { DVec2::ZERO };
        // How far the subjects reach beyond each of the four sides, were the camera at the centre.
        let turn = view.view_from_world.matrix3.transpose();
        let reach = |side: DVec3| {
            let side = turn * side;
            let of = |b: &Bounds| side.dot(b.centre() - centre) + side.abs().dot(b.size()) / 2.0;
            subjects.iter().map(of).reduce(f64::max).unwrap_or(radius)
        };
        let [high, low] = [1.0, -1.0].map(|sign| {
            DVec2::new(
                reach(DVec3::new(sign, 0.0, -slope.x)),
                reach(DVec3::new(0.0, sign, -slope.y)),
            )
        });
        let fit = ((high + low) / 2.0 / spread).max_element().max(radius * 1e-3);
        let distance;
        (distance, view.lens) = match fov_degrees {
            Some(fov_degrees) => {
                let distance = fit.max(reach(DVec3::NEG_Z) + radius * 0.02);
                (
                    distance,
                    Lens::Perspective { fov_degrees, near: radius * 1e-3, far: f64::INFINITY },
                )
            }
            None => (
                2.0 * radius,
                Lens::Orthographic { width: 2.0 * fit, near: 0.0, far: 6.0 * radius },
            ),
        };
        view.view_from_world.translation -= ((high - low) / 2.0).extend(-distance);
        view
    }

    /// With right and left swapped, which is the same view of a left-handed world.
    #[must_use]
    pub fn mirrored(self) -> Self {
        let swap = DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
        Self { view_from_world: swap * self.view_from_world, ..self }
    }

    /// Where the camera is.
    pub fn eye(&self) -> DVec3 {
        self.view_from_world.inverse().translation
    }

    /// From view space to clip space, with reversed Z.
    pub fn projection(&self) -> DMat4 {
        self.lens.projection(f64::from(self.size[0]) / f64::from(self.size[1]))
    }

    /// From the world to clip space.
    pub fn view_projection(&self) -> DMat4 {
        self.projection() * DMat4::from(self.view_from_world)
    }

    /// What it sees of the world.
    pub fn frustum(&self) -> Frustum {
        Frustum::new(&self.view_projection())
    }

    /// Between the world and its pixels.
    pub fn screen(&self) -> Screen {
        Screen::new(
            self.view_projection(),
            ViewRect::of_size(self.size[0].into(), self.size[1].into()),
        )
    }

    /// Pixels per unit of length: at a depth of 1 in perspective, and otherwise at any.
    pub(crate) fn focal_length(&self) -> f32 {
        (self.projection().x_axis.x * f64::from(self.size[0]) / 2.0) as f32
    }

    pub(crate) fn is_perspective(&self) -> bool {
        matches!(self.lens, Lens::Perspective { .. })
    }
}
