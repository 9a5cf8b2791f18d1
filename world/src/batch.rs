use crate::{Instance, ObjectId, Transform};

/// Objects that are stored and drawn together, as instances of one mesh.
///
/// The members stay objects of the world, with their ids, names and parents, and take every edit.
/// So adding a batch merges them, and removing it unmerges them. A member that no longer fits, being
/// sheared or in another level, is saved by itself.
///
/// One without members only holds other batches, as its children.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// Objects with a mesh and no instances. Of two batches that name one, the later has it.
    pub members: Vec<ObjectId>,
    /// Where each member was when the batch was made or read, relative to the batch's object.
    pub instances: Vec<Instance>,
    /// Whether a file keeps the members in their places too, drawing nothing.
    pub keeps_originals: bool,
}

impl Instance {
    /// The nearest to a transform's parts; any shear is left out.
    #[inline]
    pub fn of(transform: &Transform) -> Self {
        let (scale, rotation, translation) = transform.parts();
        Self {
            translation: translation.as_vec3(),
            rotation: rotation.to_array().map(|part| part as f32),
            scale: scale.as_vec3(),
        }
    }
}
