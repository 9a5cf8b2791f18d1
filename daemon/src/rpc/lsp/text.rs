//! A document's text, with positions as LSP counts them: UTF-16 units, and three kinds of line end.

use ropey::Rope;

use super::types::{Position, Range, TextDocumentContentChangeEvent};

#[derive(Clone)]
pub struct Text(Rope);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn to_shared(&self) -> std::sync::Arc<str> {
        String::from(&self.0).into()
    }

    pub fn apply(&mut self, change: &TextDocumentContentChangeEvent) {
        let Some(range) = change.range else { return *self = Self::new(&change.text) };
        let (start, end) = (self.char_at(range.start), self.char_at(range.end));
        self.0.remove(start.min(end)..start.max(end));
        self.0.insert(start.min(end), &change.text);
    }

    /// The byte at a position. One that is past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        self.0.char_to_byte(self.char_at(position))
    }

    pub fn range(&self, bytes: &std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn position(&self, offset: usize) -> Position {
        let char = self.0.byte_to_char(offset.min(self.0.len_bytes()));
        let line = self.0.char_to_line(char);
        let units = |char| self.0.char_to_utf16_cu(char);
        Position::new(line as u32, (units(char) - units(self.0.line_to_char(line))) as u32)
    }

    fn char_at(&self, position: Position) -> usize {
        let Some(line) = self.0.get_line(position.line as usize) else { return self.0.len_chars() };
        let backwards = line.chars_at(line.len_chars()).reversed();
        let line_end = backwards.take_while(|char| matches!(char, '\r' | '\n')).count();
        let unit = (position.character as usize).min(line.len_utf16_cu() - line_end);
        self.0.line_to_char(position.line as usize) + line.utf16_cu_to_char(unit)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn positions_out_of_range_mean_the_nearest_end() {
        let text = Text::new("a🌲\r\nb");
        let offsets = [(0, 2), (0, 99), (1, 99), (9, 0)]
            .map(|(line, character)| text.offset(Position::new(line, character)));
        assert_eq!(offsets, [1, 5, 8, 8]);
    }

    proptest! {
        #[test]
        fn positions_agree_with_counting(
            pieces in prop::collection::vec(
                prop::sample::select(&["a", "é", "松", "🌲", "\u{feff}", "\u{2028}", "\n", "\r\n", "a\ra"][..]),
                0..900,
            ),
        ) {
            let text = Text::new(&pieces.concat());
            let (mut offset, mut position) = (0, Position::default());
            for piece in pieces {
                prop_assert_eq!((text.position(offset), text.offset(position)), (position, offset));
                offset += piece.len();
                position = match piece {
                    "\n" | "\r\n" => Position::new(position.line + 1, 0),
                    "a\ra" => Position::new(position.line + 1, 1),
                    _ => Position::new(position.line, position.character + piece.encode_utf16().count() as u32),
                };
            }
        }
    }
}
