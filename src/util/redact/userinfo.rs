//! The `user:password@` part of a URL, including the forms that a URL parser rejects or misreads.

use std::ops::Range;

use super::{QUOTES, get_range, looks_random, measure_until};

/// How far from its user name the end of a password that contains spaces is searched for.
const MAX_SPACED_USERINFO_BYTES: usize = 128;

pub(super) fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (index, separator) in text.match_indices("://") {
        let start = index + separator.len();
        ranges.extend(measure_after_scheme(&text[start..]).map(|length| start..start + length));
    }
    for word in text.split_whitespace() {
        ranges.extend(find_without_scheme(text, get_range(text, word)));
    }
    ranges
}

/// The userinfo of a value that is known to be one URL: everything between the scheme and the last `@`.
pub(super) fn find_in_url(url: &str) -> Option<Range<usize>> {
    let end = find_last_separator(url)?;
    let start = url[..end]
        .find("://")
        .map_or(0, |index| index + "://".len());
    Some(start..end)
}

/// The last `@` that can end a userinfo. One before an image digest cannot, nor the one in `rke2-server-ca@1700000000`.
fn find_last_separator(text: &str) -> Option<usize> {
    text.rmatch_indices('@')
        .map(|(index, _)| index)
        .find(|index| {
            let host = &text[index + 1..];
            let digit_count = measure_until(host, |c| !c.is_ascii_digit());
            !host.starts_with("sha256:") && !host.starts_with("sha512:") && digit_count < 9
        })
}

/// The length of the userinfo at the start of `rest`, which follows `://`.
fn measure_after_scheme(rest: &str) -> Option<usize> {
    let rest = rest.split("://").next()?;
    let word = &rest[..measure_until(rest, char::is_whitespace)];
    let authority = &word[..measure_until(word, |c| "/?#".contains(c))];
    if authority.starts_with('[') && !authority.contains('@') {
        return None;
    }
    let port = authority.split_once(':').map(|(_, port)| port);
    let has_invalid_port = port.is_some_and(|port| !is_port(port));
    let has_password = port.is_some() && word.ends_with(char::is_alphanumeric);
    if has_password && let Some(end) = find_separator_in_next_word(rest, word.len()) {
        return Some(end);
    }
    let Some(end) = find_last_separator(word) else {
        if !has_invalid_port {
            return None;
        }
        let nearby = &rest[..rest.floor_char_boundary(MAX_SPACED_USERINFO_BYTES)];
        let first_at = nearby.lines().next()?.find('@')?;
        let word_end = first_at + measure_until(&rest[first_at..], char::is_whitespace);
        return find_last_separator(&rest[..word_end]);
    };
    if authority.contains('@') || has_invalid_port {
        return Some(end);
    }
    // What precedes the `@` is also a valid host and path, as in `host:443/@scope` or `host/?mail=a@b`.
    let is_path_or_query = word[..end].ends_with('/') || word[..end].contains('?');
    let is_token = !authority.contains('.') && looks_random(authority);
    (is_token || (port.is_some() && !is_path_or_query)).then_some(end)
}

/// The `@` in the word after the space at `offset`, when a password with one space could end there.
fn find_separator_in_next_word(text: &str, offset: usize) -> Option<usize> {
    let next_word = text[offset..]
        .strip_prefix(' ')?
        .split(char::is_whitespace)
        .next()?;
    Some(offset + 1 + find_last_separator(next_word)?)
}

/// Punctuation that ends the URL may follow the digits.
fn is_port(text: &str) -> bool {
    let digit_count = measure_until(text, |c| !c.is_ascii_digit());
    let suffix = &text[digit_count..];
    let ends_url = suffix.starts_with(QUOTES)
        || suffix.starts_with([',', '\\'])
        || !suffix.contains(char::is_alphanumeric);
    digit_count <= 5 && ends_url
}

fn is_user_name_character(character: char) -> bool {
    character.is_alphanumeric() || "._-%+$".contains(character)
}

/// `user:password@host` in the word at `range`, as in a proxy variable or a MySQL DSN.
fn find_without_scheme(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let word = &text[range.clone()];
    let at_index = find_last_separator(word)?;
    let end = range.start + at_index;
    for (index, _) in word[..at_index].match_indices(':') {
        if word[index..].starts_with("://") {
            return None;
        }
        let user_start = word[..index].trim_end_matches(is_user_name_character).len();
        if user_start < index {
            return Some(range.start + user_start..end);
        }
    }
    // The password may contain spaces if quotes delimit it, or if the host is evidently a server's.
    let window_start = text.floor_char_boundary(end.saturating_sub(MAX_SPACED_USERINFO_BYTES));
    let window = text[window_start..end].rsplit('\n').next()?;
    let userinfo = if is_server_address(&word[at_index + 1..]) {
        let user_end = window.rfind(':')?;
        &window[window[..user_end]
            .trim_end_matches(is_user_name_character)
            .len()..]
    } else {
        window.rsplit_once(QUOTES)?.1
    };
    let (user, password) = userinfo.split_once(':')?;
    let is_userinfo = !user.is_empty()
        && user.chars().all(is_user_name_character)
        && !password.starts_with([' ', '/']);
    is_userinfo.then_some(end - userinfo.len()..end)
}

/// A MySQL DSN's address, or a host with a port.
fn is_server_address(text: &str) -> bool {
    let has_port = text
        .split_once(':')
        .is_some_and(|(_, port)| port.starts_with(|c: char| c.is_ascii_digit()));
    has_port || text.starts_with("tcp(") || text.starts_with("unix(")
}
