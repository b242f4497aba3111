//! The settings of RKE2 or K3s, merged as the real parser merges them.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::keys;
use crate::join::diagnostic::{ConfigError, DiagnosticKind, InputDiagnostic, SourceLocation};
use crate::join::secrets::register_secrets;
use crate::shell::is_unknown;
use crate::util::yaml::{self, Node};

#[derive(Clone, Default)]
pub struct Settings(BTreeMap<String, Vec<SettingValue>>);

#[derive(Clone)]
pub struct SettingValue {
    pub text: String,
    pub location: SourceLocation,
}

/// Values may be secrets.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

impl Settings {
    /// Every key, with where it was last set.
    pub fn keys(&self) -> impl Iterator<Item = (&str, &SourceLocation)> {
        self.0
            .iter()
            .filter_map(|(key, values)| Some((key.as_str(), &values.last()?.location)))
    }

    /// The effective value, which may be partly unknown.
    pub(in crate::join) fn last(&self, key: &str) -> Option<&SettingValue> {
        self.0
            .get(key)?
            .last()
            .filter(|value| !value.text.is_empty())
    }

    pub(in crate::join) fn remove(&mut self, key: &str) -> Option<SettingValue> {
        self.0
            .remove(key)?
            .pop()
            .filter(|value| !value.text.is_empty())
    }

    pub(in crate::join) fn remove_empty(&mut self) {
        self.0
            .retain(|_, values| values.iter().any(|value| !value.text.is_empty()));
    }

    pub fn has(&self, key: &str) -> bool {
        self.last(key).is_some()
    }

    pub fn get_text(&self, key: &str) -> Option<&str> {
        self.last(key)
            .map(|value| value.text.as_str())
            .filter(|text| !is_unknown(text))
    }

    pub fn get_number(&self, key: &str) -> Option<u16> {
        self.get_text(key)?.parse().ok()
    }

    pub fn get_bool(&self, key: &str) -> Option<bool> {
        parse_bool(self.get_text(key)?)
    }

    pub fn is_enabled(&self, key: &str) -> bool {
        self.get_bool(key) == Some(true)
    }

    /// The values of a list as written, which may be empty or partly unknown.
    pub fn values<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a str, &'a SourceLocation)> + use<'a> {
        self.0
            .get(key)
            .into_iter()
            .flatten()
            .map(|value| (value.text.as_str(), &value.location))
    }

    /// The known items of a list, split at commas too.
    pub fn items<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a str, &'a SourceLocation)> + use<'a> {
        self.values(key).flat_map(split_items)
    }

    pub fn parse_list<T: std::str::FromStr>(&self, key: &str) -> Vec<T> {
        self.items(key)
            .filter_map(|(item, _)| item.parse().ok())
            .collect()
    }

    /// The key that replaces the embedded containerd.
    pub fn find_external_runtime_key(&self) -> Option<&'static str> {
        if self.is_enabled("docker") {
            return Some("docker");
        }
        self.get_text("container-runtime-endpoint")
            .map(|_| "container-runtime-endpoint")
    }

    /// The value of one `kubelet-arg`.
    pub fn get_kubelet_arg(&self, name: &str) -> Option<&str> {
        self.items("kubelet-arg")
            .filter_map(|(item, _)| {
                item.trim_start_matches('-')
                    .strip_prefix(name)?
                    .strip_prefix('=')
            })
            .last()
    }

    pub fn set(&mut self, key: &str, text: &str, location: &SourceLocation) {
        self.0.remove(key);
        self.append(key, text, location);
    }

    pub fn append(&mut self, key: &str, text: &str, location: &SourceLocation) {
        register_secrets(key, text);
        self.0
            .entry(key.to_owned())
            .or_default()
            .push(SettingValue {
                text: text.to_owned(),
                location: location.clone(),
            });
    }

    /// Whether `token` or `token-file` is set.
    pub(in crate::join) fn has_token(&self) -> bool {
        self.has("token") || self.has("token-file")
    }

    /// Merges a source of higher precedence, whose keys replace these.
    pub(in crate::join) fn override_with(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Merges the command line, whose lists are appended to those of the files.
    pub(in crate::join) fn merge_arguments(&mut self, arguments: Self) {
        for (key, values) in arguments.0 {
            if keys::is_list(&key) {
                self.0.entry(key).or_default().extend(values);
            } else {
                self.0.insert(key, values);
            }
        }
    }

    /// Applies one file: a later key replaces the earlier value, and `key+` appends to it.
    pub fn read_file(&mut self, path: &str, text: &str) -> Vec<InputDiagnostic> {
        let mut diagnostics = Vec::new();
        let document = parse_mapping(text).unwrap_or_else(|error| {
            diagnostics.push(InputDiagnostic {
                location: SourceLocation::from_path(path),
                kind: DiagnosticKind::InvalidYaml(error),
            });
            recover_required_keys(text)
        });
        let mut seen_keys = HashSet::new();
        for (key, value) in document.pairs() {
            let location = SourceLocation::File(path.to_owned(), key.line);
            let appends = key.text.ends_with('+');
            let name = keys::expand_short_flag(key.text.strip_suffix('+').unwrap_or(&key.text));
            let mut kinds = Vec::new();
            if !seen_keys.insert(name) && !appends {
                kinds.push(DiagnosticKind::RepeatedKey(name.to_owned()));
            }
            if !appends {
                self.0.remove(name);
            }
            let items = match value {
                Node::List(items) => items,
                single => std::slice::from_ref(single),
            };
            for item in items {
                kinds.extend(self.append_node(name, item, &location));
            }
            diagnostics.extend(kinds.into_iter().map(|kind| InputDiagnostic {
                location: location.clone(),
                kind,
            }));
        }
        diagnostics
    }

    fn append_node(
        &mut self,
        key: &str,
        node: &Node,
        location: &SourceLocation,
    ) -> Option<DiagnosticKind> {
        let scalar = match node {
            Node::Scalar(scalar) => scalar,
            Node::Null => {
                self.append(key, "", location);
                return None;
            }
            Node::List(_) | Node::Map(_) => {
                return Some(DiagnosticKind::BadValue {
                    key: key.to_owned(),
                    expected: "a string or a list of strings, not a map",
                });
            }
        };
        let converted = scalar.to_go_string();
        // The real parser trims every value.
        self.append(
            key,
            converted.trim().trim_matches(['“', '”', '‘', '’']),
            location,
        );
        if scalar.is_plain && scalar.text.starts_with(['“', '‘']) {
            return Some(DiagnosticKind::Typography("curly quotes"));
        }
        if converted != scalar.text && matches!(key, "token" | "agent-token" | "node-name") {
            return Some(DiagnosticKind::ConvertedValue(key.to_owned()));
        }
        None
    }
}

pub fn split_items<'a>(
    (text, location): (&'a str, &'a SourceLocation),
) -> impl Iterator<Item = (&'a str, &'a SourceLocation)> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty() && !is_unknown(item))
        .map(move |item| (item, location))
}

fn parse_mapping(text: &str) -> Result<Node, ConfigError> {
    match yaml::parse(text)? {
        document @ (Node::Map(_) | Node::Null) => Ok(document),
        Node::Scalar(_) | Node::List(_) => Err(ConfigError::NotAMapping),
    }
}

/// Parses the server and token lines of an invalid file one by one, so that the rest of the join can be checked.
fn recover_required_keys(text: &str) -> Node {
    const MAX_LINES: usize = 16;
    let assignments = text
        .lines()
        .filter_map(|line| line.trim().split_once(':'))
        .filter(|(key, _)| keys::is_required(key));
    let mut pairs = Vec::new();
    for (key, value) in assignments.take(MAX_LINES) {
        if let Ok(Node::Map(parsed)) = yaml::parse(&format!("{key}: {value}")) {
            pairs.extend(parsed);
        }
    }
    for (key, _) in &mut pairs {
        key.line = 0;
    }
    Node::Map(pairs)
}

/// Go's `strconv.ParseBool`.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_matches_a_reference_model() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (mut settings, mut expected) = (Settings::default(), Vec::new());
            for file in 0..random.usize(1..4) {
                let mut text = String::new();
                for line in 0..random.usize(0..4) {
                    let (appends, items) = (
                        random.bool(),
                        (0..random.usize(1..3))
                            .map(|item| format!("v{file}{line}{item}"))
                            .collect::<Vec<_>>(),
                    );
                    let value = if items.len() == 1 && random.bool() {
                        items[0].clone()
                    } else {
                        format!("[{}]", items.join(", "))
                    };
                    text += &format!("tls-san{}: {value}\n", if appends { "+" } else { "" });
                    expected = [if appends { expected } else { Vec::new() }, items].concat();
                }
                settings.read_file("file", &text);
            }
            assert_eq!(settings.parse_list::<String>("tls-san"), expected);
        }
    }
}
