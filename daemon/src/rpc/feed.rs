//! What one world sends to one client, kept in order while a subscription's first report is written.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;

use super::transport::{frame::Frame, outbox::Outbox};

pub struct Feed {
    outbox: Arc<Outbox>,
    /// Empty, or else it begins with an answer that is awaited.
    held: Mutex<VecDeque<Entry>>,
}

enum Entry {
    /// By the number of its call.
    Awaited(i64),
    Ready(Frame),
}

impl Feed {
    pub fn new(outbox: Arc<Outbox>) -> Arc<Self> {
        Arc::new(Self { outbox, held: Mutex::default() })
    }

    /// Holds later notifications back until this call has been answered.
    pub fn reserve(&self, call: i64) {
        self.held.lock().push_back(Entry::Awaited(call));
    }

    pub fn notify(&self, frame: Frame) {
        let mut held = self.held.lock();
        held.push_back(Entry::Ready(frame));
        self.release(&mut held);
    }

    /// An answer passes those that are awaited, but no notification.
    pub fn answer(&self, call: i64, frame: Option<Frame>) {
        let mut held = self.held.lock();
        let is_reserved = |entry: &Entry| matches!(entry, Entry::Awaited(own) if *own == call);
        match (held.iter().position(is_reserved), frame) {
            (Some(at), Some(frame)) => held[at] = Entry::Ready(frame),
            (Some(at), None) => _ = held.remove(at),
            (None, Some(frame)) if held.iter().any(|entry| matches!(entry, Entry::Ready(_))) => {
                held.push_back(Entry::Ready(frame));
            }
            (None, frame) => frame.into_iter().for_each(|frame| self.outbox.send(frame)),
        }
        self.release(&mut held);
    }

    fn release(&self, held: &mut VecDeque<Entry>) {
        while let Some(Entry::Ready(frame)) = held.pop_front_if(|it| matches!(it, Entry::Ready(_)))
        {
            self.outbox.send(frame);
        }
    }
}
