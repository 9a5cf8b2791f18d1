//! Plans the batches of a street of lamps and benches.

use levelwright_merge::{
    Component, Settings, SettingsError,
    glam::{DAffine3, DVec3},
    plan,
};

fn main() -> Result<(), SettingsError> {
    let street = Vec::from_iter((0..30).map(|at: u32| {
        let (label, mesh) = if at.is_multiple_of(3) { ("Bench", 1) } else { ("Lamp", 0) };
        Component::<()>::new(label, mesh, DAffine3::from_translation(DVec3::X * f64::from(at)))
    }));
    for batch in plan(&street[..], &Settings::default())?.batches {
        println!("{}: {} instances about {}", batch.name, batch.sources.len(), batch.pivot);
    }
    Ok(())
}
