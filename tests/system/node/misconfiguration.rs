//! Faults in the node's own files and limits, each on an otherwise healthy node.

use rustix::fs::inotify;

use crate::network::TestNetwork;
use crate::support::fakes::build_registration_command;
use crate::{CLUSTER, RANCHER, start_cluster, start_default_dns};

const CONFIG: &str = "/etc/rancher/rke2/config.yaml";
const AGENT: [&str; 2] = ["--role", "agent"];
const SERVER: [&str; 2] = ["--role", "server"];

#[test]
fn stray_file_is_reported_and_its_join_is_checked() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    let supervisor = start_cluster(&network, &[true], "");
    let node = network.create_node();
    node.configure(CLUSTER, &supervisor.format_k10_token(), "");
    node.sh(&format!(
        "mkdir {CONFIG}.d; cp {CONFIG} /etc/rancher/rke2/other.yaml"
    ));
    node.run("join", &AGENT).assert_findings("");
    node.sh("rm /etc/rancher/rke2/other.yaml");

    for path in [
        "/etc/rancher/rke2/conf.yaml",
        "/etc/rancher/config.yaml",
        "/etc/rancher/rke2/config.yaml.d/join.conf",
    ] {
        node.sh(&format!("mv {CONFIG} {path}"));
        let output = node.run("join,server.token", &AGENT);
        output
            .assert_findings("join.config:misnamed-file")
            .assert_passed("server.token");
        let finding = output.get_finding("join.config", "misnamed-file");
        node.sh(finding.fixes[0].command.as_ref().unwrap());
        node.run("join", &AGENT).assert_findings("");
    }

    node.sh(&format!("mv {CONFIG} {CONFIG}.bak"));
    node.run("join", &[]).assert_findings("");
    node.sh(&format!("mkdir /etc/rancher/k3s; mv {CONFIG}.bak /etc/rancher/k3s/agent.yaml; rm -r /etc/rancher/rke2"));
    node.run("join", &[])
        .assert_findings("join.config:misnamed-file")
        .assert_output_contains("/etc/rancher/k3s/config.yaml");
}

#[test]
fn first_server_probes_its_mirror_and_datastore() {
    let network = TestNetwork::new();
    start_default_dns(&network);
    start_cluster(&network, &[true], "");
    let node = network.create_node();
    node.write(
        CONFIG,
        "datastore-endpoint: postgres://k3s:Zq8Lm3Xv9Tp@cluster.test:9345/k3s\n",
    );
    node.run("server.datastore", &SERVER)
        .assert_findings("~server.datastore:no-token");

    node.write(
        CONFIG,
        "token: token-0001\ndatastore-endpoint: mysql://k3s:Zq8Lm3Xv9Tp@tcp(cluster.test)/k3s\n",
    );
    let output = node.run("server.datastore", &SERVER);
    output
        .assert_findings("server.datastore:unreachable")
        .assert_output_contains("cluster.test:3306");
    assert!(!output.get_combined_output().contains("Zq8Lm3Xv9Tp"));

    node.write(
        "/etc/rancher/rke2/registries.yaml",
        "mirrors:\n  docker.io:\n    endpoint: [https://mirror.invalid]\n",
    );
    node.run("registry", &SERVER)
        .assert_output_contains("mirror.invalid")
        .get_finding("registry.access", "unreachable");
}

#[test]
fn whitespace_around_a_credential_is_reported() {
    let network = TestNetwork::new();
    let node = network.create_node();
    let command = build_registration_command(RANCHER, "--worker --token ' token-0001'");
    node.run("join", &["--command", &command])
        .assert_findings("~join.command:padded-token");

    // The second is the Base64 of "puller:password\n".
    for auth in [
        "{username: puller, password: 'password '}",
        "{auth: cHVsbGVyOnBhc3N3b3JkCg==}",
    ] {
        node.write(
            "/etc/rancher/rke2/registries.yaml",
            format!("configs:\n  registry.test:\n    auth: {auth}\n"),
        );
        node.run("registry.config", &[])
            .assert_findings("~registry.config:padded-credential");
    }
}

#[test]
fn inotify_instances_of_running_processes_are_counted() {
    let network = TestNetwork::new();
    let node = network.create_node();
    // The real limit is the machine's, so the node gets a plain file in its place.
    node.sh("echo 34 > /limit; mount --bind /limit /proc/sys/fs/inotify/max_user_instances");
    let _instances: Vec<_> = (0..34)
        .map(|_| inotify::init(inotify::CreateFlags::CLOEXEC).unwrap())
        .collect();
    let finding = node
        .run("host.kernel", &[])
        .get_finding("host.kernel", "inotify-limit");
    assert_eq!(finding.severity, prejoin::finding::Severity::Fail);
}
