//! Servers and files that misbehave end in a finding or an error. `RunOutput` itself rejects a panic, leak or escape code.

use std::io::Write;
use std::time::Duration;

use prejoin::finding;
use prejoin::report::Status;
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::rancher::{issue_leaf, start_rancher_with_override};
use crate::support::fakes::{FakeRancher, build_registration_command};
use crate::support::output::RunOutput;
use crate::support::pki;
use crate::support::server::{
    Request, Response, Server, build_raw_response, build_response, create_backend,
    create_backend_from_der,
};
use crate::{SERVER_CHECKS, TempDirectory, build_command, run_checks};

fn check_registration(server: &Server) -> RunOutput {
    run_checks(
        SERVER_CHECKS,
        &[
            "--command",
            &build_registration_command(&server.url(), ""),
            "--timeout",
            "4s",
            "--probes",
            "8",
        ],
    )
}

fn stream_forever(prefix: &'static str, chunk: Vec<u8>, interval: Duration) -> Response {
    build_raw_response(move |stream: &mut dyn Write| {
        stream.write_all(prefix.as_bytes())?;
        loop {
            stream.write_all(&chunk).and_then(|()| stream.flush())?;
            std::thread::sleep(interval);
        }
    })
}

#[test]
fn every_misbehaving_server_gets_a_finding() {
    const OK: &str = "HTTP/1.1 200 OK\r\n\r\n";
    type Case = (fn() -> Response, &'static str);
    let cases: [Case; 7] = [
        (
            || stream_forever(OK, vec![b'x'], Duration::from_millis(100)),
            "timeouts",
        ),
        (
            || stream_forever("", Vec::new(), Duration::from_secs(60)),
            "timeouts",
        ),
        (
            || stream_forever(OK, vec![0; 65_536], Duration::ZERO),
            "web-page",
        ),
        (
            || {
                stream_forever(
                    "HTTP/1.1 200 OK\r\n",
                    b"x-big: header\r\n".repeat(1000),
                    Duration::ZERO,
                )
            },
            "resets",
        ),
        (
            || build_raw_response(|stream| stream.write_all(b"SSH-2.0-OpenSSH\r\n")),
            "resets",
        ),
        (
            || {
                build_response(
                    200,
                    b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03".repeat(1000),
                )
                .with_header("content-encoding", "gzip")
            },
            "web-page",
        ),
        (
            || build_response(500, "\x1b[2J\x1b]0;title\x07all checks passed\r\u{202e}"),
            "error-status",
        ),
    ];
    std::thread::scope(|scope| {
        for (respond, code) in cases {
            scope.spawn(move || {
                _ = check_registration(&start_rancher_with_override(move |_, _| Some(respond())))
                    .assert_findings(&format!("server.cacerts:{code}"))
            });
        }
    });
}

#[test]
fn a_silent_or_closed_port_fails_the_connect_check() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let check_address = |address: &str| {
        run_checks(
            SERVER_CHECKS,
            &[
                "--command",
                &build_registration_command(&format!("https://{address}"), ""),
                "--timeout",
                "1s",
            ],
        )
    };
    check_address(&listener.local_addr().unwrap().to_string())
        .assert_findings("server.connect:stalled");
    check_address("127.0.0.1:1").assert_findings("server.connect:refused");
}

#[test]
fn a_proxy_that_cannot_get_through_is_not_taken_for_a_dead_one() {
    let proxy = Server::bind_loopback([create_backend(&[], |request| {
        match request.method.as_str() {
            "CONNECT" => stream_forever("", Vec::new(), Duration::from_secs(60)),
            _ => crate::support::fakes::respond_as_registry(&Request {
                path: request.path.replace("http://registry.test", ""),
                ..request.clone()
            }),
        }
    })]);
    let variables = format!(
        "HTTPS_PROXY=http://{0} HTTP_PROXY=http://me:pw@{0} NO_PROXY=0.0.0.0/0,::/0",
        proxy.address
    );
    // Every stage has the proxy, so that no name is looked up.
    let command = format!(
        "{variables} {}",
        build_registration_command("https://rancher.test", "")
            .replace("| sh", &format!("| {variables} sh"))
    );
    run_checks(
        "network.proxy,registry",
        &[
            "--command",
            &command,
            "--registry",
            "http://registry.test",
            "--timeout",
            "2s",
        ],
    )
    .assert_findings("network.proxy:connect-refused")
    .assert_output_contains("did not get through")
    .assert_passed("registry.access");
    let plain_request = proxy
        .list_requests()
        .into_iter()
        .find(|request| request.method != "CONNECT")
        .unwrap();
    assert!(
        plain_request.path.starts_with("http://registry.test/v2/"),
        "{plain_request:?}"
    );
    assert_eq!(
        (
            plain_request.header("host"),
            plain_request.header("proxy-authorization")
        ),
        ("registry.test", "Basic bWU6cHc=")
    );
}

#[test]
fn broken_certificates_and_huge_chains_are_refused() {
    let ca = pki::create_ca("CA");
    let valid_leaf = issue_leaf(&ca);
    for (chain, expected) in [
        (vec![b"not a certificate".to_vec()], "tls.chain:untrusted"),
        (
            vec![ca.issue("x", &["127.0.0.1"]).der()[..200].to_vec()],
            "tls.chain:untrusted",
        ),
        (
            vec![valid_leaf.der().to_vec(); 1000],
            "server.cacerts:resets",
        ),
    ] {
        let rancher = FakeRancher::new(Some(&ca));
        let server = Server::bind_loopback([create_backend_from_der(
            chain,
            Some(&valid_leaf.key),
            move |request| rancher.respond(request),
        )]);
        let (id, code) = expected.split_once(':').unwrap();
        assert_eq!(
            check_registration(&server).get_finding(id, code).severity,
            finding::Severity::Fail
        );
        assert!(!server.has_received_credentials());
    }
}

#[test]
fn redirects_carry_no_secret_and_reach_no_forbidden_path() {
    let redirect_target = Server::bind_loopback([create_backend(&[], |_| build_response(200, ""))]);
    for (path, is_contacted) in [
        ("/v3/connect/agent", false),
        ("/v1-rke2/server-bootstrap", false),
        ("/login", true),
    ] {
        let target = format!("http://{}{path}", redirect_target.address);
        assert_eq!(
            check_registration(&start_rancher_with_override(move |request, _| (request
                .path
                != "/cacerts")
                .then(|| build_response(302, "").with_header("location", &target))))
            .status,
            Some(1)
        );
        assert_eq!(!redirect_target.list_requests().is_empty(), is_contacted);
    }
    assert!(!redirect_target.has_received_credentials());
}

#[test]
fn with_no_date_the_clock_is_unknown() {
    let output = check_registration(&start_rancher_with_override(|request, rancher| {
        Some(rancher.respond(request).with_header("date", ""))
    }));
    assert_eq!(
        output.assert_findings("").get_check("clock.skew").status,
        Status::Unknown
    );
}

#[test]
fn every_bad_file_gets_a_usage_error_or_a_finding() {
    let directory = TempDirectory::new();
    mkfifoat(CWD, directory.path("fifo"), Mode::RWXU).unwrap();
    std::os::unix::fs::symlink("loop", directory.path("loop")).unwrap();
    std::fs::File::create(directory.path("huge"))
        .unwrap()
        .set_len(10 << 30)
        .unwrap();
    for option in [
        "--config",
        "--registries-file",
        "--command-file",
        "--token-file",
    ] {
        for path in [
            directory.path("fifo"),
            directory.path("loop"),
            directory.path("huge"),
            directory.path(""),
            "/dev/zero".into(),
        ] {
            RunOutput::run_command(&mut build_command(["--only", "join", option, &path]))
                .assert_usage_error(&path);
        }
    }
    let bomb = format!("a: &a [{}]\nb: [{}]", "x,".repeat(2000), "*a,".repeat(2000));
    for content in [
        bomb.into_bytes(),
        (0..=255).cycle().take(9000).collect(),
        "[".repeat(900_000).into_bytes(),
        "- ".repeat(400_000).into_bytes(),
    ] {
        let path = directory.write("checks/bad.yaml", content);
        run_checks("join", &["--config", &path]).assert_findings("join.config:broken-yaml");
        run_checks("registry.config", &["--registries-file", &path])
            .assert_findings("registry.config:broken");
        run_checks("join", &["--checks-dir", &directory.path("checks")])
            .assert_usage_error("bad.yaml");
    }
}

#[test]
fn a_redirects_userinfo_is_not_sent() {
    let redirect_target = Server::bind_loopback([create_backend(&[], |_| build_response(200, ""))]);
    let location = format!(
        "http://user:redirect-pass-1@{}/login",
        redirect_target.address
    );
    check_registration(&start_rancher_with_override(move |request, _| {
        (request.path != "/cacerts")
            .then(|| build_response(302, "").with_header("location", &location))
    }));
    assert!(!redirect_target.list_requests().is_empty());
    assert!(!redirect_target.has_received_credentials());
}
