//! Snapshots of what people and programs read.

use prejoin::report;

use crate::supervisor::create_rke2_cluster;
use crate::support::output::{RunOutput, SCHEMA};
use crate::support::server::Server;
use crate::templates::create_image;
use crate::{TempDirectory, build_command};

fn assert_normalized_snapshot(text: &str, name: &str) {
    let filters = vec![
        // The excluded checks, so that adding a check changes no snapshot.
        (r#"(?s)    \{\n[^{}]*"reason": "excluded"[^{}]*\},?\n"#, ""),
        (
            r"(?s) *<testcase[^>]*>\s*<skipped message=.left out.*?</testcase>\n",
            "",
        ),
        (r"(?m)^.*left out by --only.*\n", ""),
        (r#"(tests|skipped|disabled)="\d+""#, r#"$1="N""#),
        (r"\d+ skipped", "N skipped"),
        (r"/[^\s'\x22]*\.tmp\w{6}", "/DIR"),
        (r"\d+\.\d+ s", "0.00 s"),
        (r", in \d+ s", ", in 0.00 s"),
        (r#"time="[\d.]+""#, r#"time="0""#),
        (
            r#""(generated_at|duration_seconds|arch|prejoin_version)": .*,"#,
            r#""$1": _,"#,
        ),
        (r"127\.0\.0\.1:\d+", "127.0.0.1:PORT"),
        (r"(?m)^\S+ ->", "node ->"),
        (
            r"certificate [0-9a-f]{4}\.\.[0-9a-f]{2}",
            "certificate 0000..00",
        ),
    ];
    insta::with_settings!({filters => filters, omit_expression => true}, { insta::assert_snapshot!(name, text) });
}

#[test]
fn a_report_in_each_format() {
    let directory = create_image();
    std::fs::remove_file(directory.path("usr/sbin/iptables")).unwrap();
    directory.write("etc/sysctl.conf", "net.ipv4.ip_forward = 0\n");
    for (name, options) in [
        ("text", &[][..]),
        ("quiet", &["-q"]),
        ("verbose", &["-v"]),
        ("json", &["--format", "json"]),
        ("junit", &["--format", "junit"]),
        ("markdown", &["--format", "markdown"]),
    ] {
        let root = directory.path("");
        assert_normalized_snapshot(
            &RunOutput::run_command(&mut build_command(
                [
                    &[
                        "template",
                        "--root",
                        &root,
                        "--only",
                        "host.kernel,host.iptables,host.name,template.identity",
                    ],
                    options,
                ]
                .concat(),
            ))
            .stdout,
            name,
        );
    }
}

#[test]
fn a_balancer_with_a_starting_backend_in_plain_ascii() {
    let (cluster, directory) = (create_rke2_cluster(), TempDirectory::new());
    let config = directory.write_config(
        &Server::bind_loopback([cluster.clone_as_starting().create_backend()]).url(),
        &cluster.format_k10_token(),
        "",
    );
    assert_normalized_snapshot(
        &RunOutput::run_command(
            build_command(["--config", &config, "--only", "join,server,tls,clock.skew"])
                .env("LANG", "C"),
        )
        .stdout,
        "starting",
    );
}

#[test]
fn the_last_line_claims_no_more_than_was_seen() {
    let alone = RunOutput::run_command(&mut build_command(["--only", "join,tls"]));
    assert!(
        !alone
            .assert_output_contains("No fault")
            .stdout
            .to_lowercase()
            .contains("ready to join"),
        "{}",
        alone.stdout
    );
    let quiet = RunOutput::run_command(&mut build_command(["--only", "join", "-q"]));
    assert_eq!(
        (quiet.status, quiet.get_combined_output().as_str()),
        (Some(0), "")
    );
    assert!(
        build_command(["--only", "join"])
            .env("CLICOLOR_FORCE", "1")
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    );
}

#[test]
fn a_report_of_format_version_1_still_opens_whole() {
    let stored =
        std::fs::read_to_string(crate::get_fixture_path("reports/version-1.json")).unwrap();
    let report: report::Report = serde_json::from_str(&stored).unwrap();
    let (reserialized, stored) = (
        serde_json::to_value(report).unwrap(),
        serde_json::from_str::<serde_json::Value>(&stored).unwrap(),
    );
    assert_contains(&reserialized, &stored);
    SCHEMA.validate(&stored).unwrap();
}

/// Every field of `expected` is in `actual`, which may have more.
#[track_caller]
fn assert_contains(actual: &serde_json::Value, expected: &serde_json::Value) {
    if let Some(fields) = expected.as_object() {
        for (name, value) in fields {
            assert_contains(&actual[name], value);
        }
    } else if let Some(items) = expected.as_array() {
        assert_eq!(actual.as_array().map(Vec::len), Some(items.len()));
        for (index, item) in items.iter().enumerate() {
            assert_contains(&actual[index], item);
        }
    } else {
        assert_eq!(actual, expected);
    }
}
