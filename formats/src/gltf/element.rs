//! The type of an accessor's elements.

use bytemuck::pod_read_unaligned;

use super::schema::{Accessor, Int, is_true, text_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl Component {
    pub fn new(code: Int) -> Option<Self> {
        let all = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32];
        all.into_iter().find(|&component| component as usize == code.0)
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The number that `bytes` starts with.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => (bytes[0] as i8).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => pod_read_unaligned::<i16>(&bytes[..2]).into(),
            Self::U16 => pod_read_unaligned::<u16>(&bytes[..2]).into(),
            Self::U32 => pod_read_unaligned::<u32>(&bytes[..4]).into(),
            Self::F32 => pod_read_unaligned::<f32>(&bytes[..4]).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub component: Component,
    pub rows: usize,
    /// More than one only in a matrix.
    pub columns: usize,
    pub normalized: bool,
}

impl Element {
    pub fn of(accessor: &Accessor) -> Option<Self> {
        let (rows, columns) = match &*text_of(accessor.shape.as_deref()) {
            "SCALAR" => (1, 1),
            "VEC2" => (2, 1),
            "VEC3" => (3, 1),
            "VEC4" => (4, 1),
            "MAT2" => (2, 2),
            "MAT3" => (3, 3),
            "MAT4" => (4, 4),
            _ => return None,
        };
        let component = Component::new(accessor.component_type)?;
        Some(Self { component, rows, columns, normalized: is_true(accessor.normalized.as_deref()) })
    }

    pub fn floats(rows: usize) -> Self {
        Self { component: Component::F32, rows, columns: 1, normalized: false }
    }

    /// The columns of a matrix start on multiples of four bytes.
    fn column_size(self) -> usize {
        (self.rows * self.component.size()).next_multiple_of(if self.columns > 1 { 4 } else { 1 })
    }

    pub fn size(self) -> usize {
        self.column_size() * self.columns
    }

    /// Where each component lies within the element.
    pub fn offsets(self) -> impl Iterator<Item = usize> {
        (0..self.rows * self.columns).map(move |at| {
            at / self.rows * self.column_size() + at % self.rows * self.component.size()
        })
    }

    /// What a stored component stands for.
    #[inline]
    pub fn dequantize(self, stored: f32) -> f32 {
        let one = match (self.normalized, self.component) {
            (false, _) | (_, Component::F32) => return stored,
            (_, Component::I8) => 127.0,
            (_, Component::U8) => 255.0,
            (_, Component::I16) => 32767.0,
            (_, Component::U16) => 65535.0,
            (_, Component::U32) => u32::MAX as f32,
        };
        (stored / one).max(-1.0)
    }
}
