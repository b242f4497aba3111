//! The offset between two clocks, from a `Date` header.

use std::time::{SystemTime, UNIX_EPOCH};

pub fn to_unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).map_or_else(
        |before| -before.duration().as_secs_f64(),
        |after| after.as_secs_f64(),
    )
}

/// The minimum by which this node's clock must be ahead (positive) or behind, in seconds.
///
/// The server read its clock between `sent` and `received`, and dropped the fraction.
pub fn compute_offset(sent: f64, received: f64, date: f64) -> f64 {
    let (minimum, maximum) = (sent - (date + 1.0), received - date);
    if minimum > 0.0 {
        minimum
    } else {
        maximum.min(0.0)
    }
}

/// The offset in hours, when it is within a minute and a half of some time zone's.
pub fn match_time_zone(offset: f64) -> Option<f64> {
    let hours = (offset / 1800.0).round() / 2.0;
    ((1.0..=14.0).contains(&hours.abs()) && (offset - hours * 3600.0).abs() < 90.0).then_some(hours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_offset_never_overstates_and_is_within_the_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let (true_offset, sent, round_trip) = (
                random.f64() * 40.0 - 20.0,
                1.7e9 + random.f64() * 100.0,
                random.f64() * 3.0,
            );
            let date = (sent + round_trip * random.f64() - true_offset).floor();
            let offset = compute_offset(sent, sent + round_trip, date);
            assert!(
                offset.abs() <= true_offset.abs() + 1e-6
                    && offset * true_offset >= 0.0
                    && (offset - true_offset).abs() <= round_trip + 1.0 + 1e-6,
                "{true_offset} {offset}"
            );
        }
    }
}
