//! Errors as clients see them.

use std::fmt::Display;

use levelwright_formats::{ReadError, WriteError};
use serde::Serialize;
use serde_json::{Value, json};

use crate::ops;

macro_rules! codes {
    ($($name:ident = $number:literal, $meaning:literal;)*) => {
        /// The negative ones are those of JSON-RPC and LSP.
        #[derive(Clone, Copy, Debug)]
        pub enum Code {
            $($name = $number,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

codes! {
    ParseError = -32700, "The body is not JSON.";
    InvalidRequest = -32600, "The frame or the envelope is wrong, or the server has shut down.";
    MethodNotFound = -32601, "There is no such method.";
    InvalidParams = -32602, "A parameter is missing, misspelt or senseless.";
    Internal = -32603, "A bug in the server stopped this request.";
    NotInitialized = -32002, "initialize must come first.";
    Cancelled = -32800, "The request was cancelled, and changed nothing.";
    ContentModified = -32801, "The document has changed since the fix was offered.";
    Failed = -32803, "The system or the editor refused.";
    Unauthorized = 1, "The token is missing or wrong.";
    Forbidden = 2, "A path leads outside the folders that the client was given.";
    UnknownWorld = 3, "No world with this id is open.";
    Stale = 4, "The world is not at the revision given; data.revision is the present one.";
    Conflict = 5, "The file has changed on disk, or is open in a text editor.";
    Unsaved = 6, "Closing would lose edits.";
    Unreadable = 7, "A level, its configuration or a file of data cannot be read.";
    Refused = 8, "The world or its file cannot take this change.";
    TooLarge = 9, "A limit has been reached.";
}

/// JSON-RPC's error object.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Failure {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code: code as i64, message: message.to_string(), data: None }
    }

    pub fn panic() -> Self {
        Self::new(
            Code::Internal,
            "a bug stopped this request; the server's standard error says where",
        )
    }
}

impl From<ops::Error> for Failure {
    fn from(error: ops::Error) -> Self {
        use ops::Error::*;
        let code = match error {
            InEdit(index, cause) => {
                let Self { code, message, .. } = (*cause).into();
                return Self {
                    code,
                    message: format!("edit {index}: {message}"),
                    data: Some(json!({"edit": index})),
                };
            }
            Stale { current, .. } => {
                return Self {
                    data: Some(json!({"revision": current})),
                    ..Self::new(Code::Stale, &error)
                };
            }
            Cancelled(_) => Code::Cancelled,
            Forbidden(_) | Read(ReadError::Outside { .. }) | Write(WriteError::Outside(_)) => {
                Code::Forbidden
            }
            Read(_) | Data(..) | Config { .. } | NothingRead { .. } => Code::Unreadable,
            Write(WriteError::ChangedOnDisk(_)) => Code::Conflict,
            Write(WriteError::Io { .. }) => Code::Failed,
            Glob(_) | NoMatch { .. } | Invalid(_) => Code::InvalidParams,
            TooLarge => Code::TooLarge,
            Render(ref cause) => super::methods::render::code_of(cause),
            _ => Code::Refused,
        };
        Self::new(code, error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::new(Code::Failed, error)
    }
}
