//! Joins the objects that make one plant: a trunk and its crown, its LODs, its collider.

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_foliage::{names::Hints, parts::Part};
use smallvec::{SmallVec, smallvec};

use super::{
    roles::{Kind, Role, part},
    siblings,
    walk::Visit,
};

/// More meshes than this under one parent are a wood, not a tree.
pub const MOST_PARTS: usize = 64;

/// Visits that are one plant, or one instanced array of plants.
#[derive(Clone, Debug)]
pub struct Group {
    /// The one whose name the plant goes by.
    pub named: u32,
    /// Moving these moves it all. The first gives the plant its pivot and axes.
    pub movers: SmallVec<[u32; 2]>,
    /// Its visible meshes.
    pub members: SmallVec<[u32; 2]>,
}

impl Group {
    fn of(visit: u32, is_visible: bool) -> Self {
        Self {
            named: visit,
            movers: smallvec![visit],
            members: is_visible.then_some(visit).into_iter().collect(),
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.movers.extend(other.movers);
        self.members.extend(other.members);
    }
}

/// Every plant of a stage, in the order of the visits.
pub fn plants(visits: &[Visit<'_>], roles: &[Role], up: DVec3) -> Vec<Group> {
    let mut loose = Vec::new();
    let mut is_taken = vec![false; visits.len()];
    for (index, visit) in (0..).zip(visits) {
        if is_taken[index as usize] {
            continue;
        }
        if let Some(group) = family(visits, roles, index, up) {
            is_taken[index as usize..visit.end as usize].fill(true);
            loose.push(group);
        } else if visit.object.instances.is_none() {
            match roles[index as usize].kind {
                Kind::Plant => loose.push(Group::of(index, true)),
                Kind::Unseen => loose.push(Group::of(index, false)),
                Kind::Nothing | Kind::Scenery => {}
            }
        }
    }
    let mut groups = siblings::join(visits, roles, loose, up);
    groups.extend(instanced(visits, roles));
    groups.sort_by_key(|group| group.movers[0]);
    groups
}

/// The plant that a named parent makes with the meshes under it, if they stand as one.
fn family(visits: &[Visit<'_>], roles: &[Role], index: u32, up: DVec3) -> Option<Group> {
    let head = &visits[index as usize];
    let under = index as usize..head.end as usize;
    if under.len() < 2 || under.len() > 4 * MOST_PARTS {
        return None;
    }
    let is_plant = roles[index as usize].kind == Kind::Plant;
    let is_matched = [head.foliage, head.species].iter().flatten().any(|mark| mark.visit == index);
    let names_child = roles[index as usize + 1].kind == Kind::Plant
        && roles[index as usize + 1].named_by == index;
    let is_named =
        head.mesh.is_none() && (is_matched || names_child || head.hints.any(Hints::FOLIAGE));
    let visible = under.filter(|&at| matches!(roles[at].kind, Kind::Plant | Kind::Scenery));
    let members: SmallVec<[u32; 2]> = visible.map(|at| at as u32).collect();
    let first = &roles[*members.first()? as usize];
    let is_alike = |&at: &u32| {
        let (visit, role) = (&visits[at as usize], &roles[at as usize]);
        let is_attached = role.kind == Kind::Plant
            || (visit.ground.is_none() && is_plant && !first.names.is_rock());
        is_attached
            && visit.object.instances.is_none()
            && visit.sub_level == head.sub_level
            && role.names.is_rock() == first.names.is_rock()
    };
    if !(is_plant || is_named) || members.len() > MOST_PARTS || !members.iter().all(is_alike) {
        return None;
    }
    if let [only] = members[..] {
        // A parent is part of its one mesh's plant if it names it, or holds its collider too.
        let wraps_in_place =
            head.children == 1 && head.transform == visits[only as usize].transform;
        let names_it = first.named_by == index;
        let is_wrapper = match head.hints.any(Hints::MANY) {
            true => names_it && wraps_in_place,
            false => names_it || (is_named && head.children > 1),
        };
        let group =
            Group { named: if names_it { index } else { only }, movers: smallvec![index], members };
        return (is_wrapper && only != index).then_some(group);
    }
    let parts: Vec<Part> =
        members.iter().map(|&at| part(&visits[at as usize], &roles[at as usize])).collect();
    let is_one = head.hints.any(Hints::FOLIAGE) && !head.hints.any(Hints::MANY);
    let is_linked = |a: &Part, b: &Part| {
        if is_one || is_plant { a.shares_footprint(b, up) } else { a.is_one_plant_with(b, up) }
    };
    let meshes = members.iter().map(|&at| visits[at as usize].object.mesh);
    let is_one_plant = is_connected(&parts, is_linked) && !repeats_at_the_base(&parts, meshes, up);
    is_one_plant.then(|| Group { named: index, movers: smallvec![index], members })
}

fn is_connected(parts: &[Part], is_linked: impl Fn(&Part, &Part) -> bool) -> bool {
    let (mut reached, mut rest) =
        (parts.iter().take(1).collect::<Vec<_>>(), parts.iter().skip(1).collect::<Vec<_>>());
    while let Some(part) = reached.pop() {
        reached.extend(rest.extract_if(.., |other| is_linked(part, other)));
    }
    rest.is_empty()
}

/// A clump of one mesh is several plants, each of which needs its own ground.
fn repeats_at_the_base<M: PartialEq>(
    parts: &[Part],
    meshes: impl Iterator<Item = M>,
    up: DVec3,
) -> bool {
    let mut by_height: Vec<(&Part, M)> = parts.iter().zip(meshes).collect();
    by_height.sort_by(|a, b| a.0.bottom(up).total_cmp(&b.0.bottom(up)));
    by_height
        .split_first()
        .is_some_and(|(lowest, rest)| rest.iter().any(|other| other.1 == lowest.1))
}

/// Instanced siblings that repeat each other's transforms are parts of the same plants.
fn instanced(visits: &[Visit<'_>], roles: &[Role]) -> Vec<Group> {
    let mut alike = HashMap::<_, Vec<Group>>::new();
    let arrays =
        (0..).zip(visits.iter().zip(roles)).filter(|(_, (_, role))| role.kind != Kind::Nothing);
    let (plants, others): (Vec<_>, Vec<_>) = arrays
        .filter(|(_, (visit, _))| visit.object.instances.is_some())
        .partition(|(_, (_, role))| role.kind == Kind::Plant);
    for (index, (visit, role)) in plants.into_iter().chain(others) {
        let key = (
            visit.parent,
            visit.sub_level,
            visit.placed(),
            visit.sample_transform().translation.to_array().map(f64::to_bits),
        );
        let groups = alike.entry(key).or_default();
        let is_twin = |group: &&mut Group| {
            let lead = &visits[group.movers[0] as usize];
            let is_copy =
                group.movers.iter().any(|&at| visits[at as usize].object.mesh == visit.object.mesh);
            !is_copy
                && lead.transform == visit.transform
                && lead.object.instances == visit.object.instances
        };
        let own = Group::of(index, role.kind != Kind::Unseen);
        // Tiles of ground can be laid out exactly as the tufts on them.
        let is_part = role.kind != Kind::Scenery
            || (visit.ground.is_none()
                && !role.names.own.and(role.names.mesh).any(Hints::VETO.and(Hints::GRASS)));
        match groups.iter_mut().take(MOST_PARTS).find(is_twin) {
            Some(group) if is_part => group.absorb(own),
            _ if role.kind == Kind::Plant => groups.push(own),
            _ => {}
        }
    }
    alike.into_values().flatten().collect()
}
