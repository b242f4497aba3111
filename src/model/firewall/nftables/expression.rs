//! Translates an expression that has no verdict into one instruction.

use super::attributes::Attributes;
use super::constants::*;
use crate::model::firewall::bytecode::{Field, Instruction, Links, ValueSet};

const MAX_PAYLOAD_BYTES: u32 = 64;

pub fn parse_expression(expression: Attributes, links: &Links) -> Instruction {
    translate_expression(
        expression.get_str(NFTA_EXPR_NAME),
        expression.get(NFTA_EXPR_DATA),
        links,
    )
    .unwrap_or(Instruction::Opaque)
}

/// The counters and limits that are kept for each element of a set. The kernel lists either one or several.
pub fn parse_meters(
    owner: Attributes,
    single_kind: u16,
    list_kind: u16,
) -> impl Iterator<Item = Instruction> {
    let meters = owner.get(list_kind).iter().chain([owner.get(single_kind)]);
    meters
        .filter(|meter| !meter.0.is_empty())
        .map(|meter| parse_expression(meter, &Links::default()))
}

/// `None` for an expression that cannot be evaluated.
fn translate_expression(name: &str, data: Attributes, links: &Links) -> Option<Instruction> {
    // With no destination register, the expression sets the field instead of loading it.
    let load = |register_kind, field| match data.get_register(register_kind) {
        Some(destination) => Instruction::Load { field, destination },
        None => Instruction::Constant(true),
    };
    Some(match name {
        "immediate" => load(
            NFTA_IMMEDIATE_DREG,
            Field::Constant(data.get_data(NFTA_IMMEDIATE_DATA)),
        ),
        "payload" => load(NFTA_PAYLOAD_DREG, parse_payload_field(data)?),
        "meta" => load(NFTA_META_DREG, parse_meta_field(data, links)?),
        "fib" => load(NFTA_FIB_DREG, parse_fib_field(data, links)?),
        "exthdr" => parse_option_field(data).map_or(Instruction::Constant(false), |field| {
            load(NFTA_EXTHDR_DREG, field)
        }),
        "ct" if data.get_i32(NFTA_CT_KEY) == Some(libc::NFT_CT_HELPER) => {
            Instruction::Constant(false)
        }
        "ct" => load(NFTA_CT_DREG, parse_conntrack_field(data)?),
        "bitwise" if !data.get_data(NFTA_BITWISE_MASK).is_empty() => Instruction::Bitwise {
            source: data.get_register(NFTA_BITWISE_SREG)?,
            destination: data.get_register(NFTA_BITWISE_DREG)?,
            mask: data.get_data(NFTA_BITWISE_MASK),
            xor: data.get_data(NFTA_BITWISE_XOR),
        },
        "cmp" => parse_comparison(data)?,
        "range" => build_range_test(
            data.get_register(NFTA_RANGE_SREG)?,
            (
                data.get_data(NFTA_RANGE_FROM_DATA),
                data.get_data(NFTA_RANGE_TO_DATA),
            ),
            data.get_i32(NFTA_RANGE_OP)? != libc::NFT_RANGE_EQ,
        ),
        // A node's first connection is under any limit, so a rule for what is `over` it does not match.
        "limit" => Instruction::Constant(!data.has_flag(NFTA_LIMIT_FLAGS, NFT_LIMIT_F_INV)),
        "connlimit" => {
            Instruction::Constant(!data.has_flag(NFTA_CONNLIMIT_FLAGS, NFT_CONNLIMIT_F_INV))
        }
        "quota" => Instruction::Constant(!data.has_flag(NFTA_QUOTA_FLAGS, NFT_QUOTA_F_INV)),
        "match" if data.get_str(NFTA_MATCH_NAME) == "comment" => Instruction::Constant(true),
        "objref"
            if matches!(
                data.get_u32(NFTA_OBJREF_IMM_TYPE),
                Some(NFT_OBJECT_COUNTER | NFT_OBJECT_CT_HELPER)
            ) =>
        {
            Instruction::Constant(true)
        }
        "counter" | "log" | "last" | "flow_offload" => Instruction::Constant(true),
        _ => return None,
    })
}

fn parse_payload_field(data: Attributes) -> Option<Field> {
    const ETHER_TYPE_OFFSETS: std::ops::Range<usize> = 12..14;
    let start = data.get_u32(NFTA_PAYLOAD_OFFSET)? as usize;
    let offsets = start..start + data.get_u32(NFTA_PAYLOAD_LEN)?.min(MAX_PAYLOAD_BYTES) as usize;
    Some(match data.get_i32(NFTA_PAYLOAD_BASE)? {
        libc::NFT_PAYLOAD_LL_HEADER if offsets == ETHER_TYPE_OFFSETS => Field::EtherType,
        libc::NFT_PAYLOAD_NETWORK_HEADER => Field::NetworkHeader(offsets),
        libc::NFT_PAYLOAD_TRANSPORT_HEADER => Field::TransportHeader(offsets),
        _ => Field::Unknown,
    })
}

fn parse_meta_field(data: Attributes, links: &Links) -> Option<Field> {
    Some(match data.get_i32(NFTA_META_KEY)? {
        libc::NFT_META_PROTOCOL => Field::EtherType,
        libc::NFT_META_NFPROTO => Field::Family,
        libc::NFT_META_L4PROTO => Field::Protocol,
        libc::NFT_META_IIF => Field::InIndex(links.clone()),
        libc::NFT_META_OIF => Field::OutIndex(links.clone()),
        libc::NFT_META_IIFNAME => Field::InName,
        libc::NFT_META_OIFNAME => Field::OutName,
        libc::NFT_META_IIFTYPE | libc::NFT_META_OIFTYPE => {
            Field::Constant(libc::ARPHRD_ETHER.to_ne_bytes().into())
        }
        libc::NFT_META_PKTTYPE => Field::Constant(vec![libc::PACKET_HOST]),
        _ => Field::Unknown,
    })
}

fn parse_conntrack_field(data: Attributes) -> Option<Field> {
    const ORIGINAL_DIRECTION: &[u8] = &[0];
    Some(match data.get_i32(NFTA_CT_KEY)? {
        libc::NFT_CT_STATE => Field::State,
        libc::NFT_CT_PROTO_DST if data.get(NFTA_CT_DIRECTION).0 == ORIGINAL_DIRECTION => {
            Field::ListenerPort
        }
        libc::NFT_CT_DIRECTION => Field::Direction,
        libc::NFT_CT_STATUS => Field::Status,
        _ => Field::Unknown,
    })
}

fn parse_fib_field(data: Attributes, links: &Links) -> Option<Field> {
    Some(
        match (
            data.get_u32(NFTA_FIB_RESULT)?,
            data.has_flag(NFTA_FIB_FLAGS, NFTA_FIB_F_SADDR),
        ) {
            (NFT_FIB_RESULT_ADDRTYPE, true) => Field::SourceType,
            (NFT_FIB_RESULT_ADDRTYPE, false) => Field::DestinationType,
            // A reverse-path test, which a real peer passes.
            _ if data.has_flag(NFTA_FIB_FLAGS, NFTA_FIB_F_PRESENT) => Field::Constant(vec![1]),
            (NFT_FIB_RESULT_OIF, true) => Field::InIndex(links.clone()),
            _ => Field::Unknown,
        },
    )
}

/// The packet has no IP option or extension header. Reading one ends the rule, and gives `None`.
fn parse_option_field(data: Attributes) -> Option<Field> {
    const MSS_OPTION: &[u8] = &[2];
    const MSS_VALUE_OFFSET: u32 = 2;
    const ETHERNET_MSS: u16 = 1460;
    let tests_presence = data.has_flag(NFTA_EXTHDR_FLAGS, NFT_EXTHDR_F_PRESENT);
    if data.get_u32(NFTA_EXTHDR_OP) != Some(NFT_EXTHDR_OP_TCPOPT) {
        return tests_presence.then(|| Field::Constant(vec![0]));
    }
    let is_mss = data.get(NFTA_EXTHDR_TYPE).0 == MSS_OPTION
        && data.get_u32(NFTA_EXTHDR_OFFSET) == Some(MSS_VALUE_OFFSET);
    Some(if is_mss && !tests_presence {
        Field::Constant(ETHERNET_MSS.to_be_bytes().into())
    } else {
        Field::Unknown
    })
}

fn parse_comparison(data: Attributes) -> Option<Instruction> {
    let (value, operator) = (data.get_data(NFTA_CMP_DATA), data.get_i32(NFTA_CMP_OP)?);
    let range = match operator {
        libc::NFT_CMP_EQ | libc::NFT_CMP_NEQ => (value.clone(), value),
        libc::NFT_CMP_LTE | libc::NFT_CMP_GT => (vec![0; value.len()], value),
        _ => (value.clone(), vec![0xff; value.len()]),
    };
    let is_negated = matches!(
        operator,
        libc::NFT_CMP_NEQ | libc::NFT_CMP_GT | libc::NFT_CMP_LT
    );
    Some(build_range_test(
        data.get_register(NFTA_CMP_SREG)?,
        range,
        is_negated,
    ))
}

fn build_range_test(source: usize, range: (Vec<u8>, Vec<u8>), is_negated: bool) -> Instruction {
    Instruction::Test {
        source,
        values: ValueSet {
            ranges: vec![range],
            widths: Vec::new(),
        }
        .into(),
        is_negated,
    }
}
