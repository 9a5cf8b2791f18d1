//! Finds what has become of each actor, and changes only its lines.

mod batches;
mod cook;
mod fate;
mod names;
mod patch;
mod spell;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use levelwright_geom::parallel;
use levelwright_world::{LevelId, World};

use self::fate::{Fate, Now, Survey};
use super::{Facts, Levels, text};
use crate::{
    Files, Refusal, WriteError,
    format::{Difference, Output, Rendered, Replacements, SideFiles},
};

/// What to paste into the editor, and what to do there by hand, since pasting only adds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paste {
    /// The actors that are new or have changed.
    pub text: String,
    /// The actors that these replace.
    pub delete: Vec<Original>,
    /// Those that are to be kept, hidden and editor-only.
    pub hide: Vec<Original>,
    /// Components whose actors carry more than was merged. Each is to lose its mesh.
    pub clear: Vec<Original>,
}

/// An actor in the editor, or one of its components.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Original {
    /// As the outliner shows it.
    pub label: String,
    /// Unique in its level.
    pub name: String,
    /// `None` for the whole actor, or its root.
    pub component: Option<String>,
}

/// An object's name, and why its change cannot be written.
type Objection = (String, Refusal);

/// What is done to an actor that is in the text.
enum Change {
    Remove,
    /// Some lines change. It says whether only so that the actor is hidden, and which parts only
    /// lose their meshes; `None` if the actor itself is different.
    Patch(Replacements, Option<(bool, Vec<u32>)>),
}

#[derive(Default)]
struct Plan {
    /// By actor, ascending.
    changes: Vec<(u32, Change)>,
    new: Vec<String>,
}

/// A world compared with what was read.
pub struct Changes<'a> {
    levels: &'a Levels,
    world: &'a World,
    now: OnceLock<Now>,
    plans: Vec<OnceLock<Result<Plan, Objection>>>,
}

impl<'a> Changes<'a> {
    pub fn new(levels: &'a Levels, world: &'a World) -> Self {
        let plans = levels.documents.iter().map(|_| OnceLock::new()).collect();
        Self { levels, world, now: OnceLock::new(), plans }
    }

    fn plan(&self, level: LevelId, output: &Path) -> Result<&Plan, WriteError> {
        let plan = self.plans[level.0 as usize].get_or_init(|| {
            if self.world.unshared(&self.levels.snapshot).0.next().is_none() {
                return Ok(Plan::default());
            }
            let now = self.now.get_or_init(|| Now::new(self.world));
            Survey::new(self.levels, self.world, now, level).plan()
        });
        let refused = |(object, refusal): &Objection| WriteError::Refused {
            path: output.into(),
            object: object.clone(),
            refusal: refusal.clone(),
        };
        plan.as_ref().map_err(refused)
    }

    /// Ascending.
    fn edits<'p>(&self, level: LevelId, plan: &'p Plan) -> Vec<(Range<usize>, &'p str)> {
        let document = &self.levels.documents[level.0 as usize];
        let mut edits = Vec::with_capacity(plan.changes.len() + plan.new.len());
        for (actor, change) in &plan.changes {
            match change {
                Change::Remove => edits.push((document.actors[*actor as usize].span.clone(), "")),
                Change::Patch(own, _) => {
                    edits.extend(own.iter().map(|(old, new)| (old.clone(), new.as_str())))
                }
            }
        }
        let (end, text) = (document.end..document.end, &document.text);
        let is_open = !matches!(text.utf8[..document.end].last(), None | Some(b'\n' | b'\r'));
        edits.extend((is_open && !plan.new.is_empty()).then_some((end.clone(), text.newline)));
        edits.extend(plan.new.iter().map(|actor| (end.clone(), actor.as_str())));
        let removed = plan.changes.iter().filter(|(_, change)| matches!(change, Change::Remove));
        // Or nothing would be left to say that it is T3D.
        if document.is_bare && plan.new.is_empty() && removed.count() == document.actors.len() {
            let lines = [text.newline, "Begin Map", text.newline, "End Map", text.newline];
            edits.extend(lines.map(|part| (end.clone(), part)));
        }
        edits
    }

    /// In UTF-8; `None` if it is as it was.
    fn changed_text(&self, level: LevelId, output: &Path) -> Result<Option<Vec<u8>>, WriteError> {
        let text = &self.levels.documents[level.0 as usize].text.utf8;
        let edits = self.edits(level, self.plan(level, output)?);
        Ok((!edits.is_empty()).then(|| text::spliced(text, 0..text.len(), &edits)))
    }

    fn paste(&self, level: LevelId, name: &Path) -> Result<Paste, WriteError> {
        let (document, plan) = (&self.levels.documents[level.0 as usize], self.plan(level, name)?);
        let (mut paste, newline) = (Paste::default(), document.text.newline);
        paste.text.extend(["Begin Map", newline, "   Begin Level", newline]);
        for (actor, change) in &plan.changes {
            let actor = &document.actors[*actor as usize];
            let original = |component: &str| Original {
                label: actor.identity.shown().into(),
                name: actor.identity.name.clone(),
                component: (!component.is_empty()).then(|| component.into()),
            };
            match change {
                Change::Remove => paste.delete.push(original("")),
                Change::Patch(_, Some((true, _))) => paste.hide.push(original("")),
                Change::Patch(_, Some((false, parts))) => paste
                    .clear
                    .extend(parts.iter().map(|&at| original(&document.parts[at as usize].name))),
                Change::Patch(edits, None) => {
                    let changed = text::spliced(&document.text.utf8, actor.span.clone(), edits);
                    let changed = String::from_utf8_lossy(&changed);
                    paste.text.extend([changed.trim_start_matches('\u{feff}').trim_end(), newline]);
                    paste.delete.push(original(""));
                }
            }
        }
        paste.text.extend(plan.new.iter().map(String::as_str));
        for line in ["   End Level", "Begin Surface", "End Surface", "End Map"] {
            paste.text.extend([line, newline]);
        }
        Ok(paste)
    }
}

impl Survey<'_> {
    fn plan(&self) -> Result<Plan, Objection> {
        let (actors, newcomers) = (&self.document.actors, self.newcomers());
        let changes = parallel::map_ranges(actors.len(), 4096, |range| {
            let untouchable = Facts::RECORDED | Facts::DAMAGED;
            let written = range.filter(|&at| !actors[at].facts.intersects(untouchable));
            let changes = written.filter_map(|at| {
                let change = match self.fate(at as u32) {
                    Fate::Goes => Ok(Some(Change::Remove)),
                    _ if actors[at].facts.contains(Facts::BATCHES) => {
                        self.rewrite(at as u32, &newcomers)
                    }
                    fate => self.patch(at as u32, fate == Fate::Hides),
                };
                change.map(|change| Some((at as u32, change?))).transpose()
            });
            changes.collect::<Result<Vec<_>, _>>()
        });
        let changes = changes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let plan = Plan {
            changes: changes.into_iter().flatten().collect(),
            new: self.new_actors(&newcomers)?,
        };
        let is_changed = !(plan.changes.is_empty() && plan.new.is_empty());
        if is_changed && self.document.text.is_lossy {
            return Err((String::new(), super::admit::NOT_TEXT));
        }
        Ok(plan)
    }
}

impl Difference for Changes<'_> {
    fn is_changed(&self, level: LevelId) -> bool {
        let plan = self.plan(level, Path::new(""));
        !plan.is_ok_and(|plan| plan.changes.is_empty() && plan.new.is_empty())
    }

    fn rendered(&self, level: LevelId, name: &Path, _: &Output) -> Result<Rendered, WriteError> {
        let text = &self.levels.documents[level.0 as usize].text;
        let changed = self.changed_text(level, name)?;
        let bytes = changed.map_or_else(|| text.stored.clone(), |changed| text.encode(changed));
        Ok(Rendered { bytes, ..Rendered::default() })
    }

    fn cooked(&self, names: &[PathBuf], _: &[Output]) -> Result<Vec<Rendered>, WriteError> {
        let levels = (0..).map(LevelId).zip(names).zip(&self.levels.documents);
        let cooked = levels.map(|((level, name), document)| {
            if let Some(problem) = document.problems.first() {
                let why = format!("a level with a flaw cannot be cooked: {problem}");
                return Err(WriteError::Unsupported { path: name.clone(), why });
            }
            let changed = self.changed_text(level, name)?;
            let text = String::from_utf8_lossy(changed.as_deref().unwrap_or(&document.text.utf8));
            Ok(Rendered { bytes: document.text.encode(cook::cook(&text)), ..Rendered::default() })
        });
        cooked.collect()
    }

    fn replacements(
        &self,
        level: LevelId,
        output: &Output,
    ) -> Result<Option<(Replacements, SideFiles)>, WriteError> {
        let mut joined = Replacements::new();
        for (old, new) in self.edits(level, self.plan(level, &output.path)?) {
            match joined.last_mut().filter(|(last, _)| last.end == old.start) {
                Some((last, text)) => {
                    last.end = old.end;
                    text.push_str(new);
                }
                None => joined.push((old, new.into())),
            }
        }
        Ok(Some((joined, Vec::new())))
    }
}

impl Files {
    /// What brings a level in Unreal's editor to `world`. `None` unless the levels are T3D.
    pub fn paste(&self, world: &World, level: LevelId) -> Option<Result<Paste, WriteError>> {
        Some(Changes::new(self.read_as::<Levels>()?, world).paste(level, self.path(level)))
    }
}
