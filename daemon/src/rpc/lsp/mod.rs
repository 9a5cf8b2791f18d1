//! Plain LSP on text levels, for any text editor.

mod actions;
mod analysis;
mod diagnostics;
mod documents;
mod notice;
mod outline;
mod service;
mod text;

pub use documents::OpenDocuments;
use service::types;
pub use service::{Phase, Service};
