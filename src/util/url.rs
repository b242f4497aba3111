//! The parts of a URL, and the credentials in it.

mod server;

use std::net::IpAddr;

use url::{Host, Url};

pub use self::server::{ServerUrl, UrlClient, UrlError};
use super::redact;

/// The `url` crate also ends the authority at a backslash.
const AUTHORITY_TERMINATORS: [char; 4] = ['/', '?', '#', '\\'];

/// The host as a resolver or certificate names it: no brackets around an IPv6 address.
pub fn get_host(url: &Url) -> String {
    url.host_str()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_owned()
}

pub fn get_ip(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.into()),
    }
}

/// Whether the host is `localhost` or a loopback address.
pub fn is_loopback(url: &Url) -> bool {
    get_host(url).trim_end_matches('.') == "localhost"
        || get_ip(url).is_some_and(|ip| ip.is_loopback())
}

pub fn get_port(url: &Url) -> u16 {
    url.port_or_known_default().unwrap_or(1080)
}

/// `host:port`.
pub fn format_authority(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), get_port(url))
}

/// `scheme://host[:port]`, which never holds a secret.
pub fn format_origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn strip_credentials(mut url: Url) -> Url {
    if let Some(password) = url.password() {
        redact::register_secret(password);
    }
    url.set_username("").and(url.set_password(None)).ok();
    url
}

/// Splits `text` after `scheme://`. The scheme is empty when there is none.
fn split_scheme(text: &str) -> (&str, &str) {
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.contains([':', '@']) => (scheme, rest),
        _ => ("", text),
    }
}

/// The intended userinfo of a URL that may be malformed: everything before the last `@`, unless that is in a path.
pub fn find_userinfo(text: &str) -> Option<&str> {
    let (userinfo, _) = split_scheme(text).1.rsplit_once('@')?;
    let user = userinfo.split(':').next().unwrap_or_default();
    (!user.contains('/')).then_some(userinfo)
}

/// Whether a parser would end the authority inside the password, and take the user name for the host.
pub fn has_ambiguous_userinfo(text: &str) -> bool {
    find_userinfo(text).is_some_and(|userinfo| userinfo.contains(AUTHORITY_TERMINATORS))
}

/// Keeps the password of the URL `text` out of all later output. A user name with no password counts as a token.
pub fn register_userinfo(text: &str) {
    let Some(userinfo) = find_userinfo(text) else {
        return;
    };
    if let Some((_, password)) = userinfo.split_once(':') {
        redact::register_secret(userinfo);
        redact::register_secret(password);
    } else if text.contains("://") {
        redact::register_secret(userinfo);
    }
}
