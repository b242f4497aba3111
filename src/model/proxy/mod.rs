//! Which proxy a client uses for a URL: curl's rules and Go's differ.

mod parse;
#[cfg(test)]
mod tests;

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use url::Url;

use super::linux::env_file::{Env, get_value, is_unknown};
use super::tls::trust::Verifier;
use crate::util::secret::Secret;
use crate::util::url::{format_authority, get_host, get_ip, get_port};

/// In order of precedence.
const GO_NO_PROXY_NAMES: &[&str] = &["NO_PROXY", "no_proxy"];
const CURL_NO_PROXY_NAMES: &[&str] = &["no_proxy", "NO_PROXY"];

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Direct,
    Proxy(Proxy),
    /// The variable of this name holds no URL.
    Malformed(String),
    /// The variable of this name gets its value only when the command runs.
    Computed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proxy {
    /// The scheme as written, the host, and the port that the client uses. No credentials.
    pub url: Url,
    pub credentials: Option<(String, Secret)>,
    pub protocol: ProxyProtocol,
}

/// What the client speaks to the proxy. curl and Go interpret some schemes differently.
#[derive(Clone, Debug, PartialEq)]
pub enum ProxyProtocol {
    Http,
    Https(ProxyTrust),
    Socks {
        version: SocksVersion,
        /// The client resolves the server's name, and sends the proxy an address.
        resolves_locally: bool,
    },
    /// The client rejects the scheme.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SocksVersion {
    V4,
    V5,
}

/// How the client verifies an HTTPS proxy's own certificate.
#[derive(Clone, Debug, PartialEq)]
pub struct ProxyTrust {
    pub verifier: Verifier,
    /// Replaces the host's bundle.
    pub ca_file: Option<String>,
    /// Replaces the host's certificate directories. Separated by colons.
    pub ca_directories: Option<String>,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Direct => f.write_str("no proxy"),
            Self::Proxy(Proxy { url, .. }) => {
                write!(f, "{}://{}", url.scheme(), format_authority(url))
            }
            Self::Malformed(variable) | Self::Computed(variable) => {
                write!(f, "the proxy in {variable}")
            }
        }
    }
}

/// A client that selects a proxy from its environment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProxyRules {
    Go,
    /// curl matches address ranges from 7.86.
    Curl {
        knows_cidr: bool,
    },
    /// Rancher's script, whose attempt to bypass the proxy for a range sends the request through it.
    RancherScript,
    /// The same script, with a curl before 7.86.
    RancherScriptWithoutCidr,
}

pub fn is_variable(name: &str) -> bool {
    let name = name.trim_prefix("CONTAINERD_");
    ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

/// Keeps the passwords in an environment's proxy URLs out of the output, whether or not they are used.
pub fn register_passwords(env: &Env) {
    for (name, value) in env {
        if is_variable(name) {
            parse::register_userinfo(value);
        }
    }
}

pub fn select_route(rules: ProxyRules, env: &Env, url: &Url) -> Route {
    let names: &[&str] = match (rules, url.scheme()) {
        (ProxyRules::Go, "https") => &["HTTPS_PROXY", "https_proxy"],
        (ProxyRules::Go, _) => &["HTTP_PROXY", "http_proxy"],
        (_, "https") => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        (_, _) => &["http_proxy", "all_proxy", "ALL_PROXY"],
    };
    let Some((name, text)) = find_first_variable(env, names) else {
        return Route::Direct;
    };
    if is_unknown(text) {
        return Route::Computed(name.to_owned());
    }
    let no_proxy_names = if rules == ProxyRules::Go {
        GO_NO_PROXY_NAMES
    } else {
        CURL_NO_PROXY_NAMES
    };
    if let Some((name, list)) = find_first_variable(env, no_proxy_names)
        && is_unknown(list)
    {
        return Route::Computed(name.to_owned());
    }
    let is_bypassed = match rules {
        ProxyRules::Go => go_bypasses(env, &get_host(url), get_port(url)),
        ProxyRules::RancherScript | ProxyRules::RancherScriptWithoutCidr => {
            let knows_cidr = rules == ProxyRules::RancherScript;
            !script_misquotes_bypass(env, url) && curl_bypasses(env, &get_host(url), knows_cidr)
        }
        ProxyRules::Curl { knows_cidr } => curl_bypasses(env, &get_host(url), knows_cidr),
    };
    if is_bypassed {
        return Route::Direct;
    }
    match parse::parse_proxy(text, rules, env) {
        Some(proxy) => Route::Proxy(proxy),
        None => Route::Malformed(name.to_owned()),
    }
}

fn find_first_variable<'a>(env: &'a Env, names: &[&'a str]) -> Option<(&'a str, &'a str)> {
    names
        .iter()
        .find_map(|name| Some((*name, get_value(env, name)?)))
}

/// Why an HTTPS request goes direct although the environment names a proxy.
pub fn explain_unused_proxy(env: &Env) -> Option<&'static str> {
    if go_has_proxy(env) {
        return Some("a proxy is set, and NO_PROXY exempts this host");
    }
    find_first_variable(env, &["HTTP_PROXY", "http_proxy"])
        .map(|_| "HTTP_PROXY is set, but an https:// URL needs HTTPS_PROXY")
}

/// Whether a Go program has a proxy for HTTPS at all.
pub fn go_has_proxy(env: &Env) -> bool {
    find_first_variable(env, &["HTTPS_PROXY", "https_proxy"]).is_some()
}

pub fn go_bypasses(env: &Env, host: &str, port: u16) -> bool {
    let ip = host.parse::<IpAddr>().ok();
    if host == "localhost" || ip.is_some_and(|ip| ip.is_loopback()) {
        return true;
    }
    let list = find_first_variable(env, GO_NO_PROXY_NAMES)
        .map_or_default(|(_, list)| list)
        .to_lowercase();
    list.split(',').map(str::trim).any(|entry| {
        if let Ok(range) = entry.parse::<IpNet>() {
            return ip.is_some_and(|ip| range.contains(&ip));
        }
        let (name, entry_port) = match entry.rsplit_once(':') {
            Some((name, entry_port)) if entry.parse::<IpAddr>().is_err() => {
                (name.trim_matches(['[', ']']), entry_port.parse().ok())
            }
            _ => (entry, Some(port)),
        };
        let matches = match (ip, name.strip_prefix("*.").or(name.strip_prefix('.'))) {
            (Some(ip), _) => name.parse() == Ok(ip),
            (None, Some(parent)) => is_subdomain(host, parent),
            (None, None) => host == name || is_subdomain(host, name),
        };
        entry == "*" || (matches && entry_port == Some(port))
    })
}

fn curl_bypasses(env: &Env, host: &str, knows_cidr: bool) -> bool {
    let list = find_first_variable(env, CURL_NO_PROXY_NAMES)
        .map_or_default(|(_, list)| list)
        .to_lowercase();
    let host = host.trim_end_matches('.');
    let matches = |entry: &str| match host.parse::<IpAddr>() {
        Ok(ip) => entry.parse() == Ok(ip) || (knows_cidr && is_in_range(entry, ip)),
        Err(_) => host == entry.trim_matches('.') || is_subdomain(host, entry.trim_matches('.')),
    };
    list == "*" || list.split(',').map(str::trim).any(matches)
}

/// True when Rancher's script finds the URL's IPv4 address in a range of `NO_PROXY`.
///
/// The script reads only the upper-case variable, does not trim its entries, and stops at the first empty one.
pub fn script_misquotes_bypass(env: &Env, url: &Url) -> bool {
    let Some(ip @ IpAddr::V4(_)) = get_ip(url) else {
        return false;
    };
    get_value(env, "NO_PROXY")
        .unwrap_or_default()
        .split(',')
        .take_while(|entry| !entry.is_empty())
        .any(|entry| is_in_range(entry, ip))
}

/// True when the route to `url` depends on curl's version.
pub fn depends_on_cidr(env: &Env, url: &Url) -> bool {
    select_route(ProxyRules::Curl { knows_cidr: true }, env, url)
        != select_route(ProxyRules::Curl { knows_cidr: false }, env, url)
}

fn is_in_range(entry: &str, ip: IpAddr) -> bool {
    entry
        .parse::<IpNet>()
        .is_ok_and(|range| range.contains(&ip))
}

fn is_subdomain(host: &str, parent: &str) -> bool {
    !parent.is_empty()
        && host
            .strip_suffix(parent)
            .is_some_and(|rest| rest.ends_with('.'))
}
