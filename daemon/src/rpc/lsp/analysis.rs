//! One version of a document, read and checked.

use std::path::PathBuf;

use hashbrown::HashMap;
use levelwright_formats::{Files, NodeSpan};
use levelwright_world::{LevelId, ObjectId};

use super::{
    actions::{Effect, Remedy},
    diagnostics::Problem,
    text::Text,
    types::{Range, Url},
};
use crate::ops::{self, Access, CheckParams, Options, Progress, Session, WorldPlan};

/// The document is the only level that is named; its neighbours lend their ground.
pub const OWN_LEVEL: LevelId = LevelId(0);

/// A document that the client has open.
pub struct Source {
    pub uri: Url,
    pub path: PathBuf,
    pub version: i32,
    pub text: Text,
}

pub struct Analysis {
    pub source: Source,
    /// Those of its sub-levels that are open too.
    pub(super) neighbours: Vec<Source>,
    pub(super) session: Session,
    spans: Vec<NodeSpan>,
    pub(super) problems: Vec<Problem>,
    /// What is wrong with the settings, though the level could be checked.
    pub(super) slip: Option<ops::Error>,
    /// Editors ask for actions at every move of the cursor.
    pub(super) effects: HashMap<Remedy, Effect>,
}

impl Analysis {
    pub fn new(
        source: Source,
        neighbours: Vec<Source>,
        plan: &WorldPlan,
        access: &Access,
        progress: &dyn Progress,
    ) -> Result<Self, ops::Error> {
        let texts = [&source].into_iter().chain(&neighbours);
        let texts = texts.map(|it| (it.path.clone(), it.text.to_shared())).collect();
        let mut session = Session::open(plan, &Options::default(), access, texts)?;
        let report = session.check(&CheckParams::default(), progress)?;
        let (spans, slip) = (session.files().spans(OWN_LEVEL), report.require_matches().err());
        let problems = Problem::fold(report.findings);
        Ok(Self { source, neighbours, session, spans, problems, slip, effects: HashMap::new() })
    }

    pub fn files(&self) -> &Files {
        self.session.files()
    }

    /// Where an object is written, if that is in this document.
    pub(super) fn span(&self, object: ObjectId) -> Option<&NodeSpan> {
        let (level, node) = self.files().index_in_source(object)?;
        self.spans.get(node as usize).filter(|_| level == OWN_LEVEL)
    }

    /// Whether the object stands for an error in the text that reading went on past.
    pub(super) fn is_syntax_error(&self, object: ObjectId) -> bool {
        let class = self.session.world().object(object).and_then(|it| it.class.as_deref());
        class == Some(levelwright_formats::scene_classes::SYNTAX_ERROR)
    }

    /// The object's name, or all of it if it has none.
    pub(super) fn headline(&self, span: &NodeSpan) -> Range {
        self.source.text.range(span.name.as_ref().unwrap_or(&span.whole))
    }
}
