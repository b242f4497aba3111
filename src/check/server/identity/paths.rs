//! Whether a gateway in front of Rancher denies a path that the script, the agent or the pod requests.

use super::Code;
use crate::check::prelude::*;
use crate::facts::rancher::{PathProbe, Rancher, TunnelProbeResult};
use crate::facts::server::is_transient_status;
use crate::model::http::Response;
use crate::util::url::format_origin;

pub fn check_paths(context: &Context, rancher: &Rancher) -> Fact<Option<Finding>> {
    // server.token reports a gateway that denies all of /v3.
    if matches!(rancher.token, Ok(TunnelProbeResult::PathBlocked(_))) {
        return Ok(None);
    }
    let mut findings = Vec::new();
    let mut unanswered = None;
    for probe in &rancher.paths {
        match &probe.exchange.result {
            _ if probe.exchange.url.path() == "/" => findings.extend(check_root(context, probe)),
            Ok(response) if response.is_from_rancher() => findings.extend(check_readiness(probe)),
            Ok(response) if !is_transient_status(response.status) => {
                findings.extend(check_denial(context, rancher, probe, response));
            }
            _ => unanswered = Some(&probe.exchange),
        }
    }
    // One gateway rule usually denies several paths.
    findings.sort_by_key(|finding| finding.severity != Severity::Fail);
    let mut findings = findings.into_iter();
    if let Some(first) = findings.next() {
        let others = findings.map(|finding| finding.summary);
        return Ok(Some(first.with_evidence_lines(others)));
    }
    match unanswered {
        Some(exchange) if !context.is_flaky() => undecided(
            UndecidedCause::Transient,
            format!(
                "the request for {} got {}",
                exchange.url.path(),
                exchange.describe_result()
            ),
        ),
        _ => Ok(None),
    }
}

/// For a response without Rancher's header.
fn check_denial(
    context: &Context,
    rancher: &Rancher,
    probe: &PathProbe,
    response: &Response,
) -> Option<Finding> {
    let script_response = rancher.public.script.last.result.as_ref();
    let is_header_forwarded = script_response.is_ok_and(Response::is_from_rancher);
    if !is_header_forwarded && !response.is_html() {
        return None;
    }
    // A gateway may replace Rancher's own 401 with an error page, or admit any request that has a token.
    let is_conclusive = response.status != 401;
    let summary = format!(
        "something in front of Rancher answers {} for {}",
        response.status,
        probe.exchange.url.path()
    );
    let severity = Severity::fail_or_warn(is_conclusive && context.is_stage_required(probe.stage));
    Some(Finding::new(severity, Code::PathBlocked, summary))
}

/// The script retries until Rancher's Cluster API controllers run.
fn check_readiness(probe: &PathProbe) -> Option<Finding> {
    let exchange = &probe.exchange;
    if exchange.status() != Some(503) {
        return None;
    }
    let summary = format!("Rancher answers 503 for {}", exchange.url.path());
    Some(Finding::warn(Code::NotReady, summary))
}

/// In strict mode the pod follows redirects from `/` with only Rancher's CA, and exits on any error.
fn check_root(context: &Context, probe: &PathProbe) -> Option<Finding> {
    let target = probe.exchange.get_redirect_target()?;
    let is_strict = context.get_trust_config().ok()?.is_pod_strict;
    if !is_strict || target.origin() == probe.exchange.url.origin() {
        return None;
    }
    let summary = format!(
        "/ redirects to {}, which the cluster agent must verify with Rancher's CA",
        excerpt(&format_origin(&target))
    );
    Some(Finding::warn(Code::PathBlocked, summary))
}
