//! dnsmasq, the hosts file, and names with several addresses.

use crate::network::TestNetwork;
use crate::support::fakes::{FakeRancher, build_registration_command};
use crate::support::pki;
use crate::support::server::Server;
use crate::{RANCHER, start_rancher};

const CHECKS: &str = "dns,server.connect,server.cacerts";

#[test]
fn each_way_of_not_resolving_is_told_apart() {
    let network = TestNetwork::new();
    start_rancher("192.0.2.10:443");
    network.start_dns(&["rancher.test,192.0.2.10"]);
    network.start_dnsmasq("192.0.2.3", &[], "'--local=/#/'");
    network.start_dnsmasq("192.0.2.4", &[], "");
    network.start_dnsmasq(
        "192.0.2.5",
        &["rancher.test,192.0.2.10"],
        "'--local=/#/' --address=/corp.test/192.0.2.33",
    );
    network.drop_packets("ip daddr 192.0.2.6");
    let node = network.create_node();
    for (resolv_conf, hosts, expected, message) in [
        (
            "nameserver 192.0.2.2\r\noptions unknown-option\r\n",
            "",
            "",
            "rancher.test is 192.0.2.10",
        ),
        (
            "nameserver 192.0.2.3",
            "",
            "dns.resolve:unknown-name",
            "NXDOMAIN",
        ),
        (
            "nameserver 192.0.2.4",
            "",
            "dns.resolve:nameserver-error",
            "REFUSED",
        ),
        (
            "nameserver 192.0.2.6",
            "",
            "dns.resolve:no-answer",
            "timed out",
        ),
        (
            "nameserver 192.0.2.7",
            "",
            "dns.resolve:no-answer",
            "nothing listens",
        ),
        (
            "",
            "",
            "dns.resolve:no-nameserver ~dns.pods:public-fallback",
            "resolv.conf",
        ),
        (
            "nameserver 192.0.2.6\nnameserver 192.0.2.2",
            "",
            "~dns.consistency:nameserver-down",
            "192.0.2.6",
        ),
        (
            "nameserver 192.0.2.2\nnameserver 192.0.2.3",
            "",
            "~dns.consistency:nameservers-differ",
            "192.0.2.3",
        ),
        (
            "nameserver 192.0.2.3\nnameserver 192.0.2.2",
            "",
            "dns.resolve:unknown-name ~dns.consistency:nameservers-differ",
            "192.0.2.2",
        ),
        (
            "nameserver 192.0.2.2",
            "192.0.2.12 Rancher.Test",
            "server.connect:refused ~dns.consistency:hosts-file-differs ~dns.pods:unknown-to-pods",
            "DNS gives 192.0.2.10",
        ),
        (
            "nameserver 192.0.2.3",
            "192.0.2.10 rancher.test",
            "~dns.pods:unknown-to-pods",
            "only /etc/hosts",
        ),
        (
            "nameserver 192.0.2.5\nsearch corp.test",
            "",
            "~dns.pods:search-wildcard",
            "rancher.test.corp.test",
        ),
    ] {
        node.write("/etc/resolv.conf", resolv_conf);
        node.write("/etc/hosts", format!("127.0.0.1 localhost\n{hosts}"));
        node.run(
            CHECKS,
            &[
                "--command",
                &build_registration_command(RANCHER, ""),
                "--timeout",
                "4s",
            ],
        )
        .assert_findings(expected)
        .assert_output_contains(message);
    }
}

#[test]
fn a_name_that_the_script_puts_in_the_hosts_file_resolves() {
    let network = TestNetwork::new();
    start_rancher("192.0.2.10:443");
    network.start_dns(&[]);
    let node = network.create_node();
    let after = |step: &str| {
        node.run(
            "dns.resolve,server.connect",
            &[
                "--command",
                &format!("{step}\n{}", build_registration_command(RANCHER, "")),
            ],
        )
    };
    after("echo 127.0.1.1 $(hostname) >>/etc/hosts").assert_findings("dns.resolve:unknown-name");
    after("grep -q rancher /etc/hosts || echo 192.0.2.10 rancher.test | sudo tee -a /etc/hosts")
        .assert_findings("")
        .assert_passed("server.connect");
    after("sed -i /rancher/d /etc/hosts; echo 192.0.2.10 rancher.test >>/etc/hosts")
        .assert_findings("")
        .assert_passed("server.connect");
    after("echo $(cat address) rancher.test >>/etc/hosts")
        .assert_findings("")
        .assert_output_contains("the script may repair that");
    after("echo nameserver 192.0.2.3 >/etc/resolv.conf")
        .assert_findings("")
        .assert_output_contains("the script may repair that");
}

#[test]
fn every_address_of_both_families_is_tried() {
    let (network, ca) = (TestNetwork::new(), pki::create_ca("CA"));
    network.start_dns(&[
        "rancher.test,192.0.2.10,2001:db8::10",
        "rancher.test,192.0.2.11",
    ]);
    let serve = |address| {
        Server::bind(
            address,
            [FakeRancher::new(Some(&ca))
                .create_backend(&[&ca.issue("rancher", &["rancher.test"])])],
        )
    };
    let (node, _, by_ipv6) = (
        network.create_node(),
        serve("192.0.2.10:443"),
        serve("[2001:db8::10]:443"),
    );
    let run = || {
        node.run(
            CHECKS,
            &[
                "--command",
                &build_registration_command(RANCHER, ""),
                "--timeout",
                "4s",
            ],
        )
    };
    run()
        .assert_findings("~server.connect:refused")
        .assert_output_contains("192.0.2.11:443");
    serve("192.0.2.11:443");
    run().assert_findings("");
    node.sh("ip addr add 2001:db8::100/64 dev eth0 nodad");
    run()
        .assert_findings("")
        .assert_output_contains("[2001:db8::10]:443");
    assert!(by_ipv6.list_requests().len() >= 20);
    network.drop_packets("ip daddr 192.0.2.11");
    run().assert_findings("~server.connect:dropped");
}

#[test]
fn a_metadata_address_is_never_contacted() {
    let network = TestNetwork::new();
    crate::network::sh("ip addr add 169.254.169.254/32 dev lan");
    let bait = std::net::TcpListener::bind("169.254.169.254:443").unwrap();
    bait.set_nonblocking(true).unwrap();
    network.start_dns(&["rancher.test,169.254.169.254"]);
    network
        .create_node()
        .run(
            CHECKS,
            &["--command", &build_registration_command(RANCHER, "")],
        )
        .assert_findings("server.connect:metadata-address");
    assert_eq!(
        bait.accept().unwrap_err().kind(),
        std::io::ErrorKind::WouldBlock
    );
}

#[test]
fn the_name_and_the_trust_that_only_the_pod_needs_are_checked() {
    let network = TestNetwork::new();
    network.start_dns(&["rancher.test,192.0.2.10", "public.test,192.0.2.11"]);
    let (ca, node) = (pki::create_ca("Site CA"), network.create_node());
    let lax = FakeRancher {
        strict: false,
        ..FakeRancher::new(None)
    };
    Server::bind(
        "192.0.2.10:443",
        [lax.clone()
            .create_backend(&[&ca.issue("rancher", &["rancher.test"])])],
    );
    node.write("/usr/local/share/ca-certificates/site.crt", &ca.pem);
    node.sh("cat /usr/local/share/ca-certificates/site.crt >> /etc/ssl/certs/ca-certificates.crt");
    node.run(
        "tls",
        &["--command", &build_registration_command(RANCHER, "")],
    )
    .assert_findings("~tls.chain:host-store-only");
    let public = network.public_ca.issue("rancher", &["public.test"]);
    Server::bind(
        "192.0.2.11:443",
        [FakeRancher::new(None).create_backend(&[&public])],
    );
    let relaxed = build_registration_command("https://public.test", "")
        .replace("| sh", "| CATTLE_AGENT_STRICT_VERIFY=false sh");
    node.run("tls", &["--command", &relaxed])
        .assert_findings("~tls.mode:strict-pod-without-ca");
    Server::bind(
        "192.0.2.11:8443",
        [FakeRancher {
            server_url: Some("https://gone.test".into()),
            ..lax
        }
        .create_backend(&[&public])],
    );
    node.run(
        "dns.resolve",
        &[
            "--command",
            &build_registration_command("https://public.test:8443", ""),
        ],
    )
    .assert_findings("dns.resolve:server-url-unknown");
}
