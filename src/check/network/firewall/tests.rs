use serde_json::json;

use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, TestCa};
use crate::facts::host::Ruleset;
use crate::facts::request::Observation;
use crate::finding::Severity::{Fail, Warn};
use crate::model::firewall::iptables;
use crate::model::linux::env_file::UNKNOWN;

const DROP_INPUT: &str = "-A INPUT -j DROP";
const DROP_OVERLAY: &str = "-A INPUT -p udp -m udp --dport 8472 -j DROP";

#[derive(Clone, Copy)]
enum Backend {
    Iptables,
    Ufw,
    Nft,
    Firewalld,
}

fn add_rules(builder: FactsBuilder, backend: Backend, rules: &str) -> FactsBuilder {
    let ufw_chain = if matches!(backend, Backend::Ufw) {
        ":ufw-user-input - [0:0]\n"
    } else {
        ""
    };
    let text = format!(
        "*filter\n:INPUT ACCEPT [0:0]\n:FORWARD ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\n{ufw_chain}{rules}\nCOMMIT\n"
    );
    let mut tables = iptables::parse(&text, "iptables");
    for table in &mut tables {
        table.name = match backend {
            Backend::Iptables | Backend::Ufw => continue,
            Backend::Nft => "inet site".into(),
            Backend::Firewalld => "inet firewalld".into(),
        };
        table.tool = "nft".into();
    }
    builder.with_observation(
        FactRequest::Firewall,
        Ok(Observation::Firewall(Ruleset { tables })),
    )
}

fn build_agent(cni: &str) -> FactsBuilder {
    FactsBuilder::agent(Distro::Rke2)
        .with_supervisor(&TestCa::new("ca"))
        .with_join(|join| join.cni = Some(cni.into()))
}

fn build_server() -> FactsBuilder {
    FactsBuilder::server(Distro::Rke2).with_supervisor(&TestCa::new("ca"))
}

fn drop_port(protocol: &str, port: u16) -> String {
    format!("-A INPUT -p {protocol} -m {protocol} --dport {port} -j DROP")
}

fn is_repaired(builder: FactsBuilder, commands: &[&str]) -> bool {
    let builder = commands.iter().fold(builder, |builder, command| {
        builder.with_script_step(command)
    });
    run_check(&CHECK, builder).unwrap().findings[0]
        .possible_repair
        .is_some()
}

#[test]
fn passes_without_relevant_rules() {
    assert_passes(&CHECK, build_agent("canal"));
    assert_passes(
        &CHECK,
        add_rules(
            build_agent("canal"),
            Backend::Iptables,
            &drop_port("tcp", 8081),
        ),
    );
    assert_passes(
        &CHECK,
        add_rules(build_agent("calico"), Backend::Nft, DROP_OVERLAY),
    );
}

#[test]
fn blocked_overlay_of_a_known_cni_fails() {
    assert_findings(
        &CHECK,
        add_rules(build_agent("canal"), Backend::Iptables, DROP_OVERLAY),
        &[("blocked", Fail)],
    );
    let outbound = DROP_OVERLAY.replace("INPUT", "OUTPUT");
    assert_findings(
        &CHECK,
        add_rules(build_agent("canal"), Backend::Iptables, &outbound),
        &[("outbound-blocked", Fail)],
    );
}

#[test]
fn calico_accepts_its_overlay_first_only_in_iptables() {
    for (backend, severity) in [(Backend::Iptables, Warn), (Backend::Nft, Fail)] {
        let builder = add_rules(build_agent("calico"), backend, &drop_port("udp", 4789));
        assert_findings(&CHECK, builder, &[("blocked", severity)]);
    }
}

#[test]
fn assumed_cni_fails_only_when_every_overlay_is_blocked() {
    let register = |rules: &str| {
        add_rules(
            FactsBuilder::agent(Distro::Rke2).with_rancher(&TestCa::new("ca")),
            Backend::Nft,
            rules,
        )
    };
    assert_passes(&CHECK, register(DROP_OVERLAY));
    assert_findings(
        &CHECK,
        register(&drop_port("udp", 4789)),
        &[("blocked", Warn)],
    );
    assert_findings(&CHECK, register(DROP_INPUT), &[("blocked", Fail)]);
}

#[test]
fn dual_stack_wireguard_needs_the_second_port() {
    let build = |ranges: &str| {
        let config = format!("flannel-backend: wireguard-native\ncluster-cidr: {ranges}");
        add_rules(
            FactsBuilder::agent(Distro::K3s).with_config(&config),
            Backend::Iptables,
            &drop_port("udp", 51821),
        )
    };
    assert_passes(&CHECK, build("10.42.0.0/16"));
    assert_findings(
        &CHECK,
        build("10.42.0.0/16,fd00:42::/56"),
        &[("blocked", Fail)],
    );
}

#[test]
fn severity_follows_the_purpose_of_the_port() {
    for (port, severity) in [
        (2379, Fail),
        (2380, Fail),
        (6443, Fail),
        (9345, Fail),
        (10250, Warn),
    ] {
        let builder = add_rules(build_server(), Backend::Iptables, &drop_port("tcp", port));
        assert_findings(&CHECK, builder, &[("blocked", severity)]);
    }
}

#[test]
fn first_server_only_warns() {
    let builder = add_rules(
        FactsBuilder::server(Distro::Rke2),
        Backend::Iptables,
        DROP_INPUT,
    );
    assert_findings(&CHECK, builder, &[("blocked", Warn)]);
}

#[test]
fn dropped_reply_has_the_severity_of_its_port() {
    for (port, severity) in [(2380, Fail), (10250, Warn)] {
        let rule = format!("-A OUTPUT -p tcp -m tcp --sport {port} -j DROP");
        assert_findings(
            &CHECK,
            add_rules(build_server(), Backend::Iptables, &rule),
            &[("stateless", severity)],
        );
    }
}

#[test]
fn blocked_forwarding_fails_outside_the_chain_of_the_cni() {
    for (cni, backend, severity) in [
        ("canal", Backend::Iptables, Warn),
        ("canal", Backend::Nft, Fail),
        ("cilium", Backend::Nft, Warn),
    ] {
        let builder = add_rules(build_agent(cni), backend, "-A FORWARD -j DROP");
        assert_findings(&CHECK, builder, &[("forwarding-blocked", severity)]);
    }
}

#[test]
fn unreadable_rules_need_root_with_or_without_a_manager() {
    let deny = |builder: FactsBuilder| {
        builder.with_observation(
            FactRequest::Firewall,
            undecided(UndecidedCause::NeedsRoot, "denied"),
        )
    };
    for builder in [
        build_agent("canal"),
        build_agent("canal").with_active_unit(FIREWALLD_UNIT),
        build_agent("canal").with_file(UFW_CONFIG_PATH, "ENABLED=yes"),
    ] {
        assert_undecided(&CHECK, deny(builder), UndecidedCause::NeedsRoot);
    }
}

#[test]
fn manager_without_rules_warns_and_hides_no_other_block() {
    let builder = build_agent("canal").with_file(UFW_CONFIG_PATH, "ENABLED=yes");
    assert_findings(
        &CHECK,
        add_rules(builder, Backend::Nft, DROP_OVERLAY),
        &[("blocked", Fail), ("unread", Warn)],
    );
}

#[test]
fn opaque_rule_is_undecided() {
    let builder = add_rules(
        build_agent("canal"),
        Backend::Iptables,
        "-A INPUT -m set --match-set banned src -j DROP",
    );
    assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
}

#[test]
fn fix_admits_a_subnet_only_if_it_is_private() {
    for (address, expected) in [
        ("10.1.2.3/24", json!(["10.1.2.0/24"])),
        ("11.1.2.3/24", json!(null)),
    ] {
        let builder = FactsBuilder::agent(Distro::K3s).with_interfaces(&[("eth0", address)]);
        let output = run_check(&CHECK, add_rules(builder, Backend::Iptables, DROP_INPUT)).unwrap();
        assert_eq!(output.findings[0].variables["sources"], expected);
    }
}

#[test]
fn repair_must_open_this_port_or_stop_this_firewall() {
    let (unknown_port, unknown_source) = (
        format!("ufw allow {UNKNOWN}"),
        format!("ufw allow from {UNKNOWN} to any port 22"),
    );
    for (backend, command, expected) in [
        (Backend::Ufw, "ufw allow 8472/udp", true),
        (Backend::Ufw, "ufw allow 8000:9000/udp comment ssh", true),
        (Backend::Ufw, "ufw insert 1 allow from 192.0.2.0/24", true),
        (Backend::Ufw, "ufw disable", true),
        (Backend::Ufw, &unknown_port, true),
        (Backend::Ufw, &unknown_source, false),
        (Backend::Ufw, "ufw allow 22", false),
        (Backend::Ufw, "ufw allow OpenSSH", false),
        (Backend::Ufw, "ufw allow 8472/tcp", false),
        (Backend::Ufw, "ufw default allow outgoing", false),
        (Backend::Ufw, "systemctl stop firewalld", false),
        (
            Backend::Firewalld,
            "systemctl disable --now firewalld",
            true,
        ),
        (
            Backend::Firewalld,
            "firewall-cmd --permanent --add-port=8472/udp",
            true,
        ),
        (
            Backend::Firewalld,
            "firewall-cmd --zone=trusted --add-source=192.0.2.0/24",
            true,
        ),
        (
            Backend::Firewalld,
            "firewall-cmd --add-service=k3s --permanent",
            true,
        ),
        (
            Backend::Firewalld,
            "firewall-cmd --add-service=ssh --zone=public --permanent",
            false,
        ),
        (Backend::Firewalld, "firewall-cmd --reload", false),
        (Backend::Firewalld, "iptables -F", false),
        (
            Backend::Iptables,
            "iptables -I INPUT 1 -p udp --dport 8472 -j ACCEPT",
            true,
        ),
        (Backend::Iptables, "iptables -F", true),
        (Backend::Iptables, "iptables-restore", true),
        (
            Backend::Iptables,
            "iptables -A INPUT -p udp --dport 8472 -j ACCEPT",
            false,
        ),
        (
            Backend::Iptables,
            "iptables -I INPUT -i lo -j ACCEPT",
            false,
        ),
        (Backend::Iptables, "iptables -t nat -F", false),
        (Backend::Iptables, "iptables -P FORWARD ACCEPT", false),
        (Backend::Iptables, "ufw disable", false),
        (
            Backend::Nft,
            "nft insert rule inet site INPUT udp dport '{ 53, 8472 }' accept",
            true,
        ),
        (Backend::Nft, "nft flush ruleset", true),
        (
            Backend::Nft,
            "nft insert rule inet site INPUT tcp dport 22 accept",
            false,
        ),
        (Backend::Nft, "nft list ruleset", false),
    ] {
        let builder = add_rules(build_agent("canal"), backend, DROP_INPUT);
        assert_eq!(is_repaired(builder, &[command]), expected, "{command}");
    }
}

#[test]
fn steps_together_must_cover_every_required_port() {
    let build = || add_rules(build_server(), Backend::Ufw, DROP_INPUT);
    let commands = [
        "ufw allow 6443,9345/tcp",
        "ufw allow 8472/udp",
        "ufw allow 2379:2380/tcp",
    ];
    assert!(is_repaired(build(), &commands));
    assert!(!is_repaired(build(), &commands[..2]));
}
