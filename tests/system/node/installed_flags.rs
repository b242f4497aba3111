//! The installed executable's `--help`, against the built-in flag tables.

use crate::network::TestNetwork;

const FAKE_K3S: &str = r#"
case "$*" in
--version) echo "k3s version $(cat /etc/fake-k3s-version) (0123abcd)" ;;
"agent --help") printf 'OPTIONS:\n   --token value, -t value\n   --server value, -s value\n   --from-the-future value\n' ;;
*) exit 1 ;;
esac
"#;

#[test]
fn help_output_outranks_the_tables() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.write_executable("/usr/local/bin/k3s", FAKE_K3S);
    for (version, key, arguments, expected) in [
        ("v1.37.4+k3s1", "from-the-future", &[][..], ""),
        ("v1.99.0+k3s1", "from-the-future", &[], ""),
        (
            "v1.99.0+k3s1",
            "absent-from-help",
            &[],
            "join.config:refused-key",
        ),
        // The installed executable says nothing about another release.
        (
            "v1.37.4+k3s1",
            "absent-from-help",
            &["--kubernetes-version", "v1.99.0"],
            "~join.config:refused-key",
        ),
    ] {
        node.write("/etc/fake-k3s-version", version);
        node.write(
            "/etc/rancher/k3s/config.yaml",
            format!("server: https://cluster.test:6443\ntoken: test-token-1\n{key}: a\n"),
        );
        node.run("join", &[&["--role", "agent"], arguments].concat())
            .assert_findings(expected);
    }
}
