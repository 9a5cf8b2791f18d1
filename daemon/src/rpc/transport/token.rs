//! The secret that admits a client to a listening server.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

const RANDOM_BYTES: usize = 32;

pub struct Token {
    pub text: String,
    pub file: PathBuf,
    /// Other files that hold it.
    copies: Vec<PathBuf>,
}

impl Token {
    /// Makes a token and writes it to `file`, or else to a new file in the user's runtime folder.
    pub fn create(file: Option<&Path>) -> io::Result<Self> {
        let mut random = [0; RANDOM_BYTES];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let text: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
        let file = file.map(std::path::absolute).transpose()?;
        let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
        let folder = match file.as_deref().and_then(Path::parent) {
            Some(folder) => folder.into(),
            None => runtime.filter(|folder| folder.is_dir()).unwrap_or_else(std::env::temp_dir),
        };
        let private = private_file(&folder, ".token", &text)?;
        let file = match file {
            Some(file) if holds_other_data(&file) => {
                let why = format!("{} exists and holds no token", file.display());
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, why));
            }
            Some(file) => private.persist(&file).map(|_| file)?,
            None => private.keep()?.1,
        };
        Ok(Self { text, file, copies: Vec::new() })
    }

    /// Writes contents that give the token away, to a private file that ends with it.
    pub fn copy(&mut self, suffix: &str, contents: &str) -> io::Result<PathBuf> {
        let folder = self.file.parent().unwrap_or(Path::new("."));
        let (_, path) = private_file(folder, suffix, contents)?.keep()?;
        self.copies.push(path.clone());
        Ok(path)
    }

    /// Takes as long for a near miss as for a far one.
    pub fn matches(&self, offered: &str) -> bool {
        offered.trim().as_bytes().ct_eq(self.text.as_bytes()).into()
    }

    /// Removes the file, unless a later server has put its own token there.
    pub fn withdraw(&self) {
        self.copies.iter().for_each(|copy| _ = std::fs::remove_file(copy));
        if std::fs::read_to_string(&self.file).is_ok_and(|text| self.matches(&text)) {
            _ = std::fs::remove_file(&self.file);
        }
    }
}

/// A temporary file is private from the moment that it exists.
fn private_file(folder: &Path, suffix: &str, contents: &str) -> io::Result<NamedTempFile> {
    let mut file =
        tempfile::Builder::new().prefix("levelwright-").suffix(suffix).tempfile_in(folder)?;
    file.write_all(contents.as_bytes()).map(|()| file)
}

/// A slip on the command line must not cost a level.
fn holds_other_data(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| {
        !found.is_file()
            || ![0, 2 * RANDOM_BYTES as u64].contains(&found.len())
            || !std::fs::read(file).is_ok_and(|bytes| bytes.iter().all(u8::is_ascii_hexdigit))
    })
}
