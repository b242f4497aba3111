use super::*;
use crate::check::analysis::registry::testing::{add_pull, build_attempt};
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, SERVER_ADDRESS, TestCa};
use crate::facts::registry::PullResult;
use crate::facts::sample::CacertsResponse;
use crate::facts::supervisor::{Peer, PeerService};
use crate::finding::Severity::{Fail, Warn};
use crate::model::linux::env_file::{self, UNKNOWN};
use crate::model::proxy::{ProxyRules, select_route};

const PROXY: &str = "HTTPS_PROXY=http://proxy.test:3128";

fn set_env(builder: FactsBuilder, stage: Stage, variables: &str) -> FactsBuilder {
    builder.with_join(|join| {
        join.stage_env.insert(stage, env_file::parse(variables));
    })
}

fn build_proxy_route() -> Route {
    select_route(
        ProxyRules::Go,
        &env_file::parse(PROXY),
        &"https://rancher.test".parse().unwrap(),
    )
}

fn build_direct_join(builder: FactsBuilder, variables: &str) -> FactsBuilder {
    set_env(
        builder.with_supervisor(&TestCa::new("ca")),
        Stage::Agent,
        variables,
    )
}

/// A registration in which the script's request fails over `route`.
fn build_failed_registration(route: Route, error: RequestError) -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2)
        .with_rancher(&TestCa::new("ca"))
        .with_server(|server| {
            let mut target = server.targets[0].clone();
            server.targets[0].route = build_proxy_route();
            target.route = route;
            target.stages = vec![Stage::Script];
            for sample in &mut target.samples {
                sample.response = CacertsResponse::Failed(error.clone());
            }
            server.targets.push(target);
        })
}

#[test]
fn passes_without_a_proxy() {
    assert_passes(
        &CHECK,
        build_direct_join(FactsBuilder::agent(Distro::K3s), ""),
    );
}

#[test]
fn proxy_errors_have_their_own_codes() {
    for (error, code) in [
        (
            ProxyError::Down(Box::new(RequestError::Refused)),
            "proxy-down",
        ),
        (ProxyError::AuthRequired, "credentials"),
        (ProxyError::RefusedTunnel(Some(403)), "connect-refused"),
    ] {
        assert_findings(
            &CHECK,
            build_failed_registration(build_proxy_route(), RequestError::Proxy(error)),
            &[(code, Fail)],
        );
    }
}

#[test]
fn other_errors_are_printed() {
    let finding = report_proxy_error(
        &Join::default(),
        Fail,
        &build_proxy_route(),
        &RequestError::NotTls,
        "a.test".into(),
    );
    assert!(
        finding.summary.ends_with(&RequestError::NotTls.to_string()),
        "{finding:?}"
    );
}

#[test]
fn range_in_no_proxy_breaks_the_script() {
    let builder = build_failed_registration(
        build_proxy_route(),
        RequestError::Proxy(ProxyError::RefusedTunnel(Some(403))),
    )
    .with_server(|server| {
        server.targets.last_mut().unwrap().url = "https://192.0.2.10".parse().unwrap()
    });
    let builder = set_env(
        builder,
        Stage::Script,
        &format!("{PROXY}\nNO_PROXY=192.0.2.0/24"),
    );
    assert_findings(&CHECK, builder, &[("cidr-trap", Fail)]);
}

#[test]
fn proxy_dropped_by_sudo_fails_unless_sudoers_is_unreadable() {
    let build = || {
        build_failed_registration(Route::Direct, RequestError::ConnectTimeout)
            .with_join(|join| join.executables.push("sudo".into()))
    };
    assert_findings(&CHECK, build(), &[("stage-without-proxy", Fail)]);
    let builder = build().with_observation(
        FactRequest::File(SUDOERS_PATH.into()),
        undecided(UndecidedCause::NeedsRoot, "denied"),
    );
    assert_undecided(&CHECK, builder, UndecidedCause::NeedsRoot);
}

#[test]
fn missing_no_proxy_fails_only_for_an_etcd_member() {
    assert_findings(
        &CHECK,
        build_direct_join(FactsBuilder::agent(Distro::K3s), PROXY),
        &[("no-proxy-incomplete", Warn)],
    );
    let build_server = |variables: &str| {
        build_direct_join(FactsBuilder::server(Distro::K3s), variables).with_authenticated_info(
            |info| {
                let socket = (SERVER_ADDRESS, 2379).into();
                info.peers.push(Peer {
                    socket,
                    service: PeerService::Etcd,
                    connection: Ok(()),
                    node_name: None,
                });
            },
        )
    };
    assert_findings(
        &CHECK,
        build_server(PROXY),
        &[("no-proxy-incomplete", Fail)],
    );
    assert_passes(
        &CHECK,
        build_server(&format!("{PROXY}\nNO_PROXY=192.0.2.0/24")),
    );
}

#[test]
fn proxy_known_only_at_run_time_is_deferred() {
    for variables in [
        format!("HTTPS_PROXY={UNKNOWN}"),
        format!("{PROXY}\nNO_PROXY={UNKNOWN}"),
    ] {
        let result = run_check(
            &CHECK,
            build_direct_join(FactsBuilder::agent(Distro::K3s), &variables),
        );
        assert!(
            matches!(
                result,
                Err(Unavailable::Undecided(UndecidedCause::Deferred, _))
            ),
            "{result:?}"
        );
    }
}

#[test]
fn login_proxy_warns_only_when_a_pull_fails() {
    let build = |result| {
        add_pull(
            FactsBuilder::agent(Distro::K3s).with_file(LOGIN_ENVIRONMENT_PATH, PROXY),
            [build_attempt("a.test", result)],
        )
    };
    assert_passes(&CHECK, build(PullResult::ManifestFound));
    assert_findings(
        &CHECK,
        build(PullResult::Failed(RequestError::ConnectTimeout)),
        &[("service-without-proxy", Warn)],
    );
}
