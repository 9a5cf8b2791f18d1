//! .w3x and .w3m files, which are MPQ archives.

use std::{
    collections::BTreeMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
};

use bytes::Bytes;

use super::MOST_BYTES;
use crate::format::SideFiles;

/// Members that a map can have without listing them.
const USUAL: &str = "war3map.w3e war3map.w3i war3map.wtg war3map.wct war3map.wts war3map.j war3map.lua \
    war3map.shd war3map.mmp war3map.wpm war3map.doo war3map.w3r war3map.w3c war3map.w3s war3map.w3u \
    war3map.w3t war3map.w3a war3map.w3b war3map.w3d war3map.w3h war3map.w3q war3map.imp war3map.wai \
    war3mapUnits.doo war3mapMap.blp war3mapMap.tga war3mapPreview.tga war3mapPath.tga war3mapMisc.txt \
    war3mapSkin.txt war3mapExtra.txt scripts\\war3map.j";
/// These describe the archive, and mean nothing in a folder.
const OWN: [&str; 3] = ["(listfile)", "(attributes)", "(signature)"];

pub fn recognises(bytes: &[u8]) -> bool {
    [b"MPQ\x1A", b"MPQ\x1B", b"HM3W"].iter().any(|magic| bytes.starts_with(*magic))
}

pub struct Archive {
    inner: war3_mpq::Archive,
    /// How many members its header has room for.
    blocks: usize,
}

/// The library indexes and unwraps on some damaged archives.
fn guarded<T>(job: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|_| Err(io::Error::other("the archive is damaged")))
}

impl Archive {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let header = bytes.chunks(512).find(|sector| sector.starts_with(b"MPQ\x1A"));
        let blocks = header
            .and_then(|header| header.get(28..32))
            .map_or(0, bytemuck::pod_read_unaligned::<u32>);
        Ok(Self {
            inner: guarded(|| war3_mpq::Archive::load(bytes.to_vec()))?,
            blocks: blocks as usize,
        })
    }

    pub fn member(&mut self, name: &str) -> io::Result<Option<Bytes>> {
        guarded(|| {
            let file = match self.inner.open_file(name) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                // That is how the library says that a member is empty.
                Err(error)
                    if error.kind() == io::ErrorKind::UnexpectedEof
                        && error.to_string() == name =>
                {
                    return Ok(Some(Bytes::new()));
                }
                file => file?,
            };
            if u64::from(file.size()) > MOST_BYTES {
                return Err(io::Error::other("it unpacks to more than 1 GiB"));
            }
            let mut bytes = vec![0; file.size() as usize];
            match file.read(&mut self.inner, &mut bytes)? == bytes.len() {
                true => Ok(Some(bytes.into())),
                false => Err(io::Error::other("it unpacks to less than it should")),
            }
        })
    }

    /// Every member, under its path in a map folder; or why they cannot all be had.
    pub fn members(&mut self) -> Result<SideFiles, String> {
        let list = self.member(OWN[0]).ok().flatten().unwrap_or_default();
        let list = String::from_utf8_lossy(&list);
        let names =
            USUAL.split(' ').chain(list.split(['\r', '\n', ';'])).filter(|name| !name.is_empty());
        let names: BTreeMap<String, &str> =
            names.chain(OWN).map(|name| (name.to_ascii_lowercase(), name)).collect();
        let (mut members, mut named, mut total) = (Vec::new(), 0, 0);
        for name in names.into_values() {
            let found = self.member(name);
            named += usize::from(!matches!(found, Ok(None)));
            if OWN.contains(&name) {
                continue;
            }
            let Some(bytes) =
                found.map_err(|error| format!("its member {name:?} cannot be read ({error})"))?
            else {
                continue;
            };
            let is_wild = |part: &str| {
                part.trim_end_matches(['.', ' ']).is_empty() || part.contains([':', '\0'])
            };
            if name.split(['\\', '/']).any(is_wild) {
                return Err(format!("its member {name:?} would lie outside the folder"));
            }
            total += bytes.len() as u64;
            if total > MOST_BYTES {
                return Err("it unpacks to more than 1 GiB".into());
            }
            members.push((name.replace('\\', "/"), bytes));
        }
        // The header also counts members that were deleted, so with a list only those that can be
        // found by where they lie speak against it.
        let found = || guarded(|| Ok(self.inner.salvage_members().len())).unwrap_or(0);
        match if list.is_empty() { self.blocks } else { found() }.saturating_sub(named) {
            0 => Ok(members),
            nameless => Err(format!("{nameless} of its members have no known name")),
        }
    }
}
