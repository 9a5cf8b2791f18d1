//! The actors that are written whole: batches, and meshes that have no text of their own.

use std::borrow::Cow;

use glam::{BVec3, DAffine3};
use hashbrown::HashMap;
use levelwright_geom::parallel;
use levelwright_world::{Object, ObjectId};

use super::{
    Change, Objection,
    fate::{Fate, Survey},
    names::Names,
    spell::{Component, Layout},
};
use crate::t3d::{
    COMPONENT_CLASS, FOLDER_ATTRIBUTE, Facts, Style, admit,
    pose::{self, Pose},
    record::{Identity, Original},
    seats, value,
};

/// The objects that are to be actors and are none in the text, and added members of batches.
#[derive(Default)]
pub struct Newcomers {
    /// Those that are written, in order.
    actors: Vec<ObjectId>,
    names: HashMap<ObjectId, String>,
    /// The added batches under each object that holds some.
    held: HashMap<ObjectId, Vec<ObjectId>>,
}

impl Survey<'_> {
    pub fn newcomers(&self) -> Newcomers {
        let (mut new, mut wanted) = (Newcomers::default(), Vec::<(ObjectId, Cow<'_, str>)>::new());
        for (at, actor) in (0..).zip(&self.document.actors) {
            if actor.facts.contains(Facts::RECORDED) && self.fate(at) == Fate::Stays {
                let (name, id) = (&actor.identity.name, self.id(actor.parts.start));
                wanted.push(match &*self.document.parts[actor.parts.start as usize].name {
                    "" => (id, name.into()),
                    component => (id, format!("{name}_{component}").into()),
                });
                new.actors.push(id);
            }
        }
        for &(id, object) in &self.added {
            let parent = object.parent().and_then(|it| Some((it, self.world.object(it)?)));
            match parent.filter(|(_, parent)| parent.batch.is_some()) {
                Some((holder, _)) => new.held.entry(holder).or_default().push(id),
                None => {
                    wanted.push((id, (*object.name).into()));
                    new.actors.extend(self.batch_of(id).is_none().then_some(id));
                }
            }
        }
        let mut names = Names::default();
        // Few names could clash with those of batches, and a level may have a great many.
        let are_batches =
            wanted.iter().all(|(_, name)| name.contains("_merged") && name.len() < 100);
        let written = self.document.actors.iter().filter(|it| !it.facts.contains(Facts::RECORDED));
        for name in written.map(|actor| &actor.identity.name).filter(|_| !wanted.is_empty()) {
            if !are_batches
                || name.as_bytes().windows(7).any(|it| it.eq_ignore_ascii_case(b"_merged"))
            {
                names.reserve(name);
            }
        }
        new.names = wanted.into_iter().map(|(id, name)| (id, names.next(&name))).collect();
        new
    }

    pub(super) fn new_actors(&self, new: &Newcomers) -> Result<Vec<String>, Objection> {
        let written = parallel::map(new.actors.len(), |at| {
            let id = new.actors[at];
            let Some(object) = self.world.object(id) else { return Ok(String::new()) };
            if object.batch.is_none() {
                return self.mesh_actor(id, object, new);
            }
            let class = object.record.as_ref().and_then(|record| record.class.as_deref());
            let batches = new.held.get(&id).into_iter().flatten().copied().chain([id]);
            Ok(self.batch_actor(id, class, batches, new))
        });
        written.into_iter().filter(|text| text.as_deref() != Ok("")).collect()
    }

    /// Writes an actor of batches again, unless all is as it was.
    pub(super) fn rewrite(&self, at: u32, new: &Newcomers) -> Result<Option<Change>, Objection> {
        let actor = &self.document.actors[at as usize];
        let root = self.id(actor.parts.start);
        let is_same = actor.parts.clone().all(|part| {
            let id = self.id(part);
            let old = self.levels.snapshot.object(id).and_then(|object| object.batch.as_ref());
            let mut members = self.members(id).iter();
            self.placed(id).is_some()
                && self.moved(part).is_none()
                && old.is_some_and(|old| old.members == self.members(id))
                && members.all(|&member| {
                    let [old, new] = [&self.levels.snapshot, self.world]
                        .map(|it| it.object(member).map(seats::tags));
                    old == new && self.moved(member.0 - self.document.first).is_none()
                })
        });
        if is_same && !new.held.contains_key(&root) {
            return Ok(None);
        }
        let read = actor.parts.clone().map(|part| self.id(part));
        let batches = read.chain(new.held.get(&root).into_iter().flatten().copied());
        let text = self.batch_actor(root, Some(&actor.class), batches, new);
        Ok(Some(match text.is_empty() {
            true => Change::Remove,
            false => Change::Patch(vec![(actor.span.clone(), text)], None),
        }))
    }

    fn style(&self, id: ObjectId) -> Option<&Style> {
        self.levels.styles.get(self.world.object(id)?.mesh?.0 as usize)
    }

    /// The name of the nearest actor above it that is written.
    fn parent_name<'n>(&'n self, id: ObjectId, new: &'n Newcomers) -> Option<&'n str> {
        self.world.lineage(id).skip(1).find_map(|(above, _)| match self.part(above) {
            Some((actor, part)) if self.fate(part.actor) == Fate::Stays => {
                Some(new.names.get(&above).unwrap_or(&actor.identity.name).as_str())
            }
            Some(_) => None,
            None => {
                new.names.get(&above).filter(|_| self.batch_of(above).is_none()).map(|it| &**it)
            }
        })
    }

    /// As it is written, or recorded.
    fn identity(&self, id: ObjectId, new: &Newcomers) -> Cow<'_, Identity> {
        let read = self.part(id).map(|(actor, _)| &actor.identity);
        let (Some(name), Some(object)) = (new.names.get(&id), self.world.object(id)) else {
            return read.map_or_else(Cow::default, Cow::Borrowed);
        };
        let origin = || self.world.lineage(id).find_map(|(above, _)| self.part(above));
        let mut identity = read.cloned().unwrap_or_else(|| Identity {
            folder: origin().map(|(actor, _)| actor.identity.folder.clone()).unwrap_or_default(),
            ..Identity::default()
        });
        if read.is_none() || !identity.label.is_empty() || *object.name != **name {
            identity.label = object.name.to_string();
        }
        if object.parent().is_some() {
            identity.parent = self.parent_name(id, new).unwrap_or_default().into();
        }
        Cow::Owned(Identity { name: name.clone(), ..identity })
    }

    fn layout(&self) -> Layout<'_> {
        let first = self.document.actors.first().map_or(0, |actor| actor.span.start);
        Layout::at(&self.document.text, first)
    }

    fn mesh_actor(
        &self,
        id: ObjectId,
        object: &Object,
        new: &Newcomers,
    ) -> Result<String, Objection> {
        let (Some(style), Some(matrix)) = (self.style(id), self.placed(id)) else {
            return Ok(String::new());
        };
        if !pose::is_unsheared(matrix) {
            return Err((object.name.to_string(), admit::SHEARED));
        }
        let (pose, seats) = (Pose::of(matrix, self.negative(id)), seats::tags(object));
        Ok(self.layout().mesh_actor(
            &self.identity(id, new),
            style,
            &pose,
            &seats,
            self.batch_of(id).is_none(),
        ))
    }

    fn negative(&self, id: ObjectId) -> BVec3 {
        self.part(id).map_or(BVec3::FALSE, |(_, part)| part.world.negative())
    }

    /// Empty if none of the batches has a member.
    fn batch_actor(
        &self,
        id: ObjectId,
        class: Option<&str>,
        batches: impl Iterator<Item = ObjectId>,
        new: &Newcomers,
    ) -> String {
        let pivot = |id| self.placed(id).map_or(glam::DVec3::ZERO, |matrix| matrix.translation);
        let (mut names, mut first) = (Names::default(), None);
        names.reserve(Layout::ROOT);
        let components = batches.filter_map(|batch| {
            let (object, members) = (self.world.object(batch)?, self.members(batch));
            let style = self.style(*members.first()?)?;
            first.get_or_insert_with(|| self.identity(members[0], new));
            let originals = members.iter().map(|&member| {
                let (part, matrix) = (self.part(member), self.placed(member));
                let is_renamed = new.names.contains_key(&member);
                let component = part.filter(|_| !is_renamed).map_or("", |(_, part)| &part.name);
                let original = Original {
                    actor: self.identity(member, new),
                    component: component.into(),
                    negative: self.negative(member),
                    seat: self
                        .world
                        .object(member)
                        .and_then(|it| seats::tags(it).pop())
                        .unwrap_or_default(),
                };
                (original, *matrix.unwrap_or(&DAffine3::IDENTITY))
            });
            let (property, hierarchical) = COMPONENT_CLASS;
            let said = object.record.as_ref().and_then(|record| record.properties.get(property));
            let name = names.next(&object.name);
            Some(Component {
                record_name: names.next(&format!("{name}_Record")),
                name,
                style,
                is_hierarchical: said.is_some_and(|said| said == hierarchical),
                pivot: pivot(batch),
                members: originals.collect(),
            })
        });
        let components = Vec::from_iter(components);
        let mut identity = self.identity(id, new).into_owned();
        if let Some(first) = first.filter(|_| self.part(id).is_none()) {
            let said = value::attributes(&first.header).find(|(name, _)| *name == FOLDER_ATTRIBUTE);
            identity
                .header
                .extend(said.into_iter().flat_map(|(name, spelt)| [" ", name, "=", spelt]));
            identity.folder.clone_from(&first.folder);
        }
        self.layout().batch_actor(&identity, class, pivot(id), &components)
    }
}
