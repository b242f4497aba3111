//! Parses the value of a proxy variable as curl or Go does.
//!
//! `Url::parse` alone would take `ss` in `http://bob:P@ss#1@host` for the host, and send part of a password to DNS.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{Proxy, ProxyProtocol, ProxyRules, ProxyTrust, SocksVersion};
use crate::model::linux::env_file::{Env, get_value};
use crate::model::tls::trust::Verifier;
use crate::util::redact::register_secret;
use crate::util::secret::Secret;

const AUTHORITY_TERMINATORS: [char; 3] = ['/', '?', '#'];

/// A value as its author meant it: everything before the last `@` is userinfo.
struct UrlParts<'a> {
    scheme: &'a str,
    userinfo: &'a str,
    /// The host and the optional port.
    authority: &'a str,
}

impl<'a> UrlParts<'a> {
    fn split(text: &'a str) -> Self {
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
            _ => ("http", text),
        };
        let (userinfo, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let authority = rest.split(AUTHORITY_TERMINATORS).next().unwrap_or_default();
        Self {
            scheme,
            userinfo,
            authority,
        }
    }
}

/// Registers the userinfo of `text` for redaction, and each part of its password that a parser could take for a host or path.
pub fn register_userinfo(text: &str) {
    let userinfo = UrlParts::split(text).userinfo;
    register_secret(userinfo);
    let Some((_, password)) = userinfo.split_once(':') else {
        return;
    };
    register_secret(password);
    register_secret(&percent_decode(password));
    for part in password.split(['@', ':', '/', '?', '#', '\\', ' ']) {
        register_secret(part);
        // A host name is printed in lower case.
        register_secret(&part.to_lowercase());
    }
}

/// `None` if the client rejects `text`, or would take part of its userinfo for the host.
pub fn parse_proxy(text: &str, rules: ProxyRules, env: &Env) -> Option<Proxy> {
    register_userinfo(text);
    let parts = UrlParts::split(text);
    let has_invalid_character =
        text.contains(|character: char| character == ' ' || character.is_control());
    if has_invalid_character || !is_valid_userinfo(parts.userinfo, rules) {
        return None;
    }
    let scheme = parts.scheme.to_ascii_lowercase();
    let (protocol, default_port) = match rules {
        ProxyRules::Go => interpret_go_scheme(&scheme, env),
        _ => interpret_curl_scheme(&scheme),
    };
    let (host, port) = parse_authority(parts.authority)?;
    let url = Url::parse(&format!("{scheme}://{host}:{}", port.or(default_port)?)).ok()?;
    Some(Proxy {
        url,
        credentials: parse_credentials(parts.userinfo),
        protocol,
    })
}

/// The protocol and the default port.
fn interpret_go_scheme(scheme: &str, env: &Env) -> (ProxyProtocol, Option<u16>) {
    match scheme {
        "http" => (ProxyProtocol::Http, Some(80)),
        "https" => {
            let trust = ProxyTrust {
                verifier: Verifier::Go,
                ca_file: get_value(env, "SSL_CERT_FILE").map(str::to_owned),
                ca_directories: get_value(env, "SSL_CERT_DIR").map(str::to_owned),
            };
            (ProxyProtocol::Https(trust), Some(443))
        }
        "socks5" | "socks5h" => {
            let protocol = ProxyProtocol::Socks {
                version: SocksVersion::V5,
                resolves_locally: false,
            };
            (protocol, Some(1080))
        }
        // Go speaks HTTP for any other scheme, socks4 included.
        _ => (ProxyProtocol::Http, None),
    }
}

/// The protocol and the default port.
fn interpret_curl_scheme(scheme: &str) -> (ProxyProtocol, Option<u16>) {
    let socks = |version, resolves_locally| ProxyProtocol::Socks {
        version,
        resolves_locally,
    };
    let protocol = match scheme {
        "https" => {
            // `--cacert`, `--insecure`, CURL_CA_BUNDLE and SSL_CERT_FILE apply to the server only.
            let trust = ProxyTrust {
                verifier: Verifier::Curl,
                ca_file: None,
                ca_directories: None,
            };
            return (ProxyProtocol::Https(trust), Some(443));
        }
        "http" => ProxyProtocol::Http,
        "socks" | "socks4" => socks(SocksVersion::V4, true),
        "socks4a" => socks(SocksVersion::V4, false),
        "socks5" => socks(SocksVersion::V5, true),
        "socks5h" => socks(SocksVersion::V5, false),
        _ => ProxyProtocol::Unsupported,
    };
    (protocol, Some(1080))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_alphabetic())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn is_valid_userinfo(userinfo: &str, rules: ProxyRules) -> bool {
    if userinfo.contains(AUTHORITY_TERMINATORS) {
        return false;
    }
    if rules != ProxyRules::Go {
        // curl splits at the first `@`, and then rejects the host.
        return !userinfo.contains('@');
    }
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte);
    let starts_with_hex_pair =
        |text: &str| text.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    userinfo.bytes().all(is_allowed) && userinfo.split('%').skip(1).all(starts_with_hex_pair)
}

/// The normalized host, and the port if one is written.
fn parse_authority(authority: &str) -> Option<(url::Host, Option<u16>)> {
    let (host, port) = match authority.rsplit_once(':') {
        Some(parts) if !authority.ends_with(']') => parts,
        _ => (authority, ""),
    };
    let port = if port.is_empty() {
        None
    } else {
        Some(port.parse().ok()?)
    };
    let host = url::Host::parse(host).ok()?;
    // reqwest connects without the proxy if it cannot parse the proxy's URI.
    host.to_string().parse::<http::uri::Authority>().ok()?;
    Some((host, port))
}

fn parse_credentials(userinfo: &str) -> Option<(String, Secret)> {
    if userinfo.is_empty() {
        return None;
    }
    let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
    Some((percent_decode(user), Secret::new(&percent_decode(password))))
}

fn percent_decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
