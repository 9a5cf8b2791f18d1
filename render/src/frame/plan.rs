//! Puts a frame's draw calls in order.
//!
//! Solid passes come first, by their place in their lists. The rest follow from far to near, each
//! mesh's in its own order.

use std::ops::Range;

use super::{Batch, Features, Purpose, style::Style};
use crate::{DepthTest, Settings};

/// One section of some copies of a batch, in one pass.
#[derive(Clone)]
pub(crate) struct Draw<'a> {
    pub batch: usize,
    pub section: usize,
    pub copies: Range<u32>,
    pub style: Style<'a>,
}

/// The solid draws and the late ones. The copies of a batch that has late ones are reversed.
pub(crate) fn plan<'a>(
    batches: &mut [Batch<'a>],
    settings: &Settings,
    purpose: Purpose,
) -> (Vec<Draw<'a>>, Vec<Draw<'a>>) {
    let (mut solid, mut late, mut by_depth) = (Vec::new(), Vec::new(), Vec::new());
    for (number, batch) in batches.iter_mut().enumerate() {
        let (mut own_late, mut late_section) = (Vec::new(), None);
        for coat in batch.object.mesh.coats(batch.lod, batch.object.overrides.as_deref()) {
            let span = &batch.lod.shape.spans[coat.section];
            let styles = Style::of(&coat, span, settings, purpose).into_iter().flatten();
            for mut style in styles.filter(|_| !span.indices.is_empty()) {
                let state = &mut style.state;
                state.is_mirrored = batch.is_mirrored;
                state.features.set(Features::POSED, batch.is_posed());
                let is_solid = state.blend.is_solid()
                    && state.depth_test == DepthTest::Nearer
                    && state.writes_depth;
                // A pass may not overtake an earlier one, but an outline lies behind what it follows.
                let must_wait = late_section == Some(coat.section) && coat.pass.outline.is_none();
                let copies = 0..batch.copies.len() as u32;
                let draw =
                    (coat.order, Draw { batch: number, section: coat.section, copies, style });
                if is_solid && !must_wait {
                    solid.push(draw);
                } else {
                    late_section = Some(coat.section);
                    own_late.push(draw);
                }
            }
        }
        if !own_late.is_empty() {
            own_late.sort_by_key(|(order, _)| *order);
            batch.copies.reverse();
            by_depth.extend((0u32..).zip(&batch.copies).map(|(at, copy)| (copy.depth, number, at)));
        }
        late.push(own_late);
    }
    solid.sort_by_key(|(order, _)| *order);
    by_depth.sort_by(|a, b| b.0.total_cmp(&a.0));
    let late = by_depth.chunk_by(|a, b| a.1 == b.1).flat_map(|run| {
        let (_, batch, first) = run[0];
        let copies = first..first + run.len() as u32;
        late[batch].iter().map(move |(_, draw)| Draw { copies: copies.clone(), ..draw.clone() })
    });
    (solid.into_iter().map(|(_, draw)| draw).collect(), late.collect())
}
