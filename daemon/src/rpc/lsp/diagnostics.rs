//! Findings and failures as diagnostics.

use std::{collections::BTreeMap, path::Path};

use super::{
    analysis::Analysis,
    text::Text,
    types::{Diagnostic, DiagnosticSeverity, NumberOrString, Range},
};
use crate::ops::{self, Finding, Severity};

/// Editors crawl with more.
const MOST_DIAGNOSTICS: usize = 5000;
const SYNTAX: &str = "syntax";

/// The findings of one rule on one object, since its instances have no lines of their own.
pub struct Problem {
    pub worst: Finding,
    pub count: usize,
}

impl Problem {
    /// The gravest severity first, then in the order of the objects.
    pub fn fold(findings: Vec<Finding>) -> Vec<Self> {
        let mut folded = BTreeMap::<_, Self>::new();
        let badness = |finding: &Finding| (std::cmp::Reverse(finding.severity), finding.gravity());
        for finding in findings {
            let problem = folded
                .entry((finding.subject.id, finding.rule))
                .or_insert_with(|| Self { worst: finding.clone(), count: 0 });
            problem.count += 1;
            if badness(&finding) > badness(&problem.worst) {
                problem.worst = finding;
            }
        }
        let mut problems: Vec<Self> = folded.into_values().collect();
        problems.sort_by_key(|problem| problem.worst.severity);
        problems
    }

    pub fn message(&self) -> String {
        match self.count {
            1 => self.worst.message().to_string(),
            count => format!("{} (the worst of {count} instances)", self.worst.message()),
        }
    }
}

impl Analysis {
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let shown = self.problems.iter().take(MOST_DIAGNOSTICS).map(|it| self.diagnostic(it));
        let slip = self.slip.iter().map(|slip| at_top(DiagnosticSeverity::ERROR, slip.to_string()));
        let rest = self.problems.len().checked_sub(MOST_DIAGNOSTICS).filter(|rest| *rest > 0);
        let rest = rest.map(|rest| {
            let message =
                format!("{rest} more problems are not shown; `levelwright check` lists all");
            at_top(DiagnosticSeverity::INFORMATION, message)
        });
        slip.chain(shown).chain(rest).collect()
    }

    pub(super) fn diagnostic(&self, problem: &Problem) -> Diagnostic {
        let severity = match problem.worst.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::HINT,
        };
        let id = problem.worst.subject.id;
        let code = if self.is_syntax_error(id) { SYNTAX } else { problem.worst.rule.name() };
        Diagnostic {
            range: self.span(id).map(|span| self.headline(span)).unwrap_or_default(),
            code: Some(NumberOrString::String(code.into())),
            ..at_top(severity, problem.message())
        }
    }
}

/// Why the document at `path` could not be checked, at the place at fault if that is in its text.
pub fn unreadable(error: &ops::Error, path: &Path, text: &Text) -> Diagnostic {
    let (code, range, message) = match error {
        ops::Error::Read(error @ levelwright_formats::ReadError::Malformed { problem, .. })
            if error.path() == path
                && let Some(offset) = error.offset() =>
        {
            (SYNTAX, text.range(&(offset..offset + 1)), problem.clone())
        }
        _ => (ops::Rule::Unread.name(), Range::default(), error.to_string()),
    };
    let code = Some(NumberOrString::String(code.into()));
    Diagnostic { range, code, ..at_top(DiagnosticSeverity::ERROR, message) }
}

pub fn cancelled() -> Diagnostic {
    at_top(
        DiagnosticSeverity::INFORMATION,
        "The check was cancelled; any edit starts it again".into(),
    )
}

pub fn out_of_step() -> Diagnostic {
    at_top(
        DiagnosticSeverity::ERROR,
        "An edit could not be read; close the file and open it again".into(),
    )
}

fn at_top(severity: DiagnosticSeverity, message: String) -> Diagnostic {
    let source = Some(env!("CARGO_PKG_NAME").into());
    Diagnostic { severity: Some(severity), source, message, ..Diagnostic::default() }
}
