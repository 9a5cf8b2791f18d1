//! Each operation, written once. Nothing here knows of a terminal or a protocol.

mod access;
mod check;
mod classes;
mod config;
mod edit;
mod error;
mod finding;
mod fix;
mod globs;
mod live;
mod merge;
mod mirror;
mod misspelling;
mod plants;
mod progress;
mod project;
mod query;
mod render;
mod rules;
mod save;
mod selection;
mod session;
mod settings;
mod survey;
mod terrain;
mod transaction;
mod writer;

pub use access::Access;
pub use check::{CheckParams, Report, SpeciesCount, Summary};
pub use classes::ClassParams;
pub use config::{Anchor, Config, Degrees, InputFormat, Metres, Options, Strategy, Units};
pub use edit::{Data, EditOp, EditParams, NewObject, Placing, Poses, SeatRecord};
pub use error::Error;
pub use finding::{Finding, Severity, Subject};
pub use fix::{FixParams, FixReport};
pub use live::{FindingChanges, FindingKey};
pub use merge::{
    ActorPer, BatchInfo, Caller, ComponentClass, MergeParams, MergeReport, MergeSummary, Named,
    Originals, Pivot, SkippedInfo, Sources, UnmergeParams,
};
pub use mirror::{
    Matrices, MirrorParams, SceneFlag, SceneMesh, SceneObject, SyncParams, SyncReport, Up,
};
pub use misspelling::with_suggestion;
pub use plants::{Description, PlantInfo};
pub use progress::{Progress, Silent};
pub use project::{WorldPlan, identity, plan_worlds};
pub use query::{ObjectInfo, QueryParams, QueryReport, Ray};
pub use render::{
    CameraInfo, Color, DebugPass, Encoding, Legend, Numbers, PassParams, Picked, RenderParams,
    RenderReport, RenderSummary, Size, viewport,
};
pub use rules::Rule;
pub use save::{CookParams, SaveParams, Saved};
pub use selection::{Region, Selection};
pub use session::{Session, WorldInfo};
pub use terrain::*;
pub use transaction::{EditReport, Objection, StepParams};
