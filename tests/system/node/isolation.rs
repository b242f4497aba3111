//! What a run requires of the machine, and what it leaves untouched.

use prejoin::report::Status;

use crate::network::{TestNetwork, sh, wait_until};
use crate::support::fakes::FakeSupervisor;
use crate::support::output::RunOutput;
use crate::support::pki;
use crate::support::server::Server;
use crate::{CLUSTER, HOST_INDEPENDENT_CHECKS, start_cluster, start_default_dns};

#[test]
fn a_run_opens_nothing_for_writing_and_listens_on_nothing() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let (supervisor, node) = (start_cluster(&network, &[true], ""), network.create_node());
    node.configure(CLUSTER, &supervisor.format_k10_token(), "");
    node.sh("iptables -A INPUT -p tcp --dport 1 -j DROP; nft 'add table inet site; add chain inet site own'; strace -f -e trace=%file,listen,init_module,finit_module -o /trace prejoin --role server --probe-for 0 > /dev/null");
    let trace = node.sh("cat /trace");
    let changes = [
        "O_WRONLY",
        "O_RDWR",
        "O_CREAT",
        "O_TRUNC",
        " listen(",
        " mkdir",
        " unlink",
        " rename",
        " chmod",
        "init_module(",
    ];
    let writes: Vec<&str> = trace
        .lines()
        .filter(|line| changes.iter().any(|change| line.contains(change)))
        .collect();
    assert!(
        trace.contains("config.yaml") && trace.contains("iptables-save") && writes.is_empty(),
        "{writes:#?}"
    );
}

#[test]
fn a_run_completes_with_few_resources_and_missing_files() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let (supervisor, node) = (start_cluster(&network, &[true], ""), network.create_node());
    node.configure(CLUSTER, &supervisor.format_k10_token(), "");
    node.run_under(
        &["prlimit", "--nofile=64", "--as=268435456"],
        HOST_INDEPENDENT_CHECKS,
        &[],
    )
    .assert_findings("")
    .assert_passed("server.cacerts registry.access network.firewall");
    node.write_executable("/usr/local/sbin/iptables", "exec sleep 600");
    assert_eq!(
        node.run("host.iptables", &["--timeout", "1s"])
            .assert_output_contains("did not finish")
            .get_check("host.iptables")
            .status,
        Status::Unknown
    );
    node.sh("rm /usr/local/sbin/iptables /etc/resolv.conf /etc/ssl/certs/*; echo 192.0.2.10 cluster.test >> /etc/hosts; umount /proc");
    let output = node.run("server,tls,host.resources,network.ports", &[]);
    assert_eq!(
        output
            .assert_findings("")
            .assert_passed("server.token")
            .get_check("network.ports")
            .status,
        Status::Unknown
    );
}

#[test]
fn the_binary_runs_in_an_empty_root() {
    let network = TestNetwork::new();
    let root = network.write_file("") + "-root";
    sh(&format!(
        "mkdir {root}; cp {} {root}/prejoin",
        env!("CARGO_BIN_EXE_prejoin")
    ));
    let ca = pki::create_ca("rke2-server-ca@1");
    let server = Server::bind_loopback([FakeSupervisor::new("rke2", &ca).create_backend()]);
    let run_in_root = |url: &str| {
        RunOutput::run_command(
            std::process::Command::new("chroot")
                .args([&root, "/prejoin", "--server", url, "--format", "json"]),
        )
    };
    run_in_root(&server.url()).assert_passed("server.cacerts tls.chain");
    assert_eq!(
        run_in_root(CLUSTER).get_check("dns.resolve").status,
        Status::Fail
    );
}

#[test]
fn a_site_command_is_confined_and_root_must_own_its_file() {
    let network = TestNetwork::new();
    let node = network.create_node();
    let check = |condition: &str| {
        node.write("/etc/prejoin/checks.d/a.yaml", format!("id: site.a\npurpose: Is it so?\nrequire:\n  - command: {condition}\nfix: {{description: Make it so.}}\n"));
        node.run_under(&["SECRET=1"], "site", &[])
    };
    check(r#"{run: [sh, -c, 'test -z "$SECRET$HOME"']}"#).assert_passed("site.a");
    check("{run: [sh, -c, 'sleep 987 & sleep 987'], timeout: 300ms}")
        .assert_findings("site.a:command")
        .assert_output_contains("did not finish");
    wait_until("the command's children to end", || {
        sh("pgrep -f '^sleep 987' || true").is_empty()
    });
    check("{run: ['yes']}")
        .assert_findings("site.a:command")
        .assert_output_contains("printed more than 1 MB");
    check(r#"{run: [echo, '[{"code": "slow", "severity": "warn", "message": "It is slow"}]'], findings: true}"#)
        .assert_findings("~site.a:slow")
        .assert_output_contains("Make it so.");
    check("{run: [echo, '[]'], findings: true}").assert_passed("site.a");
    assert_eq!(
        check("{run: [sleep, '9'], timeout: 100ms, findings: true}").status,
        Some(3)
    );
    for change in [
        "chmod o+w a.yaml",
        "chown 65534 a.yaml",
        "chmod o+w .",
        "chown 65534 ..",
    ] {
        check("{run: ['true']}").assert_passed("site.a");
        node.sh(&format!("cd /etc/prejoin/checks.d; {change}"));
        node.run("site", &[])
            .assert_usage_error("a user other than root");
        node.sh("rm -r /etc/prejoin");
    }
}
