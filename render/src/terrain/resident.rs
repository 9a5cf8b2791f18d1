//! A map on the device.

use bytemuck::{Pod, Zeroable};
use glam::Mat4;
use hashbrown::HashMap;
use levelwright_terrain::{
    Rect, Terrain,
    art::{Atlas, Encoding},
};
use wgpu::{
    BindingResource, BindingType, BufferUsages, TextureFormat, TextureSampleType, TextureUsages,
};

use super::{CHUNK, TerrainArt};
use crate::{Error, Gpu, LayerContext, TargetFormat};

/// How many tiles a quad spans, in each of the grids that follow each other in the index buffer.
const STRIDES: [u16; 6] = [1, 2, 4, 8, 16, CHUNK];
const USAGE: TextureUsages = TextureUsages::TEXTURE_BINDING.union(TextureUsages::COPY_DST);

/// `Map` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    pub view_from_grid: Mat4,
    pub anchor: [u32; 2],
    pub tiles: [u32; 2],
    pub cell: f32,
    pub textures: u32,
    pub blocks_across: u32,
    pub texels_per_tile: u32,
    pub has_normals: u32,
    pub has_roughness: u32,
    pub padding: [u32; 2],
}

pub struct Resident {
    /// Of integers, so that it can be neither filtered nor taken for sRGB.
    index: wgpu::Texture,
    corners: wgpu::Texture,
    uniforms: wgpu::Buffer,
    chunks: wgpu::Buffer,
    grid: wgpu::Buffer,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
    pipelines: HashMap<TargetFormat, wgpu::RenderPipeline>,
    format: Option<TargetFormat>,
    pub most_triangles: Option<u64>,
}

fn texture(
    gpu: &Gpu,
    size: [u32; 2],
    format: TextureFormat,
    levels: usize,
) -> Result<wgpu::Texture, Error> {
    let (side, limit) = (size[0].max(size[1]), gpu.device.limits().max_texture_dimension_2d);
    if side > limit {
        return Err(Error::TooLarge {
            what: "the side of a terrain's texture",
            size: side.into(),
            limit: limit.into(),
        });
    }
    Ok(gpu.texture(size, format, [levels as u32, 1], USAGE))
}

fn write<T: Pod>(
    gpu: &Gpu,
    texture: &wgpu::Texture,
    mip_level: u32,
    [x, y]: [u32; 2],
    width: u32,
    texels: &[T],
) {
    let origin = wgpu::Origin3d { x, y, z: 0 };
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() },
        bytemuck::cast_slice(texels),
        wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(width * size_of::<T>() as u32),
            ..Default::default()
        },
        wgpu::Extent3d { width, height: texels.len() as u32 / width, depth_or_array_layers: 1 },
    );
}

fn upload_atlas(gpu: &Gpu, atlas: &Atlas) -> Result<wgpu::Texture, Error> {
    let format = match atlas.encoding() {
        Encoding::Srgb => TextureFormat::Rgba8UnormSrgb,
        Encoding::Linear => TextureFormat::Rgba8Unorm,
    };
    let texture = texture(gpu, atlas.levels()[0].size(), format, atlas.levels().len())?;
    for (level, image) in (0..).zip(atlas.levels()) {
        write(gpu, &texture, level, [0, 0], image.size()[0], image.pixels());
    }
    Ok(texture)
}

impl Resident {
    /// Its index texture and corners are yet to be uploaded.
    pub fn new(
        gpu: &Gpu,
        terrain: &Terrain,
        art: &TerrainArt,
        chunks: usize,
    ) -> Result<Self, Error> {
        let [columns, rows] = terrain.layout().tiles;
        let index = texture(
            gpu,
            [columns * terrain.texels_per_tile() as u32, rows],
            TextureFormat::Rgba8Uint,
            1,
        )?;
        let corners = texture(gpu, [columns + 1, rows + 1], TextureFormat::Rg32Uint, 1)?;
        let color = upload_atlas(gpu, &art.color)?;
        let optional = |atlas: &Option<Atlas>| {
            atlas.as_ref().map_or(Ok(color.clone()), |atlas| upload_atlas(gpu, atlas))
        };
        let textures =
            [&index, &corners, &color, &optional(&art.normal)?, &optional(&art.roughness)?];
        let views = textures.map(|texture| texture.create_view(&Default::default()));
        let filter = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        });
        let uniforms = gpu.buffer(size_of::<Uniforms>() as u64, BufferUsages::UNIFORM)?;

        let uniform = BindingType::Buffer {
            ty: Default::default(),
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let sampled = views.iter().enumerate().map(|(at, view)| {
            let sample_type = if at < 2 { TextureSampleType::Uint } else { Default::default() };
            let kind = BindingType::Texture {
                sample_type,
                view_dimension: Default::default(),
                multisampled: false,
            };
            (kind, BindingResource::TextureView(view))
        });
        let bound = [
            (uniform, uniforms.as_entire_binding()),
            (
                BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
                BindingResource::Sampler(&sampler),
            ),
        ];
        let entries =
            (0..).zip(bound.into_iter().chain(sampled)).map(|(binding, (ty, resource))| {
                let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
                (
                    wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None },
                    wgpu::BindGroupEntry { binding, resource },
                )
            });
        let (kinds, entries): (Vec<_>, Vec<_>) = entries.unzip();
        let layout = gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &kinds,
        });
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });

        let triangles = STRIDES.into_iter().flat_map(|stride| {
            Rect::new(0..CHUNK / stride, 0..CHUNK / stride).spots().map(move |quad| {
                let [se, sw, ne, nw] =
                    quad.corners().map(|it| stride * (it.y * (CHUNK + 1) + it.x));
                [sw, se, ne, sw, ne, nw]
            })
        });
        Ok(Self {
            grid: gpu.buffer_of(&Vec::from_iter(triangles), BufferUsages::INDEX)?,
            chunks: gpu.buffer((chunks * size_of::<[u32; 2]>()) as u64, BufferUsages::VERTEX)?,
            pipelines: HashMap::new(),
            format: None,
            most_triangles: None,
            index,
            corners,
            uniforms,
            layout,
            group,
        })
    }

    /// Uploads these corners and the texels of their tiles, and returns how many of those there are.
    pub fn upload(&self, gpu: &Gpu, terrain: &Terrain, corners: Rect) -> u64 {
        let (tiles, per_tile, mut texels) =
            (terrain.tiles_at(corners), terrain.texels_per_tile() as u32, Vec::new());
        terrain.texels(tiles, &mut texels);
        let origin = [u32::from(tiles.min.x) * per_tile, tiles.min.y.into()];
        write(gpu, &self.index, 0, origin, tiles.columns().len() as u32 * per_tile, &texels);
        let (origin, values) = (
            [corners.min.x.into(), corners.min.y.into()],
            corners.spots().map(|spot| terrain.corner(spot)),
        );
        write(
            gpu,
            &self.corners,
            0,
            origin,
            corners.columns().len() as u32,
            &Vec::from_iter(values),
        );
        texels.len() as u64
    }

    pub fn begin_frame(
        &mut self,
        context: &LayerContext<'_>,
        uniforms: &Uniforms,
        chunks: &[[u32; 2]],
    ) {
        context.gpu.queue.write_buffer(&self.uniforms, 0, bytemuck::bytes_of(uniforms));
        context.gpu.queue.write_buffer(&self.chunks, 0, bytemuck::cast_slice(chunks));
        self.pipelines.entry(context.format).or_insert_with(|| pipeline(context, &self.layout));
        self.format = Some(context.format);
    }

    /// Returns the number of draw calls.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, chunks: u32) -> u32 {
        let Some(pipeline) = self.format.and_then(|format| self.pipelines.get(&format)) else {
            return 0;
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, &self.group, &[]);
        pass.set_index_buffer(self.grid.slice(..), wgpu::IndexFormat::Uint16);
        pass.set_vertex_buffer(0, self.chunks.slice(..));
        pass.draw_indexed(
            grid_within(self.most_triangles.map(|most| most / u64::from(chunks))),
            0,
            0..chunks,
        );
        1
    }
}

/// The indices of the finest grid that has no more triangles than this, or else of the coarsest.
fn grid_within(most_triangles: Option<u64>) -> std::ops::Range<u32> {
    let mut indices = 0..0;
    for triangles in STRIDES.map(|stride| 2 * u32::from(CHUNK / stride).pow(2)) {
        indices = indices.end..indices.end + 3 * triangles;
        if most_triangles.is_none_or(|most| u64::from(triangles) <= most) {
            break;
        }
    }
    indices
}

fn pipeline(context: &LayerContext<'_>, own: &wgpu::BindGroupLayout) -> wgpu::RenderPipeline {
    let source = format!("const CHUNK = {CHUNK}u;\n{}", include_str!("terrain.wgsl"));
    let (device, module) = (&context.gpu.device, &context.shader(&source));
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(context.frame_layout), Some(own)],
        ..Default::default()
    });
    let chunks = wgpu::VertexBufferLayout {
        array_stride: size_of::<[u32; 2]>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Uint32x2],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(chunks)],
        },
        primitive: Default::default(),
        depth_stencil: Some(context.format.depth_state()),
        multisample: context.format.multisample_state(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(context.format.color.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
