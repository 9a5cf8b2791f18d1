use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Lists of words, to look for in many short texts. Case is ignored.
pub struct Words {
    lists: &'static [&'static [&'static str]],
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Words {
    pub const fn new(lists: &'static [&'static [&'static str]]) -> Self {
        Self { lists, searcher: OnceLock::new() }
    }

    #[inline]
    pub fn any_in(&self, text: &str) -> bool {
        let searcher = self.searcher.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).prefilter(false).kind(Some(AhoCorasickKind::DFA));
            builder.build(self.lists.concat()).ok()
        });
        searcher.as_ref().is_none_or(|searcher| searcher.is_match(text))
    }
}
