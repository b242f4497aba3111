//! Decides whether a dropped packet is conclusive evidence of a broken node.

use super::is_iptables_chain;
use super::simulation::{DroppedPacket, Simulation};
use crate::check::analysis::node::uses_vpn;
use crate::check::prelude::*;
use crate::model::cluster::ports::{Port, PortPurpose, VXLAN_PORTS};
use crate::model::firewall::RuleLocation;

pub fn is_port_block_fatal(simulation: &Simulation, packet: &DroppedPacket) -> bool {
    let context = simulation.context;
    // The rules may admit the interface that the traffic will really use.
    let is_interface_assumed = context.machine.is_live && !simulation.is_address_known;
    if is_first_server(context.join) || is_interface_assumed || uses_vpn(context.join) {
        return false;
    }
    match packet.port.purpose {
        // The leader promotes a new member only after it has reached both ports.
        PortPurpose::EtcdPeers | PortPurpose::EtcdClients => true,
        // Every node connects to each server's own address.
        PortPurpose::Supervisor | PortPurpose::ApiServer => context.join.is_server(),
        // Logs and exec use the agent's tunnel unless that is disabled, so otherwise only metrics are lost.
        PortPurpose::Kubelet => context
            .get_server_config()
            .is_ok_and(|config| config.egress_selector_mode.as_deref() == Some("disabled")),
        PortPurpose::Vxlan | PortPurpose::WireGuard => is_overlay_block_fatal(simulation, packet),
        _ => false,
    }
}

pub fn is_forwarding_block_fatal(context: &Context, location: &RuleLocation) -> bool {
    let port_config = context.get_port_config();
    // Cilium can forward in eBPF, and an unknown CNI has unknown interfaces.
    let uses_netfilter = !matches!(port_config.cni.as_str(), "cilium" | "none");
    port_config.is_cni_known
        && uses_netfilter
        && context.get_cluster_ranges().known
        && !is_first_server(context.join)
        && !is_shared_with_cni(location)
}

fn is_overlay_block_fatal(simulation: &Simulation, packet: &DroppedPacket) -> bool {
    let context = simulation.context;
    let port_config = context.get_port_config();
    // A server's configuration names any CNI other than the default.
    let is_cni_unconstrained = !port_config.is_cni_known && context.get_server_config().is_err();
    // Calico inserts rules that accept its VXLAN packets in both directions, and Cilium an outbound one.
    let cni_may_accept_first = match port_config.cni.as_str() {
        "calico" => true,
        "cilium" => packet.location.chain == "OUTPUT",
        _ => is_cni_unconstrained && port_config.distro == Distro::Rke2,
    };
    if cni_may_accept_first && is_shared_with_cni(&packet.location) {
        return false;
    }
    if port_config.is_cni_known {
        return true;
    }
    let has_cluster = matches!(context.join.kind, JoinKind::Direct | JoinKind::SystemAgent);
    has_cluster && blocks_every_vxlan_port(simulation)
}

/// Then it does not matter which CNI the cluster uses.
fn blocks_every_vxlan_port(simulation: &Simulation) -> bool {
    VXLAN_PORTS.into_iter().all(|number| {
        let ports = [Port {
            number,
            purpose: PortPurpose::Vxlan,
        }];
        !simulation.send_inbound(&ports).dropped.is_empty()
            || !simulation.send_outbound(&ports).is_empty()
    })
}

/// CNIs and kube-proxy insert their rules at the top of iptables' filter chains. An accept there does not override a
/// drop in another table.
fn is_shared_with_cni(location: &RuleLocation) -> bool {
    is_iptables_chain(location) && location.table.ends_with("filter")
}

/// It starts a cluster, and works without other nodes.
fn is_first_server(join: &Join) -> bool {
    let has_no_server_url = matches!(
        join.server,
        Err(Unavailable::NotApplicable(_) | Unavailable::Missing(_))
    );
    join.kind == JoinKind::Direct && join.is_server() && has_no_server_url
}
