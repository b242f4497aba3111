//! prejoin's reading of nftables rules, compared with what the kernel does with a real connection.

use std::io::ErrorKind;
use std::net::TcpStream;
use std::time::Duration;

use prejoin::report::Status;

use crate::network::{Node, TestNetwork};

const CHECK: &str = "network.firewall";
/// Each treats the node's neighbors alike.
const MATCHES: [&str; 42] = [
    "tcp dport 10250",
    "tcp dport != 10250",
    "tcp dport 10000-11000",
    "tcp dport != 10251-10260",
    "tcp dport > 10250",
    "tcp dport >= 10250",
    "tcp dport < 10250",
    "tcp dport <= 10250",
    "tcp dport { 22, 10250 }",
    "tcp dport { 22, 10240-10249, 10251-65535 }",
    "tcp dport { 0-22, 10250-65535 }",
    "tcp sport < 1024",
    "udp dport 10250",
    "th dport @ports",
    "tcp dport != @ports",
    "meta l4proto . th dport { tcp . 10250, udp . 53 }",
    "meta l4proto . th dport { udp . 10250 }",
    "ip daddr . tcp dport { 192.0.2.0/24 . 10000-10249, 10.0.0.0/8 . 10250 }",
    "ip daddr . tcp dport { 192.0.2.0/24 . 10000-10300 }",
    "ip daddr 192.0.2.96/27",
    "ip daddr != 192.0.0.0/16",
    "ip saddr 127.0.0.0/8",
    "ip6 nexthdr tcp",
    "meta nfproto ipv4",
    "iif lo",
    "iif eth0",
    "iifname \"eth*\"",
    "iifname { \"lo\", \"wlan0\" }",
    "tcp flags & (fin | syn | rst | ack) != syn",
    "tcp flags syn",
    "ct state new",
    "ct state { established, invalid, untracked }",
    "ip frag-off & 0x1fff != 0",
    "meta pkttype host counter",
    "limit rate over 1000/second",
    "ct status dnat",
    "ip ttl < 2",
    "ether type ip",
    "tcp option maxseg size 1-535",
    "ip option lsrr exists",
    "meta l4proto tcp ct original proto-dst 10250",
    "add @floods { ip saddr }",
];
const VERDICTS: [&str; 9] = [
    "accept",
    "accept",
    "goto no",
    "goto no",
    "jump empty",
    "return",
    "th dport vmap { 22 : accept, 10250 : goto no }",
    "th dport vmap { 22 : goto no, 10000-10300 : accept }",
    "ct state vmap { established : accept, untracked : goto no }",
];

fn load_rules(node: &Node, raw: &str, input: &str) {
    let table = format!(
        "flush ruleset
         table inet site {{
           set ports {{ type inet_service; flags interval; elements = {{ 80, 10200-10250 }}; }}
           set floods {{ type ipv4_addr; flags dynamic; limit rate over 1000/second; }}
           chain empty {{ }}
           chain no {{ meta l4proto tcp reject with icmpx type admin-prohibited; }}
           chain raw {{ type filter hook prerouting priority raw; {raw}\n}}
           chain input {{ type filter hook input priority 0; udp dport 8472 accept; tcp flags ack accept\n{input}\n}}
         }}"
    );
    node.write("/rules", table + "\n");
    node.sh("nft -f /rules");
}

/// Asserts that prejoin and the kernel agree on the kubelet's port, and returns whether it is blocked.
#[track_caller]
fn assert_agrees_with_kernel(node: &Node, rules: &str) -> bool {
    // Nothing listens there, so a packet that is accepted gets a reset, possibly after a retransmission.
    let kubelet = format!("{}:10250", node.address).parse().unwrap();
    let blocked = TcpStream::connect_timeout(&kubelet, Duration::from_secs(2))
        .unwrap_err()
        .kind()
        != ErrorKind::ConnectionRefused;
    let check = node.run(CHECK, &[]).get_check(CHECK);
    assert_eq!(
        check.status,
        if blocked { Status::Warn } else { Status::Pass },
        "{rules}\n{check:?}"
    );
    blocked
}

#[test]
fn each_hook_and_priority_counts_as_in_the_kernel() {
    let network = TestNetwork::new();
    let node = network.create_node();
    let build_table = |table: &str, name: &str, hook: &str, rule: &str| {
        format!("table {table} {{ chain {name} {{ type filter hook {hook}; {rule}; }}; }}\n")
    };
    let only_new = build_table(
        "inet a",
        "in",
        "input priority 0",
        "ct state new,established accept; tcp dport 10250 drop",
    );
    for (rules, blocked) in [
        (
            build_table(
                "ip filter",
                "INPUT",
                "input priority 0",
                "ip daddr 192.0.2.100-192.0.2.109 drop",
            ),
            true,
        ),
        (
            build_table("ip nat", "own", "input priority 0", "tcp dport 10250 drop"),
            true,
        ),
        (
            build_table(
                "netdev a",
                "in",
                "ingress device eth0 priority 0",
                "tcp dport 10250 drop",
            ),
            true,
        ),
        (
            build_table(
                "netdev a",
                "in",
                "ingress device lo priority 0",
                "tcp dport 10250 drop",
            ),
            false,
        ),
        (
            build_table(
                "inet a",
                "raw",
                "prerouting priority raw",
                "ct state invalid drop",
            ),
            true,
        ),
        (
            build_table("inet a", "out", "output priority 0", "tcp sport 10250 drop"),
            true,
        ),
        (
            build_table("inet a", "late", "prerouting priority 0", "notrack") + &only_new,
            false,
        ),
    ] {
        node.write("/rules", format!("flush ruleset\n{rules}"));
        node.sh("nft -f /rules");
        assert_eq!(assert_agrees_with_kernel(&node, &rules), blocked, "{rules}");
    }
    node.write(
        "/rules",
        build_table(
            "inet b",
            "out",
            "postrouting priority 0",
            "udp dport 8472 drop",
        ),
    );
    node.sh("nft -f /rules");
    node.run(CHECK, &[])
        .assert_findings("~network.firewall:outbound-blocked");
}

#[test]
fn a_port_is_reported_blocked_exactly_when_the_kernel_blocks_it() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("sysctl -qw net.ipv4.icmp_ratelimit=0");
    let mut random = fastrand::Rng::with_seed(6);
    let mut generate_rule = || {
        let first = ["", "", "ip daddr 192.0.2.0/24", "iifname != eth0"][random.usize(..4)];
        let test = MATCHES
            .get(random.usize(..MATCHES.len() * 2))
            .filter(|test| !test.starts_with("ip6"));
        format!(
            "{first} {} {}\n",
            test.unwrap_or(&""),
            VERDICTS[random.usize(..VERDICTS.len())]
        )
    };
    let single_rules = MATCHES.map(|test| format!("{test} goto no"));
    let mixed_rules: Vec<String> = (0..40)
        .map(|_| (0..3).map(|_| generate_rule()).collect())
        .collect();
    let mut blocked = 0;
    for (index, input) in single_rules.iter().chain(&mixed_rules).enumerate() {
        let raw = if index % 3 == 2 {
            "tcp dport 10250 notrack"
        } else {
            ""
        };
        load_rules(&node, raw, input);
        blocked += usize::from(assert_agrees_with_kernel(&node, &format!("{raw}\n{input}")));
    }
    assert!(
        (20..62).contains(&blocked),
        "{blocked} of 82 sets of rules block the port"
    );
}

#[test]
fn rules_are_seen_without_nft_and_an_opaque_rule_is_unknown() {
    let network = TestNetwork::new();
    let node = network.create_node();
    let get_status = |input: &str| {
        load_rules(&node, "", input);
        node.run(CHECK, &[]).get_check(CHECK).status
    };
    assert_eq!(
        get_status("meta mark 1 accept; tcp dport 10250 drop"),
        Status::Unknown
    );
    assert_eq!(
        get_status("ip saddr 10.0.0.0/8 accept; tcp dport 10250 drop"),
        Status::Unknown
    );
    assert_eq!(
        get_status("ip saddr 192.0.2.0/24 accept; tcp dport 10250 drop"),
        Status::Pass
    );
    assert_eq!(get_status("meta length > 100 drop"), Status::Unknown);
    assert_eq!(
        get_status("tcp dport vmap { 22 : accept, * : drop }"),
        Status::Warn
    );
    node.sh("rm /usr/sbin/nft");
    node.run(CHECK, &[])
        .assert_findings("~network.firewall:blocked")
        .assert_output_contains("inet site: chain input, handle");
}

#[test]
fn a_dormant_table_blocks_nothing() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("nft 'add table inet off { flags dormant; }; add chain inet off in { type filter hook input priority 0; policy drop; }'");
    node.run(CHECK, &[]).assert_passed(CHECK);
}

#[test]
fn a_dual_stack_nodes_overlay_needs_both_families() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("ip addr add 2001:db8::101/64 dev eth0 nodad; ip6tables -A INPUT -p udp -j DROP");
    node.run(CHECK, &[]).assert_passed(CHECK);
    node.write(
        "/etc/rancher/rke2/config.yaml",
        format!("node-ip: {},2001:db8::101", node.address),
    );
    node.run(CHECK, &[])
        .assert_findings("~network.firewall:blocked")
        .assert_output_contains("ip6tables -t filter");
}

#[test]
fn iptables_rules_that_disable_tracking_are_evaluated() {
    let network = TestNetwork::new();
    let node = network.create_node();
    node.sh("iptables -A INPUT -p tcp -j ACCEPT; iptables -A INPUT -m conntrack --ctstate NEW -j ACCEPT; iptables -P INPUT DROP");
    node.run(CHECK, &[]).assert_passed(CHECK);
    node.sh("iptables -t raw -A PREROUTING -p udp --dport 8472 -j CT --notrack");
    node.run(CHECK, &[])
        .assert_findings("~network.firewall:blocked")
        .assert_output_contains("8472/udp");
}
