//! EXT_meshopt_compression, and its superset KHR_meshopt_compression.

use meshoptimizer_rs::{
    Error, Limits, Workspace,
    codec::{self, Mode},
};

use super::schema::{View, text_of};

/// The caller has already accounted for the size of the result.
pub fn decode(view: &View, stream: &[u8]) -> Result<Vec<u8>, Error> {
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
    let (count, stride) = (view.count.0, view.byte_stride.0);
    // `decode_buffer_view` would reject the newer codec and filter of the KHR extension.
    let mut bytes = match Mode::parse(&text_of(view.mode.as_deref()))? {
        Mode::Attributes => codec::decode_vertex_buffer(count, stride, stream, workspace),
        Mode::Triangles => codec::decode_index_buffer(count, stride, stream, workspace),
        Mode::Indices => codec::decode_index_sequence(count, stride, stream, workspace),
    }?;
    match &*text_of(view.filter.as_deref()) {
        "" | "NONE" => Ok(()),
        "OCTAHEDRAL" => codec::decode_filter_oct(&mut bytes, count, stride, workspace),
        "QUATERNION" => codec::decode_filter_quat(&mut bytes, count, stride, workspace),
        "EXPONENTIAL" => codec::decode_filter_exp(&mut bytes, count, stride, workspace),
        "COLOR" => codec::decode_filter_color(&mut bytes, count, stride, workspace),
        _ => Err(Error::InvalidParameter),
    }?;
    Ok(bytes)
}
