//! The parts of a join command that do not depend on its form.

use super::rancher::Strictness;
use super::{Input, JoinResolver, ResolveError};
use crate::join::diagnostic::{DiagnosticKind, DropReason};
use crate::join::script::invocation::Call;
use crate::join::script::recognize::{Command, Form};
use crate::join::secrets::{
    is_partly_expanded_secret, list_flag_values, register_argument_secrets,
};
use crate::join::source::JoinSource;
use crate::join::{AssumedSetting, Fetch};
use crate::model::cluster::version::Distro;
use crate::model::tls::rancher::Stage;
use crate::util::url::{has_ambiguous_userinfo, register_userinfo};

/// The variables without which the installer fails, or installs something else.
const REQUIRED_VARIABLE_SUFFIXES: [&str; 7] = [
    "_URL",
    "_TOKEN",
    "_TOKEN_FILE",
    "_TYPE",
    "_EXEC",
    "_SKIP_DOWNLOAD",
    "_ARTIFACT_PATH",
];

impl JoinResolver<'_> {
    pub(super) fn read_command(&mut self, source: &JoinSource) -> Result<(), ResolveError> {
        let script = source.read(&self.input.environment, self.input.role, self.root)?;
        let mut command = script.command;
        register_argument_secrets(&command.arguments);
        for diagnostic in script.diagnostics {
            self.add_command_diagnostic(diagnostic);
        }
        self.report_unset_variables(&command);
        self.restore_lost_variables(&mut command);

        let join = &mut self.join;
        if script.has_other_joins {
            let assumption = "the first of the script's joins".into();
            join.assumed.insert(AssumedSetting::Command, assumption);
        }
        join.source = source.name().to_owned();
        join.has_command = true;
        join.effects = script.effects;
        join.script_header = command.script_header.clone();
        join.fetch = command.download.as_ref().and_then(parse_download);
        join.script_filter = command.script_filter.clone();
        join.executables = command.programs.clone();
        join.shell_env = command.shell_env.clone();
        join.stage_env
            .insert(Stage::FirstFetch, command.fetch_env.clone());
        join.stage_env.insert(Stage::Script, command.env.clone());

        match command.form {
            Form::Import => self.read_import(&command),
            Form::SystemAgent | Form::DockerAgent => {
                command.arguments.extend(build_script_arguments(self.input));
                self.read_registration(&command, Strictness::Complete);
            }
            Form::Installer(distro) | Form::Binary(distro) | Form::Service(distro) => {
                self.join.distro = distro;
                self.read_direct(Some(&command), script.started_role);
            }
        }
        Ok(())
    }

    /// prejoin replaces Rancher's install script, with the same flags and environment.
    pub(super) fn read_own_flags(&mut self) {
        let input = self.input;
        let command = Command {
            arguments: build_script_arguments(input),
            env: input.environment.clone(),
            assigned: input.environment.clone(),
            ..Command::default()
        };
        self.join.source = "the flags".into();
        self.join.has_command = true;
        self.join
            .stage_env
            .insert(Stage::Script, input.environment.clone());
        let is_complete =
            input.token.is_some() && !input.script_flags.is_empty() && input.role.is_none();
        let strictness = if is_complete {
            Strictness::Complete
        } else {
            Strictness::Partial
        };
        self.read_registration(&command, strictness);
    }

    fn report_unset_variables(&mut self, command: &Command) {
        let variables = command.env.iter().chain(&command.fetch_env);
        let has_expanded_secret = variables
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .chain(list_flag_values(&command.arguments))
            .chain(
                command
                    .download
                    .iter()
                    .filter_map(|call| Some(("", call.find_url()?))),
            )
            .any(|(name, value)| is_partly_expanded_secret(name, value));
        if has_expanded_secret && !command.unset_names.is_empty() {
            self.add_command_diagnostic(DiagnosticKind::UnsetVariableInSecret);
            return;
        }
        for name in &command.unset_names {
            self.add_command_diagnostic(DiagnosticKind::UnsetVariable(name.clone()));
        }
    }

    /// Reports the variables that do not reach the installer, and adds them so that the intended join is checked.
    fn restore_lost_variables(&mut self, command: &mut Command) {
        for (name, value, reason) in std::mem::take(&mut command.dropped_variables) {
            if !is_read_by(command.form, &name, reason) {
                continue;
            }
            let is_required = name.starts_with("CATTLE_ROLE")
                || REQUIRED_VARIABLE_SUFFIXES
                    .iter()
                    .any(|suffix| name.ends_with(suffix));
            command.env.insert(name.clone(), value);
            self.add_command_diagnostic(DiagnosticKind::LostVariable {
                name,
                reason,
                is_required,
            });
        }
    }
}

/// Whether the loss of the variable `name` matters to a command of this `form`.
fn is_read_by(form: Form, name: &str, reason: DropReason) -> bool {
    let distro = match form {
        Form::Installer(distro) | Form::Binary(distro) | Form::Service(distro) => distro,
        Form::SystemAgent | Form::DockerAgent | Form::Import => return name.starts_with("CATTLE_"),
    };
    let prefix = distro.format_variable("");
    // RKE2's installer reads only its INSTALL_ variables, so the others are not lost on the way to it.
    let reads_service_variables = distro == Distro::K3s || reason == DropReason::GivenToDownload;
    name.starts_with(&format!("INSTALL_{prefix}"))
        || (reads_service_variables && name.starts_with(&prefix))
}

/// A URL whose password would be split into a host and a path is never requested.
fn parse_download(download: &Call) -> Option<Fetch> {
    let url = download.find_url()?;
    register_userinfo(url);
    if has_ambiguous_userinfo(url) {
        return None;
    }
    download.build_fetch()
}

/// prejoin's own flags as arguments of Rancher's script, where the last occurrence of a flag wins.
fn build_script_arguments(input: &Input) -> Vec<String> {
    let mut arguments = Vec::new();
    for (flag, value) in [("--server", &input.server), ("--token", &input.token)] {
        if let Some(value) = value {
            arguments.extend([flag.to_owned(), value.clone()]);
        }
    }
    arguments.extend_from_slice(&input.script_flags);
    arguments
}
