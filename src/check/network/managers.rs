//! Decides whether NetworkManager or nm-cloud-setup will interfere with the cluster's interfaces.

use crate::check::analysis::node::steps::{
    find_repair_step, list_removed_packages, list_units, may_include, may_mention,
};
use crate::check::prelude::*;
use crate::join::script::effects::ScriptStep;
use crate::model::cluster::releases::RELEASES;

pub const CHECK: Check = check!(
    "network.managers",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const CLOUD_SETUP_NAME: &str = "nm-cloud-setup";
const CLOUD_SETUP_SERVICE: &str = "nm-cloud-setup.service";
const CLOUD_SETUP_TIMER: &str = "nm-cloud-setup.timer";
const NETWORK_MANAGER_UNIT: &str = "NetworkManager";
const CONFIG_PATH: &str = "/etc/NetworkManager/NetworkManager.conf";
const DROP_IN_DIRECTORIES: [&str; 3] = [
    "/etc/NetworkManager/conf.d",
    "/run/NetworkManager/conf.d",
    "/usr/lib/NetworkManager/conf.d",
];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    CloudSetup,
    NetworkManager,
}

fn get_distro_unit(join: &Join) -> &'static str {
    join.distro.get_unit_name(join.is_server())
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let units = [
        CLOUD_SETUP_SERVICE,
        CLOUD_SETUP_TIMER,
        NETWORK_MANAGER_UNIT,
        get_distro_unit(join),
    ];
    [
        build_requests(FactRequest::Unit, units),
        build_requests(FactRequest::FilesIn, DROP_IN_DIRECTORIES),
        vec![
            FactRequest::Server,
            FactRequest::Downloads,
            FactRequest::File(CONFIG_PATH.into()),
        ],
    ]
    .concat()
}

fn evaluate(context: &Context) -> CheckResult {
    combine_results(
        "no network manager will change the cluster's interfaces",
        [check_cloud_setup(context), check_network_manager(context)],
    )
}

fn check_cloud_setup(context: &Context) -> Fact<Vec<Finding>> {
    let is_service_enabled = context.host.unit(CLOUD_SETUP_SERVICE)?.is_enabled;
    if !is_service_enabled && !context.host.unit(CLOUD_SETUP_TIMER)?.is_enabled {
        return Ok(Vec::new());
    }
    let severity =
        Severity::fail_or_warn(is_service_enabled && has_cloud_setup_precondition(context)?);
    let finding = Finding::new(severity, Code::CloudSetup, "nm-cloud-setup is enabled");
    Ok(vec![finding.with_possible_repair(find_repair_step(
        context.join,
        could_disable_cloud_setup,
    ))])
}

/// Whether the unit that will run refuses to start while nm-cloud-setup is enabled.
fn has_cloud_setup_precondition(context: &Context) -> Fact<bool> {
    let join = context.join;
    let is_old_rke2 = join.distro == Distro::Rke2
        && context
            .get_version()
            .is_some_and(|version| version.predates(&RELEASES.changes.cloud_setup_is_tolerated));
    if is_old_rke2 || join.runs_installer {
        return Ok(is_old_rke2);
    }
    Ok(context
        .host
        .unit(get_distro_unit(join))?
        .definition
        .contains(CLOUD_SETUP_NAME))
}

fn could_disable_cloud_setup(step: &ScriptStep) -> bool {
    let packages = list_removed_packages(step);
    may_include(&list_units(step, &["disable", "mask"]), CLOUD_SETUP_NAME)
        || may_include(&packages, "NetworkManager-cloud-setup")
        || packages.contains(&NETWORK_MANAGER_UNIT)
        || (step.program == "rm" && may_mention(step, CLOUD_SETUP_NAME))
}

fn check_network_manager(context: &Context) -> Fact<Vec<Finding>> {
    if context.join.distro != Distro::Rke2 || !context.get_port_config().has_calico() {
        return Ok(Vec::new());
    }
    let unit = context.host.unit(NETWORK_MANAGER_UNIT)?;
    if !unit.is_enabled && !unit.is_active()? {
        return Ok(Vec::new());
    }
    let mut configs = vec![context.host.text(CONFIG_PATH)?];
    for directory in DROP_IN_DIRECTORIES {
        let files = context.host.files_in(directory)?.iter();
        configs.extend(
            files
                .filter(|(path, _)| path.ends_with(".conf"))
                .map(|(_, text)| text.as_str()),
        );
    }
    for (path, text) in &context.join.effects.files {
        if path.starts_with("/etc/NetworkManager/") && path.ends_with(".conf") {
            configs.push(text);
        }
    }
    let excludes_calico =
        |line: &str| line.trim_start().starts_with("unmanaged-devices") && line.contains("cali");
    if configs
        .into_iter()
        .flat_map(str::lines)
        .any(excludes_calico)
    {
        return Ok(Vec::new());
    }
    Ok(vec![Finding::warn(
        Code::NetworkManager,
        "NetworkManager is enabled, and unmanaged-devices does not list the CNI's interfaces",
    )])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
    use crate::facts::builder::FactsBuilder;

    const UNMANAGED_CALICO: &str = "[keyfile]\nunmanaged-devices=interface-name:cali*";
    const DROP_IN_DIRECTORY: &str = "/etc/NetworkManager/conf.d";

    fn build_cloud_node(version: &str) -> FactsBuilder {
        FactsBuilder::agent(Distro::Rke2)
            .with_version(version)
            .with_active_unit(CLOUD_SETUP_SERVICE)
    }

    fn build_managed_node(distro: Distro) -> FactsBuilder {
        FactsBuilder::agent(distro).with_active_unit(NETWORK_MANAGER_UNIT)
    }

    #[test]
    fn cloud_setup_fails_only_where_the_unit_refuses_to_start() {
        assert_findings(
            &CHECK,
            build_cloud_node("v1.33.6+rke2r1"),
            &[("cloud-setup", Severity::Fail)],
        );
        assert_findings(
            &CHECK,
            build_cloud_node("v1.33.7+rke2r1"),
            &[("cloud-setup", Severity::Warn)],
        );
    }

    #[test]
    fn repair_must_disable_the_service() {
        for (command, expected) in [
            (
                "systemctl disable nm-cloud-setup.service nm-cloud-setup.timer",
                true,
            ),
            ("dnf remove -y NetworkManager-cloud-setup", true),
            ("systemctl stop nm-cloud-setup", false),
            ("systemctl disable nm-cloud-setup.timer", false),
        ] {
            let output = run_check(
                &CHECK,
                build_cloud_node("v1.33.6+rke2r1").with_script_step(command),
            )
            .unwrap();
            assert_eq!(
                output.findings[0].possible_repair.is_some(),
                expected,
                "{command}"
            );
        }
    }

    #[test]
    fn network_manager_matters_only_with_calico() {
        assert_findings(
            &CHECK,
            build_managed_node(Distro::Rke2),
            &[("network-manager", Severity::Warn)],
        );
        assert_passes(&CHECK, build_managed_node(Distro::K3s));
    }

    #[test]
    fn existing_or_scripted_drop_in_passes() {
        let files = [("cni.conf", UNMANAGED_CALICO)];
        assert_passes(
            &CHECK,
            build_managed_node(Distro::Rke2).with_directory(DROP_IN_DIRECTORY, &files),
        );
        let builder = build_managed_node(Distro::Rke2).with_join(|join| {
            join.effects.files.insert(
                format!("{DROP_IN_DIRECTORY}/cni.conf"),
                UNMANAGED_CALICO.into(),
            );
        });
        assert_passes(&CHECK, builder);
    }

    #[test]
    fn unreadable_configuration_is_undecided() {
        let builder = build_managed_node(Distro::Rke2).with_observation(
            FactRequest::File(CONFIG_PATH.into()),
            undecided(UndecidedCause::NeedsRoot, "denied"),
        );
        assert_undecided(&CHECK, builder, UndecidedCause::NeedsRoot);
    }
}
