//! Each operation, written once. Nothing here knows of a terminal or a protocol.

mod check;
mod config;
mod error;
mod finding;
mod fix;
mod globs;
mod plants;
mod progress;
mod project;
mod rules;
mod selection;
mod session;
mod settings;
mod survey;

pub use check::{CheckParams, Report, SpeciesCount, Summary};
pub use config::{Anchor, Config, Degrees, Metres, Options, Strategy, Units};
pub use error::Error;
pub use finding::{Finding, Severity, Subject};
pub use fix::{FixParams, FixReport};
pub use plants::PlantInfo;
pub use progress::{Progress, Silent};
pub use project::{WorldPlan, identity, plan_worlds};
pub use rules::Rule;
pub use selection::{Region, Selection};
pub use session::Session;
