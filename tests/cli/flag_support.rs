//! Flags and keys that depend on the release. `--only join` contacts nothing.

use crate::support::fakes::TOKEN;
use crate::support::output::RunOutput;
use crate::{TempDirectory, run_checks};

const URL: &str = "https://cluster.test:6443";

fn check_k3s_config(role: &str, version: &str, extra_yaml: &str) -> RunOutput {
    let directory = TempDirectory::new();
    let path = directory.write_config(URL, TOKEN, extra_yaml);
    run_checks(
        "join",
        &[
            "--config",
            &path,
            "--distro",
            "k3s",
            "--role",
            role,
            "--kubernetes-version",
            version,
        ],
    )
}

#[test]
fn key_is_compared_with_the_patch_release() {
    for (role, version, extra_yaml, expected) in [
        ("agent", "v1.36.8", "apiserver-lb-policy: first", ""),
        (
            "agent",
            "v1.36.7",
            "apiserver-lb-policy: first",
            "join.config:refused-key",
        ),
        (
            "agent",
            "v1.36.8",
            "from-the-future: true",
            "join.config:refused-key",
        ),
        (
            "agent",
            "v1.36.99",
            "from-the-future: true",
            "~join.config:refused-key",
        ),
        (
            "agent",
            "v1.99.0",
            "node-lables: [a=b]",
            "join.config:refused-key",
        ),
        ("agent", "v1.37.4", "disable-apiserver-lb: true", ""),
        ("agent", "v1.37.4", "selinux:", "join.config:bad-value"),
        (
            "server",
            "v1.37.4",
            "disable-apiserver-lb: true",
            "~join.config:unknown-key",
        ),
        (
            "server",
            "v1.36.8",
            "write-kubeconfig-name: a",
            "~join.config:unknown-key",
        ),
    ] {
        check_k3s_config(role, version, extra_yaml).assert_findings(expected);
    }
}

#[test]
fn flag_of_a_later_patch_release_fails() {
    let command = format!("k3s server -s {URL} -t {TOKEN} --etcd-snapshot-restrictions all");
    for (version, expected) in [("v1.36.5", "join.command:unknown-flag"), ("v1.36.6", "")] {
        run_checks(
            "join",
            &["--command", &command, "--kubernetes-version", version],
        )
        .assert_findings(expected);
    }
}
