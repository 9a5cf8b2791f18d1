//! Answers a browser's requests: for the page's files, and for its WebSocket.

use std::{
    io::{self, BufRead, Write},
    net::SocketAddr,
};

use tungstenite::{
    handshake::{
        machine::TryParse,
        server::{Request, create_response, write_response},
    },
    http::{Response, StatusCode, header::*},
};

use super::page;

const SOCKET_PATH: &str = "/rpc";
const TEXT: &str = "text/plain; charset=utf-8";
/// Only our own files, and no way at all for text to become markup or script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Answers one request to `address`. Returns whether the socket is now a WebSocket.
pub fn receive(
    address: SocketAddr,
    input: &mut dyn BufRead,
    output: &mut dyn Write,
) -> io::Result<bool> {
    let (status, kind, body) = match read_request(input)? {
        None => (StatusCode::BAD_REQUEST, TEXT, "Only GET requests of HTTP/1.1 are answered."),
        Some(request) if !is_ours(&request, address) => (
            StatusCode::FORBIDDEN,
            TEXT,
            "Only the viewer's own page, at its own address, may ask.",
        ),
        Some(request) if request.uri().path() == SOCKET_PATH => match create_response(&request) {
            Ok(upgrade) => return send(output, &upgrade, "").map(|()| true),
            Err(_) => (StatusCode::BAD_REQUEST, TEXT, "This is a WebSocket."),
        },
        Some(request) => match page::file(request.uri().path()) {
            Some((kind, text)) => (StatusCode::OK, kind, text),
            None => (StatusCode::NOT_FOUND, TEXT, "There is no such file."),
        },
    };
    let response = Response::builder()
        .status(status)
        .header(CONTENT_TYPE, kind)
        .header(CONTENT_LENGTH, body.len())
        .header(CONNECTION, "close")
        .header(CACHE_CONTROL, "no-store")
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(REFERRER_POLICY, "no-referrer")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header("cross-origin-opener-policy", "same-origin")
        .header("cross-origin-resource-policy", "same-origin");
    send(output, &response.body(()).map_err(io::Error::other)?, body).map(|()| false)
}

fn read_request(input: &mut dyn BufRead) -> io::Result<Option<Request>> {
    let mut head = Vec::new();
    loop {
        if input.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match Request::try_parse(&head) {
            Ok(None) => {}
            outcome => return Ok(outcome.ok().flatten().map(|(_, request)| request)),
        }
    }
}

/// Another site can point its own name at this machine, which shows in `Host`; or it can open a
/// WebSocket from the user's browser, which shows in `Origin`.
fn is_ours(request: &Request, address: SocketAddr) -> bool {
    let all =
        |name| Vec::from_iter(request.headers().get_all(name).iter().map(HeaderValue::as_bytes));
    let names = [address.to_string(), format!("localhost:{}", address.port())];
    // Browsers leave out the usual port.
    let names = names.each_ref().map(|name| name.strip_suffix(":80").unwrap_or(name));
    let Some(host) = names.into_iter().find(|name| all(HOST) == [name.as_bytes()]) else {
        return false;
    };
    match all(ORIGIN)[..] {
        [] => request.uri().path() != SOCKET_PATH,
        [origin] => origin == format!("http://{host}").as_bytes(),
        _ => false,
    }
}

fn send(output: &mut dyn Write, response: &Response<()>, body: &str) -> io::Result<()> {
    let mut bytes = Vec::new();
    write_response(&mut bytes, response).map_err(io::Error::other)?;
    bytes.extend_from_slice(body.as_bytes());
    output.write_all(&bytes)
}
