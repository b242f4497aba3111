//! Exit status 0 requires proof. Every other answer is a failure, or is incomplete and says what would complete it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use prejoin::report::{Coverage, Reason, Verdict};

use crate::supervisor::{create_backend_with_override, create_rke2_cluster};
use crate::support::output::RunOutput;
use crate::support::server::{Server, build_response};
use crate::{SERVER_CHECKS, TempDirectory, build_command, run_checks};

fn build_agent_command(server: &Server, token: &str) -> String {
    format!("rke2 agent --server {} --token {token}", server.url())
}

#[test]
fn a_token_that_only_the_script_can_compute_is_incomplete() {
    let server = Server::bind_loopback([create_rke2_cluster().create_backend()]);
    let command = build_agent_command(&server, "$(vault read token)");
    let output = run_checks(SERVER_CHECKS, &["--command", &command]);
    assert_eq!(output.parse_report().verdict, Verdict::Incomplete);
    assert_eq!(
        output.get_check("server.token").reason,
        Some(Reason::Deferred)
    );

    let quiet = RunOutput::run_command(&mut build_command([
        "--command",
        &command,
        "--only",
        SERVER_CHECKS,
        "-q",
        "--wait",
        "1h",
    ]));
    assert_eq!(quiet.status, Some(3));
    quiet
        .assert_output_contains("Incomplete")
        .assert_output_contains("prejoin exec");
}

#[test]
fn input_with_no_join_is_incomplete() {
    let config = TempDirectory::new();
    for arguments in [
        ["--command", "echo hello"],
        ["--config", &config.write("config.yaml", "node-name: a\n")],
    ] {
        let report = run_checks(SERVER_CHECKS, &arguments).parse_report();
        assert_eq!(
            (report.verdict, report.open_questions.len()),
            (Verdict::Incomplete, 1),
            "{report:?}"
        );
    }
}

#[test]
fn a_server_with_no_token_is_a_narrower_question() {
    let server = Server::bind_loopback([create_rke2_cluster().create_backend()]);
    let report = run_checks(SERVER_CHECKS, &["--server", &server.url()]).parse_report();
    assert_eq!(
        (report.verdict, report.coverage),
        (Verdict::Pass, Coverage::Server)
    );
    assert!(!report.format_conclusion().contains("Ready to join"));
}

#[test]
fn wait_retries_an_incomplete_answer_whose_cause_is_transient() {
    let cluster = create_rke2_cluster();
    let start_server = || {
        let request_count = AtomicUsize::new(0);
        Server::bind_loopback([create_backend_with_override(&cluster, move |request| {
            let is_overloaded = !request.header("authorization").is_empty()
                && request_count.fetch_add(1, SeqCst) < 1;
            is_overloaded.then(|| build_response(500, "etcd leader changed"))
        })])
    };
    let run = |options: &[&str]| {
        let command = build_agent_command(&start_server(), &cluster.format_k10_token());
        run_checks(
            "server.token",
            &[&["--command", &command], options].concat(),
        )
    };
    assert_eq!(run(&[]).parse_report().verdict, Verdict::Incomplete);
    assert_eq!(
        run(&["--wait", "5m"])
            .assert_output_contains("waiting for a complete answer")
            .status,
        Some(0)
    );
}
