//! A listening server, and the least of clients for it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::process::product;

pub struct Server {
    process: Child,
    greeting: Value,
}

impl Server {
    pub fn start(folder: &Path) -> anyhow::Result<Self> {
        let mut process = Command::new(product()?)
            .args(["serve", "--listen", "127.0.0.1:0", "--token-file", "token"])
            .current_dir(folder)
            .stdout(Stdio::piped())
            .spawn()?;
        let line = BufReader::new(process.stdout.take().context("no output")?).lines().next();
        Ok(Self { process, greeting: serde_json::from_str(&line.context("no greeting")??)? })
    }

    pub fn connect(&self) -> anyhow::Result<Client> {
        let field = |name: &str| self.greeting[name].as_str().context("a strange greeting");
        let socket = TcpStream::connect(field("address")?)?;
        socket.set_nodelay(true)?;
        let mut client = Client { socket: BufReader::new(socket), body: Vec::new() };
        let token = std::fs::read_to_string(field("tokenFile")?)?;
        client.call(
            "initialize",
            &json!({"capabilities": {}, "initializationOptions": {"token": token}}),
        )?;
        Ok(client)
    }

    /// Where the system says, as Linux does.
    pub fn resident_megabytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let kilobytes = status.split("VmRSS:").nth(1)?.split_whitespace().next()?;
        Some(kilobytes.parse::<u64>().ok()? / 1024)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub struct Client {
    socket: BufReader<TcpStream>,
    body: Vec<u8>,
}

impl Client {
    pub fn call(&mut self, method: &str, params: &Value) -> anyhow::Result<Value> {
        Ok(serde_json::from_slice::<Value>(self.round_trip(method, params)?)?["result"].take())
    }

    /// Returns once the answer, and the notifications before it, have been read but not parsed.
    pub fn round_trip(&mut self, method: &str, params: &Value) -> anyhow::Result<&[u8]> {
        self.send(&format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#))?;
        loop {
            if let Some(rest) = self.receive()?.strip_prefix(br#"{"jsonrpc":"2.0","id":1,"#) {
                ensure!(rest.starts_with(br#""result""#), "{method}: {}", rest.escape_ascii());
                return Ok(&self.body);
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: &Value) -> anyhow::Result<()> {
        self.send(&format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#))
    }

    pub fn await_notification(&mut self, method: &str) -> anyhow::Result<()> {
        let start = format!(r#"{{"jsonrpc":"2.0","method":"{method}""#);
        while !self.receive()?.starts_with(start.as_bytes()) {}
        Ok(())
    }

    fn send(&mut self, body: &str) -> anyhow::Result<()> {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        Ok(self.socket.get_mut().write_all(frame.as_bytes())?)
    }

    fn receive(&mut self) -> anyhow::Result<&[u8]> {
        let mut header = String::new();
        self.socket.read_line(&mut header)?;
        self.socket.read_line(&mut header)?;
        let length = header.strip_prefix("Content-Length:").context("the server has gone")?;
        self.body.resize(length.trim().parse()?, 0);
        self.socket.read_exact(&mut self.body)?;
        Ok(&self.body)
    }
}
