//! Accepts clients on a loopback socket, and admits those that know the token.

use std::{
    cell::Cell,
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    frame::{BadFrame, Frames, MOST_BODY_BYTES},
    message::{self, Incoming, Request},
    outbox::{Output, Sink},
    token::Token,
    web,
};
use crate::rpc::{
    ServeError, Server,
    connection::Connection,
    failure::{Code, Failure},
};

/// A stranger is a connection that has not given the token yet.
const MOST_STRANGERS: usize = 32;
const MOST_STRANGER_BYTES: u64 = 64 << 10;
const MOST_STRANGER_TIME: Duration = Duration::from_secs(10);
/// A client that takes nothing for this long, or falls this far behind, has stalled.
const MOST_STALL: Duration = Duration::from_secs(60);
const MOST_WAITING_BYTES: usize = 256 << 20;

/// An address that only this machine can reach.
#[derive(Clone, Copy, Debug)]
pub struct Loopback(SocketAddr);

impl std::str::FromStr for Loopback {
    type Err = &'static str;

    /// No name is looked up, since it could stand for any address.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
        let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
        let address = address.ok().filter(|address: &SocketAddr| address.ip().is_loopback());
        address.map(Self).ok_or("expected a loopback address and a port, as in 127.0.0.1:0")
    }
}

struct Door {
    server: Arc<Server>,
    token: Token,
    /// With one, clients speak HTTP first and then WebSocket.
    reception: Option<Reception>,
    most_stall: Duration,
    /// The oldest first.
    strangers: Mutex<VecDeque<Arc<TcpStream>>>,
}

/// Answers a request in HTTP, and returns whether it has upgraded the socket.
pub type Reception =
    Box<dyn Fn(&mut dyn BufRead, &mut dyn Write) -> io::Result<bool> + Send + Sync>;

/// A socket that listens, and the token that admits clients to it.
pub struct Entrance {
    listener: TcpListener,
    pub address: SocketAddr,
    pub token: Token,
}

impl Entrance {
    pub fn new(Loopback(address): Loopback, token_file: Option<&Path>) -> Result<Self, ServeError> {
        let refused = |cause| ServeError::Listen { address, cause };
        let listener = TcpListener::bind(address).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        Ok(Self { listener, address, token: Token::create(token_file).map_err(ServeError::Token)? })
    }

    /// Serves until the process is told to stop. `announce` is called once it is safe to tell it so.
    pub(in crate::rpc) fn serve(
        self,
        server: Arc<Server>,
        reception: Option<Reception>,
        announce: impl FnOnce() -> io::Result<()>,
    ) -> Result<std::convert::Infallible, ServeError> {
        let (token, strangers) = (self.token, Mutex::default());
        let door = Arc::new(Door { server, token, reception, most_stall: MOST_STALL, strangers });
        stop_on_signal(door.clone())
            .and_then(|()| announce())
            .inspect_err(|_| door.token.withdraw())?;
        loop {
            match self.listener.accept() {
                Ok((stream, _)) => door.receive(Arc::new(stream)),
                // Out of descriptors, most likely, until a connection ends.
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }
}

/// One signal is not enough to discard unsaved edits.
fn stop_on_signal(door: Arc<Door>) -> io::Result<()> {
    /// A warning that is older was of other edits, or has been forgotten.
    const HEEDED: Duration = Duration::from_secs(10);
    let mut latest = None;
    let stop = move || {
        let (door, earlier) = (door.clone(), latest.replace(Instant::now()));
        let insists = earlier.is_some_and(|it| it.elapsed() < HEEDED);
        // On a thread of its own, so that a second signal is heard while worlds finish their work.
        _ = std::thread::Builder::new().spawn(move || {
            let would_lose = if insists {
                door.server.worlds.list().iter().any(|world| !world.saved && world.parent.is_none())
            } else {
                door.server.warn_of_unsaved("save them, or signal again to discard them")
            };
            if insists || !would_lose {
                door.token.withdraw();
                std::process::exit(would_lose.into());
            }
        });
    };
    ctrlc::set_handler(stop).map_err(io::Error::other)
}

impl Door {
    fn receive(self: &Arc<Self>, stream: Arc<TcpStream>) {
        let mut strangers = self.strangers.lock();
        // The oldest makes way, or idle strangers could lock the user out.
        if strangers.len() >= MOST_STRANGERS
            && let Some(oldest) = strangers.pop_front()
        {
            _ = oldest.shutdown(Shutdown::Both);
        }
        strangers.push_back(stream.clone());
        let door = self.clone();
        _ = std::thread::Builder::new().name("reader".into()).spawn(move || door.attend(stream));
    }

    fn attend(&self, stream: Arc<TcpStream>) -> io::Result<()> {
        let outcome = self.converse(&stream);
        self.stop_minding(&stream);
        outcome
    }

    fn stop_minding(&self, stream: &Arc<TcpStream>) {
        self.strangers.lock().retain(|stranger| !Arc::ptr_eq(stranger, stream));
    }

    fn converse(&self, stream: &Arc<TcpStream>) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(self.most_stall))?;
        let deadline = Cell::new(Some(Instant::now() + MOST_STRANGER_TIME));
        let mut input = BufReader::new(Input { stream, deadline: &deadline });
        let mut stranger = input.by_ref().take(MOST_STRANGER_BYTES);
        let Some(reception) = &self.reception else {
            let first = Frames::new(stranger, MOST_STRANGER_BYTES).next();
            if let Some(connection) = self.admit(first, stream, Box::new(stream.try_clone()?))? {
                deadline.set(None);
                connection.serve(Frames::new(input, MOST_BODY_BYTES));
            }
            return Ok(());
        };
        if reception(&mut stranger, &mut &**stream)? {
            let (mut messages, sink) = web::split(input, stream.try_clone()?, MOST_STRANGER_BYTES);
            if let Some(connection) = self.admit(messages.next(), stream, Box::new(sink))? {
                deadline.set(None);
                messages.limit(MOST_BODY_BYTES);
                connection.serve(messages);
            }
        }
        Ok(())
    }

    /// Answers a stranger's first message. If it has the token, the stranger is a client.
    fn admit(
        &self,
        first: Option<Result<Vec<u8>, BadFrame>>,
        stream: &Arc<TcpStream>,
        mut writer: Box<dyn Sink>,
    ) -> io::Result<Option<Connection>> {
        self.stop_minding(stream);
        let Some(first) = first else { return Ok(None) };
        let request = match first.ok().and_then(|body| Incoming::parse(&body).ok()) {
            Some(Incoming::Request(request)) => Some(request),
            _ => None,
        };
        let initialize = match request {
            Some(request) if self.admits(&request) => request,
            request => {
                let why = "begin with initialize, and give initializationOptions.token";
                let id = request.and_then(|request| request.id);
                let refusal = message::refusal(id.as_ref(), &Failure::new(Code::Unauthorized, why));
                return writer.send(&refusal, &mut |_| {}).map(|()| None);
            }
        };
        stream.set_read_timeout(None)?;
        let shared = stream.clone();
        let hang_up = Box::new(move || _ = shared.shutdown(Shutdown::Both));
        let output = Output { writer, most_waiting_bytes: MOST_WAITING_BYTES, hang_up };
        let mut connection = Connection::open(self.server.clone(), output)?;
        connection.dispatch(initialize);
        Ok(Some(connection))
    }

    fn admits(&self, request: &Request) -> bool {
        let is_token = |params: Value| {
            params["initializationOptions"]["token"]
                .as_str()
                .is_some_and(|offered| self.token.matches(offered))
        };
        request.method == "initialize" && request.peek().is_some_and(is_token)
    }
}

/// A socket's own timeout starts afresh with each byte; a deadline does not.
struct Input<'a> {
    stream: &'a TcpStream,
    deadline: &'a Cell<Option<Instant>>,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(deadline) = self.deadline.get() {
            // A timeout of zero is an error, as it should be here.
            self.stream
                .set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        }
        self.stream.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_loopback_addresses_parse() {
        for good in ["0", "localhost:7000", "127.0.0.1:0", "[::1]:7000"] {
            assert!(good.parse::<Loopback>().is_ok(), "{good}");
        }
        for bad in ["0.0.0.0:0", "[::]:0", "192.0.2.1:7000", "example.invalid:1", "127.0.0.1", ""] {
            assert!(bad.parse::<Loopback>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_client_that_stops_reading_is_cut_off_and_its_edits_stay() {
        let folder = tempfile::tempdir().unwrap();
        let token = Token::create(Some(&folder.path().join("token"))).unwrap();
        let options = json!({"token": std::fs::read_to_string(&token.file).unwrap()});
        let most_stall = Duration::from_millis(100);
        let door = Door {
            server: Arc::default(),
            token,
            reception: None,
            most_stall,
            strangers: Mutex::default(),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let mut send = |method, params: &Value| {
            let frame = message::request(Some(&message::Id::Number(1)), method, params).unwrap();
            client.write_all(frame.bytes())
        };
        std::thread::scope(|scope| {
            scope.spawn(|| door.attend(Arc::new(listener.accept().unwrap().0)));
            let edit = json!({"op": "add", "name": "x".repeat(1 << 20)});
            send("initialize", &json!({"capabilities": {}, "initializationOptions": options}))
                .unwrap();
            send("world/create", &json!({})).unwrap();
            send("world/edit", &json!({"world": 1, "edits": [edit]})).unwrap();
            // More than a socket holds, and less than may wait. The scope ends with the connection.
            (0..12).for_each(|_| _ = send("world/query", &json!({"world": 1})));
        });
        assert_eq!(door.server.worlds.unsaved(), ["level"]);
    }

    #[test]
    fn a_stranger_is_not_read_past_the_deadline() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mut stranger = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        stranger.write_all(b"C").unwrap();
        let mut input = Input {
            stream: &listener.accept().unwrap().0,
            deadline: &Cell::new(Some(Instant::now())),
        };
        assert!(input.read(&mut [0]).is_err());
    }
}
