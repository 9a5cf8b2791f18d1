//! A map seen from above, unlit. The renderer's shader does the same sums.

use alloc::{vec, vec::Vec};

use glam::{DVec2, Vec2, Vec4};

use super::{
    Atlas, Image,
    image::{Codec, mix},
};
use crate::{Corner, Error, Pattern, Rect, Spot, Terrain, Tile};

const ROCK: Vec4 = Vec4::new(0.17, 0.15, 0.125, 1.0);
const BLIGHT: Vec4 = Vec4::new(0.075, 0.055, 0.085, 1.0);
const WATER: Vec4 = Vec4::new(0.012, 0.12, 0.27, 1.0);

/// A picture of some tiles with north at the top, `pixels` to a tile's side.
pub fn bake(terrain: &Terrain, atlas: &Atlas, tiles: Rect, pixels: u32) -> Result<Image, Error> {
    let tiles = tiles.intersection(terrain.tiles());
    let size =
        [tiles.columns(), tiles.rows()].map(|side| (side.len() as u32).saturating_mul(pixels));
    Image::check(size)?;
    let codec = Codec::new(atlas.encoding());
    let detail = libm::log2f(atlas.cell() as f32 / pixels as f32).max(0.0);
    let (level, coarser) = (detail as usize, detail - libm::floorf(detail));
    let places: Vec<f32> = (0..pixels).map(|at| (at as f32 + 0.5) / pixels as f32).collect();
    Ok(Image::from_rows(size, |y, row| {
        let (down, mut colours) = (places[(y % pixels) as usize], vec![Vec4::ZERO; places.len()]);
        for spot in tiles.columns().map(|x| Spot::new(x, tiles.end.y - 1 - (y / pixels) as u16)) {
            let patterns = terrain.patterns(spot).into_iter().take(2 * terrain.texels_per_tile());
            for (layer, pattern) in
                patterns.take_while(|&pattern| pattern != Pattern::EMPTY).enumerate()
            {
                let fine = atlas.sampler(&codec, pattern, level);
                let coarse = (coarser > 0.0).then(|| atlas.sampler(&codec, pattern, level + 1));
                for (colour, at) in
                    colours.iter_mut().zip(places.iter().map(|&x| Vec2::new(x, down)))
                {
                    let own = coarse
                        .as_ref()
                        .map_or_else(|| fine(at), |coarse| mix(fine(at), coarse(at), coarser));
                    *colour = if layer == 0 { own } else { mix(*colour, own, own.w) };
                }
            }
            let tile = terrain.tile(spot);
            let is_plain = !tile.is_cliff()
                && !tile.has(Corner::BLIGHT | Corner::WATER | Corner::BOUNDARY | Corner::EDGE);
            row.extend(colours.iter().zip(&places).map(|(&colour, &x)| {
                let within = DVec2::new(x.into(), (1.0 - down).into());
                codec.encode(
                    if is_plain { colour } else { marked(colour, &tile, within) }.with_w(1.0),
                )
            }));
        }
    }))
}

/// Shows blight, cliffs, water and what is out of bounds, for which a map holds no art.
fn marked(mut colour: Vec4, tile: &Tile, within: DVec2) -> Vec4 {
    let share = |flags: u8| tile.blend(within, |corner| corner.has(flags).into()) as f32;
    let grain = 0.5 + 3.0 * colour.y.min(0.35);
    colour = mix(colour, BLIGHT * grain, 0.85 * share(Corner::BLIGHT));
    if tile.is_cliff() {
        colour = mix(colour, ROCK * grain, 0.85 * (1.0 - share(Corner::RAMP)));
    }
    if tile.has(Corner::WATER) {
        let level =
            tile.blend(within, |corner| (i32::from(corner.water) - corner.elevation()).into());
        let depth = ((level as f32 - Corner::WATER_DROP) / Corner::STEPS as f32).max(0.0);
        colour = mix(colour, WATER, (12.0 * depth).min(0.75) + (0.3 * depth).min(0.2));
    }
    colour * (1.0 - 0.5 * share(Corner::BOUNDARY | Corner::EDGE))
}
