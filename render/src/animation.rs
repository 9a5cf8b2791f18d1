//! Keyframes, as glTF defines them, and the poses that they give a skeleton.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec4};

use crate::{Error, Pose};

/// One animation.
#[derive(Clone, Debug, Default)]
pub struct Clip {
    /// Empty if it has none.
    pub name: Arc<str>,
    /// What it drives.
    pub channels: Vec<Channel>,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
pub struct Channel {
    node: u32,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<f32>,
}

/// What a [`Channel`] drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion, x y z w.
    Rotation,
    /// Three numbers.
    Scale,
    /// One number for each morph target.
    Weights,
}

/// What happens between two keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The earlier holds.
    Step,
    /// A straight line; for a rotation, the shorter arc.
    Linear,
    /// A Hermite spline. Each key is its in-tangent, its value and its out-tangent.
    Cubic,
}

/// A [`Property`] at one moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Relative to the parent.
    Translation(Vec3),
    /// Of unit length.
    Rotation(Quat),
    /// Along the node's own axes.
    Scale(Vec3),
    /// For each morph target.
    Weights(Vec<f32>),
}

impl Clip {
    /// The time of its last key.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last()).fold(0.0, |a, &b| a.max(b))
    }

    /// The moment that playing it in a loop for `seconds` reaches. Its very end is not yet its start.
    pub fn looped(&self, seconds: f32) -> f32 {
        match self.duration() {
            duration if duration > 0.0 && seconds != duration => seconds.rem_euclid(duration),
            _ => seconds,
        }
    }
}

impl Channel {
    /// Fails unless the `times` ascend and `values` holds the same amount for each.
    pub fn new(
        node: u32,
        property: Property,
        interpolation: Interpolation,
        times: Vec<f32>,
        values: Vec<f32>,
    ) -> Result<Self, Error> {
        let channel = Self { node, property, interpolation, times, values };
        if channel.times.is_empty() || !channel.times.is_sorted() {
            return Err(Error::Invalid("a channel's times are missing or out of order"));
        }
        let width = match property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::Weights => channel.width(),
        };
        if channel.values.len() != width * channel.values_per_key() * channel.times.len() {
            return Err(Error::Invalid("a channel does not have one value for each time"));
        }
        Ok(channel)
    }

    /// The node that it drives.
    pub fn node(&self) -> u32 {
        self.node
    }

    fn values_per_key(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    fn width(&self) -> usize {
        self.values.len() / (self.values_per_key() * self.times.len())
    }

    /// Its value at `seconds`. Before the first key and after the last, those hold.
    pub fn sample(&self, seconds: f32) -> Value {
        let next = self.times.partition_point(|&time| time <= seconds);
        let (before, after) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[after] - self.times[before];
        let t = if span > 0.0 { (seconds - self.times[before]) / span } else { 0.0 };
        let width = self.width();
        let stored = |row: usize, at: usize| self.values[row * width + at];
        let number = |at: usize| match self.interpolation {
            Interpolation::Step => stored(before, at),
            Interpolation::Linear => stored(before, at) * (1.0 - t) + stored(after, at) * t,
            Interpolation::Cubic => {
                let (ease, u) = (t * t * (3.0 - 2.0 * t), 1.0 - t);
                stored(3 * before + 1, at) * (1.0 - ease)
                    + stored(3 * after + 1, at) * ease
                    + span * t * u * (u * stored(3 * before + 2, at) - t * stored(3 * after, at))
            }
        };
        let unit = |parts: [f32; 4]| Quat::from_vec4(Vec4::from(parts).normalize_or(Vec4::W));
        match self.property {
            Property::Translation => Value::Translation(std::array::from_fn(number).into()),
            Property::Scale => Value::Scale(std::array::from_fn(number).into()),
            Property::Weights => Value::Weights((0..width).map(number).collect()),
            Property::Rotation if self.interpolation == Interpolation::Linear => {
                let key = |row| unit(std::array::from_fn(|at| stored(row, at)));
                Value::Rotation(key(before).slerp(key(after), t))
            }
            Property::Rotation => Value::Rotation(unit(std::array::from_fn(number))),
        }
    }
}

/// Joints for a caller who has no hierarchy of their own. A channel's node is a joint's index.
#[derive(Clone, Debug, Default)]
pub struct Skeleton {
    /// Each after its parent.
    pub joints: Vec<Joint>,
}

/// A joint at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// The index of its parent.
    pub parent: Option<usize>,
    /// Relative to its parent.
    pub translation: Vec3,
    /// Relative to its parent.
    pub rotation: Quat,
    /// Along its own axes.
    pub scale: Vec3,
    /// From the mesh as it is stored to the joint's space.
    pub inverse_bind: Affine3A,
}

impl Skeleton {
    /// The pose at one moment of `clip`.
    pub fn pose(&self, clip: &Clip, seconds: f32) -> Pose {
        let (mut joints, mut pose) = (self.joints.clone(), Pose::default());
        for channel in &clip.channels {
            match (channel.sample(seconds), joints.get_mut(channel.node as usize)) {
                (Value::Weights(weights), _) => pose.weights = weights,
                (Value::Translation(value), Some(joint)) => joint.translation = value,
                (Value::Rotation(value), Some(joint)) => joint.rotation = value,
                (Value::Scale(value), Some(joint)) => joint.scale = value,
                (_, None) => {}
            }
        }
        for Joint { parent, translation, rotation, scale, .. } in joints {
            let parent = parent.and_then(|parent| pose.joints.get(parent).copied());
            let local = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            pose.joints.push(parent.unwrap_or_default() * local);
        }
        pose.joints.iter_mut().zip(&self.joints).for_each(|(at, joint)| *at *= joint.inverse_bind);
        pose
    }
}
