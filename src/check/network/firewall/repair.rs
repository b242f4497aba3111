//! Finds the script steps that could admit traffic which the firewall drops now.

use std::ops::RangeInclusive;

use super::fix::RuleOwner;
use super::is_iptables_chain;
use crate::check::analysis::node::steps::{
    find_file_write, find_repair_step, has_argument, list_operands, list_removed_packages,
    list_started_units, list_stopped_units, may_include, may_mention,
};
use crate::join::Join;
use crate::join::script::effects::ScriptStep;
use crate::model::cluster::ports::{Port, Protocol};
use crate::model::firewall::RuleLocation;
use crate::model::linux::env_file::{UNKNOWN, is_unknown};

/// Service and application names that include no port of a cluster.
const UNRELATED_SERVICES: [&str; 12] = [
    "apache",
    "cockpit",
    "dhcp",
    "dhcpv6-client",
    "dns",
    "http",
    "https",
    "nginx",
    "ntp",
    "openssh",
    "ssh",
    "www",
];
const BUILT_IN_CHAINS: [&str; 5] = ["PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING"];

#[derive(Clone, Copy)]
pub enum Traffic {
    NewConnection(Port),
    Established(Port),
    Forwarded,
}

/// A step that could admit the first of `traffic`, provided that the steps together could admit all of it.
pub fn find_repair(
    join: &Join,
    owner: RuleOwner,
    location: &RuleLocation,
    traffic: &[Traffic],
) -> Option<String> {
    let config_directory = match owner {
        RuleOwner::Firewalld => Some("/etc/firewalld/"),
        RuleOwner::Ufw => Some("/etc/ufw/"),
        _ => None,
    };
    if let Some(directory) = config_directory
        && let Some(write) = find_file_write(join, |path| path.starts_with(directory))
    {
        return Some(write);
    }
    let enables_ufw = join
        .effects
        .steps
        .iter()
        .any(|step| step.program == "ufw" && has_argument(step, "enable"));
    let is_ufw_effective = owner == RuleOwner::Ufw || (enables_ufw && is_iptables_chain(location));
    let could_admit = |step: &ScriptStep, traffic| match step.program.as_str() {
        "ufw" => is_ufw_effective && could_ufw_admit(step, location, traffic),
        "firewall-cmd" | "firewall-offline-cmd" => {
            owner == RuleOwner::Firewalld && could_firewalld_admit(step, traffic)
        }
        "nft" => !location.tool.ends_with("legacy") && could_nft_admit(step, traffic),
        "netfilter-persistent" => is_iptables_chain(location) && !has_argument(step, "save"),
        name if name.starts_with("iptables") || name.starts_with("ip6tables") => {
            is_iptables_chain(location) && could_iptables_admit(step, location, traffic)
        }
        _ => could_unload_rules(step, owner),
    };
    let steps: Option<Vec<_>> = traffic
        .iter()
        .map(|traffic| find_repair_step(join, |step| could_admit(step, *traffic)))
        .collect();
    steps?.first().map(ToString::to_string)
}

fn could_unload_rules(step: &ScriptStep, owner: RuleOwner) -> bool {
    let mut affected = list_stopped_units(step);
    affected.extend(list_removed_packages(step));
    let names: &[&str] = match owner {
        RuleOwner::Firewalld => &["firewalld"],
        RuleOwner::Ufw => &["ufw"],
        _ => {
            // These units replace the live rules with saved ones, which were not read.
            affected.extend(list_started_units(step));
            &[
                "iptables",
                "ip6tables",
                "iptables-persistent",
                "iptables-services",
                "netfilter-persistent",
                "nftables",
            ]
        }
    };
    names.iter().any(|name| may_include(&affected, name))
}

fn could_ufw_admit(step: &ScriptStep, location: &RuleLocation, traffic: Traffic) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| has_argument(step, word));
    if has_any(&["disable", "reset"])
        || list_operands(step)
            .first()
            .is_some_and(|verb| is_unknown(verb))
    {
        return true;
    }
    if has_argument(step, "delete") {
        return !has_argument(step, "allow");
    }
    if !has_any(&["allow", "limit"]) {
        return false;
    }
    let is_routed = has_any(&["route", "routed", "FORWARD"]);
    let chain = if is_routed {
        "FORWARD"
    } else if has_any(&["out", "outgoing"]) {
        "OUTPUT"
    } else {
        "INPUT"
    };
    chain == location.chain && could_rule_match(step, traffic)
}

fn could_firewalld_admit(step: &ScriptStep, traffic: Traffic) -> bool {
    let zone_options = [
        "--add-source",
        "--change-source",
        "--add-interface",
        "--change-interface",
        "--set-default-zone",
        "--set-target",
        "--remove-rich-rule",
        "--direct",
        "--new-policy",
    ];
    let has_option = |options: &[&str]| {
        step.arguments
            .iter()
            .any(|argument| options.iter().any(|option| argument.starts_with(option)))
    };
    if has_option(&zone_options)
        || step
            .arguments
            .iter()
            .any(|argument| argument.starts_with(UNKNOWN))
    {
        return true;
    }
    match traffic {
        Traffic::Forwarded => has_option(&["--add-forward", "--add-masquerade", "--policy"]),
        _ => {
            has_option(&[
                "--add-port",
                "--add-service",
                "--add-rich-rule",
                "--add-protocol",
            ]) && could_rule_match(step, traffic)
        }
    }
}

fn could_nft_admit(step: &ScriptStep, traffic: Traffic) -> bool {
    let replaces_rules = ["flush", "delete", "destroy", "replace"]
        .iter()
        .any(|verb| may_start_with(step, verb));
    if replaces_rules || has_argument(step, "-f") || has_argument(step, "--file") {
        return true;
    }
    may_mention(step, "accept") && could_rule_match(step, traffic)
}

fn may_start_with(step: &ScriptStep, verb: &str) -> bool {
    list_operands(step)
        .first()
        .is_some_and(|operand| operand.starts_with(verb) || operand.starts_with(UNKNOWN))
}

fn could_iptables_admit(step: &ScriptStep, location: &RuleLocation, traffic: Traffic) -> bool {
    if step.program.ends_with("-restore") || step.program.ends_with("-apply") {
        return true;
    }
    let has_any = |flags: &[&str]| flags.iter().any(|flag| has_argument(step, flag));
    let table = step
        .arguments
        .iter()
        .skip_while(|argument| !matches!(argument.as_str(), "-t" | "--table"))
        .nth(1);
    let table = table.map_or("filter", String::as_str);
    let is_other_table = !is_unknown(table) && !location.table.ends_with(table);
    let is_other_chain = BUILT_IN_CHAINS
        .iter()
        .any(|chain| *chain != location.chain && has_argument(step, chain));
    if is_other_table || is_other_chain {
        return false;
    }
    if has_any(&["-F", "--flush", "-D", "--delete", "-R", "--replace"]) {
        return true;
    }
    // Neither the policy nor an appended rule is reached after a rule that drops the packet.
    let is_at_end_of_chain =
        has_any(&["-A", "--append", "-P", "--policy"]) && has_argument(step, location.chain);
    if is_at_end_of_chain && location.rule.is_some() {
        return false;
    }
    may_mention(step, "ACCEPT") && could_rule_match(step, traffic)
}

/// Whether the protocol, ports and connection state that an accepting rule names could include `traffic`.
fn could_rule_match(step: &ScriptStep, traffic: Traffic) -> bool {
    let tokens = tokenize_rule(step);
    let has_token = |expected: &str| tokens.iter().any(|token| token == expected);
    if has_token("lo") || has_token("icmp") {
        return false;
    }
    let is_for_established_only = has_token("established") && !has_token("new");
    let port = match traffic {
        Traffic::NewConnection(_) | Traffic::Forwarded if is_for_established_only => return false,
        Traffic::Forwarded => return true,
        Traffic::NewConnection(port) | Traffic::Established(port) => port,
    };
    let names_protocol = has_token(Protocol::Tcp.name()) || has_token(Protocol::Udp.name());
    if names_protocol
        && !has_token(port.protocol().name())
        && !tokens.iter().any(|token| is_unknown(token))
    {
        return false;
    }
    let port_keywords = [
        "allow",
        "limit",
        "port",
        "dport",
        "dports",
        "destination-port",
        "add-port",
        "add-service",
    ];
    let port_tokens: Vec<&String> = tokens
        .iter()
        .skip_while(|token| !port_keywords.contains(&token.as_str()))
        .collect();
    if port_tokens.iter().any(|token| is_unknown(token)) {
        return true;
    }
    let ranges: Vec<_> = port_tokens
        .iter()
        .filter_map(|token| parse_port_range(token))
        .collect();
    if ranges.is_empty() {
        // A rule for an address or an interface admits every port, and a custom service may.
        let is_service_rule = has_token("add-service");
        let is_unrelated = |token: &&String| UNRELATED_SERVICES.contains(&token.as_str());
        let mut services = port_tokens
            .iter()
            .filter(|token| !matches!(token.as_str(), "add-service" | "permanent"));
        return if is_service_rule {
            !services.all(is_unrelated)
        } else {
            !services.any(is_unrelated)
        };
    }
    ranges.iter().any(|range| range.contains(&port.number))
}

/// The lowercase words of a rule, without comments, addresses and zone names.
fn tokenize_rule(step: &ScriptStep) -> Vec<String> {
    let mut words = Vec::new();
    let mut arguments = step.arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        if matches!(argument.as_str(), "comment" | "--comment") {
            arguments.next_if(|next| !next.starts_with('-'));
            continue;
        }
        let parts = argument
            .split([' ', '=', ',', '"', '\'', '{', '}', ';'])
            .filter(|part| !part.is_empty());
        words.extend(parts.map(|part| part.trim_start_matches('-').to_lowercase()));
    }
    let mut tokens = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if matches!(
            word.as_str(),
            "from" | "to" | "s" | "d" | "source" | "address" | "saddr" | "daddr" | "zone"
        ) {
            words.next_if(|next| next != "address");
        } else {
            tokens.extend(word.split('/').map(str::to_owned));
        }
    }
    tokens
}

/// `80`, `8000:9000` or `8000-9000`.
fn parse_port_range(text: &str) -> Option<RangeInclusive<u16>> {
    let (start, end) = text.split_once([':', '-']).unwrap_or((text, text));
    Some(start.parse().ok()?..=end.parse().ok()?)
}
