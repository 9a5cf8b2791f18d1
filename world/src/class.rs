use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use crate::Object;

/// Named values that a client keeps on an object or a class.
pub type Properties = BTreeMap<String, Value>;

/// A kind of object. It is a template, and never one of a world's objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// Unique within a world.
    pub name: Arc<str>,
    /// The class that it extends; only [`Classes::OBJECT`] has none.
    pub parent: Option<Arc<str>>,
    /// Its default object, where that differs from its parent's.
    pub defaults: Properties,
}

/// Why a class could not be declared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ClassError {
    /// The parent is missing.
    #[error("the class {0:?} must extend one that has been declared")]
    NoParent(Arc<str>),
    /// The name is in use.
    #[error("the class {0:?} has already been declared differently")]
    Redeclared(Arc<str>),
}

/// A hierarchy of classes, each listed after its parent.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    all: Vec<Class>,
    by_name: BTreeMap<Arc<str>, usize>,
}

impl Default for Classes {
    fn default() -> Self {
        let built_in = [
            (Self::OBJECT, None),
            (Self::MESH, Some(Self::OBJECT)),
            (Self::INSTANCED_MESH, Some(Self::MESH)),
        ];
        let all = built_in.map(|(name, parent)| Class {
            name: name.into(),
            parent: parent.map(Into::into),
            defaults: Properties::new(),
        });
        Self {
            by_name: all.iter().map(|class| class.name.clone()).zip(0..).collect(),
            all: all.into(),
        }
    }
}

impl Classes {
    /// The root of the hierarchy.
    pub const OBJECT: &str = "Object";
    /// An object that draws a mesh.
    pub const MESH: &str = "Mesh";
    /// An object that draws a mesh once per instance.
    pub const INSTANCED_MESH: &str = "InstancedMesh";
    const BUILT_IN: usize = 3;

    pub(crate) fn declare(&mut self, class: Class) -> Result<(), ClassError> {
        match self.get(&class.name) {
            Some(known) if *known == class => return Ok(()),
            Some(_) => return Err(ClassError::Redeclared(class.name)),
            None if class.parent.as_ref().and_then(|parent| self.get(parent)).is_none() => {
                return Err(ClassError::NoParent(class.name));
            }
            None => {}
        }
        self.by_name.insert(class.name.clone(), self.all.len());
        self.all.push(class);
        Ok(())
    }

    /// Every class.
    pub fn all(&self) -> &[Class] {
        &self.all
    }

    /// The classes that a format or a client declared.
    pub fn declared(&self) -> &[Class] {
        &self.all[Self::BUILT_IN..]
    }

    /// The class with this name.
    pub fn get(&self, name: &str) -> Option<&Class> {
        self.by_name.get(name).map(|&index| &self.all[index])
    }

    /// The class, its parent, and so on up to the root.
    pub fn lineage(&self, name: &str) -> impl Iterator<Item = &Class> + use<'_> {
        std::iter::successors(self.get(name), |class| self.get(class.parent.as_ref()?))
    }

    /// The name of an object's class: the one in its record, its source's, or a built-in one.
    pub fn name_of<'a>(&self, object: &'a Object) -> &'a str {
        let own = object
            .record
            .as_ref()
            .and_then(|record| record.class.as_deref())
            .or(object.class.as_deref());
        own.unwrap_or(match (object.mesh, &object.instances) {
            (None, _) => Self::OBJECT,
            (Some(_), None) => Self::MESH,
            (Some(_), Some(_)) => Self::INSTANCED_MESH,
        })
    }

    /// Whether the object's class is `class` or extends it.
    pub fn is_a(&self, object: &Object, class: &str) -> bool {
        let own = self.name_of(object);
        class == Self::OBJECT
            || own == class
            || self.lineage(own).any(|ancestor| &*ancestor.name == class)
    }

    /// A class's whole default object.
    pub fn defaults(&self, name: &str) -> Properties {
        let mut all = Properties::new();
        for (key, value) in self.lineage(name).flat_map(|class| &class.defaults) {
            all.entry(key.clone()).or_insert_with(|| value.clone());
        }
        all
    }

    /// An object's properties, with its class's default object supplying those that it omits.
    pub fn properties(&self, object: &Object) -> Properties {
        let mut all = self.defaults(self.name_of(object));
        all.extend(object.record.iter().flat_map(|record| record.properties.clone()));
        all
    }
}
