//! One client's messages, from the first to the last, each routed without waiting for its work.

use std::{io, sync::Arc};

use serde::Deserialize;

use super::{
    Server,
    failure::{Code, Failure},
    lsp::{Phase, Service},
    methods,
    peer::Peer,
    transport::{
        frame::BadFrame,
        message::{self, Id, Incoming, Request},
        outbox::Output,
    },
    workers::survives,
};
use crate::ops::Access;

pub struct Connection {
    server: Arc<Server>,
    peer: Arc<Peer>,
    lsp: Service,
    has_exited: bool,
}

#[derive(Deserialize)]
struct CancelRequest {
    id: Id,
}

#[derive(Deserialize)]
struct CancelProgress {
    token: Id,
}

impl Connection {
    pub fn open(server: Arc<Server>, output: Output) -> io::Result<Self> {
        let peer = Peer::new(output)?;
        let lsp = Service::new(&server, &peer).inspect_err(|_| peer.outbox.flush_and_close())?;
        Ok(Self { server, peer, lsp, has_exited: false })
    }

    /// In place of the roots that `initialize` would give the client.
    pub fn grant(&self, access: Access) {
        _ = self.peer.access.set(access);
    }

    /// Returns, once all that was asked is done, whether the client had asked for `shutdown`.
    pub fn serve(mut self, mut frames: impl Iterator<Item = Result<Vec<u8>, BadFrame>>) -> bool {
        while !self.has_exited
            && let Some(frame) = frames.next()
        {
            let message = frame
                .map_err(|bad| message::refusal(None, &Failure::new(Code::InvalidRequest, bad)))
                .and_then(|body| Incoming::parse(&body));
            survives(|| match message {
                Ok(Incoming::Request(request)) => self.dispatch(request),
                Ok(Incoming::Answer { id, result }) => {
                    id.inspect(|id| self.peer.hear_answer(id, result.as_deref()));
                }
                Err(refusal) => self.peer.outbox.send(refusal),
            });
            self.peer.wait_for_room();
        }
        self.lsp.close_documents();
        self.peer.finish_calls();
        self.server.worlds.release(&self.peer);
        self.server.views.release(&self.peer);
        self.peer.outbox.flush_and_close();
        self.lsp.phase() == Phase::ShutDown
    }

    pub fn dispatch(&mut self, request: Request) {
        match request.method.as_str() {
            "exit" => self.has_exited = true,
            // The work itself answers, so that "cancelled" always means that nothing was changed.
            "$/cancelRequest" if request.id.is_none() => {
                if let Some(CancelRequest { id }) = request.peek() {
                    self.peer.cancel(|call, _| call == Some(&id));
                }
            }
            "window/workDoneProgress/cancel" if request.id.is_none() => {
                if let Some(CancelProgress { token }) = request.peek() {
                    self.peer.cancel(|_, meter| meter.token.as_ref() == Some(&token));
                }
            }
            name => match (methods::find(name), self.lsp.phase()) {
                (None, _) => self.lsp.dispatch(request),
                (Some(method), Phase::Running) => {
                    method.dispatch(&self.server, &self.peer, request)
                }
                (Some(_), Phase::Starting) => {
                    self.refuse(&request, Code::NotInitialized, "send initialize first");
                }
                (Some(_), Phase::ShutDown) => {
                    self.refuse(&request, Code::InvalidRequest, "only exit may follow shutdown");
                }
            },
        }
    }

    fn refuse(&self, request: &Request, code: Code, why: &str) {
        if let Some(id) = &request.id {
            self.peer.outbox.send(message::refusal(Some(id), &Failure::new(code, why)));
        }
    }
}
