use std::{fmt, ops::Deref, sync::Arc};

use bytemuck::Pod;
use bytes::Bytes;

/// A slice that is cheap to clone and copied on first write. It can be a view of a file's bytes.
#[derive(Clone)]
pub struct Shared<T>(Storage<T>);

#[derive(Clone)]
enum Storage<T> {
    /// Aligned for `T`, and a whole number of them.
    View(Bytes),
    Owned(Arc<Vec<T>>),
}

impl<T: Pod> Shared<T> {
    /// The native-endian elements in `bytes`, copied only if they are misaligned.
    pub fn from_bytes(mut bytes: Bytes) -> Self {
        bytes.truncate(bytes.len() - bytes.len() % size_of::<T>().max(1));
        match bytemuck::try_cast_slice::<u8, T>(&bytes) {
            Ok(_) => Self(Storage::View(bytes)),
            Err(_) => {
                let elements = bytes.chunks_exact(size_of::<T>().max(1));
                elements.map(bytemuck::pod_read_unaligned).collect::<Vec<T>>().into()
            }
        }
    }

    /// Whether both are the same memory, and so certainly equal.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq::<[T]>(&**self, &**other)
    }

    /// The elements, copied first if anything else can see them.
    pub fn make_mut(&mut self) -> &mut [T] {
        if let Storage::View(_) = self.0 {
            *self = self.to_vec().into();
        }
        match &mut self.0 {
            Storage::Owned(elements) => Arc::make_mut(elements).as_mut_slice(),
            Storage::View(_) => &mut [],
        }
    }
}

impl<T: Pod> Deref for Shared<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::View(bytes) => bytemuck::cast_slice(bytes),
            Storage::Owned(elements) => elements,
        }
    }
}

impl<T: Pod> AsRef<[T]> for Shared<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> From<Vec<T>> for Shared<T> {
    fn from(elements: Vec<T>) -> Self {
        Self(Storage::Owned(Arc::new(elements)))
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Pod + PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.is_same(other) || **self == **other
    }
}

impl<T: Pod> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} elements]", self.len())
    }
}
