//! The folder that `res://` stands for, and the files that are read from it.

use std::{
    convert::Infallible,
    io,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use bytes::Bytes;
use hashbrown::HashMap;

use super::{
    file::{File, Link, MOST_TEXT, Resource},
    syntax::{Outline, Reference, Tag, Value, edit::with_references, references},
};
use crate::disk::{self, Confinement, Seen};

const PROJECT_FILE: &str = "project.godot";
/// How many files are looked at to find a class, or a uid whose path is out of date.
const MOST_SEARCHED: usize = 200_000;
/// Resources within resources.
pub const DEEPEST_RESOURCE: u32 = 64;

pub struct Project {
    /// Resolved.
    pub root: PathBuf,
    /// Whether a project.godot marks it.
    is_marked: bool,
    pub confinement: Confinement,
    /// Found when a path and its uid first disagree.
    by_uid: OnceLock<HashMap<String, PathBuf>>,
    cache: Mutex<Cache>,
}

/// By resolved path.
#[derive(Default)]
struct Cache {
    bytes: HashMap<PathBuf, Result<Bytes, String>>,
    files: HashMap<PathBuf, Result<Arc<File>, String>>,
    seen: Vec<(Seen, Option<Bytes>)>,
}

/// The nearest folder above `level` with a project.godot.
pub fn marked_root<'a>(level: &'a Path, confinement: &Confinement) -> Option<&'a Path> {
    level.ancestors().skip(1).find(|folder| exists(confinement, &folder.join(PROJECT_FILE)))
}

fn exists(confinement: &Confinement, path: &Path) -> bool {
    confinement.admit(path).is_ok_and(|path| path.is_some_and(|path| path.is_file()))
}

impl Project {
    /// Without a project.godot, the root is the nearest folder in which a path of the level exists.
    pub fn around(level: &File, confinement: Confinement) -> Self {
        let marked = marked_root(&level.path, &confinement);
        let paths = || level.entries(Tag::External).filter_map(|(_, entry)| entry.label("path"));
        let has_one = |folder: &&Path| {
            paths().any(|path| {
                path.strip_prefix("res://").is_some_and(|it| exists(&confinement, &folder.join(it)))
            })
        };
        let root = marked.or_else(|| level.path.ancestors().skip(1).find(has_one));
        let root = root.or(level.path.parent()).unwrap_or(&level.path).into();
        let (by_uid, cache) = Default::default();
        Self { root, is_marked: marked.is_some(), confinement, by_uid, cache }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a level, which may be an editor's unsaved text, stand in for its file.
    pub fn adopt(&self, level: &Arc<File>) {
        self.cache().files.insert(level.path.clone(), Ok(level.clone()));
    }

    /// The files that have been looked for since the last call, and what each held.
    pub fn take_seen(&self) -> Vec<(Seen, Option<Bytes>)> {
        std::mem::take(&mut self.cache().seen)
    }

    /// Those that have been parsed, in no order.
    pub fn files(&self) -> Vec<Arc<File>> {
        self.cache().files.values().flatten().cloned().collect()
    }

    pub fn exists(&self, path: &Path) -> bool {
        exists(&self.confinement, path)
    }

    /// As a scene would name the file.
    pub fn name(&self, path: &Path) -> String {
        let within = pathdiff::diff_paths(path, &self.root).unwrap_or_else(|| path.into());
        let parts = within.iter().map(|part| part.to_string_lossy());
        format!("res://{}", Vec::from_iter(parts).join("/"))
    }

    fn admit(&self, path: &Path) -> Result<PathBuf, String> {
        match self.confinement.admit(path) {
            Ok(Some(resolved)) => Ok(resolved),
            Ok(None) => Err(format!("{} is outside the folders that may be used", self.name(path))),
            Err(error) => Err(format!("{}: {error}", self.name(path))),
        }
    }

    /// Reads a file without keeping it. Errors here are clauses for the user.
    pub fn read(&self, path: &Path) -> Result<Bytes, String> {
        disk::read(&self.admit(path)?, MOST_TEXT).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if self.is_marked => {
                format!("{} does not exist", self.name(path))
            }
            io::ErrorKind::NotFound => format!(
                "{} was not found, and no folder above the scene has a {PROJECT_FILE}",
                self.name(path)
            ),
            _ => format!("{}: {error}", self.name(path)),
        })
    }

    /// A file that the levels depend on.
    pub fn bytes(&self, path: &Path) -> Result<Bytes, String> {
        let resolved = self.admit(path)?;
        if let Some(known) = self.cache().bytes.get(&resolved) {
            return known.clone();
        }
        let (seen, bytes) = (Seen::now(path, resolved.clone()), self.read(path));
        let mut cache = self.cache();
        cache.seen.push((seen, bytes.clone().ok()));
        cache.bytes.insert(resolved, bytes.clone());
        bytes
    }

    pub fn file(&self, path: &Path) -> Result<Arc<File>, String> {
        let resolved = self.admit(path)?;
        if let Some(known) = self.cache().files.get(&resolved) {
            return known.clone();
        }
        let file = self.bytes(path).and_then(|bytes| {
            let file = File::parse(resolved.clone(), bytes).map(Arc::new);
            file.map_err(|flaw| format!("{}: {}", self.name(path), flaw.problem))
        });
        self.cache().files.insert(resolved, file.clone());
        file
    }

    /// The file that says how Godot imports this one.
    pub fn import_settings(&self, path: &Path) -> Option<Arc<File>> {
        self.file(&path.with_added_extension("import")).ok()
    }

    /// The text of a resource.
    pub fn open(&self, link: &Link) -> Result<Resource, String> {
        let path = match link {
            Link::Inner(resource) => return Ok(resource.clone()),
            Link::Outer(outer) => &outer.path,
        };
        let file = self.file(path)?;
        if let Some(flaw) = file.outline.flaws.first() {
            return Err(format!("{}, {}", self.name(path), file.describe(flaw)));
        }
        let section = file.entries(Tag::Resource).next().map(|(section, _)| section);
        let section = section.ok_or_else(|| format!("{} holds no resource", self.name(path)))?;
        Ok(Resource { file, section })
    }

    /// What a value in `file` refers to; `None` if it is no reference.
    pub fn link(&self, file: &Arc<File>, value: Value<'_>) -> Option<Result<Link, String>> {
        value.reference().map(|reference| self.follow(file, reference))
    }

    /// The same for a property that a resource may do without.
    pub fn linked(&self, resource: &Resource, key: &str) -> Option<Link> {
        self.link(&resource.file, resource.entry().get(key)?)?.ok()
    }

    pub fn follow(&self, file: &Arc<File>, reference: Reference<'_>) -> Result<Link, String> {
        let section = file.find(reference).ok_or_else(|| {
            format!("{} has no resource with the id {:?}", self.name(&file.path), reference.id)
        })?;
        Ok(match file.links.get(section as usize).filter(|_| reference.is_external) {
            Some(link) => link.get_or_init(|| self.outer(file, section)).clone(),
            None => Link::Inner(Resource { file: file.clone(), section }),
        })
    }

    fn outer(&self, file: &File, section: u32) -> Link {
        let [path, class, uid] = ["path", "type", "uid"].map(|key| file.entry(section).label(key));
        let path = self.locate(&file.path, &path.unwrap_or_default(), uid.as_deref());
        Link::to_file(path, &class.unwrap_or_default(), uid.map(Into::into))
    }

    /// Where a path that is written in the file `from` leads. As in Godot, a known uid wins.
    pub fn locate(&self, from: &Path, written: &str, uid: Option<&str>) -> PathBuf {
        let path = self.path_of(from, written);
        let uid = Some(written).filter(|written| written.starts_with("uid://")).or(uid);
        let is_stale =
            |uid: &&str| !self.exists(&path) || self.uid_of(&path).is_some_and(|own| own != *uid);
        let moved = uid.filter(is_stale).and_then(|uid| self.uids().get(uid));
        moved.cloned().unwrap_or(path)
    }

    pub fn path_of(&self, from: &Path, written: &str) -> PathBuf {
        let written = written.replace('\\', "/");
        let (mut path, rest) = match written.strip_prefix("res://") {
            Some(rest) => (self.root.clone(), rest),
            None => (from.parent().unwrap_or(from).into(), written.as_str()),
        };
        for part in Path::new(rest).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::ParentDir => _ = path.pop(),
                _ => {}
            }
        }
        path
    }

    /// From the start of a text resource, or of the file beside any other that says it.
    pub fn uid_of(&self, path: &Path) -> Option<String> {
        const START: u64 = 1024;
        let is_text = ["tscn", "tres"].iter().any(|it| disk::has_extension(path, it));
        let holders = ["import", "uid"].map(|extension| path.with_added_extension(extension));
        let holders = if is_text { &[path.to_owned()][..] } else { &holders };
        holders.iter().find_map(|holder| {
            let start = disk::read(&self.admit(holder).ok()?, START).ok()?;
            let text = String::from_utf8_lossy(&start);
            let outline = Outline::of(&text);
            let first = outline.sections.first().map(|first| outline.entry(&text, first));
            let stated = first.and_then(|it| it.attribute("uid").or(it.get("uid"))?.string());
            let uid = stated.unwrap_or(text.trim().into());
            uid.starts_with("uid://").then(|| uid.into())
        })
    }

    /// The files that Godot would see.
    pub fn walk(&self) -> impl Iterator<Item = PathBuf> {
        let is_seen_by_godot = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_ignored = entry.file_type().is_dir() && entry.path().join(".gdignore").exists();
            entry.depth() == 0 || !(is_hidden || is_ignored)
        };
        let walk = walkdir::WalkDir::new(&self.root).sort_by_file_name().into_iter();
        let entries = walk.filter_entry(is_seen_by_godot).flatten();
        // Without a project, the root may be a folder of anything.
        entries.take(if self.is_marked { MOST_SEARCHED } else { 0 }).map(|it| it.into_path())
    }

    fn uids(&self) -> &HashMap<String, PathBuf> {
        self.by_uid.get_or_init(|| {
            let resources = self.walk().filter_map(|path| match path.extension()?.to_str()? {
                "import" | "uid" => Some(path.with_extension("")),
                _ => {
                    ["tscn", "tres"].iter().any(|it| disk::has_extension(&path, it)).then_some(path)
                }
            });
            let mut by_uid = HashMap::new();
            for path in resources.filter(|path| self.exists(path)) {
                self.uid_of(&path).map(|uid| by_uid.entry(uid).or_insert(path));
            }
            by_uid
        })
    }
}

/// Numbers resources so that those with equal content get one number. Files are told by their paths.
#[derive(Default)]
pub struct Identities {
    by_content: HashMap<String, u32>,
    by_place: HashMap<(usize, u32), (u32, Arc<File>)>,
}

impl Identities {
    pub fn of(&mut self, project: &Project, link: &Link) -> u32 {
        self.within(project, link, 0)
    }

    /// Makes a resource that the game may change, and those that it holds, like no other.
    pub fn set_apart(&mut self, project: &Project, link: Link) {
        let mut pending = vec![link];
        while let Some(link) = pending.pop() {
            let Link::Inner(resource) = link else { continue };
            let own = self.number(format!("{:?}", resource.place()));
            let earlier = self.by_place.insert(resource.place(), (own, resource.file.clone()));
            if earlier.is_none_or(|(number, _)| number != own) {
                let inner = references(resource.entry().body());
                pending.extend(inner.filter_map(|(_, it)| project.follow(&resource.file, it).ok()));
            }
        }
    }

    fn within(&mut self, project: &Project, link: &Link, depth: u32) -> u32 {
        let Resource { file, section } = match link {
            Link::Outer(outer) => return self.number(outer.path.to_string_lossy().into()),
            Link::Inner(resource) => resource,
        };
        let place = (Arc::as_ptr(file).addr(), *section);
        if let Some((known, _)) = self.by_place.get(&place) {
            return *known;
        }
        // One that holds itself, or lies too deep, is only like itself.
        let own = self.number(format!("{place:?}"));
        self.by_place.insert(place, (own, file.clone()));
        if depth == DEEPEST_RESOURCE {
            return own;
        }
        let entry = file.entry(*section);
        let Ok(body) = with_references::<Infallible>(entry.body(), |reference| {
            let inner = project.follow(file, reference).ok();
            Ok(inner.map(|inner| format!("<{}>", self.within(project, &inner, depth + 1))))
        });
        let number = self.number(body + "\n" + &entry.label("type").unwrap_or_default());
        self.by_place.insert(place, (number, file.clone()));
        number
    }

    fn number(&mut self, content: String) -> u32 {
        let next = self.by_content.len() as u32;
        *self.by_content.entry(content).or_insert(next)
    }
}
