//! The match part of a rule.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::bytecode;
use super::packet::{Packet, TrackingState};

#[derive(Clone, Debug)]
pub enum Condition {
    Protocol(Vec<String>),
    Port(Vec<RangeInclusive<u16>>),
    SourcePort(Vec<RangeInclusive<u16>>),
    Source(Vec<RangeInclusive<IpAddr>>),
    Destination(Vec<RangeInclusive<IpAddr>>),
    /// Names, where a final `*` matches any suffix.
    In(Vec<String>),
    Out(Vec<String>),
    /// Address types, such as `local`.
    DestinationType(Vec<String>),
    /// States of connection tracking, such as `NEW`.
    State(Vec<String>),
    TcpFlags {
        mask: u8,
        set: u8,
    },
    Bytecode(Vec<bytecode::Instruction>),
    /// The same for every packet that is evaluated.
    Constant(bool),
    Opaque,
}

impl Condition {
    /// `None` when the result is unknown.
    pub(super) fn evaluate(&self, packet: &Packet, state: TrackingState) -> Option<bool> {
        Some(match self {
            Self::Protocol(names) => names.iter().any(|name| {
                ["all", "0", packet.protocol.name()].contains(&name.as_str())
                    || name.parse() == Ok(packet.protocol.number())
            }),
            Self::Port(ranges) => is_in_ranges(ranges, packet.get_destination_port()),
            Self::SourcePort(ranges) => is_in_ranges(ranges, packet.get_source_port()),
            Self::Source(ranges) if ranges.iter().all(|range| range.start().is_loopback()) => false,
            Self::Source(ranges) => is_in_ranges(ranges, packet.source?),
            Self::Destination(ranges) => is_in_ranges(ranges, packet.destination),
            Self::In(patterns) => matches_interface(patterns, packet.interface),
            Self::Out(patterns) => {
                matches_interface(patterns, packet.output_interface.unwrap_or_default())
            }
            Self::DestinationType(types) => contains_name(
                types,
                if packet.is_for_this_node() {
                    "local"
                } else {
                    "unicast"
                },
            ),
            Self::State(states) => contains_name(states, state.as_ref()),
            Self::TcpFlags { mask, set } => packet.get_tcp_flags() & mask == *set,
            Self::Bytecode(instructions) => bytecode::execute(instructions, packet, state)?,
            Self::Constant(result) => *result,
            Self::Opaque => return None,
        })
    }
}

fn is_in_ranges<T: PartialOrd>(ranges: &[RangeInclusive<T>], value: T) -> bool {
    ranges.iter().any(|range| range.contains(&value))
}

fn matches_interface(patterns: &[String], interface: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => interface.starts_with(prefix),
            None => pattern == interface,
        })
}

pub(super) fn contains_name(names: &[String], expected: &str) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(expected))
}
