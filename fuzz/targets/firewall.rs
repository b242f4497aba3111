#![no_main]

use prejoin::model::cluster::ports::Protocol;
use prejoin::model::firewall::{
    HandshakePhase, Links, Packet, evaluate_packet, iptables, nftables,
};

libfuzzer_sys::fuzz_target!(|listing: &[u8]| {
    let mut tables = nftables::parse(listing, &Links::default());
    tables.extend(iptables::parse(
        &String::from_utf8_lossy(listing),
        "iptables",
    ));
    let destination = [192, 0, 2, 1].into();
    for source in [None, Some([192, 0, 2, 2].into())] {
        evaluate_packet(
            &tables,
            &Packet {
                phase: HandshakePhase::Syn,
                protocol: Protocol::Tcp,
                port: 10250,
                source,
                destination,
                interface: "eth0",
                output_interface: None,
            },
        );
    }
});
