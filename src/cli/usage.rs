//! Turns clap's error into one sentence that quotes no secret.

use clap::error::{ContextKind, ErrorKind};
use itertools::Itertools;

pub fn format_error(error: &clap::Error) -> String {
    let find_context = |kinds: &[ContextKind]| {
        kinds
            .iter()
            .find_map(|kind| error.get(*kind))
            .map(ToString::to_string)
    };
    let is_unexpected_argument = matches!(
        error.kind(),
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument | ErrorKind::ArgumentConflict
    );
    let argument = find_context(&[ContextKind::InvalidSubcommand, ContextKind::InvalidArg]);
    // A positional argument may be a token, so it is not repeated.
    let problem = if is_unexpected_argument
        && argument.is_some_and(|argument| !argument.starts_with('-'))
    {
        "an argument belongs to no option or subcommand (put a pasted command in quotes, after --command; \
         put the command of `prejoin exec` after --)"
            .to_owned()
    } else {
        let message = error.to_string();
        let first_paragraph = message.split("\n\n").next().unwrap_or_default();
        first_paragraph
            .trim_prefix("error: ")
            .split_whitespace()
            .join(" ")
    };
    match find_context(&[
        ContextKind::SuggestedSubcommand,
        ContextKind::SuggestedArg,
        ContextKind::SuggestedValue,
    ]) {
        Some(suggestion) if !suggestion.is_empty() => {
            format!("{problem}; did you mean {suggestion}?")
        }
        _ => format!("{problem}; see prejoin --help"),
    }
}
