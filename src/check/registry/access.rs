//! Decides whether TLS, credentials and the first image pulls work.

mod repair;
#[cfg(test)]
mod tests;

use crate::check::analysis::registry::{
    FailedAttempt, LOGIN_ENVIRONMENT_PATH, describe_attempt, find_proxy_missing_from_service,
    get_registries_path, list_failed_attempts,
};
use crate::check::prelude::*;
use crate::facts::registry::{Attempt, Pull, PullResult, Pulls};
use crate::model::proxy::Route;
use crate::model::registry::archive::ArchiveDefect;
use crate::model::tls::trust::VerificationResult;

pub const CHECK: Check = check!(
    "registry.access",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Unreachable {
        endpoint: String,
        image: String,
        has_shell_proxy: bool,
        is_proxied: bool,
    },
    Untrusted {
        endpoint: String,
        path: String,
    },
    BadCertificate {
        endpoint: String,
    },
    BadTlsFile {
        path: String,
    },
    ClientCertificate {
        endpoint: String,
        path: String,
    },
    Denied {
        endpoint: String,
        image: String,
        path: String,
        has_credentials: bool,
    },
    NoImage {
        endpoint: String,
        image: String,
    },
    NotARegistry,
    BadArchive {
        archive: String,
    },
    RateLimited {
        endpoint: String,
    },
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![
        FactRequest::Pulls,
        FactRequest::Server,
        FactRequest::RegistriesFile,
        FactRequest::File(LOGIN_ENVIRONMENT_PATH.into()),
    ]
}

fn evaluate(context: &Context) -> CheckResult {
    let pulls = context.get_pulls()?;
    let failures =
        list_failed_attempts(pulls, |pull| Vec::from_iter(select_reported_attempt(pull)));
    let findings: Vec<Finding> = failures
        .iter()
        .filter(|failure| !is_caused_by_tls_file(failure, &failures) && is_reportable(failure))
        .filter_map(|failure| report_failure(context, *failure))
        .collect();
    if !findings.is_empty() {
        return Ok(CheckOutput::from_findings(findings));
    }
    let failed_pulls = pulls
        .pulls
        .iter()
        .filter(|pull| !pull.has_working_endpoint());
    match failed_pulls.min_by_key(|pull| pull.archive.is_some()) {
        Some(pull) => explain_unreported_failure(pulls, pull),
        None => Ok(CheckOutput::pass(summarize_access(pulls))),
    }
}

/// The first endpoint that responded with an error, else the first that did not respond.
fn select_reported_attempt(pull: &Pull) -> Option<&Attempt> {
    // registry.scheme reports that.
    if pull.has_wrong_scheme() {
        return None;
    }
    let is_relevant = |attempt: &&Attempt| {
        // It is normal for a mirror to lack an image that the next endpoint has.
        let is_broken_mirror = attempt.endpoint.listed && attempt.result != PullResult::NoSuchImage;
        !attempt.result.is_success() && (is_broken_mirror || !pull.has_working_endpoint())
    };
    pull.attempts
        .iter()
        .filter(is_relevant)
        .min_by_key(|attempt| matches!(attempt.result, PullResult::Failed(_)))
}

/// wharfie continues without a TLS file that it cannot read, and then fails to verify the same host.
fn is_caused_by_tls_file(failure: &FailedAttempt, failures: &[FailedAttempt]) -> bool {
    let is_file_error = |attempt: &Attempt| matches!(attempt.result, PullResult::BadTlsFile(_));
    let is_same_host =
        |other: &FailedAttempt| other.attempt.endpoint.host == failure.attempt.endpoint.host;
    !is_file_error(failure.attempt)
        && failures
            .iter()
            .any(|other| is_same_host(other) && is_file_error(other.attempt))
}

fn is_reportable(FailedAttempt { pull, attempt, .. }: &FailedAttempt) -> bool {
    match &attempt.result {
        PullResult::Failed(error) => {
            let is_air_gapped =
                !pull.has_working_endpoint() && (pull.from_peers || pull.archive.is_some());
            // network.proxy reports an error of the proxy.
            !is_air_gapped && !error.is_proxy_error()
        }
        // prejoin could not send the credentials that the real client will have.
        PullResult::Denied { .. } | PullResult::ClientCertificateRequired => {
            !attempt.endpoint.config.hidden_credentials
        }
        _ => true,
    }
}

fn explain_unreported_failure(pulls: &Pulls, pull: &Pull) -> CheckResult {
    if pull.has_wrong_scheme() {
        return blocked(JoinStep::ReachingRegistry);
    }
    let fallback = pulls.find_fallback_source(pull);
    if pull.archive.is_some() {
        return Ok(CheckOutput::pass(format!(
            "no registry responds; {}",
            fallback.unwrap_or_default()
        )));
    }
    if pull.find_proxy_error().is_some() {
        return blocked(JoinStep::Connecting);
    }
    let causes =
        pull.attempts
            .iter()
            .filter_map(|attempt| match (&attempt.route, &attempt.result) {
                (_, PullResult::UnreadableTlsFile(cause, _)) => Some(*cause),
                (Route::Computed(_), _) => Some(UndecidedCause::Deferred),
                _ => None,
            });
    let cause = causes.max().unwrap_or(UndecidedCause::Inconclusive);
    let reasons: Vec<String> = pull
        .attempts
        .first()
        .map(describe_attempt)
        .into_iter()
        .chain(fallback)
        .collect();
    undecided(cause, reasons.join("; "))
}

fn summarize_access(pulls: &Pulls) -> String {
    let mut hosts = Vec::new();
    for pull in &pulls.pulls {
        for attempt in &pull.attempts {
            match attempt.result {
                PullResult::ManifestFound => {
                    return format!("{} has {}", attempt.endpoint.host, pull.image);
                }
                PullResult::Authorized => hosts.push(&attempt.endpoint.host),
                _ => {}
            }
        }
    }
    format!(
        "access is granted by {}; the images' tags are not known",
        format_list(unique(hosts))
    )
}

fn report_failure(context: &Context, failure: FailedAttempt) -> Option<Finding> {
    let (code, summary) = describe_failure(context, failure)?;
    let is_conclusive = is_conclusive(context, failure);
    let mut finding = failure.build_finding(context.join, is_conclusive, code, summary);
    if !is_conclusive && !failure.pulls.settings_known {
        finding = finding.with_evidence(match context.join.api_token {
            Some(_) => "the API token did not reveal the cluster's own registry settings",
            None => "the cluster's own registry settings are not known: set PREJOIN_API_TOKEN",
        });
    }
    if finding.possible_repair.is_none() {
        finding.possible_repair = repair::find_repair(context.join, failure);
    }
    Some(finding)
}

fn describe_failure(
    context: &Context,
    FailedAttempt { pull, attempt, .. }: FailedAttempt,
) -> Option<(Code, String)> {
    let host = &attempt.endpoint.host;
    // An archive that only lacks the image may be for another purpose, so it is not the cause.
    let defective_archive = pull
        .rejected_archives
        .iter()
        .find(|archive| !matches!(archive.defect, ArchiveDefect::MissingImage(_)));
    if let (PullResult::Failed(_), Some(archive)) = (&attempt.result, defective_archive) {
        let path = excerpt(&archive.path);
        let summary = format!("{path} {}; {host} cannot be reached", archive.defect);
        return Some((Code::BadArchive { archive: path }, summary));
    }
    let (endpoint, image, path) = (
        host.clone(),
        pull.image.to_string(),
        get_registries_path(context),
    );
    let has_shell_proxy = find_proxy_missing_from_service(context).is_some();
    let is_proxied = attempt.route != Route::Direct;
    Some(match &attempt.result {
        PullResult::Failed(error) => (
            Code::Unreachable {
                endpoint,
                image,
                has_shell_proxy,
                is_proxied,
            },
            format!("{host} cannot be reached: {error}"),
        ),
        PullResult::TokenService(reason) => (
            Code::Unreachable {
                endpoint,
                image,
                has_shell_proxy,
                is_proxied,
            },
            format!("the token service of {host} fails: {}", excerpt(reason)),
        ),
        PullResult::Untrusted(verification) => (
            if verification.is_untrusted() {
                Code::Untrusted { endpoint, path }
            } else {
                Code::BadCertificate { endpoint }
            },
            format!(
                "the certificate of {host} {}",
                excerpt(&verification.to_string())
            ),
        ),
        PullResult::BadTlsFile(reason) => (
            Code::BadTlsFile { path },
            format!("for {host}, {}", excerpt(reason)),
        ),
        PullResult::ClientCertificateRequired => (
            Code::ClientCertificate { endpoint, path },
            format!("{host} requires a client certificate that it accepts"),
        ),
        &PullResult::Denied {
            status,
            had_credentials,
        } => {
            let summary = if had_credentials {
                format!("{host} rejects the configured credentials ({status})")
            } else if attempt.endpoint.config.only_wildcard_credentials {
                format!("{host} requires credentials, and containerd ignores those under \"*\"")
            } else {
                format!("{host} requires credentials ({status}), and none are configured for it")
            };
            (
                Code::Denied {
                    endpoint,
                    image,
                    path,
                    has_credentials: had_credentials,
                },
                summary,
            )
        }
        PullResult::NoSuchImage => {
            let tag = pull.image.tag.as_deref().unwrap_or_default();
            (
                Code::NoImage { endpoint, image },
                format!("{host} does not have {}:{tag}", attempt.endpoint.repository),
            )
        }
        PullResult::NotARegistry(reason) => (
            Code::NotARegistry,
            format!(
                "{} does not respond as a registry: {}",
                attempt.endpoint,
                excerpt(reason)
            ),
        ),
        PullResult::RateLimited => (
            Code::RateLimited { endpoint },
            format!("{host} responds with 429, too many requests"),
        ),
        PullResult::ManifestFound
        | PullResult::Authorized
        | PullResult::OtherScheme(_)
        | PullResult::UnreadableTlsFile(..)
        | PullResult::Inconclusive(_) => return None,
    })
}

/// Unless the settings are known, Rancher may still write a CA or credentials.
fn is_conclusive(context: &Context, FailedAttempt { pulls, attempt, .. }: FailedAttempt) -> bool {
    match &attempt.result {
        PullResult::Untrusted(verification) => {
            pulls.settings_known && !is_caused_by_clock(context, verification)
        }
        PullResult::ClientCertificateRequired
        | PullResult::Denied {
            had_credentials: false,
            ..
        } => pulls.settings_known,
        PullResult::RateLimited => false,
        _ => true,
    }
}

/// The certificate is valid at the server's time, so only this node's clock rejects it.
fn is_caused_by_clock(context: &Context, verification: &VerificationResult) -> bool {
    let Some(dates) = &verification.dates else {
        return false;
    };
    let is_valid_at_server =
        (dates.not_before..=dates.not_after).contains(&context.get_reference_time());
    is_valid_at_server && !verification.is_untrusted() && verification.name.is_none()
}
