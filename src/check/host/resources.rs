//! Whether the node has the CPUs, memory and disk space for its role, and is free of pressure now.

mod disk;

use super::repairs::find_repair;
use crate::check::prelude::*;

pub const CHECK: Check = check!(
    "host.resources",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const MEMINFO_FILE: &str = "/proc/meminfo";
const ONLINE_CPUS_FILE: &str = "/sys/devices/system/cpu/online";
const BYTES_PER_GB: f64 = 1e9;
/// What etcd, the API server, the controller manager and the scheduler of RKE2 request together: 1920 MiB.
const STATIC_POD_MEMORY_GB: f64 = 1920.0 * 1024.0 * 1024.0 / BYTES_PER_GB;

struct PressureLimit {
    path: &'static str,
    resource: &'static str,
    /// The percentage of the last minute in which every task was stalled.
    stalled_percent: f64,
}

const PRESSURE_LIMITS: [PressureLimit; 2] = [
    PressureLimit {
        path: "/proc/pressure/memory",
        resource: "memory",
        stalled_percent: 10.0,
    },
    PressureLimit {
        path: "/proc/pressure/io",
        resource: "I/O",
        stalled_percent: 30.0,
    },
];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    TooSmall,
    Pressure,
    DiskFull { mount_point: String },
    NoInodes { mount_point: String },
}

/// The documented minimum for a role.
struct Minimum {
    cpu_count: usize,
    memory_gb: f64,
}

fn get_minimum(join: &Join) -> Minimum {
    match join.distro {
        Distro::Rke2 => Minimum {
            cpu_count: 2,
            memory_gb: 4.0,
        },
        Distro::K3s if join.is_server() => Minimum {
            cpu_count: 2,
            memory_gb: 2.0,
        },
        Distro::K3s => Minimum {
            cpu_count: 1,
            memory_gb: 0.5,
        },
    }
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = disk::list_required_facts(join);
    requests.extend(build_requests(
        FactRequest::File,
        [MEMINFO_FILE, ONLINE_CPUS_FILE],
    ));
    requests.extend(build_requests(
        FactRequest::File,
        PRESSURE_LIMITS.map(|limit| limit.path),
    ));
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_live_host()?;
    // The summary is shown only when every part was decided.
    let summary = format!(
        "{}, {:.1} GB of memory, {:.0} GB of disk free",
        pluralize(count_cpus(context).unwrap_or_default(), "CPU"),
        read_meminfo_gb(context, "MemTotal").unwrap_or_default(),
        disk::get_free_gb(context).unwrap_or_default(),
    );
    combine_results(
        summary,
        [
            check_cpus(context),
            check_memory(context),
            Ok(check_pressure(context)),
            disk::check_disks(context),
        ],
    )
}

/// Whether the kubelet must admit all of RKE2's static pods with their default requests.
fn runs_all_static_pods(join: &Join) -> bool {
    join.distro == Distro::Rke2
        && join.etcd
        && join.control_plane
        && !join.settings.has("control-plane-resource-requests")
        && join.kind != JoinKind::Template
}

fn describe_role(join: &Join) -> String {
    format!("{} {}s", join.distro, join.get_role_name())
}

fn check_cpus(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let cpu_count = count_cpus(context)?;
    let minimum = get_minimum(join).cpu_count;
    if cpu_count >= minimum {
        return Ok(Vec::new());
    }
    let summary = format!(
        "{} is below the {minimum} that {} need",
        pluralize(cpu_count, "CPU"),
        describe_role(join)
    );
    // The static pods request 1100m.
    let severity = Severity::fail_or_warn(runs_all_static_pods(join));
    let repair = find_repair(join, |step| step.program == "chcpu");
    Ok(vec![
        Finding::new(severity, Code::TooSmall, summary).with_possible_repair(repair),
    ])
}

fn check_memory(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let total_gb = read_meminfo_gb(context, "MemTotal")?;
    let minimum_gb = get_minimum(join).memory_gb;
    let mut findings = Vec::new();
    // MemTotal excludes what the kernel reserves, so a "4 GB" machine reports less.
    if total_gb < minimum_gb * 0.9 {
        let severity =
            Severity::fail_or_warn(runs_all_static_pods(join) && total_gb < STATIC_POD_MEMORY_GB);
        let summary = format!(
            "{total_gb:.1} GB of memory is below the {minimum_gb} GB that {} need",
            describe_role(join)
        );
        findings.push(Finding::new(severity, Code::TooSmall, summary));
    }
    if let Ok(available_gb) = read_meminfo_gb(context, "MemAvailable")
        && available_gb < minimum_gb / 8.0
    {
        findings.push(Finding::warn(
            Code::Pressure,
            format!("only {available_gb:.2} GB of memory is available now"),
        ));
    }
    Ok(findings)
}

/// A kernel without pressure stall information gives no finding.
fn check_pressure(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for limit in PRESSURE_LIMITS {
        if let Ok(text) = context.host.text(limit.path)
            && let Some(percent) = parse_stalled_percent(text)
            && percent >= limit.stalled_percent
        {
            let summary = format!(
                "{} pressure stalled every task for {percent:.0}% of the last minute",
                limit.resource
            );
            findings.push(Finding::warn(Code::Pressure, summary));
        }
    }
    findings
}

fn parse_stalled_percent(text: &str) -> Option<f64> {
    let line = text.lines().find(|line| line.starts_with("full"))?;
    line.split(' ')
        .find_map(|field| field.strip_prefix("avg60="))?
        .parse()
        .ok()
}

fn count_cpus(context: &Context) -> Fact<usize> {
    let count_range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        last.parse::<usize>()
            .ok()?
            .checked_sub(first.parse().ok()?)?
            .checked_add(1)
    };
    let count: Option<usize> = context
        .host
        .kernel_file(ONLINE_CPUS_FILE)?
        .split(',')
        .map(count_range)
        .sum();
    count.ok_or_else(|| {
        Unavailable::inconclusive(format!("{ONLINE_CPUS_FILE} is not a list of CPUs"))
    })
}

fn read_meminfo_gb(context: &Context, field: &str) -> Fact<f64> {
    for line in context.host.kernel_file(MEMINFO_FILE)?.lines() {
        if let Some((name, value)) = line.split_once(':')
            && name == field
            && let Ok(kibibytes) = value.trim_end_matches("kB").trim().parse::<f64>()
        {
            return Ok(kibibytes * 1024.0 / BYTES_PER_GB);
        }
    }
    inconclusive(format!("{MEMINFO_FILE} has no {field}"))
}

#[cfg(test)]
mod tests;
