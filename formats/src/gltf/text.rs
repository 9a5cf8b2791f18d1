//! Places in a file's text.

use std::ops::Range;

use super::{Document, container::Container};
use crate::{
    NodeSpan,
    json::{Json, Span, span_in, splice::Splice},
};

impl Document {
    /// The whole file, if it is one of text.
    pub fn text(&self) -> Option<&str> {
        let is_text = !self.container.is_binary() && !self.is_blank;
        is_text.then(|| str::from_utf8(&self.container.bytes).ok())?
    }

    pub fn spans(&self) -> Vec<NodeSpan> {
        let start = self.container.text_start();
        let in_file = |span: Span| start + span.range().start..start + span.range().end;
        let is_string = |span: &Span| span.within(self.container.text()).starts_with('"');
        let spans = self.nodes.iter().map(|node| NodeSpan {
            whole: in_file(node.whole),
            name: Some(node.name).filter(is_string).map(in_file),
        });
        self.text().map_or_else(Vec::new, |_| spans.collect())
    }

    /// Splices of the JSON as the smallest replacements in the whole file.
    pub fn text_edits(&self, splices: &[Splice]) -> Vec<(Range<usize>, String)> {
        let (json, start) = (self.container.text(), self.container.text_start());
        let adjoining = splices.chunk_by(|a, b| a.range.end == b.range.start);
        let narrow = adjoining.flat_map(|run| {
            let range = run[0].range.start..run[run.len() - 1].range.end;
            Splice { range, text: run.iter().map(|splice| splice.text.as_str()).collect() }
                .narrowed(json)
        });
        narrow
            .map(|Splice { range, text }| (start + range.start..start + range.end, text))
            .collect()
    }
}

impl Container {
    /// Where in the file the value at a JSON pointer starts, or else the nearest one round it.
    pub fn offset_of(&self, pointer: &str) -> Option<usize> {
        let mut json = Json::parsed(self.text().trim_start());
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
