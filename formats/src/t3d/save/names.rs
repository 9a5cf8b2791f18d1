//! Names for new actors and components.

use hashbrown::{HashMap, HashSet};

/// A name in Unreal holds 1,023 characters, its path included.
const MOST_LETTERS: usize = 200;

/// Gives each name once, in any case.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// The last number that was tried after each.
    numbers: HashMap<String, u32>,
}

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_lowercase());
    }

    /// `wanted`, without what a name cannot hold, and numbered if it is taken.
    pub fn next(&mut self, wanted: &str) -> String {
        let is_allowed = |letter: char| letter.is_alphanumeric() || letter == '-';
        let letters = wanted.chars().take(MOST_LETTERS);
        let mut plain = String::from_iter(letters.map(|it| if is_allowed(it) { it } else { '_' }));
        if plain.is_empty() || plain.eq_ignore_ascii_case("None") {
            plain.push_str("Actor");
        }
        let mut name = plain.clone();
        while !self.taken.insert(name.to_lowercase()) {
            let number = self.numbers.entry_ref(&plain).or_insert(1);
            *number += 1;
            name = format!("{plain}_{number}");
        }
        name
    }
}
