//! Takes edits into a survey where they cannot change what it recognised.

mod replant;
mod setting;

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};
use hashbrown::{HashMap, HashSet};
use levelwright_foliage::names::Hints;
use levelwright_geom::Bounds;
use levelwright_world::{MeshId, ObjectId, Target, World};
pub use replant::{Changed, Replanting};
pub use setting::Setting;

use super::{
    Flora, Stage, Stand,
    assemble::{Freedom, Group},
    roles::{Kind, Role},
    siblings::Neighbours,
    walk::Visit,
};

/// Editors send rotations in single precision.
const ROUNDING: f64 = 1e-6;

/// How far things can move before a survey would come out differently.
#[derive(Clone)]
pub struct Leeway {
    /// How much more the level's width, which tells land from plants, can change.
    width: f64,
    /// Inside the level's bounds, whichever plants move.
    core: Bounds,
    /// How far out of the core anything that changed has reached.
    reach: f64,
    /// The meshes whose shape decides nothing, each with its bounds and its largest scale.
    plain: HashMap<MeshId, Option<(Bounds, f64)>>,
    /// The meshes of plants that would be taken for lawns if they lay flat.
    grassy: HashSet<MeshId>,
    neighbours: Neighbours,
    /// How many entries have been left empty, which a new survey would not have.
    clutter: usize,
    /// Whether the stands are no longer in the order of the hierarchy.
    is_shuffled: bool,
}

impl Leeway {
    pub fn new(
        visits: &[Visit<'_>],
        roles: &[Role],
        groups: &[Group],
        neighbours: Neighbours,
        width: f64,
    ) -> Self {
        let mut leeway = Self {
            width,
            core: Bounds::EMPTY,
            reach: 0.0,
            plain: HashMap::new(),
            grassy: HashSet::new(),
            neighbours,
            clutter: 0,
            is_shuffled: false,
        };
        let mut is_member = vec![false; visits.len()];
        groups
            .iter()
            .flat_map(|group| &group.members)
            .for_each(|&member| is_member[member as usize] = true);
        for ((visit, role), is_member) in visits.iter().zip(roles).zip(is_member) {
            let Some(mesh) = visit.object.mesh else { continue };
            if role.is_guessed && role.names.foliage().is_some_and(|it| it.any(Hints::GRASS)) {
                leeway.grassy.insert(mesh);
            }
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
            let scale = largest_scale(&visit.transform);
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

    /// Allows for something that came to, or left, `bounds`, which may reach out of the core.
    fn allow_reach(&mut self, bounds: &Bounds, up: DVec3) -> Option<()> {
        let beyond = (self.core.min - bounds.min)
            .max(bounds.max - self.core.max)
            .clamp(DVec3::ZERO, DVec3::splat(1e30));
        let further = (beyond.reject_from_normalized(up).max_element() - self.reach).max(0.0);
        self.reach += further;
        self.spend(further).then_some(())
    }

    /// Whether the core, seen from above, would be the same without scenery that has these bounds.
    fn is_inland(&self, bounds: &Bounds, up: DVec3) -> bool {
        let inset = (bounds.min - self.core.min).min(self.core.max - bounds.max);
        (inset.cmpgt(DVec3::ZERO) | up.abs().cmpeq(DVec3::ONE)).all()
    }

    /// Allows for a plant that would be land in a level any narrower than `narrowest`.
    fn allow_plant_width(&mut self, narrowest: f64, up: DVec3) {
        if narrowest > 0.0 {
            let size = if self.core.is_empty() { DVec3::ZERO } else { self.core.size() };
            self.width = self.width.min(size.reject_from_normalized(up).max_element() - narrowest);
        }
    }

    fn is_cluttered(&self, flora: &Flora) -> bool {
        self.clutter > 64 + flora.stands.len() / 4
    }
}

fn largest_scale(transform: &DAffine3) -> f64 {
    (transform.matrix3.abs() * DVec3::ONE).max_element()
}

impl Stand {
    fn set_transform(&mut self, transform: DAffine3) {
        (self.transform, self.axes) = (transform, transform.matrix3.as_mat3().into());
    }

    /// What takes it to `new`, if that at most turns it about `up`, which changes no guess.
    fn level_motion(&self, new: &DAffine3, up: DVec3) -> Option<DAffine3> {
        if new.matrix3 == self.transform.matrix3 {
            return Some(DAffine3::from_translation(new.translation - self.transform.translation));
        }
        let motion = *new * self.transform.inverse();
        let turn = motion.matrix3;
        let is_rigid = (turn * turn.transpose()).abs_diff_eq(DMat3::IDENTITY, ROUNDING);
        (is_rigid && (turn * up).abs_diff_eq(up, ROUNDING)).then_some(motion)
    }
}

impl Stage {
    /// Whether a new survey would differ only by the new shapes of these meshes. After a no, from
    /// this or another `allow`, the stage is good only for comparing with a new survey.
    pub fn allow_sculpts(
        &mut self,
        world: &World,
        sculpted: impl Iterator<Item = MeshId>,
    ) -> Option<()> {
        for mesh in sculpted {
            let (old, scale) = self.leeway.plain.get_mut(&mesh)?.as_mut()?;
            let new = world.mesh(mesh)?.bounds;
            let change =
                (new.min - old.min).abs().max((new.max - old.max).abs()).max_element() * *scale;
            *old = new;
            self.leeway.core = self.leeway.core.grown(-change);
            self.leeway.spend(change).then_some(())?;
        }
        self.unread.is_empty().then_some(())
    }

    /// Whether an object with this plant's number is tilted or scaled anew, and not only moved.
    pub fn is_reshaped(&self, world: &World, object: ObjectId, number: u32) -> bool {
        let new = world.transform_of(object.into());
        self.flora.stand_of(number).level_motion(&new, world.space().up).is_none()
    }

    /// Whether a new survey would differ only by the move of the plant with this number.
    pub fn allow_move(&mut self, world: &World, target: Target, number: u32) -> Option<()> {
        let (stand, up) = (self.flora.stand_of(number), world.space().up);
        let object = world.object(target.object).filter(|_| stand.movers[0] == target.object)?;
        let (old, new) = match (target.slot, &stand.instances) {
            // The first instance stands for all in telling what they are.
            (Some(slot), Some(old))
                if stand.freedom == Freedom::Free && old.present().next() != Some(slot) =>
            {
                let bounds = world.mesh(object.mesh?)?.bounds;
                [old, object.instances.as_ref()?]
                    .map(|all| bounds.transformed(&(stand.transform * all.get(slot).to_affine())))
                    .into()
            }
            (None, None) => {
                let new = world.transform_of(target);
                let motion = stand.level_motion(&new, up)?;
                // A mesh that is exactly at its parent may take that one's name, or share its body.
                let parent = object.parent().map(|parent| world.transform_of(parent.into()));
                parent.is_none_or(|it| it != new && it != stand.transform).then_some(())?;
                match stand.freedom {
                    Freedom::Free => {}
                    Freedom::Among(at) => {
                        let moved = motion * self.leeway.neighbours.transform(at);
                        self.leeway.neighbours.place(Some(at), at, moved, up)?;
                    }
                    Freedom::Tied => return None,
                }
                // The survey also measures what the plant carries unseen.
                let carried = world.bounds_of(target);
                (carried.transformed(&motion.inverse()), carried)
            }
            _ => return None,
        };
        self.leeway.allow_reach(&old.union(new), up)
    }

    /// Sorts plants as a new survey would number them, given that they are ascending.
    pub fn sort_by_hierarchy(&self, world: &World, numbers: &mut [u32]) {
        if self.leeway.is_shuffled {
            numbers.sort_by_cached_key(|&number| {
                let lineage = world.lineage(self.flora.stand_of(number).movers[0]);
                let mut path: Vec<ObjectId> = lineage.map(|(id, _)| id).collect();
                path.reverse();
                path
            });
        }
    }

    /// Copies the transforms of these plants from `world`, and returns where the ground changed.
    pub fn move_plants(&mut self, world: &World, numbers: &[u32]) -> Vec<Bounds> {
        let mut rocks = HashMap::<u32, Vec<u32>>::new();
        for &number in numbers {
            let index = self.flora.stand_index(number);
            let stand = &mut self.flora.stands[index];
            let (mover, slot) = (stand.movers[0], number - stand.first);
            let moved = world.object(mover).and_then(|object| object.instances.as_ref());
            match stand.instances.as_mut().zip(moved) {
                // If the two shared their arrays, each edit would have to copy a chunk.
                Some((own, moved)) => Arc::make_mut(own).set(slot, moved.get(slot)),
                None => stand.set_transform(world.transform_of(mover.into())),
            }
            if self.flora.varieties[stand.variety as usize].treatment.is_ground {
                rocks.entry(stand.first).or_default().push(slot);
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
