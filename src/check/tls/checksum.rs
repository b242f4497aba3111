//! Whether the CA checksum, or the hash in a K10 token, matches /cacerts.

use crate::check::analysis::tls::find_abort_reason;
use crate::check::prelude::*;
use crate::model::cluster::supervisor::{AGENT_NAME, compute_ca_hash};
use crate::model::tls::rancher::{AbortReason, Ca, Checksum};
use crate::model::tls::trust::{Trust, Verifier};
use crate::util::digest::sha256;

pub const CHECK: Check = check!("tls.checksum", Scope::Join, Code, require_server, evaluate);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    WrongChecksum { checksum: String, given: String },
    NoCa,
    WrongTokenHash { checksum: String, given: String },
}

fn evaluate(context: &Context) -> CheckResult {
    if context.join.kind == JoinKind::Direct {
        evaluate_token_hash(context)
    } else {
        evaluate_checksum(context)
    }
}

fn evaluate_checksum(context: &Context) -> CheckResult {
    let config = context.get_trust_config()?;
    let target = context.get_reachable_target()?;
    let Some(ca) = config.setting else {
        return blocked(JoinStep::Answering);
    };
    match find_abort_reason(&config, target) {
        None => {}
        Some(AbortReason::WrongChecksum(given)) => {
            // With two CAs behind one name, one that matches shows that the checksum is not the fault.
            let cas = target.group_by_ca();
            if cas.len() > 1 && cas.iter().any(|(other, _)| other.checksum() == given) {
                return blocked(JoinStep::Answering);
            }
            return Ok(build_mismatch_finding(ca, &given).into());
        }
        Some(AbortReason::ChecksumWithoutCa) if !config.is_strict => {
            return Ok(
                Finding::fail(Code::NoCa, "a CA checksum is given, and /cacerts is empty").into(),
            );
        }
        Some(AbortReason::NotACertificate) => return blocked(JoinStep::Answering),
        // tls.mode reports these.
        Some(AbortReason::ChecksumWithoutCa | AbortReason::StrictWithoutChecksum) => {
            return blocked(JoinStep::Verifying);
        }
    }
    if matches!(config.checksum, Checksum::Absent | Checksum::Erased) {
        if ca.is_empty() {
            return Ok(CheckOutput::pass(
                "no checksum is given, and Rancher has no private CA",
            ));
        }
        return not_applicable("no checksum is in force");
    }
    if config.checksum == Checksum::Given(ca.checksum()) {
        return Ok(CheckOutput::pass(format!(
            "the checksum matches {}",
            excerpt(&ca.format_subject_names())
        )));
    }
    if target
        .list_distinct_chains()
        .iter()
        .all(|sample| config.discards_checksum(&sample.chain, &target.name()))
    {
        return Ok(CheckOutput::pass(
            "the checksum is not read, because the host's trust store accepts the server",
        ));
    }
    undecided(
        UndecidedCause::Deferred,
        format!(
            "the checksum is known only when the command runs: pass --ca-checksum; it must be {}",
            ca.checksum()
        ),
    )
}

fn build_mismatch_finding(ca: &Ca, given: &str) -> Finding {
    let checksum = ca.checksum();
    let explanation =
        explain_mismatch(ca, given).map_or_default(|explanation| format!(": {explanation}"));
    // The value could be a misplaced token, so it is printed only if it looks like a digest.
    let is_digest = given
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit() || byte == b':');
    let given = if is_digest {
        excerpt(given)
    } else {
        "not a digest".to_owned()
    };
    let evidence = [
        format!("given:  {given}"),
        format!(
            "served: {checksum} ({})",
            excerpt(&ca.format_subject_names())
        ),
    ];
    Finding::fail(
        Code::WrongChecksum { checksum, given },
        format!("--ca-checksum does not match /cacerts{explanation}"),
    )
    .with_evidence_lines(evidence)
}

fn explain_mismatch(ca: &Ca, given: &str) -> Option<&'static str> {
    let is_fingerprint = ca
        .store
        .iter()
        .any(|der| given.replace(':', "").eq_ignore_ascii_case(&sha256(der)));
    if given.eq_ignore_ascii_case(&ca.checksum()) {
        Some("it must be in lower case")
    } else if given == sha256(ca.body.trim_ascii()) {
        Some("it was taken without the final line break")
    } else if is_fingerprint {
        Some("it is the certificate's fingerprint, not the file's digest")
    } else if given.len() != 64 {
        Some("it must have 64 characters")
    } else {
        None
    }
}

fn evaluate_token_hash(context: &Context) -> CheckResult {
    let server = context.require_expected_server()?;
    let Some(hash) = &context.join.token.try_ref()?.ca_hash else {
        return not_applicable("the token has no CA hash, so any CA is accepted");
    };
    let mut cas = server.main_target().group_by_ca();
    cas.retain(|(ca, _)| !ca.is_empty());
    let Some((served_ca, samples)) = cas.first() else {
        return blocked(JoinStep::Answering);
    };
    let find_matching_ca = |time| {
        cas.iter()
            .find(|(ca, _)| compute_ca_hash(&ca.body, time) == *hash)
    };
    if let Some((ca, _)) = find_matching_ca(server.time) {
        return Ok(CheckOutput::pass(format!(
            "token hash matches {}",
            excerpt(&ca.format_subject_names())
        )));
    }
    let host_trust = Trust::new(Verifier::Go, &[&server.stores.agent], AGENT_NAME);
    if samples.first().is_some_and(|sample| {
        host_trust
            .verify_chain(&sample.chain, server.time)
            .is_accepted()
    }) {
        return Ok(CheckOutput::pass(
            "the token's hash is not read, because the host's trust store accepts the server",
        ));
    }
    // The hash of a bundle depends on its validity at the current time, and clock.skew reports a wrong clock.
    if find_matching_ca(server.get_server_time()).is_some() {
        return blocked(JoinStep::Verifying);
    }
    let checksum = compute_ca_hash(&served_ca.body, server.get_server_time());
    let explanation = if hash.eq_ignore_ascii_case(&checksum) {
        "must be in lower case"
    } else {
        "is another cluster's"
    };
    let given = excerpt(hash);
    let evidence = [
        format!("in the token: {given}"),
        format!(
            "served:       {checksum} ({})",
            excerpt(&served_ca.format_subject_names())
        ),
    ];
    let finding = Finding::fail(
        Code::WrongTokenHash { checksum, given },
        format!("the token's CA hash {explanation}"),
    );
    Ok(finding.with_evidence_lines(evidence).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::analysis::server::testing::*;
    use crate::check::testing::*;
    use crate::facts::builder::{FactsBuilder, TestCa};

    #[test]
    fn checksum_must_match_the_served_ca() {
        assert_passes(&CHECK, build_rancher_join());
        let builder =
            build_rancher_join().with_join(|join| join.checksum = Checksum::Given("0".repeat(64)));
        assert_findings(&CHECK, builder, &[("wrong-checksum", Severity::Fail)]);
    }

    #[test]
    fn wrong_checksum_is_not_read_when_the_host_trusts_the_server() {
        let ca = TestCa::new("Public CA");
        let builder = disable_strict_mode(build_rancher_join_with(&ca))
            .with_join(|join| join.checksum = Checksum::Given("0".repeat(64)))
            .with_server(|server| server.stores.script = ca.bundle.store.clone());
        assert_passes(&CHECK, builder);
    }

    #[test]
    fn checksum_without_a_ca_fails() {
        assert_findings(
            &CHECK,
            disable_strict_mode(set_rancher_ca(build_rancher_join(), "")),
            &[("no-ca", Severity::Fail)],
        );
    }

    #[test]
    fn computed_checksum_is_deferred() {
        assert_undecided(
            &CHECK,
            build_rancher_join().with_join(|join| join.checksum = Checksum::Computed),
            UndecidedCause::Deferred,
        );
    }

    #[test]
    fn token_hash_must_match_the_served_ca() {
        let ca = TestCa::new("rke2-server-ca");
        let build_join = |hash| {
            FactsBuilder::agent(Distro::Rke2)
                .with_supervisor(&ca)
                .with_join(|join| join.token.as_mut().unwrap().ca_hash = Some(hash))
        };
        assert_passes(&CHECK, build_join(ca.bundle.checksum()));
        assert_findings(
            &CHECK,
            build_join("0".repeat(64)),
            &[("wrong-token-hash", Severity::Fail)],
        );
    }
}
