use alloc::vec::Vec;

use glam::DVec3;

use crate::{Aabb, Bounds, simd::set_bits, tree::Tree};

/// Numbered boxes that can be searched by region, and changed at a cost that does not grow with
/// their number.
#[derive(Clone, Debug, Default)]
pub struct BoxIndex {
    pub(crate) origin: DVec3,
    boxes: Vec<Aabb>,
    pub(crate) tree: Tree,
}

impl BoxIndex {
    /// Indexes `bounds(0)` to `bounds(count - 1)`. An empty box is never found.
    pub fn new(count: u32, bounds: impl Fn(u32) -> Bounds + Sync + Send) -> Self {
        let first = (0..count).map(&bounds).find(Bounds::is_finite);
        let origin = first.map_or(DVec3::ZERO, |first| first.centre());
        let boxes =
            crate::parallel::map(count as usize, |item| padded(origin, &bounds(item as u32)));
        Self { origin, tree: Tree::new(&boxes), boxes }
    }

    /// Round every box.
    pub fn bounds(&self) -> Bounds {
        self.tree.bounds().to_bounds(self.origin)
    }

    /// The box of `item`, rounded outward.
    pub fn get(&self, item: u32) -> Bounds {
        self.boxes.get(item as usize).map_or(Bounds::EMPTY, |found| found.to_bounds(self.origin))
    }

    /// Replaces some boxes, or adds them under new numbers. Name each at most once.
    pub fn update(&mut self, changes: impl IntoIterator<Item = (u32, Bounds)>) {
        let (mut stale, mut added, mut are_near) = (Vec::new(), Vec::new(), true);
        for (item, bounds) in changes {
            if self.boxes.len() <= item as usize {
                self.boxes.resize(item as usize + 1, Aabb::EMPTY);
            }
            let new = padded(self.origin, &bounds);
            let old = core::mem::replace(&mut self.boxes[item as usize], new);
            if old == new {
                continue;
            }
            are_near &= !old.is_empty()
                && !new.is_empty()
                && old.grown((old.max - old.min).min_element()).overlaps(&new);
            stale.extend([old, new].into_iter().filter(|side| !side.is_empty()));
            if old.is_empty() && !new.is_empty() {
                added.push(item);
            }
        }
        match stale.as_slice() {
            [] => {}
            stale if are_near => self.tree.refit(stale, &self.boxes),
            stale => self.tree.update(stale, added, &self.boxes),
        }
    }

    /// Visits `(region, item)` for each box that overlaps one of `regions`, give or take rounding.
    pub fn overlapping(&self, regions: &[Bounds], mut visit: impl FnMut(usize, u32)) {
        let regions: smallvec::SmallVec<[Aabb; 8]> =
            regions.iter().map(|region| Aabb::about(self.origin, region)).collect();
        self.tree.visit_boxes(&regions, |first_region, found| {
            set_bits(found.queries).for_each(|bit| visit(first_region + bit, found.item));
        });
    }
}

/// Rays are rounded to single precision too, by an amount that grows with the coordinates.
fn padded(origin: DVec3, bounds: &Bounds) -> Aabb {
    let local = Aabb::about(origin, bounds);
    if local.is_empty() {
        return Aabb::EMPTY;
    }
    local.grown(local.min.abs().max(local.max.abs()).max_element() * 16.0 * f32::EPSILON)
}
