//! Which parts of a join's input are secrets, and which rejected values are safe to print.

use crate::model::linux::env_file::is_unknown;
use crate::util::redact;
use crate::util::url::{find_userinfo, register_userinfo};

/// How the name of a key, flag or variable ends when its value is a secret.
const SECRET_NAME_SUFFIXES: [&str; 11] = [
    "token",
    "secret",
    "password",
    "passwd",
    "-pass",
    "passphrase",
    "credentials",
    "key",
    "auth",
    "psk",
    "datastore-endpoint",
];
const MAX_WORD_LENGTH: usize = 16;
/// The longest run that may mix letters and digits, as in `k8s`, `eth0` and `fe80`.
const MAX_ABBREVIATION_LENGTH: usize = 5;

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase().replace('_', "-");
    // `etcd-s3-config-secret` names a Kubernetes Secret.
    !name.ends_with("config-secret")
        && SECRET_NAME_SUFFIXES
            .iter()
            .any(|suffix| name.ends_with(suffix))
}

/// Keeps the secrets in the `value` of the variable `name` out of all later output.
pub fn register_variable_secrets(name: &str, value: &str) {
    if is_secret_name(name) || is_misplaced_secret(name, value) {
        redact::register_secret(value);
        redact::register_secret(value.trim());
    }
    register_userinfo(value);
}

/// Whether `value` resembles a token more than the path or checksum that `name` requires.
fn is_misplaced_secret(name: &str, value: &str) -> bool {
    let name = name.to_lowercase().replace('_', "-");
    if name.ends_with("token-file") {
        return !is_absolute_path(value);
    }
    let requires_path_or_checksum = ["config", "-file", "-dir", "-conf", "checksum"]
        .iter()
        .any(|suffix| name.ends_with(suffix));
    let is_hexadecimal = value.bytes().all(|byte| byte.is_ascii_hexdigit());
    requires_path_or_checksum
        && has_only_separators(value, "")
        && !is_hexadecimal
        && !is_plain_text(value)
}

/// As [`register_variable_secrets`] for a key or flag, whose `value` may hold further flags or assignments.
pub fn register_secrets(name: &str, value: &str) {
    register_variable_secrets(name, value);
    // Misplaced quotes put the flags that follow inside a value.
    if value.contains(" -") || value.starts_with("K10") {
        redact::register_secrets_in(value);
    }
    // In a label or taint, `key=` names no secret.
    if !matches!(name, "node-label" | "node-taint") {
        let assignments = value
            .split([',', ' '])
            .filter_map(|item| item.split_once('='));
        for (_, nested_value) in assignments.filter(|(name, _)| is_secret_name(name)) {
            redact::register_secret(nested_value);
        }
    }
}

/// Applies [`register_secrets`] to each `--flag value` and `--flag=value`, whether or not the flag exists.
pub fn register_argument_secrets(arguments: &[String]) {
    for (name, value) in list_flag_values(arguments) {
        register_secrets(name, value);
    }
}

/// Each argument with the name of the flag that it may belong to, which is empty when there is none.
pub fn list_flag_values(arguments: &[String]) -> Vec<(&str, &str)> {
    let mut values = Vec::new();
    let mut previous_flag = "";
    for argument in arguments {
        let flag = argument.trim_start_matches('-');
        if !argument.starts_with('-') {
            values.push((std::mem::take(&mut previous_flag), argument.as_str()));
        } else if let Some(assignment) = flag.split_once('=') {
            values.push(assignment);
            previous_flag = "";
        } else {
            previous_flag = if flag == "t" { "token" } else { flag };
        }
    }
    values
}

/// Whether the shell expanded something inside a literal secret, as it does with the `$` in `pa$word`.
pub fn is_partly_expanded_secret(name: &str, value: &str) -> bool {
    let secret = if is_secret_name(name) {
        Some(value)
    } else {
        find_userinfo(value)
    };
    secret.is_some_and(|secret| is_unknown(secret) && secret.contains(char::is_alphanumeric))
}

fn list_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
}

fn is_plain_word(word: &str) -> bool {
    let is_lowercase = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_uppercase = word.bytes().all(|byte| byte.is_ascii_uppercase());
    // As in `NoSchedule`.
    let is_camel_case = word
        .split(|character: char| character.is_ascii_uppercase())
        .enumerate()
        .all(|(index, tail)| is_lowercase(tail) && (index == 0 || !tail.is_empty()));
    word.len() <= MAX_ABBREVIATION_LENGTH
        || (word.len() <= MAX_WORD_LENGTH && (is_uppercase || is_camel_case))
}

fn has_only_separators(text: &str, separators: &str) -> bool {
    text.chars()
        .all(|character| character.is_ascii_alphanumeric() || separators.contains(character))
}

/// Whether `text` consists of words and separators, as names do and generated secrets do not.
pub fn is_plain_text(text: &str) -> bool {
    has_only_separators(text, "-_./=:, ") && list_words(text).all(is_plain_word)
}

/// Whether `text` resembles an address, a range, a port or an interface name.
pub fn is_address_like(text: &str) -> bool {
    has_only_separators(text, "./:[] ")
        && list_words(text).all(|word| word.len() <= MAX_ABBREVIATION_LENGTH)
}

/// A Base64 secret can start with a slash too, so the top-level directory must be a word.
fn is_absolute_path(text: &str) -> bool {
    let top_directory = text
        .strip_prefix('/')
        .and_then(|path| path.split('/').next());
    top_directory.is_some_and(is_plain_text)
}

/// Whether `text` is evidently a path, and its file name is no secret.
pub fn is_plain_path(text: &str) -> bool {
    (is_absolute_path(text) || text.starts_with("./")) && is_plain_text(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_secrets_are_not_plain_text() {
        for text in ["node-lables", "K3S_URL", "a=b:NoSchedule", "x.k8s.io/y"] {
            assert!(is_plain_text(text), "{text}");
        }
        for text in [
            "Zq8Lm3Xv9Tp",
            "hunter22",
            "a=bob:pw@host",
            "abcdef.0123456789abcdef",
            "P@ss!",
        ] {
            assert!(!is_plain_text(text), "{text}");
        }
    }

    #[test]
    fn only_evident_paths_and_addresses_are_printable() {
        assert!(is_plain_path("/etc/rancher/token") && is_address_like("192.0.2.300"));
        assert!(!is_plain_path("opensesame") && !is_plain_path("/etc/Zq8Lm3Xv9Tp"));
        assert!(!is_address_like("opensesame"));
    }

    #[test]
    fn values_of_secret_names_are_registered() {
        for (name, value, secret) in [
            ("etcd-s3-access-key", "AKIA0001", "AKIA0001"),
            ("DB_PASSWORD", "Value-0002", "Value-0002"),
            ("token-file", "Value-0003", "Value-0003"),
            ("config", "Value0010", "Value0010"),
            ("ca-checksum", "Value0011", "Value0011"),
            (
                "vpn-auth",
                "name=tailscale,joinKey=Value-0004",
                "Value-0004",
            ),
            ("etcd-extra-env", "AWS_SECRET=Value-0005", "Value-0005"),
            ("node-ip", "https://bob:Val/ue-0006@host", "Val/ue-0006"),
        ] {
            register_secrets(name, value);
            assert!(
                !redact::redact_registered(secret).contains(secret),
                "{name}"
            );
        }
    }

    #[test]
    fn values_of_other_names_are_not_registered() {
        for (name, value) in [
            ("token-file", "/etc/token-0007"),
            ("etcd-s3-config-secret", "s3-config-0008"),
            ("node-label", "key=value-0009"),
        ] {
            register_secrets(name, value);
            assert_eq!(redact::redact_registered(value), value);
        }
    }
}
