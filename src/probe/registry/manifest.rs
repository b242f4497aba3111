//! Requests an image's manifest from one endpoint, and classifies the response.

use url::Url;

use super::auth::authorize;
use super::client::{AttemptResult, RegistryClient, RequestKind};
use crate::facts::registry::PullResult;
use crate::model::http::{Exchange, RequestError};
use crate::model::registry::endpoint::{Client, Image};
use crate::util::url::format_origin;

pub async fn probe_manifest(client: &RegistryClient<'_>, image: &Image) -> PullResult {
    let root = &client.endpoint.root;
    let result = ManifestProbe {
        client,
        root,
        image,
    }
    .run()
    .await;
    if matches!(result, PullResult::OtherScheme(_)) && client.endpoint.either_scheme {
        let root = &switch_scheme(root, root.port_or_known_default());
        return ManifestProbe {
            client,
            root,
            image,
        }
        .run()
        .await;
    }
    result
}

struct ManifestProbe<'a> {
    client: &'a RegistryClient<'a>,
    /// The API root, such as `https://host/v2`.
    root: &'a Url,
    image: &'a Image,
}

struct Responses {
    manifest: Exchange,
    /// The response for the API root, if the real client requests it.
    ping: Option<Exchange>,
}

impl ManifestProbe<'_> {
    async fn run(&self) -> PullResult {
        let result = async {
            let mut responses = self.fetch_responses(RequestKind::HeadManifest).await?;
            // Only a body says why nginx rejects a request.
            if matches!(responses.manifest.status(), Some(400 | 405)) {
                responses = self.fetch_responses(RequestKind::GetManifest).await?;
            }
            self.classify_responses(&responses).await
        };
        result.await.unwrap_or_else(|early_result| early_result)
    }

    fn build_url(&self, path: &str) -> AttemptResult<Url> {
        Url::parse(&format!("{}/{path}", self.root))
            .map_err(|_| PullResult::NotARegistry("the image's name makes no valid URL".into()))
    }

    fn build_manifest_url(&self) -> AttemptResult<Url> {
        let endpoint = self.client.endpoint;
        // These images never have `latest`, but a request for it still tests access.
        let tag = self.image.tag.as_deref().unwrap_or("latest");
        let mut url = self.build_url(&format!("{}/manifests/{tag}", endpoint.repository))?;
        if endpoint.listed && endpoint.host != self.image.registry {
            url.query_pairs_mut()
                .append_pair("ns", &self.image.registry);
        }
        Ok(url)
    }

    async fn send_ping(&self) -> AttemptResult<Exchange> {
        self.client
            .send_anonymous(self.build_url("")?, RequestKind::Get)
            .await
    }

    async fn fetch_responses(&self, kind: RequestKind) -> AttemptResult<Responses> {
        let url = self.build_manifest_url()?;
        let ping = async {
            match self.client.kind {
                Client::Wharfie => self.send_ping().await.map(Some),
                Client::Containerd => Ok(None),
            }
        };
        let (ping, manifest) = tokio::join!(ping, self.client.send_anonymous(url.clone(), kind));
        let (ping, mut manifest) = (ping?, manifest?);
        if let Some(endpoint) = self
            .detect_other_scheme(&manifest, &self.build_url("")?)
            .await
        {
            return Err(PullResult::OtherScheme(endpoint));
        }
        if let Some(ping) = &ping
            && !matches!(ping.status(), None | Some(200 | 401 | 429))
        {
            return Err(PullResult::NotARegistry(format!(
                "{} gives {}",
                ping.url.path(),
                ping.describe_result()
            )));
        }
        if manifest.status() == Some(401) {
            if manifest.url.origin() != url.origin() && self.has_credentials() {
                return Err(PullResult::Inconclusive(format!(
                    "it redirects to {}, and credentials are not sent across a redirect",
                    format_origin(&manifest.url)
                )));
            }
            let credential = authorize(self.client, &manifest).await?;
            manifest = self
                .client
                .send_authenticated(manifest.url, kind, credential)
                .await?;
        }
        Ok(Responses { manifest, ping })
    }

    fn has_credentials(&self) -> bool {
        self.client.endpoint.config.credential.is_some()
    }

    async fn classify_responses(&self, responses: &Responses) -> AttemptResult<PullResult> {
        let manifest = &responses.manifest;
        let response = manifest
            .result
            .as_ref()
            .map_err(|error| PullResult::Failed(error.clone()))?;
        let status = response.status;
        let get_ping = async || match &responses.ping {
            Some(ping) => Ok(ping.clone()),
            None => self.send_ping().await,
        };
        let is_tag_known = self.image.tag.is_some();
        let unknown_tag_result = || {
            PullResult::Inconclusive(format!(
                "HTTP {status} for a guessed tag: pass --kubernetes-version"
            ))
        };
        let root_path = self.root.path();
        Ok(match status {
            200 if response.is_html() => PullResult::NotARegistry("a web page".into()),
            200 | 302 | 307 if is_tag_known => PullResult::ManifestFound,
            200 | 302 | 307 => PullResult::Authorized,
            403 if !is_tag_known && get_ping().await?.status() == Some(200) => unknown_tag_result(),
            401 | 403 => PullResult::Denied {
                status,
                had_credentials: self.has_credentials(),
            },
            429 => PullResult::RateLimited,
            404 if !root_path.contains("/v2") && !is_valid_ping(&get_ping().await?) => {
                PullResult::NotARegistry(format!("{root_path}/ is not a registry's API"))
            }
            404 if is_tag_known => PullResult::NoSuchImage,
            404 if is_from_registry(manifest) || is_valid_ping(&get_ping().await?) => {
                PullResult::Authorized
            }
            404 => unknown_tag_result(),
            _ => {
                if !is_tag_known && is_from_registry(manifest) {
                    unknown_tag_result()
                } else {
                    PullResult::NotARegistry(format!("HTTP {status}"))
                }
            }
        })
    }

    /// Confirms a failure that suggests the wrong scheme by trying the other one. Returns the endpoint that responds.
    async fn detect_other_scheme(&self, failed: &Exchange, ping_url: &Url) -> Option<String> {
        let port = match &failed.result {
            Err(
                RequestError::NotTls
                | RequestError::NotHttp
                | RequestError::Closed
                | RequestError::ClosedInHandshake,
            ) => ping_url.port_or_known_default(),
            Ok(response) if response.status == 400 && ping_url.scheme() == "http" => {
                ping_url.port_or_known_default()
            }
            Err(RequestError::Refused) if ping_url.port().is_none() => None,
            _ => return None,
        };
        let url = switch_scheme(ping_url, port);
        let request = self.client.build_request(url, RequestKind::Get);
        let exchange = self.client.network.send(&request).await;
        // Another port may belong to an unrelated web server.
        let has_response = match port {
            Some(_) => exchange.result.is_ok(),
            None => is_from_registry(&exchange),
        };
        if exchange.chain.is_empty() && !has_response {
            return None;
        }
        let path = match self.root.path() {
            "/v2" => "",
            path => path,
        };
        Some(format!("{}{path}", format_origin(&request.url)))
    }
}

/// Switches between HTTP and HTTPS. With no `port`, the result has the default port of its new scheme.
fn switch_scheme(url: &Url, port: Option<u16>) -> Url {
    let mut url = url.clone();
    let scheme = if url.scheme() == "https" {
        "http"
    } else {
        "https"
    };
    // Neither call fails for an HTTP or HTTPS URL.
    url.set_scheme(scheme).and(url.set_port(port)).ok();
    url
}

fn is_valid_ping(exchange: &Exchange) -> bool {
    let Ok(response) = &exchange.result else {
        return false;
    };
    response.status == 401 || (response.status == 200 && !response.is_html())
}

fn is_from_registry(exchange: &Exchange) -> bool {
    let Ok(response) = &exchange.result else {
        return false;
    };
    is_valid_ping(exchange) || response.header("docker-distribution-api-version").is_some()
}
