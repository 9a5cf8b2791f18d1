//! Values as Godot writes them.

use std::fmt::Write;

use base64::{Engine, engine::general_purpose};
use serde_json::Value as Json;

use super::{Reference, Value};

/// The shortest digits that give the same f32, with no point for a whole number.
pub fn push_float(text: &mut String, number: f32) {
    if number.fract() == 0.0 && number.abs() < 1e6 {
        text.push_str(itoa::Buffer::new().format(number as i32));
    } else if (1e-4..1e6).contains(&number.abs()) {
        text.push_str(zmij::Buffer::new().format_finite(number));
    } else if (1e6..1e15).contains(&number.abs()) {
        _ = write!(text, "{number}");
    } else {
        let scientific = format!("{number:e}");
        match scientific
            .split_once('e')
            .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
        {
            Some((digits, power)) => _ = write!(text, "{digits}e{power:+03}"),
            None => text.push_str(&scientific.to_lowercase()),
        }
    }
}

/// `Type(a, b, c)`, with each element written by `push`.
pub fn list<T>(
    kind: &str,
    items: impl IntoIterator<Item = T>,
    mut push: impl FnMut(&mut String, T),
) -> String {
    let mut text = [kind, "("].concat();
    for (index, item) in items.into_iter().enumerate() {
        text.push_str(if index == 0 { "" } else { ", " });
        push(&mut text, item);
    }
    text + ")"
}

pub fn floats(kind: &str, numbers: impl IntoIterator<Item = f32>) -> String {
    list(kind, numbers, push_float)
}

pub fn integers<T: itoa::Integer>(kind: &str, numbers: impl IntoIterator<Item = T>) -> String {
    list(kind, numbers, |text, number| text.push_str(itoa::Buffer::new().format(number)))
}

/// Keeps the `old` spelling of a number that has not changed.
pub fn push_changed(text: &mut String, old: Option<Value<'_>>, new: f32) {
    match old.filter(|old| old.number().is_some_and(|old| old as f32 == new)) {
        Some(old) => text.push_str(old.0),
        None => push_float(text, new),
    }
}

/// A float that stands alone, which always has a point.
pub fn real(number: f32) -> String {
    let mut text = String::new();
    push_float(&mut text, number);
    if text.contains(['.', 'e']) { text } else { text + ".0" }
}

/// Only a file of format 4 may use base64.
pub fn bytes(bytes: &[u8], format: u32) -> String {
    match format {
        4.. => format!("PackedByteArray(\"{}\")", general_purpose::STANDARD.encode(bytes)),
        _ => integers("PackedByteArray", bytes.iter().copied()),
    }
}

/// What stands between the quotes of a string, on one line.
pub fn push_escaped(text: &mut String, plain: &str) {
    let mut from = 0;
    for at in memchr::memchr3_iter(b'"', b'\\', b'\n', plain.as_bytes()) {
        let piece = &plain[from..at];
        match (plain.as_bytes()[at], piece.strip_suffix('\r')) {
            (b'\n', Some(line)) => text.extend([line, "\\r\\n"]),
            (b'\n', None) => text.extend([piece, "\\n"]),
            _ => text.extend([piece, "\\", &plain[at..=at]]),
        }
        from = at + 1;
    }
    text.push_str(&plain[from..]);
}

pub fn push_string(text: &mut String, plain: &str) {
    text.push('"');
    push_escaped(text, plain);
    text.push('"');
}

pub fn string(plain: &str) -> String {
    let mut text = String::with_capacity(plain.len() + 2);
    push_string(&mut text, plain);
    text
}

/// One line for each entry. Godot sorts the keys, so give them sorted.
pub fn dictionary<K: AsRef<str>, V: AsRef<str>>(
    entries: impl IntoIterator<Item = (K, V)>,
    line: &str,
) -> String {
    let mut text = String::from("{");
    for (key, value) in entries {
        text.extend([if text.len() == 1 { "" } else { "," }, line]);
        push_string(&mut text, key.as_ref());
        text.extend([": ", value.as_ref()]);
    }
    text.extend([if text.len() == 1 { "" } else { line }, "}"]);
    text
}

pub fn array<V: AsRef<str>>(items: impl IntoIterator<Item = V>) -> String {
    let items = Vec::from_iter(items);
    format!("[{}]", Vec::from_iter(items.iter().map(AsRef::as_ref)).join(", "))
}

pub fn json(value: &Json, line: &str) -> String {
    match value {
        Json::String(plain) => string(plain),
        Json::Array(items) => array(items.iter().map(|item| json(item, line))),
        Json::Object(all) => dictionary(all.iter().map(|(key, it)| (key, json(it, line))), line),
        plain => plain.to_string(),
    }
}

pub fn reference(Reference { is_external, id }: Reference<'_>) -> String {
    format!("{}Resource(\"{id}\")", if is_external { "Ext" } else { "Sub" })
}

/// Godot's rule for the names of nodes.
pub fn node_name(name: &str) -> String {
    name.replace(['.', ':', '@', '/', '"', '%'], "_")
}
