//! JUnit XML: one test case for each check.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::style::Style;
use super::{Check, Report, Status, Verdict};

pub fn render(report: &Report) -> String {
    let mut suite = TestSuite::new(report.format_heading());
    suite.set_time(Duration::try_from_secs_f64(report.duration_seconds).unwrap_or_default());
    suite.add_test_cases(
        report
            .checks
            .iter()
            .map(|check| build_test_case(check, report.strict)),
    );
    // No single check may show it, and a CI job must not take it for a pass.
    if report.verdict == Verdict::Incomplete {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_message(report.format_conclusion())
            .set_type("incomplete");
        let mut case = TestCase::new("complete", status);
        case.set_classname("prejoin");
        suite.add_test_case(case);
    }
    let mut document = quick_junit::Report::new("prejoin");
    document.add_test_suite(suite);
    // Jenkins' schema allows this count on a suite, and not on the document, which comes first.
    let skipped = format!(" skipped=\"{}\"", document.skipped);
    document
        .to_string()
        .expect("the report is valid text")
        .replacen(&skipped, "", 1)
}

fn build_test_case(check: &Check, is_strict: bool) -> TestCase {
    let mut details = String::new();
    for finding in &check.findings {
        details += &format!(
            "{} {}\n",
            Status::from(finding.severity).label(),
            finding.message
        );
        details += &Style::default().render_finding_details(finding);
    }
    let is_failure = check.status.fails(is_strict);
    let mut status = if is_failure {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        let code = check
            .findings
            .first()
            .map_or("unknown", |finding| &finding.code);
        status.set_type(code).set_description(&details);
        status
    } else if matches!(check.status, Status::Skip | Status::Unknown) {
        TestCaseStatus::skipped()
    } else {
        TestCaseStatus::success()
    };
    status.set_message(&check.summary);
    let mut case = TestCase::new(&check.id, status);
    case.set_classname(format!("prejoin.{}", check.group()));
    if !is_failure && check.status != Status::Skip {
        case.set_system_out(if details.is_empty() {
            &check.summary
        } else {
            &details
        });
    }
    case
}
