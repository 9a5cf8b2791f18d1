//! Puts a model's meshes and materials in stock.

use std::path::Path;

use glam::DAffine3;
use hashbrown::HashSet;
use levelwright_world::{Flags, MeshId, ObjectId};

use super::{Import, names::Names};
use crate::{
    gltf::Model,
    godot::{
        file::{Link, stem},
        material::{self, Material, standard::Converter},
        project::Project,
        shape::Solid,
        stock::{Shape, ShapeId, Source, Stock},
        syntax::{Dictionary, Settings},
    },
};

/// By the model's mesh, its shape and the name that Godot gives it.
pub(super) fn add(
    stock: &mut Stock,
    model: &Model,
    path: &Path,
    import: &Import<'_>,
    names: &mut Names,
) -> Vec<(ShapeId, String)> {
    let (world, number, scale) = (model.world(), stock.models.len(), import.scales().0);
    let meshes =
        (0..).map(MeshId).map_while(|id| Some((id, world.mesh(id)?, model.primitives(id).1)));
    let meshes = Vec::from_iter(meshes);
    let primitives = meshes.iter().flat_map(|(.., primitives)| primitives);
    let tinted = primitives.filter(|(it, _)| it["attributes"].get("COLOR_0").is_some());
    let tinted = HashSet::<_>::from_iter(tinted.filter_map(|(it, _)| it["material"].as_u64()));
    let materials = (0..).zip(model.elements("materials")).map(|(index, json)| {
        let name = json["name"].as_str().filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("material_{index}"), Into::into);
        let own = import.of("materials", &name);
        if let Some(link) = extracted(&stock.project, path, own, "use_external", "Material") {
            return stock.linked_material(link);
        }
        let discards_images = import.params.count("gltf/embedded_image_handling", 1) == 0;
        let converter = Converter { project: &stock.project, model, path, discards_images };
        let standard = converter.convert(&json, &name, tinted.contains(&u64::from(index)));
        let material =
            Material::new(&name, material::Source::Model { model: number, index, standard });
        stock.add_material(Material { double_sided: json["doubleSided"] == true, ..material })
    });
    let materials = Vec::from_iter(materials);
    let objects = (0..).map(ObjectId).map_while(|id| world.object(id));
    let morphed = objects.filter(|object| object.flags.contains(Flags::MORPHED));
    let morphed = HashSet::<_>::from_iter(morphed.filter_map(|object| object.mesh));
    let is_alone = meshes.len() == 1;
    let shapes = meshes.into_iter().map(|(id, mesh, primitives)| {
        let solid = mesh.geometry.as_ref().map(|geometry| Solid {
            positions: match scale {
                1.0 => geometry.positions.clone(),
                _ => Vec::from_iter(geometry.positions.iter().map(|at| *at * scale)).into(),
            },
            triangles: geometry.triangles.clone(),
            runs: primitives.iter().map(|(_, run)| run.start as u32..run.end as u32).collect(),
        });
        let bounds = mesh.bounds.transformed(&DAffine3::from_scale([f64::from(scale); 3].into()));
        let fits = bounds.min.as_vec3().is_finite() && bounds.max.as_vec3().is_finite();
        let solid = match solid {
            Ok(_) if !(bounds.is_empty() || fits) => Err("its import scale is too large"),
            solid => solid.map_err(|unread| &*unread.reason),
        };
        let solid = solid.map_err(|why| format!("{}: {why}", stock.project.name(path)));
        let imported = names.next_mesh(&mesh.name);
        let material =
            |json: &serde_json::Value| materials.get(json["material"].as_u64()? as usize).copied();
        let shape = Shape {
            // The name of a file says what its only mesh is, but not what each of several is.
            name: if is_alone {
                format!("{}_{}", stem(path), mesh.name).into()
            } else {
                mesh.name.clone()
            },
            source: Source::Model { model: number, mesh: id, scale },
            link: extracted(
                &stock.project,
                path,
                import.of("meshes", &imported),
                "save_to_file",
                "ArrayMesh",
            ),
            solid,
            bounds,
            materials: primitives.iter().map(|(json, _)| material(json)).collect(),
            is_morphed: morphed.contains(&id),
        };
        (stock.add_shape(shape), imported)
    });
    shapes.collect()
}

/// The file that stands in for a mesh or a material, if the settings under `key` name one that exists.
fn extracted(
    project: &Project,
    model: &Path,
    settings: &Dictionary<'_>,
    key: &str,
    class: &str,
) -> Option<Link> {
    if !settings.flag(&format!("{key}/enabled"), false) {
        return None;
    }
    let [path, fallback] =
        ["path", "fallback_path"].map(|end| settings.string(&format!("{key}/{end}")));
    let path = match path.starts_with("uid://") && !fallback.is_empty() {
        true => project.locate(model, &fallback, Some(&path)),
        false => project.locate(model, &path, None),
    };
    let uid = project.uid_of(&path);
    project.exists(&path).then(|| Link::to_file(path, class, uid))
}
