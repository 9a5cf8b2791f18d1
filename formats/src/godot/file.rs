//! A parsed .tscn, .tres or .import file, and the resources that it names.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use bytestring::ByteString;
use hashbrown::HashMap;

use super::syntax::{Entry, Flaw, Outline, Reference, Section, Tag, line_of};

/// Offsets have 32 bits, and a merged scene is read together with a copy of part of itself.
pub const MOST_TEXT: u64 = 1 << 31;

pub struct File {
    /// Resolved.
    pub path: PathBuf,
    pub text: ByteString,
    pub outline: Outline,
    /// Sections by id: the internal resources, and the external ones.
    ids: [HashMap<Box<str>, u32>; 2],
    /// By section, for the external resources.
    pub(super) links: Vec<OnceLock<Link>>,
}

impl File {
    pub fn parse(path: PathBuf, bytes: Bytes) -> Result<Self, Flaw> {
        let flaw = |offset, problem: &str| Flaw { offset, problem: problem.into() };
        if bytes.len() as u64 >= MOST_TEXT {
            return Err(flaw(0, "it is larger than 2 GiB"));
        }
        if is_binary(&bytes) {
            return Err(flaw(0, "it is binary; save it from Godot as .tscn or .tres"));
        }
        let text = ByteString::try_from(bytes)
            .map_err(|error| flaw(error.valid_up_to(), "it is not UTF-8, as Godot requires"))?;
        let outline = Outline::of(&text);
        let file = Self::new(path, text, outline);
        match file.format() {
            3 | 4 => Ok(file),
            ..3 => Err(flaw(0, "it is from Godot 3 or older; open and save it in Godot 4")),
            newer => Err(flaw(0, &format!("its format, {newer}, needs a newer Levelwright"))),
        }
    }

    pub fn new(path: PathBuf, text: ByteString, outline: Outline) -> Self {
        let (mut ids, mut links) = ([HashMap::new(), HashMap::new()], Vec::new());
        for (index, section) in outline.sections.iter().enumerate() {
            let is_external = section.tag == Tag::External;
            if (is_external || section.tag == Tag::Internal)
                && let Some(id) = outline.entry(&text, section).label("id")
            {
                ids[usize::from(is_external)].insert(id.into(), index as u32);
                links.resize_with(if is_external { index + 1 } else { links.len() }, OnceLock::new);
            }
        }
        Self { path, text, outline, ids, links }
    }

    pub fn sections(&self) -> &[Section] {
        &self.outline.sections
    }

    #[inline]
    pub fn entry(&self, section: u32) -> Entry<'_> {
        self.outline.entry(&self.text, &self.outline.sections[section as usize])
    }

    /// The sections with this tag, each with its index.
    pub fn entries(&self, tag: Tag) -> impl Iterator<Item = (u32, Entry<'_>)> {
        let sections = (0..).zip(self.sections()).filter(move |(_, section)| section.tag == tag);
        sections.map(|(index, section)| (index, self.outline.entry(&self.text, section)))
    }

    pub fn header(&self) -> Option<Entry<'_>> {
        self.sections().first().filter(|first| first.tag == Tag::Header).map(|_| self.entry(0))
    }

    pub fn format(&self) -> u32 {
        self.header().and_then(|it| it.attribute("format")?.number()).map_or(3, |it| it as u32)
    }

    /// The section that declares a resource.
    #[inline]
    pub fn find(&self, reference: Reference<'_>) -> Option<u32> {
        self.ids[usize::from(reference.is_external)].get(reference.id).copied()
    }

    /// `line 7: ...`
    pub fn describe(&self, flaw: &Flaw) -> String {
        format!("line {}: {}", line_of(self.text.as_bytes(), flaw.offset), flaw.problem)
    }
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(b"RSRC") || bytes.starts_with(b"RSCC")
}

pub type Place = (usize, u32);

/// A resource whose text we have.
#[derive(Clone)]
pub struct Resource {
    pub file: Arc<File>,
    pub section: u32,
}

impl Resource {
    pub fn entry(&self) -> Entry<'_> {
        self.file.entry(self.section)
    }

    /// The same for one resource of one reading of a file, and for no other.
    pub fn place(&self) -> Place {
        (Arc::as_ptr(&self.file).addr(), self.section)
    }

    pub fn class(&self) -> Cow<'_, str> {
        let of_file = || self.file.header()?.label("type");
        self.entry().label("type").or_else(of_file).unwrap_or_default()
    }
}

/// A resource as a scene can refer to it.
#[derive(Clone)]
pub enum Link {
    /// A sub-resource, which only its own file can.
    Inner(Resource),
    Outer(Arc<Outer>),
}

/// A file, which need not exist.
pub struct Outer {
    /// Absolute, but with its links.
    pub path: PathBuf,
    pub class: String,
    pub uid: Option<String>,
}

impl Link {
    pub fn to_file(path: PathBuf, class: &str, uid: Option<String>) -> Self {
        Self::Outer(Arc::new(Outer { path, class: class.into(), uid }))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Inner(_) => None,
            Self::Outer(outer) => Some(&outer.path),
        }
    }

    /// The name of its file, without the extension.
    pub fn stem(&self) -> Cow<'_, str> {
        self.path().map(stem).unwrap_or_default()
    }
}

pub fn stem(path: &Path) -> Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}
