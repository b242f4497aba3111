//! The sampler's only access to the network, so that tests can replace it.

use std::net::IpAddr;
use std::time::Duration;

use url::Url;

use crate::model::http::{Exchange, RedirectChain, RequestError};
use crate::model::proxy::Route;
use crate::net::Network;
use crate::net::http::request::Request;

/// Enough for a CA bundle.
const MAX_REDIRECTED_BODY_BYTES: usize = 512 << 10;

pub trait Transport {
    fn get_timeout(&self) -> Duration;

    fn resolve_addresses(
        &self,
        url: &Url,
    ) -> impl Future<Output = Result<Vec<IpAddr>, RequestError>>;

    fn send(&self, request: &Request) -> impl Future<Output = Exchange>;

    /// Follows the redirects that start with `first`, without credentials.
    fn follow_redirects(
        &self,
        first: Exchange,
        route: &Route,
    ) -> impl Future<Output = RedirectChain>;
}

impl Transport for Network {
    fn get_timeout(&self) -> Duration {
        self.timeout
    }

    async fn resolve_addresses(&self, url: &Url) -> Result<Vec<IpAddr>, RequestError> {
        Network::resolve_addresses(self, url).await
    }

    async fn send(&self, request: &Request) -> Exchange {
        Network::send(self, request).await
    }

    async fn follow_redirects(&self, first: Exchange, route: &Route) -> RedirectChain {
        let build_request = |url| {
            Request::from_external_url(url, route.clone())
                .with_body_limit(MAX_REDIRECTED_BODY_BYTES)
        };
        Network::follow_redirects(self, first, build_request).await
    }
}
