//! What is drawn into, and reading it back.

use std::sync::mpsc;

use wgpu::{TextureFormat, TextureUsages};

use super::{Gpu, gpu::failed};
use crate::{Error, Window, linear_from_srgb};

/// A texture of the caller's to draw into. It has one sample, and the view's size.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// A view of it.
    pub view: &'a wgpu::TextureView,
    /// The view's format. An sRGB or floating-point one is given linear colours, and any other
    /// colours that are encoded already.
    pub format: TextureFormat,
}

/// The attachments of a frame's pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetFormat {
    /// Of the colour attachment.
    pub color: TextureFormat,
    /// Samples in each pixel.
    pub samples: u32,
    /// Whether this is the id pass.
    pub is_ids: bool,
}

impl TargetFormat {
    /// Of the depth attachment, which is cleared to 0. Nearer is greater.
    pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

    /// The depth state of a solid surface.
    pub fn depth_state(self) -> wgpu::DepthStencilState {
        wgpu::DepthStencilState {
            format: Self::DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }
    }

    /// The multisample state of any pipeline.
    pub fn multisample_state(self) -> wgpu::MultisampleState {
        wgpu::MultisampleState { count: self.samples, ..Default::default() }
    }

    pub(super) fn needs_encoding(self) -> bool {
        use TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        let is_float = matches!(self.color, Rgba16Float | Rgba32Float | Rg11b10Ufloat);
        !(self.is_ids || self.color.has_srgb_suffix() || is_float)
    }

    /// Multiplied by its alpha, as blending leaves every other pixel.
    fn clear_color(self, background: [u8; 4]) -> wgpu::Color {
        let [r, g, b, a] = match () {
            () if self.is_ids => [0.0; 4],
            () if self.needs_encoding() => background.map(|byte| f64::from(byte) / 255.0),
            () => linear_from_srgb(background).as_dvec4().to_array(),
        };
        wgpu::Color { r: r * a, g: g * a, b: b * a, a }
    }
}

const USAGE: TextureUsages =
    TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::COPY_SRC).union(TextureUsages::COPY_DST);

/// The colours and depths that a frame left on the device, for others to be drawn into.
#[derive(Debug)]
pub struct Backdrop {
    pub(super) key: (TargetFormat, [u32; 2]),
    textures: [wgpu::Texture; 2],
}

/// What a pass draws into.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Background([u8; 4]),
    Backdrop(&'a Backdrop),
}

fn copy(encoder: &mut wgpu::CommandEncoder, from: [&wgpu::Texture; 2], to: [&wgpu::Texture; 2]) {
    for (from, to) in from.into_iter().zip(to) {
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
    }
}

/// The depth buffer and, with several samples, their colours.
pub(super) struct Attachments {
    pub key: (TargetFormat, [u32; 2]),
    depth: wgpu::TextureView,
    samples: Option<wgpu::TextureView>,
}

impl Attachments {
    pub fn new(gpu: &Gpu, format: TargetFormat, size: [u32; 2]) -> Self {
        let make = |kind| {
            gpu.texture(size, kind, [1, format.samples], USAGE).create_view(&Default::default())
        };
        let samples = (format.samples > 1).then(|| make(format.color));
        Self { key: (format, size), depth: make(TargetFormat::DEPTH), samples }
    }

    fn textures<'a>(&'a self, target: &'a wgpu::TextureView) -> [&'a wgpu::Texture; 2] {
        [self.samples.as_ref().unwrap_or(target).texture(), self.depth.texture()]
    }

    /// A copy of what the latest pass drew.
    pub fn keep(&self, gpu: &Gpu, target: &wgpu::TextureView) -> Backdrop {
        let ((format, size), own) = (self.key, self.textures(target));
        let textures = own.map(|own| gpu.texture(size, own.format(), [1, format.samples], USAGE));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        copy(&mut encoder, own, textures.each_ref());
        gpu.queue.submit([encoder.finish()]);
        Backdrop { key: self.key, textures }
    }

    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        start: Start<'_>,
    ) -> wgpu::RenderPass<'a> {
        let (color, depth) = match start {
            Start::Background(color) => {
                (wgpu::LoadOp::Clear(self.key.0.clear_color(color)), wgpu::LoadOp::Clear(0.0))
            }
            Start::Backdrop(backdrop) => {
                copy(encoder, backdrop.textures.each_ref(), self.textures(target));
                (wgpu::LoadOp::Load, wgpu::LoadOp::Load)
            }
        };
        // Not discarded: wgpu would then clear them once more.
        let store = wgpu::StoreOp::Store;
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: self.samples.as_ref().unwrap_or(target),
                depth_slice: None,
                resolve_target: self.samples.as_ref().map(|_| target),
                ops: wgpu::Operations { load: color, store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load: depth, store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

/// A target of our own, with a buffer to read it through.
#[derive(Clone)]
pub(super) struct Canvas {
    pub size: [u32; 2],
    pub view: wgpu::TextureView,
    buffer: wgpu::Buffer,
}

impl Canvas {
    pub const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self, Error> {
        let buffer = gpu.buffer(
            u64::from(Self::stride(size)) * u64::from(size[1]),
            wgpu::BufferUsages::MAP_READ,
        )?;
        let view = gpu.texture(size, Self::FORMAT, [1, 1], USAGE).create_view(&Default::default());
        Ok(Self { size, view, buffer })
    }

    fn stride([width, _]: [u32; 2]) -> u32 {
        (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    /// Waits for the device, and gives the pixels of `window` by rows from the top.
    pub fn read(&self, gpu: &Gpu, window: Window) -> Result<Vec<[u8; 4]>, Error> {
        let (texture, stride) = (self.view.texture(), Self::stride(window.size));
        let Window { at: [x, y], size: [width, height] } = window;
        let origin = wgpu::Origin3d { x, y, z: 0 };
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout };
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
            destination,
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
        gpu.queue.submit([encoder.finish()]);
        let (sender, mapped) = mpsc::channel();
        self.buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
        mapped.recv().map_err(failed)?.map_err(failed)?;
        let (mut pixels, end) =
            (Vec::with_capacity(window.area()), u64::from(stride) * u64::from(height));
        for row in self.buffer.get_mapped_range(..end).map_err(failed)?.chunks(stride as usize) {
            pixels.extend_from_slice(&row.as_chunks().0[..width as usize]);
        }
        self.buffer.unmap();
        Ok(pixels)
    }
}
