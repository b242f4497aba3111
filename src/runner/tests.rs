use super::*;
use crate::check::Scope;
use crate::check::output::{CheckOutput, Finding};
use crate::facts::builder::{FactsBuilder, TestCa};
use crate::report::{Reason, Status, Verdict};

fn build_plan(checks: Vec<AnyCheck<'_>>) -> Plan<'_> {
    Plan {
        input: Input::default(),
        root: RootFs::default(),
        options: Options {
            probes: 1,
            probe_for: None,
            timeout: Duration::MAX,
        },
        max_clock_skew: Duration::MAX,
        checks,
        unreadable_checks: &[],
        selection: Selection::default(),
    }
}

const fn define_check(id: &'static str, evaluate: fn(&Context) -> CheckResult) -> Check {
    Check {
        id,
        scope: Scope::Join,
        list_required_facts: |_| Vec::new(),
        evaluate,
        build_code_schema: Default::default,
    }
}

fn build_report(checks: &[Check]) -> Report {
    let plan = build_plan(checks.iter().map(AnyCheck::BuiltIn).collect());
    let builder = FactsBuilder::agent(Distro::K3s).with_supervisor(&TestCa::new("ca"));
    let requests = metadata::list_required_facts(&builder.join);
    let (join, facts) = builder.build(&requests);
    plan.build_report(&join, &facts, Duration::ZERO)
}

#[test]
fn a_check_that_panics_leaves_the_others_and_makes_the_run_incomplete() {
    let report = build_report(&[
        define_check("test.panic", |_| panic!("intended")),
        define_check("test.pass", |_| Ok(CheckOutput::pass(""))),
    ]);
    assert_eq!(report.checks[0].reason, Some(Reason::Crashed));
    assert_eq!(
        (report.checks[1].status, report.verdict),
        (Status::Pass, Verdict::Incomplete)
    );
}

#[test]
fn only_a_decisive_check_makes_an_inconclusive_run_incomplete() {
    for (id, expected) in [
        ("tls.chain", Verdict::Incomplete),
        ("server.token", Verdict::Incomplete),
        ("clock.sync", Verdict::Pass),
    ] {
        let report = build_report(&[define_check(id, |_| {
            crate::util::fact::inconclusive("no evidence")
        })]);
        assert_eq!(report.verdict, expected, "{id}");
    }
}

#[test]
fn a_failure_that_the_script_may_repair_is_neither_failed_nor_ready() {
    let report = build_report(&[define_check("test.repair", |_| {
        let finding = Finding::fail(serde_json::json!({"code": "fault"}), "port 1 is blocked");
        Ok(finding.with_possible_repair(Some("ufw allow 1")).into())
    })]);
    assert_eq!(
        (report.checks[0].reason, report.verdict),
        (Some(Reason::PossibleRepair), Verdict::Incomplete)
    );
}
