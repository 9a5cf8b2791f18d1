//! Tells the groups that are sub-levels from those that only keep a scene tidy.
//!
//! Artists put their trees in one group and their terrain in another, and the trees are then not
//! in the wrong level. So a group counts only if it holds land of its own.

use glam::DVec3;
use levelwright_geom::Bounds;
use levelwright_world::Flags;

use super::{
    SubLevel,
    roles::{Kind, Role, part},
    walk::Visit,
};

/// Adds the groups that count to `sub_levels`. If there are any, gives the sub-level of all that is
/// outside them, which is in nobody's wrong level.
pub fn mark_sub_levels(
    visits: &mut [Visit<'_>],
    roles: &[Role],
    sub_levels: &mut Vec<SubLevel>,
    up: DVec3,
) -> Option<u32> {
    // Where the user has named sub-levels, there is nothing to guess.
    let [whole] = sub_levels[..] else { return None };
    for first in 0..visits.len() {
        let all = first..visits[first].end as usize;
        if visits[first].object.flags.contains(Flags::SUB_LEVEL)
            && has_land(&visits[all.clone()], &roles[all.clone()], up)
        {
            visits[all].iter_mut().for_each(|visit| visit.sub_level = sub_levels.len() as u32);
            sub_levels.push(SubLevel { node: Some(visits[first].id), ..whole });
        }
    }
    (sub_levels.len() > 1).then_some(0)
}

fn has_land(visits: &[Visit<'_>], roles: &[Role], up: DVec3) -> bool {
    let drawn = visits.iter().zip(roles).filter(|(_, role)| role.kind != Kind::Nothing);
    let bounds = |visit: &Visit<'_>| visit.local_bounds().transformed(&visit.sample_transform());
    let all: Bounds = drawn.clone().map(|(visit, _)| bounds(visit)).collect();
    let width = all.size().reject_from_normalized(up).max_element();
    let mut scenery = drawn.filter(|(_, role)| role.kind == Kind::Scenery);
    scenery.any(|(visit, role)| part(visit, role).narrowest_level(up) > width)
}
