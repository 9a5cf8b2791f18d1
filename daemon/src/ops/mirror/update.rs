//! The edits that one sync comes to.

use hashbrown::{HashMap, HashSet};
use levelwright_world::{Edit, LevelId, Mesh, MeshId, Object, ObjectId, Place, Sculpt};

use super::{Keys, SceneMesh, SceneObject, SyncParams};
use crate::ops::{Access, Error, Session, transaction::Journal};

pub struct Update<'a> {
    session: &'a mut Session,
    journal: &'a mut Journal,
    known: &'a Keys,
    access: &'a Access,
    changes: Changes,
}

#[derive(Default)]
pub struct Changes {
    /// Those that are new, or stand for something new.
    pub keys: Keys,
    pub unused_meshes: HashSet<MeshId>,
}

fn top() -> Place {
    Place::Root { level: LevelId(0), scenes: [0].into_iter().collect() }
}

fn about(kind: &str, key: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid(problem) => Error::Invalid(format!("{kind} {key:?}: {problem}")),
        other => other,
    }
}

impl<'a> Update<'a> {
    pub fn new(
        session: &'a mut Session,
        journal: &'a mut Journal,
        known: &'a Keys,
        access: &'a Access,
    ) -> Self {
        Self { session, journal, known, access, changes: Changes::default() }
    }

    pub fn carry_out(mut self, params: &SyncParams) -> Result<Changes, Error> {
        let mut successors = HashMap::new();
        for mesh in &params.meshes {
            successors.extend(self.put_mesh(mesh).map_err(about("mesh", &mesh.key))?);
        }
        // Those that change parents wait at the top, so that no order makes a passing cycle.
        for object in &params.objects {
            self.put_object(object).map_err(about("object", &object.key))?;
        }
        for object in &params.objects {
            self.attach(object).map_err(about("object", &object.key))?;
        }
        for key in &params.removed {
            if let Some((id, _)) = self.object(key) {
                self.apply(Edit::SetPresent(id.into(), false))?;
            }
        }
        self.retire_meshes(&successors, &params.removed_meshes)?;
        Ok(self.changes)
    }

    fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        self.session.force(edit, self.journal)
    }

    fn object(&self, key: &str) -> Option<(ObjectId, &Object)> {
        let id = *self.changes.keys.objects.get(key).or(self.known.objects.get(key))?;
        let world = &self.session.world;
        Some((id, world.object(id).filter(|_| world.is_present(id))?))
    }

    fn mesh(&self, key: &str) -> Option<MeshId> {
        self.changes.keys.meshes.get(key).or(self.known.meshes.get(key)).copied()
    }

    /// Where it is to hang; `None` if its parent is not known.
    fn place(&self, described: &SceneObject) -> Option<Place> {
        match &described.parent {
            Some(parent) => self.object(parent).map(|(id, _)| Place::Child(id)),
            None => Some(top()),
        }
    }

    /// Gives the old mesh and the new, if more changed than where its vertices are.
    fn put_mesh(&mut self, described: &SceneMesh) -> Result<Option<(MeshId, MeshId)>, Error> {
        let (new, old) = (described.to_mesh(self.access)?, self.mesh(&described.key));
        let moved = old.and_then(|old| moved_vertices(self.session.world.mesh(old)?, &new));
        if let Some((mesh, vertices)) = old.zip(moved) {
            if !vertices.is_empty() {
                self.apply(Edit::Sculpt(Box::new(Sculpt { mesh, vertices })))?;
            }
            return Ok(None);
        }
        let new = self.session.world.add_mesh(new);
        match self.changes.keys.meshes.insert(described.key.clone(), new) {
            Some(_) => Err(Error::Invalid("it is given twice".into())),
            None => Ok(old.map(|old| (old, new))),
        }
    }

    fn put_object(&mut self, described: &SceneObject) -> Result<(), Error> {
        let unknown = |key| Error::Invalid(format!("its mesh {key:?} is not known"));
        let mesh = described.mesh.as_ref().map(|key| self.mesh(key).ok_or_else(|| unknown(key)));
        let (old, place) = (self.object(&described.key), self.place(described));
        let is_in_place = |place: &Place| old.is_none_or(|(_, old)| old.place == *place);
        let place = place.filter(is_in_place).unwrap_or_else(top);
        let new = described.to_object(place, mesh.transpose()?, self.access)?;
        match old.map(|(id, old)| (id, movements(id, old, &new))) {
            Some((_, Some(edits))) => edits.into_iter().try_for_each(|edit| self.apply(edit)),
            old => self.replace(&described.key, old.map(|(id, _)| id), new),
        }
    }

    fn attach(&mut self, described: &SceneObject) -> Result<(), Error> {
        let unknown = || Error::Invalid("its parent is not known".into());
        let ((id, object), place) =
            self.object(&described.key).zip(self.place(described)).ok_or_else(unknown)?;
        match object.place == place {
            true => Ok(()),
            false => self.apply(Edit::Reparent(id, place, object.transform)),
        }
    }

    /// Adds `new` under `key`, and gives it the children of `old`, which goes.
    fn replace(&mut self, key: &str, old: Option<ObjectId>, new: Object) -> Result<(), Error> {
        let id = self.session.world.next_object_id();
        self.apply(Edit::Add(Box::new(new)))?;
        self.changes.keys.objects.insert(key.into(), id);
        let Some(old) = old else { return Ok(()) };
        let world = &self.session.world;
        let adopt =
            |child| Some(Edit::Reparent(child, Place::Child(id), world.object(child)?.transform));
        let edits = Vec::from_iter(world.children(old).filter_map(adopt));
        edits.into_iter().try_for_each(|edit| self.apply(edit))?;
        self.apply(Edit::SetPresent(old.into(), false))
    }

    /// Gives the objects that still draw a replaced mesh its successor.
    fn retire_meshes(
        &mut self,
        successors: &HashMap<MeshId, MeshId>,
        removed: &[String],
    ) -> Result<(), Error> {
        let removed = removed.iter().filter_map(|key| self.mesh(key));
        let unused = HashSet::from_iter(removed.chain(successors.keys().copied()));
        if unused.is_empty() {
            return Ok(());
        }
        let keys = self.known.objects.keys().chain(self.changes.keys.objects.keys());
        let users = keys.filter_map(|key| {
            let (id, object) = self.object(key)?;
            Some((id, key.clone(), object.mesh.filter(|mesh| unused.contains(mesh))?))
        });
        let mut users = Vec::from_iter(users);
        users.sort_unstable();
        users.dedup();
        for (id, key, mesh) in users {
            let successor = successors.get(&mesh).filter(|new| !unused.contains(*new));
            let Some((&mesh, old)) = successor.zip(self.session.world.object(id)) else {
                return Err(Error::Invalid(format!("object {key:?} still draws a removed mesh")));
            };
            self.replace(&key, Some(id), Object { mesh: Some(mesh), ..old.clone() })?;
        }
        self.changes.unused_meshes = unused;
        Ok(())
    }
}

/// `None` if anything else differs.
fn moved_vertices(old: &Mesh, new: &Mesh) -> Option<Vec<(u32, glam::Vec3)>> {
    let (Ok(was), Ok(is)) = (&old.geometry, &new.geometry) else {
        return (old == new).then(Vec::new);
    };
    let is_alike = (&old.name, was.positions.len(), &was.sections, &was.triangles)
        == (&new.name, is.positions.len(), &is.sections, &is.triangles);
    let pairs = (0..).zip(was.positions.iter().zip(is.positions.iter()));
    is_alike
        .then(|| pairs.filter(|(_, (was, is))| was != is).map(|(at, (_, is))| (at, *is)).collect())
}

/// `None` if more differs than where the object and some of its instances are.
fn movements(id: ObjectId, old: &Object, new: &Object) -> Option<Vec<Edit>> {
    /// Beyond this many moved instances, a new array is quicker.
    const MOST_MOVES: usize = 10_000;
    let is_alike = (&old.name, old.mesh, old.flags, &old.record, old.instances.is_some())
        == (&new.name, new.mesh, new.flags, &new.record, new.instances.is_some());
    (is_alike && old.class == new.class).then_some(())?;
    let mut edits = Vec::new();
    if let Some((was, is)) = old.instances.as_ref().zip(new.instances.as_ref()) {
        (was.slots() == is.slots()).then_some(())?;
        let moved = (0..is.slots()).filter(|&slot| was.get(slot) != is.get(slot));
        edits.extend(moved.take(MOST_MOVES).map(|slot| Edit::SetInstance(id, slot, is.get(slot))));
        (edits.len() < MOST_MOVES).then_some(())?;
    }
    if old.place != new.place {
        edits.push(Edit::Reparent(id, new.place.clone(), new.transform));
    } else if old.transform != new.transform {
        edits.push(Edit::SetTransform(id, new.transform));
    }
    Some(edits)
}
