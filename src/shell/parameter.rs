//! Parameter expansion: `$name`, `$1`, `"$@"`, `${name:-default}`, `${name%suffix}` and their relatives.

use brush_parser::word::{Parameter, ParameterExpr, ParameterTestType, SpecialParameter};

use super::condition::is_empty;
use super::pattern::Pattern;
use super::state::{Status, Value, WordList};
use super::words::{Fields, Quoting};
use super::{Shell, is_unknown, parse};

/// Removing a prefix or a suffix takes quadratic time.
const MAX_TRIMMED_BYTES: usize = 512;

#[derive(Clone, Copy)]
enum Trim {
    ShortestPrefix,
    LongestPrefix,
    ShortestSuffix,
    LongestSuffix,
}

impl Shell<'_> {
    pub(super) fn push_parameter(
        &mut self,
        expression: &ParameterExpr,
        quoting: Quoting,
        fields: &mut Fields,
    ) {
        match self.evaluate_parameter(expression, quoting) {
            Some(Expansion::Value(Value::Unset)) => self.push_text("", quoting, fields),
            Some(Expansion::Value(Value::Scalar(text))) => self.push_text(&text, quoting, fields),
            Some(Expansion::Value(Value::Array(list))) => self.push_list(&list, quoting, fields),
            Some(Expansion::Word(word)) => {
                self.push_text("", quoting, fields);
                self.push_pieces(parse::parse_word(word), quoting, fields);
            }
            None => self.push_unknown(quoting, fields),
        }
    }

    #[rustfmt::skip] // One arm for each operator reads better than one line for each field.
    fn evaluate_parameter<'e>(&mut self, expression: &'e ParameterExpr, quoting: Quoting) -> Option<Expansion<'e>> {
        use ParameterExpr as Expr;
        let value = match expression {
            Expr::Parameter { parameter, indirect: false }
            | Expr::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. } => self.require_value(parameter)?,
            Expr::UseDefaultValues { parameter, indirect: false, test_type, default_value } => {
                if !self.has_value(parameter, test_type)? {
                    return Expansion::from_operand(default_value, quoting);
                }
                self.get_value(parameter)?
            }
            Expr::UseAlternativeValue { parameter, indirect: false, test_type, alternative_value } => {
                if self.has_value(parameter, test_type)? {
                    return Expansion::from_operand(alternative_value, quoting);
                }
                Value::Unset
            }
            Expr::AssignDefaultValues { parameter, indirect: false, test_type, default_value } => {
                self.assign_default(parameter, test_type, default_value, quoting)?
            }
            Expr::ParameterLength { parameter, indirect: false } => match self.get_value(parameter)? {
                Value::Array(list) => count_words(&list),
                Value::Scalar(text) if text.is_ascii() => Value::Scalar(text.len().to_string()),
                _ => return None,
            },
            Expr::RemoveSmallestPrefixPattern { parameter, indirect: false, pattern } => {
                self.trim_value(parameter, pattern, Trim::ShortestPrefix)?
            }
            Expr::RemoveLargestPrefixPattern { parameter, indirect: false, pattern } => {
                self.trim_value(parameter, pattern, Trim::LongestPrefix)?
            }
            Expr::RemoveSmallestSuffixPattern { parameter, indirect: false, pattern } => {
                self.trim_value(parameter, pattern, Trim::ShortestSuffix)?
            }
            Expr::RemoveLargestSuffixPattern { parameter, indirect: false, pattern } => {
                self.trim_value(parameter, pattern, Trim::LongestSuffix)?
            }
            _ => return None,
        };
        Some(Expansion::Value(value))
    }

    /// `None` for a variable that neither the script nor the environment mentions.
    fn get_value(&mut self, parameter: &Parameter) -> Option<Value> {
        match parameter {
            Parameter::Named(name) => match self.get_variable(name)? {
                Value::Array(list) => Some(list.get_value(0)),
                value => Some(value),
            },
            Parameter::NamedWithIndex { name, index } => {
                let list = self.get_variable(name)?.to_list();
                Some(
                    index
                        .parse()
                        .map_or(Value::unknown(), |it| list.get_value(it)),
                )
            }
            Parameter::NamedWithAllIndices { name, concatenate } => {
                let value = self.get_variable(name).unwrap_or_else(Value::unknown);
                Some(self.select_all(value.to_list(), *concatenate))
            }
            Parameter::Positional(number @ 1..) => {
                Some(self.state.arguments.get_value(*number as usize - 1))
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                Some(self.select_all(self.state.arguments.clone(), *concatenate))
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount) => {
                Some(count_words(&self.state.arguments))
            }
            Parameter::Special(SpecialParameter::LastExitStatus)
                if self.state.status == Status::Success =>
            {
                Some(Value::Scalar("0".to_owned()))
            }
            _ => Some(Value::unknown()),
        }
    }

    fn get_variable(&mut self, name: &str) -> Option<Value> {
        self.state.expanded_names.insert(name.to_owned());
        match self.state.variables.get(name) {
            Some(variable) => Some(variable.value.clone()),
            None if self.state.has_unknown_source || is_set_by_shell(name) => {
                Some(Value::unknown())
            }
            None => None,
        }
    }

    fn select_all(&self, list: WordList, concatenate: bool) -> Value {
        if !concatenate {
            Value::Array(list)
        } else if self.state.get_scalar("IFS").is_some() {
            Value::unknown()
        } else {
            Value::Scalar(list.words.join(" "))
        }
    }

    /// The user's own shell may hold a variable without exporting it, so a missing one is unknown and not empty.
    fn require_value(&mut self, parameter: &Parameter) -> Option<Value> {
        let value = self.get_value(parameter);
        if let (None, Parameter::Named(name)) = (&value, parameter) {
            self.unset_names.insert(name.clone());
        }
        value
    }

    fn has_value(&mut self, parameter: &Parameter, test: &ParameterTestType) -> Option<bool> {
        let text = match self.get_value(parameter) {
            None | Some(Value::Unset) => return Some(false),
            Some(Value::Array(list)) if list.words.is_empty() => return Some(false),
            Some(Value::Array(list)) => list.words.join(" "),
            Some(Value::Scalar(text)) => text,
        };
        Some(!is_empty(&text)? || matches!(test, ParameterTestType::Unset))
    }

    fn assign_default(
        &mut self,
        parameter: &Parameter,
        test: &ParameterTestType,
        default: &Option<String>,
        quoting: Quoting,
    ) -> Option<Value> {
        if let Parameter::Named(name) = parameter
            && !self.has_value(parameter, test)?
        {
            let value = match Expansion::from_operand(default, quoting) {
                Some(Expansion::Word(word)) => Value::Scalar(self.expand_to_string(word)),
                _ => Value::unknown(),
            };
            self.state.assign_value(name, value);
        }
        self.get_value(parameter)
    }

    fn trim_value(
        &mut self,
        parameter: &Parameter,
        glob: &Option<String>,
        trim: Trim,
    ) -> Option<Value> {
        let Value::Scalar(text) = self.require_value(parameter)? else {
            return None;
        };
        if is_unknown(&text) || text.len() > MAX_TRIMMED_BYTES {
            return None;
        }
        let pattern = Pattern::compile(&self.expand_to_pattern(glob.as_deref()?))?;
        let splits = (0..=text.len()).filter_map(|index| text.split_at_checked(index));
        let mut remainders = splits.filter_map(|(head, tail)| match trim {
            Trim::ShortestPrefix | Trim::LongestPrefix => pattern.is_match(head).then_some(tail),
            Trim::ShortestSuffix | Trim::LongestSuffix => pattern.is_match(tail).then_some(head),
        });
        let remainder = match trim {
            Trim::ShortestPrefix | Trim::LongestSuffix => remainders.next(),
            Trim::LongestPrefix | Trim::ShortestSuffix => remainders.next_back(),
        };
        Some(Value::Scalar(remainder.unwrap_or(&text).to_owned()))
    }
}

enum Expansion<'a> {
    Value(Value),
    /// The operand of `:-` or `:+`, not yet expanded.
    Word(&'a str),
}

impl<'a> Expansion<'a> {
    fn from_operand(operand: &'a Option<String>, quoting: Quoting) -> Option<Self> {
        let word = operand.as_deref().unwrap_or_default();
        // Inside double quotes, these characters have other meanings than in a word.
        if quoting == Quoting::Quoted && word.contains(['\'', '\\', '~']) {
            return None;
        }
        Some(Self::Word(word))
    }
}

fn count_words(list: &WordList) -> Value {
    match list.inexact_from {
        Some(_) => Value::unknown(),
        None => Value::Scalar(list.words.len().to_string()),
    }
}

fn is_set_by_shell(name: &str) -> bool {
    name.starts_with("BASH")
        || matches!(
            name,
            "HOSTNAME" | "UID" | "EUID" | "PWD" | "OLDPWD" | "RANDOM" | "SECONDS" | "OSTYPE"
        )
}
