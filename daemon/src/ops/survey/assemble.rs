//! Joins the objects that make one plant: a trunk and its crown, its LODs, its collider.

use glam::DVec3;
use hashbrown::{HashMap, HashSet};
use levelwright_foliage::{names::Hints, parts::Part};
use smallvec::{SmallVec, smallvec};

use super::{
    roles::{Kind, Role, part},
    siblings::{self, Neighbours},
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
    pub freedom: Freedom,
}

/// What moving a group, or one of its instances, could change about what is taken for one plant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Freedom {
    /// Nothing.
    Free,
    /// Nothing, unless it comes to fit one of the [`Neighbours`], among which it has this index.
    Among(u32),
    /// Anything.
    Tied,
}

impl Group {
    fn of(visit: u32, is_visible: bool) -> Self {
        Self {
            named: visit,
            movers: smallvec![visit],
            members: is_visible.then_some(visit).into_iter().collect(),
            freedom: Freedom::Free,
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.freedom = Freedom::Tied;
        self.movers.extend(other.movers);
        self.members.extend(other.members);
    }
}

/// Every plant of a stage, in the order of the visits.
pub fn plants(visits: &[Visit<'_>], roles: &[Role], up: DVec3) -> (Vec<Group>, Neighbours) {
    // The visits before these ends are under a parent that is one plant, or that nearly is.
    let mut attached = HashSet::new();
    let (mut loose, mut taken_end, mut tied_end) = (Vec::new(), 0, 0);
    for (index, visit) in (0..).zip(visits) {
        let kind = roles[index as usize].kind;
        if index < taken_end || attached.contains(&index) {
            continue;
        }
        let (is_tied, family) = (index < tied_end, family(visits, roles, index, up));
        let group = match family {
            Family::One(group) => {
                taken_end = visit.end;
                Group { freedom: if is_tied { Freedom::Tied } else { Freedom::Free }, ..group }
            }
            _ if visit.object.instances.is_none()
                && (matches!(kind, Kind::Plant | Kind::Unseen)
                    || is_spare_crown(visit, &roles[index as usize])) =>
            {
                let freedom =
                    if is_tied || visit.children > 0 { Freedom::Tied } else { Freedom::Free };
                tied_end =
                    tied_end.max(if matches!(family, Family::Apart) { visit.end } else { 0 });
                let mut group = Group { freedom, ..Group::of(index, kind != Kind::Unseen) };
                if kind == Kind::Plant && visit.children > 0 {
                    group.members.extend(attachments(visits, roles, index, up));
                    attached.extend(group.members[1..].iter().copied());
                    tied_end = tied_end.max(visit.end);
                }
                group
            }
            Family::Apart => {
                tied_end = tied_end.max(visit.end);
                continue;
            }
            Family::None => continue,
        };
        loose.push(group);
    }
    let (mut groups, neighbours) = siblings::join(visits, roles, loose, up);
    groups.retain(|group| roles[group.members[0] as usize].kind == Kind::Plant);
    groups.extend(instanced(visits, roles));
    groups.sort_by_key(|group| group.movers[0]);
    (groups, neighbours)
}

/// Leaves that are no plant by themselves, but may be the crown of one.
pub fn is_spare_crown(visit: &Visit<'_>, role: &Role) -> bool {
    role.kind == Kind::Scenery
        && role.names.is_crown()
        && visit.ground.is_none()
        && !role.names.own.any(Hints::VETO)
}

enum Family {
    One(Group),
    /// The meshes would be one plant if they stood differently.
    Apart,
    None,
}

/// The plant that a named parent makes with the meshes under it, if they stand as one.
fn family(visits: &[Visit<'_>], roles: &[Role], index: u32, up: DVec3) -> Family {
    let head = &visits[index as usize];
    let under = index as usize..head.end as usize;
    if under.len() < 2 || under.len() > 4 * MOST_PARTS {
        return Family::None;
    }
    let is_plant = roles[index as usize].kind == Kind::Plant;
    let is_matched = [head.foliage, head.species].iter().flatten().any(|mark| mark.visit == index);
    let names_child = roles[index as usize + 1].kind == Kind::Plant
        && roles[index as usize + 1].named_by == index;
    let is_whole =
        head.is_instanced_scene() && visits[under.clone()].iter().all(|it| it.unread().is_none());
    let is_named = head.mesh.is_none()
        && (is_whole || is_matched || names_child || head.hints.any(Hints::FOLIAGE));
    let visible = under.filter(|&at| matches!(roles[at].kind, Kind::Plant | Kind::Scenery));
    let members: SmallVec<[u32; 2]> = visible.map(|at| at as u32).collect();
    let Some(first) = members.first().map(|&first| &roles[first as usize]) else {
        return Family::None;
    };
    let is_alike = |&at: &u32| {
        let (visit, role) = (&visits[at as usize], &roles[at as usize]);
        let is_attached = role.kind == Kind::Plant
            || (is_spare_crown(visit, role) && first.kind == Kind::Plant)
            || (visit.ground.is_none() && is_plant && !first.names.is_rock());
        is_attached
            && visit.object.instances.is_none()
            && visit.sub_level == head.sub_level
            && role.names.is_rock() == first.names.is_rock()
    };
    if !(is_plant || is_named) || members.len() > MOST_PARTS || !members.iter().all(is_alike) {
        return Family::None;
    }
    if let [only] = members[..] {
        // A parent is part of its one mesh's plant if it names it, or holds its collider too.
        let wraps_in_place =
            head.children == 1 && head.transform == visits[only as usize].transform;
        let names_it = is_whole || first.named_by == index;
        let is_wrapper = match head.hints.any(Hints::MANY) && !is_whole {
            true => names_it && wraps_in_place,
            false => names_it || (is_named && head.children > 1),
        };
        let group =
            Group { named: if names_it { index } else { only }, members, ..Group::of(index, true) };
        return if is_wrapper && only != index { Family::One(group) } else { Family::None };
    }
    let parts: Vec<Part> =
        members.iter().map(|&at| part(&visits[at as usize], &roles[at as usize])).collect();
    let is_one = head.hints.any(Hints::FOLIAGE) && !head.hints.any(Hints::MANY);
    let hints = || members.iter().map(|&at| roles[at as usize].names.own);
    let is_mixed = hints().any(|own| hints().any(|other| own.are_different_plants(other)));
    let is_linked = |a: &Part, b: &Part| {
        if is_one || is_plant { a.shares_footprint(b, up) } else { a.is_one_plant_with(b, up) }
    };
    let meshes = members.iter().map(|&at| visits[at as usize].object.mesh);
    let is_one_plant =
        !is_mixed && is_connected(&parts, is_linked) && !repeats_at_the_base(&parts, meshes, up);
    if is_one_plant {
        Family::One(Group { members, ..Group::of(index, true) })
    } else {
        Family::Apart
    }
}

/// The children of a plant that are on it and no plants in their own right, such as fruit.
fn attachments<'a>(
    visits: &'a [Visit<'_>],
    roles: &'a [Role],
    index: u32,
    up: DVec3,
) -> impl Iterator<Item = u32> + 'a {
    let part_at = |at: u32| part(&visits[at as usize], &roles[at as usize]);
    let (head, whole) = (&visits[index as usize], part_at(index));
    let is_attached = move |&at: &u32| {
        let (visit, role) = (&visits[at as usize], &roles[at as usize]);
        let is_named_plant = role.kind == Kind::Plant
            && role.names.own.any(Hints::FOLIAGE)
            && !role.names.is_crown();
        matches!(role.kind, Kind::Plant | Kind::Scenery)
            && !is_named_plant
            && (visit.parent, visit.sub_level, visit.children) == (Some(index), head.sub_level, 0)
            && visit.ground.is_none()
            && visit.object.instances.is_none()
            && whole.shares_footprint(&part_at(at), up)
    };
    (index + 1..head.end)
        .filter(move |_| !roles[index as usize].names.is_rock())
        .filter(is_attached)
        .take(MOST_PARTS)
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
    let mut alike = HashMap::<_, (Vec<Group>, u32)>::new();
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
        let (groups, arrays) = alike.entry(key).or_default();
        *arrays += 1;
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
    let mut all = Vec::new();
    for (mut groups, arrays) in alike.into_values() {
        // Arrays that begin alike can be made equal, or unequal, by any move.
        groups.iter_mut().filter(|_| arrays > 1).for_each(|group| group.freedom = Freedom::Tied);
        all.append(&mut groups);
    }
    all
}
