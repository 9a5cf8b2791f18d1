//! The rules by name, with their explanations.

use levelwright_foliage as foliage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($variant:ident = $name:literal, $summary:literal;)*) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Rule {
            $(#[doc = $summary] #[serde(rename = $name)] $variant,)*
        }

        impl Rule {
            /// Every rule, the gravest first.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users script against.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it finds, in one sentence.
            pub fn summary(self) -> &'static str {
                match self { $(Self::$variant => $summary,)* }
            }

            /// What it finds, why that matters, and how it is fixed.
            pub fn explanation(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../../rules/", $name, ".md")),)* }
            }
        }
    };
}

rules! {
    Unread = "level/unread", "Part of the level could not be read.";
    NoGround = "foliage/no-ground", "A plant has nothing to stand on.";
    Floating = "foliage/floating", "A plant hangs above the ground.";
    Buried = "foliage/buried", "A plant is under the ground.";
    WrongLevel = "foliage/wrong-level", "A plant is saved in another sub-level than its ground.";
    StaleBase = "foliage/stale-base", "A plant's recorded base is not what it stands on.";
    Duplicate = "foliage/duplicate", "Equal plants stand in the same place.";
    TooSteep = "foliage/too-steep", "A plant stands on steeper ground than its species allows.";
    Overhang = "foliage/overhang", "Part of a plant's foot is in the air on a slope.";
    RepeatedMesh = "merge/repeated-mesh", "Many objects draw one mesh, each by itself.";
}

impl Rule {
    /// Whether it judges plants.
    pub fn is_of_plants(self) -> bool {
        !matches!(self, Self::Unread | Self::RepeatedMesh)
    }
}

impl std::str::FromStr for Rule {
    type Err = String;

    /// The group may be left out, as in `floating`.
    fn from_str(text: &str) -> Result<Self, String> {
        let is_named = |rule: &Self| {
            rule.name() == text
                || rule.name().split_once('/').is_some_and(|(_, short)| short == text)
        };
        Self::ALL.iter().copied().find(is_named).ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|rule| rule.name()).collect();
            format!("there is no such rule; the rules are {}", names.join(", "))
        })
    }
}

impl From<foliage::Rule> for Rule {
    fn from(rule: foliage::Rule) -> Self {
        match rule {
            foliage::Rule::NoGround => Self::NoGround,
            foliage::Rule::Floating => Self::Floating,
            foliage::Rule::Buried => Self::Buried,
            foliage::Rule::WrongLevel => Self::WrongLevel,
            foliage::Rule::StaleBase => Self::StaleBase,
            foliage::Rule::Duplicate => Self::Duplicate,
            foliage::Rule::TooSteep => Self::TooSteep,
            foliage::Rule::Overhang => Self::Overhang,
        }
    }
}
