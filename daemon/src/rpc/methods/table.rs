//! Every world method.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Method, Place, openrpc};
use crate::{
    ops::{CheckParams, EditReport, FixParams, QueryParams, Saved},
    rpc::worlds::{Closed, Listing, Need, Open, Subscribed, Worlds},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CloseParams {
    /// Close it even if that loses unsaved edits.
    #[serde(default)]
    discard: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FollowParams {
    /// Whether plants that were seated follow a sculpt, in the same undo step.
    follow: bool,
}

pub fn methods() -> Vec<Method> {
    [
        lifetime(),
        changes(),
        reading(),
        foliage(),
        super::mirror::methods(),
        super::merge::methods(),
        super::terrain::methods(),
        super::render::methods(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn lifetime() -> Vec<Method> {
    vec![
        Method::on_server::<_, Listing>(
            "world/open",
            "Reads levels as one world and checks it, or joins the world that has these files open.",
            Worlds::open,
        ),
        Method::on_server::<_, Listing>("world/create", "Starts an empty world.", Worlds::create),
        Method::on_turn::<_, Listing>(
            "world/preview",
            "Forks a world, to try operations on and then keep or close.",
            Need::Changing,
            |open, Nothing {}, call| open.preview(call),
        ),
        Method::on_id::<_, EditReport>(
            "world/keep",
            "Makes a preview's edits one step of the world that it was forked from, and closes it.",
            |server, id, Nothing {}, call| server.worlds.keep(id, call),
        ),
        Method::on_turn::<_, Saved>(
            "world/save",
            "Writes a world's changes into its files, or into copies of them.",
            Need::Everything,
            Open::save,
        ),
        Method::on_turn::<_, Saved>(
            "world/cook",
            "Writes levels for shipping: without editor-only objects, their data, or our records.",
            Need::Everything,
            Open::cook,
        ),
        Method::on_id::<_, Closed>(
            "world/close",
            "Lets go of a world, and frees it unless another client holds it.",
            |server, id, CloseParams { discard }, call| {
                server.worlds.visit_host(id, call, Need::Everything, move |host, call| {
                    let outcome = host.close(&call, discard);
                    call.answer(outcome);
                });
            },
        ),
    ]
}

fn changes() -> Vec<Method> {
    vec![
        Method::on_session(
            "world/edit",
            "Makes edits in order, all or none, as one undo step.",
            |_| Place::InTurn,
            |session, params, call| session.edit(params, &call.peer.access(), &*call.meter),
        ),
        Method::on_session(
            "world/undo",
            "Undoes the latest step.",
            |_| Place::InTurn,
            |session, params, call| session.undo(params, &*call.meter),
        ),
        Method::on_session(
            "world/redo",
            "Redoes the latest step that was undone.",
            |_| Place::InTurn,
            |session, params, call| session.redo(params, &*call.meter),
        ),
        Method::on_world(
            "world/follow",
            "Sets whether plants follow a sculpt.",
            Need::Changing,
            |open, FollowParams { follow }, _| {
                open.session.set_follow(follow);
                open.announce();
                Ok(open.listing())
            },
        ),
        Method::on_world(
            "world/declareClass",
            "Declares a class, and answers with its whole default object.",
            Need::Changing,
            |open, class, _| open.declare_class(class),
        ),
    ]
}

fn reading() -> Vec<Method> {
    vec![
        Method::on_server::<_, Vec<Listing>>(
            "world/list",
            "Lists the open worlds, those that other clients left unsaved too.",
            |server, Nothing {}, call| call.answer(Ok(server.worlds.list())),
        ),
        Method::on_world(
            "world/info",
            "Gives a world's state.",
            Need::Status,
            |open, Nothing {}, _| Ok(open.listing()),
        ),
        Method::on_session(
            "world/query",
            "Finds objects by id, name, level, class, region or ray.",
            |params: &QueryParams| match (params.ray, params.region) {
                (None, None) => Place::Glance,
                _ => Place::Snapshot,
            },
            |session, params, _| session.query(params),
        ),
        Method::on_world(
            "world/classes",
            "Lists the classes, each after its parent.",
            Need::Reading,
            |open, Nothing {}, _| Ok(open.session.classes()),
        ),
        Method::on_turn::<_, Subscribed>(
            "world/subscribe",
            "Gives the findings now, and from then on sends those that change.",
            Need::Reading,
            |open, Nothing {}, call| open.subscribe(call),
        ),
        Method::on_world(
            "world/watch",
            "Gives a world's state, and from then on sends it whenever it differs.",
            Need::Status,
            |open, Nothing {}, call| Ok(open.watch(call)),
        ),
        Method::on_world(
            "world/unsubscribe",
            "Stops the notifications.",
            Need::Reading,
            |open, Nothing {}, call| {
                open.unsubscribe(call);
                Ok(())
            },
        ),
        Method::on_server::<_, serde_json::Map<String, Value>>(
            "rpc.discover",
            "Gives this document.",
            |_, Nothing {}, call| {
                call.answer(Ok(openrpc::document()));
            },
        ),
    ]
}

fn foliage() -> Vec<Method> {
    vec![
        Method::on_session(
            "foliage/check",
            "Gives the same report as `levelwright check --format json`.",
            |_| Place::Snapshot,
            |session, params, call| {
                let report = session.check(params, &*call.meter)?;
                report.require_matches().map(|()| report)
            },
        ),
        Method::on_session(
            "foliage/fix",
            "Repairs findings as one undo step, and answers with the edits that it made.",
            |params: &FixParams| match params.dry_run {
                true => Place::Snapshot,
                false => Place::ApartUnlessFew(params.selection.ids.clone()),
            },
            |session, params, call| {
                // A slip in a pattern must be refused before anything is changed.
                let selection = params.selection.clone();
                session.check(&CheckParams { selection }, &*call.meter)?.require_matches()?;
                session.fix(params, &*call.meter)
            },
        ),
    ]
}
