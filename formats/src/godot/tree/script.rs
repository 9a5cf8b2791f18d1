//! The nodes that the text of a GDScript or C# script may name.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use hashbrown::HashMap;

use crate::{disk::has_extension, godot::project::Project};

/// Calls that look for a node from somewhere other than the script's own.
const REACHING: [&str; 6] =
    [".get_node", ".has_node", "find_child", ".GetNode", ".HasNode", "FindChild"];
const WALKING: [&str; 4] = ["get_child", "GetChild", "find_child", "FindChild"];
const WALKING_SIBLINGS: [&str; 2] = ["get_parent().get_child", "GetParent().GetChild"];
/// Scripts that extend scripts.
const DEEPEST: usize = 32;

#[derive(Clone, Default)]
pub struct Script {
    /// From its own node, each with whether the script may go through the children there.
    pub paths: BTreeSet<(String, bool)>,
    /// Of nodes that may be anywhere. A `*` stands for any text.
    pub names: BTreeSet<String>,
}

#[derive(Default)]
pub struct Scripts {
    by_path: HashMap<PathBuf, Arc<Script>>,
    /// Found when a script first extends a class that may be the project's.
    by_class: Option<HashMap<String, PathBuf>>,
}

impl Scripts {
    pub fn of_file(&mut self, project: &Project, path: &Path) -> Arc<Script> {
        self.of_file_within(project, path, 0)
    }

    /// Of a script that is built into the file at `path`.
    pub fn of_text(&mut self, project: &Project, path: &Path, code: &str) -> Arc<Script> {
        self.with_base(project, path, code, 0).into()
    }

    fn of_file_within(&mut self, project: &Project, path: &Path, depth: usize) -> Arc<Script> {
        if !self.by_path.contains_key(path) {
            let script = self.with_base(project, path, &text(project.bytes(path)), depth);
            self.by_path.insert(path.into(), script.into());
        }
        self.by_path[path].clone()
    }

    fn with_base(&mut self, project: &Project, path: &Path, code: &str, depth: usize) -> Script {
        let is_sharp = has_extension(path, "cs");
        let (bare, strings) = split(code, if is_sharp { "//" } else { "#" });
        let mut script = Script::of(&bare, &strings);
        let stated = match is_sharp {
            true => after_word(&bare, "class").and_then(|it| Some(it.split_once(':')?.1)),
            false => after_word(&bare, "extends"),
        };
        let base = stated.filter(|_| depth < DEEPEST).and_then(|rest| {
            let is_path = rest.starts_with('"');
            let earlier = bare[..bare.len() - rest.len()].matches('"').count();
            match identifier(rest.trim_start()) {
                _ if is_path => Some(project.locate(path, strings.get(earlier)?, None)),
                class if class == "Node" || class.ends_with("3D") => None,
                class => self.by_class.get_or_insert_with(|| classes(project)).get(class).cloned(),
            }
        });
        if let Some(base) = base.map(|base| self.of_file_within(project, &base, depth + 1)) {
            script.paths.extend(base.paths.iter().cloned());
            script.names.extend(base.names.iter().cloned());
        }
        script
    }
}

impl Script {
    /// Any string, and any word after a `$`, is taken for a path.
    fn of(bare: &str, strings: &[String]) -> Self {
        let says = |calls: &[&str]| calls.iter().any(|call| bare.contains(call));
        let (walks, reaches, mut it) = (says(&WALKING), says(&REACHING), Self::default());
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_/%".contains(letter);
        let short = bare.split('$').skip(1).flat_map(|it| it.split(|it| !is_in_path(it)).next());
        it.paths.extend(short.chain(["."]).map(|path| (path.into(), walks)));
        it.paths.extend(says(&WALKING_SIBLINGS).then(|| ("..".into(), true)));
        for ((at, _), string) in bare.match_indices('"').zip(strings) {
            let (before, after) = (bare[..at].trim_end(), bare[at + 1..].trim_start());
            let is_joined = before.ends_with("str(") && after.starts_with(',');
            let open = |is_open: bool| if is_open { "*" } else { "" };
            let (start, end) = (before.ends_with('+'), after.starts_with('+') || is_joined);
            let path = string.split(':').next().unwrap_or(string);
            let path = [open(start), &with_wildcards(path), open(end)].concat();
            let steps = Vec::from_iter(path.split('/'));
            let known = steps.iter().take_while(|step| !step.contains('*')).count();
            let is_any = steps.get(known).is_some_and(|step| !is_telling(step));
            it.paths.insert((steps[..known].join("/"), walks || is_any));
            let names = &steps[if reaches { 0 } else { known }..];
            it.names.extend(names.iter().filter(|step| is_telling(step)).map(|&it| it.into()));
        }
        it.paths.retain(|(path, _)| !path.is_empty());
        it
    }
}

fn text(bytes: Result<bytes::Bytes, String>) -> String {
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
}

fn is_telling(pattern: &str) -> bool {
    pattern.chars().any(char::is_alphabetic)
}

fn identifier(text: &str) -> &str {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or(text)
}

fn after_word<'a>(code: &'a str, word: &str) -> Option<&'a str> {
    let starts = |at: usize| code[..at].chars().next_back().is_none_or(char::is_whitespace);
    let mut found = code.match_indices(word).map(|(at, _)| at);
    let at = found.find(|&at| starts(at) && identifier(&code[at..]) == word)?;
    Some(code[at + word.len()..].trim_start())
}

/// The code without its comments and with one `"` for each string, and the strings.
fn split(mut code: &str, comment: &str) -> (String, Vec<String>) {
    let (mut bare, mut strings) = (String::new(), Vec::new());
    while let Some(letter) = code.chars().next() {
        let quote = ["\"\"\"", "\"", "'"].into_iter().find(|quote| code.starts_with(quote));
        if code.starts_with(comment) {
            code = &code[code.find('\n').unwrap_or(code.len())..];
        } else if let Some(quote) = quote {
            let (rest, mut is_escaped) = (&code[quote.len()..], false);
            let end = rest.char_indices().find(|&(at, letter)| {
                let ends = rest[at..].starts_with(quote) || (letter == '\n' && quote.len() == 1);
                let is_end = ends && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                is_end
            });
            let (string, rest) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
            strings.push(string.replace('\\', ""));
            bare.push('"');
            code = rest.strip_prefix(quote).unwrap_or(rest);
        } else {
            bare.push(letter);
            code = &code[letter.len_utf8()..];
        }
    }
    (bare, strings)
}

/// With a `*` for each `?`, `%d`, `%02d`, `%s` and `{0}`. `%Name` finds a unique node, and stays.
fn with_wildcards(mut text: &str) -> String {
    let mut pattern = String::new();
    while let Some(at) = text.find(['%', '{', '?']) {
        pattern.push_str(&text[..at]);
        let (sign, rest) = text[at..].split_at(1);
        let after = match sign {
            "%" => rest.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix(['d', 's']),
            "{" => rest.split_once('}').map(|(_, after)| after),
            _ => Some(rest),
        };
        pattern.push_str(if after.is_some() { "*" } else { sign });
        text = after.unwrap_or(rest);
    }
    pattern + text
}

/// The project's scripts by the names of their classes.
fn classes(project: &Project) -> HashMap<String, PathBuf> {
    let named = project.walk().filter_map(|path| {
        let name = match path.extension()?.to_str()? {
            "gd" => {
                let code = split(&text(project.read(&path)), "#").0;
                identifier(after_word(&code, "class_name")?).into()
            }
            "cs" => path.file_stem()?.to_str()?.into(),
            _ => return None,
        };
        Some((name, path))
    });
    named.collect()
}
