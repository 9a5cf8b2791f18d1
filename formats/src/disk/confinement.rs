use std::{
    io,
    path::{Path, PathBuf},
};

use super::resolve;
use crate::{ReadError, WriteError};

/// The resolved folders outside which nothing is opened or written, if there is such a limit.
#[derive(Clone, Default)]
pub struct Confinement(Option<Vec<PathBuf>>);

impl Confinement {
    /// A folder that cannot be resolved admits nothing.
    pub fn new(folders: Option<&[PathBuf]>) -> Self {
        Self(folders.map(|all| all.iter().filter_map(|folder| resolve(folder).ok()).collect()))
    }

    /// The resolved path, or `None` if it is not known to be inside.
    pub fn admit(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let Some(folders) = &self.0 else { return resolve(path).map(Some) };
        // The system's reason for a failure would say something about what is outside.
        Ok(resolve(path).ok().filter(|path| folders.iter().any(|folder| path.starts_with(folder))))
    }

    /// The resolved path of a file to read.
    pub(crate) fn admit_input(&self, name: &Path) -> Result<PathBuf, ReadError> {
        let path = self.admit(name).map_err(ReadError::at(name))?;
        path.ok_or_else(|| ReadError::Outside { path: name.into() })
    }

    /// The resolved path of a file to write.
    pub(crate) fn admit_output(&self, name: &Path) -> Result<PathBuf, WriteError> {
        let path = self.admit(name).map_err(WriteError::at(name))?;
        path.ok_or_else(|| WriteError::Outside(name.into()))
    }
}
