//! Finds where words and values end.

use memchr::{memchr, memchr2};

pub type Problem = &'static str;

/// Brackets within a value.
const DEEPEST: usize = 128;
/// A line that begins so is taken for a heading, even within a bracket that was left open.
const HEADINGS: [&str; 6] =
    ["[node ", "[sub_resource ", "[ext_resource ", "[connection ", "[editable ", "[resource]"];

pub struct Scanner<'a> {
    pub text: &'a str,
    /// Always at a character boundary between calls.
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().starts_with(word.as_bytes());
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    /// `belongs` must treat all bytes past ASCII alike.
    #[inline]
    fn take(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    #[inline]
    pub fn word(&mut self) -> &'a str {
        self.take(|byte| byte.is_ascii_alphanumeric() || b"_.+-#".contains(&byte))
    }

    #[inline]
    pub fn skip_blanks(&mut self) {
        self.take(|byte| byte == b' ' || byte == b'\t');
    }

    /// Passes space and comments, and says whether anything is left.
    #[inline]
    pub fn skip_space(&mut self) -> bool {
        loop {
            self.take(|byte| byte <= b' ');
            if self.peek() != Some(b';') {
                return self.peek().is_some();
            }
            self.take(|byte| byte != b'\n');
        }
    }

    /// Passes the rest of a line that has been read, and gives the place of its break.
    #[inline]
    pub fn end_line(&mut self) -> Result<usize, Problem> {
        self.skip_blanks();
        if self.peek() == Some(b';') {
            self.take(|byte| byte != b'\n' && byte != b'\r');
        }
        match self.peek() {
            None | Some(b'\r' | b'\n') => Ok(self.at),
            _ => Err("something follows the value; a quote or a bracket may be missing"),
        }
    }

    /// Goes to the first heading after the line of `start`.
    pub fn recover(&mut self, start: usize) {
        self.at = start;
        while let Some(next) = memchr(b'\n', self.rest()) {
            self.at += next + 1;
            if self.is_at_heading() {
                return;
            }
        }
        self.at = self.text.len();
    }

    fn is_at_heading(&self) -> bool {
        HEADINGS.iter().any(|heading| self.rest().starts_with(heading.as_bytes()))
    }

    /// The key of a property, and then its `=`.
    #[inline]
    pub fn key(&mut self) -> Result<&'a str, Problem> {
        let start = self.at;
        if self.peek() == Some(b'"') {
            self.string()?;
        } else {
            self.take(|byte| byte != b'=' && byte != b'\n');
        }
        let key = self.text[start..self.at].trim_ascii_end();
        self.skip_blanks();
        if self.eat("=") { Ok(key) } else { Err("the line is neither a heading nor key = value") }
    }

    /// From an opening quote to just after the closing one.
    #[inline]
    pub fn string(&mut self) -> Result<(), Problem> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at + 1);
        while let Some(next) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
            at += next + 1;
            if bytes[at - 1] == b'"' {
                self.at = at;
                return Ok(());
            }
            at += 1;
        }
        Err("a string has no closing quote")
    }

    pub fn value(&mut self) -> Result<&'a str, Problem> {
        self.skip_space();
        let start = self.at;
        if self.rest().starts_with(b"&\"") || self.rest().starts_with(b"^\"") {
            self.at += 1;
        }
        match self.peek() {
            Some(b'"') => self.string()?,
            Some(b'[' | b'{') if !self.is_at_heading() => self.brackets()?,
            _ => self.named()?,
        }
        Ok(&self.text[start..self.at])
    }

    /// A number, a constant, or a type with its arguments.
    fn named(&mut self) -> Result<(), Problem> {
        let word = self.word();
        if matches!(word, "Array" | "Dictionary") && self.peek() == Some(b'[') {
            self.brackets()?;
        }
        let end = self.at;
        self.skip_blanks();
        if self.peek() == Some(b'(') && !word.is_empty() {
            return self.brackets();
        }
        self.at = end;
        let is_known = matches!(word, "true" | "false" | "null" | "nil" | "inf_neg")
            || word.starts_with('#')
            || word.parse::<f64>().is_ok();
        if is_known { Ok(()) } else { Err("a value is missing, or is none that Godot knows") }
    }

    fn brackets(&mut self) -> Result<(), Problem> {
        const UNCLOSED: Problem = "a bracket is not closed";
        let mut open = smallvec::SmallVec::<[u8; 16]>::new();
        loop {
            self.skip_plain();
            let byte = self.peek().ok_or(UNCLOSED)?;
            match byte {
                b'"' => self.string()?,
                b';' => _ = self.take(|byte| byte != b'\n'),
                _ => self.at += 1,
            }
            match byte {
                b'(' | b'[' | b'{' if open.len() == DEEPEST => {
                    return Err("a value is nested more than 128 deep");
                }
                b'(' => open.push(b')'),
                b'[' => open.push(b']'),
                b'{' => open.push(b'}'),
                b')' | b']' | b'}' if open.pop() != Some(byte) => return Err(UNCLOSED),
                b'\n' if self.is_at_heading() => return Err(UNCLOSED),
                _ if open.is_empty() => return Ok(()),
                _ => {}
            }
        }
    }

    /// Goes to the next quote, bracket, comment or line break.
    #[inline]
    fn skip_plain(&mut self) {
        // Most of a scene is lists of numbers, and this test of a whole chunk is vectorised.
        let is_numeric = |byte: u8| (b','..=b'9').contains(&byte) | (byte == b' ') | (byte == b'e');
        let is_plain = |byte: &u8| {
            !matches!(byte, b'"' | b';' | b'\n' | b'(' | b')' | b'[' | b']' | b'{' | b'}')
        };
        let chunks = self.rest().as_chunks::<16>().0.iter();
        let numeric =
            chunks.take_while(|chunk| chunk.iter().fold(true, |all, &it| all & is_numeric(it)));
        self.at += 16 * numeric.count();
        self.at += self.rest().iter().take_while(|byte| is_plain(byte)).count();
    }
}
