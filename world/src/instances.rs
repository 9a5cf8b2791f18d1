use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat3, DQuat, DVec3, Mat3A, Quat, Vec3, Vec3A};

use crate::{Column, Shared, Transform};

/// One instance's transform relative to its object, as files store it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// Applied last.
    pub translation: Vec3,
    /// A quaternion, x y z w. Quantised files leave it slightly off unit length.
    pub rotation: [f32; 4],
    /// Applied first.
    pub scale: Vec3,
}

impl Instance {
    /// An instance exactly where its object is.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: [0.0, 0.0, 0.0, 1.0], scale: Vec3::ONE };

    /// The transform as a matrix.
    #[inline]
    pub fn to_affine(&self) -> DAffine3 {
        self.to_transform().to_affine()
    }

    /// The nearest to `transform`; `None` if that is sheared.
    pub fn from_transform(transform: &Transform) -> Option<Self> {
        let (scale, rotation, translation) = transform.decomposed()?.parts();
        Some(Self {
            translation: translation.as_vec3(),
            rotation: rotation.to_array().map(|part| part as f32),
            scale: scale.as_vec3(),
        })
    }

    /// The instance with the same XZ plane, on which a plant stands, and whether `transform` was
    /// sheared.
    pub fn without_shear(transform: &DAffine3) -> (Self, bool) {
        /// Past this share of their length, axes that lean are sheared.
        const MOST_LEAN: f64 = 1e-4;
        let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
        let normal = z_axis.cross(x_axis);
        let up = (normal * normal.dot(y_axis).signum()).normalize_or(y_axis.normalize_or(DVec3::Y));
        let right = x_axis.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        let axes = DMat3::from_cols(right, up, right.cross(up));
        let scale = DVec3::new(x_axis.dot(right), y_axis.dot(up), z_axis.dot(axes.z_axis));
        let square = axes * DMat3::from_diagonal(scale);
        let instance = Self {
            translation: transform.translation.as_vec3(),
            rotation: DQuat::from_mat3(&axes).to_array().map(|part| part as f32),
            scale: scale.as_vec3(),
        };
        (instance, !square.abs_diff_eq(transform.matrix3, MOST_LEAN * scale.abs().max_element()))
    }

    /// The same in double precision.
    #[inline]
    pub fn to_transform(&self) -> Transform {
        let rotation = DQuat::from_array(self.rotation.map(f64::from));
        Transform::Trs {
            translation: self.translation.as_dvec3(),
            rotation,
            scale: self.scale.as_dvec3(),
        }
    }

    /// Its rotation and scale as a matrix, in single precision.
    #[inline]
    pub fn axes(&self) -> Mat3A {
        let rotation = Quat::from_array(self.rotation);
        // Off unit length, the usual formula's difference from the identity grows with the square.
        let unit = 1.0 / rotation.length_squared().max(1e-30);
        let turn = Mat3A::from_quat(rotation) - Mat3A::IDENTITY;
        let axis = |axis: usize| (turn.col(axis) * unit + Vec3A::AXES[axis]) * self.scale[axis];
        Mat3A::from_cols(axis(0), axis(1), axis(2))
    }

    /// Whether every number is finite.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite()
            && self.scale.is_finite()
            && self.rotation.iter().all(|part| part.is_finite())
    }
}

/// The copies that an object draws of its mesh.
///
/// An instance keeps its *slot* for life. Its *index*, which files and users see, is its rank
/// among the instances that are present.
#[derive(Clone, Debug)]
pub struct Instances {
    slots: u32,
    translations: Column<Vec3>,
    rotations: Column<[f32; 4]>,
    scales: Column<Vec3>,
    /// One bit per slot.
    removed: Column<u64>,
    removed_count: u32,
    /// For each word of `removed`, how many bits are set before it.
    removed_before: OnceLock<Arc<[u32]>>,
    /// One bit per slot, for the removed ones whose transform has been freed.
    forgotten: Column<u64>,
}

impl Instances {
    /// `count` instances. A missing array, or a missing element, is the identity.
    pub fn new(
        count: u32,
        translations: Option<&Shared<Vec3>>,
        rotations: Option<&Shared<[f32; 4]>>,
        scales: Option<&Shared<Vec3>>,
    ) -> Self {
        Self {
            slots: count,
            translations: Column::new(translations, Instance::IDENTITY.translation),
            rotations: Column::new(rotations, Instance::IDENTITY.rotation),
            scales: Column::new(scales, Instance::IDENTITY.scale),
            removed: Column::new(None, 0),
            removed_count: 0,
            removed_before: OnceLock::new(),
            forgotten: Column::new(None, 0),
        }
    }

    /// The same array with only `slots` present.
    #[must_use]
    pub fn only(&self, slots: impl IntoIterator<Item = u32>) -> Self {
        let all = vec![u64::MAX; self.slots.div_ceil(64) as usize].into();
        let mut kept =
            Self { removed: Column::new(Some(&all), 0), removed_count: self.slots, ..self.clone() };
        kept.removed_before.take();
        slots.into_iter().filter(|&slot| slot < self.slots).for_each(|slot| {
            kept.set_present(slot, true);
        });
        kept
    }

    /// How many slots there are, those of removed instances included.
    pub fn slots(&self) -> u32 {
        self.slots
    }

    /// How many instances are present.
    pub fn count(&self) -> u32 {
        self.slots - self.removed_count
    }

    /// Whether `slot` holds an instance.
    #[inline]
    pub fn is_present(&self, slot: u32) -> bool {
        slot < self.slots
            && (self.removed_count == 0 || self.removed.get(slot / 64) >> (slot % 64) & 1 == 0)
    }

    /// The slots that hold an instance, ascending.
    pub fn present(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.slots).filter(|&slot| self.is_present(slot))
    }

    /// The index of the instance in `slot`: how many are present before it.
    pub fn index_of(&self, slot: u32) -> u32 {
        if self.removed_count == 0 {
            return slot;
        }
        let (word, removed) = (slot / 64, self.removed.reader());
        let in_word = (removed(word) & ((1 << (slot % 64)) - 1)).count_ones();
        let before = self.removed_before.get_or_init(|| {
            let counts = (0..self.slots.div_ceil(64)).map(|word| removed(word).count_ones());
            counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect()
        });
        slot - in_word - before.get(word as usize).unwrap_or(&self.removed_count)
    }

    /// The transform in `slot`.
    #[inline]
    pub fn get(&self, slot: u32) -> Instance {
        Instance {
            translation: self.translations.get(slot),
            rotation: self.rotations.get(slot),
            scale: self.scales.get(slot),
        }
    }

    /// The transforms in `slots`. For scattered slots this is several times faster than
    /// [`Instances::get`], since the waits for memory overlap with the caller's work.
    #[inline(always)]
    pub fn gather<'a>(
        &'a self,
        slots: impl Iterator<Item = u32> + Clone + 'a,
    ) -> impl Iterator<Item = Instance> + 'a {
        const AHEAD: usize = 12;
        let (translation, rotation, scale) =
            (self.translations.reader(), self.rotations.reader(), self.scales.reader());
        let hints =
            (self.translations.prefetcher(), self.rotations.prefetcher(), self.scales.prefetcher());
        let prefetch = move |slot: u32| {
            hints.0(slot);
            hints.1(slot);
            hints.2(slot);
        };
        let mut ahead = slots.clone();
        ahead.by_ref().take(AHEAD).for_each(&prefetch);
        slots.map(
            #[inline(always)]
            move |slot| {
                ahead.next().into_iter().for_each(&prefetch);
                Instance {
                    translation: translation(slot),
                    rotation: rotation(slot),
                    scale: scale(slot),
                }
            },
        )
    }

    /// Every slot's translation.
    pub fn translations(&self) -> &Column<Vec3> {
        &self.translations
    }

    /// Every slot's rotation.
    pub fn rotations(&self) -> &Column<[f32; 4]> {
        &self.rotations
    }

    /// Every slot's scale.
    pub fn scales(&self) -> &Column<Vec3> {
        &self.scales
    }

    /// Returns the new slot.
    pub(crate) fn push(&mut self, instance: Instance) -> u32 {
        let slot = self.slots;
        self.slots += 1;
        self.removed_before.take();
        self.removed.set(slot / 64, self.removed.get(slot / 64) & !(1 << (slot % 64)));
        self.set(slot, instance);
        slot
    }

    /// The slots, in no order and perhaps repeated, that differ in transform or presence in `other`.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> + 'a {
        let common = self.slots.min(other.slots);
        let words =
            self.removed.differences(&other.removed).flat_map(|word| word * 64..(word + 1) * 64);
        (self.translations.differences(&other.translations))
            .chain(self.rotations.differences(&other.rotations))
            .chain(self.scales.differences(&other.scales))
            .chain(words.filter(|&slot| self.is_present(slot) != other.is_present(slot)))
            .filter(move |&slot| slot < common)
            .chain(common..self.slots.max(other.slots))
    }

    /// Replaces the transform in a slot. A world's own arrays change only by an edit.
    pub fn set(&mut self, slot: u32, instance: Instance) {
        self.translations.set(slot, instance.translation);
        self.rotations.set(slot, instance.rotation);
        self.scales.set(slot, instance.scale);
    }

    /// Returns whether it was present before.
    pub(crate) fn set_present(&mut self, slot: u32, present: bool) -> bool {
        let was = self.is_present(slot);
        if was != present {
            self.removed.set(slot / 64, self.removed.get(slot / 64) ^ (1 << (slot % 64)));
            self.removed_count = self.removed_count + u32::from(was) - u32::from(present);
            self.removed_before.take();
        }
        was
    }

    pub(crate) fn is_forgotten(&self, slot: u32) -> bool {
        self.forgotten.get(slot / 64) >> (slot % 64) & 1 == 1
    }

    /// Only added instances can be freed one by one.
    pub(crate) fn can_forget(&self, slot: u32) -> bool {
        slot < self.slots && !self.is_present(slot) && self.translations.is_added(slot)
    }

    pub(crate) fn forget(&mut self, slot: u32) {
        self.forgotten.set(slot / 64, self.forgotten.get(slot / 64) | 1 << (slot % 64));
        self.translations.clear(slot);
        self.rotations.clear(slot);
        self.scales.clear(slot);
    }
}

impl PartialEq for Instances {
    fn eq(&self, other: &Self) -> bool {
        self.slots == other.slots && self.differences(other).next().is_none()
    }
}
