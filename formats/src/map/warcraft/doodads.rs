//! war3map.doo, versions 7 and 8.

use std::{collections::HashMap, ops::Range, sync::Arc};

use bytes::Bytes;
use glam::Vec3;

use super::{cursor::Cursor, id_text};
use crate::map::{Doodad, Flaw, Kept};

pub const MAGIC: &str = "W3do";
const COUNT: usize = 12;
const HEADER: usize = 16;
/// In a record: position, angle and scale.
const POSE: Range<usize> = 8..36;
const FIXED_HEIGHT: u8 = 4;
/// An item table of none, and no item sets.
const NO_ITEMS: [u8; 8] = [0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0];

/// A file, and where its records lie.
pub struct DoodadFile {
    bytes: Bytes,
    /// Where each starts, and then where the last ends.
    starts: Vec<usize>,
    has_skins: bool,
    has_items: bool,
}

impl DoodadFile {
    /// Nothing in the file says whether records have a skin id, but only one way ends at its end.
    pub(in crate::map) fn read(bytes: &Bytes) -> Result<(Self, Vec<Doodad>), Flaw> {
        Self::read_as(bytes, true).or_else(|with| {
            Self::read_as(bytes, false)
                .map_err(|without| if without.offset > with.offset { without } else { with })
        })
    }

    fn read_as(bytes: &Bytes, has_skins: bool) -> Result<(Self, Vec<Doodad>), Flaw> {
        let mut cursor = Cursor::after(MAGIC, bytes)?;
        let [version, _, count] = cursor.read::<[u32; 3]>()?;
        if !matches!(version, 7 | 8) {
            return Err(
                cursor.flaw(format_args!("only versions 7 and 8 can be read, not {version}"))
            );
        }
        let (mut starts, mut doodads, mut kinds) =
            (vec![HEADER], Vec::new(), HashMap::<_, Arc<str>>::new());
        for _ in 0..count {
            let [kind, _variation] = cursor.read::<[[u8; 4]; 2]>()?;
            let [x, y, z, angle, scale @ ..] = cursor.read::<[f32; 7]>()?;
            cursor.take(has_skins.into(), 4)?;
            let [flags, _life] = cursor.read::<[u8; 2]>()?;
            if version == 8 {
                let [_table, sets] = cursor.read::<[u32; 2]>()?;
                (0..sets).try_for_each(|_| cursor.list(8).map(drop))?;
            }
            cursor.take(1, 4)?;
            let doodad = Doodad {
                kind: kinds.entry(kind).or_insert_with(|| id_text(&kind).into()).clone(),
                position: Vec3::new(x, y, z),
                angle,
                scale: scale.into(),
                is_fixed: flags & FIXED_HEIGHT != 0,
            };
            doodads.push(
                Some(doodad)
                    .filter(Doodad::is_finite)
                    .ok_or_else(|| cursor.flaw("a doodad's place is not finite"))?,
            );
            starts.push(cursor.at);
        }
        // The doodads that are part of the terrain have no height.
        cursor.take(1, 4).and_then(|_| cursor.list(16))?;
        if cursor.left() > 0 {
            return Err(cursor.flaw("the file goes on after its last doodad"));
        }
        Ok((Self { bytes: bytes.clone(), starts, has_skins, has_items: version == 8 }, doodads))
    }

    /// The file with these doodads. One that was added is like the first of its kind, but drops no items.
    pub fn patched(&self, doodads: &[Kept]) -> Bytes {
        let record = |index: usize| &self.bytes[self.starts[index]..self.starts[index + 1]];
        let ids = self.starts[1..]
            .iter()
            .map(|&end| bytemuck::pod_read_unaligned::<i32>(&self.bytes[end - 4..end]));
        let mut last_id = ids.max().unwrap_or(0);
        let mut bytes = [&self.bytes[..COUNT], &(doodads.len() as u32).to_le_bytes()].concat();
        for Kept { doodad: Doodad { position, angle, scale, .. }, source, is_added } in doodads {
            let start = bytes.len();
            bytes.extend(record(*source));
            let pose = [position.x, position.y, position.z, *angle, scale.x, scale.y, scale.z];
            bytes[start..][POSE].copy_from_slice(bytemuck::bytes_of(&pose));
            if *is_added {
                last_id = last_id.wrapping_add(1);
                bytes.truncate(start + POSE.end + 4 * usize::from(self.has_skins) + 2);
                bytes.extend(
                    NO_ITEMS.iter().filter(|_| self.has_items).chain(&last_id.to_le_bytes()),
                );
            }
        }
        bytes.extend(&self.bytes[self.starts[self.starts.len() - 1]..]);
        bytes.into()
    }
}
