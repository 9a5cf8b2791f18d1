//! Images in, and pictures out.

use std::path::{Path, PathBuf};

use crate::{Files, Picture, WriteError, disk, save::outputs};

/// sRGB with straight alpha, by rows from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pixels {
    /// Width and height.
    pub size: [u32; 2],
    /// One for each place.
    pub rgba: Vec<[u8; 4]>,
}

impl Pixels {
    /// Reads PNG, JPEG or WebP of up to 512 MiB of pixels. The error is a clause for the user.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let image = image::load_from_memory(bytes).map_err(|error| match error {
            image::ImageError::Unsupported(_) => "it is not PNG, JPEG or WebP".into(),
            other => other.to_string(),
        })?;
        let size = [image.width(), image.height()];
        Ok(Self { size, rgba: image.into_rgba8().as_chunks().0.to_vec() })
    }
}

impl Files {
    /// Where a picture called `name` would go. It may not replace a level or a file that one uses.
    pub fn admit_picture(&self, name: &Path) -> Result<PathBuf, WriteError> {
        let path = self.confinement.admit_output(name)?;
        if self.paths.iter().any(|level| disk::resolve(level).is_ok_and(|level| level == path)) {
            return Err(outputs::protected(name, "an input level"));
        }
        let referred = self.format.referred_files().into_iter();
        let referred = referred.filter_map(|file| disk::resolve(&file).ok()).collect();
        outputs::check_replaceable(name, &path, &referred).map(|()| path)
    }

    /// Writes a PNG file, all or nothing, if [`Files::admit_picture`] does.
    pub fn write_picture(&self, name: &Path, pixels: &Pixels) -> Result<(), WriteError> {
        let path = self.admit_picture(name)?;
        Picture::encode(pixels.size, &pixels.rgba)
            .and_then(|png| disk::write(&path, &png))
            .map_err(WriteError::at(name))
    }
}
