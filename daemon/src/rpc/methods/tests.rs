//! What no method that ships can be made to do.

use std::{io::BufReader, sync::mpsc};

use serde_json::{Value, json, value::to_raw_value};

use super::{table::Nothing, *};
use crate::rpc::transport::{frame::Frames, message::Id, outbox::Output};

struct Rig {
    server: Arc<Server>,
    peer: Arc<Peer>,
    answers: Frames<BufReader<std::io::PipeReader>>,
}

impl Rig {
    /// With world 1 open.
    fn new() -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let output = Output {
            writer: Box::new(writer),
            most_waiting_bytes: 1 << 20,
            hang_up: Box::new(|| {}),
        };
        let answers = Frames::new(BufReader::new(reader), 1 << 20);
        let mut rig = Self { server: Arc::default(), peer: Peer::new(output).unwrap(), answers };
        assert_eq!(rig.call("world/create", json!({}))["result"]["world"], 1);
        rig
    }

    fn send(&self, method: &Method, params: Value) {
        let (id, params) = (Some(Id::Text(method.name.into())), to_raw_value(&params).ok());
        method.dispatch(
            &self.server,
            &self.peer,
            Request { id, method: method.name.into(), params },
        );
    }

    fn answer(&mut self) -> Value {
        serde_json::from_slice(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, name: &str, params: Value) -> Value {
        self.send(find(name).unwrap(), params);
        self.answer()
    }

    fn add_object(&mut self) -> Value {
        self.call("world/edit", json!({"world": 1, "edits": [{"op": "add"}]}))["result"]["revision"]
            .take()
    }
}

#[test]
fn a_panic_is_an_error_reply_and_the_world_goes_on() {
    let mut rig = Rig::new();
    let places: [fn(&Nothing) -> Place; 3] =
        [|_| Place::InTurn, |_| Place::Apart, |_| Place::Snapshot];
    for (round, place) in places.into_iter().cycle().take(12).enumerate() {
        let panics =
            Method::on_session::<_, ()>("panic", "", place, |_, _, _| panic!("on purpose"));
        rig.send(&panics, json!({"world": 1}));
        assert_eq!(rig.answer()["error"]["code"], Code::Internal as i64);
        assert_eq!(rig.add_object(), round + 1);
    }
}

#[test]
fn a_read_that_never_ends_holds_up_no_edit_and_keeps_its_own_revision() {
    let mut rig = Rig::new();
    let endless = Method::on_session(
        "endless",
        "",
        |_| Place::Snapshot,
        |session, Nothing {}, call| {
            while call.meter.go_on().is_ok() {
                std::thread::yield_now();
            }
            Ok(session.revision())
        },
    );
    rig.send(&endless, json!({"world": 1}));
    assert_eq!(rig.add_object(), 1);
    rig.peer.cancel(|_, _| true);
    let answer = rig.answer();
    assert!(answer["result"] == 0 || answer["error"]["code"] == Code::Cancelled as i64);
}

#[test]
fn a_busy_world_holds_up_no_other_and_drops_what_is_cancelled_in_its_queue() {
    let mut rig = Rig::new();
    let (release, released) = mpsc::channel::<()>();
    let world = serde_json::from_str("1").unwrap();
    rig.server.worlds.visit(world, rig.peer.unasked_call(), move |_, _| _ = released.recv());
    rig.send(find("world/edit").unwrap(), json!({"world": 1, "edits": [{"op": "add"}]}));
    assert_eq!(rig.call("world/create", json!({}))["result"]["world"], 2);
    assert_eq!(rig.call("world/list", json!({}))["result"][0]["revision"], 0);
    rig.peer.cancel(|id, _| id.is_some());
    drop(release);
    assert_eq!(rig.answer()["error"]["code"], Code::Cancelled as i64);
    assert_eq!(rig.add_object(), 1);
}

#[test]
fn a_panic_halfway_through_a_transaction_leaves_none_of_it() {
    struct Panics;
    impl ops::Progress for Panics {
        fn begin(&self, _: &'static str, _: u64) {
            panic!("on purpose");
        }
    }
    let mut rig = Rig::new();
    rig.add_object();
    let edit = Method::on_session(
        "edit",
        "",
        |_| Place::InTurn,
        |session, params, call| session.edit(params, &call.peer.access(), &Panics),
    );
    // Reparenting is followed by a full check, which reports progress.
    rig.send(&edit, json!({"world": 1, "edits": [{"op": "add"}, {"op": "reparent", "id": "$0", "parent": "0"}]}));
    assert_eq!(rig.answer()["error"]["code"], Code::Internal as i64);
    assert_eq!(rig.call("world/query", json!({"world": 1}))["result"]["total"], 1);
    assert_eq!(rig.add_object(), 2);
}
