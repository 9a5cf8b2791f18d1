//! Warcraft III maps: a terrain file with its doodads beside it, a map folder, or an archive.

mod archive;
mod cursor;
mod doodads;
mod terrain;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use levelwright_terrain::{Change, Settings, Terrain};
use walkdir::WalkDir;

pub use self::terrain::{Scenery, TerrainFile};
use self::{archive::Archive, doodads::DoodadFile};
use super::{Flaw, Kept, Map};
use crate::{
    ReadError, Refusal, WriteError,
    disk::{self, Confinement, Seen},
    format::{Output, Rendered, SideFiles, Source},
};

const TERRAIN: &str = "war3map.w3e";
const DOODADS: &str = "war3map.doo";
/// Every map that the game can load has this.
const INFO: &str = "war3map.w3i";
/// A tile is two metres, which makes a footman about as tall as a man.
pub const METRES_PER_UNIT: f64 = 1.0 / 64.0;
/// The most that is copied of a map. The game's own limit is a quarter of it.
const MOST_BYTES: u64 = 1 << 30;

pub fn recognises(bytes: &[u8]) -> bool {
    archive::recognises(bytes)
        || [terrain::MAGIC, doodads::MAGIC].iter().any(|magic| bytes.starts_with(magic.as_bytes()))
}

fn id_text(id: &[u8]) -> String {
    id.escape_ascii().to_string().replace(' ', "\\x20")
}

/// `path` as its folder spells it, since maps come from a system that ignores case.
fn as_listed(path: PathBuf) -> PathBuf {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (Some(name), false) = (path.file_name(), path.exists()) else { return path };
    let listed =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    listed
        .filter(|listed| listed.eq_ignore_ascii_case(name))
        .min()
        .map_or(path.clone(), |name| path.with_file_name(name))
}

/// The terrain file of a map folder, or the one beside a doodad file; any other path as it is.
pub fn terrain_file(path: &Path) -> PathBuf {
    if path.is_dir() {
        Some(as_listed(path.join(TERRAIN))).filter(|file| file.exists()).unwrap_or(path.into())
    } else if disk::has_extension(path, "doo") {
        as_listed(path.with_extension("w3e"))
    } else {
        path.into()
    }
}

/// Whether the level at `path` is one whose edits are saved as a folder.
pub fn is_map_folder_or_archive(path: &Path) -> bool {
    let mut start = [0; 4];
    let is_read = path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    path.is_dir() || is_read && archive::recognises(&start)
}

enum Home {
    /// It was named by one of its files.
    File,
    Folder,
    Archive(Bytes),
}

/// A map's files as they were read.
pub struct Stored {
    terrain: TerrainFile,
    doodads: Option<DoodadFile>,
    home: Home,
    /// Its own file, resolved, and the resolved folder that lists it.
    file: PathBuf,
    folder: PathBuf,
    /// The doodad file, if there was none.
    pub missing: Option<Seen>,
}

/// What a map is saved as.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The archive that it came in.
    Archive,
    /// A terrain file, with the doodads beside it.
    Files,
    /// A folder, with all else that the map holds.
    Folder,
}

impl Destination {
    pub fn file(self, name: &Path) -> PathBuf {
        match self {
            Self::Archive => name.into(),
            Self::Files => terrain_file(name),
            Self::Folder => as_listed(name.join(TERRAIN)),
        }
    }
}

type Parts = Vec<(Seen, Bytes)>;

pub(super) fn read(
    source: &Source<'_>,
    confinement: &Confinement,
) -> Result<(Map, Stored, Parts), ReadError> {
    let (mut parts, mut missing, file) = (Vec::new(), None, source.file);
    let (home, terrain, doodads) = if archive::recognises(&source.bytes) {
        let mut archive = Archive::new(&source.bytes).map_err(ReadError::at(file))?;
        let mut member = |name| archive.member(name).map_err(ReadError::at(&file.join(name)));
        let absent = || ReadError::at(file)(io::Error::other("the archive holds no war3map.w3e"));
        let terrain = (member(TERRAIN)?.ok_or_else(absent)?, file.join(TERRAIN));
        (
            Home::Archive(source.bytes.clone()),
            terrain,
            member(DOODADS)?.map(|bytes| (bytes, file.join(DOODADS))),
        )
    } else if source.bytes.starts_with(doodads::MAGIC.as_bytes()) {
        let problem = "it holds only doodads; name the .w3e file that they stand on".into();
        return Err(Flaw { place: "byte 0".into(), problem, offset: Some(0) }.in_file(file));
    } else {
        let name = as_listed(file.with_extension("doo"));
        let seen = Seen::now(&name, confinement.admit_input(&name)?);
        // Naming the doodad file says that there should be one.
        match seen.path.exists() || disk::has_extension(source.path, "doo") && !source.path.is_dir()
        {
            true => parts
                .push((seen.clone(), disk::read_whole(&seen.path).map_err(ReadError::at(&name))?)),
            false => missing = Some(seen),
        }
        let home = if source.path.is_dir() { Home::Folder } else { Home::File };
        (
            home,
            (source.bytes.clone(), file.into()),
            parts.first().map(|(_, bytes)| (bytes.clone(), name)),
        )
    };
    let (terrain_file, terrain, scenery) =
        TerrainFile::read(terrain.0).map_err(|flaw| flaw.in_file(&terrain.1))?;
    let doodads =
        doodads.map(|(bytes, name)| DoodadFile::read(&bytes).map_err(|flaw| flaw.in_file(&name)));
    let (doodad_file, doodads) = doodads.transpose()?.unzip();
    let map = Map {
        terrain,
        doodads: doodads.unwrap_or_default(),
        metres_per_unit: METRES_PER_UNIT,
        scenery: Some(scenery),
    };
    let (file, folder) = (confinement.admit_input(file)?, source.folder.clone());
    Ok((
        map,
        Stored { terrain: terrain_file, doodads: doodad_file, home, file, folder, missing },
        parts,
    ))
}

impl Stored {
    pub fn check(
        &self,
        as_read: &Terrain,
        settings: &Settings,
        changes: impl Iterator<Item = Change>,
    ) -> Result<(), Refusal> {
        self.terrain.check(as_read, settings, changes)
    }

    /// The terrain file and the doodad file.
    pub(super) fn patched(
        &self,
        as_read: &Map,
        terrain: &Terrain,
        doodads: &[Kept],
    ) -> (Bytes, Option<Bytes>) {
        (
            self.terrain.patched(&as_read.terrain, terrain),
            self.doodads.as_ref().map(|file| file.patched(doodads)),
        )
    }

    pub fn destination(&self, name: &Path, is_changed: bool) -> Result<Destination, WriteError> {
        let is_named = |ends: [&str; 2]| ends.iter().any(|end| disk::has_extension(name, end));
        let is_own = disk::resolve(name).is_ok_and(|path| path == self.file);
        match self.home {
            _ if name.is_dir() => Ok(Destination::Folder),
            Home::Archive(_) if !is_changed && (is_own || is_named(["w3x", "w3m"])) => Ok(Destination::Archive),
            Home::Archive(_) if is_own => Err(WriteError::Unsupported {
                path: name.into(),
                why: "an archive is never changed; its edits are saved as a map folder, so name one as the output".into(),
            }),
            _ if is_named(["w3e", "doo"]) => Ok(Destination::Files),
            Home::File if is_own || !is_named(["w3x", "w3m"]) => Ok(Destination::Files),
            _ if name.exists() => Err(WriteError::Protected { path: name.into(), what: "a file, and the map is saved as a folder" }),
            _ => Ok(Destination::Folder),
        }
    }

    pub fn rendered(
        &self,
        (terrain, doodads): (Bytes, Option<Bytes>),
        name: &Path,
        destination: Destination,
        output: &Output,
        confinement: &Confinement,
    ) -> Result<Rendered, WriteError> {
        let mut parts = match (&self.home, destination) {
            (Home::Archive(bytes), Destination::Archive) => {
                return Ok(Rendered { bytes: bytes.clone(), ..Rendered::default() });
            }
            (Home::Archive(bytes), Destination::Folder) => {
                Archive::new(bytes).map_err(|error| error.to_string()).and_then(|mut archive| archive.members())
            }
            (Home::Folder, Destination::Folder) if output.folder != self.folder => {
                members_of(&self.folder, &output.folder, confinement).map_err(|error| error.to_string())
            }
            _ => Ok(Vec::new()),
        }
        .map_err(|why| WriteError::Unsupported {
            path: name.into(),
            why: format!("the map cannot be copied whole: {why}; name a .w3e file to save only its terrain and doodads"),
        })?;
        parts.retain(|(name, _)| {
            ![TERRAIN, DOODADS].iter().any(|own| name.eq_ignore_ascii_case(own))
        });
        let beside = as_listed(output.path.with_extension("doo"));
        parts.extend(beside.file_name().map(|name| name.to_string_lossy().into()).zip(doodads));
        if destination == Destination::Folder
            && output.folder != self.folder
            && !matches!(self.home, Home::File)
        {
            let is_foreign = |file: &String| {
                let is_it = |own: &str| own.eq_ignore_ascii_case(file);
                file.to_lowercase().starts_with("war3map")
                    && !is_it(TERRAIN)
                    && !parts.iter().any(|(own, _)| is_it(own))
            };
            let there = fs::read_dir(&output.folder)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|it| it.path().is_file());
            if let Some(file) = there
                .map(|it| it.file_name().to_string_lossy().into_owned())
                .filter(is_foreign)
                .min()
            {
                let why = format!(
                    "it holds another map, whose {file} would be mixed into this one; name an empty folder"
                );
                return Err(WriteError::Unsupported { path: name.into(), why });
            }
        }
        // Naming one file of another map, or a new file, does not give away the doodads beside it.
        let owns_parts = output.resolved.exists()
            && (destination == Destination::Folder
                || !as_listed(output.folder.join(INFO)).exists());
        Ok(Rendered { bytes: terrain, buffers: Vec::new(), parts, owns_parts })
    }
}

/// The files under a map folder, apart from hidden ones and those of the `output`.
fn members_of(folder: &Path, output: &Path, confinement: &Confinement) -> io::Result<SideFiles> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let is_member = |entry: &walkdir::DirEntry| {
        entry.path() != output && !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let (mut members, mut room) = (Vec::new(), MOST_BYTES);
    for entry in entries.filter_entry(is_member) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            continue;
        }
        let failed = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("{}: {why}", entry.path().display()))
        };
        let name = entry.path().strip_prefix(folder).ok().and_then(Path::to_str);
        let name = name.ok_or_else(|| failed(&"its name is not UTF-8"))?;
        let path = confinement
            .admit(entry.path())?
            .ok_or_else(|| failed(&"it leads outside the folders that may be used"))?;
        let length = disk::regular_length(&path).map_err(|error| failed(&error))?;
        room =
            room.checked_sub(length).ok_or_else(|| io::Error::other("it holds more than 1 GiB"))?;
        members.push((name.into(), disk::read(&path, length).map_err(|error| failed(&error))?));
    }
    Ok(members)
}
