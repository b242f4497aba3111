//! Parses the command line of `k3s` or `rke2`.

use super::JoinResolver;
use crate::join::UnresolvedValue;
use crate::join::config::keys;
use crate::join::config::settings::Settings;
use crate::join::diagnostic::{DiagnosticKind, SourceLocation};
use crate::join::secrets::register_argument_secrets;
use crate::model::linux::env_file::is_unknown;
use crate::util::redact;

impl JoinResolver<'_> {
    pub(super) fn read_arguments(
        &mut self,
        arguments: &[String],
        is_server: bool,
        location: &SourceLocation,
    ) -> Settings {
        register_argument_secrets(arguments);
        let mut settings = Settings::default();
        let mut remaining = arguments.iter().map(String::as_str).peekable();
        while let Some(argument) = remaining.next() {
            let (flag, inline_value) = split_inline_value(argument);
            if is_unknown(flag) {
                self.mark_unresolved(UnresolvedValue::Settings);
                continue;
            }
            let name = flag
                .strip_prefix("--")
                .or(flag.strip_prefix('-'))
                .unwrap_or_default();
            if name.is_empty() {
                // A positional argument may be a token that lacks its flag.
                redact::register_secret(argument);
                continue;
            }
            let Some(key) = self.resolve_flag(keys::expand_short_flag(name), is_server, location)
            else {
                continue;
            };
            let value = if inline_value.is_some() {
                inline_value
            } else if keys::is_switch(key) {
                Some("true")
            } else {
                remaining.next_if(|next| !next.starts_with("--") || key.ends_with("-arg"))
            };
            match value {
                Some(value) => settings.append(key, value, location),
                None => {
                    self.add_diagnostic(location, DiagnosticKind::MissingValue(format!("--{key}")))
                }
            }
        }
        settings
    }

    /// Returns `name` if it is a flag. Otherwise reports it, and returns the flag that was probably intended.
    fn resolve_flag<'n>(
        &mut self,
        name: &'n str,
        is_server: bool,
        location: &SourceLocation,
    ) -> Option<&'n str> {
        let distro = self.join.distro;
        if keys::is_known(distro, is_server, name) {
            return Some(name);
        }
        let closest_match = keys::find_intended_key(distro, is_server, name);
        let diagnostic = if keys::is_server_only(distro, name) {
            DiagnosticKind::ServerOnlyFlag(name.to_owned())
        } else {
            DiagnosticKind::UnknownFlag {
                flag: format!("--{name}"),
                closest_match,
            }
        };
        self.add_diagnostic(location, diagnostic);
        closest_match
    }
}

/// Splits `--flag=value`.
pub(super) fn split_inline_value(argument: &str) -> (&str, Option<&str>) {
    match argument.split_once('=') {
        Some((flag, value)) => (flag, Some(value)),
        None => (argument, None),
    }
}
