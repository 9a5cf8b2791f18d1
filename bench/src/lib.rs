//! Generators of levels, for the sample, the tests and the benchmarks.

pub mod gltf;
pub mod landscape;
pub mod shapes;
pub mod town;
pub mod valley;
pub mod workloads;
