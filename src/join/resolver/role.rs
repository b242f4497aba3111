//! Determines whether a direct join installs an agent or a server.

use super::JoinResolver;
use super::direct::{Launch, Launcher};
use super::node::detect_installed_role;
use crate::join::config::keys;
use crate::join::config::settings::Settings;
use crate::join::diagnostic::DiagnosticKind;
use crate::join::{AssumedSetting, Role};
use crate::model::linux::env_file::is_unknown;

impl JoinResolver<'_> {
    /// The role from `--role`, else from the command, else from the node's units.
    pub(super) fn determine_role(&mut self, launch: &Launch) -> Option<Role> {
        let command_role = self.read_command_role(launch);
        if let (Some(expected), Some(actual)) = (self.input.role, command_role)
            && expected != actual
        {
            self.add_command_diagnostic(DiagnosticKind::OtherRole(actual));
        }
        let role = self.input.role.or(command_role);
        role.or_else(|| detect_installed_role(self.root, self.join.distro))
    }

    fn read_command_role(&mut self, launch: &Launch) -> Option<Role> {
        match launch.launcher {
            Launcher::Binary => launch
                .arguments
                .iter()
                .find_map(|argument| parse_role(argument)),
            Launcher::K3sInstaller => self.read_k3s_installer_role(launch),
            Launcher::Service | Launcher::Rke2Installer => launch.started_role.or_else(|| {
                let install_type = self.join.get_install_variable("TYPE");
                parse_role(install_type.or(self.join.get_install_variable("EXEC"))?)
            }),
        }
    }

    fn read_k3s_installer_role(&mut self, launch: &Launch) -> Option<Role> {
        let first_argument = launch.arguments.first().map_or_default(String::as_str);
        if is_unknown(first_argument) {
            return None;
        }
        if let Some(role) = parse_role(first_argument) {
            return Some(role);
        }
        if !first_argument.is_empty() && !first_argument.starts_with('-') {
            self.add_command_diagnostic(DiagnosticKind::NotARole);
        }
        // With no role named, K3S_URL selects an agent, and the installer then requires the token in a variable too.
        if self.may_inherit_server(launch) {
            return None;
        }
        let is_set = |name| self.join.get_script_variable(name).is_some();
        if !is_set("K3S_URL") {
            return Some(Role::Server);
        }
        if !is_set("K3S_TOKEN") && !is_set("K3S_TOKEN_FILE") && !launch.may_inherit_variables {
            self.add_command_diagnostic(DiagnosticKind::UrlWithoutTokenVariable);
        }
        Some(Role::Agent)
    }

    /// Assumes a server when a server-only key is set, else an agent.
    pub(super) fn infer_role(&mut self, settings: &Settings) -> Role {
        let server_key = settings
            .keys()
            .find(|(key, _)| keys::is_server_only(self.join.distro, key));
        let (role, assumption) = match server_key {
            Some((key, _)) => (
                Role::Server,
                format!("a server, since {key} is set (--role)"),
            ),
            None => (Role::Agent, "an agent (--role)".to_owned()),
        };
        self.join.assumed.insert(AssumedSetting::Role, assumption);
        role
    }
}

fn parse_role(argument: &str) -> Option<Role> {
    match argument {
        "agent" => Some(Role::Agent),
        "server" => Some(Role::Server),
        _ => None,
    }
}
