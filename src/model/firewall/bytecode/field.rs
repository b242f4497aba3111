//! The values that an nftables expression loads from a packet.

use std::collections::HashMap;
use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;

use super::{Byte, store};
use crate::model::cluster::ports::Protocol;
use crate::model::firewall::packet::{HandshakePhase, Packet, TrackingState};

const DEFAULT_TTL: u8 = 64;

/// The kernel's index of each interface.
pub type Links = Arc<HashMap<String, u32>>;

#[derive(Clone, Debug)]
pub enum Field {
    Constant(Vec<u8>),
    NetworkHeader(Range<usize>),
    TransportHeader(Range<usize>),
    EtherType,
    Family,
    Protocol,
    InIndex(Links),
    OutIndex(Links),
    InName,
    OutName,
    State,
    Direction,
    Status,
    ListenerPort,
    SourceType,
    DestinationType,
    Unknown,
}

impl Field {
    pub(super) fn load(&self, packet: &Packet, state: TrackingState, registers: &mut [Byte]) {
        let (ether_type, family) = if packet.destination.is_ipv6() {
            (libc::ETH_P_IPV6, libc::NFPROTO_IPV6)
        } else {
            (libc::ETH_P_IP, libc::NFPROTO_IPV4)
        };
        let output_interface = packet.output_interface.unwrap_or_default();
        let bytes: &[u8] = match self {
            Self::Constant(bytes) => bytes,
            Self::EtherType => &(ether_type as u16).to_be_bytes(),
            Self::Family => &[family as u8],
            Self::Protocol => &[packet.protocol.number()],
            Self::InIndex(links) => &encode_interface_index(links, packet.interface),
            Self::OutIndex(links) => &encode_interface_index(links, output_interface),
            Self::InName => &encode_interface_name(packet.interface),
            Self::OutName => &encode_interface_name(output_interface),
            Self::State => &encode_state(state),
            Self::Direction => &[(packet.phase == HandshakePhase::SynAck).into()],
            Self::Status if packet.phase == HandshakePhase::Syn => &[0],
            Self::ListenerPort => &packet.port.to_be_bytes(),
            Self::SourceType => &encode_address_type(packet.is_from_this_node()),
            Self::DestinationType => &encode_address_type(packet.is_for_this_node()),
            Self::NetworkHeader(offsets) => {
                return store(
                    registers,
                    offsets
                        .clone()
                        .map(|offset| read_network_header(packet, offset)),
                );
            }
            Self::TransportHeader(offsets) => {
                return store(
                    registers,
                    offsets
                        .clone()
                        .map(|offset| read_transport_header(packet, offset)),
                );
            }
            Self::Status | Self::Unknown => {
                return store(registers, [Byte::Unknown; 16].into_iter());
            }
        };
        store(registers, bytes.iter().copied().map(Byte::Known));
    }
}

/// An interface that the cluster has yet to create has an index that no rule can name.
fn encode_interface_index(links: &Links, name: &str) -> [u8; 4] {
    links.get(name).copied().unwrap_or(u32::MAX).to_ne_bytes()
}

fn encode_interface_name(name: &str) -> [u8; libc::IFNAMSIZ] {
    std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0))
}

fn encode_address_type(is_local: bool) -> [u8; 4] {
    u32::from(if is_local {
        libc::RTN_LOCAL
    } else {
        libc::RTN_UNICAST
    })
    .to_ne_bytes()
}

/// The kernel's `NF_CT_STATE_*_BIT` values.
fn encode_state(state: TrackingState) -> [u8; 4] {
    u32::to_ne_bytes(match state {
        TrackingState::Invalid => 1,
        TrackingState::Established => 1 << 1,
        TrackingState::New => 1 << 3,
        TrackingState::Untracked => 1 << 6,
    })
}

fn read_network_header(packet: &Packet, offset: usize) -> Byte {
    const VERSION_4_WITHOUT_OPTIONS: u8 = 0x45;
    const DONT_FRAGMENT: u8 = 0x40;
    match (packet.destination.is_ipv6(), offset) {
        (false, 0) => Byte::Known(VERSION_4_WITHOUT_OPTIONS),
        (false, 6) => Byte::Known(DONT_FRAGMENT),
        (false, 7) => Byte::Known(0),
        (false, 8) | (true, 7) => Byte::Known(DEFAULT_TTL),
        (false, 9) | (true, 6) => Byte::Known(packet.protocol.number()),
        (false, 12..16) => read_octet(packet.source, offset - 12),
        (false, 16..20) => read_octet(Some(packet.destination), offset - 16),
        (true, 8..24) => read_octet(packet.source, offset - 8),
        (true, 24..40) => read_octet(Some(packet.destination), offset - 24),
        _ => Byte::Unknown,
    }
}

fn read_octet(address: Option<IpAddr>, index: usize) -> Byte {
    match address {
        Some(IpAddr::V4(address)) => address
            .octets()
            .get(index)
            .copied()
            .map_or(Byte::Unknown, Byte::Known),
        Some(IpAddr::V6(address)) => Byte::Known(address.octets()[index]),
        None if index == 0 => Byte::RemoteFirstOctet,
        None => Byte::Unknown,
    }
}

fn read_transport_header(packet: &Packet, offset: usize) -> Byte {
    match offset {
        0..2 => Byte::Known(packet.get_source_port().to_be_bytes()[offset]),
        2..4 => Byte::Known(packet.get_destination_port().to_be_bytes()[offset - 2]),
        13 if packet.protocol == Protocol::Tcp => Byte::Known(packet.get_tcp_flags()),
        _ => Byte::Unknown,
    }
}
