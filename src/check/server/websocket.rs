//! Whether the headers of a WebSocket upgrade reach Rancher.

use crate::check::prelude::*;
use crate::facts::rancher::{Rancher, TunnelProbeResult};
use crate::model::tls::rancher::Stage;

pub const CHECK: Check = check!(
    "server.websocket",
    Scope::Join,
    Code,
    require_server,
    evaluate
);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    UpgradeStripped,
}

fn evaluate(context: &Context) -> CheckResult {
    let rancher = context.get_rancher()?;
    context.require_expected_server()?;
    let severity = Severity::fail_or_warn(context.is_stage_required(Stage::Pod));
    if let Ok(TunnelProbeResult::Accepted {
        lost_header: Some(header),
        ..
    }) = &rancher.websocket
    {
        let summary = format!("the {header} header of a WebSocket upgrade does not reach Rancher");
        return Ok(Finding::new(severity, Code::UpgradeStripped, summary).into());
    }
    match get_real_upgrade_status(rancher) {
        Some(101) => return Ok(CheckOutput::pass("a real WebSocket upgrade succeeded")),
        Some(400) => {
            return Ok(Finding::new(
                severity,
                Code::UpgradeStripped,
                "a real WebSocket upgrade got 400",
            )
            .into());
        }
        _ => {}
    }
    if let Ok(TunnelProbeResult::Accepted { .. }) = rancher.websocket {
        return Ok(CheckOutput::pass("WebSocket upgrade headers reach Rancher"));
    }

    // Rancher checks the origin before it authenticates, and only if the Connection header asks for an upgrade.
    let origin_probe = rancher.origin_probe.as_ref();
    if origin_probe.is_some_and(|probe| probe.body_contains("origin not allowed")) {
        return Ok(CheckOutput::pass(
            "Connection: upgrade reaches Rancher; only a valid token shows the Upgrade header too",
        ));
    }
    if origin_probe.is_some_and(|probe| probe.body_contains("failed authentication")) {
        let summary =
            "Connection: upgrade seems not to reach Rancher; a valid token would confirm it";
        return Ok(Finding::warn(Code::UpgradeStripped, summary).into());
    }
    if let Err(Unavailable::Blocked(step)) = rancher.websocket {
        return blocked(step);
    }
    if let Ok(TunnelProbeResult::PathBlocked(_)) = rancher.websocket {
        return blocked(JoinStep::Authenticating);
    }
    inconclusive(format!(
        "something in front of Rancher answered the upgrade request: {}",
        origin_probe.map_or_default(|probe| probe.describe_result())
    ))
}

/// The status of the handshake with the API token, when it went to the URL that the pod uses.
fn get_real_upgrade_status(rancher: &Rancher) -> Option<u16> {
    let api = rancher.api.as_ref().ok()?;
    if api.rejected || rancher.other_url.is_some() {
        return None;
    }
    api.upgrade
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::{FactsBuilder, build_exchange};
    use crate::facts::rancher::ApiInfo;

    fn build_origin_probe_join(status: u16, body: &str) -> FactsBuilder {
        build_rancher_join().with_rancher_facts(|rancher| {
            rancher.websocket = Ok(TunnelProbeResult::UnknownToken);
            rancher.origin_probe =
                Some(build_exchange("https://rancher.test/v3/connect", status, body).last);
        })
    }

    #[test]
    fn forwarded_headers_pass() {
        assert_passes(&CHECK, build_rancher_join());
    }

    #[test]
    fn stripped_header_fails_only_a_join_that_requires_the_pod() {
        for (kind, severity) in [
            (JoinKind::SystemAgent, Severity::Warn),
            (JoinKind::Import, Severity::Fail),
        ] {
            let builder = build_rancher_join()
                .with_join(|join| join.kind = kind)
                .with_rancher_facts(|rancher| {
                    rancher.websocket = Ok(TunnelProbeResult::Accepted {
                        lost_header: Some("Upgrade"),
                        cluster: None,
                    });
                });
            assert_findings(&CHECK, builder, &[("upgrade-stripped", severity)]);
        }
    }

    #[test]
    fn rejected_real_upgrade_is_reported() {
        let builder = build_rancher_join().with_rancher_facts(|rancher| {
            rancher.api = Ok(ApiInfo {
                upgrade: Some(400),
                ..ApiInfo::default()
            });
        });
        assert_findings(&CHECK, builder, &[("upgrade-stripped", Severity::Warn)]);
    }

    #[test]
    fn origin_probe_decides_without_a_valid_token() {
        assert_passes(&CHECK, build_origin_probe_join(403, "origin not allowed"));
        assert_findings(
            &CHECK,
            build_origin_probe_join(401, "failed authentication"),
            &[("upgrade-stripped", Severity::Warn)],
        );
        assert_undecided(
            &CHECK,
            build_origin_probe_join(403, "Blocked"),
            UndecidedCause::Inconclusive,
        );
    }
}
