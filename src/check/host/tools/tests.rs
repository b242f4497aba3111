use super::executables::RANCHER_SCRIPT_EXECUTABLES;
use super::*;
use crate::check::testing::{assert_findings, assert_passes, run_check};
use crate::facts::builder::{FactsBuilder, TestCa};

fn build_installed_node(distro: Distro) -> FactsBuilder {
    FactsBuilder::agent(distro)
        .with_directory(SYSTEMD_RUNTIME_DIRECTORY, &[])
        .with_program(distro.get_executable_name())
}

#[test]
fn only_k3s_runs_under_openrc() {
    let build = |distro: Distro| {
        FactsBuilder::agent(distro)
            .with_program(distro.get_executable_name())
            .with_program("openrc-run")
    };
    assert_passes(&CHECK, build(Distro::K3s));
    assert_findings(
        &CHECK,
        build(Distro::Rke2),
        &[("no-systemd", Severity::Fail)],
    );
}

#[test]
fn ranchers_script_needs_openssl_for_a_private_ca() {
    let build = || {
        let node = build_installed_node(Distro::K3s).with_rancher(&TestCa::new("ca"));
        RANCHER_SCRIPT_EXECUTABLES
            .into_iter()
            .fold(node, FactsBuilder::with_program)
    };
    assert_findings(&CHECK, build(), &[("missing-program", Severity::Fail)]);
    assert_passes(&CHECK, build().with_program("openssl"));
}

#[test]
fn unsupported_architecture_fails() {
    let node =
        build_installed_node(Distro::Rke2).with_facts(|facts| facts.machine.arch = "armv7l".into());
    assert_findings(&CHECK, node, &[("architecture", Severity::Fail)]);
}

#[test]
fn docker_setting_needs_docker() {
    let build = || build_installed_node(Distro::K3s).with_config("docker: true");
    assert_findings(&CHECK, build(), &[("no-container-runtime", Severity::Fail)]);
    assert_passes(&CHECK, build().with_file("/var/run/docker.sock", ""));
    for (step, expected) in [
        ("curl https://get.docker.com", true),
        ("apt install docker.io", true),
        ("apt install jq", false),
    ] {
        let output = run_check(&CHECK, build().with_script_step(step)).unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{step}"
        );
    }
}

#[test]
fn runtime_endpoint_needs_its_socket() {
    let build = || {
        build_installed_node(Distro::Rke2)
            .with_config("container-runtime-endpoint: unix:///run/crio.sock")
    };
    assert_findings(&CHECK, build(), &[("no-container-runtime", Severity::Fail)]);
    assert_passes(&CHECK, build().with_file("/run/crio.sock", ""));
}

#[test]
fn runtime_that_the_cluster_forbids_is_not_required() {
    let node = build_installed_node(Distro::Rke2)
        .with_config("container-runtime-endpoint: unix:///run/crio.sock")
        .with_supervisor(&crate::facts::builder::TestCa::new("server-ca"))
        .with_authenticated_info(|info| {
            info.config.as_mut().unwrap().embedded_registry = Some(true)
        });
    assert_passes(&CHECK, node);
}
