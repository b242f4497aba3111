//! The names that users' scripts and files depend on. A release may add names, and never remove one.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::output::RunOutput;
use crate::{TempDirectory, build_command, get_fixture_path};

fn read_project_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn collect_keys(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields
            .keys()
            .cloned()
            .chain(fields.values().flat_map(collect_keys))
            .collect(),
        Value::Array(items) => items.iter().flat_map(collect_keys).collect(),
        _ => Vec::new(),
    }
}

/// Each name after its kind, as in fixtures/public-names.txt.
fn list_current_names() -> BTreeSet<String> {
    let run = |arguments: &[&str]| {
        RunOutput::run_command(&mut build_command(arguments.iter().copied())).stdout
    };
    let mut names = BTreeSet::new();
    for subcommand in ["", "template", "list", "explain", "triage", "compare"] {
        let (kind, help) = match subcommand {
            "" => ("prejoin", run(&["--help"])),
            _ => (subcommand, run(&[subcommand, "--help"])),
        };
        for line in help.lines() {
            let words = line.split([' ', ',', '.']).filter(|word| !word.is_empty());
            for flag in words.take_while(|word| word.starts_with('-')) {
                names.insert(format!("flag {kind} {flag}"));
            }
        }
    }
    for line in run(&["reference"]).lines() {
        match line.split_once(' ') {
            Some(("##", id)) => names.insert(format!("check {id}")),
            Some(("###", code)) => names.insert(format!("code {code}")),
            _ => continue,
        };
    }
    for line in read_project_file("ansible/roles/prejoin/defaults/main.yml").lines() {
        if let Some((variable, _)) = line.split_once(':') {
            names.insert(format!("ansible {variable}"));
        }
    }
    let directory = TempDirectory::new();
    let log = directory.write(
        "log",
        "Cattle ID was empty\nsecret received was too old, requeuing\n",
    );
    let documents = [
        ("report", read_project_file("docs/schema/report.json")),
        (
            "site-check",
            read_project_file("docs/schema/site-check.json"),
        ),
        ("triage", run(&["triage", "--format", "json", &log])),
        (
            "compare",
            run(&[
                "compare",
                "--format",
                "json",
                &get_fixture_path("reports/version-1.json"),
            ]),
        ),
    ];
    for (kind, json) in documents {
        for key in collect_keys(&serde_json::from_str(&json).unwrap()) {
            names.insert(format!("{kind} {key}"));
        }
    }
    names
}

#[test]
fn every_released_name_still_exists() {
    let current = list_current_names();
    let released = read_project_file("fixtures/public-names.txt");
    let removed: Vec<&str> = released
        .lines()
        .filter(|name| !current.contains(*name))
        .collect();
    assert_eq!(removed, [""; 0]);
}
