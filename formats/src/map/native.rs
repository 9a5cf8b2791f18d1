//! Our own map file: text in which each line stands by itself, so that a stroke changes only its rows.

use std::{collections::HashSet, fmt::Write, ops::RangeInclusive, str::FromStr};

use bytes::Bytes;
use glam::{DVec2, Vec3};
use levelwright_geom::parallel;
use levelwright_terrain::{self as terrain, Change, Corner, Layout, Settings, Terrain};

use super::{Doodad, Flaw, Map, warcraft::Scenery};
use crate::Refusal;

pub const EXTENSION: &str = "lwmap";
const MARK: &str = "levelwright-map";
const VERSION: u32 = 1;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// One number of every corner, stored as a line for each row in which it is not all blank.
struct Channel {
    name: &'static str,
    range: RangeInclusive<i32>,
    get: fn(&Corner) -> i32,
    set: fn(&mut Corner, i32),
}

#[rustfmt::skip]
const CHANNELS: [Channel; 6] = [
    Channel { name: "texture", range: 0..=63, get: |at| at.texture.into(), set: |at, value| at.texture = value as u8 },
    Channel { name: "height", range: -32768..=32767, get: |at| at.height.into(), set: |at, value| at.height = value as i16 },
    Channel { name: "variation", range: -1..=31, get: |at| (at.variation as i8).into(), set: |at, value| at.variation = value as u8 },
    Channel { name: "cliff", range: 0..=255, get: |at| at.cliff.into(), set: |at, value| at.cliff = value as u8 },
    Channel { name: "water", range: -32768..=32767, get: |at| at.water.into(), set: |at, value| at.water = value as i16 },
    Channel { name: "flags", range: 0..=255, get: |at| at.flags.into(), set: |at, value| at.flags = value as u8 },
];

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes)
}

pub fn recognises(bytes: &[u8]) -> bool {
    without_mark(bytes).trim_ascii_start().starts_with(MARK.as_bytes())
}

pub fn check(
    settings: &Settings,
    mut changes: impl Iterator<Item = Change>,
) -> Result<(), Refusal> {
    let is_plain =
        |id: &String| !id.is_empty() && id.trim() == id && !id.contains(char::is_control);
    if !settings.textures.iter().all(is_plain) {
        return Err(Refusal::Unsupported(
            "a texture's id must be one line, with no space at either end",
        ));
    }
    let is_wild = |change: Change| (32..Corner::ROLLED).contains(&change.corner.variation);
    if changes.any(is_wild) { Err(Refusal::OutOfRange) } else { Ok(()) }
}

pub fn write<'a>(
    terrain: &Terrain,
    doodads: impl Iterator<Item = &'a Doodad>,
    metres_per_unit: f64,
    scenery: Option<&Scenery>,
) -> String {
    let Layout { tiles: [columns, rows], tile_size, origin: DVec2 { x, y } } = terrain.layout();
    let Settings { textures, budget, locks_border, seed } = terrain.settings();
    let border = if *locks_border { "locked" } else { "open" };
    let mut text = format!(
        "{MARK} {VERSION}\ntiles {columns} {rows}\norigin {x} {y}\ntile-size {tile_size}\n\
         metres-per-unit {metres_per_unit}\nbudget {budget}\nborder {border}\nseed {seed}\n"
    );
    text.extend(scenery.and_then(Scenery::spelt).map(|it| format!("warcraft {it}\n")));
    textures.iter().for_each(|id| _ = writeln!(text, "palette {id}"));
    let lines = parallel::map(*rows as usize + 1, |y| write_row(terrain, y as u16));
    for channel in 0..CHANNELS.len() {
        text.extend(lines.iter().map(|row| row[channel].as_str()));
    }
    for Doodad { kind, position: Vec3 { x, y, z }, angle, scale, is_fixed } in doodads {
        let (rule, [sx, sy, sz]) = (if *is_fixed { "fixed" } else { "seated" }, scale.to_array());
        _ = writeln!(text, "doodad {x} {y} {z} {angle} {sx} {sy} {sz} {rule} {kind}");
    }
    text
}

/// Its line for each channel. Runs are written as `value*count`, and a blank end is left out.
fn write_row(terrain: &Terrain, y: u16) -> [String; CHANNELS.len()] {
    let bits = |corner: &Corner| bytemuck::cast::<Corner, u64>(*corner);
    let used =
        terrain.row(y).flatten().fold(0, |used, corner| used | bits(corner) ^ bits(&Corner::BLANK));
    CHANNELS.each_ref().map(|Channel { name, get, .. }| {
        if get(&bytemuck::cast(used)) == 0 {
            return String::new();
        }
        let mut values: Vec<i32> = terrain.row(y).flatten().map(get).collect();
        let blank = get(&Corner::BLANK);
        values
            .truncate(values.iter().rposition(|&value| value != blank).map_or(0, |last| last + 1));
        let (mut line, mut digits) = (format!("{name} {y}:"), itoa::Buffer::new());
        for run in values.chunk_by(|a, b| a == b) {
            line.extend([" ", digits.format(run[0])]);
            if run.len() > 1 {
                line.extend(["*", digits.format(run.len())]);
            }
        }
        line + "\n"
    })
}

/// With the byte order mark and the line ends of `old`, so that a diff shows only what changed.
pub fn in_style_of(old: &[u8], text: String) -> Bytes {
    let first_line = old.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let mut text = if first_line.ends_with(b"\r") { text.replace('\n', "\r\n") } else { text };
    if without_mark(old).len() < old.len() {
        text.insert_str(0, BYTE_ORDER_MARK);
    }
    text.into()
}

struct Line<'a> {
    number: usize,
    offset: usize,
    keyword: &'a str,
    rest: &'a str,
}

impl Line<'_> {
    fn flaw(&self, problem: impl ToString) -> Flaw {
        Flaw {
            place: format!("line {}", self.number),
            problem: problem.to_string(),
            offset: Some(self.offset),
        }
    }

    fn number<T: FromStr>(&self, word: &str) -> Result<T, Flaw> {
        word.parse().map_err(|_| {
            self.flaw(format_args!("{word:.40} is not a number that `{}` can take", self.keyword))
        })
    }

    fn numbers<T: FromStr, const N: usize>(&self) -> Result<[T; N], Flaw> {
        let numbers: Result<Vec<T>, _> =
            self.rest.split_ascii_whitespace().map(|word| self.number(word)).collect();
        numbers?
            .try_into()
            .map_err(|_| self.flaw(format_args!("`{}` takes {N} of its numbers", self.keyword)))
    }

    fn either(&self, word: &str, [no, yes]: [&str; 2]) -> Result<bool, Flaw> {
        (word == no || word == yes)
            .then_some(word == yes)
            .ok_or_else(|| self.flaw(format_args!("expected `{no}` or `{yes}`")))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub(super) fn read(bytes: &[u8]) -> Result<Map, Flaw> {
    let text = str::from_utf8(without_mark(bytes)).map_err(|error| {
        let offset = error.valid_up_to() + bytes.len() - without_mark(bytes).len();
        Flaw {
            place: format!("byte {offset}"),
            problem: "this is not UTF-8 text".into(),
            offset: Some(offset),
        }
    })?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(
        |(number, line)| {
            let (keyword, rest) = first_word(line.trim());
            Line { number, offset: line.as_ptr().addr() - bytes.as_ptr().addr(), keyword, rest }
        },
    );
    let lines: Vec<Line<'_>> = lines.collect();
    let all = |keyword: &'static str| lines.iter().filter(move |line| line.keyword == keyword);
    let only = |keyword: &'static str| match (all(keyword).next(), all(keyword).nth(1)) {
        (Some(line), None) => Ok(line),
        (_, Some(again)) => Err(again.flaw(format_args!("`{keyword}` is given twice"))),
        (None, _) => Err(lines[0].flaw(format_args!("the map has no `{keyword}` line"))),
    };
    if lines[0].rest.contains('\r') {
        return Err(lines[0].flaw("lines must end in LF or CRLF, not in CR alone"));
    }
    if only(MARK)?.numbers::<u32, 1>()? != [VERSION] {
        return Err(lines[0].flaw(format_args!(
            "only version {VERSION} can be read; a newer Levelwright wrote this"
        )));
    }
    let ([tile_size], [budget], [seed]) =
        (only("tile-size")?.numbers()?, only("budget")?.numbers()?, only("seed")?.numbers()?);
    let layout = Layout {
        tiles: only("tiles")?.numbers()?,
        tile_size,
        origin: DVec2::from_array(only("origin")?.numbers()?),
    };
    let locks_border =
        only("border").and_then(|line| line.either(line.rest, ["open", "locked"]))?;
    let settings = Settings {
        budget,
        locks_border,
        seed,
        ..Settings::new(all("palette").map(|line| line.rest))
    };
    check(&settings, std::iter::empty()).map_err(|refusal| lines[0].flaw(refusal))?;
    let terrain = Terrain::new(layout, settings).map_err(|error| lines[0].flaw(error))?;
    let [metres_per_unit] = only("metres-per-unit")?.numbers()?;
    if !(1e-9..=1e9).contains(&metres_per_unit) {
        return Err(only("metres-per-unit")?.flaw("a unit must be from 1e-9 to 1e9 metres"));
    }

    let (mut map, mut given) =
        (Map { terrain, doodads: Vec::new(), metres_per_unit, scenery: None }, HashSet::new());
    for line in &lines {
        match line.keyword {
            MARK | "tiles" | "origin" | "tile-size" | "metres-per-unit" | "budget" | "border"
            | "seed" | "palette" => {}
            "warcraft" => {
                let wrong =
                    || line.flaw("expected a tileset's letter, and cliffs of four letters each");
                map.scenery = Some(Scenery::parse(only("warcraft")?.rest).ok_or_else(wrong)?);
            }
            "doodad" => map.doodads.push(read_doodad(line)?),
            keyword => {
                let channel = CHANNELS.iter().find(|channel| channel.name == keyword);
                let channel = channel.ok_or_else(|| {
                    line.flaw(format_args!("no line of a map begins with {keyword:.40}"))
                })?;
                let y = read_row(line, channel, &mut map.terrain)?;
                if !given.insert((keyword, y)) {
                    return Err(line.flaw(format_args!("row {y} is given twice")));
                }
            }
        }
    }
    // Two sound edits can merge into this.
    let painted = given.iter().filter(|(keyword, _)| budget < 4 && *keyword == "texture");
    let rows =
        painted.map(|&(_, y)| map.terrain.tiles_at(terrain::Rect::new(0..u16::MAX, y..y + 1)));
    let tiles = std::collections::BTreeSet::from_iter(
        rows.flat_map(|rows| map.terrain.over_budget(rows, budget)),
    );
    if !tiles.is_empty() {
        let over = terrain::Error::OverBudget { budget, tiles: tiles.into_iter().collect() };
        return Err(only("budget")?.flaw(format_args!("{over}; raise the budget on this line")));
    }
    Ok(map)
}

/// Returns the row's number.
fn read_row(line: &Line<'_>, channel: &Channel, terrain: &mut Terrain) -> Result<u16, Flaw> {
    let (y, runs) = line
        .rest
        .split_once(':')
        .ok_or_else(|| line.flaw("expected the row's number and a colon"))?;
    let (y, end, mut values): (u16, _, _) = (line.number(y)?, terrain.corners().end, Vec::new());
    for run in runs.split_ascii_whitespace() {
        let (value, count): (i32, u16) = match run.split_once('*') {
            Some((value, count)) => (line.number(value)?, line.number(count)?),
            None => (line.number(run)?, 1),
        };
        if !channel.range.contains(&value) {
            return Err(line.flaw(format_args!("{value} is not within {:?}", channel.range)));
        }
        values.extend(std::iter::repeat_n(value, count.into()));
        if values.len() > end.x.into() {
            return Err(line.flaw(format_args!("a row has only {} corners", end.x)));
        }
    }
    if y >= end.y {
        return Err(line.flaw(format_args!("the last row is {}", end.y - 1)));
    }
    let start = values.iter().take_while(|&&value| value == (channel.get)(&Corner::BLANK)).count();
    let mut rest = values[start..].iter();
    terrain.load(y, start as u16..values.len() as u16, |corner| {
        (channel.set)(corner, rest.next().map_or(0, |value| *value))
    });
    Ok(y)
}

fn read_doodad(line: &Line<'_>) -> Result<Doodad, Flaw> {
    let (mut rest, mut numbers) = (line.rest, [0.0; 7]);
    for number in &mut numbers {
        let word;
        (word, rest) = first_word(rest);
        *number = line.number(word)?;
    }
    let ((rule, kind), [x, y, z, angle, scale @ ..]) = (first_word(rest), numbers);
    let is_fixed = line.either(rule, ["seated", "fixed"])?;
    let doodad = Doodad {
        kind: kind.into(),
        position: Vec3::new(x, y, z),
        angle,
        scale: scale.into(),
        is_fixed,
    };
    Some(doodad).filter(Doodad::is_finite).ok_or_else(|| line.flaw("a number is not finite"))
}
