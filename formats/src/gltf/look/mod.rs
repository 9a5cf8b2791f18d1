//! How a glTF level looks. Each element is parsed when it is asked for, and leniently: a value of
//! the wrong type counts as absent.

mod animation;
mod collider;
mod material;
mod mesh;
pub mod model;
mod stage;

use bytemuck::Pod;
use levelwright_world::{LevelId, MeshId, Section, Shared, World};
use serde_json::Value;

use super::{
    Document, Set,
    accessor::{all_finite, fault_in},
    element::Component,
    extension::LOD,
    fault::Result,
    schema::Int,
    store::Reader,
};
use crate::look::{
    ChannelLook, Details, LevelLook, LookId, Looks, MaterialLook, MeshLook, Paint, Pixels, Warnings,
};

impl Looks for Set {
    fn mesh(&self, world: &World, id: MeshId, warnings: &mut Warnings) -> MeshLook {
        let Some((document, source)) = self.source_of_mesh(id) else {
            return MeshLook::plain(world, id, |section| {
                Paint::of(section, self.named_like(section))
            });
        };
        match [world, &self.snapshot].map(|world| world.mesh(id)?.geometry.as_ref().ok()) {
            [Some(now), Some(as_read)] => mesh::read(document, source, now, as_read, warnings),
            _ => MeshLook::default(),
        }
    }

    fn material(&self, id: LookId, warnings: &mut Warnings) -> MaterialLook {
        material::read(self.document(id.level), id.index, warnings)
    }

    fn image(&self, id: LookId) -> std::result::Result<Pixels, String> {
        material::image(self.document(id.level), &self.confinement, id.index)
    }

    fn level(&self, level: LevelId, warnings: &mut Warnings) -> LevelLook {
        stage::read(self.document(level), &self.snapshot, warnings)
    }

    fn animation(&self, id: LookId, warnings: &mut Warnings) -> Vec<ChannelLook> {
        animation::read(self.document(id.level), id.index, warnings)
    }
}

impl Set {
    /// The material that saving would give a section of a new mesh.
    fn named_like(&self, section: &Section) -> Option<LookId> {
        let is_like = |material: &Value| {
            material["name"] == *section.material
                && (material["doubleSided"] == true) == section.double_sided
        };
        let mut documents = self.documents.iter().filter(|_| !section.material.is_empty());
        documents.find_map(|document| {
            document
                .values("materials")
                .position(|it| is_like(&it))
                .map(|at| document.look_id(at as u32))
        })
    }
}

impl Document {
    /// An element of a top-level array, or null.
    fn value(&self, array: &str, index: Option<u32>) -> Value {
        let item = index.and_then(|index| self.item(array, index));
        item.and_then(|item| serde_json::from_str(item.text()).ok()).unwrap_or_default()
    }

    fn values(&self, array: &str) -> impl Iterator<Item = Value> {
        let indices = (0..).take_while(move |&index| self.item(array, index).is_some());
        indices.map(move |index| self.value(array, Some(index)))
    }

    fn look_id(&self, index: u32) -> LookId {
        LookId { level: self.level, index }
    }
}

fn index(value: &Value) -> Option<u32> {
    let number = value.as_f64()?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite())
}

fn numbers<const N: usize>(value: &Value) -> Option<[f32; N]> {
    each(value).map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn name(element: &Value) -> &str {
    element["name"].as_str().unwrap_or_default()
}

/// What a message calls an element.
fn label(kind: &str, element: &Value, index: u32) -> String {
    match name(element) {
        "" => format!("{kind} {index}"),
        name => format!("the {kind} {name:?}"),
    }
}

/// The MSFT_lod of a node or a material.
fn details<T>(element: &Value, stand_in: impl FnMut(u32) -> Option<T>) -> Option<Details<T>> {
    let ids = each(&element["extensions"][LOD]["ids"]).filter_map(index);
    let stand_ins = Vec::from_iter(ids.filter_map(stand_in));
    let coverages = each(&element["extras"]["MSFT_screencoverage"]).map_while(number);
    (!stand_ins.is_empty()).then(|| Details::new(stand_ins, coverages))
}

/// An accessor of any type as finite floats.
struct Floats {
    /// How many make an element.
    width: usize,
    bytes: bytes::Bytes,
}

impl Floats {
    fn read(reader: &Reader<'_>, link: &Value) -> Result<Self> {
        let at = accessor_index(reader, link)?;
        let (element, mut bytes) = reader.packed(at)?;
        if element.component != Component::F32 {
            reader.charge(bytes.len(), size_of::<f32>())?;
            let stored = bytes.chunks_exact(element.size()).flat_map(|one| {
                element.offsets().map(|offset| element.component.read(&one[offset..]) as f32)
            });
            let floats = Vec::from_iter(stored.map(|one| element.dequantize(one).to_ne_bytes()));
            bytes = floats.into_flattened().into();
        }
        let floats = Self { width: element.rows * element.columns, bytes };
        if all_finite(&floats.cast()) {
            Ok(floats)
        } else {
            Err(fault_in(at, "a number is NaN or infinite"))
        }
    }

    fn cast<T: Pod>(&self) -> Shared<T> {
        Shared::from_bytes(self.bytes.clone())
    }
}

fn accessor_index(reader: &Reader<'_>, link: &Value) -> Result<usize> {
    index(link)
        .map_or(Int::INVALID, |at| Int(at as usize))
        .below(reader.store.accessors.len(), "/accessors")
}
