//! Sends frames from any thread without ever waiting for the client.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use super::{frame::Frame, message};

/// With more than this unsent, work for the client waits until it reads.
const ROOMY_BYTES: usize = 32 << 20;
/// How long a client that is leaving may go without reading.
const PATIENCE: Duration = Duration::from_secs(5);

/// The way to a client.
pub struct Output {
    pub writer: Box<dyn Sink>,
    /// A client is cut off if it is sent more while this much waits behind the frame being written.
    pub most_waiting_bytes: usize,
    /// Ends the connection, waking whatever reads or writes it.
    pub hang_up: Box<dyn FnOnce() + Send>,
}

/// What carries frames to a client.
pub trait Sink: Send {
    /// `on_progress` is told how many bytes are left, and at last that none are.
    fn send(&mut self, frame: &Frame, on_progress: &mut dyn FnMut(usize)) -> io::Result<()>;
}

impl<W: Write + Send> Sink for W {
    /// In pieces, so that a slow reader can be told from one that has stopped.
    fn send(&mut self, frame: &Frame, on_progress: &mut dyn FnMut(usize)) -> io::Result<()> {
        let mut left = frame.bytes().len();
        for piece in frame.bytes().chunks(256 << 10) {
            self.write_all(piece)?;
            self.flush()?;
            left -= piece.len();
            on_progress(left);
        }
        Ok(())
    }
}

pub struct Outbox {
    state: Mutex<State>,
    has_frames: Condvar,
    has_drained: Condvar,
    most_waiting_bytes: usize,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Frame>,
    waiting_bytes: usize,
    /// What is left of the frame being written.
    writing_bytes: usize,
    is_leaving: bool,
    /// Taken when the outbox closes.
    hang_up: Option<Box<dyn FnOnce() + Send>>,
}

impl Outbox {
    pub fn open(output: Output) -> io::Result<Arc<Self>> {
        let Output { mut writer, most_waiting_bytes, hang_up } = output;
        let outbox = Arc::new(Self {
            state: Mutex::new(State { hang_up: Some(hang_up), ..State::default() }),
            has_frames: Condvar::new(),
            has_drained: Condvar::new(),
            most_waiting_bytes,
        });
        let shared = outbox.clone();
        std::thread::Builder::new().name("writer".into()).spawn(move || {
            let on_progress = &mut |left| {
                shared.state.lock().writing_bytes = left;
                shared.has_drained.notify_all();
            };
            while shared.take().is_some_and(|frame| writer.send(&frame, on_progress).is_ok()) {}
            shared.close();
        })?;
        Ok(outbox)
    }

    pub fn send(&self, frame: Frame) {
        let mut state = self.state.lock();
        if state.waiting_bytes > self.most_waiting_bytes {
            drop(state);
            self.close();
        } else if state.hang_up.is_some() {
            state.waiting_bytes += frame.bytes().len();
            state.waiting.push_back(frame);
            drop(state);
            self.has_frames.notify_one();
        }
    }

    pub fn notify(&self, method: &str, params: impl serde::Serialize) {
        if let Some(frame) = message::request(None, method, params) {
            self.send(frame);
        }
    }

    /// Waits until the client has read most of what it was sent, or is gone. Returns whether it is
    /// still there.
    pub fn wait_for_room(&self) -> bool {
        self.wait_until_unsent(ROOMY_BYTES);
        self.state.lock().hang_up.is_some()
    }

    /// From now on, a client that does not read is not waited for.
    pub fn begin_leaving(&self) {
        self.state.lock().is_leaving = true;
    }

    pub fn flush_and_close(&self) {
        self.begin_leaving();
        self.wait_until_unsent(0);
        self.close();
    }

    fn wait_until_unsent(&self, bytes: usize) {
        let mut state = self.state.lock();
        while state.hang_up.is_some() && state.waiting_bytes + state.writing_bytes > bytes {
            if self.has_drained.wait_for(&mut state, PATIENCE).timed_out() && state.is_leaving {
                drop(state);
                return self.close();
            }
        }
    }

    fn close(&self) {
        let State { hang_up, .. } = std::mem::take(&mut *self.state.lock());
        self.has_frames.notify_all();
        self.has_drained.notify_all();
        if let Some(hang_up) = hang_up {
            hang_up();
        }
    }

    fn take(&self) -> Option<Frame> {
        let mut state = self.state.lock();
        self.has_frames
            .wait_while(&mut state, |state| state.hang_up.is_some() && state.waiting.is_empty());
        let frame = state.waiting.pop_front()?;
        state.writing_bytes = frame.bytes().len();
        state.waiting_bytes -= state.writing_bytes;
        Some(frame)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_never_reads_is_cut_off_without_blocking_the_sender() {
        let (_unread, writer) = io::pipe().unwrap();
        let (hang_up, hung_up) = std::sync::mpsc::channel();
        let hang_up = Box::new(move || hang_up.send(()).unwrap());
        let output = Output { writer: Box::new(writer), most_waiting_bytes: 1 << 20, hang_up };
        let outbox = Outbox::open(output).unwrap();
        let frame = Frame::of(&"x".repeat(1 << 20)).unwrap();
        (0..8).for_each(|_| outbox.send(frame.clone()));
        hung_up.recv().unwrap();
    }
}
