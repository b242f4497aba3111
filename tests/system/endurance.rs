//! A verdict must not depend on how busy the machine is.

use std::process::Command;

use crate::network::TestNetwork;
use crate::{CLUSTER, HOST_INDEPENDENT_CHECKS, start_cluster, start_default_dns};

/// `PREJOIN_TEST_RUNS=200` gives the long run that docs/reliability.md reports.
#[test]
fn no_verdict_changes_while_every_core_is_busy() {
    let runs = std::env::var("PREJOIN_TEST_RUNS").map_or(10, |runs| runs.parse().unwrap());
    for (ready, expected) in [
        ([true, true], ""),
        ([true, false], "server.cacerts:backend-starting"),
    ] {
        let network = TestNetwork::new();
        start_default_dns(&network);
        let (supervisor, node) = (start_cluster(&network, &ready, ""), network.create_node());
        node.configure(CLUSTER, &supervisor.format_k10_token(), "");
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            network.spawn(Command::new("sh").args(["-c", "while :; do :; done"]));
        }
        let statuses = || {
            node.run(HOST_INDEPENDENT_CHECKS, &[])
                .assert_findings(expected)
                .parse_report()
                .checks
                .into_iter()
                .map(|check| (check.id, check.status))
                .collect::<Vec<_>>()
        };
        let first = statuses();
        (1..runs).for_each(|_| assert_eq!(statuses(), first));
    }
}
