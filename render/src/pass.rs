//! One drawing of a mesh.

use std::sync::Arc;

use glam::Vec4;

use crate::Material;

/// How a mesh is drawn once. The default is the base pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// The on-off switch.
    pub enabled: bool,
    /// Its material.
    pub paint: Paint,
    /// If present, it draws a line round the mesh, flat in the colour of its material.
    pub outline: Option<Outline>,
    /// Which faces are left out.
    pub cull: Cull,
    /// Where it shows.
    pub depth_test: DepthTest,
    /// Whether it hides what is drawn later. By default it does if it is opaque and tests depth.
    pub writes_depth: Option<bool>,
    /// Moves it in depth alone.
    pub bias: Bias,
    /// How it combines with what is there.
    pub blend: Blend,
    /// WGSL that defines either or both of these, in view space:
    ///
    /// ```wgsl
    /// // Vertex { position, normal, uv }; returns the new position.
    /// fn displace(vertex: Vertex) -> vec3f
    /// // Surface { position, normal, uv, color, pixel }; returns linear colour and alpha.
    /// fn shade(surface: Surface) -> vec4f
    /// ```
    ///
    /// They can use `frame.time`, `frame.world_from_view` and `lit(color, normal)`.
    pub shader: Option<Arc<str>>,
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            enabled: true,
            paint: Paint::Own,
            outline: None,
            cull: Cull::Auto,
            depth_test: DepthTest::Nearer,
            writes_depth: None,
            bias: Bias::default(),
            blend: Blend::Auto,
            shader: None,
        }
    }
}

impl Pass {
    /// Draws every section again in `material`.
    pub fn with(material: Arc<Material>) -> Self {
        Self { paint: Paint::Material(Some(material)), ..Self::default() }
    }

    /// Draws a line of one colour round the mesh.
    pub fn outline(outline: Outline, color: Vec4) -> Self {
        let material = Material { name: "outline".into(), ..Material::flat(color) };
        Self { outline: Some(outline), ..Self::with(material.into()) }
    }
}

/// Which material a pass uses.
#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// Each section's own.
    Own,
    /// This one for every section. With none, the pass is skipped unless an object supplies one.
    Material(Option<Arc<Material>>),
}

/// Which faces a pass leaves out. A mirrored transform does not swap them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// Back faces, unless the material is double-sided; for a hull, front faces.
    #[default]
    Auto,
    /// Those that face away.
    Back,
    /// Those that face the camera.
    Front,
    /// Neither.
    None,
}

/// Where a pass shows, compared with what has been drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DepthTest {
    /// Where it is at least as near.
    #[default]
    Nearer,
    /// Where it is exactly as near.
    Equal,
    /// Where it is hidden.
    Behind,
    /// Everywhere.
    Always,
}

/// The rasteriser's depth bias. Positive is towards the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bias {
    /// In the smallest steps of the depth buffer.
    pub constant: i32,
    /// In the change of depth over one pixel.
    pub slope: f32,
}

/// How a pass combines with what has been drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Blend {
    /// As the material's alpha mode says.
    #[default]
    Auto,
    /// It replaces it.
    Opaque,
    /// It covers it by its alpha.
    Alpha,
    /// It adds its colour times its alpha.
    Add,
    /// It multiplies it by its colour.
    Multiply,
    /// It keeps it, and only hides what is further away.
    Holdout,
}

impl Blend {
    /// Whether the order of drawing makes no difference.
    pub(crate) fn is_solid(self) -> bool {
        matches!(self, Self::Opaque | Self::Holdout)
    }
}

/// A line round a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    /// How it is kept from covering the mesh.
    pub kind: OutlineKind,
    /// How wide it is.
    pub width: Width,
    /// Between these distances it thins to nothing.
    pub fade: Option<[f32; 2]>,
}

impl Outline {
    /// The inverted hull, at any distance.
    pub fn hull(width: Width) -> Self {
        Self { kind: OutlineKind::Hull, width, fade: None }
    }
}

/// The two built-in outlines. Both widen the mesh along its welded normals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutlineKind {
    /// Draws the back faces, so that every fold gets a line.
    Hull,
    /// Draws the front faces, this many widths further away, so that only deeper steps get a line.
    DepthOffset(f32),
}

/// The width of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// The same at every distance.
    Pixels(f32),
    /// In the world's units.
    World(f32),
}
