use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, SERVER_ADDRESS, TestCa};
use crate::finding::Severity::{Fail, Warn};
use crate::model::linux::env_file::UNKNOWN;

const DUAL_STACK: &str = "cluster-cidr: 10.42.0.0/16,fd00:42::/56";
const NODE_IP: &str = "node-ip: 192.0.2.100";

fn build_agent(distro: Distro, config: &str) -> FactsBuilder {
    FactsBuilder::agent(distro)
        .with_supervisor(&TestCa::new("ca"))
        .with_config(config)
}

fn remove_routes(builder: FactsBuilder) -> FactsBuilder {
    builder.with_file("/proc/net/route", "")
}

fn build_dual_stack_server(config: &str) -> FactsBuilder {
    FactsBuilder::server(Distro::K3s)
        .with_config(&format!("{DUAL_STACK}\n{config}"))
        .with_interfaces(&[("eth0", "192.0.2.100/24"), ("eth0", "2001:db8::100/64")])
}

#[test]
fn passes_with_a_default_route() {
    assert_passes(&CHECK, build_agent(Distro::Rke2, ""));
    assert_passes(&CHECK, build_agent(Distro::K3s, NODE_IP));
}

#[test]
fn missing_default_route_fails_unless_the_address_and_flannel_are_configured() {
    for (distro, config, severity) in [
        (Distro::Rke2, "", Fail),
        (Distro::Rke2, NODE_IP, Warn),
        (Distro::K3s, NODE_IP, Fail),
        (
            Distro::K3s,
            "node-ip: 192.0.2.100\nflannel-iface: eth0",
            Warn,
        ),
    ] {
        assert_findings(
            &CHECK,
            remove_routes(build_agent(distro, config)),
            &[("no-default-route", severity)],
        );
    }
}

#[test]
fn only_the_first_node_ip_must_be_local() {
    assert_findings(
        &CHECK,
        build_agent(Distro::K3s, "node-ip: 192.0.2.7"),
        &[("not-local", Fail)],
    );
    assert_findings(
        &CHECK,
        build_agent(Distro::K3s, "node-ip: 192.0.2.100,2001:db8::9"),
        &[("not-local", Warn)],
    );
}

#[test]
fn server_behind_another_interface_warns() {
    let builder = build_agent(Distro::Rke2, "")
        .with_interfaces(&[("eth0", "10.0.2.15/24"), ("eth1", "192.0.2.100/24")])
        .with_server(|server| server.path = Some((SERVER_ADDRESS, [192, 0, 2, 100].into())));
    assert_findings(&CHECK, builder, &[("other-interface", Warn)]);
}

#[test]
fn missing_flannel_interface_fails() {
    assert_findings(
        &CHECK,
        build_agent(Distro::K3s, "flannel-iface: eth1"),
        &[("flannel-interface", Fail)],
    );
}

#[test]
fn dual_stack_needs_a_detectable_ipv6_address() {
    let expected = [("missing-family", Fail)];
    assert_findings(
        &CHECK,
        FactsBuilder::server(Distro::K3s).with_config(DUAL_STACK),
        &expected,
    );
    assert_findings(&CHECK, build_dual_stack_server(""), &expected);
    assert_findings(&CHECK, build_dual_stack_server(NODE_IP), &expected);
    assert_passes(
        &CHECK,
        build_dual_stack_server("node-ip: 192.0.2.100,2001:db8::100"),
    );
    assert_passes(&CHECK, build_dual_stack_server("flannel-iface: eth0"));
    let default_route = format!(
        "{0} 00 {0} 00 {0} 00000400 00000001 00000000 00000003 eth0",
        "0".repeat(32)
    );
    assert_passes(
        &CHECK,
        build_dual_stack_server("").with_file("/proc/net/ipv6_route", &default_route),
    );
}

#[test]
fn host_name_as_external_address_fails() {
    let builder = FactsBuilder::agent(Distro::Rke2).with_rancher(&TestCa::new("ca"));
    assert_findings(
        &CHECK,
        builder.with_config("node-external-ip: node-1.test"),
        &[("bad-external", Fail)],
    );
}

#[test]
fn address_from_a_keyword_or_the_script_is_undecided() {
    assert_undecided(
        &CHECK,
        build_agent(Distro::Rke2, "node-ip: awslocal"),
        UndecidedCause::Inconclusive,
    );
    assert_undecided(
        &CHECK,
        build_agent(Distro::Rke2, &format!("node-ip: {UNKNOWN}")),
        UndecidedCause::Deferred,
    );
}

#[test]
fn repair_must_create_the_named_interface_or_address() {
    for (config, command, expected) in [
        ("flannel-iface: wg0", "wg-quick up wg0", true),
        (
            "flannel-iface: wg0",
            "systemctl enable --now wg-quick@wg0",
            true,
        ),
        ("flannel-iface: wg0", "ip link add wg0 type wireguard", true),
        ("flannel-iface: wg0", "netplan apply", true),
        ("flannel-iface: wg0", "wg-quick up wg1", false),
        ("flannel-iface: wg0", "tailscale up", false),
        ("flannel-iface: wg0", "ip link show wg0", false),
        ("flannel-iface: tailscale0", "tailscale up", true),
        ("node-ip: 100.64.0.7", "tailscale up", true),
        ("node-ip: 192.0.2.7", "ip a add 192.0.2.7/24 dev eth0", true),
        (
            "node-ip: 192.0.2.7",
            "ip addr add 192.0.2.8/24 dev eth0",
            false,
        ),
    ] {
        let output = run_check(
            &CHECK,
            build_agent(Distro::K3s, config).with_script_step(command),
        )
        .unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{config}: {command}"
        );
    }
}

#[test]
fn only_a_default_route_repairs_its_absence() {
    for (command, expected) in [
        ("ip route add default via 192.0.2.1", true),
        ("ip route add 10.0.0.0/8 dev eth0", false),
    ] {
        let output = run_check(
            &CHECK,
            remove_routes(build_agent(Distro::K3s, "")).with_script_step(command),
        )
        .unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{command}"
        );
    }
}
