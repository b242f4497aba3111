use super::*;
use crate::check::analysis::server::testing::*;
use crate::check::testing::*;
use crate::facts::builder::FactsBuilder;
use crate::facts::rancher::ApiInfo;
use crate::model::tls::trust::UNKNOWN_CERTIFICATE;

fn build_agent_access(access: Access) -> FactsBuilder {
    build_agent_join().with_authenticated_info(|info| info.node_access = access)
}

fn build_server_access(server_access: Access, node_access: Access) -> FactsBuilder {
    build_server_join(Distro::Rke2).with_authenticated_info(|info| {
        info.server_access = Some(server_access);
        info.node_access = node_access;
    })
}

fn build_tunnel_result(result: Fact<TunnelProbeResult>) -> FactsBuilder {
    build_rancher_join().with_rancher_facts(|rancher| rancher.token = result)
}

#[test]
fn accepted_token_passes() {
    for builder in [
        build_agent_join(),
        build_server_join(Distro::K3s),
        build_rancher_join(),
    ] {
        assert_passes(&CHECK, builder);
    }
}

#[test]
fn rejected_token_fails() {
    let bootstrap = build_agent_access(Access::Rejected)
        .with_join(|join| join.token.as_mut().unwrap().is_bootstrap = true);
    for (builder, code) in [
        (build_agent_access(Access::Rejected), "rejected"),
        (
            build_server_access(Access::Rejected, Access::Granted),
            "rejected",
        ),
        (
            build_server_access(Access::Rejected, Access::Timeout),
            "rejected",
        ),
        (bootstrap, "bootstrap-rejected"),
        (
            build_tunnel_result(Ok(TunnelProbeResult::UnknownToken)),
            "rancher-rejected",
        ),
    ] {
        assert_findings(&CHECK, builder, &[(code, Severity::Fail)]);
    }
}

#[test]
fn rejected_secondary_token_warns() {
    assert_findings(
        &CHECK,
        build_server_access(Access::Granted, Access::Rejected),
        &[("agent-token", Severity::Warn)],
    );
    let builder = build_rancher_join().with_rancher_facts(|rancher| {
        rancher.api = Ok(ApiInfo {
            rejected: true,
            ..ApiInfo::default()
        })
    });
    assert_findings(&CHECK, builder, &[("api-token", Severity::Warn)]);
}

#[test]
fn timeout_or_server_error_is_transient() {
    for builder in [
        build_agent_access(Access::Timeout),
        build_agent_access(Access::TransientError("HTTP 500".into())),
        build_server_access(Access::Timeout, Access::Granted),
        build_tunnel_result(Ok(TunnelProbeResult::Timeout)),
        build_tunnel_result(Ok(TunnelProbeResult::BlockedByProxy(502))),
    ] {
        assert_undecided(&CHECK, builder, UndecidedCause::Transient);
    }
}

#[test]
fn unrecognized_response_is_inconclusive() {
    assert_undecided(
        &CHECK,
        build_agent_access(Access::Unrecognized("HTTP 404".into())),
        UndecidedCause::Inconclusive,
    );
}

#[test]
fn gateway_fails_only_when_it_denies_plain_requests_too() {
    assert_findings(
        &CHECK,
        build_tunnel_result(Ok(TunnelProbeResult::PathBlocked(403))),
        &[("no-answer", Severity::Fail)],
    );
    let build_denied_handshake = || build_tunnel_result(Ok(TunnelProbeResult::BlockedByProxy(403)));
    assert_findings(
        &CHECK,
        build_denied_handshake(),
        &[("no-answer", Severity::Warn)],
    );
    assert_undecided(
        &CHECK,
        build_denied_handshake(),
        UndecidedCause::Inconclusive,
    );
}

#[test]
fn value_known_only_at_run_time_is_deferred() {
    let pending_ca = disable_strict_mode(set_rancher_ca(
        build_tunnel_result(blocked(JoinStep::Verifying)),
        "",
    ))
    .with_server(|server| {
        server.stores.script = [UNKNOWN_CERTIFICATE].into();
        server.stores.agent = [UNKNOWN_CERTIFICATE].into();
    });
    for builder in [pending_ca, build_computed_proxy_join()] {
        assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
    }
}
