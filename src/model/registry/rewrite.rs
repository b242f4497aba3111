//! A mirror's rewrite rules, as each client receives them.

use regex::bytes::{Regex, RegexBuilder};

use super::config::Mirror;
use super::endpoint::Client;
use crate::util::collections::unique;

/// Go's character classes are ASCII only.
pub fn compile_pattern(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).unicode(false).build().ok()
}

/// Every distinct name that a rewrite makes of `repository`.
pub fn apply_rewrites(client: Client, mirror: &Mirror, repository: &str) -> Vec<String> {
    let apply = |(pattern, replacement): &(String, String)| {
        let regex = match client {
            Client::Wharfie => compile_pattern(pattern)?,
            Client::Containerd => compile_pattern(&unescape_toml(pattern)?)?,
        };
        String::from_utf8(
            regex
                .replace_all(repository.as_bytes(), replacement.as_bytes())
                .into_owned(),
        )
        .ok()
    };
    unique(
        mirror
            .rewrites
            .iter()
            .filter_map(apply)
            .filter(|name| name != repository),
    )
}

/// RKE2 and K3s write each rewrite into hosts.toml between double quotes, without escaping it.
pub fn is_valid_in_hosts_toml(mirror: &Mirror) -> bool {
    mirror.rewrites.iter().all(|(pattern, replacement)| {
        unescape_toml(pattern)
            .and(unescape_toml(replacement))
            .is_some()
    })
}

/// The value of a TOML basic string with this content. Its escapes are JSON's, except for `\/`.
fn unescape_toml(text: &str) -> Option<String> {
    if text.replace(r"\\", "").contains(r"\/") {
        return None;
    }
    serde_json::from_str(&format!("\"{text}\"")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_toml_escapes_are_valid() {
        assert_eq!(
            unescape_toml(r"^a\\.b/(.*)").as_deref(),
            Some(r"^a\.b/(.*)")
        );
        for pattern in [r"\w+", r"a\.b", r"a\/b", "a\"b"] {
            assert_eq!(unescape_toml(pattern), None, "{pattern}");
        }
    }
}
