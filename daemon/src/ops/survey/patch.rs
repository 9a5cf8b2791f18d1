//! Takes moves and sculpts into a survey where they cannot change what it recognised.

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_foliage::{Plants, names::Hints};
use levelwright_geom::Bounds;
use levelwright_world::{MeshId, Target, World};

use super::{
    Stage,
    assemble::{Freedom, Group},
    roles::{Kind, Role},
    siblings::Neighbours,
    walk::Visit,
};

/// How far things can move before a survey would come out differently.
#[derive(Clone)]
pub struct Leeway {
    /// How much more the level's width, which tells land from plants, can change.
    width: f64,
    /// Inside the level's bounds, whichever plants move.
    core: Bounds,
    /// The meshes whose shape decides nothing, each with its bounds and its largest scale.
    plain: HashMap<MeshId, Option<(Bounds, f64)>>,
    neighbours: Neighbours,
}

impl Leeway {
    pub fn new(
        visits: &[Visit<'_>],
        roles: &[Role],
        groups: &[Group],
        neighbours: Neighbours,
        width: f64,
    ) -> Self {
        let mut leeway = Self { width, core: Bounds::EMPTY, plain: HashMap::new(), neighbours };
        let mut is_member = vec![false; visits.len()];
        groups
            .iter()
            .flat_map(|group| &group.members)
            .for_each(|&member| is_member[member as usize] = true);
        for ((visit, role), is_member) in visits.iter().zip(roles).zip(is_member) {
            let Some(mesh) = visit.object.mesh else { continue };
            let is_scenery =
                role.kind == Kind::Scenery && !is_member && visit.object.instances.is_none();
            if is_scenery {
                leeway.core = leeway.core.union(visit.local_bounds().transformed(&visit.transform));
            }
            let is_near_foliage =
                visit.parent.is_some_and(|parent| roles[parent as usize].kind == Kind::Plant);
            let is_plain = is_scenery
                && !is_near_foliage
                && role.names.foliage().is_none()
                && !role.names.own.any(Hints::GRASS)
                && !role.names.is_crown();
            let plain = leeway.plain.entry(mesh).or_insert(Some((visit.local_bounds(), 0.0)));
            let scale = (visit.transform.matrix3.abs() * DVec3::ONE).max_element();
            *plain =
                plain.filter(|_| is_plain).map(|(bounds, largest)| (bounds, largest.max(scale)));
        }
        leeway
    }

    /// Allows for a change that may move each side of the level by `distance`.
    fn spend(&mut self, distance: f64) -> bool {
        self.width -= 2.0 * distance;
        self.width > 0.0
    }

    /// How far `bounds` reach out of the core, seen from above.
    fn protrusion(&self, bounds: &Bounds, up: DVec3) -> f64 {
        let beyond = (self.core.min - bounds.min)
            .max(bounds.max - self.core.max)
            .clamp(DVec3::ZERO, DVec3::splat(1e30));
        beyond.reject_from_normalized(up).max_element()
    }
}

impl Stage {
    /// Whether a new survey would differ only by these moves, each with its plant's number, and
    /// sculpts. After a no, this stage is good only for comparing with a new survey.
    pub fn make_way(
        &mut self,
        world: &World,
        moves: &[(Target, u32)],
        sculpted: impl Iterator<Item = MeshId>,
    ) -> bool {
        let allow_all = || {
            for mesh in sculpted {
                let (old, scale) = self.leeway.plain.get_mut(&mesh)?.as_mut()?;
                let new = world.mesh(mesh)?.bounds;
                let change =
                    (new.min - old.min).abs().max((new.max - old.max).abs()).max_element() * *scale;
                *old = new;
                self.leeway.core = self.leeway.core.grown(-change);
                self.leeway.spend(change).then_some(())?;
            }
            moves.iter().try_for_each(|&(target, number)| self.allow_move(world, target, number))
        };
        allow_all().is_some() && self.unread.is_empty()
    }

    fn allow_move(&mut self, world: &World, target: Target, number: u32) -> Option<()> {
        let (stand, up) = (self.flora.stand_of(number), world.space().up);
        let (object, old) = (world.object(target.object)?, self.flora.plant(number)?);
        let new = world.transform_of(target);
        let is_plain_move = match (target.slot, &stand.instances) {
            // The first instance stands for all in telling what they are.
            (Some(slot), Some(instances)) => instances.present().next() != Some(slot),
            (None, None) => {
                // A mesh that is exactly at its parent may take that one's name, or share its body.
                let parent = object.parent().map(|parent| world.transform_of(parent.into()));
                new.matrix3 == stand.transform.matrix3
                    && parent.is_none_or(|parent| parent != new && parent != stand.transform)
            }
            _ => false,
        };
        let is_free = match stand.freedom {
            _ if !is_plain_move || stand.movers[0] != target.object => false,
            Freedom::Free => true,
            Freedom::Among(at) => {
                self.leeway.neighbours.shift(at, new.translation - stand.transform.translation, up)
            }
            Freedom::Tied => false,
        };
        // The survey also measures what the plant carries unseen, and the corners of meshes' boxes.
        let carried = world.bounds_of(target);
        let before = carried
            .transformed(&DAffine3::from_translation(old.pivot - new.translation))
            .union(old.bounds());
        let distance =
            self.leeway.protrusion(&carried, up).max(self.leeway.protrusion(&before, up));
        (is_free && self.leeway.spend(distance)).then_some(())
    }

    /// Copies the transforms of these plants from `world`, and returns where the ground changed.
    pub fn move_plants(&mut self, world: &World, numbers: &[u32]) -> Vec<Bounds> {
        let mut rocks = HashMap::<u32, Vec<u32>>::new();
        for &number in numbers {
            let index = self.flora.stand_index(number);
            let stand = &mut self.flora.stands[index];
            match stand.instances {
                Some(_) => {
                    stand.instances =
                        world.object(stand.movers[0]).and_then(|object| object.instances.clone())
                }
                None => stand.transform = world.transform_of(stand.movers[0].into()),
            }
            if self.flora.varieties[stand.variety as usize].treatment.is_ground {
                rocks.entry(stand.first).or_default().push(number - stand.first);
            }
        }
        let mut placements = Vec::new();
        for piece in self.land.pieces.iter_mut().take_while(|_| !rocks.is_empty()) {
            if let Some(slots) = piece.first_plant.and_then(|first| rocks.get(&first)) {
                piece.transform = world.transform_of(piece.object.into());
                piece.instances =
                    world.object(piece.object).and_then(|object| object.instances.clone());
                placements.extend(slots.iter().map(|slot| piece.first + slot));
            }
        }
        let mut regions: Vec<Bounds> =
            placements.iter().map(|&index| self.land.ground.bounds_of(index)).collect();
        self.land.renew(&self.flora, placements.iter().copied());
        regions.extend(placements.iter().map(|&index| self.land.ground.bounds_of(index)));
        regions
    }
}
