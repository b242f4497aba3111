//! Generated scripts must give the same result here as in the real shells, wherever it is claimed to be known.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

use super::*;
use crate::shell::is_unknown;

const SCRIPTS_PER_SHELL: u64 = 250;
const VARIABLES: [&str; 3] = ["A", "B", "C"];
/// Saves its arguments and then its environment, each followed by a unit separator.
const STUB: &str = "#!/bin/sh\nprintf '%s\\037' \"$@\" \"${A-unset}\" \"${B-unset}\" \"${C-unset}\" >\"${0%/*}/result\"\n";

const WORDS: &[&str] = &[
    "a",
    "b",
    "'a b'",
    "''",
    "1",
    "a\\ b",
    "$A",
    "\"$B\"",
    "x$C",
    "\"$A-$B\"",
    "${A:-d e}",
    "\"${B:+f}\"",
    "${C:+\"$C\" g}",
    "${A%b}",
    "\"${B#*a}\"",
    "\"$1\"",
    "${2-h}",
    "$#",
    "\"$@\"",
    "\"$*\"",
    "$(echo $A)",
    "\"$(printf '%s-' $B c)\"",
    "\"$(cat \"$F\")\"",
    "`echo b`",
];
const BASH_WORDS: &[&str] = &["\"${L[@]}\"", "${L[1]}", "${#L[@]}", "$(<$F)", "$'a\\tb'"];
/// `%V` is a variable, `%W` a word, `%T` a condition and `%S` a statement.
const STATEMENTS: &[&str] = &[
    "%V=%W",
    "%V=%W",
    "%V=%W %V=%W",
    "export %V",
    "export %V=\"$A\"",
    "unset %V",
    "set -- %W %W",
    "echo %W >$F",
    "printf '%s\\n' %W >>$F",
    "cat >$F <<EOF\n$A \\$B\nEOF\n:",
    "f %W %W",
    "%V=%W f",
];
const COMPOUND_STATEMENTS: &[&str] = &[
    "if %T; then %S; fi",
    "if %T; then %S; elif %T; then %S; else %S; fi",
    "%T && { %S; }",
    "%T || { %S; }",
    "%T && { %S; } || { %S; }",
    "( %S; %T && exit; %S )",
    "{ %S; } | cat",
    "case \"$A\" in a*) %S;; ''|b) %S;; *) %S;; esac",
    "for %V in %W %W; do %S; %T && break; %S; done",
    "for %V in a b; do %T || continue; %S; done",
    "while %T; do %S; break; done",
];
const CONDITIONS: &[&str] = &[
    "true",
    "false",
    "! true",
    "[ \"$A\" = a ]",
    "[ -z \"$B\" ]",
    "test \"$A\" != \"$C\"",
    "[ $# -gt 1 ]",
    "[ -d / ]",
    "[ -f / ]",
];
const BASH_STATEMENTS: &[&str] = &["L=(%W %W)", "L+=(%W)", "%V+=%W", "[[ $A == a* ]] && %V=%W"];

struct Generator {
    random: Rng,
    is_bash: bool,
}

impl Generator {
    fn choose(&mut self, common: &[&'static str], bash_only: &[&'static str]) -> &'static str {
        let extra = if self.is_bash { bash_only } else { &[] };
        self.random.choice([common, extra].concat()).unwrap()
    }

    fn expand_template(&mut self, template: &str, depth: usize) -> String {
        let mut parts = template.split('%');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (kind, rest) = part.split_at(1);
            let replacement = match kind {
                "V" => self.choose(&VARIABLES, &[]).to_owned(),
                "W" => self.choose(WORDS, BASH_WORDS).to_owned(),
                "T" => self.choose(CONDITIONS, &[]).to_owned(),
                "S" => {
                    let statement = if depth > 0 && self.random.bool() {
                        self.choose(COMPOUND_STATEMENTS, &[])
                    } else {
                        self.choose(STATEMENTS, BASH_STATEMENTS)
                    };
                    self.expand_template(statement, depth.saturating_sub(1))
                }
                _ => format!("%{kind}"),
            };
            text.push_str(&replacement);
            text.push_str(rest);
        }
        text
    }
}

/// The stub's arguments, followed by the values of [`VARIABLES`].
fn run_real_shell(shell: &str, text: &str, directory: &Path) -> Vec<String> {
    let mut command = Command::new(shell);
    command
        .args(["-c", text])
        .env_clear()
        .current_dir(directory);
    let output = command.env("PATH", "/usr/bin:/bin").output().unwrap();
    assert!(output.status.success(), "{text}\n{output:?}");
    let result = std::fs::read_to_string(directory.join("result")).unwrap();
    result.split_terminator('\x1f').map(str::to_owned).collect()
}

fn assert_matches_shell(shell: &str) {
    let directory = tempfile::tempdir().unwrap();
    let stub = directory.path().join("k3s");
    std::fs::write(&stub, STUB).unwrap();
    std::fs::set_permissions(&stub, PermissionsExt::from_mode(0o755)).unwrap();
    let mut exact_count = 0;
    for seed in 0..SCRIPTS_PER_SHELL {
        let mut generator = Generator {
            random: Rng::with_seed(seed),
            is_bash: shell == "/bin/bash",
        };
        let array = if generator.is_bash { "L=(a)" } else { "" };
        let body = generator.expand_template(
            "f() { local %V=\"$1\"; %V=%W; %T && return; %V=%W; }\n%S\n%S\n%S\n%S\n./k3s agent %W %W %W",
            2,
        );
        let text =
            format!("#!{shell}\nA=a B='b a' C= F=file {array}\nset -- p; echo q >$F\n{body}");
        let mut arguments = run_real_shell(shell, &text, directory.path());
        let values = arguments.split_off(arguments.len() - VARIABLES.len());

        let command = read_text(&text).command;
        for (name, expected) in VARIABLES.iter().zip(&values) {
            let value = command.env.get(*name).map_or("unset", String::as_str);
            assert!(
                is_unknown(value) || value == expected,
                "{name}={value}, not {expected}:\n{text}"
            );
        }
        let known: Vec<_> = command
            .arguments
            .iter()
            .take_while(|it| !is_unknown(it))
            .cloned()
            .collect();
        if known.len() == command.arguments.len() {
            exact_count += 1;
        } else {
            arguments.truncate(known.len());
        }
        assert_eq!(known, arguments, "{text}");
    }
    assert!(
        exact_count > SCRIPTS_PER_SHELL / 2,
        "only {exact_count} scripts are exact"
    );
}

#[test]
fn walker_agrees_with_bash() {
    assert_matches_shell("/bin/bash");
}

#[test]
fn walker_agrees_with_sh() {
    assert_matches_shell("/bin/sh");
}
