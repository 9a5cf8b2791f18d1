//! The two wrappings of a document: plain text, and the chunks of a .glb file.

use std::ops::Range;

use bytes::Bytes;
use bytestring::ByteString;
use rayon::prelude::*;

use super::fault::{Result, malformed_at};

const MAGIC: &[u8; 4] = b"glTF";
const JSON_CHUNK: &[u8; 4] = b"JSON";
const BINARY_CHUNK: &[u8; 4] = b"BIN\0";
const FILE_HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A file's bytes, and where its parts lie.
#[derive(Clone)]
pub struct Container {
    pub bytes: Bytes,
    /// The JSON, without a byte order mark or space after it.
    text: Range<usize>,
    checked_text: ByteString,
    chunks: Option<Chunks>,
}

#[derive(Clone)]
struct Chunks {
    binary: Option<Range<usize>>,
    /// Where unknown chunks and stray bytes begin.
    rest: usize,
    declared_length: usize,
}

impl Container {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let (mut text, chunks) = if bytes.starts_with(MAGIC) {
            split(&bytes).map(|(text, chunks)| (text, Some(chunks)))?
        } else {
            (0..bytes.len(), None)
        };
        if bytes[text.clone()].starts_with(BYTE_ORDER_MARK) {
            text.start += BYTE_ORDER_MARK.len();
        }
        // Some exporters pad with zeros.
        let padding =
            bytes[text.clone()].iter().rev().take_while(|byte| b"\0 \t\r\n".contains(byte));
        text.end -= padding.count();
        if u32::try_from(text.len()).is_err() {
            return Err(malformed_at(text.start, "the JSON is larger than 4 GiB"));
        }
        let checked_text = ByteString::try_from(bytes.slice(text.clone())).map_err(|error| {
            let offset = text.start + error.valid_up_to();
            malformed_at(offset, "this is neither a .glb file nor UTF-8 text")
        })?;
        Ok(Self { bytes, text, checked_text, chunks })
    }

    /// A .glb file with nothing in it, to be filled by [`Container::with`].
    pub fn blank_binary() -> Self {
        let chunks = Chunks { binary: None, rest: FILE_HEADER, declared_length: FILE_HEADER };
        Self {
            bytes: Bytes::from_static(b"glTF\x02\0\0\0\0\0\0\0"),
            text: 0..0,
            checked_text: ByteString::new(),
            chunks: Some(chunks),
        }
    }

    pub fn text_start(&self) -> usize {
        self.text.start
    }

    pub fn is_binary(&self) -> bool {
        self.chunks.is_some()
    }

    pub fn text(&self) -> &str {
        &self.checked_text
    }

    pub fn binary_chunk(&self) -> Option<Bytes> {
        Some(self.bytes.slice(self.chunks.as_ref()?.binary.clone()?))
    }

    /// The file with other JSON, given in parts, and perhaps another binary chunk; `None` if it cannot hold them.
    pub fn with(&self, text: &[&[u8]], binary: Option<&[u8]>) -> Option<Vec<u8>> {
        let Some(chunks) = &self.chunks else {
            let (before, after) = (&self.bytes[..self.text.start], &self.bytes[self.text.end..]);
            return Some(join(&[&[before], text, &[after]].concat()));
        };
        let binary =
            binary.or(chunks.binary.clone().map(|range| &self.bytes[range])).unwrap_or_default();
        let lengths = [text.iter().map(|part| part.len()).sum(), binary.len()];
        let [text_size, binary_size] = lengths.map(|length: usize| length.next_multiple_of(4));
        let headers = FILE_HEADER + CHUNK_HEADER * if binary.is_empty() { 1 } else { 2 };
        let size =
            headers + text_size + binary_size + chunks.declared_length.saturating_sub(chunks.rest);
        let [size, text_word, binary_word] =
            [u32::try_from(size).ok()?, text_size as u32, binary_size as u32].map(u32::to_le_bytes);
        let mut parts: Vec<&[u8]> = vec![&self.bytes[..8], &size, &text_word, JSON_CHUNK];
        parts.extend(text.iter().copied().chain([&b"   "[..text_size - lengths[0]]]));
        if !binary.is_empty() {
            parts.extend([&binary_word, BINARY_CHUNK, binary, &[0; 3][..binary_size - lengths[1]]]);
        }
        parts.push(&self.bytes[chunks.rest..]);
        Some(join(&parts))
    }
}

/// The parts end to end. Most of the time goes on first touching the memory, which every core can share.
fn join(parts: &[&[u8]]) -> Vec<u8> {
    let mut whole = vec![0; parts.iter().map(|part| part.len()).sum()];
    let (mut rest, mut copies) = (&mut whole[..], Vec::new());
    for piece in parts.iter().flat_map(|part| part.chunks(1 << 20)) {
        copies.extend(rest.split_off_mut(..piece.len()).map(|place| (place, piece)));
    }
    copies.into_par_iter().for_each(|(place, piece)| place.copy_from_slice(piece));
    whole
}

fn split(bytes: &[u8]) -> Result<(Range<usize>, Chunks)> {
    let cut_short = |needed: usize| {
        let problem = format!("the file is cut short: it should have at least {needed} bytes");
        malformed_at(bytes.len(), problem)
    };
    let word = |at: usize| match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(word) => Ok(u32::from_le_bytes(*word) as usize),
        None => Err(cut_short(at + 4)),
    };
    let chunk = |at: usize, kind: &[u8; 4]| {
        if bytes.get(at + 4..at + CHUNK_HEADER) != Some(kind) {
            return Ok(None);
        }
        let end = word(at)?.saturating_add(at + CHUNK_HEADER);
        if end > bytes.len() { Err(cut_short(end)) } else { Ok(Some(at + CHUNK_HEADER..end)) }
    };
    let (version, declared_length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(malformed_at(4, format_args!("this is .glb version {version}, not 2")));
    }
    if declared_length > bytes.len() {
        return Err(cut_short(declared_length));
    }
    let text = chunk(FILE_HEADER, JSON_CHUNK)?;
    let text = text.ok_or_else(|| malformed_at(FILE_HEADER, "the first chunk is not JSON"))?;
    let binary = match chunk(text.end, BINARY_CHUNK)? {
        // Some exporters leave the padding out of the chunk's length.
        None => chunk(text.end.next_multiple_of(4), BINARY_CHUNK)?,
        found => found,
    };
    let end = binary.as_ref().unwrap_or(&text).end;
    let rest = end.next_multiple_of(4).min(declared_length).max(end);
    Ok((text, Chunks { binary, rest, declared_length }))
}
