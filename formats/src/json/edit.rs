//! Changes to arrays and objects. A value of the wrong kind is replaced by an empty one first.

use serde_json::Value;

use super::{Container, DEEPEST, Entry, Json, quote, unquote};

impl<'a> Json<'a> {
    pub fn array() -> Self {
        Self::from_iter([])
    }

    /// An object with this name, unless it is empty.
    pub fn named(name: &str) -> Self {
        let mut json = Self::object();
        if !name.is_empty() {
            json.set("name", Self::string(name));
        }
        json
    }

    pub fn from_members<'m>(members: impl IntoIterator<Item = (&'m String, &'m Value)>) -> Self {
        let mut json = Self::object();
        members.into_iter().for_each(|(key, value)| json.push_member(key, value.into()));
        json
    }

    fn append(&mut self, entry: Entry<'a>) -> usize {
        let is_member = !entry.key.is_empty();
        if self.container().is_none_or(|container| container.is_object != is_member) {
            *self = if is_member { Self::object() } else { Self::array() };
        }
        self.container().map_or(0, |container| {
            container.entries.push(entry);
            container.entries.len() - 1
        })
    }

    /// Adds an element, and returns its index.
    pub fn push(&mut self, value: Self) -> u32 {
        self.append(Entry::new("".into(), value)) as u32
    }

    /// Adds a member whose key is known to be new, without searching for it.
    pub fn push_member(&mut self, key: &str, value: Self) {
        self.append(Entry::new(quote(key), value));
    }

    /// The member, added as `null` if it is missing.
    pub fn member(&mut self, key: &str) -> &mut Self {
        let position = self.position(key);
        let position = position.unwrap_or_else(|| self.append(Entry::new(quote(key), Self::NULL)));
        &mut self.entries()[position].value
    }

    pub fn set(&mut self, key: &str, value: impl Into<Self>) {
        *self.member(key) = value.into();
    }

    pub fn retain(&mut self, keep: impl FnMut(&mut Entry<'a>) -> bool) {
        if let Some(container) = self.container() {
            container.entries.retain_mut(keep);
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.retain(|entry| !entry.has_key(key));
    }

    /// Removes the member if it has no entries.
    pub fn prune(&mut self, key: &str) {
        if self.get(key).is_some_and(|value| value.entries().is_empty()) {
            self.remove(key);
        }
    }

    /// Leaves `null` in its place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::NULL)
    }

    /// Drops the layout, so that the value takes that of the document it is put in.
    pub fn without_layout(mut self) -> Self {
        let forget = |json: &mut Self| {
            if let Some(container) = json.container() {
                container.layout = None;
                for entry in &mut container.entries {
                    (entry.separator, entry.colon) = ("", "");
                }
            }
            true
        };
        forget(&mut self);
        self.visit(&mut |_, value| forget(value));
        self
    }

    /// Text that is the same for equal values, whatever their layout, spelling and order of keys.
    pub fn canonical(mut self) -> String {
        let mut text = String::new();
        self.write_canonical(&mut text, DEEPEST);
        text
    }

    fn write_canonical(&mut self, out: &mut String, depth: usize) {
        if depth > 0 {
            self.container();
        }
        match self {
            Self::Open(container) => {
                let Container { is_object, entries, .. } = &mut **container;
                entries.sort_by(|a, b| a.key().cmp(&b.key()));
                out.push(if *is_object { '{' } else { '[' });
                for entry in entries {
                    out.push_str(&quote(&entry.key()));
                    entry.value.write_canonical(out, depth.saturating_sub(1));
                    out.push(',');
                }
                out.push(';');
            }
            Self::Text(text) => match (unquote(text), text.parse::<f64>()) {
                (Some(string), _) => out.push_str(&quote(&string)),
                // Integers stay as text, since they may be too long for an f64.
                (_, Ok(number)) if text.contains(['.', 'e', 'E']) => *out += &number.to_string(),
                _ => out.push_str(text),
            },
        }
    }
}
