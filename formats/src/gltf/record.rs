//! The record by itself, for other formats that can hold JSON on an object.

use levelwright_world::Record;
use serde_json::{Value, json};

use super::{
    RECORD_KEY,
    fault::Fault,
    read::record::{self, Extras},
    save::record::{Slots, patch},
};
use crate::json::Json;

/// Seats of instances from `slots` upward are left out. The error is a clause for the user.
pub fn read(stored: &Value, slots: u32) -> Result<Extras, String> {
    let extras = json!({ RECORD_KEY: stored }).to_string();
    record::read(Json::parsed(&extras), 0, slots).map_err(|fault| match fault {
        Fault::Malformed { place, problem, .. } => {
            format!("{}: {problem}", place.trim_start_matches("/nodes/0/extras/"))
        }
        other => other.reason(),
    })
}

/// What `stored`, which says `old`, must become to say `new`; null if there is nothing to say.
/// `present` are those of its `count` instances that are left, and any new ones.
pub fn patched(stored: &Value, [old, new]: [&Record; 2], count: u32, present: &[u32]) -> Value {
    let node = match stored {
        Value::Null => "{}".into(),
        _ => json!({ "extras": { RECORD_KEY: stored } }).to_string(),
    };
    let mut node = Json::parsed(&node);
    patch(&mut node, old, new, Slots { stored: count, present });
    let node: Value = serde_json::from_str(node.closed().text()).unwrap_or_default();
    node["extras"][RECORD_KEY].clone()
}
