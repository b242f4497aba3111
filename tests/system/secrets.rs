//! No part of a password reaches the nameserver.

#[path = "../cli/secrets/placements.rs"]
mod placements;

use std::process::Command;

use self::placements::{PlantedSecret, list_url_placements};
use crate::network::{NAMESERVER, TestNetwork, sh, wait_until};
use crate::start_rancher;
use crate::support::output::RunOutput;

const CHECKS: &str = "join,dns,server,tls,install,registry,network.proxy";

#[test]
fn passwords_in_urls_do_not_reach_dns() {
    let network = TestNetwork::new();
    start_rancher("192.0.2.10:443");
    let query_log = network.write_file("");
    network.start_dnsmasq(
        NAMESERVER,
        &[],
        &format!("'--local=/#/' --log-queries --log-facility={query_log}"),
    );
    let resolv_conf = network.write_file(format!("nameserver {NAMESERVER}\n"));
    sh(&format!("mount --bind {resolv_conf} /etc/resolv.conf"));
    let run_prejoin = |arguments: &[String]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_prejoin"));
        RunOutput::run_command(
            command
                .env_clear()
                .args(["--probes", "1", "--only", CHECKS])
                .args(arguments),
        );
    };

    // Each placement has its own secret, so that the log shows which one leaked.
    let mut random = fastrand::Rng::with_seed(7);
    let list_placements = |secret: &PlantedSecret| {
        let passwords = secret.list_passwords().into_iter();
        passwords
            .flat_map(|password| {
                list_url_placements(&password, "192.0.2.10:443", "192.0.2.20:5000")
            })
            .collect::<Vec<_>>()
    };
    let mut planted = Vec::new();
    loop {
        let secret = PlantedSecret::generate(&mut random);
        let Some(placement) = list_placements(&secret).into_iter().nth(planted.len()) else {
            break;
        };
        let directory = tempfile::tempdir().unwrap();
        run_prejoin(&placement.build_arguments(directory.path(), "192.0.2.20:5000"));
        planted.push((secret, placement));
    }

    // This name shows that the log records prejoin's queries, and that it is complete.
    run_prejoin(&["--server".to_owned(), "https://last-query.test".to_owned()]);
    let read_log = || std::fs::read_to_string(&query_log).unwrap();
    wait_until("the last query", || read_log().contains("last-query.test"));
    let log = read_log();
    planted.retain(|(secret, _)| secret.find_leak(&log).is_some());
    let leaks: Vec<_> = planted.iter().map(|(_, placement)| placement).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}
