//! Finds and merges config.yaml and its drop-ins, and validates their keys.

use super::JoinResolver;
use crate::join::config::keys;
use crate::join::config::settings::{Settings, parse_bool};
use crate::join::diagnostic::{ConfigError, DiagnosticKind, SourceLocation};
use crate::join::script::effects::{CONDITIONAL_LINE_MARKER, is_opaque};
use crate::join::{Role, UnresolvedValue};
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file::{Env, get_value, is_unknown};

pub(super) fn get_default_config_path(distro: Distro) -> String {
    format!("/etc/rancher/{}/config.yaml", distro.get_executable_name())
}

impl JoinResolver<'_> {
    pub(super) fn choose_config_path(&mut self, env: &Env, arguments: &Settings) -> String {
        let distro = self.join.distro;
        let path = (self.input.config.as_deref())
            .or(get_value(env, &distro.format_variable("CONFIG_FILE")))
            .or(arguments.last("config").map(|value| value.text.as_str()));
        match path {
            Some(path) if is_unknown(path) => self.mark_unresolved(UnresolvedValue::Settings),
            Some(path) => return path.to_owned(),
            None => {}
        }
        get_default_config_path(distro)
    }

    pub(super) fn read_config_files(&mut self) -> Settings {
        let mut settings = Settings::default();
        let main_path = self.find_main_config();
        for path in [main_path].into_iter().chain(self.list_config_drop_ins()) {
            self.read_config_file(path, &mut settings);
        }
        settings
    }

    /// Falls back to a misnamed config.yml, so that the intended join is checked.
    fn find_main_config(&mut self) -> String {
        let path = self.join.config_path.clone();
        let misnamed_path = path.replace(".yaml", ".yml");
        if self.will_exist(&path) || !self.root.exists(&misnamed_path) {
            return path;
        }
        self.add_diagnostic(
            &SourceLocation::from_path(&misnamed_path),
            DiagnosticKind::MisnamedFile(path),
        );
        misnamed_path
    }

    fn list_config_drop_ins(&mut self) -> Vec<String> {
        let mut paths = self.list_paths(&format!("{}.d", self.join.config_path));
        // The file of `--config` will be installed beside the node's own drop-ins.
        let default_path = get_default_config_path(self.join.distro);
        if self.input.config.is_some() && self.join.config_path != default_path {
            paths.extend(self.list_paths(&format!("{default_path}.d")));
        }
        paths.retain(|path| {
            let lowercase = path.to_lowercase();
            (lowercase.ends_with(".yaml") || lowercase.ends_with(".yml"))
                && !matches!(self.root.read_entry(path), Ok(Some(entry)) if entry.is_directory)
        });
        paths
    }

    pub(super) fn read_config_file(&mut self, path: String, settings: &mut Settings) {
        let Some(file) = self.read_file(&path) else {
            return;
        };
        if is_opaque(&file.text) {
            self.mark_unresolved(UnresolvedValue::Settings);
            return;
        }
        if file.is_malformed {
            self.add_diagnostic(
                &SourceLocation::from_path(&path),
                DiagnosticKind::InvalidYaml(ConfigError::NotUtf8),
            );
        }
        let has_conditional_lines = file.text.contains(CONDITIONAL_LINE_MARKER);
        let diagnostics = settings.read_file(&path, &enable_conditional_join(file.text));
        self.join.diagnostics.extend(diagnostics);
        if has_conditional_lines {
            self.mark_unresolved(UnresolvedValue::Settings);
            // A branch may append the items of an empty key.
            settings.remove_empty();
        }
        self.join.config_files.push(path);
    }

    /// Reports invalid switches, and removes the keys that the service would skip.
    pub(super) fn validate_keys(&mut self, role: Role) {
        let is_server = role == Role::Server;
        let entries: Vec<(String, SourceLocation)> = (self.join.settings.keys())
            .map(|(key, location)| (key.to_owned(), location.clone()))
            .collect();
        for (key, location) in entries {
            if !keys::is_known(self.join.distro, is_server, &key) {
                let diagnostic = self.remove_unknown_key(key, is_server, &location);
                // `read_arguments` has reported the unknown flags.
                if location != SourceLocation::Command {
                    self.add_diagnostic(&location, diagnostic);
                }
            } else if keys::is_switch(&key)
                // An empty value becomes `--key=`, which is no boolean either.
                && let Some((text, _)) = self.join.settings.values(&key).last()
                && !is_unknown(text)
                && parse_bool(text).is_none()
            {
                self.add_diagnostic(
                    &location,
                    DiagnosticKind::BadValue {
                        key,
                        expected: "true or false",
                    },
                );
            }
        }
    }

    /// The value of a misspelled server or token key moves to the intended key.
    fn remove_unknown_key(
        &mut self,
        key: String,
        is_server: bool,
        location: &SourceLocation,
    ) -> DiagnosticKind {
        let distro = self.join.distro;
        let settings = &mut self.join.settings;
        let value = settings.remove(&key).map_or_default(|value| value.text);
        if keys::is_server_only(distro, &key) {
            return DiagnosticKind::ServerOnlyKey(key);
        }
        let mut closest_match = keys::find_intended_key(distro, is_server, &key);
        if closest_match.is_none() && is_server_alias(&key, &value, distro) {
            closest_match = Some("server");
        }
        let is_missing = match closest_match {
            Some("token") => !settings.has_token(),
            Some(intended_key @ ("server" | "token-file")) => !settings.has(intended_key),
            _ => false,
        };
        if let Some(intended_key) = closest_match
            && is_missing
            && !value.is_empty()
        {
            settings.set(intended_key, &value, location);
            return DiagnosticKind::MissingSetting {
                key: intended_key,
                misspelled_key: Some(key),
            };
        }
        DiagnosticKind::UnknownKey { key, closest_match }
    }
}

/// Whether an unknown `key` is evidently intended to name the server to join.
fn is_server_alias(key: &str, value: &str, distro: Distro) -> bool {
    let is_supervisor_url =
        value.starts_with("https://") && value.ends_with(&format!(":{}", distro.get_join_port()));
    is_supervisor_url || matches!(key, "url" | "server-url" | "server_url")
}

/// A server or token that only one branch appends is the intended join.
fn enable_conditional_join(mut text: String) -> String {
    for key in keys::REQUIRED {
        let prefix = format!("{key}:");
        let line_count = text
            .lines()
            .filter(|line| {
                line.trim_start_matches(CONDITIONAL_LINE_MARKER)
                    .starts_with(&prefix)
            })
            .count();
        if line_count == 1 {
            text = text.replace(&format!("{CONDITIONAL_LINE_MARKER}{prefix}"), &prefix);
        }
    }
    text
}
