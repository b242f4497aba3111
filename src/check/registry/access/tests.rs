use super::*;
use crate::check::analysis::registry::testing::{add_pull, build_attempt};
use crate::check::testing::{assert_findings, assert_passes, assert_undecided, run_check};
use crate::facts::builder::FactsBuilder;
use crate::finding::Severity::{Fail, Warn};
use crate::model::http::RequestError;

const REFUSED: PullResult = PullResult::Failed(RequestError::Refused);
const ANONYMOUS_DENIED: PullResult = PullResult::Denied {
    status: 401,
    had_credentials: false,
};

fn build_agent(result: PullResult) -> FactsBuilder {
    add_pull(
        FactsBuilder::agent(Distro::K3s),
        [build_attempt("a.test", result)],
    )
}

fn edit_pulls(builder: FactsBuilder, edit: impl FnOnce(&mut Pulls)) -> FactsBuilder {
    builder.with_facts(|facts| edit(facts.pulls.as_mut().unwrap()))
}

#[test]
fn working_endpoint_passes() {
    assert_passes(&CHECK, build_agent(PullResult::ManifestFound));
    assert_passes(&CHECK, build_agent(PullResult::Authorized));
}

#[test]
fn each_error_has_its_code() {
    for (result, code, severity) in [
        (REFUSED, "unreachable", Fail),
        (
            PullResult::TokenService("HTTP 500".into()),
            "unreachable",
            Fail,
        ),
        (
            PullResult::BadTlsFile("missing".into()),
            "bad-tls-file",
            Fail,
        ),
        (
            PullResult::ClientCertificateRequired,
            "client-certificate",
            Fail,
        ),
        (ANONYMOUS_DENIED, "denied", Fail),
        (PullResult::NoSuchImage, "no-image", Fail),
        (
            PullResult::NotARegistry("HTML".into()),
            "not-a-registry",
            Fail,
        ),
        (PullResult::RateLimited, "rate-limited", Warn),
    ] {
        assert_findings(&CHECK, build_agent(result), &[(code, severity)]);
    }
}

#[test]
fn mirror_before_a_working_endpoint_warns_unless_it_only_lacks_the_image() {
    let build = |result| {
        let attempts = [
            build_attempt("a.test", result),
            build_attempt("b.test", PullResult::ManifestFound),
        ];
        add_pull(FactsBuilder::agent(Distro::K3s), attempts)
    };
    assert_findings(&CHECK, build(REFUSED), &[("unreachable", Warn)]);
    assert_passes(&CHECK, build(PullResult::NoSuchImage));
}

#[test]
fn archive_makes_the_registry_optional() {
    assert_passes(
        &CHECK,
        edit_pulls(build_agent(REFUSED), |pulls| {
            pulls.pulls[0].archive = Some("images.tar".into())
        }),
    );
}

#[test]
fn missing_credentials_only_warn_when_rancher_may_write_some() {
    let builder = edit_pulls(build_agent(ANONYMOUS_DENIED), |pulls| {
        pulls.settings_known = false
    });
    assert_findings(&CHECK, builder, &[("denied", Warn)]);
}

#[test]
fn credentials_in_a_secret_are_undecided() {
    let builder = edit_pulls(build_agent(ANONYMOUS_DENIED), |pulls| {
        pulls.pulls[0].attempts[0]
            .endpoint
            .config
            .hidden_credentials = true
    });
    assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
}

#[test]
fn wildcard_credentials_fail_for_containerd() {
    let builder = edit_pulls(build_agent(ANONYMOUS_DENIED), |pulls| {
        pulls.pulls[0].attempts[0]
            .endpoint
            .config
            .only_wildcard_credentials = true
    });
    assert_findings(&CHECK, builder, &[("denied", Fail)]);
}

#[test]
fn repair_must_match_the_error() {
    for (result, command, expected) in [
        (REFUSED, "docker run -d -p 5000:5000 registry:3", true),
        (REFUSED, "update-ca-certificates", false),
        (
            PullResult::NoSuchImage,
            "skopeo copy docker://a docker://b",
            true,
        ),
        (PullResult::NoSuchImage, "docker ps", false),
        (ANONYMOUS_DENIED, "docker login a.test", false),
    ] {
        let output = run_check(&CHECK, build_agent(result).with_script_step(command)).unwrap();
        assert_eq!(
            output.findings[0].possible_repair.is_some(),
            expected,
            "{command}"
        );
    }
}
