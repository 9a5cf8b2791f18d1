//! From one section in one pass to shader features, pipeline state and uniforms.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3, Vec4};

use crate::{
    Alpha, Blend, Cull, DepthTest, Material, Outline, OutlineKind, Settings, Texture, Topology,
    Width, mesh::Coat, shape::Span, srgb_from_linear,
};

/// Only this much alpha hides the hull behind a blended surface, so only this much is outlined.
const SOLID_ALPHA: f32 = 0.95;
/// A blended surface can be picked where it has this much.
const VISIBLE_ALPHA: f32 = 0.1;
/// How many widths a hull is moved away, so that it stays behind thin and flat things.
const HULL_OFFSET: f32 = 1.0;

bitflags::bitflags! {
    /// Which lines of the shader are compiled. A software driver pays for every one, at every
    /// vertex or pixel.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Features: u16 {
        /// The vertices are in view space already.
        const POSED = 1;
        const NORMAL = 1 << 1;
        const UV = 1 << 2;
        const COLOR = 1 << 3;
        const TEXTURE = 1 << 4;
        const GLOW = 1 << 5;
        const LIT = 1 << 6;
        const MASK = 1 << 7;
        const BLEND = 1 << 8;
        const HULL = 1 << 9;
        /// An outline round the holes of a texture.
        const FRINGE = 1 << 10;
        const ID = 1 << 11;
        const DISPLACE = 1 << 12;
        const SHADE = 1 << 13;
        const TINT = 1 << 14;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Color,
    Ids,
}

/// Which vertices are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Body,
    Hull { with_uvs: bool },
}

/// All that makes one pipeline differ from another, for one target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub features: Features,
    pub shader: Option<Arc<str>>,
    pub topology: Topology,
    pub cull: Cull,
    pub is_mirrored: bool,
    pub depth_test: DepthTest,
    pub writes_depth: bool,
    /// The constant, and the bits of the slope.
    pub bias: (i32, u32),
    pub blend: Blend,
}

/// The shader's `Draw`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniforms {
    color: Vec4,
    /// The colour of an outline, or else that of a highlight.
    ink: Vec4,
    emissive: Vec3,
    cutoff: f32,
    uv_rows: [Vec4; 4],
    /// In pixels, and in units.
    width: [f32; 2],
    fade: [f32; 2],
    offset: f32,
    pub first_id: u32,
    pub vertices_per_copy: u32,
    padding: u32,
}

#[derive(Clone)]
pub(crate) struct Style<'a> {
    pub state: State,
    pub source: Source,
    uniforms: Uniforms,
    /// The base colour's and the emissive one.
    pub textures: [Option<&'a Texture>; 2],
}

impl<'a> Style<'a> {
    /// What draws `coat`: one style, or for an outline none to two.
    pub fn of(
        coat: &Coat<'a>,
        span: &Span,
        settings: &Settings,
        purpose: Purpose,
    ) -> [Option<Self>; 2] {
        match (coat.pass.outline, purpose) {
            (None, Purpose::Color) => [Some(Self::surface(coat, span, settings)), None],
            (None, Purpose::Ids) if coat.pass.depth_test == DepthTest::Nearer => {
                let mut style = Self::cut_out(coat, coat.material, span, VISIBLE_ALPHA);
                style.state.features =
                    (style.state.features | Features::ID) - Features::SHADE - Features::BLEND;
                (style.state.blend, style.state.writes_depth) = (Blend::Opaque, true);
                [Some(style), None]
            }
            (Some(outline), Purpose::Color)
                if span.topology == Topology::Triangles
                    && !matches!(outline.width, Width::Pixels(..=0.0) | Width::World(..=0.0)) =>
            {
                Self::outline(coat, span, outline, settings.pixel_scale)
            }
            _ => [None, None],
        }
    }

    /// Its uniforms for a target that `needs_encoding`. A plain outline's colour is encoded here once,
    /// rather than at every pixel.
    pub fn uniforms(&self, needs_encoding: bool) -> Uniforms {
        let features = self.state.features;
        let is_plain = features.intersects(Features::HULL | Features::FRINGE)
            && !features.contains(Features::SHADE);
        let encoded = || Vec4::from(srgb_from_linear(self.uniforms.ink).map(f32::from)) / 255.0;
        Uniforms {
            ink: if is_plain && needs_encoding { encoded() } else { self.uniforms.ink },
            ..self.uniforms
        }
    }

    /// The pass's own state, with nothing read from any material's textures.
    fn plain(coat: &Coat<'a>, sides_of: &Material, span: &Span) -> Self {
        let pass = coat.pass;
        let blend = match (pass.blend, coat.material.alpha) {
            (Blend::Auto, Alpha::Blend) => Blend::Alpha,
            (Blend::Auto, _) => Blend::Opaque,
            (given, _) => given,
        };
        let cull = match pass.cull {
            Cull::Auto if sides_of.double_sided => Cull::None,
            Cull::Auto => Cull::Back,
            given => given,
        };
        let mut features = Features::empty();
        features.set(Features::BLEND, !blend.is_solid());
        if let Some(shader) = &pass.shader {
            features.set(Features::DISPLACE, defines(shader, "displace"));
            features.set(Features::SHADE, defines(shader, "shade"));
            features.set(Features::NORMAL, span.has_normals && pass.outline.is_none());
            features |= Features::UV;
        }
        let is_solid = blend.is_solid() && pass.depth_test == DepthTest::Nearer;
        let state = State {
            features,
            shader: pass.shader.clone(),
            topology: span.topology,
            cull,
            is_mirrored: false,
            depth_test: pass.depth_test,
            writes_depth: pass.writes_depth.unwrap_or(is_solid),
            bias: (pass.bias.constant, pass.bias.slope.to_bits()),
            blend,
        };
        Self { state, source: Source::Body, uniforms: Uniforms::zeroed(), textures: [None; 2] }
    }

    fn read_color(&mut self, material: &'a Material, has_colors: bool) {
        self.uniforms.color = material.color;
        self.state.features.set(Features::COLOR, has_colors);
        self.read_texture(0, material.texture.as_ref(), Features::TEXTURE);
        if let Alpha::Mask(cutoff) = material.alpha {
            self.state.features |= Features::MASK;
            self.uniforms.cutoff = cutoff;
        }
    }

    fn read_texture(&mut self, slot: usize, texture: Option<&'a Texture>, feature: Features) {
        let Some(Texture { transform: Affine2 { matrix2, translation }, .. }) = texture else {
            return;
        };
        self.textures[slot] = texture;
        self.state.features |= feature | Features::UV;
        for row in 0..2 {
            self.uniforms.uv_rows[2 * slot + row] =
                matrix2.row(row).extend(translation[row]).extend(0.0);
        }
    }

    fn surface(coat: &Coat<'a>, span: &Span, settings: &Settings) -> Self {
        let material = &**coat.material;
        let mut style = Self::plain(coat, material, span);
        // A pass with a material of its own covers the mesh's colours.
        style.read_color(material, span.has_colors && std::ptr::eq(material, coat.own));
        style.read_texture(1, material.emissive_texture.as_ref(), Features::GLOW);
        style.uniforms.emissive = material.emissive;
        if settings.light.is_some()
            && !material.unlit
            && (span.has_normals || span.topology == Topology::Triangles)
        {
            style.state.features |= Features::LIT;
            style.state.features.set(Features::NORMAL, span.has_normals);
        }
        style.state.features.set(Features::TINT, coat.is_highlighted);
        style.uniforms.ink = settings.highlight;
        style
    }

    /// Draws only where `material` has no hole.
    fn cut_out(coat: &Coat<'a>, material: &'a Material, span: &Span, blend_cutoff: f32) -> Self {
        let mut style = Self::plain(coat, material, span);
        if material.alpha != Alpha::Opaque {
            style.uniforms.cutoff = blend_cutoff;
            style.state.features |= Features::MASK;
            style.read_color(material, span.has_colors);
        }
        style
    }

    fn outline(coat: &Coat<'a>, span: &Span, outline: Outline, scale: f32) -> [Option<Self>; 2] {
        let mut fringe = Self::cut_out(coat, coat.own, span, SOLID_ALPHA);
        let (cull, offset) = match outline.kind {
            OutlineKind::Hull => (Cull::Front, HULL_OFFSET),
            OutlineKind::DepthOffset(widths) => (Cull::Back, widths),
        };
        fringe.uniforms = Uniforms {
            ink: coat.material.color,
            width: match outline.width {
                Width::Pixels(pixels) => [pixels * scale, 0.0],
                Width::World(units) => [0.0, units],
            },
            fade: outline.fade.unwrap_or([f32::MAX / 2.0, f32::MAX]),
            offset,
            ..fringe.uniforms
        };
        let (mut hull, features) = (fringe.clone(), fringe.state.features);
        hull.source =
            Source::Hull { with_uvs: features.intersects(Features::UV | Features::COLOR) };
        hull.state.features |= Features::HULL;
        if coat.pass.cull == Cull::Auto {
            hull.state.cull = cull;
        }
        fringe.state.features |= Features::FRINGE;
        [Some(hull), features.contains(Features::TEXTURE).then_some(fringe)]
    }
}

/// Whether the WGSL has a function of this name, outside line comments.
fn defines(shader: &str, name: &str) -> bool {
    let code = shader.lines().filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    Vec::from_iter(words.filter(|word| !word.is_empty()))
        .windows(2)
        .any(|pair| pair == ["fn", name])
}
