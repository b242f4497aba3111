//! The container runtime that `docker` or `container-runtime-endpoint` selects instead of the bundled containerd.

use super::Code;
use crate::check::host::repairs::{
    find_repair, may_install_package, may_start_unit, runs_any, runs_script_named,
};
use crate::check::prelude::*;
use crate::model::tls::rancher::Stage;

const DOCKER_SOCKET: &str = "/var/run/docker.sock";
const ENDPOINT_SETTING: &str = "container-runtime-endpoint";

fn uses_docker(join: &Join) -> bool {
    join.distro == Distro::K3s && join.settings.is_enabled("docker")
}

/// `None` for the bundled containerd, and for an endpoint that is unknown or not a Unix socket.
fn get_socket_path(join: &Join) -> Option<&str> {
    if !join.settings.has(ENDPOINT_SETTING) {
        return uses_docker(join).then_some(DOCKER_SOCKET);
    }
    let endpoint = join.settings.get_text(ENDPOINT_SETTING)?;
    let path = endpoint.strip_prefix("unix://").unwrap_or(endpoint);
    // The service creates the sockets under /run/k3s itself.
    (path.starts_with('/') && !path.contains("/run/k3s/")).then_some(path)
}

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = build_requests(FactRequest::Entry, get_socket_path(join));
    if uses_docker(join) {
        requests.extend(build_requests(FactRequest::Program, ["docker", "dockerd"]));
        requests.push(FactRequest::Unit("docker".into()));
    }
    if is_agent_with_external_runtime(join) {
        requests.push(FactRequest::Server);
    }
    requests
}

fn is_agent_with_external_runtime(join: &Join) -> bool {
    join.kind == JoinKind::Direct
        && !join.is_server()
        && join.settings.find_external_runtime_key().is_some()
}

/// server.config reports the setting itself then, and installing the runtime would not help.
fn is_forbidden_by_cluster(context: &Context) -> bool {
    is_agent_with_external_runtime(context.join)
        && context
            .get_server_config()
            .is_ok_and(|cluster| cluster.embedded_registry == Some(true))
}

pub fn check_container_runtime(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let Some(socket) = get_socket_path(join) else {
        return Ok(Vec::new());
    };
    if is_forbidden_by_cluster(context) {
        return Ok(Vec::new());
    }
    // A template's daemons need not be running.
    let is_template = join.kind == JoinKind::Template;
    if !is_template && context.host.exists(socket)? {
        return Ok(Vec::new());
    }
    let finding = if uses_docker(join) {
        let code = Code::NoContainerRuntime { setting: "docker" };
        let unit = context.host.unit("docker")?;
        if !unit.is_installed
            && !context.host.has_program("docker")?
            && !context.host.has_program("dockerd")?
        {
            Finding::fail(code, "docker is set, and Docker is not installed")
        } else if is_template {
            return Ok(Vec::new());
        } else {
            // The daemon may listen elsewhere, which DOCKER_HOST then names.
            let has_docker_host = join.get_env(Stage::Agent).contains_key("DOCKER_HOST");
            let severity = Severity::fail_or_warn(!has_docker_host && !unit.active);
            Finding::new(
                severity,
                code,
                format!(
                    "docker is set, and there is no socket at {}",
                    excerpt(socket)
                ),
            )
        }
    } else if is_template {
        return Ok(Vec::new());
    } else {
        let summary = format!(
            "{ENDPOINT_SETTING} is {}, where there is no socket",
            excerpt(socket)
        );
        Finding::fail(
            Code::NoContainerRuntime {
                setting: ENDPOINT_SETTING,
            },
            summary,
        )
    };
    let names: &[&str] = if uses_docker(join) {
        &["docker", "dockerd", "moby"]
    } else {
        &["containerd", "crio", "cri-o", "cri-docker", "docker"]
    };
    let repair = find_repair(join, |step| {
        may_install_package(step, names)
            || runs_any(
                step,
                &[
                    "dockerd",
                    "containerd",
                    "crio",
                    "cri-dockerd",
                    "amazon-linux-extras",
                ],
            )
            || names
                .iter()
                .any(|name| may_start_unit(step, name) || runs_script_named(step, &[name]))
    });
    Ok(vec![finding.with_possible_repair(repair)])
}
