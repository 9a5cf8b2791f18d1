//! Draws frames.

use std::ops::Range;

use bytemuck::bytes_of;
use wgpu::BufferUsages;

use super::{
    Gpu, Layer, LayerContext, Target, TargetFormat,
    pipelines::Pipelines,
    streams::{FrameUniforms, Layout, Stream},
    target::{Attachments, Canvas},
    uploads::{self, Geometry, Uploads},
};
use crate::{
    Error, Pick, Scene, Settings, Stats, Topology, View,
    frame::{self, Batch, Draw, Purpose, Uniforms},
};

/// A finished frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Its width and height.
    pub size: [u32; 2],
    /// sRGB with straight alpha, by rows from the top.
    pub rgba: Vec<[u8; 4]>,
    /// What it took.
    pub stats: Stats,
}

/// What each pixel of a frame shows. Outlines and overlays are not in it.
#[derive(Clone, Debug)]
pub struct Ids {
    size: [u32; 2],
    /// 0 for nothing, and otherwise one more than an index into `picks`.
    pixels: Vec<[u8; 4]>,
    picks: Vec<Pick>,
}

impl Ids {
    /// What the pixel shows, if it is in the picture and is not background.
    pub fn at(&self, [x, y]: [u32; 2]) -> Option<Pick> {
        let index = y as usize * self.size[0] as usize + x as usize;
        let pixel = self.pixels.get(index).filter(|_| x < self.size[0])?;
        self.picks.get(u32::from_le_bytes(*pixel).checked_sub(1)? as usize).copied()
    }
}

/// Draws scenes on one device, and keeps their shapes, images and pipelines there between frames.
pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    uploads: Uploads,
    blank: wgpu::BindGroup,
    vertices: Stream,
    uniforms: Stream,
    /// For pictures and for ids.
    attachments: [Option<Attachments>; 2],
    canvas: Option<Canvas>,
}

/// A draw with all that it needs on the device.
struct Call {
    pipeline: wgpu::RenderPipeline,
    textures: [wgpu::BindGroup; 2],
    geometry: Geometry,
    /// In the frame's vertex buffer, of its deformed vertices or else of its instances.
    offset: u64,
    is_posed: bool,
    indices: Range<u32>,
    instances: Range<u32>,
    uniforms: Uniforms,
}

type Layers<'a, 'b> = &'a mut [&'b mut dyn Layer];

impl Renderer {
    /// Makes no pipeline until one is needed.
    pub fn new(gpu: Gpu) -> Self {
        let pipelines = Pipelines::new(&gpu);
        Self {
            blank: uploads::blank(&gpu, &pipelines.texture_layout),
            gpu,
            pipelines,
            uploads: Uploads::default(),
            vertices: Stream::new(BufferUsages::VERTEX),
            uniforms: Stream::new(BufferUsages::UNIFORM),
            attachments: [None, None],
            canvas: None,
        }
    }

    /// Its device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Submits a frame that fills the caller's `target`, and does not wait for it.
    pub fn draw(
        &mut self,
        target: Target<'_>,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<Stats, Error> {
        self.guarded(view, |this| {
            Ok(this.submit(target, scene, view, settings, layers, Purpose::Color)?.0)
        })
    }

    /// Draws a frame and reads it back.
    pub fn picture(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<Picture, Error> {
        let (mut rgba, (stats, _)) =
            self.read_back(scene, view, settings, layers, Purpose::Color)?;
        if settings.background[3] < u8::MAX {
            for [red, green, blue, alpha] in &mut rgba {
                let scale = 255.0 / f32::from((*alpha).max(1));
                [red, green, blue]
                    .into_iter()
                    .for_each(|part| *part = (f32::from(*part) * scale + 0.5) as u8);
            }
        }
        Ok(Picture { size: view.size, rgba, stats })
    }

    /// The id pass, for picking.
    pub fn ids(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<Ids, Error> {
        let (pixels, (_, picks)) = self.read_back(scene, view, settings, layers, Purpose::Ids)?;
        Ok(Ids { size: view.size, pixels, picks })
    }

    fn guarded<T>(
        &mut self,
        view: &View,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let [size, limit] =
            [view.size[0].max(view.size[1]), self.gpu.device.limits().max_texture_dimension_2d]
                .map(u64::from);
        if size > limit {
            return Err(Error::TooLarge { what: "the picture's longer side", size, limit });
        }
        if view.size.contains(&0) || !view.view_projection().as_mat4().is_finite() {
            return Err(Error::Invalid("the picture has no pixels, or the camera has no view"));
        }
        let outcome = self.gpu.clone().guarded(|| work(self));
        if let Err(Error::Device(_)) = outcome {
            // What failed to be made must not be found in a cache.
            *self = Self::new(self.gpu.clone());
        }
        outcome
    }

    fn read_back(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
        purpose: Purpose,
    ) -> Result<(Vec<[u8; 4]>, Submitted), Error> {
        self.guarded(view, |this| {
            let known = this.canvas.take().filter(|canvas| canvas.size == view.size);
            let canvas = known.map_or_else(|| Canvas::new(&this.gpu, view.size), Ok)?;
            let target = Target { view: &canvas.view, format: Canvas::FORMAT };
            let submitted = this.submit(target, scene, view, settings, layers, purpose)?;
            Ok((this.canvas.insert(canvas).read(&this.gpu)?, submitted))
        })
    }

    fn submit(
        &mut self,
        target: Target<'_>,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
        purpose: Purpose,
    ) -> Result<Submitted, Error> {
        let is_ids = purpose == Purpose::Ids;
        let samples = if settings.antialias && !is_ids { 4 } else { 1 };
        let format = TargetFormat { color: target.format, samples, is_ids };
        self.uploads.sweep();

        let overlays =
            if is_ids { Vec::new() } else { frame::overlays(scene, view, settings.debug)? };
        let mut batches = frame::batches(&scene.objects, view, settings.max_distance);
        let copies = batches.iter().map(|batch| batch.copies.len() as u64).sum();
        for mut overlay in frame::batches(&overlays, view, f32::INFINITY) {
            overlay.copies.iter_mut().for_each(|copy| copy.depth = 0.0);
            batches.push(overlay);
        }
        let (solid, late) = frame::plan(&mut batches, settings, purpose);
        let mut stats = Stats { copies, ..Stats::default() };

        let layout = Layout::new(&batches, solid.iter().chain(&late));
        let vertices = self.vertices.write(&self.gpu, layout.size, |bytes| {
            stats.deformed_vertices = layout.fill(&batches, bytes);
        })?;
        let (mut picks, mut first_ids) = (Vec::new(), Vec::new());
        for batch in &batches {
            first_ids.push(picks.len() as u32 + 1);
            picks.extend(batch.copies.iter().filter(|_| is_ids).map(|copy| copy.pick));
        }
        let mut calls = Vec::with_capacity(solid.len() + late.len());
        for draw in solid.iter().chain(&late) {
            let mut call = self.call(draw, &batches[draw.batch], &layout, format)?;
            call.uniforms.first_id = first_ids[draw.batch];
            if draw.style.state.topology == Topology::Triangles {
                stats.triangles += (call.indices.len() / 3 * call.instances.len()) as u64;
            }
            calls.push(call);
        }
        let (frame_group, draw_group, stride) =
            self.write_uniforms(FrameUniforms::new(view, settings), &calls)?;
        let context = LayerContext {
            gpu: &self.gpu,
            view,
            settings,
            format,
            frame_layout: &self.pipelines.frame_layout,
        };
        layers.iter_mut().try_for_each(|layer| layer.prepare(&context))?;

        let attachments = &mut self.attachments[usize::from(is_ids)];
        attachments.take_if(|known| known.key != (format, view.size));
        let attachments =
            attachments.get_or_insert_with(|| Attachments::new(&self.gpu, format, view.size));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = attachments.begin(&mut encoder, target.view, settings.background);
        pass.set_bind_group(0, &frame_group, &[]);
        let record = |pass: &mut wgpu::RenderPass<'_>, numbers: Range<usize>| {
            for number in numbers {
                pass.set_bind_group(1, &draw_group, &[((number + 1) * stride) as u32]);
                calls[number].record(pass, &vertices);
            }
        };
        record(&mut pass, 0..solid.len());
        stats.draw_calls =
            calls.len() as u32 + layers.iter().map(|layer| layer.draw(&mut pass)).sum::<u32>();
        record(&mut pass, solid.len()..calls.len());
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        stats.uploads = std::mem::take(&mut self.uploads.count);
        Ok((stats, picks))
    }

    fn call(
        &mut self,
        draw: &Draw<'_>,
        batch: &Batch<'_>,
        layout: &Layout,
        format: TargetFormat,
    ) -> Result<Call, Error> {
        let (style, is_posed) = (&draw.style, batch.is_posed());
        let (deformed, instances, room) = match is_posed {
            true => (draw.copies.clone(), 0..1, batch.copies.len() as u32),
            false => (0..1, draw.copies.clone(), 1),
        };
        let geometry = self.uploads.geometry(&self.gpu, &batch.lod.shape, style.source, room)?;
        let mut uniforms = style.uniforms(format.needs_encoding());
        uniforms.vertices_per_copy = geometry.vertex_count;
        Ok(Call {
            pipeline: self.pipelines.get(&self.gpu, format, &style.state)?,
            textures: style.textures.map(|texture| match texture {
                Some(texture) => {
                    self.uploads.texture(&self.gpu, &self.pipelines.texture_layout, texture)
                }
                None => self.blank.clone(),
            }),
            offset: layout.offset(draw.batch, is_posed.then_some(style.source)),
            is_posed,
            indices: geometry.range(draw.section, deformed),
            instances,
            geometry,
            uniforms,
        })
    }

    /// The frame's uniforms and then each call's, a stride apart. Returns their groups and that.
    fn write_uniforms(
        &mut self,
        frame: FrameUniforms,
        calls: &[Call],
    ) -> Result<(wgpu::BindGroup, wgpu::BindGroup, usize), Error> {
        let sizes = [size_of::<FrameUniforms>(), size_of::<Uniforms>()];
        let alignment = self.gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
        let stride = sizes[0].max(sizes[1]).next_multiple_of(alignment);
        let buffer = &self.uniforms.write(&self.gpu, stride * (calls.len() + 1), |bytes| {
            let all = [bytes_of(&frame)]
                .into_iter()
                .chain(calls.iter().map(|call| bytes_of(&call.uniforms)));
            bytes
                .chunks_mut(stride)
                .zip(all)
                .for_each(|(out, own)| out[..own.len()].copy_from_slice(own));
        })?;
        let group = |layout, size: usize| {
            let binding =
                wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size as u64) };
            let entries = &[wgpu::BindGroupEntry {
                binding: 0,
                resource: wgpu::BindingResource::Buffer(binding),
            }];
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        };
        Ok((
            group(&self.pipelines.frame_layout, sizes[0]),
            group(&self.pipelines.draw_layout, sizes[1]),
            stride,
        ))
    }
}

/// A frame's figures and, for the id pass, what its ids stand for.
type Submitted = (Stats, Vec<Pick>);

impl Call {
    fn record(&self, pass: &mut wgpu::RenderPass<'_>, vertices: &wgpu::Buffer) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(2, &self.textures[0], &[]);
        pass.set_bind_group(3, &self.textures[1], &[]);
        if self.is_posed {
            pass.set_vertex_buffer(0, vertices.slice(self.offset..));
        } else {
            pass.set_vertex_buffer(0, self.geometry.at_rest.slice(..));
            pass.set_vertex_buffer(2, vertices.slice(self.offset..));
        }
        pass.set_vertex_buffer(1, self.geometry.skins.slice(..));
        pass.set_index_buffer(self.geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(self.indices.clone(), 0, self.instances.clone());
    }
}
