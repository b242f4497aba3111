//! Formats lists, counts and times for messages.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use itertools::Itertools;

/// The candidate of which `input` is most likely a typo.
pub fn find_closest_match<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const MAX_COMPARED_LENGTH: usize = 64;
    let normalize = |text: &str| {
        let characters = text
            .chars()
            .take(MAX_COMPARED_LENGTH)
            .filter(|character| !matches!(character, '-' | '_'));
        characters.collect::<String>().to_lowercase()
    };
    let input = normalize(input);
    let max_distance = if input.len() > 7 { 2 } else { 1 };
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::osa_distance(&input, &normalize(candidate)),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The first few items, comma-separated.
pub fn format_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MAX_SHOWN_ITEMS: usize = 8;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MAX_SHOWN_ITEMS).join(", ");
    match items.count() {
        0 => shown,
        omitted_count => format!("{shown} and {omitted_count} more"),
    }
}

pub fn pluralize(count: usize, noun: &str) -> String {
    let suffix = match (count, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{count} {noun}{suffix}")
}

/// A duration in its largest useful unit.
pub fn format_duration(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..0.995 => format!("{seconds:.2} s"),
        seconds @ ..120.0 => format!("{seconds:.0} s"),
        seconds @ ..7200.0 => format!("{:.0} min", seconds / 60.0),
        seconds @ ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        seconds => format!("{:.0} days", seconds / 86400.0),
    }
}

/// A Unix time in UTC.
pub fn format_date(unix_seconds: i64) -> String {
    const END_OF_YEAR_9999: i64 = 253_402_300_799;
    let time = SystemTime::UNIX_EPOCH
        + Duration::from_secs(unix_seconds.clamp(0, END_OF_YEAR_9999).unsigned_abs());
    humantime::format_rfc3339_seconds(time).to_string()
}

pub fn get_base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
