//! The environment and arguments that systemd gives a service, and the environment that sudo gives a command.

use std::collections::BTreeMap;

use super::JoinResolver;
use super::files::{Encoding, TextFile};
use super::unit_syntax::{expand_arguments, parse_directives, parse_exec_arguments, split_words};
use crate::join::diagnostic::{DiagnosticKind, IgnoreCause, InputDiagnostic, SourceLocation};
use crate::join::script::effects::{CONDITIONAL_LINE_MARKER, is_opaque};
use crate::join::secrets::register_variable_secrets;
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file::{self, Env, UNKNOWN};
use crate::model::tls::rancher::Stage;
use crate::rootfs::RootFs;
use crate::rootfs::systemd::UNIT_DIRECTORIES;
use crate::util::collections::{unique, unique_by};

const MANAGER_CONFIG: &str = "/etc/systemd/system.conf";
/// The subjects of the installers' own `ExecStartPre` lines. Any other line may write settings.
const STANDARD_PRE_COMMANDS: [&str; 2] = ["modprobe", "nm-cloud-setup"];

#[derive(Default)]
pub(super) struct Service {
    pub env: Env,
    /// The file that sets each variable.
    pub variable_paths: BTreeMap<String, String>,
    /// The arguments of `ExecStart`, after the executable.
    pub arguments: Vec<String>,
    /// It may have settings that are not visible before it starts.
    pub has_unknown_settings: bool,
    pub ignored_assignments: Vec<IgnoredAssignment>,
    pub diagnostics: Vec<InputDiagnostic>,
}

/// A line of an environment file that systemd drops.
pub(super) struct IgnoredAssignment {
    pub path: String,
    pub name: String,
    pub value: String,
    pub cause: IgnoreCause,
    pub is_required: bool,
}

pub(super) fn list_admin_env_files(unit: &str) -> Vec<String> {
    vec![
        format!("/etc/default/{unit}"),
        format!("/etc/sysconfig/{unit}"),
    ]
}

/// The environment files that the installer writes, which override those of the administrator.
pub(super) fn list_installer_env_files(distro: Distro, unit: &str) -> Vec<String> {
    match distro {
        Distro::K3s => vec![
            format!("/etc/rancher/k3s/{unit}.env"),
            format!("/etc/systemd/system/{unit}.service.env"),
        ],
        Distro::Rke2 => ["/usr", "/opt/rke2", "/usr/local"]
            .map(|prefix| format!("{prefix}/lib/systemd/system/{unit}.env"))
            .to_vec(),
    }
}

impl JoinResolver<'_> {
    /// `installer_env_files` is `None` when the installer is about to rewrite both those files and the unit.
    pub(super) fn read_service(
        &mut self,
        unit: &str,
        installer_env_files: Option<&[String]>,
    ) -> Service {
        let mut service = Service::default();
        let mut env_files = list_admin_env_files(unit);
        let mut unit_files = vec![MANAGER_CONFIG.to_owned()];
        if let Some(paths) = installer_env_files {
            env_files.extend_from_slice(paths);
            let mut candidates = UNIT_DIRECTORIES
                .iter()
                .map(|directory| format!("{directory}/{unit}.service"));
            unit_files.extend(candidates.find(|path| self.will_exist(path)));
        }
        let drop_ins = self.list_paths(&format!("/etc/systemd/system/{unit}.service.d"));
        unit_files.extend(drop_ins.into_iter().filter(|path| path.ends_with(".conf")));

        for path in unit_files {
            let file = self.read_service_file(&path, &mut service);
            let named_files = service.apply_unit_file(&path, &file);
            env_files.extend(named_files.iter().map(|path| path.replace("%N", unit)));
        }
        // A file that is named twice takes effect at its last position.
        for path in unique(env_files.into_iter().rev()).into_iter().rev() {
            let file = self.read_service_file(&path, &mut service);
            service.apply_env_file(&path, &file);
        }
        service.arguments = expand_arguments(&service.arguments, &service.env);
        service
    }

    /// Makes `service` the one that joins: reports its errors, and stores its environment.
    pub(super) fn adopt_service(&mut self, mut service: Service) {
        self.join.diagnostics.extend(service.diagnostics);
        // Each file and cause is reported once, by a required variable if there is one.
        service
            .ignored_assignments
            .sort_by_key(|assignment| !assignment.is_required);
        for assignment in unique_by(service.ignored_assignments, |assignment| {
            (assignment.path.clone(), assignment.cause)
        }) {
            let IgnoredAssignment {
                path,
                name,
                cause,
                is_required,
                ..
            } = assignment;
            let diagnostic = DiagnosticKind::IgnoredAssignment {
                name,
                cause,
                is_required,
            };
            self.add_diagnostic(&SourceLocation::from_path(&path), diagnostic);
        }
        self.join.stage_env.insert(Stage::Agent, service.env);
    }

    /// Reads a unit file or an environment file. An opaque or conditional edit by the script makes its proxy unknown.
    fn read_service_file(&mut self, path: &str, service: &mut Service) -> TextFile {
        let mut file = self.read_file(path).unwrap_or_default();
        let is_opaque = is_opaque(&file.text);
        let has_conditional_proxy = (file.text.lines())
            .any(|line| line.starts_with(CONDITIONAL_LINE_MARKER) && mentions_proxy(line));
        if has_conditional_proxy || (is_opaque && self.may_configure_proxy(path)) {
            service.set_variables(
                [("HTTPS_PROXY".to_owned(), UNKNOWN.to_string())].into(),
                path,
            );
        }
        service.has_unknown_settings |= is_opaque && path != MANAGER_CONFIG;
        // Any other conditional line is taken as intended.
        file.text = (file.text.split_inclusive('\n'))
            .map(|line| match line.strip_prefix(CONDITIONAL_LINE_MARKER) {
                Some(content) if !mentions_proxy(content) => content,
                _ => line,
            })
            .collect();
        file
    }

    fn may_configure_proxy(&self, path: &str) -> bool {
        if let Ok(Some(current_text)) = self.root.read_text(path) {
            return mentions_proxy(&current_text);
        }
        // A new environment file most often configures a proxy.
        let is_env_file = !path.ends_with(".service") && !path.ends_with(".conf");
        is_env_file || path.contains("proxy")
    }
}

fn mentions_proxy(text: &str) -> bool {
    text.to_lowercase().contains("https_proxy")
}

impl Service {
    fn set_variables(&mut self, variables: Env, path: &str) {
        for (name, value) in variables {
            self.variable_paths.insert(name.clone(), path.to_owned());
            self.env.insert(name, value);
        }
    }

    /// Returns the environment files that the unit file names.
    fn apply_unit_file(&mut self, path: &str, file: &TextFile) -> Vec<String> {
        let mut env_files = Vec::new();
        // systemd skips a UTF-8 byte order mark in a unit file, and cannot parse UTF-16.
        if file.encoding == Encoding::Utf16 {
            let is_required = path.ends_with(".service")
                || ["ExecStart=", "_URL=", "_TOKEN"]
                    .iter()
                    .any(|marker| file.text.contains(marker));
            self.diagnostics.push(InputDiagnostic {
                location: SourceLocation::from_path(path),
                kind: DiagnosticKind::Utf16Unit { is_required },
            });
            // A required file is read as intended, so that the rest of the join is checked.
            if !is_required {
                return env_files;
            }
        }
        for (key, value) in parse_directives(&file.text) {
            match key.as_str() {
                "Environment" | "DefaultEnvironment" => {
                    let words = split_words(&value);
                    let variables = words
                        .iter()
                        .filter_map(|word| env_file::parse_assignment(word));
                    self.set_variables(variables.collect(), path);
                }
                "EnvironmentFile" => env_files.push(value.trim_start_matches('-').to_owned()),
                "ExecStart" => self.arguments = parse_exec_arguments(&value),
                "ExecStartPre" => {
                    let is_standard = STANDARD_PRE_COMMANDS
                        .iter()
                        .any(|command| value.contains(command));
                    self.has_unknown_settings |= !value.is_empty() && !is_standard;
                }
                _ => {}
            }
        }
        env_files
    }

    fn apply_env_file(&mut self, path: &str, file: &TextFile) {
        // OpenRC's file is read by a shell, which accepts `export` and any bytes.
        let is_read_by_shell = path.starts_with("/etc/rancher/");
        let parse = if is_read_by_shell {
            env_file::parse_with_export
        } else {
            env_file::parse
        };
        let mut loaded = parse(&file.text);
        let has_invalid_value = file.is_malformed
            && !is_read_by_shell
            && loaded
                .values()
                .any(|value| value.contains(char::REPLACEMENT_CHARACTER));
        let mut file_cause = None;
        if file.encoding == Encoding::Utf16 {
            file_cause = Some(IgnoreCause::Utf16);
        } else if has_invalid_value {
            file_cause = Some(IgnoreCause::InvalidUtf8);
        }

        let mut first_line_variables = Env::new();
        if file_cause.is_some() {
            loaded.clear();
        } else if file.encoding == Encoding::Utf8WithBom {
            let (first_line, rest) = file.text.split_once('\n').unwrap_or((&file.text, ""));
            first_line_variables = env_file::parse_with_export(first_line);
            loaded = parse(rest);
        }

        for (name, value) in env_file::parse_with_export(&file.text) {
            register_variable_secrets(&name, &value);
            if loaded.contains_key(&name) {
                continue;
            }
            let line_cause = if first_line_variables.contains_key(&name) {
                IgnoreCause::ByteOrderMark
            } else {
                IgnoreCause::Export
            };
            self.ignored_assignments.push(IgnoredAssignment {
                path: path.to_owned(),
                name,
                value,
                cause: file_cause.unwrap_or(line_cause),
                is_required: false,
            });
        }
        self.set_variables(loaded, path);
    }
}

/// The environment of a command under sudo: /etc/environment where PAM loads it, and the variables that sudoers keeps.
pub fn apply_sudo_policy(root: &RootFs, caller_env: &Env) -> Env {
    let pam = root.read_text_or_empty("/etc/pam.d/sudo");
    let loads_environment = pam.contains("pam_env") || !pam.contains("@include");
    let mut env = if loads_environment {
        env_file::parse_with_export(&root.read_text_or_empty("/etc/environment"))
    } else {
        Env::new()
    };
    let drop_ins = root
        .list_directory("/etc/sudoers.d")
        .unwrap_or_default()
        .into_iter()
        .map(|name| format!("/etc/sudoers.d/{name}"));
    for text in drop_ins
        .chain(["/etc/sudoers".to_owned()])
        .map(|path| root.read_text_or_empty(&path))
    {
        let lists = text
            .lines()
            .filter(|line| line.trim_start().starts_with("Defaults"))
            .filter_map(|line| line.split_once("env_keep"));
        let kept = lists
            .filter(|(_, list)| !list.trim_start().starts_with('-'))
            .flat_map(|(_, list)| list.split([' ', '\t', '"', '=', '+']));
        env.extend(kept.filter_map(|name| Some((name.to_owned(), caller_env.get(name)?.clone()))));
    }
    env
}
