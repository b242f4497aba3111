//! The commands that change the shell's own state.

use super::control::Jump;
use super::pipeline::{MAX_CALL_DEPTH, Sink};
use super::stage::Declaration;
use super::state::{Export, Status, Value, Variable, WordList};
use super::{Dialect, Shell, Stage, UNKNOWN, condition, is_unknown};
use crate::model::linux::env_file;

/// Their arguments are assignments, which are not split into words.
pub(super) const DECLARATION_BUILTINS: [&str; 5] =
    ["export", "local", "readonly", "declare", "typeset"];

impl Shell<'_> {
    /// Returns false for any other command, and for `source` or `eval` of unknown text, which the host must see.
    pub(super) fn run_builtin(&mut self, stage: &Stage) -> bool {
        let Some((name, arguments)) = stage.words.split_first() else {
            return false;
        };
        let previous_status = std::mem::replace(&mut self.state.status, Status::Success);
        let count = arguments.first().map_or(Some(1), |word| word.parse().ok());
        match name.as_str() {
            name if DECLARATION_BUILTINS.contains(&name) => self.declare_variables(name, stage),
            ":" | "true" => self.run_redirected(stage, |_| {}),
            "false" => self.state.status = Status::Failure,
            "[" | "test" => self.state.status = condition::evaluate_test(stage).into(),
            "exit" | "return" => {
                self.state.status = match arguments.first() {
                    Some(word) => word.parse::<u8>().ok().map(|code| code == 0).into(),
                    None => previous_status,
                };
                self.start_jump(if name == "exit" {
                    Jump::Exit
                } else {
                    Jump::Return
                });
            }
            "break" => self.start_jump(Jump::Break(count.unwrap_or(1))),
            "continue" => self.start_jump(Jump::Continue(count.unwrap_or(1))),
            "shift" => self.shift_arguments(count),
            "cd" | "pushd" | "popd" => self.change_directory(name, arguments),
            "set" => self.set_options(stage),
            "unset" => self.unset_variables(arguments),
            "read" | "mapfile" | "readarray" | "getopts" => {
                self.input = None;
                self.invalidate_names(arguments.iter().map(String::as_str));
                self.invalidate_names(["REPLY", "OPTARG", "OPTIND"].into_iter());
                self.state.status = Status::Unknown;
            }
            "printf" if arguments.first().is_some_and(|word| word == "-v") => {
                if let [_, variable, rest @ ..] = arguments {
                    let text = super::print::format_printf(rest);
                    let value = text.map_or_else(Value::unknown, Value::Scalar);
                    self.state.assign_value(variable, value);
                }
            }
            "let" => {
                self.invalidate_arithmetic(&arguments.join(" "));
                self.state.status = Status::Unknown;
            }
            "source" | "." => {
                // Further arguments would replace the positional parameters.
                let text = match arguments {
                    [path] => self.read_file(path),
                    _ => None,
                };
                let checkpoint = self.create_checkpoint();
                let is_known = self.run_inline_script(text, stage);
                self.catch_jumps(&checkpoint, Jump::Return);
                self.restore_branch(checkpoint);
                return is_known;
            }
            "eval" => return self.run_inline_script(Some(arguments.join(" ")), stage),
            "exec" if arguments.is_empty() => {
                if let Some((path, append)) = &stage.output {
                    self.write_file(path, "", *append);
                    self.sink = Sink::File(path.clone());
                }
            }
            _ => {
                self.state.status = previous_status;
                return false;
            }
        }
        true
    }

    /// Runs the text of `source` or `eval` in the current shell, and returns whether all of it is known.
    fn run_inline_script(&mut self, text: Option<String>, stage: &Stage) -> bool {
        let text = text.filter(|_| self.call_depth < MAX_CALL_DEPTH);
        if let Some(program) = text.as_ref().and_then(|it| self.parse_nested_script(it)) {
            self.call_depth += 1;
            self.run_redirected(stage, |shell| shell.run_program(&program));
            self.call_depth -= 1;
            if !text.is_some_and(|text| is_unknown(&text)) {
                return true;
            }
        }
        self.state.invalidate_variables();
        false
    }

    fn declare_variables(&mut self, builtin: &str, stage: &Stage) {
        let (options, operands): (Vec<_>, Vec<_>) = stage.words[1..]
            .iter()
            .partition(|word| word.starts_with(['-', '+']));
        let has_option = |letters: &[char]| options.iter().any(|word| word.contains(letters));
        if has_option(&['f', 'F', 'p']) {
            self.state.status = Status::Unknown;
            return;
        }
        let is_local = !matches!(builtin, "export" | "readonly") && !has_option(&['g']);
        let transforms_value = builtin != "export" && has_option(&['i', 'l', 'u', 'n', 'A']);
        let mut declarations = stage.declarations.clone();
        for operand in operands {
            let (name, value) = match operand.split_once('=') {
                Some((name, text)) => (name, Value::Scalar(text.to_owned())),
                None => (operand.as_str(), Value::Unset),
            };
            if env_file::is_name(name) {
                let name = name.to_owned();
                declarations.push(Declaration { name, value });
            } else if is_unknown(name) {
                // As in `export $(xargs <.env)`.
                self.state.invalidate_variables();
            }
        }
        for Declaration { name, mut value } in declarations {
            if is_local && self.state.declare_local(&name) {
                // A new local is unset in bash, and keeps the outer value in dash.
                let is_visible = self.state.variables.contains_key(&name);
                if value == Value::Unset && is_visible && self.state.dialect != Dialect::Bash {
                    value = Value::unknown();
                }
                self.state.variables.entry(name.clone()).or_default().value = Value::Unset;
            }
            if transforms_value {
                value = Value::unknown();
            }
            if value != Value::Unset {
                self.state.assign_value(&name, value);
            }
            if builtin == "export" && has_option(&['n']) {
                self.state.variables.entry(name).or_default().export = Export::No;
            } else if builtin == "export" || has_option(&['x']) {
                if self.state.has_unknown_source && !self.state.variables.contains_key(&name) {
                    self.state.assign_value(&name, Value::unknown());
                }
                self.state.export_variable(&name);
            }
        }
    }

    fn unset_variables(&mut self, arguments: &[String]) {
        let removes_functions = arguments.iter().any(|word| word == "-f");
        for name in arguments.iter().filter(|word| !word.starts_with('-')) {
            if removes_functions {
                self.state.functions.remove(name);
            } else if let Some((array, _)) = name.split_once('[') {
                self.state.assign_value(array, Value::unknown());
            } else {
                let variables = &mut self.state.variables;
                variables.insert(name.clone(), Variable::default());
            }
        }
    }

    fn shift_arguments(&mut self, count: Option<usize>) {
        let arguments = &self.state.arguments;
        let Some(count) = count else {
            self.state.arguments = WordList::unknown();
            return;
        };
        if arguments.inexact_from.is_some() {
            self.state.status = Status::Unknown;
        } else if count > arguments.words.len() {
            self.state.status = Status::Failure;
            return;
        }
        self.work += arguments.count_bytes();
        self.state.arguments = arguments.skip_words(count);
    }

    fn change_directory(&mut self, builtin: &str, arguments: &[String]) {
        let target = match arguments.iter().find(|word| !word.starts_with('-')) {
            Some(path) => Some(path.as_str()),
            None if builtin == "cd" && arguments.is_empty() => self.state.get_scalar("HOME"),
            None => None,
        };
        let directory = target.map_or(UNKNOWN.to_string(), |path| self.state.resolve_path(path));
        let value = if directory.starts_with('/') {
            Value::Scalar(directory.clone())
        } else {
            Value::unknown()
        };
        self.work += directory.len();
        self.state.assign_value("PWD", value);
        self.state.working_directory = directory;
        self.state.status = Status::ExpectedSuccess;
    }

    fn set_options(&mut self, stage: &Stage) {
        let mut words = stage.words.iter().enumerate().skip(1);
        while let Some((index, word)) = words.next() {
            if word == "--" || !word.starts_with(['-', '+']) {
                let option_count = if word == "--" { index } else { index - 1 };
                self.state.arguments = stage.list_arguments().skip_words(option_count);
                return;
            }
            let is_enabled = word.starts_with('-');
            let mut long_name = "";
            if word.contains('o') {
                long_name = words.next().map_or("", |(_, name)| name);
            }
            if word.contains('a') || long_name == "allexport" {
                self.state.export_all = if is_enabled { Export::Yes } else { Export::No };
            }
            if word.contains('e') || long_name == "errexit" {
                self.state.exits_on_error = is_enabled;
            }
            if long_name == "pipefail" {
                self.state.may_use_pipefail = is_enabled;
            }
        }
    }

    /// Arithmetic is not evaluated, so an expression that assigns makes all its variables unknown.
    pub(super) fn invalidate_arithmetic(&mut self, expression: &str) {
        let comparisons = ["==", "!=", "<=", ">="];
        let text = comparisons
            .iter()
            .fold(expression.to_owned(), |text, it| text.replace(it, " "));
        if ["=", "++", "--"].iter().any(|it| text.contains(it)) {
            self.invalidate_names(text.split(|it: char| !it.is_alphanumeric() && it != '_'));
        }
    }

    fn invalidate_names<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        for name in words.filter(|word| env_file::is_name(word)) {
            self.state.assign_value(name, Value::unknown());
        }
    }
}
