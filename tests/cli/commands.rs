//! How a join is written. `--only join` contacts nothing.

use crate::support::fakes::{TOKEN, build_registration_command};
use crate::support::output::RunOutput;
use crate::{TempDirectory, build_command, encode_variants, get_fixture_path, run_checks};

/// A direct join with no port is probed even under `--only join`, so this is loopback.
const URL: &str = "https://127.0.0.1";

fn check_command(command: &str) -> RunOutput {
    run_checks("join", &["--command", command])
}

fn describe_join(output: &RunOutput) -> String {
    let join = output.parse_report().join;
    format!(
        "{} {} {} {}",
        join.kind,
        join.distro,
        join.role,
        join.server.unwrap_or_default()
    )
}

#[test]
fn encoding_fails_only_a_script_with_a_shebang() {
    let directory = TempDirectory::new();
    for (name, expected) in [
        (
            "rancher",
            "system-agent rke2 server https://rancher.example.test",
        ),
        (
            "docker",
            "docker-agent rke2 agent https://rancher.example.test",
        ),
        ("import", "import rke2 agent https://rancher.example.test"),
        ("k3s", "direct k3s agent https://cluster.example.test:6443"),
        (
            "rke2",
            "direct rke2 server https://cluster.example.test:9345",
        ),
    ] {
        let path = get_fixture_path(&format!("commands/{name}.sh"));
        let text = std::fs::read_to_string(path).unwrap();
        for bytes in encode_variants(&text) {
            let is_runnable = !text.starts_with("#!") || bytes == text.as_bytes();
            let findings = if is_runnable {
                ""
            } else {
                "join.command:script-encoding"
            };
            let output = run_checks(
                "join",
                &["--command-file", &directory.write("join.sh", bytes)],
            );
            assert_eq!(describe_join(output.assert_findings(findings)), expected);
        }
    }
}

#[test]
fn k3s_takes_its_role_as_the_installer_does() {
    for (command, role) in [
        (
            "curl -sfL https://get.k3s.io | K3S_URL=$U K3S_TOKEN=t sh -",
            "agent",
        ),
        (
            "curl -sfL https://get.k3s.io | K3S_URL=$U K3S_TOKEN=t sh -s - server",
            "server",
        ),
        (
            "curl -sfL https://get.k3s.io | sh -s - --server $U --token t",
            "server",
        ),
        (
            "curl -sfL https://get.k3s.io | INSTALL_K3S_EXEC=\"agent -s $U\" bash -s -- --token=t",
            "agent",
        ),
        (
            "wget -qO- https://rancher-mirror.rancher.cn/k3s/k3s-install.sh | sudo INSTALL_K3S_MIRROR=cn K3S_URL=$U K3S_TOKEN=t sh -",
            "agent",
        ),
        (
            "export K3S_URL=$U K3S_TOKEN=t\ncurl -sfL https://get.k3s.io -o get.sh && sudo -E sh get.sh",
            "agent",
        ),
        (
            "INSTALL_K3S_SKIP_DOWNLOAD=true K3S_URL=$U K3S_TOKEN=t ./install.sh",
            "agent",
        ),
        (
            "sudo sh -c \"curl -sfL https://get.k3s.io | K3S_URL=$U K3S_TOKEN=t sh -\"",
            "agent",
        ),
        (
            "K3S_URL=$U K3S_TOKEN=t bash <(curl -sfL https://get.k3s.io)",
            "agent",
        ),
        (
            "set -a\nK3S_URL=$U\nK3S_TOKEN=t\ncurl -sfL https://get.k3s.io | sh -",
            "agent",
        ),
        (
            "curl -sfL https://get.k3s.io | K3S_URL=$U K3S_TOKEN=t sh - 2>&1 | tee install.log",
            "agent",
        ),
        (
            "sudo /usr/local/bin/k3s agent --server $U --token t",
            "agent",
        ),
        (
            "MORE=\ncurl -sfL https://get.k3s.io | K3S_URL=$U K3S_TOKEN=t sh -s - \"$MORE\"",
            "agent",
        ),
        (
            "curl -sfL https://get.k3s.io | INSTALL_K3S_EXEC=\"agent -s '$U' -t 't' --node-label 'a=b'\" sh -",
            "agent",
        ),
        (
            "curl -sfL https://get.k3s.io | INSTALL_K3S_EXEC=\"agent -s $U\n  --token t\" sh -",
            "agent",
        ),
        (
            "cat >/etc/rancher/k3s/config.yaml <<E\nnode-label: # pool\n  - a=b\nE\nk3s agent -s $U -t t",
            "agent",
        ),
        (
            "F=/etc/rancher/k3s/config.yaml\necho 'node-ip: IP' >$F\nsed -i \"s/IP/$(ip)/\" $F\nk3s agent -s $U -t t",
            "agent",
        ),
    ] {
        assert_eq!(
            describe_join(
                check_command(&format!("U=https://k.test:6443\n{command}")).assert_findings("")
            ),
            format!("direct k3s {role} https://k.test:6443"),
            "{command}"
        );
    }
}

#[test]
fn prompts_and_code_fences_are_ignored() {
    let command = build_registration_command(URL, "");
    for pasted in [
        format!("$ {command}"),
        format!("# {command}"),
        format!("[root@node ~]# {command}"),
        format!("me@node:~$ {command}"),
        format!("node:/etc # {command}"),
        format!("[node ~]$ {command}"),
        format!("[/root]# {command}"),
        format!("node:tmp$ {command}"),
        format!("```sh\n{command}\n```"),
        format!("echo \"it’s time\" # “now”\n{command}"),
    ] {
        assert_eq!(
            describe_join(check_command(&pasted).assert_findings("")),
            format!("system-agent rke2 agent {URL}"),
            "{pasted}"
        );
    }
}

#[test]
fn input_error_is_reported_and_the_intended_join_is_checked() {
    let replace_text = |from: &str, to: &str| build_registration_command(URL, "").replace(from, to);
    for (command, expected) in [
        (
            replace_text("'cattle.io/os=linux'", "‘cattle.io/os=linux’"),
            "join.command:typography",
        ),
        (
            replace_text(" --worker", " –worker"),
            "join.command:typography",
        ),
        (
            replace_text(" --worker", " \\ \n --worker"),
            "join.command:typography",
        ),
        (replace_text("linux'", "linux"), "join.command:shell-syntax"),
        (replace_text("--worker", ""), "join.command:no-role"),
        (
            replace_text("--worker", "--wroker"),
            "join.command:unknown-flag",
        ),
        (
            replace_text("--token ", "--token="),
            "join.command:unknown-flag",
        ),
        (
            replace_text("--token ", ""),
            "join.command:unknown-flag join.command:missing-setting",
        ),
        (replace_text(TOKEN, "<token>"), "join.command:placeholder"),
        (
            replace_text(TOKEN, "$UNSET"),
            "~join.command:unset-variable",
        ),
        (
            replace_text("--server https://", "--server "),
            "join.command:bad-url",
        ),
        (
            replace_text("cattle.io/os", "node-role.kubernetes.io/worker"),
            "join.command:reserved-label",
        ),
        (
            replace_text("--worker", "--worker --taint a=b:Never"),
            "join.command:bad-taint",
        ),
        (
            replace_text("--worker", "--worker --taint a:NoSchedule"),
            "~join.command:bad-taint",
        ),
        (
            format!("K3S_URL={URL} K3S_TOKEN=t curl -sfL https://get.k3s.io | sh -"),
            "join.command:lost-variable",
        ),
        (
            format!("curl -sfL https://get.k3s.io | K3S_URL={URL} K3S_TOKEN=t sudo sh -"),
            "join.command:lost-variable",
        ),
        (
            format!("K3S_URL={URL}\ncurl -sfL https://get.k3s.io | K3S_TOKEN=t sh -"),
            "join.command:lost-variable",
        ),
        (
            format!("curl -sfL https://get.rke2.io | RKE2_URL={URL} RKE2_TOKEN=t sh -"),
            "join.command:unsaved-variable",
        ),
        (
            replace_text("sh -s - ", "sh -s "),
            "join.command:shell-arguments",
        ),
        (
            format!("curl -sfL https://get.k3s.io | K3S_URL={URL} sh -"),
            "join.command:no-token-variable",
        ),
        (
            format!("k3s agent --server {URL} --token t --tls-san x"),
            "join.command:unknown-flag",
        ),
        (
            format!("k3s server --server {URL} --token t --no-deploy traefik"),
            "join.command:unknown-flag",
        ),
        (
            format!("k3s server --server {URL} --token t --cni=cilium"),
            "join.command:unknown-flag",
        ),
        (
            format!("k3s server --server {URL} --token t --from-the-future"),
            "~join.command:unknown-flag",
        ),
        (
            format!("INSTALL_K3S_VERSION=v1.33.5+k3s1 k3s server -s {URL} -t t --from-the-future"),
            "join.command:unknown-flag",
        ),
        (
            format!("INSTALL_K3S_VERSION=v1.33.5+k3s1 k3s agent -s {URL} -t t --node-taint a=b"),
            "join.command:bad-taint",
        ),
        (
            format!("k3s agent -s {URL} -t t --kubelet-arg node-labels=a=b,kubernetes.io/role=x"),
            "join.command:reserved-label",
        ),
        (
            format!("curl -sfL https://get.k3s.io | K3S_URL={URL} K3S_TOKEN=t sh -s - worker"),
            "join.command:other-role",
        ),
    ] {
        assert_eq!(
            check_command(&command)
                .assert_findings(expected)
                .parse_report()
                .join
                .server
                .as_deref(),
            Some(URL),
            "{command}"
        );
    }
}

#[test]
fn child_scripts_share_the_work_limit() {
    let inner = format!("sh -c 'A=x;{}'\n", "A=$A$A;".repeat(21));
    check_command(&format!(
        "{}{}",
        inner.repeat(300),
        build_registration_command(URL, "")
    ))
    .assert_usage_error("expands too far");
}

#[test]
fn a_script_that_the_parser_would_never_finish_is_refused() {
    check_command(&format!(
        "{}(\n{}",
        "case a in a) ".repeat(60),
        build_registration_command(URL, "")
    ))
    .assert_usage_error("too deeply nested");
}

#[test]
fn a_long_plain_script_is_read() {
    let steps = "echo ${HOME} $(date)\n".repeat(3000);
    assert_eq!(
        check_command(&(steps + &build_registration_command(URL, "")))
            .assert_findings("")
            .parse_report()
            .join
            .server
            .as_deref(),
        Some(URL)
    );
}

#[test]
fn the_flags_supply_what_an_import_computes() {
    let command = "kubectl apply -f https://$(cat host)/v3/import/$(cat token)_c-1.yaml";
    let output = run_checks(
        "join",
        &["--command", command, "--server", URL, "--token", TOKEN],
    );
    assert_eq!(
        describe_join(output.assert_findings("").assert_passed("join.command")),
        format!("import rke2 agent {URL}")
    );
}

#[test]
fn input_that_is_not_linux_shell_is_a_usage_error() {
    check_command("  \n").assert_usage_error("empty");
    // The shell parser panics on this.
    check_command("$(:(<<EO)\nEO").assert_usage_error("not shell that prejoin can parse");
    check_command("curl.exe -fL https://rancher.test/wins-agent-install.ps1 -o install.ps1")
        .assert_usage_error("Windows RKE2");
    check_command(r#"PowerShell -NoLogo -NonInteractive -Command "& {docker run -v c:\:c:\host x bootstrap | iex}""#)
        .assert_usage_error("Windows RKE1");
    RunOutput::run_command(&mut build_command(["--command-file", "-"]))
        .assert_usage_error("standard input is empty");
}

#[test]
fn a_command_for_another_role_or_cluster_than_was_meant_is_named() {
    run_checks(
        "join",
        &[
            "--command",
            &format!("k3s server --server {URL} --token t"),
            "--role",
            "agent",
        ],
    )
    .assert_findings("join.command:other-role");
    let (directory, token) = (
        TempDirectory::new(),
        format!("token: K10{}::server:t", "0".repeat(64)),
    );
    run_checks(
        "join",
        &[
            "--config",
            &directory.write("config.yaml", token),
            "--role",
            "server",
        ],
    )
    .assert_findings("~join.config:founds-cluster");
}
