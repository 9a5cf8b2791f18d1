use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Error;

/// Patterns over names and paths, which remember whether they have ever matched.
///
/// Case is ignored, and a name that holds brackets or stars matches itself.
#[derive(Debug)]
pub struct Globs {
    patterns: Vec<(String, AtomicBool)>,
    /// Two per pattern: as a glob, and as plain text.
    set: GlobSet,
    has_paths: bool,
}

impl Globs {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Result<Self, Error> {
        let patterns: Vec<_> =
            patterns.into_iter().map(|pattern| (pattern.clone(), AtomicBool::new(false))).collect();
        let mut set = GlobSetBuilder::new();
        for (pattern, _) in &patterns {
            for spelling in [pattern, &globset::escape(pattern)] {
                set.add(
                    GlobBuilder::new(spelling)
                        .case_insensitive(true)
                        .backslash_escape(false)
                        .build()?,
                );
            }
        }
        let has_paths = patterns.iter().any(|(pattern, _)| pattern.contains('/'));
        Ok(Self { patterns, set: set.build()?, has_paths })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The first pattern that matches one of `names`, or has a slash and matches the path.
    pub fn find(&self, names: &[&str], path: impl FnOnce() -> String) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let by_name =
            names.iter().filter(|name| !name.is_empty()).flat_map(|name| self.set.matches(name));
        let by_path = if self.has_paths { self.set.matches(path()) } else { Vec::new() };
        let by_path =
            by_path.into_iter().filter(|spelling| self.patterns[spelling / 2].0.contains('/'));
        let matching = by_name.chain(by_path).map(|spelling| spelling / 2);
        matching.inspect(|&pattern| self.patterns[pattern].1.store(true, Relaxed)).min()
    }

    /// Each pattern, and whether it has matched.
    pub fn usage(&self) -> impl Iterator<Item = (&str, bool)> {
        self.patterns.iter().map(|(pattern, matched)| (pattern.as_str(), matched.load(Relaxed)))
    }
}

/// Each pattern with its setting, and whether it matched anything in any world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage(BTreeMap<(&'static str, String), bool>);

impl Usage {
    pub fn extend<'a>(&mut self, patterns: impl Iterator<Item = (&'static str, &'a str, bool)>) {
        for (setting, glob, matched) in patterns {
            *self.0.entry((setting, glob.into())).or_default() |= matched;
        }
    }

    pub fn append(&mut self, other: Self) {
        self.extend(
            other.0.iter().map(|((setting, glob), matched)| (*setting, glob.as_str(), *matched)),
        );
    }

    pub fn require_matches(&self) -> Result<(), Error> {
        match self.0.iter().find(|(_, matched)| !**matched) {
            Some(((setting, glob), _)) => Err(Error::NoMatch { setting, glob: glob.clone() }),
            None => Ok(()),
        }
    }
}
