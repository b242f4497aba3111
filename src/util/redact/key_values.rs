//! The values of secret-like names in flags, variables, YAML, JSON, Go struct dumps, query strings and headers.

use std::ops::Range;

use super::names::{NameKind, classify_name};
use super::{QUOTES, REDACTED, get_range, looks_random, measure_until, userinfo};

/// Words that continue a message after `token:` or `--token`. Any other word is taken for the value.
const MESSAGE_WORDS: &str = "a an and are as at authentication bad but can cannot connection context could crypto \
    dial does empty eof error etcdserver exec expected expired failed flag for forbidden from get has http if \
    illegal in incorrect instead invalid is it missing must no node not of on open option or parameter parse \
    permission post read rejected required requires rpc secret secrets should stat that the this timed timeout tls \
    to token unable unauthorized unexpected unknown value was when which will with without x509";

const EMPTY_VALUES: [&str; 6] = ["true", "false", "null", "nil", "<nil>", "none"];

const SYSTEM_DIRECTORIES: [&str; 11] = [
    "/etc/", "/var/", "/run/", "/opt/", "/usr/", "/tmp/", "/root", "/home/", "/mnt/", "./", "~/",
];

/// Dashes that a word processor or a forum puts in place of `--`.
const TYPOGRAPHIC_DASHES: [char; 3] = ['–', '—', '−'];

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Equals,
    Colon,
    /// Whitespace, or the punctuation between two items of an argument list.
    Space,
}

struct Entry<'a> {
    /// The part of the line that precedes the name.
    prefix: &'a str,
    name: &'a str,
    separator: Separator,
    /// The part of the line that starts with the value.
    rest: &'a str,
}

pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    for name in names.filter(|name| !name.is_empty()) {
        let Range { start, end } = get_range(text, name);
        if ranges
            .last()
            .is_some_and(|secret| secret.contains(&start) && secret.contains(&end))
        {
            continue;
        }
        let secret = find_value(&text[..start], name, &text[end..]);
        ranges.extend(secret.map(|secret| get_range(text, secret)));
    }
    ranges
}

/// The secret that follows `name`, as a slice of `after`.
fn find_value<'a>(before: &'a str, name: &'a str, after: &'a str) -> Option<&'a str> {
    let kind = match name {
        "Bearer" | "bearer" => NameKind::Secret,
        "Basic" => NameKind::Ambiguous,
        _ => classify_name(name)?,
    };
    if before.ends_with('<')
        && let Some(content) = after.strip_prefix('>')
    {
        let (value, _) = content.split_once("</")?;
        return (kind == NameKind::Secret).then_some(value);
    }
    let (separator, rest) = skip_separator(name, skip_value_key(after))?;
    let entry = Entry {
        prefix: before.rsplit('\n').next()?,
        name,
        separator,
        rest: skip_yaml_indicator(rest).lines().next()?,
    };
    let kind = entry.adjust_kind(kind)?;
    let quoted = entry
        .read_quoted_value()
        .or_else(|| entry.read_quoted_assignment());
    let value = quoted.or_else(|| entry.read_bare_value(kind))?;
    if is_public_value(value) {
        return None;
    }
    match kind {
        NameKind::Secret | NameKind::Header => Some(value),
        NameKind::Ambiguous => (looks_random(value) && !is_label(value)).then_some(value),
        NameKind::UserAndPassword => Some(value.split_once(':')?.1),
        NameKind::Url => Some(&value[userinfo::find_in_url(value)?]),
    }
}

fn is_quote_or_escape(character: char) -> bool {
    character == '\\' || QUOTES.contains(&character)
}

/// Skips to the end of `value` in a Kubernetes variable: `{"name": "K3S_TOKEN", "value": "..."}`.
fn skip_value_key(after: &str) -> &str {
    let next =
        after.trim_start_matches(|c: char| is_quote_or_escape(c) || c.is_whitespace() || c == ',');
    match next.strip_prefix("value").or(next.strip_prefix("Value")) {
        Some(rest)
            if rest
                .trim_start_matches(is_quote_or_escape)
                .starts_with([':', '=']) =>
        {
            rest
        }
        _ => after,
    }
}

fn skip_separator<'a>(name: &str, after: &'a str) -> Option<(Separator, &'a str)> {
    const BLANKS: [char; 2] = [' ', '\t'];
    let unquoted = after.trim_start_matches(is_quote_or_escape);
    let next = unquoted.trim_start_matches(BLANKS);
    for (spelling, separator) in [
        ("=>", Separator::Colon),
        ("=", Separator::Equals),
        ("%3D", Separator::Equals),
        ("\\u003d", Separator::Equals),
        (":", Separator::Colon),
        ("：", Separator::Colon),
    ] {
        let Some(rest) = next.strip_prefix(spelling).or(after.strip_prefix(spelling)) else {
            continue;
        };
        return Some((separator, rest.trim_start_matches(BLANKS)));
    }
    if !name.starts_with('-')
        && let Some(rest) = after.strip_prefix(" is ")
    {
        return Some((Separator::Space, rest));
    }
    // A backslash before whitespace continues a shell command on the next line.
    let mut rest = unquoted.strip_prefix(',').unwrap_or(unquoted).trim_start();
    if let Some(continued) = rest
        .strip_prefix('\\')
        .filter(|text| text.starts_with(char::is_whitespace))
    {
        rest = continued.trim_start();
    }
    let closes_quote = after.starts_with(is_quote_or_escape);
    let is_separated = rest.len() < unquoted.len();
    (is_separated && (!closes_quote || rest.starts_with(is_quote_or_escape)))
        .then_some((Separator::Space, rest))
}

/// Skips a block scalar's header or a tag.
fn skip_yaml_indicator(rest: &str) -> &str {
    match rest.split_once(char::is_whitespace) {
        Some(("|" | "|-" | ">" | ">-" | "!!str" | "!!int" | "!!binary", value)) => {
            value.trim_start()
        }
        _ => rest,
    }
}

impl<'a> Entry<'a> {
    /// Applies the context of the name. `None` when no secret can follow it.
    fn adjust_kind(&self, kind: NameKind) -> Option<NameKind> {
        let is_flag = self.name.starts_with('-') || self.prefix.ends_with(TYPOGRAPHIC_DASHES);
        let follows_any = |words: &[&str]| {
            let mut recent_words = self.prefix.split_whitespace().rev().take(8);
            recent_words.any(|word| words.contains(&word))
        };
        match (self.name, self.separator) {
            ("-t", _) if follows_any(&["agent", "server"]) && !follows_any(&["iptables"]) => {
                Some(NameKind::Secret)
            }
            ("-p", _) if follows_any(&["login", "sshpass"]) => Some(NameKind::Secret),
            ("Bearer" | "bearer" | "Basic", _) => Some(kind),
            (_, Separator::Space) if !is_flag => self.classify_word_in_sentence(),
            ("secret" | "credentials" | "auth", Separator::Colon) if self.is_in_sentence() => {
                Some(NameKind::Ambiguous)
            }
            // The last component of a path, or a host name before its port.
            (_, Separator::Colon) if self.prefix.ends_with('/') => Some(NameKind::Ambiguous),
            _ => Some(kind),
        }
    }

    fn is_in_sentence(&self) -> bool {
        let previous_word = self.prefix.strip_suffix(' ');
        previous_word.is_some_and(|text| text.ends_with(char::is_alphabetic))
    }

    fn classify_word_in_sentence(&self) -> Option<NameKind> {
        let name = self.name.to_ascii_lowercase();
        if name.ends_with("token") || name.ends_with("password") {
            let is_quoted = self.rest.starts_with(is_quote_or_escape);
            return Some(if is_quoted {
                NameKind::Secret
            } else {
                NameKind::Ambiguous
            });
        }
        // `secret` and `key` usually precede the name of a Kubernetes object or a field.
        let word = self.rest.split_whitespace().next()?;
        let is_object_name = word.contains(['-', '/', '.']);
        (matches!(name.as_str(), "secret" | "key") && !is_object_name)
            .then_some(NameKind::Ambiguous)
    }

    /// A value whose quotes enclose its name too, as in systemd's `Environment="NAME=a b"`.
    fn read_quoted_assignment(&self) -> Option<&'a str> {
        let quote = self
            .prefix
            .chars()
            .next_back()
            .filter(|c| QUOTES.contains(c))?;
        if self.separator != Separator::Equals {
            return None;
        }
        Some(self.rest.split_once(quote)?.0.trim_end_matches('\\'))
    }

    /// A value in quotes at any level of escaping, or in the brackets of a Go slice. It may be unterminated.
    fn read_quoted_value(&self) -> Option<&'a str> {
        let unescaped = self.rest.trim_start_matches('\\');
        let escape_count = self.rest.len() - unescaped.len();
        let opening = unescaped.chars().next()?;
        let closing: &[char] = match opening {
            '"' => &['"'],
            '\'' => &['\''],
            '`' => &['`'],
            '“' | '”' => &['”', '“'],
            '‘' | '’' => &['’', '‘'],
            '[' if !unescaped.starts_with(REDACTED) => &[']'],
            _ => return None,
        };
        let content = &unescaped[opening.len_utf8()..];
        // In `msg="bad token:" level=info`, the quote ends the text that contains the name.
        if self.separator == Separator::Colon
            && content.starts_with(' ')
            && self.prefix.contains(opening)
            && opening != '['
        {
            return None;
        }
        for (index, quote) in content.match_indices(closing) {
            let value = content[..index].trim_end_matches('\\');
            // Each level of quoting doubles the backslashes of the value itself.
            let is_delimiter = (index - value.len()) % (2 * escape_count + 2) == escape_count;
            // A shell joins what follows a closing quote to the same word.
            let following = &content[index + quote.len()..];
            let continues =
                following.starts_with(char::is_alphanumeric) || following.starts_with("\\'");
            if is_delimiter && !continues {
                return Some(value);
            }
        }
        Some(content)
    }

    fn read_bare_value(&self, kind: NameKind) -> Option<&'a str> {
        let word = &self.rest[..measure_shell_word(self.rest)];
        let is_next_flag = self.separator == Separator::Space && word.starts_with("--");
        let is_prose = self.separator != Separator::Equals && is_message_word(word);
        if is_next_flag || is_prose || is_public_value(trim_punctuation(word)) {
            return None;
        }
        // A log's own prefix may precede the indentation.
        let starts_line = self.prefix.trim_start_matches([' ', '\t', '-']).is_empty()
            || self.prefix.ends_with("  ");
        let is_yaml_line =
            starts_line && self.separator == Separator::Colon && kind == NameKind::Secret;
        let length = if kind == NameKind::Header {
            measure_header_value(self.rest)
        } else if is_yaml_line {
            self.rest.len()
        } else if self.prefix.ends_with(['?', '&']) {
            measure_until(word, |c| c == '&')
        } else {
            // The value may end a string in compact JSON.
            word.find("\",\"").unwrap_or(word.len())
        };
        Some(trim_punctuation(&self.rest[..length]))
    }
}

/// Whitespace ends the word unless a backslash escapes it.
fn measure_shell_word(text: &str) -> usize {
    text.match_indices(char::is_whitespace)
        .map(|(index, _)| index)
        .find(|index| !text[..*index].ends_with('\\'))
        .unwrap_or(text.len())
}

/// A scheme and its credentials, or cookies separated by semicolons.
fn measure_header_value(rest: &str) -> usize {
    let mut length = 0;
    for (index, word) in rest.split_inclusive(' ').enumerate() {
        length += word.len();
        let word = word.trim_end();
        let is_scheme = index == 0 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        if !is_scheme && !word.is_empty() && !word.ends_with([';', ',']) {
            break;
        }
    }
    length
}

/// Removes the punctuation with which the surrounding text continues.
fn trim_punctuation(value: &str) -> &str {
    value.trim_end_matches(|c: char| is_quote_or_escape(c) || " ,;:)]}".contains(c))
}

fn is_message_word(word: &str) -> bool {
    let word = trim_punctuation(word);
    MESSAGE_WORDS
        .split_whitespace()
        .any(|known| known.eq_ignore_ascii_case(word))
}

fn is_public_value(value: &str) -> bool {
    EMPTY_VALUES.contains(&value)
        || value == trim_punctuation(REDACTED)
        || SYSTEM_DIRECTORIES
            .iter()
            .any(|directory| value.starts_with(directory))
}

/// A Kubernetes label key or a taint.
fn is_label(value: &str) -> bool {
    [
        ".io/",
        ".com/",
        ":NoSchedule",
        ":NoExecute",
        ":PreferNoSchedule",
    ]
    .iter()
    .any(|marker| value.contains(marker))
}
