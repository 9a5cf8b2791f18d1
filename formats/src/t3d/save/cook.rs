//! Takes editor-only actors and our records out of a level's text.

use crate::t3d::{
    key::Key,
    read::record_in,
    syntax::{self, ActorText},
    text, value,
};

pub fn cook(text: &str) -> Vec<u8> {
    let (mut cuts, mut at) = (Vec::new(), 0);
    while let Some((_, span)) = syntax::lines(text, at).find(|(line, _)| syntax::begins_actor(line))
    {
        let actor = ActorText::parse(text, span.start);
        at = actor.span.end;
        let says = actor.lines.iter().rfind(|line| line.key == Key::EditorOnly);
        if says.is_some_and(|line| value::is_true(line.value)) {
            cuts.push((actor.span, ""));
            continue;
        }
        let records = actor.subs.iter().filter(|sub| record_in(sub).is_some());
        let listings = actor.lines.iter().filter(|line| {
            let listed = actor.find(value::short_name(value::path(line.value)));
            line.key == Key::Listing
                && listed.is_some_and(|at| record_in(&actor.subs[at]).is_some())
        });
        let seats = actor.subs.iter().flat_map(|sub| sub.with(Key::Seat));
        let spans =
            records.flat_map(|sub| &sub.blocks).chain(listings.chain(seats).map(|line| &line.span));
        cuts.extend(spans.map(|span| (span.clone(), "")));
    }
    cuts.sort_by_key(|(span, _)| span.start);
    text::spliced(text.as_bytes(), 0..text.len(), &cuts)
}
