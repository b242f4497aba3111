//! A check's result must not depend on which other checks run.

use prejoin::check::BUILT_IN;
use prejoin::report::{Check, Reason, Status};

use crate::network::{Node, TestNetwork};
use crate::support::fakes::{API_TOKEN, build_registration_command};
use crate::support::output::RunOutput;
use crate::{CLUSTER, RANCHER, start_cluster, start_default_dns, start_rancher};

fn list_codes(check: &Check) -> (Status, Vec<&str>) {
    (
        check.status,
        check
            .findings
            .iter()
            .map(|finding| finding.code.as_str())
            .collect(),
    )
}

/// Returns the ids of the checks that fail.
fn assert_isolated(node: &Node, arguments: &[&str]) -> Vec<String> {
    let arguments = [arguments, &["--probes", "8", "--probe-for", "0"]].concat();
    let full_run = RunOutput::run_command(
        &mut node.build_command(&[&["prejoin", "--format", "json"], &arguments[..]].concat()),
    )
    .parse_report();
    assert_eq!(full_run.checks.len(), BUILT_IN.len());
    for expected in &full_run.checks {
        let alone = node.run(&expected.id, &arguments).get_check(&expected.id);
        // Alone, the failure that blocks it may not be known. It must still have no result.
        if expected.reason == Some(Reason::Blocked) {
            assert!(alone.reason.is_some(), "{alone:?}");
        } else {
            assert_eq!(list_codes(&alone), list_codes(expected), "{alone:?}");
        }
    }
    full_run
        .filter_by_status(Status::Fail)
        .map(|check| check.id.clone())
        .collect()
}

#[test]
fn every_check_gives_the_same_result_alone_as_in_a_full_run() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let (cluster, ca) = (
        start_cluster(&network, &[true], ""),
        start_rancher("192.0.2.10:443"),
    );

    let agent = network.create_node();
    agent.configure(CLUSTER, &cluster.format_k10_token(), "");
    assert_isolated(&agent, &[]);

    let server = network.create_node();
    server.write(
        "/etc/rancher/k3s/config.yaml",
        "cluster-cidr: 127.9.0.0/16\n",
    );
    let failed = assert_isolated(
        &server,
        &["--role", "server", "--registry", "127.9.0.5:5000"],
    );
    assert!(failed.contains(&"network.cidr".to_owned()), "{failed:?}");

    let custom_node = network.create_node();
    custom_node.write("/root/api-token", API_TOKEN);
    let command = build_registration_command(RANCHER, &format!("--ca-checksum {}", ca.checksum()));
    assert_isolated(
        &custom_node,
        &["--command", &command, "--api-token-file", "/root/api-token"],
    );
}
