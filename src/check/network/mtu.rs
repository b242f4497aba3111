//! Whether full-size packets reach the servers, and whether the pod network's packets fit.

#[cfg(test)]
mod tests;

use crate::check::analysis::node::steps::{applies_network_config, find_repair_step, has_argument};
use crate::check::analysis::node::uses_vpn;
use crate::check::prelude::*;
use crate::facts::mtu::{PacketSizes, PathMtu};
use crate::model::linux::network::Interface;

pub const CHECK: Check = check!(
    "network.mtu",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

const MTU_PROBING_PATH: &str = "/proc/sys/net/ipv4/tcp_mtu_probing";
/// Canal's chart sets it, whatever the host's MTU. The other CNIs subtract their overhead from the interface's.
const CANAL_POD_MTU: u32 = 1450;
const VXLAN_IPV4_OVERHEAD: u32 = 50;
const VXLAN_IPV6_OVERHEAD: u32 = 70;
const WIREGUARD_OVERHEAD: u32 = 80;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    BlackHole { interface: Option<String>, mtu: u32 },
    OverlayTooLarge { is_canal: bool, pod_mtu: u32 },
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![
        FactRequest::Server,
        FactRequest::PathMtu,
        FactRequest::Interfaces,
        FactRequest::File(MTU_PROBING_PATH.into()),
    ]
}

fn evaluate(context: &Context) -> CheckResult {
    let paths = context.get_path_mtus()?;
    let interfaces = context.host.interfaces()?;
    let mut measured = Vec::new();
    for path in paths {
        measured.extend(path.sizes.map(|sizes| (path, sizes)));
    }
    let Some(smallest_mtu) = measured.iter().map(|(_, sizes)| sizes.delivered).min() else {
        context.get_reached_server()?;
        return undecided(
            UndecidedCause::Transient,
            "no server replied consistently to a small packet",
        );
    };
    measured.sort_by_key(|(_, sizes)| sizes.delivered);
    let mut findings = Vec::new();
    for (path, sizes) in &measured {
        let interface = interfaces
            .iter()
            .find(|interface| Some(interface.network.addr()) == path.local_address);
        if sizes.delivered < sizes.sent {
            findings.push(report_black_hole(context, path, *sizes, interface)?);
        }
        findings.extend(evaluate_overlay(context, path, sizes.delivered, interface));
    }
    let addresses = format_list(measured.iter().map(|(path, _)| path.socket.ip()));
    Ok(CheckOutput::new(
        format!("packets of {smallest_mtu} bytes reach {addresses}"),
        unique_by(findings, |finding| finding.code.clone()),
    ))
}

fn report_black_hole(
    context: &Context,
    path: &PathMtu,
    sizes: PacketSizes,
    interface: Option<&Interface>,
) -> Fact<Finding> {
    // With MTU probing, TCP recovers after a few retransmissions.
    let has_mtu_probing = matches!(context.host.text(MTU_PROBING_PATH)?, "1" | "2");
    let repair = find_repair_step(context.join, |step| {
        has_argument(step, "mtu")
            || has_argument(step, "TCPMSS")
            || step
                .arguments
                .iter()
                .any(|argument| argument.contains("tcp_mtu_probing"))
            || applies_network_config(step)
    });
    let code = Code::BlackHole {
        interface: interface.map(|interface| interface.name.clone()),
        mtu: sizes.delivered,
    };
    let summary = format!(
        "the path to {} drops packets of {} bytes; the largest that passes has {}",
        path.socket, sizes.sent, sizes.delivered
    );
    Ok(
        Finding::new(Severity::fail_or_warn(!has_mtu_probing), code, summary)
            .with_possible_repair(repair),
    )
}

/// Only a warning, because a HelmChartConfig that the node cannot see may have lowered the pods' MTU.
fn evaluate_overlay(
    context: &Context,
    path: &PathMtu,
    path_mtu: u32,
    interface: Option<&Interface>,
) -> Option<Finding> {
    let join = context.join;
    let may_use_other_path = uses_vpn(join) || join.settings.has("flannel-iface");
    if !path.is_cluster_node || path.socket.ip().is_loopback() || may_use_other_path {
        return None;
    }
    let config = context.get_port_config();
    let overhead = if config.cni == "wireguard-native" {
        WIREGUARD_OVERHEAD
    } else if config.vxlan_port().is_none() {
        return None;
    } else if path.socket.is_ipv4() {
        VXLAN_IPV4_OVERHEAD
    } else {
        VXLAN_IPV6_OVERHEAD
    };
    let is_canal = config.cni == "canal";
    let interface_mtu = interface?.mtu?;
    let required_mtu = if is_canal {
        CANAL_POD_MTU + VXLAN_IPV4_OVERHEAD
    } else {
        interface_mtu
    };
    if path_mtu >= required_mtu {
        return None;
    }
    let code = Code::OverlayTooLarge {
        is_canal,
        pod_mtu: path_mtu.saturating_sub(overhead),
    };
    let summary = format!(
        "{} sends packets of {required_mtu} bytes by default, and the path to {} carries {path_mtu}",
        config.cni,
        path.socket.ip()
    );
    Some(Finding::warn(code, summary).with_evidence(format!(
        "the overlay adds {overhead} bytes to each packet; the interface's MTU is {interface_mtu}"
    )))
}
