//! Fixes as code actions: an edit of the text, or a command if more than that must change.

use levelwright_formats::TextEdits;
use levelwright_world::LevelId;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    analysis::{Analysis, OWN_LEVEL, Source},
    diagnostics::Problem,
    documents::Documents,
    text::Text,
    types::{
        ApplyWorkspaceEditParams, ApplyWorkspaceEditResponse, CodeAction, CodeActionKind,
        CodeActionResponse, Command, DocumentChanges, ExecuteCommandParams, OneOf,
        OptionalVersionedTextDocumentIdentifier, Range, TextDocumentEdit, TextEdit, Url,
        WorkspaceEdit,
    },
};
use crate::{
    ops::{self, Caller, FixParams, MergeParams, Rule, Selection, Session, Strategy, identity},
    rpc::{
        failure::{Code, Failure},
        meter::Meter,
        peer::Call,
        workers::apart,
    },
};

pub const COMMAND: &str = "levelwright.fix";
const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.levelwright");
pub const KINDS: [CodeActionKind; 2] = [CodeActionKind::QUICKFIX, FIX_ALL];
/// Each offer costs a trial fix. For a large selection there is fix-all.
const MOST_PROBLEMS_OFFERED: usize = 8;

/// One way to fix one problem, or all that are safe to fix.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remedy {
    problem: Option<(u32, Rule)>,
    manner: Manner,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Manner {
    #[default]
    Safe,
    Unsafe,
    Accept,
}

#[derive(Clone, PartialEq)]
pub enum Effect {
    Nothing,
    Edit(WorkspaceEdit),
    /// It writes a buffer, or edits another file, which may change before the fix is chosen.
    Command,
}

/// The argument of [`COMMAND`].
#[derive(Serialize, Deserialize)]
struct Order {
    uri: Url,
    version: i32,
    remedy: Remedy,
}

impl Analysis {
    pub fn actions(
        &mut self,
        range: Range,
        only: Option<&[CodeActionKind]>,
        meter: &Meter,
    ) -> Result<CodeActionResponse, Failure> {
        let is_wanted = |kind: &CodeActionKind| {
            let covers = |asked: &CodeActionKind| {
                let rest = kind.as_str().strip_prefix(asked.as_str());
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            only.is_none_or(|only| only.iter().any(covers))
        };
        // With a slip in a pattern, sound plants may look faulty.
        let (mut actions, is_sure) = (Vec::new(), self.slip.is_none());
        if is_sure && is_wanted(&CodeActionKind::QUICKFIX) {
            let (start, end) =
                (self.source.text.offset(range.start), self.source.text.offset(range.end));
            let is_touched = |problem: &Problem| {
                let span = self.span(problem.worst.subject.id);
                span.is_some_and(|span| span.whole.start <= end && start <= span.whole.end)
            };
            let touched =
                (0..self.problems.len()).filter(|&index| is_touched(&self.problems[index]));
            for index in touched.take(MOST_PROBLEMS_OFFERED).collect::<Vec<_>>() {
                actions.extend(self.quick_fixes(index, meter)?);
            }
        }
        if is_sure
            && is_wanted(&FIX_ALL)
            && self.problems.iter().any(|it| it.worst.rule.is_of_plants())
        {
            let action = self.action("Fix all foliage".into(), Remedy::default(), meter)?;
            actions.extend(action.map(|action| CodeAction { kind: Some(FIX_ALL), ..action }));
        }
        Ok(actions.into_iter().map(Into::into).collect())
    }

    fn quick_fixes(&mut self, index: usize, meter: &Meter) -> Result<Vec<CodeAction>, Failure> {
        let diagnostic = self.diagnostic(&self.problems[index]);
        let (subject, rule) =
            (self.problems[index].worst.subject.clone(), self.problems[index].worst.rule);
        let mut offer = |manner, title: String| {
            let action =
                self.action(title, Remedy { problem: Some((subject.id.0, rule)), manner }, meter)?;
            Ok::<_, Failure>(action.map(|action| CodeAction {
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostic.clone()]),
                is_preferred: Some(manner == Manner::Safe),
                ..action
            }))
        };
        if rule == Rule::RepeatedMesh {
            return Ok(Vec::from_iter(offer(
                Manner::Safe,
                format!("Merge {} with its copies", subject.name),
            )?));
        }
        let title = match rule {
            Rule::NoGround | Rule::TooSteep => {
                format!("Delete {} for {}", subject.name, rule.name())
            }
            Rule::Duplicate => format!("Delete the copies of {}", subject.name),
            _ => format!("Fix {} on {}", rule.name(), subject.name),
        };
        let repair = match offer(Manner::Safe, title.clone())? {
            Some(action) => Some(action),
            None => offer(Manner::Unsafe, format!("{title} (unsafe)"))?,
        };
        let acceptance = match rule {
            Rule::Floating | Rule::Buried => {
                offer(Manner::Accept, format!("Accept {} where it is", subject.name))?
            }
            _ => None,
        };
        Ok(repair.into_iter().chain(acceptance).collect())
    }

    fn action(
        &mut self,
        title: String,
        remedy: Remedy,
        meter: &Meter,
    ) -> Result<Option<CodeAction>, Failure> {
        if !self.effects.contains_key(&remedy) {
            let fixed = self.fixed(&remedy, meter)?;
            let others = self.others_changed(&fixed);
            let effect = match self.files().text_edits(fixed.world()) {
                _ if others.iter().any(|&level| self.files().text(level).is_none()) => {
                    Effect::Nothing
                }
                Ok(Some(edits)) if others.is_empty() => {
                    self.workspace_edit(edits).map_or(Effect::Nothing, Effect::Edit)
                }
                Ok(_) => Effect::Command,
                // One fix that the file cannot hold must not cost the user the others.
                Err(_) => Effect::Nothing,
            };
            self.effects.insert(remedy.clone(), effect);
        }
        Ok(match &self.effects[&remedy] {
            Effect::Nothing => None,
            Effect::Edit(edit) => {
                Some(CodeAction { title, edit: Some(edit.clone()), ..Default::default() })
            }
            Effect::Command => {
                let order =
                    Order { uri: self.source.uri.clone(), version: self.source.version, remedy };
                let command = Command::new(title.clone(), COMMAND.into(), Some(vec![json!(order)]));
                Some(CodeAction { title, command: Some(command), ..Default::default() })
            }
        })
    }

    fn fixed(&self, remedy: &Remedy, meter: &Meter) -> Result<Session, ops::Error> {
        let mut trial = self.session.snapshot();
        if let Some((id, Rule::RepeatedMesh)) = remedy.problem {
            let params = MergeParams { like: vec![id.to_string()], ..MergeParams::default() };
            return apart(|| trial.merge(&params, Caller::Saver, meter)).map(|_| trial);
        }
        let (ids, rules) =
            remedy.problem.map(|(id, rule)| (id.to_string(), rule)).into_iter().unzip();
        let strategy = match remedy.manner {
            Manner::Accept => Some(Strategy::Accept),
            // A quick fix says which it is; fix-all does as the configuration says.
            Manner::Safe | Manner::Unsafe => remedy.problem.map(|_| Strategy::Snap),
        };
        let params = FixParams {
            strategy,
            allow_unsafe: remedy.manner == Manner::Unsafe,
            selection: Selection { ids, rules, ..Selection::default() },
            ..FixParams::default()
        };
        if let Some((_, Rule::WrongLevel)) = remedy.problem {
            trial.name_all_levels();
        }
        apart(|| trial.fix(&params, meter))?;
        Ok(trial)
    }

    /// The sub-levels that a fix has changed beside the document.
    fn others_changed(&self, fixed: &Session) -> Vec<LevelId> {
        let levels = (0..fixed.world().levels().len() as u32).map(LevelId);
        levels.filter(|&it| it != OWN_LEVEL && self.files().is_changed(fixed.world(), it)).collect()
    }

    fn source_of(&self, level: LevelId) -> Option<&Source> {
        let path = identity(self.files().path(level));
        let neighbour = || self.neighbours.iter().find(|source| identity(&source.path) == path);
        if level == OWN_LEVEL { Some(&self.source) } else { neighbour() }
    }

    /// The document comes last, so that an editor that stops halfway has lost no plant.
    fn workspace_edit(&self, edits: TextEdits) -> Option<WorkspaceEdit> {
        let all = edits.into_iter().rev().map(|(level, edits)| self.document_edit(level, edits));
        let all = all.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
        Some(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(all)),
            ..Default::default()
        })
    }

    fn document_edit(
        &self,
        level: LevelId,
        edits: Vec<(std::ops::Range<usize>, String)>,
    ) -> Option<TextDocumentEdit> {
        let (uri, version, text, skipped) = match self.source_of(level) {
            Some(open) => (open.uri.clone(), Some(open.version), open.text.clone(), 0),
            None => {
                // An editor that loads a file does not count its byte order mark.
                let whole = self.files().text(level)?;
                let shown = whole.strip_prefix('\u{feff}').unwrap_or(whole);
                let uri = Url::from_file_path(identity(self.files().path(level))).ok()?;
                (uri, None, Text::new(shown), whole.len() - shown.len())
            }
        };
        let edits = edits.into_iter().map(|(bytes, new_text)| {
            let range = text.range(&(bytes.start - skipped..bytes.end - skipped));
            OneOf::Left(TextEdit { range, new_text })
        });
        let text_document = OptionalVersionedTextDocumentIdentifier { uri, version };
        Some(TextDocumentEdit { text_document, edits: edits.collect() })
    }
}

/// Writes the new buffer, then asks the client to point its text at it. The old buffer stays, so the
/// level is whole whether or not the client agrees, saves, or undoes the edit.
pub fn execute(documents: &mut Documents, params: ExecuteCommandParams, call: Call) {
    let edit = match stage(documents, params, &call.meter) {
        Ok(Some(edit)) => edit,
        nothing_or_failure => return call.answer(nothing_or_failure),
    };
    let params = ApplyWorkspaceEditParams { label: Some("Levelwright".into()), edit };
    call.peer.clone().ask("workspace/applyEdit", params, |result| {
        match result.and_then(|result| serde_json::from_str(result.get()).ok()) {
            Some(ApplyWorkspaceEditResponse { applied: true, .. }) => call.answer(Ok(())),
            _ => call.refuse(Failure::new(Code::Failed, "the editor did not apply the fix")),
        }
    });
}

fn stage(
    documents: &mut Documents,
    mut params: ExecuteCommandParams,
    meter: &Meter,
) -> Result<Option<WorkspaceEdit>, Failure> {
    let argument = params.arguments.pop().filter(|_| params.command == COMMAND);
    let order: Order =
        argument.and_then(|order| serde_json::from_value(order).ok()).ok_or_else(|| {
            Failure::new(
                Code::InvalidParams,
                format!("the only command is {COMMAND}, as a code action gives it"),
            )
        })?;
    let server = documents.server.clone();
    let analysis =
        documents.analysis(&order.uri, meter)?.filter(|it| it.source.version == order.version);
    let analysis = analysis.ok_or_else(|| {
        Failure::new(Code::ContentModified, "the document has changed since the fix was offered")
    })?;
    let fixed = analysis.fixed(&order.remedy, meter)?;
    for level in analysis.others_changed(&fixed) {
        let path = analysis.files().path(level);
        if analysis.source_of(level).is_none() && server.open_documents.contains(path) {
            let why =
                format!("{}: not changed, because another editor has it open", path.display());
            return Err(Failure::new(Code::Conflict, why));
        }
    }
    let edits = analysis.files().stage_text_edits(fixed.world()).map_err(ops::Error::from)?;
    Ok(edits.and_then(|edits| analysis.workspace_edit(edits)))
}
