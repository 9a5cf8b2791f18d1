//! The documents that one client has open, kept on a thread of their own.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::{
    analysis::{Analysis, Source},
    diagnostics,
    notice::Notice,
    text::Text,
    types::{
        Diagnostic, DidChangeTextDocumentParams, PublishDiagnosticsParams, TextDocumentItem, Url,
    },
};
use crate::{
    ops::{self, Access, Progress, identity},
    rpc::{
        Server,
        failure::Failure,
        meter::Meter,
        peer::Peer,
        watch::{Watch, planned_files},
        workers::{Queue, State, apart},
    },
};

/// The files that any client has open as text, and that therefore must not be written.
#[derive(Default)]
pub struct OpenDocuments(Mutex<HashMap<(i64, Url), PathBuf>>);

impl OpenDocuments {
    pub fn contains(&self, path: &Path) -> bool {
        let path = identity(path);
        self.0.lock().values().any(|open| *open == path)
    }
}

/// The way to a client's [`Documents`].
#[derive(Clone)]
pub struct Desk {
    server: Arc<Server>,
    client: i64,
    queue: Queue<Documents>,
    changes_waiting: Arc<AtomicUsize>,
}

pub struct Documents {
    pub shows_progress: bool,
    pub server: Arc<Server>,
    peer: Arc<Peer>,
    changes_waiting: Arc<AtomicUsize>,
    open: BTreeMap<Url, Document>,
}

struct Document {
    path: PathBuf,
    version: i32,
    text: Text,
    /// The identities of the levels that it was last read with, itself included.
    read_with: Vec<PathBuf>,
    /// The files that it needed when it could last be read.
    dependencies: Vec<PathBuf>,
    /// Whether `analysis` and the published diagnostics are of the present text and files.
    is_current: bool,
    /// None if the text could not be read.
    analysis: Option<Analysis>,
    watch: Watch,
}

impl State for Documents {}

impl Desk {
    pub fn new(server: &Arc<Server>, peer: &Arc<Peer>) -> io::Result<Self> {
        let ((queue, jobs), changes_waiting) = (Queue::new(), Arc::<AtomicUsize>::default());
        let documents = Documents {
            shows_progress: false,
            server: server.clone(),
            peer: peer.clone(),
            changes_waiting: changes_waiting.clone(),
            open: BTreeMap::new(),
        };
        jobs.start("documents", [documents])?;
        Ok(Self { server: server.clone(), client: peer.number, queue, changes_waiting })
    }

    pub fn push(&self, job: impl FnOnce(&mut Documents) + Send + 'static) {
        self.queue.push(job);
    }

    /// Makes a change, and checks what it touched unless another change is already waiting.
    pub fn change(&self, job: impl FnOnce(&mut Documents) + Send + 'static) {
        self.changes_waiting.fetch_add(1, Ordering::Relaxed);
        self.push(move |documents| {
            documents.changes_waiting.fetch_sub(1, Ordering::Relaxed);
            job(documents);
            documents.refresh();
        });
    }

    /// Anything but a text level on disk is left to other servers.
    pub fn open(&self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let is_level = |path: &PathBuf| {
            let end = path.extension().unwrap_or_default();
            ["gltf", "t3d", "tscn"].iter().any(|known| end.eq_ignore_ascii_case(known))
        };
        let Some(path) =
            uri.to_file_path().ok().filter(|path| uri.scheme() == "file" && is_level(path))
        else {
            return;
        };
        self.server.open_documents.0.lock().insert((self.client, uri.clone()), identity(&path));
        let (desk, watched) = (self.clone(), uri.clone());
        let watch = self.server.watcher.watch(move || {
            let uri = watched.clone();
            desk.change(move |documents| {
                documents.open.get_mut(&uri).into_iter().for_each(Document::forget)
            });
        });
        self.change(move |documents| {
            documents.forget_readers_of(&path);
            let text = Text::new(&text);
            let read_with = Vec::new();
            let document = Document {
                path,
                version,
                text,
                read_with,
                dependencies: Vec::new(),
                is_current: false,
                analysis: None,
                watch,
            };
            documents.open.insert(uri, document);
        });
    }

    pub fn close(&self, uri: Url) {
        self.server.open_documents.0.lock().remove(&(self.client, uri.clone()));
        self.drop_text(uri, Vec::new());
    }

    /// Stops serving a document whose text is no longer known.
    pub fn abandon(&self, uri: Url) {
        self.drop_text(uri, vec![diagnostics::out_of_step()]);
    }

    fn drop_text(&self, uri: Url, last_words: Vec<Diagnostic>) {
        self.change(move |documents| {
            if let Some(closed) = documents.open.remove(&uri) {
                documents.forget_readers_of(&closed.path);
                documents.publish(uri, last_words, None);
            }
        });
    }

    pub fn close_all(&self) {
        self.server.open_documents.0.lock().retain(|(client, _), _| *client != self.client);
        self.change(|documents| documents.open.clear());
    }
}

impl Document {
    fn source(&self, uri: &Url) -> Source {
        let (path, text) = (self.path.clone(), self.text.clone());
        Source { uri: uri.clone(), path, version: self.version, text }
    }

    fn forget(&mut self) {
        (self.is_current, self.analysis) = (false, None);
    }
}

impl Documents {
    pub fn edit(&mut self, params: &DidChangeTextDocumentParams) {
        let Some(document) = self.open.get_mut(&params.text_document.uri) else { return };
        params.content_changes.iter().for_each(|change| document.text.apply(change));
        document.version = params.text_document.version;
        document.forget();
        let path = document.path.clone();
        self.forget_readers_of(&path);
    }

    pub fn forget_analyses(&mut self) {
        self.open.values_mut().for_each(Document::forget);
    }

    /// Of the document as it is now, unless it is not open or cannot be read.
    pub fn analysis(&mut self, uri: &Url, meter: &Meter) -> Result<Option<&mut Analysis>, Failure> {
        self.analyse(uri, meter);
        meter.go_on()?;
        Ok(self.open.get_mut(uri).and_then(|document| document.analysis.as_mut()))
    }

    fn forget_readers_of(&mut self, path: &Path) {
        let path = identity(path);
        let readers = self.open.values_mut().filter(|document| document.read_with.contains(&path));
        readers.for_each(Document::forget);
    }

    fn refresh(&mut self) {
        let changes_waiting = self.changes_waiting.clone();
        let is_superseded = || changes_waiting.load(Ordering::Relaxed) > 0;
        let stale = self.open.iter().filter(|(_, document)| !document.is_current);
        for (uri, is_new) in
            stale.map(|(uri, it)| (uri.clone(), it.read_with.is_empty())).collect::<Vec<_>>()
        {
            if is_superseded() {
                return;
            }
            let notice = Notice::new(&self.peer, self.shows_progress, is_new, &is_superseded);
            self.analyse(&uri, &notice);
            if notice.was_cancelled()
                && let Some(document) = self.open.get(&uri).filter(|it| !it.is_current)
            {
                // An empty list would call it clean.
                self.publish(uri, vec![diagnostics::cancelled()], Some(document.version));
            }
        }
    }

    fn analyse(&mut self, uri: &Url, progress: &dyn Progress) {
        let Some(document) = self.open.get(uri).filter(|document| !document.is_current) else {
            return;
        };
        let (access, levels) = (self.access_for(&document.path), [document.path.clone()]);
        let plan = ops::plan_worlds(&levels, false, &access).map(|mut plans| plans.swap_remove(0));
        let neighbours = plan.iter().flat_map(|plan| &plan.neighbours);
        let read_with: Vec<PathBuf> =
            levels.iter().chain(neighbours).map(|path| identity(path)).collect();
        let others =
            self.open.iter().filter(|(_, it)| read_with[1..].contains(&identity(&it.path)));
        let others = others.map(|(uri, other)| other.source(uri)).collect();
        let mut watched = planned_files(&levels, plan.as_ref().ok(), &access);
        // Watched before they are read, so that no change falls in between.
        document.watch.set(watched.iter().chain(&document.dependencies).cloned());

        let source = document.source(uri);
        let outcome =
            plan.and_then(|plan| apart(|| Analysis::new(source, others, &plan, &access, progress)));
        let diagnostics = match &outcome {
            Err(ops::Error::Cancelled(_)) => return,
            Err(error) => vec![diagnostics::unreadable(error, &document.path, &document.text)],
            Ok(analysis) => analysis.diagnostics(),
        };
        self.publish(uri.clone(), diagnostics, Some(document.version));
        let Some(document) = self.open.get_mut(uri) else { return };
        let needed = match &outcome {
            Ok(analysis) => analysis.files().dependencies(),
            Err(ops::Error::NothingRead { files, .. }) => files.clone(),
            Err(_) => std::mem::take(&mut document.dependencies),
        };
        watched.extend_from_slice(&needed);
        (document.read_with, document.dependencies) = (read_with, needed);
        (document.is_current, document.analysis) = (true, outcome.ok());
        // A file that was not watched yet may have changed since it was read.
        let is_stale = |analysis: &Analysis| analysis.files().is_stale();
        if document.watch.set(watched) && document.analysis.as_ref().is_none_or(is_stale) {
            document.watch.trigger();
        }
    }

    /// A client that started the server may be trusted with the folder of a document that it opens.
    fn access_for(&self, document: &Path) -> Access {
        let mut access = self.peer.access();
        if !self.server.is_shared
            && let Some(roots) = &mut access.roots
        {
            roots.extend(
                [document, &identity(document)]
                    .iter()
                    .filter_map(|path| path.parent())
                    .map(identity),
            );
        }
        access
    }

    fn publish(&self, uri: Url, diagnostics: Vec<Diagnostic>, version: Option<i32>) {
        let params = PublishDiagnosticsParams { uri, diagnostics, version };
        self.peer.outbox.notify("textDocument/publishDiagnostics", params);
    }
}
