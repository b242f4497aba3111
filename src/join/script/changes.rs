//! What common executables do to files and packages.

use super::effects::ScriptStep;
use super::history::{Change, FileOperation, History};
use super::invocation::{Call, is_listed};
use crate::shell::{Stage, State, build_unknown_output, is_unknown};
use crate::util::format::get_base_name;

pub(super) const PACKAGE_MANAGERS: &str = "apt apt-get aptitude dnf microdnf tdnf yum zypper apk";
const PACKAGE_VALUE_FLAGS: &str = "-o --option -c --config -t --target-release -x --exclude -d -e \
    --setopt --enablerepo --disablerepo --repo --releasever --installroot --root -R -X --repository";

pub(super) fn list_changes(
    call: &Call,
    stage: &Stage,
    state: &State,
    history: &History,
) -> Vec<Change> {
    let mut changes = vec![Change::Step(ScriptStep {
        program: call.name().to_owned(),
        arguments: call.arguments.clone(),
    })];
    let change_file = |path: &str, operation| Change::File(state.resolve_path(path), operation);
    let overwrite = |path: &str| change_file(path, FileOperation::Write(build_unknown_output()));
    let edits_in_place = call.has_flag('i', "--inplace")
        || call
            .arguments
            .iter()
            .any(|word| word.starts_with("-i") || word.starts_with("--in-place"));
    match call.name() {
        name if is_listed(PACKAGE_MANAGERS, name) => {
            if let ["install" | "reinstall" | "in" | "add", packages @ ..] =
                call.list_operands(PACKAGE_VALUE_FLAGS).as_slice()
            {
                let names = packages.iter().filter_map(|it| it.split('=').next());
                changes.extend(names.map(|name| Change::Package(name.to_owned())));
            }
        }
        "tee" => {
            for path in call.list_operands("") {
                let text = stage.input.clone().unwrap_or_else(build_unknown_output);
                let operation = if call.has_flag('a', "--append") {
                    FileOperation::Append(text)
                } else {
                    FileOperation::Write(text)
                };
                changes.push(change_file(path, operation));
            }
        }
        "mkdir" => changes.extend(list_directories(call, state)),
        "install" if call.has_flag('d', "--directory") => {
            changes.extend(list_directories(call, state));
        }
        "cp" | "mv" | "install" | "scp" | "rsync" | "ln" => {
            changes.extend(list_copies(call, state, history));
        }
        "sed" | "perl" | "yq" if edits_in_place => {
            // Without `-e`, the first operand is the expression.
            let expression_count = usize::from(!call.has_any_argument(&["-e", "--expression"]));
            let operands = call.list_operands("-e --expression");
            changes.extend(operands.into_iter().skip(expression_count).map(overwrite));
        }
        "dd" => {
            let targets = call
                .arguments
                .iter()
                .filter_map(|it| it.strip_prefix("of="));
            changes.extend(targets.map(overwrite));
        }
        "truncate" => changes.extend(call.list_operands("-s --size").into_iter().map(overwrite)),
        "touch" => {
            for path in call.list_operands("-d -r -t") {
                let resolved = state.resolve_path(path);
                let exists = history.disk.access(|root| root.exists(&resolved));
                if !exists
                    || history
                        .read_written_file(&resolved, &state.branch)
                        .is_some()
                {
                    changes.push(change_file(path, FileOperation::Append(String::new())));
                }
            }
        }
        "rm" | "unlink" => {
            let paths = call.list_operands("").into_iter();
            changes.extend(paths.map(|path| change_file(path, FileOperation::Remove)));
        }
        _ => changes.extend(call.get_output_path().map(overwrite)),
    }
    changes
}

fn list_directories(call: &Call, state: &State) -> Vec<Change> {
    let paths = call.list_operands("-m --mode -o -g").into_iter();
    paths
        .map(|path| Change::Directory(state.resolve_path(path)))
        .collect()
}

fn list_copies(call: &Call, state: &State, history: &History) -> Vec<Change> {
    let is_local_copy = matches!(call.name(), "cp" | "mv" | "install");
    let (mut sources, mut target) = (call.list_operands(""), None);
    if is_local_copy {
        sources = call.list_operands("-m --mode -o --owner -g --group -t --target-directory");
        target = call.get_flag_value(&["-t", "--target-directory"]);
    }
    let Some(target) = target.or_else(|| sources.pop()) else {
        return Vec::new();
    };
    let may_skip = call.has_flag('n', "--no-clobber") || call.has_flag('u', "--update");
    let mut changes = Vec::new();
    for source in sources {
        let source = state.resolve_path(source);
        let mut text = None;
        if is_local_copy && !may_skip && !is_unknown(&source) {
            text = history.read_file(&source, &state.branch);
        }
        let text = text.unwrap_or_else(build_unknown_output);
        // Whether `target` will be a directory is not known, so both readings are recorded.
        for path in [
            format!("{target}/{}", get_base_name(&source)),
            target.to_owned(),
        ] {
            let operation = FileOperation::Write(text.clone());
            changes.push(Change::File(state.resolve_path(&path), operation));
        }
        if call.name() == "mv" {
            changes.push(Change::File(source, FileOperation::Remove));
        }
    }
    changes
}
