//! `--kubeconfig` against a real kube-apiserver and etcd, with the Role that docs/usage.md gives.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use prejoin::report::Status;
use serde_json::{Value, json};

use crate::network::{Node, TOOLS, TestNetwork, wait_until};
use crate::support::output::RunOutput;
use crate::support::pki::{self, Cert};

const API_URL: &str = "https://192.0.2.30:6443";
const ADMIN_TOKEN: &str = "admin-7k2p9x4w8d3v";
/// Its user has no Role.
const GUEST_TOKEN: &str = "guest-5m1q6z8c2h7t";
const CHECKS: &str = "host.name,server.cluster,server.version";

struct ApiServer {
    ca: Cert,
    ca_path: String,
}

impl ApiServer {
    fn start(network: &TestNetwork) -> Self {
        let ca = pki::create_ca("rke2-server-ca@1700000000");
        let leaf = ca.issue("kube-apiserver", &["192.0.2.30"]);
        let ca_path = network.write_file(&ca.pem);
        let (certificate, key) = (network.write_file(&leaf.pem), network.write_file(&leaf.key));
        let tokens = network.write_file(format!(
            "{ADMIN_TOKEN},admin,1,system:masters\n{GUEST_TOKEN},guest,2\n"
        ));
        let spawn_tool = |name: &str, arguments: &str| {
            let mut command = Command::new(format!("{TOOLS}/kubernetes/bin/{name}"));
            network.spawn(command.env_clear().args(arguments.split_whitespace()));
        };
        spawn_tool("etcd", &format!("--data-dir {ca_path}.etcd"));
        spawn_tool(
            "kube-apiserver",
            &format!(
                "--etcd-servers http://127.0.0.1:2379 --bind-address 192.0.2.30 --advertise-address 192.0.2.30
                 --tls-cert-file {certificate} --tls-private-key-file {key} --client-ca-file {ca_path}
                 --token-auth-file {tokens} --authorization-mode RBAC --service-cluster-ip-range 10.43.0.0/16
                 --service-account-issuer test --service-account-key-file {certificate} --service-account-signing-key-file {key}"
            ),
        );
        let server = Self { ca, ca_path };
        wait_until("kube-apiserver", || server.send_request("/readyz", &[]));
        server
    }

    /// Returns whether the response is a success.
    fn send_request(&self, path: &str, curl_arguments: &[&str]) -> bool {
        let status = Command::new("curl")
            .args([
                "-sf",
                "-o",
                "/dev/null",
                "--noproxy",
                "*",
                "--cacert",
                &self.ca_path,
            ])
            .args(["--oauth2-bearer", ADMIN_TOKEN, &format!("{API_URL}{path}")])
            .args(curl_arguments)
            .status();
        status.unwrap().success()
    }

    #[track_caller]
    fn create_object(&self, path: &str, object: &Value) {
        assert!(
            self.send_request(path, &["--json", &object.to_string()]),
            "{object}"
        );
    }

    fn apply_documented_roles(&self) {
        let manual = include_str!("../../docs/usage.md");
        let mut blocks = manual
            .split("```")
            .filter_map(|block| block.strip_prefix("yaml"));
        let manifest = blocks
            .find(|block| block.contains("kind: ClusterRole"))
            .unwrap();
        for document in manifest.split("---") {
            let object: Value = serde_yaml::from_str(document).unwrap();
            let scope = object["metadata"]["namespace"]
                .as_str()
                .map_or_default(|namespace| format!("/namespaces/{namespace}"));
            let resource = object["kind"].as_str().unwrap().to_lowercase();
            let path = format!("/apis/rbac.authorization.k8s.io/v1{scope}/{resource}s");
            self.create_object(&path, &object);
        }
    }

    fn create_node(&self, name: &str, address: &str, labels: &Value, ready: &str) {
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": address}],
            "conditions": [{"type": "Ready", "status": ready}],
            "nodeInfo": {"kubeletVersion": "v1.20.15+rke2r1"},
        });
        let metadata = json!({"name": name, "labels": labels});
        self.create_object(
            "/api/v1/nodes",
            &json!({"metadata": metadata, "status": status}),
        );
    }

    fn run_prejoin(&self, node: &Node, user: &Value) -> RunOutput {
        let cluster = json!({"server": API_URL, "certificate-authority-data": BASE64_STANDARD.encode(&self.ca.pem)});
        let kubeconfig = json!({
            "current-context": "default",
            "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
            "clusters": [{"name": "default", "cluster": cluster}],
            "users": [{"name": "default", "user": user}],
        });
        node.write("/root/kubeconfig", kubeconfig.to_string());
        node.run(
            CHECKS,
            &[
                "--kubeconfig",
                "/root/kubeconfig",
                "--kubernetes-version",
                "1.33",
            ],
        )
    }
}

#[test]
fn documented_role_reveals_conflicts_and_version_skew() {
    let network = TestNetwork::new();
    let server = ApiServer::start(&network);
    server.apply_documented_roles();
    let node = network.create_node();
    let client = server.ca.issue("prejoin", &[]);
    let reader = json!({
        "client-certificate-data": BASE64_STANDARD.encode(&client.pem),
        "client-key-data": BASE64_STANDARD.encode(&client.key),
    });
    let run_as_reader = || server.run_prejoin(&node, &reader);
    run_as_reader().assert_passed("host.name server.cluster");

    for token in [GUEST_TOKEN, "unknown-3f8n1b6r"] {
        let output = server.run_prejoin(&node, &json!({"token": token}));
        assert_eq!(output.get_check("host.name").status, Status::Unknown);
        assert_eq!(output.get_check("server.cluster").status, Status::Unknown);
    }

    let control_plane = json!({"node-role.kubernetes.io/control-plane": "true"});
    server.create_node("old-server", &node.address, &control_plane, "Unknown");
    let output = run_as_reader();
    output.get_finding("host.name", "address-in-use");
    output.get_finding("server.cluster", "servers-not-ready");
    output.get_finding("server.version", "too-new");

    let secret = json!({"metadata": {"name": "node-1.node-password.rke2"}});
    server.create_object("/api/v1/namespaces/kube-system/secrets", &secret);
    run_as_reader().get_finding("host.name", "stale-password");

    server.create_node("node-1", "192.0.2.50", &json!({}), "Unknown");
    let output = run_as_reader();
    output.get_finding("host.name", "taken");
    assert_eq!(output.get_check("host.name").status, Status::Fail);

    // With its password, it may be the same node at a new address.
    node.write("/etc/rancher/node/password", "0123456789abcdef");
    assert_eq!(run_as_reader().get_check("host.name").status, Status::Warn);
}
