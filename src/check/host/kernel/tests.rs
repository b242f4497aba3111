use super::*;
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::FactsBuilder;
use crate::facts::host::Module;
use crate::facts::request::Observation;
use crate::model::linux::files::Program;
use crate::model::linux::os::Os;

fn build_node_with_module(name: &str, state: Module) -> FactsBuilder {
    FactsBuilder::agent(Distro::K3s).with_observation(
        FactRequest::Module(name.into()),
        Ok(Observation::Module(state)),
    )
}

/// A node with protect-kernel-defaults, on which only kernel.keys.root_maxkeys is wrong.
fn build_protected_node() -> FactsBuilder {
    FactsBuilder::agent(Distro::K3s)
        .with_config("protect-kernel-defaults: true")
        .with_file("/proc/sys/vm/overcommit_memory", "1")
        .with_file("/proc/sys/kernel/panic", "10")
        .with_file("/proc/sys/kernel/panic_on_oops", "1")
        .with_file("/proc/sys/kernel/keys/root_maxbytes", "25000000")
}

fn has_possible_repair(node: FactsBuilder) -> bool {
    run_check(&CHECK, node).unwrap().findings[0]
        .possible_repair
        .is_some()
}

#[test]
fn loadable_modules_and_swap_pass() {
    assert_passes(&CHECK, FactsBuilder::agent(Distro::Rke2));
}

#[test]
fn each_load_failure_has_its_code() {
    for (state, code) in [
        (Module::Absent, "missing-module"),
        (
            Module::BlockedBy("/etc/modprobe.d/cis.conf".into()),
            "blocked-module",
        ),
        (Module::LoadingDisabled, "loading-disabled"),
        (Module::KernelReplaced, "kernel-replaced"),
    ] {
        assert_findings(
            &CHECK,
            build_node_with_module("vxlan", state.clone()),
            &[(code, Severity::Fail)],
        );
        assert_findings(
            &CHECK,
            build_node_with_module("br_netfilter", state),
            &[(code, Severity::Warn)],
        );
    }
}

#[test]
fn unused_module_may_be_absent() {
    assert_passes(
        &CHECK,
        build_node_with_module("vxlan", Module::Absent).with_config("flannel-backend: host-gw"),
    );
    assert_passes(
        &CHECK,
        build_node_with_module("overlay", Module::Absent).with_config("snapshotter: native"),
    );
}

#[test]
fn absent_modprobe_warns() {
    let node = FactsBuilder::agent(Distro::K3s).with_observation(
        FactRequest::Program("modprobe".into()),
        Ok(Observation::Program(Program::Absent)),
    );
    assert_findings(&CHECK, node, &[("no-modprobe", Severity::Warn)]);
}

#[test]
fn unavailable_module_state_is_undecided_beside_a_warning() {
    let node = build_node_with_module("bridge", Module::Absent).with_observation(
        FactRequest::Module("veth".into()),
        undecided(UndecidedCause::NeedsRoot, "denied"),
    );
    assert_undecided(&CHECK, node, UndecidedCause::NeedsRoot);
}

#[test]
fn only_removal_of_the_blocking_file_is_a_possible_repair() {
    let build = || {
        build_node_with_module(
            "overlay",
            Module::BlockedBy("/etc/modprobe.d/cis.conf".into()),
        )
    };
    assert!(has_possible_repair(
        build().with_script_step("rm /etc/modprobe.d/cis.conf")
    ));
    assert!(!has_possible_repair(
        build().with_script_step("rm /etc/modprobe.d/sound.conf")
    ));
    assert!(!has_possible_repair(
        build().with_script_step("modprobe overlay")
    ));
}

#[test]
fn any_wrong_protected_sysctl_fails() {
    assert_findings(
        &CHECK,
        build_protected_node(),
        &[("protected-sysctls", Severity::Fail)],
    );
    let node = FactsBuilder::agent(Distro::Rke2).with_config("profile: cis");
    assert_findings(&CHECK, node, &[("protected-sysctls", Severity::Fail)]);
}

#[test]
fn only_a_step_that_sets_the_wrong_sysctl_is_a_possible_repair() {
    for (step, expected) in [
        ("sysctl -w kernel.keys.root_maxkeys=1000000", true),
        ("sysctl -p /usr/share/rke2/rke2-cis-sysctl.conf", true),
        ("sysctl -w kernel.panic=10", false),
        ("sysctl kernel.keys.root_maxkeys", false),
        ("sysctl --system", false),
    ] {
        assert_eq!(
            has_possible_repair(build_protected_node().with_script_step(step)),
            expected,
            "{step}"
        );
    }
    let node = build_protected_node()
        .with_script_step("sysctl --system")
        .with_join(|join| {
            join.effects.files.insert(
                "/etc/sysctl.d/90.conf".into(),
                "kernel.keys.root_maxkeys=1000000".into(),
            );
        });
    assert!(has_possible_repair(node));
}

#[test]
fn last_forwarding_assignment_decides() {
    let build = || {
        FactsBuilder::agent(Distro::K3s).with_directory(
            "/usr/lib/sysctl.d",
            &[("50-a.conf", "net.ipv4.ip_forward = 0")],
        )
    };
    assert_findings(&CHECK, build(), &[("forwarding-pinned", Severity::Warn)]);
    assert_passes(
        &CHECK,
        build().with_directory("/etc/sysctl.d", &[("60-b.conf", "net.ipv4.ip_forward=1")]),
    );
    assert_passes(
        &CHECK,
        build().with_directory("/etc/sysctl.d", &[("50-a.conf", "")]),
    );
}

#[test]
fn swap_fails_with_fail_swap_on() {
    let build =
        || FactsBuilder::agent(Distro::Rke2).with_config("kubelet-arg: [fail-swap-on=true]");
    assert_findings(&CHECK, build(), &[("swap", Severity::Fail)]);
    assert!(has_possible_repair(build().with_script_step("swapoff -a")));
}

#[test]
fn old_operating_system_and_kernel_warn() {
    let node = FactsBuilder::agent(Distro::Rke2).with_facts(|facts| {
        facts.machine.os = Os::parse("ID=centos\nVERSION_ID=7");
        facts.machine.kernel = "3.10.0-1160.el7.x86_64".into();
    });
    assert_findings(
        &CHECK,
        node,
        &[
            ("end-of-life", Severity::Warn),
            ("old-kernel", Severity::Warn),
        ],
    );
}
