//! What a picture can be asked to show.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Color, Numbers, PassParams, Size};
use crate::ops::{Error, TilesetParams};

/// What to draw, and how. Each setting that is given wins over `levelwright.toml`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RenderParams {
    /// The PNG file to write
    #[arg(short, long, value_name = "IMAGE.png", required = true)]
    pub output: Option<PathBuf>,
    /// How the picture is sent back, if it has no file.
    #[arg(skip)]
    pub encoding: Encoding,
    /// Width and height in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,
    /// The colour behind everything; 00000000 is transparent
    #[arg(long, value_name = "RRGGBB")]
    pub background: Option<Color>,
    /// Draw a line this wide round every object; 0 for none
    #[arg(long, value_name = "PIXELS")]
    pub outline: Option<f32>,
    /// The colour of that line [default: 000000]
    #[arg(long, value_name = "RRGGBB")]
    pub outline_color: Option<Color>,
    /// Show colours as they are, with no light
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub unlit: Option<bool>,
    /// Smooth the edges [default: true]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub antialias: Option<bool>,
    /// In place of those in `levelwright.toml`.
    #[arg(skip)]
    pub passes: Option<Vec<PassParams>>,
    /// Leave out the materials with this name, in every pass
    #[arg(long, value_name = "GLOB")]
    pub hide: Vec<String>,
    /// Tint the materials with this name
    #[arg(long, value_name = "GLOB")]
    pub highlight: Vec<String>,
    /// Draw these over the picture
    #[arg(long, value_delimiter = ',', value_name = "PASS")]
    pub debug: Vec<DebugPass>,
    /// Outline faulty plants by rule, and point arrows at those off the screen
    #[arg(long)]
    pub findings: bool,
    /// Say what is at this pixel
    #[arg(long, value_name = "X,Y")]
    pub pick: Vec<Numbers<2>>,
    /// The number of the scene to draw, if not the default one
    #[arg(long, value_name = "NUMBER")]
    pub scene: Option<u32>,
    /// What tile terrain is drawn with.
    #[command(flatten)]
    #[serde(flatten)]
    pub art: TilesetParams,

    /// The name or number of the animation to play, or `all`; with only a time, the first
    #[arg(long, value_name = "NAME", help_heading = "Animation")]
    pub animation: Option<String>,
    /// The moment to draw, in seconds; animations loop
    #[arg(long, value_name = "S", allow_negative_numbers = true, help_heading = "Animation")]
    pub time: Option<f32>,

    /// The name or number of a camera in the level
    #[arg(long, value_name = "NAME", help_heading = "Camera")]
    pub camera: Option<String>,
    /// Look from here, in the level's own coordinates
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, help_heading = "Camera")]
    pub eye: Option<Numbers<3>>,
    /// Look at this point [default: the middle of what is framed]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, help_heading = "Camera")]
    pub target: Option<Numbers<3>>,
    /// Toward the top of the picture [default: the level's up]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, help_heading = "Camera")]
    pub up: Option<Numbers<3>>,
    /// Frame the level from this many degrees round from its front, and above it [default: 35,25]
    #[arg(long, value_name = "AROUND,ABOVE", allow_hyphen_values = true, help_heading = "Camera")]
    pub orbit: Option<Numbers<2>>,
    /// Frame only the objects with this name or path, and what is under them
    #[arg(long, value_name = "GLOB", help_heading = "Camera")]
    pub frame: Vec<String>,
    /// The horizontal field of view in degrees, or 0 for an orthographic view [default: 40]
    #[arg(long, value_name = "DEGREES", help_heading = "Camera")]
    pub fov: Option<f64>,
    /// The width that an orthographic view shows, in the level's units
    #[arg(long, value_name = "UNITS", help_heading = "Camera")]
    pub ortho_width: Option<f64>,
    /// Leave out what is further away than this, in the level's units
    #[arg(long, value_name = "UNITS", help_heading = "Camera")]
    pub max_distance: Option<f32>,
}

/// How a picture is sent back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// As a PNG file.
    #[default]
    Png,
    /// As four bytes for each pixel, by rows from the top.
    Rgba,
    /// Not at all, and it is not drawn. This is for picking.
    None,
}

/// Lines over a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DebugPass {
    /// The box round each object and instance
    Bounds,
    /// The bones of skinned meshes
    Skeleton,
    /// Collision shapes
    Collision,
}

/// The `[render]` table of `levelwright.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(in crate::ops) struct RenderConfig {
    size: Option<Size>,
    background: Option<Color>,
    outline: Option<f32>,
    outline_color: Option<Color>,
    unlit: Option<bool>,
    antialias: Option<bool>,
    pass: Vec<PassParams>,
}

impl RenderParams {
    /// With what the configuration adds, and checked.
    pub(super) fn over(&self, config: &RenderConfig) -> Result<Self, Error> {
        let mut passes = self.passes.clone().unwrap_or_else(|| config.pass.clone());
        let color = self.outline_color.or(config.outline_color);
        let configured = config.outline.filter(|_| self.passes.is_none());
        if let Some(width) = self.outline.or(configured).filter(|&width| width != 0.0) {
            passes.push(PassParams { outline: Some(width), color, ..PassParams::default() });
        }
        if self.outline == Some(0.0) {
            passes.retain(|pass| pass.outline.is_none());
        }
        self.check()?;
        Ok(Self {
            size: self.size.or(config.size),
            background: self.background.or(config.background),
            unlit: self.unlit.or(config.unlit),
            antialias: self.antialias.or(config.antialias),
            passes: Some(passes),
            ..self.clone()
        })
    }

    pub(super) fn passes(&self) -> &[PassParams] {
        self.passes.as_deref().unwrap_or_default()
    }

    fn check(&self) -> Result<(), Error> {
        let is_png =
            |path: &PathBuf| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
        let is_placed = self.eye.is_some()
            || self.target.is_some()
            || self.up.is_some()
            || self.orbit.is_some()
            || !self.frame.is_empty();
        let has_lens = self.fov.is_some() || self.ortho_width.is_some();
        let problem = if !self.output.as_ref().is_none_or(is_png) {
            "the picture is a PNG file, so its name must end in .png"
        } else if !self.time.is_none_or(f32::is_finite) {
            "the time must be a finite number"
        } else if !self.fov.is_none_or(|fov| (0.0..180.0).contains(&fov)) {
            "the field of view must be under 180 degrees, and not negative"
        } else if !self.ortho_width.is_none_or(|width| width > 0.0 && width.is_finite()) {
            "the orthographic width must be a positive number"
        } else if self.ortho_width.is_some() && self.fov.is_some_and(|fov| fov > 0.0) {
            "an orthographic view has no field of view"
        } else if !self.max_distance.is_none_or(|distance| distance > 0.0) {
            "the greatest distance must be a positive number"
        } else if self.camera.is_some() && (is_placed || has_lens) {
            "a camera of the level has its own place and lens; give it, or the other camera settings"
        } else if self.eye.is_some() && self.orbit.is_some() {
            "give an eye or an orbit, not both"
        } else if self.eye.is_some() && self.eye == self.target {
            "the eye and the target are the same point"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(problem.into()))
    }
}
