//! Where each object is at the moment that is drawn.

use std::cell::RefCell;

use glam::{DAffine3, DVec3};
use hashbrown::HashMap;
use levelwright_formats::{Files, look::SkinLook};
use levelwright_render::{Pose, Value};
use levelwright_world::{ObjectId, Transform, World};
use smallvec::SmallVec;

use super::{RenderParams, RenderReport, wardrobe::Wardrobe};
use crate::ops::Error;

pub struct Motion<'a> {
    world: &'a World,
    /// Of the objects that an animation drives.
    transforms: HashMap<ObjectId, Transform>,
    weights: HashMap<ObjectId, Vec<f32>>,
    /// The world transforms that have been asked for, and their ancestors'.
    known: RefCell<HashMap<ObjectId, DAffine3>>,
}

impl<'a> Motion<'a> {
    pub fn new(
        world: &'a World,
        files: &Files,
        wardrobe: &mut Wardrobe,
        params: &RenderParams,
        report: &mut RenderReport,
    ) -> Result<Self, Error> {
        let ids: Vec<_>;
        (ids, report.animations) = wardrobe.animations().unzip();
        let names = Vec::from_iter(report.animations.iter().map(|name| [name.as_str()]));
        let played = match (&params.animation, params.time) {
            (Some(wanted), _) => match choose("animation", wanted, &names) {
                Err(_) if wanted == "all" => (0..ids.len()).collect(),
                chosen => chosen?,
            },
            (None, Some(_)) if !ids.is_empty() => vec![0],
            _ => Vec::new(),
        };
        let (transforms, weights) = Default::default();
        let mut motion = Self { world, transforms, weights, known: RefCell::default() };
        for at in played {
            let (clip, warnings) = wardrobe.clip(files, ids[at]);
            report.warnings.extend(warnings.iter().cloned());
            let seconds = clip.looped(params.time.unwrap_or(0.0));
            motion.transforms.reserve(clip.channels.len());
            clip.channels
                .iter()
                .for_each(|it| motion.drive(ObjectId(it.node()), it.sample(seconds)));
        }
        Ok(motion)
    }

    fn drive(&mut self, id: ObjectId, value: Value) {
        let Some(object) = self.world.object(id) else { return };
        let transform = self.transforms.entry(id).or_insert(object.transform);
        let (mut scale, mut rotation, mut translation) = transform.parts();
        match value {
            Value::Translation(value) => translation = value.as_dvec3(),
            Value::Rotation(value) => rotation = value.as_dquat(),
            Value::Scale(value) => scale = value.as_dvec3(),
            Value::Weights(weights) => return drop(self.weights.insert(id, weights)),
        }
        *transform = Transform::Trs { translation, rotation, scale };
    }

    /// Whether an animation moves or morphs it, or one of its ancestors.
    pub fn drives(&self, id: ObjectId) -> bool {
        !self.transforms.is_empty()
            && self.world.lineage(id).any(|(id, _)| self.transforms.contains_key(&id))
    }

    /// Relative to its parent.
    pub fn local(&self, id: ObjectId) -> DAffine3 {
        let transform =
            self.transforms.get(&id).or_else(|| Some(&self.world.object(id)?.transform));
        transform.map_or(DAffine3::IDENTITY, Transform::to_affine)
    }

    /// From its space to the world's.
    pub fn placed(&self, id: ObjectId) -> DAffine3 {
        let (mut known, mut placed) = (self.known.borrow_mut(), DAffine3::IDENTITY);
        let lineage = self.world.lineage(id).map(|(id, _)| id);
        let unknown: SmallVec<[_; 8]> =
            lineage.take_while(|id| known.get(id).inspect(|&&at| placed = at).is_none()).collect();
        for &id in unknown.iter().rev() {
            placed *= self.local(id);
            known.insert(id, placed);
        }
        placed
    }

    /// The pose of an object's mesh, if it is deformed, and the transform that goes with it.
    pub fn pose(
        &self,
        id: ObjectId,
        placed: DAffine3,
        skin: Option<&SkinLook>,
        usual_weights: &[f32],
    ) -> (Option<Pose>, DAffine3) {
        let weights = self.weights.get(&id).map_or(usual_weights, Vec::as_slice).to_vec();
        let Some(joints @ [(first, _), ..]) = skin.map(|skin| &skin.joints[..]) else {
            let is_morphed = weights.iter().any(|&weight| weight != 0.0);
            return (is_morphed.then_some(Pose { joints: Vec::new(), weights }), placed);
        };
        // About its first joint, since single precision would not do far from the origin.
        let origin = self.placed(*first).translation;
        let joints = joints.iter().map(|&(joint, inverse_bind)| {
            let placed = self.placed(joint) * inverse_bind;
            DAffine3 { translation: placed.translation - origin, ..placed }.as_affine3a()
        });
        (Some(Pose { joints: joints.collect(), weights }), DAffine3::from_translation(origin))
    }

    /// From each joint's parent to it, where that is a joint too.
    pub fn bones(&self, skin: &SkinLook) -> Vec<[DVec3; 2]> {
        let joints: hashbrown::HashSet<_> = skin.joints.iter().map(|&(joint, _)| joint).collect();
        let bones = skin.joints.iter().filter_map(|&(joint, _)| {
            let parent = self.world.object(joint)?.parent().filter(|it| joints.contains(it))?;
            Some([parent, joint].map(|end| self.placed(end).translation))
        });
        bones.collect()
    }
}

/// The places of the things that have `wanted` among their names: exactly, or else in any case, or
/// else as their number.
pub fn choose<const N: usize>(
    kind: &str,
    wanted: &str,
    names: &[[&str; N]],
) -> Result<Vec<usize>, Error> {
    const MOST_LISTED: usize = 40;
    let matching = |is_it: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&at| names[at].into_iter().any(is_it)))
    };
    let number = Vec::from_iter(wanted.parse().ok().filter(|&at: &usize| at < names.len()));
    let ways = [
        matching(&|name| name == wanted),
        matching(&|name| name.eq_ignore_ascii_case(wanted)),
        number,
    ];
    ways.into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
        let listed = names.iter().take(MOST_LISTED).enumerate().map(|(at, names)| {
            names
                .iter()
                .find(|name| !name.is_empty())
                .map_or(at.to_string(), |name| format!("{name:?}"))
        });
        let listed = if names.is_empty() {
            "none that can be read".into()
        } else {
            Vec::from_iter(listed).join(", ")
        };
        Error::Invalid(format!("there is no {kind} {wanted:?}; the level has {listed}"))
    })
}
