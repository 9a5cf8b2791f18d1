//! PNG files.

use std::{io, path::Path};

use levelwright_terrain::art::Image;
use png::{BitDepth, ColorType, Transformations};

use crate::{Confinement, ReadError, disk};

/// A picture with 16 bits for each of red, green, blue and alpha, by rows from the top.
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u16; 4]>,
}

impl Picture {
    /// The most pixels that are read.
    pub const MOST_PIXELS: u64 = 1 << 27;

    /// Reads a PNG file of any kind.
    pub fn read(path: &Path, confinement: &Confinement) -> Result<Self, ReadError> {
        let bytes = disk::read_whole(&confinement.admit_input(path)?);
        bytes.and_then(|bytes| Self::decode(&bytes)).map_err(ReadError::at(path))
    }

    fn decode(bytes: &[u8]) -> io::Result<Self> {
        let mut decoder = png::Decoder::new(io::Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let size: [u32; 2] = reader.info().size().into();
        if size.iter().any(|&side| side > Image::MOST_PIXELS)
            || u64::from(size[0] * size[1]) > Self::MOST_PIXELS
        {
            return Err(io::Error::other(
                "a picture may have 16384 pixels a side, and 134 million in all",
            ));
        }
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader.next_frame(&mut samples)?;
        let width = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
        let channels =
            if frame.color_type == ColorType::GrayscaleAlpha { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
        let pixels = samples.chunks(width * frame.color_type.samples()).map(|pixel| {
            channels
                .map(|at| u16::from_be_bytes([pixel[at * width], pixel[at * width + width - 1]]))
        });
        Ok(Self { size, pixels: pixels.collect() })
    }

    /// With 8 bits a channel.
    pub fn to_image(&self) -> Image {
        let pixels = self.pixels.iter().map(|pixel| pixel.map(|part| (part >> 8) as u8));
        Image::new(self.size, pixels.collect()).expect("its size was checked")
    }

    /// Its brightness from 0 to 1 at a place from (0, 0), the middle of the bottom left pixel, to
    /// (1, 1), that of the top right.
    pub fn brightness(&self, at: glam::DVec2) -> f64 {
        let [right, bottom] = self.size.map(|side| side - 1);
        let (x, y) = (at.x * f64::from(right), (1.0 - at.y) * f64::from(bottom));
        let pixel = |x: u32, y: u32| {
            let [colours @ .., _] =
                self.pixels[(y.min(bottom) * self.size[0] + x.min(right)) as usize];
            colours.map(f64::from).iter().sum::<f64>() / (3.0 * f64::from(u16::MAX))
        };
        let row = |y| pixel(x as u32, y) * (1.0 - x.fract()) + pixel(x as u32 + 1, y) * x.fract();
        row(y as u32) * (1.0 - y.fract()) + row(y as u32 + 1) * y.fract()
    }

    /// The bytes of a PNG file of RGBA8 pixels, which fill `size`, with no word on their colour space.
    pub fn encode(size: [u32; 2], pixels: &[[u8; 4]]) -> io::Result<Vec<u8>> {
        encode(size, ColorType::Rgba, BitDepth::Eight, pixels.as_flattened())
    }

    /// The same for 16-bit grey.
    pub fn encode_grey(size: [u32; 2], pixels: impl Iterator<Item = u16>) -> io::Result<Vec<u8>> {
        encode(
            size,
            ColorType::Grayscale,
            BitDepth::Sixteen,
            &Vec::from_iter(pixels.flat_map(u16::to_be_bytes)),
        )
    }
}

fn encode(
    [width, height]: [u32; 2],
    colour: ColorType,
    depth: BitDepth,
    samples: &[u8],
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(bytes)
}
