//! The executables that the command and the install scripts run.

use super::Code;
use crate::check::host::repairs::{find_repair, may_install_package, runs_script_named};
use crate::check::prelude::*;
use crate::facts::download::is_offline;
use crate::join::InstallMethod;
use crate::model::linux::files::SERVICE_PATH;
use crate::model::linux::os::Package;
use crate::model::tls::rancher::Checksum;

pub const RANCHER_SCRIPT_EXECUTABLES: [&str; 15] = [
    "curl",
    "sha256sum",
    "awk",
    "mktemp",
    "tr",
    "cut",
    "grep",
    "head",
    "dd",
    "install",
    "tee",
    "env",
    "find",
    "id",
    "uname",
];
const OTHER_EXECUTABLES: [&str; 7] = ["wget", "tar", "gzip", "openssl", "ip", "rke2", "k3s"];
const MAX_PATH_DIRECTORIES: usize = 32;

/// The directories of the caller's PATH that a service's PATH lacks.
fn list_caller_directories(join: &Join) -> Vec<&str> {
    if join.kind == JoinKind::Template {
        return Vec::new();
    }
    let directories = join
        .shell_env
        .get("PATH")
        .into_iter()
        .flat_map(|path| path.split(':'));
    directories
        .filter(|directory| directory.starts_with('/') && !SERVICE_PATH.contains(directory))
        .take(MAX_PATH_DIRECTORIES)
        .collect()
}

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = build_requests(
        FactRequest::Program,
        RANCHER_SCRIPT_EXECUTABLES
            .into_iter()
            .chain(OTHER_EXECUTABLES),
    );
    requests.extend(build_requests(FactRequest::Program, &join.executables));
    requests.extend(build_requests(
        FactRequest::Listing,
        list_caller_directories(join),
    ));
    if join.kind == JoinKind::SystemAgent {
        requests.extend([FactRequest::Server, FactRequest::Interfaces]);
    }
    requests
}

fn runs_rancher_script(join: &Join) -> bool {
    matches!(join.kind, JoinKind::SystemAgent | JoinKind::Template)
}

/// Rancher's script runs openssl only to validate a CA. `None` when that cannot be determined.
fn needs_openssl(context: &Context) -> Option<bool> {
    if context.join.kind != JoinKind::SystemAgent {
        return None;
    }
    let trust = context.get_trust_config().ok()?;
    let target = context.get_reachable_target().ok()?;
    let has_checksum = matches!(trust.checksum, Checksum::Given(_) | Checksum::Computed);
    Some(
        has_checksum
            && target
                .list_distinct_chains()
                .iter()
                .any(|sample| !trust.discards_checksum(&sample.chain, &target.name())),
    )
}

fn list_required_executables<'a>(context: &Context<'a>) -> Fact<Vec<&'a str>> {
    let join = context.join;
    let will_install = join.runs_distro()
        && (runs_rancher_script(join)
            || join.runs_installer
            || !context
                .host
                .has_program(join.distro.get_executable_name())?);
    let mut required: Vec<&str> = join.executables.iter().map(String::as_str).collect();
    if runs_rancher_script(join) {
        required.extend(RANCHER_SCRIPT_EXECUTABLES);
    } else if will_install && !is_offline(join) {
        let has_wget = context.host.has_program("wget")? || join.effects.installs_package("wget");
        required.extend([if has_wget { "wget" } else { "curl" }, "sha256sum"]);
    }
    if will_install && join.distro == Distro::Rke2 && join.method == InstallMethod::Tar {
        required.extend(["tar", "gzip"]);
    }
    if join.kind == JoinKind::SystemAgent {
        // Rancher's script resolves an interface name to its address with ip.
        let addresses = [
            join.settings.get_text("node-ip"),
            join.settings.get_text("node-external-ip"),
        ];
        let interfaces = context.host.interfaces().unwrap_or_default();
        if interfaces
            .iter()
            .any(|interface| addresses.contains(&Some(interface.name.as_str())))
        {
            required.push("ip");
        }
    }
    if needs_openssl(context) == Some(true) {
        required.push("openssl");
    }
    Ok(unique(required))
}

pub fn check_executables(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let is_available = |name: &str| -> Fact<bool> {
        Ok(context.host.has_program(name)? || join.effects.installs_package(name))
    };
    let mut missing = Vec::new();
    let mut findings = Vec::new();
    for name in list_required_executables(context)? {
        if is_available(name)? {
            continue;
        }
        let has_executable = |directory: &&str| {
            context
                .host
                .listing(directory)
                .is_ok_and(|entries| entries.iter().any(|entry| entry == name))
        };
        let Some(directory) = list_caller_directories(join)
            .into_iter()
            .find(has_executable)
        else {
            missing.push(name);
            continue;
        };
        // sudo replaces PATH, though Ubuntu's keeps /snap/bin.
        if directory != "/snap/bin" && join.uses_sudo() {
            let summary = format!(
                "{name} is only in {}, and the command uses sudo",
                excerpt(directory)
            );
            findings.push(Finding::warn(
                Code::OffPath {
                    path: format!("{directory}/{name}"),
                },
                summary,
            ));
        }
    }
    if !missing.is_empty() {
        let repairs: Option<Vec<String>> = missing
            .iter()
            .map(|name| find_install_repair(context, name))
            .collect();
        let finding = Finding::fail(
            build_missing_code(context, &missing),
            format!("not installed: {}", format_list(&missing)),
        );
        findings.insert(
            0,
            finding.with_possible_repair(repairs.iter().flatten().next()),
        );
    }
    if runs_rancher_script(join) && needs_openssl(context).is_none() && !is_available("openssl")? {
        let summary = "openssl is not installed, which Rancher's script needs for a private CA";
        findings.push(Finding::warn(
            build_missing_code(context, &["openssl"]),
            summary,
        ));
    }
    Ok(findings)
}

fn build_missing_code(context: &Context, names: &[&str]) -> Code {
    let packages: Vec<Package> = names.iter().map(|name| Package::Executable(name)).collect();
    Code::MissingExecutable {
        executables: format_list(names),
        install: context.build_install_command(&packages),
        includes_docker: names.contains(&"docker"),
    }
}

fn find_install_repair(context: &Context, name: &str) -> Option<String> {
    let package = context
        .machine
        .os
        .get_package_name(Package::Executable(name));
    // A short name such as `tr` is a part of many unrelated package names.
    let keyword = if name == "docker" { name } else { &package };
    let step = find_repair(context.join, |step| {
        may_install_package(step, &[keyword])
            || (name == "docker" && runs_script_named(step, &[name]))
    });
    step.or_else(|| {
        context
            .join
            .effects
            .creates_file(name)
            .then(|| format!("> {name}"))
    })
}
