use alloc::{borrow::Cow, format, string::String};

use hashbrown::HashMap;

const SUFFIX: &str = "_merged";

/// Gives each new name once.
pub struct Names {
    /// Each name that is taken, with the last number that was tried after it.
    taken: HashMap<String, u32>,
}

impl Names {
    pub fn new<'a>(existing: impl Iterator<Item = Cow<'a, str>>) -> Self {
        let could_clash = |name: &Cow<'_, str>| {
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            stem.strip_suffix('_').unwrap_or(stem).ends_with(SUFFIX)
        };
        Self { taken: existing.filter(could_clash).map(|name| (name.into(), 1)).collect() }
    }

    /// `label` and the suffix, and from 2 up a number if that is taken.
    pub fn next(&mut self, label: &str) -> String {
        let plain = [label, SUFFIX].concat();
        let mut name = plain.clone();
        while self.taken.contains_key(&name) {
            let number = self.taken.entry_ref(&plain).or_insert(1);
            *number += 1;
            name = format!("{plain}_{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}
