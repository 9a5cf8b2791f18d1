use std::path::PathBuf;

use levelwright_foliage::Cancelled;
use levelwright_formats::{ReadError, WriteError};
use levelwright_world::EditError;

/// Why an operation could not do its job. A flaw in a level is a finding, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A level could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A level could not be saved.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The world refused an edit.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The caller asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// `levelwright.toml` could not be read or understood.
    #[error("{}: {message}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        message: String,
    },
    /// A pattern is not a glob.
    #[error(transparent)]
    Glob(#[from] globset::Error),
    /// A pattern names nothing, which is most likely a slip.
    #[error("the {setting} pattern {glob:?} matches nothing; patterns match whole names, so try \"*{}*\"", glob.trim_matches('*'))]
    NoMatch {
        /// The option that holds the pattern.
        setting: &'static str,
        /// The pattern.
        glob: String,
    },
    /// No mesh of a level could be read.
    #[error("{level}: none of its geometry could be read: {reason}")]
    NothingRead {
        /// The level's name.
        level: String,
        /// Why the first could not.
        reason: String,
        /// The files that were read or looked for, any of which may put it right.
        files: Vec<PathBuf>,
    },
    /// The world places more than [`Session::MOST_PLACED`](super::Session::MOST_PLACED) meshes.
    #[error("the world places more than {} meshes", super::Session::MOST_PLACED)]
    TooLarge,
    /// The caller's idea of the world is out of date.
    #[error("the world is at revision {current}, not {expected}")]
    Stale {
        /// The revision that the caller gave.
        expected: u64,
        /// The world's.
        current: u64,
    },
    /// A path leads outside the folders of the [`Access`](super::Access).
    #[error("{} is outside the folders that were given", .0.display())]
    Forbidden(PathBuf),
    /// A file of bulk data could not be read.
    #[error("{}: {}", .0.display(), .1)]
    Data(PathBuf, std::io::Error),
    /// A level cannot take an edit.
    #[error(transparent)]
    Refused(#[from] super::Objection),
    /// One edit of a transaction failed, so none was made.
    #[error("edit {0}: {1}")]
    InEdit(usize, Box<Error>),
    /// A class could not be declared.
    #[error(transparent)]
    Class(#[from] levelwright_world::ClassError),
    /// The history has no step in that direction.
    #[error("there is nothing to {0}")]
    NoStep(&'static str),
    /// The world to keep is no preview of this one.
    #[error(
        "that world is not a preview of this one, or this one has been read from disk again since"
    )]
    NotAPreview,
    /// A preview has no files of its own.
    #[error("a preview cannot be saved; keep it first")]
    SavingPreview,
    /// A picture could not be drawn.
    #[error(transparent)]
    Render(#[from] levelwright_render::Error),
    /// A merge would have changed what is drawn.
    #[error("nothing was merged, because of {batch:?}: {difference}")]
    DrawsDifferently {
        /// The name that the batch would have had.
        batch: String,
        /// How it would differ from its sources.
        difference: levelwright_merge::Difference,
    },
    /// A parameter makes no sense.
    #[error("{0}")]
    Invalid(String),
}
