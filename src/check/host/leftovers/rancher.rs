//! The files of an earlier registration with Rancher, by the system agent or by RKE1.

use url::Url;

use super::Code;
use crate::check::analysis::identity::AgentFiles;
use crate::check::host::repairs::{
    find_file_repair, find_repair, may_delete_path, runs_script_named,
};
use crate::check::prelude::*;
use crate::util::url::format_origin;

const RKE1_CERTIFICATE_DIRECTORY: &str = "/etc/kubernetes/ssl";
const RKE1_ETCD_DIRECTORY: &str = "/var/lib/etcd";
const RKE1_DIRECTORIES: [&str; 3] = [RKE1_CERTIFICATE_DIRECTORY, RKE1_ETCD_DIRECTORY, "/opt/rke"];

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let files = AgentFiles::new(join);
    let mut requests = build_requests(
        FactRequest::File,
        [files.id, files.connection, files.interlock],
    );
    requests.extend(build_requests(FactRequest::Listing, RKE1_DIRECTORIES));
    if join.kind == JoinKind::SystemAgent {
        requests.push(FactRequest::Listing("/proc".into()));
    }
    requests
}

/// The origin in the agent's connection file, when it is not this join's Rancher.
pub fn find_other_rancher(context: &Context) -> Fact<Option<String>> {
    let Some(saved_url) = parse_server_url(
        context
            .host
            .text(&AgentFiles::new(context.join).connection)?,
    ) else {
        return Ok(None);
    };
    let setting_url = context
        .get_rancher()
        .ok()
        .and_then(|rancher| rancher.other_url.as_ref());
    let mut current_urls = context.join.server.iter().chain(setting_url);
    if current_urls.any(|url| url.origin() == saved_url.origin()) {
        return Ok(None);
    }
    Ok(Some(format_origin(&saved_url)))
}

/// The connection file is JSON with a kubeconfig, as YAML or JSON, in one of its strings.
fn parse_server_url(connection: &str) -> Option<Url> {
    let (_, rest) = connection
        .split_once("server: ")
        .or(connection.split_once(r#"\"server\":\""#))?;
    rest.split(['\\', '"', ' ', '\n']).next()?.parse().ok()
}

pub fn check_agent_identity(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let files = AgentFiles::new(join);
    let registers = join.kind == JoinKind::SystemAgent;
    let saved_id = match join.get_script_variable("CATTLE_ID") {
        Some(_) => None,
        None => context.host.file(&files.id)?.as_deref().map(str::trim),
    };
    if saved_id == Some("") {
        let repair = find_repair(join, |step| {
            may_delete_path(step, &files.id) || runs_script_named(step, &["uninstall"])
        })
        .or_else(|| {
            find_file_repair(join, |path, text| {
                path == files.id && !text.trim().is_empty()
            })
        });
        let code = Code::EmptyAgentId {
            path: files.id.clone(),
        };
        let finding = Finding::new(
            Severity::fail_or_warn(registers),
            code,
            format!("{} is empty", files.id),
        );
        return Ok(vec![finding.with_possible_repair(repair)]);
    }
    let summary = if registers && let Some(origin) = find_other_rancher(context)? {
        format!(
            "{} registers this node with another Rancher, {origin}",
            files.connection
        )
    } else if saved_id.is_some() && !context.has_already_joined() {
        format!(
            "{} is left from an earlier registration with Rancher",
            files.id
        )
    } else {
        return Ok(Vec::new());
    };
    Ok(vec![Finding::warn(
        Code::OldAgent {
            files: files.list_identity_paths(),
        },
        summary,
    )])
}

pub fn check_interlock(context: &Context) -> Fact<Vec<Finding>> {
    if context.join.kind != JoinKind::SystemAgent {
        return Ok(Vec::new());
    }
    let path = AgentFiles::new(context.join).interlock;
    let Some(text) = context.host.file(&path)? else {
        return Ok(Vec::new());
    };
    // From v0.16.0 the agent records its pid, and the script deletes the file at once when that process has exited.
    let pid = text.lines().find_map(|line| {
        line.strip_prefix("pid=")?
            .parse::<std::num::NonZeroU32>()
            .ok()
    });
    let summary = match pid {
        Some(pid) if !context.host.listing("/proc")?.contains(&pid.to_string()) => {
            return Ok(Vec::new());
        }
        Some(pid) => format!("{path} is held by process {pid}"),
        None => format!("{path} is left from a plan that did not finish"),
    };
    Ok(vec![Finding::warn(Code::Interlock { path }, summary)])
}

/// A second registration keeps the roles of the first.
pub fn check_registered_roles(context: &Context) -> Fact<Vec<Finding>> {
    let mut findings = Vec::new();
    for distro in Distro::ALL {
        let unit = distro.get_unit_name(!context.join.is_server());
        if context.host.unit(unit)?.active {
            let code = Code::OldAgent {
                files: AgentFiles::new(context.join).list_identity_paths(),
            };
            findings.push(Finding::warn(
                code,
                format!("this node is registered with other roles, and runs {unit}"),
            ));
        }
    }
    Ok(findings)
}

pub fn check_rke1_state(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let mut used_directories = Vec::new();
    let mut repairs = Vec::new();
    for directory in RKE1_DIRECTORIES {
        // A site puts its CA for the Docker agent in `certs`.
        let mut names = context.host.listing(directory)?.iter();
        let Some(name) = names.find(|name| !matches!(name.as_str(), "lost+found" | "certs")) else {
            continue;
        };
        used_directories.push(directory);
        // Only a new RKE1 node reads these directories.
        let is_reused = directory == RKE1_CERTIFICATE_DIRECTORY
            || (directory == RKE1_ETCD_DIRECTORY && join.etcd);
        if join.kind == JoinKind::DockerAgent && is_reused {
            let path = format!("{directory}/{name}");
            repairs.push(find_repair(join, |step| {
                may_delete_path(step, &path) || runs_script_named(step, &["clean"])
            }));
        }
    }
    if used_directories.is_empty() {
        return Ok(Vec::new());
    }
    let summary = format!(
        "an RKE1 or kubeadm cluster has left {}",
        format_list(used_directories)
    );
    let mut finding = Finding::new(
        Severity::fail_or_warn(!repairs.is_empty()),
        Code::Rke1,
        summary,
    );
    if repairs.iter().all(Option::is_some) {
        finding = finding.with_possible_repair(repairs.pop().flatten());
    }
    Ok(vec![finding])
}
