//! Shell patterns, as in `case` and `${name%pattern}`.

use regex_lite::Regex;

use super::UNKNOWN;

pub(super) struct Pattern(Regex);

impl Pattern {
    /// `None` for a pattern that is unknown, or that uses extended globs or character classes.
    pub fn compile(glob: &str) -> Option<Self> {
        let mut regex = String::from("(?s)^");
        let mut characters = glob.chars();
        while let Some(character) = characters.next() {
            match character {
                UNKNOWN | '(' => return None,
                '*' => regex.push_str(".*"),
                '?' => regex.push('.'),
                '\\' => regex.push_str(&regex_lite::escape(&characters.next()?.to_string())),
                '[' => {
                    let (set, rest) = characters.as_str().split_once(']')?;
                    let members = set.strip_prefix('!').unwrap_or(set);
                    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./".contains(it);
                    if members.is_empty() || !members.chars().all(is_plain) {
                        return None;
                    }
                    let negation = if set.starts_with('!') { "^" } else { "" };
                    regex.push_str(&format!("[{negation}{members}]"));
                    characters = rest.chars();
                }
                literal => regex.push_str(&regex_lite::escape(&literal.to_string())),
            }
        }
        Regex::new(&(regex + "$")).ok().map(Self)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// Makes quoted text match only itself.
pub(super) fn escape_pattern(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "*?[(\\".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
