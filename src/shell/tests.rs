use super::*;
use crate::util::sanitize::shell_quote;

/// The words of each `run` command, with `?` for what is unknown.
fn list_runs(script: &str) -> Vec<Vec<String>> {
    let mut runs = Vec::new();
    walk(script, &Env::new(), &mut |stages, _| {
        for stage in stages {
            if let Some((name, arguments)) = stage.words.split_first()
                && name == "run"
            {
                runs.push(
                    arguments
                        .iter()
                        .map(|it| it.replace(UNKNOWN, "?"))
                        .collect(),
                );
            }
        }
        0
    })
    .unwrap();
    runs
}

/// `expected` separates words with commas, and commands with semicolons.
#[track_caller]
fn assert_runs(script: &str, expected: &str) {
    let runs: Vec<String> = list_runs(script).iter().map(|it| it.join(",")).collect();
    assert_eq!(runs.join(";"), expected, "{script}");
}

#[test]
fn expands_words() {
    assert_runs("A='x y'\nrun $A \"$A\" ${B:-z} '' a\\ b", "x,y,x y,z,,a b");
    assert_runs("a|run $(cat t) \\\n  `id` # note", "?,?");
    assert_runs("A=a; A+=b; run $A ${A:+-x \"$A c\"}", "ab,-x,ab c");
    assert_runs("U=https://a:1/; run ${U%/} ${U##*:}", "https://a:1,1/");
    assert_runs("A=(a 'b c'); A+=(d); run \"${A[@]}\" ${#A[@]}", "a,b c,d,3");
    assert_runs("IFS=,; A=a,b; run $A", "?");
}

#[test]
fn numbers_that_overflow_the_parser_are_words() {
    assert_runs("run 12345678901>file 2>&1", "12345678901");
    assert_runs(
        "run ~66666666666666666666666 ${A:-~-66666666666666666666666} a~1",
        "?,?,a~1",
    );
}

#[test]
fn follows_only_the_branch_of_a_literal_condition() {
    assert_runs("A=1\n[ -z \"$A\" ] && A=2\nrun $A", "1");
    assert_runs("if [[ ab == a* ]]; then run a; else run b; fi", "a");
    assert_runs("case b in a) run a;; b|c) run b;; *) run c;; esac", "b");
    assert_runs("run a; ! true || exit; run b", "a");
    assert_runs("set -e; f() { false && x; }; run a; f; run b", "a");
}

#[test]
fn merges_the_branches_of_an_unknown_condition() {
    assert_runs("A=1\nif x; then A=2; fi\nrun $A", "?");
    assert_runs("A=1; ping host && A=2; run $A", "?");
    assert_runs("if x; then A=2; else A=2; fi; run $A", "2");
    assert_runs("if x; then A=2; else exit 1; fi; run $A", "2");
    assert_runs("[[ -f x ]] && A=2 && run $A", "2");
    assert_runs("cd /tmp && A=2\nrun $A", "2");
}

#[test]
fn parses_nested_subshells() {
    assert_runs(
        "( ( run a ) ); ((A++)); ( case b in b) run b;; esac )",
        "a;b",
    );
}

#[test]
fn scopes_variables() {
    assert_runs("main() { run $A; }\nA=late\nmain", "late");
    assert_runs("A=1; (A=2); A=3 | x; run $A", "1");
    assert_runs(
        "A=1; f() { local A=$1; shift; run $A \"$@\"; }; f 2 3; run $A",
        "2,3;1",
    );
    assert_runs("f() { run $1 $3; }; f a $(x) c", "a,?");
    assert_runs("A=1; . ./unknown; run $A", "?");
}

#[test]
fn unrolls_only_loops_over_literal_words() {
    assert_runs(
        "for A in a b c; do run $A; [ $A = b ] && break; done",
        "a;b",
    );
    assert_runs("for A in /x/* {1..3}; do run $A; done", "?");
    assert_runs("A=1 B=1; while x; do run $A $B; A=2; done; run $A", "?,1;?");
}

#[test]
fn brackets_in_strings_and_comments_are_not_nesting() {
    for line in [
        "echo \"step failed :(\"\n",
        "# {( ${ $(\n",
        "echo -e \"\\e[32mstep\\033[0m\"\n",
        "grep '^\\[' file\n",
    ] {
        assert_runs(&format!("{}run a", line.repeat(50)), "a");
    }
    let parentheses = "(".repeat(50);
    assert_runs(&format!("run '{parentheses}'"), &parentheses);
}

#[test]
fn quoted_words_round_trip() {
    let mut random = fastrand::Rng::with_seed(2);
    let alphabet: Vec<char> = "ab '\"$`\\|;&*#~=é-".chars().collect();
    for _ in 0..500 {
        let word: String = (0..random.usize(0..12))
            .map(|_| alphabet[random.usize(..alphabet.len())])
            .collect();
        assert_eq!(list_runs(&format!("run {}", shell_quote(&word))), [[word]]);
    }
}

#[test]
fn syntax_error_quotes_no_script_text() {
    let error = walk("run --token ab<<hunter2\nx", &Env::new(), &mut |_, _| 0).unwrap_err();
    assert!(!error.to_string().contains("hunter2"), "{error}");
}

#[test]
fn rejects_scripts_that_exceed_the_limits() {
    let scripts = [
        format!("A=x\n{}", "A=$A$A\n".repeat(64)),
        "$(".repeat(5000),
        "( echo ')'; ".repeat(50_000),
        "{ echo }; ".repeat(50_000),
        "${a:-\\}".repeat(50_000),
        "i\\\nf ".repeat(20_000),
        "a;".repeat(60_000),
        format!("a{}", "[".repeat(200_000)),
        format!("A='a '\n{}run $A $A", "A=$A$A\n".repeat(20)),
        format!("cp {} {}", "a ".repeat(20_000), "b".repeat(500_000)),
        "a''".repeat(200_000),
        format!("f() {{ {} }}\nf", "f;".repeat(50)),
        (0..3000)
            .map(|index| format!("V{index}=1\na;b;c\n"))
            .collect(),
    ];
    for (index, script) in scripts.iter().enumerate() {
        let result = walk(script, &Env::new(), &mut |_, _| 0);
        assert_eq!(result, Err(Error::TooComplex), "script {index}");
    }
}

#[test]
fn deep_brackets_inside_a_word_make_it_unknown() {
    let (opening, closing) = ("(".repeat(50_000), ")".repeat(50_000));
    assert_runs(&format!("run \"$(x {opening}{closing})\""), "?");
}
