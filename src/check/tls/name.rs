//! Whether the certificate is valid for the name that each client verifies.

use crate::check::analysis::server::attach_undecided;
use crate::check::analysis::tls::{ChainVerification, FaultGroup};
use crate::check::prelude::*;
use crate::model::cluster::supervisor::ServerKind;
use crate::model::tls::trust::{NameFault, Verifier, find_name_fault};

pub const CHECK: Check = check!("tls.name", Scope::Join, Code, require_server, evaluate);

/// `name` is the verified name, and `names` are the certificate's.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    WrongName { name: String, names: String },
    CommonNameOnly { name: String },
    TlsSan { name: String, names: String },
}

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    let verifications = context.get_verifications()?;
    let Some(verification) = verifications
        .iter()
        .find(|verification| !verification.is_default_certificate(join))
    else {
        return blocked(JoinStep::Verifying);
    };
    let groups = context.group_faults(|verification| {
        if verification.is_default_certificate(join) {
            None
        } else {
            verification.result.name.clone()
        }
    })?;
    let mut output = CheckOutput::new(
        format!(
            "the certificate is valid for {}",
            verification.target.name()
        ),
        groups.iter().map(build_finding),
    );
    if join.kind != JoinKind::Direct {
        return attach_undecided(output, context.require_all_stages_verified().err());
    }
    // An agent without its local proxy verifies the name in its URL, as a joining server does.
    if !join.is_server() && !join.settings.is_enabled("disable-apiserver-lb") {
        output.summary = "an agent verifies 127.0.0.1, which the certificate holds".to_owned();
        return Ok(output);
    }
    let url_name = check_url_name(context, verifications);
    output.findings.extend(url_name.findings);
    attach_undecided(output, url_name.undecided)
}

fn build_finding(group: &FaultGroup<NameFault>) -> Finding {
    let name = group.verification.name.clone();
    match group.fault {
        NameFault::CommonNameOnly => {
            let summary =
                format!("the certificate names {name} only as its common name, which Go ignores");
            group.build_finding(Code::CommonNameOnly { name }, summary)
        }
        NameFault::NotListed => {
            let names = format_valid_names(group.verification);
            let summary = format!("the certificate is for {names}, not {name}");
            group.build_finding(Code::WrongName { name, names }, summary)
        }
    }
}

fn check_url_name(context: &Context, verifications: &[ChainVerification]) -> CheckOutput {
    let lacks_url_name = |verification: &&ChainVerification| {
        matches!(verification.server_kind, ServerKind::Supervisor(_))
            && verification.leaf.as_ref().is_some_and(|leaf| {
                find_name_fault(Verifier::Go, leaf, &verification.target.name()).is_some()
            })
    };
    let Some(verification) = verifications.iter().find(lacks_url_name) else {
        return CheckOutput::default();
    };
    let name = verification.target.name();
    let config = context.get_server_config();
    // The server adds a name when a client first requests it, unless tls-san-security forbids that.
    if let Ok(config) = config
        && (config.san_security != Some(true)
            || config
                .sans
                .iter()
                .flatten()
                .any(|san| san.eq_ignore_ascii_case(&name)))
    {
        return CheckOutput::default();
    }
    let names = format_valid_names(verification);
    let evidence = format!("it is valid for {names}");
    let summary = format!("the servers' certificate lacks {name}, which is not in their tls-san");
    let finding = Finding::new(
        Severity::fail_or_warn(config.is_ok()),
        Code::TlsSan { name, names },
        summary,
    );
    let mut output = CheckOutput::from(finding.with_evidence(evidence));
    // Without a token, server.token already names what the run lacks.
    if config.is_err() && context.join.token.is_ok() {
        output.undecided = Some(Unavailable::inconclusive(
            "the certificate lacks the URL's name, and the servers' tls-san-security could not be read",
        ));
    }
    output
}

fn format_valid_names(verification: &ChainVerification) -> String {
    let Some(leaf) = &verification.leaf else {
        return String::new();
    };
    let names = leaf.list_alternative_names();
    if names.is_empty() {
        return format!("only the common name {}", excerpt(&leaf.subject));
    }
    excerpt(&format_list(names))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::{FactsBuilder, SERVER_NAME, TestCa};

    /// A cluster whose certificate lacks the URL's name.
    fn build_join_without_san(builder: FactsBuilder, san_security: bool) -> FactsBuilder {
        let ca = TestCa::new("k3s-server-ca");
        set_all_chains(
            builder.with_supervisor(&ca),
            ca.issue("k3s", &["127.0.0.1"], 30),
        )
        .with_authenticated_info(|info| {
            info.config.as_mut().unwrap().san_security = Some(san_security)
        })
    }

    #[test]
    fn listed_name_passes() {
        assert_passes(&CHECK, build_rancher_join());
        assert_passes(&CHECK, build_server_join(Distro::Rke2));
    }

    #[test]
    fn unlisted_name_fails() {
        let ca = TestCa::new("Private CA");
        for (chain, code) in [
            (ca.issue("old", &["old.test"], 30), "wrong-name"),
            (ca.issue(SERVER_NAME, &[], 30), "common-name-only"),
        ] {
            assert_findings(
                &CHECK,
                set_all_chains(build_rancher_join_with(&ca), chain),
                &[(code, Severity::Fail)],
            );
        }
    }

    #[test]
    fn missing_san_fails_only_a_client_that_verifies_the_url() {
        let agent_without_proxy =
            FactsBuilder::agent(Distro::K3s).with_config("disable-apiserver-lb: true");
        for builder in [FactsBuilder::server(Distro::K3s), agent_without_proxy] {
            assert_findings(
                &CHECK,
                build_join_without_san(builder, true),
                &[("tls-san", Severity::Fail)],
            );
        }
        assert_passes(
            &CHECK,
            build_join_without_san(FactsBuilder::agent(Distro::K3s), true),
        );
        assert_passes(
            &CHECK,
            build_join_without_san(FactsBuilder::server(Distro::K3s), false),
        );
    }

    #[test]
    fn missing_san_with_unreadable_settings_is_inconclusive() {
        let builder = build_join_without_san(FactsBuilder::server(Distro::K3s), true)
            .with_authenticated_info(|info| info.config = None);
        assert_undecided(&CHECK, builder, UndecidedCause::Inconclusive);
    }
}
