//! The only module that knows tower-lsp, which checks LSP's lifecycle, routes its methods and
//! decodes their parameters.
//!
//! Its service is called directly. Its transport is not used: that stops at the first bad frame,
//! has no size limit, lets messages overtake each other and outlives `exit`. No handler here waits:
//! each one answers or hands its work over at once, so messages keep their order with no runtime.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
pub use tower_lsp::lsp_types as types;
use tower_lsp::{LanguageServer, LspService, jsonrpc};
use tower_service::Service as _;
use types::*;

use super::{
    actions,
    analysis::Analysis,
    documents::{Desk, Documents},
};
use crate::{
    ops::{Access, identity},
    rpc::{
        Server,
        failure::{Code, Failure},
        peer::{Call, Peer, unique_number},
        transport::message::Request,
        workers::survives,
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// Other methods' parameters are not decoded: tower-lsp refuses `shutdown` with `{}`, and bulk data
/// under a misspelt method would take ten times its size.
const WITH_PARAMS: [&str; 3] = ["initialize", "textDocument/", "workspace/"];

/// The least that a change to a document must say.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Addressed {
    text_document: TextDocumentIdentifier,
}

pub struct Service(LspService<Backend>);

struct Backend {
    server: Arc<Server>,
    peer: Arc<Peer>,
    desk: Desk,
    phase: Mutex<Phase>,
    abilities: OnceLock<Value>,
    /// The request being dispatched, until a handler takes it to answer later.
    call: Mutex<Option<Call>>,
}

impl Service {
    pub fn new(server: &Arc<Server>, peer: &Arc<Peer>) -> io::Result<Self> {
        let backend = Backend {
            server: server.clone(),
            peer: peer.clone(),
            desk: Desk::new(server, peer)?,
            phase: Mutex::new(Phase::Starting),
            abilities: OnceLock::new(),
            call: Mutex::default(),
        };
        Ok(Self(LspService::new(|_| backend).0))
    }

    pub fn phase(&self) -> Phase {
        *self.0.inner().phase.lock()
    }

    pub fn close_documents(&self) {
        self.0.inner().desk.close_all();
    }

    pub fn dispatch(&mut self, request: Request) {
        let takes_params = WITH_PARAMS.iter().any(|start| request.method.starts_with(start));
        let params = takes_params.then(|| request.peek::<Value>()).flatten();
        let token = params.as_ref().and_then(|params| params.get("workDoneToken").cloned());
        let Backend { peer, call, .. } = self.0.inner();
        *call.lock() =
            Some(peer.call_for(&request, token.and_then(|id| serde_json::from_value(id).ok())));
        let mut routed = jsonrpc::Request::build(request.method.clone());
        if let Some(params) = params {
            routed = routed.params(params);
        }
        if request.id.is_some() {
            routed = routed.id(unique_number());
        }
        let mut response = None;
        let has_survived = survives(|| response = self.0.call(routed.finish()).now_or_never());
        let Some(call) = self.0.inner().call.lock().take().filter(|_| has_survived) else { return };
        if request.method == "textDocument/didChange"
            && let Some(Addressed { text_document }) = request.peek()
        {
            // No handler took it, so our copy of the text is wrong, and fixes to it would be too.
            self.0.inner().desk.abandon(text_document.uri);
        }
        match response.and_then(Result::ok).flatten().map(|response| response.into_parts().1) {
            Some(Ok(result)) => call.answer(Ok(result)),
            Some(Err(jsonrpc::Error { code, message, data })) => {
                call.refuse(Failure { code: code.code(), message: message.into(), data });
            }
            // tower-lsp leaves an unknown `$/` request unanswered, which the specification forbids.
            None => call.refuse(Failure::new(Code::MethodNotFound, "Method not found")),
        }
    }
}

impl Backend {
    /// Has the documents' thread answer, after every change that came before. What this returns to
    /// tower-lsp is not sent.
    fn defer<T>(
        &self,
        title: &str,
        work: impl FnOnce(&mut Documents, Call) + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        if let Some(call) = self.call.lock().take() {
            call.meter.show(title);
            self.desk.push(move |documents| work(documents, call));
        }
        Ok(None)
    }

    /// Answers `null` if the document is not open or cannot be read.
    fn ask<T: serde::Serialize>(
        &self,
        title: &str,
        uri: Url,
        work: impl FnOnce(&mut Analysis, &Call) -> Result<Option<T>, Failure> + Send + 'static,
    ) -> jsonrpc::Result<Option<T>> {
        self.defer(title, move |documents, call| {
            let analysis = documents.analysis(&uri, &call.meter);
            let outcome = analysis.and_then(|found| found.map_or(Ok(None), |it| work(it, &call)));
            call.answer(outcome);
        })
    }

    fn can(&self, ability: &str) -> bool {
        self.abilities.get().and_then(|all| all.pointer(ability)).is_some_and(|said| said == true)
    }

    fn roots(&self, params: &InitializeParams) -> Vec<PathBuf> {
        if !self.server.roots.is_empty() {
            return self.server.roots.clone();
        }
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let named: Vec<&Url> = folders.collect();
        let named = if named.is_empty() { params.root_uri.iter().collect() } else { named };
        if named.is_empty() {
            return dunce::canonicalize(".").into_iter().collect();
        }
        named.iter().filter_map(|uri| uri.to_file_path().ok()).map(|path| identity(&path)).collect()
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> jsonrpc::Result<InitializeResult> {
        _ = self.peer.access.set(Access { roots: Some(self.roots(&params)) });
        *self.phase.lock() = Phase::Running;
        _ = self.abilities.set(json!(params.capabilities));
        let shows_progress = self.can("/window/workDoneProgress");
        self.desk.push(move |documents| documents.shows_progress = shows_progress);
        let progress = WorkDoneProgressOptions { work_done_progress: Some(true) };
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        };
        let capabilities = ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            document_symbol_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
                code_action_kinds: Some(actions::KINDS.into()),
                work_done_progress_options: progress,
                resolve_provider: None,
            })),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: vec![actions::COMMAND.into()],
                work_done_progress_options: progress,
            }),
            experimental: Some(json!({"worldMethods": true})),
            ..Default::default()
        };
        let (name, version) = (env!("CARGO_PKG_NAME").into(), env!("CARGO_PKG_VERSION").into());
        let server_info = Some(ServerInfo { name, version: Some(version) });
        Ok(InitializeResult { capabilities, server_info })
    }

    async fn shutdown(&self) -> jsonrpc::Result<()> {
        *self.phase.lock() = Phase::ShutDown;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.desk.open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.call.lock().take();
        self.desk.change(move |documents| documents.edit(&params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.desk.close(params.text_document.uri);
    }

    /// A client that watches files itself helps where the system reports no changes.
    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.desk.change(Documents::forget_analyses);
        self.server.worlds.look_at_disk();
    }

    async fn hover(&self, params: HoverParams) -> jsonrpc::Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } =
            params.text_document_position_params;
        self.ask("Describing", text_document.uri, move |analysis, _| analysis.hover(position))
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> jsonrpc::Result<Option<DocumentSymbolResponse>> {
        let nested = self.can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        self.ask("Listing objects", params.text_document.uri, move |analysis, _| {
            Ok(Some(analysis.symbols(nested)))
        })
    }

    async fn code_action(
        &self,
        params: CodeActionParams,
    ) -> jsonrpc::Result<Option<CodeActionResponse>> {
        self.ask("Planning fixes", params.text_document.uri, move |analysis, call| {
            analysis.actions(params.range, params.context.only.as_deref(), &call.meter).map(Some)
        })
    }

    async fn execute_command(
        &self,
        params: ExecuteCommandParams,
    ) -> jsonrpc::Result<Option<Value>> {
        self.defer("Fixing", |documents, call| actions::execute(documents, params, call))
    }
}
