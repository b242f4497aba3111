//! Whether the file systems under the data and install directories allow writes, executables and overlayfs.

use std::path::Path;

use super::repairs::{
    find_repair, has_any_argument, list_mount_options, may_have_operand, may_replace_file_system,
};
use crate::check::prelude::*;
use crate::facts::download::is_offline;
use crate::join::InstallMethod;
use crate::shell::is_unknown;

pub const CHECK: Check = check!(
    "host.filesystem",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const FSTAB_FILE: &str = "/etc/fstab";
const CNI_BIN_DIRECTORY: &str = "/opt/cni/bin";
const DEFAULT_BIN_DIRECTORY: &str = "/usr/local/bin";
const RPM_BIN_DIRECTORY: &str = "/usr/bin";
const RKE2_FALLBACK_BIN_DIRECTORY: &str = "/opt/rke2/bin";
const K3S_FALLBACK_BIN_DIRECTORY: &str = "/opt/bin";
const TYPES_WITHOUT_OVERLAYFS: [&str; 6] = ["NFS", "overlay", "ZFS", "FUSE", "CIFS", "FAT"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Noexec {
        mount_point: String,
        is_live: bool,
    },
    ReadOnly {
        mount_point: String,
    },
    ReadOnlyPrefix,
    #[serde(rename = "unfit-for-overlay")]
    OverlayUnsupported,
    Volatile,
}

/// Where containerd keeps images.
pub fn get_containerd_directory(join: &Join) -> String {
    format!("{}/agent/containerd", join.get_data_dir())
}

/// Where the service unpacks its executables.
pub fn get_runtime_directory(join: &Join) -> String {
    format!("{}/data", join.get_data_dir())
}

/// The facts that [`get_install_directory`] reads, and the disks of the directories that it can return.
pub fn list_install_directory_requests() -> Vec<FactRequest> {
    build_requests(
        FactRequest::Disk,
        [
            DEFAULT_BIN_DIRECTORY,
            RPM_BIN_DIRECTORY,
            RKE2_FALLBACK_BIN_DIRECTORY,
        ],
    )
}

/// Where the installer puts the `rke2` or `k3s` executable by default.
pub fn get_install_directory(context: &Context) -> Fact<&'static str> {
    if context.join.method == InstallMethod::Rpm {
        return Ok(RPM_BIN_DIRECTORY);
    }
    if context.join.distro == Distro::Rke2 && context.machine.is_live {
        // RKE2's installer uses /opt when /usr/local is read-only or a mount point.
        let disk = context.host.disk(DEFAULT_BIN_DIRECTORY)?;
        if disk.is_read_only || disk.mount_point == "/usr/local" {
            return Ok(RKE2_FALLBACK_BIN_DIRECTORY);
        }
    }
    Ok(DEFAULT_BIN_DIRECTORY)
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = list_install_directory_requests();
    requests.extend(build_requests(
        FactRequest::Disk,
        [
            join.get_data_dir(),
            get_runtime_directory(join),
            get_containerd_directory(join),
            CNI_BIN_DIRECTORY.to_owned(),
        ],
    ));
    requests.push(FactRequest::File(FSTAB_FILE.into()));
    requests.push(FactRequest::Entry(K3S_FALLBACK_BIN_DIRECTORY.into()));
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    let data_dir = context.join.get_data_dir();
    if !context.machine.is_live {
        let summary = format!("{FSTAB_FILE} allows executables in {data_dir}");
        return Ok(CheckOutput::new(summary, check_noexec(context)?));
    }
    let file_system = context.host.disk(&data_dir)?.kind;
    combine_results(
        format!("{data_dir} is on {file_system}, which allows executables"),
        [
            check_noexec(context),
            check_data_directory(context),
            check_k3s_install_directory(context),
            check_overlay_support(context),
        ],
    )
}

fn check_noexec(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let mut directories = vec![(get_runtime_directory(join), Severity::Fail)];
    if !join.sets_install_variable("BIN_DIR") && !join.sets_install_variable("TAR_PREFIX") {
        directories.push((get_install_directory(context)?.to_owned(), Severity::Fail));
    }
    if join.distro == Distro::Rke2 {
        // The failure for this directory is inferred, and not confirmed upstream.
        directories.push((CNI_BIN_DIRECTORY.to_owned(), Severity::Warn));
    }
    let mut reported_mount_points = Vec::new();
    let mut findings = Vec::new();
    for (directory, severity) in directories {
        let Some(mount_point) = find_noexec_mount(context, &directory)? else {
            continue;
        };
        if reported_mount_points.contains(&mount_point) {
            continue;
        }
        let summary =
            format!("{mount_point} is mounted noexec, and executables run from {directory}");
        let code = Code::Noexec {
            mount_point: mount_point.clone(),
            is_live: context.machine.is_live,
        };
        let repair = find_mount_repair(join, &directory, &mount_point, "exec");
        findings.push(Finding::new(severity, code, summary).with_possible_repair(repair));
        reported_mount_points.push(mount_point);
    }
    Ok(findings)
}

fn check_data_directory(context: &Context) -> Fact<Vec<Finding>> {
    let data_dir = context.join.get_data_dir();
    let disk = context.host.disk(&data_dir)?;
    let mut findings = Vec::new();
    if disk.is_read_only {
        let mount_point = disk.mount_point.clone();
        let repair = find_mount_repair(context.join, &data_dir, &mount_point, "rw");
        let summary = format!("{mount_point} is read-only, and {data_dir} is on it");
        findings.push(
            Finding::fail(Code::ReadOnly { mount_point }, summary).with_possible_repair(repair),
        );
    }
    if disk.kind == "tmpfs" {
        findings.push(Finding::warn(
            Code::Volatile,
            format!("{data_dir} is on tmpfs"),
        ));
    }
    Ok(findings)
}

fn check_k3s_install_directory(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let installs_to_default_directory = join.distro == Distro::K3s
        && join.runs_installer
        && !is_offline(join)
        && !join.sets_install_variable("BIN_DIR");
    if !installs_to_default_directory {
        return Ok(Vec::new());
    }
    let disk = context.host.disk(DEFAULT_BIN_DIRECTORY)?;
    let creates_fallback = join
        .effects
        .directories
        .iter()
        .any(|directory| directory == K3S_FALLBACK_BIN_DIRECTORY);
    if !disk.is_read_only || creates_fallback || context.host.exists(K3S_FALLBACK_BIN_DIRECTORY)? {
        return Ok(Vec::new());
    }
    let summary = format!(
        "{DEFAULT_BIN_DIRECTORY} is read-only, and there is no {K3S_FALLBACK_BIN_DIRECTORY}"
    );
    let repair =
        find_mount_repair(join, DEFAULT_BIN_DIRECTORY, &disk.mount_point, "rw").or_else(|| {
            find_repair(join, |step| {
                matches!(step.program.as_str(), "mkdir" | "install" | "ln")
                    && may_have_operand(step, K3S_FALLBACK_BIN_DIRECTORY)
            })
        });
    Ok(vec![
        Finding::fail(Code::ReadOnlyPrefix, summary).with_possible_repair(repair),
    ])
}

fn check_overlay_support(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let file_system = context.host.disk(&get_containerd_directory(join))?.kind;
    if !join.uses_overlayfs() || !TYPES_WITHOUT_OVERLAYFS.contains(&file_system) {
        return Ok(Vec::new());
    }
    let summary = format!(
        "{} is on {file_system}, which may not support overlayfs",
        join.get_data_dir()
    );
    Ok(vec![Finding::warn(Code::OverlayUnsupported, summary)])
}

/// A step that remounts `mount_point` with `option`, or moves `directory` to another file system.
fn find_mount_repair(
    join: &Join,
    directory: &str,
    mount_point: &str,
    option: &str,
) -> Option<String> {
    find_repair(join, |step| {
        let options = list_mount_options(step);
        if step.program != "mount" || !options.contains(&"remount") {
            return may_replace_file_system(step, directory, mount_point);
        }
        // A remount with no other option applies those of /etc/fstab.
        let rereads_fstab = options
            .iter()
            .all(|name| matches!(*name, "remount" | "bind"));
        let sets_option = options
            .iter()
            .any(|name| *name == option || *name == "defaults" || is_unknown(name))
            || (option == "rw" && has_any_argument(step, &["-w", "--rw"]));
        let names_mount = may_have_operand(step, mount_point)
            || may_have_operand(step, &format!("{mount_point}/"));
        names_mount && (sets_option || rereads_fstab)
    })
}

/// The mount point of `directory` if it has `noexec`: as mounted now, or for an image as in /etc/fstab.
fn find_noexec_mount(context: &Context, directory: &str) -> Fact<Option<String>> {
    if context.machine.is_live {
        let disk = context.host.disk(directory)?;
        return Ok(disk.is_noexec.then(|| disk.mount_point.clone()));
    }
    let closest_entry = (context.host.text(FSTAB_FILE)?.lines())
        .filter_map(FstabEntry::parse)
        .filter(|entry| Path::new(directory).starts_with(entry.mount_point))
        .max_by_key(|entry| entry.mount_point.len());
    Ok(closest_entry
        .filter(|entry| entry.is_noexec)
        .map(|entry| entry.mount_point.to_owned()))
}

struct FstabEntry<'a> {
    mount_point: &'a str,
    is_noexec: bool,
}

impl<'a> FstabEntry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [device, mount_point, _type, options, ..] = fields[..] else {
            return None;
        };
        if device.starts_with('#') {
            return None;
        }
        let last_exec_option = options.split(',').rfind(|option| option.ends_with("exec"));
        Some(Self {
            mount_point,
            is_noexec: last_exec_option == Some("noexec"),
        })
    }
}

#[cfg(test)]
mod tests;
