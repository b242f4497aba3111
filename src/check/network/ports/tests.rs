use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::FactsBuilder;
use crate::facts::host::Unit;
use crate::finding::Severity::{Fail, Warn};
use crate::model::cluster::ports::Protocol::{Tcp, Udp};

fn add_haproxy(builder: FactsBuilder, socket: &str) -> FactsBuilder {
    builder.with_listener(Tcp, socket, Some("haproxy"))
}

fn build_rke2_agent(socket: &str) -> FactsBuilder {
    add_haproxy(FactsBuilder::agent(Distro::Rke2), socket)
}

#[test]
fn rke2_agent_needs_the_api_port_on_loopback_only() {
    assert_findings(&CHECK, build_rke2_agent("0.0.0.0:6443"), &[("taken", Fail)]);
    assert_passes(&CHECK, build_rke2_agent("192.0.2.100:6443"));
    assert_passes(
        &CHECK,
        add_haproxy(FactsBuilder::agent(Distro::K3s), "0.0.0.0:6443"),
    );
}

#[test]
fn running_service_owns_its_ports_unless_it_is_restarting() {
    assert_passes(
        &CHECK,
        build_rke2_agent("[::]:10250").with_active_unit("rke2-agent"),
    );
    let unit = Unit {
        active: true,
        is_restarting: true,
        ..Unit::default()
    };
    assert_findings(
        &CHECK,
        build_rke2_agent("0.0.0.0:6443").with_unit("rke2-agent", unit),
        &[("taken", Fail)],
    );
}

#[test]
fn settings_move_and_disable_ports() {
    assert_passes(
        &CHECK,
        build_rke2_agent("0.0.0.0:10248").with_config("kubelet-arg: healthz-port=10300"),
    );
    let build_server = || add_haproxy(FactsBuilder::server(Distro::K3s), "0.0.0.0:10258");
    assert_findings(&CHECK, build_server(), &[("taken", Fail)]);
    assert_passes(
        &CHECK,
        build_server().with_config("disable-cloud-controller: true"),
    );
}

#[test]
fn kube_proxy_and_felix_ports_warn() {
    for socket in ["0.0.0.0:10249", "127.0.0.1:9099"] {
        assert_findings(&CHECK, build_rke2_agent(socket), &[("taken", Warn)]);
    }
}

#[test]
fn flannel_health_port_depends_on_release_and_cni() {
    let build = |cni: &str| {
        build_rke2_agent("192.0.2.100:8081").with_join(|join| join.cni = Some(cni.into()))
    };
    assert_findings(
        &CHECK,
        build("canal").with_version("v1.37.0+rke2r1"),
        &[("taken", Fail)],
    );
    assert_findings(
        &CHECK,
        build("flannel").with_version("v1.35.8+rke2r1"),
        &[("taken", Fail)],
    );
    assert_findings(&CHECK, build("canal"), &[("taken", Warn)]);
    assert_passes(&CHECK, build("canal").with_version("v1.35.7+rke2r1"));
    assert_passes(&CHECK, build("calico").with_version("v1.37.0+rke2r1"));
}

#[test]
fn vxlan_port_can_be_shared_only_with_an_interface() {
    let build =
        |process| FactsBuilder::agent(Distro::K3s).with_listener(Udp, "0.0.0.0:8472", process);
    assert_findings(&CHECK, build(Some("dnsmasq")), &[("overlay-taken", Fail)]);
    assert_findings(&CHECK, build(None), &[("overlay-taken", Warn)]);
    assert_passes(
        &CHECK,
        build(None).with_directory(LINKS_DIRECTORY, &[("flannel.1", "")]),
    );
    assert_passes(
        &CHECK,
        build(Some("dnsmasq")).with_config("flannel-backend: host-gw"),
    );
}

#[test]
fn wireguard_port_cannot_be_shared() {
    let builder =
        FactsBuilder::server(Distro::K3s).with_config("flannel-backend: wireguard-native");
    assert_findings(
        &CHECK,
        builder.with_listener(Udp, "0.0.0.0:51820", None),
        &[("overlay-taken", Fail)],
    );
}

#[test]
fn unreadable_socket_table_is_undecided() {
    let builder = FactsBuilder::agent(Distro::K3s)
        .with_observation(FactRequest::Listeners(Tcp, 10250), inconclusive("no /proc"));
    assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
}

#[test]
fn repair_must_affect_the_listening_process() {
    for (process, command, expected) in [
        ("haproxy", "systemctl stop haproxy", true),
        ("haproxy", "pkill haproxy", true),
        ("haproxy", "apt-get purge -y haproxy", true),
        ("haproxy", "fuser -k 10250/tcp", true),
        ("haproxy", "fuser -k 80/tcp", false),
        ("haproxy", "rke2-killall.sh", false),
        ("haproxy", "systemctl stop k3s", false),
        ("haproxy", "systemctl stop postfix", false),
        ("kubelet", "rke2-killall.sh", true),
        ("kubelet", "kubeadm reset -f", true),
        ("kubelet", "systemctl stop firewalld", false),
        ("java", "systemctl stop inventory", true),
    ] {
        let builder =
            FactsBuilder::agent(Distro::Rke2).with_listener(Tcp, "0.0.0.0:10250", Some(process));
        let output = run_check(&CHECK, builder.with_script_step(command)).unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{process}: {command}"
        );
    }
}
