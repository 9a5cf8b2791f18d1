//! A server that holds one world open for as long as it runs, for the pages of the viewer.

use std::{
    convert::Infallible,
    io,
    path::PathBuf,
    sync::{Arc, mpsc},
};

use serde_json::{Value, json, value::to_raw_value};

use super::{
    ServeError, Server,
    connection::Connection,
    real_roots,
    transport::{
        frame::Frame,
        listen::{Entrance, Reception},
        message::{Id, Request},
        outbox::{Output, Sink},
    },
    views::Views,
};
use crate::ops::{Access, Options};

pub struct Hosted {
    server: Arc<Server>,
    /// The process's own client, whose hold keeps the world while no page is open.
    keeper: Connection,
}

struct Answers(mpsc::Sender<Frame>);

impl Sink for Answers {
    fn send(&mut self, frame: &Frame, on_progress: &mut dyn FnMut(usize)) -> io::Result<()> {
        _ = self.0.send(frame.clone());
        on_progress(0);
        Ok(())
    }
}

impl Hosted {
    /// Reads the levels as any command would. Pages are confined to `roots`.
    pub fn open(
        levels: &[PathBuf],
        options: &Options,
        roots: &[PathBuf],
        tileset: Option<PathBuf>,
    ) -> Result<Self, ServeError> {
        let (roots, views) = (real_roots(roots)?, Views::new(tileset));
        let server = Arc::new(Server { roots, views, is_shared: true, ..Server::default() });
        let (sender, answers) = mpsc::channel();
        let writer = Box::new(Answers(sender));
        let output = Output { writer, most_waiting_bytes: usize::MAX, hang_up: Box::new(|| {}) };
        let mut hosted = Self { keeper: Connection::open(server.clone(), output)?, server };
        hosted.keeper.grant(Access::default());
        hosted.send("initialize", json!({"capabilities": {}}));

        let mut params = json!(options);
        params["paths"] =
            serde_json::to_value(levels).map_err(|error| ServeError::Open(error.to_string()))?;
        hosted.send("world/open", params);
        let mut answers =
            answers.iter().filter_map(|it| serde_json::from_slice::<Value>(it.body()).ok());
        let opened = answers.find(|answer| answer["id"] == "world/open").unwrap_or_default();
        if let Some(why) = opened["error"]["message"].as_str() {
            return Err(ServeError::Open(why.into()));
        }
        let world = &opened["result"]["world"];
        hosted.send("world/follow", json!({"world": world, "follow": true}));
        // While the browser starts, this opens the device, sends it the meshes and compiles shaders.
        hosted.send("view/frame", json!({"world": world, "size": [64, 36], "draft": true}));
        hosted.send("view/close", json!({}));
        Ok(hosted)
    }

    fn send(&mut self, method: &str, params: Value) {
        let id = Some(Id::Text(method.into()));
        self.keeper.dispatch(Request {
            id,
            method: method.into(),
            params: to_raw_value(&params).ok(),
        });
    }

    /// Serves until the process is told to stop.
    pub fn serve(
        self,
        entrance: Entrance,
        reception: Reception,
        announce: impl FnOnce() -> io::Result<()>,
    ) -> Result<Infallible, ServeError> {
        entrance.serve(self.server, Some(reception), announce)
    }
}
