use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, GB, build_disk};
use crate::facts::host::Disk;

fn build_node(distro: Distro, directory: &str, edit: impl FnOnce(&mut Disk)) -> FactsBuilder {
    let mut disk = build_disk(50 * GB);
    disk.mount_point = "/var".into();
    edit(&mut disk);
    FactsBuilder::agent(distro).with_disk(directory, disk)
}

fn build_noexec_node() -> FactsBuilder {
    build_node(Distro::Rke2, "/var/lib/rancher/rke2/data", |disk| {
        disk.is_noexec = true
    })
}

#[test]
fn local_file_system_passes() {
    assert_passes(&CHECK, FactsBuilder::agent(Distro::Rke2));
}

#[test]
fn noexec_fails_for_the_data_directory_and_warns_for_cni_plugins() {
    assert_findings(&CHECK, build_noexec_node(), &[("noexec", Severity::Fail)]);
    let node = build_node(Distro::Rke2, CNI_BIN_DIRECTORY, |disk| {
        disk.is_noexec = true
    });
    assert_findings(&CHECK, node, &[("noexec", Severity::Warn)]);
}

#[test]
fn only_a_step_that_affects_the_noexec_mount_is_a_possible_repair() {
    for (step, expected) in [
        ("mount -o remount,exec /var", true),
        ("mount /var -oremount", true),
        ("mount /dev/sdb1 /var/lib/rancher", true),
        ("mount -o remount,exec /tmp", false),
        ("mount -o remount,nodev /var", false),
        ("mount -o remount,ro /boot", false),
    ] {
        let output = run_check(&CHECK, build_noexec_node().with_script_step(step)).unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{step}"
        );
    }
}

#[test]
fn read_only_data_directory_fails() {
    let node = build_node(Distro::K3s, "/var/lib/rancher/k3s", |disk| {
        disk.is_read_only = true
    });
    assert_findings(&CHECK, node, &[("read-only", Severity::Fail)]);
}

#[test]
fn read_only_install_directory_fails_without_the_fallback() {
    let build = || {
        build_node(Distro::K3s, DEFAULT_BIN_DIRECTORY, |disk| {
            disk.is_read_only = true
        })
        .with_join(|join| join.runs_installer = true)
    };
    assert_findings(&CHECK, build(), &[("read-only-prefix", Severity::Fail)]);
    assert_passes(
        &CHECK,
        build().with_directory(K3S_FALLBACK_BIN_DIRECTORY, &[]),
    );
}

#[test]
fn nfs_and_tmpfs_warn() {
    let node = build_node(
        Distro::Rke2,
        "/var/lib/rancher/rke2/agent/containerd",
        |disk| disk.kind = "NFS",
    );
    assert_findings(&CHECK, node, &[("unfit-for-overlay", Severity::Warn)]);
    let node = build_node(Distro::K3s, "/var/lib/rancher/k3s", |disk| {
        disk.kind = "tmpfs"
    });
    assert_findings(&CHECK, node, &[("volatile", Severity::Warn)]);
}

#[test]
fn image_is_checked_by_its_fstab() {
    let build = |fstab| {
        FactsBuilder::agent(Distro::Rke2)
            .with_facts(|facts| facts.machine.is_live = false)
            .with_file(FSTAB_FILE, fstab)
    };
    assert_findings(
        &CHECK,
        build("/dev/b /var xfs nodev,noexec 0 0"),
        &[("noexec", Severity::Fail)],
    );
    assert_passes(
        &CHECK,
        build("/dev/b /var xfs noexec\n/dev/c /var/lib xfs noexec,exec"),
    );
}

#[test]
fn unresponsive_containerd_mount_is_undecided() {
    let node = FactsBuilder::agent(Distro::K3s).with_observation(
        FactRequest::Disk("/var/lib/rancher/k3s/agent/containerd".into()),
        undecided(UndecidedCause::FileTimeout, "timeout"),
    );
    assert_undecided(&CHECK, node, UndecidedCause::FileTimeout);
}
