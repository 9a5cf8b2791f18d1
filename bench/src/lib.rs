//! Part of Levelwright.
