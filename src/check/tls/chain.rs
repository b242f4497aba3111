//! Whether each client accepts the certificate chain, with the trust store that it will use.

use crate::check::analysis::server::attach_undecided;
use crate::check::analysis::tls::{ChainVerification, FaultGroup};
use crate::check::prelude::*;
use crate::model::cluster::releases::RELEASES;
use crate::model::cluster::supervisor::{AGENT_NAME, ServerKind, find_discarded_ca};
use crate::model::proxy::Route;
use crate::model::tls::rancher::{Ca, Checksum, Stage};
use crate::model::tls::trust::{ChainFault, Trust, UninspectedReason, Verifier};

pub const CHECK: Check = check!("tls.chain", Scope::Join, Code, require_server, evaluate);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    /// `sent_alone`: the issuer is unknown, and the server sends no intermediate.
    Untrusted {
        sent_alone: bool,
    },
    FirstDownload {
        anchor: String,
        update_trust: String,
    },
    ChecksumNeeded {
        checksum: String,
    },
    HostStoreOnly,
    IngressBypassed {
        name: String,
    },
    IngressDefault {
        name: String,
    },
    CaNotGiven,
    ProxyResigns {
        name: String,
    },
    TlsTerminated,
    SmallKey,
    NoKeyUsage,
}

fn evaluate(context: &Context) -> CheckResult {
    let verifications = context.get_verifications()?;
    let groups =
        context.group_faults(|verification| verification.result.is_untrusted().then_some(()))?;
    let mut findings = Vec::new();
    for group in &groups {
        if context.join.kind == JoinKind::Direct {
            findings.push(build_supervisor_finding(group));
        } else if !is_reported_earlier(context, group) {
            findings.push(build_rancher_finding(context, verifications, group));
        }
    }
    if findings.is_empty() && !groups.is_empty() {
        return blocked(JoinStep::Verifying);
    }

    let mut undecided_reason = context.require_all_stages_verified().err();
    let uninspected = verifications.iter().find_map(|verification| {
        Some((verification, verification.result.get_uninspected_reason()?))
    });
    if let Some((verification, reason)) = uninspected {
        let summary = format!("the certificate could not be inspected: {reason}");
        if *reason == UninspectedReason::SmallRsaKey {
            findings.push(
                Finding::warn(Code::SmallKey, &summary)
                    .with_evidence(verification.describe_certificate()),
            );
        }
        undecided_reason = Some(match reason {
            UninspectedReason::CaAddedByScript => {
                Unavailable::Undecided(UndecidedCause::Deferred, summary)
            }
            _ => Unavailable::inconclusive(format!(
                "{summary}; `curl -v {}ping` shows whether curl accepts it",
                verification.target.url
            )),
        });
    }
    if context.join.kind == JoinKind::Direct && groups.is_empty() {
        let key_usage = check_key_usage(context, verifications)?;
        findings.extend(key_usage.findings);
        undecided_reason = undecided_reason.or(key_usage.undecided);
    }
    let issuer = verifications
        .iter()
        .find_map(|verification| verification.leaf.as_ref())
        .map_or_default(|leaf| excerpt(&leaf.issuer));
    attach_undecided(
        CheckOutput::new(
            format!("the chain to {issuer} is accepted by every stage"),
            findings,
        ),
        undecided_reason,
    )
}

/// tls.mode or tls.checksum reports a private CA that Rancher was never given, when the script aborts for lack of it.
fn is_reported_earlier(context: &Context, group: &FaultGroup<()>) -> bool {
    let aborts_without_ca = context.get_trust_config().is_ok_and(|config| {
        config.setting.is_some_and(Ca::is_empty)
            && (config.is_strict || matches!(config.checksum, Checksum::Given(_)))
    });
    aborts_without_ca
        && group.stages != [Stage::Pod]
        && group.verification.server_kind != ServerKind::IngressDefault
}

/// Recent clients discard CAs without keyCertSign from a bundle of several.
fn check_key_usage(context: &Context, verifications: &[ChainVerification]) -> CheckResult {
    let join = context.join;
    let server = context.get_server()?;
    let time = server.get_server_time();
    let has_ca_hash = join
        .token
        .as_ref()
        .is_ok_and(|token| token.ca_hash.is_some());
    let host_trust = Trust::new(Verifier::Go, &[&server.stores.agent], AGENT_NAME);
    let discarded_ca = verifications.iter().find_map(|verification| {
        let sample = verification.sample;
        let subject = find_discarded_ca(&sample.response.ca()?.body, has_ca_hash, time)?;
        // A client never downloads the bundle when the host's store trusts the server.
        if host_trust.verify_chain(&sample.chain, time).is_accepted() {
            None
        } else {
            Some(subject)
        }
    });
    let is_older_release = join
        .version
        .as_ref()
        .is_some_and(|version| version.predates(&RELEASES.changes.key_usage_is_required));
    let (Some(subject), false) = (discarded_ca, is_older_release) else {
        return Ok(CheckOutput::default());
    };
    let summary = format!(
        "the CA {} in /cacerts has no keyCertSign key usage",
        excerpt(&subject)
    );
    if join.version.is_some() {
        return Ok(Finding::fail(Code::NoKeyUsage, summary).into());
    }
    let reason = Unavailable::inconclusive(format!(
        "{summary}, which only recent releases require: pass --kubernetes-version"
    ));
    attach_undecided(
        Finding::warn(Code::NoKeyUsage, summary).into(),
        Some(reason),
    )
}

fn describe_rejection(verification: &ChainVerification) -> String {
    format!(
        "the certificate {}",
        excerpt(&verification.result.to_string())
    )
}

fn build_supervisor_finding(group: &FaultGroup<()>) -> Finding {
    let verification = group.verification;
    if let ServerKind::Supervisor(_) = verification.server_kind {
        let summary = format!(
            "against the cluster's own CA, {}",
            describe_rejection(verification)
        );
        return group.build_finding(Code::Untrusted { sent_alone: false }, summary);
    }
    let summary = format!(
        "something in front of the server terminates TLS at {}",
        verification.target.authority()
    );
    group.build_finding(Code::TlsTerminated, summary)
}

fn build_rancher_finding(
    context: &Context,
    verifications: &[ChainVerification],
    group: &FaultGroup<()>,
) -> Finding {
    let ca = context
        .get_trust_config()
        .ok()
        .and_then(|config| config.setting)
        .filter(|ca| !ca.is_empty());
    let is_trusted_by_other_stage = verifications.iter().any(|other| {
        other.sample.chain == group.verification.sample.chain && !other.result.is_untrusted()
    });
    let finding = diagnose_client(context, group, ca, is_trusted_by_other_stage)
        .unwrap_or_else(|| diagnose_server(group, ca));
    finding.with_evidence(match ca {
        Some(ca) => format!("/cacerts holds {}", excerpt(&ca.format_subject_names())),
        None => "/cacerts holds no CA".to_owned(),
    })
}

/// A finding when the server's chain is valid, and one client lacks its CA.
fn diagnose_client(
    context: &Context,
    group: &FaultGroup<()>,
    ca: Option<&Ca>,
    is_trusted_by_other_stage: bool,
) -> Option<Finding> {
    if group.verification.server_kind == ServerKind::IngressDefault {
        return None;
    }
    let join = context.join;
    let config = context.get_trust_config().ok();
    let rejection = describe_rejection(group.verification);
    if group.stages == [Stage::FirstFetch] && (is_trusted_by_other_stage || config.is_none()) {
        let (directory, update_command) = context.machine.os.get_trust_anchor_setup();
        let code = Code::FirstDownload {
            anchor: format!("{directory}/rancher-ca.crt"),
            update_trust: update_command.to_owned(),
        };
        return Some(group.build_finding(
            code,
            format!("for the command's first download, {rejection}"),
        ));
    }
    if let Some(ca) = ca {
        let code = Code::ChecksumNeeded {
            checksum: ca.checksum(),
        };
        if join.kind == JoinKind::DockerAgent && join.checksum == Checksum::Absent {
            return Some(group.build_finding(code, format!("with no --ca-checksum, {rejection}")));
        }
        if join.checksum == Checksum::Erased && is_trusted_by_other_stage {
            return Some(
                group.build_finding(code, format!("with an empty --ca-checksum, {rejection}")),
            );
        }
    }
    let pod_trusts_only_ca = ca.is_some() && config.is_some_and(|config| config.is_pod_strict);
    if group.stages == [Stage::Pod] && is_trusted_by_other_stage && !pod_trusts_only_ca {
        let summary = "this host trusts the certificate, but the cluster agent's pod has no access to the host's trust store";
        return Some(group.build_finding(Code::HostStoreOnly, summary));
    }
    None
}

fn diagnose_server(group: &FaultGroup<()>, ca: Option<&Ca>) -> Finding {
    let verification = group.verification;
    let name = verification.name.clone();
    let rejection = describe_rejection(verification);
    let is_generated_ca = ca.is_some_and(Ca::is_generated_by_rancher);
    let is_from_rancher_pod = verification.server_kind == ServerKind::RancherItself;
    let has_unknown_issuer = matches!(
        verification.result.chain,
        Some(ChainFault::UnknownIssuer(_))
    );
    let route = &verification.target.route;
    if verification.server_kind == ServerKind::IngressDefault {
        let summary = format!("the ingress presents its default certificate for {name}");
        group.build_finding(Code::IngressDefault { name }, summary)
    } else if is_from_rancher_pod && ca.is_some() && !is_generated_ca {
        group.build_finding(
            Code::IngressBypassed { name },
            "Rancher's own \"dynamic\" certificate is presented, so the ingress is bypassed",
        )
    } else if is_generated_ca && !is_from_rancher_pod {
        group.build_finding(
            Code::CaNotGiven,
            format!("/cacerts holds a CA that Rancher generated, and {rejection}"),
        )
    } else if has_unknown_issuer && *route != Route::Direct {
        group.build_finding(
            Code::ProxyResigns { name },
            format!("through the proxy {route}, {rejection}"),
        )
    } else {
        let sent_alone = has_unknown_issuer && verification.sample.chain.len() == 1;
        group.build_finding(Code::Untrusted { sent_alone }, rejection)
    }
}

#[cfg(test)]
mod tests;
