//! Are the round-trip time, loss and clock offset between servers suitable for etcd?

use std::time::Duration;

use serde::Serialize;

use super::build_output;
use crate::check::output::{CheckResult, Finding};
use crate::mesh::facts::MeshFacts;
use crate::util::fact::not_applicable;
use crate::util::format::format_list;

/// etcd's default heartbeat interval. RKE2 and K3s raise it to 500 ms, but every write still waits for a round trip.
const MAX_ROUND_TRIP_TIME: Duration = Duration::from_millis(100);
/// etcd logs a clock drift beyond this.
const MAX_CLOCK_OFFSET_SECONDS: f64 = 1.0;
/// One lost datagram is too little evidence.
const MAX_LOST_DATAGRAMS: u16 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Code {
    HighLatency,
    PacketLoss,
    ClockOffset,
}

pub fn evaluate(facts: &MeshFacts) -> CheckResult {
    let servers: Vec<_> = facts
        .peers
        .iter()
        .filter(|peer| peer.member.is_server)
        .collect();
    let runs_etcd = facts.topology.get_local_member().is_server && facts.topology.config.has_etcd;
    if !runs_etcd || servers.is_empty() {
        return not_applicable("it applies between etcd servers");
    }
    let (mut latencies, mut losses, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
    let mut unmeasured_members = Vec::new();
    let (mut max_round_trip_time, mut max_offset_seconds) = (Duration::ZERO, 0.0_f64);
    let (mut total_sent, mut total_lost) = (0_u32, 0_u32);
    for peer in servers {
        let member = &peer.member;
        let Some(clock) = peer.clock else {
            unmeasured_members.push(member);
            continue;
        };
        max_round_trip_time = max_round_trip_time.max(clock.round_trip_time);
        if clock.round_trip_time > MAX_ROUND_TRIP_TIME {
            latencies.push(format!(
                "{} ms to {member}",
                clock.round_trip_time.as_millis()
            ));
        }
        max_offset_seconds = max_offset_seconds.max(clock.offset_seconds.abs());
        // An asymmetric path can explain an offset of half the round trip.
        if clock.offset_seconds.abs() - clock.round_trip_time.as_secs_f64() / 2.0
            > MAX_CLOCK_OFFSET_SECONDS
        {
            offsets.push(format!("{:+.1} s on {member}", clock.offset_seconds));
        }
        let lost_count = peer.datagrams.sent.saturating_sub(peer.datagrams.received);
        total_sent += u32::from(peer.datagrams.sent);
        total_lost += u32::from(lost_count);
        if lost_count > MAX_LOST_DATAGRAMS {
            losses.push(format!(
                "{lost_count} of {} from {member}",
                peer.datagrams.sent
            ));
        }
    }
    let mut findings = Vec::new();
    for (code, subject, values) in [
        (Code::HighLatency, "round-trip time", latencies),
        (Code::PacketLoss, "datagrams lost", losses),
        (Code::ClockOffset, "clock offset from this node", offsets),
    ] {
        if !values.is_empty() {
            findings.push(Finding::warn(
                code,
                format!("{subject}: {}", format_list(values)),
            ));
        }
    }
    let loss = match total_sent {
        0 => "loss not measured".to_owned(),
        _ => format!("{total_lost} of {total_sent} datagrams lost"),
    };
    let summary = format!(
        "between servers: round trip at most {:.1} ms, {loss}, clocks within {max_offset_seconds:.2} s",
        max_round_trip_time.as_secs_f64() * 1000.0
    );
    if unmeasured_members.is_empty() {
        return build_output(summary, findings, None);
    }
    let reason = format!(
        "no round trip to {} was measured",
        format_list(unmeasured_members)
    );
    build_output(summary, findings, Some(reason))
}
