//! How a new node draws a mesh of the world.

use levelwright_world::MeshId;

use super::draft::Draft;
use crate::{
    Refusal,
    godot::{
        material::{self, MaterialId, standard::Setting},
        multimesh::{self, Row},
        profile::Profile,
        shape::{Surface, array_mesh, encode},
        stock::{Route, Shape, Source},
        syntax::{edit::Editor, spell},
    },
};

impl Draft<'_> {
    /// Gives the reference to the mesh, and adds to `lines` what else makes it look as `like` did.
    pub fn drawing(
        &mut self,
        mesh: MeshId,
        like: Option<&Profile>,
        lines: &mut Vec<String>,
    ) -> Result<String, Refusal> {
        let stock = self.scenes.stock();
        stock.check_writable(mesh)?;
        let mut traits = like.iter().flat_map(|it| &it.traits).peekable();
        // Godot writes the properties of a class before those of one that extends it.
        let early = std::iter::from_fn(|| {
            traits.next_if(|it| it.key == "layers" || it.key.starts_with("sorting_"))
        });
        lines.extend(early.map(|it| format!("{} = {}", it.key, it.value)));
        let dressed = stock.dressed(mesh).map(|(dressed, shape)| (stock.route(dressed), shape));
        if let Some((Route::Shape(Some(all)), _)) = dressed {
            lines.push(format!("material_override = {}", self.material(all)?));
        }
        for it in traits {
            let value = it
                .file
                .as_ref()
                .map_or(Ok(it.value.clone()), |file| self.import(file, &it.value))?;
            lines.push(format!("{} = {value}", it.key));
        }
        if let Some(known) = self.resources.meshes.get(&mesh) {
            return Ok(known.clone());
        }
        let reference = match dressed {
            Some((Route::Shape(_), shape)) => {
                self.refer(shape.link.as_ref().ok_or(Refusal::EmptyMesh)?)?
            }
            Some((Route::Copy(materials), shape)) => self.copy_shape(shape, materials)?,
            None => self.add_mesh(mesh)?,
        };
        Ok(self.resources.meshes.entry(mesh).or_insert(reference).clone())
    }

    /// Adds a MultiMesh, and gives the reference to it.
    pub fn multimesh(&mut self, mesh: &str, rows: &[Row]) -> String {
        let (count, buffer) = (rows.len().to_string(), multimesh::buffer(rows, None));
        let body = self.body([
            ("transform_format", "1"),
            ("instance_count", &count),
            ("mesh", mesh),
            ("buffer", &buffer),
        ]);
        self.internal("MultiMesh", &body)
    }

    fn body<'k>(&self, properties: impl IntoIterator<Item = (&'k str, impl AsRef<str>)>) -> String {
        let mut body = String::new();
        properties
            .into_iter()
            .for_each(|(key, value)| body.extend([self.line, key, " = ", value.as_ref()]));
        body
    }

    fn material(&mut self, id: MaterialId) -> Result<String, Refusal> {
        let standard = match &self.scenes.stock().material(id).source {
            material::Source::Linked(link) => return self.refer(link),
            material::Source::Model { standard, .. } => standard.as_ref().map_err(Clone::clone)?,
            material::Source::Wavefront(..) => {
                return Err(Refusal::Unsupported("its material is in a .mtl file"));
            }
        };
        let properties = standard.iter().map(|(key, setting)| match setting {
            Setting::Text(text) => Ok((*key, text.clone())),
            Setting::Texture(link) => Ok((*key, self.refer(link)?)),
        });
        let properties = properties.collect::<Result<Vec<_>, Refusal>>()?;
        Ok(self.shared("StandardMaterial3D", &self.body(properties)))
    }

    fn copy_shape(
        &mut self,
        shape: &Shape,
        materials: &[Option<MaterialId>],
    ) -> Result<String, Refusal> {
        let materials = materials.iter().map(|it| it.map(|id| self.material(id)).transpose());
        let materials = materials.collect::<Result<Vec<_>, _>>()?;
        let Source::Text(resource) = &shape.source else {
            let surfaces = self.scenes.stock().surfaces(shape).into_iter().zip(materials);
            let is_model = matches!(shape.source, Source::Model { .. });
            let surfaces = Vec::from_iter(surfaces.map(|(surface, material)| {
                let is_tinted = is_model && !surface.colors.is_empty();
                let tint = || {
                    self.shared(
                        "StandardMaterial3D",
                        &self.body([("vertex_color_use_as_albedo", "true")]),
                    )
                };
                (surface, material.or_else(|| is_tinted.then(tint)))
            }));
            return Ok(self.array_mesh(&shape.name, surfaces));
        };
        // Its text keeps its levels of detail, and all else that we do not read.
        let text = ["[resource]", &self.imported_body(resource)?].concat();
        let mut copy = Editor::new(text, self.line).ok_or(Refusal::EmptyMesh)?;
        let surfaces =
            array_mesh::surfaces(copy.entry()).zip(&materials).map(|(stored, material)| {
                let kept = stored
                    .0
                    .iter()
                    .filter(|(key, _)| key != "material")
                    .map(|(key, it)| (&**key, it.0));
                let mut entries =
                    Vec::from_iter(kept.chain(material.as_deref().map(|it| ("material", it))));
                entries.sort_by_key(|(key, _)| *key);
                spell::dictionary(entries, self.line)
            });
        copy.set("_surfaces", &spell::array(surfaces));
        Ok(self.shared("ArrayMesh", copy.entry().body()))
    }

    fn add_mesh(&mut self, id: MeshId) -> Result<String, Refusal> {
        let mesh = self.world.mesh(id).ok_or(Refusal::EmptyMesh)?;
        let geometry =
            mesh.geometry.as_ref().map_err(|unread| Refusal::Unreadable(unread.reason.clone()))?;
        let surfaces = Vec::from_iter(geometry.sections.iter().map(|section| {
            let run = section.triangles.start as usize..section.triangles.end as usize;
            let name = (!section.material.is_empty())
                .then(|| ("resource_name", spell::string(&section.material)));
            let body = self.body(
                name.into_iter().chain(section.double_sided.then(|| ("cull_mode", "2".into()))),
            );
            let surface = Surface::new(
                geometry.positions.to_vec(),
                geometry.triangles[run].as_flattened().to_vec(),
            );
            (surface, (!body.is_empty()).then(|| self.shared("StandardMaterial3D", &body)))
        }));
        Ok(self.array_mesh(&mesh.name, surfaces))
    }

    fn array_mesh(&mut self, name: &str, surfaces: Vec<(Surface, Option<String>)>) -> String {
        let surfaces = surfaces.into_iter().filter(|(surface, _)| !surface.indices.is_empty());
        let surfaces = surfaces.map(|(surface, material)| {
            let mut entries = encode::entries(surface, self.scene.file.format());
            entries.extend(material.map(|material| ("material", material)));
            entries.sort_by_key(|(key, _)| *key);
            spell::dictionary(entries, self.line)
        });
        let name = (!name.is_empty()).then(|| ("resource_name", spell::string(name)));
        let body = self.body(name.into_iter().chain([("_surfaces", spell::array(surfaces))]));
        self.shared("ArrayMesh", &body)
    }
}
