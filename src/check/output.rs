//! What a check returns. The message and fixes of a finding come from the catalog.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use crate::catalog::Variables;
use crate::finding::{ReportedFinding, Severity};
use crate::util::fact::{Fact, Unavailable};

pub type CheckResult = Fact<CheckOutput>;

#[derive(Debug, Default)]
pub struct CheckOutput {
    /// The value observed, shown when there is no finding.
    pub summary: String,
    pub findings: Vec<Finding>,
    /// Why a part of the check could not be evaluated.
    pub undecided: Option<Unavailable>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// Its key in the check's catalog file.
    pub code: String,
    pub variables: Variables,
    pub severity: Severity,
    /// One line with the values observed.
    pub summary: String,
    pub evidence: Vec<String>,
    /// A step of the script that may remove the cause before the join starts.
    pub possible_repair: Option<String>,
    /// A site check's text, in place of the catalog's.
    pub custom_text: Option<Box<ReportedFinding>>,
}

impl CheckOutput {
    pub fn new(summary: impl Into<String>, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            summary: summary.into(),
            findings: findings.into_iter().collect(),
            undecided: None,
        }
    }

    pub fn pass(summary: impl Into<String>) -> Self {
        Self::new(summary, [])
    }

    /// For when there is at least one finding, whose summary is shown.
    pub fn from_findings(findings: impl IntoIterator<Item = Finding>) -> Self {
        Self::new("", findings)
    }
}

impl From<Finding> for CheckOutput {
    fn from(finding: Finding) -> Self {
        Self::from_findings([finding])
    }
}

impl Finding {
    /// `code` is a variant of the check's enum, which serializes with `#[serde(tag = "code")]`. Its fields are the
    /// template variables.
    pub fn new(severity: Severity, code: impl Serialize, summary: impl Into<String>) -> Self {
        let Ok(Value::Object(mut variables)) = serde_json::to_value(code) else {
            unreachable!("a finding code serializes as an object");
        };
        let Some(Value::String(code)) = variables.remove("code") else {
            unreachable!("a finding code has a `code` tag");
        };
        Self {
            code,
            variables,
            severity,
            summary: summary.into(),
            evidence: Vec::new(),
            possible_repair: None,
            custom_text: None,
        }
    }

    pub fn fail(code: impl Serialize, summary: impl Into<String>) -> Self {
        Self::new(Severity::Fail, code, summary)
    }

    pub fn warn(code: impl Serialize, summary: impl Into<String>) -> Self {
        Self::new(Severity::Warn, code, summary)
    }

    pub fn with_custom_text(text: ReportedFinding, summary: String) -> Self {
        let mut finding = Self::new(
            text.severity,
            serde_json::json!({ "code": text.code }),
            summary,
        );
        finding.custom_text = Some(Box::new(text));
        finding
    }

    pub fn with_evidence(self, line: impl Into<String>) -> Self {
        self.with_evidence_lines([line.into()])
    }

    pub fn with_evidence_lines(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(lines);
        self
    }

    /// With a step, a failure leaves the check undecided and the run incomplete.
    pub fn with_possible_repair(mut self, step: Option<impl Display>) -> Self {
        self.possible_repair = step.map(|step| step.to_string());
        self
    }
}

/// Combines the independent parts of one check. A finding in any part counts, and a pass requires every applicable
/// part to be decided.
pub fn combine_results(
    summary: impl Into<String>,
    parts: impl IntoIterator<Item = Fact<Vec<Finding>>>,
) -> CheckResult {
    let mut output = CheckOutput::pass(summary);
    let mut reasons = Vec::new();
    for part in parts {
        match part {
            Ok(findings) => output.findings.extend(findings),
            Err(reason) if reason.is_undecided() => reasons.push(reason),
            Err(_) => {}
        }
    }
    // The causes that make a run incomplete sort last.
    output.undecided = reasons.into_iter().rev().max_by_key(|reason| match reason {
        Unavailable::Undecided(cause, _) => (false, Some(*cause)),
        _ => (true, None),
    });
    match output.undecided {
        Some(reason) if output.findings.is_empty() => Err(reason),
        _ => Ok(output),
    }
}
