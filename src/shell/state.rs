//! What the shell holds at one point of a script, and how two such states merge.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use super::{Branch, Dialect, UNKNOWN, is_unknown};
use crate::model::linux::env_file::Env;

/// The default state is unreachable.
#[derive(Clone, Default)]
pub struct State {
    pub branch: Branch,
    pub dialect: Dialect,
    /// The variables that the script has expanded.
    pub expanded_names: BTreeSet<String>,
    /// After `source` or `eval` of unknown text, any variable may have a value.
    pub has_unknown_source: bool,
    pub(super) is_reachable: bool,
    pub(super) status: Status,
    pub(super) variables: BTreeMap<String, Variable>,
    /// For each active function call, the variables that its `local`s hide.
    pub(super) frames: Vec<BTreeMap<String, Option<Variable>>>,
    /// `None` for a function whose definition depends on a branch.
    pub(super) functions: BTreeMap<String, Option<Rc<FunctionBody>>>,
    pub(super) arguments: WordList,
    /// Empty until the script changes it.
    pub(super) working_directory: String,
    /// `set -a`.
    pub(super) export_all: Export,
    /// `set -e`.
    pub(super) exits_on_error: bool,
    /// `set -o pipefail`.
    pub(super) may_use_pipefail: bool,
}

/// The exit status of the last command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Status {
    Success,
    Failure,
    /// An action such as `mkdir`. `&&` continues after it; `if` and `||` follow both branches.
    ExpectedSuccess,
    #[default]
    Unknown,
}

impl From<Option<bool>> for Status {
    fn from(result: Option<bool>) -> Self {
        match result {
            Some(true) => Self::Success,
            Some(false) => Self::Failure,
            None => Self::Unknown,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Variable {
    pub value: Value,
    pub export: Export,
    /// It still has its value from prejoin's own environment.
    pub is_inherited: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    #[default]
    Unset,
    Scalar(String),
    Array(WordList),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Export {
    #[default]
    No,
    Unknown,
    Yes,
}

impl Export {
    fn merge(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }
}

/// The positional parameters, an array, or the result of expanding words.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct WordList {
    pub words: Vec<String>,
    /// The index of the first item that may stand for any number of words.
    pub inexact_from: Option<usize>,
}

impl WordList {
    pub fn unknown() -> Self {
        Self {
            words: vec![UNKNOWN.to_string()],
            inexact_from: Some(0),
        }
    }

    pub fn append(&mut self, other: Self) {
        let shifted = other.inexact_from.map(|index| index + self.words.len());
        self.inexact_from = self.inexact_from.or(shifted);
        self.words.extend(other.words);
    }

    pub fn skip_words(&self, count: usize) -> Self {
        if self.inexact_from.is_some_and(|index| index < count) {
            return Self::unknown();
        }
        Self {
            words: self.words.iter().skip(count).cloned().collect(),
            inexact_from: self.inexact_from.map(|index| index - count),
        }
    }

    pub fn get_value(&self, index: usize) -> Value {
        if self.inexact_from.is_some_and(|first| first <= index) {
            return Value::unknown();
        }
        let word = self.words.get(index);
        word.map_or(Value::Unset, |word| Value::Scalar(word.clone()))
    }

    pub fn count_bytes(&self) -> usize {
        let sizes = self
            .words
            .iter()
            .map(|word| word.len() + size_of::<String>());
        sizes.sum()
    }

    fn merge(&mut self, other: &Self) {
        if self == other {
            return;
        }
        let pairs = self.words.iter().zip(&other.words);
        let common_count = pairs.take_while(|(left, right)| left == right).count();
        self.words.truncate(common_count);
        self.words.push(UNKNOWN.to_string());
        let indices = [self.inexact_from, other.inexact_from, Some(common_count)];
        self.inexact_from = indices.into_iter().flatten().min();
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self::Scalar(UNKNOWN.to_string())
    }

    pub fn to_list(&self) -> WordList {
        match self {
            Self::Unset => WordList::default(),
            Self::Scalar(text) if is_unknown(text) => WordList::unknown(),
            Self::Scalar(text) => WordList {
                words: vec![text.clone()],
                inexact_from: None,
            },
            Self::Array(list) => list.clone(),
        }
    }
}

fn merge_variables(left: Option<&Variable>, right: Option<&Variable>) -> Variable {
    let value = match (
        left.map(|left| &left.value),
        right.map(|right| &right.value),
    ) {
        (Some(left), Some(right)) if left == right => left.clone(),
        (Some(Value::Array(left)), Some(Value::Array(right))) => {
            let mut list = left.clone();
            list.merge(right);
            Value::Array(list)
        }
        _ => Value::unknown(),
    };
    let get_export = |variable: Option<&Variable>| variable.map_or(Export::No, |it| it.export);
    Variable {
        value,
        export: get_export(left).merge(get_export(right)),
        is_inherited: left == right && left.is_some_and(|variable| variable.is_inherited),
    }
}

impl State {
    pub(super) fn new(environment: &Env, dialect: Dialect) -> Self {
        // A shell sets these itself.
        let inherited = environment
            .iter()
            .filter(|(name, _)| !matches!(name.as_str(), "IFS" | "OLDPWD" | "_"));
        let variables = inherited.map(|(name, value)| {
            let variable = Variable {
                value: Value::Scalar(value.clone()),
                export: Export::Yes,
                is_inherited: true,
            };
            (name.clone(), variable)
        });
        Self {
            is_reachable: true,
            dialect,
            variables: variables.collect(),
            arguments: WordList::unknown(),
            ..Self::default()
        }
    }

    /// Every scalar variable, exported or not.
    pub fn list_values(&self) -> Env {
        let scalars = self
            .variables
            .keys()
            .filter_map(|name| Some((name.clone(), self.get_scalar(name)?.to_owned())));
        scalars.collect()
    }

    /// What a child process inherits.
    pub fn build_environment(&self) -> Env {
        let mut environment = self.list_values();
        environment.retain(|name, value| {
            let export = self.variables[name].export;
            if export == Export::Unknown {
                *value = UNKNOWN.to_string();
            }
            export != Export::No
        });
        environment
    }

    /// Resolves `.`, `..` and the working directory. Before any `cd`, a relative path stays relative.
    pub fn resolve_path(&self, path: &str) -> String {
        let joined = if path.starts_with(['/', UNKNOWN]) || self.working_directory.is_empty() {
            path.to_owned()
        } else {
            format!("{}/{path}", self.working_directory)
        };
        let mut components: Vec<&str> = Vec::new();
        for component in joined.split('/').filter(|part| !matches!(*part, "" | ".")) {
            let has_parent = components
                .last()
                .is_some_and(|last| *last != ".." && !is_unknown(last));
            if component == ".." && has_parent {
                components.pop();
            } else {
                components.push(component);
            }
        }
        let root = if joined.starts_with('/') { "/" } else { "" };
        format!("{root}{}", components.join("/"))
    }

    pub(super) fn get_scalar(&self, name: &str) -> Option<&str> {
        match &self.variables.get(name)?.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn assign_value(&mut self, name: &str, value: Value) {
        let variable = self.variables.entry(name.to_owned()).or_default();
        // A scalar assignment to an array sets only its first element.
        variable.value = match (&variable.value, value) {
            (Value::Array(_), Value::Scalar(_)) => Value::Array(WordList::unknown()),
            (_, value) => value,
        };
        variable.export = variable.export.max(self.export_all);
        variable.is_inherited = false;
    }

    pub(super) fn export_variable(&mut self, name: &str) {
        let variable = self.variables.entry(name.to_owned()).or_default();
        variable.export = Export::Yes;
    }

    /// Returns false outside a function, and for a variable that is already local.
    pub(super) fn declare_local(&mut self, name: &str) -> bool {
        match self.frames.last_mut() {
            Some(frame) if !frame.contains_key(name) => {
                frame.insert(name.to_owned(), self.variables.get(name).cloned());
                true
            }
            _ => false,
        }
    }

    pub(super) fn pop_frame(&mut self) {
        for (name, hidden) in self.frames.pop().unwrap_or_default() {
            match hidden {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(&name),
            };
        }
    }

    /// Unknown code ran in this shell, and may have changed whatever the script has assigned.
    pub(super) fn invalidate_variables(&mut self) {
        self.has_unknown_source = true;
        for variable in self.variables.values_mut() {
            if !variable.is_inherited {
                variable.value = Value::unknown();
            }
        }
    }

    /// The work that one copy of the state counts as.
    pub(super) fn estimate_copy_work(&self) -> usize {
        let hidden = self.frames.iter().flat_map(BTreeMap::values).flatten();
        let variable_bytes = self.variables.values().chain(hidden).map(|variable| {
            size_of::<Variable>()
                + match &variable.value {
                    Value::Unset => 0,
                    Value::Scalar(text) => text.len(),
                    Value::Array(list) => list.count_bytes(),
                }
        });
        let names = self.variables.keys().chain(self.functions.keys());
        let name_bytes = names.chain(&self.expanded_names).map(String::len);
        let byte_count = variable_bytes.chain(name_bytes).sum::<usize>()
            + self.arguments.count_bytes()
            + self.working_directory.len();
        byte_count / 16 + self.branch.get_depth()
    }

    /// Keeps what both reachable states agree on, and makes the rest unknown.
    pub(super) fn merge(&mut self, other: Self) {
        let names = self.variables.keys().chain(other.variables.keys());
        for name in names.cloned().collect::<BTreeSet<_>>() {
            let merged = merge_variables(self.variables.get(&name), other.variables.get(&name));
            self.variables.insert(name, merged);
        }
        for (frame, other_frame) in self.frames.iter_mut().zip(&other.frames) {
            let names = frame.keys().chain(other_frame.keys());
            for name in names.cloned().collect::<BTreeSet<_>>() {
                if frame.get(&name) != other_frame.get(&name) {
                    let hidden = frame.get(&name).and_then(Option::as_ref);
                    let merged = merge_variables(hidden, None);
                    frame.insert(name, Some(merged));
                }
            }
        }
        for (name, other_body) in other.functions {
            let body = self.functions.entry(name).or_insert(other_body.clone());
            if body.as_ref().map(Rc::as_ptr) != other_body.as_ref().map(Rc::as_ptr) {
                *body = None;
            }
        }
        if self.working_directory != other.working_directory {
            self.working_directory = UNKNOWN.to_string();
        }
        if self.status != other.status {
            self.status = Status::Unknown;
        }
        self.arguments.merge(&other.arguments);
        self.branch.keep_common_prefix(&other.branch);
        self.expanded_names.extend(other.expanded_names);
        self.export_all = self.export_all.merge(other.export_all);
        self.has_unknown_source |= other.has_unknown_source;
        self.exits_on_error &= other.exits_on_error;
        self.may_use_pipefail |= other.may_use_pipefail;
    }

    pub(super) fn has_same_values(&self, other: &Self) -> bool {
        self.variables == other.variables
            && self.arguments == other.arguments
            && self.working_directory == other.working_directory
    }
}
