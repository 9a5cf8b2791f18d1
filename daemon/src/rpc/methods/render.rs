//! The methods that draw.

use levelwright_render::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Method, Params, Place, read_aside};
use crate::{
    ops::{
        self, RenderParams, Session,
        viewport::{FrameParams, ListParams, PickParams, Swatch, SwatchParams},
    },
    rpc::{
        failure::Code,
        peer::Call,
        views::View,
        worlds::{Need, WorldId},
    },
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct CloseViewParams {
    /// Its name.
    view: String,
}

pub fn methods() -> Vec<Method> {
    vec![
        Method::on_session(
            "world/render",
            "Draws the world as it is now, to a PNG file or into the answer, and says what is at a pixel.",
            |_| Place::Snapshot,
            |session, params: &RenderParams, call| {
                params.output.iter().try_for_each(|path| call.peer.access().permit(path))?;
                session.render(params, &*call.meter)
            },
        ),
        on_view(
            "view/frame",
            "Moves a view's camera, changes its settings, and gives the pixels of its layers that differ.",
            |params: &FrameParams| &params.view,
            |view, world, session, params, call| {
                let mut tileset = params.look.iter().flat_map(|look| &look.tileset);
                tileset.try_for_each(|path| call.peer.access().permit(path))?;
                view.viewport(world).frame(session, params, &*call.meter)
            },
        ),
        on_view(
            "view/pick",
            "Says what is at a point of a view, and where a brush would lie.",
            |params: &PickParams| &params.view,
            |view, world, session, params, _| view.viewport(world).pick(session, params),
        ),
        on_view(
            "view/findings",
            "Gives a page of the findings, filtered and sorted, and how many each rule has.",
            |params: &ListParams| &params.view,
            |view, world, session, params, call| {
                view.roster(world).page(session, params, &*call.meter)
            },
        ),
        Method::on_turn::<_, Vec<Swatch>>(
            "view/swatches",
            "Gives a small picture of each texture of a map.",
            Need::Reading,
            |open, SwatchParams { tileset }, call| {
                let usual = open.server.views.tileset.clone();
                read_aside(open.session.snapshot(), call, |session, call| {
                    tileset.iter().try_for_each(|path| call.peer.access().permit(path))?;
                    session.swatches(&SwatchParams { tileset: tileset.or(usual) })
                });
            },
        ),
        Method::on_server::<_, ()>(
            "view/close",
            "Frees a view, as the end of the connection would.",
            |server, CloseViewParams { view }, call| {
                server.views.close(&call.peer, view);
                call.answer(Ok(()));
            },
        ),
    ]
}

/// A method on the view that `named` names, and a snapshot of the world.
fn on_view<P: Params, R: Answer>(
    name: &'static str,
    summary: &'static str,
    named: fn(&P) -> &str,
    run: fn(&View, WorldId, &mut Session, &P, &Call) -> Result<R, ops::Error>,
) -> Method {
    Method::on_id::<P, R>(name, summary, move |server, world, params, call| {
        match server.views.get(&call.peer, named(&params), world) {
            Ok(view) => server.worlds.visit(world, call, Need::Reading, move |open, call| {
                let run = move |session: &mut Session, call: &Call| {
                    run(&view, world, session, &params, call)
                };
                read_aside(open.session.snapshot(), call, run);
            }),
            Err(failure) => call.refuse(failure),
        }
    })
}

pub fn code_of(error: &Error) -> Code {
    match error {
        Error::NoAdapter | Error::Device(_) => Code::Failed,
        Error::Shader(_) | Error::Invalid(_) => Code::InvalidParams,
        Error::TooLarge { .. } => Code::TooLarge,
    }
}
