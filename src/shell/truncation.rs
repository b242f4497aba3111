//! Detects a download that ends early. A shell runs such a script without an error, or runs half of it.

use brush_parser::ParseError;
use brush_parser::ast::{self, Command, CompoundCommand};

use super::parse::parse_within_limits;

/// The commands that an installer runs before it defines its functions, which install nothing.
const SETUP_COMMANDS: [&str; 7] = ["set", "export", "eval", "unset", "readonly", "[", "test"];

/// An installer defines its functions first and calls them at its very end, so that a part of it does nothing.
pub fn is_truncated(script: &str) -> bool {
    let has_partial_line = !script.ends_with('\n');
    let program = match parse_within_limits(script) {
        Ok(Ok(program)) => program,
        Ok(Err(ParseError::ParsingAtEndOfInput)) => return true,
        Ok(Err(ParseError::Tokenizing { inner, .. })) => {
            return has_partial_line || inner.is_incomplete();
        }
        Ok(Err(ParseError::ParsingNear(_))) => return has_partial_line,
        Err(_) => return false,
    };
    let mut commands: Vec<&Command> = program
        .complete_commands
        .iter()
        .flat_map(list_commands)
        .collect();
    // A simple command on a partial line may lack its arguments, or be the start of any other line.
    let is_last_line_comment = script
        .lines()
        .next_back()
        .is_some_and(|line| line.trim_start().starts_with('#'));
    if has_partial_line && !is_last_line_comment {
        commands.pop_if(|command| matches!(command, Command::Simple(_)));
    }
    let after_definitions = commands
        .rsplit(|command| matches!(command, Command::Function(_)))
        .next()
        .unwrap_or_default();
    !after_definitions.iter().any(|command| has_effect(command))
}

fn list_commands(list: &ast::CompoundList) -> impl Iterator<Item = &Command> {
    list.0
        .iter()
        .flat_map(|ast::CompoundListItem(chain, _)| chain.iter())
        .flat_map(|(_, pipeline)| &pipeline.seq)
}

fn has_effect(command: &Command) -> bool {
    match command {
        Command::Simple(simple) => simple
            .word_or_name
            .as_ref()
            .is_some_and(|name| !SETUP_COMMANDS.contains(&name.value.as_str())),
        Command::Compound(CompoundCommand::IfClause(clause), _) => {
            let branches = clause.elses.iter().flatten().map(|branch| &branch.body);
            branches
                .chain([&clause.then])
                .flat_map(list_commands)
                .any(has_effect)
        }
        Command::Compound(..) => true,
        Command::Function(_) | Command::ExtendedTest(..) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREAMBLE: &str = "\
#!/bin/sh
set -e
if [ \"${DEBUG}\" = 1 ]; then
    set -x
fi
URL=${URL:-https://example.test}
log()
{
    for word in \"$@\"; do echo \"$(date) $word\"; done
}
install_unit() {
    case $1 in
    agent) cat >unit <<EOF
ExecStart=$URL
EOF
    esac
}
";

    #[test]
    fn every_prefix_that_installs_nothing_is_truncated() {
        for main in [
            "install_unit \"$@\"\n",
            "eval set -- $ARGS\n{\n    log start\n    install_unit\n}",
        ] {
            let script = format!("{PREAMBLE}{main}");
            for length in 0..script.len() {
                assert!(is_truncated(&script[..length]), "{}", &script[..length]);
            }
            assert!(!is_truncated(&script));
            assert!(!is_truncated(&format!("{script}\nexit 0")));
        }
    }
}
