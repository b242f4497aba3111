//! Matches a pipeline against the forms of join.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::history::Position;
use super::invocation::{Call, ShellInput, is_listed};
use super::recognize::{Command, Form};
use super::scanner::Occurrence;
use super::worker::Disk;
use crate::join::Role;
use crate::join::config::keys;
use crate::join::diagnostic::{DiagnosticKind, DropReason};
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file::{self, Env};
use crate::shell::{Stage, State, is_unknown};
use crate::util::format::get_base_name;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ServiceAction {
    Start,
    /// The unit starts later, or at the next boot.
    Enable,
}

/// A script that was downloaded.
#[derive(Clone)]
struct Download {
    call: Call,
    /// The executable that has edited it since.
    filter: Option<String>,
}

pub(super) struct Recognizer<'a> {
    disk: &'a Disk,
    /// By file name.
    saved_downloads: BTreeMap<String, Download>,
}

impl<'a> Recognizer<'a> {
    pub fn new(disk: &'a Disk) -> Self {
        Self {
            disk,
            saved_downloads: BTreeMap::new(),
        }
    }

    /// Remembers a script that is saved to be run later, and what edits it meanwhile.
    pub fn record_download(&mut self, stages: &[Stage], calls: &[Call]) {
        let (Some((first, rest)), Some(last_stage)) = (calls.split_first(), stages.last()) else {
            return;
        };
        if matches!(first.name(), "sed" | "perl" | "patch") {
            for word in &first.arguments {
                if let Some(download) = self.saved_downloads.get_mut(get_base_name(word)) {
                    download.filter = Some(first.name().to_owned());
                }
            }
        }
        let tee = rest.last().filter(|call| call.name() == "tee");
        let path = tee
            .and_then(|tee| tee.list_operands("").first().copied())
            .or(first.get_output_path())
            .or(last_stage.output.as_ref().map(|(path, _)| path.as_str()));
        if let (Some(path), Some(_)) = (path, first.find_url()) {
            let download = Download {
                call: first.clone(),
                filter: find_filter(rest),
            };
            self.saved_downloads
                .insert(get_base_name(path).to_owned(), download);
        }
    }

    pub fn recognize_pipeline(
        &self,
        calls: &[Call],
        state: &State,
        position: Position,
    ) -> Option<Occurrence> {
        // The stages after the executable that joins only keep its output.
        let can_join = |call: &Call| {
            let is_joiner = is_listed("k3s rke2 docker kubectl systemctl", call.name());
            (is_joiner || call.parse_invocation().is_some()) && call.name() != "tee"
        };
        let calls = &calls[..calls
            .iter()
            .rposition(can_join)
            .map_or(calls.len(), |it| it + 1)];
        let last = calls.last()?;
        let is_import = |call: &&Call| {
            call.find_url()
                .is_some_and(|url| url.contains("/v3/import/"))
        };
        let (mut service, mut diagnostics) = (None, Vec::new());
        let command = if let Some(download) = calls.iter().find(is_import) {
            self.build_command(Form::Import, Some(download), last, &[], state)
        } else if let Some(distro) = find_binary_distro(last) {
            self.build_command(Form::Binary(distro), None, last, &last.arguments, state)
        } else if is_listed("docker podman nerdctl", last.name()) {
            self.recognize_container(last, state)?
        } else if is_listed("systemctl service rc-service", last.name()) {
            let (distro, role) = find_unit(last)?;
            service = Some((find_service_action(last)?, role));
            Command {
                dropped_variables: Vec::new(),
                ..self.build_command(Form::Service(distro), None, last, &[], state)
            }
        } else {
            if last.parse_invocation()?.has_misplaced_arguments {
                diagnostics.push(DiagnosticKind::ShellTakesArguments);
            }
            self.recognize_installer(calls, state)?
        };
        Some(Occurrence {
            command,
            position,
            service,
            diagnostics,
        })
    }

    fn recognize_container(&self, docker: &Call, state: &State) -> Option<Command> {
        let is_agent_image = |word: &String| word.contains("rancher/rancher-agent");
        let image_index = docker.arguments.iter().position(is_agent_image)?;
        if !docker.has_any_argument(&["run"]) {
            return None;
        }
        let arguments = &docker.arguments[image_index + 1..];
        let command = self.build_command(Form::DockerAgent, None, docker, arguments, state);
        let mut env = Env::new();
        for (previous, word) in docker.arguments[..image_index].iter().tuple_windows() {
            let text = match word.strip_prefix("--env=") {
                Some(text) => text,
                None if matches!(previous.as_str(), "-e" | "--env") => word,
                None => continue,
            };
            if let Some((name, value)) = env_file::parse_assignment(text) {
                env.insert(name, value);
            } else if let Some(value) = command.env.get(text) {
                // `-e NAME` passes on Docker's own value.
                env.insert(text.to_owned(), value.clone());
            }
        }
        Some(Command {
            assigned: env.clone(),
            env,
            dropped_variables: Vec::new(),
            ..command
        })
    }

    fn recognize_installer(&self, calls: &[Call], state: &State) -> Option<Command> {
        let (first, last) = (calls.first()?, calls.last()?);
        let invocation = last.parse_invocation()?;
        // The scanner follows a literal `sh -c` script, whose text is no file name.
        if last.is_shell()
            && matches!(last.parse_shell_arguments().0, ShellInput::Command(text) if !is_unknown(text))
        {
            return None;
        }
        let mut file_name = invocation.file;
        if file_name.is_none() && first.name() == "cat" {
            file_name = first.arguments.last().map(|path| get_base_name(path));
        }
        let (download, saved_filter) = match file_name {
            Some(name) => match self.saved_downloads.get(name) {
                Some(saved) => (Some(&saved.call), saved.filter.clone()),
                None => (None, None),
            },
            None => (first.find_url().and(Some(first)), None),
        };
        let name = download
            .and_then(Call::find_url)
            .or(file_name)
            .unwrap_or_default();
        let form = identify_installer(name, &[first, last], invocation.arguments, state)?;
        let middle_stages = calls.get(1..calls.len() - 1).unwrap_or_default();
        Some(Command {
            script_filter: saved_filter.or_else(|| find_filter(middle_stages)),
            ..self.build_command(form, download, last, invocation.arguments, state)
        })
    }

    fn build_command(
        &self,
        form: Form,
        download: Option<&Call>,
        runner: &Call,
        arguments: &[String],
        state: &State,
    ) -> Command {
        let shell_env = state.build_environment();
        let (env, fetch_env) = self.disk.access(|root| {
            let fetch_env = download.map(|download| download.build_fetch_env(root, &shell_env));
            (
                runner.build_env(root, &shell_env),
                fetch_env.unwrap_or_default(),
            )
        });
        let calls = || download.into_iter().chain([runner]);
        let mut programs = Vec::new();
        for call in calls() {
            if call.sudo.is_some() {
                programs.push("sudo".to_owned());
            }
            if is_listed("curl wget bash docker kubectl", &call.program) {
                programs.push(call.program.clone());
            }
        }
        Command {
            form,
            arguments: arguments.to_vec(),
            fetch_env,
            assigned: runner.assignments.clone(),
            dropped_variables: list_lost_variables(download, runner, &env, state),
            download: download.cloned(),
            programs: programs.into_iter().unique().collect(),
            unset_names: calls().flat_map(|call| call.unset_names.clone()).collect(),
            has_unknown_source: state.has_unknown_source,
            env,
            shell_env,
            ..Command::default()
        }
    }
}

/// The join variables that were written and are missing from `env`, each with its value and the reason.
fn list_lost_variables(
    download: Option<&Call>,
    runner: &Call,
    env: &Env,
    state: &State,
) -> Vec<(String, String, DropReason)> {
    let download_env = download
        .map(|call| call.assignments.clone())
        .unwrap_or_default();
    let sources = [
        (download_env, DropReason::GivenToDownload),
        (runner.sudo_assignments.clone(), DropReason::Sudo),
        (state.build_environment(), DropReason::Sudo),
        (state.list_values(), DropReason::NotExported),
    ];
    let mut lost = Vec::new();
    for (variables, reason) in sources {
        for (name, value) in variables {
            let is_missing =
                is_join_variable(&name) && !value.is_empty() && !env.contains_key(&name);
            // A shell variable that the script expands somewhere need not be meant for the installer.
            let is_for_installer = reason == DropReason::GivenToDownload
                || runner.sudo_assignments.contains_key(&name)
                || !state.expanded_names.contains(&name);
            if is_missing && is_for_installer {
                lost.push((name, value, reason));
            }
        }
    }
    lost.into_iter()
        .unique_by(|(name, ..)| name.clone())
        .collect()
}

/// A variable that an install script reads, or passes on to the service.
pub(super) fn is_join_variable(name: &str) -> bool {
    if let Some(suffix) = name.strip_prefix("K3S_").or(name.strip_prefix("RKE2_")) {
        return suffix.starts_with("KUBECONFIG")
            || keys::VARIABLES.iter().any(|(known, _)| *known == suffix);
    }
    ["INSTALL_K3S_", "INSTALL_RKE2_", "CATTLE_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

fn find_binary_distro(call: &Call) -> Option<Distro> {
    let starts_node = match call.arguments.first()?.as_str() {
        "agent" | "server" => true,
        first => first.starts_with('-') && call.has_any_argument(&["agent", "server"]),
    };
    if !starts_node || call.has_any_argument(&["--help", "-h"]) {
        return None;
    }
    Distro::ALL
        .into_iter()
        .find(|distro| distro.get_executable_name() == call.name())
}

fn find_unit(call: &Call) -> Option<(Distro, Role)> {
    let mut units = Distro::ALL
        .into_iter()
        .cartesian_product([Role::Agent, Role::Server]);
    units.find(|(distro, role)| {
        let unit = distro.get_unit_name(*role == Role::Server);
        call.arguments
            .iter()
            .any(|word| word.trim_end_matches(".service") == unit)
    })
}

fn find_service_action(call: &Call) -> Option<ServiceAction> {
    let enables = call.has_any_argument(&["enable"]);
    if call.has_any_argument(&["start", "restart"])
        || (enables && call.has_any_argument(&["--now"]))
    {
        return Some(ServiceAction::Start);
    }
    enables.then_some(ServiceAction::Enable)
}

/// The first executable among `calls` that changes the text passing through it.
fn find_filter(calls: &[Call]) -> Option<String> {
    let mut names = calls.iter().map(Call::name);
    let filter = names.find(|name| !matches!(*name, "tee" | "cat"))?;
    // A group or a function has no executable.
    Some(
        if filter.is_empty() {
            "a shell command"
        } else {
            filter
        }
        .to_owned(),
    )
}

/// Identifies an install script by its URL or file name, else by its variables and arguments.
fn identify_installer(
    name: &str,
    calls: &[&Call],
    arguments: &[String],
    state: &State,
) -> Option<Form> {
    let has_argument = |words: &str| arguments.iter().any(|it| is_listed(words, it));
    if name.ends_with(".ps1") {
        return None;
    }
    if name.contains("system-agent-install")
        || (has_argument("--server")
            && has_argument("--worker --etcd --controlplane --ca-checksum"))
    {
        return Some(Form::SystemAgent);
    }
    let has_installer_name = name.contains("install") && !name.contains("uninstall");
    let matches_name = |distro: &Distro| {
        name.contains(&format!("get.{}.io", distro.get_executable_name()))
            || (has_installer_name && name.contains(distro.get_executable_name()))
    };
    let matches_variables = |distro: &Distro| {
        let prefix = distro.format_variable("");
        let has_prefix = |name: &String| name.trim_start_matches("INSTALL_").starts_with(&prefix);
        let mut assigned = calls
            .iter()
            .flat_map(|call| call.assignments.keys().chain(call.sudo_assignments.keys()));
        assigned.any(has_prefix)
            || (has_installer_name && state.list_values().keys().any(has_prefix))
    };
    let distro = Distro::ALL.into_iter().find(matches_name);
    match distro.or_else(|| Distro::ALL.into_iter().find(matches_variables)) {
        Some(distro) => Some(Form::Installer(distro)),
        None if has_installer_name && has_argument("agent server --server") => {
            Some(Form::Installer(Distro::K3s))
        }
        None => None,
    }
}
