use std::{collections::VecDeque, sync::Arc};

use crate::Edit;

/// Steps to undo and redo. The oldest are forgotten, so its memory is bounded.
///
/// A step is the edits to apply, in order. Applying them yields the step that goes back.
#[derive(Clone, Debug, Default)]
pub struct History {
    undo: VecDeque<Step>,
    redo: Vec<Step>,
    /// Of the steps in `undo`.
    bytes: usize,
}

type Step = Arc<[Edit]>;

fn bytes(step: &[Edit]) -> usize {
    step.iter().map(Edit::bytes).sum()
}

impl History {
    /// The most steps that can be undone.
    pub const MOST_STEPS: usize = 1000;
    /// The most memory that they hold, unless the latest alone needs more.
    pub const MOST_BYTES: usize = 64 << 20;

    /// Records a new change by the step that undoes it. What had been undone is forgotten.
    pub fn record(&mut self, undo: Vec<Edit>) {
        self.redo.clear();
        self.push_undo(undo);
    }

    fn push_undo(&mut self, step: Vec<Edit>) {
        self.bytes += bytes(&step);
        self.undo.push_back(step.into());
        while self.undo.len() > Self::MOST_STEPS
            || (self.bytes > Self::MOST_BYTES && self.undo.len() > 1)
        {
            self.bytes -= self.undo.pop_front().map_or(0, |oldest| bytes(&oldest));
        }
    }

    /// The step that undoes the latest change. Once it is applied, call [`History::undone`].
    pub fn next_undo(&self) -> Option<Arc<[Edit]>> {
        self.undo.back().cloned()
    }

    /// The step that redoes the latest undo. Once it is applied, call [`History::redone`].
    pub fn next_redo(&self) -> Option<Arc<[Edit]>> {
        self.redo.last().cloned()
    }

    /// Notes that [`History::next_undo`] was applied, and how to redo it.
    pub fn undone(&mut self, redo: Vec<Edit>) {
        self.bytes -= self.undo.pop_back().map_or(0, |step| bytes(&step));
        self.redo.push(redo.into());
    }

    /// Notes that [`History::next_redo`] was applied, and how to undo it.
    pub fn redone(&mut self, undo: Vec<Edit>) {
        self.redo.pop();
        self.push_undo(undo);
    }

    /// How many steps can be undone, and how many redone.
    pub fn depths(&self) -> (usize, usize) {
        (self.undo.len(), self.redo.len())
    }
}
