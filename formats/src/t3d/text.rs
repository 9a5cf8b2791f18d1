//! The bytes of a level as text, and back.

use std::{borrow::Cow, ops::Range};

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The largest level, in bytes.
pub const MOST_BYTES: u64 = 2 << 30;
/// How far into a file its first block must begin.
const HEAD: usize = 4096;

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding)
}

/// With any byte order mark, so that encoding it gives the same bytes. The flag says that it does not.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    encoding_of(bytes).decode_without_bom_handling(bytes)
}

/// Whether a line near the start begins a block.
pub fn is_t3d(bytes: &[u8]) -> bool {
    let (head, _) = decode(&bytes[..bytes.len().min(HEAD)]);
    let is_other = head.starts_with("glTF")
        || head.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    !is_other
        && super::syntax::lines(&head, 0).any(|(line, _)| super::syntax::begun(line).is_some())
}

/// A level's text.
pub struct Text {
    /// As it was read.
    pub stored: Bytes,
    /// In UTF-8. Every offset is into this.
    pub utf8: Bytes,
    /// Whether some of it is not text, so that a change would damage it.
    pub is_lossy: bool,
    pub newline: &'static str,
}

impl Text {
    pub fn new(stored: Bytes, (decoded, is_lossy): (Cow<'_, str>, bool)) -> Self {
        let first_end = memchr::memchr2(b'\r', b'\n', decoded.as_bytes());
        let newline = match first_end.map(|at| &decoded.as_bytes()[at..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        };
        let utf8 = match decoded {
            Cow::Borrowed(_) => stored.clone(),
            Cow::Owned(text) => text.into(),
        };
        Self { stored, utf8, is_lossy, newline }
    }

    pub fn slice(&self, range: Range<usize>) -> &str {
        self.utf8.get(range).and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
    }

    /// UTF-8 in the encoding that this was read from.
    pub fn encode(&self, utf8: Vec<u8>) -> Bytes {
        let unit = match encoding_of(&self.stored) {
            encoding if encoding == UTF_16LE => u16::to_le_bytes,
            encoding if encoding == UTF_16BE => u16::to_be_bytes,
            _ => return utf8.into(),
        };
        Vec::from_iter(String::from_utf8_lossy(&utf8).encode_utf16().flat_map(unit)).into()
    }
}

/// `range` of `text`, with the replacements that lie in it.
pub fn spliced(
    text: &[u8],
    range: Range<usize>,
    edits: &[(Range<usize>, impl AsRef<str>)],
) -> Vec<u8> {
    let length =
        edits.iter().fold(range.len(), |all, (old, new)| all + new.as_ref().len() - old.len());
    let (mut out, mut at) = (Vec::with_capacity(length), range.start);
    for (old, new) in edits {
        out.extend_from_slice(&text[at..old.start]);
        out.extend_from_slice(new.as_ref().as_bytes());
        at = old.end;
    }
    out.extend_from_slice(&text[at..range.end]);
    out
}

/// Gives the line at an offset. Ascending offsets take one pass together.
pub fn line_counter(text: &str) -> impl FnMut(usize) -> usize + '_ {
    let end = if memchr::memchr(b'\n', text.as_bytes()).is_some() { b'\n' } else { b'\r' };
    let (mut counted, mut line) = (0, 1);
    move |offset| {
        let between = &text.as_bytes()[offset.min(counted)..offset.max(counted)];
        let ends = memchr::memchr_iter(end, between).count();
        (line, counted) = (if offset < counted { line - ends } else { line + ends }, offset);
        line
    }
}
