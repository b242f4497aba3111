//! Keeps a password out of DNS when it makes an endpoint's URL ambiguous.
//!
//! In `https://me:p@ss/word@registry`, a URL parser takes `ss` for the host.

use crate::model::registry::config::Registries;
use crate::model::registry::endpoint::{Endpoint, normalize_endpoint};

/// Whether `endpoint` comes from a mirror whose userinfo was parsed as a host or a path. If so, its host is replaced
/// with the one after the last `@`, so that it can be reported.
pub fn replace_misparsed_host(endpoint: &mut Endpoint, registries: &Registries) -> bool {
    let urls = registries
        .mirrors
        .values()
        .flat_map(|mirror| &mirror.endpoints);
    for url in urls {
        let Some(intended_host) = find_host_after_malformed_userinfo(url) else {
            continue;
        };
        if normalize_endpoint(url).is_some_and(|(root, _)| root == endpoint.root) {
            (endpoint.root, endpoint.host) = normalize_endpoint(intended_host)
                .or_else(|| normalize_endpoint("unknown.invalid"))
                .expect("the placeholder is a valid host");
            return true;
        }
    }
    false
}

/// The text after the last `@`, when a delimiter ends the URL's authority before it.
fn find_host_after_malformed_userinfo(url: &str) -> Option<&str> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (userinfo, host) = rest.rsplit_once('@')?;
    userinfo.contains(['/', '?', '#', '\\']).then_some(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delimiter_in_the_userinfo_makes_it_malformed() {
        for url in [
            "https://me:p@ss/word@host",
            "me:123/word@host",
            "http://me:p@ss#w@host",
            "to/ken@host",
        ] {
            assert_eq!(
                find_host_after_malformed_userinfo(url),
                Some("host"),
                "{url}"
            );
        }
        for url in [
            "https://me:p@ssword@host/v2",
            "https://host/v2",
            "host:5000",
        ] {
            assert_eq!(find_host_after_malformed_userinfo(url), None, "{url}");
        }
    }
}
