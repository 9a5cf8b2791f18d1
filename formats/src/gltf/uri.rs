//! What URIs name, and how paths are written as URIs.

use std::path::{Component, Path, PathBuf};

use base64::{Engine, engine::general_purpose};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{WriteError, disk, json::Json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub enum Uri<'a> {
    /// `header` runs up to the comma.
    Data {
        header: &'a str,
        payload: &'a str,
    },
    Relative(PathBuf),
    Absolute,
    Url,
}

impl<'a> Uri<'a> {
    pub fn parse(uri: &'a str) -> Self {
        if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) {
            let (header, payload) = uri.split_once(',').unwrap_or((uri, ""));
            return Self::Data { header, payload };
        }
        let scheme = uri.split_once(':').map(|(scheme, _)| scheme);
        if scheme.is_some_and(|scheme| scheme.len() > 1 && !scheme.contains(['/', '\\'])) {
            return Self::Url;
        }
        let path = percent_decode_str(uri).decode_utf8().unwrap_or(uri.into()).replace('\\', "/");
        match path.as_bytes() {
            [b'/', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', ..] => Self::Absolute,
            _ => Self::Relative(path.into()),
        }
    }
}

pub fn decode_data(header: &str, payload: &str) -> Result<Vec<u8>, base64::DecodeError> {
    let payload: std::borrow::Cow<[u8]> = percent_decode_str(payload).into();
    if !header.to_ascii_lowercase().ends_with(";base64") {
        return Ok(payload.into());
    }
    general_purpose::STANDARD_PAD_INDIFFERENT.decode(payload)
}

/// A data URI with the media type of `header`.
pub fn encode_data(header: &str, bytes: &[u8]) -> String {
    let mut uri = format!("{};base64,", header.split(';').next().unwrap_or(header));
    general_purpose::STANDARD.encode_string(bytes, &mut uri);
    uri
}

pub fn encode_name(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// The URI of `file` for a level in `folder`; both must be resolved.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    if file.components().next() != folder.components().next() {
        return None;
    }
    let path = pathdiff::diff_paths(file, folder)?;
    let parts = path.components().map(|part| match part {
        Component::Prefix(_) | Component::RootDir => None,
        _ => part.as_os_str().to_str().map(encode_name),
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
}

/// The file that a relative URI names, with its folder resolved. It need not exist.
pub fn file_of(uri: &Json<'_>, folder: &Path) -> Option<PathBuf> {
    let uri = uri.as_str()?;
    let Uri::Relative(path) = Uri::parse(&uri) else { return None };
    let (name, joined) = (path.file_name()?, folder.join(&path));
    Some(disk::folder_of(&joined).map_or(joined, |folder| folder.join(name)))
}

/// Makes a relative URI that works from the folder `from` work from `to`.
pub fn rebase(uri: &mut Json<'_>, from: &Path, to: &Path) -> Result<(), WriteError> {
    if from != to
        && let Some(file) = file_of(uri, from)
    {
        *uri = Json::string(&relative(&file, to).ok_or(WriteError::Unreachable(file))?);
    }
    Ok(())
}

/// Calls `found` with the URIs of a document's buffers, images and top-level extensions.
pub fn for_each<'a>(root: &mut Json<'a>, mut found: impl FnMut(&mut Json<'a>)) {
    for part in ["buffers", "images", "extensions"] {
        let Some(part) = root.get(part) else { continue };
        part.visit(&mut |key, value| {
            if key == "uri" || key.ends_with("Uri") {
                found(value);
            }
            key != "extras"
        });
    }
}
