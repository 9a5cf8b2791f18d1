//! Places in a file's text.

use std::ops::Range;

use super::{Document, container::Container};
use crate::{
    NodeSpan,
    json::{Json, span_in, splice::Splice},
};

impl Document {
    /// The whole file, if it is one of text.
    pub fn text(&self) -> Option<&str> {
        let is_text = !self.container.is_binary() && !self.is_blank;
        is_text.then(|| str::from_utf8(&self.container.bytes).ok())?
    }

    pub fn spans(&self) -> Vec<NodeSpan> {
        let Some(text) = self.text() else { return Vec::new() };
        let span = |json: &Json<'_>| span_in(text.as_bytes(), json.text());
        let mut root = self.json();
        let spans = root.each("nodes").map(Json::take).map(|mut node| NodeSpan {
            whole: span(&node).unwrap_or_default(),
            name: node
                .get("name")
                .filter(|name| name.as_str().is_some())
                .and_then(|name| span(name)),
        });
        spans.collect()
    }

    /// Splices of the JSON as the smallest replacements in the whole file.
    pub fn text_edits(&self, splices: &[Splice]) -> Vec<(Range<usize>, String)> {
        let (json, start) =
            (self.container.text().unwrap_or_default(), self.container.text_start());
        let narrow = splices.iter().flat_map(|splice| splice.narrowed(json));
        narrow
            .map(|Splice { range, text }| (start + range.start..start + range.end, text))
            .collect()
    }
}

impl Container {
    /// Where in the file the value at a JSON pointer starts, or else the nearest one round it.
    pub fn offset_of(&self, pointer: &str) -> Option<usize> {
        let mut json = Json::parsed(self.text().ok()?.trim_start());
        let mut text = span_in(&self.bytes, json.text())?;
        for part in pointer.strip_prefix('/')?.split('/') {
            let inner = match part.parse() {
                Ok(index) if !json.is_object() => json.at(index),
                _ => json.get(part),
            };
            let Some(inner) = inner.map(Json::take) else { break };
            text = span_in(&self.bytes, inner.text())?;
            json = inner;
        }
        Some(text.start)
    }
}
