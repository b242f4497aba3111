//! The cluster's default registry is a closed loopback port, so that no fallback leaves this machine.

use crate::supervisor::create_rke2_cluster;
use crate::support::archive::build_image_archive;
use crate::support::fakes::{encode_basic_auth, respond_as_registry};
use crate::support::output::RunOutput;
use crate::support::pki;
use crate::support::server::{Request, Response, Server, build_response, create_backend};
use crate::{TempDirectory, encode_variants, get_fixture_path, run_checks};

const DEFAULT_REGISTRY: &str = "127.0.0.1:1";

pub fn pull_with(directory: &TempDirectory, file: &str, extra_config: &str) -> RunOutput {
    let cluster =
        create_rke2_cluster().with_config_field("SystemDefaultRegistry", DEFAULT_REGISTRY);
    let config = directory.write_config(
        &Server::bind_loopback([cluster.create_backend()]).url(),
        &cluster.format_k10_token(),
        &format!("data-dir: {}\n{extra_config}", directory.path("data")),
    );
    run_checks(
        "registry",
        &[
            "--config",
            &config,
            "--registries-file",
            &directory.write("registries.yaml", file),
            "--kubernetes-version",
            "v1.33.5+rke2r1",
            "--probes",
            "1",
        ],
    )
}

pub fn mirrors(endpoints: &[&str]) -> String {
    format!("mirrors:\n  \"{DEFAULT_REGISTRY}\":\n    endpoint: {endpoints:?}\n")
}

fn run_pull(file: &str) -> RunOutput {
    pull_with(&TempDirectory::new(), file, "")
}

fn start_http_registry(
    handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> (Server, String) {
    let server = Server::bind_loopback([create_backend(&[], handler)]);
    let url = format!("http://{}", server.address);
    (server, url)
}

#[test]
fn the_scheme_is_checked_both_ways_and_one_working_endpoint_is_enough() {
    let (http, url) = start_http_registry(respond_as_registry);
    let https = Server::bind_loopback([create_backend(
        &[&pki::create_ca("CA").issue("registry", &[])],
        respond_as_registry,
    )]);
    run_pull(&mirrors(&[&url]))
        .assert_findings("")
        .assert_passed("registry.scheme registry.access")
        .assert_output_contains("rke2-runtime:v1.33.5-rke2r1");
    let fix = run_pull(&mirrors(&[&http.url()]))
        .assert_findings("registry.scheme:speaks-http")
        .get_finding("registry.scheme", "speaks-http")
        .fixes[0]
        .config
        .clone()
        .unwrap();
    run_pull(&fix).assert_findings("");
    run_pull(&mirrors(&[&format!("http://{}", https.address)]))
        .assert_findings("registry.scheme:speaks-https")
        .assert_output_contains(&https.url());
    run_pull(&mirrors(&[&http.url(), &url])).assert_findings("~registry.scheme:speaks-http");
    run_pull(&mirrors(&[&url, &http.url()])).assert_findings("");
    run_pull(&mirrors(&[&format!("{url}/project")]))
        .assert_findings("registry.access:not-a-registry");
    run_pull("").assert_findings("registry.access:unreachable");
}

#[test]
fn tls_settings_follow_each_client() {
    let (directory, ca) = (
        TempDirectory::new(),
        pki::create_certificate(
            "registry",
            &["127.0.0.1"],
            None,
            pki::generate_key(),
            pki::mark_as_ca,
        ),
    );
    let server = Server::bind_loopback([create_backend(&[&ca], respond_as_registry)]);
    let pull_configured = |key: &str, tls: &str| {
        run_pull(&format!(
            "{}configs:\n  \"{key}\":\n    tls: {{{tls}}}\n",
            mirrors(&[&server.url()])
        ))
    };
    let (host, ca_file) = (
        server.address.to_string(),
        format!("ca_file: {}", directory.write("ca.pem", &ca.pem)),
    );
    pull_configured(&host, &ca_file).assert_findings("");
    pull_configured(&host, "insecure_skip_verify: true").assert_findings("");
    pull_configured(&host, "")
        .assert_findings("registry.access:untrusted")
        .assert_output_contains("ca_file");
    pull_configured(&host, "ca_file: /nonexistent.pem")
        .assert_findings("registry.access:bad-tls-file");
    // wharfie applies the wildcard to a mirror, and containerd does not.
    pull_configured("*", &ca_file)
        .assert_findings("registry.access:untrusted")
        .assert_output_contains("mirrored-pause");
}

#[test]
fn basic_and_bearer_challenges_are_answered() {
    let is_authorized = |request: &Request| {
        request.header("authorization") == encode_basic_auth("puller", "right-password-1")
    };
    let (by_basic, _) = start_http_registry(move |request| {
        if is_authorized(request) {
            respond_as_registry(request)
        } else {
            build_response(401, "").with_header("www-authenticate", "Basic realm=\"x\"")
        }
    });
    let (by_bearer, _) =
        start_http_registry(move |request| match request.get_path_without_query() {
            "/token"
                if is_authorized(request)
                    && request.path.contains("scope=repository%3Arancher%2F") =>
            {
                build_response(200, r#"{"access_token":"granted-1"}"#)
            }
            _ if request.header("authorization") == "Bearer granted-1" => {
                respond_as_registry(request)
            }
            _ => build_response(401, "").with_header(
                "www-authenticate",
                format!(
                    "bearer realm=\"http://{}/token\",service=\"x\"",
                    request.header("host")
                ),
            ),
        });
    for server in [by_basic, by_bearer] {
        let host = server.address.to_string();
        let pull_configured = |auth: &str| {
            run_pull(&format!(
                "{}configs:\n  \"{host}\":\n    auth: {{{auth}}}\n",
                mirrors(&[&host])
            ))
        };
        pull_configured("username: puller, password: right-password-1")
            .assert_findings("")
            .assert_passed("registry.access");
        pull_configured(&format!(
            "auth: {}",
            &encode_basic_auth("puller", "right-password-1")[6..]
        ))
        .assert_findings("");
        pull_configured("username: puller, password: wrong-password-1")
            .assert_findings("registry.access:denied")
            .assert_output_contains("Correct the password");
        pull_configured("").assert_findings("registry.access:denied");
    }
}

#[test]
fn a_rewrite_that_is_invalid_toml_removes_the_mirror_from_containerd() {
    let (_server, url) = start_http_registry(respond_as_registry);
    let rewrite = r"    rewrite: {'^rancher/(\w.*)': 'hub/$1'}";
    run_pull(&(mirrors(&[&url]) + rewrite))
        .assert_findings("registry.access:unreachable ~registry.config:bad-entry");
}

#[test]
fn credentials_never_cross_a_redirect() {
    let (redirect_target, target) = start_http_registry(respond_as_registry);
    let (server, url) = start_http_registry(move |request| match request.header("authorization") {
        "" => build_response(401, "").with_header("www-authenticate", "Basic realm=\"x\""),
        _ => build_response(307, "").with_header("location", format!("{target}{}", request.path)),
    });
    run_pull(&format!(
        "{}configs:\n  \"{}\":\n    auth: {{username: a, password: b}}\n",
        mirrors(&[&url]),
        server.address
    ))
    .assert_findings("");
    assert!(server.has_received_credentials() && !redirect_target.has_received_credentials());
}

#[test]
fn the_first_image_is_requested_under_its_rewritten_name() {
    let (_, url) = start_http_registry(|request| {
        if request.path == "/v2/" || request.path.starts_with("/v2/hub/") {
            respond_as_registry(request)
        } else {
            build_response(404, "")
        }
    });
    run_pull(&mirrors(&[&url])).assert_findings("registry.access:no-image");
    run_pull(&format!(
        "{}    rewrite:\n      \"^rancher/(.*)\": \"hub/$1\"\n",
        mirrors(&[&url])
    ))
    .assert_findings("");
}

#[test]
fn an_archive_makes_the_registry_optional() {
    let directory = TempDirectory::new();
    directory.write("data/agent/images/runtime-image.txt", "");
    pull_with(&directory, "", "").assert_findings("registry.access:unreachable");
    directory.write("data/agent/images/rke2-images.TAR.zst", "");
    pull_with(&directory, "", "").assert_findings("registry.access:bad-archive");
    directory.write(
        "data/agent/images/rke2-images.TAR.zst",
        build_image_archive(),
    );
    pull_with(&directory, "", "").assert_findings("");
}

#[test]
fn the_file_is_read_as_the_real_parser_reads_it() {
    let directory = TempDirectory::new();
    let read = |bytes: &[u8]| {
        run_checks(
            "registry.config",
            &[
                "--registries-file",
                &directory.write("registries.yaml", bytes),
            ],
        )
    };
    for bytes in encode_variants(
        &std::fs::read_to_string(get_fixture_path("registries/mirror.yaml")).unwrap(),
    ) {
        read(&bytes)
            .assert_passed("registry.config")
            .assert_output_contains("1 mirror, 1 host setting");
    }
    read(b"mirrors:\n  docker.io:\n    endpoints: [a]")
        .assert_findings("~registry.config:ignored-key")
        .assert_output_contains("did you mean endpoint");
    read(b"mirrors:\n  docker.io:\n    endpoint: a")
        .assert_findings("registry.config:broken")
        .assert_output_contains("line 3");
    read(b"configs:\n  https://a:\n").assert_findings("~registry.config:unmatched-key");
    read(b"mirrors:\n  docker.io:\n    endpoint: ['a:5000']\nconfigs:\n  a:\n")
        .assert_findings("~registry.config:unmatched-key");
}

#[test]
fn rate_limits_and_certificate_errors_are_reported() {
    run_pull(&mirrors(&[&start_http_registry(|_| {
        build_response(429, "")
    })
    .1]))
    .assert_findings("~registry.access:rate-limited");
    run_pull(&mirrors(&[&start_http_registry(|_| {
        build_response(400, "No required SSL certificate was sent")
    })
    .1]))
    .assert_findings("registry.access:client-certificate");
    let (directory, ca) = (TempDirectory::new(), pki::create_ca("CA"));
    let server = Server::bind_loopback([create_backend(
        &[&ca.issue("registry", &["other.test"])],
        respond_as_registry,
    )]);
    let trusted = format!(
        "configs:\n  \"{}\":\n    tls: {{ca_file: {}}}\n",
        server.address,
        directory.write("ca.pem", &ca.pem)
    );
    run_pull(&(mirrors(&[&server.url()]) + &trusted))
        .assert_findings("registry.access:bad-certificate");
    run_pull(&mirrors(&[
        "not a host",
        &start_http_registry(respond_as_registry).1,
    ]))
    .assert_findings("~registry.config:bad-entry");
}

#[test]
fn denied_runtime_image_is_undecided_when_a_credential_provider_exists() {
    let (_registry, url) = start_http_registry(|request| {
        if request.path.contains("rke2-runtime") {
            return build_response(401, "")
                .with_header("www-authenticate", "Basic realm=\"registry\"");
        }
        respond_as_registry(request)
    });
    let directory = TempDirectory::new();
    let provider_config = format!(
        "image-credential-provider-config: {}\nimage-credential-provider-bin-dir: {}",
        directory.write("provider.yaml", "providers: []"),
        directory.path("")
    );
    pull_with(&directory, &mirrors(&[&url]), "").assert_output_contains("\"denied\"");
    pull_with(&directory, &mirrors(&[&url]), &provider_config)
        .assert_output_contains("credentials are not available to prejoin");
}
