//! How plants are meant to stand, and the names of what they stand on, as tags of a component.

use std::fmt::Write;

use glam::DVec3;
use levelwright_world::{Anchor, Object, Record, Seat};

use super::{
    record::{decoded, encoded},
    value,
};

/// Each tag begins with this. Its fields are the instance, the id, and those of the seat.
pub const MARK: &str = "LevelwrightSeat;1;";

/// What an object's tags say after the mark.
pub fn tags(object: &Object) -> Vec<String> {
    let Some(record) = object.record.as_deref() else { return Vec::new() };
    let is_needed = record.id.is_some() || record.seat != Seat::default();
    let own = is_needed.then(|| spelt(None, record.id.as_deref(), &record.seat));
    let instances = record.instances.iter().filter_map(|(&slot, seat)| {
        let all = object.instances.as_ref().filter(|all| all.is_present(slot))?;
        Some(spelt(Some(all.index_of(slot)), None, seat))
    });
    own.into_iter().chain(instances).collect()
}

fn spelt(instance: Option<u32>, id: Option<&str>, seat: &Seat) -> String {
    let mut out = instance.map(|index| index.to_string()).unwrap_or_default();
    let anchor =
        seat.anchor.map_or("", |anchor| if anchor == Anchor::Foot { "foot" } else { "pivot" });
    _ = write!(out, ";{};{anchor};", encoded(id.unwrap_or_default()));
    seat.up.inspect(|DVec3 { x, y, z }| _ = write!(out, "{x},{y},{z}"));
    out.push(';');
    seat.offset.inspect(|offset| _ = write!(out, "{offset}"));
    _ = write!(out, ";{}", encoded(seat.base.as_deref().unwrap_or_default()));
    out
}

/// Adds what one tag says after the mark. `None` if it is malformed.
pub fn read(tag: &str, record: &mut Record) -> Option<()> {
    fn optional<'t, T>(field: &'t str, parse: impl Fn(&'t str) -> Option<T>) -> Option<Option<T>> {
        if field.is_empty() { Some(None) } else { parse(field).map(Some) }
    }
    let [instance, id, anchor, up, offset, base] =
        Vec::from_iter(tag.split(';')).try_into().ok()?;
    let name = |field| Some(decoded(field).into());
    let seat = Seat {
        anchor: optional(anchor, |name| match name {
            "foot" => Some(Anchor::Foot),
            "pivot" => Some(Anchor::Pivot),
            _ => None,
        })?,
        up: optional(up, |up| value::triple(up).map(DVec3::from).filter(|up| up.length() > 0.0))?,
        offset: optional(offset, value::number)?,
        base: optional(base, name)?,
    };
    match optional(instance, |index| index.parse().ok())? {
        Some(slot) => record.instances.extend((seat != Seat::default()).then_some((slot, seat))),
        None => (record.id, record.seat) = (optional(id, name)?, seat),
    }
    Some(())
}
