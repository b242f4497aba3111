//! The result of an HTTP request.

mod error;

use std::sync::Arc;

use http::HeaderMap;
use url::Url;

pub use self::error::{ProxyError, RequestError, TlsError};
use super::tls::certificate::Der;
use super::tls::trust::{Trust, TrustStore, Verifier};
use crate::util::sanitize::excerpt;
use crate::util::url::get_host;

#[derive(Clone, Debug)]
pub struct Exchange {
    pub url: Url,
    /// The certificates presented, even when the exchange then failed.
    pub chain: Arc<[Der]>,
    pub result: Result<Response, RequestError>,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body is longer than the request's limit.
    pub truncated: bool,
    /// Seconds by which this node is ahead of the `Date` header.
    pub clock_offset: Option<f64>,
}

impl Exchange {
    pub fn status(&self) -> Option<u16> {
        self.result.as_ref().ok().map(|response| response.status)
    }

    /// The response, when it is a success.
    pub fn get_successful_response(&self) -> Option<&Response> {
        self.result
            .as_ref()
            .ok()
            .filter(|response| (200..300).contains(&response.status))
    }

    pub fn parse_json<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.get_successful_response()?.body).ok()
    }

    pub fn body_contains(&self, phrase: &str) -> bool {
        self.result
            .as_ref()
            .is_ok_and(|response| memchr::memmem::find(&response.body, phrase.as_bytes()).is_some())
    }

    pub fn get_redirect_target(&self) -> Option<Url> {
        let response = self
            .result
            .as_ref()
            .ok()
            .filter(|response| matches!(response.status, 301..=303 | 307 | 308))?;
        self.url
            .join(response.header("location")?)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    /// The status or the error, and nothing of the body.
    pub fn describe_result(&self) -> String {
        self.result
            .as_ref()
            .map_or_else(RequestError::to_string, |response| {
                format!("HTTP {}", response.status)
            })
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn is_html(&self) -> bool {
        self.header("content-type")
            .is_some_and(|content_type| content_type.contains("html"))
            || self.body.trim_ascii_start().starts_with(b"<")
    }

    /// Rancher marks everything that it answers itself.
    pub fn is_from_rancher(&self) -> bool {
        self.headers.contains_key("x-api-cattle-auth")
    }

    /// A JSON message, a page's title, or the body's text without tags.
    pub fn summarize_body(&self) -> String {
        let start = String::from_utf8_lossy(&self.body[..self.body.len().min(2048)]);
        let message = serde_json::from_str::<serde_json::Value>(&start)
            .ok()
            .and_then(|json| Some(json["message"].as_str()?.to_owned()));
        let find_title = || Some(start.split_once("<title>")?.1.split('<').next()?.to_owned());
        let strip_tags = || {
            start
                .split('<')
                .map(|part| part.split_once('>').map_or(part, |(_, text)| text))
                .collect::<Vec<_>>()
                .join(" ")
        };
        excerpt(&message.or_else(find_title).unwrap_or_else(strip_tags))
    }
}

/// A request and the redirects that it led to.
#[derive(Clone, Debug)]
pub struct RedirectChain {
    pub redirects: Vec<Exchange>,
    pub last: Exchange,
}

impl RedirectChain {
    /// The last response is still a redirect.
    pub fn is_loop(&self) -> bool {
        self.last.get_redirect_target().is_some()
    }

    pub fn hops(&self) -> impl Iterator<Item = &Exchange> {
        self.redirects.iter().chain([&self.last])
    }

    /// Why curl, trusting `store`, would refuse the certificate of a hop.
    pub fn find_certificate_error(&self, store: &TrustStore, time: i64) -> Option<String> {
        for hop in self.hops().filter(|hop| !hop.chain.is_empty()) {
            let host = get_host(&hop.url);
            let result = Trust::new(Verifier::Curl, &[store], &host).verify_chain(&hop.chain, time);
            if result.is_rejected() {
                return Some(format!("the certificate of {host} {result}"));
            }
        }
        None
    }

    pub fn describe_result(&self) -> String {
        if self.is_loop() {
            "redirects without end".to_owned()
        } else {
            self.last.describe_result()
        }
    }
}
