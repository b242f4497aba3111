//! Tests the token and the upgrade headers with a WebSocket handshake that cannot succeed.

use super::client::RancherClient;
use crate::facts::rancher::TunnelProbeResult;
use crate::facts::server::is_transient_status;
use crate::join::Join;
use crate::model::http::{Exchange, RequestError};
use crate::model::tls::trust::Trust;
use crate::net::http::request::Resource;
use crate::util::fact::{Fact, FactExt, JoinStep, blocked};
use crate::util::secret::Credential;

const TOKEN_PREFIX: &str = "stv-cluster-";

pub async fn probe_tunnel(
    join: &Join,
    client: &RancherClient<'_>,
    trust: &Fact<Trust>,
) -> Fact<TunnelProbeResult> {
    let credential = Credential::Bearer(TOKEN_PREFIX, join.token.try_ref()?.secret.clone());
    let exchange = client
        .send_authenticated(Resource::TunnelProbe, &credential, trust.try_ref()?)
        .await;
    let result = classify_exchange(&exchange)?;
    if let TunnelProbeResult::BlockedByProxy(status) = result
        && !is_transient_status(status)
        && is_plain_request_denied(client, status).await
    {
        return Ok(TunnelProbeResult::PathBlocked(status));
    }
    Ok(result)
}

/// Whether a gateway gives `status` for a public path under `/v3` too, with no token and no upgrade.
async fn is_plain_request_denied(client: &RancherClient<'_>, status: u16) -> bool {
    let exchange = client.fetch(Resource::CacertsSetting).await.last;
    exchange
        .result
        .is_ok_and(|response| response.status == status && !response.is_from_rancher())
}

fn classify_exchange(exchange: &Exchange) -> Fact<TunnelProbeResult> {
    let response = match &exchange.result {
        Ok(response) => response,
        Err(RequestError::Untrusted) => return blocked(JoinStep::Verifying),
        Err(error) if error.is_timeout() => return Ok(TunnelProbeResult::Timeout),
        Err(_) => return Ok(TunnelProbeResult::from_unexpected_exchange(exchange)),
    };
    if let Some(url) = exchange.get_redirect_target() {
        return Ok(TunnelProbeResult::Redirected(url));
    }
    let body = response.text();
    if body.contains("failed authentication") {
        return Ok(TunnelProbeResult::UnknownToken);
    }
    // Rancher authenticates before it upgrades, so an error about the handshake shows that the token is valid.
    let cluster = parse_cluster_id(&body).map(str::to_owned);
    let lost_header = ["Connection", "Upgrade"]
        .into_iter()
        .find(|name| body.contains(&format!("token not found in '{name}' header")));
    if lost_header.is_some() || (body.contains("unsupported version") && cluster.is_some()) {
        return Ok(TunnelProbeResult::Accepted {
            lost_header,
            cluster,
        });
    }
    if response.status >= 400 && !response.is_from_rancher() {
        return Ok(TunnelProbeResult::BlockedByProxy(response.status));
    }
    Ok(TunnelProbeResult::from_unexpected_exchange(exchange))
}

/// Rancher's error names the client as `[stv-cluster-ID]`.
fn parse_cluster_id(body: &str) -> Option<&str> {
    let (_, rest) = body.split_once(&format!("[{TOKEN_PREFIX}"))?;
    Some(rest.split_once(']')?.0)
}
