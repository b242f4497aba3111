use std::rc::Rc;

use super::*;
use crate::check::analysis::server::testing::*;
use crate::check::testing::*;
use crate::facts::builder::{FactsBuilder, SERVER_NAME, TestCa};
use crate::facts::sample::CacertsResponse;
use crate::model::tls::testing::TestIssuer;
use crate::model::tls::trust::{TrustStore, UNKNOWN_CERTIFICATE};

fn present_untrusted_certificate(builder: FactsBuilder, common_name: &str) -> FactsBuilder {
    set_all_chains(
        builder,
        TestCa::new("Other CA").issue(common_name, &[SERVER_NAME], 30),
    )
}

/// A Rancher in system-store mode with no CA, on a host that trusts `store`.
fn build_system_store_join(ca: &TestCa, store: TrustStore) -> FactsBuilder {
    disable_strict_mode(set_rancher_ca(build_rancher_join_with(ca), ""))
        .with_join(|join| join.checksum = Checksum::Absent)
        .with_server(|server| {
            server.stores.script = store.clone();
            server.stores.agent = store;
        })
}

#[test]
fn trusted_chain_passes() {
    assert_passes(&CHECK, build_agent_join());
    assert_passes(&CHECK, build_rancher_join());
}

#[test]
fn untrusted_chain_fails_with_its_cause() {
    let generated_ca = TestCa::new("dynamiclistener-ca@1");
    for (builder, common_name, code) in [
        (build_agent_join(), "rke2", "untrusted"),
        (build_agent_join(), "load-balancer", "tls-terminated"),
        (build_rancher_join(), "rancher", "untrusted"),
        (build_rancher_join(), "dynamic", "ingress-bypassed"),
        (
            build_rancher_join(),
            "TRAEFIK DEFAULT CERT",
            "ingress-default",
        ),
        (
            build_rancher_join_with(&generated_ca),
            "rancher",
            "ca-not-given",
        ),
    ] {
        assert_findings(
            &CHECK,
            present_untrusted_certificate(builder, common_name),
            &[(code, Severity::Fail)],
        );
    }
}

#[test]
fn first_download_requires_the_hosts_trust_store() {
    let builder =
        build_rancher_join().with_server(|server| server.targets[0].stages.push(Stage::FirstFetch));
    assert_findings(&CHECK, builder, &[("first-download", Severity::Fail)]);
}

#[test]
fn empty_checksum_leaves_the_script_without_the_ca() {
    let builder = disable_strict_mode(build_rancher_join())
        .with_join(|join| join.checksum = Checksum::Erased);
    assert_findings(&CHECK, builder, &[("checksum-needed", Severity::Fail)]);
}

#[test]
fn ca_that_only_the_host_trusts_warns() {
    let ca = TestCa::new("Site CA");
    assert_findings(
        &CHECK,
        build_system_store_join(&ca, ca.bundle.store.clone()),
        &[("host-store-only", Severity::Warn)],
    );
}

#[test]
fn ca_that_the_script_adds_is_deferred() {
    let builder = build_system_store_join(&TestCa::new("Site CA"), [UNKNOWN_CERTIFICATE].into());
    assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
}

#[test]
fn computed_proxy_is_deferred() {
    assert_undecided(
        &CHECK,
        build_computed_proxy_join(),
        UndecidedCause::Deferred,
    );
}

#[test]
fn root_without_key_usage_fails_only_on_recent_releases() {
    let root = TestIssuer::create_root_without_key_usage("Root");
    let server_ca = root.issue_ca("server-ca");
    let bundle = Rc::new(Ca::parse((server_ca.get_pem() + &root.get_pem()).as_bytes()).unwrap());
    let build_join = || {
        let builder = set_all_responses(build_agent_join(), CacertsResponse::Ca(bundle.clone()));
        set_all_chains(builder, [server_ca.issue_leaf("rke2", &[AGENT_NAME])])
    };
    assert_findings(
        &CHECK,
        build_join().with_version("v1.37.1"),
        &[("no-key-usage", Severity::Fail)],
    );
    assert_passes(&CHECK, build_join().with_version("v1.37.0"));
    assert_undecided(&CHECK, build_join(), UndecidedCause::Inconclusive);
}
