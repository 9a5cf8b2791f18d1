//! Reads through a large document once, with its long arrays on every core.

use lexical_parse_float::{FromLexicalWithOptions, Options, format::JSON, options};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::unquote;

const NUMBERS: Options = options::JSON;
/// The text that one job reads.
const CHUNK: usize = 1 << 17;
/// Where an array ends is not known beforehand, so it is read in waves of at most this many jobs for
/// each thread.
const MOST_JOBS: usize = 8;

/// A place in JSON text. Every method gives `None` on an error, and leaves it to the caller to word.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

/// Consecutive elements of an array.
struct Run<'a, T> {
    elements: Vec<T>,
    /// At the next element, or past the array.
    end: Cursor<'a>,
    is_last: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn skip_space(&mut self) {
        while matches!(self.rest().first(), Some(b' ' | b'\t' | b'\r' | b'\n')) {
            self.at += 1;
        }
    }

    #[inline]
    fn eat(&mut self, mark: u8) -> bool {
        if self.rest().first() != Some(&mark) {
            self.skip_space();
        }
        let is_next = self.rest().first() == Some(&mark);
        self.at += usize::from(is_next);
        is_next
    }

    /// The text that has been read since the cursor was at `start`.
    #[inline]
    pub fn since(&self, start: Self) -> &'a str {
        &self.text[start.at..self.at]
    }

    pub fn is_at_end(&mut self) -> bool {
        self.skip_space();
        self.at == self.text.len()
    }

    pub fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    /// The text of the next value.
    #[inline]
    pub fn raw(&mut self) -> Option<&'a str> {
        self.skip_space();
        self.plain_string()
            .or_else(|| self.plain_index())
            .or_else(|| self.value().map(RawValue::get))
    }

    /// A string without escapes. These and indices are most of a level, and take half of serde's time.
    #[inline]
    fn plain_string(&mut self) -> Option<&'a str> {
        let inner = self.rest().strip_prefix(b"\"")?;
        let end = inner.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
        (inner[end] == b'"').then(|| self.take(end + 2))
    }

    #[inline]
    fn plain_index(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let end = rest.iter().position(|byte| !byte.is_ascii_digit())?;
        (end > 0 && rest[0] != b'0' && !b".eE".contains(&rest[end])).then(|| self.take(end))
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    /// Fills `numbers` from an array of as many. For `null` it gives false.
    #[inline]
    pub fn numbers<const N: usize>(&mut self, numbers: &mut [f64; N]) -> Option<bool> {
        if !self.eat(b'[') {
            return self.value().map(|()| false);
        }
        for (at, number) in numbers.iter_mut().enumerate() {
            self.skip_space();
            let (value, length) =
                f64::from_lexical_partial_with_options::<JSON>(self.rest(), &NUMBERS).ok()?;
            (*number, self.at) = (value, self.at + length);
            (length > 0 && value.is_finite() && self.eat(if at + 1 < N { b',' } else { b']' }))
                .then_some(())?;
        }
        Some(true)
    }

    /// Reads an array, with `read` reading each element.
    #[inline]
    pub fn array(&mut self, mut read: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.sequence([b'[', b']'], &mut read)
    }

    /// Reads an object and gives its text. `read` is told each key and its spelling, and reads the value.
    #[inline]
    pub fn object(
        &mut self,
        mut read: impl FnMut(&str, &'a str, &mut Self) -> Option<()>,
    ) -> Option<&'a str> {
        self.skip_space();
        let start = *self;
        self.sequence([b'{', b'}'], |cursor| {
            cursor.skip_space();
            let (spelling, key) = match cursor.plain_string() {
                Some(plain) => (plain, plain[1..plain.len() - 1].into()),
                None => cursor.raw().and_then(|spelling| Some((spelling, unquote(spelling)?)))?,
            };
            cursor.eat(b':').then_some(())?;
            cursor.skip_space();
            read(&key, spelling, cursor)
        })?;
        Some(self.since(start))
    }

    #[inline]
    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        mut read: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.eat(open).then_some(())?;
        let mut has_more = !self.eat(close);
        while has_more {
            read(self)?;
            has_more = self.eat(b',');
            (has_more || self.eat(close)).then_some(())?;
        }
        Some(())
    }

    /// Reads an array of objects, with `read` reading one.
    ///
    /// Each job guesses where an element starts. Its work counts only if the job before ended there.
    pub fn elements<T: Send>(
        &mut self,
        read: impl Fn(&mut Self) -> Option<T> + Sync,
    ) -> Option<Vec<T>> {
        self.eat(b'[').then_some(())?;
        let (mut is_done, mut jobs) = (self.eat(b']'), 1);
        let (mut all, mut read_runs) = (Vec::new(), Vec::<Vec<T>>::new());
        while !is_done {
            let (wave, mut starts) = (self.at, vec![*self]);
            while let Some(next) = starts
                .last()
                .filter(|_| starts.len() < jobs)
                .and_then(|last| self.guess(last.at + CHUNK))
            {
                starts.push(next);
            }
            let runs = starts.par_iter().enumerate().with_max_len(1).map(|(job, start)| {
                start.run(starts.get(job + 1).map_or(start.at + CHUNK, |next| next.at), &read)
            });
            let gather = || read_runs.drain(..).for_each(|mut run| all.append(&mut run));
            let ((), runs): (_, Vec<_>) = rayon::join(gather, || runs.collect());
            for (start, run) in starts.iter().zip(runs) {
                if is_done || start.at != self.at {
                    // Where guesses fail, little is staked on them.
                    jobs = 2;
                    break;
                }
                let run = run?;
                read_runs.push(run.elements);
                (*self, is_done) = (run.end, run.is_last);
            }
            if jobs == 1 && !is_done {
                // Growing would copy the elements, and what is reserved but not used is never touched.
                let (rest, first) =
                    (self.rest().len(), read_runs.iter().map(Vec::len).sum::<usize>());
                let _ = all.try_reserve(
                    (first * rest.div_ceil(self.at - wave) * 9 / 8).min(2 * rest / size_of::<T>()),
                );
            }
            jobs = (jobs * 2).min(MOST_JOBS * rayon::current_num_threads());
        }
        read_runs.into_iter().for_each(|mut run| all.append(&mut run));
        Some(all)
    }

    /// The first place from `from` on that looks like the start of an element, as this one is. An
    /// object inside an element seldom begins with the same key.
    fn guess(self, from: usize) -> Option<Self> {
        let bytes = self.text.as_bytes();
        let opening = &bytes[self.at..];
        let opening =
            &opening[..opening.iter().take(64).position(|&byte| byte == b':').unwrap_or(1)];
        let ahead = bytes.get(from..bytes.len().min(from + CHUNK))?;
        let mut starts = memchr::memchr_iter(b'{', ahead).map(|at| from + at);
        let at = starts.find(|&at| {
            bytes[at..].starts_with(opening) && bytes[..at].trim_ascii_end().ends_with(b",")
        })?;
        Some(Self { at, ..self })
    }

    /// The elements from here that start before `limit`; at least one.
    fn run<T>(mut self, limit: usize, read: impl Fn(&mut Self) -> Option<T>) -> Option<Run<'a, T>> {
        let mut elements = Vec::with_capacity(CHUNK / 128);
        loop {
            elements.push(read(&mut self)?);
            let is_last = self.eat(b']');
            if !is_last {
                self.eat(b',').then_some(())?;
                self.skip_space();
            }
            if is_last || self.at >= limit {
                return Some(Run { elements, end: self, is_last });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn guesses_inside_elements_and_strings_change_nothing() {
        let element = |at: usize| match at % 3 {
            0 => json!({"a": at, "inner": [{"a": 1}, {"a": 2}, {"a": 3}]}),
            1 => json!({"b": "},{\"a\":1},{".repeat(at % 7)}),
            _ => json!({"a": "x".repeat(if at == 5000 { 3 * CHUNK } else { at % 50 })}),
        };
        let array = Vec::from_iter((0..30_000).map(element));
        let document = json!({"first": array, "second": array});
        for text in [document.to_string(), format!("{document:#}")] {
            let members = Cursor::new(&text).object(|_, _, cursor| {
                (cursor.elements(Cursor::value::<Value>)? == array).then_some(())
            });
            assert_eq!(members, Some(text.as_str()));
        }
    }

    #[test]
    fn numbers_and_plain_values_are_taken_exactly_when_serde_takes_them() {
        let values = [
            "0",
            "-0",
            "12",
            "-1.5",
            "1e3",
            "1.0E-2",
            "1e+2",
            "0.30000001192092896",
            "123456789012345678901234567890",
            "1e999",
            "01",
            "-01",
            "+1",
            ".5",
            "1.",
            "1.e3",
            "1e",
            "-",
            "NaN",
            "inf",
            "-Infinity",
            "1_0",
            "0x1",
            "",
            "null",
            "\"a\"",
            "\"a\\\"\"",
            "\"\t\"",
            "\"\\q\"",
        ];
        for text in values.map(|value| format!("[ {value} ]")) {
            let mut number = [0.0];
            let ours = Cursor::new(&text).numbers(&mut number).map(|_| number);
            assert_eq!(ours, serde_json::from_str(&text).ok(), "{text}");
            let mut raws = Vec::new();
            let ours = Cursor::new(&text)
                .array(|cursor| cursor.raw().map(|raw| raws.push(raw)))
                .map(|()| raws);
            let theirs = serde_json::from_str::<Vec<&RawValue>>(&text).ok();
            assert_eq!(
                ours,
                theirs.map(|all| all.into_iter().map(RawValue::get).collect()),
                "{text}"
            );
        }
    }

    #[test]
    fn bad_punctuation_is_refused() {
        for text in ["[{},]", "[{} {}]", "[,{}]", "[{}", "{}"] {
            assert!(Cursor::new(text).elements(Cursor::value::<Value>).is_none(), "{text}");
        }
        for text in [r#"{"a":1,}"#, r#"{"a" 1}"#, r#"{"a":1 "b":2}"#, r#"{"a":1"#] {
            let members = Cursor::new(text).object(|_, _, cursor| cursor.raw().map(drop));
            assert!(members.is_none(), "{text}");
        }
    }
}
