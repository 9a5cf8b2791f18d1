//! What a node's class and properties mean for the rules and for merging.

use std::{convert::Infallible, sync::Arc};

use hashbrown::HashMap;
use levelwright_geom::{Bounds, camera::Lens};
use levelwright_world::{Flags, MeshId, Record};

use super::{
    BATCH_KEY, RECORD_KEY,
    file::{File, Link, Place, Resource},
    multimesh::Array,
    shape::opaque,
    stock::{Dressed, ShapeId, Source, Stock},
    syntax::{Settings, Value, edit::with_references},
    tree::setup::{Property, Sheet},
};
use crate::{Refusal, gltf};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// A Node3D.
    Group,
    Mesh,
    Array,
    /// A StaticBody3D.
    Body,
    /// Physics or a path moves it.
    Moving,
    Area,
    Collider,
    Csg,
    /// Any other class in 3D.
    #[default]
    Other,
    /// It has no place in 3D, and so its children begin again from the world's origin.
    Placeless,
}

impl Kind {
    fn of(class: &str) -> Self {
        match class {
            "Node3D" => Self::Group,
            "MeshInstance3D" => Self::Mesh,
            "MultiMeshInstance3D" => Self::Array,
            "StaticBody3D" => Self::Body,
            "RigidBody3D" | "CharacterBody3D" | "AnimatableBody3D" | "VehicleBody3D"
            | "SoftBody3D" | "PhysicalBone3D" | "PathFollow3D" | "BoneAttachment3D"
            | "SpringArm3D" => Self::Moving,
            "Area3D" => Self::Area,
            "CollisionShape3D" | "CollisionPolygon3D" => Self::Collider,
            "NavigationAgent3D" => Self::Placeless,
            "GridMap" | "Decal" | "VoxelGI" | "LightmapGI" | "LightmapProbe"
            | "ReflectionProbe" | "FogVolume" | "RootMotionView" => Self::Other,
            _ if class.starts_with("CSG") => Self::Csg,
            _ if class.ends_with("3D") || opaque::speaks_of_terrain(class) => Self::Other,
            _ => Self::Placeless,
        }
    }
}

/// A property that a batch must have too.
#[derive(Clone)]
pub struct Trait {
    pub key: String,
    pub value: String,
    /// Where its references lead from.
    pub file: Option<Arc<File>>,
}

#[derive(Default)]
pub struct Profile {
    pub class: Arc<str>,
    pub kind: Kind,
    /// Whether its transform is relative to the world.
    pub is_top_level: bool,
    pub flags: Flags,
    pub mesh: Option<MeshId>,
    pub array: Option<Arc<Array>>,
    /// Round what a CSG node adds, in its own space.
    pub reach: Option<Bounds>,
    pub lens: Option<Lens>,
    pub model_node: Option<(usize, u32)>,
    pub is_scripted: bool,
    /// The name of its script, if that is of a terrain add-on.
    pub terrain_script: Option<String>,
    pub record: Option<Arc<Record>>,
    /// Its record as the scene has it, or null.
    pub stored: serde_json::Value,
    /// What is wrong with that.
    pub flaw: Option<String>,
    /// How the game may depend on the node itself.
    pub duty: Option<Refusal>,
    /// What else about it a batch cannot have.
    pub oddity: Option<Refusal>,
    pub traits: Vec<Trait>,
    /// The same as one text, which is equal for equal resources.
    pub likeness: Option<Box<str>>,
}

pub type Arrays = HashMap<Place, Result<Option<Arc<Array>>, String>>;

pub struct Profiler<'a> {
    pub stock: &'a mut Stock,
    pub arrays: &'a mut Arrays,
    pub sheet: &'a Sheet<'a>,
}

/// Whether a MultiMeshInstance3D can have this property of a mesh's node, with the same effect.
pub fn is_trait(key: &str) -> bool {
    key.starts_with("instance_shader_parameters/")
        || key.starts_with("gi_")
        || key.starts_with("sorting_")
        || matches!(
            key,
            "layers"
                | "cast_shadow"
                | "material_overlay"
                | "transparency"
                | "extra_cull_margin"
                | "lod_bias"
                | "ignore_occlusion_culling"
        )
}

/// Godot leaves such a property out when it saves.
pub fn is_default(key: &str, value: Value<'_>) -> bool {
    let default = match key {
        "layers" | "cast_shadow" | "gi_mode" | "gi_lightmap_texel_scale" | "lod_bias" => 1.0,
        "sorting_use_aabb_center" => 1.0,
        "transparency" | "extra_cull_margin" | "sorting_offset" | "ignore_occlusion_culling" => 0.0,
        _ if key.starts_with("visibility_range") => 0.0,
        _ => return value.is_null(),
    };
    value.is_null() || value.number().or(value.flag().map(f64::from)) == Some(default)
}

/// Whether a property is taken account of elsewhere, or says nothing to the game.
fn is_settled(key: &str) -> bool {
    key.starts_with("surface_material_override/")
        || key.starts_with("metadata/_")
        || key.starts_with("editor_")
        || key.starts_with("rotation_")
        || key.ends_with("_margin")
        || [RECORD_KEY, BATCH_KEY].contains(&key)
        || matches!(
            key,
            "mesh"
                | "multimesh"
                | "material_override"
                | "visible"
                | "skeleton"
                | "script"
                | "unique_name_in_owner"
                | "visibility_range_fade_mode"
        )
}

impl Profiler<'_> {
    pub fn profile(mut self) -> Profile {
        let (sheet, base) = (self.sheet, self.sheet.base);
        let script = self.link("script").and_then(Result::ok);
        let script_name = script.as_ref().map(|script| script.stem().into_owned());
        let mut it = Profile {
            class: base.class.clone(),
            kind: if base.unread.is_some() { Kind::Other } else { Kind::of(&base.class) },
            model_node: base.model_node,
            is_scripted: base.is_scripted || sheet.setting("script").is_some(),
            terrain_script: script_name.filter(|name| opaque::speaks_of_terrain(name)),
            lens: (&*base.class == "Camera3D" && base.model_node.is_none()).then(|| lens(sheet)),
            ..Profile::default()
        };
        it.is_top_level = it.kind != Kind::Placeless && sheet.flag("top_level", false);
        let is_hidden = match it.kind {
            Kind::Placeless => sheet.flag("own_world_3d", false),
            kind => kind != Kind::Collider && !sheet.flag("visible", true),
        };
        it.flags.set(Flags::HIDDEN, is_hidden);
        it.flags.set(Flags::ANIMATED, it.kind == Kind::Moving && !sheet.flag("freeze", false));
        it.flags.set(Flags::SKINNED, base.is_skinned || sheet.setting("skin").is_some());
        if let Err((why, bounds)) = self.fill_geometry(&mut it) {
            it.mesh = Some(self.stock.unread(why, bounds));
        }
        self.fill_record(&mut it);
        self.fill_traits(&mut it);
        it
    }

    fn link(&self, key: &str) -> Option<Result<Link, String>> {
        let Property { value, file, .. } = self.sheet.property(key)?;
        self.stock.project.link(file?, value)
    }

    /// The error says why it is not known what it draws, and where that may be.
    fn fill_geometry(&mut self, it: &mut Profile) -> Result<(), (String, Bounds)> {
        let (sheet, anywhere) = (self.sheet, |why| (why, Bounds::EVERYWHERE));
        sheet.base.unread.clone().map_or(Ok(()), Err).map_err(anywhere)?;
        let shape = match (it.kind, &*it.class) {
            (Kind::Mesh, _) | (_, "SoftBody3D") => self.shape("mesh").map_err(anywhere)?,
            (Kind::Collider, _) if !sheet.flag("disabled", false) => {
                self.shape("shape").map_err(anywhere)?
            }
            (Kind::Array, _) => self.fill_array(it).map_err(anywhere)?,
            (Kind::Csg, class) => {
                let mesh =
                    self.shape("mesh").ok().flatten().map(|shape| self.stock.shape(shape).bounds);
                let adds = sheet.count("operation", 0) == 0;
                it.reach = adds.then(|| mesh.unwrap_or_else(|| opaque::csg_bounds(class, sheet)));
                None
            }
            (_, "GridMap") => match opaque::grid_bounds(sheet) {
                none if none.is_empty() => None,
                bounds => return Err(("it is a GridMap, whose cells are not read".into(), bounds)),
            },
            (_, class) if opaque::speaks_of_terrain(class) => {
                return Err(anywhere(format!(
                    "it is a {class}, whose ground only its add-on can make"
                )));
            }
            _ => None,
        };
        let Some(id) = shape else {
            let is_made =
                it.kind == Kind::Mesh && it.is_scripted && sheet.property("mesh").is_none();
            return if is_made {
                Err(anywhere("its script makes its mesh".into()))
            } else {
                Ok(())
            };
        };
        let dressed = self.dress(id);
        let shape = self.stock.shape(id);
        let is_sheet = matches!(&shape.source, Source::Text(resource) if is_fine_plane(resource));
        if is_sheet
            && dressed.materials.iter().flatten().any(|&it| self.stock.material(it).displaces)
        {
            return Err(("its shader gives it its heights".into(), shape.bounds));
        }
        it.flags.set(Flags::MORPHED, shape.is_morphed);
        it.flags.set(Flags::COLLIDER_ONLY, it.kind == Kind::Collider);
        it.mesh = Some(self.stock.mesh(dressed));
        Ok(())
    }

    fn shape(&mut self, key: &str) -> Result<Option<ShapeId>, String> {
        match self.sheet.property(key) {
            None => Ok(self.sheet.base.shape),
            Some(_) => {
                Ok(self.link(key).transpose()?.and_then(|link| self.stock.linked_shape(link)))
            }
        }
    }

    fn fill_array(&mut self, it: &mut Profile) -> Result<Option<ShapeId>, String> {
        let Some(link) = self.link("multimesh").transpose()? else { return Ok(None) };
        let resource = self.stock.open(&link)?;
        let read = || Array::read(resource.clone()).map(|array| array.map(Arc::new));
        it.array = self.arrays.entry(resource.place()).or_insert_with(read).clone()?;
        if it.array.is_none() {
            return Ok(None);
        }
        let mesh =
            resource.entry().get("mesh").and_then(|it| self.stock.project.link(&resource.file, it));
        Ok(self
            .stock
            .linked_shape(mesh.ok_or("its MultiMesh has no mesh until a script gives it one")??))
    }

    fn dress(&mut self, shape: ShapeId) -> Dressed {
        let mut materials = self.stock.shape(shape).materials.clone();
        let all = self.link("material_override").and_then(Result::ok);
        for (surface, material) in materials.iter_mut().enumerate() {
            let own = || self.link(&format!("surface_material_override/{surface}"))?.ok();
            if let Some(link) = all.clone().or_else(own) {
                *material = Some(self.stock.linked_material(link));
            }
        }
        Dressed { shape, materials }
    }

    fn fill_record(&self, it: &mut Profile) {
        let Some(value) = self.sheet.setting(RECORD_KEY) else { return };
        let slots = it.array.as_ref().map_or(0, |array| array.instances.slots());
        it.stored = value.to_json().unwrap_or_default();
        match gltf::record::read(&it.stored, slots) {
            Ok(extras) => {
                it.flags.set(Flags::EDITOR_ONLY, extras.editor_only);
                it.record =
                    extras.record.filter(|record| *record != Record::default()).map(Arc::new);
            }
            Err(why) => it.flaw = Some(format!("metadata/{why}")),
        }
    }

    fn fill_traits(&mut self, it: &mut Profile) {
        let mut likeness = Vec::new();
        for &Property { key, value, file } in &self.sheet.properties {
            let is_default = is_default(key, value);
            if is_trait(key) && !is_default {
                let Ok(text) = with_references::<Infallible>(value.0, |reference| {
                    let link =
                        file.and_then(|file| self.stock.project.follow(file, reference).ok());
                    Ok(link.map(|link| {
                        self.stock.identities.of(&self.stock.project, &link).to_string()
                    }))
                });
                likeness.push(format!("{key}={text}"));
                it.traits.push(Trait {
                    key: key.into(),
                    value: value.0.into(),
                    file: file.cloned(),
                });
            } else if is_default || is_settled(key) {
            } else if let Some(name) = key.strip_prefix("metadata/") {
                it.duty
                    .get_or_insert_with(|| Refusal::Other(format!("it has the metadata {name:?}")));
            } else if matches!(it.kind, Kind::Group | Kind::Mesh | Kind::Array) {
                it.oddity.get_or_insert_with(|| {
                    Refusal::Other(format!("it has a {key} of its own, which an instance cannot"))
                });
            }
        }
        likeness.sort_unstable();
        it.likeness = (!likeness.is_empty()).then(|| likeness.join("\n").into());
        if it.is_scripted {
            it.duty = Some(Refusal::Unsupported("it has a script"));
        } else if self.sheet.flag("unique_name_in_owner", false) {
            it.duty = Some(Refusal::Unsupported("it has a unique name, by which scripts find it"));
        }
        let unwritable =
            || self.stock.check_writable(it.mesh.filter(|_| it.kind == Kind::Mesh)?).err();
        let particular = || {
            let (dressed, _) = self.stock.dressed(it.mesh.filter(|_| it.kind == Kind::Mesh)?)?;
            let mut materials = dressed.materials.iter().flatten();
            materials.find_map(|&id| self.stock.material(id).needs_node).map(Refusal::Unsupported)
        };
        let imported = self.sheet.base.obstacle.clone();
        it.oddity = it.oddity.take().or(imported).or_else(unwritable).or_else(particular);
    }
}

/// Whether it is a level PlaneMesh with vertices within its edges.
fn is_fine_plane(resource: &Resource) -> bool {
    let it = resource.entry();
    resource.class() == "PlaneMesh"
        && it.count("orientation", 1) == 1
        && it.count("subdivide_width", 0) > 0
}

fn lens(camera: &Sheet<'_>) -> Lens {
    let [fov_degrees, width, near, far] =
        [("fov", 75.0), ("size", 1.0), ("near", 0.05), ("far", 4000.0)]
            .map(|(key, default)| f64::from(camera.number(key, default)));
    match camera.count("projection", 0) {
        1 => Lens::Orthographic { width, near, far },
        _ => Lens::Perspective { fov_degrees, near, far },
    }
}
