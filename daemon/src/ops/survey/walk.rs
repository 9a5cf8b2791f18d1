//! Flattens scenes into lists of objects, each with what it inherits.

use std::cmp::Reverse;

use glam::DAffine3;
use levelwright_foliage::names::Hints;
use levelwright_formats::scene_classes;
use levelwright_geom::Bounds;
use levelwright_terrain::Terrain;
use levelwright_world::{Flags, Geometry, LevelId, Mesh, Object, ObjectId, Place, World};

use super::SubLevel;
use crate::ops::{finding, settings::Settings};

/// The roots of the scenes that make one stage.
#[derive(Default)]
pub struct Cast {
    /// Each with its level, its scene, and whether no earlier stage shows it.
    roots: Vec<(ObjectId, LevelId, u32, bool)>,
}

/// The default scenes first, then each other scene that shows something new.
pub fn casts(world: &World) -> Vec<Cast> {
    let (mut main, mut others) = (Cast::default(), std::collections::BTreeMap::<_, Cast>::new());
    for root in world.roots() {
        let Some(Place::Root { level, scenes }) = world.object(root).map(|object| &object.place)
        else {
            continue;
        };
        let default = world.levels()[level.0 as usize].default_scene;
        let first = if scenes.contains(&default) { Some(&default) } else { scenes.first() };
        for scene in scenes {
            let cast = if *scene == default {
                &mut main
            } else {
                others.entry((*level, *scene)).or_default()
            };
            cast.roots.push((root, *level, *scene, Some(scene) == first));
        }
    }
    let others = others.into_values().filter(|cast| cast.roots.iter().any(|root| root.3));
    let mut casts = Vec::from_iter(std::iter::once(main).chain(others));
    for cast in &mut casts {
        cast.roots.sort_by_cached_key(|&(root, ..)| rank(world, root));
    }
    casts
}

/// Siblings go in the order of their files' lists, which merging keeps and ids do not.
fn rank(world: &World, id: ObjectId) -> (Option<LevelId>, u32) {
    world.object(id).map_or((None, Object::LAST), |object| match object.place {
        Place::Root { level, .. } => (Some(level), object.rank),
        Place::Child(_) => (None, object.rank),
    })
}

/// A pattern's match on an object or on its nearest matching ancestor.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    /// The index of the visit that matched. Nearer ancestors come later.
    pub visit: u32,
    pub pattern: u32,
}

/// An object in a stage. Visits are listed with each object just before its descendants.
pub struct Visit<'w> {
    pub id: ObjectId,
    pub object: &'w Object,
    pub mesh: Option<&'w Mesh>,
    pub terrain: Option<&'w Terrain>,
    pub transform: DAffine3,
    pub parent: Option<u32>,
    /// One past its last descendant.
    pub end: u32,
    pub children: u32,
    /// Its own, and those of its ancestors' that reach descendants.
    pub flags: Flags,
    pub hints: Hints,
    pub sub_level: u32,
    pub foliage: Option<Mark>,
    pub ground: Option<Mark>,
    pub species: Option<Mark>,
    /// Whether this is the stage in which it is judged.
    pub is_new: bool,
    /// Whether it is part of a character, a pickup or the like.
    pub is_in_actor: bool,
}

impl<'w> Visit<'w> {
    /// Its triangles, if it has some and it is known where they are.
    pub fn geometry(&self) -> Option<&'w Geometry> {
        let geometry = self.mesh?.geometry.as_ref().ok()?;
        let is_placed = self.object.unread.is_none() && !self.flags.contains(Flags::SKINNED);
        (is_placed && !geometry.triangles.is_empty()).then_some(geometry)
    }

    /// What an actor is made of is neither plant nor ground, and so is not missed.
    pub fn unread(&self) -> Option<&'w str> {
        let unread = self.mesh?.geometry.as_ref().err().or(self.object.unread.as_deref());
        unread.filter(|_| !self.is_in_actor).map(|unread| unread.reason.as_str())
    }

    /// Whether it is the root of an instanced scene, which the artist placed as one thing.
    pub fn is_instanced_scene(&self) -> bool {
        self.is_a(scene_classes::INSTANCE)
    }

    pub fn is_a(&self, class: &str) -> bool {
        self.object.class.as_deref() == Some(class)
    }

    /// How many slots it has for copies of its mesh.
    pub fn placed(&self) -> u64 {
        self.mesh.map_or(0, |_| {
            self.object.instances.as_ref().map_or(1, |instances| instances.slots().into())
        })
    }

    /// The transform of one copy that stands for them all.
    pub fn sample_transform(&self) -> DAffine3 {
        let first = self
            .object
            .instances
            .as_ref()
            .map(|instances| instances.get(instances.present().next().unwrap_or(0)));
        first.map_or(self.transform, |instance| self.transform * instance.to_affine())
    }

    pub fn local_bounds(&self) -> Bounds {
        self.mesh.map_or(Bounds::EMPTY, |mesh| mesh.bounds)
    }
}

pub fn visit<'w>(
    world: &'w World,
    cast: &Cast,
    settings: &Settings,
) -> (Vec<Visit<'w>>, Vec<SubLevel>) {
    let levels = (0..).map(LevelId).zip(world.levels());
    let mut sub_levels: Vec<_> = levels
        .map(|(level, found)| SubLevel { level, scene: found.default_scene, node: None })
        .collect();
    let mut visits: Vec<Visit<'w>> = Vec::with_capacity(cast.roots.len());
    let mut pending = Vec::new();
    for &(root, level, scene, is_new) in &cast.roots {
        sub_levels[level.0 as usize].scene = scene;
        pending.push((root, None));
        while let Some((id, parent)) = pending.pop() {
            // A batch is only how its members are stored, and they are visited where they belong.
            let Some(object) = world.object(id).filter(|object| object.batch.is_none()) else {
                continue;
            };
            let (index, above) =
                (visits.len() as u32, parent.map(|parent: u32| &visits[parent as usize]));
            let mesh = object.mesh.and_then(|mesh| world.mesh(mesh));
            let names = [&*object.name, mesh.map_or("", |mesh| &mesh.name)];
            let mark = |globs: &crate::ops::globs::Globs, names: &[&str]| {
                globs
                    .find(names, || finding::path(world, id))
                    .map(|pattern| Mark { visit: index, pattern: pattern as u32 })
            };
            let mut sub_level = above.map_or(level.0, |above| above.sub_level);
            if mark(&settings.levels, &names[..1]).is_some() {
                sub_level = sub_levels.len() as u32;
                sub_levels.push(SubLevel { level, scene, node: Some(id) });
            }
            let reaching = Flags::HIDDEN | Flags::EDITOR_ONLY | Flags::ANIMATED;
            // Naming a piece of ground says nothing of what stands on it as its children.
            let group = above.filter(|above| above.mesh.is_none());
            let visit = Visit {
                id,
                object,
                mesh,
                terrain: world.terrain(id),
                transform: above.map_or(DAffine3::IDENTITY, |above| above.transform)
                    * object.transform.to_affine(),
                parent,
                end: index + 1,
                children: 0,
                flags: object.flags | above.map_or(Flags::empty(), |above| above.flags & reaching),
                hints: Hints::of(&object.name),
                sub_level,
                foliage: mark(&settings.foliage, &names).or(above.and_then(|above| above.foliage)),
                ground: mark(&settings.ground, &names).or(group.and_then(|group| group.ground)),
                species: mark(&settings.species, &names).or(above.and_then(|above| above.species)),
                is_new,
                is_in_actor: above
                    .is_some_and(|it| it.is_in_actor || it.is_a(scene_classes::ACTOR)),
            };
            visits.push(visit);
            let siblings = pending.len();
            pending.extend(world.children(id).rev().map(|child| (child, Some(index))));
            pending[siblings..].sort_by_cached_key(|&(child, _)| Reverse(rank(world, child)));
        }
    }
    for index in (0..visits.len()).rev() {
        if let Some(parent) = visits[index].parent {
            let end = visits[index].end;
            let parent = &mut visits[parent as usize];
            (parent.end, parent.children) = (parent.end.max(end), parent.children + 1);
        }
    }
    (visits, sub_levels)
}
