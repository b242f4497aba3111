//! Checks against the node's real processes, files and units.

use prejoin::report::{Reason, Status};

use crate::network::{TestNetwork, wait_until};
use crate::support::fakes::{FakeSupervisor, build_registration_command};
use crate::support::pki;
use crate::support::server::Server;
use crate::{
    AS_NOBODY, CLUSTER, HOST_INDEPENDENT_CHECKS, RANCHER, start_cluster, start_default_dns,
    start_rancher,
};

#[test]
fn a_port_is_traced_to_its_process_and_a_member_knows_its_own_cluster() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let (supervisor, node) = (start_cluster(&network, &[true], ""), network.create_node());
    node.configure(CLUSTER, &supervisor.format_k10_token(), "");
    node.write(
        "/var/lib/rancher/rke2/agent/server-ca.crt",
        &supervisor.ca.pem,
    );
    node.run(HOST_INDEPENDENT_CHECKS, &[])
        .assert_findings("")
        .assert_output_contains("already joined this cluster");
    node.write(
        "/var/lib/rancher/rke2/agent/server-ca.crt",
        &network.public_ca.pem,
    );
    node.write(
        "/haproxy.cfg",
        "listen other\nbind :6443\ntimeout client 1s\n",
    );
    network.spawn(&mut node.build_command(&["haproxy", "-db", "-f", "/haproxy.cfg"]));
    wait_until("HAProxy", || node.sh("ss -ltn").contains(":6443"));
    node.run(HOST_INDEPENDENT_CHECKS, &[])
        .assert_findings("network.ports:taken ~host.leftovers:old-identity")
        .assert_output_contains("haproxy");
}

#[test]
fn a_process_on_the_overlays_port_is_named() {
    let network = TestNetwork::new();
    let node = network.create_node();
    network.spawn(&mut node.build_command(&[
        "dnsmasq",
        "-k",
        "-C",
        "/dev/null",
        "-u",
        "root",
        "--pid-file=",
        "-p",
        "8472",
    ]));
    wait_until("dnsmasq", || node.sh("ss -lun").contains(":8472"));
    node.run("network.ports", &[])
        .assert_findings("network.ports:overlay-taken")
        .assert_output_contains("dnsmasq");
}

#[test]
fn a_stopped_first_server_is_not_advised_to_delete_its_cluster() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write(
        "/var/lib/rancher/rke2/server/tls/server-ca.crt",
        &network.public_ca.pem,
    );
    node.run("host.leftovers", &[])
        .assert_findings("~host.leftovers:old-identity");
    node.write("/etc/rancher/rke2/config.yaml", "tls-san: [cluster.test]");
    assert_eq!(
        node.run("host.leftovers", &[])
            .assert_findings("")
            .get_check("host.leftovers")
            .status,
        Status::Unknown
    );
}

#[test]
fn a_joining_server_needs_etcd_the_api_port_and_an_address_of_its_own() {
    let network = TestNetwork::new();
    let (ca, node) = (pki::create_ca("rke2-server-ca@1"), network.create_node());
    let member = |address: &str| serde_json::json!({"name": "old-0a1b2c3d", "peerURLs": [format!("https://{address}:2380")]});
    let supervisor = FakeSupervisor {
        advertised: vec!["192.0.2.11:6443".into()],
        members: [member("192.0.2.11"), member(&node.address)].into(),
        ..FakeSupervisor::new("rke2", &ca).with_config_field("HTTPSPort", 6443)
    };
    for address in ["192.0.2.10:9345", "192.0.2.11:9345", "192.0.2.11:6443"] {
        Server::bind(address, [supervisor.create_backend()]);
    }
    node.configure(
        "https://192.0.2.10:9345",
        &supervisor.format_k10_token(),
        "",
    );
    node.run("server.peers", &["--role", "server", "--probe-for", "0"])
        .assert_findings("server.peers:etcd-unreachable server.peers:address-taken ~server.peers:api-not-forwarded");
    node.sh("ip link add wan type bridge; ip addr add 198.51.100.2/24 dev wan; ip link set wan up; ip route replace default via 198.51.100.1");
    node.run("network.address", &[])
        .assert_findings("~network.address:other-interface");
}

#[test]
fn mixed_iptables_backends_a_missing_sudo_and_a_misnamed_file_are_reported() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("iptables-nft -A INPUT -j ACCEPT; iptables-legacy -A INPUT -j ACCEPT");
    node.run("host.iptables", &[])
        .assert_findings("~host.iptables:both-backends");
    node.run_under(
        &AS_NOBODY,
        "host.tools",
        &["--command", "curl -sfL https://get.rke2.io | sh -"],
    )
    .assert_findings("~host.tools:not-root");
    node.write("/etc/rancher/rke2/registries.yml", "mirrors: {}");
    node.run("registry.config", &[])
        .assert_findings("~registry.config:passed-over");
}

#[test]
fn an_offline_k3s_install_is_evaluated_as_its_script_would_run() {
    let network = TestNetwork::new();
    let node = network.create_node();
    let install = |only| {
        node.run(
            only,
            &["--command", "INSTALL_K3S_SKIP_DOWNLOAD=true ./install.sh"],
        )
    };
    node.write_executable("/opt/bin/k3s", "");
    install("install").assert_findings("install.source:no-local-file");
    node.sh("mount --rbind /usr/local/bin /usr/local/bin; mount -o remount,bind,ro /usr/local/bin");
    install("install").assert_passed("install.source");
}

#[test]
fn a_fault_that_the_script_may_repair_is_undecided() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write("/etc/rancher/rke2/config.yaml", "profile: cis\n");
    let run_after = |step: &str| {
        node.run(
            "host.security",
            &["--command", &format!("{step}\nsystemctl start rke2-server")],
        )
    };
    let output = run_after("sudo useradd -r -U etcd");
    assert_eq!(
        output.get_check("host.security").reason,
        Some(Reason::PossibleRepair)
    );
    assert_eq!(output.status, Some(3));
    run_after("useradd other; echo useradd etcd").assert_findings("host.security:no-etcd-user");
}

#[test]
fn the_settings_that_rancher_will_pass_to_rke2_are_checked() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    start_rancher("192.0.2.10:443");
    let node = network.create_node();
    let register = |only, flags| {
        node.run(
            only,
            &["--command", &build_registration_command(RANCHER, flags)],
        )
    };
    register("network.address", "--address eth0").assert_findings("");
    register("network.address", "--address node-1.test")
        .assert_findings("network.address:bad-external");
    node.write_executable("/usr/bin/rke2", "");
    register("host.leftovers", "").assert_findings("host.leftovers:rpms");
}

#[test]
fn a_failing_systemctl_does_not_make_a_unit_inactive() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write("/etc/systemd/system/backup.service", "[Service]\n");
    node.write("/etc/prejoin/checks.d/a.yaml", "id: site.a\npurpose: Is it stopped?\nrequire: [service: {name: backup, state: inactive}]\nfix: {description: Stop it.}");
    let assert_undecided = || {
        for script in [
            "echo 'Failed to connect to bus' >&2; exit 1",
            "exec sleep 600",
        ] {
            node.write_executable("/usr/local/sbin/systemctl", script);
            let check = node.run("site", &["--timeout", "2s"]).get_check("site.a");
            assert_eq!(check.reason, Some(Reason::Transient), "{check:?}");
        }
    };
    assert_undecided();
    node.write("/run/systemd/private", "");
    assert_undecided();
    node.write(
        "/etc/systemd/system/multi-user.target.wants/backup.service",
        "",
    );
    assert_undecided();
    node.write_executable("/usr/local/sbin/systemctl", "echo ActiveState=inactive");
    node.run("site", &[]).assert_passed("site.a");
}
