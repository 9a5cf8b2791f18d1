//! What is written anew for each frame: instances, deformed vertices and uniforms.

use bytemuck::{Pod, Zeroable, cast_slice_mut};
use glam::{Mat4, Vec3, Vec4};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::Gpu;
use crate::{
    Error, Light, Settings, View,
    frame::{Batch, Draw, Source},
    shape::{BodyVertex, Deformer, HullVertex},
};

/// A buffer that grows to fit, and the memory in which its contents are put together.
pub(super) struct Stream {
    usage: wgpu::BufferUsages,
    buffer: Option<wgpu::Buffer>,
    /// Of vectors for their alignment. It never shrinks, so that it is not zeroed again.
    staged: Vec<Vec4>,
}

impl Stream {
    pub fn new(usage: wgpu::BufferUsages) -> Self {
        Self { usage, buffer: None, staged: Vec::new() }
    }

    /// Sends the `size` bytes that `fill` writes.
    pub fn write(
        &mut self,
        gpu: &Gpu,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<wgpu::Buffer, Error> {
        let vectors = size.div_ceil(size_of::<Vec4>()).max(16);
        let padded = (vectors * size_of::<Vec4>()) as u64;
        let buffer = match self.buffer.take().filter(|buffer| buffer.size() >= padded) {
            Some(buffer) => buffer,
            None => gpu.buffer(
                padded.next_power_of_two().min(gpu.device.limits().max_buffer_size).max(padded),
                self.usage,
            )?,
        };
        self.staged.resize(self.staged.len().max(vectors), Vec4::ZERO);
        let bytes = cast_slice_mut(&mut self.staged[..vectors]);
        fill(&mut bytes[..size]);
        gpu.queue.write_buffer(&buffer, 0, bytes);
        Ok(self.buffer.insert(buffer).clone())
    }
}

/// Where each batch's share of the frame's vertex buffer is.
pub(super) struct Layout {
    pub size: usize,
    /// By batch, and for a posed one by source too.
    offsets: HashMap<(usize, Option<Source>), usize>,
    /// By batch: each share's source, and the bytes of one copy.
    shares: Vec<Vec<(Option<Source>, usize)>>,
}

impl Layout {
    pub fn new<'a>(batches: &[Batch<'_>], draws: impl Iterator<Item = &'a Draw<'a>>) -> Self {
        let mut shares = vec![Vec::new(); batches.len()];
        for draw in draws {
            let (batch, own) = (&batches[draw.batch], &mut shares[draw.batch]);
            let source = batch.is_posed().then_some(draw.style.source);
            if own.iter().all(|(known, _)| *known != source) {
                own.push((
                    source,
                    match source {
                        None => size_of::<[Vec4; 3]>(),
                        Some(Source::Body) => {
                            batch.lod.shape.vertex_count() * size_of::<BodyVertex>()
                        }
                        Some(Source::Hull { with_uvs }) => {
                            batch.lod.shape.hull(with_uvs).skins.len() * size_of::<HullVertex>()
                        }
                    },
                ));
            }
        }
        let (mut size, mut offsets) = (0, HashMap::new());
        for (number, (batch, own)) in batches.iter().zip(&shares).enumerate() {
            for &(source, bytes) in own {
                offsets.insert((number, source), size);
                size += bytes * batch.copies.len();
            }
        }
        Self { size, offsets, shares }
    }

    /// Of a batch's deformed vertices or, with no source, of its instances.
    pub fn offset(&self, batch: usize, source: Option<Source>) -> u64 {
        self.offsets[&(batch, source)] as u64
    }

    /// Returns how many vertices were deformed.
    pub fn fill(&self, batches: &[Batch<'_>], mut bytes: &mut [u8]) -> u64 {
        let mut characters = Vec::new();
        for (batch, shares) in batches.iter().zip(&self.shares) {
            let first = characters.len();
            for &(source, size) in shares {
                let own;
                (own, bytes) = bytes.split_at_mut(size * batch.copies.len());
                let Some(source) = source else {
                    for (rows, copy) in
                        cast_slice_mut::<_, [Vec4; 3]>(own).iter_mut().zip(&batch.copies)
                    {
                        let matrix = Mat4::from(copy.view_from_local).transpose();
                        *rows = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
                    }
                    continue;
                };
                if characters.len() == first {
                    characters.extend(
                        batch.copies.iter().map(|copy| (&*batch.lod.shape, copy, Vec::new())),
                    );
                }
                for ((_, _, outputs), out) in
                    characters[first..].iter_mut().zip(own.chunks_mut(size))
                {
                    outputs.push((source, out));
                }
            }
        }
        let deformed = characters.into_par_iter().map_init(
            Deformer::default,
            |deformer, (shape, copy, outputs)| {
                let Some(pose) = copy.pose else { return 0 };
                deformer.pose(shape, pose, &copy.view_from_local);
                for (source, out) in outputs {
                    match source {
                        Source::Body => deformer.write_body(shape, cast_slice_mut(out)),
                        Source::Hull { with_uvs } => {
                            deformer.write_hull(shape.hull(with_uvs), cast_slice_mut(out))
                        }
                    }
                }
                shape.vertex_count() as u64
            },
        );
        deformed.sum()
    }
}

/// The shaders' `Frame`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameUniforms {
    matrices: [Mat4; 2],
    vectors: [Vec4; 6],
}

impl FrameUniforms {
    pub fn new(view: &View, settings: &Settings) -> Self {
        let even = Light {
            sun: Vec3::ZERO,
            sky: Vec3::ONE,
            ground: Vec3::ONE,
            fill: 0.0,
            ..Light::default()
        };
        let light = settings.light.unwrap_or(even);
        let seen = |world: Vec3| {
            (view.view_from_world.matrix3 * world.as_dvec3()).normalize_or_zero().as_vec3()
        };
        Self {
            matrices: [view.projection(), view.view_from_world.inverse().into()]
                .map(|matrix| matrix.as_mat4()),
            vectors: [
                seen(light.up).extend(view.focal_length()),
                seen(light.sun_direction).extend(view.is_perspective().into()),
                light.sun.extend(light.fill),
                light.sky.extend(settings.time),
                light.ground.extend(0.0),
                Vec4::new(view.size[0] as f32, view.size[1] as f32, 0.0, 0.0),
            ],
        }
    }
}
