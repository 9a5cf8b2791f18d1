//! Changes the lines of an actor that stays in the text.

use std::ops::Range;

use glam::{BVec3, DAffine3, DVec3};
use levelwright_world::Instances;

use super::{
    Change, Objection,
    fate::Survey,
    spell::{Layout, PLACEMENT, next_tag},
};
use crate::{
    format::Replacements,
    t3d::{
        Facts, Part, Role, admit,
        key::Key,
        pose::{self, Pose},
        read::{FOLIAGE_FIELDS, foliage_pose, placement},
        seats,
        syntax::{ActorText, Line, Sub},
        text::Text,
        value,
    },
};

/// What Unreal's own Merge Actors sets on the originals that it keeps.
const SHELVING: [(Key, &str); 3] = [
    (Key::Hidden, "bHidden=True"),
    (Key::EditorOnly, "bIsEditorOnlyActor=True"),
    (Key::HiddenInEditor, "bHiddenEd=True"),
];

/// Edits of one actor, whose own text is parsed again from `start`.
struct Patch<'a> {
    text: &'a Text,
    start: usize,
    edits: Replacements,
}

impl<'a> Patch<'a> {
    fn layout(&self, line: usize) -> Layout<'a> {
        Layout::at(self.text, self.start + line)
    }

    fn replace(&mut self, span: &Range<usize>, new: String) {
        self.edits.push((self.start + span.start..self.start + span.end, new));
    }

    fn rewrite(&mut self, line: &Line<'_>, pieces: &[&str]) {
        let mut new = String::new();
        self.layout(line.span.start).line(&mut new, 0, pieces);
        self.replace(&line.span, new);
    }

    /// Adds a line at `at` to the block whose last line begins at `end`.
    fn insert(&mut self, at: usize, end: usize, pieces: &[&str]) {
        let mut new = String::new();
        self.layout(end).line(&mut new, 1, pieces);
        self.replace(&(at..at), new);
    }

    fn remove<'l>(&mut self, lines: impl Iterator<Item = &'l Line<'l>>) {
        lines.for_each(|line| self.replace(&line.span, String::new()));
    }

    fn place(&mut self, sub: &Sub<'_>, part: &Part, new: &Pose) {
        let (written, _) = placement(sub).unwrap_or_default();
        let is_turned = 1.0 - part.own.rotation.dot(new.rotation).abs() > 1e-15;
        let keys = [Key::Location, Key::Rotation, Key::Scale];
        for (at, (name, members, _)) in PLACEMENT.into_iter().enumerate() {
            let (old, mut new) = (written[at], new.numbers()[at]);
            let is_same = |axis: usize| (old[axis] - new[axis]).abs() < 1.5e-6;
            if (0..3).all(is_same) || (keys[at] == Key::Rotation && !is_turned) {
                continue;
            }
            new = [0, 1, 2].map(|axis| if is_same(axis) { old[axis] } else { new[axis] });
            let pieces = [name, "=", &value::spelt(members, new)];
            match sub.with(keys[at]).next_back() {
                Some(line) => self.rewrite(line, &pieces),
                // What a Blueprint supplies is not known, so neither is what it becomes.
                None if part.facts.contains(Facts::UNPLACED) => {}
                None => self.insert(sub.body.end, sub.body.end, &pieces),
            }
        }
    }

    fn seats(&mut self, sub: &Sub<'_>, seats: &[String]) {
        let (mut text, first) = (String::new(), next_tag(sub.lines.iter().map(|line| line.text)));
        self.layout(sub.body.end).seats(&mut text, 1, first, seats);
        self.replace(&(sub.body.end..sub.body.end), text);
        self.remove(sub.with(Key::Seat));
    }

    fn instances(&mut self, sub: &Sub<'_>, old: &Instances, new: &Instances) {
        let mut lines = vec![None; new.slots().max(old.slots()) as usize];
        for line in sub.with(Key::Instance) {
            line.index()
                .and_then(|at| lines.get_mut(at))
                .into_iter()
                .for_each(|it| *it = Some(line));
        }
        let matrix = |slot: u32| {
            let written = lines[slot as usize].and_then(|line| value::instance(line.value));
            edited(written.unwrap_or(DAffine3::IDENTITY), slot, old, new)
        };
        let mut changed = Vec::from_iter(old.differences(new));
        changed.sort_unstable();
        changed.dedup();
        let line_of = |slot: u32| lines[slot as usize].filter(|_| new.is_present(slot));
        match changed.iter().map(|&slot| Some((slot, line_of(slot)?))).collect::<Option<Vec<_>>>() {
            Some(moved) => {
                for (slot, line) in moved {
                    let mut text = String::new();
                    self.layout(line.span.start).instance(
                        &mut text,
                        0,
                        slot as usize,
                        &matrix(slot),
                    );
                    self.replace(&line.span, text);
                }
            }
            None => {
                let (mut text, layout) = (String::new(), self.layout(sub.body.end));
                for (index, slot) in new.present().enumerate() {
                    layout.instance(&mut text, 1, index, &matrix(slot));
                }
                let at = sub.with(Key::Instance).next().map_or(sub.body.start, |it| it.span.start);
                self.replace(&(at..at), text);
                self.remove(sub.with(Key::Instance));
            }
        }
        self.remove(sub.with(Key::InstanceCache));
    }

    fn foliage(&mut self, sub: &Sub<'_>, old: &Instances, new: &Instances) {
        for (slot, line) in (0..old.slots()).zip(&sub.lines) {
            let Some(written) = foliage_pose(line.text) else { continue };
            if !new.is_present(slot) {
                self.replace(&line.span, String::new());
            } else if old.get(slot) != new.get(slot) {
                let (before, after) = (written.matrix(), edited(written.matrix(), slot, old, new));
                let numbers = Pose::of(&after, written.negative()).numbers();
                let changed = if before.matrix3 == after.matrix3 { 1 } else { 3 };
                let mut fields = Vec::from_iter(
                    value::attributes(line.text).map(|(name, spelt)| (name, spelt.to_owned())),
                );
                for (name, numbers) in FOLIAGE_FIELDS.into_iter().zip(numbers).take(changed) {
                    let spelt = numbers.map(|number| format!("{number:.6}")).join(",");
                    match fields.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
                        Some((_, own)) => *own = spelt,
                        None => fields.push((name, spelt)),
                    }
                }
                let fields = Vec::from_iter(fields.iter().map(|(name, it)| format!("{name}={it}")));
                self.rewrite(line, &[&fields.join(" ")]);
            }
        }
    }
}

/// The world holds instances in single precision, so what did not change is taken from the text.
fn edited(written: DAffine3, slot: u32, old: &Instances, new: &Instances) -> DAffine3 {
    let after = new.get(slot);
    let Some(before) = (slot < old.slots()).then(|| old.get(slot)) else {
        return after.to_affine();
    };
    let is_same: BVec3 = before.translation.cmpeq(after.translation);
    let is_turned = (before.rotation, before.scale) != (after.rotation, after.scale);
    DAffine3 {
        matrix3: if is_turned { after.to_affine().matrix3 } else { written.matrix3 },
        translation: DVec3::select(is_same, written.translation, after.translation.as_dvec3()),
    }
}

impl Survey<'_> {
    /// What the text must say of a part's place, if that has changed.
    fn new_pose(&self, at: u32, part: &Part) -> Result<Option<Pose>, Objection> {
        let base = part.parent.filter(|_| part.is_relative);
        let (own, above) = (self.moved(at), base.and_then(|base| self.moved(base)));
        let Some(matrix) = self.placed(self.id(at)).filter(|_| own.or(above).is_some()) else {
            return Ok(None);
        };
        let base = base.map(|base| above.unwrap_or(self.document.parts[base as usize].world));
        let world = own.unwrap_or(part.world);
        let new = base.map_or(world, |base| world.relative_to(&base, part.absolute));
        let is_same = new.location.abs_diff_eq(part.own.location, 1.5e-6)
            && new.matrix().matrix3.abs_diff_eq(part.own.matrix().matrix3, 1e-7);
        if is_same || part.role == Role::Fixed {
            return Ok(None);
        }
        let again = base.map_or(new, |base| new.under(&base, part.absolute));
        if !pose::has_same_axes(&again.matrix(), matrix) {
            let name = self.world.object(self.id(at)).map(|object| object.name.to_string());
            return Err((name.unwrap_or_default(), admit::SHEARED));
        }
        Ok(Some(new))
    }

    pub(super) fn patch(&self, at: u32, hides: bool) -> Result<Option<Change>, Objection> {
        let (actor, text) = (&self.document.actors[at as usize], &self.document.text);
        let mut patch = Patch { text, start: actor.span.start, edits: Vec::new() };
        let written =
            std::cell::LazyCell::new(|| ActorText::parse(text.slice(actor.span.clone()), 0));
        let (mut is_different, mut cleared) = (false, Vec::new());
        for (index, part) in self.document.parts_of(actor) {
            let (id, sub) = (self.id(index), || &written.subs[part.sub as usize]);
            if let Some(new) = self.new_pose(index, part)? {
                patch.place(sub(), part, &new);
                is_different = true;
            }
            let [old, new] = [&self.levels.snapshot, self.world].map(|world| world.object(id));
            let Some((old, new)) = old.zip(new).filter(|(old, _)| old.mesh.is_some()) else {
                continue;
            };
            if seats::tags(old) != seats::tags(new) {
                patch.seats(sub(), &seats::tags(new));
                is_different |= new.instances.as_ref().is_none_or(|all| all.count() > 0);
            }
            let is_drawn = self.placed(id).is_some() && (hides || self.batch_of(id).is_none());
            match (part.facts.contains(Facts::EMPTIED), is_drawn) {
                (false, false) => {
                    patch.remove(sub().with(Key::Mesh));
                    cleared.push(index);
                }
                (true, true) if !hides => {
                    let spelt =
                        old.mesh.map_or("", |mesh| &self.levels.styles[mesh.0 as usize].spelt);
                    patch.remove(sub().with(Key::Mesh));
                    patch.insert(sub().body.start, sub().body.end, &["StaticMesh=", spelt]);
                    is_different = true;
                }
                _ => {}
            }
            if let Some((old, new)) = old.instances.as_ref().zip(new.instances.as_ref())
                && !hides
                && old.differences(new).next().is_some()
            {
                match part.role {
                    Role::Foliage => patch.foliage(sub(), old, new),
                    _ => patch.instances(sub(), old, new),
                }
                cleared.extend((new.count() == 0).then_some(index));
                is_different |= new.count() > 0;
            }
        }
        let (end, is_shelved) =
            (actor.last_line - actor.span.start, actor.facts.contains(Facts::SHELVED));
        if hides && !is_shelved {
            let mut lines = String::new();
            SHELVING.iter().for_each(|(_, line)| patch.layout(end).line(&mut lines, 1, &[line]));
            patch.replace(&(end..end), lines);
        } else if is_shelved && !hides {
            let ours = SHELVING.iter().filter_map(|(key, _)| {
                written.lines.iter().rfind(|line| line.key == *key && value::is_true(line.value))
            });
            patch.remove(ours);
            is_different = true;
        }
        patch.edits.sort_by_key(|(old, _)| (old.start, old.end));
        let only = (!is_different).then_some((hides, cleared));
        Ok((!patch.edits.is_empty()).then_some(Change::Patch(patch.edits, only)))
    }
}
