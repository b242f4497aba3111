//! Runs the checks, and turns their results into the report's entries under the user's options.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use super::render::FindingRenderer;
use super::selection::{Selection, covers};
use super::verdict::is_decisive;
use super::{AnyCheck, Plan, metadata};
use crate::check::output::{CheckOutput, CheckResult, Finding};
use crate::check::{AnalysisCache, Context};
use crate::facts::Facts;
use crate::finding::{Fix, FixTarget, ReportedFinding, Severity};
use crate::join::Join;
use crate::report::{self, Reason, Status};
use crate::util::fact::{JoinStep, Unavailable, UndecidedCause};
use crate::util::sanitize::{excerpt, sanitize};

/// A check that failed, whether or not the options show it.
struct FailedCheck<'a> {
    id: &'a str,
    is_transient: bool,
}

/// One entry for each of the plan's checks, in order.
pub fn evaluate_checks(plan: &Plan, join: &Join, facts: &Facts) -> Vec<report::Check> {
    let requests: Vec<_> = plan
        .checks
        .iter()
        .map(|check| check.list_required_facts(join))
        .collect();
    let cache = Rc::new(AnalysisCache::default());
    let renderer = FindingRenderer {
        common_variables: metadata::build_common_variables(join, facts),
        image_directory: plan.root.image_directory(),
    };
    let mut entries = Vec::new();
    let mut blocking_steps = Vec::new();
    // Excluded checks run too, on the facts that were collected, so that a failure which they hide can be named.
    for (check, declared) in plan.checks.iter().zip(&requests) {
        let context = Context::new(join, facts, declared, plan.max_clock_skew, cache.clone());
        let result = catch_unwind(AssertUnwindSafe(|| check.evaluate(&context))).ok();
        if let Some(Err(Unavailable::Blocked(step))) = result {
            blocking_steps.push((entries.len(), step));
        }
        entries.push(build_entry(check, result, &renderer));
    }

    let failed: Vec<FailedCheck> = (plan.checks.iter().zip(&entries))
        .filter(|(_, entry)| entry.status == Status::Fail)
        .map(|(check, entry)| FailedCheck {
            id: check.id(),
            is_transient: entry.can_clear(Severity::Fail),
        })
        .collect();
    for (index, step) in blocking_steps {
        attribute_block(&mut entries[index], step, &failed);
    }
    for entry in &mut entries {
        apply_selection(entry, &plan.selection);
    }
    require_groups(&mut entries, &plan.selection);
    entries
}

/// `result` is `None` when the check panicked.
pub(super) fn build_entry(
    check: &AnyCheck,
    result: Option<CheckResult>,
    renderer: &FindingRenderer,
) -> report::Check {
    let id = check.id();
    match result {
        None => report::Check::without_result(
            id,
            Reason::Crashed,
            "the check crashed, which is a bug in prejoin",
        ),
        Some(Err(unavailable)) => build_unavailable_entry(id, &unavailable),
        Some(Ok(output)) => build_evaluated_entry(id, output, renderer),
    }
}

fn build_unavailable_entry(id: &str, unavailable: &Unavailable) -> report::Check {
    let (reason, summary) = match unavailable {
        Unavailable::NotApplicable(why) => (Reason::NotApplicable, why.clone()),
        Unavailable::Missing(remedy) => (Reason::MissingInput, format!("not checked: {remedy}")),
        Unavailable::Undecided(
            cause @ (UndecidedCause::Deferred | UndecidedCause::PossibleRepair),
            why,
        ) => (
            Reason::from(*cause),
            format!("{why}; `prejoin exec` can decide this"),
        ),
        Unavailable::Undecided(cause, why) => (Reason::from(*cause), why.clone()),
        Unavailable::Blocked(step) => (Reason::Transient, describe_step_failure(*step).to_owned()),
        Unavailable::Interrupted => (Reason::Interrupted, "the run was interrupted".to_owned()),
        Unavailable::NotRequested => (
            Reason::Crashed,
            "the check read an undeclared fact, which is a bug in prejoin".to_owned(),
        ),
    };
    let mut entry = report::Check::without_result(id, reason, &summary);
    if let Unavailable::Missing(remedy) = unavailable {
        entry.remedy = Some(sanitize(remedy));
    }
    entry
}

fn build_evaluated_entry(
    id: &str,
    output: CheckOutput,
    renderer: &FindingRenderer,
) -> report::Check {
    let is_repairable =
        |finding: &Finding| finding.severity == Severity::Fail && finding.possible_repair.is_some();
    let (repairable, findings): (Vec<_>, Vec<_>) =
        output.findings.into_iter().partition(is_repairable);
    let repair = repairable.first().map(|finding| {
        let step = excerpt(finding.possible_repair.as_deref().unwrap_or_default());
        let why = format!(
            "{}, and the script may repair that with `{step}`",
            finding.summary
        );
        Unavailable::Undecided(UndecidedCause::PossibleRepair, why)
    });
    let mut entry = report::Check {
        id: id.to_owned(),
        status: Status::Pass,
        summary: sanitize(&output.summary),
        findings: findings
            .into_iter()
            .map(|finding| renderer.render(id, finding))
            .collect(),
        ..report::Check::default()
    };
    entry.summarize_findings();
    // An undecided part may hide a failure, so a warning does not stand for the whole check.
    if let Some(unavailable) = repair.or(output.undecided)
        && entry.status != Status::Fail
    {
        let undecided = build_unavailable_entry(id, &unavailable);
        if entry.findings.is_empty() || is_decisive(&undecided) {
            return report::Check {
                findings: entry.findings,
                ..undecided
            };
        }
    }
    entry
}

/// The checks and groups whose failure can explain why `step` failed, in the order of a join.
fn list_prerequisite_checks(step: JoinStep) -> Vec<&'static str> {
    let extend =
        |earlier, checks: &[&'static str]| [&list_prerequisite_checks(earlier), checks].concat();
    match step {
        JoinStep::Reading => vec!["join"],
        JoinStep::Connecting => vec!["dns.resolve", "network.proxy", "server.connect"],
        JoinStep::Answering => extend(JoinStep::Connecting, &["server.identity", "server.cacerts"]),
        JoinStep::Verifying => extend(JoinStep::Answering, &["tls", "clock.skew"]),
        JoinStep::Authenticating => extend(JoinStep::Verifying, &["server.token", "join"]),
        JoinStep::ReadingRegistries => vec!["registry.config"],
        JoinStep::ReachingRegistry => vec!["registry", "network.proxy"],
    }
}

fn describe_step_failure(step: JoinStep) -> &'static str {
    match step {
        JoinStep::Reading => "the join could not be read",
        JoinStep::Connecting => "the server could not be reached",
        JoinStep::Answering => "the server's responses were not usable",
        JoinStep::Verifying => "the server could not be verified, so no secret was sent",
        JoinStep::Authenticating => "the cluster's settings could not be read",
        JoinStep::ReadingRegistries => "registries.yaml could not be read",
        JoinStep::ReachingRegistry => "no registry responded",
    }
}

/// Turns `entry` into a skip when a failed check explains why `step` failed.
fn attribute_block(entry: &mut report::Check, step: JoinStep, failed: &[FailedCheck]) {
    let mut prerequisites = list_prerequisite_checks(step).into_iter();
    let Some(cause) =
        prerequisites.find_map(|name| failed.iter().find(|check| covers(name, check.id)))
    else {
        if matches!(
            step,
            JoinStep::Reading | JoinStep::ReadingRegistries | JoinStep::Verifying
        ) {
            entry.reason = Some(Reason::Inconclusive);
        }
        return;
    };
    *entry = report::Check {
        blocked_by: Some(cause.id.to_owned()),
        is_block_transient: cause.is_transient,
        ..report::Check::without_result(
            &entry.id,
            Reason::Blocked,
            &format!("blocked by {}", cause.id),
        )
    };
}

pub(super) fn apply_selection(entry: &mut report::Check, selection: &Selection) {
    let is_applicable = entry.reason != Some(Reason::NotApplicable);
    if let Some(option) = selection.find_excluding_option(&entry.id) {
        *entry = report::Check::without_result(
            &entry.id,
            Reason::Excluded,
            &format!("left out by {option}"),
        );
    }
    let mut is_downgraded = false;
    for finding in &mut entry.findings {
        if finding.severity == Severity::Fail && selection.downgrades(&entry.id, &finding.code) {
            finding.severity = Severity::Warn;
            finding
                .evidence
                .push("a failure, which --warn-only turns into a warning".to_owned());
            is_downgraded = true;
        }
    }
    if is_downgraded {
        entry.summarize_findings();
    }
    if entry.reason.is_some() && selection.requires(&entry.id, is_applicable) {
        fail_required(entry);
    }
}

fn fail_required(entry: &mut report::Check) {
    let finding = ReportedFinding {
        code: "required".to_owned(),
        message: "--require names this check, and it could not run".to_owned(),
        evidence: vec![entry.summary.clone()],
        transient: entry.can_be_decided_later(),
        fixes: vec![Fix::manual(
            FixTarget::Command,
            "Give prejoin the input that the check lacks, or remove the check from --require.",
        )],
        ..ReportedFinding::default()
    };
    entry.status = Status::Fail;
    entry.findings.insert(0, finding);
}

/// A required group in which nothing applies has not passed either.
fn require_groups(entries: &mut [report::Check], selection: &Selection) {
    for name in &selection.require {
        let mut group: Vec<_> = entries
            .iter_mut()
            .filter(|entry| covers(name, &entry.id))
            .collect();
        if group.iter().all(|entry| entry.status == Status::Skip)
            && let Some(first) = group.first_mut()
        {
            fail_required(first);
        }
    }
}

impl From<UndecidedCause> for Reason {
    fn from(cause: UndecidedCause) -> Self {
        match cause {
            UndecidedCause::Inconclusive => Self::Inconclusive,
            UndecidedCause::Transient => Self::Transient,
            UndecidedCause::Deferred => Self::Deferred,
            UndecidedCause::PossibleRepair => Self::PossibleRepair,
            UndecidedCause::NeedsRoot => Self::NeedsRoot,
            UndecidedCause::FileTimeout => Self::FileTimeout,
        }
    }
}
