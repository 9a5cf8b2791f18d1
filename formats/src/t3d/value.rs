//! How values are spelt.

use std::{borrow::Cow, fmt::Write};

use glam::{DAffine3, DVec3};
use lexical_parse_float::FromLexical;

/// Six decimals of a larger number do not fit an integer, and no level reaches so far.
pub const MOST: f64 = 1e12;
pub const AXES: [&str; 3] = ["X", "Y", "Z"];
pub const ANGLES: [&str; 3] = ["Pitch", "Yaw", "Roll"];
const PLANES: [&str; 4] = ["XPlane", "YPlane", "ZPlane", "WPlane"];

/// Ignores case, as Unreal does.
pub fn strip_prefix<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub fn is_true(value: &str) -> bool {
    ["True", "1", "Yes"].iter().any(|word| word.eq_ignore_ascii_case(value.trim_matches('"')))
}

pub fn number(text: &str) -> Option<f64> {
    let text = text.trim_ascii().trim_end_matches('f');
    f64::from_lexical(text.as_bytes()).ok().filter(|number| number.abs() < MOST)
}

/// Three numbers with commas between.
pub fn triple(text: &str) -> Option<[f64; 3]> {
    let mut numbers = text.split(',').map(number);
    let triple = [numbers.next()??, numbers.next()??, numbers.next()??];
    numbers.next().is_none().then_some(triple)
}

/// The `Name=value` pairs of a header, with their quotes.
pub fn attributes(mut header: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (before, rest) = header.split_at(memchr::memchr(b'=', header.as_bytes())?);
        let rest = &rest[1..];
        let end = match rest.as_bytes() {
            [b'"', inner @ ..] => memchr::memchr(b'"', inner).map(|at| at + 2),
            bytes => memchr::memchr2(b' ', b'\t', bytes),
        };
        let (value, after) = rest.split_at(end.unwrap_or(rest.len()));
        header = after;
        Some((before.rsplit([' ', '\t']).next()?, value))
    })
}

/// The path in any spelling of a reference to an object.
pub fn path(reference: &str) -> &str {
    let bare = reference.trim_matches('"');
    match bare.strip_suffix('\'').and_then(|rest| rest.split_once('\'')) {
        Some((_, path)) => path.trim_matches('"'),
        None => bare,
    }
}

/// The last name in a path.
pub fn short_name(path: &str) -> &str {
    &path[memchr::memrchr3(b'.', b':', b'/', path.as_bytes()).map_or(0, |at| at + 1)..]
}

/// Calls `found` with each `Name=value` of a struct. `None` unless its brackets and quotes pair up.
pub fn members<'t>(
    text: &'t str,
    mut found: impl FnMut(&'t str, &'t str) -> Option<()>,
) -> Option<()> {
    let inner = text.strip_prefix('(')?.strip_suffix(')')?;
    let (mut depth, mut start, mut is_quoted, mut is_escaped) = (0_usize, 0, false, false);
    for (at, byte) in inner.bytes().chain([b',']).enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_quoted,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b',' if depth == 0 => {
                let member = inner[start..at].trim_ascii();
                if !member.is_empty() {
                    let (name, value) = member.split_at(member.bytes().position(|it| it == b'=')?);
                    found(name.trim_ascii_end(), value[1..].trim_ascii_start())?;
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    (start > inner.len()).then_some(())
}

/// Sets those of `into` that the struct names, and says how many it did.
pub fn numbers<const N: usize>(text: &str, names: [&str; N], into: &mut [f64; N]) -> Option<usize> {
    let mut count = 0;
    members(text, |name, value| {
        into[names.iter().position(|own| own.eq_ignore_ascii_case(name))?] = number(value)?;
        count += 1;
        Some(())
    })?;
    Some(count)
}

/// The value of a `PerInstanceSMData` line. What it leaves out is as in the identity.
pub fn instance(text: &str) -> Option<DAffine3> {
    let mut planes = glam::DMat4::IDENTITY.to_cols_array_2d();
    members(text, |name, transform| {
        // Early UE4 has the offsets of lightmaps beside it.
        if !name.eq_ignore_ascii_case("Transform") {
            return Some(());
        }
        members(transform, |name, plane| {
            let at = PLANES.iter().position(|own| own.eq_ignore_ascii_case(name))?;
            numbers(plane, ["X", "Y", "Z", "W"], &mut planes[at]).map(drop)
        })
    })?;
    Some(DAffine3::from_cols_array_2d(&planes.map(|[x, y, z, _]| [x, y, z])))
}

/// A string without its quotes and escapes.
pub fn unquoted(value: &str) -> Cow<'_, str> {
    let Some(inner) = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return value.into();
    };
    if !inner.contains('\\') {
        return inner.into();
    }
    let mut letters = inner.chars();
    let plain = std::iter::from_fn(|| match letters.next()? {
        '\\' => Some(match letters.next().unwrap_or('\\') {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        letter => Some(letter),
    });
    plain.collect::<String>().into()
}

pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\'' | '\n' | '\r' | '\t' => out.extend(letter.escape_default()),
            _ => out.push(letter),
        }
    }
    out + "\""
}

/// With six decimals, as Unreal writes it.
pub fn push_number(out: &mut String, number: f64) {
    if number.is_nan() || number.abs() >= MOST {
        _ = write!(out, "{number:.6}");
        return;
    }
    let millionths = (number.abs() * 1e6 + 0.5) as u64;
    if number < 0.0 && millionths > 0 {
        out.push('-');
    }
    let mut digits = itoa::Buffer::new();
    out.push_str(digits.format(millionths / 1_000_000));
    out.push('.');
    out.push_str(&digits.format(1_000_000 + millionths % 1_000_000)[1..]);
}

fn push_struct<const N: usize>(out: &mut String, names: [&str; N], numbers: [f64; N]) {
    for (at, (name, number)) in names.into_iter().zip(numbers).enumerate() {
        out.push(if at == 0 { '(' } else { ',' });
        out.push_str(name);
        out.push('=');
        push_number(out, number);
    }
    out.push(')');
}

pub fn spelt(names: [&str; 3], numbers: [f64; 3]) -> String {
    let mut out = String::new();
    push_struct(&mut out, names, numbers);
    out
}

/// The whole of a `PerInstanceSMData` line, without its indent and its end.
pub fn push_instance(out: &mut String, index: usize, matrix: &DAffine3) {
    out.extend(["PerInstanceSMData(", itoa::Buffer::new().format(index), ")=(Transform="]);
    for (at, (name, plane)) in PLANES.into_iter().zip(matrix.to_cols_array_2d()).enumerate() {
        out.extend([if at == 0 { "(" } else { "," }, name, "="]);
        let DVec3 { x, y, z } = plane.into();
        push_struct(out, ["W", "X", "Y", "Z"], [if at == 3 { 1.0 } else { 0.0 }, x, y, z]);
    }
    out.push_str("))");
}
