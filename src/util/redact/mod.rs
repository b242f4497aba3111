//! Removes secrets from text: those that this run has read, and those that the text's structure reveals.
//!
//! Each submodule finds byte ranges in the original text, so one replacement never hides another secret's context.

mod key_values;
mod names;
mod registered;
mod shapes;
#[cfg(test)]
mod tests;
mod userinfo;

use std::ops::Range;

pub use self::registered::register_secret;

pub(super) const REDACTED: &str = "[redacted]";

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

/// Registers every secret that [`redact_patterns`] would remove from the start of `text`.
pub fn register_secrets_in(text: &str) {
    // The search is quadratic in the length of one word, and no report shows more of a value than this.
    const MAX_SCANNED_BYTES: usize = 16 << 10;
    let text = &text[..text.floor_char_boundary(MAX_SCANNED_BYTES)];
    for range in find_patterns(text) {
        register_secret(&text[range]);
    }
}

/// Removes every secret that was passed to [`register_secret`].
pub fn redact_registered(text: &str) -> String {
    replace_ranges(text, registered::find_secrets(text))
}

/// Removes URL userinfo, the values of secret-like names, well-known token formats and private keys.
pub fn redact_patterns(text: &str) -> String {
    replace_ranges(text, find_patterns(text))
}

fn find_patterns(text: &str) -> Vec<Range<usize>> {
    let mut ranges = userinfo::find_secrets(text);
    ranges.extend(key_values::find_secrets(text));
    ranges.extend(shapes::find_secrets(text));
    ranges
}

/// Overlapping ranges get one replacement.
fn replace_ranges(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    let mut output = String::with_capacity(text.len());
    let mut position = 0;
    for range in ranges {
        if range.start >= position {
            output.push_str(&text[position..range.start]);
            output.push_str(REDACTED);
        }
        position = position.max(range.end);
    }
    output + &text[position..]
}

/// Whether `text` contains a run of letters and digits that is unlikely to be a word, a number or a version.
fn looks_random(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        let has_letter = run.contains(|c: char| c.is_ascii_alphabetic());
        let uppercase_count = run.bytes().filter(u8::is_ascii_uppercase).count();
        let has_mixed_case = uppercase_count >= 3 && uppercase_count < run.len();
        (run.len() >= 6 && has_digit && has_letter)
            || (run.len() >= 8 && has_mixed_case)
            || run.len() >= 16
    })
}

/// The position of `part`, which is a slice of `text`.
fn get_range(text: &str, part: &str) -> Range<usize> {
    text.substr_range(part)
        .expect("part is a slice of text")
        .into()
}

/// The length of the start of `text` that has no character for which `is_delimiter` is true.
fn measure_until(text: &str, is_delimiter: impl Fn(char) -> bool) -> usize {
    text.find(is_delimiter).unwrap_or(text.len())
}
