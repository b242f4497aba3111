//! Files of `NAME=value` lines: os-release, /etc/environment and a unit's environment files.

use std::collections::BTreeMap;

pub type Env = BTreeMap<String, String>;

/// Marks a part of a value that is known only when a script runs.
pub const UNKNOWN: char = '\u{fffc}';

pub fn is_unknown(value: &str) -> bool {
    value.contains(UNKNOWN)
}

/// Reads the file as systemd does, where a line that starts with `export` sets nothing.
pub fn parse(text: &str) -> Env {
    text.lines().filter_map(parse_assignment).collect()
}

/// Reads the file as a shell or PAM does.
pub fn parse_with_export(text: &str) -> Env {
    text.lines()
        .filter_map(|line| parse_assignment(line.trim_start().trim_start_matches("export ")))
        .collect()
}

pub fn parse_assignment(line: &str) -> Option<(String, String)> {
    let (name, value) = line.split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    if !is_name(name) {
        return None;
    }
    if value.starts_with(['"', '\''])
        && let Some(words) = shlex::split(value)
    {
        return Some((name.to_owned(), words.join(" ")));
    }
    Some((name.to_owned(), value.to_owned()))
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The variable's value, unless it is unset or empty.
pub fn get_value<'a>(env: &'a Env, name: &str) -> Option<&'a str> {
    env.get(name)
        .map(String::as_str)
        .filter(|value| !value.is_empty())
}
