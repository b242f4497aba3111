//! Whether the join command would be accepted, and do what its author intended.

use super::diagnostics::{list_findings, list_required_facts};
use super::files::check_named_files;
use crate::check::prelude::*;
use crate::join::diagnostic::SourceLocation;

pub const CHECK: Check = check!(
    "join.command",
    Scope::Join,
    super::diagnostics::Code,
    list_required_facts,
    evaluate
);

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    if !join.has_command {
        return not_applicable("no command was given");
    }
    let form = match join.kind {
        JoinKind::SystemAgent => "a Rancher registration".to_owned(),
        JoinKind::DockerAgent => "a Rancher Docker agent".to_owned(),
        JoinKind::Import => "a Rancher cluster import".to_owned(),
        _ => format!("{} {}", join.distro, join.get_role_name()),
    };
    let is_command = |location: &SourceLocation| *location == SourceLocation::Command;
    let mut parts = vec![Ok(list_findings(context, is_command))];
    parts.extend(check_named_files(context, is_command));
    if !join.unresolved_values.is_empty() {
        let reason = format!(
            "only running the command would give {}",
            format_list(&join.unresolved_values)
        );
        parts.push(undecided(UndecidedCause::Deferred, reason));
    }
    combine_results(format!("the command reads as {form}"), parts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
    use crate::facts::builder::FactsBuilder;
    use crate::join::diagnostic::{
        DiagnosticKind, DropReason, InputDiagnostic, InstallerDefect, ScriptEncoding,
    };
    use crate::join::{JoinValue, Role, UnresolvedValue};

    fn build_command() -> FactsBuilder {
        FactsBuilder::agent(Distro::K3s).with_join(|join| join.has_command = true)
    }

    #[track_caller]
    fn assert_reported(kind: DiagnosticKind, code: &str, severity: Severity) {
        let diagnostic = InputDiagnostic {
            location: SourceLocation::Command,
            kind,
        };
        let builder = build_command().with_join(|join| join.diagnostics.push(diagnostic));
        assert_findings(&CHECK, builder, &[(code, severity)]);
    }

    #[test]
    fn valid_command_passes() {
        assert_passes(&CHECK, build_command());
    }

    #[test]
    fn does_not_apply_without_a_command() {
        let result = run_check(&CHECK, FactsBuilder::agent(Distro::K3s));
        assert!(matches!(result, Err(Unavailable::NotApplicable(_))));
    }

    #[test]
    fn unresolved_value_is_deferred() {
        let token = UnresolvedValue::Value(JoinValue::Token);
        let builder = build_command().with_join(|join| join.unresolved_values.push(token));
        assert_undecided(&CHECK, builder, UndecidedCause::Deferred);
    }

    #[test]
    fn rejected_command_fails() {
        for (kind, code) in [
            (DiagnosticKind::Typography("curly quotes"), "typography"),
            (
                DiagnosticKind::ShellSyntax("unterminated quote".into()),
                "shell-syntax",
            ),
            (
                DiagnosticKind::ScriptEncoding(ScriptEncoding::Crlf),
                "script-encoding",
            ),
            (
                DiagnosticKind::IncompleteInstaller(InstallerDefect::Empty),
                "incomplete-installer",
            ),
            (DiagnosticKind::ShellTakesArguments, "shell-arguments"),
            (DiagnosticKind::JoinedValue("--token"), "unknown-flag"),
            (DiagnosticKind::MissingValue("--token".into()), "bad-value"),
            (DiagnosticKind::UrlWithoutTokenVariable, "no-token-variable"),
            (DiagnosticKind::NoRole, "no-role"),
            (DiagnosticKind::OtherRole(Role::Server), "other-role"),
            (DiagnosticKind::Placeholder(JoinValue::Token), "placeholder"),
        ] {
            assert_reported(kind, code, Severity::Fail);
        }
    }

    #[test]
    fn unknown_flag_fails_unless_it_may_be_newer() {
        for (closest_match, severity) in [(Some("token"), Severity::Fail), (None, Severity::Warn)] {
            let kind = DiagnosticKind::UnknownFlag {
                flag: "--tokn".into(),
                closest_match,
            };
            assert_reported(kind, "unknown-flag", severity);
        }
    }

    #[test]
    fn lost_variable_fails_only_when_required() {
        for (reason, code) in [
            (DropReason::Sudo, "lost-variable"),
            (DropReason::Rke2Installer, "unsaved-variable"),
        ] {
            for (is_required, severity) in [(true, Severity::Fail), (false, Severity::Warn)] {
                let kind = DiagnosticKind::LostVariable {
                    name: "NAME".into(),
                    reason,
                    is_required,
                };
                assert_reported(kind, code, severity);
            }
        }
    }

    #[test]
    fn unset_variable_warns_because_it_may_be_set_at_run_time() {
        assert_reported(
            DiagnosticKind::UnsetVariable("TOKEN".into()),
            "unset-variable",
            Severity::Warn,
        );
        assert_reported(
            DiagnosticKind::UnsetVariableInSecret,
            "unset-variable",
            Severity::Warn,
        );
    }
}
