//! Answers a registry's authentication challenge.

use http_auth::ChallengeRef;
use url::Url;

use super::client::{AttemptResult, RegistryClient, RequestKind};
use crate::facts::registry::PullResult;
use crate::model::http::Exchange;
use crate::util::secret::{Credential, Secret};
use crate::util::url::format_origin;

/// The credential with which the request that got the 401 in `unauthorized` is repeated.
pub async fn authorize(
    client: &RegistryClient<'_>,
    unauthorized: &Exchange,
) -> AttemptResult<Credential> {
    let configured = client.endpoint.config.credential.clone();
    let had_credentials = configured.is_some();
    let Some(challenge) = find_bearer_challenge(unauthorized) else {
        return match configured {
            Some(credential @ Credential::Basic(..)) => Ok(credential),
            _ => Err(PullResult::Denied {
                status: 401,
                had_credentials,
            }),
        };
    };
    let Some(token_url) = build_token_url(&challenge, &client.endpoint.repository) else {
        return Err(PullResult::TokenService(
            "the challenge names no usable realm".into(),
        ));
    };
    let origin = format_origin(&token_url);
    if had_credentials && token_url.scheme() == "http" && unauthorized.url.scheme() == "https" {
        return Err(PullResult::Inconclusive(format!(
            "its token service, {origin}, is plain HTTP, so no credentials were sent"
        )));
    }
    let exchange = match configured {
        Some(credential) => {
            client
                .send_authenticated(token_url, RequestKind::Get, credential)
                .await?
        }
        None => client.send_anonymous(token_url, RequestKind::Get).await?,
    };
    if let Some(token) = parse_token(&exchange) {
        return Ok(Credential::Bearer("", token));
    }
    Err(match exchange.status() {
        Some(status @ (401 | 403)) => PullResult::Denied {
            status,
            had_credentials,
        },
        Some(301..=308) => PullResult::Inconclusive(
            "its token service redirects, and credentials are not sent across a redirect".into(),
        ),
        _ => PullResult::TokenService(format!("{origin}: {}", exchange.describe_result())),
    })
}

fn find_bearer_challenge(exchange: &Exchange) -> Option<ChallengeRef<'_>> {
    let headers = exchange
        .result
        .as_ref()
        .ok()?
        .headers
        .get_all("www-authenticate");
    headers
        .into_iter()
        .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
        .flatten()
        .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))
}

fn build_token_url(challenge: &ChallengeRef, repository: &str) -> Option<Url> {
    let get_parameter = |name: &str| {
        let (_, value) = challenge
            .params
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.to_unescaped())
    };
    let mut url = Url::parse(&get_parameter("realm")?).ok()?;
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    if let Some(service) = get_parameter("service") {
        url.query_pairs_mut().append_pair("service", &service);
    }
    let scope = get_parameter("scope").unwrap_or_else(|| format!("repository:{repository}:pull"));
    url.query_pairs_mut().append_pair("scope", &scope);
    Some(url)
}

fn parse_token(exchange: &Exchange) -> Option<Secret> {
    let json: serde_json::Value = exchange.parse_json()?;
    Some(Secret::new(
        json["token"].as_str().or(json["access_token"].as_str())?,
    ))
}
