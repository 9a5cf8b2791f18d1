//! Between the world and pixels.

use alloc::vec::Vec;

use glam::{DMat4, DVec2, DVec3, DVec4};

/// A rectangle of pixels. Y runs down, and the centre of the first pixel is at (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewRect {
    /// Its top left corner.
    pub min: DVec2,
    /// Its width and height.
    pub size: DVec2,
}

impl ViewRect {
    /// A whole picture.
    pub fn of_size(width: f64, height: f64) -> Self {
        Self { min: DVec2::ZERO, size: DVec2::new(width, height) }
    }

    /// Its middle.
    pub fn centre(&self) -> DVec2 {
        self.min + self.size / 2.0
    }

    /// The largest centred part whose width is `aspect` times its height, to whole pixels.
    #[must_use]
    pub fn constrained(self, aspect: f64) -> Self {
        let fitted = DVec2::new(self.size.y * aspect, self.size.x / aspect).round();
        let size = fitted.max(DVec2::ONE).min(self.size);
        Self { min: self.min + ((self.size - size) / 2.0).round(), size }
    }
}

/// The points that one pixel shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SightLine {
    /// On the near plane.
    pub origin: DVec3,
    /// Of unit length, away from the camera.
    pub direction: DVec3,
}

/// A reversed-Z view-projection, and the rectangle that it fills.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Screen {
    view_projection: DMat4,
    rect: ViewRect,
}

impl Screen {
    /// `view_projection` may be in any axes and units.
    pub fn new(view_projection: DMat4, rect: ViewRect) -> Self {
        Self { view_projection, rect }
    }

    /// The rectangle.
    pub fn rect(&self) -> ViewRect {
        self.rect
    }

    pub(super) fn clip(&self, point: DVec3) -> DVec4 {
        self.view_projection * point.extend(1.0)
    }

    /// X and Y in -1..=1 for a point in view, with Y up, and its depth. `None` behind a perspective
    /// camera, and before the near plane of an orthographic one.
    #[inline]
    pub fn normalised(&self, point: DVec3) -> Option<DVec3> {
        let clip = self.clip(point);
        let is_orthographic = self.view_projection.row(3) == DVec4::W;
        let is_ahead = if is_orthographic { clip.z <= 1.0 } else { clip.w > 0.0 };
        is_ahead.then(|| clip.truncate() / clip.w)
    }

    /// The position in pixels, which may lie outside the rectangle. `None` behind the camera.
    #[inline]
    pub fn pixel(&self, point: DVec3) -> Option<DVec2> {
        let at = self.normalised(point)?;
        Some(self.rect.min + DVec2::new(1.0 + at.x, 1.0 - at.y) * 0.5 * self.rect.size)
    }

    /// Appends [`Screen::pixel`] of each point, in order.
    pub fn pixels(&self, points: &[DVec3], pixels: &mut Vec<Option<DVec2>>) {
        pixels.extend(points.iter().map(|&point| self.pixel(point)));
    }

    /// What a position in pixels shows. `None` if the projection or the rectangle has collapsed.
    pub fn sight_line(&self, pixel: DVec2) -> Option<SightLine> {
        let at = (pixel - self.rect.min) / self.rect.size * 2.0 - 1.0;
        let inverse = self.view_projection.inverse();
        let [near, far] = [1.0, 0.0].map(|depth| inverse * DVec4::new(at.x, -at.y, depth, 1.0));
        let origin = near.truncate() / near.w;
        // Homogeneous, since the far point may be at infinity.
        let direction = (far.truncate() - origin * far.w).try_normalize()?;
        Some(SightLine { origin, direction })
    }
}
