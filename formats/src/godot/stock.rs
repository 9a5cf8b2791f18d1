//! The shapes and materials that a world's scenes use, each read once.
//!
//! A mesh of the world is a shape with the materials that a node gives it.

use std::{path::Path, sync::Arc};

use glam::Vec3;
use hashbrown::HashMap;
use levelwright_geom::Bounds;
use levelwright_world::{Geometry, Mesh, MeshId, Section, Unread};

use super::{
    file::{Link, Resource},
    material::{self, Material, MaterialId},
    project::{Identities, Project},
    shape::{Solid, Surface, array_mesh, collider, primitive, wavefront},
    syntax::{Settings, Tag},
};
use crate::{Refusal, disk::has_extension, gltf::Model};

/// In all the shapes that are not a model's.
const MOST_VERTICES: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(u32);

pub struct Shape {
    pub name: Arc<str>,
    pub source: Source,
    /// How a scene can refer to it, if one can.
    pub link: Option<Link>,
    /// Or why it is not known.
    pub solid: Result<Solid, String>,
    pub bounds: Bounds,
    /// By surface.
    pub materials: Vec<Option<MaterialId>>,
    pub is_morphed: bool,
}

/// Where its normals and the rest are to be had.
pub enum Source {
    Nowhere,
    Text(Resource),
    Wavefront(Vec<Surface>),
    Model { model: usize, mesh: MeshId, scale: f32 },
}

impl Shape {
    pub fn new(name: &str, source: Source, solid: Result<Solid, String>) -> Self {
        let bounds =
            solid.as_ref().map_or(Bounds::EVERYWHERE, |it| Bounds::of_points(&it.positions));
        let materials = vec![None; solid.as_ref().map_or(0, |solid| solid.runs.len())];
        Self { name: name.into(), source, link: None, solid, bounds, materials, is_morphed: false }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Dressed {
    pub shape: ShapeId,
    /// By surface.
    pub materials: Vec<Option<MaterialId>>,
}

/// How a MultiMeshInstance3D, which has no materials by surface, can draw a mesh.
pub enum Route<'a> {
    /// With the shape as it is, and perhaps one material over all of it.
    Shape(Option<MaterialId>),
    /// With a copy of the shape that has these materials.
    Copy(&'a [Option<MaterialId>]),
}

pub struct Stock {
    pub project: Project,
    pub identities: Identities,
    pub models: Vec<Model>,
    shapes: Vec<Shape>,
    materials: Vec<Material>,
    /// By [`MeshId`].
    pub meshes: Vec<Dressed>,
    /// By identity.
    known_shapes: HashMap<u32, Option<ShapeId>>,
    known_materials: HashMap<u32, MaterialId>,
    known_meshes: HashMap<Dressed, MeshId>,
    vertices: usize,
}

impl Stock {
    pub fn new(project: Project) -> Self {
        let (identities, models, shapes, materials, meshes) = Default::default();
        let (known_shapes, known_materials, known_meshes, vertices) = Default::default();
        Self {
            project,
            identities,
            models,
            shapes,
            materials,
            meshes,
            known_shapes,
            known_materials,
            known_meshes,
            vertices,
        }
    }

    pub fn shape(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0 as usize]
    }

    pub fn material(&self, id: MaterialId) -> &Material {
        &self.materials[id.0 as usize]
    }

    pub fn add_shape(&mut self, shape: Shape) -> ShapeId {
        self.shapes.push(shape);
        ShapeId(self.shapes.len() as u32 - 1)
    }

    pub fn add_material(&mut self, material: Material) -> MaterialId {
        self.materials.push(material);
        MaterialId(self.materials.len() as u32 - 1)
    }

    pub fn linked_material(&mut self, link: Link) -> MaterialId {
        let identity = self.identities.of(&self.project, &link);
        self.known_materials.get(&identity).copied().unwrap_or_else(|| {
            let id = self.add_material(Material::linked(&self.project, link));
            *self.known_materials.entry(identity).or_insert(id)
        })
    }

    /// A mesh or a collision shape; `None` for one of the latter that has no faces.
    pub fn linked_shape(&mut self, link: Link) -> Option<ShapeId> {
        let identity = self.identities.of(&self.project, &link);
        self.known_shapes.get(&identity).copied().unwrap_or_else(|| {
            let shape = self
                .read_shape(&link)
                .unwrap_or_else(|why| Some(Shape::new(&link.stem(), Source::Nowhere, Err(why))));
            self.vertices +=
                shape.iter().flat_map(|it| &it.solid).map(|it| it.positions.len()).sum::<usize>();
            let id = shape.map(|shape| self.add_shape(Shape { link: Some(link), ..shape }));
            *self.known_shapes.entry(identity).or_insert(id)
        })
    }

    fn read_shape(&mut self, link: &Link) -> Result<Option<Shape>, String> {
        if self.vertices > MOST_VERTICES {
            return Err(format!("the level's meshes have more than {MOST_VERTICES} vertices"));
        }
        if let Some(path) = link.path().filter(|path| has_extension(path, "obj")) {
            let groups = self.wavefront_groups(path)?;
            return Ok(Some(self.wavefront_shape(path, &link.stem(), groups)));
        }
        let resource = self.open(link)?;
        let (class, entry) = (resource.class(), resource.entry());
        let (surfaces, materials): (Vec<_>, Vec<_>) = match primitive::surface(&class, &entry) {
            Some(surface) => (vec![surface?], vec![entry.get("material")]),
            None if class == "ArrayMesh" => array_mesh::surfaces(entry)
                .map(|it| Ok((array_mesh::decode(&it, false)?, it.setting("material"))))
                .collect::<Result<_, String>>()?,
            None if class.ends_with("Shape3D") => match collider::surface(&class, entry) {
                Some(surface) => (vec![surface?], vec![None]),
                None => return Ok(None),
            },
            None => return Err(format!("its mesh is a {class}, which only Godot can make")),
        };
        let materials = materials.into_iter().map(|value| {
            let link = self.project.link(&resource.file, value?)?.ok()?;
            Some(self.linked_material(link))
        });
        let name = Some(entry.string("resource_name")).filter(|name| !name.is_empty());
        Ok(Some(Shape {
            materials: materials.collect(),
            is_morphed: entry.get("_blend_shape_names").is_some_and(|it| it.items().count() > 0),
            ..Shape::new(
                &name.unwrap_or(link.stem()),
                Source::Text(resource.clone()),
                Solid::of(&surfaces),
            )
        }))
    }

    /// As [`Project::open`], without reading a file whose name says that it is binary.
    pub fn open(&self, link: &Link) -> Result<Resource, String> {
        match link.path().filter(|path| !has_extension(path, "tres") && self.project.exists(path)) {
            Some(path) => Err(format!(
                "{} is a binary resource; save it from Godot as .tres",
                self.project.name(path)
            )),
            None => self.project.open(link),
        }
    }

    pub fn wavefront_groups(&self, path: &Path) -> Result<Vec<wavefront::Group>, String> {
        let (bytes, import) = (self.project.bytes(path)?, self.project.import_settings(path));
        let params = import.as_ref().and_then(|file| Some(file.entries(Tag::Other).last()?.1));
        let placing = [("scale_mesh", 1.0), ("offset_mesh", 0.0)].map(|(key, default)| {
            params.map_or(Vec3::splat(default), |it| it.vector(key, [default; 3]).into())
        });
        wavefront::groups(&bytes, placing)
            .map_err(|why| format!("{}, {why}", self.project.name(path)))
    }

    pub fn wavefront_shape(
        &mut self,
        path: &Path,
        name: &str,
        groups: Vec<wavefront::Group>,
    ) -> Shape {
        let materials =
            groups.iter().map(|wavefront::Group { material: [library, name], .. }| {
                let library = Some(library).filter(|it| !it.is_empty())?;
                let library = self.project.path_of(path, library);
                let (color, texture) =
                    wavefront::material(&self.project.bytes(&library).ok()?, name)?;
                let texture = texture.map(|texture| self.project.path_of(&library, &texture));
                let material = Material::new(name, material::Source::Wavefront(color, texture));
                Some(self.add_material(Material { is_tinted: false, ..material }))
            });
        let materials = materials.collect();
        let surfaces = Vec::from_iter(groups.into_iter().map(|group| group.surface));
        let solid = Solid::of(&surfaces);
        Shape { materials, ..Shape::new(name, Source::Wavefront(surfaces), solid) }
    }

    /// A mesh that stands for something that could not be read.
    pub fn unread(&mut self, why: String, bounds: Bounds) -> MeshId {
        let shape = self.add_shape(Shape { bounds, ..Shape::new("", Source::Nowhere, Err(why)) });
        self.mesh(Dressed { shape, materials: Vec::new() })
    }

    pub fn mesh(&mut self, dressed: Dressed) -> MeshId {
        *self.known_meshes.entry(dressed).or_insert_with_key(|dressed| {
            self.meshes.push(dressed.clone());
            MeshId(self.meshes.len() as u32 - 1)
        })
    }

    /// `None` for a mesh that a client added.
    pub fn dressed(&self, mesh: MeshId) -> Option<(&Dressed, &Shape)> {
        self.meshes.get(mesh.0 as usize).map(|dressed| (dressed, self.shape(dressed.shape)))
    }

    pub fn to_world(&self, dressed: &Dressed) -> Mesh {
        let shape = self.shape(dressed.shape);
        let geometry = shape.solid.clone().map(|Solid { positions, triangles, runs }| {
            let surfaces =
                runs.into_iter().zip(&dressed.materials).filter(|(run, _)| !run.is_empty());
            let sections = surfaces.map(|(triangles, material)| {
                let material = material.map(|id| self.material(id));
                Section {
                    triangles,
                    material: material.map(|it| it.name.clone()).unwrap_or_default(),
                    double_sided: material.is_some_and(|it| it.double_sided),
                }
            });
            Geometry { positions, triangles, sections: sections.collect() }
        });
        let geometry = geometry.map_err(|reason| Unread { reason });
        Mesh { name: shape.name.clone(), geometry, bounds: shape.bounds }
    }

    pub fn route<'a>(&self, Dressed { shape, materials }: &'a Dressed) -> Route<'a> {
        let shape = self.shape(*shape);
        match materials.first() {
            _ if shape.link.is_none() => Route::Copy(materials),
            _ if *materials == shape.materials => Route::Shape(None),
            Some(first @ Some(_)) if materials.iter().all(|it| it == first) => Route::Shape(*first),
            _ => Route::Copy(materials),
        }
    }

    /// Why a scene cannot be given this mesh.
    pub fn check_writable(&self, mesh: MeshId) -> Result<(), Refusal> {
        let Some((dressed, shape)) = self.dressed(mesh) else { return Ok(()) };
        let needed = match self.route(dressed) {
            Route::Shape(None) => return shape.link.as_ref().map(drop).ok_or(Refusal::EmptyMesh),
            _ => dressed.materials.iter().flatten(),
        };
        shape.solid.as_ref().map_err(|why| Refusal::Unreadable(why.clone()))?;
        needed.map(|&id| &self.material(id).source).try_for_each(|source| match source {
            material::Source::Model { standard: Err(why), .. } => Err(why.clone()),
            material::Source::Wavefront(..) => Err(Refusal::Unsupported(
                "a batch cannot mix a .mtl file's materials with others; override all its surfaces",
            )),
            _ => Ok(()),
        })
    }
}
