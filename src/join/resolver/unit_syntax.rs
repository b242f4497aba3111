//! The syntax of systemd's unit files: directives, specifiers and variable references.

use crate::model::linux::env_file::{self, Env, UNKNOWN};
use crate::util::format::get_base_name;

/// Expansion multiplies the sizes of the unit and of its environment files.
const MAX_REFERENCES: usize = 64;
const ARCHITECTURE_SUFFIXES: [&str; 5] = ["-arm64", "-armhf", ".linux-amd64", ".linux-arm64", ""];

/// Each `Key=value`, with continuation lines joined.
pub(super) fn parse_directives(text: &str) -> Vec<(String, String)> {
    text.replace("\r\n", "\n")
        .replace("\\\n", " ")
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()))
        .collect()
}

/// Splits a directive's value into words, in which specifiers such as `%H` are unknown.
pub(super) fn split_words(value: &str) -> Vec<String> {
    let mut text = String::new();
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
        } else if characters.next_if(char::is_ascii_alphabetic).is_some() {
            text.push(UNKNOWN);
        } else {
            characters.next_if_eq(&'%');
            text.push('%');
        }
    }
    shlex::split(&text).unwrap_or_default()
}

/// The arguments after `k3s` or `rke2`. Those that a shell or a wrapper script passes are unknown.
pub(super) fn parse_exec_arguments(value: &str) -> Vec<String> {
    let is_distro_executable = |word: &String| {
        ARCHITECTURE_SUFFIXES.iter().any(|suffix| {
            matches!(
                get_base_name(word).strip_suffix(suffix),
                Some("k3s" | "rke2")
            )
        })
    };
    let mut words = split_words(value);
    match words.iter().position(is_distro_executable) {
        Some(index) => words.split_off(index + 1),
        None => vec![UNKNOWN.to_string()],
    }
}

pub(super) fn expand_arguments(arguments: &[String], env: &Env) -> Vec<String> {
    let reference_count: usize = arguments.iter().map(|word| word.matches('$').count()).sum();
    if reference_count > MAX_REFERENCES {
        return vec![UNKNOWN.to_string()];
    }
    arguments
        .iter()
        .flat_map(|word| expand_word(word, env))
        .collect()
}

/// `$NAME` alone gives any number of words, and `${NAME}` stays within its word. A variable that no file sets is
/// unknown, because it may be set by the time that the unit starts.
fn expand_word(word: &str, env: &Env) -> Vec<String> {
    let unknown = UNKNOWN.to_string();
    let get_value = |name| env.get(name).unwrap_or(&unknown).as_str();
    if let Some(name) = word.strip_prefix('$')
        && env_file::is_name(name)
    {
        return shlex::split(get_value(name)).unwrap_or_default();
    }
    let mut parts = word.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}') {
            Some((name, rest)) => expanded.extend([get_value(name), rest]),
            None => expanded.extend(["${", part]),
        }
    }
    vec![expanded]
}
