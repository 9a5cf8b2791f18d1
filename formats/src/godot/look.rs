//! How a Godot level looks.

use std::sync::PoisonError;

use glam::{Vec2, Vec3};
use hashbrown::HashMap;
use levelwright_world::{LevelId, MeshId, ObjectId, World};

use super::{
    Scenes,
    material::{
        self, MaterialId,
        look::{Image, Painter, stored_pixels, texture},
    },
    shape::{Surface, array_mesh, collider, primitive},
    stock::{Shape, Source, Stock},
    tree::Marks,
};
use crate::look::{
    CameraLook, LevelLook, LookId, Looks, MaterialLook, MeshLook, Paint, Pixels, SkinLook, Warnings,
};

/// Materials and images are numbered through the whole world, as they are within a model.
fn look_id(index: u32) -> LookId {
    LookId { level: LevelId(0), index }
}

impl Stock {
    /// With all that their vertices carry, by [`Shape::materials`].
    pub fn surfaces(&self, shape: &Shape) -> Vec<Surface> {
        match &shape.source {
            Source::Nowhere => Vec::new(),
            Source::Wavefront(surfaces) => surfaces.clone(),
            Source::Text(resource) => {
                let (class, entry) = (resource.class(), resource.entry());
                let made =
                    primitive::surface(&class, &entry).or_else(|| collider::surface(&class, entry));
                let stored = array_mesh::surfaces(entry).map(|it| array_mesh::decode(&it, true));
                made.into_iter().chain(stored).flatten().collect()
            }
            &Source::Model { model, mesh, scale } => {
                let model = &self.models[model];
                let parts = model.looks().mesh(model.world(), mesh, &mut Vec::new()).parts;
                let surfaces =
                    parts.into_iter().zip(model.primitives(mesh).1).map(|(part, (json, _))| {
                        let (attributes, count) = (&json["attributes"], part.positions.len());
                        Surface {
                            topology: part.topology,
                            positions: part.positions.iter().map(|at| *at * scale).collect(),
                            normals: part.normals.to_vec(),
                            tangents: model.floats(&attributes["TANGENT"], count).to_vec(),
                            colors: part.colors.to_vec(),
                            uvs: ["TEXCOORD_0", "TEXCOORD_1"]
                                .map(|set| model.floats::<Vec2>(&attributes[set], count).to_vec()),
                            indices: part.indices,
                        }
                    });
                surfaces.collect()
            }
        }
    }
}

impl Looks for Scenes {
    fn mesh(&self, world: &World, id: MeshId, warnings: &mut Warnings) -> MeshLook {
        let stock = self.stock();
        let Some((dressed, shape)) = stock.dressed(id) else {
            return MeshLook::plain(world, id, |section| Paint::of(section, None));
        };
        let plain = Paint::Plain { name: "".into(), double_sided: false };
        let mut look = match shape.source {
            Source::Model { model, mesh, scale } => {
                let mut look =
                    stock.models[model].looks().mesh(stock.models[model].world(), mesh, warnings);
                for part in look.parts.iter_mut().filter(|_| scale != 1.0) {
                    let shifts = part.morphs.iter_mut().map(|morph| &mut morph.positions);
                    let all = shifts.chain([&mut part.positions]).flat_map(|it| it.make_mut());
                    all.for_each(|position: &mut Vec3| *position *= scale);
                }
                look
            }
            _ => {
                let parts = stock.surfaces(shape).into_iter().map(|it| it.into_look(plain.clone()));
                MeshLook { parts: parts.collect(), weights: Vec::new() }
            }
        };
        let is_model = matches!(shape.source, Source::Model { .. });
        for (part, material) in look.parts.iter_mut().zip(&dressed.materials) {
            part.paint = material.map_or(plain.clone(), |id| Paint::Stored(look_id(id.0)));
            if !material.map_or(is_model, |id| stock.material(id).is_tinted) {
                part.colors = Default::default();
            }
        }
        look
    }

    fn material(&self, id: LookId, warnings: &mut Warnings) -> MaterialLook {
        let (stock, enlist) = (self.stock(), |image: Image| {
            let mut images = self.images.lock().unwrap_or_else(PoisonError::into_inner);
            let known = images.iter().position(|other| image.is(other));
            images.extend(known.is_none().then_some(image));
            look_id(known.unwrap_or(images.len() - 1) as u32)
        });
        let material = stock.material(MaterialId(id.index));
        match &material.source {
            material::Source::Linked(link) => {
                Painter { project: &stock.project, enlist: &enlist }.paint(material, link, warnings)
            }
            &material::Source::Model { model, index, .. } => {
                let mut look = stock.models[model].looks().material(look_id(index), warnings);
                let textures = look.texture.iter_mut().chain(&mut look.emissive_texture);
                textures
                    .flat_map(|it| &mut it.images)
                    .for_each(|it| *it = enlist(Image::Model(model, it.index)));
                MaterialLook { details: None, ..look }
            }
            material::Source::Wavefront(color, image) => MaterialLook {
                name: material.name.to_string(),
                color: material::to_linear(*color),
                texture: image.clone().map(|path| texture(enlist(Image::File(path)))),
                is_blended: color.w < 0.99,
                ..MaterialLook::default()
            },
        }
    }

    fn image(&self, id: LookId) -> Result<Pixels, String> {
        let images = self.images.lock().unwrap_or_else(PoisonError::into_inner);
        let (image, Stock { project, models, .. }) =
            (images[id.index as usize].clone(), self.stock());
        drop(images);
        match image {
            Image::Model(model, index) => models[model].looks().image(look_id(index)),
            Image::Stored(image) => stored_pixels(&image)
                .ok_or("an image in a scene is compressed, and is left out".into()),
            Image::File(path) => {
                let bytes =
                    project.read(&path).map_err(|why| format!("a texture is left out: {why}"))?;
                Pixels::decode(&bytes).map_err(|why| {
                    format!("{} cannot be used as a texture: {why}", project.name(&path))
                })
            }
        }
    }

    fn level(&self, level: LevelId, warnings: &mut Warnings) -> LevelLook {
        let (scene, mut look, mut of_models) =
            (self.scene(level), LevelLook::default(), HashMap::new());
        let objects = (scene.first..).map(ObjectId).zip(&scene.origins);
        for (id, origin) in objects.filter(|(id, _)| self.snapshot.is_present(*id)) {
            let (profile, Some(object)) =
                (&self.profiles[origin.profile as usize], self.snapshot.object(id))
            else {
                continue;
            };
            look.cameras.extend(profile.lens.map(|lens| CameraLook {
                object: id,
                name: object.name.to_string(),
                lens,
            }));
            let is_posed = object.flags.contains(levelwright_world::Flags::SKINNED);
            let Some((model, node)) = profile.model_node.filter(|_| is_posed) else { continue };
            let own = of_models
                .entry(model)
                .or_insert_with(|| self.stock().models[model].looks().level(LevelId(0), warnings));
            let skin = own
                .skinned
                .get(&ObjectId(node))
                .and_then(|&skin| self.skin(id, model, &own.skins[skin]));
            if let Some(skin) = skin {
                look.skinned.insert(id, look.skins.len());
                look.skins.push(skin);
            }
        }
        look
    }
}

impl Scenes {
    /// A model's skin, with the joints of the instance that `id` is part of.
    fn skin(&self, id: ObjectId, model: usize, skin: &SkinLook) -> Option<SkinLook> {
        let is_root = |(id, _): &(ObjectId, _)| {
            self.origin(*id).is_some_and(|it| it.1.marks.contains(Marks::INSTANCE))
        };
        let parts = self.snapshot.subtree(self.snapshot.lineage(id).find(is_root)?.0);
        let mut objects = HashMap::new();
        for (part, node) in parts.filter_map(|part| Some((part, self.origin(part)?.2.model_node?)))
        {
            objects.entry(node).or_insert(part);
        }
        let scale = match self.stock().dressed(self.snapshot.object(id)?.mesh?)?.1.source {
            Source::Model { scale, .. } => f64::from(scale),
            _ => 1.0,
        };
        let joints = skin.joints.iter().map(|&(joint, mut bind)| {
            bind.translation *= scale;
            Some((*objects.get(&(model, joint.0))?, bind))
        });
        Some(SkinLook { joints: joints.collect::<Option<_>>()? })
    }
}
