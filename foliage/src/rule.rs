/// A way in which a plant can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// There is nothing to stand on.
    NoGround,
    /// It hangs above the ground.
    Floating,
    /// It is under the ground.
    Buried,
    /// Its ground belongs to another sub-level.
    WrongLevel,
    /// Its recorded base is not what it stands on.
    StaleBase,
    /// Equal plants stand in the same place.
    Duplicate,
    /// Its ground is steeper than its species allows.
    TooSteep,
    /// Part of its foot is in the air on a slope.
    Overhang,
}

/// How much a fault matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The plant is very likely wrong.
    Warning,
    /// The plant may well be as its author meant.
    Hint,
}
