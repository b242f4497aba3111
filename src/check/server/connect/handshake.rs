//! The addresses that respond to a minimal handshake, and not to that of the real clients.

use super::Code;
use crate::check::prelude::*;
use crate::facts::sample::{HandshakeFeature, Target};
use crate::model::tls::rancher::Stage;

/// The first Kubernetes release that is built with Go 1.24, which sends an ML-KEM key share by default.
const FIRST_POST_QUANTUM_MINOR: u32 = 33;

pub(super) fn list_findings(context: &Context, target: &Target) -> Vec<Finding> {
    let join = context.join;
    let is_required = context.is_target_required(target);
    let mut findings = Vec::new();
    for (feature, failures) in group_by(&target.handshake_failures, |failure| failure.feature) {
        let sockets = format_list(
            failures
                .iter()
                .map(|failure| target.format_socket_address(failure.address)),
        );
        let finding = match feature {
            HandshakeFeature::Http2 => Finding::new(
                Severity::fail_or_warn(is_required),
                Code::Http2Broken,
                format!(
                    "{sockets}: requests fail when HTTP/2 is offered, and succeed with HTTP/1.1"
                ),
            ),
            HandshakeFeature::PostQuantumKeyShare => {
                let has_go_client =
                    join.kind != JoinKind::Import && target.stages != [Stage::FirstFetch];
                let is_older_release = join
                    .version
                    .as_ref()
                    .is_some_and(|version| version.minor < FIRST_POST_QUANTUM_MINOR);
                Finding::new(
                    Severity::fail_or_warn(is_required && has_go_client && !is_older_release),
                    Code::LargeClientHello,
                    format!(
                        "{sockets}: the handshake fails with a full-size ClientHello, and succeeds with a small one"
                    ),
                )
            }
        };
        let errors = unique(failures.iter().map(|failure| failure.error.to_string()));
        findings.push(finding.with_evidence_lines(errors));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::super::CHECK;
    use super::*;
    use crate::check::analysis::server::testing::{build_agent_join, build_rancher_join};
    use crate::check::testing::assert_findings;
    use crate::facts::builder::FactsBuilder;
    use crate::facts::sample::HandshakeFailure;
    use crate::model::http::RequestError;

    fn add_failure(builder: FactsBuilder, feature: HandshakeFeature) -> FactsBuilder {
        builder.with_server(|server| {
            server.targets[0].handshake_failures.push(HandshakeFailure {
                address: None,
                feature,
                error: RequestError::Closed,
            });
        })
    }

    #[test]
    fn broken_http2_fails() {
        let builder = add_failure(build_rancher_join(), HandshakeFeature::Http2);
        assert_findings(&CHECK, builder, &[("http2-broken", Severity::Fail)]);
    }

    #[test]
    fn rejected_key_share_fails_only_for_a_release_that_sends_one() {
        for (version, severity) in [
            ("v1.33.5+rke2r1", Severity::Fail),
            ("v1.30.5+rke2r1", Severity::Warn),
        ] {
            let builder = build_agent_join().with_version(version);
            let builder = add_failure(builder, HandshakeFeature::PostQuantumKeyShare);
            assert_findings(&CHECK, builder, &[("large-client-hello", severity)]);
        }
    }
}
