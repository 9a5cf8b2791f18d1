//! Writes `extras.levelwright`, leaving the fields that we do not know where they are.

use std::{collections::BTreeSet, sync::Arc};

use levelwright_world::{Anchor, Instances, Record, Seat};

use crate::{
    gltf::{RECORD_KEY, RECORD_VERSION},
    json::Json,
};

/// `thinned` is the node's instances, if some of them are being removed.
pub fn patch(node: &mut Json<'_>, old: &Record, new: &Record, thinned: Option<&Instances>) {
    let is_renumbered =
        thinned.is_some() && node.find(&["extras", RECORD_KEY, "instances"]).is_some();
    if old == new && !is_renumbered {
        return;
    }
    let extras = node.member("extras");
    if extras.get(RECORD_KEY).is_none() {
        extras.member(RECORD_KEY).set("version", RECORD_VERSION);
    }
    let record = extras.member(RECORD_KEY);
    patch_field(record, "id", &old.id, &new.id, name);
    patch_seat(record, &old.seat, &new.seat);
    if old.instances != new.instances || is_renumbered {
        patch_instances(record.member("instances"), old, new, thinned);
        record.prune("instances");
    }
    if record.entries().iter().all(|entry| entry.key() == "version") {
        extras.remove(RECORD_KEY);
    }
    node.prune("extras");
}

fn patch_instances(seats: &mut Json<'_>, old: &Record, new: &Record, thinned: Option<&Instances>) {
    let present = thinned.map(|instances| (instances.slots(), Vec::from_iter(instances.present())));
    let index_of = |slot: u32| match &present {
        Some((slots, present)) if slot < *slots => Some(present.binary_search(&slot).ok()? as u32),
        _ => Some(slot),
    };
    let none = Seat::default();
    let mut written = BTreeSet::new();
    seats.retain(|entry| {
        let Ok(slot) = entry.key().parse() else { return true };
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
