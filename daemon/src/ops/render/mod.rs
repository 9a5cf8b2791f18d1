//! Pictures of a world.

mod camera;
mod dress;
mod findings;
mod motion;
mod params;
mod passes;
mod spelling;
pub mod viewport;
mod walk;
mod wardrobe;

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{Arc, Weak},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use glam::{DVec2, Quat, Vec3};
use levelwright_foliage::Cancelled;
use levelwright_formats::{Files, Picture, look::Pixels};
use levelwright_render::{DebugPasses, Gpu, Light, Renderer, Settings, Stats};
use levelwright_world::{Target, World};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::params::RenderConfig;
pub use self::{
    camera::CameraInfo,
    findings::Legend,
    params::{DebugPass, Encoding, RenderParams},
    passes::PassParams,
    spelling::{Color, Numbers, Size},
};
use self::{dress::Dressed, motion::Motion, wardrobe::Wardrobe};
use super::{
    CheckParams, Error, Progress, Session,
    finding::{self, Id},
};

/// What lasts from picture to picture, for the life of the process. Until the first, it is empty.
static STUDIO: Mutex<Studio> = Mutex::new(Studio { renderer: None, wardrobes: Vec::new() });

struct Studio {
    renderer: Option<Renderer>,
    /// For each set of files, and so shared by a world, its snapshots and its previews.
    wardrobes: Vec<(Weak<Files>, Wardrobe)>,
}

/// What was drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenderReport {
    /// The revision that was drawn.
    pub revision: u64,
    /// The picture's width and height.
    pub size: [u32; 2],
    /// The file that was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<PathBuf>,
    /// Without an `output`, the picture in base64, as `encoding` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The parameters that give this view again.
    pub camera: CameraInfo,
    /// The graphics adapter's name.
    pub adapter: String,
    /// What the picture took.
    pub summary: RenderSummary,
    /// The names of the materials in use, those of extra passes included.
    pub materials: BTreeSet<Arc<str>>,
    /// The names of the animations that could be played.
    pub animations: Vec<String>,
    /// For each pixel of `pick`, what it shows.
    pub picks: Vec<Option<Picked>>,
    /// With `findings`, each rule that is broken.
    pub legend: Vec<Legend>,
    /// What could not be drawn as the level has it.
    pub warnings: BTreeSet<String>,
}

/// The totals of a [`RenderReport`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RenderSummary {
    /// Objects and instances that were not culled.
    pub drawn: u64,
    /// Triangles, over all passes.
    pub triangles: u64,
    /// Draw calls.
    pub draw_calls: u32,
    /// Meshes and images that were sent to the device, not being there yet.
    pub uploads: u32,
}

/// The object at a pixel.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Picked {
    /// Names the object or instance for as long as its world is open.
    pub id: String,
    /// The names from its root down to it.
    pub path: String,
    /// The index within an instanced object.
    pub instance: Option<u32>,
}

impl Session {
    /// Draws the world as it is now. The first call of a process opens the graphics device.
    pub fn render(
        &mut self,
        params: &RenderParams,
        progress: &dyn Progress,
    ) -> Result<RenderReport, Error> {
        self.draw(params, progress).inspect_err(Studio::recover)
    }

    fn draw(
        &mut self,
        params: &RenderParams,
        progress: &dyn Progress,
    ) -> Result<RenderReport, Error> {
        let params = &params.over(&self.settings.config.render)?;
        if let Some(output) = &params.output {
            self.files.admit_picture(output)?;
            params.art.protect(output, &self.world, self.files.confinement())?;
        }
        let findings = match params.findings {
            true => self.check(&CheckParams::default(), progress)?.findings,
            false => Vec::new(),
        };
        let (world, mut report) = (&self.world, RenderReport::default());

        let mut studio = STUDIO.lock();
        if !progress.advance(0) {
            return Err(Cancelled.into());
        }
        let (renderer, wardrobe) = studio.ready_for(&self.files, world)?;
        wardrobe.terrain.update(world, &self.files, &params.art)?;
        report.warnings.extend(wardrobe.terrain.warnings());
        let motion = Motion::new(world, &self.files, wardrobe, params, &mut report)?;
        let mut dressed = Dressed::new(world, &self.files, wardrobe, &motion, params, &mut report)?;
        let (mut view, camera) = camera::choose(world, wardrobe, &motion, &dressed, params)?;
        if self.files.is_left_handed() {
            view = view.mirrored();
        }
        report.legend = findings::mark(&mut dressed, world, &findings, params);
        let (scene, settings) = (&dressed.scene, settings(world, params));
        let layers = &mut wardrobe.terrain.layers();
        if !params.pick.is_empty() {
            let ids = renderer.ids(scene, &view, &settings, layers)?;
            let at = |&Numbers(pixel): &Numbers<2>| {
                let pick =
                    ids.at(pixel.map(|part| if part < 0.0 { u32::MAX } else { part as u32 }))?;
                Some(picked(world, dressed.target_of(world, pick)?, pick.instance))
            };
            report.picks = params.pick.iter().map(at).collect();
        }
        let is_wanted = params.output.is_some() || params.encoding != Encoding::None;
        let picture =
            is_wanted.then(|| renderer.picture(scene, &view, &settings, layers)).transpose()?;
        report.adapter = renderer.gpu().name();
        drop(studio);

        let maps = Vec::from_iter(world.terrains().map(|(id, _)| id.0.to_string()));
        for (pick, Numbers(pixel)) in report.picks.iter_mut().zip(&params.pick) {
            let at = DVec2::from(*pixel).floor() + 0.5;
            let is_shown =
                at.cmpgt(DVec2::ZERO).all() && at.cmplt(view.size.map(f64::from).into()).all();
            if pick.is_none() && is_shown && !maps.is_empty() {
                let found = viewport::surface_at(self, &view, at, maps.clone())?;
                *pick = found.map(|(target, _)| picked(&self.world, target, 0));
            }
        }

        if let Some(picture) = picture {
            let Stats { copies: drawn, triangles, draw_calls, uploads, .. } = picture.stats;
            report.summary = RenderSummary { drawn, triangles, draw_calls, uploads };
            report.image =
                self.deliver(&Pixels { size: picture.size, rgba: picture.rgba }, params)?;
        }
        Ok(RenderReport {
            revision: self.revision,
            size: view.size,
            output: params.output.clone(),
            camera,
            ..report
        })
    }

    fn deliver(&self, pixels: &Pixels, params: &RenderParams) -> Result<Option<String>, Error> {
        Ok(match (&params.output, params.encoding) {
            (Some(output), _) => self.files.write_picture(output, pixels).map(|()| None)?,
            (None, Encoding::Rgba) => Some(STANDARD.encode(pixels.rgba.as_flattened())),
            (None, _) => Some(png(pixels.size, &pixels.rgba)?),
        })
    }
}

impl Studio {
    /// A device that was lost stays so, and the next picture needs another.
    fn recover(error: &Error) {
        if let Error::Render(levelwright_render::Error::Device(_)) = error {
            *STUDIO.lock() = Self { renderer: None, wardrobes: Vec::new() };
        }
    }

    fn ready_for(
        &mut self,
        files: &Arc<Files>,
        world: &World,
    ) -> Result<(&mut Renderer, &mut Wardrobe), Error> {
        let renderer = match self.renderer.take() {
            Some(renderer) => renderer,
            None => Renderer::new(Gpu::new()?),
        };
        self.wardrobes.retain(|(owner, _)| owner.strong_count() > 0);
        let known =
            self.wardrobes.iter().position(|(owner, _)| owner.as_ptr() == Arc::as_ptr(files));
        let at = known.unwrap_or_else(|| {
            self.wardrobes.push((Arc::downgrade(files), Wardrobe::new(files, world)));
            self.wardrobes.len() - 1
        });
        Ok((self.renderer.insert(renderer), &mut self.wardrobes[at].1))
    }
}

/// A PNG file in base64.
fn png(size: [u32; 2], pixels: &[[u8; 4]]) -> Result<String, Error> {
    let file = Picture::encode(size, pixels).map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(STANDARD.encode(file))
}

fn settings(world: &World, params: &RenderParams) -> Settings {
    let (defaults, daylight) = (Settings::default(), Light::default());
    let up = world.space().up.as_vec3();
    let sun_direction = Quat::from_rotation_arc(Vec3::Y, up) * daylight.sun_direction;
    let shows = |pass| params.debug.contains(&pass);
    Settings {
        background: params.background.map_or(defaults.background, |color| color.0),
        antialias: params.antialias.unwrap_or(true),
        light: (params.unlit != Some(true)).then_some(Light { up, sun_direction, ..daylight }),
        max_distance: params.max_distance.unwrap_or(f32::INFINITY),
        debug: DebugPasses {
            bounds: shows(DebugPass::Bounds),
            skeleton: shows(DebugPass::Skeleton),
            collision: shows(DebugPass::Collision),
        },
        time: params.time.unwrap_or(0.0),
        ..defaults
    }
}

fn picked(world: &World, target: Target, index: u32) -> Picked {
    Picked {
        id: Id(target).to_string(),
        path: finding::path(world, target.object),
        instance: target.slot.map(|_| index),
    }
}
