//! `levelwright serve`: LSP for text editors and world methods for 3D editors, a thin front on
//! [`ops`](crate::ops).
//!
//! Each piece of state has one thread that owns it and takes its jobs in arrival order: one per
//! world, and one for each client's documents. A connection's own thread only reads and routes, so
//! it is always free to hear a cancellation. Long reads work on snapshots, and
//! long changes and writes beside the world's thread.

mod connection;
mod failure;
mod feed;
mod hosted;
mod lsp;
mod meter;
mod methods;
mod peer;
mod transport;
mod views;
mod watch;
mod workers;
mod worlds;

use std::{
    io::{self, Write},
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
};

use connection::Connection;
pub(crate) use hosted::Hosted;
pub(crate) use transport::listen::{Entrance, Loopback};
use transport::{
    frame::{Frames, MOST_BODY_BYTES},
    outbox::Output,
};

/// How to serve.
#[derive(Debug, clap::Args)]
pub struct ServeOptions {
    /// Serve several clients on this loopback address, such as 127.0.0.1:0
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<Loopback>,
    /// Where to write the token that clients must give [default: a new private file]
    #[arg(long, value_name = "PATH", requires = "listen")]
    token_file: Option<PathBuf>,
    /// A folder that clients may read and write [default: the workspace, or the current folder]
    #[arg(long = "root", value_name = "FOLDER")]
    roots: Vec<PathBuf>,
    /// Serve one client on standard input and output, which is the default
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// Print the world methods as an OpenRPC document, and do not serve
    #[arg(long, exclusive = true)]
    openrpc: bool,
}

/// Why the server could not start.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// A `--root` is not a folder.
    #[error("{}: not a folder", .0.display())]
    Root(PathBuf),
    /// The address cannot be had.
    #[error("cannot listen on {address}: {cause}")]
    Listen {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The levels that the server was to hold could not be read.
    #[error("{0}")]
    Open(String),
    /// The token could not be made or stored.
    #[error("cannot write the token: {0}")]
    Token(io::Error),
    /// The system refused a thread or a stream.
    #[error("cannot serve: {0}")]
    System(#[from] io::Error),
}

/// What lives as long as the process.
#[derive(Default)]
struct Server {
    /// If there are none, the client names its own.
    roots: Vec<PathBuf>,
    /// Whether clients came through a socket, rather than having started the process.
    is_shared: bool,
    worlds: worlds::Worlds,
    views: views::Views,
    watcher: Arc<watch::Watcher>,
    open_documents: lsp::OpenDocuments,
}

impl Server {
    /// Names each world with unsaved edits on standard error, and returns whether there is one.
    fn warn_of_unsaved(&self, consequence: &str) -> bool {
        let unsaved = self.worlds.unsaved();
        for levels in &unsaved {
            _ = writeln!(io::stderr(), "warning: {levels} has unsaved edits; {consequence}");
        }
        !unsaved.is_empty()
    }
}

fn real_roots<'a>(
    roots: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Vec<PathBuf>, ServeError> {
    let real = |root: &PathBuf| {
        let real = dunce::canonicalize(root).ok().filter(|root| root.is_dir());
        real.ok_or_else(|| ServeError::Root(root.clone()))
    };
    roots.into_iter().map(real).collect()
}

/// Serves until told to stop. Returns whether the client asked for `shutdown` before it left.
pub fn serve(options: &ServeOptions) -> Result<bool, ServeError> {
    if options.openrpc {
        writeln!(io::stdout(), "{:#}", methods::openrpc::document())?;
        return Ok(true);
    }
    let is_shared = options.listen.is_some();
    let current = (is_shared && options.roots.is_empty()).then(|| PathBuf::from("."));
    let roots = real_roots(options.roots.iter().chain(&current))?;
    let server = Arc::new(Server { roots, is_shared, ..Server::default() });
    if let Some(address) = options.listen {
        let entrance = Entrance::new(address, options.token_file.as_deref())?;
        let (address, file) = (entrance.address, entrance.token.file.to_string_lossy());
        let greeting = serde_json::json!({"address": address, "tokenFile": file});
        match entrance.serve(server, None, || writeln!(io::stdout(), "{greeting}"))? {}
    }
    // Cutting off the only client would end the process, and its worlds with it.
    let writer = Box::new(io::stdout());
    let output = Output { writer, most_waiting_bytes: usize::MAX, hang_up: Box::new(|| {}) };
    let connection = Connection::open(server.clone(), output)?;
    let was_shut_down = connection.serve(Frames::new(io::stdin().lock(), MOST_BODY_BYTES));
    server.warn_of_unsaved("they end with the server");
    Ok(was_shut_down)
}
