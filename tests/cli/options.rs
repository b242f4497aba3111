//! Selection, exit statuses, waiting and signals.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use prejoin::compare;
use prejoin::report::Status;
use rustix::process::{Pid, Signal, kill_process};

use crate::rancher::start_healthy_rancher;
use crate::supervisor::{create_backend_with_override, create_rke2_cluster};
use crate::support::fakes::{TOKEN, build_registration_command};
use crate::support::output::RunOutput;
use crate::support::server::{Server, build_response};
use crate::{SERVER_CHECKS, TempDirectory, build_command, build_json_command, run_checks};

#[test]
fn options_change_the_verdict_and_are_shown() {
    let (_, server) = start_healthy_rancher();
    let wrong_sum = build_registration_command(&server.url(), "--ca-checksum 00");
    let status = |only: &str, options: &[&str]| {
        let output = run_checks(only, &[&["--command", &wrong_sum], options].concat());
        assert!(
            output
                .parse_report()
                .options
                .join(" ")
                .contains(&options.join(" "))
        );
        output.status.unwrap()
    };
    assert_eq!(status("tls", &[]), 1);
    assert_eq!(status("tls", &["--skip", "tls.checksum"]), 0);
    assert_eq!(
        status("tls", &["--warn-only", "tls.checksum:wrong-checksum"]),
        0
    );
    assert_eq!(status("tls", &["--warn-only", "tls.checksum:no-ca"]), 1);
    assert_eq!(status("tls", &["--warn-only", "tls", "--strict"]), 1);
    assert_eq!(
        status("server.token", &[]),
        3,
        "blocked by a failure that the options hide"
    );
    assert_eq!(status("server.token,tls", &["--warn-only", "tls"]), 3);
    assert_eq!(
        status("registry,server.cacerts", &["--require", "registry"]),
        1
    );
    assert_eq!(
        status("server.cacerts", &["--require", "server.cacerts"]),
        0
    );
}

#[test]
fn a_usage_error_gets_one_sentence() {
    for (arguments, message) in [
        (&["--only", "tsl"][..], "did you mean tls"),
        (&["--warn-only", "tls.mode:nope"], "no finding"),
        (&["--only", "tls", "--skip", "tls"], "no check to run"),
        (&["--probes", "0"], "--probes"),
        (&["--timeout", "soon"], "10s"),
        (&["--tokne", TOKEN], "--token"),
        (&[TOKEN], "belongs to no option"),
        (&["--worker"], "need --server"),
        (&["--config", "/nonexistent"], "No such file"),
        (&["--token-file", "/"], "cannot read /"),
        (&["explain", "nothing"], "prejoin list"),
        (&["template", "--root", "/nonexistent"], "No such file"),
    ] {
        RunOutput::run_command(&mut build_command(arguments.iter().copied()))
            .assert_usage_error(message);
    }
}

/// A cluster that is still starting for its first requests.
fn start_unready_server(requests: usize, directory: &TempDirectory) -> (Server, String) {
    let (cluster, asked) = (create_rke2_cluster(), AtomicUsize::new(0));
    let server = Server::bind_loopback([create_backend_with_override(&cluster, move |_| {
        (asked.fetch_add(1, SeqCst) < requests).then(|| build_response(503, "starting"))
    })]);
    let config = directory.write_config(&server.url(), &cluster.format_k10_token(), "");
    (server, config)
}

fn count_samples(server: &Server) -> usize {
    server
        .list_requests()
        .iter()
        .filter(|request| request.path == "/cacerts")
        .count()
}

#[test]
fn waiting_ends_after_two_consecutive_good_rounds() {
    let directory = TempDirectory::new();
    let (server, config) = start_unready_server(3, &directory);
    let (healthy, good) = (
        start_unready_server(0, &TempDirectory::new()).0,
        ["--probes", "10", "--wait", "5m"],
    );
    run_checks(SERVER_CHECKS, &[&["--config", &config], &good[..]].concat())
        .assert_findings("")
        .assert_output_contains("waiting for server.cacerts");
    run_checks(
        SERVER_CHECKS,
        &[&["--server", &healthy.url()], &good[..]].concat(),
    )
    .assert_findings("");
    assert_eq!(
        (count_samples(&server) / 10, count_samples(&healthy) / 10),
        (3, 1)
    );
}

#[test]
fn waiting_stops_at_a_fault_that_it_cannot_fix_and_at_its_deadline() {
    let (_, server) = start_healthy_rancher();
    run_checks(
        SERVER_CHECKS,
        &[
            "--command",
            &build_registration_command(&server.url(), "--ca-checksum 00"),
            "--wait",
            "1h",
        ],
    )
    .assert_findings("tls.checksum:wrong-checksum")
    .assert_output_contains("cannot fix");
    // One round: the burst, the request without SNI, and one or two with the handshake of Go.
    assert!((62..=63).contains(&count_samples(&server)));
    let directory = TempDirectory::new();
    run_checks(
        SERVER_CHECKS,
        &[
            "--config",
            &start_unready_server(usize::MAX, &directory).1,
            "--wait",
            "1s",
        ],
    )
    .assert_findings("server.cacerts:backend-starting")
    .assert_output_contains("still not ready");
}

#[test]
fn a_signal_prints_what_is_known() {
    let directory = TempDirectory::new();
    for (signal, bad_requests, option, first_line, status) in [
        (Signal::INT, usize::MAX, "--wait", "waiting for", 1),
        (Signal::TERM, 0, "--probe-for", "apiservers", 3),
    ] {
        let (_server, config) = start_unready_server(bad_requests, &directory);
        let verbosity = if status == 1 { "-v" } else { "-vv" };
        let mut child = build_json_command(
            SERVER_CHECKS,
            &["--config", &config, option, "1h", verbosity],
        )
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .find(|line| line.as_ref().unwrap().contains(first_line))
            .unwrap()
            .unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        let output = RunOutput::from(child.wait_with_output().unwrap());
        assert_eq!(
            (
                output.assert_output_contains("interrupted").status,
                output.get_check("join.config").status
            ),
            (Some(status), Status::Pass)
        );
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for arguments in [&["list"][..], &["completions", "bash"], &["--only", "join"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            RunOutput::run_command(build_command(arguments.iter().copied()).stdout(writer));
        assert_eq!((output.status, output.stderr.as_str()), (Some(0), ""));
    }
}

#[test]
fn the_output_file_is_whole_private_and_in_the_format() {
    let directory = TempDirectory::new();
    let path = directory.write("report.json", "old");
    run_checks(
        "join",
        &[
            "--command",
            &build_registration_command("https://rancher.test", ""),
            "--output",
            &path,
        ],
    )
    .assert_output_contains("PASS  join");
    assert!(compare::parse_report(&std::fs::read_to_string(&path).unwrap()).is_ok());
    assert_eq!(
        std::fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(
        run_checks("join", &["--output", &directory.path("absent/report.json")])
            .assert_output_contains("cannot write")
            .status,
        Some(2)
    );
    assert_eq!(std::fs::read_dir(directory.path("")).unwrap().count(), 1);
}
