use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, TestCa};

fn build_agent(config: &str) -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2).with_config(config)
}

#[test]
fn name_with_capitals_and_dots_passes() {
    assert_passes(&CHECK, build_agent("node-name: Node.Example"));
}

#[test]
fn underscore_and_excess_length_fail() {
    assert_findings(
        &CHECK,
        build_agent("node-name: a_b"),
        &[("invalid", Severity::Fail)],
    );
    let config = format!("node-name: {}\nwith-node-id: true", "a".repeat(60));
    assert_findings(&CHECK, build_agent(&config), &[("invalid", Severity::Fail)]);
}

#[test]
fn localhost_warns() {
    assert_findings(
        &CHECK,
        build_agent("node-name: localhost"),
        &[("not-unique", Severity::Warn)],
    );
}

#[test]
fn name_of_a_server_fails() {
    let node = build_agent("node-name: server-1").with_supervisor(&TestCa::new("ca"));
    assert_findings(&CHECK, node, &[("taken", Severity::Fail)]);
}

#[test]
fn node_id_resolves_a_conflict_for_an_agent_and_not_for_an_etcd_member() {
    let configure = |builder: FactsBuilder| {
        builder
            .with_config("node-name: server-1\nwith-node-id: true")
            .with_supervisor(&TestCa::new("ca"))
            .with_authenticated_info(|cluster| cluster.peers[0].service = PeerService::Etcd)
    };
    assert_passes(&CHECK, configure(FactsBuilder::agent(Distro::Rke2)));
    assert_findings(
        &CHECK,
        configure(FactsBuilder::server(Distro::Rke2)),
        &[("taken", Severity::Fail)],
    );
}

#[test]
fn step_that_sets_the_host_name_defers_the_check() {
    for step in [
        "hostnamectl set-hostname a",
        "hostname -F /etc/hostname",
        "nmcli general hostname a",
    ] {
        let node = FactsBuilder::agent(Distro::K3s).with_script_step(step);
        assert_undecided(&CHECK, node, UndecidedCause::Deferred);
    }
}

#[test]
fn step_that_prints_the_host_name_does_not_defer_the_check() {
    for step in ["hostnamectl hostname", "hostname -f", "cat /etc/hostname"] {
        assert_passes(
            &CHECK,
            FactsBuilder::agent(Distro::K3s).with_script_step(step),
        );
    }
}

#[test]
fn rename_may_repair_the_host_name_and_not_the_setting() {
    let has_repair = |node: FactsBuilder| {
        let output = run_check(&CHECK, node.with_script_step("hostname a")).unwrap();
        output.findings[0].possible_repair.is_some()
    };
    assert!(has_repair(
        FactsBuilder::agent(Distro::K3s).with_facts(|facts| facts.machine.hostname = "a_b".into())
    ));
    assert!(!has_repair(build_agent("node-name: a_b")));
}
