//! The methods that draw.

use levelwright_render::Error;

use super::{Method, Place};
use crate::{ops::RenderParams, rpc::failure::Code};

pub fn methods() -> Vec<Method> {
    vec![Method::on_session(
        "world/render",
        "Draws the world as it is now, to a PNG file or into the answer, and says what is at a pixel.",
        |_| Place::Snapshot,
        |session, params: &RenderParams, call| {
            params.output.iter().try_for_each(|path| call.peer.access().permit(path))?;
            session.render(params, &*call.meter)
        },
    )]
}

pub fn code_of(error: &Error) -> Code {
    match error {
        Error::NoAdapter | Error::Device(_) => Code::Failed,
        Error::Shader(_) | Error::Invalid(_) => Code::InvalidParams,
        Error::TooLarge { .. } => Code::TooLarge,
    }
}
