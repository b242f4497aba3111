//! The JSON that a command with `findings: true` prints. It is a public format of its own, apart from the report's.

use serde::Deserialize;

use super::format::build_site_fix;
use crate::facts::process::{ProcessError, ProcessOutput};
use crate::finding::{Applicability, Fix, ReportedFinding, Severity};
use crate::util::fact::{Fact, Unavailable, inconclusive, undecided};
use crate::util::sanitize::excerpt;

/// For the findings, and for the evidence and the fixes of each.
const MAX_LIST_LENGTH: usize = 32;

#[derive(Deserialize)]
struct FindingsObject {
    findings: Vec<CommandFinding>,
}

#[derive(Deserialize)]
struct CommandFinding {
    #[serde(default)]
    code: String,
    #[serde(default)]
    severity: Severity,
    message: String,
    #[serde(default)]
    evidence: Vec<String>,
    #[serde(default)]
    symptom: String,
    #[serde(default)]
    transient: bool,
    #[serde(default)]
    fixes: Vec<CommandFix>,
}

#[derive(Deserialize)]
struct CommandFix {
    #[serde(rename = "where")]
    target: Option<String>,
    #[serde(default)]
    applicability: Applicability,
    description: String,
    command: Option<String>,
}

/// The findings that `executable` printed, sanitized, and none more severe than `max_severity`.
pub fn parse_findings(
    executable: &str,
    result: &Result<ProcessOutput, ProcessError>,
    max_severity: Severity,
) -> Fact<Vec<ReportedFinding>> {
    let output = match result {
        Ok(output) => output,
        // This makes the run incomplete.
        Err(ProcessError::TimedOut(_)) => return Err(Unavailable::Interrupted),
        Err(error) => return undecided(error.get_cause(), format!("{executable} {error}")),
    };
    let json = output.stdout.trim();
    let parsed = if json.starts_with('{') {
        serde_json::from_str(json).map(|object: FindingsObject| object.findings)
    } else {
        serde_json::from_str(json)
    };
    match parsed {
        Ok(findings) => {
            let findings = findings.iter().take(MAX_LIST_LENGTH);
            Ok(findings
                .map(|finding| finding.sanitize(max_severity))
                .collect())
        }
        Err(error) => inconclusive(format!(
            "{executable} did not print a JSON list of findings ({}); {}",
            excerpt(&error.to_string()),
            output.format_failure()
        )),
    }
}

impl CommandFinding {
    fn sanitize(&self, max_severity: Severity) -> ReportedFinding {
        let code = if self.code.is_empty() {
            "command"
        } else {
            &self.code
        };
        let evidence = self.evidence.iter().take(MAX_LIST_LENGTH);
        let fixes = self.fixes.iter().take(MAX_LIST_LENGTH);
        ReportedFinding {
            code: excerpt(code),
            severity: self.severity.min(max_severity),
            message: excerpt(&self.message),
            evidence: evidence.map(|line| excerpt(line)).collect(),
            symptom: excerpt(&self.symptom),
            transient: self.transient,
            fixes: fixes.map(CommandFix::sanitize).collect(),
        }
    }
}

impl CommandFix {
    fn sanitize(&self) -> Fix {
        build_site_fix(
            self.target.as_deref(),
            self.applicability,
            excerpt(&self.description),
            self.command.as_deref(),
        )
    }
}
