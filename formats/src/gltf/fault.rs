use std::{fmt::Display, path::Path};

use bytes::Bytes;

use super::container::Container;
use crate::{ReadError, Refusal};

/// Why part of a document cannot be had.
#[derive(Clone, Debug)]
pub enum Fault {
    /// The level is sound, but the data is out of our reach. Holds a clause for the user.
    Unread(String),
    Malformed {
        place: String,
        problem: String,
        /// In the file, unless `place` is a JSON pointer.
        offset: Option<usize>,
    },
    /// The level unpacks to more than this many bytes.
    OverBudget(u64),
}

pub type Result<T> = std::result::Result<T, Fault>;

pub fn malformed(place: impl Display, problem: impl Display) -> Fault {
    Fault::Malformed { place: place.to_string(), problem: problem.to_string(), offset: None }
}

pub fn malformed_at(offset: usize, problem: impl Display) -> Fault {
    let place = format!("byte {offset}");
    Fault::Malformed { place, problem: problem.to_string(), offset: Some(offset) }
}

impl Fault {
    /// As an error in the file with these bytes.
    pub fn in_file(self, path: &Path, bytes: &Bytes) -> ReadError {
        let known = if let Self::Malformed { offset, .. } = self { offset } else { None };
        let (place, problem) = self.place_and_problem();
        let offset = known.or_else(|| Container::new(bytes.clone()).ok()?.offset_of(&place));
        ReadError::Malformed { path: path.into(), place, problem, offset }
    }

    fn place_and_problem(self) -> (String, String) {
        match self {
            Self::Malformed { place, problem, .. } => (place, problem),
            Self::Unread(reason) => ("/buffers".into(), reason),
            Self::OverBudget(limit) => {
                let problem = format!(
                    "the data unpacks to more than {} MiB, the limit for a level of this size",
                    limit >> 20
                );
                ("/accessors".into(), problem)
            }
        }
    }

    /// A clause for the user.
    pub fn reason(self) -> String {
        if let Self::Unread(reason) = self {
            return reason;
        }
        let (place, problem) = self.place_and_problem();
        format!("{place}: {problem}")
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Unreadable(fault.reason())
    }
}
