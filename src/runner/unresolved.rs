//! The report for input that should hold a join, and gives none. Nothing is probed.

use std::time::Duration;

use super::Plan;
use super::render::FindingRenderer;
use crate::check::report_incomplete_installer;
use crate::clock;
use crate::facts::Facts;
use crate::join::Join;
use crate::join::script::recognize::ScriptError;
use crate::probe::host::machine;
use crate::report::{self, Coverage, OpenQuestion, Report};
use crate::util::redact::redact_patterns;
use crate::util::sanitize::sanitize;

pub fn build_report(plan: &Plan, error: &ScriptError, duration: Duration) -> Report {
    let (mut checks, mut open_questions) = (Vec::new(), Vec::new());
    if let ScriptError::IncompleteInstaller(defect) = error {
        let renderer = FindingRenderer {
            common_variables: Default::default(),
            image_directory: None,
        };
        let id = "join.command";
        let findings = vec![renderer.render(id, report_incomplete_installer(*defect))];
        let mut check = report::Check {
            id: id.to_owned(),
            findings,
            ..report::Check::default()
        };
        check.summarize_findings();
        checks.push(check);
    } else {
        open_questions.push(OpenQuestion {
            checks: Vec::new(),
            summary: redact_patterns(&sanitize(&error.to_string())),
            remedy: "Give prejoin the joining line itself. Inside a script, gate that line: prejoin exec -- COMMAND".to_owned(),
            transient: false,
        });
    }
    let facts = Facts::new(machine::read_machine(&plan.root), clock::now());
    Report {
        join: report::Join {
            description: "no join was recognized".to_owned(),
            ..report::Join::default()
        },
        coverage: Coverage::Join,
        ..plan.assemble_report(&Join::default(), &facts, checks, open_questions, duration)
    }
}
