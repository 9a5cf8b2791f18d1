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

/// Work that lasts until it is cancelled, and then succeeds.
fn linger(session: &mut Session, _: &Nothing, call: &Call) -> Result<u64, ops::Error> {
    while call.meter.go_on().is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    Ok(session.revision())
}

impl Rig {
    /// With world 1 open.
    fn new() -> Self {
        let mut rig = Self::client_of(Arc::default());
        assert_eq!(rig.call("world/create", json!({}))["result"]["world"], 1);
        rig
    }

    fn client_of(server: Arc<Server>) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let output = Output {
            writer: Box::new(writer),
            most_waiting_bytes: 1 << 20,
            hang_up: Box::new(|| {}),
        };
        let answers = Frames::new(BufReader::new(reader), 1 << 20);
        Self { server, peer: Peer::new(output).unwrap(), answers }
    }

    fn post(&self, name: &str) {
        let edits = (name == "world/edit").then(|| ("edits", json!([{"op": "add"}])));
        self.send(find(name).unwrap(), edits.into_iter().chain([("world", json!(1))]).collect());
    }

    fn end_lingering(&self) {
        self.peer.cancel(|id, _| id == Some(&Id::Text("linger".into())));
    }

    /// The next messages are these, each as its method and its revision. Ids here are methods.
    #[track_caller]
    fn expect(&mut self, messages: &[(&str, u64)]) {
        for &(method, revision) in messages {
            let message = self.answer();
            let (name, body) =
                if message["id"].is_null() { ("method", "params") } else { ("id", "result") };
            let own = message[body].get("revision").unwrap_or(&message[body]);
            assert!(message[name] == method && *own == revision, "{method} {revision}: {message}");
        }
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
    rig.send(&Method::on_session("linger", "", |_| Place::Snapshot, linger), json!({"world": 1}));
    assert_eq!(rig.add_object(), 1);
    rig.peer.cancel(|_, _| true);
    let answer = rig.answer();
    assert!(answer["result"] == 0 || answer["error"]["code"] == Code::Cancelled as i64);
}

#[test]
fn a_long_change_holds_up_later_changes_and_its_own_client_but_no_other_reader() {
    let mut rig = Rig::new();
    let [mut reader, mut writer] = [(); 2].map(|()| Rig::client_of(rig.server.clone()));
    rig.add_object();
    let fix = Method::on_session(
        "linger",
        "",
        |_| Place::Apart,
        |session, params, call| {
            session.undo(&Default::default(), &ops::Silent)?;
            call.peer.outbox.notify("begun", json!({"revision": 2}));
            linger(session, params, call)
        },
    );
    rig.send(&fix, json!({"world": 1}));
    rig.expect(&[("begun", 2)]);
    rig.post("world/query");
    writer.post("world/edit");
    for method in ["world/query", "world/info", "world/subscribe"] {
        reader.post(method);
        reader.expect(&[(method, 1)]);
    }
    assert_eq!(reader.call("world/info", json!({"world": 1}))["result"]["undo"], 1);
    rig.end_lingering();
    rig.expect(&[("linger", 2), ("world/query", 2)]);
    writer.expect(&[("world/edit", 3)]);
    reader.expect(&[("foliage/didChange", 2), ("foliage/didChange", 3)]);
}

#[test]
fn a_long_write_holds_up_no_edit_and_its_world_outlasts_it() {
    let mut rig = Rig::new();
    let save =
        Method::on_turn::<_, u64>("linger", "", Need::Everything, |open, Nothing {}, call| {
            open.write_aside(call, |session, call| linger(session, &Nothing {}, call), |_| {});
        });
    rig.send(&save, json!({"world": 1}));
    let mut other = Rig::client_of(rig.server.clone());
    assert_eq!(other.call("world/info", json!({"world": 1}))["result"]["saved"], true);
    rig.server.worlds.release(&other.peer);
    ["world/edit", "world/query", "world/undo", "world/info"].iter().for_each(|it| rig.post(it));
    rig.expect(&[("world/edit", 1), ("world/query", 1), ("world/undo", 2)]);
    // A second long job must wait for the first, though a short edit did not.
    let mut fixer = Rig::client_of(rig.server.clone());
    ["foliage/fix", "world/close"].iter().for_each(|it| fixer.post(it));
    rig.post("world/close");
    rig.end_lingering();
    fixer.expect(&[("foliage/fix", 2)]);
    rig.expect(&[("linger", 0), ("world/info", 2)]);
    assert_eq!(rig.answer()["result"]["freed"], true);
}

#[test]
fn a_first_report_holds_up_no_edit_and_still_comes_before_the_changes_to_it() {
    let mut rig = Rig::new();
    let mut other = Rig::client_of(rig.server.clone());
    let (world, gate) =
        (serde_json::from_str("1").unwrap(), Arc::new(parking_lot::RwLock::new(())));
    let (shut, awaited) = (gate.write(), gate.clone());
    rig.server.worlds.visit(world, rig.peer.unasked_call(), Need::Reading, move |open, _| {
        for gate in [awaited.clone(), awaited] {
            open.aides.push(move |()| drop(gate.read()));
        }
    });
    ["world/subscribe", "world/query"].iter().for_each(|it| rig.post(it));
    rig.expect(&[("world/query", 0)]);
    ["world/edit", "world/subscribe", "world/edit"].iter().for_each(|it| rig.post(it));
    assert_eq!(other.add_object(), 3);
    drop(shut);
    let change = "foliage/didChange";
    rig.expect(&[("world/subscribe", 0), (change, 1), ("world/edit", 1), ("world/subscribe", 1)]);
    rig.expect(&[(change, 2), ("world/edit", 2), (change, 3)]);
}

#[test]
fn a_busy_world_holds_up_no_other_and_drops_what_is_cancelled_in_its_queue() {
    let mut rig = Rig::new();
    let (release, released) = mpsc::channel::<()>();
    let world = serde_json::from_str("1").unwrap();
    rig.server
        .worlds
        .visit(world, rig.peer.unasked_call(), Need::Reading, move |_, _| _ = released.recv());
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
    // The first ground is followed by a full check, which reports progress.
    let corners = ops::Data::of(&[glam::Vec3::ZERO, glam::Vec3::Z, glam::Vec3::X]);
    let mesh = json!({"op": "addMesh", "positions": corners, "indices": ops::Data::of(&[0, 1, 2])});
    rig.send(&edit, json!({"world": 1, "edits": [mesh, {"op": "add", "mesh": "$0"}]}));
    assert_eq!(rig.answer()["error"]["code"], Code::Internal as i64);
    assert_eq!(rig.call("world/query", json!({"world": 1}))["result"]["total"], 1);
    assert_eq!(rig.add_object(), 2);
}
