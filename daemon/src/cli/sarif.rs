//! Reports as SARIF 2.1.0, for code scanning services.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::ops::{Finding, Report, Rule, Severity};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    #[serde(serialize_with = "results")]
    results: &'a [Finding],
}

pub fn log(report: &Report) -> impl Serialize {
    let rule = |rule: &Rule| json!({"id": rule.name(), "shortDescription": {"text": rule.summary()}, "help": {"text": rule.explanation()}});
    let rules: Vec<Value> = Rule::ALL.iter().map(rule).collect();
    let notes: Vec<Value> = report
        .summary
        .notes
        .iter()
        .map(|note| json!({"level": "note", "message": message(note)}))
        .collect();
    let run = Run {
        tool: json!({"driver": {"name": "levelwright", "version": env!("CARGO_PKG_VERSION"), "rules": rules}}),
        invocations: [json!({"executionSuccessful": true, "toolExecutionNotifications": notes})],
        results: &report.findings,
    };
    Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }
}

fn results<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(|finding| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "note",
        };
        let subject = &finding.subject;
        json!({
            "ruleId": finding.rule.name(),
            "ruleIndex": finding.rule as usize,
            "level": level,
            "message": message(&finding.message().to_string()),
            "locations": [{
                "physicalLocation": {"artifactLocation": {"uri": uri(&subject.file)}},
                "logicalLocations": [{"name": subject.name, "fullyQualifiedName": subject.path, "kind": "object"}],
            }],
            "properties": {
                "id": finding.id().to_string(),
                "instance": finding.instance.map(|(_, index)| index),
                "position": finding.position.to_array(),
                "distance": finding.distance,
            },
        })
    }))
}

/// In a message, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &str) -> String {
    let encoded =
        utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string();
    match std::path::Path::new(path).is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}
