//! What an object must share with the others in its batch, and what keeps it out of any.

use levelwright_formats::speaks_of_traits;
use levelwright_merge::Reason;
use levelwright_world::{Flags, Mesh, Object, Properties, World};

/// The property by which a client or a format says that an object has painted vertex colours.
const PAINTED: &str = "paintedVertexColors";

/// What two objects must agree in beyond their mesh, level and frame.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    pub scene: u32,
    /// Its further scenes, and what its file and its properties say, if there is any of that.
    pub more: Option<Box<str>>,
}

/// The object's properties, its class's included.
#[inline]
fn properties(world: &World, object: &Object) -> Properties {
    if object.record.is_none() && object.class.is_none() {
        return Properties::new();
    }
    world.classes().properties(object)
}

/// The properties that change how it looks or behaves.
pub fn traits_of(world: &World, object: &Object) -> Properties {
    let mut all = properties(world, object);
    all.retain(|name, _| speaks_of_traits(name));
    all
}

pub fn is_painted(world: &World, object: &Object) -> bool {
    properties(world, object).get(PAINTED).is_some_and(|painted| *painted == true)
}

/// `flags` include those that it inherits, and `traits` are its [`traits_of`].
pub fn obstacle(flags: Flags, traits: &Properties) -> Option<Reason> {
    const BY_FLAG: [(Flags, Reason); 6] = [
        (Flags::ANIMATED, Reason::Animated),
        (Flags::SKINNED, Reason::Skinned),
        (Flags::MORPHED, Reason::Morphed),
        (Flags::EDITOR_ONLY, Reason::Other(std::borrow::Cow::Borrowed("it is editor-only"))),
        (Flags::HIDDEN, Reason::Other(std::borrow::Cow::Borrowed("it is hidden"))),
        (Flags::COLLIDER_ONLY, Reason::Other(std::borrow::Cow::Borrowed("it is only a collider"))),
    ];
    if !flags.is_empty() {
        return BY_FLAG
            .into_iter()
            .find(|(flag, _)| flags.contains(*flag))
            .map(|(_, reason)| reason);
    }
    let mobility = traits.get("mobility").and_then(|mobility| mobility.as_str());
    mobility.filter(|mobility| !mobility.eq_ignore_ascii_case("static")).map(|_| Reason::NotStatic)
}

pub fn unread(mesh: &Mesh, object: &Object) -> Option<Reason> {
    let unread = mesh.geometry.as_ref().err().or(object.unread.as_deref())?;
    Some(Reason::Other(format!("it could not be read: {}", unread.reason).into()))
}
