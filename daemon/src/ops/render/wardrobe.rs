//! The looks of one set of files, in the renderer's terms. Each is made once and kept.

use std::{
    collections::BTreeSet,
    sync::{Arc, Weak},
};

use glam::{Affine3A, Vec3};
use hashbrown::HashMap;
use levelwright_formats::{
    Files,
    look::{
        self, Details, LevelLook, LookId, MaterialLook, Paint, PartLook, TextureLook, Warnings,
    },
};
use levelwright_render::{
    Alpha, Channel, Clip, Image, Interpolation, Material, Morph, Part, Property, Sampler, Shape,
    Texture, Topology, Weights, Wrap,
};
use levelwright_world::{Instances, LevelId, MeshId, Shared, World};
use rayon::prelude::*;

use crate::ops::terrain::TerrainLayers;

pub struct Wardrobe {
    pub levels: Vec<LevelLook>,
    /// Of the levels.
    pub warnings: Warnings,
    pub terrain: TerrainLayers,
    outfits: HashMap<MeshId, Outfit>,
    fabrics: HashMap<Paint, Fabric>,
    images: HashMap<LookId, Result<Arc<Image>, String>>,
    clips: HashMap<LookId, (Clip, Warnings)>,
    /// By address, which the weak pointer keeps from being reused, and which an edit changes.
    placements: HashMap<usize, (Weak<Instances>, Arc<[Affine3A]>)>,
}

/// A mesh of the world.
pub struct Outfit {
    /// What it was made from. A sculpt, or another preview's mesh of the same id, has others.
    positions: Shared<Vec3>,
    pub shape: Arc<Shape>,
    /// For each part.
    pub paints: Vec<Paint>,
    pub weights: Vec<f32>,
    pub is_skinned: bool,
    warnings: Warnings,
}

/// A material of the world.
pub struct Fabric {
    pub material: Arc<Material>,
    pub details: Option<Details<LookId>>,
    warnings: Warnings,
}

impl Wardrobe {
    pub fn new(files: &Files, world: &World) -> Self {
        let mut warnings = Vec::new();
        let levels = (0..world.levels().len() as u32).map(LevelId);
        Self {
            levels: levels.map(|level| files.looks().level(level, &mut warnings)).collect(),
            warnings,
            terrain: TerrainLayers::default(),
            outfits: HashMap::new(),
            fabrics: HashMap::new(),
            images: HashMap::new(),
            clips: HashMap::new(),
            placements: HashMap::new(),
        }
    }

    /// Readies these meshes and their materials, and says what is amiss with them.
    pub fn fetch(
        &mut self,
        files: &Files,
        world: &World,
        meshes: &BTreeSet<MeshId>,
        warnings: &mut BTreeSet<String>,
    ) {
        self.placements.retain(|_, (owner, _)| owner.strong_count() > 0);
        let stale = meshes.iter().filter_map(|&id| {
            let positions = &world.mesh(id)?.geometry.as_ref().ok()?.positions;
            let is_current =
                self.outfits.get(&id).is_some_and(|it| it.positions.is_same(positions));
            (!is_current).then_some((id, positions))
        });
        let made = Vec::from_iter(stale)
            .into_par_iter()
            .map(|(id, at)| (id, Outfit::new(files, world, id, at)));
        self.outfits.extend(made.collect::<Vec<_>>());

        let outfits = || meshes.iter().filter_map(|id| self.outfits.get(id));
        warnings.extend(outfits().flat_map(|outfit| &outfit.warnings).cloned());
        let paints: hashbrown::HashSet<Paint> =
            outfits().flat_map(|outfit| &outfit.paints).cloned().collect();
        self.fetch_fabrics(files, paints.iter().cloned(), warnings);
        let details = paints.iter().filter_map(|paint| self.fabrics[paint].details.as_ref());
        let stand_ins =
            BTreeSet::from_iter(details.flat_map(|details| details.stand_ins.iter().copied()));
        self.fetch_fabrics(files, stand_ins.iter().copied().map(Paint::Stored), warnings);
    }

    fn fetch_fabrics(
        &mut self,
        files: &Files,
        paints: impl Iterator<Item = Paint> + Clone,
        warnings: &mut BTreeSet<String>,
    ) {
        let missing = paints.clone().filter(|paint| !self.fabrics.contains_key(paint));
        let looks = Vec::from_iter(missing.map(|paint| {
            let mut warnings = Vec::new();
            let look = match paint {
                Paint::Stored(id) => files.looks().material(id, &mut warnings),
                Paint::Plain { ref name, double_sided } => {
                    MaterialLook { name: name.to_string(), double_sided, ..MaterialLook::default() }
                }
            };
            (paint, look, warnings)
        }));
        let textures =
            looks.iter().flat_map(|(_, look, _)| look.texture.iter().chain(&look.emissive_texture));
        let images = textures.filter_map(|texture| texture.images.first().copied());
        let images = BTreeSet::from_iter(images.filter(|id| !self.images.contains_key(id)));
        self.images
            .extend(images.into_par_iter().map(|id| (id, image(files, id))).collect::<Vec<_>>());
        for (paint, look, warnings) in looks {
            let fabric = self.weave(files, look, warnings);
            self.fabrics.insert(paint, fabric);
        }
        warnings.extend(paints.flat_map(|paint| self.fabrics[&paint].warnings.clone()));
    }

    fn weave(&mut self, files: &Files, look: MaterialLook, mut warnings: Warnings) -> Fabric {
        let mut texture =
            |look: &Option<TextureLook>| self.texture(files, look.as_ref()?, &mut warnings);
        let (texture, emissive_texture) = (texture(&look.texture), texture(&look.emissive_texture));
        // Without the texture that shades it, it would glow all over.
        let glows = look.emissive_texture.is_some() == emissive_texture.is_some();
        let material = Material {
            name: look.name.into(),
            color: look.color,
            texture,
            emissive: if glows { look.emissive } else { Vec3::ZERO },
            emissive_texture,
            alpha: look
                .cutoff
                .map_or(if look.is_blended { Alpha::Blend } else { Alpha::Opaque }, Alpha::Mask),
            double_sided: look.double_sided,
            unlit: look.unlit,
        };
        Fabric { material: material.into(), details: look.details, warnings }
    }

    fn texture(
        &mut self,
        files: &Files,
        look: &TextureLook,
        warnings: &mut Warnings,
    ) -> Option<Texture> {
        let image = look.images.iter().find_map(|&id| {
            let image = self.images.entry(id).or_insert_with(|| image(files, id));
            image.clone().map_err(|warning| warnings.push(warning)).ok()
        });
        let wrap = look.wrap.map(|wrap| match wrap {
            look::Wrap::Repeat => Wrap::Repeat,
            look::Wrap::Mirror => Wrap::Mirror,
            look::Wrap::Clamp => Wrap::Clamp,
        });
        let sampler =
            Sampler { wrap, is_nearest: look.is_nearest, skips_mipmaps: look.skips_mipmaps };
        Some(Texture { image: image?, sampler, transform: look.transform })
    }

    /// `None` for a mesh that has not been fetched, or could not be read.
    pub fn outfit(&self, mesh: MeshId) -> Option<&Outfit> {
        self.outfits.get(&mesh)
    }

    /// Of an outfit's paint, or of a stand-in for one.
    pub fn fabric(&self, paint: &Paint) -> &Fabric {
        &self.fabrics[paint]
    }

    /// The first material with this name among those that have been fetched.
    pub fn material_named(&self, name: &str) -> Option<Arc<Material>> {
        let named = self.fabrics.iter().filter(|(_, fabric)| *fabric.material.name == *name);
        named.min_by_key(|(paint, _)| *paint).map(|(_, fabric)| fabric.material.clone())
    }

    /// Those of all levels, each with its name.
    pub fn animations(&self) -> impl Iterator<Item = (LookId, String)> {
        (0..).map(LevelId).zip(&self.levels).flat_map(|(level, look)| {
            (0..).map(move |index| LookId { level, index }).zip(look.animations.iter().cloned())
        })
    }

    /// A channel's node is the number of its object's id.
    pub fn clip(&mut self, files: &Files, id: LookId) -> &(Clip, Warnings) {
        self.clips.entry(id).or_insert_with(|| {
            let mut warnings = Vec::new();
            let channels =
                files.looks().animation(id, &mut warnings).into_iter().filter_map(|look| {
                    let property = match look.driven {
                        look::Driven::Translation => Property::Translation,
                        look::Driven::Rotation => Property::Rotation,
                        look::Driven::Scale => Property::Scale,
                        look::Driven::Weights => Property::Weights,
                    };
                    let interpolation = match look.interpolation {
                        look::Interpolation::Step => Interpolation::Step,
                        look::Interpolation::Linear => Interpolation::Linear,
                        look::Interpolation::Cubic => Interpolation::Cubic,
                    };
                    let channel = Channel::new(
                        look.object.0,
                        property,
                        interpolation,
                        look.times,
                        look.values,
                    );
                    channel
                        .map_err(|error| {
                            warnings.push(format!(
                                "part of animation {} is left out: {error}",
                                id.index
                            ))
                        })
                        .ok()
                });
            (Clip { channels: channels.collect(), ..Clip::default() }, warnings)
        })
    }

    /// Those that are present, in order.
    pub fn placements(&mut self, instances: &Arc<Instances>) -> Arc<[Affine3A]> {
        let entry = self.placements.entry(Arc::as_ptr(instances).addr()).or_insert_with(|| {
            (
                Arc::downgrade(instances),
                instances.present().map(|slot| placement(instances, slot)).collect(),
            )
        });
        entry.1.clone()
    }
}

pub fn placement(instances: &Instances, slot: u32) -> Affine3A {
    let instance = instances.get(slot);
    Affine3A { matrix3: instance.axes(), translation: instance.translation.into() }
}

fn image(files: &Files, id: LookId) -> Result<Arc<Image>, String> {
    let pixels = files.looks().image(id)?;
    Image::new(pixels.size, pixels.rgba).map(Arc::new).map_err(|error| error.to_string())
}

impl Outfit {
    fn new(files: &Files, world: &World, id: MeshId, positions: &Shared<Vec3>) -> Self {
        let mut warnings = Vec::new();
        let look = files.looks().mesh(world, id, &mut warnings);
        let shape =
            Shape::new(&Vec::from_iter(look.parts.iter().map(part))).unwrap_or_else(|error| {
                let name = world.mesh(id).map_or("", |mesh| &mesh.name);
                warnings.push(format!("the mesh {name:?} is left out: {error}"));
                Shape::default()
            });
        Self {
            positions: positions.clone(),
            shape: shape.into(),
            is_skinned: look.parts.iter().any(|part| !part.skin.is_empty()),
            paints: look.parts.into_iter().map(|part| part.paint).collect(),
            weights: look.weights,
            warnings,
        }
    }
}

fn part(look: &PartLook) -> Part<'_> {
    Part {
        topology: match look.topology {
            look::Topology::Points => Topology::Points,
            look::Topology::Lines => Topology::Lines,
            look::Topology::Triangles => Topology::Triangles,
        },
        indices: &look.indices,
        positions: &look.positions,
        normals: &look.normals,
        uvs: &look.uvs,
        colors: &look.colors,
        skin: look
            .skin
            .iter()
            .map(|set| Weights { joints: &set.joints, weights: &set.weights })
            .collect(),
        morphs: look
            .morphs
            .iter()
            .map(|it| Morph { positions: &it.positions, normals: &it.normals })
            .collect(),
    }
}
