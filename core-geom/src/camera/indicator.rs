//! The target indicator: which way to turn, and where on the screen's edge to say so.

use glam::{DVec2, DVec3};

use super::{Rotator, Screen, ViewRect, rotator::wrap_degrees};

/// The horizontal angle from the view's heading to `target` as seen from `player`, in (-180, 180]
/// with right positive. It is 0 for a target straight above or below the player.
///
/// The heading is the view's yaw, so it holds when looking straight up or down. Pitched past the
/// vertical, the view faces the other way, and so does its heading.
pub fn bearing_degrees(view: Rotator, player: DVec3, target: DVec3) -> f64 {
    let towards = (target - player).truncate();
    if towards == DVec2::ZERO {
        return 0.0;
    }
    let heading = view.yaw + if wrap_degrees(view.pitch).abs() > 90.0 { 180.0 } else { 0.0 };
    wrap_degrees(libm::atan2(towards.y, towards.x).to_degrees() - heading)
}

/// A pointer on the edge of a screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    /// In pixels.
    pub position: DVec2,
    /// A unit vector away from the screen's middle. Y runs down.
    pub direction: DVec2,
}

impl Arrow {
    /// For a bearing: at the top for 0, on the right for 90, at the bottom for 180. It sits `margin`
    /// pixels inside the edge.
    pub fn for_bearing(degrees: f64, rect: ViewRect, margin: f64) -> Self {
        let (sine, cosine) = libm::sincos(degrees.to_radians());
        Self::along(DVec2::new(sine, -cosine), rect, margin)
    }

    fn along(direction: DVec2, rect: ViewRect, margin: f64) -> Self {
        let half = (rect.size / 2.0 - margin).max(DVec2::splat(f64::MIN_POSITIVE));
        let reach = (half / direction.abs()).min_element();
        Self { position: rect.centre() + direction * reach, direction }
    }
}

impl Screen {
    /// The arrow that points the shortest way to turn towards `target`, up and down included, or
    /// `None` if that is on the screen. For a target straight behind, it points down.
    pub fn arrow_to(&self, target: DVec3, margin: f64) -> Option<Arrow> {
        if self.normalised(target).is_some_and(|at| at.truncate().abs().max_element() <= 1.0) {
            return None;
        }
        // Before the division by W, which would flip a point behind the camera.
        let clip = self.clip(target);
        let direction = (DVec2::new(clip.x, -clip.y) * self.rect().size).normalize_or(DVec2::Y);
        Some(Arrow::along(direction, self.rect(), margin))
    }
}
