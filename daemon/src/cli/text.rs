//! Reports for people: grouped by species, the worst first, long lists folded.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fmt,
    io::{self, Write},
    path::PathBuf,
};

use crate::ops::{Finding, FixReport, Report, Rule, Severity, Summary};

const SHOWN_PER_RULE: usize = 5;
const SHOWN_SPECIES: usize = 12;

/// Text from a level, with nothing in it that a terminal would act on.
pub struct Plain<T>(pub T);

impl<T: fmt::Display> fmt::Display for Plain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reorders = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        self.0.to_string().chars().try_for_each(|letter| {
            match letter.is_control() || reorders(letter) {
                true => write!(f, "{}", letter.escape_default()),
                false => write!(f, "{letter}"),
            }
        })
    }
}

pub fn report(out: &mut impl Write, report: &Report, all: bool) -> io::Result<()> {
    findings(out, &report.findings, all)?;
    foliage(out, &report.summary, all)?;
    if report.summary.foliage > 0 || !report.findings.is_empty() {
        writeln!(out, "Found {}.", tally(&report.findings))?;
    }
    Ok(())
}

/// `written` is `None` for a dry run.
pub fn fix_report(
    out: &mut impl Write,
    report: &FixReport,
    written: Option<&[PathBuf]>,
    all: bool,
) -> io::Result<()> {
    let (fixed, remaining) =
        (if written.is_some() { "Fixed" } else { "Would fix" }, &report.remaining.findings);
    for (heading, list) in [(fixed, &report.fixed), ("Remaining", remaining)] {
        if !list.is_empty() {
            writeln!(out, "{heading}:\n")?;
            findings(out, list, all)?;
        }
    }
    foliage(out, &report.remaining.summary, all)?;
    writeln!(
        out,
        "{fixed} {}; that leaves {}.",
        count(report.fixed.len() as u64, "finding"),
        tally(remaining)
    )?;
    self::written(out, written)
}

/// `written` is `None` for a dry run.
pub fn written(out: &mut impl Write, written: Option<&[PathBuf]>) -> io::Result<()> {
    match written {
        None => writeln!(out, "Nothing was written: this was a dry run."),
        Some([]) => writeln!(out, "No file needed to change."),
        Some(written) => {
            written.iter().try_for_each(|path| writeln!(out, "Wrote {}", Plain(path.display())))
        }
    }
}

type ByRule<'a> = BTreeMap<(Severity, Rule), Vec<&'a Finding>>;

fn findings(out: &mut impl Write, findings: &[Finding], all: bool) -> io::Result<()> {
    let mut files = BTreeMap::<&str, BTreeMap<&str, ByRule<'_>>>::new();
    for run in findings.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.subject, &b.subject)) {
        let rules = files
            .entry(&run[0].subject.file)
            .or_default()
            .entry(&run[0].subject.species)
            .or_default();
        run.iter().for_each(|finding| {
            rules.entry((finding.severity, finding.rule)).or_default().push(finding)
        });
    }
    for (file, species) in files {
        writeln!(out, "{}", Plain(file))?;
        let mut species = Vec::from_iter(species);
        species.sort_by_cached_key(|(_, rules)| {
            let worst = rules.keys().next().map(|(severity, _)| *severity);
            let as_bad = rules.iter().filter(|((severity, _), _)| Some(*severity) == worst);
            (worst, Reverse(as_bad.map(|(_, list)| list.len()).sum::<usize>()))
        });
        let folded =
            species.split_off(if all { species.len() } else { species.len().min(SHOWN_SPECIES) });
        for (name, rules) in species {
            writeln!(out, "  {}", Plain(if name.is_empty() { "(the level)" } else { name }))?;
            rules.into_iter().try_for_each(|(key, list)| rule(out, key, list, all))?;
        }
        if !folded.is_empty() {
            let more =
                folded.iter().flat_map(|(_, rules)| rules.values()).map(Vec::len).sum::<usize>();
            writeln!(
                out,
                "  ... and {} on {} more species (--all lists them)",
                count(more as u64, "finding"),
                folded.len()
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn rule(
    out: &mut impl Write,
    (severity, rule): (Severity, Rule),
    mut list: Vec<&Finding>,
    all: bool,
) -> io::Result<()> {
    let worst_first = |a: &&Finding, b: &&Finding| {
        b.gravity().total_cmp(&a.gravity()).then_with(|| a.target().cmp(&b.target()))
    };
    let total = list.len();
    if !all && total > SHOWN_PER_RULE + 1 {
        list.select_nth_unstable_by(SHOWN_PER_RULE, worst_first);
        list.truncate(SHOWN_PER_RULE);
    }
    list.sort_unstable_by(worst_first);
    writeln!(out, "    {}: {} ({})", severity_name(severity), rule.name(), grouped(total as u64))?;
    for finding in &list {
        let [x, y, z] = finding
            .position
            .to_array()
            .map(|coordinate| (coordinate * 100.0).round() / 100.0 + 0.0);
        let instance = finding.instance.map(|(_, index)| format!("[{index}]")).unwrap_or_default();
        writeln!(
            out,
            "      {}{instance} at ({x}, {y}, {z}) {}",
            Plain(&finding.subject.path),
            Plain(finding.problem())
        )?;
        finding
            .unfixed
            .iter()
            .try_for_each(|reason| writeln!(out, "        not fixed: {}", Plain(reason)))?;
    }
    match total - list.len() {
        0 => Ok(()),
        more => writeln!(out, "      ... and {} more (--all lists them)", grouped(more as u64)),
    }
}

fn foliage(out: &mut impl Write, summary: &Summary, all: bool) -> io::Result<()> {
    for (guessed, how) in
        [(false, "named as foliage"), (true, "guessed from names; --foliage overrides")]
    {
        let species: Vec<_> =
            summary.species.iter().filter(|species| species.guessed == guessed).collect();
        let shown = if all { species.len() } else { species.len().min(SHOWN_SPECIES) };
        let mut names: Vec<String> = species[..shown]
            .iter()
            .map(|species| format!("{} {}", Plain(&species.name), grouped(species.count)))
            .collect();
        names
            .extend((shown < species.len()).then(|| format!("and {} more", species.len() - shown)));
        if !species.is_empty() {
            writeln!(
                out,
                "Checked {} ({how}): {}.",
                count(species.iter().map(|species| species.count).sum(), "plant"),
                names.join(", ")
            )?;
        }
    }
    if summary.unjudged > 0 {
        writeln!(
            out,
            "{} could not be judged, for want of a size, of readable ground, or of a rule for cliffs, ramps and water.",
            count(summary.unjudged as u64, "plant")
        )?;
    }
    summary.notes.iter().try_for_each(|note| writeln!(out, "{}", Plain(note)))
}

fn tally(findings: &[Finding]) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Hint].map(|severity| {
        (severity, findings.iter().filter(|finding| finding.severity == severity).count())
    });
    let parts: Vec<String> = counts
        .into_iter()
        .filter(|(_, total)| *total > 0)
        .map(|(severity, total)| count(total as u64, severity_name(severity)))
        .collect();
    if parts.is_empty() { "nothing wrong".into() } else { parts.join(" and ") }
}

fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "hint",
    }
}

pub(super) fn count(total: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(total), if total == 1 { "" } else { "s" })
}

pub fn grouped(number: u64) -> impl fmt::Display {
    indicatif::HumanCount(number)
}
