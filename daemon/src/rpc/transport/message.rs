//! The envelopes of JSON-RPC 2.0.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::frame::Frame;
use crate::rpc::failure::{Code, Failure};

/// Names a request, or a report of progress.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected an integer or a string")]
#[schemars(inline)]
pub enum Id {
    Number(i64),
    Text(String),
}

/// What a client sent. Parameters stay text until their type is known.
pub enum Incoming {
    Request(Request),
    /// To a request of ours. It has no result if it is an error.
    Answer {
        id: Option<Id>,
        result: Option<Box<RawValue>>,
    },
}

pub struct Request {
    /// A notification has none.
    pub id: Option<Id>,
    pub method: String,
    /// `null` counts as none.
    pub params: Option<Box<RawValue>>,
}

impl Request {
    /// The part of the parameters that `T` describes, if they have it.
    pub fn peek<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.as_ref()?.get()).ok()
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    id: Option<Id>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    params: Option<Box<RawValue>>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<Box<RawValue>>,
    error: Option<serde::de::IgnoredAny>,
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

impl Incoming {
    /// On failure, gives the reply that the client is owed.
    pub fn parse(body: &[u8]) -> Result<Self, Frame> {
        let invalid = |id, why: &str| refusal(id, &Failure::new(Code::InvalidRequest, why));
        let envelope: Envelope = match serde_json::from_slice(body) {
            Err(error) if !error.is_data() => {
                return Err(refusal(None, &Failure::new(Code::ParseError, error)));
            }
            _ if body.trim_ascii_start().starts_with(b"[") => {
                return Err(invalid(None, "LSP has no batches; send each request by itself"));
            }
            Err(error) => return Err(invalid(None, &error.to_string())),
            Ok(envelope) => envelope,
        };
        let Envelope { jsonrpc, id, method, params, result, error } = envelope;
        if jsonrpc.is_none_or(|version| version.get() != "\"2.0\"") {
            return Err(invalid(id.as_ref(), "jsonrpc must be \"2.0\""));
        }
        match method.map(|method| serde_json::from_str(method.get())) {
            Some(Ok(method)) => Ok(Self::Request(Request { id, method, params })),
            None if result.is_some() || error.is_some() => Ok(Self::Answer { id, result }),
            _ => Err(invalid(id.as_ref(), "method must be a string")),
        }
    }
}

#[derive(Serialize)]
struct Outgoing<'a, T> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Option<&'a Id>>,
    #[serde(flatten)]
    content: Content<'a, T>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a, T> {
    Request { method: &'a str, params: T },
    Result { result: T },
    Error { error: T },
}

fn encode<T: Serialize>(id: Option<Option<&Id>>, content: Content<T>) -> serde_json::Result<Frame> {
    Frame::of(&Outgoing { jsonrpc: "2.0", id, content })
}

/// A request, or without an id a notification. `None` if the parameters have no JSON form.
pub fn request(id: Option<&Id>, method: &str, params: impl Serialize) -> Option<Frame> {
    encode(id.map(Some), Content::Request { method, params }).ok()
}

pub fn answer(id: &Id, result: impl Serialize) -> Frame {
    encode(Some(Some(id)), Content::Result { result })
        .unwrap_or_else(|error| refusal(Some(id), &Failure::new(Code::Internal, error)))
}

pub fn refusal(id: Option<&Id>, error: &Failure) -> Frame {
    encode(Some(id), Content::Error { error }).expect("a failure is made of JSON values")
}
