use levelwright_world::{Class, Classes, Properties};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Session};

/// A kind of object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClassParams {
    /// Unique within the world.
    pub name: String,
    /// The class that it extends; `Object` by default.
    #[serde(default)]
    pub parent: Option<String>,
    /// Its default object, which supplies the properties that its objects omit. When declaring,
    /// give only where it differs from its parent's.
    #[serde(default)]
    pub defaults: Properties,
}

impl Session {
    /// Declares a class for as long as the world is open. Declaring it again changes nothing.
    pub fn declare_class(&mut self, params: &ClassParams) -> Result<ClassParams, Error> {
        let parent = Some(params.parent.as_deref().unwrap_or(Classes::OBJECT).into());
        let class =
            Class { name: params.name.as_str().into(), parent, defaults: params.defaults.clone() };
        let is_new = self.world.classes().get(&class.name).is_none();
        self.world.declare_class(class.clone())?;
        self.revision += u64::from(is_new);
        Ok(self.whole_class(&class))
    }

    /// Every class with its whole default object, each after its parent.
    pub fn classes(&self) -> Vec<ClassParams> {
        self.world.classes().all().iter().map(|class| self.whole_class(class)).collect()
    }

    fn whole_class(&self, class: &Class) -> ClassParams {
        ClassParams {
            name: class.name.to_string(),
            parent: class.parent.as_deref().map(String::from),
            defaults: self.world.classes().defaults(&class.name),
        }
    }
}
