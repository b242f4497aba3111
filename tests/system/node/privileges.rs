//! Runs as a user other than root.

use prejoin::report::{Reason, Status};

use crate::network::{TestNetwork, wait_until};
use crate::support::fakes::FakeSupervisor;
use crate::support::server::Server;
use crate::{AS_NOBODY, CLUSTER, HOST_INDEPENDENT_CHECKS, start_cluster, start_default_dns};

#[test]
fn without_root_what_cannot_be_read_is_unknown() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("iptables -A INPUT -j DROP; mkdir -p -m 700 /var/lib/rancher/rke2");
    let output = node.run_under(&AS_NOBODY, HOST_INDEPENDENT_CHECKS, &[]);
    assert!(
        ["network.firewall", "host.leftovers"]
            .iter()
            .all(|id| output.assert_findings("").get_check(id).status == Status::Unknown)
    );
    node.sh("chmod 700 /usr/sbin");
    assert_eq!(
        node.run_under(&AS_NOBODY, "host.iptables", &[])
            .get_check("host.iptables")
            .status,
        Status::Unknown
    );
    node.sh("chmod 755 /usr/sbin");
    node.configure(CLUSTER, "token-1", "");
    node.sh("chmod 600 /etc/rancher/rke2/config.yaml");
    assert_eq!(
        node.run_under(&AS_NOBODY, HOST_INDEPENDENT_CHECKS, &[])
            .assert_findings("")
            .assert_output_contains("run as root")
            .status,
        Some(3)
    );
}

#[test]
fn site_checks_that_only_root_may_read_leave_the_answer_incomplete() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("mkdir -p -m 700 /etc/prejoin/checks.d");
    assert_eq!(
        node.run_under(&AS_NOBODY, "host.name", &[])
            .assert_passed("host.name")
            .assert_output_contains("checks.d")
            .status,
        Some(3)
    );
    node.sh(
        "chmod 755 /etc/prejoin/checks.d; install -m 600 /dev/null /etc/prejoin/checks.d/own.yaml",
    );
    assert_eq!(
        node.run_under(&AS_NOBODY, "host.name", &[])
            .assert_passed("host.name")
            .assert_output_contains("own.yaml")
            .status,
        Some(3)
    );
}

#[test]
fn an_iptables_that_refuses_other_users_is_not_broken() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write_executable(
        "/usr/sbin/iptables",
        "echo 'Permission denied (you must be root)' >&2; exit 4",
    );
    assert_eq!(
        node.run_under(&AS_NOBODY, "host.iptables", &[])
            .get_check("host.iptables")
            .status,
        Status::Unknown
    );
    node.run("host.iptables", &[])
        .assert_findings("host.iptables:broken");
}

#[test]
fn a_server_without_root_cannot_tell_that_the_name_is_its_own() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let (supervisor, node) = (start_cluster(&network, &[true], ""), network.create_node());
    let member = FakeSupervisor {
        advertised: vec![format!("{}:6443", node.address)],
        ..supervisor.clone()
    };
    Server::bind("192.0.2.30:9345", [member.create_backend()]);
    node.configure(
        "https://192.0.2.30:9345",
        &supervisor.format_k10_token(),
        "node-name: server-1",
    );
    node.write(
        "/haproxy.cfg",
        "listen own\nbind :9345\ntimeout client 9s\nserver other 192.0.2.30:9345\n",
    );
    network.spawn(&mut node.build_command(&["haproxy", "-db", "-f", "/haproxy.cfg"]));
    wait_until("HAProxy", || node.sh("ss -ltn").contains(":9345"));
    node.run("host.name", &[])
        .assert_findings("host.name:taken");
    node.write(
        "/var/lib/rancher/rke2/agent/server-ca.crt",
        &supervisor.ca.pem,
    );
    node.sh("chmod 700 /var/lib/rancher/rke2/agent");
    node.run("host.name", &[]).assert_passed("host.name");
    assert_eq!(
        node.run_under(&AS_NOBODY, "host.name", &[])
            .get_check("host.name")
            .status,
        Status::Unknown
    );
}

#[test]
fn an_nft_iptables_that_only_root_can_initialize_is_not_broken() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write_executable(
        "/usr/local/sbin/xtables-nft-multi",
        "echo 'iptables: Failed to initialize nft: Protocol not supported' >&2; exit 1",
    );
    node.sh("ln -s xtables-nft-multi /usr/local/sbin/iptables");
    node.run_under(&AS_NOBODY, "host.iptables", &[])
        .assert_findings("");
}

#[test]
fn a_site_command_that_needs_root_is_undecided() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write_executable("/usr/bin/root-only", "");
    node.sh("chmod 700 /usr/bin/root-only");
    for command in ["[root-only]", "[cat, /etc/shadow]"] {
        node.write("/etc/prejoin/checks.d/a.yaml", format!("id: site.a\npurpose: Does it run?\nrequire: [command: {{run: {command}}}]\nfix: {{description: Fix it.}}"));
        node.run("site", &[]).assert_passed("site.a");
        let output = node.run_under(&AS_NOBODY, "site", &[]);
        assert_eq!(output.get_check("site.a").reason, Some(Reason::NeedsRoot));
        assert_eq!(output.status, Some(3));
    }
}
