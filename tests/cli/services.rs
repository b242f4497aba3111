//! The settings and environment that systemd, sudo and the script give each stage of a join.

use prejoin::join::diagnostic::{DiagnosticKind, IgnoreCause};
use prejoin::join::script::ScriptText;
use prejoin::join::source::JoinSource;
use prejoin::join::{Input, Join, JoinKind, resolve};
use prejoin::model::tls::rancher::Stage;
use prejoin::rootfs::RootFs;
use prejoin::shell::is_unknown;
use prejoin::util::fact::{Fact, Unavailable, UndecidedCause};

use crate::TempDirectory;
use crate::support::fakes::build_registration_command;

const URL: &str = "https://rancher.test";
const UNIT: &str = "/etc/systemd/system/k3s-agent.service";

fn resolve_on_node(
    files: &[(&str, &str)],
    command: Option<&str>,
    environment: &[(&str, &str)],
) -> Join {
    let directory = TempDirectory::new();
    for (path, text) in files {
        directory.write(path, text);
    }
    resolve_in(&directory, command, environment)
}

fn resolve_in(
    directory: &TempDirectory,
    command: Option<&str>,
    environment: &[(&str, &str)],
) -> Join {
    let environment = environment
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    resolve(
        &Input {
            command: command.map(|text| {
                JoinSource::Script(ScriptText {
                    text: text.into(),
                    ..Default::default()
                })
            }),
            environment,
            ..Input::default()
        },
        &RootFs::image(directory.path("").into()),
        None,
    )
    .unwrap()
}

#[test]
fn arguments_override_files_which_override_the_environment() {
    let unit = (
        "/etc/systemd/system/k3s-agent.service.env",
        "K3S_URL='https://env:6443'\nK3S_TOKEN=t\nK3S_NODE_NAME=from-env\n",
    );
    let (main, drop_in) = (
        ("/etc/rancher/k3s/config.yaml", "server: https://main:6443"),
        (
            "/etc/rancher/k3s/config.yaml.d/1.YML",
            "server: https://drop-in:6443",
        ),
    );
    let host = |join: Join| join.server.unwrap().host_str().unwrap().to_owned();
    assert_eq!(host(resolve_on_node(&[unit], None, &[])), "env");
    assert_eq!(host(resolve_on_node(&[unit, main], None, &[])), "main");
    assert_eq!(
        host(resolve_on_node(&[unit, main, drop_in], None, &[])),
        "drop-in"
    );
    assert_eq!(
        host(resolve_on_node(
            &[unit, main, drop_in],
            Some("k3s agent -s https://flag:6443"),
            &[]
        )),
        "flag"
    );
    assert_eq!(
        resolve_on_node(&[unit, main], None, &[])
            .settings
            .get_text("node-name"),
        Some("from-env")
    );
}

#[test]
fn custom_unit_is_read_as_systemd_reads_it() {
    let unit = "EnvironmentFile=-/etc/%N.env\nExecStart=/bin/k3s agent --server https://${HOST}:6443 $MORE";
    let files = [
        ("/etc/systemd/system/k3s-agent.service", unit),
        (
            "/etc/k3s-agent.env",
            "HOST=own\nMORE=--token t --node-name n",
        ),
    ];
    let join = resolve_on_node(&files, None, &[]);
    assert_eq!(
        (
            join.diagnostics.as_slice(),
            join.settings.get_text("node-name")
        ),
        (&[][..], Some("n"))
    );
    assert_eq!(join.server.unwrap().as_str(), "https://own:6443/");

    let files = [
        (
            "/etc/rancher/rke2/config.yaml",
            "server: https://a:9345\ntls-san: [a]",
        ),
        (
            "/etc/systemd/system/rke2-server.service.d/token.conf",
            "Environment=RKE2_TOKEN=t",
        ),
    ];
    assert!(resolve_on_node(&files, None, &[]).token.is_ok());
}

#[test]
fn each_stage_has_its_own_environment() {
    let format_stage_proxies = |files: &[(&str, &str)], sudo: &str| {
        let join = resolve_on_node(
            files,
            Some(&build_registration_command(URL, "").replace("| sh", &format!("| {sudo} sh"))),
            &[("https_proxy", "shell")],
        );
        [Stage::FirstFetch, Stage::Script, Stage::Agent, Stage::Pod]
            .map(|stage| {
                join.get_env(stage)
                    .values()
                    .next()
                    .map_or("-", String::as_str)
                    .to_owned()
            })
            .join(" ")
    };
    assert_eq!(format_stage_proxies(&[], "sudo"), "shell - - -");
    assert_eq!(format_stage_proxies(&[], "sudo -E"), "shell shell shell -");
    assert_eq!(
        format_stage_proxies(&[], "sudo HTTPS_PROXY=given"),
        "shell given given given"
    );
    assert_eq!(
        format_stage_proxies(
            &[(
                "/etc/sudoers.d/proxy",
                "Defaults env_keep += \"https_proxy\""
            )],
            "sudo"
        ),
        "shell shell shell -"
    );
    assert_eq!(
        format_stage_proxies(
            &[("/etc/default/rancher-system-agent", "HTTPS_PROXY=unit")],
            "sudo"
        ),
        "shell - unit -"
    );
}

#[test]
fn settings_known_only_at_unit_start_are_deferred() {
    let (plain, env_file) = ("ExecStart=/bin/k3s agent", &format!("{UNIT}.env"));
    for (unit, script) in [
        (
            "ExecStart=/bin/sh -c 'exec /bin/k3s agent -s https://a:6443 -t t'",
            String::new(),
        ),
        ("ExecStart=/opt/start-k3s --verbose", String::new()),
        (
            "ExecStartPre=/opt/fetch-settings\nExecStart=/bin/k3s agent",
            String::new(),
        ),
        (
            "ExecStart=/bin/k3s agent --node-ip ${IP} --node-name %H --server ${URL} -t t",
            String::new(),
        ),
        (plain, format!("sed -i s/a/b/ {env_file}")),
        (plain, format!("cp agent.env {env_file}")),
        (plain, format!("sed -i s/a/b/ {UNIT}")),
    ] {
        let join = resolve_on_node(
            &[(UNIT, unit)],
            Some(&format!("{script}\nsystemctl start k3s-agent")),
            &[],
        );
        assert!(
            matches!(
                (&join.server, join.diagnostics.as_slice()),
                (Err(Unavailable::Undecided(UndecidedCause::Deferred, _)), [])
            ),
            "{unit} {script} {join:?}"
        );
        assert_eq!(
            (
                join.settings.get_text("node-name"),
                join.config_path.as_str()
            ),
            (None, "/etc/rancher/k3s/config.yaml")
        );
    }
    let standard_unit = "ExecStartPre=-/sbin/modprobe overlay\nExecStart=-/usr/bin/env A=b /bin/k3s-arm64 agent -s https://a:6443 -t t";
    let join = resolve_on_node(&[(UNIT, standard_unit)], None, &[]);
    assert_eq!(
        (join.server.unwrap().as_str(), join.unresolved_values),
        ("https://a:6443/", vec![])
    );
}

#[test]
fn unit_that_the_installer_replaces_is_ignored() {
    let old = "ExecStartPre=/bin/sleep 5\nEnvironment=K3S_TOKEN=old";
    let join = resolve_on_node(
        &[(UNIT, old)],
        Some("curl https://get.k3s.io | K3S_URL=https://a:6443 sh -s - agent"),
        &[],
    );
    assert_eq!(
        join.diagnostics[0].kind,
        DiagnosticKind::MissingSetting {
            key: "token",
            misspelled_key: None
        }
    );
}

#[test]
fn a_proxy_that_the_script_may_give_the_service_is_unknown() {
    const FILE: &str = "/etc/default/k3s-agent";
    for (files, script, unknown) in [
        (&[][..], format!("cp proxy.env {FILE}"), true),
        (
            &[],
            format!("[ -f x ] && echo HTTPS_PROXY=http://p >>{FILE}"),
            true,
        ),
        (
            &[(FILE, "HTTPS_PROXY=http://p")],
            format!("sed -i s/p/q/ {FILE}"),
            true,
        ),
        (
            &[(FILE, "K3S_TOKEN=p")],
            format!("sed -i s/p/q/ {FILE}"),
            false,
        ),
        (&[], format!("cp k3s-agent.service {UNIT}"), false),
        (&[], format!("cp limits.conf {UNIT}.d/"), false),
        (&[], format!("cp http-proxy.conf {UNIT}.d/"), true),
    ] {
        let join = resolve_on_node(
            files,
            Some(&format!("{script}\nsystemctl start k3s-agent")),
            &[],
        );
        assert_eq!(
            join.get_env(Stage::Agent)
                .get("HTTPS_PROXY")
                .is_some_and(|proxy| is_unknown(proxy)),
            unknown,
            "{script}"
        );
    }
}

fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn list_diagnostics(path: &str, bytes: &[u8]) -> Vec<DiagnosticKind> {
    let directory = TempDirectory::new();
    directory.write(path, bytes);
    let join = resolve_in(&directory, None, &[]);
    assert_eq!(join.server.unwrap().as_str(), "https://a:6443/");
    join.diagnostics
        .into_iter()
        .map(|diagnostic| diagnostic.kind)
        .collect()
}

#[test]
fn assignment_that_systemd_drops_is_reported() {
    const JOIN: &str = "K3S_URL=https://a:6443\nK3S_TOKEN=t\n";
    for (bytes, name, cause, is_required) in [
        (
            format!("\u{feff}{JOIN}").into_bytes(),
            "K3S_URL",
            IgnoreCause::ByteOrderMark,
            true,
        ),
        (
            format!("\u{feff}A=b\n{JOIN}").into_bytes(),
            "A",
            IgnoreCause::ByteOrderMark,
            false,
        ),
        (
            format!("export {JOIN}").into_bytes(),
            "K3S_URL",
            IgnoreCause::Export,
            true,
        ),
        (
            format!("export A=b\n{JOIN}").into_bytes(),
            "A",
            IgnoreCause::Export,
            false,
        ),
        (
            encode_utf16(&format!("\u{feff}{JOIN}")),
            "K3S_TOKEN",
            IgnoreCause::Utf16,
            true,
        ),
        (encode_utf16(JOIN), "K3S_TOKEN", IgnoreCause::Utf16, true),
        (
            [JOIN.as_bytes(), b"A=caf\xe9"].concat(),
            "K3S_TOKEN",
            IgnoreCause::InvalidUtf8,
            true,
        ),
    ] {
        let expected = DiagnosticKind::IgnoredAssignment {
            name: name.into(),
            cause,
            is_required,
        };
        assert_eq!(
            list_diagnostics("/etc/default/k3s-agent", &bytes),
            [expected]
        );
    }
    let with_comment = format!("\u{feff}# comment\n{JOIN}");
    assert_eq!(
        list_diagnostics("/etc/default/k3s-agent", with_comment.as_bytes()),
        []
    );
}

#[test]
fn unit_may_have_a_byte_order_mark_but_not_be_utf16() {
    let unit = "\u{feff}[Service]\nExecStart=/bin/k3s agent -s https://a:6443 -t t";
    assert_eq!(list_diagnostics(UNIT, unit.as_bytes()), []);
    assert_eq!(
        list_diagnostics(UNIT, &encode_utf16(unit)),
        [DiagnosticKind::Utf16Unit { is_required: true }]
    );
}

fn is_deferred<T>(fact: &Fact<T>) -> bool {
    matches!(
        fact,
        Err(Unavailable::Undecided(UndecidedCause::Deferred, _))
    )
}

#[test]
fn token_known_only_at_run_time_is_deferred() {
    for script in [
        "k3s agent -s https://a:6443 -t $(vault read token)",
        "k3s agent -s https://a:6443 $(vault read flags)",
        "k3s agent -s https://a:6443 --config $(mktemp)",
        "vault fetch --output /etc/token\nk3s agent -s https://a:6443 --token-file /etc/token",
        ". $(mktemp)\ncurl https://get.k3s.io | K3S_URL=https://a:6443 sh -",
        "curl https://a/system-agent-install.sh | sh -s - --worker --token $(vault read token)",
        "curl https://a/system-agent-install.sh | sh -s - $(vault read flags)",
    ] {
        let join = resolve_on_node(&[], Some(script), &[]);
        assert!(
            is_deferred(&join.token) && join.diagnostics.is_empty(),
            "{script} {join:?}"
        );
    }
}

#[test]
fn server_known_only_at_run_time_is_deferred() {
    for script in [
        "k3s server -t t $(vault read flags)",
        "k3s server --config $(mktemp)",
        "curl $(vault read url)/system-agent-install.sh | sh -s - --worker --token t",
        "sh system-agent-install.sh $(vault read flags)",
    ] {
        let join = resolve_on_node(&[], Some(script), &[]);
        assert!(
            is_deferred(&join.server) && join.kind != JoinKind::None,
            "{script} {join:?}"
        );
    }
}

#[test]
fn server_with_the_token_of_an_existing_cluster_is_not_taken_for_a_first_server() {
    let command = format!("k3s server -t K10{}::server:t", "0".repeat(64));
    let join = resolve_on_node(&[], Some(&command), &[]);
    assert!(join.server.is_err_and(|reason| reason.is_undecided()));
    let join = resolve_on_node(&[], Some(&format!("{command} --cluster-init")), &[]);
    assert_eq!(join.kind, JoinKind::None);
}

#[test]
fn password_in_the_download_url_never_becomes_a_host() {
    let script = "curl https://user:12/34@a/system-agent-install.sh | sh -s - --worker --token t";
    let join = resolve_on_node(&[], Some(script), &[]);
    assert!(join.fetch.is_none() && join.server.is_err(), "{join:?}");
}
