//! Draws frames.

use std::ops::Range;

use bytemuck::bytes_of;
use wgpu::BufferUsages;

use super::{
    Backdrop, Gpu, Ids, Layer, LayerContext, Picture, Target, TargetFormat,
    pipelines::Pipelines,
    recent::Recent,
    streams::{FrameUniforms, Layout, Stream},
    target::{Attachments, Canvas, Start},
    uploads::{self, Geometry, Uploads},
};
use crate::{
    Error, Pick, Scene, Settings, Stats, Topology, View, Window,
    frame::{self, Batch, Draw, Purpose, Uniforms},
};

/// Draws scenes on one device, and keeps their shapes, images and pipelines there between frames.
pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    uploads: Uploads,
    blank: wgpu::BindGroup,
    vertices: Stream,
    uniforms: Stream,
    attachments: Recent<Attachments>,
    canvases: Recent<Canvas>,
}

/// What one pass draws.
#[derive(Clone, Copy)]
struct Shot<'a> {
    scene: &'a Scene,
    view: &'a View,
    settings: &'a Settings,
    purpose: Purpose,
    start: Start<'a>,
}

impl<'a> Shot<'a> {
    fn new(scene: &'a Scene, view: &'a View, settings: &'a Settings) -> Self {
        let start = Start::Background(settings.background);
        Self { scene, view, settings, purpose: Purpose::Color, start }
    }

    fn window(&self) -> Window {
        self.settings.window.unwrap_or(Window::whole(self.view.size))
    }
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
            attachments: Recent::new(),
            canvases: Recent::new(),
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
        let shot = Shot::new(scene, view, settings);
        self.guarded(shot, |this| Ok(this.submit(target, shot, layers)?.0))
    }

    /// Draws a frame and reads it back.
    pub fn picture(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<Picture, Error> {
        self.develop(Shot::new(scene, view, settings), layers)
    }

    /// The same, and keeps the frame on the device for [`Renderer::picture_over`].
    pub fn backdrop(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<(Picture, Backdrop), Error> {
        let picture = self.picture(scene, view, settings, layers)?;
        let drawn = self.attachments.latest().zip(self.canvases.latest());
        let (attachments, canvas) = drawn.expect("a picture has just been drawn");
        Ok((picture, self.gpu.guarded(|| Ok(attachments.keep(&self.gpu, &canvas.view)))?))
    }

    /// Adds `scene` to a copy of a backdrop of the same view, whose solid surfaces can hide it.
    pub fn picture_over(
        &mut self,
        backdrop: &Backdrop,
        scene: &Scene,
        view: &View,
        settings: &Settings,
    ) -> Result<Picture, Error> {
        let shot = Shot { start: Start::Backdrop(backdrop), ..Shot::new(scene, view, settings) };
        self.develop(shot, &mut [])
    }

    /// The id pass, for picking.
    pub fn ids(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
        layers: Layers<'_, '_>,
    ) -> Result<Ids, Error> {
        let shot = Shot { purpose: Purpose::Ids, ..Shot::new(scene, view, settings) };
        let (pixels, (_, picks)) = self.read_back(shot, layers)?;
        Ok(Ids { window: shot.window(), pixels, picks })
    }

    fn develop(&mut self, shot: Shot<'_>, layers: Layers<'_, '_>) -> Result<Picture, Error> {
        let (rgba, (stats, _)) = self.read_back(shot, layers)?;
        Ok(Picture::new(rgba, shot.window().size, stats, shot.settings.background[3] == u8::MAX))
    }

    fn guarded<T>(
        &mut self,
        shot @ Shot { view, .. }: Shot<'_>,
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
        if !shot.window().is_part_of(view.size) {
            return Err(Error::Invalid("the window is empty, or not within the picture"));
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
        shot: Shot<'_>,
        layers: Layers<'_, '_>,
    ) -> Result<(Vec<[u8; 4]>, Submitted), Error> {
        self.guarded(shot, |this| {
            let size = shot.view.size;
            let canvas = this
                .canvases
                .get(size, |it| it.size == size, || Canvas::new(&this.gpu, size))?
                .clone();
            let target = Target { view: &canvas.view, format: Canvas::FORMAT };
            let submitted = this.submit(target, shot, layers)?;
            Ok((canvas.read(&this.gpu, shot.window())?, submitted))
        })
    }

    fn submit(
        &mut self,
        target: Target<'_>,
        shot: Shot<'_>,
        layers: Layers<'_, '_>,
    ) -> Result<Submitted, Error> {
        let Shot { scene, view, settings, purpose, start } = shot;
        let is_ids = purpose == Purpose::Ids;
        let samples = if settings.antialias && !is_ids { 4 } else { 1 };
        let format = TargetFormat { color: target.format, samples, is_ids };
        let key = (format, view.size);
        if matches!(start, Start::Backdrop(backdrop) if backdrop.key != key) {
            return Err(Error::Invalid("the backdrop has another size, or other anti-aliasing"));
        }
        self.uploads.sweep();

        let overlays =
            if is_ids { Vec::new() } else { frame::overlays(scene, view, settings.debug)? };
        let mut batches = frame::batches(&scene.objects, view, settings);
        let copies = batches.iter().map(|batch| batch.copies.len() as u64).sum();
        for mut overlay in frame::batches(&overlays, view, &Settings::default()) {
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

        let make = || Ok(Attachments::new(&self.gpu, format, view.size));
        let attachments = self.attachments.get(view.size, |known| known.key == key, make)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = attachments.begin(&mut encoder, target.view, start);
        let Window { at: [x, y], size: [width, height] } = shot.window();
        pass.set_scissor_rect(x, y, width, height);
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
