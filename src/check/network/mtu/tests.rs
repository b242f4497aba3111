use super::*;
use crate::check::analysis::server::testing::build_agent_join;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::FactsBuilder;
use crate::finding::Severity::{Fail, Warn};

fn build_with_path(sizes: Option<PacketSizes>, is_cluster_node: bool) -> FactsBuilder {
    let path = PathMtu {
        socket: "192.0.2.10:9345".parse().unwrap(),
        is_cluster_node,
        local_address: "192.0.2.100".parse().ok(),
        sizes,
    };
    build_agent_join()
        .with_interfaces(&[("eth0", "192.0.2.100/24")])
        .with_facts(|facts| facts.path_mtus = Ok(vec![path]))
}

fn build_sizes(sent: u32, delivered: u32) -> Option<PacketSizes> {
    Some(PacketSizes { sent, delivered })
}

#[test]
fn full_size_packets_pass() {
    assert_passes(&CHECK, build_with_path(build_sizes(1500, 1500), true));
}

#[test]
fn black_hole_fails_unless_tcp_probes_the_mtu() {
    let build = || build_with_path(build_sizes(1500, 1400), false);
    assert_findings(&CHECK, build(), &[("black-hole", Fail)]);
    let builder = build().with_file(MTU_PROBING_PATH, "1");
    assert_findings(&CHECK, builder, &[("black-hole", Warn)]);
}

#[test]
fn smaller_path_warns_only_if_the_overlay_uses_it() {
    let sizes = build_sizes(1400, 1400);
    assert_findings(
        &CHECK,
        build_with_path(sizes, true),
        &[("overlay-too-large", Warn)],
    );
    assert_passes(&CHECK, build_with_path(sizes, false));
}

#[test]
fn silent_server_is_undecided() {
    assert_undecided(
        &CHECK,
        build_with_path(None, true),
        UndecidedCause::Transient,
    );
}

#[test]
fn step_that_sets_the_mtu_is_a_possible_repair() {
    let builder = build_with_path(build_sizes(1500, 1400), false)
        .with_script_step("ip link set eth0 mtu 1400");
    let output = run_check(&CHECK, builder).unwrap();
    assert!(output.findings[0].possible_repair.is_some());
}
