//! The attributes that reading a level passes over.

use bytemuck::Pod;
use glam::Vec3;
use levelwright_world::{Geometry, Shared};
use serde_json::Value;

use super::{Floats, accessor_index, each, index, label, material, number};
use crate::{
    gltf::{
        Document,
        extension::DRACO,
        fault::{Fault, Result, malformed},
        read::piece::Draco,
        save::normals::{Surface, relight},
        schema::Int,
        store::Reader,
        vertices::{MeshSource, NORMAL, POSITION, Part},
    },
    look::{MeshLook, MorphLook, Paint, PartLook, Topology, Warnings, WeightSet},
};

/// Positions and triangles come from the world, which has decoded them and holds any sculpt.
pub fn read(
    document: &Document,
    source: &MeshSource,
    now: &Geometry,
    as_read: &Geometry,
    warnings: &mut Warnings,
) -> MeshLook {
    let (json, reader) = (document.value("meshes", Some(source.index)), document.store.reader());
    let mut warn = |what: &str, fault: Fault| {
        let mesh = label("mesh", &json, source.index);
        warnings.push(format!("{mesh} is drawn without its {what}: {}", fault.reason()));
    };
    let parts = source.parts.iter().map(|part| {
        let json = &json["primitives"][part.primitive];
        let draco = decode_draco(&reader, json).unwrap_or_else(|fault| {
            warn("attributes", fault);
            None
        });
        Primitive { reader: &reader, json, draco, count: part.vertices.len(), warn: &mut warn }
            .read(document, part, now)
    });
    let mut parts = Vec::from_iter(parts);
    if now.positions != as_read.positions {
        follow_sculpt(&mut parts, &source.parts, now, as_read);
    }
    let own_weights =
        || each(&json["weights"]).map(|weight| number(weight).unwrap_or(0.0)).collect();
    MeshLook { parts, weights: source.weights.as_deref().map_or_else(own_weights, Vec::from) }
}

/// Gives the normals that saving would.
fn follow_sculpt(looks: &mut [PartLook], parts: &[Part], now: &Geometry, as_read: &Geometry) {
    let mut lit =
        Vec::from_iter(looks.iter_mut().zip(parts).filter(|(look, _)| !look.normals.is_empty()));
    let mut surfaces = Vec::from_iter(lit.iter().map(|(look, part)| Surface {
        first: part.vertices.start,
        normals: look.normals.to_vec(),
        triangles: vec![&now.triangles[part.triangles.clone()]],
    }));
    relight(&as_read.positions, &now.positions, &mut surfaces);
    lit.iter_mut()
        .zip(surfaces)
        .for_each(|((look, _), surface)| look.normals = surface.normals.into());
}

fn decode_draco(reader: &Reader<'_>, primitive: &Value) -> Result<Option<draco_core::Mesh>> {
    let draco = &primitive["extensions"][DRACO];
    let (Some(view), Some(attribute)) =
        (index(&draco["bufferView"]), index(&draco["attributes"][POSITION]))
    else {
        return Ok(None);
    };
    let stream = Draco {
        view: Int(view as usize).below(reader.store.views.len(), "/bufferViews")?,
        attribute,
        positions: accessor_index(reader, &primitive["attributes"][POSITION])?,
        indices: accessor_index(reader, &primitive["indices"]).ok(),
    };
    stream.mesh(reader).map(Some)
}

struct Primitive<'a> {
    reader: &'a Reader<'a>,
    json: &'a Value,
    draco: Option<draco_core::Mesh>,
    /// Of vertices.
    count: usize,
    warn: &'a mut dyn FnMut(&str, Fault),
}

impl Primitive<'_> {
    fn read(&mut self, document: &Document, part: &Part, geometry: &Geometry) -> PartLook {
        let (first, json) = (part.vertices.start as u32, self.json);
        let corners = geometry.triangles[part.triangles.clone()].as_flattened();
        let positions = match &geometry.positions {
            all if all.len() == self.count => all.clone(),
            all => all[part.vertices.clone()].to_vec().into(),
        };
        let material = index(&json["material"]);
        let plain = Paint::Plain { name: "".into(), double_sided: false };
        let paint = material.map_or(plain, |at| Paint::Stored(document.look_id(at)));
        let mut look =
            PartLook::bare(corners.iter().map(|corner| corner - first).collect(), positions, paint);
        if let Some(mode @ 0..4) = index(&json["mode"]) {
            look.topology = if mode == 0 { Topology::Points } else { Topology::Lines };
            look.indices = self.or_warn("lines", self.points_or_lines(mode));
        }
        look.normals = self.attribute(NORMAL);
        look.uvs = self.attribute(&format!("TEXCOORD_{}", material::uv_set(document, material)));
        look.colors = self.colors();
        for set in 0.. {
            let joints = self.attribute::<[f32; 4]>(&format!("JOINTS_{set}"));
            let weights = self.attribute(&format!("WEIGHTS_{set}"));
            if joints.is_empty() || weights.is_empty() {
                break;
            }
            let joints = joints.iter().map(|four| four.map(|joint| joint as u32)).collect();
            look.skin.push(WeightSet { joints, weights });
        }
        for target in each(&json["targets"]) {
            let [positions, normals] = [POSITION, NORMAL].map(|name| {
                let shifts =
                    target.get(name).map(|link| Floats::read(self.reader, link)).transpose();
                self.or_warn(
                    "morph targets",
                    shifts.and_then(|shifts| self.per_vertex::<Vec3>(shifts)),
                )
            });
            look.morphs.push(MorphLook { positions, normals });
        }
        // The world's positions have the default weights in them already.
        if let Some(stored) =
            (!look.morphs.is_empty()).then(|| self.attribute(POSITION)).filter(|it| !it.is_empty())
        {
            look.positions = stored;
        }
        look
    }

    fn or_warn<T: Default>(&mut self, what: &str, outcome: Result<T>) -> T {
        outcome.map_err(|fault| (self.warn)(what, fault)).unwrap_or_default()
    }

    fn floats(&self, name: &str) -> Result<Option<Floats>> {
        let Some(link) = self.json["attributes"].get(name) else { return Ok(None) };
        let Some(id) = index(&self.json["extensions"][DRACO]["attributes"][name]) else {
            return Floats::read(self.reader, link).map(Some);
        };
        let (element, _) = self.reader.layout(accessor_index(self.reader, link)?)?;
        let attribute = self.draco.as_ref().and_then(|mesh| mesh.attribute_by_unique_id(id));
        let attribute = attribute.ok_or_else(|| malformed(name, "the Draco data lacks it"))?;
        let width = usize::from(attribute.num_components());
        let is_float = attribute.data_type() == draco_core::DataType::Float32;
        let floats = attribute.read_f32s(self.count, width).into_iter();
        let floats =
            floats.map(|one| if is_float { one } else { element.dequantize(one) }.to_ne_bytes());
        Ok(Some(Floats { width, bytes: Vec::from_iter(floats).into_flattened().into() }))
    }

    fn per_vertex<T: Pod>(&self, floats: Option<Floats>) -> Result<Shared<T>> {
        match floats {
            Some(floats)
                if floats.width * 4 != size_of::<T>()
                    || floats.bytes.len() != self.count * size_of::<T>() =>
            {
                Err(Fault::Unread(
                    "there is not one value of the right type for each vertex".into(),
                ))
            }
            floats => Ok(floats.map(|floats| floats.cast()).unwrap_or_default()),
        }
    }

    /// Empty if it is absent or cannot be read.
    fn attribute<T: Pod>(&mut self, name: &str) -> Shared<T> {
        self.or_warn(name, self.floats(name).and_then(|floats| self.per_vertex(floats)))
    }

    fn colors(&mut self) -> Shared<[f32; 4]> {
        let colors = self.floats("COLOR_0").and_then(|floats| match floats {
            Some(Floats { width: 3, .. }) => {
                let opaque = self.per_vertex::<Vec3>(floats)?;
                Ok(Vec::from_iter(opaque.iter().map(|color| color.extend(1.0).to_array())).into())
            }
            _ => self.per_vertex(floats),
        });
        self.or_warn("COLOR_0", colors)
    }

    fn points_or_lines(&self, mode: u32) -> Result<Vec<u32>> {
        const LOOP: u32 = 2;
        let mut indices = match self.json.get("indices") {
            Some(link) => {
                Shared::from_bytes(self.reader.indices(accessor_index(self.reader, link)?)?)
                    .to_vec()
            }
            None => Vec::from_iter(0..self.count as u32),
        };
        if indices.iter().any(|&index| index as usize >= self.count) {
            return Err(Fault::Unread("a vertex index is out of range".into()));
        }
        if mode == LOOP {
            indices.extend(indices.first().copied());
        }
        Ok(if mode < LOOP { indices } else { indices.windows(2).flatten().copied().collect() })
    }
}
