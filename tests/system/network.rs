//! A network of its own for each test, with throw-away nodes and real programs around them.
//!
//! The calling thread moves into new network and mount namespaces, so nothing here can reach the machine's network.
#![allow(
    dead_code,
    reason = "the tests and the benchmark each need a different part"
)]

use std::cell::{Cell, RefCell};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use prejoin::util::digest::sha256;

use crate::support::output::RunOutput;
use crate::support::pki::{self, Cert};

pub const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
pub const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools");
pub const NAMESERVER: &str = "192.0.2.2";
const SCRATCH: &str = "/run/test";

/// Runs a script, and returns what it printed.
#[track_caller]
pub fn sh(script: &str) -> String {
    assert_success(
        Command::new("sh")
            .args(["-ec", script])
            .env_clear()
            .env("PATH", PATH),
    )
}

#[track_caller]
pub fn assert_success(command: &mut Command) -> String {
    let output = command
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}; run tests/system/prepare"));
    let printed = String::from_utf8_lossy_owned(output.stdout);
    assert!(
        output.status.success(),
        "{command:?}\n{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    assert!(
        (0..3000).any(|_| done() || {
            std::thread::sleep(Duration::from_millis(20));
            false
        }),
        "gave up waiting for {what}"
    );
}

pub struct TestNetwork {
    /// In every node's trust store.
    pub public_ca: Cert,
    children: RefCell<Vec<Child>>,
    files: Cell<usize>,
    nodes: Cell<usize>,
}

impl TestNetwork {
    /// The servers' side has the addresses 192.0.2.1 to 192.0.2.60.
    pub fn new() -> Self {
        // SAFETY: unshare changes only this thread's namespaces, and leaves its descriptors alone.
        #[expect(unsafe_code, reason = "the standard library has no unshare")]
        let outcome = unsafe { libc::unshare(libc::CLONE_NEWNET | libc::CLONE_NEWNS) };
        assert_eq!(outcome, 0, "the system tests need root");
        sh(&format!(
            "mount --make-rprivate /; mount -t tmpfs -o size=100g run /run; mkdir {SCRATCH}
             ip link set lo up; ip link add lan address 02:00:00:00:00:01 type bridge; ip link set lan up
             for n in $(seq 60); do echo addr add 192.0.2.$n/24 dev lan; done | ip -batch -
             ip addr add 2001:db8::10/64 dev lan nodad"
        ));
        Self {
            public_ca: pki::create_ca("Public Root"),
            children: RefCell::default(),
            files: Cell::new(0),
            nodes: Cell::new(0),
        }
    }

    pub fn write_file(&self, content: impl AsRef<[u8]>) -> String {
        let path = format!(
            "{SCRATCH}/file-{}",
            self.files.replace(self.files.get() + 1)
        );
        std::fs::write(&path, content).unwrap();
        path
    }

    /// A node that is this machine as it would be when new.
    pub fn create_node(&self) -> Node {
        let node = self.create_node_from("/");
        node.sh("rm -rf /etc/rancher /var/lib/rancher /etc/cni /etc/kubernetes /etc/prejoin /etc/ssl/certs /usr/local/share/ca-certificates/* /etc/environment");
        node.write("/etc/ssl/certs/ca-certificates.crt", &self.public_ca.pem);
        node
    }

    /// Its changes go to an overlay, and `lower` stays as it is.
    pub fn create_node_from(&self, lower: &str) -> Node {
        assert!(
            Path::new(lower).join("usr").exists(),
            "there is no root at {lower}; run tests/system/prepare"
        );
        let number = self.nodes.replace(self.nodes.get() + 1) + 1;
        let (name, address) = (
            format!("node-{number}"),
            format!("192.0.2.{}", 100 + number),
        );
        let root = format!("{SCRATCH}/{name}/root");
        sh(&format!(
            "mkdir -p {root} {root}/../upper {root}/../work; cd {root}/..; touch uts; unshare --uts=uts hostname {name}
             ip netns add {name}; ip link add {name} type veth peer name eth0 netns {name}; ip link set {name} master lan up
             printf 'link set lo up\\naddr add {address}/24 dev eth0\\nlink set eth0 up\\nroute add default via 192.0.2.1\\n' | ip -n {name} -batch -
             mount -t overlay -o lowerdir={lower},upperdir=upper,workdir=work node root
             mount -t proc proc root/proc; mount --rbind /dev root/dev; mount -t tmpfs run root/run; mkdir -p root/run/systemd/system
             nsenter --net=/run/netns/{name} mount -t sysfs sysfs root/sys; mount --rbind /sys/fs/cgroup root/sys/fs/cgroup
             touch root/usr/local/bin/prejoin; mount --bind {} root/usr/local/bin/prejoin",
            env!("CARGO_BIN_EXE_prejoin")
        ));
        wait_until("the link", || {
            sh(&format!("bridge link show dev {name}")).contains("forwarding")
        });
        let node = Node {
            name,
            address,
            root,
        };
        node.write("/etc/resolv.conf", format!("nameserver {NAMESERVER}\n"));
        node.write("/etc/hosts", "127.0.0.1 localhost\n");
        node.write("/etc/machine-id", format!("{number:032}\n"));
        node
    }

    /// Keeps a program running until the test ends.
    pub fn spawn(&self, command: &mut Command) -> String {
        let log = self.write_file("");
        let to_log = || std::fs::File::options().append(true).open(&log).unwrap();
        let child = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(to_log())
            .stderr(to_log())
            .spawn();
        self.children.borrow_mut().push(
            child.unwrap_or_else(|error| panic!("{command:?}: {error}; run tests/system/prepare")),
        );
        log
    }

    fn serve(&self, command: &str, address: &str) {
        let log = self.spawn(
            Command::new("sh")
                .args(["-c", &format!("exec {command}")])
                .env_clear()
                .env("PATH", PATH),
        );
        wait_until(command, || {
            assert!(
                self.children
                    .borrow_mut()
                    .last_mut()
                    .unwrap()
                    .try_wait()
                    .unwrap()
                    .is_none(),
                "{}",
                std::fs::read_to_string(&log).unwrap()
            );
            sh("ss -Hltn").contains(&format!("{address} "))
        });
    }

    /// `records` are `name,address` pairs. Any other name does not exist.
    pub fn start_dnsmasq(&self, address: &str, records: &[&str], options: &str) {
        let records: String = records
            .iter()
            .flat_map(|record| [" --host-record=", record])
            .collect();
        self.serve(
            &format!("dnsmasq -k -C /dev/null -R -h -z -u root --pid-file= -a {address} {options}{records}"),
            &format!("{address}:53"),
        );
    }

    pub fn start_dns(&self, records: &[&str]) {
        self.start_dnsmasq(NAMESERVER, records, "'--local=/#/'");
    }

    pub fn start_haproxy(&self, address: &str, tls: &[&Cert], settings: &str, backends: &[&str]) {
        let (mode, certificate) = if tls.is_empty() {
            ("tcp", String::new())
        } else {
            (
                "http",
                format!("ssl crt {}", self.write_file(pki::format_pem_bundle(tls))),
            )
        };
        let servers: String = backends
            .iter()
            .enumerate()
            .map(|(index, backend)| format!("server s{index} {backend}\n"))
            .collect::<Vec<_>>()
            .concat();
        let config = format!(
            "global\nmaxconn 500\nnbthread 1\nlisten front\nmode {mode}\nbind {address} {certificate}\nbalance roundrobin\ntimeout connect 2s\ntimeout client 20s\ntimeout server 20s\n{settings}\n{servers}"
        );
        self.serve(
            &format!("haproxy -db -f {}", self.write_file(config)),
            address,
        );
    }

    /// Terminates TLS and offers HTTP/2. Only in the mode `http` does it translate for `backend`.
    pub fn start_http2_haproxy(&self, address: &str, leaf: &Cert, mode: &str, backend: &str) {
        let certificate = self.write_file(pki::format_pem_bundle(&[leaf]));
        let config = format!(
            "global\nmaxconn 500\nnbthread 1\nlisten front\nmode {mode}\nbind {address} ssl crt {certificate} alpn h2,http/1.1\ntimeout connect 2s\ntimeout client 20s\ntimeout server 20s\nserver backend {backend} ssl verify none\n"
        );
        self.serve(
            &format!("haproxy -db -f {}", self.write_file(config)),
            address,
        );
    }

    /// One `server` block for nginx.
    pub fn format_nginx_site(&self, address: &str, chain: &[&Cert], directives: &str) -> String {
        let pair = self.write_file(pki::format_pem_bundle(chain));
        format!(
            "server {{ listen {address} ssl; ssl_certificate {pair}; ssl_certificate_key {pair}; {directives} }}"
        )
    }

    /// `address` is that of the last site in `http`.
    pub fn start_nginx(&self, address: &str, http: &str) {
        let directories = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {SCRATCH};"))
            .concat();
        let config = format!(
            "daemon off; master_process off; pid {}; events {{ worker_connections 2000; }} http {{ access_log off; ssl_protocols TLSv1.2 TLSv1.3; {directories} {http} }}",
            self.write_file("")
        );
        self.serve(
            &format!("nginx -e stderr -c {}", self.write_file(config)),
            address,
        );
    }

    /// The Distribution registry, empty. `login` is a user and password.
    pub fn start_registry(&self, address: &str, tls: &[&Cert], login: Option<(&str, &str)>) {
        let mut config =
            format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp:\n  addr: {address}\n");
        if !tls.is_empty() {
            config += &format!(
                "  tls: {{certificate: {0}, key: {0}}}\n",
                self.write_file(pki::format_pem_bundle(tls))
            );
        }
        if let Some((user, password)) = login {
            config += &format!(
                "auth: {{htpasswd: {{realm: test, path: {}}}}}\n",
                self.write_file(sh(&format!("htpasswd -nbB {user} {password}")))
            );
        }
        self.serve(
            &format!("docker-registry serve {}", self.write_file(config)),
            address,
        );
    }

    /// Pushes an image with one empty layer, by the registry's own API.
    pub fn push_image(&self, origin: &str, login: &str, repository: &str, tag: &str) {
        let curl = format!("curl -fsSk -u '{login}'");
        let upload = |content: &[u8], kind: &str| {
            let digest = format!("sha256:{}", sha256(content));
            let location = sh(&format!(
                "{curl} -X POST -o /dev/null -w '%header{{location}}' {origin}/v2/{repository}/blobs/uploads/"
            ));
            sh(&format!(
                "{curl} -T {} '{location}&digest={digest}'",
                self.write_file(content)
            ));
            serde_json::json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest, "size": content.len()})
        };
        let layer = upload(&[0; 1024], "layer.v1.tar");
        let arch = if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "amd64"
        };
        let config = serde_json::json!({"architecture": arch, "os": "linux", "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}});
        let manifest = serde_json::json!({"schemaVersion": 2, "config": upload(config.to_string().as_bytes(), "config.v1+json"), "layers": [layer]});
        sh(&format!(
            "{curl} -H 'Content-Type: application/vnd.oci.image.manifest.v1+json' -T {} {origin}/v2/{repository}/manifests/{tag}",
            self.write_file(manifest.to_string())
        ));
    }

    /// It resolves names through this network's nameserver.
    pub fn start_tinyproxy(&self, address: &str, settings: &str) {
        sh(&format!(
            "mount --bind {} /etc/resolv.conf",
            self.write_file(format!("nameserver {NAMESERVER}\n"))
        ));
        let (host, port) = address.split_once(':').unwrap();
        self.serve(
            &format!(
                "tinyproxy -d -c {}",
                self.write_file(format!("Listen {host}\nPort {port}\n{settings}\n"))
            ),
            address,
        );
    }

    /// Silently discards the nodes' packets that fit an nftables match.
    pub fn drop_packets(&self, packets: &str) {
        sh(&format!(
            "nft 'add table inet test; add chain inet test in {{ type filter hook input priority 0; }}; add rule inet test in iifname lan {packets} drop'"
        ));
    }
}

impl Drop for TestNetwork {
    fn drop(&mut self) {
        for mut child in self.children.take() {
            rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            )
            .ok();
            child.wait().ok();
        }
    }
}

pub struct Node {
    pub name: String,
    pub address: String,
    /// Its root, as seen from outside.
    pub root: String,
}

impl Node {
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = format!("{}{path}", self.root);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::remove_file(&path).ok();
        std::fs::write(path, content).unwrap();
    }

    pub fn write_executable(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(
            format!("{}{path}", self.root),
            std::fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }

    pub fn configure(&self, url: &str, token: &str, more: &str) {
        self.write(
            "/etc/rancher/rke2/config.yaml",
            format!("server: {url}\ntoken: {token}\n{more}"),
        );
    }

    /// The words may start with assignments.
    pub fn build_command(&self, words: &[&str]) -> Command {
        let mut command = Command::new("nsenter");
        command
            .args([
                format!("--net=/run/netns/{}", self.name),
                format!("--uts={}/../uts", self.root),
            ])
            .args(["chroot", &self.root, "env", "-i"]);
        command
            .args([&format!("PATH={PATH}"), "LANG=C.UTF-8", "HOME=/root"])
            .args(words);
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        assert_success(&mut self.build_command(&["SYSTEMD_OFFLINE=1", "sh", "-ec", script]))
    }

    /// `before` is what a shell line would have in front of prejoin.
    pub fn run_under(&self, before: &[&str], only: &str, arguments: &[&str]) -> RunOutput {
        RunOutput::run_command(
            &mut self.build_command(
                &[
                    before,
                    &["prejoin"],
                    arguments,
                    &["--format", "json", "--only", only],
                ]
                .concat(),
            ),
        )
    }

    pub fn run(&self, only: &str, arguments: &[&str]) -> RunOutput {
        self.run_under(&[], only, arguments)
    }
}
