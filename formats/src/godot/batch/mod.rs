//! The record on a MultiMeshInstance3D that we made. It holds the very text of the nodes that the
//! batch stands for, so that unmerging gives back the scene's bytes.

mod unfold;

use glam::DAffine3;

pub use self::unfold::{Folded, Homes, unfold};
use super::{
    syntax::{Settings, Value, spell},
    tree::transform,
};

const VERSION: u32 = 1;

/// A property that was taken out of a section, with the index that it had.
pub type Taken = (usize, String);

/// Paths are from the root, as they were when it was written.
#[derive(Default, PartialEq)]
pub struct Record {
    /// Whether the node only holds batches.
    pub holds: bool,
    /// Whether its parent is such a one.
    pub is_held: bool,
    /// Whether the originals were to stay.
    pub keeps: bool,
    /// The node's own transform.
    pub at: DAffine3,
    /// The [`Mean`] of the instanced scenes that it stands for, relative to it.
    pub mean: DAffine3,
    /// The path of the node that it, or its holder, hangs under.
    pub under: String,
    /// By instance, the path from there.
    pub members: Vec<String>,
    /// The `mesh` and the other properties that it was given to look as its members did.
    pub look: Vec<(String, String)>,
    /// The nodes between `under` and those that were taken out, each relative to `under`.
    pub groups: Vec<(String, DAffine3)>,
    /// The sections that were taken out.
    pub nodes: String,
    /// For each, its place among the nodes, or among the sections after them.
    pub places: Vec<u32>,
    /// The members whose sections stay without a mesh.
    pub emptied: Vec<(String, Vec<Taken>)>,
    /// Those of them that had no section.
    pub added: Vec<String>,
    /// The instances that were made editable for them.
    pub opened: Vec<String>,
    /// Each reference in the text above, and a live one, which Godot keeps up to date.
    pub resources: Vec<(String, String)>,
}

impl Record {
    /// `None` for one that is damaged. The error is a sentence for the user.
    pub fn read(value: Value<'_>) -> Result<Option<Self>, String> {
        let all = value.dictionary();
        let version = all.count("version", 0);
        if version > VERSION {
            return Err(format!(
                "the record of this batch has version {version}, and needs a newer Levelwright"
            ));
        }
        let items = |key| all.setting(key).into_iter().flat_map(Value::items);
        let strings = |key| items(key).map(|it| Some(it.string()?.into())).collect::<Option<_>>();
        let entries = |key| all.setting(key).into_iter().flat_map(|it| it.dictionary().0);
        let placing =
            |key| all.setting(key).and_then(transform::read).unwrap_or_default().as_daffine3();
        let taken = |pair: Value<'_>| {
            let mut both = pair.items();
            Some((both.next()?.number()? as usize, both.next()?.string()?.into()))
        };
        let emptied = entries("emptied")
            .map(|(path, it)| Some((path.into(), it.items().map(taken).collect::<Option<_>>()?)));
        let live = |key| entries(key).map(|(key, it)| (key.into(), it.0.into())).collect();
        let groups = entries("groups")
            .map(|(path, it)| Some((path.into(), transform::read(it)?.as_daffine3())));
        let record = || {
            Some(Self {
                holds: all.flag("holds", false),
                is_held: all.flag("held", false),
                keeps: all.flag("keeps", false),
                at: placing("at"),
                mean: placing("mean"),
                under: all.string("under").into(),
                members: strings("members")?,
                nodes: all.string("nodes").into(),
                places: all.setting("places").map_or(Some(Vec::new()), Value::integers)?,
                emptied: emptied.collect::<Option<_>>()?,
                added: strings("added")?,
                opened: strings("opened")?,
                resources: live("resources"),
                look: live("look"),
                groups: groups.collect::<Option<_>>()?,
            })
        };
        Ok(record().filter(|_| version == VERSION))
    }

    /// Whether both say the same, whatever Godot has made of their numbers.
    pub fn is_like(&self, other: Self) -> bool {
        is_near(&self.at, &other.at)
            && is_near(&self.mean, &other.mean)
            && self.groups.len() == other.groups.len()
            && self.groups.iter().zip(&other.groups).all(|(a, b)| a.0 == b.0 && is_near(&a.1, &b.1))
            && *self == Self { at: self.at, mean: self.mean, groups: self.groups.clone(), ..other }
    }

    pub fn spelt(&self, line: &str) -> String {
        let strings = |all: &[String]| {
            (!all.is_empty()).then(|| {
                spell::list("PackedStringArray", all, |text, it| spell::push_string(text, it))
            })
        };
        let placing =
            |it: &DAffine3| (*it != DAffine3::IDENTITY).then(|| transform::spelt(it, None));
        let flag = |is_so: bool| is_so.then(|| "true".into());
        let emptied = self.emptied.iter().map(|(path, taken)| {
            (
                path,
                spell::array(
                    taken.iter().map(|(index, it)| format!("[{index}, {}]", spell::string(it))),
                ),
            )
        });
        let live = |all: &[(String, String)]| {
            (!all.is_empty())
                .then(|| spell::dictionary(all.iter().map(|(key, it)| (key, it)), line))
        };
        let groups = self.groups.iter().map(|(path, it)| (path, transform::spelt(it, None)));
        let entries = [
            ("added", strings(&self.added)),
            ("at", placing(&self.at)),
            ("emptied", (!self.emptied.is_empty()).then(|| spell::dictionary(emptied, line))),
            ("groups", (!self.groups.is_empty()).then(|| spell::dictionary(groups, line))),
            ("held", flag(self.is_held)),
            ("holds", flag(self.holds)),
            ("keeps", flag(self.keeps)),
            ("look", live(&self.look)),
            ("mean", placing(&self.mean)),
            ("members", strings(&self.members)),
            ("nodes", (!self.nodes.is_empty()).then(|| spell::string(&self.nodes))),
            ("opened", strings(&self.opened)),
            (
                "places",
                (!self.places.is_empty())
                    .then(|| spell::integers("PackedInt32Array", self.places.iter().copied())),
            ),
            ("resources", live(&self.resources)),
            ("under", (!self.holds).then(|| spell::string(&self.under))),
            ("version", Some(VERSION.to_string())),
        ];
        spell::dictionary(entries.into_iter().filter_map(|(key, value)| Some((key, value?))), line)
    }
}

/// Equal but for the six digits to which Godot before 4.5 rounds when it saves.
pub fn is_near(a: &DAffine3, b: &DAffine3) -> bool {
    let size = a.matrix3.to_cols_array().into_iter().fold(0.0, |most: f64, it| most.max(it.abs()));
    let reach = a.translation.abs().max_element();
    a.matrix3.abs_diff_eq(b.matrix3, 1e-4 * size)
        && a.translation.abs_diff_eq(b.translation, 2e-3 + 2e-5 * reach)
}

/// Of transforms, number by number. It tells whether any of them has changed.
#[derive(Default)]
pub struct Mean([f64; 12], u32);

impl Mean {
    pub fn add(&mut self, transform: &DAffine3) {
        self.0.iter_mut().zip(transform.to_cols_array()).for_each(|(sum, number)| *sum += number);
        self.1 += 1;
    }

    pub fn get(&self) -> DAffine3 {
        match self.1 {
            0 => DAffine3::IDENTITY,
            count => DAffine3::from_cols_array(&self.0.map(|sum| sum / f64::from(count))),
        }
    }
}
