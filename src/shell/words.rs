//! Expands one written word into the words that an executable receives.

use brush_parser::ast;
use brush_parser::word::{TildeExpr, WordPiece, WordPieceWithSource};

use super::pattern::escape_pattern;
use super::print::interpret_escapes;
use super::state::{Status, WordList};
use super::{Dialect, MIN_WORK, Shell, UNKNOWN, is_unknown, parse};

const DEFAULT_SEPARATORS: &str = " \t\n";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// Unquoted text as it is written.
    Literal,
    /// The unquoted result of an expansion, which is split into words.
    Expanded,
    Quoted,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Words,
    String,
    Pattern,
}

/// The words that one written word becomes.
pub(super) struct Fields {
    target: Target,
    list: WordList,
    current: Option<String>,
}

impl Fields {
    fn push_text(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    fn end_word(&mut self) {
        self.list.words.extend(self.current.take());
    }

    fn mark_inexact(&mut self) {
        self.list.inexact_from.get_or_insert(self.list.words.len());
    }
}

impl Shell<'_> {
    pub(super) fn expand_word(&mut self, word: &str) -> WordList {
        self.expand_pieces(parse::parse_word(word), Target::Words, Quoting::Literal)
    }

    pub(super) fn expand_words(&mut self, words: &[ast::Word]) -> WordList {
        let mut list = WordList::default();
        for word in words {
            list.append(self.expand_word(&word.value));
        }
        list
    }

    pub(super) fn expand_to_string(&mut self, word: &str) -> String {
        let list = self.expand_pieces(parse::parse_word(word), Target::String, Quoting::Literal);
        list.words.concat()
    }

    pub(super) fn expand_to_pattern(&mut self, word: &str) -> String {
        let list = self.expand_pieces(parse::parse_word(word), Target::Pattern, Quoting::Literal);
        list.words.concat()
    }

    pub(super) fn expand_here_document(&mut self, text: &str) -> String {
        let pieces = parse::parse_here_document(text);
        let list = self.expand_pieces(pieces, Target::String, Quoting::Quoted);
        list.words.concat()
    }

    fn expand_pieces(
        &mut self,
        pieces: Option<Vec<WordPieceWithSource>>,
        target: Target,
        quoting: Quoting,
    ) -> WordList {
        let mut fields = Fields {
            target,
            list: WordList::default(),
            current: None,
        };
        self.push_pieces(pieces, quoting, &mut fields);
        fields.end_word();
        fields.list
    }

    pub(super) fn push_pieces(
        &mut self,
        pieces: Option<Vec<WordPieceWithSource>>,
        quoting: Quoting,
        fields: &mut Fields,
    ) {
        let result_quoting = match quoting {
            Quoting::Quoted => Quoting::Quoted,
            Quoting::Literal | Quoting::Expanded => Quoting::Expanded,
        };
        let Some(pieces) = pieces else {
            return self.push_unknown(result_quoting, fields);
        };
        for WordPieceWithSource { piece, .. } in pieces {
            if !self.can_continue() {
                return self.push_unknown(result_quoting, fields);
            }
            match piece {
                // In a here-document, the parser leaves line continuations in the text.
                WordPiece::Text(text) => self.push_text(&text.replace("\\\n", ""), quoting, fields),
                WordPiece::SingleQuotedText(text) => self.push_text(&text, Quoting::Quoted, fields),
                WordPiece::EscapeSequence(text) => {
                    let character = text.trim_prefix('\\').trim_start_matches('\n');
                    self.push_text(character, Quoting::Quoted, fields);
                }
                WordPiece::AnsiCQuotedText(text) => match interpret_escapes(&text) {
                    Some(text) if self.state.dialect != Dialect::Sh => {
                        self.push_text(&text, Quoting::Quoted, fields);
                    }
                    _ => self.push_unknown(Quoting::Quoted, fields),
                },
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    if inner.is_empty() {
                        fields.push_text("");
                    }
                    self.push_pieces(Some(inner), Quoting::Quoted, fields);
                }
                WordPiece::TildeExpansion(expression) => match self.state.get_scalar("HOME") {
                    Some(home) if matches!(expression, TildeExpr::Home) => fields.push_text(home),
                    _ => self.push_unknown(Quoting::Quoted, fields),
                },
                WordPiece::ParameterExpansion(expression) => {
                    self.push_parameter(&expression, result_quoting, fields);
                }
                // Backslashes between backquotes have rules of their own.
                WordPiece::BackquotedCommandSubstitution(script) if script.contains('\\') => {
                    self.state.status = Status::Unknown;
                    self.push_unknown(result_quoting, fields);
                }
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    let output = self.substitute_command(&script);
                    self.push_text(output.trim_end_matches('\n'), result_quoting, fields);
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.invalidate_arithmetic(&expression.value);
                    self.push_unknown(Quoting::Quoted, fields);
                }
            }
        }
    }

    fn substitute_command(&mut self, script: &str) -> String {
        let script = match script.trim_start().strip_prefix('<') {
            // `$(<file)` is bash's short form of `$(cat <file)`.
            Some(rest) if self.state.dialect != Dialect::Sh => format!("cat <{rest}"),
            Some(_) => UNKNOWN.to_string(),
            None => script.to_owned(),
        };
        let Some(program) = self.parse_nested_script(&script) else {
            self.state.status = Status::Unknown;
            return UNKNOWN.to_string();
        };
        self.capture_output(|shell| {
            // bash does not pass `set -e` on to a command substitution.
            shell.state.exits_on_error = false;
            shell.run_program(&program);
        })
    }

    pub(super) fn push_unknown(&mut self, quoting: Quoting, fields: &mut Fields) {
        self.push_text(&UNKNOWN.to_string(), quoting, fields);
    }

    /// Adds `$@` or `${array[@]}`.
    pub(super) fn push_list(&mut self, list: &WordList, quoting: Quoting, fields: &mut Fields) {
        self.work += list.words.len() * MIN_WORK;
        for (index, word) in list.words.iter().enumerate() {
            if index > 0 && fields.target == Target::Words {
                fields.end_word();
            } else if index > 0 {
                fields.push_text(" ");
            }
            if list.inexact_from == Some(index) {
                fields.mark_inexact();
            }
            self.push_text(word, quoting, fields);
        }
    }

    pub(super) fn push_text(&mut self, text: &str, quoting: Quoting, fields: &mut Fields) {
        self.work += text.len();
        match (fields.target, quoting) {
            (Target::Pattern, Quoting::Quoted) => fields.push_text(&escape_pattern(text)),
            (Target::Words, Quoting::Literal) => {
                if is_unknown(text) || may_expand_to_paths(text) || has_brace_expansion(text) {
                    fields.mark_inexact();
                }
                fields.push_text(text);
            }
            (Target::Words, Quoting::Expanded) => self.push_split_text(text, fields),
            _ => fields.push_text(text),
        }
    }

    fn push_split_text(&mut self, text: &str, fields: &mut Fields) {
        let separators = self.state.get_scalar("IFS").unwrap_or(DEFAULT_SEPARATORS);
        let is_separator = |character: char| separators.contains(character);
        self.work += text.matches(is_separator).count() * MIN_WORK;
        let has_custom_separator = is_unknown(separators)
            || text.contains(|it| is_separator(it) && !DEFAULT_SEPARATORS.contains(it));
        if has_custom_separator || self.is_over_budget() {
            fields.mark_inexact();
            return fields.push_text(&UNKNOWN.to_string());
        }
        for (index, part) in text.split(is_separator).enumerate() {
            if index > 0 {
                fields.end_word();
            }
            if is_unknown(part) || may_expand_to_paths(part) {
                fields.mark_inexact();
            }
            if !part.is_empty() {
                fields.push_text(part);
            }
        }
    }
}

fn may_expand_to_paths(text: &str) -> bool {
    text.contains(['*', '?']) || (text.contains('[') && text.contains(']'))
}

fn has_brace_expansion(text: &str) -> bool {
    text.contains('{') && (text.contains(',') || text.contains("..") || !text.contains('}'))
}
