use super::*;
use crate::check::analysis::server::testing::*;
use crate::check::testing::*;
use crate::facts::builder::{FactsBuilder, TestCa};

fn set_one_response(builder: FactsBuilder, response: CacertsResponse) -> FactsBuilder {
    builder.with_samples(|samples| samples[0].response = response)
}

fn add_server_url(response: CacertsResponse) -> FactsBuilder {
    build_rancher_join().with_server(|server| {
        let mut target = Target {
            from_setting: true,
            ..server.main_target().clone()
        };
        target.samples.truncate(1);
        target.samples[0].response = response;
        server.targets.push(target);
    })
}

#[test]
fn consistent_responses_pass() {
    assert_passes(&CHECK, build_agent_join());
    assert_passes(&CHECK, build_rancher_join());
}

#[test]
fn one_failed_request_fails_with_its_cause() {
    for (response, code) in [
        (
            CacertsResponse::Status(503, "starting".into()),
            "backend-starting",
        ),
        (
            CacertsResponse::Status(503, "no healthy upstream".into()),
            "no-backend",
        ),
        (CacertsResponse::Status(500, String::new()), "error-status"),
        (CacertsResponse::NotPem("Sign in".into()), "web-page"),
        (CacertsResponse::Failed(RequestError::Closed), "resets"),
        (
            CacertsResponse::Failed(RequestError::ResponseTimeout),
            "timeouts",
        ),
        (CacertsResponse::Failed(OLD_TLS), "old-tls"),
        (
            CacertsResponse::Ca(TestCa::new("Other CA").bundle),
            "mixed-clusters",
        ),
    ] {
        assert_findings(
            &CHECK,
            set_one_response(build_agent_join(), response),
            &[(code, Severity::Fail)],
        );
    }
}

#[test]
fn server_with_only_old_tls_fails() {
    assert_findings(
        &CHECK,
        fail_all_connections(build_rancher_join(), OLD_TLS),
        &[("old-tls", Severity::Fail)],
    );
}

#[test]
fn default_backend_of_an_ingress_fails() {
    let builder = set_all_chains(
        build_rancher_join(),
        TestCa::new("CA").issue("TRAEFIK DEFAULT CERT", &[], 30),
    );
    let builder = set_all_responses(builder, CacertsResponse::Status(404, String::new()));
    assert_findings(&CHECK, builder, &[("default-backend", Severity::Fail)]);
}

#[test]
fn error_on_a_path_that_the_script_never_requests_warns() {
    let ca = TestCa::new("Public CA");
    let builder = disable_strict_mode(build_rancher_join_with(&ca))
        .with_server(|server| server.stores.script = ca.bundle.store.clone());
    let builder = set_all_responses(builder, CacertsResponse::Status(403, String::new()));
    assert_findings(&CHECK, builder, &[("error-status", Severity::Warn)]);
}

#[test]
fn broken_server_url_fails() {
    assert_findings(
        &CHECK,
        add_server_url(CacertsResponse::Status(404, String::new())),
        &[("server-url-fails", Severity::Fail)],
    );
}

#[test]
fn backend_with_no_common_cipher_is_inconclusive() {
    let error = RequestError::NoCommonTls { too_old: false };
    for builder in [
        fail_all_connections(build_rancher_join(), error.clone()),
        set_one_response(build_rancher_join(), CacertsResponse::Failed(error.clone())),
        add_server_url(CacertsResponse::Failed(error)),
    ] {
        assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
    }
}

#[test]
fn computed_proxy_is_deferred() {
    assert_undecided(
        &CHECK,
        build_computed_proxy_join(),
        UndecidedCause::Deferred,
    );
}
