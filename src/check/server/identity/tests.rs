use super::*;
use crate::check::analysis::server::testing::*;
use crate::check::testing::*;
use crate::facts::builder::{FactsBuilder, TestCa, build_exchange};
use crate::facts::rancher::{Manifest, PathProbe, Rancher, TunnelProbeResult};
use crate::facts::sample::CacertsResponse;
use crate::model::http::RequestError;
use crate::model::tls::rancher::Stage;

const URL: &str = "https://cluster.example.test/path";

fn present_certificate(builder: FactsBuilder, common_name: &str) -> FactsBuilder {
    set_all_chains(builder, TestCa::new("CA").issue(common_name, &[], 30))
}

#[track_caller]
fn assert_rancher_fails(code: &str, edit: impl FnOnce(&mut Rancher)) {
    assert_findings(
        &CHECK,
        build_rancher_join().with_rancher_facts(edit),
        &[(code, Severity::Fail)],
    );
}

#[test]
fn expected_product_passes() {
    assert_passes(&CHECK, build_agent_join());
    assert_passes(&CHECK, build_rancher_join());
}

#[test]
fn wrong_product_fails() {
    let web_server = set_all_responses(
        build_agent_join(),
        CacertsResponse::Status(404, String::new()),
    );
    for (builder, code) in [
        (
            present_certificate(build_agent_join(), "kube-apiserver"),
            "wrong-port",
        ),
        (
            present_certificate(build_agent_join(), "k3s"),
            "other-distro",
        ),
        (
            present_certificate(build_rancher_join(), "rke2"),
            "wrong-product",
        ),
        (present_certificate(web_server, "web"), "not-a-supervisor"),
        (
            fail_all_connections(build_agent_join(), RequestError::NotTls),
            "not-tls",
        ),
    ] {
        assert_findings(&CHECK, builder, &[(code, Severity::Fail)]);
    }
}

#[test]
fn unready_server_fails_an_agent_and_warns_a_server() {
    for (builder, severity) in [
        (build_agent_join(), Severity::Fail),
        (build_server_join(Distro::Rke2), Severity::Warn),
    ] {
        let builder =
            builder.with_authenticated_info(|info| info.readiness.fill(Some("not ready".into())));
        assert_findings(&CHECK, builder, &[("not-ready", severity)]);
    }
}

#[test]
fn cluster_without_etcd_fails_a_k3s_server() {
    let builder =
        build_server_join(Distro::K3s).with_authenticated_info(|info| info.without_etcd = true);
    assert_findings(&CHECK, builder, &[("no-etcd", Severity::Fail)]);
}

#[test]
fn each_unusable_path_fails() {
    assert_rancher_fails("path-blocked", |rancher| {
        rancher.public.health = build_exchange(URL, 403, "")
    });
    assert_rancher_fails("no-script", |rancher| {
        rancher.public.own_script = Some(build_exchange(URL, 200, "<html>"))
    });
    assert_rancher_fails("no-agent", |rancher| {
        rancher.assets = vec![build_exchange(URL, 200, "<html>")]
    });
    assert_rancher_fails("redirects", |rancher| {
        rancher.token = Ok(TunnelProbeResult::Redirected(URL.parse().unwrap()))
    });
    assert_rancher_fails("redirect-loop", |rancher| {
        rancher.public.health = build_exchange(URL, 302, "");
        rancher
            .public
            .health
            .last
            .result
            .as_mut()
            .unwrap()
            .headers
            .insert("location", URL.parse().unwrap());
    });
}

#[test]
fn manifest_error_fails() {
    for (status, code) in [(403, "path-blocked"), (500, "manifest-error")] {
        assert_rancher_fails(code, |rancher| {
            rancher.manifest = Some(Manifest {
                status,
                invalid_token: false,
                strict: None,
            })
        });
    }
}

#[test]
fn plain_http_or_loopback_server_url_fails_and_an_empty_one_warns() {
    for (url, severity) in [
        (Some("http://rancher.test".to_owned()), Severity::Fail),
        (Some("https://localhost:8443".to_owned()), Severity::Fail),
        (None, Severity::Warn),
    ] {
        let builder = build_rancher_join()
            .with_rancher_facts(|rancher| rancher.public.header.as_mut().unwrap().server_url = url);
        assert_findings(&CHECK, builder, &[("server-url", severity)]);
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

fn build_path_join(stage: Stage, status: u16, body: &str) -> FactsBuilder {
    let exchange = build_exchange(URL, status, body).last;
    build_rancher_join()
        .with_rancher_facts(|rancher| rancher.paths.push(PathProbe { stage, exchange }))
}

#[test]
fn denied_path_fails_only_when_conclusive_and_required() {
    for (stage, status, expected) in [
        (Stage::Agent, 403, Severity::Fail),
        (Stage::Agent, 401, Severity::Warn),
        (Stage::Pod, 403, Severity::Warn),
    ] {
        let builder = build_path_join(stage, status, "<html>");
        assert_findings(&CHECK, builder, &[("path-blocked", expected)]);
    }
}

#[test]
fn gateway_that_removes_the_rancher_header_passes() {
    assert_passes(&CHECK, build_path_join(Stage::Agent, 403, "{}"));
}

#[test]
fn gateway_error_for_a_path_is_transient() {
    let builder = build_path_join(Stage::Agent, 502, "<html>");
    assert_undecided(&CHECK, builder, UndecidedCause::Transient);
}

#[test]
fn docker_agent_fails_from_rancher_2_12() {
    let build_join = |version: &str| {
        build_rancher_join()
            .with_join(|join| join.kind = JoinKind::DockerAgent)
            .with_rancher_facts(|rancher| rancher.public.version = Some(version.into()))
    };
    assert_passes(&CHECK, build_join("v2.11.9"));
    let expected = [("rke1-removed", Severity::Fail)];
    assert_findings(&CHECK, build_join("v2.12.0"), &expected);
}
