//! Paints materials and the outlines of masks, so that a map needs no art.

use glam::{Vec2, Vec3};

use super::{
    material::{Grain, Material},
    noise::{Noise, Stone, ease},
};

/// Where the light that is painted into bumps comes from: the top left.
const LIGHT: Vec2 = Vec2::new(-0.6, -0.8);

fn mix(from: Vec3, to: Vec3, share: f32) -> Vec3 {
    from + (to - from) * share
}

impl Material {
    /// The colour at a point of a tile, from its top left.
    pub fn colour_at(&self, at: Vec2, variant: u32) -> Vec3 {
        let noise = Noise { seed: self.seed, variant };
        let speck = noise.other(10).value(at, 41, 41);
        let mottle = noise.other(20).rough(at, 4);
        let colour = match self.grain {
            Grain::Soil | Grain::Gravel => self.soil(noise, at, mottle) * (1.0 + 0.06 * speck),
            Grain::Grass => blades(self.colour, noise, at, mottle),
            Grain::Drift => {
                let ripple = noise.other(30).value(at, 4, 15);
                self.colour * (1.0 + 0.03 * mottle + 0.035 * ripple + 0.02 * speck)
            }
            Grain::Stones(count) => {
                let bend = Vec2::from([31, 32].map(|salt| noise.other(salt).value(at, 5, 5)));
                let Stone { shade, inset, offset } =
                    noise.stone(at + bend * (0.22 / count as f32), count);
                let bevel = offset.dot(LIGHT) * (0.45 - 0.3 * ease(0.0, 0.5, inset));
                let face =
                    self.colour * (0.88 + 0.22 * shade + bevel + 0.09 * mottle + 0.05 * speck);
                mix(self.accent, face, 0.15 + 0.85 * ease(0.0, 0.16, inset))
            }
            Grain::Bricks(columns, rows) => {
                let row = (at.y * rows as f32) as u32;
                let stagger = if columns != rows && row % 2 == 1 { 0.5 } else { 0.0 };
                let across = at.x * columns as f32 + stagger;
                let within =
                    Vec2::new(across - (across as u32) as f32, at.y * rows as f32 - row as f32);
                let inset = within.min(1.0 - within) / Vec2::new(columns as f32, rows as f32);
                let column = across as u32 % columns;
                let shade = noise.lot(column, row % rows, column == 0 && stagger > 0.0);
                let bevel = (within - 0.5).dot(LIGHT) * 0.12;
                let face =
                    self.colour * (0.9 + 0.18 * shade + bevel + 0.07 * mottle + 0.04 * speck);
                mix(self.accent, face, ease(0.0, 0.022, inset.min_element()))
            }
            Grain::Furrows => {
                let across = at.y * 4.0 - ((at.y * 4.0) as u32) as f32;
                let crop = ease(0.3, 0.2, (across - 0.5).abs() + 0.12 * noise.value(at, 17, 13));
                mix(self.colour * (1.0 + 0.1 * speck), blades(self.accent, noise, at, mottle), crop)
            }
        };
        if self.tufts == 0.0 {
            return colour;
        }
        let tuft = noise.other(40).rough(at, 5) + 0.25 * speck + (self.tufts - 0.5);
        mix(colour, blades(self.accent * 0.92, noise, at, mottle), 0.9 * ease(-0.15, 0.25, tuft))
    }

    fn soil(&self, noise: Noise, at: Vec2, mottle: f32) -> Vec3 {
        let (count, share, relief) =
            if self.grain == Grain::Gravel { (8, 0.5, 0.15) } else { (11, 0.14, 0.09) };
        let ground = self.colour * (1.0 + relief * mottle);
        let Stone { shade, offset, .. } = noise.stone(at, count);
        // The stones along the edges repeat in every tile, so fewer of them show.
        let size =
            ease(share, 0.0, shade) * (0.22 + 0.2 * ease(0.0, 0.2, at.min(1.0 - at).min_element()));
        let pebble = ease(0.0, 0.12, size - offset.length());
        let shadow = ease(0.0, 0.15, size - (offset + LIGHT * 0.15).length());
        let lit = mix(ground, self.accent, if self.tufts > 0.0 { 0.0 } else { 0.6 });
        mix(ground * (1.0 - 0.28 * shadow), lit * (1.12 + 0.7 * offset.dot(LIGHT)), pebble)
    }

    /// How ragged the outline of a mask is.
    pub fn raggedness(&self) -> f32 {
        if let Grain::Bricks(..) = self.grain { 0.12 } else { 1.0 }
    }
}

fn blades(colour: Vec3, noise: Noise, at: Vec2, mottle: f32) -> Vec3 {
    let blade = 0.6 * noise.other(50).value(at, 43, 15) + 0.4 * noise.other(51).value(at, 23, 29);
    let sunned = colour * Vec3::new(1.2, 1.08, 0.9);
    mix(colour, sunned, ease(-0.3, 0.9, mottle + 0.5 * blade))
        * (0.97 + 0.05 * mottle + 0.19 * blade)
}

/// How much of a layer with this mask shows at a point, and how much the shade at its rim leaves of
/// its colour. Along an edge both depend only on that edge's two corners, so neighbours agree.
pub(super) fn coverage(mask: u32, at: Vec2, seed: u32, raggedness: f32) -> (f32, f32) {
    let [se, sw, ne, nw] = [0, 1, 2, 3].map(|bit| (mask >> bit & 1) as f32);
    let across = Vec2::new(at.x + ease(0.0, 1.0, at.x), at.y + ease(0.0, 1.0, at.y)) / 2.0;
    let (north, south) = (nw + (ne - nw) * across.x, sw + (se - sw) * across.x);
    let weight = north + (south - north) * across.y;
    let noise = Noise { seed, variant: mask }.other(60);
    let fray = 0.2 * noise.rough(at, 4) + 0.07 * noise.value(at, 29, 23);
    let depth = weight + raggedness * fray * 4.0 * weight * (1.0 - weight);
    (ease(0.3, 0.36 + 0.09 * raggedness, depth), 0.72 + 0.28 * ease(0.32, 0.56, depth))
}
