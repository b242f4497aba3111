//! Picks the join among a script's candidates. Where that would be a guess, what they do not share is unknown.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::effects::CONDITIONAL_LINE_MARKER;
use super::forms::{ServiceAction, is_join_variable};
use super::history::{History, Position};
use super::invocation::is_listed;
use super::recognize::{Command, Form, Script};
use super::scanner::{Occurrence, Scanner};
use crate::join::Role;
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file::get_value;
use crate::shell::{Branch, UNKNOWN};

/// One setting of a join, in each of its spellings.
struct Setting {
    flags: &'static str,
    variables: &'static str,
    config_keys: &'static str,
}

const SERVER: Setting = Setting {
    flags: "--server -s",
    variables: "K3S_URL RKE2_URL CATTLE_SERVER",
    config_keys: "server",
};
const TOKEN: Setting = Setting {
    flags: "--token -t --token-file",
    variables: "K3S_TOKEN K3S_TOKEN_FILE RKE2_TOKEN RKE2_TOKEN_FILE CATTLE_TOKEN",
    config_keys: "token token-file",
};

struct Candidate {
    script: Script,
    branch: Branch,
}

pub(super) fn select_join(scanner: &Scanner, role: Option<Role>) -> Option<Script> {
    let mut candidates = list_candidates(&scanner.occurrences, &scanner.history);
    if role.is_some() {
        prefer_candidates(&mut candidates, |script| infer_role(script) == role);
    }
    // A server that founds a cluster joins nothing.
    prefer_candidates(&mut candidates, names_server);

    let mut candidates = candidates.into_iter();
    let Candidate { mut script, branch } = candidates.next()?;
    let (mut is_ambiguous, mut has_other_servers) = (false, false);
    for other in candidates {
        let is_different = !has_same_settings(&script, &other.script);
        script.has_other_joins |= is_different;
        // In one branch, the first join is the one that runs on the node as it is now.
        if other.branch == branch {
            continue;
        }
        is_ambiguous |= is_different;
        has_other_servers |= SERVER.list_values(&script) != SERVER.list_values(&other.script)
            || script.command.form == Form::Import;
        let effects = other.script.effects;
        for step in effects.steps {
            if !script.effects.steps.contains(&step) {
                script.effects.steps.push(step);
            }
        }
        script.effects.packages.extend(effects.packages);
    }
    if is_ambiguous {
        TOKEN.make_unknown(&mut script, &scanner.history);
        if has_other_servers {
            SERVER.make_unknown(&mut script, &scanner.history);
        }
    }
    Some(script)
}

/// Keeps the candidates that satisfy `predicate`, if any does.
fn prefer_candidates(candidates: &mut Vec<Candidate>, predicate: impl Fn(&Script) -> bool) {
    if candidates.iter().any(|it| predicate(&it.script)) {
        candidates.retain(|it| predicate(&it.script));
    }
}

fn list_candidates(occurrences: &[Occurrence], history: &History) -> Vec<Candidate> {
    let build_candidate = |join: &Occurrence, start: Option<&Occurrence>, position: &Position| {
        let script = Script {
            command: join.command.clone(),
            has_other_joins: false,
            effects: history.build_effects(position),
            started_role: start.and_then(|start| start.service).map(|(_, role)| role),
            diagnostics: join.diagnostics.clone(),
        };
        let branch = position.branch.clone();
        Candidate { script, branch }
    };
    let build_started_candidate = |join: &Occurrence, start: &Occurrence| {
        let mut position = match start.service {
            Some((ServiceAction::Start, _)) => start.position.clone(),
            _ => history.get_position(&start.position.branch),
        };
        if join.position.branch.implies(&position.branch) {
            position.branch = join.position.branch.clone();
        }
        build_candidate(join, Some(start), &position)
    };

    let mut candidates = Vec::new();
    for (index, join) in occurrences.iter().enumerate() {
        let distro = match join.command.form {
            Form::Service(_) => continue,
            Form::Installer(distro) => distro,
            _ => {
                candidates.push(build_candidate(join, None, &join.position));
                continue;
            }
        };
        let later: Vec<&Occurrence> = occurrences[index + 1..]
            .iter()
            .filter(|other| !other.position.branch.excludes(&join.position.branch))
            .collect();
        let is_start = |other: &&Occurrence| other.command.form == Form::Service(distro);
        let starts = select_starts(later.iter().copied().filter(is_start).collect());
        if starts_service(&join.command, distro) {
            let candidate = build_candidate(join, None, &join.position);
            // Otherwise the script may configure the join afterwards, and restart the service.
            if starts.is_empty() || names_server(&candidate.script) {
                candidates.push(candidate);
                continue;
            }
        }
        let runs_binary = later
            .iter()
            .any(|it| it.command.form == Form::Binary(distro));
        if starts.is_empty() && !runs_binary {
            let end = history.get_position(&join.position.branch);
            candidates.push(build_candidate(join, None, &end));
        }
        candidates.extend(
            starts
                .iter()
                .map(|start| build_started_candidate(join, start)),
        );
    }

    // The starts that follow no join command are joins of their own.
    let has_no_command = |start: &&Occurrence| {
        let mut commands = occurrences.iter().filter(|other| other.service.is_none());
        commands.all(|other| other.position.branch.excludes(&start.position.branch))
    };
    let starts = occurrences.iter().filter(|it| it.service.is_some());
    for start in select_starts(starts.filter(has_no_command).collect()) {
        candidates.push(build_started_candidate(start, start));
    }
    candidates
}

/// Drops each restart of a unit that has already started, and each `enable` of a unit that is also started.
fn select_starts(services: Vec<&Occurrence>) -> Vec<&Occurrence> {
    let mut selected = Vec::new();
    for (index, service) in services.iter().enumerate() {
        let Some((action, role)) = service.service else {
            continue;
        };
        let branch = &service.position.branch;
        let starts_same_unit =
            |other: &&&Occurrence| other.service == Some((ServiceAction::Start, role));
        let is_redundant = match action {
            ServiceAction::Start => {
                let mut earlier = services[..index].iter().filter(starts_same_unit);
                earlier.any(|other| branch.implies(&other.position.branch))
            }
            ServiceAction::Enable => {
                let mut starts = services.iter().filter(starts_same_unit);
                starts.any(|other| !branch.excludes(&other.position.branch))
            }
        };
        if !is_redundant {
            selected.push(*service);
        }
    }
    selected
}

/// RKE2's installer never starts the service.
fn starts_service(command: &Command, distro: Distro) -> bool {
    let skips_start = ["INSTALL_K3S_SKIP_START", "INSTALL_K3S_SKIP_ENABLE"]
        .iter()
        .any(|name| get_value(&command.env, name) == Some("true"));
    distro == Distro::K3s && !skips_start
}

fn list_words(command: &Command) -> Vec<&str> {
    let exec = get_value(&command.env, "INSTALL_K3S_EXEC").unwrap_or_default();
    let arguments = command.arguments.iter().map(String::as_str);
    exec.split_whitespace().chain(arguments).collect()
}

fn infer_role(script: &Script) -> Option<Role> {
    let command = &script.command;
    let words = list_words(command);
    let is_server = match command.form {
        Form::Import => return None,
        Form::SystemAgent | Form::DockerAgent => words
            .iter()
            .any(|it| is_listed("--etcd --controlplane --all-roles", it)),
        Form::Service(_) => return script.started_role,
        Form::Installer(Distro::Rke2) if script.started_role.is_some() => {
            return script.started_role;
        }
        Form::Installer(Distro::Rke2) => {
            get_value(&command.env, "INSTALL_RKE2_TYPE") != Some("agent")
        }
        Form::Installer(Distro::K3s) | Form::Binary(_) => match words.first() {
            Some(&"agent") => false,
            Some(&"server") => true,
            _ => get_value(&command.env, "K3S_URL").is_none(),
        },
    };
    Some(if is_server { Role::Server } else { Role::Agent })
}

fn names_server(script: &Script) -> bool {
    script.command.names_server() || !SERVER.list_values(script).is_empty()
}

fn list_config_files(script: &Script) -> BTreeMap<&String, &String> {
    let files = script.effects.files.iter();
    files.filter(|(path, _)| is_config_path(path)).collect()
}

fn is_config_path(path: &str) -> bool {
    path.starts_with("/etc/rancher/")
}

fn has_same_settings(left: &Script, right: &Script) -> bool {
    let list_variables = |script: &Script| {
        let mut env = script.command.env.clone();
        env.retain(|name, _| is_join_variable(name) || name.to_lowercase().ends_with("_proxy"));
        env
    };
    let get_url = |script: &Script| Some(script.command.download.as_ref()?.find_url()?.to_owned());
    left.command.form == right.command.form
        && left.command.arguments == right.command.arguments
        && left.started_role == right.started_role
        && get_url(left) == get_url(right)
        && list_variables(left) == list_variables(right)
        && list_config_files(left) == list_config_files(right)
}

impl Setting {
    fn list_values(&self, script: &Script) -> Vec<String> {
        let words = list_words(&script.command);
        let words = words.iter().flat_map(|word| word.splitn(2, '='));
        let mut values = Vec::new();
        for (flag, value) in words.tuple_windows() {
            if is_listed(self.flags, flag) {
                values.push(value);
            }
        }
        let variables = self.variables.split(' ');
        values.extend(variables.filter_map(|name| get_value(&script.command.env, name)));
        for text in list_config_files(script).into_values() {
            let entries = text.lines().filter_map(|line| self.parse_config_line(line));
            values.extend(entries.map(|(_, value)| value.trim()));
        }
        values.into_iter().map(str::to_owned).collect()
    }

    /// The key and the value, if `line` gives this setting.
    fn parse_config_line<'l>(&self, line: &'l str) -> Option<(&'l str, &'l str)> {
        let (key, value) = line
            .trim_start_matches(CONDITIONAL_LINE_MARKER)
            .split_once(':')?;
        is_listed(self.config_keys, key).then_some((key, value))
    }

    fn make_unknown(&self, script: &mut Script, history: &History) {
        let command = &mut script.command;
        self.mask_words(&mut command.arguments);
        for env in [&mut command.env, &mut command.assigned] {
            for (name, value) in env {
                if is_listed(self.variables, name) {
                    *value = UNKNOWN.to_string();
                } else if name == "INSTALL_K3S_EXEC" {
                    let mut words: Vec<_> = value.split_whitespace().map(str::to_owned).collect();
                    self.mask_words(&mut words);
                    *value = words.join(" ");
                }
            }
        }
        for word in command.download.iter_mut().flat_map(|it| &mut it.arguments) {
            if word.contains("/v3/import/") {
                *word = format!("https://{UNKNOWN}/v3/import/{UNKNOWN}.yaml");
            }
        }

        let files = &mut script.effects.files;
        if let Form::Installer(distro) | Form::Binary(distro) | Form::Service(distro) = command.form
        {
            let path = format!("/etc/rancher/{}/config.yaml", distro.get_executable_name());
            if let Some(text) = history.read_disk_file(&path).into_text() {
                files.entry(path).or_insert(text);
            }
        }
        for (_, text) in files.iter_mut().filter(|(path, _)| is_config_path(path)) {
            let lines = text.lines().map(|line| match self.parse_config_line(line) {
                Some((key, _)) => format!("{key}: {UNKNOWN}\n"),
                None => format!("{line}\n"),
            });
            *text = lines.collect();
        }
    }

    fn mask_words(&self, words: &mut [String]) {
        let mut is_value = false;
        for word in words {
            if is_value {
                *word = UNKNOWN.to_string();
            } else if let Some((flag, _)) = word.split_once('=')
                && is_listed(self.flags, flag)
            {
                *word = format!("{flag}={UNKNOWN}");
            }
            is_value = is_listed(self.flags, word);
        }
    }
}
