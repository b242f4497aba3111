//! Free space and inodes on the file systems that the install writes to.

use std::path::Path;

use super::{BYTES_PER_GB, Code};
use crate::check::host::filesystem::{
    get_containerd_directory, get_install_directory, get_runtime_directory,
    list_install_directory_requests,
};
use crate::check::host::repairs::{
    find_repair, has_any_argument, has_short_option, list_mount_options, list_operands,
    may_have_operand, may_replace_file_system, runs_any, runs_script_named,
};
use crate::check::prelude::*;
use crate::facts::host::Disk;
use crate::shell::is_unknown;

const KUBELET_DIRECTORY: &str = "/var/lib/kubelet";
/// RKE2 and K3s set the kubelet's hard eviction thresholds to this, and set none for inodes.
const EVICTION_PERCENT: f64 = 5.0;
const MB: u64 = 1_000_000;

/// What a first start writes to one directory. Upstream documents no minimum, so `required` is a lower bound, below
/// the size of any release, and `recommended` an estimate that leaves room for the system pods.
struct Usage {
    directory: String,
    required: Capacity,
    recommended: Capacity,
    /// The kubelet evicts pods when this directory's file system is nearly full.
    triggers_eviction: bool,
}

#[derive(Clone, Copy, Default)]
struct Capacity {
    bytes: u64,
    inodes: u64,
}

impl Capacity {
    const fn new(megabytes: u64, inodes: u64) -> Self {
        Self {
            bytes: megabytes * MB,
            inodes,
        }
    }
}

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = list_install_directory_requests();
    requests.extend(build_requests(
        FactRequest::Disk,
        [
            get_containerd_directory(join),
            get_runtime_directory(join),
            KUBELET_DIRECTORY.to_owned(),
        ],
    ));
    requests.push(FactRequest::Listing(get_containerd_directory(join)));
    requests
}

pub fn get_free_gb(context: &Context) -> Fact<f64> {
    Ok(context
        .host
        .disk(&get_containerd_directory(context.join))?
        .free_bytes as f64
        / BYTES_PER_GB)
}

fn list_usages(context: &Context) -> Fact<Vec<Usage>> {
    let join = context.join;
    let build_usage = |directory: &str, required| Usage {
        directory: directory.to_owned(),
        required,
        recommended: required,
        triggers_eviction: false,
    };
    let mut usages = Vec::new();
    let has_external_runtime =
        join.settings.is_enabled("docker") || join.settings.has("container-runtime-endpoint");
    if !has_external_runtime {
        // Every RKE2 node runs kube-proxy and the CNI from images. K3s needs only the pause image.
        let (required, recommended) = match join.distro {
            Distro::Rke2 => (Capacity::new(850, 3_000), Capacity::new(4_800, 50_000)),
            Distro::K3s => (Capacity::new(1, 50), Capacity::new(800, 10_000)),
        };
        usages.push(Usage {
            recommended,
            triggers_eviction: true,
            ..build_usage(&get_containerd_directory(join), required)
        });
    }
    // K3s unpacks a link for each of its bundled utilities.
    let runtime_inodes = if join.distro == Distro::K3s { 200 } else { 20 };
    usages.push(build_usage(
        &get_runtime_directory(join),
        Capacity::new(150, runtime_inodes),
    ));
    usages.push(Usage {
        triggers_eviction: true,
        ..build_usage(KUBELET_DIRECTORY, Capacity::new(0, 10))
    });
    let has_custom_prefix =
        join.sets_install_variable("BIN_DIR") || join.sets_install_variable("TAR_PREFIX");
    let downloads_executable = join.runs_installer && !join.sets_install_variable("SKIP_DOWNLOAD");
    if (downloads_executable || join.kind == JoinKind::SystemAgent) && !has_custom_prefix {
        usages.push(build_usage(
            get_install_directory(context)?,
            Capacity::new(50, 1),
        ));
    }
    Ok(usages)
}

pub fn check_disks(context: &Context) -> Fact<Vec<Finding>> {
    let mut usages = Vec::new();
    for usage in list_usages(context)? {
        let disk = context.host.disk(&usage.directory)?;
        // host.filesystem reports a read-only mount, and some FUSE file systems report no size.
        if !disk.is_read_only && disk.total_bytes > 0 {
            usages.push((disk, usage));
        }
    }
    let mut findings = Vec::new();
    for (_, group) in group_by(&usages, |(disk, _)| disk.mount_point.clone()) {
        let (disk, _) = group[0];
        let usages: Vec<&Usage> = group.iter().map(|(_, usage)| usage).collect();
        findings.extend(check_space(context, disk, &usages)?);
        findings.extend(check_inodes(context, disk, &usages)?);
    }
    Ok(findings)
}

/// Whether the executables and images still have to be written. A template's clone can get a larger disk.
fn is_first_start(context: &Context) -> Fact<bool> {
    if context.join.kind == JoinKind::Template {
        return Ok(false);
    }
    let entries = context
        .host
        .listing(&get_containerd_directory(context.join))?;
    Ok(entries.iter().all(|name| name == "lost+found"))
}

fn check_space(context: &Context, disk: &Disk, usages: &[&Usage]) -> Fact<Option<Finding>> {
    let required: u64 = usages.iter().map(|usage| usage.required.bytes).sum();
    let recommended: u64 = usages.iter().map(|usage| usage.recommended.bytes).sum();
    let free_percent = 100.0 * disk.free_bytes as f64 / disk.total_bytes as f64;
    let is_below_threshold =
        free_percent < EVICTION_PERCENT && usages.iter().any(|usage| usage.triggers_eviction);
    if !is_below_threshold && disk.free_bytes >= recommended {
        return Ok(None);
    }
    let mut kubelet_arguments = context.join.settings.values("kubelet-arg");
    let has_custom_threshold =
        kubelet_arguments.any(|(argument, _)| argument.contains("eviction-hard"));
    let is_fatal = (is_below_threshold && !has_custom_threshold)
        || (disk.free_bytes < required && is_first_start(context)?);
    let summary = format!(
        "{} has {} free ({free_percent:.0}%), for {}",
        disk.mount_point,
        format_size(disk.free_bytes),
        usages[0].directory
    );
    let code = Code::DiskFull {
        mount_point: disk.mount_point.clone(),
    };
    let finding = Finding::new(Severity::fail_or_warn(is_fatal), code, summary)
        .with_evidence(format!(
            "a first start writes more than {}, and the kubelet keeps {EVICTION_PERCENT}% free",
            format_size(required)
        ))
        .with_possible_repair(find_capacity_repair(context.join, disk, usages));
    Ok(Some(finding))
}

fn check_inodes(context: &Context, disk: &Disk, usages: &[&Usage]) -> Fact<Option<Finding>> {
    let required: u64 = usages.iter().map(|usage| usage.required.inodes).sum();
    let recommended: u64 = usages.iter().map(|usage| usage.recommended.inodes).sum();
    let Some(free_inodes) = disk.free_inodes.filter(|count| *count < recommended) else {
        return Ok(None);
    };
    let is_fatal = free_inodes == 0 || (free_inodes < required && is_first_start(context)?);
    let summary = format!(
        "{} has {free_inodes} free inodes, for {}",
        disk.mount_point, usages[0].directory
    );
    let code = Code::NoInodes {
        mount_point: disk.mount_point.clone(),
    };
    let finding = Finding::new(Severity::fail_or_warn(is_fatal), code, summary)
        .with_evidence(format!("a first start creates more than {required} files"))
        .with_possible_repair(find_capacity_repair(context.join, disk, usages));
    Ok(Some(finding))
}

fn format_size(bytes: u64) -> String {
    if bytes < 1000 * MB {
        format!("{} MB", bytes / MB)
    } else {
        format!("{:.1} GB", bytes as f64 / BYTES_PER_GB)
    }
}

/// A step that grows the file system, frees space on it, or moves a directory off it.
fn find_capacity_repair(join: &Join, disk: &Disk, usages: &[&Usage]) -> Option<String> {
    let is_on_disk =
        |path: &&str| is_unknown(path) || Path::new(path).starts_with(&disk.mount_point);
    find_repair(join, |step| match step.program.as_str() {
        "resize2fs" | "xfs_growfs" | "lvextend" | "lvresize" | "rootfs-expand" | "oci-growfs"
        | "fsadm" => true,
        "btrfs" => has_any_argument(step, &["resize", "add"]),
        "journalctl" => step
            .arguments
            .iter()
            .any(|argument| argument.starts_with("--vacuum")),
        "rm" => {
            (has_short_option(step, 'r') || has_short_option(step, 'R'))
                && list_operands(step).iter().any(is_on_disk)
        }
        "find" => {
            has_any_argument(step, &["-delete"]) && list_operands(step).iter().any(is_on_disk)
        }
        "mount" if list_mount_options(step).contains(&"remount") => {
            let resizes = list_mount_options(step)
                .iter()
                .any(|option| option.starts_with("size=") || option.starts_with("nr_inodes="));
            resizes && may_have_operand(step, &disk.mount_point)
        }
        _ => {
            let prunes_images = runs_any(step, &["docker", "podman", "crictl"])
                && has_any_argument(step, &["prune", "--prune"]);
            prunes_images
                || runs_script_named(step, &["uninstall"])
                || usages
                    .iter()
                    .any(|usage| may_replace_file_system(step, &usage.directory, &disk.mount_point))
        }
    })
}
