use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, TestCa};
use crate::facts::supervisor::PeerService;

const SERVER_CA: &str = "/var/lib/rancher/k3s/server/tls/server-ca.crt";
const ETCD_DATA: &str = "/var/lib/rancher/k3s/server/db/etcd/member";

fn get_pem(ca: &TestCa) -> String {
    String::from_utf8(ca.bundle.body.to_vec()).unwrap()
}

fn build_registration() -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2).with_rancher(&TestCa::new("ca"))
}

#[test]
fn clean_or_already_joined_node_passes() {
    assert_passes(&CHECK, FactsBuilder::agent(Distro::Rke2));
    assert_passes(
        &CHECK,
        FactsBuilder::agent(Distro::Rke2).with_active_unit("rke2-agent"),
    );
}

#[test]
fn other_running_service_fails() {
    for (unit, code) in [("rke2-server", "running"), ("kubelet", "kubeadm")] {
        assert_findings(
            &CHECK,
            FactsBuilder::agent(Distro::Rke2).with_active_unit(unit),
            &[(code, Severity::Fail)],
        );
    }
}

#[test]
fn only_a_step_that_stops_the_running_service_is_a_possible_repair() {
    for (step, expected) in [
        ("k3s-killall.sh", true),
        ("systemctl stop k3s", true),
        ("rke2-killall.sh", false),
    ] {
        let node = FactsBuilder::agent(Distro::Rke2)
            .with_active_unit("k3s")
            .with_script_step(step);
        assert_eq!(
            run_check(&CHECK, node).unwrap().findings[0]
                .possible_repair
                .is_some(),
            expected,
            "{step}"
        );
    }
}

#[test]
fn old_etcd_data_fails_a_server() {
    let node = FactsBuilder::server(Distro::K3s).with_directory(ETCD_DATA, &[]);
    assert_findings(&CHECK, node, &[("old-etcd", Severity::Fail)]);
}

#[test]
fn former_standalone_server_fails_as_a_server_and_warns_as_an_agent() {
    let add_state = |node: FactsBuilder| {
        node.with_supervisor(&TestCa::new("new"))
            .with_file(SERVER_CA, &get_pem(&TestCa::new("old")))
    };
    assert_findings(
        &CHECK,
        add_state(FactsBuilder::server(Distro::K3s)),
        &[("old-server", Severity::Fail)],
    );
    assert_findings(
        &CHECK,
        add_state(FactsBuilder::agent(Distro::K3s)),
        &[("old-identity", Severity::Warn)],
    );
}

#[test]
fn saved_ca_without_a_server_response_is_undecided() {
    let node = FactsBuilder::server(Distro::K3s).with_file(SERVER_CA, &get_pem(&TestCa::new("ca")));
    assert_undecided(&CHECK, node, UndecidedCause::Transient);
}

#[test]
fn joined_server_that_etcd_does_not_list_warns() {
    let ca = TestCa::new("ca");
    let node = FactsBuilder::server(Distro::K3s)
        .with_supervisor(&ca)
        .with_authenticated_info(|cluster| cluster.peers[0].service = PeerService::Etcd)
        .with_file(SERVER_CA, &get_pem(&ca))
        .with_directory(ETCD_DATA, &[]);
    assert_findings(&CHECK, node, &[("not-a-member", Severity::Warn)]);
}

#[test]
fn rpms_fail_a_tarball_install() {
    let node = FactsBuilder::agent(Distro::Rke2).with_join(|join| join.runs_installer = true);
    assert_findings(
        &CHECK,
        node.with_file("/usr/bin/rke2", ""),
        &[("rpms", Severity::Fail)],
    );
}

#[test]
fn old_agent_id_warns_and_an_empty_one_fails() {
    let build = |id| build_registration().with_file("/etc/rancher/agent/cattle-id", id);
    assert_findings(&CHECK, build("1"), &[("old-agent", Severity::Warn)]);
    assert_findings(&CHECK, build("\n"), &[("empty-agent-id", Severity::Fail)]);
}

#[test]
fn interlock_warns_unless_its_process_has_exited() {
    let build = |text| {
        build_registration()
            .with_directory("/proc", &[("7", "")])
            .with_file("/var/lib/rancher/agent/interlock/applyinator-active", text)
    };
    assert_findings(&CHECK, build(""), &[("interlock", Severity::Warn)]);
    assert_findings(&CHECK, build("pid=7\n"), &[("interlock", Severity::Warn)]);
    assert_passes(&CHECK, build("pid=8\n"));
}

#[test]
fn rke1_certificates_fail_only_an_rke1_join() {
    for (kind, severity) in [
        (JoinKind::DockerAgent, Severity::Fail),
        (JoinKind::Direct, Severity::Warn),
    ] {
        let node = FactsBuilder::agent(Distro::Rke2).with_join(|join| join.kind = kind);
        assert_findings(
            &CHECK,
            node.with_directory("/etc/kubernetes/ssl", &[("kube-ca.pem", "")]),
            &[("rke1", severity)],
        );
    }
}

#[test]
fn old_cni_configuration_warns() {
    let build =
        |name| FactsBuilder::agent(Distro::Rke2).with_directory("/etc/cni/net.d", &[(name, "")]);
    assert_findings(
        &CHECK,
        build("10-canal.conflist"),
        &[("network-state", Severity::Warn)],
    );
    assert_passes(&CHECK, build("87-podman.conflist"));
}

#[test]
fn no_log_pattern_leads_to_a_deletion_of_cluster_data() {
    for (code, template) in &crate::catalog::get_entry(CHECK.id).unwrap().findings {
        if [
            "old-etcd",
            "old-server",
            "old-identity",
            "old-agent",
            "running",
        ]
        .contains(&code.as_str())
        {
            assert!(
                template.logs.is_empty() && template.ambiguous_logs.is_empty(),
                "{code}"
            );
        }
    }
}

#[test]
fn agent_on_the_host_of_a_server_fails_and_on_a_stopped_clone_warns() {
    let ca = TestCa::new("ca");
    let build_clone = || {
        FactsBuilder::agent(Distro::K3s)
            .with_supervisor(&ca)
            .with_file(SERVER_CA, &get_pem(&ca))
    };
    assert_findings(&CHECK, build_clone(), &[("server-host", Severity::Warn)]);
    assert_findings(
        &CHECK,
        build_clone().with_active_unit("k3s"),
        &[("server-host", Severity::Fail)],
    );
    assert_passes(&CHECK, build_clone().with_active_unit("k3s-agent"));
}
