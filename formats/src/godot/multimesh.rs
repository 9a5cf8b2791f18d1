//! The instances of a MultiMesh.

use std::sync::Arc;

use glam::{DAffine3, DMat3, Vec3};
use levelwright_world::{Instance, Instances};

use super::{
    file::Resource,
    syntax::{Settings, Value, edit::Editor, spell},
};

/// The numbers of a transform: each row of its basis, followed by that part of its origin.
const ROW: usize = 12;

pub struct Array {
    pub resource: Resource,
    /// The numbers of one instance, its colour and custom data included.
    stride: usize,
    /// Those that `visible_instance_count` hides too.
    numbers: Vec<f32>,
    /// Without any shear.
    pub instances: Arc<Instances>,
    pub is_sheared: bool,
}

/// One instance on its way to a file.
pub struct Row {
    /// The slot whose colour it has, and whose transform if it has no new one.
    pub from: Option<u32>,
    pub transform: Option<DAffine3>,
}

impl Array {
    /// `None` if it draws nothing in 3D. The error is a clause for the user.
    pub fn read(resource: Resource) -> Result<Option<Self>, String> {
        let it = resource.entry();
        let (count, buffer) = (it.count("instance_count", 0) as usize, it.get("buffer"));
        let Some(buffer) = buffer.filter(|_| count > 0 && it.count("transform_format", 0) == 1)
        else {
            return Ok(None);
        };
        let extras =
            ["use_colors", "use_custom_data"].into_iter().filter(|key| it.flag(key, false));
        let stride = ROW + 4 * extras.count();
        let numbers = buffer.floats().filter(|numbers| numbers.len() == count * stride);
        let numbers = numbers.ok_or_else(|| {
            format!(
                "the buffer of its MultiMesh has not {stride} numbers for each of {count} instances"
            )
        })?;
        let visible = it.number("visible_instance_count", -1.0);
        let shown = if visible < 0.0 { count } else { count.min(visible as usize) };
        let (mut columns, mut is_sheared) = (<(Vec<_>, Vec<_>, Vec<_>)>::default(), false);
        for row in numbers.chunks(stride).take(shown).map(to_affine) {
            if !row.is_finite() {
                return Err("a transform in its MultiMesh is NaN or infinite".into());
            }
            let (Instance { translation, rotation, scale }, leans) = Instance::without_shear(&row);
            columns.extend([(translation, rotation, scale)]);
            is_sheared |= leans;
        }
        let (translations, rotations, scales) =
            (columns.0.into(), columns.1.into(), columns.2.into());
        let instances =
            Instances::new(shown as u32, Some(&translations), Some(&rotations), Some(&scales));
        Ok(Some(Self { resource, stride, numbers, instances: instances.into(), is_sheared }))
    }

    /// Exactly as it is stored.
    pub fn transform(&self, slot: u32) -> DAffine3 {
        to_affine(&self.numbers[slot as usize * self.stride..])
    }

    pub fn has_colors(&self) -> bool {
        self.stride > ROW
    }

    /// The row that puts the instance in `slot` at `now`, with any shear that it had.
    pub fn row(&self, slot: u32, now: Instance) -> Row {
        if slot >= self.instances.slots() {
            return Row { from: None, transform: Some(now.to_affine()) };
        }
        let (then, stored) = (self.instances.get(slot), self.transform(slot).matrix3);
        let transform = (now != then).then(|| {
            let (old, new) = (then.to_affine(), now.to_affine());
            let turned = || Some(new.matrix3 * old.matrix3.inverse() * stored);
            let axes = if old.matrix3 == new.matrix3 { Some(stored) } else { turned() };
            DAffine3 { matrix3: axes.filter(DMat3::is_finite).unwrap_or(new.matrix3), ..new }
        });
        Row { from: Some(slot), transform }
    }
}

fn to_affine(row: &[f32]) -> DAffine3 {
    let column = |at: usize| Vec3::new(row[at], row[at + 4], row[at + 8]).as_dvec3();
    DAffine3::from_cols(column(0), column(1), column(2), column(3))
}

/// The text of a buffer with these rows. `old` is what their slots refer to, and its buffer.
pub fn buffer(rows: &[Row], old: Option<(&Array, Value<'_>)>) -> String {
    let stride = old.map_or(ROW, |(array, _)| array.stride);
    let terms = Vec::from_iter(old.iter().flat_map(|(_, buffer)| buffer.terms()));
    let shown = old.map_or(0, |(array, _)| array.instances.slots() as usize * stride);
    // A new instance is white, and has no custom data.
    let is_white = old.is_some_and(|(array, _)| array.resource.entry().flag("use_colors", false));
    let numbers = rows.iter().flat_map(|Row { from, transform }| {
        let old = from.and_then(|slot| terms.get(slot as usize * stride..));
        let columns = transform.map(|transform| transform.to_cols_array_2d());
        (0..stride).map(move |at| {
            let new = columns.filter(|_| at < ROW).map(|columns| columns[at % 4][at / 4] as f32);
            let blank = f32::from(is_white && at < ROW + 4);
            (old.and_then(|old| old.get(at).copied()), new.or(old.is_none().then_some(blank)))
        })
    });
    let hidden = terms.iter().skip(shown).map(|&term| (Some(term), None));
    spell::list("PackedFloat32Array", numbers.chain(hidden), |text, (old, new)| match new {
        Some(new) => spell::push_changed(text, old, new),
        None => text.extend(old.map(|old| old.0)),
    })
}

/// Gives the section of `array` these rows in place of those that it shows.
pub fn rewrite(section: &mut Editor, array: &Array, rows: &[Row]) {
    let old = array.resource.entry();
    let hidden = array.numbers.len() / array.stride - array.instances.slots() as usize;
    if rows.len() != array.instances.slots() as usize {
        section.set("instance_count", &(rows.len() + hidden).to_string());
        if old.number("visible_instance_count", -1.0) >= 0.0 {
            section.set("visible_instance_count", &rows.len().to_string());
        }
    }
    section.set("buffer", &buffer(rows, old.get("buffer").map(|buffer| (array, buffer))));
}
