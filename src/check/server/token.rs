//! Whether the server accepts the token. Only a response that proves it gives a pass.

use crate::check::analysis::server::attach_undecided;
use crate::check::prelude::*;
use crate::facts::rancher::{Rancher, TunnelProbeResult};
use crate::facts::server::is_transient_status;
use crate::facts::supervisor::Access;
use crate::model::tls::trust::UninspectedReason;

pub const CHECK: Check = check!("server.token", Scope::Join, Code, require_server, evaluate);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Rejected,
    BootstrapRejected,
    #[serde(rename = "no-answer")]
    NoResponse,
    AgentToken,
    RancherRejected,
    ApiToken,
    ClusterHidden,
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_expected_server()?;
    if context.join.kind == JoinKind::Direct {
        return evaluate_supervisor(context);
    }
    let rancher = context.get_rancher()?;
    let mut output = evaluate_rancher(context, rancher)?;
    if rancher.api.as_ref().is_ok_and(|api| api.rejected) {
        output.findings.push(Finding::warn(
            Code::ApiToken,
            "Rancher rejects the API token, so the cluster's settings were not read",
        ));
    } else if let Ok(api) = &rancher.api
        && rancher.token.is_ok()
        && let Err(Unavailable::Undecided(UndecidedCause::Inconclusive, reason)) = &api.state
    {
        let finding = Finding::warn(Code::ClusterHidden, reason);
        output.findings.push(finding);
    }
    Ok(output)
}

fn evaluate_supervisor(context: &Context) -> CheckResult {
    let join = context.join;
    let info = context.get_authenticated_info()?;
    let is_node_granted = info.node_access == Access::Granted;
    let is_server = info.server_access.is_some();
    match info.server_access.as_ref().unwrap_or(&info.node_access) {
        Access::Granted if info.node_access == Access::Rejected => Ok(Finding::warn(
            Code::AgentToken,
            "the token is right, but the cluster's agent-token is not the one set here",
        )
        .into()),
        Access::Granted => {
            let role = if join.is_server() {
                "a server"
            } else {
                "an agent"
            };
            Ok(CheckOutput::pass(format!(
                "the token is accepted for {role}"
            )))
        }
        Access::Rejected => {
            // A bootstrap token is looked up through the API server, so a rejection before readiness proves nothing.
            if !is_server && info.readiness.iter().any(Option::is_some) {
                return blocked(JoinStep::Answering);
            }
            let finding = if is_node_granted {
                Finding::fail(
                    Code::Rejected,
                    "the token is the cluster's agent token, which cannot join a server",
                )
            } else if join.token.try_ref()?.is_bootstrap {
                Finding::fail(
                    Code::BootstrapRejected,
                    "the bootstrap token is rejected: it is wrong, or has expired",
                )
            } else {
                Finding::fail(
                    Code::Rejected,
                    "the server answers \"not authorized\" to the token",
                )
            };
            Ok(finding.into())
        }
        Access::Timeout => report_no_response(
            context,
            UndecidedCause::Transient,
            "the request that tests the token timed out",
        ),
        Access::TransientError(result) => {
            report_unexpected_result(context, UndecidedCause::Transient, result)
        }
        Access::Unrecognized(result) => {
            report_unexpected_result(context, UndecidedCause::Inconclusive, result)
        }
    }
}

fn evaluate_rancher(context: &Context, rancher: &Rancher) -> CheckResult {
    let rejection = Finding::fail(Code::RancherRejected, "Rancher does not know the token");
    if rancher
        .manifest
        .as_ref()
        .is_some_and(|manifest| manifest.invalid_token)
    {
        return Ok(rejection.into());
    }
    let public = &rancher.public;
    match rancher
        .token
        .as_ref()
        .map_err(|reason| explain_unsent_token(context, reason))?
    {
        TunnelProbeResult::Accepted { cluster, .. } => {
            let cluster = cluster
                .as_ref()
                .map_or_default(|id| format!(" for cluster {}", excerpt(id)));
            Ok(CheckOutput::pass(format!("the token is accepted{cluster}")))
        }
        TunnelProbeResult::UnknownToken => {
            if public.header.is_none() && public.version.is_none() {
                return inconclusive(
                    "a Rancher older than 2.6 has no harmless way to test a token",
                );
            }
            Ok(rejection.into())
        }
        TunnelProbeResult::PathBlocked(status) => {
            require_stable_server(context)?;
            let summary = format!(
                "something in front of Rancher answers {status} for every request under /v3"
            );
            Ok(Finding::fail(Code::NoResponse, summary).into())
        }
        // A gateway that denies a WebSocket handshake may still forward the registration.
        TunnelProbeResult::BlockedByProxy(status) => {
            let cause = if is_transient_status(*status) {
                UndecidedCause::Transient
            } else {
                UndecidedCause::Inconclusive
            };
            let summary = format!("something in front of Rancher answers {status} for /v3/connect");
            report_no_response(context, cause, &summary)
        }
        TunnelProbeResult::Timeout => {
            if public.health.last.get_successful_response().is_none() {
                return blocked(JoinStep::Answering);
            }
            report_no_response(
                context,
                UndecidedCause::Transient,
                "the request for /v3/connect timed out",
            )
        }
        TunnelProbeResult::Redirected(_) => blocked(JoinStep::Answering),
        TunnelProbeResult::TransientError(result) => {
            report_unexpected_result(context, UndecidedCause::Transient, result)
        }
        TunnelProbeResult::Unrecognized(result) => {
            report_unexpected_result(context, UndecidedCause::Inconclusive, result)
        }
    }
}

/// The token is sent only to a verified server, and a CA that the script adds is not available yet.
fn explain_unsent_token(context: &Context, reason: &Unavailable) -> Unavailable {
    if *reason == Unavailable::Blocked(JoinStep::Verifying) && is_waiting_for_script_ca(context) {
        let summary =
            "the token is sent only to a verified server, and a CA file cannot be read yet";
        return Unavailable::Undecided(UndecidedCause::Deferred, summary.to_owned());
    }
    reason.clone()
}

fn is_waiting_for_script_ca(context: &Context) -> bool {
    let mut is_waiting = false;
    for verification in context.get_verifications().unwrap_or_default() {
        let result = &verification.result;
        if result.is_rejected() && context.is_stage_required(verification.stage) {
            return false;
        }
        is_waiting |= result.get_uninspected_reason() == Some(&UninspectedReason::CaAddedByScript);
    }
    is_waiting
}

/// A backend that fails only some requests is reported by server.cacerts.
fn require_stable_server(context: &Context) -> Fact<()> {
    if context.is_flaky() {
        return blocked(JoinStep::Answering);
    }
    Ok(())
}

/// The warning carries the fix, and the check stays undecided.
fn report_no_response(context: &Context, cause: UndecidedCause, summary: &str) -> CheckResult {
    require_stable_server(context)?;
    let reason = Unavailable::Undecided(cause, format!("the token was not verified: {summary}"));
    attach_undecided(
        Finding::warn(Code::NoResponse, summary).into(),
        Some(reason),
    )
}

fn report_unexpected_result(context: &Context, cause: UndecidedCause, result: &str) -> CheckResult {
    require_stable_server(context)?;
    undecided(
        cause,
        format!("the request that tests the token got {result}"),
    )
}

#[cfg(test)]
mod tests;
