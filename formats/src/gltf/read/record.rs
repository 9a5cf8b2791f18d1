//! Reads what a node's `extras` say to Levelwright.

use std::{fmt::Display, sync::Arc};

use glam::DVec3;
use levelwright_world::{Anchor, Properties, Record, Seat};

use crate::{
    gltf::{
        EDITOR_ONLY_TAG, RECORD_KEY,
        batch::BATCH_VERSION,
        fault::{Result, malformed},
    },
    json::Json,
};

/// Extras that say anything to us have one of these in their text.
pub const MARKS: [&str; 3] = [RECORD_KEY, EDITOR_ONLY_TAG, "\\u"];

#[derive(Default)]
pub struct Extras {
    pub record: Option<Record>,
    pub editor_only: bool,
}

/// Seats of instances from `slots` upward are left out: other tools drop instancing but keep extras.
pub fn read(mut extras: Json<'_>, node: usize, slots: u32) -> Result<Extras> {
    // Most extras are not for us, and need no parsing.
    if !MARKS.iter().any(|mark| extras.text().contains(mark)) {
        return Ok(Extras::default());
    }
    let is_tag = |tag: &mut Json<'_>| tag.as_str().is_some_and(|tag| tag == EDITOR_ONLY_TAG);
    let is_tagged = ["tag", "tags"]
        .iter()
        .any(|key| extras.get(key).is_some_and(|tags| is_tag(tags) || tags.values().any(is_tag)));
    let Some(json) = extras.get(RECORD_KEY) else {
        return Ok(Extras { editor_only: is_tagged, ..Extras::default() });
    };
    let place = format_args!("/nodes/{node}/extras/{RECORD_KEY}");
    check_version(json, place)?;
    let is_marked =
        field(json, place, "editorOnly", "true or false", |json| json.text().parse().ok())?;
    let mut record = Record {
        id: field(json, place, "id", "a string", name)?,
        class: field(json, place, "class", "a string", name)?,
        properties: properties(json, place, "properties")?,
        seat: seat(json, place)?,
        ..Record::default()
    };
    field(json, place, "instances", "an object", |json| json.is_object().then_some(()))?;
    for entry in json.get("instances").into_iter().flat_map(Json::entries) {
        let key = entry.key().into_owned();
        let place = format_args!("{place}/instances/{key}");
        let slot: u32 = key.parse().map_err(|_| malformed(place, "the key must be an index"))?;
        // Taken, so that a million parsed seats are never in memory together.
        let seat = seat(&mut entry.value.take(), place)?;
        if slot < slots && seat != Seat::default() {
            record.instances.insert(slot, seat);
        }
    }
    Ok(Extras { record: Some(record), editor_only: is_tagged || is_marked == Some(true) })
}

pub fn check_version(json: &mut Json<'_>, place: impl Display + Copy) -> Result<()> {
    let version = field(json, place, "version", "a whole number", |json| json.as_index())?;
    version.filter(|&version| version > BATCH_VERSION).map_or(Ok(()), |version| {
        let problem = format!("record version {version} needs a newer Levelwright");
        Err(malformed(format_args!("{place}/version"), problem))
    })
}

fn seat(json: &mut Json<'_>, place: impl Display + Copy) -> Result<Seat> {
    if !json.is_object() {
        return Err(malformed(place, "it must be an object"));
    }
    Ok(Seat {
        anchor: field(json, place, "anchor", r#""foot" or "pivot""#, |json| {
            match &*json.as_str()? {
                "foot" => Some(Anchor::Foot),
                "pivot" => Some(Anchor::Pivot),
                _ => None,
            }
        })?,
        up: field(json, place, "up", "three numbers", |json| {
            serde_json::from_str(json.text()).ok().map(DVec3::from_array)
        })?,
        offset: field(json, place, "offset", "a number", |json| json.as_f64())?,
        base: field(json, place, "base", "a string", name)?,
    })
}

pub fn properties(json: &mut Json<'_>, place: impl Display, key: &str) -> Result<Properties> {
    let found = field(json, place, key, "an object", |json| serde_json::from_str(json.text()).ok());
    found.map(Option::unwrap_or_default)
}

pub fn name(json: &mut Json<'_>) -> Option<Arc<str>> {
    json.as_str().map(Into::into)
}

pub fn field<T>(
    object: &mut Json<'_>,
    place: impl Display,
    key: &str,
    expected: &str,
    read: impl FnOnce(&mut Json<'_>) -> Option<T>,
) -> Result<Option<T>> {
    let wrong = || malformed(format_args!("{place}/{key}"), format_args!("it must be {expected}"));
    object.get(key).map(|json| read(json).ok_or_else(wrong)).transpose()
}
