//! Threads that take jobs in the order given, and outlive a job's panic.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, mpsc},
};

use parking_lot::Mutex;

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// What a worker owns.
pub trait State: Send + 'static {
    /// Called after a job has panicked, perhaps halfway through a change.
    fn recover(&mut self) {}
}

impl State for () {}

/// The way to some workers. They finish their jobs and end when the last clone is dropped.
pub struct Queue<S>(mpsc::Sender<Job<S>>);

/// A queue's other end, before it has workers.
pub struct Jobs<S>(mpsc::Receiver<Job<S>>);

impl<S> Clone for Queue<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: State> Queue<S> {
    pub fn new() -> (Self, Jobs<S>) {
        let (sender, receiver) = mpsc::channel();
        (Self(sender), Jobs(receiver))
    }

    pub fn push(&self, job: impl FnOnce(&mut S) + Send + 'static) {
        _ = self.0.send(Box::new(job));
    }
}

impl<S: State> Jobs<S> {
    /// Starts one worker for each state.
    pub fn start(self, name: &str, states: impl IntoIterator<Item = S>) -> io::Result<()> {
        let jobs = Arc::new(Mutex::new(self.0));
        for mut state in states {
            let jobs = jobs.clone();
            let next = move || jobs.lock().recv().ok();
            std::thread::Builder::new().name(name.into()).spawn(move || {
                while let Some(job) = next() {
                    if !survives(|| job(&mut state)) {
                        survives(|| state.recover());
                    }
                }
            })?;
        }
        Ok(())
    }
}

/// Whether `work` ran without a panic.
pub fn survives(work: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_ok()
}

/// Runs long work on threads of its own. In rayon's global pool, it would make an edit's small
/// parallel steps wait their turn.
pub fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}
