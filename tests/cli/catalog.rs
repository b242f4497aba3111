//! Keeps checks/, the code and the docs consistent.

use prejoin::catalog::{self, FindingTemplate, FixTemplate, TemplateContext};
use prejoin::check::BUILT_IN;
use prejoin::finding::{Fix, FixTarget};
use prejoin::util::sanitize::sanitize;
use prejoin::{shell, triage};

use crate::build_command;
use crate::support::output::RunOutput;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

fn list_finding_templates()
-> impl Iterator<Item = (&'static str, &'static String, &'static FindingTemplate)> {
    BUILT_IN.iter().flat_map(|check| {
        catalog::get_entry(check.id)
            .unwrap()
            .findings
            .iter()
            .map(|(code, template)| (check.id, code, template))
    })
}

/// The fix with every placeholder set to `text`.
pub fn fill_fix(fix: &FixTemplate, text: &str) -> Fix {
    let templates = fix.command.iter().chain(&fix.config);
    let names = templates.flat_map(|template| catalog::list_variables(template));
    let variables = names.map(|name| (name, text.into())).collect();
    let unconditional = FixTemplate {
        when: None,
        ..fix.clone()
    };
    TemplateContext::Actual(&variables)
        .render_fix(&unconditional)
        .unwrap()
}

#[test]
fn a_hostile_name_stays_one_word_in_every_fix() {
    let mut random = fastrand::Rng::with_seed(6);
    let pieces = [
        "'", "\"", "$(id)", "`id`", ";", " ", "\\", "|", "&&", "*", "#", "{{x}}", ": ", "a", "é",
        "\n", "\x1b",
    ];
    let split_words = |command: &str| {
        let mut words = Vec::new();
        shell::walk(command, &Default::default(), &mut |stages, _| {
            words.extend(stages.iter().flat_map(|stage| {
                stage
                    .words
                    .iter()
                    .cloned()
                    .chain(stage.output.clone().map(|(path, _)| path))
            }));
            0
        })
        .unwrap();
        words
    };
    for fix in list_finding_templates().flat_map(|(.., template)| &template.fixes) {
        for _ in 0..8 {
            let hostile: String = (0..random.usize(1..6))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let (plain_fix, hostile_fix, sanitized) = (
                fill_fix(fix, "PLAIN"),
                fill_fix(fix, &hostile),
                sanitize(&hostile),
            );
            if let (Some(plain_fix), Some(hostile_fix)) = (&plain_fix.command, &hostile_fix.command)
            {
                assert_eq!(
                    split_words(hostile_fix),
                    split_words(plain_fix)
                        .iter()
                        .map(|word| word.replace("PLAIN", &sanitized))
                        .collect::<Vec<_>>(),
                    "{hostile_fix}"
                );
            }
            if let (Some(plain_fix), Some(hostile_fix)) = (
                plain_fix
                    .config
                    .filter(|config| config.contains("PLAIN") && fix.target != FixTarget::Balancer),
                &hostile_fix.config,
            ) {
                let parse_yaml = |yaml: &str| {
                    serde_yaml::from_str::<serde_json::Value>(yaml)
                        .unwrap()
                        .to_string()
                };
                assert_eq!(
                    parse_yaml(hostile_fix),
                    parse_yaml(&plain_fix)
                        .replace("\"PLAIN\"", &serde_json::Value::from(sanitized).to_string())
                );
            }
        }
    }
}

#[test]
fn every_log_pattern_leads_to_its_own_finding() {
    let assert_patterns_lead_to = |id: &str, code: &str, template: &FindingTemplate| {
        for pattern in template.logs.iter().chain(&template.ambiguous_logs) {
            let mut scanner = triage::Scanner::new();
            scanner.scan("log", pattern.replace('*', " x ").as_bytes());
            let causes = scanner.finish().causes;
            assert!(
                causes
                    .iter()
                    .any(|cause| (cause.check, cause.code) == (id, code)),
                "{pattern}"
            );
        }
    };
    for (id, code, template) in list_finding_templates() {
        assert_patterns_lead_to(id, code, template);
    }
    for cause in catalog::triage::load_log_only_causes() {
        assert_patterns_lead_to(&cause.check, &cause.code, &cause.finding);
    }
}

#[test]
fn the_checks_reference_is_not_stale() {
    let stored = std::fs::read_to_string(format!("{PROJECT}/docs/checks.md")).unwrap();
    assert!(
        RunOutput::run_command(&mut build_command(["reference"])).stdout == stored,
        "run: cargo run -- reference > docs/checks.md"
    );
    RunOutput::run_command(&mut build_command(["explain", "tls"]))
        .assert_output_contains("tls.mode:strict-without-ca")
        .assert_output_contains("system-store");
}
