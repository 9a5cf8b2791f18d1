mod forget;

use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    sync::Arc,
};

use crate::{Edit, ObjectId, Target, World};

/// Steps to undo and redo. The oldest are forgotten, so its memory is bounded. A clone copies nothing.
///
/// A step is the edits to apply, in order. Applying them yields the step that goes back.
#[derive(Clone, Debug, Default)]
pub struct History(Arc<Steps>);

#[derive(Clone, Debug, Default)]
struct Steps {
    undo: VecDeque<Step>,
    redo: Vec<Step>,
    /// Of the steps in `undo`.
    bytes: usize,
    /// How many edits, in all steps, remove or bring back each target.
    mentions: BTreeMap<Target, u32>,
    /// What may be gone for good, since the last sweep.
    lapsed: Vec<Target>,
}

type Step = Arc<[Edit]>;

fn bytes(step: &[Edit]) -> usize {
    step.iter().map(Edit::bytes).sum()
}

fn mentioned(step: &[Edit]) -> impl Iterator<Item = Target> {
    step.iter().filter_map(|edit| match edit {
        Edit::SetPresent(target, _) => Some(*target),
        _ => None,
    })
}

impl Steps {
    fn admit(&mut self, step: Vec<Edit>) -> Step {
        mentioned(&step).for_each(|target| *self.mentions.entry(target).or_default() += 1);
        step.into()
    }

    fn dismiss(&mut self, step: &[Edit]) {
        for target in mentioned(step) {
            match self.mentions.entry(target).and_modify(|count| *count -= 1) {
                Entry::Occupied(entry) if *entry.get() == 0 => {
                    self.lapsed.push(entry.remove_entry().0);
                }
                _ => {}
            }
        }
    }

    fn push_undo(&mut self, step: Vec<Edit>) {
        self.bytes += bytes(&step);
        let step = self.admit(step);
        self.undo.push_back(step);
        while (self.undo.len() > History::MOST_STEPS
            || (self.bytes > History::MOST_BYTES && self.undo.len() > 1))
            && let Some(oldest) = self.undo.pop_front()
        {
            self.bytes -= bytes(&oldest);
            self.dismiss(&oldest);
        }
    }

    fn mentions_any_of(&self, object: ObjectId) -> bool {
        let next = self.mentions.range(Target::from(object)..).next();
        next.is_some_and(|(target, _)| target.object == object)
    }
}

impl History {
    /// The most steps that can be undone.
    pub const MOST_STEPS: usize = 1000;
    /// The most memory that they hold, unless the latest alone needs more.
    pub const MOST_BYTES: usize = 64 << 20;

    /// Records a new change by the step that undoes it. What had been undone is forgotten.
    pub fn record(&mut self, undo: Vec<Edit>) {
        let steps = Arc::make_mut(&mut self.0);
        std::mem::take(&mut steps.redo).iter().for_each(|step| steps.dismiss(step));
        steps.push_undo(undo);
    }

    /// The step that undoes the latest change. Once it is applied, call [`History::undone`].
    pub fn next_undo(&self) -> Option<Arc<[Edit]>> {
        self.0.undo.back().cloned()
    }

    /// The step that redoes the latest undo. Once it is applied, call [`History::redone`].
    pub fn next_redo(&self) -> Option<Arc<[Edit]>> {
        self.0.redo.last().cloned()
    }

    /// Notes that [`History::next_undo`] was applied, and how to redo it.
    pub fn undone(&mut self, redo: Vec<Edit>) {
        let steps = Arc::make_mut(&mut self.0);
        let redo = steps.admit(redo);
        steps.redo.push(redo);
        if let Some(step) = steps.undo.pop_back() {
            steps.bytes -= bytes(&step);
            steps.dismiss(&step);
        }
    }

    /// Notes that [`History::next_redo`] was applied, and how to undo it.
    pub fn redone(&mut self, undo: Vec<Edit>) {
        let steps = Arc::make_mut(&mut self.0);
        steps.push_undo(undo);
        steps.redo.pop().inspect(|step| steps.dismiss(step));
    }

    /// How many steps can be undone, and how many redone.
    pub fn depths(&self) -> (usize, usize) {
        (self.0.undo.len(), self.0.redo.len())
    }

    /// Notes edits that were applied to take others back, and will be part of no step.
    pub fn rolled_back(&mut self, edits: &[Edit]) {
        mentioned(edits).for_each(|target| Arc::make_mut(&mut self.0).lapsed.push(target));
    }

    /// Has `world` forget what is removed, and that no step can bring back any more, unless
    /// `is_needed` passes it or something under it. Call it only between changes.
    pub fn sweep(&mut self, world: &mut World, is_needed: impl Fn(Target) -> bool) {
        if self.0.lapsed.is_empty() {
            return;
        }
        let steps = Arc::make_mut(&mut self.0);
        for target in std::mem::take(&mut steps.lapsed) {
            // A removed ancestor may have been kept for this one's sake.
            let lineage: Vec<_> = world.lineage(target.object).map(|(id, _)| id).collect();
            for id in lineage {
                world.forget_object(id, |id| steps.mentions_any_of(id) || is_needed(id.into()));
            }
            if let Some(slot) = target.slot
                && !(steps.mentions.contains_key(&target) || is_needed(target))
            {
                world.forget_instance(target.object, slot);
            }
        }
    }
}
