//! Squid and microsocks, with prejoin's result for each proxy setting compared to those of curl and a Go program.

use std::process::Command;
use std::time::{Duration, Instant};

use prejoin::model::dns::LookupResult;
use prejoin::model::http::{Exchange, ProxyError, RequestError};
use prejoin::model::linux::env_file::Env;
use prejoin::model::proxy::{ProxyRules, select_route};
use prejoin::net::Network;
use prejoin::net::http::request::Request;
use prejoin::rootfs::RootFs;

use crate::network::{NAMESERVER, PATH, TOOLS, TestNetwork, assert_success, sh, wait_until};
use crate::support::pki::{self, Cert};
use crate::support::server::{Server, build_response, create_backend};

const CURL: ProxyRules = ProxyRules::Curl { knows_cidr: true };
const SERVER: &str = "https://server.test";
/// Only the proxies can resolve it.
const INTERNAL_SERVER: &str = "https://internal.test";
const CLOSED_PORT: &str = "https://server.test:444";
const TIMEOUT: Duration = Duration::from_secs(6);

type ProxyResult = Result<(), ProxyError>;

/// The clients run in the test thread's own namespaces.
struct Fixture {
    network: TestNetwork,
    server: Server,
    server_leaf: Cert,
}

impl Fixture {
    fn new() -> Self {
        let network = TestNetwork::new();
        network.start_dns(&["server.test,192.0.2.10", "proxy.test,alias.test,192.0.2.21"]);
        sh(&format!(
            "mount --bind {} /etc/resolv.conf; mount -t tmpfs shm /dev/shm
             mount -t tmpfs certs /etc/ssl/certs; cp {} /etc/ssl/certs/ca-certificates.crt",
            network.write_file(format!("nameserver {NAMESERVER}\n")),
            network.write_file(&network.public_ca.pem)
        ));
        let server_leaf = network
            .public_ca
            .issue("server", &["server.test", "internal.test", "192.0.2.10"]);
        let server = Server::bind(
            "192.0.2.10:443",
            [create_backend(&[&server_leaf], |_| build_response(200, ""))],
        );
        Self {
            network,
            server,
            server_leaf,
        }
    }

    fn start_proxy(&self, command: &str, address: &str) {
        let hosts = self
            .network
            .write_file("192.0.2.10 server.test internal.test\n");
        let script = format!("mount --bind {hosts} /etc/hosts; exec {command}");
        self.network.spawn(
            Command::new("unshare")
                .args(["--mount", "sh", "-ec", &script])
                .env("PATH", PATH),
        );
        wait_until(command, || sh("ss -Hltn").contains(&format!("{address} ")));
    }

    /// HTTP on port 3128 and HTTPS on 443. On 3129, HTTPS with a certificate of `private_ca`.
    fn start_squid(&self, private_ca: &Cert) {
        let write_certificate = |ca: &Cert| {
            self.network.write_file(pki::format_pem_bundle(&[
                &ca.issue("proxy", &["proxy.test"])
            ]))
        };
        let config = format!(
            "http_port 192.0.2.21:3128
             https_port 192.0.2.21:443 tls-cert={}
             https_port 192.0.2.21:3129 tls-cert={}
             auth_param basic program /usr/lib/squid/basic_ncsa_auth {}
             acl users proxy_auth REQUIRED
             acl denied_ports port 445
             http_access deny denied_ports
             http_access allow users
             visible_hostname proxy.test
             pid_filename none
             access_log none
             cache_log /dev/null
             pinger_enable off
             cache deny all\n",
            write_certificate(&self.network.public_ca),
            write_certificate(private_ca),
            self.network
                .write_file(sh("htpasswd -nbm me 'P@ss-word-1'"))
        );
        self.start_proxy(
            &format!("squid -N -f {}", self.network.write_file(config)),
            "192.0.2.21:3129",
        );
    }

    fn build_go_client(&self) -> String {
        let executable = self.network.write_file("") + "-client";
        let source = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/system/go/proxy_client.go"
        );
        assert_success(
            Command::new(format!("{TOOLS}/conda/bin/go"))
                .args(["build", "-o", &executable, source])
                .env("CGO_ENABLED", "0")
                .env("GOCACHE", format!("{TOOLS}/go-cache")),
        );
        executable
    }

    /// Asserts prejoin's result under `rules`, and that `client` succeeds exactly when prejoin does.
    fn assert_result(
        &self,
        client: &[&str],
        rules: ProxyRules,
        env: &Env,
        url: &str,
        expected: &ProxyResult,
    ) {
        let output = Command::new(client[0])
            .args(&client[1..])
            .arg(url)
            .env_clear()
            .env("PATH", PATH)
            .envs(env)
            .output()
            .unwrap();
        let case = format!("{rules:?} {env:?} {url}");
        assert_eq!(
            output.status.success(),
            expected.is_ok(),
            "{case}: {output:?}"
        );
        let exchange = send_request(rules, env, url, TIMEOUT);
        assert_eq!(
            exchange.result.map(drop),
            expected.clone().map_err(RequestError::Proxy),
            "{case}"
        );
        let expected_chain = if expected.is_ok() {
            vec![self.server_leaf.der()]
        } else {
            Vec::new()
        };
        assert_eq!(*exchange.chain, *expected_chain, "{case}");
    }

    fn assert_cases(&self, cases: &[Case]) {
        let go_client = self.build_go_client();
        for case in cases {
            self.assert_result(
                &["curl", "-sS", "-m4"],
                CURL,
                &case.env,
                case.url,
                &case.expected_curl,
            );
            self.assert_result(
                &[&go_client],
                ProxyRules::Go,
                &case.env,
                case.url,
                &case.expected_go,
            );
        }
        let requests = self.server.list_requests();
        assert!(
            requests
                .iter()
                .all(|request| request.header("proxy-authorization").is_empty())
        );
    }
}

struct Case {
    env: Env,
    url: &'static str,
    expected_curl: ProxyResult,
    expected_go: ProxyResult,
}

impl Case {
    fn new(proxy: &str, url: &'static str, expected: ProxyResult) -> Self {
        Self {
            env: build_env(proxy),
            url,
            expected_curl: expected.clone(),
            expected_go: expected,
        }
    }

    fn with_curl_error(self, error: ProxyError) -> Self {
        Self {
            expected_curl: Err(error),
            ..self
        }
    }

    fn with_variable(mut self, name: &str, value: String) -> Self {
        self.env.insert(name.to_owned(), value);
        self
    }
}

fn build_env(proxy: &str) -> Env {
    Env::from([("HTTPS_PROXY".to_owned(), proxy.to_owned())])
}

fn send_request(rules: ProxyRules, env: &Env, url: &str, timeout: Duration) -> Exchange {
    let url = url.parse().unwrap();
    let route = select_route(rules, env, &url);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let network = Network::new(&RootFs::default(), None, timeout);
    runtime.block_on(network.send(&Request::from_external_url(url, route)))
}

#[test]
fn http_and_https_proxies_match_curl_and_go() {
    let fixture = Fixture::new();
    let private_ca = pki::create_ca("Private CA");
    fixture.start_squid(&private_ca);
    let http = "http://me:P%40ss-word-1@proxy.test:3128";
    let https = "https://me:P%40ss-word-1@proxy.test";
    let private_https = format!("{https}:3129");
    let untrusted = ProxyError::UntrustedCertificate(
        "is issued by Private CA, which is not trusted".to_owned(),
    );
    let wrong_name = ProxyError::UntrustedCertificate("is for another name".to_owned());
    let refused = ProxyError::Down(RequestError::Refused.into());
    let both_cas = fixture.network.write_file(format!(
        "{}{}",
        private_ca.pem, fixture.network.public_ca.pem
    ));
    fixture.assert_cases(&[
        Case::new(http, INTERNAL_SERVER, Ok(())),
        Case::new(https, INTERNAL_SERVER, Ok(())),
        Case::new(
            "https://me:wrong@proxy.test",
            SERVER,
            Err(ProxyError::AuthRequired),
        ),
        Case::new(
            https,
            "https://server.test:445",
            Err(ProxyError::RefusedTunnel(Some(403))),
        ),
        Case::new(
            https,
            CLOSED_PORT,
            Err(ProxyError::RefusedTunnel(Some(503))),
        ),
        Case::new(http, CLOSED_PORT, Err(ProxyError::RefusedTunnel(Some(503)))),
        Case::new(&format!("{https}:3128"), SERVER, Err(ProxyError::NotTls)),
        Case::new(&format!("{https}:3130"), SERVER, Err(refused)),
        Case::new(
            &https.replace("proxy.test", "alias.test"),
            SERVER,
            Err(wrong_name),
        ),
        Case::new(&private_https, SERVER, Err(untrusted.clone())),
        Case::new(&private_https, SERVER, Ok(()))
            .with_variable("SSL_CERT_FILE", both_cas)
            .with_curl_error(untrusted),
        Case::new(&http.replace("%40", "@"), SERVER, Ok(())).with_curl_error(ProxyError::NotAUrl),
        Case::new(
            &http.replace("%40", "@x#"),
            SERVER,
            Err(ProxyError::NotAUrl),
        ),
        Case::new(&http.replace("http:", "ftp:"), SERVER, Ok(()))
            .with_curl_error(ProxyError::UnsupportedScheme("ftp".to_owned())),
    ]);
}

#[test]
fn socks_proxies_match_curl_and_go() {
    let fixture = Fixture::new();
    fixture.start_proxy("microsocks -i 192.0.2.21 -p 1080", "192.0.2.21:1080");
    fixture.start_proxy(
        "microsocks -i 192.0.2.21 -p 1081 -u me -P 'P@ss%41'",
        "192.0.2.21:1081",
    );
    let refused = ProxyError::Down(RequestError::Refused.into());
    fixture.assert_cases(&[
        Case::new("socks5://proxy.test", SERVER, Ok(())),
        Case::new("socks5://proxy.test", "https://192.0.2.10", Ok(())),
        Case::new("socks5h://proxy.test", INTERNAL_SERVER, Ok(())),
        Case::new("socks5://proxy.test", INTERNAL_SERVER, Ok(()))
            .with_curl_error(ProxyError::LocalDnsError(LookupResult::NxDomain)),
        Case::new("socks5://me:unused@proxy.test", SERVER, Ok(())),
        Case::new("socks5://me:P%40ss%2541@proxy.test:1081", SERVER, Ok(())),
        Case::new(
            "socks5://me:wrong@proxy.test:1081",
            SERVER,
            Err(ProxyError::AuthRequired),
        ),
        Case::new(
            "socks5://proxy.test:1081",
            SERVER,
            Err(ProxyError::AuthRequired),
        ),
        Case::new(
            "socks5://proxy.test",
            CLOSED_PORT,
            Err(ProxyError::SocksRefused(5)),
        ),
        Case::new("socks5://proxy.test:1082", SERVER, Err(refused)),
        Case::new(
            "socks4://proxy.test:1080",
            SERVER,
            Err(ProxyError::UnsupportedScheme("socks4".to_owned())),
        )
        .with_curl_error(ProxyError::NotSocks),
    ]);
}

#[test]
fn an_https_proxy_gets_sni_and_its_password_only_if_trusted() {
    let fixture = Fixture::new();
    for (ca, address, expected_request_count) in [
        (&fixture.network.public_ca, "192.0.2.21:443", 2),
        (&pki::create_ca("Private CA"), "192.0.2.21:444", 0),
    ] {
        let proxy = Server::bind(
            address,
            [create_backend(
                &[&ca.issue("proxy", &["proxy.test"])],
                |_| build_response(403, ""),
            )],
        );
        let env = build_env(&format!(
            "https://me:pw@proxy.test:{}",
            proxy.address.port()
        ));
        assert!(send_request(CURL, &env, SERVER, TIMEOUT).result.is_err());
        assert_eq!(proxy.list_requests().len(), expected_request_count);
        for request in proxy.list_requests() {
            assert_eq!(request.path, "server.test:443");
            assert_eq!(request.sni.as_deref(), Some("proxy.test"));
            assert_eq!(request.header("proxy-authorization"), "Basic bWU6cHc=");
        }
    }
}

#[test]
fn a_dead_proxy_differs_from_a_stalled_one_and_costs_one_timeout() {
    let _fixture = Fixture::new();
    let _silent = std::net::TcpListener::bind("192.0.2.21:1").unwrap();
    sh(
        "nft 'add table inet test; add chain inet test in { type filter hook input priority 0; }; add rule inet test in tcp dport 2 drop'",
    );
    let dead = ProxyError::Down(RequestError::ConnectTimeout.into());
    let timeout = Duration::from_secs(3);
    for (proxy, expected) in [
        ("http://192.0.2.21:1", ProxyError::TunnelTimeout),
        ("socks5h://192.0.2.21:1", ProxyError::TunnelTimeout),
        (
            "https://192.0.2.21:1",
            ProxyError::Tls(RequestError::HandshakeTimeout.into()),
        ),
        ("http://192.0.2.21:2", dead.clone()),
        ("socks5h://192.0.2.21:2", dead.clone()),
        ("https://192.0.2.21:2", dead),
    ] {
        let started = Instant::now();
        let exchange = send_request(CURL, &build_env(proxy), SERVER, timeout);
        assert_eq!(exchange.result.map(drop), Err(expected.into()), "{proxy}");
        assert!(started.elapsed() < timeout, "{proxy}");
    }
}
