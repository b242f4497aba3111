//! The output of `iptables-save`.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::condition::contains_name;
use super::packet::{ACK, SYN};
use super::{Action, Chain, Condition, Hook, Rule, Table};

/// `tool` is the executable that changes these rules, such as `ip6tables-legacy`.
pub fn parse(saved: &str, tool: &str) -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    for line in saved.lines().map(|line| strip_counters(line.trim())) {
        if let Some(name) = line.strip_prefix('*') {
            tables.push(Table {
                name: name.to_owned(),
                tool: tool.to_owned(),
                ipv6: Some(tool.starts_with("ip6")),
                ..Table::default()
            });
        } else if let Some(table) = tables.last_mut()
            && table.name != "nat"
        {
            add_line(table, line);
        }
    }
    tables
}

/// Saved with counters, a rule starts with `[packets:bytes]`.
fn strip_counters(line: &str) -> &str {
    match line.split_once("] ") {
        Some((_, rule)) if line.starts_with('[') => rule,
        _ => line,
    }
}

fn add_line(table: &mut Table, line: &str) {
    if let Some(declaration) = line.strip_prefix(':')
        && let Some((name, policy)) = declaration.split_once(' ')
    {
        let chain = Chain {
            hook: if policy.starts_with('-') {
                None
            } else {
                get_builtin_hook(name)
            },
            priority: if table.name == "raw" {
                libc::NF_IP_PRI_RAW
            } else {
                0
            },
            drops_by_default: policy.starts_with("DROP"),
            ..Chain::default()
        };
        table.chains.insert(name.to_owned(), chain);
    } else if let Some(rule) = line.strip_prefix("-A ").or(line.strip_prefix("--append "))
        && let Some((name, options)) = rule.split_once(' ')
    {
        table
            .chains
            .entry(name.to_owned())
            .or_default()
            .rules
            .extend(parse_rule(options, line));
    }
}

fn parse_rule(text: &str, label: &str) -> Option<Rule> {
    let mut words = shlex::Shlex::new(text).peekable();
    let mut conditions = Vec::new();
    let mut is_negated = false;
    while let Some(option) = words.next() {
        if option == "!" {
            is_negated = true;
            continue;
        }
        let is_value =
            |word: &String| option == "--comment" || !(word.starts_with('-') || word == "!");
        let first = words.next_if(is_value).unwrap_or_default();
        let action = match (to_short_option(&option), first.as_str()) {
            ("-j", "ACCEPT") => Action::Accept,
            ("-j", "DROP" | "REJECT" | "TARPIT") => Action::Drop,
            ("-j", "RETURN") => Action::Return,
            ("-j", "QUEUE" | "NFQUEUE" | "SYNPROXY" | "TPROXY") => Action::Opaque,
            ("-j", "NOTRACK") => Action::Untrack,
            ("-j", "CT") if words.peek().is_some_and(|word| word == "--notrack") => Action::Untrack,
            ("-j", _) => Action::Jump(first),
            ("-g", _) => Action::Goto(first),
            _ => {
                let second = words.next_if(|word| !word.starts_with('-') && word != "!");
                conditions.extend(
                    parse_condition(to_short_option(&option), &first, second.as_deref())
                        .map(|condition| (condition, is_negated)),
                );
                is_negated = false;
                continue;
            }
        };
        return Some(Rule {
            conditions,
            action,
            label: label.to_owned(),
        });
    }
    None
}

/// Files that people write may spell an option out.
fn to_short_option(option: &str) -> &str {
    match option {
        "--jump" => "-j",
        "--goto" => "-g",
        "--match" => "-m",
        "--protocol" => "-p",
        "--source" | "--src" => "-s",
        "--destination" | "--dst" => "-d",
        "--in-interface" => "-i",
        "--out-interface" => "-o",
        "--destination-port" => "--dport",
        "--destination-ports" => "--dports",
        "--source-port" => "--sport",
        _ => option,
    }
}

fn parse_condition(option: &str, value: &str, second: Option<&str>) -> Option<Condition> {
    let values: Vec<String> = value.split(',').map(str::to_owned).collect();
    let parse_interface = || {
        vec![
            value
                .strip_suffix('+')
                .map_or_else(|| value.to_owned(), |prefix| format!("{prefix}*")),
        ]
    };
    Some(match option {
        "-m" if matches!(value, "socket" | "bpf") => Condition::Opaque,
        // These only name a module, annotate, or tune another option.
        "-m" | "--comment" | "--limit-burst" | "--name" | "--mask" | "--rsource" | "--seconds"
        | "--set" => {
            return None;
        }
        "-p" => Condition::Protocol(values),
        "-s" | "--src-range" => parse_list(&values, parse_address_range, Condition::Source),
        "-d" | "--dst-range" => parse_list(&values, parse_address_range, Condition::Destination),
        "--dport" | "--dports" | "--ports" => {
            parse_list(&values, parse_port_range, Condition::Port)
        }
        "--sport" | "--sports" => parse_list(&values, parse_port_range, Condition::SourcePort),
        "-i" => Condition::In(parse_interface()),
        "-o" => Condition::Out(parse_interface()),
        "--state" | "--ctstate" => Condition::State(values),
        "--dst-type" => Condition::DestinationType(values),
        "--src-type" | "--pkt-type" => Condition::Constant(contains_name(&values, "UNICAST")),
        "--limit" => Condition::Constant(true),
        "--syn" => Condition::TcpFlags {
            mask: SYN | ACK,
            set: SYN,
        },
        "-f" | "--ctstatus" | "--hitcount" => Condition::Constant(false),
        // The mark that kube-proxy puts on packets for a Service with no endpoints.
        "--mark" if value == "0x8000/0x8000" => Condition::Constant(false),
        "--tcp-flags" => Condition::TcpFlags {
            mask: parse_tcp_flags(value),
            set: parse_tcp_flags(second.unwrap_or_default()),
        },
        _ => Condition::Opaque,
    })
}

/// An address, `address/length` or `first-last`.
fn parse_address_range(text: &str) -> Option<RangeInclusive<IpAddr>> {
    if let Ok(network) = text.parse::<IpNet>() {
        return Some(network.network()..=network.broadcast());
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// A port, `first:last` or `first-last`.
fn parse_port_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
    Some(first.parse().ok()?..=last.parse().ok()?)
}

fn parse_list<T>(
    texts: &[String],
    parse: fn(&str) -> Option<T>,
    condition: fn(Vec<T>) -> Condition,
) -> Condition {
    texts
        .iter()
        .map(|text| parse(text))
        .collect::<Option<_>>()
        .map_or(Condition::Opaque, condition)
}

pub fn get_builtin_hook(chain: &str) -> Option<Hook> {
    match chain {
        "PREROUTING" => Some(Hook::Prerouting),
        "INPUT" => Some(Hook::Input),
        "FORWARD" => Some(Hook::Forward),
        "OUTPUT" => Some(Hook::Output),
        "POSTROUTING" => Some(Hook::Postrouting),
        _ => None,
    }
}

fn parse_tcp_flags(names: &str) -> u8 {
    let bits = ["FIN", "SYN", "RST", "PSH", "ACK", "URG"]
        .into_iter()
        .zip(0..);
    bits.filter(|(flag, _)| names.split(',').any(|name| name == *flag || name == "ALL"))
        .map(|(_, bit)| 1 << bit)
        .sum()
}
