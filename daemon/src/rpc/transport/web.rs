//! The same messages over a WebSocket, one in each of its own, with no header.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    sync::Arc,
};

use parking_lot::Mutex;
use tungstenite::{
    Message, WebSocket,
    error::{CapacityError, Error},
    protocol::{Role, WebSocketConfig},
};

use super::{
    frame::{BadFrame, Frame},
    outbox::Sink,
};

/// The reading half of a socket that has been upgraded.
pub struct Messages<R>(Option<WebSocket<Half<R>>>);

/// Its writing half.
pub struct WebSink(WebSocket<Half<io::Empty>>);

/// Both halves write, the reader to answer a ping or a farewell. Each write is of whole frames.
struct Half<R> {
    input: R,
    output: Arc<Mutex<TcpStream>>,
}

pub fn split<R: Read>(input: R, output: TcpStream, most_bytes: u64) -> (Messages<R>, WebSink) {
    let output = Arc::new(Mutex::new(output));
    let writing = Half { input: io::empty(), output: output.clone() };
    let mut messages =
        Messages(Some(WebSocket::from_raw_socket(Half { input, output }, Role::Server, None)));
    messages.limit(most_bytes);
    (messages, WebSink(WebSocket::from_raw_socket(writing, Role::Server, None)))
}

impl<R> Messages<R> {
    pub fn limit(&mut self, most_bytes: u64) {
        let most = Some(most_bytes as usize);
        let limit = |config: &mut WebSocketConfig| {
            (config.max_message_size, config.max_frame_size) = (most, most)
        };
        self.0.iter_mut().for_each(|socket| socket.set_config(limit));
    }
}

/// Ends when the socket ends or fails, and after a message that is too large.
impl<R: Read> Iterator for Messages<R> {
    type Item = Result<Vec<u8>, BadFrame>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.0.as_mut()?.read() {
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => {
                    return Some(Ok(message.into_data().into()));
                }
                Ok(_) => {}
                Err(Error::Capacity(CapacityError::MessageTooLong { size, .. })) => {
                    self.0 = None;
                    return Some(Err(BadFrame::TooLarge(size as u64)));
                }
                Err(_) => self.0 = None,
            }
        }
    }
}

impl Sink for WebSink {
    fn send(&mut self, frame: &Frame, on_progress: &mut dyn FnMut(usize)) -> io::Result<()> {
        let text = str::from_utf8(frame.body()).map_err(io::Error::other)?;
        self.0.send(Message::text(text)).map(|()| on_progress(0)).map_err(io::Error::other)
    }
}

impl<R: Read> Read for Half<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer)
    }
}

impl<R> Write for Half<R> {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        self.output.lock().write_all(frames).map(|()| frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
