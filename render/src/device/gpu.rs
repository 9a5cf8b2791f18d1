use std::alloc::{GlobalAlloc, Layout, System};

use wgpu::util::DeviceExt;

use crate::Error;

/// A device and its queue: the caller's, or from [`Gpu::new`]. A clone is the same device.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the fastest adapter, which may be a software one. wgpu's own environment variables,
    /// such as `WGPU_BACKEND` and `WGPU_POWER_PREF`, are obeyed.
    pub fn new() -> Result<Self, Error> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter =
            pollster::block_on(instance.request_adapter(&options)).map_err(|_| Error::NoAdapter)?;
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(failed)?;
        if adapter.get_info().device_type == wgpu::DeviceType::Cpu {
            keep_freed_memory();
        }
        Ok(Self { device, queue })
    }

    /// What its adapter is called.
    pub fn name(&self) -> String {
        self.device.adapter_info().name
    }

    /// Runs `work`, and turns what wgpu would have panicked over into an error.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Internal, OutOfMemory, Validation].map(|kind| self.device.push_error_scope(kind));
        let outcome = work();
        let errors = Vec::from_iter(
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())),
        );
        outcome.and_then(|value| errors.first().map_or(Ok(value), |error| Err(failed(error))))
    }

    pub(super) fn check_buffer(&self, size: u64) -> Result<(), Error> {
        // Indices are 32 bits wide, and each vertex has more than four bytes.
        let limit = self.device.limits().max_buffer_size.min(4 << 32);
        if size > limit {
            Err(Error::TooLarge { what: "a buffer's size in bytes", size, limit })
        } else {
            Ok(())
        }
    }

    pub(crate) fn buffer_of<T: bytemuck::Pod>(
        &self,
        values: &[T],
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer, Error> {
        self.check_buffer(size_of_val(values) as u64)?;
        let contents = bytemuck::cast_slice(values);
        Ok(self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        }))
    }

    pub(crate) fn buffer(
        &self,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer, Error> {
        self.check_buffer(size)?;
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        Ok(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    pub(crate) fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        [mip_level_count, sample_count]: [u32; 2],
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }
}

/// Lavapipe frees the bins of each frame's triangles, and glibc hands them back to the kernel, which
/// cost a crowd 6 ms a frame in page faults. Once it has freed a large block, glibc keeps twice that.
#[expect(unsafe_code, reason = "the C allocator has no safe interface")]
fn keep_freed_memory() {
    // Just under the largest that glibc learns from. It is never touched.
    const BLOCK: Layout = Layout::new::<[u8; 31 << 20]>();
    // SAFETY: the layout is not empty, and the block is freed once, by its own allocator.
    unsafe {
        let block = std::hint::black_box(System.alloc(BLOCK));
        if !block.is_null() {
            System.dealloc(block, BLOCK);
        }
    }
}

pub(super) fn failed(error: impl ToString) -> Error {
    Error::Device(error.to_string().trim().into())
}
