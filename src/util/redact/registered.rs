//! The secrets that this run has read.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use percent_encoding::percent_decode_str;

use super::{QUOTES, REDACTED};

/// In lowercase, because a URL parser lowercases a secret that it takes for a host name.
static SECRETS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// A shorter value, such as `1`, cannot be told from the report's own values.
const MIN_SECRET_BYTES: usize = 3;

/// Values that every report contains. Redacting one would reveal it, and would corrupt the fixes.
const PUBLIC_VALUES: [&str; 8] = [
    "rke2", "k3s", "agent", "server", "node", "true", "false", REDACTED,
];

/// Keeps `secret` out of all later output.
pub fn register_secret(secret: &str) {
    let decoded = percent_decode_str(secret).decode_utf8_lossy();
    let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    for spelling in [secret, &decoded] {
        if spelling.trim().len() >= MIN_SECRET_BYTES && !PUBLIC_VALUES.contains(&spelling) {
            secrets.insert(spelling.to_ascii_lowercase());
        }
    }
}

pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let text = text.to_ascii_lowercase();
    let secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut ranges = Vec::new();
    for secret in secrets.iter() {
        for (start, _) in text.match_indices(secret) {
            let end = start + secret.len();
            if !can_occur_in_prose(secret) || is_whole_value(&text[..start], &text[end..]) {
                ranges.push(start..end);
            }
        }
    }
    ranges
}

/// Redacting a word such as "cluster" throughout the report would reveal it.
fn can_occur_in_prose(secret: &str) -> bool {
    let is_word = secret.len() < 12 && secret.bytes().all(|byte| byte.is_ascii_alphabetic());
    secret.len() < 6 || is_word
}

/// Whether the text between `before` and `after` is a complete value, and not a part of a sentence or a name.
fn is_whole_value(before: &str, after: &str) -> bool {
    let ends_word = after.is_empty()
        || after.starts_with(|c: char| c.is_whitespace() || ",;&)]}".contains(c))
        || after.starts_with(QUOTES);
    let is_entire_text = before.trim().is_empty() && after.trim().is_empty();
    let is_quoted = before.ends_with(QUOTES) && after.trim_start_matches('\\').starts_with(QUOTES);
    let is_assigned = before.ends_with(['=', ':']) && ends_word;
    let is_last_value = before.ends_with(": ") && after.is_empty();
    let is_userinfo = before.ends_with([':', '/']) && after.starts_with('@');
    is_entire_text || is_quoted || is_assigned || is_last_value || is_userinfo
}
