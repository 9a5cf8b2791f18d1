//! What a batch remembers of its originals. Tags survive pasting and copying, as comments would
//! not, and they are on an editor-only component, so that the game ships without them.

use std::borrow::Cow;

use glam::BVec3;
use percent_encoding::{
    AsciiSet, CONTROLS, PercentEncode, percent_decode_str, utf8_percent_encode,
};

/// The first tag begins with this, and goes on with the version.
pub const MARK: &str = "Levelwright;";
pub const VERSION: &str = "1";
/// A name in Unreal holds 1,023 characters. What does not fit goes on in a tag that begins with `+`.
const MOST_LETTERS: usize = 1000;
const RESERVED: &AsciiSet = &CONTROLS.add(b';').add(b'%').add(b'"').add(b'\'').add(b'\\').add(b'+');

pub fn encoded(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

pub fn decoded(field: &str) -> Cow<'_, str> {
    percent_decode_str(field).decode_utf8_lossy()
}

/// What one actor has that others like it need not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub name: String,
    /// Empty if it has none.
    pub label: String,
    pub folder: String,
    /// The name of the actor that it is attached to.
    pub parent: String,
    /// Further attributes of its first line, each after a space.
    pub header: String,
    /// Further lines, each with a line feed.
    pub lines: String,
}

impl Identity {
    /// What the editor's outliner shows.
    pub fn shown(&self) -> &str {
        if self.label.is_empty() { &self.name } else { &self.label }
    }
}

/// The original of one instance.
#[derive(Clone, Debug)]
pub struct Original<'a> {
    pub actor: Cow<'a, Identity>,
    /// Empty for the actor's root.
    pub component: Cow<'a, str>,
    /// Which of its scales were negative, which a matrix does not say.
    pub negative: BVec3,
    /// What its [seat](super::seats) tag would say.
    pub seat: String,
}

impl Original<'_> {
    /// Calls `found` with each of its tags.
    pub fn write(&self, scratch: &mut String, mut found: impl FnMut(&str, &str)) {
        let Identity { name, label, folder, parent, header, lines } = &*self.actor;
        let signs = ["", "1", "2", "3", "4", "5", "6", "7"][self.negative.bitmask() as usize];
        let fields: [&str; 8] =
            [label, folder, parent, &self.component, signs, header, lines, &self.seat];
        scratch.clear();
        scratch.extend(encoded(name));
        let used = fields.iter().rposition(|field| !field.is_empty()).unwrap_or(0);
        for field in &fields[..=used] {
            scratch.push(';');
            scratch.extend(encoded(field));
        }
        for start in (0..scratch.len()).step_by(MOST_LETTERS) {
            let end = scratch.len().min(start + MOST_LETTERS);
            found(if start == 0 { "" } else { "+" }, &scratch[start..end]);
        }
    }

    fn read(text: &str) -> Original<'static> {
        let mut fields = text.split(';').map(decoded);
        let [name, label, folder, parent, component, signs, header, lines, seat] =
            std::array::from_fn(|_| fields.next().unwrap_or_default().into_owned());
        let signs: u8 = signs.parse().unwrap_or(0);
        // These are written back as they are, so they must hold nothing but what we put there.
        let one_line =
            |text: String| if text.contains(['\r', '\n']) { String::new() } else { text };
        let lines = lines.split_inclusive('\n').filter(|line| {
            let (name, value) = super::syntax::split_property(line);
            super::key::Key::of(name, value.is_some()) == super::key::Key::Personal
                && line.ends_with('\n')
                && !line.contains('\r')
        });
        let (name, parent, header) = (one_line(name), one_line(parent), one_line(header));
        Original {
            actor: Cow::Owned(Identity {
                name,
                label,
                folder,
                parent,
                header,
                lines: lines.collect(),
            }),
            component: component.into(),
            seat,
            negative: BVec3::new(signs & 1 != 0, signs & 2 != 0, signs & 4 != 0),
        }
    }
}

/// From the tags after the first.
pub fn originals<'t>(tags: impl Iterator<Item = &'t str>) -> Vec<Original<'static>> {
    let mut texts = Vec::<Cow<'_, str>>::new();
    for tag in tags {
        match tag.strip_prefix('+').zip(texts.last_mut()) {
            Some((more, last)) => last.to_mut().push_str(more),
            None => texts.push(tag.into()),
        }
    }
    texts.iter().map(|text| Original::read(text)).collect()
}
