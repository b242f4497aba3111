use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::FactsBuilder;

const ALL_V1_CONTROLLERS: &str = "4:pids:/\n3:memory:/\n2:cpuset:/\n1:cpu,cpuacct:/\n0::/";
const ALLOW_V1: &str = "kind: KubeletConfiguration\nfailCgroupV1: false # until the upgrade\n";
const DROP_IN_DIRECTORY: &str = "/var/lib/rancher/k3s/agent/etc/kubelet.conf.d";

fn build_v1_node(cgroups: &str) -> FactsBuilder {
    FactsBuilder::agent(Distro::K3s)
        .without_file(V2_CONTROLLERS_FILE)
        .with_file(PROCESS_CGROUPS_FILE, cgroups)
}

fn build_refused_node() -> FactsBuilder {
    build_v1_node(ALL_V1_CONTROLLERS).with_version("1.35")
}

#[test]
fn v2_with_all_controllers_passes() {
    assert_passes(
        &CHECK,
        FactsBuilder::agent(Distro::Rke2).with_version("1.35"),
    );
}

#[test]
fn missing_v2_controller_fails() {
    let node = FactsBuilder::agent(Distro::K3s).with_file(V2_CONTROLLERS_FILE, "cpuset cpu pids");
    assert_findings(&CHECK, node, &[("missing-controller", Severity::Fail)]);
}

#[test]
fn missing_v1_controller_fails_only_for_memory_and_pids() {
    for (controller, severity) in [
        ("cpuset", Severity::Warn),
        ("memory", Severity::Fail),
        ("pids", Severity::Fail),
    ] {
        let node =
            build_v1_node(&ALL_V1_CONTROLLERS.replace(controller, "other")).with_version("1.34");
        assert_findings(&CHECK, node, &[("missing-controller", severity)]);
    }
}

#[test]
fn v1_severity_depends_on_the_version() {
    assert_passes(
        &CHECK,
        build_v1_node(ALL_V1_CONTROLLERS).with_version("1.34"),
    );
    assert_findings(
        &CHECK,
        build_refused_node(),
        &[("version-one", Severity::Fail)],
    );
    assert_findings(
        &CHECK,
        build_v1_node(ALL_V1_CONTROLLERS),
        &[("version-one", Severity::Warn)],
    );
}

#[test]
fn v1_is_allowed_by_flag_drop_in_config_and_config_dir() {
    for node in [
        build_refused_node().with_config("kubelet-arg: fail-cgroupv1=false"),
        build_refused_node().with_directory(DROP_IN_DIRECTORY, &[("50-v1.conf", ALLOW_V1)]),
        build_refused_node()
            .with_config("kubelet-arg: config=/etc/kubelet.yaml")
            .with_file("/etc/kubelet.yaml", ALLOW_V1),
        build_refused_node()
            .with_config("kubelet-arg: config-dir=/etc/kubelet.d")
            .with_directory("/etc/kubelet.d", &[("v1.conf", ALLOW_V1)]),
    ] {
        assert_passes(&CHECK, node);
    }
}

#[test]
fn ignored_or_overridden_drop_in_does_not_allow_v1() {
    for files in [
        &[("v1.yaml", ALLOW_V1)][..],
        &[("1.conf", ALLOW_V1), ("2.conf", "failCgroupV1: true")],
    ] {
        let node = build_refused_node().with_directory(DROP_IN_DIRECTORY, files);
        assert_findings(&CHECK, node, &[("version-one", Severity::Fail)]);
    }
}

#[test]
fn drop_in_written_by_the_script_is_a_possible_repair() {
    let node = build_refused_node().with_join(|join| {
        join.effects
            .files
            .insert(format!("{DROP_IN_DIRECTORY}/v1.conf"), ALLOW_V1.into());
    });
    assert!(
        run_check(&CHECK, node).unwrap().findings[0]
            .possible_repair
            .is_some()
    );
}

#[test]
fn absent_hierarchy_is_undecided() {
    assert_undecided(&CHECK, build_v1_node("0::/"), UndecidedCause::Inconclusive);
}
