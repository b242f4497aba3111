mod differential;

use super::ScriptText;
use super::recognize::{Script, ScriptError, read_script};
use crate::join::Role;
use crate::join::diagnostic::{DiagnosticKind, ScriptEncoding};
use crate::model::linux::env_file::Env;
use crate::rootfs::RootFs;
use crate::shell::UNKNOWN;

const CONFIG: &str = "/etc/rancher/rke2/config.yaml";
const INSTALL_K3S: &str = "curl -sfL https://get.k3s.io |";
const INSTALL_RKE2: &str = "curl -sfL https://get.rke2.io | sh -";

/// Reads `text` on a node that has only `/vagrant/token`.
fn try_read_text(text: &str, role: Option<Role>) -> Result<Script, ScriptError> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("vagrant")).unwrap();
    std::fs::write(directory.path().join("vagrant/token"), "from-disk\n").unwrap();
    let source = ScriptText::from_file(String::new(), text.as_bytes());
    read_script(
        &source,
        &Env::new(),
        role,
        &RootFs::image(directory.path().into()),
    )
}

fn read_text(text: &str) -> Script {
    try_read_text(text, None).unwrap_or_else(|error| panic!("{error}:\n{text}"))
}

fn get_variable(script: &Script, name: &str) -> String {
    script.command.env[name].replace(UNKNOWN, "?")
}

fn get_config(script: &Script) -> String {
    script.effects.files[CONFIG].replace(UNKNOWN, "?")
}

fn list_executables(script: &Script) -> Vec<&str> {
    script
        .effects
        .steps
        .iter()
        .map(|step| step.program.as_str())
        .collect()
}

#[test]
fn token_file_is_read_exactly_or_is_unknown() {
    for (steps, value, expected) in [
        ("", "$(cat /vagrant/token)", "from-disk"),
        ("", "`sudo cat /vagrant/token`", "from-disk"),
        ("cd /vagrant", "$(<token)", "from-disk"),
        ("echo new >/vagrant/token", "$(cat /vagrant/token)", "new"),
        ("cp /vagrant/token /t", "$(cat /t)", "from-disk"),
        ("echo T=sourced >/env; . /env", "$T", "sourced"),
        ("", "$(cat /absent)", "?"),
        ("", "$(cat /vagrant/token | rev)", "?"),
        ("rm -r /vagrant", "$(cat /vagrant/token)", "?"),
        (
            "x && echo new >/vagrant/token",
            "$(cat /vagrant/token)",
            "?",
        ),
        ("fetch --to=/vagrant/token", "$(cat /vagrant/token)", "?"),
    ] {
        let script = read_text(&format!("{steps}\n{INSTALL_K3S} K3S_TOKEN={value} sh -"));
        assert_eq!(
            get_variable(&script, "K3S_TOKEN"),
            expected,
            "{steps} {value}"
        );
    }
}

#[test]
fn written_configuration_is_exact() {
    for steps in [
        "printf '%s: %s\\n' token t >$F",
        "cd /etc/rancher/k3s/../rke2; cat >./config.yaml <<<'token: t'",
        "write() { sudo tee \"$1\" >/dev/null; }; echo 'token: t' | write $F",
        "sudo bash <<EOF\necho 'token: t' >$F\nEOF",
        "echo old >$F; rm -f $F; for key in token; do echo $key: t; done >>$F",
        "echo \"echo 'token: t' >\\$1\" >/tmp/w.sh; sh /tmp/w.sh $F",
    ] {
        let script = read_text(&format!("F={CONFIG}\n{steps}\nsystemctl start rke2-agent"));
        assert_eq!(get_config(&script), "token: t\n", "{steps}");
    }
}

#[test]
fn steps_are_the_commands_that_can_run_before_the_join() {
    let script = read_text(&format!(
        "a | sudo b; if c; then d; fi; false && e; {INSTALL_RKE2}
        systemctl enable rke2-agent; f; systemctl start rke2-agent; g"
    ));
    let expected = ["a", "b", "c", "d", "curl", "sh", "systemctl", "f"];
    assert_eq!(list_executables(&script), expected);

    let script = read_text(&format!("if a; then b; else {INSTALL_K3S} sh -; fi; c"));
    assert_eq!(list_executables(&script), ["a"]);
}

#[test]
fn unknown_sourced_file_is_a_step() {
    assert_eq!(
        list_executables(&read_text("source /absent; k3s agent")),
        ["source"]
    );
}

#[test]
fn package_manager_options_can_precede_the_verb() {
    let script = read_text("apt-get -o A=b -y install iptables=1.8\nk3s agent\nyum install tar");
    assert_eq!(script.effects.packages, ["iptables"]);
}

#[test]
fn role_selects_a_branch_with_its_own_files() {
    let text = format!(
        "{INSTALL_RKE2}
        if [ \"$1\" = server ]; then echo 'token: a' >{CONFIG}; systemctl start rke2-server
        else echo 'token: b' >{CONFIG}; systemctl start rke2-agent; fi"
    );
    for (role, expected) in [
        (Some(Role::Server), "token: a\n"),
        (Some(Role::Agent), "token: b\n"),
        (None, "token: ?\n"),
    ] {
        assert_eq!(get_config(&try_read_text(&text, role).unwrap()), expected);
    }
}

#[test]
fn ambiguous_joins_keep_only_a_shared_server() {
    for (other, server, token) in [
        ("K3S_URL=a K3S_TOKEN=t", "a", "t"),
        ("K3S_URL=a K3S_TOKEN=u", "a", "?"),
        ("K3S_URL=b K3S_TOKEN=t", "?", "?"),
    ] {
        let script = read_text(&format!(
            "if x; then {INSTALL_K3S} K3S_URL=a K3S_TOKEN=t sh -; else {INSTALL_K3S} {other} sh -; fi"
        ));
        assert_eq!(get_variable(&script, "K3S_URL"), server, "{other}");
        assert_eq!(get_variable(&script, "K3S_TOKEN"), token, "{other}");
    }
}

#[test]
fn unset_variable_inside_a_secret_is_not_named() {
    for (words, expected) in [
        (
            "HTTP_PROXY=http://bob:a$HUNTER@proxy k3s agent",
            "[redacted]",
        ),
        ("K3S_TOKEN=a$HUNTER k3s agent", "[redacted]"),
        ("k3s agent -t $hunter2", "[redacted]"),
        ("k3s agent --token=a$HUNTER", "[redacted]"),
        ("k3s agent --token \"$TOKEN\"", "TOKEN"),
        ("k3s agent --server https://$host:6443", "host"),
    ] {
        assert_eq!(
            Vec::from_iter(read_text(words).command.unset_names),
            [expected],
            "{words}"
        );
    }
}

#[test]
fn encoding_is_a_defect_only_with_a_shebang() {
    let script = read_text("#!/bin/sh\r\nk3s agent\r\n");
    assert_eq!(
        script.diagnostics,
        [DiagnosticKind::ScriptEncoding(ScriptEncoding::Crlf)]
    );
    assert_eq!(read_text("k3s agent\r\n").diagnostics, []);
}

#[test]
fn non_breaking_space_is_a_defect_only_between_words() {
    for text in [
        "curl\u{a0}-sfL https://get.k3s.io | K3S_URL=a sh -",
        "curl -sfL\u{a0}https://get.k3s.io | K3S_URL=a sh -",
        "sudo\u{a0}mkdir /a\nk3s agent",
    ] {
        let expected = DiagnosticKind::Typography("a non-breaking or invisible space");
        assert_eq!(read_text(text).diagnostics, [expected], "{text}");
    }
    assert_eq!(
        read_text("echo 'a\u{a0}b' # c\u{a0}d\nk3s agent").diagnostics,
        []
    );
}

#[test]
fn windows_names_in_strings_and_comments_are_text() {
    assert_eq!(
        read_text("echo 'see install.ps1'\nk3s agent")
            .command
            .arguments,
        ["agent"]
    );
    assert!(matches!(
        try_read_text("ls # curl.exe", None),
        Err(ScriptError::NoJoin)
    ));
}
