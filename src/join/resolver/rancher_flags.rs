//! Parses the flags of Rancher's install script and Docker agent into the variables that they set.

use super::JoinResolver;
use super::arguments::split_inline_value;
use crate::join::diagnostic::DiagnosticKind;
use crate::join::{JoinKind, UnresolvedValue};
use crate::model::linux::env_file::{Env, is_unknown};
use crate::util::format::find_closest_match;
use crate::util::redact;

struct Flag {
    name: &'static str,
    alias: Option<&'static str>,
    action: Action,
}

enum Action {
    /// Sets a variable to the flag's value.
    Set(&'static str),
    /// Appends the flag's value to a comma-separated list.
    Append(&'static str),
    /// Sets each variable to `true`.
    Enable(&'static [&'static str]),
}

pub(super) const ETCD_ROLE: &str = "CATTLE_ROLE_ETCD";
pub(super) const CONTROL_PLANE_ROLE: &str = "CATTLE_ROLE_CONTROLPLANE";
pub(super) const WORKER_ROLE: &str = "CATTLE_ROLE_WORKER";
pub(super) const NO_ROLE: &str = "CATTLE_ROLE_NONE";

static FLAGS: [Flag; 14] = [
    Flag::new("--server", Some("-s"), Action::Set("CATTLE_SERVER")),
    Flag::new("--token", Some("-t"), Action::Set("CATTLE_TOKEN")),
    Flag::new(
        "--ca-checksum",
        Some("-c"),
        Action::Set("CATTLE_CA_CHECKSUM"),
    ),
    Flag::new("--node-name", Some("-n"), Action::Set("CATTLE_NODE_NAME")),
    Flag::new("--address", None, Action::Set("CATTLE_ADDRESS")),
    Flag::new(
        "--internal-address",
        Some("-i"),
        Action::Set("CATTLE_INTERNAL_ADDRESS"),
    ),
    Flag::new("--label", Some("-l"), Action::Append("CATTLE_LABELS")),
    Flag::new("--taints", None, Action::Append("CATTLE_TAINTS")),
    Flag::new("--taint", None, Action::Append("CATTLE_TAINTS")),
    Flag::new("--etcd", Some("-e"), Action::Enable(&[ETCD_ROLE])),
    Flag::new(
        "--controlplane",
        Some("-p"),
        Action::Enable(&[CONTROL_PLANE_ROLE]),
    ),
    Flag::new("--worker", Some("-w"), Action::Enable(&[WORKER_ROLE])),
    Flag::new(
        "--all-roles",
        Some("-a"),
        Action::Enable(&[ETCD_ROLE, CONTROL_PLANE_ROLE, WORKER_ROLE]),
    ),
    Flag::new("--no-roles", None, Action::Enable(&[NO_ROLE])),
];
const DOCKER_ONLY_FLAGS: [&str; 6] = [
    "-d",
    "--debug",
    "-r",
    "--no-register",
    "-o",
    "--only-write-certs",
];

impl Flag {
    const fn new(name: &'static str, alias: Option<&'static str>, action: Action) -> Self {
        Self {
            name,
            alias,
            action,
        }
    }

    fn find(name: &str) -> Option<&'static Self> {
        FLAGS
            .iter()
            .find(|flag| flag.name == name || flag.alias == Some(name))
    }
}

impl JoinResolver<'_> {
    pub(super) fn read_rancher_flags(&mut self, arguments: &[String]) -> Env {
        let mut variables = Env::new();
        let mut remaining = arguments.iter().map(String::as_str).peekable();
        let mut previous_flag = None;
        while let Some(argument) = remaining.next() {
            let (name, inline_value) = split_inline_value(argument);
            if self.join.kind == JoinKind::DockerAgent && DOCKER_ONLY_FLAGS.contains(&name) {
                continue;
            }
            let Some(flag) = self.resolve_rancher_flag(argument, previous_flag) else {
                // The value of an unknown flag may be a secret.
                if name.starts_with('-')
                    && inline_value.is_none()
                    && let Some(value) = remaining.next_if(|next| !next.starts_with('-'))
                {
                    redact::register_secret(value);
                }
                continue;
            };
            previous_flag = Some(flag.name);
            let variable = match flag.action {
                Action::Set(variable) | Action::Append(variable) => variable,
                Action::Enable(names) => {
                    variables.extend(
                        names
                            .iter()
                            .map(|name| (name.to_string(), "true".to_owned())),
                    );
                    continue;
                }
            };
            let Some(value) =
                inline_value.or_else(|| remaining.next_if(|next| !next.starts_with("--")))
            else {
                self.add_command_diagnostic(DiagnosticKind::MissingValue(flag.name.to_owned()));
                continue;
            };
            let value = match (&flag.action, variables.get(variable)) {
                (Action::Append(_), Some(list)) => format!("{list},{value}"),
                _ => value.to_owned(),
            };
            variables.insert(variable.to_owned(), value);
        }
        variables
    }

    /// The flag that `argument` is or was probably intended to be. Anything but an exact match is reported.
    fn resolve_rancher_flag(
        &mut self,
        argument: &str,
        previous_flag: Option<&'static str>,
    ) -> Option<&'static Flag> {
        let (name, inline_value) = split_inline_value(argument);
        if let Some(flag) = Flag::find(name) {
            if inline_value.is_some() {
                self.add_command_diagnostic(DiagnosticKind::JoinedValue(flag.name));
            }
            return Some(flag);
        }
        if is_unknown(name) {
            self.mark_unresolved(UnresolvedValue::Settings);
            return None;
        }
        if !name.starts_with('-') {
            redact::register_secret(argument);
            self.add_command_diagnostic(DiagnosticKind::StrayArgument { previous_flag });
            return None;
        }
        let closest_match = find_closest_match(name, FLAGS.iter().map(|flag| flag.name));
        self.add_command_diagnostic(DiagnosticKind::UnknownFlag {
            flag: name.to_owned(),
            closest_match,
        });
        Flag::find(closest_match?)
    }
}
