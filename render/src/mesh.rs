//! Meshes, and the rules for which section each pass draws.

use std::sync::Arc;

use glam::Vec3;

use crate::{Material, Paint, Pass, Shape};

/// Geometry at some levels of detail, with its materials and passes.
#[derive(Clone, Debug)]
pub struct Mesh {
    /// The finest first. The first whose `min_coverage` is met is drawn, in every pass.
    pub lods: Vec<Lod>,
    /// By slot.
    pub materials: Vec<Arc<Material>>,
    /// In the order in which they are drawn.
    pub passes: Vec<Pass>,
    /// What is measured to choose a level of detail, if not the bounds of the first.
    pub gauge: Option<Sphere>,
}

/// A sphere in a mesh's own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its centre.
    pub centre: Vec3,
    /// Its radius.
    pub radius: f32,
}

/// One level of detail.
#[derive(Clone, Debug)]
pub struct Lod {
    /// Its geometry.
    pub shape: Arc<Shape>,
    /// One for each part of the shape. A part without one is not drawn.
    pub sections: Vec<Section>,
    /// The share of the picture's area that the mesh's bounding sphere must cover.
    pub min_coverage: f32,
    /// Slots whose sections no pass draws.
    pub hidden_materials: Vec<usize>,
}

/// How one part of a shape is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    /// The slot of its material.
    pub material: usize,
    /// Whether any pass draws it.
    pub enabled: bool,
}

/// What an object changes about its mesh. Objects are drawn together only if they share one `Arc`.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// By slot.
    pub materials: Vec<Option<Arc<Material>>>,
    /// By pass.
    pub pass_materials: Vec<Option<Arc<Material>>>,
    /// Drawn after the mesh's own.
    pub extra_passes: Vec<Pass>,
    /// What is tinted.
    pub highlights: Vec<Highlight>,
}

/// What to tint in [`Settings::highlight`](crate::Settings::highlight).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Highlight {
    /// The section with this index.
    Section(usize),
    /// Every section with this slot.
    Material(usize),
}

/// One section in one pass.
pub(crate) struct Coat<'a> {
    pub section: usize,
    pub order: usize,
    pub pass: &'a Pass,
    pub material: &'a Arc<Material>,
    /// The section's own material.
    pub own: &'a Material,
    pub is_highlighted: bool,
}

impl Lod {
    /// Part `i` has slot `i`, at every size.
    pub fn new(shape: Arc<Shape>) -> Self {
        let sections = (0..shape.part_count()).map(|material| Section { material, enabled: true });
        Self {
            sections: sections.collect(),
            shape,
            min_coverage: 0.0,
            hidden_materials: Vec::new(),
        }
    }
}

impl Mesh {
    /// One level of detail with a material for each part, and the base pass.
    pub fn new(shape: Arc<Shape>, materials: Vec<Arc<Material>>) -> Self {
        Self { lods: vec![Lod::new(shape)], materials, passes: vec![Pass::default()], gauge: None }
    }

    /// Each material that some pass draws at some level of detail, once.
    pub fn materials_in_use<'a>(
        &'a self,
        overrides: Option<&'a Overrides>,
    ) -> Vec<&'a Arc<Material>> {
        let mut used = Vec::new();
        for coat in self.lods.iter().flat_map(|lod| self.coats(lod, overrides)) {
            if !used.contains(&coat.material) {
                used.push(coat.material);
            }
        }
        used
    }

    /// The mesh's passes and then the object's, switched on or not.
    pub(crate) fn all_passes<'a>(
        &'a self,
        overrides: Option<&'a Overrides>,
    ) -> impl Iterator<Item = &'a Pass> {
        self.passes.iter().chain(overrides.into_iter().flat_map(|own| &own.extra_passes))
    }

    /// All that is drawn, by section and then by pass.
    pub(crate) fn coats<'a>(
        &'a self,
        lod: &Lod,
        overrides: Option<&'a Overrides>,
    ) -> Vec<Coat<'a>> {
        let mut coats: Vec<Coat<'a>> = Vec::new();
        for (index, section) in lod.sections.iter().take(lod.shape.part_count()).enumerate() {
            let slot = section.material;
            let overridden = overrides.and_then(|own| own.materials.get(slot)?.as_ref());
            let Some(own) = overridden.or(self.materials.get(slot)) else { continue };
            if !section.enabled || lod.hidden_materials.contains(&slot) {
                continue;
            }
            let marks = [Highlight::Section(index), Highlight::Material(slot)];
            let is_highlighted =
                overrides.is_some_and(|own| own.highlights.iter().any(|mark| marks.contains(mark)));
            let first = coats.len();
            for (order, pass) in self.all_passes(overrides).enumerate().filter(|(_, p)| p.enabled) {
                let overridden = overrides.and_then(|own| own.pass_materials.get(order)?.as_ref());
                let (material, is_extra) = match (overridden, &pass.paint) {
                    (Some(material), _) | (None, Paint::Material(Some(material))) => {
                        (material, true)
                    }
                    (None, Paint::Material(None)) => continue,
                    (None, Paint::Own) => (own, false),
                };
                let is_its_own = is_extra && material == own;
                if is_its_own && coats[first..].iter().any(|coat| coat.material == own) {
                    continue;
                }
                coats.push(Coat { section: index, order, pass, material, own, is_highlighted });
            }
        }
        coats
    }
}
