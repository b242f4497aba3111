//! Whether every certificate on the chain is within its validity period.

use std::time::Duration;

use crate::check::analysis::server::attach_undecided;
use crate::check::analysis::tls::{ChainVerification, FaultGroup};
use crate::check::prelude::*;
use crate::model::tls::trust::Validity;
use crate::util::format::format_date;

pub const CHECK: Check = check!("tls.validity", Scope::Join, Code, require_server, evaluate);

const WARNING_PERIOD_SECONDS: i64 = 14 * 86_400;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Expired,
    NotYetValid,
    ExpiresSoon,
}

/// A certificate that is invalid by the server's clock.
#[derive(PartialEq)]
struct DateFault {
    validity: Validity,
    is_valid_by_node_clock: bool,
}

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    let now = context.get_server()?.get_server_time();
    let first_to_expire = context
        .get_verifications()?
        .iter()
        .filter(|verification| !verification.is_default_certificate(join))
        .filter_map(|verification| verification.result.first_to_expire.as_ref())
        .min_by_key(|validity| validity.not_after);
    let Some(Validity {
        subject, not_after, ..
    }) = first_to_expire
    else {
        return blocked(JoinStep::Verifying);
    };
    let groups = context.group_faults(|verification| find_date_fault(join, verification))?;
    let mut findings: Vec<Finding> = groups
        .iter()
        .map(|group| build_finding(group, now))
        .collect();
    let remaining = format_interval(*not_after, now);
    if (now..now + WARNING_PERIOD_SECONDS).contains(not_after) {
        let summary = format!(
            "the certificate of {} expires in {remaining}, at {}",
            excerpt(subject),
            format_date(*not_after)
        );
        findings.push(Finding::warn(Code::ExpiresSoon, summary));
    }
    let output = CheckOutput::new(
        format!("the chain is valid for another {remaining}"),
        findings,
    );
    attach_undecided(output, context.require_all_stages_verified().err())
}

fn find_date_fault(join: &Join, verification: &ChainVerification) -> Option<DateFault> {
    if verification.is_default_certificate(join) {
        return None;
    }
    Some(DateFault {
        validity: verification.result.dates.clone()?,
        is_valid_by_node_clock: verification.node_clock_result.dates.is_none(),
    })
}

fn build_finding(group: &FaultGroup<DateFault>, now: i64) -> Finding {
    let validity = &group.fault.validity;
    let subject = excerpt(&validity.subject);
    let mut finding = if validity.not_after < now {
        let (interval, date) = (
            format_interval(validity.not_after, now),
            format_date(validity.not_after),
        );
        group.build_finding(
            Code::Expired,
            format!("the certificate of {subject} expired {interval} ago, at {date}"),
        )
    } else {
        let (interval, date) = (
            format_interval(validity.not_before, now),
            format_date(validity.not_before),
        );
        group.build_finding(
            Code::NotYetValid,
            format!("the certificate of {subject} becomes valid in {interval}, at {date}"),
        )
    };
    // The clients on this node use its clock, so they accept the certificate.
    if group.fault.is_valid_by_node_clock {
        finding.severity = Severity::Warn;
        finding =
            finding.with_evidence("that is by the server's clock; by this node's it is valid");
    }
    finding
}

fn format_interval(time: i64, now: i64) -> String {
    format_duration(Duration::from_secs(time.abs_diff(now)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::{FactsBuilder, SERVER_NAME, TestCa};
    use crate::model::tls::testing::TestIssuer;

    fn build_join(days_left: i64) -> FactsBuilder {
        let ca = TestCa::new("Private CA");
        set_all_chains(
            build_rancher_join_with(&ca),
            ca.issue("rancher", &[SERVER_NAME], days_left),
        )
    }

    #[test]
    fn severity_follows_the_remaining_days() {
        assert_passes(&CHECK, build_join(15));
        assert_findings(&CHECK, build_join(13), &[("expires-soon", Severity::Warn)]);
        assert_findings(&CHECK, build_join(-1), &[("expired", Severity::Fail)]);
    }

    #[test]
    fn certificate_that_is_not_yet_valid_fails() {
        let ca = TestIssuer::create_root("Private CA");
        let leaf = ca.issue_leaf_with("rancher", &[SERVER_NAME], |parameters| {
            parameters.not_before = rcgen::date_time_ymd(2100, 1, 1)
        });
        let builder = set_all_chains(set_rancher_ca(build_rancher_join(), &ca.get_pem()), [leaf]);
        assert_findings(&CHECK, builder, &[("not-yet-valid", Severity::Fail)]);
    }

    #[test]
    fn expiry_by_the_servers_clock_alone_warns() {
        let builder = build_join(1).with_samples(|samples| {
            for sample in samples {
                sample.clock_offset = Some(-2.0 * 86_400.0);
            }
        });
        assert_findings(&CHECK, builder, &[("expired", Severity::Warn)]);
    }
}
