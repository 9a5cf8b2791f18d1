//! Which edits the text can hold, and what it says about merging.

use levelwright_geom::Bounds;
use levelwright_world::{
    Edit, LevelId, MeshId, Object, ObjectId, Place, Properties, Target, World,
};

use super::{
    Actor, Facts, Levels, Part, Role, Shape, pose,
    read::{HAS_DATA, HAS_FOLIAGE, NOT_STATIC, SUPPLIED},
    seats, value,
};
use crate::{
    Batching, Nature, Refusal,
    Refusal::Unsupported,
    batching::{Abilities, Carrier},
};

const NO_RECORDS: Refusal =
    Unsupported("only a mesh component of the engine's own has a place for a record");
const UNPLACED: Refusal = Unsupported("the text does not say where it is");
const REFERRED_TO: Refusal = Unsupported("something else refers to it");
pub const SHEARED: Refusal = Unsupported("it would be sheared, which Unreal cannot store");
pub const NOT_TEXT: Refusal = Unsupported("part of the file is not text, and would be damaged");

fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(refusal)
}

/// Why its mesh cannot be taken from it, or its instances.
fn obstacle(actor: &Actor, part: &Part) -> Option<Refusal> {
    let fact = |facts: Facts, fact, refusal| facts.contains(fact).then_some(refusal);
    (part.obstacle.map(Unsupported)).or(fact(part.facts, Facts::UNPLACED, UNPLACED)).or(fact(
        actor.facts,
        Facts::REFERRED_TO,
        REFERRED_TO,
    ))
}

impl Levels {
    pub fn check(&self, world: &World, edit: &Edit) -> Result<(), Refusal> {
        let object = match edit {
            Edit::Add(object) => return self.check_addition(world, object),
            Edit::SetProperties(..) => {
                return Err(Unsupported("only the editor can set an actor's class and properties"));
            }
            Edit::Reparent(..) => {
                return Err(Unsupported("only the editor can attach an actor elsewhere"));
            }
            Edit::Sculpt(_) | Edit::Terrain(..) => {
                return Err(Refusal::Unsculptable("it is an asset, which T3D only names"));
            }
            Edit::SetTransform(object, _)
            | Edit::SetInstance(object, ..)
            | Edit::AddInstance(object, _)
            | Edit::SetRecordId(object, _)
            | Edit::SetSeat(Target { object, .. }, _)
            | Edit::SetPresent(Target { object, .. }, _) => *object,
        };
        if let Edit::SetTransform(_, transform) = edit {
            let parent = world.object(object).and_then(Object::parent);
            let parent = parent.map(|parent| world.transform_of(parent.into())).unwrap_or_default();
            check_place(&(parent * transform.to_affine()))?;
        }
        let is_record = matches!(edit, Edit::SetSeat(..) | Edit::SetRecordId(..));
        require(!is_record || world.object(object).is_none_or(|it| it.mesh.is_some()), NO_RECORDS)?;
        let Some(((level, _), (actor, part))) = self.source_of(object).zip(self.part(object))
        else {
            return Ok(());
        };
        self.check_text(level)?;
        if actor.facts.contains(Facts::BATCHES) {
            return Ok(());
        }
        let (is_root, is_supplied) = (part.name.is_empty(), part.facts.contains(Facts::SUPPLIED));
        match edit {
            Edit::SetTransform(..) => {
                require(!matches!(part.role, Role::Fixed | Role::Foliage), UNPLACED)?;
                require(!part.facts.contains(Facts::UNPLACED), UNPLACED)?;
                require(is_root || !is_supplied, Unsupported(SUPPLIED))
            }
            _ if is_record => {
                require(matches!(part.role, Role::Mesh | Role::Instanced), NO_RECORDS)
            }
            Edit::SetPresent(Target { slot: None, .. }, true) => Ok(()),
            Edit::SetPresent(Target { slot: None, .. }, false) => {
                world.subtree(object).try_for_each(|below| self.check_removal(below, is_root))
            }
            Edit::AddInstance(..) if part.role == Role::Foliage => {
                Err(Unsupported("only the foliage tool can add to painted foliage"))
            }
            _ if part.role == Role::Foliage => Ok(()),
            Edit::SetInstance(..) if part.obstacle == Some(HAS_DATA) => Ok(()),
            _ => part.obstacle.map_or(Ok(()), |why| Err(Unsupported(why))),
        }
    }

    fn check_text(&self, level: LevelId) -> Result<(), Refusal> {
        require(self.documents.get(level.0 as usize).is_none_or(|it| !it.text.is_lossy), NOT_TEXT)
    }

    fn check_removal(&self, id: ObjectId, is_whole: bool) -> Result<(), Refusal> {
        let Some((actor, part)) = self.part(id) else { return Ok(()) };
        require(!actor.facts.contains(Facts::DAMAGED), Unsupported("it could not be read"))?;
        require(!actor.facts.contains(Facts::REFERRED_TO), REFERRED_TO)?;
        let why = Unsupported("only the editor can remove such a component from its actor");
        require(is_whole || matches!(part.role, Role::Mesh | Role::Instanced), why)?;
        part.obstacle.filter(|why| *why == HAS_FOLIAGE).map_or(Ok(()), |why| Err(Unsupported(why)))
    }

    fn check_addition(&self, world: &World, object: &Object) -> Result<(), Refusal> {
        let level = match object.place {
            Place::Root { level, .. } => Some(level),
            Place::Child(parent) => world.level_of(parent).map(|(level, _)| level),
        };
        level.map_or(Ok(()), |level| self.check_text(level))?;
        let record = object.record.as_deref();

        let parent = object.parent().and_then(|parent| world.object(parent));
        let holder = parent.and_then(|parent| parent.batch.as_ref());
        if let Some(batch) = &object.batch {
            require(holder.is_none_or(|holder| holder.members.is_empty()), Refusal::UnderBatch)?;
            require(seats::tags(object).is_empty(), NO_RECORDS)?;
            let class = record.and_then(|record| record.class.as_deref());
            let is_name = |class: &str| {
                !class.contains(|it: char| it.is_whitespace() || "\"'=|".contains(it))
            };
            require(class.is_none_or(is_name), Unsupported("its class is not a name or a path"))?;
            let mut members = batch.members.iter().filter_map(|&member| self.part(member));
            return members.find_map(|(actor, part)| obstacle(actor, part)).map_or(Ok(()), Err);
        }
        require(holder.is_none(), Refusal::UnderBatch)?;
        let style = object.mesh.and_then(|mesh| self.styles.get(mesh.0 as usize));
        let is_asset = style.is_some_and(|style| matches!(style.shape, Shape::Asset(_)));
        let why = Unsupported("T3D takes only batches, and single copies of meshes that it has");
        require(is_asset && object.instances.is_none() && object.flags.is_empty(), why)?;
        let parent = object.parent().map(|parent| world.transform_of(parent.into()));
        check_place(&(parent.unwrap_or_default() * object.transform.to_affine()))
    }
}

fn check_place(world: &glam::DAffine3) -> Result<(), Refusal> {
    require(world.to_cols_array().iter().all(|it| it.abs() < value::MOST), Refusal::OutOfRange)?;
    require(pose::is_unsheared(world), SHEARED)
}

impl Batching for Levels {
    fn nature(&self, id: ObjectId, object: &Object) -> Nature {
        let Some((actor, part)) = self.part(id) else { return Nature::default() };
        let finish = object.mesh.and_then(|mesh| self.styles.get(mesh.0 as usize));
        let moves = if finish.is_some_and(|style| style.finish.simulates_physics) {
            Some(Refusal::MovedByPhysics)
        } else if part.facts.contains(Facts::ORPHANED) {
            Some(Unsupported("it is attached to an actor that is not in the text, and may move"))
        } else {
            part.facts.contains(Facts::MOVABLE).then_some(Unsupported(NOT_STATIC))
        };
        let supplied = part.facts.contains(Facts::SUPPLIED).then_some(Unsupported(SUPPLIED));
        if actor.facts.contains(Facts::DAMAGED) {
            let reason =
                object.mesh.and_then(|mesh| self.snapshot.mesh(mesh)?.geometry.as_ref().err());
            let why = reason.map(|unread| Refusal::Unreadable(unread.reason.clone()));
            return Nature { obstacle: why.clone(), obstacle_below: why, ..Nature::default() };
        }
        Nature {
            obstacle: obstacle(actor, part).or(moves.clone()),
            obstacle_below: moves.or(supplied),
            ..Nature::default()
        }
    }

    fn mesh_classes(&self, _: &World) -> Vec<MeshId> {
        self.mesh_classes_as_read()
    }

    fn mesh_classes_as_read(&self) -> Vec<MeshId> {
        (0..self.styles.len() as u32).map(MeshId).collect()
    }

    fn instance_properties(
        &self,
        id: ObjectId,
        object: &Object,
    ) -> Result<Vec<Properties>, Refusal> {
        let Some((actor, part)) = self.part(id) else { return Ok(Vec::new()) };
        obstacle(actor, part).map_or(Ok(()), Err)?;
        require(object.flags.is_empty(), Unsupported("it is hidden or editor-only"))?;
        let (frame, mut all) = (part.world.matrix(), object.instances.iter());
        let is_square = all.all(|all| {
            all.present().all(|slot| pose::is_unsheared(&(frame * all.get(slot).to_affine())))
        });
        require(is_square, Unsupported("its own scale shears its instances")).map(|()| Vec::new())
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_hide: true, only_names_meshes: true }
    }

    fn carrier(&self, id: ObjectId) -> Option<Carrier<'_>> {
        let (actor, part) = self.part(id)?;
        Some(Carrier {
            label: actor.identity.shown(),
            class: &actor.class,
            is_reversed: part.facts.contains(Facts::REVERSED),
        })
    }

    fn actor_kind(&self, mesh: MeshId) -> u32 {
        self.styles.get(mesh.0 as usize).map_or(0, |style| style.actor_kind)
    }

    fn extent(&self, id: ObjectId) -> Option<Bounds> {
        self.part(id)?.1.brush.as_deref().copied()
    }

    fn flaws(&self, level: LevelId) -> &[String] {
        &self.documents[level.0 as usize].problems
    }
}
