//! Paths that carry less than the interface's MTU.

use crate::network::{Node, TestNetwork};
use crate::{CLUSTER, start_cluster, start_default_dns};

fn create_agent(network: &TestNetwork) -> Node {
    start_default_dns(network);
    let supervisor = start_cluster(network, &[true], "");
    let node = network.create_node();
    node.configure(CLUSTER, &supervisor.format_k10_token(), "");
    node
}

#[test]
fn black_hole_is_measured_and_a_lower_mtu_repairs_it() {
    let network = TestNetwork::new();
    let node = create_agent(&network);
    node.run("network.mtu", &[])
        .assert_passed("network.mtu")
        .assert_output_contains("1500 bytes");
    network.drop_packets("meta length gt 1372");
    node.run("network.mtu", &[])
        .assert_findings("network.mtu:black-hole ~network.mtu:overlay-too-large")
        .assert_output_contains("the largest that passes has 1372");
    node.sh("ip link set eth0 mtu 1372");
    node.run("network.mtu", &[])
        .assert_findings("~network.mtu:overlay-too-large")
        .assert_output_contains("vethuMTU to 1322");
    node.run("network.mtu", &["--cni", "cilium"])
        .assert_passed("network.mtu");
}
