//! What stays on the device from frame to frame, for as long as its owner keeps it.

use std::{
    ops::Range,
    sync::{Arc, Weak},
};

use hashbrown::HashMap;
use wgpu::BufferUsages;

use super::Gpu;
use crate::{Error, Image, Sampler, Shape, Texture, Wrap, frame::Source};

/// A shape or its hull, with the indices and skins repeated so that one call draws a crowd.
#[derive(Clone)]
pub(super) struct Geometry {
    pub at_rest: wgpu::Buffer,
    pub skins: wgpu::Buffer,
    /// By part, and then by copy.
    pub indices: wgpu::Buffer,
    pub vertex_count: u32,
    spans: Arc<[Range<u32>]>,
    capacity: u32,
}

impl Geometry {
    fn new(gpu: &Gpu, shape: &Shape, source: Source, capacity: u32) -> Result<Self, Error> {
        let (at_rest, skins, indices, spans): (_, _, _, Arc<[_]>) = match source {
            Source::Body => {
                let spans = shape.spans.iter().map(|span| span.indices.clone()).collect();
                (
                    gpu.buffer_of(&shape.body_at_rest(), BufferUsages::VERTEX)?,
                    &shape.skins,
                    &shape.indices,
                    spans,
                )
            }
            Source::Hull { with_uvs } => {
                let hull = shape.hull(with_uvs);
                let at_rest = gpu.buffer_of(&hull.at_rest(shape), BufferUsages::VERTEX)?;
                (at_rest, &hull.skins, &hull.indices, hull.spans.as_slice().into())
            }
        };
        let bytes = size_of_val(&indices[..]).max(size_of_val(&skins[..]));
        gpu.check_buffer(bytes as u64 * u64::from(capacity))?;
        let vertex_count = skins.len() as u32;
        let mut repeated = Vec::with_capacity(indices.len() * capacity as usize);
        for (span, copy) in
            spans.iter().flat_map(|span| (0..capacity).map(move |copy| (span, copy)))
        {
            let own = &indices[span.start as usize..span.end as usize];
            repeated.extend(own.iter().map(|index| index + copy * vertex_count));
        }
        Ok(Self {
            at_rest,
            skins: gpu.buffer_of(&skins.repeat(capacity as usize), BufferUsages::VERTEX)?,
            indices: gpu.buffer_of(&repeated, BufferUsages::INDEX)?,
            vertex_count,
            spans,
            capacity,
        })
    }

    /// The indices of one part of some copies.
    pub fn range(&self, part: usize, copies: Range<u32>) -> Range<u32> {
        let span = &self.spans[part];
        let at = |copy: u32| span.start * self.capacity + copy * (span.end - span.start);
        at(copies.start)..at(copies.end)
    }
}

type Bindings = HashMap<Sampler, wgpu::BindGroup>;

/// Keyed by address. Each entry's weak pointer keeps that address from being reused.
#[derive(Default)]
pub(super) struct Uploads {
    geometries: HashMap<(usize, Source), (Weak<Shape>, Geometry)>,
    images: HashMap<usize, (Weak<Image>, wgpu::TextureView, Bindings)>,
    /// How many have been made since this was last reset.
    pub count: u32,
}

impl Uploads {
    /// Frees what nobody can draw any more.
    pub fn sweep(&mut self) {
        self.geometries.retain(|_, (owner, _)| owner.strong_count() > 0);
        self.images.retain(|_, (owner, ..)| owner.strong_count() > 0);
    }

    /// With room for at least this many deformed `copies`.
    pub fn geometry(
        &mut self,
        gpu: &Gpu,
        shape: &Arc<Shape>,
        source: Source,
        copies: u32,
    ) -> Result<Geometry, Error> {
        let key = (Arc::as_ptr(shape).addr(), source);
        let capacity = match self.geometries.get(&key) {
            Some((_, known)) if known.capacity >= copies => return Ok(known.clone()),
            Some((_, known)) => copies.max(known.capacity + known.capacity / 2),
            None => copies,
        };
        let geometry = Geometry::new(gpu, shape, source, capacity)?;
        self.geometries.insert(key, (Arc::downgrade(shape), geometry.clone()));
        self.count += 1;
        Ok(geometry)
    }

    pub fn texture(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        texture: &Texture,
    ) -> wgpu::BindGroup {
        let (_, view, groups) =
            self.images.entry(Arc::as_ptr(&texture.image).addr()).or_insert_with(|| {
                self.count += 1;
                (Arc::downgrade(&texture.image), upload(gpu, &texture.image), HashMap::new())
            });
        groups
            .entry(texture.sampler)
            .or_insert_with(|| bind(gpu, layout, view, texture.sampler))
            .clone()
    }
}

/// With its mip levels, less those that are too large for the device.
fn upload(gpu: &Gpu, image: &Image) -> wgpu::TextureView {
    let halves = Vec::from_iter(std::iter::successors(image.halved(), Image::halved));
    let limit = gpu.device.limits().max_texture_dimension_2d;
    let levels = [image].into_iter().chain(&halves);
    let levels =
        Vec::from_iter(levels.filter(|level| level.size().iter().all(|&side| side <= limit)));
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let texture = gpu.texture(levels[0].size(), format, [levels.len() as u32, 1], usage);
    for (mip_level, level) in (0..).zip(levels) {
        let [width, height] = level.size();
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            level.rgba().as_flattened(),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
    texture.create_view(&Default::default())
}

/// A group for the slots that a shader does not read.
pub(super) fn blank(gpu: &Gpu, layout: &wgpu::BindGroupLayout) -> wgpu::BindGroup {
    let texture = gpu.texture(
        [1, 1],
        wgpu::TextureFormat::Rgba8Unorm,
        [1, 1],
        wgpu::TextureUsages::TEXTURE_BINDING,
    );
    bind(gpu, layout, &texture.create_view(&Default::default()), Sampler::default())
}

fn bind(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    view: &wgpu::TextureView,
    sampler: Sampler,
) -> wgpu::BindGroup {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let filter =
        if sampler.is_nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        lod_max_clamp: if sampler.skips_mipmaps { 0.0 } else { 32.0 },
        ..Default::default()
    });
    let entries = [
        wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(view) },
        wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&sampler) },
    ];
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}
