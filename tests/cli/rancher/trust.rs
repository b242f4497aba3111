//! The checksum, the CA and the certificate.

use super::*;

#[test]
fn wrong_checksum_is_explained_and_withholds_the_token() {
    let (ca, server) = start_healthy_rancher();
    for (given, explanation) in [
        (ca.checksum().to_uppercase(), "lower case"),
        (sha256(ca.pem.trim()), "final line break"),
        (sha256(ca.der()), "fingerprint"),
    ] {
        let output = register(&server, &format!("--ca-checksum {given}"));
        output
            .assert_findings("tls.checksum:wrong-checksum")
            .assert_output_contains(explanation)
            .assert_output_contains(&ca.checksum());
        assert_eq!(
            output.get_check("server.token").summary,
            "blocked by tls.checksum"
        );
    }
    register(&server, "--ca-checksum ''").assert_findings("tls.mode:strict-without-checksum");
    assert!(!server.has_received_credentials());
}

#[test]
fn certificate_faults_are_distinguished() {
    let (ca, generated) = (
        pki::create_ca("Private CA"),
        pki::create_ca("dynamiclistener-ca@1"),
    );
    let issue_dated = |from, to| {
        ca.issue_with("rancher", &["127.0.0.1"], |params| {
            (params.not_before, params.not_after) = (add_days_to_now(from), add_days_to_now(to))
        })
    };
    for (cacerts, presented, expected) in [
        (
            &ca,
            issue_leaf(&ca.issue_with("Issuing CA", &[], pki::mark_as_ca)),
            "tls.chain:untrusted",
        ),
        (
            &ca,
            generated.issue("dynamic", &["127.0.0.1"]),
            "tls.chain:ingress-bypassed",
        ),
        (&generated, issue_leaf(&ca), "tls.chain:ca-not-given"),
        (
            &ca,
            pki::create_certificate(
                "Kubernetes Ingress Controller Fake Certificate",
                &["ingress.local"],
                None,
                pki::generate_key(),
                |_| {},
            ),
            "tls.chain:ingress-default",
        ),
        (
            &ca,
            pki::create_certificate(
                "TRAEFIK DEFAULT CERT",
                &["a.traefik.default"],
                None,
                pki::generate_key(),
                |_| {},
            ),
            "tls.chain:ingress-default",
        ),
        (&ca, ca.issue("old", &["old.test"]), "tls.name:wrong-name"),
        (&ca, ca.issue("127.0.0.1", &[]), "tls.name:common-name-only"),
        (&ca, issue_dated(-30, -1), "tls.validity:expired"),
        (&ca, issue_dated(2, 30), "tls.validity:not-yet-valid"),
    ] {
        let server =
            Server::bind_loopback([FakeRancher::new(Some(cacerts)).create_backend(&[&presented])]);
        register(&server, "").assert_findings(expected);
        // The script's curl accepts a bare common name, and so would send the token.
        assert_eq!(
            server.has_received_credentials(),
            expected.ends_with("common-name-only"),
            "{expected}"
        );
    }
    register(
        &Server::bind_loopback([
            FakeRancher::new(Some(&ca)).create_backend(&[&issue_dated(-30, 5)])
        ]),
        "",
    )
    .assert_findings("~tls.validity:expires-soon");
}

#[test]
fn strict_mode_needs_a_ca() {
    let server = Server::bind_loopback([
        FakeRancher::new(None).create_backend(&[&issue_leaf(&pki::create_ca("Some CA"))])
    ]);
    register(&server, "").assert_findings("tls.mode:strict-without-ca");
    register(&server, &format!("--ca-checksum {}", "0".repeat(64)))
        .assert_findings("tls.mode:strict-without-ca");
}

#[test]
fn the_first_download_needs_the_hosts_store() {
    let ((ca, server), directory) = (start_healthy_rancher(), TempDirectory::new());
    let command = build_registration_command(&server.url(), "").replace("--insecure ", "");
    run_checks(SERVER_CHECKS, &["--command", &command]).assert_findings("tls.chain:first-download");
    assert!(!server.has_received_credentials());
    RunOutput::run_command(
        build_json_command(SERVER_CHECKS, &["--command", &command])
            .env("CURL_CA_BUNDLE", directory.write("ca.pem", &ca.pem)),
    )
    .assert_findings("")
    .assert_passed("server.token");
}

#[test]
fn clock_skew_is_not_reported_as_an_invalid_certificate() {
    let start_server_ahead_by = |seconds| {
        start_rancher_with_override(move |request, rancher| {
            Some(rancher.respond(request).with_clock_offset(seconds))
        })
    };
    register(&start_server_ahead_by(30), "")
        .assert_findings("~clock.skew:skewed")
        .assert_output_contains("behind");
    register(&start_server_ahead_by(-8 * 3600), "")
        .assert_findings("clock.skew:skewed")
        .assert_output_contains("RTC");
    register(&start_server_ahead_by(100 * 86_400), "").assert_findings("clock.skew:skewed");
    let ca = pki::create_ca("Private CA");
    let (rancher, future) = (
        FakeRancher::new(Some(&ca)),
        ca.issue_with("rancher", &["127.0.0.1"], |params| {
            params.not_before = add_days_to_now(40)
        }),
    );
    let server = Server::bind_loopback([create_backend(&[&future], move |request| {
        rancher.respond(request).with_clock_offset(45 * 86_400)
    })]);
    run_checks(
        SERVER_CHECKS,
        &[
            "--command",
            &build_registration_command(&server.url(), ""),
            "--max-clock-skew",
            "100d",
        ],
    )
    .assert_findings("clock.skew:skewed");
}

#[test]
fn ca_installed_by_the_script_is_trusted() {
    use prejoin::report::Status::{Fail, Pass, Unknown};
    let (ca, server) = start_healthy_rancher();
    let write = |path: &str, pem: &str| format!("cat >{path} <<E\n{pem}E\n");
    let anchor = "/usr/local/share/ca-certificates/ours.crt";
    for (earlier_steps, option, expected) in [
        (String::new(), "", Fail),
        (write("/tmp/ca.pem", &ca.pem), "--cacert /tmp/ca.pem", Pass),
        (
            "scp host:ca.pem /tmp/ca.pem\n".to_owned(),
            "--cacert /tmp/ca.pem",
            Unknown,
        ),
        (write(anchor, &ca.pem), "", Fail),
        (
            write(anchor, &ca.pem) + "update-ca-certificates\n",
            "",
            Pass,
        ),
        (
            write(anchor, &pki::create_ca("Other").pem) + "update-ca-certificates\n",
            "",
            Fail,
        ),
        (
            format!("cp ours.crt {anchor} && sudo update-ca-certificates\n"),
            "",
            Unknown,
        ),
        ("trust anchor --store ours.crt\n".to_owned(), "", Unknown),
    ] {
        let command = build_registration_command(
            &server.url(),
            &format!("--ca-checksum {}", sha256(&ca.pem)),
        );
        let command = format!("{earlier_steps}{}", command.replace("--insecure", option));
        assert_eq!(
            run_checks("tls.chain", &["--command", &command])
                .get_check("tls.chain")
                .status,
            expected,
            "{command}"
        );
    }
}
