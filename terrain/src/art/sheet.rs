use alloc::format;

use glam::{Vec2, Vec4};

use super::{Encoding, Image, generate::coverage, image::Codec, material::Material};
use crate::Error;

/// One texture's tiles in Warcraft's extended layout: four by four masks, and to their right four by
/// four variations of the whole tile. Masks 0 and 15 are whole tiles too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sheet(pub(super) Image);

/// The cell's number, whether it is a solid one, and where the texel lies in its tile.
fn place(x: u32, y: u32, cell: u32) -> (u32, bool, Vec2) {
    let within = Vec2::new((x % cell) as f32, (y % cell) as f32) / (cell - 1) as f32;
    (y / cell * 4 + x / cell % 4, x / cell >= 4, within)
}

/// Where a cell of the masks is cut out, its alpha and how much of its colour is left.
fn cut(number: u32, within: Vec2, seed: u32, raggedness: f32) -> (f32, f32) {
    if matches!(number, 0 | 15) { (1.0, 1.0) } else { coverage(number, within, seed, raggedness) }
}

fn bytes(colour: Vec4) -> [u8; 4] {
    (colour * 255.0 + 0.5).to_array().map(|part| part as u8)
}

impl Sheet {
    /// The side of a cell in Warcraft's own art.
    pub const CELL: u32 = 64;

    /// A cell's side must be a power of two from 8 to 256, so that no mip level mixes two cells.
    fn size(cell: u32) -> Result<[u32; 2], Error> {
        if cell.is_power_of_two() && (8..=256).contains(&cell) {
            return Ok([8 * cell, 4 * cell]);
        }
        Err(Error::Image(format!("a cell has 8, 16, 32, 64, 128 or 256 pixels a side, not {cell}")))
    }

    /// Art for a texture, by what its id suggests: a word such as `grass`, `dark_rock` or `snow`, or
    /// a Warcraft id such as `Lgrs`. The same id always gives the same.
    pub fn generated(id: &str, cell: u32) -> Result<Self, Error> {
        let (material, size) = (Material::of(id), Self::size(cell)?);
        let solids = Image::from_fn([size[1]; 2], |x, y| {
            let (number, _, within) = place(x, y, cell);
            bytes(material.colour_at(within, number).extend(1.0))
        });
        Ok(Self(Image::from_fn(size, |x, y| {
            let (number, is_solid, within) = place(x, y, cell);
            let (alpha, shade) = cut(
                if is_solid { 0 } else { number },
                within,
                material.seed,
                material.raggedness(),
            );
            let solid = solids.get(x % size[1], y);
            bytes((Vec4::from_array(solid.map(f32::from)) * (shade / 255.0)).with_w(alpha))
        })))
    }

    /// One value all over, as for a texture that has no normals of its own.
    pub fn plain(pixel: [u8; 4], cell: u32) -> Result<Self, Error> {
        Ok(Self(Image::from_fn(Self::size(cell)?, |_, _| pixel)))
    }

    /// From an image in Warcraft's layout, square or extended, at any scale.
    pub fn from_layout(image: &Image, cell: u32, encoding: Encoding) -> Result<Self, Error> {
        let ([width, height], codec) = (image.size(), Codec::new(encoding));
        if !height.is_multiple_of(4) || (width != height && width != 2 * height) {
            return Err(Error::Image(format!(
                "Warcraft's layout is four cells high and four or eight wide, which {width}x{height} pixels are not"
            )));
        }
        let own = height / 4;
        Ok(Self(Image::from_fn(Self::size(cell)?, |x, y| {
            let (column, row) = match place(x, y, cell) {
                (0, true, _) if width == height => (0, 0),
                (_, true, _) if width == height => (3, 3),
                _ => (x / cell, y / cell),
            };
            let pixel = |x: u32, y: u32| {
                let (x, y) = (x.min(own - 1), y.min(own - 1));
                // Filtering blends in the colour of a hole, which painting tools leave black.
                match (image.get(column * own + x, row * own + y), image.get(x, y)) {
                    ([.., 0], [red, green, blue, _]) => [red, green, blue, 0],
                    (shown, _) => shown,
                }
            };
            if own == cell {
                return pixel(x % cell, y % cell);
            }
            let scale = (own - 1) as f32;
            resampled(
                &codec,
                place(x, y, cell).2 * scale,
                Vec2::splat(scale / (cell - 1) as f32),
                |at| codec.bilinear(at.max(Vec2::ZERO), pixel),
            )
        })))
    }

    /// From a plain texture that tiles, repeated once per tile. The masks are cut from it.
    pub fn from_tiling(image: &Image, cell: u32, encoding: Encoding) -> Result<Self, Error> {
        let (sheet, [width, height], codec) =
            (Self::size(cell)?, image.size(), Codec::new(encoding));
        let size = Vec2::new(width as f32, height as f32);
        let whole = Image::from_fn([cell; 2], |x, y| {
            // The last texel repeats the first, since both lie on an edge.
            let at = place(x % (cell - 1), y % (cell - 1), cell).2 * size + (size - 0.5);
            resampled(&codec, at, size / (cell - 1) as f32, |at| {
                codec.bilinear(at, |x, y| image.get(x % width, y % height))
            })
        });
        Ok(Self(Image::from_fn(sheet, |x, y| {
            let (number, is_solid, within) = place(x, y, cell);
            let [red, green, blue, _] = whole.get(x % cell, y % cell);
            let (alpha, _) = cut(if is_solid { 0 } else { number }, within, 0, 1.0);
            [red, green, blue, (alpha * 255.0 + 0.5) as u8]
        })))
    }

    /// Eight cells wide and four high.
    pub fn image(&self) -> &Image {
        &self.0
    }
}

/// The mean of the samples over a texel that is `span` pixels of its source wide and high.
fn resampled(codec: &Codec, middle: Vec2, span: Vec2, sample: impl Fn(Vec2) -> Vec4) -> [u8; 4] {
    let count = (span.max_element() as u32).clamp(1, 16);
    let offset = |at: u32| (at as f32 + 0.5) / count as f32 - 0.5;
    codec.mean(
        (0..count * count)
            .map(|at| sample(middle + span * Vec2::new(offset(at % count), offset(at / count)))),
    )
}
