//! Rule sets as `iptables-save` prints them.

use prejoin::model::cluster::ports::Protocol;
use prejoin::model::firewall::{HandshakePhase, Packet, PacketVerdict, evaluate_packet, iptables};

use crate::get_fixture_path;

#[test]
fn saved_firewall_rules_are_followed() {
    let tables = iptables::parse(
        &std::fs::read_to_string(get_fixture_path("firewall/iptables.txt")).unwrap(),
        "iptables",
    );
    for (protocol, port, source, interface, expected) in [
        (Protocol::Tcp, 10250, Some("192.0.2.9"), "eth0", "accepted"),
        (Protocol::Udp, 10250, Some("192.0.2.9"), "eth0", "dropped"),
        (
            Protocol::Tcp,
            10250,
            Some("198.51.100.9"),
            "eth0",
            "dropped",
        ),
        (Protocol::Tcp, 10250, None, "eth0", "undecided"),
        (Protocol::Tcp, 2379, Some("192.0.2.9"), "eth0", "accepted"),
        (Protocol::Tcp, 2380, Some("192.0.2.9"), "eth0", "dropped"),
        (Protocol::Udp, 8472, Some("192.0.2.9"), "eth1", "accepted"),
        (Protocol::Udp, 8472, Some("192.0.2.9"), "ens3", "dropped"),
        (Protocol::Tcp, 9100, Some("192.0.2.9"), "eth0", "undecided"),
    ] {
        let packet = Packet {
            phase: HandshakePhase::Syn,
            protocol,
            port,
            source: source.map(|source| source.parse().unwrap()),
            destination: [192, 0, 2, 100].into(),
            interface,
            output_interface: None,
        };
        let found = match evaluate_packet(&tables, &packet) {
            PacketVerdict::Accepted => "accepted",
            PacketVerdict::Dropped(_) => "dropped",
            PacketVerdict::Undecided(_) => "undecided",
        };
        assert_eq!(found, expected, "{packet:?}");
    }
}
