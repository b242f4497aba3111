use prejoin::finding::Applicability;
use prejoin::report::Status;

use crate::support::output::RunOutput;
use crate::support::server::{Server, build_response, create_backend};
use crate::{TempDirectory, build_command, build_json_command, encode_variants, templates};

fn build_site_check(conditions: &str) -> String {
    format!(
        "id: site.test\npurpose: Is it so?\nrequire:\n  - {conditions}\nfix:\n  description: Make it so.\n"
    )
}

fn run_site_check(content: impl AsRef<[u8]>) -> RunOutput {
    let directory = TempDirectory::new();
    directory.write("check.yaml", content);
    RunOutput::run_command(
        build_json_command("site", &["--checks-dir", &directory.path("")])
            .env("PREJOIN_API_TOKEN", "leak-me-1"),
    )
}

#[test]
fn each_condition_passes_and_fails() {
    let (directory, executable) = (TempDirectory::new(), env!("CARGO_BIN_EXE_prejoin"));
    let file = directory.write("ntp.conf", "# ours\r\nserver ntp1\r\n");
    let server = Server::bind_loopback([create_backend(&[], |request| {
        build_response(if request.path == "/ready" { 200 } else { 404 }, "Ready")
    })])
    .address;
    for (code, met, unmet) in [
        (
            "binary",
            executable.to_owned(),
            "no-such-program".to_owned(),
        ),
        (
            "file",
            format!("{{path: {file}}}"),
            format!("{{path: {file}, absent: true}}"),
        ),
        (
            "file",
            format!("{{path: {file}, contains: ours, matches: '^server ntp\\d$'}}"),
            format!("{{path: {file}, matches: '^ours'}}"),
        ),
        (
            "sysctl",
            "{name: kernel.ostype, equals: Linux}".into(),
            "{name: kernel.pid_max, at_most: 1}".into(),
        ),
        (
            "service",
            "{name: no-such-unit, state: disabled}".into(),
            "{name: no-such-unit}".into(),
        ),
        ("free_port", "1".into(), server.port().to_string()),
        ("tcp", server.to_string(), "127.0.0.1:1".into()),
        (
            "http",
            format!("{{url: 'http://{server}/ready', contains: Ready}}"),
            format!("{{url: 'http://{server}/other'}}"),
        ),
        (
            "command",
            format!("{{run: [{executable}, --version]}}"),
            format!("{{run: [{executable}, --nonsense]}}"),
        ),
    ] {
        run_site_check(build_site_check(&format!("{code}: {met}"))).assert_passed("site.test");
        run_site_check(build_site_check(&format!("{code}: {unmet}")))
            .assert_findings(&format!("site.test:{code}"))
            .assert_output_contains("Make it so.");
    }
}

#[test]
fn a_check_loads_in_any_encoding_and_can_be_restricted() {
    let failing = build_site_check("binary: no-such-program");
    for bytes in encode_variants(&failing) {
        run_site_check(bytes).assert_findings("site.test:binary");
    }
    run_site_check(format!("{failing}severity: warn\n")).assert_findings("~site.test:binary");
    for restriction in ["role: [server]", "join: [system-agent]", "os: [no-such-os]"] {
        assert_eq!(
            run_site_check(format!("{failing}when: {{{restriction}}}\n"))
                .get_check("site.test")
                .status,
            Status::Skip
        );
    }
}

#[test]
fn an_unobservable_condition_is_not_a_failure() {
    let server = Server::bind_loopback([create_backend(&[], |_| {
        build_response(200, format!("{}Ready", " ".repeat(300_000)))
    })])
    .address;
    let output = run_site_check(build_site_check(&format!(
        "http: {{url: 'http://{server}/', contains: Ready}}"
    )));
    assert_eq!(output.get_check("site.test").status, Status::Unknown);
    let directory = TempDirectory::new();
    directory.write("check.yaml", build_site_check("file: {path: /sys/fs/bpf}"));
    let output = templates::check(
        &templates::create_image(),
        &["--checks-dir", &directory.path("")],
    );
    assert_eq!(output.get_check("site.test").status, Status::Skip);
}

#[test]
fn a_load_error_names_the_file_line_and_key() {
    for (text, expected) in [
        (
            build_site_check("binray: x"),
            "check.yaml:4: require[0]: unknown name `binray`",
        ),
        (
            build_site_check("file:\n      path: /a\n      matches: '('"),
            "check.yaml:6: require[0].file.matches: expected a valid regular expression",
        ),
        (
            build_site_check("command: {run: ls -l}"),
            "check.yaml:4: require[0].command.run",
        ),
        (
            build_site_check("free_port: 70000"),
            "check.yaml:4: require[0].free_port",
        ),
        (
            build_site_check("binary: x") + "sevrity: warn\n",
            "check.yaml:7: unknown field `sevrity`",
        ),
        (
            build_site_check("binary: x").replace("site.test", "tls.mode"),
            "check.yaml:1: id: tls.mode is already the id of a built-in check",
        ),
        (
            "id: site.test\npurpose: x\nrequire: []\n".into(),
            "check.yaml:3: require: expected a list of at least one condition",
        ),
    ] {
        run_site_check(text).assert_usage_error(expected);
    }
}

#[test]
fn the_examples_match_the_schema_and_show_in_list_and_explain() {
    let schema = jsonschema::validator_for(
        &serde_json::from_str(include_str!("../../docs/schema/site-check.json")).unwrap(),
    )
    .unwrap();
    let directory = TempDirectory::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/checks/examples"))
        .unwrap()
        .flatten()
    {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        schema
            .validate(&serde_yaml::from_str(&text).unwrap())
            .unwrap();
        directory.write(&entry.file_name().to_string_lossy(), text);
    }
    assert!(!schema.is_valid(&serde_yaml::from_str(&build_site_check("binray: x")).unwrap()));
    RunOutput::run_command(&mut build_command([
        "list",
        "--checks-dir",
        &directory.path(""),
    ]))
    .assert_output_contains("site.longhorn")
    .assert_output_contains("tls.mode");
    RunOutput::run_command(&mut build_command([
        "explain",
        "site.longhorn",
        "--checks-dir",
        &directory.path(""),
    ]))
    .assert_output_contains("module: iscsi_tcp");
}

#[test]
fn nothing_is_run_for_an_image() {
    let (image, checks) = (templates::create_image(), TempDirectory::new());
    checks.write(
        "check.yaml",
        build_site_check(&format!(
            "command: {{run: [{}]}}\n  - module: iscsi_tcp",
            image.path("usr/bin/curl")
        )),
    );
    templates::check(&image, &["--checks-dir", &checks.path("")])
        .assert_findings("site.test:module");
}

#[test]
fn a_command_is_evaluated_when_it_exits_and_its_fix_keeps_its_lines() {
    run_site_check(build_site_check(
        "command: {run: [sh, -c, 'sleep 600 & exit 0'], timeout: 5m}",
    ))
    .assert_passed("site.test");
    let printed = r#"[{"message": "No", "fixes": [{"description": "Do", "command": "one\ntwo"}]}]"#;
    let output = run_site_check(build_site_check(&format!(
        "command: {{run: [printf, '%s', '{printed}'], findings: true}}"
    )));
    assert_eq!(
        output.get_finding("site.test", "command").fixes[0]
            .command
            .as_deref(),
        Some("one\ntwo")
    );
}

#[test]
fn a_fix_is_manual_unless_it_declares_its_applicability_and_has_a_command() {
    for (keys, expected) in [
        ("  command: touch /a", Applicability::Manual),
        (
            "  command: touch /a\n  applicability: safe",
            Applicability::Safe,
        ),
        (
            "  command: rm /a\n  applicability: unsafe",
            Applicability::Unsafe,
        ),
        ("  applicability: safe", Applicability::Manual),
    ] {
        let output = run_site_check(build_site_check("binary: no-such-program") + keys);
        let finding = output.get_finding("site.test", "binary");
        assert_eq!(finding.fixes[0].applicability, expected, "{keys}");
    }
}
