//! war3map.w3e, versions 11 and 12.

use std::ops::Range;

use bytes::Bytes;
use glam::Vec2;
use levelwright_terrain::{Change, Corner, Layout, Settings, Terrain};

use super::{cursor::Cursor, id_text};
use crate::{Refusal, map::Flaw};

pub const MAGIC: &str = "W3E!";
/// What the file stores for a height of zero.
const ZERO: i16 = 8192;
const HEIGHTS: Range<i16> = -ZERO..ZERO;
const MAP_EDGE: u16 = 1 << 14;
/// Where the flag of a tileset with other textures than its own is; the palette follows it.
const CUSTOM: usize = 9;
/// The most tiles a side that the game takes.
const MOST_TILES: u32 = 480;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Eleven = 11,
    Twelve = 12,
}

impl Version {
    fn record(self) -> usize {
        if self == Self::Eleven { 7 } else { 8 }
    }

    /// The flags lie just above them.
    fn texture_bits(self) -> u32 {
        if self == Self::Eleven { 4 } else { 6 }
    }

    fn decode(self, record: &[u8]) -> Corner {
        let word = |at: usize| u16::from_le_bytes([record[at], record[at + 1]]);
        let (look, cliff) = (record[self.record() - 2], record[self.record() - 1]);
        let edge = if word(2) & MAP_EDGE == 0 { 0 } else { Corner::EDGE };
        Corner {
            height: (word(0) as i16).wrapping_sub(ZERO),
            water: (word(2) % MAP_EDGE) as i16 - ZERO,
            texture: record[4] % (1 << self.texture_bits()),
            variation: look & 31,
            cliff,
            flags: (word(4) >> self.texture_bits() & 15) as u8 | edge | look & !31,
        }
    }

    /// Keeps the bits that mean nothing to us.
    fn encode(self, corner: Corner, record: &mut [u8]) {
        let mut put = |at: usize, bits: u32, value: u16| {
            let kept = u32::from(u16::from_le_bytes([record[at], record[at + 1]])) >> bits << bits;
            record[at..at + 2].copy_from_slice(&(kept as u16 | value).to_le_bytes());
        };
        put(0, 16, corner.height.wrapping_add(ZERO) as u16);
        put(
            2,
            15,
            (corner.water + ZERO) as u16 | if corner.has(Corner::EDGE) { MAP_EDGE } else { 0 },
        );
        let bits = self.texture_bits();
        put(4, bits + 4, u16::from(corner.texture) | u16::from(corner.flags & 15) << bits);
        put(
            self.record() - 2,
            16,
            u16::from_le_bytes([corner.variation | corner.flags & !31, corner.cliff]),
        );
    }
}

/// The letter of a tileset, and the ids of its cliffs.
#[derive(Clone)]
pub struct Scenery {
    tileset: u8,
    cliffs: Vec<u8>,
}

impl Scenery {
    /// `None` unless it is spelt as [`Scenery::spelt`] spells one.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace().map(str::as_bytes);
        let &[tileset] = words.next()? else { return None };
        let cliffs: Option<Vec<[u8; 4]>> = words.map(|id| id.try_into().ok()).collect();
        Some(Self { tileset, cliffs: cliffs?.concat() })
    }

    /// As `L CLdi CLgr`; `None` if its ids are not such words.
    pub fn spelt(&self) -> Option<String> {
        let words = [std::slice::from_ref(&self.tileset)].into_iter().chain(self.cliffs.chunks(4));
        let words =
            words.map(|it| str::from_utf8(it).ok().filter(|_| it.iter().all(u8::is_ascii_graphic)));
        Some(words.collect::<Option<Vec<_>>>()?.join(" "))
    }
}

/// A file, and where its parts lie.
pub struct TerrainFile {
    bytes: Bytes,
    version: Version,
    palette: Range<usize>,
    corners: usize,
}

impl TerrainFile {
    pub(in crate::map) fn read(bytes: Bytes) -> Result<(Self, Terrain, Scenery), Flaw> {
        let mut cursor = Cursor::after(MAGIC, &bytes)?;
        let version = match cursor.read::<u32>()? {
            11 => Version::Eleven,
            12 => Version::Twelve,
            other => {
                return Err(
                    cursor.flaw(format_args!("only versions 11 and 12 can be read, not {other}"))
                );
            }
        };
        let tileset = cursor.take(1, 5)?[0];
        let textures = cursor.list(4)?;
        let palette = cursor.at - textures.len()..cursor.at;
        let settings =
            Settings { locks_border: false, ..Settings::new(textures.chunks(4).map(id_text)) };
        let scenery = Scenery { tileset, cliffs: cursor.list(4)?.into() };
        let (size, origin) = (cursor.read::<[u32; 2]>()?, cursor.read::<Vec2>()?.as_dvec2());
        let layout = Layout {
            tiles: size.map(|side| side.saturating_sub(1)),
            tile_size: Layout::TILE_SIZE,
            origin,
        };
        let mut terrain = Terrain::new(layout, settings).map_err(|error| cursor.flaw(error))?;
        let corners = cursor.at;
        let mut records =
            cursor.take(size[0] * size[1], version.record())?.chunks(version.record());
        for y in terrain.corners().rows() {
            terrain.load(y, terrain.corners().columns(), |corner| {
                *corner = records.next().map_or(*corner, |record| version.decode(record));
            });
        }
        Ok((Self { bytes, version, palette, corners }, terrain, scenery))
    }

    /// The bytes of a new file, by default with the scenery of Lordaeron in summer.
    pub fn create(terrain: &Terrain, scenery: Option<&Scenery>) -> Result<Vec<u8>, Refusal> {
        let (Layout { tiles, tile_size, origin }, textures) =
            (*terrain.layout(), &terrain.settings().textures);
        if tile_size != Layout::TILE_SIZE || tiles.iter().any(|&side| side > MOST_TILES) {
            return Err(Refusal::Unsupported(
                "a Warcraft map has tiles of 128 units, and at most 480 of them a side",
            ));
        }
        let version = if textures.len() <= 16 { Version::Eleven } else { Version::Twelve };
        check_ids(textures.iter())?;
        let ids: Vec<u8> = textures.iter().flat_map(|id| id.bytes()).collect();
        let (tileset, cliffs) =
            scenery.map_or((b'L', &b"CLdiCLgr"[..]), |it| (it.tileset, &it.cliffs));
        let mut bytes = [MAGIC.as_bytes(), &(version as u32).to_le_bytes(), &[tileset]].concat();
        bytes.extend([1, textures.len() as u32].map(u32::to_le_bytes).as_flattened());
        bytes.extend(ids.iter().chain(&(cliffs.len() as u32 / 4).to_le_bytes()).chain(cliffs));
        bytes.extend(tiles.map(|side| (side + 1).to_le_bytes()).as_flattened());
        bytes.extend(bytemuck::bytes_of(&origin.as_vec2()));
        for spot in terrain.corners().spots() {
            let (corner, mut record) =
                (Corner { variation: terrain.variation(spot), ..terrain.corner(spot) }, [0; 8]);
            check_corner(version, corner, Corner::BLANK)?;
            version.encode(corner, &mut record);
            bytes.extend(&record[..version.record()]);
        }
        Ok(bytes)
    }

    pub fn check(
        &self,
        as_read: &Terrain,
        settings: &Settings,
        mut changes: impl Iterator<Item = Change>,
    ) -> Result<(), Refusal> {
        let old = as_read.settings();
        if (settings.budget, settings.locks_border, settings.seed)
            != (old.budget, old.locks_border, old.seed)
        {
            return Err(Refusal::Unsupported(
                "a Warcraft map stores no budget, lock or seed; export it as a .lwmap file first",
            ));
        }
        if settings.textures.len() > old.textures.len().max(1 << self.version.texture_bits()) {
            return Err(Refusal::Unsupported("a version 11 Warcraft map has at most 16 textures"));
        }
        let is_new = |(at, id): &(usize, &String)| old.textures.get(*at) != Some(id);
        check_ids(settings.textures.iter().enumerate().filter(is_new).map(|(_, id)| id))?;
        changes.try_for_each(|change| {
            check_corner(self.version, change.corner, as_read.corner(change.spot))
        })
    }

    /// The file with what differs in `terrain`, which has passed [`TerrainFile::check`].
    pub fn patched(&self, as_read: &Terrain, terrain: &Terrain) -> Bytes {
        let mut bytes = self.bytes.to_vec();
        for spot in terrain.differences(as_read) {
            let record = &mut bytes
                [self.corners + terrain.index_of(spot) as usize * self.version.record()..];
            self.version.encode(
                Corner { variation: terrain.variation(spot), ..terrain.corner(spot) },
                record,
            );
        }
        let (old, new) = (&as_read.settings().textures, &terrain.settings().textures);
        if old != new {
            let ids = new.iter().enumerate().flat_map(|(at, id)| match old.get(at) == Some(id) {
                true => &self.bytes[self.palette.start + 4 * at..][..4],
                false => id.as_bytes(),
            });
            let head = [1, new.len() as u32].map(u32::to_le_bytes);
            bytes.splice(CUSTOM..self.palette.end, head.as_flattened().iter().chain(ids).copied());
        }
        bytes.into()
    }
}

fn check_ids<'a>(mut ids: impl Iterator<Item = &'a String>) -> Result<(), Refusal> {
    let is_sound =
        ids.all(|id| id.len() == 4 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    is_sound.then_some(()).ok_or(Refusal::Unsupported(
        "a Warcraft texture's id is four letters or digits, such as Lgrs",
    ))
}

fn check_corner(version: Version, corner: Corner, old: Corner) -> Result<(), Refusal> {
    if corner.height != old.height && !HEIGHTS.contains(&corner.height) {
        return Err(Refusal::Unsupported("Warcraft's heights run from -2048 to 2047.75"));
    }
    let fits = HEIGHTS.contains(&corner.water)
        && corner.texture >> version.texture_bits() == 0
        && (corner.variation < 32 || corner.variation == Corner::ROLLED);
    fits.then_some(()).ok_or(Refusal::OutOfRange)
}
