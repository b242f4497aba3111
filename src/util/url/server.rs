//! Parses a server's URL as the real client does. The `url` crate alone follows browsers, which repair URLs that Go
//! and curl reject.

use std::net::Ipv4Addr;

use url::{Host, Url};

use super::{AUTHORITY_TERMINATORS, register_userinfo, split_scheme};

/// The code that reads the URL in the real join.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UrlClient {
    /// An RKE2 or K3s agent, which passes the host from Go's `net/url` straight to the resolver.
    GoDialer,
    /// Go's HTTP client, which first converts an internationalized name to Punycode.
    GoHttp,
    Curl,
}

/// No message quotes the URL, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum UrlError {
    #[error("is not a URL")]
    NotAUrl,
    #[error("has whitespace or a control character (U+{:04X})", u32::from(*.0))]
    Whitespace(char),
    #[error("has an invisible or non-ASCII character (U+{:04X})", u32::from(*.0))]
    NonAscii(char),
    #[error("has a backslash")]
    Backslash,
    #[error("has a % escape that the client rejects")]
    PercentEscape,
    #[error("has a user name or password with a character that must be percent-encoded")]
    InvalidUserinfo,
    #[error("must have exactly two slashes after its scheme, and then a host")]
    MissingHost,
    #[error("has an invalid host name or address")]
    InvalidHost,
    #[error("has a port that is not a number from 1 to 65535")]
    InvalidPort,
    #[error("has an IPv4 address that is not four decimal numbers without leading zeros")]
    NonstandardIpv4,
    /// Go and curl accept it, and the `url` crate cannot represent it.
    #[error("has an IPv6 zone")]
    Ipv6Zone,
}

#[derive(Debug, PartialEq)]
pub struct ServerUrl {
    /// `https://host[:port]`, whichever scheme was written.
    pub origin: Url,
    pub is_https: bool,
    pub has_port: bool,
    pub has_path: bool,
}

impl ServerUrl {
    pub fn parse(text: &str, client: UrlClient) -> Result<Self, UrlError> {
        register_userinfo(text);
        let (scheme, rest) = split_at_authority(text, client)?;
        // The last `@` counts wherever it is, so that no part of a password can become the host.
        let (userinfo, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        validate_userinfo(userinfo, client)?;
        let is_blank = |character: &char| character.is_whitespace() || character.is_control();
        if let Some(character) = scheme.chars().chain(rest.chars()).find(is_blank) {
            return Err(UrlError::Whitespace(character));
        }
        if let Some(character) = scheme.chars().find(|character| !character.is_ascii()) {
            return Err(UrlError::NonAscii(character));
        }
        let (authority, suffix) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let path = suffix.split(['?', '#']).next().unwrap_or_default();
        validate_authority_characters(authority, client)?;
        if client != UrlClient::Curl && !has_valid_escapes(path) {
            return Err(UrlError::PercentEscape);
        }
        let (host, port) = split_port(authority)?;
        // With no scheme and no port, the text may be a misplaced token, which must not be resolved as a name.
        if scheme.is_empty() && port.is_none() && !is_qualified_host(host) {
            return Err(UrlError::NotAUrl);
        }
        let mut origin = parse_host(host, client)?;
        origin.set_port(port).map_err(|()| UrlError::InvalidPort)?;
        Ok(Self {
            origin,
            is_https: scheme.eq_ignore_ascii_case("https"),
            has_port: port.is_some(),
            has_path: !matches!(path, "" | "/"),
        })
    }
}

/// Returns the scheme, which may be empty, and the text from the authority on.
fn split_at_authority(text: &str, client: UrlClient) -> Result<(&str, &str), UrlError> {
    let is_http = |scheme: &str| ["http", "https"].contains(&scheme.to_lowercase().as_str());
    let Some((scheme, rest)) = text.split_once(':').filter(|(scheme, _)| is_http(scheme)) else {
        return Ok(split_scheme(text));
    };
    let authority = rest.trim_start_matches('/');
    if authority
        .split_once(":/")
        .is_some_and(|(second_scheme, _)| is_http(second_scheme))
    {
        return Err(UrlError::MissingHost);
    }
    match (rest.len() - authority.len(), client) {
        (2, _) | (1 | 3, UrlClient::Curl) => Ok((scheme, authority)),
        _ => Err(UrlError::MissingHost),
    }
}

fn validate_userinfo(userinfo: &str, client: UrlClient) -> Result<(), UrlError> {
    let is_valid = if client == UrlClient::Curl {
        // curl ends the userinfo at the first `@`.
        !userinfo.contains(AUTHORITY_TERMINATORS) && !userinfo.contains(['@', ' '])
    } else {
        let is_allowed =
            |byte: u8| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte);
        userinfo.bytes().all(is_allowed) && has_valid_escapes(userinfo)
    };
    if is_valid {
        Ok(())
    } else {
        Err(UrlError::InvalidUserinfo)
    }
}

fn has_valid_escapes(text: &str) -> bool {
    text.split('%').skip(1).all(|escape| {
        let digits = escape.as_bytes().get(..2);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    })
}

fn validate_authority_characters(authority: &str, client: UrlClient) -> Result<(), UrlError> {
    if authority.starts_with('[') && authority.contains("%25") {
        return Err(UrlError::Ipv6Zone);
    }
    for character in authority.chars() {
        let is_idn_letter = client != UrlClient::GoDialer && character.is_alphabetic();
        if character == '\\' {
            return Err(UrlError::Backslash);
        }
        if character == '%' && client != UrlClient::Curl {
            return Err(UrlError::PercentEscape);
        }
        if !character.is_ascii() && !is_idn_letter {
            return Err(UrlError::NonAscii(character));
        }
    }
    Ok(())
}

fn split_port(authority: &str) -> Result<(&str, Option<u16>), UrlError> {
    let address_end = authority.rfind(']').unwrap_or(0);
    let Some(offset) = authority[address_end..].find(':') else {
        return Ok((authority, None));
    };
    let (host, port) = (
        &authority[..address_end + offset],
        &authority[address_end + offset + 1..],
    );
    if port.is_empty() {
        return Ok((host, None));
    }
    match port.parse() {
        Ok(number @ 1..) if !port.starts_with('+') => Ok((host, Some(number))),
        _ => Err(UrlError::InvalidPort),
    }
}

/// Whether `host` is an address, or a name that ends in an alphabetic top-level domain.
fn is_qualified_host(host: &str) -> bool {
    let has_top_level_domain = host
        .rsplit_once('.')
        .is_some_and(|(_, domain)| domain.bytes().all(|byte| byte.is_ascii_lowercase()));
    has_top_level_domain || host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok()
}

fn parse_host(host: &str, client: UrlClient) -> Result<Url, UrlError> {
    if host.is_empty() {
        return Err(UrlError::MissingHost);
    }
    let url = Url::parse(&format!("https://{host}")).map_err(|_| UrlError::InvalidHost)?;
    match url.host() {
        Some(Host::Ipv4(_)) => {
            // curl expands `127.1` and `0x7f.0.0.1`. Go resolves them as names, and both do so with a final dot.
            let is_expanded = client == UrlClient::Curl && !host.ends_with('.');
            if host.parse::<Ipv4Addr>().is_err() && !is_expanded {
                return Err(UrlError::NonstandardIpv4);
            }
        }
        Some(Host::Domain(name)) => {
            let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
            if !name.bytes().all(is_name_byte) {
                return Err(UrlError::InvalidHost);
            }
        }
        Some(Host::Ipv6(_)) | None => {}
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::UrlClient::{Curl, GoDialer, GoHttp};
    use super::*;

    fn parse_origin(text: &str, client: UrlClient) -> Result<String, UrlError> {
        ServerUrl::parse(text, client).map(|url| url.origin.origin().ascii_serialization())
    }

    #[test]
    fn every_client_accepts_standard_urls() {
        for (text, expected) in [
            ("HTTPS://A.test:9345/x?y#z", "https://a.test:9345"),
            ("https://a.test:", "https://a.test"),
            ("https://user:p%2Fw@a_b.test", "https://a_b.test"),
            ("https://[2001:db8::1]:6443", "https://[2001:db8::1]:6443"),
            ("192.0.2.1", "https://192.0.2.1"),
            ("server:6443", "https://server:6443"),
        ] {
            for client in [GoDialer, GoHttp, Curl] {
                assert_eq!(parse_origin(text, client).as_deref(), Ok(expected));
            }
        }
    }

    #[test]
    fn every_client_rejects_what_only_a_browser_repairs() {
        for (text, expected) in [
            ("https://a\u{200b}.test", UrlError::NonAscii('\u{200b}')),
            ("\u{feff}https://a.test", UrlError::NonAscii('\u{feff}')),
            ("https://a\u{3002}test", UrlError::NonAscii('\u{3002}')),
            ("https://a.test:9345\\", UrlError::Backslash),
            ("https://a.test:9345\r", UrlError::Whitespace('\r')),
            ("https://a.\ttest", UrlError::Whitespace('\t')),
            ("https:a.test", UrlError::MissingHost),
            ("https://:6443", UrlError::MissingHost),
            ("https://https://a.test", UrlError::MissingHost),
            ("https://a.test:+1", UrlError::InvalidPort),
            ("https://a.test:0", UrlError::InvalidPort),
            ("https://a.test:65536", UrlError::InvalidPort),
            ("https://2001:db8::1", UrlError::InvalidPort),
            ("https://a.test,b.test", UrlError::InvalidHost),
            ("https://192.0.2.1.", UrlError::NonstandardIpv4),
        ] {
            for client in [GoDialer, GoHttp, Curl] {
                assert_eq!(parse_origin(text, client), Err(expected), "{text}");
            }
        }
    }

    #[test]
    fn curl_accepts_more_than_go() {
        for (text, go_error, curl_origin) in [
            (
                "https://127.1",
                UrlError::NonstandardIpv4,
                "https://127.0.0.1",
            ),
            (
                "https://0177.0.0.1",
                UrlError::NonstandardIpv4,
                "https://127.0.0.1",
            ),
            (
                "https://0x7f.0.0.1",
                UrlError::NonstandardIpv4,
                "https://127.0.0.1",
            ),
            (
                "https://%61.test",
                UrlError::PercentEscape,
                "https://a.test",
            ),
            (
                "https://a.test/%zz",
                UrlError::PercentEscape,
                "https://a.test",
            ),
            ("https:/a.test", UrlError::MissingHost, "https://a.test"),
        ] {
            assert_eq!(parse_origin(text, GoHttp), Err(go_error));
            assert_eq!(parse_origin(text, Curl).as_deref(), Ok(curl_origin));
        }
    }

    #[test]
    fn only_http_clients_convert_internationalized_names() {
        let text = "https://bücher.test";
        assert_eq!(parse_origin(text, GoDialer), Err(UrlError::NonAscii('ü')));
        assert_eq!(
            parse_origin(text, GoHttp).as_deref(),
            Ok("https://xn--bcher-kva.test")
        );
    }

    #[test]
    fn no_secret_becomes_the_host() {
        for client in [GoDialer, GoHttp, Curl] {
            for userinfo in [
                "user:pa/ss",
                "user:12/34",
                "user:p#w",
                "user:?x",
                "user:1\\2",
                "to/ken",
            ] {
                let text = format!("https://{userinfo}@a.test");
                assert_eq!(parse_origin(&text, client), Err(UrlError::InvalidUserinfo));
            }
            for token in ["Zq8Lm3Xv9Tp", "abcdef.0123456789abcdef"] {
                assert_eq!(parse_origin(token, client), Err(UrlError::NotAUrl));
            }
        }
    }
}
