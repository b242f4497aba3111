//! What a script does before it joins.

use crate::run_checks;
use crate::support::fakes::TOKEN;
use crate::support::output::RunOutput;

const URL: &str = "https://cluster.test:6443";

/// `$F` is the configuration file, and `$J` the lines that make a join.
fn check_after_steps(only: &str, steps: &str) -> RunOutput {
    let script = format!(
        "F=/etc/rancher/k3s/config.yaml J='server: {URL}\ntoken: t'\n{steps}\nsystemctl start k3s-agent"
    );
    run_checks(only, &["--command", &script])
}

#[test]
fn a_file_is_read_however_it_is_written() {
    for steps in [
        r#"{ echo "$J"; echo done >&2; [ -n x ] && echo 'node-ip: 192.0.2.1'; } >$F"#,
        r#"write() { echo "$J"; }; write >|$F"#,
        r#"echo 'tls-san: [a]' >$F; >$F; echo "$J" >>$F"#,
        r#"touch $F; if x; then echo "$J" >$F; fi"#,
        r#"echo "$J" >$F; [ -f $F ] || >$F"#,
        r#"{ echo "$J"; echo -n 'node-name: '; cat name; echo 'debug: true'; } >$F"#,
        r#"E=/etc/default/k3s-agent; for _ in 1; do echo K3S_URL=https://cluster.test:6443 >>$E; done; echo K3S_TOKEN=t >>$E"#,
        r#"if x; then echo "$J" >$F; else echo "$J" >$F; fi"#,
    ] {
        assert_eq!(
            check_after_steps("join", steps)
                .assert_findings("")
                .parse_report()
                .join
                .server
                .as_deref(),
            Some(URL),
            "{steps}"
        );
    }
}

#[test]
fn a_file_that_two_branches_write_differently_is_unknown() {
    let output = check_after_steps(
        "join",
        r#"if x; then echo "$J" >$F; else echo 'token: t' >$F; fi"#,
    );
    assert_eq!(output.assert_findings("").parse_report().join.server, None);
}

#[test]
fn what_only_a_branch_appends_is_no_fault() {
    for steps in [
        r#"echo "$J" >$F; [ "$1" = server ] && echo 'tls-san: [a]' >>$F"#,
        r#"echo "$J" >$F; if x; then sudo sh -c "echo 'cluster-init: true' >>$F"; fi"#,
        r#"echo "$J" >$F; echo node-ip: >>$F; for ip in $(hostname -I); do echo "- $ip" >>$F; done"#,
        r#"echo "$J" >$F; grep -q label $F || echo node-label: >>$F; echo '  - a=b' >>$F"#,
        r#"if x; then echo 'cluster-init: true' >>$F; else echo "$J" >>$F; fi"#,
    ] {
        assert_eq!(
            check_after_steps("join", steps)
                .assert_findings("")
                .parse_report()
                .join
                .server
                .as_deref(),
            Some(URL),
            "{steps}"
        );
    }
    check_after_steps(
        "join",
        r#"if x; then echo "$J" >$F; echo 'tls-san: [a]' >>$F; fi"#,
    )
    .assert_findings("join.config:refused-key");
}

#[test]
fn a_file_that_it_touches_exists() {
    let step = r#"echo 'resolv-conf: /nonexistent/resolv.conf' >$F"#;
    check_after_steps("dns.pods", step).assert_findings("dns.pods:bad-resolv-conf");
    check_after_steps(
        "dns.pods",
        &format!("{step}; touch /nonexistent/resolv.conf"),
    )
    .assert_findings("");
}

#[test]
fn unrelated_step_does_not_hide_a_fault() {
    check_after_steps(
        "host.name",
        "hostnamectl set-hostname a; echo 'node-name: a_b' >$F",
    )
    .assert_findings("host.name:invalid");
    check_after_steps("host.name", "hostnamectl set-hostname a")
        .assert_output_contains("known only when the join runs");
    check_after_steps(
        "join",
        &format!("sed -i s/a/b/ /etc/systemd/system.conf; echo 'server: {URL}' >$F"),
    )
    .assert_findings("join.config:missing-setting");
}

#[test]
fn flags_that_misplaced_quotes_put_in_a_value_keep_their_secrets() {
    let output = run_checks(
        "join",
        &[
            "--command",
            &format!("k3s agent -c '/etc/k3s.yaml --token {TOKEN}'"),
        ],
    );
    output
        .assert_findings("join.command:missing-setting")
        .assert_output_contains("--token [redacted]");
}
