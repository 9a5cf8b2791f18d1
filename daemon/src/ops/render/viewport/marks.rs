//! The layers that mark findings and the selection. They show through the scene, so they do not
//! depend on it.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec4};
use hashbrown::HashSet;
use levelwright_geom::Bounds;
use levelwright_render::{
    Blend, DepthTest, Material, Outline, Pass, Renderer, Scene, Settings, View, Width, Window,
};
use levelwright_world::{Target, World};
use rayon::prelude::*;

use super::{
    super::{
        dress::Dressed,
        findings::{color_of, redrawn},
        spelling::Color,
        walk::is_in_scene,
    },
    cast::damage,
    sheet::{CLEAR, Print, Rgba, Shot},
};
use crate::ops::{Error, Finding};

const SELECTED: Color = Color([0x5c, 0xff, 0xb0, 0xff]);
/// The largest on the screen are outlined, while these triangles last. The others get a dot.
const MOST_TRIANGLES: u64 = 150_000;
/// In points, as are the next two.
const LEAST_OUTLINED_RADIUS: f64 = 11.0;
const DOT_RADIUS: f64 = 3.6;
const DOT_SPACING: f64 = 9.0;
const MOST_POSED: usize = 16;
const DOT_RIM: Rgba = [0x14, 0x16, 0x1a, 0xff];

/// Something to mark.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark {
    pub target: Target,
    /// The plant that it is a part of, or else itself.
    pub whole: Target,
    pub bounds: Bounds,
    /// How far above the ground it is.
    pub gap: f64,
    color: Color,
    triangles: u64,
}

/// The marks as one camera sees them.
#[derive(Default)]
pub struct Overlay {
    scene: Scene,
    /// How many of the scene's objects have each colour.
    colors: Vec<(Rgba, usize)>,
    dots: Vec<(DVec2, Rgba)>,
    /// The middle of each mark that is shown, in points.
    pub spots: Vec<(DVec2, Target)>,
}

impl Mark {
    fn new(world: &World, target: Target, color: Color, gap: f64) -> Self {
        let triangles_of = |id| {
            let object = world.object(id)?;
            let copies = object.instances.as_ref().filter(|_| target.slot.is_none());
            let own = world.mesh(object.mesh?)?.geometry.as_ref().ok()?.triangles.len() as u64;
            Some(own * copies.map_or(1, |all| all.count().into()))
        };
        let triangles = match target.slot {
            Some(_) => triangles_of(target.object).unwrap_or(0),
            None => world.subtree(target.object).filter_map(triangles_of).sum(),
        };
        let bounds = Some(world.bounds_of(target)).filter(Bounds::is_finite);
        let bounds = bounds.unwrap_or_else(|| Bounds::at(world.transform_of(target).translation));
        Self { target, whole: target, bounds, gap, color, triangles }
    }

    /// One for each part of each faulty plant, by plant, in the colour of its gravest rule.
    pub fn of_findings(world: &World, mut findings: Vec<Finding>, scene: Option<u32>) -> Vec<Self> {
        findings.retain(|finding| finding.rule.is_of_plants());
        findings.dedup_by_key(|finding| finding.target());
        let shown = findings.par_iter().filter(|it| is_in_scene(world, it.subject.id, scene));
        let marks = shown.flat_map_iter(|finding| {
            let (whole, gap) = (finding.target(), finding.distance.unwrap_or(0.0).into());
            let color = color_of(finding.rule);
            finding
                .parts()
                .filter_map(move |it| Some(Self { whole, ..Self::new(world, it, color?, gap) }))
        });
        marks.collect()
    }

    /// A batch stands for its members, and what the world does not hold for nothing.
    pub fn of_selected(world: &World, selected: &[Target]) -> Vec<Self> {
        let mut targets = Vec::new();
        for &target in selected.iter().filter(|&&target| world.holds(target)) {
            match world.object(target.object).and_then(|object| object.batch.as_ref()) {
                Some(batch) => targets.extend(batch.members.iter().copied().map(Target::from)),
                None => targets.push(target),
            }
        }
        targets.par_iter().map(|&target| Self::new(world, target, SELECTED, 0.0)).collect()
    }

    /// Moves the first few to where they are drawn, which for a character is not where it is placed.
    pub fn pose(marks: &mut [Self], dressed: &Dressed, world: &World) {
        let mut objects = dressed.scene.objects.iter().zip(&dressed.are_moving);
        if objects.any(|(object, &is_moving)| is_moving || object.pose.is_some()) {
            for mark in marks.iter_mut().take(MOST_POSED) {
                let parts = redrawn(dressed, world, [mark.target].into_iter(), &[]);
                let bounds: Bounds = parts.iter().flat_map(|part| part.bounds()).collect();
                mark.bounds = if bounds.is_empty() { mark.bounds } else { bounds };
            }
        }
    }

    /// With the ground that it should stand on.
    pub fn with_ground(&self, up: DVec3) -> Bounds {
        let Bounds { min, max } = self.bounds;
        self.bounds.union(Bounds { min: min - up * self.gap, max: max - up * self.gap })
    }
}

impl Overlay {
    pub fn new(marks: &[Mark], dressed: &Dressed, world: &World, shot: &Shot) -> Self {
        let view = shot.rig.view(shot.size);
        let (mut overlay, seen) = (Self::default(), in_view(marks, &view));
        let is_large = |(radius, ..): &(f64, _, _)| *radius >= LEAST_OUTLINED_RADIUS;
        let (mut large, small): (Vec<_>, Vec<_>) = seen.into_iter().partition(is_large);
        large.sort_by(|a, b| b.0.total_cmp(&a.0));
        let budget = shot.grade.most_triangles().map_or(MOST_TRIANGLES, |most| most / 8);
        let (mut left, mut outlined) = (budget.min(MOST_TRIANGLES), BTreeMap::<_, Vec<_>>::new());
        let mut taken = HashSet::new();
        for (radius, at, mark) in large.into_iter().chain(small) {
            // The largest is outlined even in a draft, unless it is as heavy as the ground.
            let allowed = if outlined.is_empty() { MOST_TRIANGLES } else { left };
            if radius >= LEAST_OUTLINED_RADIUS && (1..=allowed).contains(&mark.triangles) {
                left = left.saturating_sub(mark.triangles);
                outlined.entry(mark.color.0).or_default().push(mark.target);
            } else if taken.insert((at / DOT_SPACING).to_array().map(|cell| cell as i32)) {
                overlay.dots.push((at, mark.color.0));
            } else {
                continue;
            }
            overlay.spots.push((at, mark.whole));
        }
        for (color, targets) in outlined {
            let mut objects = redrawn(dressed, world, targets.into_iter(), &passes(Color(color)));
            overlay.colors.push((color, objects.len()));
            overlay.scene.objects.append(&mut objects);
        }
        overlay
    }

    /// For one camera, whether both give the same picture.
    pub fn shows_same(&self, other: &Self) -> bool {
        (&self.dots, &self.colors) == (&other.dots, &other.colors)
            && damage(&self.scene.objects, &other.scene.objects).is_empty()
    }

    pub fn print(&self, renderer: &mut Renderer, shot: &Shot) -> Result<Print, Error> {
        let view = shot.view();
        let mut pixels = match (&self.scene.objects[..], &self.dots[..]) {
            ([], []) => return Ok(Print::empty()),
            ([], _) => vec![CLEAR; Window::whole(view.size).area()],
            _ => {
                let usual = Settings { background: CLEAR, light: None, ..Settings::default() };
                let settings = Settings { most_triangles: None, ..shot.settings(usual) };
                renderer.picture(&self.scene, &view, &settings, &mut [])?.rgba
            }
        };
        for &(at, color) in &self.dots {
            stamp(&mut pixels, view.size, at * shot.scale(), DOT_RADIUS * shot.scale(), color);
        }
        Ok(Print::whole(view.size, pixels))
    }
}

/// Each with its radius and its middle on the screen.
fn in_view<'a>(marks: &'a [Mark], view: &View) -> Vec<(f64, DVec2, &'a Mark)> {
    let (frustum, screen, eye) = (view.frustum(), view.screen(), view.eye());
    let focal_length = view.projection().x_axis.x * f64::from(view.size[0]) / 2.0;
    let seen = marks.par_iter().filter(|mark| frustum.may_see_bounds(&mark.bounds)).map(|mark| {
        let centre = mark.bounds.centre();
        let radius = mark.bounds.size().length() / 2.0 * focal_length / eye.distance(centre);
        (radius, screen.pixel(centre).unwrap_or(DVec2::MIN), mark)
    });
    seen.collect()
}

/// The first pass leaves the mesh's depth, which keeps its outline off it and its tint within it.
fn passes(color: Color) -> [Pass; 3] {
    let (alpha, width) = if color == SELECTED { (0.08, 3.0) } else { (0.16, 2.0) };
    let tint = Material { double_sided: true, ..Material::flat(color.linear().with_w(alpha)) };
    [
        Pass { blend: Blend::Holdout, ..Pass::default() },
        Pass::outline(Outline::hull(Width::Pixels(width)), color.linear()),
        Pass { depth_test: DepthTest::Equal, ..Pass::with(tint.into()) },
    ]
}

/// A disc with a dark rim, under what is there.
fn stamp(pixels: &mut [Rgba], size: [u32; 2], centre: DVec2, radius: f64, color: Rgba) {
    let Some(window) = Window::between(centre - radius, centre + radius, size) else { return };
    for (y, row) in (window.at[1]..).zip(window.rows(size[0])) {
        for (x, pixel) in (window.at[0]..).zip(&mut pixels[row]) {
            let distance = centre.distance(DVec2::new(x.into(), y.into()) + 0.5);
            let cover = |radius: f64| (radius - distance).clamp(0.0, 1.0) as f32;
            let [rim, fill] = [DOT_RIM, color].map(|it| Vec4::from(it.map(f32::from)));
            let own = rim
                .lerp(fill, cover(radius * 0.8))
                .with_w(255.0 * cover(radius))
                .to_array()
                .map(|part| part as u8);
            if own[3] > pixel[3] {
                *pixel = own;
            }
        }
    }
}
