//! config.yaml, through the binary. `--only join` contacts nothing.

use crate::support::fakes::TOKEN;
use crate::support::output::RunOutput;
use crate::{TempDirectory, encode_variants, get_fixture_path, run_checks};

const URL: &str = "https://cluster.test:9345";

fn check_config(path: &str) -> RunOutput {
    run_checks(
        "join",
        &["--config", path, "--role", "agent", "--distro", "rke2"],
    )
}

#[test]
fn config_is_read_in_every_encoding() {
    let directory = TempDirectory::new();
    for bytes in
        encode_variants(&std::fs::read_to_string(get_fixture_path("configs/agent.yaml")).unwrap())
    {
        let report = check_config(&directory.write("config.yaml", bytes))
            .assert_passed("join.config")
            .parse_report();
        assert_eq!(
            (report.node.name.as_str(), report.join.server.as_deref()),
            ("worker-1", Some("https://cluster.example.test:9345"))
        );
    }
}

#[test]
fn errors_are_reported_and_the_server_is_still_resolved() {
    let directory = TempDirectory::new();
    let token_file_with_bom = format!(
        "token-file: {}",
        directory.write("token", "\u{feff}token-1\n")
    );
    for (extra_yaml, expected, expected_text) in [
        (
            "node-lables: [a=b]",
            "~join.config:unknown-key",
            "config.yaml:3",
        ),
        (
            "Node_Name: a",
            "~join.config:unknown-key",
            "did you mean node-name",
        ),
        ("tls-san: [a]", "~join.config:unknown-key", "servers only"),
        (
            "node-name: a\nnode-name: b",
            "~join.config:repeated-key",
            "config.yaml:4",
        ),
        (
            "node-name: 0123",
            "~join.config:unquoted-value",
            "node-name",
        ),
        ("node-name: “a”", "join.config:typography", "curly"),
        (
            "node-ip: 192.0.2.300",
            "join.config:bad-value",
            "IP address",
        ),
        (
            "node-ip: 192.0.2.3, 2001:db8::3",
            "join.config:bad-value",
            "no space",
        ),
        ("node-external-ip:", "join.config:bad-value", "is empty"),
        (
            "node-external-ip: 192.0.2.3\ncloud-provider-name: external",
            "join.config:conflict",
            "cloud provider",
        ),
        (
            "cloud-provider-config: /etc/cloud.conf",
            "join.config:conflict",
            "needs cloud-provider-name",
        ),
        (
            "selinux: enforcing",
            "join.config:bad-value",
            "true or false",
        ),
        (
            "node-label:\n  tier: edge",
            "join.config:bad-value",
            "not a map",
        ),
        ("node-label: [a b]", "join.config:bad-label", "a b"),
        (
            "node-label:\n\t- a=b",
            "join.config:broken-yaml",
            "line 4 is indented with a tab",
        ),
        (
            "node-name:\u{a0}a\nselinux: true",
            "join.config:broken-yaml",
            "line 3 has a non-breaking space",
        ),
        (
            "```",
            "join.config:broken-yaml",
            "line 3 is a Markdown fence",
        ),
        (
            "token-file: /nonexistent/token",
            "join.config:token-file",
            "four minutes",
        ),
        (
            &token_file_with_bom,
            "join.config:token-file-bom",
            "byte order mark",
        ),
    ] {
        assert_eq!(
            check_config(&directory.write_config(URL, TOKEN, extra_yaml))
                .assert_findings(expected)
                .assert_output_contains(expected_text)
                .parse_report()
                .join
                .server
                .as_deref(),
            Some(URL)
        );
    }
    check_config(&directory.write_config("cluster.test", TOKEN, ""))
        .assert_findings("join.config:bad-url")
        .assert_output_contains(URL);
    check_config(&directory.write_config(URL, &format!("K10abc::server:{TOKEN}"), ""))
        .assert_findings("join.config:bad-token");
    check_config(&directory.write("config.yaml", format!("sever: {URL}\ntoken: t")))
        .assert_findings("join.config:missing-setting")
        .assert_output_contains("sever")
        .assert_output_contains(URL);
    check_config(&directory.write(
        "config.yaml",
        b"server: https://a:9345\ntoken: t # caf\xe9\n",
    ))
    .assert_findings("join.config:broken-yaml")
    .assert_output_contains("UTF-8");
}

#[test]
fn severity_depends_on_the_distribution_and_role() {
    let directory = TempDirectory::new();
    for (distro, role, extra_yaml, expected) in [
        (
            "k3s",
            "agent",
            "write-kubeconfig-mode: 644",
            "join.config:refused-key",
        ),
        (
            "k3s",
            "agent",
            "node-lables: [a=b]",
            "join.config:refused-key",
        ),
        (
            "k3s",
            "agent",
            "from-the-future: true",
            "~join.config:refused-key",
        ),
        (
            "k3s",
            "server",
            "node-lables: [a=b]",
            "~join.config:unknown-key",
        ),
        (
            "k3s",
            "server",
            "cluster-reset: true",
            "join.config:conflict",
        ),
        ("rke2", "server", "cni: [multus, cilium]", ""),
        ("rke2", "server", "cni: multus,none", ""),
        (
            "rke2",
            "server",
            "cni: [cilium, multus]",
            "join.config:bad-value",
        ),
        ("rke2", "server", "cni: Cilium", "join.config:bad-value"),
    ] {
        run_checks(
            "join",
            &[
                "--config",
                &directory.write_config(URL, TOKEN, extra_yaml),
                "--role",
                role,
                "--distro",
                distro,
            ],
        )
        .assert_findings(expected);
    }
}

#[test]
fn a_first_server_joins_nothing() {
    let output = run_checks(
        "join",
        &[
            "--config",
            &TempDirectory::new().write("config.yaml", "token: t\ntls-san: [a]\n"),
        ],
    );
    let join = output.assert_findings("").parse_report().join;
    assert_eq!(
        (join.kind.as_ref(), join.role.as_str(), join.server),
        ("none", "server", None)
    );
}

#[test]
fn an_unreadable_file_of_the_join_leaves_the_run_incomplete() {
    let directory = TempDirectory::new();
    directory.write("token/inside", "");
    let output = check_config(&directory.write_config(
        URL,
        TOKEN,
        &format!("token-file: {}", directory.path("token")),
    ));
    assert_eq!(
        output
            .assert_findings("")
            .assert_output_contains("not a regular file")
            .status,
        Some(3)
    );
}

#[test]
fn url_that_go_rejects_fails_and_names_the_cause() {
    let directory = TempDirectory::new();
    for (url, cause) in [
        ("https://clus\u{200b}ter.test:9345", "U+200B"),
        ("https://cluster.test:9345\\", "backslash"),
        ("https://127.1:9345", "IPv4"),
        ("https://%63luster.test:9345", "% escape"),
        ("https:/cluster.test:9345", "two slashes"),
        ("https://user:12/34@cluster.test:9345", "percent-encoded"),
    ] {
        let output = check_config(&directory.write_config(url, TOKEN, ""));
        let report = output
            .assert_findings("join.config:bad-url")
            .assert_output_contains(cause)
            .parse_report();
        assert_eq!(report.join.server, None, "{url}");
    }
}

#[test]
fn misplaced_secret_is_never_printed() {
    const SECRET: &str = "Zq8Lm3Xv9Tp";
    let directory = TempDirectory::new();
    for line in [
        "token-file: SECRET",
        "token-file: /etc/SECRET",
        "server: SECRET",
        "server: https://bob:a/SECRET@cluster.test",
        "server: https://bob:SECRET",
        "node-ip: https://bob:SECRET@cluster.test",
        "node-label: [SECRET!]",
        "node-taint: [a=SECRET]",
        "SECRET: true",
        "SECRET: !!int a",
    ] {
        let path = directory.write_config(URL, TOKEN, &line.replace("SECRET", SECRET));
        let output = check_config(&path).get_combined_output().to_lowercase();
        assert!(
            output.contains("config.yaml:") && !output.contains(&SECRET.to_lowercase()),
            "{output}"
        );
    }
}
