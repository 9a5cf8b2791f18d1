//! Passes as users write them.

use std::sync::Arc;

use glam::Vec4;
use levelwright_render::{
    self as render, Bias, Material, Outline, OutlineKind, Paint, Pass, Width,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Color;
use crate::ops::{Error, globs::Globs};

/// One drawing of each mesh. The base pass comes first, unless one of them is marked as it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PassParams {
    /// What its material is listed as, if it is a colour.
    pub name: Option<String>,
    /// False switches it off.
    pub enabled: Option<bool>,
    /// Only objects with one of these names or paths, and what is under them; all by default.
    pub objects: Vec<String>,
    /// Whether it is the base pass, which draws each section in its own material.
    pub base: bool,
    /// Draw in this colour.
    pub color: Option<Color>,
    /// Whether light falls on that colour.
    pub lit: bool,
    /// Draw in the level's material of this name.
    pub material: Option<String>,
    /// Draw a line this wide round the mesh; black by default.
    pub outline: Option<f32>,
    /// What that width is measured in.
    pub units: Option<WidthUnits>,
    /// Makes it the depth-offset outline, this many widths behind the mesh, in place of the hull.
    pub offset: Option<f32>,
    /// Between these two distances the line thins to nothing.
    pub fade: Option<[f32; 2]>,
    /// Which faces are left out.
    pub cull: Option<Cull>,
    /// Where it shows, compared with what has been drawn.
    pub depth: Option<DepthTest>,
    /// Whether it hides what is drawn later.
    pub write: Option<bool>,
    /// A depth bias in the depth buffer's steps; positive is towards the camera.
    pub bias: i32,
    /// A depth bias in the change of depth over one pixel.
    pub slope: f32,
    /// How it combines with what has been drawn.
    pub blend: Option<Blend>,
    /// WGSL that defines `displace`, `shade` or both.
    pub shader: Option<String>,
}

/// What the width of a line is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WidthUnits {
    Pixels,
    World,
}

macro_rules! spelt {
    ($(#[$doc:meta] $name:ident: $($variant:ident),*;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($variant),* }

        impl From<$name> for render::$name {
            fn from(spelt: $name) -> Self {
                match spelt { $($name::$variant => Self::$variant),* }
            }
        }
    )*};
}

spelt! {
    /// Which faces a pass leaves out.
    Cull: Back, Front, None;
    /// Where a pass shows, compared with what has been drawn.
    DepthTest: Nearer, Equal, Behind, Always;
    /// How a pass combines with what has been drawn.
    Blend: Opaque, Alpha, Add, Multiply;
}

/// The passes of one picture, each with the objects that it is for.
pub(super) struct Passes {
    /// The first is the usual base pass.
    all: Vec<(Pass, Globs)>,
    /// Those that take its place.
    bases: PassSet,
}

/// One bit for each of [`Passes`].
pub(super) type PassSet = u64;

impl Passes {
    const MOST: usize = 63;
    /// In pixels.
    const WIDEST: f32 = 1000.0;

    /// `named` finds a material of the level. `reach` is how far off the whole level is framed from.
    pub fn new(
        given: &[PassParams],
        named: impl Fn(&str) -> Option<Arc<Material>>,
        reach: impl Fn() -> f32,
        warn: &mut impl Extend<String>,
    ) -> Result<Self, Error> {
        if given.len() > Self::MOST {
            return Err(Error::Invalid(format!("there may be {} passes at most", Self::MOST)));
        }
        let base = [PassParams { base: true, ..PassParams::default() }];
        let passes = base.iter().chain(given).map(|params| {
            let material = params.material(&named);
            if let (Some(name), None) = (&params.material, &material) {
                warn.extend([format!(
                    "a pass is skipped, because no material called {name:?} is in use"
                )]);
            }
            Ok((params.to_pass(material, &reach)?, Globs::new(&params.objects)?))
        });
        let bases =
            (1..).zip(given).fold(0, |set, (at, pass)| set | PassSet::from(pass.base) << at);
        Ok(Self { all: passes.collect::<Result<_, Error>>()?, bases })
    }

    /// For each pattern that has matched no object.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unmatched = self.all.iter().flat_map(|(_, objects)| objects.usage()).filter(|it| !it.1);
        unmatched.map(|(glob, _)| format!("a pass is for {glob:?}, but no mesh has that name"))
    }

    /// Those that are for every object.
    pub fn for_all(&self) -> PassSet {
        self.matching(Globs::is_empty)
    }

    pub fn matching(&self, is_match: impl Fn(&Globs) -> bool) -> PassSet {
        let passes = self.all.iter().enumerate().filter(|(_, (_, objects))| is_match(objects));
        passes.fold(0, |set, (at, _)| set | 1 << at)
    }

    pub fn of(&self, set: PassSet) -> Vec<Pass> {
        let set = set & !PassSet::from(set & self.bases != 0);
        let passes = self.all.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
        passes.map(|(_, (pass, _))| pass.clone()).collect()
    }
}

impl PassParams {
    fn material(&self, named: impl Fn(&str) -> Option<Arc<Material>>) -> Option<Arc<Material>> {
        if let Some(name) = &self.material {
            return named(name);
        }
        let color = self.color.map(Color::linear).or(self.outline.map(|_| Vec4::W))?;
        let name =
            self.name.as_deref().unwrap_or(if self.outline.is_some() { "outline" } else { "pass" });
        Some(Material { name: name.into(), unlit: !self.lit, ..Material::flat(color) }.into())
    }

    fn to_pass(
        &self,
        material: Option<Arc<Material>>,
        reach: impl Fn() -> f32,
    ) -> Result<Pass, Error> {
        self.check().map_err(|problem| Error::Invalid(problem.into()))?;
        let outline = self.outline.map(|width| Outline {
            kind: self.offset.map_or(OutlineKind::Hull, OutlineKind::DepthOffset),
            width: if self.units == Some(WidthUnits::World) {
                Width::World(width)
            } else {
                Width::Pixels(width)
            },
            fade: self
                .fade
                .or_else(|| self.offset.map(|_| [1.0, 3.0].map(|times| times * reach()))),
        });
        let is_own =
            material.is_none() && self.material.is_none() && (self.base || self.shader.is_some());
        Ok(Pass {
            enabled: self.enabled.unwrap_or(true),
            paint: if is_own { Paint::Own } else { Paint::Material(material) },
            outline,
            cull: self.cull.map(Into::into).unwrap_or_default(),
            depth_test: self.depth.map(Into::into).unwrap_or_default(),
            writes_depth: self.write,
            bias: Bias { constant: self.bias, slope: self.slope },
            blend: self.blend.map(Into::into).unwrap_or_default(),
            shader: self.shader.as_deref().map(Into::into),
        })
    }

    fn check(&self) -> Result<(), &'static str> {
        let widest = if self.units == Some(WidthUnits::World) { f32::MAX } else { Passes::WIDEST };
        if !self.outline.is_none_or(|width| (0.0..=widest).contains(&width)) {
            Err("an outline's width must not be negative, nor over 1000 pixels")
        } else if self.outline.is_none()
            && (self.units.is_some() || self.offset.is_some() || self.fade.is_some())
        {
            Err("a pass with units, an offset or a fade needs the width of its outline too")
        } else if !self.offset.is_none_or(|offset| offset > 0.0 && offset.is_finite()) {
            Err("an outline's offset must be a positive number")
        } else if !self.fade.is_none_or(|[near, far]| 0.0 <= near && near < far && far.is_finite())
        {
            Err("an outline fades between two distances, the nearer first")
        } else if !self.slope.is_finite() {
            Err("a pass's slope must be a finite number")
        } else if self.color.is_some() && self.material.is_some() {
            Err("a pass has a colour or a material, not both")
        } else {
            Ok(())
        }
    }
}
