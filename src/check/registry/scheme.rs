//! Decides whether each registry endpoint speaks the scheme that its client will use.

use serde_json::json;

use crate::check::analysis::registry::{FailedAttempt, get_registries_path, list_failed_attempts};
use crate::check::prelude::*;
use crate::facts::registry::{Attempt, PullResult};
use crate::model::http::RequestError;

pub const CHECK: Check = check!(
    "registry.scheme",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    SpeaksHttp {
        #[serde(flatten)]
        fix: MirrorFix,
    },
    SpeaksHttps {
        #[serde(flatten)]
        fix: MirrorFix,
    },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct MirrorFix {
    registry: String,
    endpoint: String,
    path: String,
    /// A JSON merge patch for Rancher's cluster object.
    patch: String,
    cluster: Option<String>,
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    vec![
        FactRequest::Pulls,
        FactRequest::Server,
        FactRequest::RegistriesFile,
    ]
}

fn evaluate(context: &Context) -> CheckResult {
    let pulls = context.get_pulls()?;
    let failures = list_failed_attempts(pulls, |pull| {
        pull.attempts
            .iter()
            .filter(|attempt| matches!(attempt.result, PullResult::OtherScheme(_)))
            .collect()
    });
    let attempts = pulls.pulls.iter().flat_map(|pull| &pull.attempts);
    let endpoints = unique(
        attempts
            .filter(|attempt| reveals_scheme(attempt))
            .map(|attempt| attempt.endpoint.to_string()),
    );
    if endpoints.is_empty() {
        if pulls.pulls.iter().any(|pull| pull.archive.is_some()) {
            return not_applicable("no registry responds, and the images are in an archive");
        }
        return blocked(JoinStep::ReachingRegistry);
    }
    Ok(CheckOutput::new(
        format!("the scheme is right for {}", format_list(endpoints)),
        failures
            .into_iter()
            .filter_map(|failure| report_wrong_scheme(context, failure)),
    ))
}

fn reveals_scheme(attempt: &Attempt) -> bool {
    match &attempt.result {
        PullResult::Inconclusive(_)
        | PullResult::UnreadableTlsFile(..)
        | PullResult::BadTlsFile(_) => false,
        PullResult::Failed(error) => *error == RequestError::ResponseTimeout,
        _ => true,
    }
}

fn report_wrong_scheme(context: &Context, failure: FailedAttempt) -> Option<Finding> {
    let FailedAttempt { pull, attempt, .. } = failure;
    let PullResult::OtherScheme(working_origin) = &attempt.result else {
        return None;
    };
    // A merge patch replaces the whole list, so it must repeat the other mirrors.
    let mut endpoints = vec![working_origin.clone()];
    for other in &pull.attempts {
        if other.endpoint.listed && other.endpoint != attempt.endpoint {
            endpoints.push(other.endpoint.to_string());
        }
    }
    let mirrors = json!({&pull.image.registry: {"endpoint": unique(endpoints)}});
    let fix = MirrorFix {
        registry: pull.image.registry.clone(),
        endpoint: working_origin.clone(),
        path: get_registries_path(context),
        patch: json!({"spec": {"rkeConfig": {"registries": {"mirrors": mirrors}}}}).to_string(),
        cluster: context.get_cluster_id().map(str::to_owned),
    };
    let host = &attempt.endpoint.host;
    let (code, summary) = if attempt.endpoint.root.scheme() == "https" {
        (
            Code::SpeaksHttp { fix },
            format!("{host} speaks plain HTTP, and the client would use HTTPS"),
        )
    } else {
        (
            Code::SpeaksHttps { fix },
            format!("{host} speaks HTTPS, and the client would use plain HTTP"),
        )
    };
    Some(failure.build_finding(context.join, true, code, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::registry::testing::{add_pull, build_attempt};
    use crate::check::testing::{assert_findings, assert_passes, run_check};
    use crate::facts::builder::FactsBuilder;

    fn build_agent(attempts: impl Into<Vec<Attempt>>) -> FactsBuilder {
        add_pull(FactsBuilder::agent(Distro::K3s), attempts)
    }

    fn build_http_attempt() -> Attempt {
        build_attempt("a.test", PullResult::OtherScheme("http://a.test".into()))
    }

    #[test]
    fn any_http_response_passes() {
        assert_passes(
            &CHECK,
            build_agent([build_attempt("a.test", PullResult::NoSuchImage)]),
        );
    }

    #[test]
    fn wrong_scheme_fails_in_both_directions() {
        assert_findings(
            &CHECK,
            build_agent([build_http_attempt()]),
            &[("speaks-http", Severity::Fail)],
        );
        let attempt = build_attempt(
            "localhost:5000",
            PullResult::OtherScheme("https://localhost:5000".into()),
        );
        assert_findings(
            &CHECK,
            build_agent([attempt]),
            &[("speaks-https", Severity::Fail)],
        );
    }

    #[test]
    fn working_fallback_leaves_a_warning() {
        let attempts = [
            build_http_attempt(),
            build_attempt("b.test", PullResult::ManifestFound),
        ];
        assert_findings(
            &CHECK,
            build_agent(attempts),
            &[("speaks-http", Severity::Warn)],
        );
    }

    #[test]
    fn unreachable_registry_blocks_the_check() {
        let builder = build_agent([build_attempt(
            "a.test",
            PullResult::Failed(RequestError::Refused),
        )]);
        assert_eq!(
            run_check(&CHECK, builder).err(),
            Some(Unavailable::Blocked(JoinStep::ReachingRegistry))
        );
    }
}
