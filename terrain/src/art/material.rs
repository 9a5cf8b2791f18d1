//! Guesses what a texture is from its id: a word such as `grass`, or a Warcraft id such as `Lgrs`,
//! whose first letter is its tileset.

use glam::Vec3;

use crate::variation::hash;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grain {
    Soil,
    /// Soil with more and larger pebbles.
    Gravel,
    Grass,
    /// Fine, with ripples.
    Drift,
    /// So many stones across a tile.
    Stones(u32),
    /// So many bricks across and down a tile. Unless they are square, rows are staggered.
    Bricks(u32, u32),
    Furrows,
}

#[derive(Clone, Copy)]
pub(super) struct Material {
    pub grain: Grain,
    /// As stored, from 0 to 1.
    pub colour: Vec3,
    /// Of joints, tufts or pebbles.
    pub accent: Vec3,
    /// The share of soil or drift that tufts of the accent cover.
    pub tufts: f32,
    pub seed: u32,
}

/// Stand for the tileset's own soil and grass.
const SOIL: u32 = u32::MAX;
const GRASS: u32 = u32::MAX - 1;

/// Names, grain, colour, brightness, accent and tufts.
#[rustfmt::skip]
const KINDS: [(&str, Grain, u32, f32, u32, f32); 31] = [
    ("Dgrs Ggrs",                          Grain::Stones(5),    0x6d6c6e, 1.0,  0x2b2a2c, 0.0),
    ("Osmb",                               Grain::Gravel,       SOIL,     0.85, SOIL,     0.0),
    ("Olgb Ofst Ofsl",                     Grain::Stones(3),    SOIL,     1.05, 0x3a2018, 0.0),
    ("drt dirt soil earth",                Grain::Soil,         SOIL,     1.0,  SOIL,     0.0),
    ("dro drd dtr mud",                    Grain::Gravel,       SOIL,     0.84, SOIL,     0.0),
    ("drr gravel pebble",                  Grain::Gravel,       SOIL,     0.93, 0x9a958c, 0.0),
    ("drg",                                Grain::Soil,         SOIL,     0.96, GRASS,    0.45),
    ("grs gsb grr grass lawn meadow",      Grain::Grass,        GRASS,    1.0,  GRASS,    0.0),
    ("grd grt hdg moss forest",            Grain::Grass,        GRASS,    0.74, GRASS,    0.0),
    ("vin vine swamp",                     Grain::Gravel,       0x3b3a26, 1.0,  GRASS,    0.6),
    ("lvd lvg leaf leaves",                Grain::Gravel,       0x5d5a2c, 1.0,  0x8a7a30, 0.5),
    ("rok rck flr rock stone cliff",       Grain::Stones(4),    0x8b867c, 1.0,  0x3f3a33, 0.0),
    ("dkr",                                Grain::Stones(4),    0x403b3c, 1.0,  0x181516, 0.0),
    ("rds",                                Grain::Stones(5),    0x7d4636, 1.0,  0x2d1a16, 0.0),
    ("cbp rtl til cobble road path",       Grain::Stones(6),    0x9c9484, 1.0,  0x4a4338, 0.0),
    ("stp fst fsl",                        Grain::Stones(3),    0x8f8a80, 1.0,  0x4a4338, 0.0),
    ("lvc",                                Grain::Stones(4),    0x35282a, 1.0,  0xf06a14, 0.0),
    ("lav lava",                           Grain::Drift,        0xe8600f, 1.0,  0x6e1a0c, 0.35),
    ("dsr san sand desert beach",          Grain::Drift,        0xd2b77f, 1.0,  0xd2b77f, 0.0),
    ("dsd",                                Grain::Drift,        0xb08d58, 1.0,  0xb08d58, 0.0),
    ("snw snow",                           Grain::Drift,        0xe4ebf2, 1.0,  0xe4ebf2, 0.0),
    ("sng snr",                            Grain::Drift,        0xd5dee6, 1.0,  0x66756a, 0.35),
    ("ice",                                Grain::Stones(3),    0x9fc8dc, 1.0,  0xe0f0f8, 0.0),
    ("dki",                                Grain::Stones(3),    0x47738f, 1.0,  0x8fb8cc, 0.0),
    ("pos aby poison void",                Grain::Drift,        0x27322a, 1.0,  0x4f7a2c, 0.25),
    ("crp crop field farm",                Grain::Furrows,      SOIL,     0.8,  GRASS,    0.0),
    ("btl brk smb bks tbk rbk brick",      Grain::Bricks(4, 8), 0x94765f, 1.0,  0x463b32, 0.0),
    ("lgb bkl",                            Grain::Bricks(2, 4), 0x8a8272, 1.0,  0x403a32, 0.0),
    ("sqd sqt tile paving floor",          Grain::Bricks(3, 3), 0x97938a, 1.0,  0x48453f, 0.0),
    ("blm bkb bsq dkt",                    Grain::Bricks(2, 2), 0x41444d, 1.0,  0x1c1d22, 0.0),
    ("wmb marble",                         Grain::Bricks(2, 2), 0xd6d3ca, 1.0,  0x8c887e, 0.0),
];

/// The soil and grass of Warcraft's tilesets.
fn climate(tileset: Option<u8>) -> (u32, u32) {
    match tileset {
        Some(b'A') => (0x6b5a3e, 0x3f7a3c),
        Some(b'B') => (0xb08850, 0x8f9440),
        Some(b'C') => (0x54503f, 0x3f6b4c),
        Some(b'D' | b'G') => (0x594b40, 0x4f5f45),
        Some(b'F' | b'Q') => (0x8c6a40, 0x8f8a32),
        Some(b'I' | b'N') => (0x5b5f66, 0x4c6f60),
        Some(b'K' | b'O') => (0x8f4e32, 0x6f6a34),
        Some(b'W') => (0x776a5c, 0x55704f),
        Some(b'Z') => (0x9a8658, 0x4a8a3e),
        _ => (0x8d7148, 0x568a34),
    }
}

impl Material {
    pub fn of(id: &str) -> Self {
        let seed = id.bytes().fold(0, |seed, byte| hash(byte.into(), seed));
        let (lower, bytes) = (id.to_ascii_lowercase(), id.as_bytes());
        let find =
            |is_it: &dyn Fn(&str) -> bool| KINDS.iter().find(|kind| kind.0.split(' ').any(is_it));
        let in_tileset = (bytes.len() == 4 && bytes[0].is_ascii_uppercase())
            .then(|| find(&|name| name == id || name.as_bytes() == &bytes[1..]))
            .flatten();
        let kind = in_tileset
            .or_else(|| find(&|name| name == lower || name.len() > 3 && lower.contains(name)));
        let (soil, grass) = climate(in_tileset.map(|_| bytes[0]));
        let rgb = |colour: u32| {
            let [_, red, green, blue] = match colour {
                SOIL => soil,
                GRASS => grass,
                own => own,
            }
            .to_be_bytes()
            .map(f32::from);
            Vec3::new(red, green, blue) / 255.0
        };
        // An unknown texture gets an earthy colour of its own.
        let own = 0x585840 + (seed & 0x3f3f3f);
        let &(_, grain, colour, brightness, accent, tufts) =
            kind.unwrap_or(&("", Grain::Soil, 0, 1.0, 0, 0.0));
        let [colour, accent] = if kind.is_some() { [colour, accent] } else { [own; 2] };
        Self { grain, colour: rgb(colour) * brightness, accent: rgb(accent), tufts, seed }
    }
}
