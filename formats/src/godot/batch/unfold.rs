//! Puts the sections that batches hold back among those of their scene.
//!
//! Godot may have saved the scene since: with other ids for its resources, with nodes renamed or
//! added, and with other line breaks.

use std::{borrow::Cow, collections::BTreeMap, convert::Infallible, sync::Arc};

use glam::DAffine3;
use hashbrown::{HashMap, HashSet};

use super::Record;
use crate::godot::{
    file::{File, MOST_TEXT},
    syntax::{
        Entry, Outline, Section, Tag, child_path,
        edit::{Editor, with_references},
        line_break, spell,
    },
    tree::transform,
};

pub struct Unfolded {
    /// Its text is the scene's, followed by that of the sections that were put back or changed.
    pub file: File,
    /// By section, the one of the scene that it is or was in.
    pub stored_in: Vec<u32>,
    /// By record; `None` if its text is damaged.
    pub batches: Vec<Option<Folded>>,
}

pub struct Folded {
    pub section: u32,
    /// The path of the node that it, or its holder, hangs under.
    pub under: String,
    /// The paths of the record's groups.
    pub groups: Vec<String>,
    /// By instance, the path from the root.
    pub members: Vec<String>,
    /// By section, whether it was put back.
    pub is_restored: Arc<[bool]>,
}

/// The new groups for nodes whose parents are no longer as they were: by the path that their batch
/// hangs under and that of the parent, the transform.
pub type Homes = BTreeMap<(String, String), DAffine3>;

/// A section on its way to its place.
#[derive(Clone, Copy)]
struct Piece {
    section: Section,
    stored_in: u32,
    /// For one that is put back: its place, and the section of the scene that it must come after.
    restored: Option<(u32, u32)>,
}

struct Unfolder<'a> {
    file: &'a File,
    line: &'static str,
    text: String,
    outline: Outline,
    /// The sections of the scene's nodes, by path.
    paths: HashMap<String, u32>,
    /// New names for nodes whose old ones have been given to others.
    renamed: HashMap<String, String>,
    /// For each of the [`Homes`]: its name, and the first piece that comes to it.
    homes: BTreeMap<(String, String), (String, Option<Piece>)>,
    /// By section of the scene; `None` if it goes.
    shown: Vec<Option<Section>>,
    restored: Vec<Piece>,
}

/// `records` are by ascending section.
pub fn unfold(file: &File, records: &[(u32, Record)], homes: &Homes) -> Unfolded {
    let mut text = String::with_capacity(
        file.text.len() + records.iter().map(|it| it.1.nodes.len()).sum::<usize>(),
    );
    text.push_str(&file.text);
    let mut unfolder = Unfolder {
        file,
        line: line_break(&file.text),
        text,
        outline: file.outline.clone(),
        paths: file
            .entries(Tag::Node)
            .map(|(section, entry)| (entry.node_path(), section))
            .collect(),
        renamed: HashMap::new(),
        homes: BTreeMap::new(),
        shown: file.sections().iter().copied().map(Some).collect(),
        restored: Vec::new(),
    };
    homes.keys().for_each(|key| unfolder.name_home(key));
    let moves = Vec::from_iter(
        records.iter().map(|(section, record)| Move::new(file.entry(*section), record)),
    );
    let all = || records.iter().zip(&moves);
    let is_sound = Vec::from_iter(
        all().map(|((section, record), moved)| unfolder.restore(*section, record, moved).is_some()),
    );
    unfolder.build_homes(homes);
    unfolder.close(
        all()
            .flat_map(|((_, record), moved)| record.opened.iter().map(|path| moved.apply(path)))
            .collect(),
    );
    let members = all().map(|((_, record), moved)| {
        let members = record.members.iter().map(|path| child_path(&moved.to, path));
        Vec::from_iter(members.map(|path| unfolder.rename(&path).unwrap_or(path)))
    });
    let members = Vec::from_iter(members);

    let pieces = unfolder.in_order(&records.iter().map(|(section, _)| *section).collect());
    let is_restored: Arc<[bool]> = pieces.iter().map(|piece| piece.restored.is_some()).collect();
    let shown = (0..).zip(&pieces).filter(|(_, piece)| piece.restored.is_none());
    let places: HashMap<u32, u32> = shown.map(|(at, piece)| (piece.stored_in, at)).collect();
    let batches =
        all().zip(members).zip(is_sound).map(|((((at, record), moved), members), is_sound)| {
            let section = *places.get(at).filter(|_| is_sound)?;
            let groups =
                record.groups.iter().map(|(path, _)| child_path(&moved.to, path)).collect();
            let under = moved.to.clone();
            Some(Folded { section, under, groups, members, is_restored: is_restored.clone() })
        });
    let (batches, Unfolder { text, mut outline, .. }) = (batches.collect(), unfolder);
    outline.sections = pieces.iter().map(|piece| piece.section).collect();
    let stored_in = pieces.iter().map(|piece| piece.stored_in).collect();
    Unfolded { file: File::new(file.path.clone(), text.into(), outline), stored_in, batches }
}

/// What has become of the path of the node that a batch hangs under.
struct Move<'a> {
    from: &'a str,
    to: String,
}

impl<'a> Move<'a> {
    fn new(batch: Entry<'_>, record: &'a Record) -> Self {
        let parent = batch.label("parent").unwrap_or(Cow::Borrowed("."));
        let to =
            if record.is_held { parent.rsplit_once('/').map_or(".", |it| it.0) } else { &parent };
        Self { from: &record.under, to: to.into() }
    }

    fn apply(&self, path: &str) -> String {
        let below = path.strip_prefix(self.from).and_then(|rest| rest.strip_prefix('/'));
        match below.or((self.from == ".").then_some(path)) {
            _ if path == self.from => self.to.clone(),
            Some(below) => child_path(&self.to, below),
            None => path.into(),
        }
    }
}

impl Unfolder<'_> {
    /// Adds sections to the text, and gives them.
    fn append(&mut self, text: &str) -> Option<Vec<Section>> {
        let (from, first) = (self.text.len(), self.outline.sections.len());
        self.text.push_str(Some(text).filter(|_| ((from + text.len()) as u64) < 2 * MOST_TEXT)?);
        self.outline.extend(&self.text, from);
        let sections = self.outline.sections.split_off(first);
        std::mem::take(&mut self.outline.flaws).is_empty().then_some(sections)
    }

    /// With the references and line breaks that the scene has now.
    fn refreshed<'t>(&self, text: &'t str, record: &Record) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        if text.contains('\n') && line_break(&text) != self.line {
            text = text.replace("\r\n", "\n").replace('\n', self.line).into();
        }
        let moved = record.resources.iter().filter(|(old, live)| old != live);
        let moved: HashMap<_, _> = moved.map(|(old, live)| (old, live)).collect();
        if !moved.is_empty() {
            let swap = |it| {
                Ok::<_, Infallible>(moved.get(&spell::reference(it)).map(|&live| live.clone()))
            };
            let Ok(new) = with_references(&text, swap);
            text = new.into();
        }
        text
    }

    /// `None` if no node on the way has a new name.
    fn rename(&self, path: &str) -> Option<String> {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let mut ends = ends.take_while(|_| !self.renamed.is_empty());
        ends.find_map(|end| Some([self.renamed.get(&path[..end])?, &path[end..]].concat()))
    }

    fn free_name(&self, parent: &str, name: &str) -> String {
        let mut names =
            [name.into()].into_iter().chain((2..).map(|it: u64| format!("{name}_{it}")));
        names.find(|name| !self.paths.contains_key(&child_path(parent, name))).unwrap_or_default()
    }

    fn name_home(&mut self, key @ (under, old): &(String, String)) {
        let name = old.rsplit('/').next().filter(|_| old != under).unwrap_or("Moved");
        let name = self.free_name(under, name);
        self.paths.insert(child_path(under, &name), self.paths.get(under).copied().unwrap_or(0));
        self.homes.insert(key.clone(), (name, None));
    }

    fn build_homes(&mut self, homes: &Homes) {
        let named = std::mem::take(&mut self.homes).into_iter().zip(homes.values());
        let pieces = named.filter_map(|(((under, _), (name, first)), at)| {
            let (first, line, [name, under]) =
                (first?, self.line, [name, under].map(|it| spell::string(&it)));
            let mut text = format!("{line}{line}[node name={name} type=\"Node3D\" parent={under}]");
            if *at != DAffine3::IDENTITY {
                text.extend([line, "transform = ", &transform::spelt(at, None)]);
            }
            let restored = first.restored.map(|(place, after)| (place.saturating_sub(1), after));
            Some(Piece { section: *self.append(&text)?.first()?, restored, ..first })
        });
        let pieces = Vec::from_iter(pieces);
        self.restored.splice(..0, pieces);
    }

    fn restore(&mut self, batch: u32, record: &Record, moved: &Move<'_>) -> Option<()> {
        let sections = self.append(&self.refreshed(&record.nodes, record))?;
        let is_sound = sections.len() == record.places.len()
            && sections.iter().all(|it| matches!(it.tag, Tag::Node | Tag::Editable));
        let mut path = String::new();
        for (mut section, &place) in is_sound.then_some(sections)?.into_iter().zip(&record.places) {
            let (entry, key) = (
                self.outline.entry(&self.text, &section),
                if section.tag == Tag::Node { "parent" } else { "path" },
            );
            let (old, name) = (entry.label(key)?, entry.label("name").unwrap_or_default());
            let former =
                if moved.from == moved.to { old.clone() } else { moved.apply(&old).into() };
            let key_of_home = (!self.homes.is_empty() && section.tag == Tag::Node)
                .then(|| (moved.to.clone(), former.to_string()));
            let home = key_of_home.as_ref().and_then(|key| self.homes.get(key));
            let home = home.map(|(name, _)| child_path(&moved.to, name));
            let is_rehomed = home.is_some();
            let parent = home.or_else(|| self.rename(&former)).map_or(former.clone(), Cow::Owned);
            path.clear();
            path.extend(if parent == "." { ["", "", &name] } else { [&parent, "/", &name] });
            let is_taken = section.tag == Tag::Node && self.paths.contains_key(&path);
            let after = self.paths.get(&*parent).copied().unwrap_or(0);
            if is_taken || parent != old {
                let mut editor = Editor::new(entry.block(), self.line)?;
                editor.set_attribute(key, Some(&spell::string(&parent)));
                if is_taken || is_rehomed {
                    let free = self.free_name(&parent, &name);
                    editor.set_attribute("name", Some(&spell::string(&free)));
                    self.renamed.insert(child_path(&former, &name), child_path(&parent, &free));
                }
                section = *self.append(&editor.finish())?.first()?;
            }
            let piece = Piece { section, stored_in: batch, restored: Some((place, after)) };
            if let Some((_, first)) = key_of_home.and_then(|key| self.homes.get_mut(&key)) {
                *first = first.filter(|first| first.restored < piece.restored).or(Some(piece));
            }
            self.restored.push(piece);
        }
        let added = HashSet::<&String>::from_iter(&record.added);
        for (path, taken) in &record.emptied {
            // One that is gone has got its mesh back by that, or has been deleted.
            let Some(&at) = self.paths.get(&moved.apply(path)) else { continue };
            let mut editor = Editor::new(self.file.entry(at).block(), self.line)?;
            editor.remove(|key, value| key == "mesh" && value.is_null());
            for (index, property) in taken
                .iter()
                .filter(|_| self.file.entry(at).get("mesh").is_none_or(|it| it.is_null()))
            {
                let property = self.refreshed(property, record);
                Outline::of(&format!("[node]\n{property}")).flaws.is_empty().then_some(())?;
                editor.insert(*index, &property);
            }
            let goes = added.contains(path) && editor.entry().properties().len() == 0;
            self.shown[at as usize] =
                if goes { None } else { Some(*self.append(&editor.finish())?.first()?) };
        }
        Some(())
    }

    /// Takes out what makes these instances editable, unless something else within has been edited.
    fn close(&mut self, mut opened: HashSet<String>) {
        for (section, entry) in
            self.file.entries(Tag::Node).filter(|_| !opened.is_empty()).collect::<Vec<_>>()
        {
            let is_override = entry.attribute("type").or(entry.attribute("instance")).is_none();
            if is_override && self.shown[section as usize].is_some() {
                let path = entry.node_path();
                path.match_indices('/').for_each(|(end, _)| _ = opened.remove(&path[..end]));
            }
        }
        for (section, entry) in self.file.entries(Tag::Editable) {
            self.shown[section as usize]
                .take_if(|_| entry.label("path").is_some_and(|it| opened.contains(&*it)));
        }
    }

    /// Places do not count the sections of `batches`.
    fn in_order(&mut self, batches: &HashSet<u32>) -> Vec<Piece> {
        self.restored.sort_by_key(|piece| (piece.section.tag, piece.restored));
        let mut waiting = self.restored.iter().copied().peekable();
        let (mut pieces, mut counts) =
            (Vec::with_capacity(self.shown.len() + waiting.len()), [0; 2]);
        let last_node = self.file.entries(Tag::Node).last().map_or(0, |(section, _)| section);
        for (at, shown) in (0..).zip(&self.shown) {
            let is_late = |section: &Section| section.tag > Tag::Node;
            if let Some(section) = *shown {
                pieces.push(Piece { section, stored_in: at, restored: None });
                counts[usize::from(is_late(&section))] +=
                    u32::from(section.tag >= Tag::Node && !batches.contains(&at));
            }
            while let Some(piece) =
                waiting.next_if(|piece| match (piece.restored, is_late(&piece.section)) {
                    (Some((place, after)), false) => {
                        at >= last_node || (counts[0] > 0 && place <= counts[0] && after <= at)
                    }
                    (Some((place, _)), true) => at >= last_node && place <= counts[1],
                    (None, _) => true,
                })
            {
                counts[usize::from(is_late(&piece.section))] += 1;
                pieces.push(piece);
            }
        }
        pieces.extend(waiting);
        pieces
    }
}
