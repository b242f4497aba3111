//! Why a request failed, by the stage at which it did.

use crate::model::dns::LookupResult;

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum RequestError {
    #[error("the name does not resolve: {0}")]
    DnsError(LookupResult),
    #[error("not contacted: a cloud metadata address, or a path with side effects")]
    ForbiddenTarget,
    #[error("connection refused")]
    Refused,
    #[error("no route to host")]
    Unreachable,
    #[error("connection timed out: packets are dropped")]
    ConnectTimeout,
    #[error("connected, but the TLS handshake stalled")]
    HandshakeTimeout,
    #[error("connection closed or reset in the TLS handshake")]
    ClosedInHandshake,
    #[error("the reply is not TLS")]
    NotTls,
    #[error("TLS error: {0}")]
    Alert(TlsError),
    /// No TLS version or cipher in common with prejoin. Real clients may still have one.
    #[error("{}", describe_tls_mismatch(*.too_old))]
    NoCommonTls { too_old: bool },
    /// Only on a connection that was to carry a secret.
    #[error("the certificate was not accepted")]
    Untrusted,
    #[error("no complete reply in time")]
    ResponseTimeout,
    #[error("connection closed or reset before a reply")]
    Closed,
    #[error("the reply is not valid HTTP, or its headers are too large")]
    NotHttp,
    #[error(transparent)]
    Proxy(#[from] ProxyError),
    /// A limit of this machine or of prejoin, which says nothing about the server.
    #[error("{0}")]
    Local(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum ProxyError {
    #[error(
        "the proxy setting is not a valid URL; percent-encode special characters in its password"
    )]
    NotAUrl,
    #[error("the client does not support {0}:// proxies")]
    UnsupportedScheme(String),
    /// No TCP connection to the proxy.
    #[error("at the proxy: {0}")]
    Down(Box<RequestError>),
    #[error(
        "the proxy does not speak TLS; an HTTP proxy is written with http://, even in HTTPS_PROXY"
    )]
    NotTls,
    /// The text completes "the certificate ...".
    #[error("the proxy's own certificate {0}")]
    UntrustedCertificate(String),
    /// Any other failure of the handshake with an HTTPS proxy.
    #[error(
        "TLS to the proxy failed ({0}); an HTTP proxy is written with http://, even in HTTPS_PROXY"
    )]
    Tls(Box<RequestError>),
    #[error("the proxy does not speak this version of SOCKS")]
    NotSocks,
    #[error("the proxy requires other credentials")]
    AuthRequired,
    /// With the status of the response to CONNECT, if there was one.
    #[error("{}", describe_refused_tunnel(*.0))]
    RefusedTunnel(Option<u16>),
    /// With the code of the SOCKS reply.
    #[error("the SOCKS proxy refused the connection: {}", describe_socks_reply(*.0))]
    SocksRefused(u8),
    /// The proxy accepted the connection, and has not answered the request for a tunnel.
    #[error("the proxy did not get through in time")]
    TunnelTimeout,
    #[error(
        "curl resolves the name on this node for this proxy scheme, but not for socks5h://: {0}"
    )]
    LocalDnsError(LookupResult),
}

/// A failed TLS handshake that no other [`RequestError`] describes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum TlsError {
    /// The server's alert, by name, about a missing or rejected client certificate.
    #[error("{0}")]
    ClientCertificate(String),
    /// Any other alert by name, or a protocol violation.
    #[error("{0}")]
    Other(String),
}

impl RequestError {
    /// Nothing was received from the server itself.
    pub fn is_before_tls(&self) -> bool {
        matches!(
            self,
            Self::DnsError(_)
                | Self::ForbiddenTarget
                | Self::Refused
                | Self::Unreachable
                | Self::ConnectTimeout
                | Self::HandshakeTimeout
                | Self::Proxy(_)
        )
    }

    pub fn is_timeout(&self) -> bool {
        match self {
            Self::Proxy(ProxyError::Down(cause) | ProxyError::Tls(cause)) => cause.is_timeout(),
            Self::Proxy(ProxyError::TunnelTimeout)
            | Self::ConnectTimeout
            | Self::HandshakeTimeout
            | Self::ResponseTimeout => true,
            _ => false,
        }
    }

    /// The proxy would fail a request to any server.
    pub fn is_proxy_error(&self) -> bool {
        let Self::Proxy(error) = self else {
            return false;
        };
        !matches!(
            error,
            ProxyError::RefusedTunnel(_)
                | ProxyError::SocksRefused(_)
                | ProxyError::TunnelTimeout
                | ProxyError::LocalDnsError(_)
        )
    }

    /// A real client might succeed where prejoin could not.
    pub fn is_inconclusive(&self) -> bool {
        matches!(self, Self::Local(_) | Self::NoCommonTls { .. })
    }

    /// The server demands a client certificate, or rejected the one that it was sent.
    pub fn requires_client_certificate(&self) -> bool {
        matches!(self, Self::Alert(TlsError::ClientCertificate(_)))
    }

    /// The same request may succeed later with no change of configuration.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::DnsError(_)
            | Self::Refused
            | Self::Unreachable
            | Self::ConnectTimeout
            | Self::HandshakeTimeout
            | Self::ClosedInHandshake
            | Self::ResponseTimeout
            | Self::Closed
            | Self::Proxy(
                ProxyError::TunnelTimeout
                | ProxyError::RefusedTunnel(None | Some(429 | 500..))
                | ProxyError::SocksRefused(1 | 3..=6)
                | ProxyError::LocalDnsError(_),
            ) => true,
            Self::Proxy(ProxyError::Down(cause) | ProxyError::Tls(cause)) => cause.is_transient(),
            _ => false,
        }
    }
}

fn describe_tls_mismatch(is_too_old: bool) -> &'static str {
    if is_too_old {
        "the server offers nothing from TLS 1.2 up"
    } else {
        "the server refused the TLS handshake, or has no cipher in common with prejoin"
    }
}

fn describe_refused_tunnel(status: Option<u16>) -> String {
    match status {
        Some(status @ 500..) => format!("the proxy could not reach it ({status})"),
        Some(status) => format!("the proxy refused the CONNECT ({status})"),
        None => {
            "the proxy closed the connection, or sent an invalid reply, instead of opening a tunnel"
                .to_owned()
        }
    }
}

/// The codes below 90 are SOCKS5's (RFC 1928, section 6).
fn describe_socks_reply(code: u8) -> String {
    match code {
        1 => "general failure".to_owned(),
        2 => "its rules do not allow it".to_owned(),
        3 | 4 => "it cannot resolve or reach the server".to_owned(),
        5 => "the server refused its connection".to_owned(),
        6 => "its connection to the server timed out".to_owned(),
        other => format!("reply code {other}"),
    }
}
