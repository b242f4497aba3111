//! Expands one simple command into its words, assignments and redirections.

use std::collections::BTreeSet;
use std::mem;

use brush_parser::ast::{
    self, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect,
};

use super::builtins::DECLARATION_BUILTINS;
use super::state::{Status, Value, WordList};
use super::{Shell, UNKNOWN, build_unknown_output};
use crate::model::linux::env_file::Env;
use crate::util::format::get_base_name;

/// Replaces the name of an unset variable that may be part of a secret.
const REDACTED_NAME: &str = "[redacted]";

/// One simple command.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub assignments: Env,
    pub words: Vec<String>,
    /// Standard input: a here-document, a file, or the output of the previous stage.
    pub input: Option<String>,
    /// The file that standard output goes to, and whether it is appended to.
    pub output: Option<(String, bool)>,
    /// The variables that it uses and that have no value. A name that may be part of a secret is redacted.
    pub unset_names: BTreeSet<String>,
    /// The index of the first word that may stand for any number of words.
    pub(crate) inexact_from: Option<usize>,
    /// The assignments among the arguments of `local` and similar builtins.
    pub(crate) declarations: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub(super) name: String,
    pub(super) value: Value,
}

impl Stage {
    pub(super) fn list_arguments(&self) -> WordList {
        let list = WordList {
            words: self.words.clone(),
            inexact_from: self.inexact_from,
        };
        list.skip_words(1)
    }

    fn runs_shell(&self) -> bool {
        let mut names = self.words.iter().map(|word| get_base_name(word));
        names.any(|name| matches!(name, "sh" | "bash"))
    }
}

impl Shell<'_> {
    /// A download that the command runs as a script, as in `sh <(curl ...)`, is added to `upstream`.
    pub(super) fn expand_command(
        &mut self,
        command: &ast::SimpleCommand,
        upstream: &mut Vec<Stage>,
    ) -> Stage {
        let outer_unset_names = mem::take(&mut self.unset_names);
        let mut stage = Stage::default();
        if let Some(name) = &command.word_or_name {
            self.add_word(&name.value, &mut stage);
        }
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.add_argument(item, &mut stage, upstream);
        }

        // Each assignment sees the earlier ones. They outlast the command only if it has no words.
        let is_temporary = !stage.words.is_empty();
        if is_temporary {
            self.state.frames.push(Default::default());
        }
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, word) => {
                    let Declaration { name, value } = self.expand_assignment(assignment, word);
                    if let Value::Scalar(text) = &value {
                        self.collect_unset_names(&name, text, &mut stage);
                        stage.assignments.insert(name.clone(), text.clone());
                    }
                    if is_temporary {
                        self.state.declare_local(&name);
                    }
                    self.state.assign_value(&name, value);
                }
                other => self.add_argument(other, &mut stage, upstream),
            }
        }
        if is_temporary {
            self.state.pop_frame();
        } else {
            // The status is that of the last command substitution, if there is one.
            let text = command.to_string();
            if !text.contains("$(") && !text.contains('`') {
                self.state.status = Status::Success;
            }
        }
        // `cp` joins each of its words to the last.
        self.work += stage.words.len() * stage.words.last().map_or(0, String::len);
        self.unset_names = outer_unset_names;
        stage
    }

    fn add_argument(&mut self, item: &Item, stage: &mut Stage, upstream: &mut Vec<Stage>) {
        let is_declaration = stage
            .words
            .first()
            .is_some_and(|name| DECLARATION_BUILTINS.contains(&name.as_str()));
        match item {
            Item::AssignmentWord(assignment, word) if is_declaration => {
                let declaration = self.expand_assignment(assignment, word);
                stage.declarations.push(declaration);
            }
            Item::AssignmentWord(_, word) | Item::Word(word) => {
                if !self.add_downloaded_script(&word.value, stage, upstream) {
                    self.add_word(&word.value, stage);
                }
            }
            Item::ProcessSubstitution(_, inner) => {
                if stage.runs_shell() && self.add_download(&inner.list, upstream) {
                    stage.words.extend(["-s", "--"].map(str::to_owned));
                } else {
                    self.capture_output(|shell| shell.run_list(&inner.list));
                    stage.words.push(UNKNOWN.to_string());
                }
            }
            Item::IoRedirect(redirection) => self.add_redirection(redirection, stage),
        }
    }

    fn add_word(&mut self, word: &str, stage: &mut Stage) {
        let list = self.expand_word(word);
        let previous_flag = stage.words.last().filter(|word| word.starts_with('-'));
        let key = previous_flag.cloned().unwrap_or_default();
        self.collect_unset_names(&key, &list.words.join(" "), stage);
        let shifted = list.inexact_from.map(|index| index + stage.words.len());
        stage.inexact_from = stage.inexact_from.or(shifted);
        stage.words.extend(list.words);
    }

    /// Rewrites `sh -c "$(curl ...)"` as `curl ... | sh -s`.
    fn add_downloaded_script(
        &mut self,
        word: &str,
        stage: &mut Stage,
        upstream: &mut Vec<Stage>,
    ) -> bool {
        if stage.words.last().is_some_and(|last| last == "-c")
            && let Some(inner) = word.strip_prefix("\"$(")
            && let Some(inner) = inner.strip_suffix(")\"")
            && let Some(program) = self.parse_nested_script(inner)
            && let [list] = program.complete_commands.as_slice()
            && self.add_download(list, upstream)
        {
            stage.words.pop();
            stage.words.push("-s".to_owned());
            return true;
        }
        false
    }

    /// Returns false unless `list` is one pipeline that starts with curl or wget.
    fn add_download(&mut self, list: &ast::CompoundList, upstream: &mut Vec<Stage>) -> bool {
        let [ast::CompoundListItem(chain, _)] = list.0.as_slice() else {
            return false;
        };
        let text = chain.first.to_string();
        let executable = get_base_name(text.split(' ').next().unwrap_or_default());
        if !matches!(executable, "curl" | "wget") {
            return false;
        }
        for command in &chain.first.seq {
            if let ast::Command::Simple(simple) = command {
                let stage = self.expand_command(simple, upstream);
                upstream.push(stage);
            }
        }
        true
    }

    fn expand_assignment(&mut self, assignment: &ast::Assignment, word: &ast::Word) -> Declaration {
        let name = match &assignment.name {
            AssignmentName::VariableName(name) => name.clone(),
            AssignmentName::ArrayElementName(name, _) => {
                return Declaration {
                    name: name.clone(),
                    value: Value::Array(WordList::unknown()),
                };
            }
        };
        let previous = match self.state.variables.get(&name) {
            Some(variable) if assignment.append => variable.value.clone(),
            None if assignment.append && self.state.has_unknown_source => Value::unknown(),
            _ => Value::Unset,
        };
        let value = match &assignment.value {
            AssignmentValue::Scalar(_) => {
                let (_, written) = word.value.split_once('=').unwrap_or_default();
                let text = self.expand_to_string(written);
                match previous {
                    Value::Scalar(prefix) => {
                        self.work += prefix.len();
                        Value::Scalar(prefix + &text)
                    }
                    _ => Value::Scalar(text),
                }
            }
            AssignmentValue::Array(elements) => {
                let mut list = previous.to_list();
                self.work += list.count_bytes();
                for (_, element) in elements {
                    list.append(self.expand_word(&element.value));
                }
                if elements.iter().any(|(key, _)| key.is_some()) {
                    list = WordList::unknown();
                }
                self.unset_names.clear();
                Value::Array(list)
            }
        };
        Declaration { name, value }
    }

    /// Moves the unset names of `value` to `stage`. `key` is the variable or the flag that receives `value`.
    fn collect_unset_names(&mut self, key: &str, value: &str, stage: &mut Stage) {
        for name in mem::take(&mut self.unset_names) {
            let is_secret = may_be_secret_fragment(&name, key, value);
            let shown = if is_secret {
                REDACTED_NAME.to_owned()
            } else {
                name
            };
            stage.unset_names.insert(shown);
        }
    }

    pub(super) fn expand_redirections(&mut self, list: Option<&ast::RedirectList>) -> Stage {
        let mut stage = Stage::default();
        for redirection in list.iter().flat_map(|list| &list.0) {
            self.add_redirection(redirection, &mut stage);
        }
        stage
    }

    fn add_redirection(&mut self, redirection: &IoRedirect, stage: &mut Stage) {
        use IoFileRedirectKind::{Append, Clobber, DuplicateOutput, Read, Write};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename};
        match redirection {
            IoRedirect::File(None | Some(1), Write | Clobber, Filename(file))
            | IoRedirect::OutputAndError(file, false) => self.set_output(file, false, stage),
            IoRedirect::File(None | Some(1), Append, Filename(file))
            | IoRedirect::OutputAndError(file, true) => self.set_output(file, true, stage),
            IoRedirect::File(None | Some(1), DuplicateOutput, Fd(1)) => {}
            IoRedirect::File(None | Some(1), DuplicateOutput, Duplicate(target))
                if target.value == "1" => {}
            IoRedirect::File(None | Some(1), DuplicateOutput | Write | Append, _) => {
                stage.output = Some(("/dev/null".to_owned(), false));
            }
            IoRedirect::File(None | Some(0), Read, target) => {
                let mut text = None;
                if let Filename(file) = target {
                    let path = self.expand_to_string(&file.value);
                    text = self.read_file(&path);
                }
                stage.input = Some(text.unwrap_or_else(build_unknown_output));
            }
            IoRedirect::HereDocument(None | Some(0), document) => {
                stage.input = Some(if document.requires_expansion {
                    self.expand_here_document(&document.doc.value)
                } else {
                    document.doc.value.clone()
                });
            }
            IoRedirect::HereString(None | Some(0), word) => {
                stage.input = Some(self.expand_to_string(&word.value) + "\n");
            }
            _ => {}
        }
        // A here-document can hold a secret anywhere.
        self.collect_unset_names("secret", "", stage);
    }

    fn set_output(&mut self, file: &ast::Word, append: bool, stage: &mut Stage) {
        let path = self.expand_to_string(&file.value);
        self.collect_unset_names("", &path, stage);
        if path != "/dev/stdout" {
            stage.output = Some((self.state.resolve_path(&path), append));
        }
    }
}

/// An unquoted `$` in a password makes a variable name of the characters that follow it.
fn may_be_secret_fragment(name: &str, key: &str, value: &str) -> bool {
    const SECRET_MARKERS: [&str; 9] = [
        "token",
        "pass",
        "pwd",
        "secret",
        "key",
        "auth",
        "credential",
        "--user",
        "/v3/import/",
    ];
    let (before, after) = value.split_once(UNKNOWN).unwrap_or_default();
    let context = format!("{key} {value}").to_lowercase();
    let is_secret_value = after.contains('@')
        || before.starts_with("K10")
        || context
            .split([' ', '='])
            .any(|word| matches!(word, "-t" | "-u"))
        || SECRET_MARKERS.iter().any(|marker| context.contains(marker));
    // `--token "$TOKEN"` names a variable on purpose.
    let is_whole_value = after.is_empty()
        && before
            .split_once('=')
            .map_or(before.is_empty(), |(_, prefix)| prefix.is_empty());
    let is_conventional_name = !name.contains(|character: char| character.is_ascii_lowercase())
        && name.chars().filter(char::is_ascii_digit).count() <= 1;
    is_secret_value && !(value.contains(UNKNOWN) && is_whole_value && is_conventional_name)
}
