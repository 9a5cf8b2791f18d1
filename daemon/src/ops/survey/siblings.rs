//! Finds the siblings that are parts of one plant, from where they stand.

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_foliage::{names::Hints, parts::Part};
use levelwright_geom::{
    BATCH, Bounds, BoxIndex, PlaceOrder, SortScratch, for_each_cluster, parallel,
};
use smallvec::SmallVec;

use super::{
    assemble::{Freedom, Group, MOST_PARTS},
    roles::{Role, part},
    walk::Visit,
};

/// A group as its siblings see it.
#[derive(Clone, Copy)]
struct Sibling {
    part: Part,
    parent: Option<u32>,
    sub_level: u32,
    hints: Hints,
    /// The user's pattern that names it as foliage.
    pattern: Option<u32>,
    is_visible: bool,
    /// Rocks and tufts have neither trunk nor crown.
    stands_alone: bool,
}

impl Sibling {
    fn new(visits: &[Visit<'_>], roles: &[Role], group: &Group) -> Self {
        let lead = &visits[group.movers[0] as usize];
        let meshes = if group.members.is_empty() { &group.movers } else { &group.members };
        let mut parts = meshes.iter().map(|&at| part(&visits[at as usize], &roles[at as usize]));
        let first = parts.next().unwrap_or_default();
        let names = &roles[meshes[0] as usize].names;
        Self {
            part: parts.fold(first, |whole, part| whole.joined(&part)),
            parent: lead.parent,
            sub_level: lead.sub_level,
            hints: visits[group.named as usize].hints,
            pattern: lead.foliage.or(lead.species).map(|mark| mark.pattern),
            is_visible: !group.members.is_empty(),
            stands_alone: names.is_rock() || names.own.any(Hints::GRASS.and(Hints::STUMP)),
        }
    }

    /// Whether `other` is its crown, its collider, or another rendering of it.
    fn takes(&self, other: &Self, up: DVec3) -> bool {
        // Trunks and their leaves are sometimes kept in two groups.
        let is_kin =
            self.parent == other.parent || (self.hints.any(Hints::TRUNK) && other.part.is_crown);
        if !is_kin || self.sub_level != other.sub_level || !self.is_visible {
            false
        } else if other.is_visible {
            let is_named_apart =
                self.pattern.zip(other.pattern).is_some_and(|(ours, theirs)| ours != theirs)
                    && !other.part.is_crown;
            let are_apart = self.stands_alone
                || other.stands_alone
                || is_named_apart
                || self.hints.are_different_plants(other.hints);
            !are_apart && self.part.is_one_plant_with(&other.part, up)
        } else {
            other.part.is_wrapped_round(&self.part, up)
        }
    }
}

/// The groups that could join a sibling, by place.
#[derive(Clone, Default)]
pub struct Neighbours {
    siblings: Vec<Sibling>,
    index: BoxIndex,
}

impl Neighbours {
    pub fn transform(&self, at: u32) -> DAffine3 {
        self.siblings[at as usize].part.transform
    }

    pub fn remove(&mut self, at: u32) {
        self.index.update([(at, Bounds::EMPTY)]);
    }

    /// Puts one that is `like` another in place of `at`, or adds it. Returns its index if it stands
    /// apart from all others.
    pub fn place(
        &mut self,
        at: Option<u32>,
        like: u32,
        transform: DAffine3,
        up: DVec3,
    ) -> Option<u32> {
        let (mut moved, mut is_apart) = (self.siblings[like as usize], true);
        moved.part.transform = transform;
        let at = at.unwrap_or(self.siblings.len() as u32);
        match self.siblings.get_mut(at as usize) {
            Some(sibling) => *sibling = moved,
            None => self.siblings.push(moved),
        }
        let reach = moved.part.reach(up).union(moved.part.stem(up));
        self.index.update([(at, moved.part.reach(up))]);
        self.index.overlapping(&[reach], |_, other| {
            let sibling = &self.siblings[other as usize];
            let is_copy = sibling.part.transform.translation == moved.part.transform.translation;
            is_apart &=
                other == at || !(is_copy || moved.takes(sibling, up) || sibling.takes(&moved, up));
        });
        is_apart.then_some(at)
    }
}

/// Roughly how much taller than wide it makes a mesh. One cube can be both a trunk and a crown.
pub fn stretch(transform: &DAffine3) -> i32 {
    let axes = &transform.matrix3;
    (axes.y_axis.length_squared() / axes.x_axis.length_squared()).log2().round() as i32
}

/// One group per plant. Those of `loose` without members are unseen meshes, such as colliders.
pub fn join(
    visits: &[Visit<'_>],
    roles: &[Role],
    mut loose: Vec<Group>,
    up: DVec3,
) -> (Vec<Group>, Neighbours) {
    let joinable = joinable(visits, roles, &mut loose);
    let siblings =
        parallel::map(joinable.len(), |at| Sibling::new(visits, roles, &loose[joinable[at]]));
    let index = BoxIndex::new(siblings.len() as u32, |at| siblings[at as usize].part.reach(up));
    let links = links(&siblings, &index, up);
    links
        .iter()
        .flat_map(|&(lower, upper)| [lower, upper])
        .for_each(|at| loose[joinable[at]].freedom = Freedom::Tied);
    let mut heads: Vec<usize> = (0..loose.len()).collect();
    let mut groups: Vec<Option<Group>> = loose.into_iter().map(Some).collect();
    for (lower, upper) in links {
        let head = |at: usize| {
            std::iter::successors(Some(at), |&at| (heads[at] != at).then(|| heads[at]))
                .last()
                .unwrap_or(at)
        };
        let (keeper, joiner) = (head(joinable[lower]), head(joinable[upper]));
        let size = |at: usize| groups[at].as_ref().map_or(0, |group| group.movers.len());
        // A collider goes with one plant, and does not tie two together.
        let is_taken_collider = !siblings[upper].is_visible && joiner != joinable[upper];
        if keeper != joiner
            && size(keeper) + size(joiner) <= MOST_PARTS
            && !is_taken_collider
            && let (Some(joining), Some(group)) = (groups[joiner].take(), &mut groups[keeper])
        {
            group.absorb(joining);
            heads[joiner] = keeper;
        }
    }
    (
        groups.into_iter().flatten().filter(|group| !group.members.is_empty()).collect(),
        Neighbours { siblings, index },
    )
}

/// Pairs of indices, ascending, of which the first takes the second.
fn links(siblings: &[Sibling], index: &BoxIndex, up: DVec3) -> Vec<(usize, usize)> {
    let origin = index.bounds().centre();
    let place = |at: u32| (index.get(at).centre() - origin).as_vec3a();
    let order = PlaceOrder::new(siblings.len() as u32, BATCH, &place);
    let regions = parallel::map_with(order.regions(), |scratch: &mut SortScratch, region| {
        let mut links = Vec::new();
        for_each_cluster(order.region(region, scratch), BATCH, &place, &mut |batch| {
            let stems: SmallVec<[Bounds; BATCH]> =
                batch.iter().map(|entry| siblings[entry.item() as usize].part.stem(up)).collect();
            index.overlapping(&stems, |query, upper| {
                let (lower, upper) = (batch[query].item() as usize, upper as usize);
                let rank = |at: usize| (!siblings[at].is_visible, siblings[at].part.bottom(up), at);
                if lower != upper
                    && siblings[lower].takes(&siblings[upper], up)
                    && rank(lower) < rank(upper)
                {
                    links.push((lower, upper));
                }
            });
        });
        links
    });
    let mut links = regions.concat();
    links.sort_unstable();
    links
}

/// The groups that may join a sibling: not among siblings that are all one mesh, and not deep in a
/// stack of copies, which would be compared each with each.
fn joinable(visits: &[Visit<'_>], roles: &[Role], loose: &mut [Group]) -> Vec<usize> {
    let facts = |group: &Group| {
        let (lead, mesh) = (
            &visits[group.movers[0] as usize],
            *group.members.first().unwrap_or(&group.movers[0]) as usize,
        );
        (lead, visits[mesh].object.mesh, &roles[mesh].names)
    };
    // Per parent: a mesh, whether there is another, and whether any is unseen.
    let mut families = HashMap::new();
    for group in &*loose {
        let (lead, mesh, names) = facts(group);
        let look = (mesh, stretch(&lead.transform));
        let (first, is_varied, has_unseen) =
            families.entry(lead.parent).or_insert((look, false, false));
        *is_varied |= *first != look || names.is_crown() || names.own.any(Hints::TRUNK);
        *has_unseen |= group.members.is_empty();
    }
    let (mut stacks, mut joinable) = (HashMap::new(), Vec::new());
    for at in 0..loose.len() {
        let (lead, mesh, names) = facts(&loose[at]);
        let (_, is_varied, has_unseen) = families[&lead.parent];
        if has_unseen || is_varied && !names.is_rock() && !names.own.any(Hints::GRASS) {
            let spot = (mesh, lead.transform.translation.to_array().map(f64::to_bits));
            let (first, copies) = stacks.entry(spot).or_insert((at, 0));
            *copies += 1;
            if *copies > 1 {
                (loose[*first].freedom, loose[at].freedom) = (Freedom::Tied, Freedom::Tied);
            } else if loose[at].freedom == Freedom::Free {
                loose[at].freedom = Freedom::Among(joinable.len() as u32);
            }
            joinable.extend((*copies <= MOST_PARTS).then_some(at));
        }
    }
    joinable
}
