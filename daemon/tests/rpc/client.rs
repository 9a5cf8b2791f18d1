//! A client that shares no code with the server.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
    sync::mpsc,
    time::Duration,
};

use serde_json::{Value, json};

use crate::fixture::Folder;

/// Only so that a test that hangs fails. No test is about how long something takes.
const HANG: Duration = Duration::from_secs(120);

pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Process {
    fn serve(folder: &Folder, arguments: &str) -> Self {
        let mut command = folder.command(&format!("serve {arguments}"));
        command.env("XDG_RUNTIME_DIR", folder.path("."));
        Self(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

pub struct Listener {
    pub process: Process,
    pub address: String,
    pub token_file: String,
}

impl Listener {
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        let mut process = Process::serve(folder, &format!("--listen 127.0.0.1:0 {arguments}"));
        let line =
            BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let greeting: Value = serde_json::from_str(&line).unwrap();
        let field = |name: &str| greeting[name].as_str().unwrap().to_owned();
        Self { process, address: field("address"), token_file: field("tokenFile") }
    }

    pub fn socket(&self) -> TcpStream {
        TcpStream::connect(&self.address).unwrap()
    }

    pub fn credentials(&self) -> Value {
        let token = std::fs::read_to_string(&self.token_file).unwrap();
        json!({"capabilities": {}, "initializationOptions": {"token": token}})
    }

    /// A client that has not given the token.
    pub fn stranger(&self) -> Client {
        let socket = self.socket();
        socket.set_nodelay(true).unwrap();
        Client::over(socket.try_clone().unwrap(), HangsUp(socket), None)
    }

    pub fn client(&self) -> Client {
        self.stranger().initialized(self.credentials())
    }
}

/// Closes the socket although the reading thread still has it.
struct HangsUp(TcpStream);

impl Write for HangsUp {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Drop for HangsUp {
    fn drop(&mut self) {
        _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}

pub struct Client {
    output: Box<dyn Write>,
    input: mpsc::Receiver<Value>,
    /// What has come and has not been asked for, in order.
    pub unread: VecDeque<Value>,
    last_id: i64,
    process: Option<Process>,
}

pub fn frame(message: &Value) -> Vec<u8> {
    framed(message.to_string().as_bytes())
}

pub fn framed(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn request(id: i64, method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = input.by_ref().lines().map_while(Result::ok);
    let length = header.next()?.strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    assert_eq!(header.next()?, "");
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

impl Client {
    fn over(
        input: impl Read + Send + 'static,
        output: impl Write + 'static,
        process: Option<Process>,
    ) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = BufReader::new(input);
            while read_message(&mut input).is_some_and(|message| sender.send(message).is_ok()) {}
        });
        Self {
            output: Box::new(output),
            input: receiver,
            unread: VecDeque::new(),
            last_id: 0,
            process,
        }
    }

    /// Of a server of its own, before `initialize`.
    pub fn spawn(folder: &Folder, arguments: &str) -> Self {
        let mut process = Process::serve(folder, arguments);
        Self::over(process.0.stdout.take().unwrap(), process.0.stdin.take().unwrap(), Some(process))
    }

    pub fn start(folder: &Folder) -> Self {
        Self::spawn(folder, "--stdio").initialized(json!({"capabilities": {}}))
    }

    pub fn initialized(mut self, params: Value) -> Self {
        self.call("initialize", params);
        self.notify("initialized", json!({}));
        self
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.output.write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&frame(&json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    pub fn send(&mut self, method: &str, params: Value) -> i64 {
        self.last_id += 1;
        self.write(&frame(&request(self.last_id, method, &params)));
        self.last_id
    }

    pub fn reply(&mut self, request: &Value, result: Value) {
        self.write(&frame(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result})));
    }

    /// The first message that `is_wanted` passes.
    #[track_caller]
    pub fn take(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&is_wanted) {
            return self.unread.remove(index).unwrap();
        }
        loop {
            match self.input.recv_timeout(HANG) {
                Ok(message) if is_wanted(&message) => return message,
                Ok(message) => self.unread.push_back(message),
                Err(error) => panic!("{error}; unread: {:.3000}", json!(self.unread).to_string()),
            }
        }
    }

    #[track_caller]
    pub fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.take(|message| message.get("method").is_none() && message["id"] == id)
    }

    #[track_caller]
    pub fn result(&mut self, id: i64) -> Value {
        let mut response = self.response(id);
        assert!(response.get("result").is_some(), "{response}");
        response["result"].take()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// The code of the error that the request must meet.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> i64 {
        let id = self.send(method, params);
        self.error(id)
    }

    #[track_caller]
    pub fn error(&mut self, id: impl Into<Value>) -> i64 {
        let response = self.response(id);
        response["error"]["code"]
            .as_i64()
            .unwrap_or_else(|| panic!("no error in {:.300}", response.to_string()))
    }

    /// The parameters of the next notification of this kind.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].take()
    }

    /// `{"world": id}` for a level in the server's folder.
    #[track_caller]
    pub fn open(&mut self, level: &str) -> World {
        World(self.call("world/open", json!({"paths": [level]}))["world"].take())
    }

    #[track_caller]
    pub fn assert_ended(&mut self) {
        loop {
            match self.input.recv_timeout(HANG) {
                Ok(message) => self.unread.push_back(message),
                Err(error) => return assert_eq!(error, mpsc::RecvTimeoutError::Disconnected),
            }
        }
    }

    pub fn close_output(&mut self) {
        self.output = Box::new(std::io::sink());
    }

    /// The server's exit status and standard error, once it has ended by itself.
    pub fn exit_status(&mut self) -> (i32, String) {
        self.assert_ended();
        let process = &mut self.process.as_mut().unwrap().0;
        let errors = std::io::read_to_string(process.stderr.take().unwrap()).unwrap();
        (process.wait().unwrap().code().unwrap(), errors)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct World(pub Value);

impl World {
    pub fn alone(&self) -> Value {
        self.with(json!({}))
    }

    pub fn with(&self, mut params: Value) -> Value {
        params["world"] = self.0.clone();
        params
    }

    /// The parameters of an edit that puts an object at a place.
    pub fn moving(&self, id: &str, to: [f64; 3]) -> Value {
        self.with(json!({"edits": [{"op": "move", "id": id, "transform": {"translation": to}}]}))
    }
}

/// The error codes, as the protocol's page gives them.
pub mod code {
    pub const PARSE: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const NO_METHOD: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const NOT_INITIALIZED: i64 = -32002;
    pub const CANCELLED: i64 = -32800;
    pub const CONTENT_MODIFIED: i64 = -32801;
    pub const FAILED: i64 = -32803;
    pub const UNAUTHORIZED: i64 = 1;
    pub const FORBIDDEN: i64 = 2;
    pub const UNKNOWN_WORLD: i64 = 3;
    pub const STALE: i64 = 4;
    pub const CONFLICT: i64 = 5;
    pub const UNSAVED: i64 = 6;
    pub const UNREADABLE: i64 = 7;
    pub const REFUSED: i64 = 8;
}
