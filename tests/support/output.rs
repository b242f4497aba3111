//! What a run of the real binary gave.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use prejoin::finding::ReportedFinding;
use prejoin::report::{Check, Reason, Report, Status};
use prejoin::util::collections::unique;

use super::fakes::{API_TOKEN, IPSEC_KEY, TOKEN};

pub static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
    jsonschema::validator_for(
        &serde_json::from_str(include_str!("../../docs/schema/report.json")).unwrap(),
    )
    .unwrap()
});

#[derive(Debug)]
pub struct RunOutput {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl RunOutput {
    /// Holds every run to the rules that have no exception.
    pub fn run_command(command: &mut Command) -> Self {
        Self::from(command.stdin(Stdio::null()).output().unwrap())
    }

    pub fn get_combined_output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Every report is held to the published schema.
    pub fn parse_report(&self) -> Report {
        let json: serde_json::Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"));
        SCHEMA.validate(&json).unwrap();
        let report: Report = serde_json::from_value(json).unwrap();
        assert_eq!(self.status, Some(report.exit_status().into()));
        for (check, finding) in report.list_findings() {
            assert!(
                !finding.fixes.is_empty() && !finding.message.is_empty(),
                "{} {finding:?}",
                check.id
            );
        }
        report
    }

    pub fn get_check(&self, id: &str) -> Check {
        self.parse_report()
            .checks
            .into_iter()
            .find(|check| check.id == id)
            .unwrap()
    }

    /// The findings of one status, as `id:code`.
    fn list_codes(&self, status: Status) -> Vec<String> {
        let report = self.parse_report();
        let of_status = report
            .list_findings()
            .into_iter()
            .filter(|(_, finding)| Status::from(finding.severity) == status);
        unique(of_status.map(|(check, finding)| format!("{}:{}", check.id, finding.code)))
    }

    /// `expected` lists every finding: failures as `id:code`, then warnings as `~id:code`.
    #[track_caller]
    pub fn assert_findings(&self, expected: &str) -> &Self {
        let warnings = self
            .list_codes(Status::Warn)
            .into_iter()
            .map(|code| format!("~{code}"));
        let shown: Vec<_> = self
            .parse_report()
            .checks
            .into_iter()
            .filter(|check| check.reason != Some(Reason::Excluded))
            .map(|check| (check.id, check.summary))
            .collect();
        assert_eq!(
            self.list_codes(Status::Fail)
                .into_iter()
                .chain(warnings)
                .collect::<Vec<_>>()
                .join(" "),
            expected,
            "{shown:#?}"
        );
        self
    }

    #[track_caller]
    pub fn assert_passed(&self, ids: &str) -> &Self {
        ids.split(' ')
            .map(|id| self.get_check(id))
            .for_each(|check| assert_eq!(check.status, Status::Pass, "{check:?}"));
        self
    }

    #[track_caller]
    pub fn assert_output_contains(&self, expected: &str) -> &Self {
        assert!(
            self.get_combined_output().contains(expected),
            "no {expected:?} in:\n{}",
            self.get_combined_output()
        );
        self
    }

    pub fn get_finding(&self, id: &str, code: &str) -> ReportedFinding {
        self.get_check(id)
            .findings
            .into_iter()
            .find(|finding| finding.code == code)
            .unwrap_or_else(|| panic!("no {code} in {:?}", self.get_check(id)))
    }

    /// Exit status 2, and one sentence.
    #[track_caller]
    pub fn assert_usage_error(&self, expected: &str) {
        assert_eq!(
            (
                self.status,
                self.stdout.as_str(),
                self.stderr.lines().count()
            ),
            (Some(2), "", 1),
            "{self:?}"
        );
        self.assert_output_contains(expected);
    }
}

impl From<std::process::Output> for RunOutput {
    fn from(output: std::process::Output) -> Self {
        let run_output = Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        };
        let printed = run_output.get_combined_output();
        assert!(!printed.contains("internal error"), "{printed}");
        assert!(
            !printed.contains(|c: char| c.is_control() && c != '\n' && c != '\t'),
            "{printed:?}"
        );
        assert!(
            ![TOKEN, &API_TOKEN[12..], IPSEC_KEY]
                .iter()
                .any(|secret| printed.contains(secret)),
            "{printed}"
        );
        run_output
    }
}
