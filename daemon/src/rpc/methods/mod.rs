//! How a world method is declared, once, for both dispatch and the OpenRPC document.

mod merge;
mod mirror;
pub mod openrpc;
pub mod render;
mod table;
mod terrain;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{
    Serialize,
    de::{DeserializeOwned, value::MapDeserializer},
};
use serde_json::value::RawValue;

use super::{
    Server,
    failure::{Code, Failure},
    peer::{Call, Peer},
    transport::message::Request,
    workers::apart,
    worlds::{Need, Open, WorldId},
};
use crate::ops::{self, Session};

const WORLD: &str = "world";
const PROGRESS_TOKEN: &str = "workDoneToken";

static METHODS: LazyLock<Vec<Method>> = LazyLock::new(table::methods);

pub fn find(name: &str) -> Option<&'static Method> {
    METHODS.iter().find(|method| method.name == name)
}

trait Params: DeserializeOwned + JsonSchema + Send + 'static {}
impl<T: DeserializeOwned + JsonSchema + Send + 'static> Params for T {}

trait Answer: Serialize + JsonSchema + Send + 'static {}
impl<T: Serialize + JsonSchema + Send + 'static> Answer for T {}

type Run = dyn Fn(&Arc<Server>, Fields, Call) + Send + Sync;

pub struct Method {
    name: &'static str,
    summary: &'static str,
    takes_world: bool,
    params: fn(&mut SchemaGenerator) -> Schema,
    result: fn(&mut SchemaGenerator) -> Schema,
    run: Box<Run>,
}

/// Where an operation on a session runs.
enum Place {
    /// On the world's thread, being a short change.
    InTurn,
    /// The same, for a short read.
    Glance,
    /// On threads of its own, being a long change. Other clients' reads do not wait for it.
    Apart,
    /// The same, unless these ids name so few plants that it is not worth a copy for the readers.
    ApartUnlessFew(Vec<String>),
    /// On a copy of the world as it was in its turn, while the world moves on.
    Snapshot,
}

impl Method {
    /// A method whose `run` sees to it that the call is answered with an `R`.
    fn on_server<P: Params, R: Answer>(
        name: &'static str,
        summary: &'static str,
        run: fn(&Arc<Server>, P, Call),
    ) -> Self {
        let run = move |server: &Arc<Server>, fields: Fields, call: Call| match fields.rest() {
            Ok(params) => run(server, params, call),
            Err(failure) => call.refuse(failure),
        };
        let (params, result) = (P::json_schema, SchemaGenerator::subschema_for::<R>);
        Self { name, summary, takes_world: false, params, result, run: Box::new(run) }
    }

    /// The same, with `world` beside its parameters.
    fn on_id<P: Params, R: Answer>(
        name: &'static str,
        summary: &'static str,
        run: impl Fn(&Server, WorldId, P, Call) + Send + Sync + 'static,
    ) -> Self {
        let run = move |server: &Arc<Server>, mut fields: Fields, call: Call| {
            let world = fields.take(WORLD).and_then(|world| {
                world.ok_or_else(|| Failure::new(Code::InvalidParams, "missing field `world`"))
            });
            match world.and_then(|world| Ok((world, fields.rest()?))) {
                Ok((world, params)) => run(server, world, params, call),
                Err(failure) => call.refuse(failure),
            }
        };
        let described = Self::on_server::<P, R>(name, summary, |_, _, _| {});
        Self { takes_world: true, run: Box::new(run), ..described }
    }

    /// A method whose `run` is given the world in its turn, and sees to the answer.
    fn on_turn<P: Params, R: Answer>(
        name: &'static str,
        summary: &'static str,
        need: Need,
        run: impl Fn(&mut Open, P, Call) + Copy + Send + Sync + 'static,
    ) -> Self {
        Self::on_id::<P, R>(name, summary, move |server, id, params, call| {
            server.worlds.visit(id, call, need, move |open, call| run(open, params, call));
        })
    }

    fn on_world<P: Params, R: Answer>(
        name: &'static str,
        summary: &'static str,
        need: Need,
        run: fn(&mut Open, P, &Call) -> Result<R, Failure>,
    ) -> Self {
        Self::on_turn::<P, R>(name, summary, need, move |open, params, call| {
            let outcome = run(open, params, &call);
            call.answer(outcome);
        })
    }

    fn on_session<P: Params + Sync, R: Answer>(
        name: &'static str,
        summary: &'static str,
        place: fn(&P) -> Place,
        run: fn(&mut Session, &P, &Call) -> Result<R, ops::Error>,
    ) -> Self {
        Self::on_id::<P, R>(name, summary, move |server, id, params, call| {
            let place = place(&params);
            let need = match place {
                Place::InTurn => Need::Changing,
                Place::Apart | Place::ApartUnlessFew(_) => Need::Everything,
                Place::Glance | Place::Snapshot => Need::Reading,
            };
            let run = move |session: &mut Session, call: &Call| run(session, &params, call);
            server.worlds.visit(id, call, need, move |open, call| {
                let outcome = match place {
                    Place::InTurn => open.change(|session| run(session, &call)),
                    Place::Glance => run(&mut open.session, &call).map_err(Into::into),
                    Place::ApartUnlessFew(ids) if open.session.are_few_plants(&ids) => {
                        open.change(|session| run(session, &call))
                    }
                    Place::Apart | Place::ApartUnlessFew(_) => return open.change_aside(call, run),
                    Place::Snapshot => return read_aside(open.session.snapshot(), call, run),
                };
                call.answer(outcome);
            });
        })
    }

    pub fn dispatch(&self, server: &Arc<Server>, peer: &Arc<Peer>, request: Request) {
        let fields = Fields::of(request.params.as_deref());
        match fields.and_then(|mut fields| Ok((fields.take(PROGRESS_TOKEN)?, fields))) {
            Ok((token, fields)) => {
                let call = peer.call_for(&request, token);
                call.meter.show(self.name);
                (self.run)(server, fields, call);
            }
            Err(failure) => peer.call_for(&request, None).refuse(failure),
        }
    }
}

fn read_aside<R: Answer>(
    mut snapshot: Session,
    call: Call,
    run: impl FnOnce(&mut Session, &Call) -> Result<R, ops::Error> + Send + 'static,
) {
    call.peer.readers.clone().push(move |()| {
        // Or a client that does not read could pile up large answers.
        if !call.peer.outbox.wait_for_room() {
            call.meter.cancel();
        }
        let outcome = call.meter.go_on().and_then(|()| Ok(apart(|| run(&mut snapshot, &call))?));
        // While it lives, an edit must copy what it changes.
        drop(snapshot);
        call.answer(outcome);
    });
}

/// A request's parameters by name, each still text.
struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    fn of(params: Option<&'a RawValue>) -> Result<Self, Failure> {
        let fields = match params.map(RawValue::get) {
            None | Some("[]") => Ok(BTreeMap::new()),
            Some(text) => serde_json::from_str(text),
        };
        let why = "parameters are given by name, in an object";
        fields.map(Self).map_err(|_| Failure::new(Code::InvalidParams, why))
    }

    fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        let value = self.0.remove(name).map_or(Ok(None), |text| serde_json::from_str(text.get()));
        value.map_err(|error| Failure::new(Code::InvalidParams, format!("{name}: {error}")))
    }

    fn rest<P: DeserializeOwned>(self) -> Result<P, Failure> {
        let fields = MapDeserializer::<_, serde_json::Error>::new(self.0.into_iter());
        serde_path_to_error::deserialize(fields).map_err(|error| {
            Failure::new(Code::InvalidParams, crate::ops::with_suggestion(&error.to_string()))
        })
    }
}
