use alloc::{string::String, vec, vec::Vec};

use glam::{Vec2, Vec4};

use super::{Encoding, Image, Sheet, image::Codec};
use crate::{Error, Pattern, Settings};

/// Every texture's [`Sheet`] in one image, by rows. So block `2t` holds the masks of texture `t`, and
/// block `2t + 1` its solid tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atlas {
    levels: Vec<Image>,
    encoding: Encoding,
    cell: u32,
    textures: u32,
}

impl Atlas {
    /// Generated art for a palette; see [`Sheet::generated`].
    pub fn generated(textures: &[String], cell: u32) -> Result<Self, Error> {
        let sheets = textures.iter().map(|id| Sheet::generated(id, cell));
        Self::new(&sheets.collect::<Result<Vec<_>, _>>()?, Encoding::Srgb)
    }

    /// Packs sheets of one size, in the palette's order.
    pub fn new(sheets: &[Sheet], encoding: Encoding) -> Result<Self, Error> {
        if !(1..=Settings::MOST_TEXTURES).contains(&sheets.len()) {
            return Err(Error::Palette(sheets.len()));
        }
        let ([width, height], textures) = (sheets[0].0.size(), sheets.len() as u32);
        if sheets.iter().any(|sheet| sheet.0.size() != [width, height]) {
            return Err(Error::Image("the sheets of an atlas must be of one size".into()));
        }
        let columns = (textures / 2).max(1).isqrt().min(4).max(textures.div_ceil(8).min(8));
        let size = [columns * width, textures.div_ceil(columns) * height];
        let whole = Image::from_rows(size, |y, row| {
            for texture in (0..columns).map(|column| y / height * columns + column) {
                let Sheet(sheet) = &sheets[texture.min(textures - 1) as usize];
                row.extend_from_slice(
                    &sheet.pixels()[(y % height * width) as usize..][..width as usize],
                );
            }
        });
        let (cell, codec, mut levels) = (height / 4, Codec::new(encoding), vec![whole]);
        for level in 0..cell.ilog2() as usize {
            let above = &levels[level];
            levels.push(Image::from_fn(above.size().map(|side| side / 2), |x, y| {
                codec.mean((0..4).map(|at| codec.decode(above.get(2 * x + at % 2, 2 * y + at / 2))))
            }));
        }
        Ok(Self { levels, encoding, cell, textures })
    }

    /// The whole image, and then each mip level down to one texel a cell.
    pub fn levels(&self) -> &[Image] {
        &self.levels
    }

    /// How its bytes stand for values.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The side of a cell in texels.
    pub fn cell(&self) -> u32 {
        self.cell
    }

    /// How many textures it holds. A pattern beyond them is drawn with the last.
    pub fn textures(&self) -> u32 {
        self.textures
    }

    /// How many blocks lie side by side.
    pub fn blocks_across(&self) -> u32 {
        self.levels[0].size()[0] / (4 * self.cell)
    }

    /// Samples a pattern at a mip level, at points of the tile from its top left.
    #[inline]
    pub(super) fn sampler<'a>(
        &'a self,
        codec: &'a Codec,
        pattern: Pattern,
        level: usize,
    ) -> impl Fn(Vec2) -> Vec4 + 'a {
        let (block, number) = (u32::from(pattern.block), u32::from(pattern.cell));
        let block = (block / 2).min(self.textures - 1) * 2 + block % 2;
        let (image, side, across) = (&self.levels[level], self.cell >> level, self.blocks_across());
        let (left, top) =
            ((block % across * 4 + number % 4) * side, (block / across * 4 + number / 4) * side);
        move |at| codec.bilinear(at * (side - 1) as f32, |x, y| image.get(left + x, top + y))
    }
}
