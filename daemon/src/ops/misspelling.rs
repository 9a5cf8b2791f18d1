//! Suggests the name that was meant.

/// Below this Jaro-Winkler likeness, a suggestion would mislead.
const LEAST_LIKENESS: f64 = 0.75;

/// A deserializer's message. If it is about an unknown name, the likeliest known one is added.
pub fn with_suggestion(message: &str) -> String {
    let message = message.trim_end();
    suggestion(message)
        .map_or(message.into(), |meant| format!("{message}; did you mean `{meant}`?"))
}

fn suggestion(message: &str) -> Option<&str> {
    let leads = ["unknown field `", "unknown variant `"];
    let (_, rest) = leads.into_iter().find_map(|lead| message.rsplit_once(lead))?;
    let (given, known) = rest.rsplit_once("`, expected ")?;
    // So that max_up, maxUp and max-up are one word.
    let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    let known = known.split('`').skip(1).step_by(2);
    let likenesses =
        known.map(|name| (strsim::jaro_winkler(&letters(given), &letters(name)), name));
    let (likeness, name) = likenesses.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness >= LEAST_LIKENESS).then_some(name)
}
