use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytemuck::Pod;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Access, Error};

const MOST_FILE_BYTES: u64 = 4 << 30;

/// An array of little-endian 32-bit numbers: either in `base64`, or in a `file`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Data {
    /// The bytes themselves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// A file that holds them. It is read at once, and not needed afterwards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// Where they start in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// How many bytes they take in the file; by default the rest of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<u64>,
}

impl Data {
    /// The values as base64.
    pub fn of<T: Pod>(values: &[T]) -> Self {
        Self {
            base64: Some(BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(values))),
            ..Self::default()
        }
    }

    /// The values of a field that may be left out.
    pub fn read_given<T: Pod>(
        data: Option<&Self>,
        name: &str,
        access: &Access,
    ) -> Result<Option<Vec<T>>, Error> {
        data.map(|data| data.read(name, access)).transpose()
    }

    /// The values. `name` is the field's, for errors.
    pub fn read<T: Pod>(&self, name: &str, access: &Access) -> Result<Vec<T>, Error> {
        let invalid = |problem: String| Error::Invalid(format!("{name}: {problem}"));
        let bytes = match self {
            Self { base64: Some(text), file: None, offset: None, length: None } => {
                BASE64_STANDARD.decode(text).map_err(|cause| invalid(cause.to_string()))?
            }
            Self { base64: None, file: Some(path), offset, length } => {
                access.permit(path)?;
                read_part(path, offset.unwrap_or(0), *length)
                    .map_err(|cause| Error::Data(path.clone(), cause))?
            }
            _ => {
                return Err(invalid(
                    "give either base64, or a file with an optional offset and length".into(),
                ));
            }
        };
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(invalid(format!(
                "{} bytes are not a whole number of {}-byte elements",
                bytes.len(),
                size_of::<T>()
            )));
        }
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

fn read_part(path: &std::path::Path, offset: u64, length: Option<u64>) -> std::io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    let size = Some(std::fs::metadata(path)?)
        .filter(|found| found.is_file())
        .ok_or(std::io::Error::other("not a regular file"))?
        .len();
    let length = size
        .checked_sub(offset)
        .map(|rest| (length.unwrap_or(rest), rest))
        .filter(|(length, rest)| length <= rest);
    let (length, _) = length
        .ok_or(std::io::Error::other("the file is shorter than the offset and length say"))?;
    if length > MOST_FILE_BYTES {
        return Err(std::io::Error::other("an array can be at most 4 GiB"));
    }
    let (mut file, mut bytes) = (File::open(path)?, vec![0; length as usize]);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
