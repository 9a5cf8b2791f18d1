use std::path::{Path, PathBuf};

use levelwright_formats::Confinement;

use super::Error;

/// Where operations may read and write.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    /// The folders that are allowed, with all under them; `None` allows everything.
    pub roots: Option<Vec<PathBuf>>,
}

impl Access {
    /// Fails if `path`, which need not exist, leads outside the roots.
    pub fn permit(&self, path: &Path) -> Result<(), Error> {
        let admitted = Confinement::new(self.roots.as_deref()).admit(path);
        if self.roots.is_none() || matches!(admitted, Ok(Some(_))) {
            Ok(())
        } else {
            Err(Error::Forbidden(path.into()))
        }
    }
}
