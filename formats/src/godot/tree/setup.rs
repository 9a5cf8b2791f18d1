//! A node's class and properties, apart from its transform.
//!
//! A setup is an earlier one and one more property, so the many nodes that are alike share one, and
//! are made sense of once.

use std::sync::Arc;

use hashbrown::HashSet;

use crate::{
    Refusal,
    godot::{
        file::File,
        stock::ShapeId,
        syntax::{Settings, Value},
    },
    json::Span,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SetupId(pub u32);

/// What a node is before any scene says more. All but the class come from importing a model.
#[derive(Clone, Default)]
pub struct Base {
    pub class: Arc<str>,
    pub shape: Option<ShapeId>,
    /// Why it is not known what it is.
    pub unread: Option<String>,
    /// Why its mesh cannot go into a batch.
    pub obstacle: Option<Refusal>,
    /// Properties, as text.
    pub settings: Vec<(&'static str, String)>,
    /// The model, and its node there.
    pub model_node: Option<(usize, u32)>,
    pub is_skinned: bool,
    pub is_scripted: bool,
}

impl Base {
    pub fn of(class: &str) -> Self {
        Self { class: class.into(), ..Self::default() }
    }

    pub fn unread(why: String) -> Self {
        Self { unread: Some(why), ..Self::of("Node3D") }
    }
}

enum Setup {
    Base(Box<Base>),
    Property { earlier: SetupId, file: Arc<File>, key: Span, value: Span },
}

#[derive(Default)]
pub struct Setups(Vec<Setup>);

#[derive(Clone, Copy)]
pub struct Property<'a> {
    pub key: &'a str,
    pub value: Value<'a>,
    /// Where its references lead from.
    pub file: Option<&'a Arc<File>>,
}

/// A setup written out, with each key once.
pub struct Sheet<'a> {
    pub base: &'a Base,
    pub properties: Vec<Property<'a>>,
}

impl Setups {
    fn push(&mut self, setup: Setup) -> SetupId {
        self.0.push(setup);
        SetupId(self.0.len() as u32 - 1)
    }

    pub fn add(&mut self, base: Base) -> SetupId {
        self.push(Setup::Base(Box::new(base)))
    }

    /// `key` and `value` are slices of the text of `file`.
    pub fn with(&mut self, earlier: SetupId, file: &Arc<File>, key: &str, value: &str) -> SetupId {
        let [key, value] = [key, value].map(|part| Span::of(part, &file.text));
        self.push(Setup::Property { earlier, file: file.clone(), key, value })
    }

    pub fn sheet(&self, mut id: SetupId) -> Sheet<'_> {
        let (mut properties, mut keys) = (Vec::new(), HashSet::new());
        let base = loop {
            match &self.0[id.0 as usize] {
                Setup::Base(base) => break base,
                Setup::Property { earlier, file, key, value } => {
                    let [key, value] = [key, value].map(|part| part.within(&file.text));
                    properties.push(Property { key, value: Value(value), file: Some(file) });
                    id = *earlier;
                }
            }
        };
        let imported =
            base.settings.iter().map(|(key, it)| Property { key, value: Value(it), file: None });
        properties.extend(imported);
        properties.retain(|property| keys.insert(property.key));
        properties.reverse();
        Sheet { base, properties }
    }
}

impl<'a> Sheet<'a> {
    /// One that is null counts as set.
    pub fn property(&self, key: &str) -> Option<Property<'a>> {
        self.properties.iter().find(|property| property.key == key).copied()
    }
}

impl<'a> Settings<'a> for Sheet<'a> {
    fn setting(&self, key: &str) -> Option<Value<'a>> {
        self.property(key).map(|property| property.value).filter(|value| !value.is_null())
    }
}
