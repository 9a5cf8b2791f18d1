use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a level could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The level.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is not within [`OpenOptions::confined_to`](crate::OpenOptions::confined_to).
    #[error("{}: it is outside the folders that may be used", path.display())]
    Outside {
        /// The level.
        path: PathBuf,
    },
    /// Two paths name one file.
    #[error("{} and {} are the same file", first.display(), second.display())]
    Twice {
        /// The earlier path.
        first: PathBuf,
        /// The later path.
        second: PathBuf,
    },
    /// The levels of one world are not of one format.
    #[error("{}: a {found} level cannot share a world with a {first} level", path.display())]
    Mixed {
        /// The level that differs.
        path: PathBuf,
        /// Its format.
        found: &'static str,
        /// That of the first level.
        first: &'static str,
    },
    /// The file breaks its format's rules, or passes one of our limits.
    #[error("{}: {place}: {problem}", path.display())]
    Malformed {
        /// The level.
        path: PathBuf,
        /// A JSON pointer, a line and column, or a byte offset.
        place: String,
        /// What is wrong there.
        problem: String,
        /// The place in bytes from the start of the file.
        offset: Option<usize>,
    },
}

impl ReadError {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    /// The level's path as it was given.
    pub fn path(&self) -> &Path {
        match self {
            Self::Io { path, .. }
            | Self::Outside { path }
            | Self::Twice { second: path, .. }
            | Self::Mixed { path, .. }
            | Self::Malformed { path, .. } => path,
        }
    }

    /// Where a syntax error is, or where the JSON value at fault starts, in bytes from the start of
    /// the file. For a value that is missing, it is the start of the one that should hold it.
    pub fn offset(&self) -> Option<usize> {
        match self {
            Self::Malformed { offset, .. } => *offset,
            _ => None,
        }
    }
}

/// Why a file cannot hold an edit. It displays as a clause about the edited object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// An animation would override the edit, or be left behind by it.
    #[error("an animation drives it")]
    Animated,
    /// The node's own transform does not place its mesh.
    #[error("it is skinned")]
    Skinned,
    /// Something else in the file would be left pointing at nothing.
    #[error("an animation, a skin or an extension refers to it")]
    ReferredTo,
    /// The nodes that stand in for it at a distance would stay behind.
    #[error("its levels of detail are separate nodes, which would not follow it")]
    HasLods,
    /// glTF holds only what is a translation, a rotation and a scale.
    #[error("its transform would be sheared or flattened, which glTF cannot store")]
    Shear,
    /// A number is too large for the file, or is no number.
    #[error("a number would be out of range")]
    OutOfRange,
    /// It could be written, but not read back.
    #[error("a property is nested too deeply")]
    TooDeep,
    /// There is nowhere to declare its class.
    #[error("the file's own extras are not a JSON object, so they cannot hold its class")]
    NoPlaceForClass,
    /// There is nowhere to put a record.
    #[error("its extras are not a JSON object, so they cannot hold a record")]
    ExtrasNotObject,
    /// The named extension may hold indices that the edit would break.
    #[error("it carries the extension {0}, which Levelwright does not understand")]
    UnknownExtension(String),
    /// Data that the edit must copy cannot be read, for the reason given.
    #[error("some of its data cannot be read: {0}")]
    Unreadable(String),
    /// Data that the edit must copy lies in the named file, which may be no buffer at all.
    #[error("its data is in {0:?}, and data is copied only from .bin, .glbin and .glbuf files")]
    ForeignBuffer(String),
    /// A file without scenes shows every node.
    #[error("the file has no scenes, so it cannot leave a node out of them")]
    NoScenes,
    /// [`Object::copy_of`](levelwright_world::Object::copy_of) names an object that it is not like.
    #[error("its mesh or its instances are not those of the object that it is a copy of")]
    NotACopy,
    /// These flags follow from other parts of a file, and cannot simply be set.
    #[error("an added object cannot be animated, skinned or only a collider")]
    DerivedFlags,
    /// Godot and Unreal act on certain names, which a batch would not have.
    #[error("its name tells importers what to make of it")]
    NamedForImport,
    /// It is a physics body that is not static.
    #[error("physics moves it")]
    MovedByPhysics,
    /// A node has no place for an instance's colour.
    #[error("its instances have colours of their own")]
    TintedInstances,
    /// A batch goes when it is undone, and would take its children along.
    #[error("nothing can hang under a batch")]
    UnderBatch,
    /// glTF has no empty arrays.
    #[error("its mesh has no vertices")]
    EmptyMesh,
    /// The mesh's vertices cannot be rewritten, for the reason given.
    #[error("its mesh cannot be sculpted, because {0}")]
    Unsculptable(&'static str),
    /// The format has no place for it, as the clause says.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The same, in a clause that names something.
    #[error("{0}")]
    Other(String),
}

/// Why levels could not be saved. Only [`WriteError::Io`] can come after a file has been written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// There is not one output for each level.
    #[error("{levels} levels cannot be saved to {outputs} outputs")]
    OutputCount {
        /// How many levels are open.
        levels: usize,
        /// How many outputs were given.
        outputs: usize,
    },
    /// The output's name promises the other container.
    #[error("{}: the level is a .{extension} file and stays one; name the output so", path.display())]
    WrongContainer {
        /// The output.
        path: PathBuf,
        /// The extension that would be right.
        extension: &'static str,
    },
    /// The output is a file that must not be replaced.
    #[error("{}: not overwritten, because it is {what}", path.display())]
    Protected {
        /// The output.
        path: PathBuf,
        /// What it is, such as `read-only` or `another input level`.
        what: &'static str,
    },
    /// The level cannot be saved as that kind of output.
    #[error("{}: {why}", path.display())]
    Unsupported {
        /// The output.
        path: PathBuf,
        /// Why not, and what to do.
        why: String,
    },
    /// Saving would undo somebody else's work.
    #[error("{}: not overwritten, because it changed on disk after it was read or saved", .0.display())]
    ChangedOnDisk(PathBuf),
    /// The file is not within [`OpenOptions::confined_to`](crate::OpenOptions::confined_to).
    #[error("{}: not written, because it is outside the folders that may be used", .0.display())]
    Outside(PathBuf),
    /// No relative URI leads from the output to this file, as when they are on different drives.
    #[error("{}: the output cannot refer to this file by a relative path", .0.display())]
    Unreachable(PathBuf),
    /// The output would pass the 4 GiB that a .glb file can hold.
    #[error("{}: a .glb file cannot be larger than 4 GiB", .0.display())]
    TooLarge(PathBuf),
    /// Something editor-only cannot be taken out without breaking the rest, or leaving its data in.
    #[error("{}: cannot cook {place}: {refusal}", path.display())]
    Uncookable {
        /// The output.
        path: PathBuf,
        /// A JSON pointer into the level as it would be saved.
        place: String,
        /// Why not.
        refusal: Refusal,
    },
    /// The world holds an edit that [`Files::refusal`](crate::Files::refusal) refuses.
    #[error("{}: cannot save the change to {object:?}: {refusal}", path.display())]
    Refused {
        /// The output.
        path: PathBuf,
        /// The name of the object, mesh or class.
        object: String,
        /// Why not.
        refusal: Refusal,
    },
}

impl WriteError {
    pub(crate) fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}
