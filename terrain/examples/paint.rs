//! Paints a path, and prints the mask that each tile has for it.

use levelwright_terrain::{Action, Brush, Error, Layout, Settings, Spot, Terrain, glam::dvec2};

fn main() -> Result<(), Error> {
    let mut map = Terrain::new(Layout::centred(24, 10), Settings::new(["grass", "gravel"]))?;
    let path = Brush::Line { from: dvec2(3.0, 3.0), to: dvec2(21.0, 7.0), radius: 1.2 };
    map.stroke(&path, &Action::paint(1))?;
    for y in (0..10).rev() {
        for x in 0..24 {
            match map.tile(Spot::new(x, y)).layers().iter().find(|layer| layer.texture == 1) {
                Some(gravel) => print!("{:x} ", gravel.mask),
                None => print!(". "),
            }
        }
        println!();
    }
    Ok(())
}
