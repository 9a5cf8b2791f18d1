use glam::DVec3;

/// Names a [`Level`] within its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(pub u32);

/// A set of objects that is stored and streamed together, such as one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// What findings call it: for a file, its path as the user gave it.
    pub name: String,
    /// The names of its alternative scenes. There is at least one.
    pub scenes: Vec<String>,
    /// The scene that is shown, and that joins the other levels of the world.
    pub default_scene: u32,
}

/// The source's own axes and units, which the world keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// A unit vector against gravity.
    pub up: DVec3,
    /// The length of one unit.
    pub metres_per_unit: f64,
}

impl Space {
    /// Metres with Y up, as in glTF and Godot.
    pub const Y_UP_METRES: Self = Self { up: DVec3::Y, metres_per_unit: 1.0 };
}
