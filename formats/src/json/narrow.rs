//! Cuts a splice down to the text that really changes.

use std::ops::Range;

use super::splice::Splice;

/// Changes to a data URI that are nearer than one group of base64 count as one.
const LEAST_GAP: usize = 4;

impl Splice {
    /// Ascending splices of `source` with the same effect. None splits a character or a CRLF.
    pub fn narrowed(&self, source: &str) -> Vec<Splice> {
        let (old, new) = (&source[self.range.clone()], self.text.as_str());
        let is_data = |text: &str| text.starts_with("\"data:") && text.is_ascii();
        let parts =
            if is_data(old) && is_data(new) { runs(old, new) } else { vec![core(old, new)] };
        let start = self.range.start;
        let splices = parts.into_iter().map(|(from, to)| Splice {
            range: start + from.start..start + from.end,
            text: new[to].into(),
        });
        splices.collect()
    }
}

/// A range of the old text, and the range of the new that replaces it.
type Part = (Range<usize>, Range<usize>);

/// What is left without the start and the end that both share.
fn core(old: &str, new: &str) -> Part {
    let can_cut = |text: &str, at: usize| {
        text.split_at_checked(at).is_some_and(|(a, b)| !(a.ends_with('\r') && b.starts_with('\n')))
    };
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let start = (0..=shared).rfind(|&at| can_cut(old, at) && can_cut(new, at)).unwrap_or(0);
    let tails = old[start..].bytes().rev().zip(new[start..].bytes().rev());
    let tail = (0..=tails.take_while(|(a, b)| a == b).count())
        .rfind(|tail| can_cut(old, old.len() - tail) && can_cut(new, new.len() - tail))
        .unwrap_or(0);
    (start..old.len() - tail, start..new.len() - tail)
}

/// Data is overwritten or appended but never shifted, so the two are compared place by place.
fn runs(old: &str, new: &str) -> Vec<Part> {
    let quote = usize::from(old.ends_with('"') && new.ends_with('"'));
    let (old_end, new_end) = (old.len() - quote, new.len() - quote);
    let common = old_end.min(new_end);
    let differing = (0..common).filter(|&at| old.as_bytes()[at] != new.as_bytes()[at]);
    let tail = (old_end != new_end).then_some((common..old_end, common..new_end));
    let mut parts = Vec::<Part>::new();
    for (from, to) in differing.map(|at| (at..at + 1, at..at + 1)).chain(tail) {
        match parts.last_mut() {
            Some(last) if from.start - last.0.end < LEAST_GAP => {
                (last.0.end, last.1.end) = (from.end, to.end);
            }
            _ => parts.push((from, to)),
        }
    }
    parts
}
