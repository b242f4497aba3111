//! Evaluates a site check. The text of its findings comes from its file or from its command.

use super::command_output::parse_findings;
use super::format::{Condition, SiteCheck, build_site_fix};
use crate::check::Context;
use crate::check::output::{CheckResult, Finding, combine_results};
use crate::facts::request::FactRequest;
use crate::finding::{Fix, ReportedFinding};
use crate::join::{Join, JoinKind};
use crate::model::linux::os::Os;
use crate::util::fact::{Fact, Unavailable, not_applicable};
use crate::util::format::pluralize;
use crate::util::sanitize::sanitize;

impl SiteCheck {
    pub fn require_applicable(&self, join: &Join, os: &Os) -> Fact<()> {
        let when = &self.when;
        let is_default_kind = when.join.is_empty() && join.kind != JoinKind::Import;
        if !is_default_kind && !when.join.contains(&join.kind) {
            return not_applicable("it is for another kind of join");
        }
        if !when.role.is_empty() && !when.role.contains(&join.get_role()) {
            return not_applicable("it is for another role");
        }
        if !when.distro.is_empty() && !when.distro.contains(&join.distro) {
            return not_applicable("it is for another distribution");
        }
        if !when.os.is_empty() && !when.os.iter().any(|id| os.matches_id(&id.to_lowercase())) {
            return not_applicable("it is for another operating system");
        }
        Ok(())
    }

    pub fn list_required_facts(&self) -> Vec<FactRequest> {
        let mut requests: Vec<_> = self.require.iter().map(Condition::to_request).collect();
        // A certificate's dates are evaluated at the server's time.
        if requests
            .iter()
            .any(|request| matches!(request, FactRequest::Http(_)))
        {
            requests.push(FactRequest::Server);
        }
        requests
    }

    pub fn build_fix(&self) -> Fix {
        build_site_fix(
            self.fix.target.as_deref(),
            self.fix.applicability,
            sanitize(self.fix.description.trim()),
            self.fix.command.as_deref(),
        )
    }

    pub fn evaluate(&self, context: &Context) -> CheckResult {
        let mut results = Vec::new();
        let mut first_skip = None;
        for condition in &self.require {
            match self.evaluate_condition(condition, context) {
                Err(skip @ Unavailable::NotApplicable(_)) => first_skip = first_skip.or(Some(skip)),
                result => results.push(result),
            }
        }
        let conditions = pluralize(self.require.len(), "condition");
        let summary = match first_skip {
            None => format!("{conditions} met"),
            Some(skip) if results.is_empty() => return Err(skip),
            Some(_) => format!(
                "{} of {conditions} hold; the rest cannot be tested here",
                results.len()
            ),
        };
        combine_results(summary, results)
    }

    fn evaluate_condition(&self, condition: &Condition, context: &Context) -> Fact<Vec<Finding>> {
        if let Condition::Command {
            run,
            findings: true,
            ..
        } = condition
        {
            let result = context.host.command(run, condition.get_timeout())?;
            let mut findings = Vec::new();
            for mut text in parse_findings(&condition.describe_subject(), result, self.severity)? {
                if text.fixes.is_empty() {
                    text.fixes.push(self.build_fix());
                }
                let summary = text.message.clone();
                findings.push(Finding::with_custom_text(text, summary));
            }
            return Ok(findings);
        }
        let Some(summary) = condition.find_violation(context)? else {
            return Ok(Vec::new());
        };
        let text = ReportedFinding {
            code: condition.get_key().to_owned(),
            severity: self.severity,
            message: sanitize(self.purpose.trim()),
            transient: condition.is_transient(),
            fixes: vec![self.build_fix()],
            ..ReportedFinding::default()
        };
        Ok(vec![Finding::with_custom_text(text, summary)])
    }
}
