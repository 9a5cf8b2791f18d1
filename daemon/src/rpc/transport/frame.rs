//! Splits a stream into the frames of LSP's base protocol, and finds its place again after a bad one.

use std::io::{self, BufRead, Read};

/// The largest body that a client may send. More data than that travels as a file.
pub const MOST_BODY_BYTES: u64 = 128 << 20;
const MOST_LINE_BYTES: u64 = 1024;
const LENGTH_FIELD: &[u8] = b"content-length:";

/// Why a frame has no body to offer. The next frame can still be read.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadFrame {
    #[error("the header has no valid Content-Length")]
    NoLength,
    #[error("a message of {0} bytes is larger than the limit; send bulk data as a file")]
    TooLarge(u64),
}

pub struct Frames<R> {
    input: R,
    most_body_bytes: u64,
    /// What is left of a body that was refused.
    to_skip: u64,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R, most_body_bytes: u64) -> Self {
        Self { input, most_body_bytes, to_skip: 0 }
    }

    fn read(&mut self) -> io::Result<Result<Vec<u8>, BadFrame>> {
        let refused = std::mem::take(&mut self.to_skip);
        io::copy(&mut self.input.by_ref().take(refused), &mut io::sink())?;
        let Some(length) = self.read_header()? else { return Ok(Err(BadFrame::NoLength)) };
        if length > self.most_body_bytes {
            self.to_skip = length;
            return Ok(Err(BadFrame::TooLarge(length)));
        }
        // Memory follows what arrives, not what is promised.
        let mut body = Vec::with_capacity(length.min(1 << 20) as usize);
        if self.input.by_ref().take(length).read_to_end(&mut body)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Ok(body))
    }

    fn read_header(&mut self) -> io::Result<Option<u64>> {
        let (mut length, mut has_begun) = (None, false);
        loop {
            let line = self.read_line_end()?;
            let line = line.trim_ascii();
            if line.is_empty() && has_begun {
                return Ok(length);
            }
            has_begun |= !line.is_empty();
            // The field may follow the remains of a bad frame on the same line.
            let is_field = |window: &[u8]| window.eq_ignore_ascii_case(LENGTH_FIELD);
            if let Some(start) = line.windows(LENGTH_FIELD.len()).rposition(is_field) {
                let value = str::from_utf8(line[start + LENGTH_FIELD.len()..].trim_ascii());
                length = value.ok().and_then(|value| value.parse().ok());
            }
        }
    }

    /// Reads a line of any length, and keeps only its end.
    fn read_line_end(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        while line.last() != Some(&b'\n') {
            line.drain(..line.len().saturating_sub(MOST_LINE_BYTES as usize));
            if self.input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(line)
    }
}

/// Ends when the stream ends or fails, which comes to the same for a connection.
impl<R: BufRead> Iterator for Frames<R> {
    type Item = Result<Vec<u8>, BadFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().ok()
    }
}

/// A message with its header, in one buffer so that it leaves in one write.
#[derive(Clone)]
pub struct Frame {
    buffer: std::sync::Arc<Vec<u8>>,
    start: usize,
}

impl Frame {
    const HEADER_ROOM: usize = 40;

    /// Serialises straight into the frame: a tree of values would be ten times the size.
    pub fn of(message: &impl serde::Serialize) -> serde_json::Result<Self> {
        let mut buffer = Vec::with_capacity(512);
        buffer.resize(Self::HEADER_ROOM, 0);
        serde_json::to_writer(&mut buffer, message)?;
        let header = format!("Content-Length: {}\r\n\r\n", buffer.len() - Self::HEADER_ROOM);
        let start = Self::HEADER_ROOM - header.len();
        buffer[start..Self::HEADER_ROOM].copy_from_slice(header.as_bytes());
        Ok(Self { buffer: buffer.into(), start })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn body(&self) -> &[u8] {
        &self.buffer[Self::HEADER_ROOM..]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn frames(bytes: &[u8]) -> Vec<Result<Vec<u8>, BadFrame>> {
        Frames::new(bytes, 8).collect()
    }

    #[test]
    fn fields_come_in_any_case_and_order() {
        let stream = b"Content-Type: x\r\ncontent-length:2\r\n\r\n{}\nContent-Length: 1\nA: b\n\n7";
        assert_eq!(frames(stream), [Ok(b"{}".into()), Ok(b"7".into())]);
    }

    #[test]
    fn a_bad_frame_costs_only_itself() {
        let stream = b"Content-Length: x\r\n\r\n{}Content-Length: 9\r\n\r\n123456789Content-Length: 1\r\n\r\n7";
        let expected = [Err(BadFrame::NoLength), Err(BadFrame::TooLarge(9)), Ok(b"7".into())];
        assert_eq!(frames(stream), expected);
    }

    #[test]
    fn a_frame_cut_short_is_never_offered() {
        let frame = Frame::of(&[1, 2]).unwrap();
        (0..frame.bytes().len()).for_each(|end| assert_eq!(frames(&frame.bytes()[..end]), []));
        assert_eq!(frames(frame.bytes()), [Ok(b"[1,2]".into())]);
    }

    proptest! {
        #[test]
        fn a_frame_is_found_after_any_noise(noise in prop::collection::vec(any::<u8>(), 0..4000)) {
            let stream = [&noise, Frame::of(&7).unwrap().bytes()].concat();
            prop_assert_eq!(frames(&stream).pop(), Some(Ok(b"7".into())));
        }
    }
}
