//! Pipelines, each made on first use.

use hashbrown::HashMap;
use wgpu::{BlendComponent, BlendFactor, BlendState, VertexStepMode};

use super::{Gpu, TargetFormat, shader};
use crate::{
    Blend, Cull, DepthTest, Error, Topology,
    frame::{Features, State},
    shape::{BodyVertex, HullVertex, SkinVertex},
};

/// Past this many, all are dropped, so that a session of editing shaders does not fill memory.
const MOST_PIPELINES: usize = 512;

pub(super) struct Pipelines {
    pub frame_layout: wgpu::BindGroupLayout,
    pub draw_layout: wgpu::BindGroupLayout,
    pub texture_layout: wgpu::BindGroupLayout,
    layout: wgpu::PipelineLayout,
    made: HashMap<(TargetFormat, State), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(Gpu { device, .. }: &Gpu) -> Self {
        let group = |kinds: &[wgpu::BindingType]| {
            let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            };
            let entries = Vec::from_iter((0..).zip(kinds).map(entry));
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let [frame_layout, draw_layout] = [false, true].map(|has_dynamic_offset| {
            let ty = wgpu::BufferBindingType::Uniform;
            group(&[wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }])
        });
        let texture_layout = group(&[
            wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable: true },
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            },
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        ]);
        let groups = [&frame_layout, &draw_layout, &texture_layout, &texture_layout].map(Some);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        });
        Self { frame_layout, draw_layout, texture_layout, layout, made: HashMap::new() }
    }

    pub fn get(
        &mut self,
        gpu: &Gpu,
        format: TargetFormat,
        state: &State,
    ) -> Result<wgpu::RenderPipeline, Error> {
        let key = (format, state.clone());
        if let Some(known) = self.made.get(&key) {
            return Ok(known.clone());
        }
        let pipeline =
            gpu.guarded(|| self.make(gpu, format, state)).map_err(|error| match error {
                Error::Device(message) if state.shader.is_some() => Error::Shader(message),
                other => other,
            })?;
        if state.shader.is_some()
            && !state.features.intersects(Features::DISPLACE | Features::SHADE | Features::ID)
        {
            return Err(Error::Shader("it defines neither `displace` nor `shade`".into()));
        }
        if self.made.len() >= MOST_PIPELINES {
            self.made.clear();
        }
        self.made.insert(key, pipeline.clone());
        Ok(pipeline)
    }

    fn make(
        &self,
        gpu: &Gpu,
        format: TargetFormat,
        state: &State,
    ) -> Result<wgpu::RenderPipeline, Error> {
        let own = state.shader.as_deref().unwrap_or_default();
        let module = &shader::compile(gpu, shader::mesh(format, state.features, own));
        shader::check(module)?;
        let streams = streams(state.features);
        let buffers = streams.each_ref().map(|(stride, step_mode, attributes)| {
            let (array_stride, step_mode) = (*stride as u64, *step_mode);
            (!attributes.is_empty()).then_some(wgpu::VertexBufferLayout {
                array_stride,
                step_mode,
                attributes,
            })
        });
        let mut target =
            wgpu::ColorTargetState { blend: blend(state.blend), ..format.color.into() };
        target.write_mask.set(wgpu::ColorWrites::ALL, state.blend != Blend::Holdout);
        Ok(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("vertex_main"),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            primitive: primitive(state),
            depth_stencil: Some(depth(format, state)),
            multisample: format.multisample_state(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment_main"),
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        }))
    }
}

/// The vertices, their skins and the instances, each with only the attributes that are read.
fn streams(features: Features) -> [(usize, VertexStepMode, Vec<wgpu::VertexAttribute>); 3] {
    let is_hull = features.contains(Features::HULL);
    let vertices = wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Snorm8x4, 3 => Snorm8x4, 4 => Snorm8x4, 5 => Snorm8x4];
    let (stride, count) = match is_hull {
        true => (size_of::<HullVertex>(), vertices.len()),
        false => (
            size_of::<BodyVertex>(),
            1 + usize::from(features.intersects(Features::NORMAL | Features::DISPLACE)),
        ),
    };
    let skins = wgpu::vertex_attr_array![6 => Float32x2, 7 => Unorm16x4].into_iter();
    let skins = skins.zip([Features::UV, Features::COLOR]).filter(|(_, f)| features.contains(*f));
    let rows =
        wgpu::vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4].into_iter();
    let rows = rows.filter(|_| !features.contains(Features::POSED));
    [
        (stride, VertexStepMode::Vertex, vertices[..count].to_vec()),
        (size_of::<SkinVertex>(), VertexStepMode::Vertex, skins.map(|(it, _)| it).collect()),
        (size_of::<[[f32; 4]; 3]>(), VertexStepMode::Instance, rows.collect()),
    ]
}

fn primitive(state: &State) -> wgpu::PrimitiveState {
    wgpu::PrimitiveState {
        topology: match state.topology {
            Topology::Points => wgpu::PrimitiveTopology::PointList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
        },
        front_face: if state.is_mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
        cull_mode: match state.cull {
            Cull::Back => Some(wgpu::Face::Back),
            Cull::Front => Some(wgpu::Face::Front),
            Cull::Auto | Cull::None => None,
        },
        ..Default::default()
    }
}

fn depth(format: TargetFormat, state: &State) -> wgpu::DepthStencilState {
    // Only triangles may have a bias.
    let (constant, slope) = if state.topology == Topology::Triangles { state.bias } else { (0, 0) };
    wgpu::DepthStencilState {
        depth_write_enabled: Some(state.writes_depth),
        depth_compare: Some(match state.depth_test {
            DepthTest::Nearer => wgpu::CompareFunction::GreaterEqual,
            DepthTest::Equal => wgpu::CompareFunction::Equal,
            DepthTest::Behind => wgpu::CompareFunction::Less,
            DepthTest::Always => wgpu::CompareFunction::Always,
        }),
        bias: wgpu::DepthBiasState { constant, slope_scale: f32::from_bits(slope), clamp: 0.0 },
        ..format.depth_state()
    }
}

fn blend(blend: Blend) -> Option<BlendState> {
    let of = |src_factor, dst_factor| BlendComponent {
        src_factor,
        dst_factor,
        operation: wgpu::BlendOperation::Add,
    };
    let alpha = of(BlendFactor::Zero, BlendFactor::One);
    match blend {
        Blend::Auto | Blend::Opaque | Blend::Holdout => None,
        Blend::Alpha => Some(BlendState::ALPHA_BLENDING),
        Blend::Add => {
            Some(BlendState { color: of(BlendFactor::SrcAlpha, BlendFactor::One), alpha })
        }
        Blend::Multiply => {
            Some(BlendState { color: of(BlendFactor::Dst, BlendFactor::Zero), alpha })
        }
    }
}
