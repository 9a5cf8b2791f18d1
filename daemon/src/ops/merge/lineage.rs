//! What each parent hands down to the objects under it.

use glam::{DAffine3, DMat3};
use levelwright_formats::{Batching, Nature};
use levelwright_geom::parallel;
use levelwright_merge::{Reason, is_sheared};
use levelwright_world::{Flags, LevelId, Object, ObjectId, Place, World};

use super::likeness::traits_of;
use crate::ops::{Error, finding, globs::Globs};

/// The user's patterns.
pub struct Patterns {
    pub include: Globs,
    pub exclude: Globs,
    pub volumes: Globs,
}

impl Patterns {
    pub fn new(include: &[String], exclude: &[String], volumes: &[String]) -> Result<Self, Error> {
        Ok(Self {
            include: Globs::new(include)?,
            exclude: Globs::new(exclude)?,
            volumes: Globs::new(volumes)?,
        })
    }
}

#[inline]
pub fn matches(globs: &Globs, world: &World, id: ObjectId, object: &Object) -> bool {
    let mesh = || object.mesh.and_then(|mesh| world.mesh(mesh)).map_or("", |mesh| &mesh.name);
    !globs.is_empty() && globs.find(&[&object.name, mesh()], || finding::path(world, id)).is_some()
}

/// The state that an object is in through its ancestors.
#[derive(Clone)]
pub struct Inherited {
    /// Of the parent.
    pub transform: DAffine3,
    /// The root that it is under, if any.
    root: Option<ObjectId>,
    /// The nearest ancestor that a batch must stay under.
    pub frame: Option<ObjectId>,
    /// Whether, within the frame, the parent only turns things and scales them evenly.
    pub is_square: bool,
    pub flags: Flags,
    pub obstacle: Option<Reason>,
    pub is_included: bool,
    pub is_excluded: bool,
    depth: u32,
}

/// Where a placed object is.
#[derive(Clone, Copy)]
pub struct Above<'l> {
    pub level: LevelId,
    pub scenes: &'l [u32],
    inherited: &'l Inherited,
}

impl std::ops::Deref for Above<'_> {
    type Target = Inherited;

    fn deref(&self) -> &Inherited {
        self.inherited
    }
}

pub struct Lineage<'w> {
    pub world: &'w World,
    /// The present objects that are batches or have instances, ascending.
    pub instanced: Vec<ObjectId>,
    /// By object, its index in `below` if it has children.
    index: Vec<u32>,
    /// `None` under an object that is removed or in no scene.
    below: Vec<Option<Inherited>>,
    tops: Inherited,
}

impl<'w> Lineage<'w> {
    /// `sub_levels` names the nodes that are levels of their own. With `only`, it knows just what is
    /// above those objects.
    pub fn new(
        world: &'w World,
        batching: &dyn Batching,
        patterns: &Patterns,
        sub_levels: &Globs,
        only: Option<&[ObjectId]>,
    ) -> Self {
        let count = world.next_object_id().0 as usize;
        let (parents, instanced) = match only {
            Some(ids) => {
                (ids.iter().filter_map(|&id| world.object(id)?.parent()).collect(), Vec::new())
            }
            None => parents_and_instanced(world),
        };
        let tops = Inherited {
            transform: DAffine3::IDENTITY,
            root: None,
            frame: None,
            is_square: true,
            flags: Flags::empty(),
            obstacle: None,
            is_included: patterns.include.is_empty(),
            is_excluded: false,
            depth: 0,
        };
        let mut lineage =
            Self { world, instanced, index: vec![u32::MAX; count], below: Vec::new(), tops };
        let mut chain = Vec::new();
        for parent in parents {
            chain.extend(
                world
                    .lineage(parent)
                    .take_while(|(id, _)| lineage.index[id.0 as usize] == u32::MAX),
            );
            while let Some((id, object)) = chain.pop() {
                let is_level =
                    || sub_levels.find(&[&object.name], || finding::path(world, id)).is_some();
                let below = lineage.above(id, object).map(|above| {
                    let nature = batching.nature(id, object);
                    let encloses =
                        nature.encloses || is_level() || !traits_of(world, object).is_empty();
                    Inherited {
                        is_included: above.is_included
                            | matches(&patterns.include, world, id, object),
                        is_excluded: above.is_excluded
                            | matches(&patterns.exclude, world, id, object),
                        ..above.under(id, object, nature, encloses)
                    }
                });
                lineage.index[id.0 as usize] = lineage.below.len() as u32;
                lineage.below.push(below);
            }
        }
        lineage
    }

    /// `None` for an object that is removed or in no scene.
    #[inline]
    pub fn above(&self, id: ObjectId, object: &'w Object) -> Option<Above<'_>> {
        let inherited = self.below(object.parent()).filter(|_| !self.world.is_removed(id))?;
        match &inherited.root.map_or(Some(object), |root| self.world.object(root))?.place {
            Place::Root { level, scenes } if !scenes.is_empty() => {
                Some(Above { level: *level, scenes, inherited })
            }
            _ => None,
        }
    }

    /// What the children of `parent` have above them.
    #[inline]
    pub fn below(&self, parent: Option<ObjectId>) -> Option<&Inherited> {
        let Some(parent) = parent else { return Some(&self.tops) };
        self.below.get(*self.index.get(parent.0 as usize)? as usize)?.as_ref()
    }

    /// The lowest object, up to `frame`, that is or holds all `parents` and would shear no instance.
    pub fn anchor(
        &self,
        parents: impl Iterator<Item = Option<ObjectId>>,
        frame: Option<ObjectId>,
    ) -> Option<ObjectId> {
        let up = |id: Option<ObjectId>| self.world.object(id?)?.parent();
        let depth = |id| self.below(id).map_or(0, |below| below.depth);
        let mut anchor = parents.reduce(|mut a, mut b| {
            while a != b {
                if depth(a) >= depth(b) { a = up(a) } else { b = up(b) }
            }
            a
        })?;
        while anchor != frame && self.below(anchor).is_some_and(|below| !below.is_square) {
            anchor = up(anchor);
        }
        anchor
    }
}

fn parents_and_instanced(world: &World) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let found = parallel::map_ranges(world.next_object_id().0 as usize, 1 << 14, |range| {
        let (mut parents, mut instanced) = (Vec::new(), Vec::new());
        for id in range.map(|id| ObjectId(id as u32)) {
            let Some(object) = world.object(id) else { continue };
            parents.extend(world.children(id).next().map(|_| id));
            let is_instanced =
                object.batch.is_some() || (object.instances.is_some() && object.mesh.is_some());
            instanced.extend((is_instanced && world.is_present(id)).then_some(id));
        }
        (parents, instanced)
    });
    let (parents, instanced): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    (parents.concat(), instanced.concat())
}

impl Inherited {
    fn under(&self, id: ObjectId, object: &Object, nature: Nature, encloses: bool) -> Self {
        let local = object.transform.to_affine();
        let obstacle = if object.flags.contains(Flags::ANIMATED) {
            Some(Reason::AnimatedParent)
        } else {
            nature.obstacle_below.map(|why| {
                Reason::Other(format!("it is under {:?}, and {why}", object.name).into())
            })
        };
        Self {
            transform: self.transform * local,
            frame: if encloses { Some(id) } else { self.frame },
            is_square: encloses || (self.is_square && is_square(&local.matrix3)),
            flags: self.flags | (object.flags & (Flags::HIDDEN | Flags::EDITOR_ONLY)),
            obstacle: self.obstacle.clone().or(obstacle),
            depth: self.depth + 1,
            root: self.root.or(Some(id)),
            ..*self
        }
    }
}

fn is_square(axes: &DMat3) -> bool {
    let squares = glam::DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length_squared()));
    squares.max_element() - squares.min_element() <= 1e-6 * squares.max_element()
        && !is_sheared(axes)
}
