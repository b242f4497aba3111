//! Parses the kernel's netlink dump of nftables.

mod attributes;
mod constants;
mod expression;
mod rule;
mod set;

use std::collections::{BTreeMap, HashMap};

use netlink_packet_core::NetlinkBuffer;

use self::attributes::Attributes;
use self::constants::*;
use self::rule::parse_rules;
use self::set::Set;
use super::{Chain, Hook, Links, Table};

/// The message types of a dump. The request for each type has the next number.
#[derive(Clone, Copy, PartialEq)]
pub enum MessageKind {
    Table = 0xa00,
    Chain = 0xa03,
    Rule = 0xa06,
    Set = 0xa09,
    Elements = 0xa0c,
}

/// The attribute with the table's name, in every message type.
pub const TABLE_NAME: u16 = 1;
/// The attribute with the set's name, in the messages about sets and their elements.
pub const SET_NAME: u16 = 2;
pub const FAMILIES: [(&str, u8); 4] = [("inet", 1), ("ip", 2), ("netdev", 5), ("ip6", 10)];

const NETLINK_HEADER_BYTES: usize = size_of::<libc::nlmsghdr>();
/// `struct nfgenmsg`, whose first byte is the family.
const NETFILTER_HEADER_BYTES: usize = 4;

/// A family and a name.
type TableKey<'a> = (&'static str, &'a str);

fn iterate_messages(
    mut dump: &[u8],
    kind: MessageKind,
) -> impl Iterator<Item = (TableKey<'_>, Attributes<'_>)> {
    let messages = std::iter::from_fn(move || {
        let header = NetlinkBuffer::new(dump).ok()?;
        let length = header.length() as usize;
        let payload = dump.get(NETLINK_HEADER_BYTES..length)?;
        dump = dump.get(length.next_multiple_of(4)..).unwrap_or_default();
        Some((header.message_type(), payload))
    });
    messages
        .filter(move |(message_type, _)| *message_type == kind as u16)
        .filter_map(|(_, payload)| {
            let (family, _) = FAMILIES
                .into_iter()
                .find(|(_, number)| payload.first() == Some(number))?;
            let attributes = Attributes(payload.get(NETFILTER_HEADER_BYTES..)?);
            Some(((family, attributes.get_str(TABLE_NAME)), attributes))
        })
}

pub fn list_set_names(dump: &[u8]) -> Vec<String> {
    iterate_messages(dump, MessageKind::Set)
        .map(|(_, set)| set.get_str(SET_NAME).to_owned())
        .collect()
}

/// The tables for IP that are not dormant, each named `family name`.
pub fn parse(dump: &[u8], links: &Links) -> Vec<Table> {
    let mut tables: BTreeMap<TableKey, Table> = BTreeMap::new();
    for (key @ (family, name), table) in iterate_messages(dump, MessageKind::Table) {
        if !table.has_flag(NFTA_TABLE_FLAGS, NFT_TABLE_F_DORMANT) {
            let ipv6 = match family {
                "ip" => Some(false),
                "ip6" => Some(true),
                _ => None,
            };
            tables.insert(
                key,
                Table {
                    name: format!("{family} {name}"),
                    tool: "nft".to_owned(),
                    ipv6,
                    ..Table::default()
                },
            );
        }
    }
    for (key @ (family, _), chain) in iterate_messages(dump, MessageKind::Chain) {
        if let Some(table) = tables.get_mut(&key) {
            table.chains.insert(
                chain.get_str(NFTA_CHAIN_NAME).to_owned(),
                parse_chain(family, chain),
            );
        }
    }
    let sets = parse_sets(dump);
    for (key, rule) in iterate_messages(dump, MessageKind::Rule) {
        if let Some(table) = tables.get_mut(&key)
            && let Some(chain) = table.chains.get_mut(rule.get_str(NFTA_RULE_CHAIN))
        {
            chain
                .rules
                .extend(parse_rules(rule, |name| sets.get(&(key, name)), links));
        }
    }
    tables.into_values().collect()
}

fn parse_chain(family: &str, chain: Attributes) -> Chain {
    // Indexed by the kernel's hook number.
    let hooks: &[Hook] = match family {
        "netdev" => &[Hook::Ingress, Hook::Egress],
        _ => &[
            Hook::Prerouting,
            Hook::Input,
            Hook::Forward,
            Hook::Output,
            Hook::Postrouting,
            Hook::Ingress,
        ],
    };
    let hook = chain.get(NFTA_CHAIN_HOOK);
    let devices = hook
        .get(NFTA_HOOK_DEVS)
        .iter()
        .chain([hook.get(NFTA_HOOK_DEV)])
        .map(Attributes::as_str);
    Chain {
        hook: hook
            .get_u32(NFTA_HOOK_HOOKNUM)
            .and_then(|number| hooks.get(number as usize).copied()),
        priority: hook.get_i32(NFTA_HOOK_PRIORITY).unwrap_or(0),
        devices: devices
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
        drops_by_default: chain.get_i32(NFTA_CHAIN_POLICY) == Some(libc::NF_DROP),
        rules: Vec::new(),
    }
}

fn parse_sets(dump: &[u8]) -> HashMap<(TableKey<'_>, &str), Set> {
    let mut elements: HashMap<_, Vec<Attributes>> = HashMap::new();
    for (table, batch) in iterate_messages(dump, MessageKind::Elements) {
        elements
            .entry((table, batch.get_str(SET_NAME)))
            .or_default()
            .extend(batch.get(NFTA_SET_ELEM_LIST_ELEMENTS).iter());
    }
    let mut sets = HashMap::new();
    for (table, set) in iterate_messages(dump, MessageKind::Set) {
        let key = (table, set.get_str(SET_NAME));
        sets.insert(
            key,
            Set::new(set, elements.remove(&key).unwrap_or_default()),
        );
    }
    sets
}
