//! The classes by which a Godot scene says what its nodes are to the rules. Any other node that is
//! not a plain group or mesh has the class that Godot gives it.

/// The root of an instanced scene, if it draws nothing itself. What is under it was placed as one thing.
pub const INSTANCE: &str = "SceneInstance";
/// A character, a pickup or the like: an area or a moving body with a script. What is under it is
/// not part of the land.
pub const ACTOR: &str = "ScriptedBody";
/// A collision shape that is a height map, and so a terrain's.
pub const HEIGHT_MAP: &str = "HeightMapCollider";
/// It stands for an error in a level's text.
pub const SYNTAX_ERROR: &str = "SyntaxError";
