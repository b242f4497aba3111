//! Gives text to the shell parser, unless that would exhaust the stack, the memory or the time.

use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{
    ParseError, Parser, ParserOptions, Token, TokenizerError, ast, parse_tokens,
    uncached_tokenize_str,
};

use super::Error;
use crate::util::brackets;

/// The parser backtracks, so its time can double with each level.
const MAX_NESTING_DEPTH: usize = 12;
/// Blocks, brackets and expansions. The parser recurses for each one that is open.
const MAX_OPEN_CONSTRUCTS: usize = 4096;
/// Enough for that recursion.
pub const STACK_BYTES: usize = 48 << 20;
/// Words and operators. The syntax tree takes up to a kilobyte for each.
const MAX_TOKENS: usize = 100_000;
/// Spaces, quotes and operators. The tokenizer takes half as much for each.
const MAX_DELIMITERS: usize = 250_000;
const BLOCK_KEYWORDS: [&str; 12] = [
    "(", "{", "if", "while", "until", "for", "case", "!", "coproc", "function", "time", "[[",
];

pub(super) fn parse_program(script: &str) -> Result<ast::Program, Error> {
    parse_within_limits(script)?.map_err(|error| Error::Syntax(describe_error(&error)))
}

/// The outer error is [`Error::TooComplex`], and the inner one is the parser's.
pub(super) fn parse_within_limits(script: &str) -> Result<Result<ast::Program, ParseError>, Error> {
    let is_delimiter = |byte: &u8| b" \t\n;&|<>()$'\"`\\".contains(byte);
    if script.bytes().filter(is_delimiter).count() > MAX_DELIMITERS
        || brackets::count_unclosed_expansions(&script.replace("\\\n", "")) > MAX_OPEN_CONSTRUCTS
    {
        return Err(Error::TooComplex);
    }
    let options = ParserOptions::default();
    let result = match uncached_tokenize_str(script, &options.tokenizer_options()) {
        Ok(tokens) if is_too_complex(&tokens) => return Err(Error::TooComplex),
        Ok(tokens) => {
            let tokens = separate_parentheses(quote_huge_descriptors(tokens));
            parse_tokens(&tokens, &options)
        }
        // Only the parser gives the position of the error.
        Err(_) => Parser::new(script.as_bytes(), &options).parse_program(),
    };
    Ok(result)
}

/// Quotes no text of the script, which may be part of a secret.
fn describe_error(error: &ParseError) -> String {
    match error {
        ParseError::Tokenizing {
            inner: TokenizerError::MissingHereTag(_) | TokenizerError::UnterminatedHereDocuments(..),
            ..
        } => "a here-document (<<) has no terminating line".to_owned(),
        _ => error.to_string(),
    }
}

/// Measured on tokens, so that comments and strings do not count.
fn is_too_complex(tokens: &[Token]) -> bool {
    let texts = || tokens.iter().map(Token::to_str);
    let group_brackets = texts().filter(|text| matches!(*text, "(" | ")" | "{" | "}"));
    let block_count = texts().filter(|text| BLOCK_KEYWORDS.contains(text)).count();
    // The parser recurses into the index of `name[index]=value`.
    let has_deep_index = texts().any(|text| {
        let rest = text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
        rest.starts_with('[') && brackets::count_unclosed(rest) > MAX_OPEN_CONSTRUCTS
    });
    tokens.len() > MAX_TOKENS
        || block_count > MAX_OPEN_CONSTRUCTS
        || has_deep_index
        || brackets::measure_depth(group_brackets.flat_map(str::chars)) > MAX_NESTING_DEPTH
}

/// Before `<` or `>`, a number too large for a descriptor is a plain word to bash, and makes the parser panic.
fn quote_huge_descriptors(mut tokens: Vec<Token>) -> Vec<Token> {
    for index in 1..tokens.len() {
        if let [Token::Word(word, _), Token::Operator(operator, _)] = &mut tokens[index - 1..=index]
            && operator.starts_with(['<', '>'])
            && word.bytes().all(|byte| byte.is_ascii_digit())
            && word.parse::<ast::IoFd>().is_err()
        {
            word.push_str("''");
        }
    }
    tokens
}

/// The parser takes `esac )` for a pattern, and `( (` for the start of arithmetic. A line break prevents both.
fn separate_parentheses(tokens: Vec<Token>) -> Vec<Token> {
    let mut separated: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        let needs_line_break = match (separated.as_slice(), token.to_str()) {
            ([.., Token::Operator(..), Token::Word(word, _)], ")") => word == "esac",
            ([.., Token::Operator(operator, span)], "(") => {
                operator == "(" && span.end.index < token.location().start.index
            }
            _ => false,
        };
        if needs_line_break {
            separated.push(Token::Operator("\n".to_owned(), token.location().clone()));
        }
        separated.push(token);
    }
    separated
}

/// `None` makes the word unknown.
pub(super) fn parse_word(text: &str) -> Option<Vec<WordPieceWithSource>> {
    if has_deep_expansion(text) || overflows_after_tilde(text) {
        return None;
    }
    word::parse(text, &ParserOptions::default()).ok()
}

pub(super) fn parse_here_document(text: &str) -> Option<Vec<WordPieceWithSource>> {
    if has_deep_expansion(text) {
        return None;
    }
    word::parse_heredoc(text, &ParserOptions::default()).ok()
}

fn has_deep_expansion(text: &str) -> bool {
    let depth = brackets::measure_expansion_depth(text);
    depth > MAX_NESTING_DEPTH || (depth > 0 && brackets::count_unclosed(text) > MAX_OPEN_CONSTRUCTS)
}

/// The parser panics on `~N` when the number is too large.
fn overflows_after_tilde(word: &str) -> bool {
    word.split('~').skip(1).any(|rest| {
        let digits = rest.trim_start_matches(['+', '-']).bytes();
        digits.take_while(u8::is_ascii_digit).count() > usize::MAX.ilog10() as usize
    })
}
