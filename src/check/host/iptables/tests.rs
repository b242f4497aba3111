use std::time::Duration;

use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, TestCa};
use crate::facts::host::Iptables;
use crate::facts::request::Observation;

const PATH: &str = "/usr/sbin/iptables";

fn build_node(
    distro: Distro,
    program: Program,
    banner: Result<String, ProcessError>,
) -> FactsBuilder {
    FactsBuilder::agent(distro).with_observation(
        FactRequest::Iptables,
        Ok(Observation::Iptables(Iptables { program, banner })),
    )
}

fn build_node_with_banner(distro: Distro, banner: Result<String, ProcessError>) -> FactsBuilder {
    build_node(
        distro,
        Program::Found {
            path: PATH.into(),
            target: PATH.into(),
        },
        banner,
    )
}

fn build_node_without_iptables(cni: Option<&str>) -> FactsBuilder {
    build_node(Distro::Rke2, Program::Absent, Ok(String::new()))
        .with_join(|join| join.cni = cni.map(str::to_owned))
}

#[test]
fn working_iptables_passes() {
    assert_passes(&CHECK, FactsBuilder::agent(Distro::Rke2));
}

#[test]
fn k3s_passes_without_iptables() {
    assert_passes(
        &CHECK,
        build_node(Distro::K3s, Program::Absent, Ok(String::new())),
    );
}

#[test]
fn every_portmap_cni_fails_without_iptables_and_nft() {
    for cni in ["canal", "calico", "flannel", "cilium"] {
        assert_findings(
            &CHECK,
            build_node_without_iptables(Some(cni)),
            &[("missing", Severity::Fail)],
        );
    }
    assert_findings(
        &CHECK,
        build_node_without_iptables(Some("none")),
        &[("missing", Severity::Warn)],
    );
}

#[test]
fn nft_suffices_for_canal_and_not_for_calico() {
    let build = |cni| build_node_without_iptables(Some(cni)).with_program("nft");
    assert_passes(&CHECK, build("canal").with_version("v1.37.4+rke2r1"));
    assert_findings(&CHECK, build("calico"), &[("missing", Severity::Fail)]);
}

#[test]
fn nft_warns_for_an_older_release_or_an_unknown_cni() {
    let build = |cni| build_node_without_iptables(cni).with_program("nft");
    assert_findings(
        &CHECK,
        build(Some("canal")).with_version("v1.33.1+rke2r1"),
        &[("missing", Severity::Warn)],
    );
    assert_findings(&CHECK, build(None), &[("missing", Severity::Warn)]);
}

#[test]
fn nft_does_not_suffice_for_ranchers_default_cni() {
    let node = build_node_without_iptables(None)
        .with_program("nft")
        .with_rancher(&TestCa::new("ca"));
    assert_findings(&CHECK, node, &[("missing", Severity::Fail)]);
}

#[test]
fn rpm_install_only_warns() {
    let node = build_node_without_iptables(None).with_join(|join| join.method = InstallMethod::Rpm);
    assert_findings(&CHECK, node, &[("missing", Severity::Warn)]);
}

#[test]
fn only_a_package_that_provides_iptables_is_a_possible_repair() {
    for (step, expected) in [
        ("rpm -i iptables-1.8.rpm", true),
        ("dnf install -y jq", false),
    ] {
        let output = run_check(
            &CHECK,
            build_node_without_iptables(None).with_script_step(step),
        )
        .unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{step}"
        );
    }
}

#[test]
fn dangling_link_fails() {
    let node = build_node(
        Distro::Rke2,
        Program::Broken(PATH.into()),
        Ok(String::new()),
    );
    assert_findings(&CHECK, node, &[("broken", Severity::Fail)]);
}

#[test]
fn version_with_duplicate_rules_warns_for_k3s_only() {
    let build = |distro| build_node_with_banner(distro, Ok("iptables v1.8.2 (nf_tables)".into()));
    assert_findings(
        &CHECK,
        build(Distro::K3s),
        &[("known-bad-version", Severity::Warn)],
    );
    assert_passes(&CHECK, build(Distro::Rke2));
}

#[test]
fn timeout_is_undecided() {
    let node = build_node_with_banner(
        Distro::Rke2,
        Err(ProcessError::TimedOut(Duration::from_secs(1))),
    );
    assert_undecided(&CHECK, node, UndecidedCause::Transient);
}
