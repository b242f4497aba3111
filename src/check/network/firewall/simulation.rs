//! Evaluates the cluster's packets against the ruleset.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::check::analysis::node::find_interface;
use crate::check::prelude::*;
use crate::model::cluster::ports::{Port, Protocol};
use crate::model::firewall::{
    HandshakePhase, Packet, PacketVerdict, RuleLocation, Table, evaluate_packet,
    find_blocking_chains,
};
use crate::model::linux::network::Interface;

/// More than one, since the first address of a subnet is usually the gateway.
const NEIGHBOR_COUNT: usize = 4;

pub struct Simulation<'a, 'facts> {
    pub context: &'a Context<'facts>,
    pub tables: &'a [Table],
    /// A placeholder unless `is_address_known`.
    pub node_interface: Interface,
    pub is_address_known: bool,
    /// The overlay can use another interface than the node's address, and a second IP family.
    overlay_interfaces: Vec<Interface>,
}

pub struct DroppedPacket<'a> {
    pub port: Port,
    pub interface: &'a Interface,
    pub location: RuleLocation<'a>,
}

#[derive(Default)]
pub struct InboundResults<'a> {
    pub accepted: Vec<Port>,
    pub dropped: Vec<DroppedPacket<'a>>,
    /// Packets that a rule may drop.
    pub undecided: Vec<DroppedPacket<'a>>,
}

impl<'a, 'facts> Simulation<'a, 'facts> {
    pub fn new(context: &'a Context<'facts>, tables: &'a [Table]) -> Self {
        let settings = &context.join.settings;
        let interfaces = context.host.interfaces().unwrap_or_default();
        let selected = context.get_node_address().ok().flatten();
        let node_interface = selected.cloned().unwrap_or_else(|| Interface {
            name: "eth0".into(),
            network: IpNet::new_assert([192, 0, 2, 1].into(), 24),
            mtu: None,
            is_up: true,
        });
        let flannel_interface = settings
            .get_text("flannel-iface")
            .and_then(|name| find_interface(interfaces, name));
        let second_address = settings.parse_list::<IpAddr>("node-ip").into_iter().nth(1);
        let second_interface = interfaces
            .iter()
            .find(|interface| second_address == Some(interface.network.addr()));
        let mut overlay_interfaces = vec![flannel_interface.unwrap_or(&node_interface).clone()];
        overlay_interfaces.extend(second_interface.cloned());
        let lacks_flannel_interface = settings.has("flannel-iface") && flannel_interface.is_none();
        Self {
            context,
            tables,
            node_interface,
            is_address_known: selected.is_some() && !lacks_flannel_interface,
            overlay_interfaces,
        }
    }

    fn list_interfaces(&self, port: Port) -> &[Interface] {
        if port.is_overlay() {
            &self.overlay_interfaces
        } else {
            std::slice::from_ref(&self.node_interface)
        }
    }

    /// The first packet of a connection from another node to each port.
    pub fn send_inbound(&self, ports: &[Port]) -> InboundResults<'_> {
        let mut results = InboundResults::default();
        for &port in ports {
            for interface in self.list_interfaces(port) {
                let verdicts = self.evaluate_inbound(interface, port);
                if verdicts.is_empty() {
                    results.accepted.push(port);
                }
                for verdict in verdicts {
                    let (packets, location) = match verdict {
                        PacketVerdict::Accepted => continue,
                        PacketVerdict::Dropped(location) => (&mut results.dropped, location),
                        PacketVerdict::Undecided(location) => (&mut results.undecided, location),
                    };
                    packets.push(DroppedPacket {
                        port,
                        interface,
                        location,
                    });
                }
            }
        }
        results
    }

    /// The overlay's packets to other nodes, which are flows of their own.
    pub fn send_outbound(&self, ports: &[Port]) -> Vec<DroppedPacket<'_>> {
        let mut dropped = Vec::new();
        for &port in ports.iter().filter(|port| port.is_overlay()) {
            for interface in self.list_interfaces(port) {
                dropped.extend(self.find_drop_for_all_peers(interface, port, HandshakePhase::Syn));
            }
        }
        dropped
    }

    /// The rest of the TCP handshake, on ports that admit its first packet.
    pub fn complete_handshakes(&self, ports: &[Port]) -> Vec<DroppedPacket<'_>> {
        let find_drop = |port: &Port| {
            [HandshakePhase::SynAck, HandshakePhase::Ack]
                .into_iter()
                .find_map(|phase| self.find_drop_for_all_peers(&self.node_interface, *port, phase))
        };
        ports
            .iter()
            .filter(|port| port.protocol() == Protocol::Tcp)
            .filter_map(find_drop)
            .collect()
    }

    /// The rule that drops a packet from a pod on this node to a pod on another.
    pub fn forward_between_pods(&self, pod_range: IpNet) -> Option<RuleLocation<'a>> {
        let port_config = self.context.get_port_config();
        let (pod_interface, output_interface) = match (port_config.distro, port_config.cni.as_str())
        {
            (_, "calico") => ("cali0", "vxlan.calico"),
            (_, "canal") => ("cali0", "flannel.1"),
            (_, "cilium") => ("lxc0", "cilium_vxlan"),
            (_, "wireguard-native") => ("cni0", "flannel-wg"),
            (_, "host-gw") => ("cni0", self.node_interface.name.as_str()),
            (Distro::Rke2, _) => ("cni0", "flannel.4096"),
            (Distro::K3s, _) => ("cni0", "flannel.1"),
        };
        // Each node gets a /24, so these two addresses are on different nodes.
        let mut pod_addresses = pod_range.hosts();
        let packet = Packet {
            phase: HandshakePhase::Syn,
            protocol: Protocol::Tcp,
            port: 8080,
            source: pod_addresses.nth(1),
            destination: pod_addresses.nth(255)?,
            interface: pod_interface,
            output_interface: Some(output_interface),
        };
        match evaluate_packet(self.tables, &packet) {
            PacketVerdict::Dropped(location) => Some(location),
            _ => None,
        }
    }

    /// The known servers of the same IP family as `interface`.
    pub fn list_peers(&self, interface: &Interface) -> Vec<IpAddr> {
        let mut peers = self.context.list_peer_addresses();
        peers.retain(|peer| peer.is_ipv6() == interface.network.addr().is_ipv6());
        peers
    }

    /// The worst verdicts among the known peers. Without peers: none if the subnet is admitted, else those for any source.
    fn evaluate_inbound(&self, interface: &Interface, port: Port) -> Vec<PacketVerdict<'a>> {
        let evaluate_from = |source| {
            find_blocking_chains(
                self.tables,
                &build_inbound_packet(interface, port, HandshakePhase::Syn, source),
            )
        };
        let worst_verdicts = self
            .list_peers(interface)
            .into_iter()
            .map(|peer| evaluate_from(Some(peer)))
            .max_by_key(|verdicts| {
                verdicts
                    .first()
                    .map(|verdict| matches!(verdict, PacketVerdict::Dropped(_)))
            });
        if let Some(verdicts) = worst_verdicts {
            return verdicts;
        }
        let neighbors = list_neighbors(interface);
        let admits_subnet = self.context.machine.is_live
            && !neighbors.is_empty()
            && neighbors
                .into_iter()
                .all(|neighbor| evaluate_from(Some(neighbor)).is_empty());
        if admits_subnet {
            Vec::new()
        } else {
            evaluate_from(None)
        }
    }

    /// Uses the subnet's first addresses when no peer is known. Only the final ACK is inbound.
    fn find_drop_for_all_peers<'s>(
        &'s self,
        interface: &'s Interface,
        port: Port,
        phase: HandshakePhase,
    ) -> Option<DroppedPacket<'s>> {
        if !self.context.machine.is_live {
            return None;
        }
        let mut peers = self.list_peers(interface);
        if peers.is_empty() {
            peers = list_neighbors(interface);
        }
        let mut last_drop = None;
        for peer in peers {
            let mut packet = build_inbound_packet(interface, port, phase, Some(peer));
            if phase != HandshakePhase::Ack {
                packet.source = Some(interface.network.addr());
                packet.destination = peer;
                packet.interface = "";
                packet.output_interface = Some(&interface.name);
            }
            let PacketVerdict::Dropped(location) = evaluate_packet(self.tables, &packet) else {
                return None;
            };
            last_drop = Some(DroppedPacket {
                port,
                interface,
                location,
            });
        }
        last_drop
    }
}

fn build_inbound_packet(
    interface: &Interface,
    port: Port,
    phase: HandshakePhase,
    source: Option<IpAddr>,
) -> Packet<'_> {
    Packet {
        phase,
        protocol: port.protocol(),
        port: port.number,
        source,
        destination: interface.network.addr(),
        interface: &interface.name,
        output_interface: None,
    }
}

fn list_neighbors(interface: &Interface) -> Vec<IpAddr> {
    let addresses = interface.network.hosts().take(NEIGHBOR_COUNT);
    addresses
        .filter(|address| *address != interface.network.addr())
        .collect()
}
