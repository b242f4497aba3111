//! Whether Rancher's agent-tls-mode is compatible with its /cacerts.

use crate::check::analysis::server::attach_undecided;
use crate::check::analysis::tls::find_abort_reason;
use crate::check::prelude::*;
use crate::facts::rancher::{STRICT_VERIFY_VARIABLE, find_unread_script_filter};
use crate::facts::sample::Target;
use crate::model::linux::env_file::is_unknown;
use crate::model::tls::rancher::{AbortReason, Ca, Checksum, Stage, TrustConfig};
use crate::model::tls::trust::{Trust, Verifier};

pub const CHECK: Check = check!("tls.mode", Scope::Join, Code, require_server, evaluate);

/// `public`: a public CA issued the certificate.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
#[expect(
    clippy::enum_variant_names,
    reason = "the variants are named after the released codes"
)]
enum Code {
    StrictWithoutCa { public: bool },
    StrictPodWithoutCa { public: bool },
    StrictWithoutChecksum { checksum: String },
}

fn evaluate(context: &Context) -> CheckResult {
    let config = context.get_trust_config()?;
    let target = context.get_reachable_target()?;
    let Some(ca) = config.setting else {
        return blocked(JoinStep::Answering);
    };
    let mode = if config.is_strict {
        "strict"
    } else {
        "system-store"
    };
    let ca_description = if ca.is_empty() {
        "no private CA"
    } else {
        "a CA at /cacerts"
    };
    let output = CheckOutput::new(
        format!("agent-tls-mode is {mode}, with {ca_description}"),
        find_conflict(context, &config, ca, target),
    );
    attach_undecided(output, require_known_mode(context).err())
}

fn find_conflict(
    context: &Context,
    config: &TrustConfig,
    ca: &Ca,
    target: &Target,
) -> Option<Finding> {
    let abort_reason = find_abort_reason(config, target);
    if !ca.is_empty() {
        if abort_reason != Some(AbortReason::StrictWithoutChecksum) {
            return None;
        }
        let cause = if context.join.checksum == Checksum::Erased {
            "an empty --ca-checksum erases the script's own"
        } else {
            "there is no CA checksum"
        };
        return Some(Finding::fail(
            Code::StrictWithoutChecksum {
                checksum: ca.checksum(),
            },
            format!("strict verification is on, and {cause}"),
        ));
    }

    let public = has_public_certificate(config, target);
    let aborts = matches!(
        abort_reason,
        Some(AbortReason::StrictWithoutChecksum | AbortReason::ChecksumWithoutCa)
    );
    let finding = if config.is_strict && aborts {
        let code = if config.is_container {
            Code::StrictPodWithoutCa { public }
        } else {
            Code::StrictWithoutCa { public }
        };
        Finding::fail(code, "agent-tls-mode is strict, and /cacerts is empty")
    } else if config.is_pod_strict {
        Finding::new(
            Severity::fail_or_warn(context.is_stage_required(Stage::Pod)),
            Code::StrictPodWithoutCa { public },
            "the cluster agent's pod is strict, whatever the script is told, and /cacerts is empty",
        )
    } else {
        return None;
    };
    let verification = context.get_verifications().ok().and_then(<[_]>::first);
    Some(
        finding.with_evidence_lines(
            verification.map(|verification| verification.describe_certificate()),
        ),
    )
}

fn has_public_certificate(config: &TrustConfig, target: &Target) -> bool {
    let trust = Trust::new(Verifier::Go, &[&config.stores.public], &target.name());
    target.list_distinct_chains().iter().all(|sample| {
        !trust
            .verify_chain(&sample.chain, config.time)
            .is_untrusted()
    })
}

/// The script takes its mode from a variable, else from its header.
fn require_known_mode(context: &Context) -> Fact<()> {
    let join = context.join;
    if join.kind != JoinKind::SystemAgent {
        return Ok(());
    }
    match join.get_script_variable(STRICT_VERIFY_VARIABLE) {
        Some(value) if is_unknown(value) => {
            return undecided(
                UndecidedCause::Deferred,
                format!("{STRICT_VERIFY_VARIABLE} is known only when the command runs"),
            );
        }
        Some(_) => {}
        None => {
            if let Some(filter) = find_unread_script_filter(join) {
                return undecided(
                    UndecidedCause::Deferred,
                    format!(
                        "the script passes through {}, so its mode is not known",
                        excerpt(filter)
                    ),
                );
            }
        }
    }
    // The pod's mode is in the header that Rancher serves.
    if context.get_rancher()?.public.header.is_none() {
        return blocked(JoinStep::Answering);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::FactsBuilder;
    use crate::model::cluster::script_header::ScriptHeader;

    fn build_join_without_ca() -> FactsBuilder {
        set_rancher_ca(build_rancher_join(), "").with_join(|join| join.checksum = Checksum::Absent)
    }

    fn build_edited_script_join(header: Option<ScriptHeader>) -> FactsBuilder {
        build_join_without_ca().with_join(|join| {
            join.script_filter = Some("sed".into());
            join.script_header = header;
        })
    }

    #[test]
    fn compatible_mode_passes() {
        assert_passes(&CHECK, build_rancher_join());
        assert_passes(&CHECK, disable_strict_mode(build_join_without_ca()));
    }

    #[test]
    fn strict_mode_without_a_ca_fails() {
        assert_findings(
            &CHECK,
            build_join_without_ca(),
            &[("strict-without-ca", Severity::Fail)],
        );
        let import = build_join_without_ca().with_join(|join| join.kind = JoinKind::Import);
        assert_findings(&CHECK, import, &[("strict-pod-without-ca", Severity::Fail)]);
    }

    #[test]
    fn strict_mode_with_an_empty_checksum_fails() {
        let builder = build_rancher_join().with_join(|join| join.checksum = Checksum::Erased);
        assert_findings(
            &CHECK,
            builder,
            &[("strict-without-checksum", Severity::Fail)],
        );
    }

    #[test]
    fn edited_script_is_deferred() {
        assert_undecided(
            &CHECK,
            build_edited_script_join(None),
            UndecidedCause::Deferred,
        );
    }

    #[test]
    fn header_of_the_edited_script_decides_once_it_is_read() {
        let build_join = |strict| {
            build_edited_script_join(Some(ScriptHeader {
                strict,
                ..ScriptHeader::default()
            }))
        };
        assert_findings(
            &CHECK,
            build_join(true),
            &[("strict-without-ca", Severity::Fail)],
        );
        assert_findings(
            &CHECK,
            build_join(false),
            &[("strict-pod-without-ca", Severity::Warn)],
        );
        assert_eq!(
            run_check(&CHECK, build_join(false)).unwrap().undecided,
            None
        );
    }
}
