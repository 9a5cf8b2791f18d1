//! Finds the meshes that a scene shows, and where.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use hashbrown::{HashMap, HashSet};
use levelwright_foliage::names::Hints;
use levelwright_formats::look::LevelLook;
use levelwright_geom::Bounds;
use levelwright_world::{Flags, Instances, Mesh, MeshId, Object, ObjectId, World};

use super::motion::Motion;
use crate::ops::{Error, finding};

/// The most objects and instances in one picture, each of which takes some 300 bytes.
const MOST_SHOWN: u64 = 20_000_000;
const LEFT_OUT: Flags = Flags::HIDDEN.union(Flags::EDITOR_ONLY);

/// An object in the picture.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub id: ObjectId,
    /// The object that it is picked as: itself, or the one that it stands in for.
    pub owner: ObjectId,
    pub transform: DAffine3,
    pub instances: Option<&'a Arc<Instances>>,
    pub gate: Option<Gate>,
}

/// Shows an object only while a sphere covers a certain share of the picture.
#[derive(Clone, Copy)]
pub struct Gate {
    /// From the first, and below the second.
    pub coverage: [f32; 2],
    /// In the object's space.
    pub centre: DVec3,
    pub radius: f64,
}

#[derive(Default)]
pub struct Walk<'a> {
    pub drawn: Vec<(MeshId, Shown<'a>)>,
    /// Meshes that are only collision shapes.
    pub colliders: Vec<(MeshId, DAffine3)>,
    pub warnings: Vec<String>,
}

impl Gate {
    /// The same for a child.
    fn under(self, local: &DAffine3) -> Self {
        if *local == DAffine3::IDENTITY {
            return self;
        }
        let scale = [0, 1, 2].map(|axis| local.matrix3.col(axis).length());
        let centre = local.inverse().transform_point3(self.centre);
        Self { centre, radius: self.radius / DVec3::from(scale).max_element(), ..self }
    }
}

/// Whether the object's root is in `scene`, or else in its level's default one.
pub fn is_in_scene(world: &World, id: ObjectId, scene: Option<u32>) -> bool {
    world.level_of(id).is_some_and(|(level, scenes)| {
        let level = &world.levels()[level.0 as usize];
        let scene = scene.filter(|&scene| (scene as usize) < level.scenes.len());
        scenes.contains(&scene.unwrap_or(level.default_scene))
    })
}

impl<'a> Walk<'a> {
    pub fn new(
        world: &'a World,
        levels: &[LevelLook],
        motion: &Motion<'_>,
        scene: Option<u32>,
    ) -> Result<Self, Error> {
        let scenes = world.levels().iter().map(|level| level.scenes.len()).max().unwrap_or(1);
        if let Some(scene) = scene.filter(|&scene| scene as usize >= scenes) {
            return Err(Error::Invalid(format!(
                "there is no scene {scene}; the last is {}",
                scenes - 1
            )));
        }
        let details: HashMap<_, _> =
            levels.iter().flat_map(|level| &level.details).map(|(&id, it)| (id, it)).collect();
        let stand_ins: HashSet<_> =
            details.values().flat_map(|it| &it.stand_ins).map(|it| it.0).collect();
        let under = |id: ObjectId, parent: &DAffine3, gate: Option<Gate>| {
            let (object, local) = (world.object(id)?, motion.local(id));
            let (instances, gate) =
                (object.instances.as_ref(), gate.map(|gate| gate.under(&local)));
            let is_shown = !object.flags.intersects(LEFT_OUT) && !stand_ins.contains(&id);
            is_shown.then(|| Shown { id, owner: id, transform: *parent * local, instances, gate })
        };
        let (mut walk, mut pending, mut count) = (Self::default(), Vec::new(), 0);
        for root in world.roots().filter(|&root| is_in_scene(world, root, scene)) {
            pending.extend(under(root, &DAffine3::IDENTITY, None));
            while let Some(mut shown) = pending.pop() {
                if let Some(details) = details.get(&shown.id).filter(|_| shown.gate.is_none()) {
                    let bounds = own_bounds(world, shown.id);
                    let gate = |coverage| Gate {
                        coverage,
                        centre: bounds.centre(),
                        radius: bounds.size().length() / 2.0,
                    };
                    for (&(id, offset), range) in
                        details.stand_ins.iter().zip(details.coverages.windows(2))
                    {
                        let instances = world
                            .object(id)
                            .and_then(|it| it.instances.as_ref())
                            .or(shown.instances);
                        let gate = Some(gate([range[1], range[0]]).under(&offset));
                        pending.push(Shown {
                            id,
                            transform: shown.transform * offset,
                            instances,
                            gate,
                            ..shown
                        });
                    }
                    shown.gate = Some(gate([details.coverages[0], f32::INFINITY]));
                }
                let children = world.children(shown.id).rev();
                let children =
                    children.filter_map(|child| under(child, &shown.transform, shown.gate));
                let stands_in = shown.owner != shown.id;
                pending.extend(
                    children
                        .map(|it| if stands_in { Shown { owner: shown.owner, ..it } } else { it }),
                );
                walk.add(world, shown);
                count += shown.instances.map_or(1, |all| u64::from(all.count()));
                if count > MOST_SHOWN {
                    return Err(Error::Invalid(format!(
                        "a picture can hold {MOST_SHOWN} objects and instances at most"
                    )));
                }
            }
        }
        Ok(walk)
    }

    fn add(&mut self, world: &World, shown: Shown<'a>) {
        let Some(object) = world.object(shown.id) else { return };
        let Some((id, mesh)) = object.mesh.and_then(|id| Some((id, world.mesh(id)?))) else {
            return;
        };
        if let Some(unread) = object.unread.as_deref().or(mesh.geometry.as_ref().err()) {
            let name = finding::label(world, shown.id);
            self.warnings.push(format!("{name:?} is left out: {}", unread.reason));
        } else if is_collider(object, mesh) {
            self.colliders.push((id, shown.transform));
        } else {
            self.drawn.push((id, shown));
        }
    }
}

/// Round one copy of an object's mesh and its descendants', in its own space.
fn own_bounds(world: &World, id: ObjectId) -> Bounds {
    let parts = world.subtree(id).filter_map(|part| {
        let bounds = world.mesh(world.object(part)?.mesh?)?.bounds;
        let chain = world.lineage(part).take_while(|&(at, _)| at != id);
        Some(bounds.transformed(
            &chain.fold(DAffine3::IDENTITY, |below, (_, it)| it.transform.to_affine() * below),
        ))
    });
    parts.collect()
}

/// Marked as one, or named like one and given no material.
fn is_collider(object: &Object, mesh: &Mesh) -> bool {
    let mut sections = mesh.geometry.iter().flat_map(|geometry| &geometry.sections);
    object.flags.contains(Flags::COLLIDER_ONLY)
        || (sections.all(|section| section.material.is_empty())
            && Hints::of(&object.name).and(Hints::of(&mesh.name)).any(Hints::COLLIDER))
}
