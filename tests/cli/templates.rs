use std::os::unix::fs::symlink;

use prejoin::report::Status;

use crate::support::output::RunOutput;
use crate::{TempDirectory, build_command, get_fixture_path};

const KERNEL: &str = "usr/lib/modules/5.14.0-503.el9.x86_64";
const MODULES: &str = "overlay nf_conntrack nf_nat xt_conntrack xt_comment veth vxlan br_netfilter bridge ip_set nft_compat";

fn build_module_index(modules: &str) -> String {
    modules
        .split(' ')
        .flat_map(|name| ["kernel/net/", name, ".ko.xz:\n"])
        .collect()
}

/// A mounted image with nothing wrong. Its executables create a file if they are run.
pub fn create_image() -> TempDirectory {
    let directory = TempDirectory::new();
    directory.write(
        "usr/lib/os-release",
        "NAME=\"Rocky Linux\"\nID=rocky\nID_LIKE=\"rhel centos\"\nVERSION_ID=9.4\n",
    );
    directory.write("etc/machine-id", "uninitialized\n");
    symlink("/usr/lib/os-release", directory.path("etc/os-release")).unwrap();
    let executables = "curl sha256sum awk mktemp tr cut grep head dd install tee env find id uname tar gzip openssl modprobe systemctl rke2 ../sbin/iptables ../lib/systemd/systemd";
    for name in executables.split(' ') {
        let script = format!("#!/bin/sh\n: > {}\n", directory.path("executed"));
        directory.write_executable(&format!("usr/bin/{name}"), &script);
    }
    directory.write(
        &format!("{KERNEL}/modules.dep"),
        build_module_index(MODULES),
    );
    directory.write("usr/lib/modules/5.14.0-70.el9.x86_64/modules.dep", "");
    directory
}

pub fn check(directory: &TempDirectory, options: &[&str]) -> RunOutput {
    let output = RunOutput::run_command(&mut build_command(
        [
            &[
                "template",
                "--root",
                &directory.path(""),
                "--format",
                "json",
            ],
            options,
        ]
        .concat(),
    ));
    assert!(
        !std::fs::exists(directory.path("executed")).unwrap(),
        "something from the image was run"
    );
    output
}

#[test]
fn a_clean_image_passes_and_facts_of_this_machine_are_skipped() {
    let output = check(&create_image(), &["--strict"]);
    assert_eq!(
        output
            .assert_findings("")
            .assert_passed("host.iptables host.tools host.kernel template.identity")
            .status,
        Some(0)
    );
    assert!(
        [
            "host.resources",
            "host.cgroups",
            "host.name",
            "network.ports",
            "clock.sync"
        ]
        .iter()
        .all(|id| output.get_check(id).status == Status::Skip)
    );
}

#[test]
fn each_fault_in_an_image_is_found() {
    let without_vxlan = build_module_index(&MODULES.replace("vxlan", "other"));
    for (path, content, expected) in [
        (
            "etc/rancher/agent/cattle-id",
            "1",
            "template.identity:registration",
        ),
        (
            "etc/rancher/node/password",
            "1",
            "template.identity:registration",
        ),
        (
            "var/lib/rancher/k3s/agent/client-kubelet.crt",
            "",
            "template.identity:cluster",
        ),
        (
            "var/lib/rancher/rke2/agent/images/rke2-images.tar.zst",
            "",
            "",
        ),
        ("etc/machine-id", "0123", "template.identity:machine-id"),
        (
            "etc/ssh/ssh_host_ed25519_key",
            "",
            "template.identity:ssh-host-keys",
        ),
        (
            &format!("{KERNEL}/modules.dep"),
            &without_vxlan,
            "host.kernel:missing-module",
        ),
        (
            "etc/modprobe.d/cis.conf",
            "install overlay /bin/false\n",
            "host.kernel:blocked-module",
        ),
        (
            "etc/modprobe.d/cis.conf",
            "blacklist overlay\ninstall cramfs /bin/true\n",
            "",
        ),
        (
            "etc/fstab",
            "/dev/a / xfs defaults 0 0\n/dev/b /var xfs nodev,noexec 0 0\n",
            "host.filesystem:noexec",
        ),
        (
            "etc/fstab",
            "/dev/b /var/tmp xfs noexec 0 0\n#/dev/b /var xfs noexec\n",
            "",
        ),
        (
            "etc/rancher/rke2/config.yaml",
            "node-name: a\n",
            "~template.identity:fixed-setting",
        ),
        (
            "etc/rancher/rke2/config.yaml",
            "profile: strict\n",
            "host.security:bad-profile",
        ),
        (
            "etc/selinux/config",
            "SELINUX=enforcing\n",
            "~host.security:no-selinux-policy",
        ),
        (
            "etc/rancher/rke2/config.yaml",
            "profile: cis\ntls-san: [a]\n",
            "host.security:no-etcd-user",
        ),
        (
            "etc/systemd/system/multi-user.target.wants/nm-cloud-setup.service",
            "",
            "~network.managers:cloud-setup",
        ),
        (
            "etc/systemd/system/multi-user.target.wants/firewalld.service",
            "",
            "~network.firewall:unread",
        ),
        (
            "usr/lib/os-release",
            "ID=centos\nID_LIKE=rhel\nVERSION_ID=7\n",
            "~host.kernel:end-of-life",
        ),
    ] {
        let directory = create_image();
        directory.write(path, content);
        check(&directory, &[]).assert_findings(expected);
    }
}

#[test]
fn iptables_matters_by_distribution_method_and_cni() {
    let directory = create_image();
    for path in ["usr/sbin/iptables", "usr/bin/rke2"] {
        std::fs::remove_file(directory.path(path)).unwrap();
    }
    check(&directory, &[])
        .assert_findings("host.iptables:missing")
        .assert_output_contains("chroot")
        .assert_output_contains("dnf install -y iptables-nft");
    check(&directory, &["--install-method", "rpm"]).assert_findings("~host.iptables:missing");
    check(&directory, &["--cni", "cilium"]).assert_findings("host.iptables:missing");
    check(&directory, &["--distro", "k3s"]).assert_findings("");
    symlink("/bin/sh", directory.path("usr/sbin/iptables")).unwrap();
    check(&directory, &[]).assert_findings("host.iptables:broken");
    directory.write_executable("bin/sh", "\x001.8.2\x00");
    check(&directory, &["--distro", "k3s"]).assert_findings("~host.iptables:known-bad-version");
}

#[test]
fn an_images_saved_firewall_rules_are_read() {
    let directory = create_image();
    directory.write(
        "etc/sysconfig/iptables",
        std::fs::read_to_string(get_fixture_path("firewall/iptables.txt"))
            .unwrap()
            .replace("10250", "22"),
    );
    check(&directory, &[]).assert_findings("");
    directory.write("etc/systemd/system/basic.target.wants/iptables.service", "");
    let finding = check(&directory, &[])
        .assert_findings("~network.firewall:blocked")
        .assert_output_contains("10250/tcp")
        .get_finding("network.firewall", "blocked");
    assert!(
        finding.fixes.iter().all(|fix| fix.command.is_none()),
        "a command would change this machine's own rules"
    );
}

#[test]
fn an_image_needs_systemd_and_one_with_no_kernel_does_not_pass_for_it() {
    let directory = create_image();
    std::fs::remove_file(directory.path("usr/lib/systemd/systemd")).unwrap();
    std::fs::remove_dir_all(directory.path("usr/lib/modules")).unwrap();
    assert_eq!(
        check(&directory, &[])
            .assert_findings("host.tools:no-systemd")
            .get_check("host.kernel")
            .status,
        Status::Skip
    );
}
