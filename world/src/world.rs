use std::{collections::BTreeMap, sync::Arc};

use levelwright_geom::{Bounds, parallel};
use levelwright_terrain::Terrain;

use crate::{
    Class, ClassError, Classes, EditError, Level, LevelId, Mesh, MeshId, Object, ObjectId, Place,
    Space, Target, chunks::Table, inherited::Inherited,
};

/// Levels, with their objects and meshes. A clone is a snapshot.
#[derive(Clone, Debug)]
pub struct World {
    space: Space,
    levels: Arc<Vec<Level>>,
    classes: Arc<Classes>,
    pub(crate) terrains: BTreeMap<ObjectId, Terrain>,
    pub(crate) meshes: Table<Mesh>,
    pub(crate) nodes: Table<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub object: Object,
    /// Ascending, removed ones included.
    pub children: Vec<ObjectId>,
    /// A removed object keeps its slot, so that undo gives it its id back.
    pub removed: bool,
    /// From when it first has a child.
    pub handed_down: Option<Arc<Inherited>>,
}

impl Node {
    pub fn new(object: Object) -> Self {
        Self { object, children: Vec::new(), removed: false, handed_down: None }
    }
}

impl World {
    /// The deepest hierarchy that [`World::add_objects`] takes.
    pub const MAX_DEPTH: usize = 4096;

    /// A world with nothing in it.
    pub fn new(space: Space) -> Self {
        Self {
            space,
            levels: Arc::default(),
            classes: Arc::default(),
            terrains: BTreeMap::new(),
            meshes: Table::default(),
            nodes: Table::default(),
        }
    }

    /// The axes and units of every position in the world.
    pub fn space(&self) -> Space {
        self.space
    }

    /// Adds an empty level.
    pub fn add_level(&mut self, level: Level) -> LevelId {
        Arc::make_mut(&mut self.levels).push(level);
        LevelId(self.levels.len() as u32 - 1)
    }

    /// Every level, indexed by [`LevelId`].
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The classes that objects can have.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// Declares a class. Declaring the same again changes nothing.
    pub fn declare_class(&mut self, class: Class) -> Result<(), ClassError> {
        Arc::make_mut(&mut self.classes).declare(class)
    }

    /// Adds a mesh for objects to place. Ids count up from zero.
    pub fn add_mesh(&mut self, mesh: Mesh) -> MeshId {
        MeshId(self.meshes.push(mesh))
    }

    /// How many meshes there are.
    pub fn mesh_count(&self) -> usize {
        self.meshes.len()
    }

    /// The mesh with this id.
    #[inline]
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.meshes.get(id.0)
    }

    /// The id that the next object will get. Ids count up from zero and are never reused.
    pub fn next_object_id(&self) -> ObjectId {
        ObjectId(self.nodes.len() as u32)
    }

    /// Adds objects with consecutive ids from [`World::next_object_id`]. They may name each other
    /// as parents in any order. On an error nothing is added.
    pub fn add_objects(&mut self, objects: Vec<Object>) -> Result<(), EditError> {
        let (first, end) = (self.next_object_id().0, self.nodes.len() + objects.len());
        objects.iter().try_for_each(|object| self.check_links(object, end))?;
        let parents = Vec::from_iter(objects.iter().map(Object::parent));
        self.check_depths(first, &parents)?;
        objects.into_iter().for_each(|object| _ = self.nodes.push(Node::new(object)));
        self.link_all(first, &parents);
        Ok(())
    }

    /// [`World::add_objects`] for a whole level, with `make` giving each of `count` objects on any
    /// thread. The inner error is the first of its own.
    pub fn add_many<E: Send>(
        &mut self,
        count: usize,
        make: impl Fn(usize) -> Result<Object, E> + Sync + Send,
    ) -> Result<Result<(), E>, EditError> {
        let (first, end) = (self.next_object_id().0, self.nodes.len() + count);
        let ranges = self.nodes.runs(count);
        let runs = parallel::map(ranges.len(), |run| {
            let range = ranges[run].clone();
            let (mut nodes, mut parents) =
                (Vec::with_capacity(range.len()), Vec::with_capacity(range.len()));
            for index in range {
                let object = make(index).map_err(Ok)?;
                self.check_links(&object, end).map_err(Err)?;
                parents.push(object.parent());
                nodes.push(Node::new(object));
            }
            Ok((nodes, parents))
        });
        let (runs, parents): (Vec<_>, Vec<_>) = match runs.into_iter().collect() {
            Ok(both) => both,
            Err::<_, Result<E, EditError>>(error) => return error.map(Err),
        };
        let parents = parents.concat();
        self.check_depths(first, &parents)?;
        runs.into_iter().for_each(|run| self.nodes.append(run));
        self.link_all(first, &parents);
        Ok(Ok(()))
    }

    fn check_links(&self, object: &Object, object_count: usize) -> Result<(), EditError> {
        self.check_place(&object.place, object_count)?;
        object
            .mesh
            .filter(|&mesh| self.mesh(mesh).is_none())
            .map_or(Ok(()), |mesh| Err(EditError::NoMesh(mesh)))
    }

    /// Enters the newest objects, from `first` up, in their parents' lists.
    fn link_all(&mut self, first: u32, parents: &[Option<ObjectId>]) {
        let mut ids = (first..).map(ObjectId);
        for run in parents.chunk_by(|a, b| a == b) {
            let run_ids = ids.by_ref().take(run.len());
            match run[0].and_then(|parent| self.nodes.get_mut(parent.0)) {
                Some(parent) => parent.children.extend(run_ids),
                None => run_ids.for_each(drop),
            }
            run[0].into_iter().for_each(|parent| self.make_parent(parent));
        }
    }

    fn check_depths(&self, first: u32, parents: &[Option<ObjectId>]) -> Result<(), EditError> {
        const UNKNOWN: usize = 0;
        const VISITING: usize = usize::MAX;
        let mut depths = vec![UNKNOWN; parents.len()];
        let mut chain = Vec::new();
        for start in 0..parents.len() {
            let mut at = Some(ObjectId(first + start as u32));
            let mut depth = loop {
                let Some(id) = at else { break 0 };
                let Some(index) = id.0.checked_sub(first).map(|index| index as usize) else {
                    break self.depth_of(id);
                };
                match depths[index] {
                    VISITING => return Err(EditError::Cycle(id)),
                    UNKNOWN => depths[index] = VISITING,
                    known => break known,
                }
                chain.push(index);
                at = parents[index];
            };
            while let Some(index) = chain.pop() {
                depth += 1;
                depths[index] = depth;
                if depth > Self::MAX_DEPTH {
                    return Err(EditError::TooDeep(ObjectId(first + index as u32)));
                }
            }
        }
        Ok(())
    }

    pub(crate) fn check_place(&self, place: &Place, object_count: usize) -> Result<(), EditError> {
        match *place {
            Place::Root { level, ref scenes } => match self.levels.get(level.0 as usize) {
                Some(found) if scenes.iter().all(|&at| (at as usize) < found.scenes.len()) => {
                    Ok(())
                }
                _ => Err(EditError::NoLevel(level)),
            },
            Place::Child(parent) if (parent.0 as usize) < object_count => Ok(()),
            Place::Child(parent) => Err(EditError::NoTarget(parent.into())),
        }
    }

    /// Enters `id` in its parent's list of children.
    pub(crate) fn link(&mut self, id: ObjectId) {
        if let Some(siblings) = self.siblings_mut(id) {
            siblings.insert(siblings.partition_point(|&other| other < id), id);
        }
        self.object(id).and_then(Object::parent).into_iter().for_each(|it| self.make_parent(it));
    }

    pub(crate) fn siblings_mut(&mut self, id: ObjectId) -> Option<&mut Vec<ObjectId>> {
        let parent = self.object(id)?.parent()?;
        Some(&mut self.nodes.get_mut(parent.0)?.children)
    }

    /// The object with this id, even if it has been removed.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.nodes.get(id.0).map(|node| &node.object)
    }

    /// The objects with these ids. For scattered ids this is several times faster than
    /// [`World::object`], since the waits for memory overlap with the caller's work.
    #[inline]
    pub fn gather<'a>(
        &'a self,
        ids: &'a [ObjectId],
    ) -> impl Iterator<Item = (ObjectId, Option<&'a Object>)> + Clone {
        const AHEAD: usize = 6;
        ids[..AHEAD.min(ids.len())].iter().for_each(|&id| self.prefetch(id));
        ids.iter().enumerate().map(move |(at, &id)| {
            ids.get(at + AHEAD).into_iter().for_each(|&next| self.prefetch(next));
            (id, self.object(id))
        })
    }

    /// Hints that the object is about to be read.
    #[inline]
    pub fn prefetch(&self, id: ObjectId) {
        self.nodes.get(id.0).into_iter().for_each(levelwright_geom::prefetch);
    }

    /// The objects and the meshes that may differ in `other`. Between a world and a snapshot of it,
    /// these are few.
    pub fn unshared<'a>(
        &'a self,
        other: &'a Self,
    ) -> (impl Iterator<Item = ObjectId> + 'a, impl Iterator<Item = MeshId> + 'a) {
        let objects = self.nodes.unshared(&other.nodes).map(ObjectId);
        (objects, self.meshes.unshared(&other.meshes).map(MeshId))
    }

    /// Whether the object is present and, for an instance, that instance too.
    pub fn holds(&self, target: Target) -> bool {
        let has_slot = |slot| {
            self.object(target.object)
                .and_then(|object| object.instances.as_ref())
                .is_some_and(|all| all.is_present(slot))
        };
        self.is_present(target.object) && target.slot.is_none_or(has_slot)
    }

    /// Whether the object itself has been removed, whatever became of its ancestors.
    #[inline]
    pub fn is_removed(&self, id: ObjectId) -> bool {
        self.nodes.get(id.0).is_none_or(|node| node.removed)
    }

    /// The present objects that have no parent, ascending.
    pub fn roots(&self) -> impl Iterator<Item = ObjectId> + '_ {
        let nodes = (0..).map(ObjectId).zip(self.nodes.iter());
        nodes.filter(|(_, node)| !node.removed && node.object.parent().is_none()).map(|(id, _)| id)
    }

    /// Every present object that some scene shows, each parent before its children.
    pub fn placed(&self) -> impl Iterator<Item = ObjectId> + '_ {
        let is_shown =
            |&root: &ObjectId| self.level_of(root).is_some_and(|(_, scenes)| !scenes.is_empty());
        self.roots().filter(is_shown).flat_map(|root| self.subtree(root))
    }

    /// The object's children that have not been removed, ascending.
    pub fn children(&self, id: ObjectId) -> impl DoubleEndedIterator<Item = ObjectId> + '_ {
        let children = self.nodes.get(id.0).map_or(&[][..], |node| &node.children);
        children.iter().copied().filter(|&child| !self.is_removed(child))
    }

    /// The object and then its descendants, each parent before its children.
    pub fn subtree(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> + '_ {
        let mut pending = smallvec::SmallVec::<[ObjectId; 8]>::from_elem(id, 1);
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            pending.extend(self.children(id).rev());
            Some(id)
        })
    }

    /// The object, its parent, and so on up to its root.
    pub fn lineage(&self, id: ObjectId) -> impl Iterator<Item = (ObjectId, &Object)> {
        let entry = |id| Some((id, self.object(id)?));
        std::iter::successors(entry(id), move |(_, object)| entry(object.parent()?))
    }

    /// World bounds of an instance, or of all that an object and its descendants draw.
    pub fn bounds_of(&self, target: Target) -> Bounds {
        let mesh_bounds = |object: &Object| Some(self.mesh(object.mesh?)?.bounds);
        if target.slot.is_some() {
            let local = self.object(target.object).and_then(mesh_bounds).unwrap_or(Bounds::EMPTY);
            return local.transformed(&self.transform_of(target));
        }
        let drawn = self.subtree(target.object).filter_map(|id| {
            let object = self.object(id)?;
            let (local, transform) = (mesh_bounds(object)?, self.transform_of(id.into()));
            Some(match &object.instances {
                None => local.transformed(&transform),
                Some(instances) => instances
                    .present()
                    .map(|slot| local.transformed(&(transform * instances.get(slot).to_affine())))
                    .collect(),
            })
        });
        drawn.chain([self.terrain_bounds(target.object, None)]).collect()
    }
}
