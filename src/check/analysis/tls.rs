//! Verifies each chain as each client that may receive it would.

use std::rc::Rc;

use crate::check::prelude::*;
use crate::facts::sample::{Sample, Target};
use crate::facts::server::Server;
use crate::model::cluster::supervisor::{AGENT_NAME, ServerKind, identify_server};
use crate::model::tls::certificate::{self, Certificate};
use crate::model::tls::rancher::{AbortReason, Stage, TrustConfig};
use crate::model::tls::trust::{Trust, VerificationResult, Verifier};

const MAX_SUPERVISOR_CHAINS: usize = 16;

/// One stage's verification of one chain.
#[derive(Debug)]
pub struct ChainVerification<'a> {
    pub target: &'a Target,
    pub sample: &'a Sample,
    pub stage: Stage,
    /// The name that is verified.
    pub name: String,
    pub leaf: Option<Certificate>,
    pub server_kind: ServerKind,
    /// By the server's clock, so that a wrong clock on this node is not reported as an invalid certificate.
    pub result: VerificationResult,
    pub node_clock_result: VerificationResult,
}

impl<'a> ChainVerification<'a> {
    fn new(
        server: &Server,
        target: &'a Target,
        sample: &'a Sample,
        stage: Stage,
        trust: &Trust,
        name: &str,
    ) -> Self {
        let server_time = server.get_server_time();
        let verdict = trust.verify_chain(&sample.chain, server_time);
        let by_node_clock = if server_time == server.time {
            verdict.clone()
        } else {
            trust.verify_chain(&sample.chain, server.time)
        };
        Self {
            target,
            sample,
            stage,
            name: name.to_owned(),
            leaf: sample.chain.first().and_then(Certificate::parse),
            server_kind: identify_server(&sample.chain),
            result: verdict,
            node_clock_result: by_node_clock,
        }
    }

    /// The leaf certificate, and the address that presented it.
    pub fn describe_certificate(&self) -> String {
        let fingerprint = self
            .sample
            .chain
            .first()
            .map_or_default(certificate::format_fingerprint);
        let address = self.target.format_socket_address(self.sample.address);
        let names = self.leaf.as_ref().map_or_default(|leaf| {
            format!(
                ": {}, issued by {}",
                excerpt(&leaf.subject),
                excerpt(&leaf.issuer)
            )
        });
        format!("certificate {fingerprint} at {address}{names}")
    }

    /// It is not the intended server's certificate, so its names and dates are irrelevant.
    pub fn is_default_certificate(&self, join: &Join) -> bool {
        let is_other_server = if join.kind == JoinKind::Direct {
            !matches!(self.server_kind, ServerKind::Supervisor(_))
        } else {
            matches!(
                self.server_kind,
                ServerKind::IngressDefault | ServerKind::RancherItself
            )
        };
        is_other_server && self.result.is_untrusted()
    }
}

impl<'a> Context<'a> {
    /// Rancher's trust settings, provided that its CA could be read.
    pub fn get_trust_config(&self) -> Fact<TrustConfig<'a>> {
        let rancher = self.get_rancher()?;
        let server = self.require_expected_server()?;
        if rancher.public.setting.is_none() {
            return blocked(JoinStep::Answering);
        }
        Ok(rancher.public.build_trust_config(
            self.join,
            rancher.manifest.as_ref(),
            &server.stores,
            server.get_server_time(),
        ))
    }

    /// Never empty.
    pub fn get_verifications(&self) -> Fact<&[ChainVerification<'a>]> {
        let server = self.require_expected_server()?;
        let verify_chains = || {
            let verifications = if self.join.kind == JoinKind::Direct {
                verify_supervisor_chains(server)
            } else {
                self.verify_rancher_chains(server)
            };
            if verifications.is_empty() {
                return blocked(JoinStep::Answering);
            }
            Ok(verifications)
        };
        self.cache
            .verifications
            .get_or_init(verify_chains)
            .as_deref()
            .map_err(Unavailable::clone)
    }

    /// Without Rancher's CA, only the first download is verified, which is not enough for a pass.
    pub fn require_all_stages_verified(&self) -> Fact<()> {
        if self.join.kind.is_rancher() {
            self.get_trust_config()?;
        }
        Ok(())
    }

    fn verify_rancher_chains(&self, server: &'a Server) -> Vec<ChainVerification<'a>> {
        let config = self.get_trust_config().ok();
        let expected_ca = config.as_ref().and_then(|config| config.served);
        let mut verifications = Vec::new();
        for target in &server.targets {
            let name = target.name();
            let has_several_cas = target.group_by_ca().len() > 1;
            for sample in target.list_distinct_chains() {
                // server.cacerts reports another Rancher behind the same name.
                if let (Some(ca), Some(expected_ca)) = (sample.response.ca(), expected_ca)
                    && has_several_cas
                    && ca.body != expected_ca.body
                {
                    continue;
                }
                for &stage in &target.stages {
                    let trust = match (stage, &self.join.fetch, &config) {
                        (Stage::FirstFetch, Some(fetch), _) if fetch.insecure => continue,
                        (Stage::FirstFetch, Some(fetch), _) => {
                            let verifier = if fetch.program == "kubectl" {
                                Verifier::Go
                            } else {
                                Verifier::Curl
                            };
                            Trust::new(verifier, &[&server.stores.first_fetch], &name)
                        }
                        (.., Some(config)) => config.build_trust(stage, &sample.chain, &name),
                        (.., None) => continue,
                    };
                    verifications.push(ChainVerification::new(
                        server, target, sample, stage, &trust, &name,
                    ));
                }
            }
        }
        verifications
    }

    /// Groups the verifications in which `find_fault` finds a fault, by certificate, name and fault.
    pub fn group_faults<'s, T: PartialEq>(
        &'s self,
        find_fault: impl Fn(&'s ChainVerification<'a>) -> Option<T>,
    ) -> Fact<Vec<FaultGroup<'s, T>>> {
        let mut groups: Vec<FaultGroup<T>> = Vec::new();
        for verification in self.get_verifications()? {
            let Some(fault) = find_fault(verification) else {
                continue;
            };
            let stage = verification.stage;
            let is_fatal = self.is_stage_required(stage);
            let existing_group = groups.iter_mut().find(|group| {
                group.fault == fault
                    && group.verification.sample.chain == verification.sample.chain
                    && group.verification.name == verification.name
            });
            let Some(group) = existing_group else {
                groups.push(FaultGroup {
                    verification,
                    fault,
                    stages: vec![stage],
                    is_fatal,
                });
                continue;
            };
            group.is_fatal |= is_fatal;
            group.stages.push(stage);
            group.stages.sort();
            group.stages.dedup();
        }
        Ok(groups)
    }
}

/// A client trusts the bundle that it has just downloaded. tls.name verifies the name that a joining server uses.
fn verify_supervisor_chains(server: &Server) -> Vec<ChainVerification<'_>> {
    let target = server.main_target();
    let samples_with_ca = target
        .samples
        .iter()
        .filter_map(|sample| Some((sample, sample.response.ca()?)));
    unique_by(samples_with_ca, |(sample, ca)| {
        (sample.chain.clone(), Rc::as_ptr(ca))
    })
    .into_iter()
    .take(MAX_SUPERVISOR_CHAINS)
    .map(|(sample, ca)| {
        let trust = Trust::new(Verifier::Go, &[&ca.store], AGENT_NAME);
        ChainVerification::new(server, target, sample, Stage::Agent, &trust, AGENT_NAME)
    })
    .collect()
}

/// One fault of one certificate, with every stage that it affects.
pub struct FaultGroup<'a, T> {
    /// The first verification that found the fault.
    pub verification: &'a ChainVerification<'a>,
    pub fault: T,
    pub stages: Vec<Stage>,
    /// The join requires at least one of the stages.
    pub is_fatal: bool,
}

impl<T> FaultGroup<'_, T> {
    pub fn build_finding(&self, code: impl Serialize, summary: impl Into<String>) -> Finding {
        let finding = Finding::new(Severity::fail_or_warn(self.is_fatal), code, summary)
            .with_evidence(self.verification.describe_certificate())
            .with_evidence(format!("rejected by {}", format_list(&self.stages)));
        let target = self.verification.target;
        if target.from_setting {
            return finding.with_evidence(format!(
                "{} is Rancher's server-url setting",
                target.authority()
            ));
        }
        finding
    }
}

/// Why the script or the container would abort, at any of the chains that it may receive.
pub fn find_abort_reason(config: &TrustConfig, target: &Target) -> Option<AbortReason> {
    target
        .list_distinct_chains()
        .iter()
        .find_map(|sample| config.find_abort_reason(&sample.chain, &target.name()))
}
