//! The page's files, which are in the binary.

macro_rules! embedded {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &embedded! {
    "brushes.js" "connection.js" "controls.css" "controls.js" "dom.js" "filters.js" "findings.js"
    "gate.js" "header.js" "icons.js" "index.html" "inspector.js" "keys.js" "level.js" "logo.svg"
    "look.js" "main.js" "merge.js" "navigation.js" "notices.js" "panels.css" "passes.js"
    "picture.js" "pins.js" "protocol.js" "repairs.js" "rows.js" "signal.js" "stage.css" "status.js"
    "stroke.js" "timeline.js"
};

/// The media type and the text of the file at a request's path.
pub fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let kind = match name.rsplit('.').next()? {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}

/// A page that leads on to `link`, which holds nothing that HTML would have to escape.
pub fn redirect(link: &str) -> String {
    format!(
        "<!doctype html><meta charset=utf-8><title>Levelwright</title>\
         <meta http-equiv=refresh content=\"0;url={link}\"><a href=\"{link}\">Open the viewer</a>"
    )
}
