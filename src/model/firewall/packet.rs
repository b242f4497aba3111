//! The packet for which rules are evaluated.

use std::net::IpAddr;

use crate::model::cluster::ports::Protocol;

pub const SYN: u8 = 0x02;
pub const ACK: u8 = 0x10;

const EPHEMERAL_PORT: u16 = 45_678;

/// A packet's connection tracking state.
#[derive(Clone, Copy, Debug, PartialEq, strum::AsRefStr)]
pub enum TrackingState {
    /// Connection tracking has not processed it yet.
    Invalid,
    New,
    Established,
    Untracked,
}

/// The packets that open a TCP connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HandshakePhase {
    Syn,
    SynAck,
    Ack,
}

#[derive(Clone, Debug)]
pub struct Packet<'a> {
    pub phase: HandshakePhase,
    pub protocol: Protocol,
    /// The listener's, which is a reply's source.
    pub port: u16,
    /// `None` when it may come from anywhere.
    pub source: Option<IpAddr>,
    pub destination: IpAddr,
    /// Where it arrives; empty when this node sends it.
    pub interface: &'a str,
    /// Where it leaves, unless it is for this node.
    pub output_interface: Option<&'a str>,
}

impl Packet<'_> {
    pub(super) fn get_source_port(&self) -> u16 {
        if self.phase == HandshakePhase::SynAck {
            self.port
        } else {
            EPHEMERAL_PORT
        }
    }

    pub(super) fn get_destination_port(&self) -> u16 {
        if self.phase == HandshakePhase::SynAck {
            EPHEMERAL_PORT
        } else {
            self.port
        }
    }

    pub(super) fn get_tcp_flags(&self) -> u8 {
        match self.phase {
            HandshakePhase::Syn => SYN,
            HandshakePhase::SynAck => SYN | ACK,
            HandshakePhase::Ack => ACK,
        }
    }

    pub(super) fn is_from_this_node(&self) -> bool {
        self.interface.is_empty()
    }

    pub(super) fn is_for_this_node(&self) -> bool {
        self.output_interface.is_none()
    }
}
