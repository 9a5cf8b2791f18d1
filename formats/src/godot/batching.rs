//! What a Godot scene says about merging.

use levelwright_world::{Flags, LevelId, MeshId, Object, ObjectId, Properties, World};

use super::{
    BATCH_KEY, Origin, Scenes,
    profile::{Kind, Profile},
    tree::Marks,
};
use crate::{Batching, Carrier, Nature, Refusal};

/// An instanced scene with more meshes than this is a place rather than a thing.
const MOST_PARTS: u8 = 8;

/// What a node and its descendants have that bears on taking them out of their scene.
#[derive(Clone, Copy)]
pub struct Contents {
    meshes: u8,
    has_script: bool,
    has_collision: bool,
    /// Anything that is not simply drawn.
    has_more: bool,
    /// An override that we could not place.
    has_stray: bool,
}

impl Contents {
    pub fn of(marks: Marks, profile: &Profile) -> Self {
        Self {
            meshes: u8::from(profile.kind == Kind::Mesh),
            has_script: profile.is_scripted,
            has_collision: matches!(profile.kind, Kind::Collider | Kind::Body | Kind::Area),
            has_more: !is_plain(marks, profile),
            has_stray: marks.contains(Marks::STRAY),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.meshes = self.meshes.saturating_add(other.meshes);
        self.has_script |= other.has_script;
        self.has_collision |= other.has_collision;
        self.has_more |= other.has_more;
        self.has_stray |= other.has_stray;
    }
}

/// Whether nothing is lost with the node once a batch draws its mesh.
pub fn is_plain(marks: Marks, profile: &Profile) -> bool {
    matches!(profile.kind, Kind::Group | Kind::Mesh)
        && profile.flags == Flags::empty()
        && profile.duty.is_none()
        && profile.oddity.is_none()
        && !marks.intersects(TELLING)
}

const TELLING: Marks = Marks::GROUPED
    .union(Marks::CONNECTED)
    .union(Marks::REFERRED_TO)
    .union(Marks::DRIVEN)
    .union(Marks::EDITOR_ONLY)
    .union(Marks::AMBIGUOUS)
    .union(Marks::STRAY)
    .union(Marks::UNNAMED)
    .union(Marks::SHADOWED)
    .union(Marks::MOUNT);

/// How the game may depend on the node itself.
fn duty(origin: &Origin, profile: &Profile) -> Option<Refusal> {
    const BY_MARK: [(Marks, &str); 3] = [
        (Marks::GROUPED, "it is in a group"),
        (Marks::CONNECTED, "a signal is connected to it or from it"),
        (Marks::REFERRED_TO, "an animation, a node path or a script refers to it"),
    ];
    let by_mark = || BY_MARK.iter().find(|(mark, _)| origin.marks.contains(*mark));
    profile.duty.clone().or_else(|| by_mark().map(|(_, why)| Refusal::Unsupported(why)))
}

/// `unit` is the node that would have to go for this one to.
fn obstacle(origin: &Origin, profile: &Profile, unit: &Origin) -> Option<&'static str> {
    let is_baked = || !profile.traits.iter().any(|it| it.key == "gi_mode" && it.value != "1");
    Some(match origin.marks {
        marks if marks.contains(Marks::AMBIGUOUS) => "a sibling has the same name",
        marks if marks.contains(Marks::UNNAMED) => "no node path is sure to lead to it",
        marks if marks.contains(Marks::SHADOWED) => {
            "an animation that cannot be read may refer to it"
        }
        marks if marks.contains(Marks::LIGHTMAPPED) && is_baked() => {
            "a baked lightmap may refer to it"
        }
        marks if unit.contents.has_script && marks.contains(Marks::OWN) => {
            "a node under it has a script"
        }
        _ if unit.contents.has_script => "its scene has a script",
        _ if unit.contents.has_stray => "the scene changes a node in it that could not be found",
        _ => return None,
    })
}

fn must_stay(origin: &Origin, unit: &Origin) -> Option<&'static str> {
    let is_inner = !origin.marks.contains(Marks::OWN);
    Some(match unit.contents {
        _ if origin.unit == 0 => "it is part of the scene that this one inherits",
        Contents { has_collision: true, .. } if is_inner => {
            "its scene has collision, which a MultiMesh cannot hold"
        }
        Contents { has_collision: true, .. } => {
            "it has collision children, which a MultiMesh cannot hold"
        }
        Contents { has_more: true, .. } if is_inner => {
            "its scene has nodes that a MultiMesh cannot hold"
        }
        Contents { has_more: true, .. } => "it has children that a MultiMesh cannot hold",
        Contents { meshes, .. } if is_inner && meshes > MOST_PARTS => {
            "it is part of a larger instanced scene"
        }
        _ => return None,
    })
}

impl Scenes {
    /// The node that says how an object's mesh is drawn: its own, the one that it is a copy of, or
    /// the array that it was an instance of.
    pub(super) fn drawn_like(&self, id: ObjectId, object: &Object) -> Option<&Profile> {
        let profile = |id: Option<ObjectId>| Some(self.origin(id?)?.2);
        let array = || {
            profile(object.parent()).filter(|it| it.kind == Kind::Array && it.mesh == object.mesh)
        };
        profile(Some(id)).or_else(|| profile(object.copy_of)).or_else(array)
    }
}

impl Batching for Scenes {
    fn nature(&self, id: ObjectId, object: &Object) -> Nature {
        // An array is never taken into a batch, since unmerging could not give it back.
        let of_array = || object.instances.as_ref().map(|_| "MultiMesh".into());
        let Some((scene, origin, profile)) = self.origin(id) else {
            let traits = of_array().or_else(|| self.drawn_like(id, object)?.likeness.clone());
            return Nature { traits, ..Nature::default() };
        };
        let (unit, duty) = (&scene.origins[origin.unit as usize], duty(origin, profile));
        let is_root = id.0 == scene.first;
        // What a script does to a group of this scene it also does to a batch in that group.
        let is_whole = !origin.marks.contains(Marks::OWN)
            || origin.marks.contains(Marks::INSTANCE)
            || matches!(profile.kind, Kind::Body | Kind::Area | Kind::Moving);
        let encloses = duty.is_some()
            || (profile.oddity.is_some() && profile.kind != Kind::Mesh)
            || profile.is_top_level
            || origin.marks.intersects(Marks::AMBIGUOUS | Marks::MOUNT)
            || (profile.kind == Kind::Array && profile.likeness.is_some())
            || !matches!(profile.kind, Kind::Group | Kind::Mesh | Kind::Array | Kind::Body);
        let obstacle_below = duty.clone().filter(|_| is_whole && !is_root);
        // What holds for an instance is said of each of its meshes, in the same words.
        let of_unit =
            || self::duty(unit, &self.profiles[unit.profile as usize]).filter(|_| origin.unit != 0);
        if object.mesh.is_none() {
            return Nature { encloses, obstacle_below, ..Nature::default() };
        }
        let other = || {
            let why = if is_root {
                Some("it is the scene's root")
            } else {
                obstacle(origin, profile, unit)
            };
            why.filter(|_| profile.kind != Kind::Array).map(Refusal::Unsupported)
        };
        let is_drawing = matches!(profile.kind, Kind::Mesh | Kind::Array);
        let class = || (!is_drawing).then(|| Refusal::Other(format!("it is a {}", profile.class)));
        Nature {
            obstacle: scene
                .check_sound()
                .err()
                .or(duty)
                .or_else(of_unit)
                .or_else(class)
                .or_else(|| profile.oddity.clone())
                .or_else(other),
            must_stay: must_stay(origin, unit)
                .filter(|_| profile.kind == Kind::Mesh)
                .map(Refusal::Unsupported),
            traits: of_array().or_else(|| profile.likeness.clone()),
            obstacle_below,
            encloses,
        }
    }

    /// A node within an instance goes by the instance's name.
    fn carrier(&self, id: ObjectId) -> Option<Carrier<'_>> {
        let (scene, origin, _) = self.origin(id).filter(|it| !it.1.marks.contains(Marks::OWN))?;
        let unit = self.snapshot.object(scene.id(origin.unit)).filter(|_| origin.unit != 0)?;
        let class = self.snapshot.classes().name_of(self.snapshot.object(id)?);
        Some(Carrier { label: &unit.name, class, is_reversed: false })
    }

    fn flaws(&self, level: LevelId) -> &[String] {
        &self.scene(level).errors
    }

    /// Equal meshes were made one when they were read.
    fn mesh_classes(&self, _: &World) -> Vec<MeshId> {
        Vec::new()
    }

    fn mesh_classes_as_read(&self) -> Vec<MeshId> {
        Vec::new()
    }

    fn instance_properties(
        &self,
        id: ObjectId,
        object: &Object,
    ) -> Result<Vec<Properties>, Refusal> {
        let source = object.copy_of.unwrap_or(id);
        let Some((scene, origin, profile)) = self.origin(source) else { return Ok(Vec::new()) };
        let Some(array) = &profile.array else { return Ok(Vec::new()) };
        self.check_array(source)?;
        object.mesh.map_or(Ok(()), |mesh| self.stock().check_writable(mesh))?;
        duty(origin, profile).or(profile.oddity.clone()).map_or(Ok(()), Err)?;
        if origin.section.is_some_and(|it| scene.unfolded.entry(it).get(BATCH_KEY).is_some()) {
            return Err(Refusal::Unsupported(
                "it, or another batch of the same objects, was changed after the merge; take the change back to get the originals, or remove its metadata _levelwright_batch to expand it as it is",
            ));
        }
        let is_managed = |(above, _): (ObjectId, _)| {
            above.0 != scene.first && self.origin(above).is_some_and(|(.., it)| it.is_scripted)
        };
        if array.has_colors() {
            Err(Refusal::TintedInstances)
        } else if array.is_sheared {
            Err(Refusal::Unsupported("some of its instances are sheared"))
        } else if !origin.marks.contains(Marks::OWN) || origin.marks.contains(Marks::INSTANCE) {
            Err(Refusal::Unsupported("it is part of an instanced scene"))
        } else if self.snapshot.lineage(source).any(is_managed) {
            Err(Refusal::Unsupported("it is under a node with a script, which may manage it"))
        } else {
            Ok(Vec::new())
        }
    }
}
