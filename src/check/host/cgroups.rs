//! Whether the cgroup controllers are enabled, in a cgroup version that the kubelet accepts.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::repairs::{find_file_repair, find_repair, list_operands, may_start_unit, runs_any};
use crate::check::prelude::*;
use crate::model::linux::os::Family;
use crate::shell::is_unknown;
use crate::util::format::get_base_name;

pub const CHECK: Check = check!(
    "host.cgroups",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const V2_CONTROLLERS_FILE: &str = "/sys/fs/cgroup/cgroup.controllers";
const PROCESS_CGROUPS_FILE: &str = "/proc/self/cgroup";
const RASPBERRY_PI_CMDLINE_FILES: [&str; 2] = ["/boot/firmware/cmdline.txt", "/boot/cmdline.txt"];
const REQUIRED_CONTROLLERS: [&str; 4] = ["cpu", "cpuset", "memory", "pids"];
/// From this minor version the kubelet refuses cgroup v1 by default.
const FIRST_MINOR_REFUSING_V1: u32 = 35;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    MissingController {
        controller: String,
        cmdline_file: Option<String>,
    },
    #[serde(rename = "version-one")]
    CgroupV1 { has_grubby: bool, supports_v2: bool },
}

#[derive(Deserialize)]
struct KubeletConfig {
    #[serde(rename = "failCgroupV1")]
    fail_cgroup_v1: Option<bool>,
}

fn get_drop_in_directory(join: &Join) -> String {
    format!("{}/agent/etc/kubelet.conf.d", join.get_data_dir())
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = vec![
        FactRequest::FilesIn(get_drop_in_directory(join)),
        FactRequest::Program("openrc-run".into()),
        FactRequest::Downloads,
    ];
    requests.extend(build_requests(
        FactRequest::File,
        [V2_CONTROLLERS_FILE, PROCESS_CGROUPS_FILE],
    ));
    requests.extend(build_requests(
        FactRequest::Entry,
        RASPBERRY_PI_CMDLINE_FILES,
    ));
    requests.extend(build_requests(
        FactRequest::File,
        join.settings.get_kubelet_arg("config"),
    ));
    requests.extend(build_requests(
        FactRequest::FilesIn,
        join.settings.get_kubelet_arg("config-dir"),
    ));
    if join.api_token.is_some() {
        // Rancher's API reveals the cluster's version.
        requests.push(FactRequest::Server);
    }
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    if let Some(text) = context.host.file(V2_CONTROLLERS_FILE)? {
        let controllers: Vec<&str> = text.split_whitespace().collect();
        return Ok(CheckOutput::new(
            "cgroup v2, with the required controllers",
            check_controllers(context, &controllers, true),
        ));
    }
    let controllers: Vec<&str> = (context.host.kernel_file(PROCESS_CGROUPS_FILE)?.lines())
        .filter_map(|line| line.split(':').nth(1))
        .flat_map(|names| names.split(','))
        .filter(|name| !name.is_empty())
        .collect();
    if controllers.is_empty() {
        return inconclusive(if context.host.has_program("openrc-run")? {
            "cgroups are not mounted yet; the K3s service mounts them under OpenRC"
        } else {
            "no cgroup hierarchy is visible at /sys/fs/cgroup"
        });
    }
    combine_results(
        "cgroup v1, with the required controllers",
        [
            Ok(check_controllers(context, &controllers, false)),
            check_v1_support(context),
        ],
    )
}

fn check_controllers(context: &Context, enabled: &[&str], is_v2: bool) -> Vec<Finding> {
    let missing: Vec<&str> = REQUIRED_CONTROLLERS
        .into_iter()
        .filter(|name| !enabled.contains(name))
        .collect();
    // Under cgroup v1 the service only logs a missing cpu or cpuset controller.
    let fatal_controller = missing
        .iter()
        .find(|name| is_v2 || matches!(**name, "memory" | "pids"));
    let Some(controller) = fatal_controller.or(missing.first()) else {
        return Vec::new();
    };
    let cmdline_file = RASPBERRY_PI_CMDLINE_FILES
        .into_iter()
        .find(|path| missing.contains(&"memory") && context.host.exists(path) == Ok(true));
    let code = Code::MissingController {
        controller: (*controller).to_owned(),
        cmdline_file: cmdline_file.map(str::to_owned),
    };
    // An edit of the kernel's command line takes effect only after a reboot, so it is no repair.
    let repair = find_repair(context.join, |step| {
        let mounts_cgroup = step.program == "mount"
            && list_operands(step)
                .iter()
                .any(|operand| operand.contains("cgroup"));
        mounts_cgroup || runs_any(step, &["cgroupfs-mount"]) || may_start_unit(step, "cgroups")
    });
    let version = if is_v2 { 2 } else { 1 };
    let summary = format!(
        "cgroup v{version} lacks the {} controller",
        format_list(&missing)
    );
    vec![
        Finding::new(
            Severity::fail_or_warn(fatal_controller.is_some()),
            code,
            summary,
        )
        .with_possible_repair(repair),
    ]
}

fn check_v1_support(context: &Context) -> Fact<Vec<Finding>> {
    let version = context.get_version();
    if version.is_some_and(|version| version.minor < FIRST_MINOR_REFUSING_V1)
        || is_v1_allowed(context)?
    {
        return Ok(Vec::new());
    }
    let family = context.machine.os.get_family();
    let code = Code::CgroupV1 {
        has_grubby: matches!(family, Family::Rhel(8..) | Family::Euler),
        supports_v2: family != Family::Rhel(7),
    };
    let finding = match version {
        Some(version) => Finding::fail(
            code,
            format!("this node uses cgroup v1, which the kubelet of {version} refuses"),
        ),
        None => Finding::warn(
            code,
            "this node uses cgroup v1, which Kubernetes refuses from 1.35; pass --kubernetes-version to decide this",
        ),
    };
    Ok(vec![
        finding.with_possible_repair(find_v1_repair(context.join)),
    ])
}

/// The flag overrides the drop-in files, of which the last by name wins.
fn is_v1_allowed(context: &Context) -> Fact<bool> {
    let settings = &context.join.settings;
    if let Some(value) = settings.get_kubelet_arg("fail-cgroupv1") {
        return Ok(crate::join::config::settings::parse_bool(value) == Some(false));
    }
    let mut drop_ins: BTreeMap<String, &str> = BTreeMap::new();
    for (path, text) in context
        .host
        .files_in(&get_drop_in_directory(context.join))?
    {
        drop_ins.insert(get_base_name(path).to_owned(), text);
    }
    // The service copies `config` and `config-dir` into the drop-in directory under these names.
    if let Some(path) = settings.get_kubelet_arg("config") {
        drop_ins.insert("10-cli-config.conf".to_owned(), context.host.text(path)?);
    }
    if let Some(directory) = settings.get_kubelet_arg("config-dir") {
        for (path, text) in context.host.files_in(directory)? {
            drop_ins.insert(format!("20-cli-config-dir/{}", get_base_name(path)), text);
        }
    }
    let last_value = (drop_ins.iter().rev())
        .filter(|(name, _)| name.ends_with(".conf"))
        .find_map(|(_, text)| {
            serde_yaml::from_str::<KubeletConfig>(text)
                .ok()?
                .fail_cgroup_v1
        });
    Ok(last_value == Some(false))
}

/// A kubelet configuration that the script writes, or a kubelet-arg whose value is unknown.
fn find_v1_repair(join: &Join) -> Option<String> {
    let settings = &join.settings;
    if settings
        .values("kubelet-arg")
        .any(|(value, _)| is_unknown(value))
    {
        return Some("kubelet-arg".to_owned());
    }
    let drop_in_directory = get_drop_in_directory(join);
    let locations = [
        Some(drop_in_directory.as_str()),
        settings.get_kubelet_arg("config"),
        settings.get_kubelet_arg("config-dir"),
    ];
    find_file_repair(join, |path, text| {
        locations
            .iter()
            .flatten()
            .any(|location| path.starts_with(location))
            && (text.contains("failCgroupV1") || is_unknown(text))
    })
}

#[cfg(test)]
mod tests;
