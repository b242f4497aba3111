//! Decides whether the ports that this role listens on are free.

mod repair;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr};

use self::repair::could_release_port;
use crate::check::analysis::node::steps::find_repair_step;
use crate::check::analysis::node::{LINKS_DIRECTORY, get_port_config, list_membership_requests};
use crate::check::prelude::*;
use crate::facts::host::Listener;
use crate::model::cluster::ports::{Port, PortConfig, PortPurpose};
use crate::model::cluster::releases::RELEASES;
use crate::model::linux::network::is_cluster_link;

pub const CHECK: Check = check!(
    "network.ports",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const CLUSTER_PROCESS_PREFIXES: [&str; 8] = [
    "kube",
    "etcd",
    "rke2",
    "k3s",
    "containerd",
    "cloud-control",
    "flanneld",
    "calico",
];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    #[serde(rename = "taken")]
    InUse { port: u16 },
    #[serde(rename = "overlay-taken")]
    OverlayInUse { port: u16 },
}

struct Conflict<'a> {
    port: Port,
    listener: &'a Listener,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = list_membership_requests(join);
    requests.extend([
        FactRequest::Listing(LINKS_DIRECTORY.into()),
        FactRequest::Downloads,
    ]);
    // The cluster's settings are not known yet, and may enable any of these ports.
    for cni in ["canal", "calico", "vxlan", "wireguard-native"] {
        let port_config = PortConfig {
            has_embedded_registry: true,
            has_kube_proxy: true,
            has_ipv4_pods: true,
            has_ipv6_pods: true,
            cni: cni.into(),
            ..get_port_config(join, None)
        };
        let ports = list_bound_ports(&port_config).into_iter();
        requests.extend(ports.map(|port| FactRequest::Listeners(port.protocol(), port.number)));
    }
    unique(requests)
}

/// Typha runs on only some nodes, and Cilium works without its health port.
fn list_bound_ports(port_config: &PortConfig) -> Vec<Port> {
    let mut ports = port_config.list_ports();
    ports.retain(|port| !matches!(port.purpose, PortPurpose::Typha | PortPurpose::CiliumHealth));
    ports
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_live_host()?;
    let join = context.join;
    // A service in a restart loop may be failing because a port is in use.
    let is_restarting = [join.distro.get_unit_name(join.is_server()), &join.unit]
        .into_iter()
        .any(|unit| context.host.unit(unit).is_ok_and(|unit| unit.is_restarting));
    if context.is_own_service_running() && !is_restarting {
        return Ok(CheckOutput::pass(format!(
            "{} is running already, and the ports are its own",
            join.unit
        )));
    }
    let mut ports = list_bound_ports(&context.get_port_config());
    if context
        .get_version()
        .is_some_and(|version| version.predates(&RELEASES.changes.flannel_binds_health_port))
    {
        ports.retain(|port| port.purpose != PortPurpose::FlannelHealth);
    }
    let mut conflicts = Vec::new();
    for &port in &ports {
        let listeners = context.host.listeners(port.protocol(), port.number)?;
        if let Some(listener) = listeners
            .iter()
            .find(|listener| is_conflicting(context, port, listener))
        {
            conflicts.push(Conflict { port, listener });
        }
    }
    let by_process = group_by(conflicts, |conflict| {
        (conflict.port.protocol(), conflict.listener.process.clone())
    });
    Ok(CheckOutput::new(
        format!(
            "the {} that it listens on are free",
            pluralize(ports.len(), "port")
        ),
        by_process
            .into_iter()
            .map(|(_, conflicts)| report_conflicts(context, &conflicts)),
    ))
}

fn get_process_name(listener: &Listener) -> Option<&str> {
    listener.process.as_ref().map(|(name, _)| name.as_str())
}

fn is_cluster_process(name: &str) -> bool {
    CLUSTER_PROCESS_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

fn is_conflicting(context: &Context, port: Port, listener: &Listener) -> bool {
    let process_name = get_process_name(listener);
    // Static pods outlive their service, so a member finds its own still listening.
    if process_name.is_none_or(is_cluster_process) && context.has_already_joined() {
        return false;
    }
    if port.is_overlay() {
        if let Some(name) = process_name {
            return name != "prejoin";
        }
        // The socket belongs to an interface, and host.leftovers reports those of a cluster.
        let interface_names = context.host.listing(LINKS_DIRECTORY).unwrap_or_default();
        return !interface_names.iter().any(|name| is_cluster_link(name));
    }
    let address = listener.socket.ip();
    if address.is_unspecified() || port.purpose == PortPurpose::FlannelHealth {
        return true;
    }
    if port.is_loopback_only() {
        return address == Ipv4Addr::LOCALHOST;
    }
    match context
        .join
        .settings
        .get_text("bind-address")
        .map(str::parse::<IpAddr>)
    {
        Some(Ok(bind_address)) => {
            bind_address.is_unspecified() || bind_address == address || address.is_loopback()
        }
        _ => true,
    }
}

fn is_fatal(context: &Context, conflict: &Conflict) -> bool {
    let has_process = conflict.listener.process.is_some();
    match conflict.port.purpose {
        // The effect of losing these health and metrics ports is unconfirmed.
        PortPurpose::KubeProxy | PortPurpose::FelixHealth => false,
        PortPurpose::FlannelHealth => {
            let is_release_known = context
                .get_version()
                .is_some_and(|version| version.format_release().is_some());
            is_release_known && context.get_port_config().is_cni_known
        }
        // VXLAN interfaces with different VNIs can share a port; WireGuard interfaces cannot.
        PortPurpose::Vxlan => has_process,
        _ => true,
    }
}

/// `conflicts` share one process and protocol.
fn report_conflicts(context: &Context, conflicts: &[Conflict]) -> Finding {
    let Conflict { port, listener } = conflicts[0];
    let owner = match &listener.process {
        Some((name, pid)) => format!("{} (pid {pid})", excerpt(name)),
        None if port.is_overlay() && context.machine.is_root => "a kernel interface".to_owned(),
        None => "a process that only root can identify".to_owned(),
    };
    let code = if port.is_overlay() {
        Code::OverlayInUse { port: port.number }
    } else {
        Code::InUse { port: port.number }
    };
    let repair = find_repair_step(context.join, |step| {
        could_release_port(step, port, get_process_name(listener))
    });
    Finding::new(
        Severity::fail_or_warn(conflicts.iter().any(|conflict| is_fatal(context, conflict))),
        code,
        format!(
            "{owner} listens on {}",
            format_list(conflicts.iter().map(|conflict| conflict.port))
        ),
    )
    .with_possible_repair(repair)
}
