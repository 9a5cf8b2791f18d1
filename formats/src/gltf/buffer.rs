//! Where a buffer's bytes are, and fetching them on first use.

use std::{io, path::PathBuf, sync::OnceLock};

use bytes::Bytes;

use super::{
    container::Container,
    extension,
    fault::{Fault, Result, malformed},
    schema::{self, Int, text_of},
    uri::{self, Uri},
};
use crate::{
    Refusal,
    disk::{self, Confinement, Seen},
};

/// Where a document's relative URIs lead.
pub struct Site<'a> {
    /// Resolved.
    pub folder: PathBuf,
    pub confinement: &'a Confinement,
    /// Files in the folder that are only in memory so far, by name.
    pub unsaved: &'a [(String, Bytes)],
}

pub struct Buffer {
    pub home: Home,
    /// As declared.
    pub length: usize,
    /// The file that was looked for, if any.
    seen: Option<Seen>,
    index: usize,
    bytes: OnceLock<Result<Bytes>>,
}

pub enum Home {
    /// The binary chunk of a .glb file.
    Chunk,
    /// A data URI with this header.
    Inline(String),
    /// A regular file. `path` is resolved, and `length` is its own.
    File { uri: String, path: PathBuf, length: u64 },
    /// Somewhere that we cannot or will not look.
    Nowhere,
}

impl Buffer {
    pub fn new(
        index: usize,
        source: &schema::Buffer<'_>,
        container: &Container,
        site: &Site<'_>,
        required: &[String],
    ) -> Self {
        let uri = text_of(source.uri);
        let place = format!("/buffers/{index}");
        let unread = |what: &str| Fault::Unread(format!("the buffer {uri:?} {what}"));
        let mut seen = None;
        let located = check_extensions(source.extensions, required).and_then(|()| {
            if source.uri.is_none() {
                let chunk = container.binary_chunk().filter(|_| index == 0);
                let chunk = chunk.ok_or_else(|| malformed(&place, "the buffer has no data"))?;
                return Ok((Home::Chunk, Some(chunk)));
            }
            match Uri::parse(&uri) {
                Uri::Data { header, payload } => match uri::decode_data(header, payload) {
                    Ok(bytes) => Ok((Home::Inline(header.into()), Some(bytes.into()))),
                    Err(error) => Err(malformed(format_args!("{place}/uri"), error)),
                },
                Uri::Url => Err(unread("is a URL, and those are never fetched")),
                Uri::Absolute => Err(unread("is an absolute path, and those are never followed")),
                Uri::Relative(path) => {
                    if let Some((name, bytes)) =
                        site.unsaved.iter().find(|(name, _)| path == **name)
                    {
                        let (path, length) = (site.folder.join(name), bytes.len() as u64);
                        return Ok((
                            Home::File { uri: uri.to_string(), path, length },
                            Some(bytes.clone()),
                        ));
                    }
                    let (named, failed) =
                        (site.folder.join(path), |error| unreadable(&uri, &error));
                    let path = site.confinement.admit(&named).map_err(failed)?;
                    let path =
                        path.ok_or_else(|| unread("is outside the folders that may be used"))?;
                    seen = Some(Seen::now(&named, path.clone()));
                    let length = disk::regular_length(&path).map_err(failed)?;
                    Ok((Home::File { uri: uri.to_string(), path, length }, None))
                }
            }
        });
        let (home, bytes) = match located {
            Ok((home, bytes)) => (home, bytes.map(Ok)),
            Err(fault) => (Home::Nowhere, Some(Err(fault))),
        };
        let bytes = bytes.map_or_else(OnceLock::new, OnceLock::from);
        Self { home, length: source.byte_length.0, seen, index, bytes }
    }

    /// The file that was looked for, and what has been read of it.
    pub fn file(&self) -> Option<(&Seen, Option<&[u8]>)> {
        Some((self.seen.as_ref()?, self.bytes.get().and_then(|bytes| bytes.as_deref().ok())))
    }

    /// At least the declared length. `reserve` is asked before a file is read.
    pub fn bytes(&self, reserve: impl FnOnce(usize) -> Result<()>) -> Result<Bytes> {
        let bytes = self.bytes.get_or_init(|| {
            let Home::File { uri, path, length } = &self.home else { return Ok(Bytes::new()) };
            self.check_length(*length)?;
            reserve(self.length)?;
            // This may be long after the level was read.
            if !self.seen.as_ref().is_some_and(|seen| seen.is_current(None)) {
                return Err(Fault::Unread(format!("the buffer {uri:?} has changed on disk")));
            }
            disk::read(path, self.length as u64).map_err(|error| unreadable(uri, &error))
        });
        let bytes = bytes.clone()?;
        self.check_length(bytes.len() as u64)?;
        Ok(bytes)
    }

    fn check_length(&self, present: u64) -> Result<()> {
        let problem = match (&self.home, Int(self.length)) {
            _ if self.length as u64 <= present => return Ok(()),
            (_, Int::INVALID) => "the length is missing, or is no whole number".into(),
            (Home::File { uri, .. }, Int(length)) => {
                format!("{uri:?} is cut short: it has {present} of {length} bytes")
            }
            (_, Int(length)) => format!("the data is cut short: {present} of {length} bytes"),
        };
        Err(malformed(format_args!("/buffers/{}/byteLength", self.index), problem))
    }

    /// A level could name any file as its buffer, to have us copy it into an output.
    pub fn check_copyable(&self) -> std::result::Result<(), Refusal> {
        match &self.home {
            Home::File { uri, path, .. }
                if !["bin", "glbin", "glbuf"].iter().any(|end| disk::has_extension(path, end)) =>
            {
                Err(Refusal::ForeignBuffer(uri.clone()))
            }
            _ => Ok(()),
        }
    }
}

fn unreadable(uri: &str, error: &io::Error) -> Fault {
    Fault::Unread(match error.kind() {
        io::ErrorKind::NotFound => format!("the buffer {uri:?} does not exist"),
        _ => format!("the buffer {uri:?} cannot be read: {error}"),
    })
}

/// An unknown required extension on a buffer, view or accessor may change what its bytes mean.
pub fn check_extensions(extensions: schema::Raw<'_>, required: &[String]) -> Result<()> {
    match extension::unknown_in(extensions).iter().find(|name| required.contains(name)) {
        Some(name) => Err(needs(name)),
        None => Ok(()),
    }
}

pub fn needs(extension: &str) -> Fault {
    Fault::Unread(format!("its data needs the extension {extension}, which is not supported"))
}
