//! Embree 4, loaded at run time so that nobody needs it to build.
#![expect(unsafe_code, reason = "calls a C library, with the signatures of rtcore.h 4.x")]

use std::{
    ffi::{CString, c_char, c_void},
    path::Path,
    ptr::null_mut,
};

use anyhow::{Context, ensure};
use glam::Vec3;
use levelwright_bench::{shapes::Shape, workloads::Workload};
use libloading::Library;

type Handle = *mut c_void;

const TRIANGLE_GEOMETRY: u32 = 0;
const INSTANCE_GEOMETRY: u32 = 121;
const INDEX_BUFFER: u32 = 0;
const VERTEX_BUFFER: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;
const COHERENT: u32 = 1 << 16;
const NO_HIT: u32 = u32::MAX;

macro_rules! api {
    ($($field:ident = $symbol:literal: fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            unsafe fn find(library: &Library) -> Result<Self, libloading::Error> {
                Ok(Self { $($field: *unsafe { library.get($symbol) }?,)* })
            }
        }
    };
}

api! {
    new_device = "rtcNewDevice": fn(*const c_char) -> Handle;
    device_error = "rtcGetDeviceError": fn(Handle) -> u32;
    new_scene = "rtcNewScene": fn(Handle) -> Handle;
    set_scene_quality = "rtcSetSceneBuildQuality": fn(Handle, u32);
    commit_scene = "rtcCommitScene": fn(Handle);
    release_scene = "rtcReleaseScene": fn(Handle);
    new_geometry = "rtcNewGeometry": fn(Handle, u32) -> Handle;
    set_geometry_quality = "rtcSetGeometryBuildQuality": fn(Handle, u32);
    share_buffer = "rtcSetSharedGeometryBuffer": fn(Handle, u32, u32, u32, *const c_void, usize, usize, usize);
    set_instanced_scene = "rtcSetGeometryInstancedScene": fn(Handle, Handle);
    set_transform = "rtcSetGeometryTransform": fn(Handle, u32, u32, *const f32);
    commit_geometry = "rtcCommitGeometry": fn(Handle);
    attach_geometry = "rtcAttachGeometry": fn(Handle, Handle) -> u32;
    release_geometry = "rtcReleaseGeometry": fn(Handle);
    intersect_1 = "rtcIntersect1": fn(Handle, *mut RayHits<1>, *mut Arguments);
    intersect_8 = "rtcIntersect8": fn(*const Valid, Handle, *mut RayHits<8>, *mut Arguments);
}

/// `RTCRayHit` and `RTCRayHit8`.
#[repr(C, align(32))]
struct RayHits<const N: usize> {
    origin: [[f32; N]; 3],
    near: [f32; N],
    direction: [[f32; N]; 3],
    time: [f32; N],
    far: [f32; N],
    mask_id_flags: [[u32; N]; 3],
    normal_uv: [[f32; N]; 5],
    primitive: [u32; N],
    geometry: [u32; N],
    instance: [[u32; N]; 2],
}

#[repr(C, align(32))]
struct Valid([i32; 8]);

/// `RTCIntersectArguments`.
#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    context_and_callbacks: [Handle; 3],
}

/// `RTCBuildQuality`. High quality never pays for itself here.
#[derive(Clone, Copy, Debug)]
pub enum Quality {
    Low = 0,
    Medium = 1,
}

/// How rays are handed over.
#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Single,
    Packets,
    CoherentPackets,
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    pub direction: Vec3,
    pub far: f32,
}

pub struct Embree {
    api: Api,
    device: Handle,
}

pub struct Scene<'a> {
    embree: &'a Embree,
    handle: Handle,
}

// SAFETY: a committed scene may be queried from any number of threads.
unsafe impl Sync for Scene<'_> {}

impl Embree {
    pub fn load(path: &Path, threads: usize) -> anyhow::Result<Self> {
        // SAFETY: the user names the library, and `Api` follows its header.
        let library = unsafe { Library::new(path) }
            .with_context(|| format!("cannot load Embree from {}", path.display()))?;
        let api = unsafe { Api::find(&library) }?;
        let device =
            unsafe { (api.new_device)(CString::new(format!("threads={threads}"))?.as_ptr()) };
        ensure!(!device.is_null(), "Embree could not make a device");
        // Its worker threads live until the process ends, so it is never unloaded.
        std::mem::forget(library);
        Ok(Self { api, device })
    }

    /// Each shape needs one spare vertex of capacity, as Embree reads 16 bytes at a time.
    pub fn build<'a>(
        &'a self,
        workload: &'a Workload,
        quality: Quality,
    ) -> anyhow::Result<Scene<'a>> {
        let has_spare = |shape: &Shape| shape.positions.capacity() > shape.positions.len();
        ensure!(workload.shapes.iter().all(has_spare), "a shape has no spare vertex");
        let api = &self.api;
        // SAFETY: the buffers outlive the scene, which borrows them; Embree counts its handles.
        unsafe {
            let scene = self.scene_of(&workload.shapes[0], quality);
            let rocks: Vec<Scene<'_>> = workload.shapes[1..]
                .iter()
                .map(|shape| self.scene_of(shape, Quality::Medium))
                .collect();
            rocks.iter().for_each(|rock| (api.commit_scene)(rock.handle));
            for (shape, pose) in &workload.rocks {
                let geometry = (api.new_geometry)(self.device, INSTANCE_GEOMETRY);
                (api.set_instanced_scene)(geometry, rocks[shape - 1].handle);
                (api.set_transform)(
                    geometry,
                    0,
                    FLOAT3X4_COLUMN_MAJOR,
                    pose.to_affine().to_cols_array().as_ptr(),
                );
                self.attach(scene.handle, geometry);
            }
            (api.commit_scene)(scene.handle);
            let error = (api.device_error)(self.device);
            ensure!(error == 0, "Embree reported error {error}");
            Ok(scene)
        }
    }

    unsafe fn scene_of(&self, shape: &Shape, quality: Quality) -> Scene<'_> {
        let (api, Shape { positions, triangles }) = (&self.api, shape);
        unsafe {
            let handle = (api.new_scene)(self.device);
            (api.set_scene_quality)(handle, quality as u32);
            let geometry = (api.new_geometry)(self.device, TRIANGLE_GEOMETRY);
            (api.set_geometry_quality)(geometry, quality as u32);
            (api.share_buffer)(
                geometry,
                VERTEX_BUFFER,
                0,
                FLOAT3,
                positions.as_ptr().cast(),
                0,
                12,
                positions.len(),
            );
            (api.share_buffer)(
                geometry,
                INDEX_BUFFER,
                0,
                UINT3,
                triangles.as_ptr().cast(),
                0,
                12,
                triangles.len(),
            );
            self.attach(handle, geometry);
            Scene { embree: self, handle }
        }
    }

    unsafe fn attach(&self, scene: Handle, geometry: Handle) {
        unsafe {
            (self.api.commit_geometry)(geometry);
            (self.api.attach_geometry)(scene, geometry);
            (self.api.release_geometry)(geometry);
        }
    }
}

impl Scene<'_> {
    /// Calls `hit(index, distance)` for each ray that hits.
    pub fn cast(&self, rays: &[Ray], mode: Mode, mut hit: impl FnMut(usize, f32)) {
        let flags = if matches!(mode, Mode::CoherentPackets) { COHERENT } else { 0 };
        let mut arguments =
            Arguments { flags, features: u32::MAX, context_and_callbacks: [null_mut(); 3] };
        let api = &self.embree.api;
        // SAFETY: the scene is committed, and the structures follow the header.
        match mode {
            Mode::Single => in_packets(rays, &mut hit, |packet, _| unsafe {
                (api.intersect_1)(self.handle, packet, &raw mut arguments);
            }),
            Mode::Packets | Mode::CoherentPackets => {
                in_packets(rays, &mut hit, |packet, count| unsafe {
                    let valid = Valid(std::array::from_fn(|lane| -i32::from(lane < count)));
                    (api.intersect_8)(&raw const valid, self.handle, packet, &raw mut arguments);
                })
            }
        }
    }
}

fn in_packets<const N: usize>(
    rays: &[Ray],
    hit: &mut impl FnMut(usize, f32),
    mut intersect: impl FnMut(&mut RayHits<N>, usize),
) {
    for (index, rays) in rays.chunks(N).enumerate() {
        let lanes: [Ray; N] = std::array::from_fn(|lane| rays[lane.min(rays.len() - 1)]);
        let mut packet = RayHits {
            origin: [
                lanes.map(|ray| ray.origin.x),
                lanes.map(|ray| ray.origin.y),
                lanes.map(|ray| ray.origin.z),
            ],
            near: [0.0; N],
            direction: [
                lanes.map(|ray| ray.direction.x),
                lanes.map(|ray| ray.direction.y),
                lanes.map(|ray| ray.direction.z),
            ],
            time: [0.0; N],
            far: lanes.map(|ray| ray.far),
            mask_id_flags: [[u32::MAX; N], [0; N], [0; N]],
            normal_uv: [[0.0; N]; 5],
            primitive: [NO_HIT; N],
            geometry: [NO_HIT; N],
            instance: [[NO_HIT; N]; 2],
        };
        intersect(&mut packet, rays.len());
        for lane in (0..rays.len()).filter(|&lane| packet.geometry[lane] != NO_HIT) {
            hit(index * N + lane, packet.far[lane]);
        }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the handle's one owner.
        unsafe { (self.embree.api.release_scene)(self.handle) }
    }
}
