use alloc::borrow::Cow;

/// Why a component is left as it is. It displays as a clause about the component.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Reason {
    /// Something moves it.
    #[error("it is animated")]
    Animated,
    /// Something moves an ancestor.
    #[error("it is animated through a parent")]
    AnimatedParent,
    /// The game may move it.
    #[error("it is not static")]
    NotStatic,
    /// Joints pose it.
    #[error("it is skinned")]
    Skinned,
    /// Each copy has its own morph weights.
    #[error("it is morphed")]
    Morphed,
    /// See [`Settings::holds_shear`](crate::Settings::holds_shear).
    #[error("it is sheared, which an instance cannot be")]
    Sheared,
    /// It has no volume, so it has no handedness either.
    #[error("it is scaled to nothing along an axis")]
    Flat,
    /// That reference would be left pointing at nothing.
    #[error("something else refers to it")]
    ReferredTo,
    /// See [`Settings::skip_painted`](crate::Settings::skip_painted).
    #[error("it has painted vertex colours of its own")]
    Painted,
    /// See [`Settings::actor_class`](crate::Settings::actor_class).
    #[error("it is already of the class that batches get")]
    OfBatchClass,
    /// The user left it out.
    #[error("it is excluded")]
    Excluded,
    /// See [`Settings::min_count`](crate::Settings::min_count).
    #[error("too few others are like it")]
    TooFew,
    /// See [`Settings::max_extent`](crate::Settings::max_extent).
    #[error("too few of those like it are near it")]
    TooFar,
    /// Nothing else would join it.
    #[error("it is a batch already")]
    AlreadyBatch,
    /// They would be drawn with the other winding in a new batch.
    #[error("it is a batch with mirrored instances")]
    MirroredInstances,
    /// A reason that only the caller's format knows.
    #[error("{0}")]
    Other(Cow<'static, str>),
}
