//! Makes external text safe for a terminal, a report or a shell command.

use itertools::Itertools;

use super::redact;

const MAX_EXCERPT_CHARACTERS: usize = 160;

/// One line with no registered secret, and nothing that a terminal would interpret.
pub fn sanitize(text: &str) -> String {
    redact::redact_registered(text).replace(is_invisible, " ")
}

/// Control characters, zero-width characters, bidirectional overrides and noncharacters.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}'
                | '\u{feff}'
                | '\u{fffe}'
                | '\u{ffff}'
        )
}

/// As [`sanitize`], for a command or configuration of several lines.
pub fn sanitize_lines(text: &str) -> String {
    redact::redact_registered(text)
        .lines()
        .map(|line| line.replace(is_invisible, " "))
        .join("\n")
}

/// The start of a text that a server, file or user wrote, on one line and with no secret.
pub fn excerpt(text: &str) -> String {
    // Truncating before redaction could leave half of a secret, so far more is redacted than is shown.
    let prefix = &text[..text.floor_char_boundary(MAX_EXCERPT_CHARACTERS * 16)];
    let redacted = redact::redact_patterns(&sanitize_lines(prefix))
        .split_whitespace()
        .join(" ");
    match redacted.char_indices().nth(MAX_EXCERPT_CHARACTERS) {
        Some((end, _)) => format!("{}...", &redacted[..end]),
        None => redacted,
    }
}

/// `text` as exactly one shell word.
pub fn shell_quote(text: &str) -> String {
    let text = sanitize(text);
    let is_literal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:=@,+%".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_literal) {
        return text;
    }
    // Single quotes are the most readable form, and work in every POSIX shell.
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sanitize_replaces_terminal_controls() {
        assert_eq!(sanitize("a\x1b[2J\nb\u{202e}c"), "a [2J b c");
    }

    #[test]
    fn excerpt_redacts_before_it_truncates() {
        let padding = "x ".repeat(70);
        let text = format!("{padding}http://bob:{}@proxy", "Zq8-".repeat(20));
        assert_eq!(excerpt(&text), format!("{padding}http://[redacted]@pr..."));
    }

    #[test]
    fn excerpt_ends_a_yaml_value_at_its_line() {
        assert_eq!(
            excerpt("token: my phrase\nport: 1"),
            "token: [redacted] port: 1"
        );
    }

    #[test]
    fn shell_quote_yields_one_word() {
        for text in ["", "a b", "it's", "$(id)", "/etc/x"] {
            assert_eq!(
                shlex::split(&shell_quote(text)),
                Some(vec![text.to_owned()])
            );
        }
    }
}
