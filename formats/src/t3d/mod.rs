//! Unreal's T3D text: a level export, or actors copied to the clipboard.
//!
//! Each component with a place is one object, an actor's root standing for the actor. A mesh of the
//! world is an asset together with its [`Finish`], so that equal ids can share a batch.

mod admit;
mod assets;
mod finish;
mod key;
mod pose;
mod read;
mod record;
mod save;
mod seats;
mod syntax;
mod text;
mod value;

use std::{ops::Range, sync::Arc};

use glam::DVec3;
use hashbrown::HashMap;
use levelwright_geom::Bounds;
use levelwright_world::{
    Class, Classes, LevelId, MeshId, ObjectId, Properties, Record, Space, World,
};

use self::{
    assets::Assets,
    finish::Finish,
    pose::{Absolute, Pose},
    record::Identity,
    text::Text,
};
pub use self::{
    save::{Changes, Original, Paste},
    text::{MOST_BYTES, is_t3d},
};
use crate::{NodeSpan, disk::Confinement};

const ACTOR: &str = "Actor";
const MESH_ACTOR: &str = "StaticMeshActor";
const MESH_ACTORS_COMPONENT: &str = "StaticMeshComponent0";
/// Where UE5 looks for an actor's folder, in a level that keeps folders as objects.
const FOLDER_ATTRIBUTE: &str = "ActorFolderPath";
const SCENE: &str = "SceneComponent";
const MESH: &str = "StaticMeshComponent";
const INSTANCED: &str = "InstancedStaticMeshComponent";
const HIERARCHICAL: &str = "HierarchicalInstancedStaticMeshComponent";
/// The property of a batch that says which of those two it is, and its value for the second.
const COMPONENT_CLASS: (&str, &str) = ("component", "hierarchical");

/// The levels of one world, and that world as it was read.
pub struct Levels {
    documents: Vec<Document>,
    pub snapshot: World,
    /// By mesh.
    styles: Vec<Style>,
    /// By shape and finish.
    style_ids: HashMap<(String, u32), MeshId>,
    /// Numbers what finishes mean, and what their actors' parts do.
    meanings: HashMap<Vec<u8>, u32>,
    pub assets: Assets,
}

struct Document {
    text: Text,
    /// The id of its first part.
    first: u32,
    actors: Vec<Actor>,
    parts: Vec<Part>,
    /// Where new actors go.
    end: usize,
    /// Whether it has no `Begin Map` or the like round its actors.
    is_bare: bool,
    /// A sentence for each flaw, with its line.
    problems: Vec<String>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    struct Facts: u32 {
        /// Of an actor: it could not be read.
        const DAMAGED = 1;
        /// It has more than meshes, such as a light.
        const CARRIES_MORE = 1 << 1;
        const REFERRED_TO = 1 << 2;
        const HIDDEN = 1 << 3;
        const EDITOR_ONLY = 1 << 4;
        /// Hidden and editor-only because batches draw it.
        const SHELVED = 1 << 5;
        /// It holds batches of ours, and nothing else.
        const BATCHES = 1 << 6;
        /// It is not in the text, but in the record of a batch.
        const RECORDED = 1 << 7;
        /// Of a part: its archetype is not the engine's, so what it omits is not known.
        const SUPPLIED = 1 << 8;
        /// It is not known where it is.
        const UNPLACED = 1 << 9;
        const MOVABLE = 1 << 10;
        const PAINTED = 1 << 11;
        /// Its mesh was taken away when a batch took over.
        const EMPTIED = 1 << 12;
        /// Its instances are mirrored, and it reverses their culling.
        const REVERSED = 1 << 13;
        const HIERARCHICAL = 1 << 14;
        /// Of a volume: it takes what only overlaps it.
        const OVERLAPS = 1 << 15;
        /// Of an actor: it has sub-objects with no place, such as behaviours.
        const HAS_OBJECTS = 1 << 16;
        /// It is attached to an actor that is not in the text.
        const ORPHANED = 1 << 17;
    }
}

#[derive(Default)]
struct Actor {
    /// Whole lines.
    span: Range<usize>,
    /// Where its last line begins.
    last_line: usize,
    /// Its label or name, as it is spelt.
    headline: Option<Range<usize>>,
    identity: Identity,
    /// As its first line has it.
    class: Arc<str>,
    /// Its root is the first.
    parts: Range<u32>,
    facts: Facts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Role {
    /// A component that only has a place.
    Scene,
    /// A mesh component whose defaults are known.
    Mesh,
    /// The same with instances.
    Instanced,
    /// The foliage of one type that is painted on a component.
    Foliage,
    /// Any other component.
    Other,
    /// It has no lines to say where it is.
    #[default]
    Fixed,
}

/// A component, and an object of the world.
#[derive(Default)]
struct Part {
    actor: u32,
    /// Its number among its actor's [`syntax::Sub`]s.
    sub: u32,
    /// Empty for a root.
    name: Box<str>,
    span: Range<usize>,
    role: Role,
    facts: Facts,
    /// The part that it hangs under.
    parent: Option<u32>,
    /// Whether the text places it within that. It does not for an actor that is attached.
    is_relative: bool,
    absolute: Absolute,
    own: Pose,
    world: Pose,
    /// Also of a mesh component that has no mesh, whose shape is then none.
    style: Option<MeshId>,
    /// Why it cannot go into a batch, or its instances become actors.
    obstacle: Option<&'static str>,
    /// The part that is its batch.
    batch: Option<u32>,
    /// In its own space.
    brush: Option<Box<Bounds>>,
    /// Its id and its seats.
    record: Option<Box<Record>>,
}

/// What a component draws.
#[derive(Clone, Debug, PartialEq)]
enum Shape {
    None,
    /// By its path.
    Asset(String),
    FoliageType(String),
    /// By its actor's label.
    Landscape(String),
    /// Something that cannot be had, for this reason.
    Unknown(String, Bounds),
}

#[derive(Clone)]
struct Style {
    shape: Shape,
    /// The reference to the asset, as the first component that has it spells it.
    spelt: String,
    finish: Finish,
    /// Equal for equal finishes.
    finish_id: u32,
    /// Equal where their actors' parts are.
    actor_kind: u32,
}

impl Levels {
    pub fn new(confinement: Confinement) -> Self {
        let mut snapshot = World::new(Space { up: DVec3::Z, metres_per_unit: 0.01 });
        declare(&mut snapshot, ACTOR, Classes::OBJECT);
        Self {
            documents: Vec::new(),
            snapshot,
            styles: Vec::new(),
            style_ids: HashMap::new(),
            meanings: HashMap::new(),
            assets: Assets::new(confinement),
        }
    }

    /// The level of an object that was read, and its number there.
    pub fn source_of(&self, id: ObjectId) -> Option<(LevelId, u32)> {
        let level = self.documents.partition_point(|it| it.first <= id.0).checked_sub(1)?;
        let index = id.0 - self.documents[level].first;
        self.documents[level].parts.get(index as usize).map(|_| (LevelId(level as u32), index))
    }

    fn part(&self, id: ObjectId) -> Option<(&Actor, &Part)> {
        let (level, index) = self.source_of(id)?;
        let document = &self.documents[level.0 as usize];
        let part = &document.parts[index as usize];
        Some((&document.actors[part.actor as usize], part))
    }

    /// `None` if it is not all text.
    pub fn text(&self, level: LevelId) -> Option<&str> {
        let text = &self.documents[level.0 as usize].text;
        str::from_utf8(&text.utf8).ok().filter(|_| !text.is_lossy)
    }

    pub fn spans(&self, level: LevelId) -> Vec<NodeSpan> {
        let document = &self.documents[level.0 as usize];
        let spans = (0..).zip(&document.parts).map(|(index, part)| {
            let actor = &document.actors[part.actor as usize];
            let bytes = &document.text.utf8[part.span.clone()];
            let start = part.span.end - bytes.trim_ascii_start().len();
            let whole = start..start + bytes.trim_ascii().len();
            let first_line = memchr::memchr2(b'\r', b'\n', bytes.trim_ascii());
            let headline = actor.headline.clone().filter(|_| actor.parts.start == index);
            NodeSpan { whole, name: headline.or(first_line.map(|length| start..start + length)) }
        });
        spans.collect()
    }
}

/// A name that is taken keeps its meaning.
fn declare(world: &mut World, name: &str, parent: &str) {
    if world.classes().get(name).is_none() {
        let (name, parent) = (name.into(), Some(parent.into()));
        _ = world.declare_class(Class { name, parent, defaults: Properties::new() });
    }
}
