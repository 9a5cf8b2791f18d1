//! `levelwright view`: a page that the binary serves, and that is a client of [`rpc`](crate::rpc).
//!
//! Invariant: the token is never on a command line, in a request's address, or in output that may be
//! kept. The browser gets it from a private file, in the part of an address that is not sent.

mod http;
mod page;

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use serde_json::json;

use crate::{
    ops::{Options, identity},
    rpc::{Entrance, Hosted, Loopback, ServeError},
};

/// What to view.
#[derive(Debug, clap::Args)]
pub struct ViewOptions {
    /// Several files are opened together, as sub-levels of one world
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<PathBuf>,
    /// The loopback address or the port to serve the page on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: Loopback,
    /// Only say where the page is, and start no browser
    #[arg(long)]
    no_open: bool,
    /// A folder of art for tile terrain, as for render
    #[arg(long, value_name = "FOLDER")]
    tileset: Option<PathBuf>,
    /// How to say where the page is
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
    #[command(flatten)]
    options: Options,
}

/// Serves the page until the process is told to stop.
pub fn run(options: &ViewOptions) -> Result<bool, ServeError> {
    let ViewOptions { levels, tileset, .. } = options;
    if let Some(folder) = tileset.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(ServeError::Root(folder.clone()));
    }
    let files = Vec::from_iter(levels.iter().map(|level| identity(level)));
    let folders = files.iter().filter_map(|file| file.parent()).filter(|folder| folder.is_dir());
    let roots = Vec::from_iter(folders.map(PathBuf::from));
    let hosted = Hosted::open(levels, &options.options, &roots, tileset.clone())?;

    let mut entrance = Entrance::new(options.listen, None)?;
    let (address, token_file) = (entrance.address, entrance.token.file.clone());
    let link = format!("http://{address}/#{}", entrance.token.text);
    let launcher =
        entrance.token.copy(".html", &page::redirect(&link)).map_err(ServeError::Token)?;
    let announce = || {
        if options.format == "json" {
            let [token_file, launcher] = [&token_file, &launcher].map(|it| it.to_string_lossy());
            let greeting =
                json!({"address": address, "tokenFile": token_file, "launcher": launcher});
            writeln!(io::stdout(), "{greeting}")?;
        } else {
            let way = match io::stdout().is_terminal() {
                true => link,
                false => format!("http://{address}/\nOpen {} to be let in.", launcher.display()),
            };
            writeln!(io::stdout(), "The viewer is at {way}\nPress Ctrl+C to stop it.")?;
        }
        if !options.no_open {
            // Some browsers do not return until they are closed.
            std::thread::Builder::new().spawn(move || open_browser(&launcher))?;
        }
        Ok(())
    };
    let reception = Box::new(move |input: &mut dyn io::BufRead, output: &mut dyn Write| {
        http::receive(address, input, output)
    });
    match hosted.serve(entrance, reception, announce)? {}
}

fn open_browser(launcher: &Path) {
    if let Err(error) = webbrowser::open(&launcher.to_string_lossy()) {
        _ = writeln!(
            io::stderr(),
            "warning: no browser could be started ({error}); open {} in one",
            launcher.display()
        );
    }
}
