//! RKE2 and K3s joining their own servers. The command line overrides the files, which override the environment.

use super::JoinResolver;
use super::service::{Service, list_installer_env_files};
use crate::join::config::keys;
use crate::join::config::settings::Settings;
use crate::join::diagnostic::{DiagnosticKind, DropReason, SourceLocation};
use crate::join::script::recognize::{Command, Form};
use crate::join::{JoinKind, Role, UnresolvedValue};
use crate::model::cluster::supervisor::VXLAN_PORT_VARIABLE;
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file::get_value;
use crate::model::proxy;
use crate::model::tls::rancher::Stage;

/// What the command runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Launcher {
    /// The existing unit, which also applies when there is no command.
    Service,
    K3sInstaller,
    Rke2Installer,
    Binary,
}

impl Launcher {
    /// Whether the command's arguments and variables reach `k3s` or `rke2`.
    fn forwards_arguments(self) -> bool {
        matches!(self, Self::K3sInstaller | Self::Binary)
    }
}

/// How `k3s` or `rke2` is started.
pub(super) struct Launch {
    pub launcher: Launcher,
    /// Those that the command forwards.
    pub arguments: Vec<String>,
    /// A sourced file may export variables that the command lacks.
    pub may_inherit_variables: bool,
    /// The role whose unit the script starts.
    pub started_role: Option<Role>,
}

impl JoinResolver<'_> {
    pub(super) fn read_direct(&mut self, command: Option<&Command>, started_role: Option<Role>) {
        let launch = self.read_launch(command, started_role);
        let known_role = self.determine_role(&launch);
        let role = self.read_settings(&launch, known_role);
        self.validate_keys(role);
        self.assign_server_roles(role);
        if self.join.kind != JoinKind::Template {
            self.read_server_and_token(&launch, known_role);
        }
        for key in ["token", "agent-token"] {
            self.join.settings.remove(key);
        }
    }

    fn read_launch(&mut self, command: Option<&Command>, started_role: Option<Role>) -> Launch {
        let launcher = match command.map(|command| command.form) {
            Some(Form::Installer(Distro::K3s)) => Launcher::K3sInstaller,
            Some(Form::Installer(Distro::Rke2)) => Launcher::Rke2Installer,
            Some(Form::Binary(_)) => Launcher::Binary,
            _ => Launcher::Service,
        };
        self.join.runs_installer =
            matches!(launcher, Launcher::K3sInstaller | Launcher::Rke2Installer);
        self.join.runs_without_service = launcher == Launcher::Binary;

        let mut launch = Launch {
            launcher,
            arguments: Vec::new(),
            may_inherit_variables: false,
            started_role,
        };
        if launcher == Launcher::K3sInstaller
            && let Some(exec) = self.join.get_script_variable("INSTALL_K3S_EXEC")
        {
            // The installer passes it to `eval`, which removes its quotes.
            launch.arguments = shlex::split(exec)
                .unwrap_or_else(|| exec.split_whitespace().map(str::to_owned).collect());
        }
        if launcher.forwards_arguments()
            && let Some(command) = command
        {
            launch.arguments.extend_from_slice(&command.arguments);
            launch.may_inherit_variables = command.has_unknown_source;
        }
        if self.may_inherit_server(&launch) {
            self.mark_unresolved(UnresolvedValue::Settings);
        }
        launch
    }

    pub(super) fn may_inherit_server(&self, launch: &Launch) -> bool {
        let names_server = self
            .join
            .get_script_variable(&self.join.distro.format_variable("URL"))
            .is_some()
            || launch
                .arguments
                .iter()
                .any(|argument| argument.starts_with("--server"));
        launch.may_inherit_variables && !names_server
    }

    /// Merges all sources into `join.settings`. Returns the role, which the keys imply when it is not known.
    fn read_settings(&mut self, launch: &Launch, known_role: Option<Role>) -> Role {
        self.join.unit = self.choose_unit(launch, known_role);
        let mut service = self.read_launched_service(launch);
        let may_be_server = known_role != Some(Role::Agent);
        let from_arguments = if launch.launcher.forwards_arguments() {
            self.read_arguments(&launch.arguments, may_be_server, &SourceLocation::Command)
        } else {
            let location = SourceLocation::from_path(&format!("{}.service", self.join.unit));
            self.read_arguments(&service.arguments, may_be_server, &location)
        };
        self.join.config_path = self.choose_config_path(&service.env, &from_arguments);
        let mut from_files = self.read_config_files();
        // A variable that systemd or RKE2's installer drops shows where the join was meant to be set.
        let has_dropped_variable = !service.ignored_assignments.is_empty()
            || (launch.launcher == Launcher::Rke2Installer
                && self.join.get_script_variable("RKE2_URL").is_some());
        if !has_dropped_variable && !service.has_unknown_settings {
            let from_variables = read_variables(self.join.distro, &service);
            self.read_stray_config(
                &mut from_files,
                &[&from_variables, &from_arguments],
                known_role,
            );
        }

        let role = known_role.unwrap_or_else(|| self.infer_role(&from_files));
        if known_role.is_none() && role == Role::Server {
            self.join.unit = self.join.distro.get_unit_name(true).to_owned();
            service = self.read_launched_service(launch);
        }

        self.join.settings = read_variables(self.join.distro, &service);
        self.join.settings.override_with(from_files);
        self.join.settings.merge_arguments(from_arguments);
        if let Some(server) = &self.input.server {
            self.join
                .settings
                .set("server", server, &SourceLocation::Command);
        }
        if service.has_unknown_settings {
            self.mark_unresolved(UnresolvedValue::Settings);
        }
        self.restore_ignored_assignments(&mut service);
        self.adopt_service(service);
        if launch.launcher == Launcher::Rke2Installer {
            self.restore_unsaved_variables();
        }
        role
    }

    fn choose_unit(&self, launch: &Launch, known_role: Option<Role>) -> String {
        if launch.launcher == Launcher::K3sInstaller
            && let Some(name) = self.join.get_install_variable("NAME")
        {
            return format!("k3s-{name}");
        }
        self.join
            .distro
            .get_unit_name(known_role == Some(Role::Server))
            .to_owned()
    }

    fn read_launched_service(&mut self, launch: &Launch) -> Service {
        let unit = self.join.unit.clone();
        match launch.launcher {
            Launcher::Binary => Service {
                env: self.join.get_env(Stage::Script).clone(),
                ..Service::default()
            },
            // K3s's installer rewrites the unit, and its environment file from the calling shell.
            Launcher::K3sInstaller => {
                let mut service = self.read_service(&unit, None);
                for (name, value) in self.join.get_env(Stage::Script) {
                    if name.starts_with("K3S_") || proxy::is_variable(name) {
                        service.variable_paths.remove(name);
                        service.env.insert(name.clone(), value.clone());
                    }
                }
                service
            }
            Launcher::Service | Launcher::Rke2Installer => self.read_service(
                &unit,
                Some(&list_installer_env_files(self.join.distro, &unit)),
            ),
        }
    }

    /// Applies each server or token that systemd would drop and nothing else sets, so that the intended join is checked.
    fn restore_ignored_assignments(&mut self, service: &mut Service) {
        let settings = &mut self.join.settings;
        // The URL comes first in `VARIABLES`, and a token is required only with a server.
        for (suffix, key) in keys::VARIABLES {
            let name = self.join.distro.format_variable(suffix);
            let is_required = match key {
                "server" => !settings.has("server"),
                "token" | "token-file" => {
                    settings.has("server") && !settings.has_token() && self.input.token.is_none()
                }
                _ => false,
            };
            let mut assignments = service.ignored_assignments.iter_mut();
            if is_required
                && let Some(assignment) = assignments.rfind(|assignment| assignment.name == name)
                && !assignment.value.is_empty()
            {
                assignment.is_required = true;
                settings.set(
                    key,
                    &assignment.value,
                    &SourceLocation::from_path(&assignment.path),
                );
            }
        }
    }

    /// Reports and applies variables such as `RKE2_URL`, which the installer receives and does not save.
    fn restore_unsaved_variables(&mut self) {
        for (suffix, key) in keys::VARIABLES {
            let name = self.join.distro.format_variable(suffix);
            let Some(value) = self.join.get_script_variable(&name).map(str::to_owned) else {
                continue;
            };
            if self.join.settings.has(key) {
                continue;
            }
            self.join
                .settings
                .set(key, &value, &SourceLocation::Command);
            self.add_command_diagnostic(DiagnosticKind::LostVariable {
                name,
                reason: DropReason::Rke2Installer,
                is_required: keys::is_required(key),
            });
        }
    }

    fn assign_server_roles(&mut self, role: Role) {
        if role != Role::Server {
            return;
        }
        let join = &mut self.join;
        join.vxlan_port = get_value(join.get_env(Stage::Agent), VXLAN_PORT_VARIABLE)
            .and_then(|port| port.parse().ok())
            .filter(|port| *port != 0);
        let settings = &join.settings;
        let uses_embedded_etcd = !settings.has("datastore-endpoint")
            && (join.distro == Distro::Rke2
                || settings.has("server")
                || settings.is_enabled("cluster-init"));
        join.etcd = uses_embedded_etcd && !settings.is_enabled("disable-etcd");
        join.control_plane = !(join.etcd && settings.is_enabled("disable-apiserver"));
    }
}

fn read_variables(distro: Distro, service: &Service) -> Settings {
    let mut settings = Settings::default();
    for (suffix, key) in keys::VARIABLES {
        let name = distro.format_variable(suffix);
        if let Some(value) = get_value(&service.env, &name) {
            let path = service.variable_paths.get(&name);
            let location = path.map_or(SourceLocation::Command, |path| {
                SourceLocation::from_path(path)
            });
            settings.set(key, value, &location);
        }
    }
    settings
}
