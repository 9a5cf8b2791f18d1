//! Compares what a batch draws, as it will be stored, with what its sources drew.

use glam::DAffine3;
use levelwright_geom::Bounds;

use crate::{Batch, Component, Scene, Source};

/// How a batch would differ from its sources.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Difference {
    /// An original is missing, or drawn twice.
    #[error("it would draw {after} meshes in place of {before}")]
    Count {
        /// How many originals there are.
        before: usize,
        /// How many instances there are.
        after: usize,
    },
    /// The component with this number is not like the first.
    #[error("one of its meshes would look or behave differently")]
    Unlike(u32),
    /// The component with this number would be drawn with the other winding.
    #[error("one of its meshes would be drawn inside out")]
    InsideOut(u32),
    /// The component with this number would move by more than rounding explains.
    #[error("one of its meshes would move, as the pivot is too far from it")]
    Moved(u32),
}

/// `frame` is the batch's world transform and `instances` are relative to it, in the order of the
/// sources, all after rounding. `metre` is how many of the world's units make one.
pub fn compare<S: Scene + ?Sized>(
    scene: &S,
    batch: &Batch,
    frame: &DAffine3,
    mut instances: impl ExactSizeIterator<Item = DAffine3>,
    metre: f64,
) -> Result<(), Difference> {
    let first = batch.sources.first().and_then(|source| scene.component(source.component));
    let (mut before, after, mut outcome) = (0, instances.len(), Ok(()));
    let is_mirrored = frame.matrix3.determinant() < 0.0;
    for_each_original(scene, &batch.sources, |number, component, placed| {
        before += 1;
        let Some(instance) = instances.next() else { return };
        if first.as_ref().is_none_or(|first| first.likeness != component.likeness) {
            outcome = Err(Difference::Unlike(number));
        } else if (component.transform.matrix3.determinant() < 0.0) != is_mirrored
            || instance.matrix3.determinant() <= 0.0
        {
            outcome = Err(Difference::InsideOut(number));
        } else if !sized(component.bounds, metre).stays_put(placed, &(*frame * instance), metre) {
            outcome = Err(Difference::Moved(number));
        }
    });
    if before == after { outcome } else { Err(Difference::Count { before, after }) }
}

/// A mesh of no known size must not turn either.
fn sized(bounds: Bounds, metre: f64) -> Bounds {
    if bounds.min == bounds.max { bounds.grown(metre) } else { bounds }
}

/// Calls `found` with the number, component and world transform of each mesh that the ascending `sources` draw.
pub(crate) fn for_each_original<S: Scene + ?Sized>(
    scene: &S,
    sources: &[Source],
    mut found: impl FnMut(u32, &Component<'_, S::Traits>, &DAffine3),
) {
    for run in sources.chunk_by(|a, b| a.component == b.component) {
        let number = run[0].component;
        let Some(component) = scene.component(number) else { continue };
        let slots = match (component.slots, run[0].instance) {
            (None, _) => {
                found(number, &component, &component.transform);
                continue;
            }
            (Some(slots), None) => 0..slots,
            (Some(_), Some(_)) => 0..0,
        };
        for slot in slots.chain(run.iter().filter_map(|source| source.instance)) {
            scene.instance(number, slot).inspect(|placed| found(number, &component, placed));
        }
    }
}
