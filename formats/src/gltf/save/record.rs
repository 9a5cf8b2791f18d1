//! Writes `extras.levelwright`, leaving the fields that we do not know where they are.

use std::{collections::BTreeSet, sync::Arc};

use levelwright_world::{Anchor, Record, Seat};

use crate::{
    gltf::{RECORD_KEY, RECORD_VERSION},
    json::Json,
};

/// A node's instances.
#[derive(Clone, Copy)]
pub struct Slots<'a> {
    /// How many the file had.
    pub stored: u32,
    /// Those that are present, ascending.
    pub present: &'a [u32],
}

/// Lets `change` work on the record of a node or a document, which is there only while it is needed.
pub fn edit<'a>(owner: &mut Json<'a>, change: impl FnOnce(&mut Json<'a>)) {
    let extras = owner.member("extras");
    if extras.get(RECORD_KEY).is_none() {
        extras.member(RECORD_KEY).set("version", RECORD_VERSION);
    }
    let record = extras.member(RECORD_KEY);
    change(record);
    if record.entries().iter().all(|entry| entry.key() == "version") {
        extras.remove(RECORD_KEY);
    }
    owner.prune("extras");
}

pub fn patch(node: &mut Json<'_>, old: &Record, new: &Record, slots: Slots<'_>) {
    let is_renumbered = !slots.present.iter().copied().eq(0..slots.stored)
        && node.find(&["extras", RECORD_KEY, "instances"]).is_some();
    if old == new && !is_renumbered {
        return;
    }
    edit(node, |record| {
        patch_field(record, "id", &old.id, &new.id, name);
        patch_field(record, "class", &old.class, &new.class, name);
        if old.properties != new.properties {
            let properties = record.member("properties");
            for key in BTreeSet::from_iter(old.properties.keys().chain(new.properties.keys())) {
                let [old, new] = [old, new].map(|record| record.properties.get(key));
                patch_field(properties, key, &old, &new, |&value| value.into());
            }
            record.prune("properties");
        }
        patch_seat(record, &old.seat, &new.seat);
        if old.instances != new.instances || is_renumbered {
            patch_instances(record.member("instances"), old, new, slots);
            record.prune("instances");
        }
    });
}

fn patch_instances(seats: &mut Json<'_>, old: &Record, new: &Record, slots: Slots<'_>) {
    let index_of = |slot: u32| slots.present.binary_search(&slot).ok().map(|index| index as u32);
    let none = Seat::default();
    let mut written = BTreeSet::new();
    seats.retain(|entry| {
        let Ok(slot) = entry.key().parse() else { return true };
        if slot >= slots.stored {
            // It was ignored, and must not come to life for an instance that has been added.
            return slot as usize >= slots.present.len();
        }
        let Some(index) = index_of(slot) else { return false };
        written.insert(slot);
        if index != slot {
            entry.rename(&index.to_string());
        }
        let [old, new] = [old, new].map(|record| record.instances.get(&slot).unwrap_or(&none));
        patch_seat(&mut entry.value, old, new);
        old == new || !entry.value.entries().is_empty()
    });
    for (&slot, seat) in new.instances.iter().filter(|(slot, _)| !written.contains(*slot)) {
        if let Some(index) = index_of(slot) {
            let mut json = Json::object();
            patch_seat(&mut json, &none, seat);
            seats.push_member(&index.to_string(), json);
        }
    }
}

fn patch_seat(json: &mut Json<'_>, old: &Seat, new: &Seat) {
    patch_field(json, "anchor", &old.anchor, &new.anchor, |anchor| match anchor {
        Anchor::Foot => Json::parsed(r#""foot""#),
        Anchor::Pivot => Json::parsed(r#""pivot""#),
    });
    patch_field(json, "up", &old.up, &new.up, |up| {
        Json::from_iter(up.to_array().map(Json::double))
    });
    patch_field(json, "offset", &old.offset, &new.offset, |&offset| Json::double(offset));
    patch_field(json, "base", &old.base, &new.base, name);
}

fn name<'a>(name: &Arc<str>) -> Json<'a> {
    Json::string(name)
}

fn patch_field<'a, T: PartialEq>(
    json: &mut Json<'a>,
    key: &str,
    old: &Option<T>,
    new: &Option<T>,
    spell: impl FnOnce(&T) -> Json<'a>,
) {
    match new {
        _ if old == new => {}
        Some(value) => json.set(key, spell(value)),
        None => json.remove(key),
    }
}
