use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::{FactsBuilder, GB, build_disk};
use crate::facts::host::Disk;

const MB: u64 = 1_000_000;

fn build_node_with_data_disk(distro: Distro, disk: Disk) -> FactsBuilder {
    let disk = Disk {
        mount_point: "/var/lib/rancher".into(),
        ..disk
    };
    FactsBuilder::agent(distro)
        .with_disk(
            &format!("{}/agent/containerd", distro.get_default_data_dir()),
            disk.clone(),
        )
        .with_disk(&format!("{}/data", distro.get_default_data_dir()), disk)
}

fn build_node_with_empty_disk(distro: Distro, size: u64) -> FactsBuilder {
    build_node_with_data_disk(
        distro,
        Disk {
            total_bytes: size,
            ..build_disk(size)
        },
    )
}

#[test]
fn documented_minimum_passes() {
    assert_passes(&CHECK, FactsBuilder::server(Distro::Rke2));
}

#[test]
fn one_cpu_fails_only_for_an_rke2_server() {
    let remove_cpu = |node: FactsBuilder| node.with_file(ONLINE_CPUS_FILE, "0");
    assert_findings(
        &CHECK,
        remove_cpu(FactsBuilder::server(Distro::Rke2)),
        &[("too-small", Severity::Fail)],
    );
    assert_findings(
        &CHECK,
        remove_cpu(FactsBuilder::agent(Distro::Rke2)),
        &[("too-small", Severity::Warn)],
    );
    assert_passes(&CHECK, remove_cpu(FactsBuilder::agent(Distro::K3s)));
}

#[test]
fn low_memory_fails_only_below_the_static_pods_requests() {
    for (meminfo, severity) in [
        ("MemTotal: 980000 kB", Severity::Fail),
        ("MemTotal: 2900000 kB", Severity::Warn),
    ] {
        let node = FactsBuilder::server(Distro::Rke2).with_file(MEMINFO_FILE, meminfo);
        assert_findings(&CHECK, node, &[("too-small", severity)]);
    }
}

#[test]
fn memory_pressure_warns() {
    let node = FactsBuilder::agent(Distro::Rke2).with_file(
        "/proc/pressure/memory",
        "some avg60=50\nfull avg10=1 avg60=40.00 avg300=1",
    );
    assert_findings(&CHECK, node, &[("pressure", Severity::Warn)]);
}

#[test]
fn disk_below_the_eviction_threshold_fails_unless_that_is_overridden() {
    let build = || build_node_with_data_disk(Distro::Rke2, build_disk(4 * GB));
    assert_findings(&CHECK, build(), &[("disk-full", Severity::Fail)]);
    let node = build().with_config("kubelet-arg: eviction-hard=imagefs.available<1%");
    assert_findings(&CHECK, node, &[("disk-full", Severity::Warn)]);
}

#[test]
fn small_disk_fails_only_when_the_install_cannot_fit() {
    for (distro, size, severity) in [
        (Distro::K3s, 50 * MB, Severity::Fail),
        (Distro::K3s, 600 * MB, Severity::Warn),
        (Distro::Rke2, 600 * MB, Severity::Fail),
        (Distro::Rke2, 4 * GB, Severity::Warn),
    ] {
        assert_findings(
            &CHECK,
            build_node_with_empty_disk(distro, size),
            &[("disk-full", severity)],
        );
    }
}

#[test]
fn small_disk_warns_once_the_images_are_on_it() {
    let node = build_node_with_empty_disk(Distro::Rke2, 600 * MB).with_directory(
        "/var/lib/rancher/rke2/agent/containerd",
        &[("containerd.log", "")],
    );
    assert_findings(&CHECK, node, &[("disk-full", Severity::Warn)]);
}

#[test]
fn too_few_inodes_fail() {
    let build = |free_inodes| {
        build_node_with_data_disk(
            Distro::Rke2,
            Disk {
                free_inodes,
                ..build_disk(50 * GB)
            },
        )
    };
    assert_findings(&CHECK, build(Some(100)), &[("no-inodes", Severity::Fail)]);
    assert_findings(
        &CHECK,
        build(Some(30_000)),
        &[("no-inodes", Severity::Warn)],
    );
    assert_passes(&CHECK, build(None));
}

#[test]
fn only_a_step_that_adds_capacity_is_a_possible_repair() {
    for (step, expected) in [
        ("xfs_growfs /var/lib/rancher", true),
        ("mount /dev/sdb /var/lib/rancher", true),
        ("rm -rf /tmp/build", false),
        ("df -h", false),
    ] {
        let node = build_node_with_empty_disk(Distro::K3s, 50 * MB).with_script_step(step);
        assert_eq!(
            run_check(&CHECK, node).unwrap().findings[0]
                .possible_repair
                .is_some(),
            expected,
            "{step}"
        );
    }
}

#[test]
fn missing_meminfo_is_undecided() {
    assert_undecided(
        &CHECK,
        FactsBuilder::agent(Distro::K3s).without_file(MEMINFO_FILE),
        UndecidedCause::Inconclusive,
    );
}
