//! Generators for property tests.

use proptest::{
    prelude::*,
    sample::{Index, select},
};

/// A file with up to three bytes changed, often so that one valid number or structure becomes another.
pub fn damaged(file: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"0123456789-e.[]{}"[..])];
    let changes = prop::collection::vec((any::<Index>(), byte), 1..4);
    (changes, any::<bool>()).prop_map(move |(changes, only_digits)| {
        let places = (0..file.len()).filter(|&at| !only_digits || file[at].is_ascii_digit());
        let (places, mut file) = (Vec::from_iter(places), file.clone());
        for (at, byte) in changes.into_iter().filter(|_| !places.is_empty()) {
            file[*at.get(&places)] = if only_digits { b'0' + byte % 10 } else { byte };
        }
        file
    })
}

/// The lines of a text in any order, some cut short, among some of any text.
pub fn jumbled(text: &str) -> impl Strategy<Value = String> + use<> {
    let lines = Vec::from_iter(text.split('\n').map(String::from));
    let line = (select(lines), 0..400_usize);
    let line = line.prop_map(|(line, most)| String::from_iter(line.chars().take(most)));
    let lines = prop::collection::vec(prop_oneof![12 => line, 1 => "[ -~é]{0,30}"], 0..120);
    lines.prop_map(|lines| lines.join("\n"))
}
