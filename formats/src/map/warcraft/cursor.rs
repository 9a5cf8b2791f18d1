use crate::map::Flaw;

/// Reads little-endian numbers, and says where a file falls short.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// After the four bytes that the file must begin with.
    pub(in crate::map) fn after(magic: &str, bytes: &'a [u8]) -> Result<Self, Flaw> {
        match bytes.starts_with(magic.as_bytes()) {
            true => Ok(Self { bytes, at: magic.len() }),
            false => {
                Err(Self { bytes, at: 0 }.flaw(format_args!("it does not begin with {magic}")))
            }
        }
    }

    pub(in crate::map) fn flaw(&self, problem: impl ToString) -> Flaw {
        Flaw {
            place: format!("byte {}", self.at),
            problem: problem.to_string(),
            offset: Some(self.at),
        }
    }

    pub fn left(&self) -> usize {
        self.bytes.len() - self.at
    }

    /// `count` items of `size` bytes.
    pub(in crate::map) fn take(&mut self, count: u32, size: usize) -> Result<&'a [u8], Flaw> {
        let length = (count as usize).saturating_mul(size);
        let taken = self.bytes[self.at..].get(..length);
        let taken = taken.ok_or_else(|| {
            self.flaw(format_args!("the file is cut short: {length} more bytes should follow"))
        })?;
        self.at += length;
        Ok(taken)
    }

    pub(in crate::map) fn read<T: bytemuck::Pod>(&mut self) -> Result<T, Flaw> {
        self.take(1, size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// A count, and that many items of `size` bytes.
    pub(in crate::map) fn list(&mut self, size: usize) -> Result<&'a [u8], Flaw> {
        self.read().and_then(|count| self.take(count, size))
    }
}
