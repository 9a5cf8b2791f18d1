//! Turns components into the pieces that batches are made of.

use alloc::vec::Vec;

use glam::{DAffine3, DMat3, DVec3};
use levelwright_geom::Bounds;

use crate::{Component, Likeness, Reason, Scene, Settings, Source};

/// The cosine between two axes above which they are not at right angles.
const MOST_SHEAR: f64 = 1e-5;
/// Rounding must not make a batch too wide for the limit that it was made with.
const EXTENT_SLACK: f64 = 1.001;

/// Whether the axes are more than a rotation and a scale.
pub fn is_sheared(axes: &DMat3) -> bool {
    let leans = |a: DVec3, b: DVec3| {
        a.dot(b) * a.dot(b) > MOST_SHEAR * MOST_SHEAR * a.length_squared() * b.length_squared()
    };
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *axes;
    leans(x, y) || leans(y, z) || leans(z, x)
}

/// What the pieces of one batch share.
#[derive(PartialEq, Eq, Hash)]
pub struct Kind<T> {
    pub likeness: Likeness<T>,
    pub is_mirrored: bool,
    pub volume: Option<u32>,
}

/// A component, a whole batch, or one instance of a batch that must be split.
#[derive(Clone, Copy)]
pub struct Piece {
    pub source: Source,
    /// How many instances it stands for.
    pub weight: u32,
    /// Round their pivots.
    pub spread: Bounds,
    /// The longest side of the mesh's box, as placed.
    pub size: f32,
    pub is_batch: bool,
}

/// Calls `found` with the component's pieces, or else says why it has none.
pub fn cut<S: Scene + ?Sized>(
    scene: &S,
    settings: &Settings,
    number: u32,
    component: Component<'_, S::Traits>,
    mut found: impl FnMut(Kind<S::Traits>, Piece),
) -> Result<(), Reason> {
    let Component { likeness, transform, bounds, .. } = component;
    component.obstacle.map_or(Ok(()), Err)?;
    if component.is_painted && settings.skip_painted {
        return Err(Reason::Painted);
    }
    if settings.actor_class.as_deref() == Some(component.actor_class) {
        return Err(Reason::OfBatchClass);
    }
    let frame = scene.frame_axes(likeness.frame);
    let to_frame = (frame != DMat3::IDENTITY).then(|| frame.inverse());
    let is_mirrored = transform.matrix3.determinant() < 0.0;
    let piece = |instance, placed: &DAffine3| {
        let (axes, determinant) = (placed.matrix3, placed.matrix3.determinant());
        if !determinant.is_normal() || !placed.translation.is_finite() {
            return Err(Reason::Flat);
        }
        if (determinant < 0.0) != is_mirrored {
            return Err(Reason::MirroredInstances);
        }
        if !settings.holds_shear && is_sheared(&to_frame.map_or(axes, |to_frame| to_frame * axes)) {
            return Err(Reason::Sheared);
        }
        let squares = DVec3::new(
            axes.x_axis.length_squared(),
            axes.y_axis.length_squared(),
            axes.z_axis.length_squared(),
        );
        let piece = Piece {
            source: Source { component: number, instance },
            weight: 1,
            spread: Bounds::at(placed.translation),
            size: libm::sqrt((squares * bounds.size() * bounds.size()).max_element()) as f32,
            is_batch: false,
        };
        Ok((settings.volume_of(|| bounds.transformed(placed)), piece))
    };
    let Some(slots) = component.slots else {
        let (volume, piece) = piece(None, &transform)?;
        found(Kind { likeness, is_mirrored, volume }, piece);
        return Ok(());
    };

    let instances =
        (0..slots).filter_map(|slot| Some(piece(Some(slot), &scene.instance(number, slot)?)));
    let instances = instances.collect::<Result<Vec<_>, _>>()?;
    let &(volume, first) = instances.first().ok_or(Reason::AlreadyBatch)?;
    let whole = Piece {
        source: Source { component: number, instance: None },
        is_batch: true,
        ..instances[1..].iter().fold(first, |whole, (_, piece)| whole.joined(piece))
    };
    let extent = whole.spread.size().max_element() / settings.metre;
    if instances.iter().all(|(own, _)| *own == volume)
        && settings.max_count.is_none_or(|most| whole.weight <= most)
        && settings.max_extent.is_none_or(|most| extent <= most * EXTENT_SLACK)
    {
        found(Kind { likeness, is_mirrored, volume }, whole);
        return Ok(());
    }
    for (volume, piece) in instances {
        found(Kind { likeness: likeness.clone(), is_mirrored, volume }, piece);
    }
    Ok(())
}

impl Piece {
    /// Both as one, under this one's source.
    pub fn joined(self, other: &Self) -> Self {
        Self {
            weight: self.weight.saturating_add(other.weight),
            spread: self.spread.union(other.spread),
            size: self.size.max(other.size),
            ..self
        }
    }
}
