//! How each stage of a Rancher registration selects its trust anchors.

use std::fmt;

use super::certificate::{self, Certificate, Der};
use super::trust::{ChainFault, Trust, TrustStore, Verifier};
use crate::util::digest::sha256;
use crate::util::format::format_list;

/// The clients that connect to a server in turn, each with its own trust store and proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    FirstFetch,
    Script,
    Agent,
    /// cattle-cluster-agent, or the Docker agent's container.
    Pod,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::FirstFetch => "the command's first download",
            Self::Script => "the install script",
            Self::Agent => "the agent service",
            Self::Pod => "the cluster agent's container",
        })
    }
}

/// A `/cacerts` body: PEM, or nothing at all.
#[derive(Debug)]
pub struct Ca {
    pub body: Vec<u8>,
    pub store: TrustStore,
}

impl Ca {
    /// `None` for any other body, such as a web page.
    pub fn parse(body: &[u8]) -> Option<Self> {
        let store: TrustStore = certificate::parse_pem(body).into();
        if store.is_empty() && !body.trim_ascii().is_empty() {
            return None;
        }
        Some(Self {
            body: body.to_vec(),
            store,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.store.is_empty()
    }

    /// The SHA-256 of the body exactly as served.
    pub fn checksum(&self) -> String {
        sha256(&self.body)
    }

    /// Rancher generates a CA with this name when it is given none.
    pub fn is_generated_by_rancher(&self) -> bool {
        self.store
            .first()
            .and_then(Certificate::parse)
            .is_some_and(|ca| ca.subject.starts_with("dynamiclistener-ca"))
    }

    pub fn format_subject_names(&self) -> String {
        format_list(self.store.iter().map(certificate::get_subject_name))
    }
}

/// `--ca-checksum` as the user wrote it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Checksum {
    #[default]
    Absent,
    /// Given as an empty argument, which erases the script's own.
    Erased,
    /// Computed when the command runs.
    Computed,
    Given(String),
}

/// Why the script, or the container, aborts before it connects.
#[derive(Clone, Debug, PartialEq)]
pub enum AbortReason {
    StrictWithoutChecksum,
    ChecksumWithoutCa,
    NotACertificate,
    WrongChecksum(String),
}

/// What each stage trusts before Rancher gives it a CA.
#[derive(Clone, Debug, Default)]
pub struct TrustStores {
    pub first_fetch: TrustStore,
    pub script: TrustStore,
    pub agent: TrustStore,
    /// The host's trust store without the site's additions, which approximates a container image's.
    pub public: TrustStore,
    /// Debian's curl reads /etc/ssl/certs even when given `--cacert`.
    pub curl_reads_ca_directory: bool,
}

#[derive(Clone, Debug)]
pub struct TrustConfig<'a> {
    pub is_strict: bool,
    /// The pod takes its mode from the server, regardless of the script's mode.
    pub is_pod_strict: bool,
    /// What `/cacerts` held; `None` when it was something else.
    pub served: Option<&'a Ca>,
    /// The `cacerts` setting, which the agent and the pod get from other endpoints.
    pub setting: Option<&'a Ca>,
    /// The effective one: the flag's, else the script header's, else the environment's.
    pub checksum: Checksum,
    /// The Docker agent, which has no script and enforces the command's checksum.
    pub is_container: bool,
    pub stores: &'a TrustStores,
    pub time: i64,
}

impl TrustConfig<'_> {
    fn has_checksum(&self) -> bool {
        matches!(self.checksum, Checksum::Given(_) | Checksum::Computed)
    }

    /// Outside strict mode, the script drops the checksum unread once the host's store trusts the server.
    pub fn discards_checksum(&self, chain: &[Der], name: &str) -> bool {
        !self.is_strict
            && !self.is_container
            && !Trust::new(Verifier::Curl, &[&self.stores.script], name)
                .verify_chain(chain, self.time)
                .is_untrusted()
    }

    pub fn find_abort_reason(&self, chain: &[Der], name: &str) -> Option<AbortReason> {
        if !self.has_checksum() {
            return self.is_strict.then_some(AbortReason::StrictWithoutChecksum);
        }
        if self.discards_checksum(chain, name) {
            return None;
        }
        let downloaded_ca = if self.is_container {
            self.setting
        } else {
            self.served
        };
        let Some(ca) = downloaded_ca else {
            return Some(AbortReason::NotACertificate);
        };
        if ca.is_empty() {
            return Some(AbortReason::ChecksumWithoutCa);
        }
        match &self.checksum {
            Checksum::Given(given) if *given != ca.checksum() => {
                Some(AbortReason::WrongChecksum(given.clone()))
            }
            _ => None,
        }
    }

    /// What a stage would trust once any [`AbortReason`] is fixed, so that one run reports later faults too.
    pub fn build_trust(&self, stage: Stage, chain: &[Der], name: &str) -> Trust {
        let ca = self.setting.filter(|ca| !ca.is_empty()).map(|ca| &ca.store);
        let curl = |stores: &[&TrustStore]| Trust::new(Verifier::Curl, stores, name);
        let go = |stores: &[&TrustStore]| Trust::new(Verifier::Go, stores, name);
        let ca_reaches_client = self.is_strict || self.has_checksum();
        match (stage, ca) {
            (Stage::Script, Some(ca))
                if ca_reaches_client && !self.discards_checksum(chain, name) =>
            {
                if self.stores.curl_reads_ca_directory {
                    curl(&[ca, &self.stores.script])
                } else {
                    curl(&[ca])
                }
            }
            (Stage::Script, _) => curl(&[&self.stores.script]),
            (Stage::FirstFetch, _) => curl(&[&self.stores.first_fetch]),
            (Stage::Agent, Some(ca))
                if self.is_strict || !is_unknown_authority(&go(&[ca]), chain, self.time) =>
            {
                go(&[ca])
            }
            (Stage::Agent, _) => go(&[&self.stores.agent]),
            (Stage::Pod, Some(ca)) if self.is_pod_strict => go(&[ca]),
            (Stage::Pod, Some(ca)) if !self.is_container || ca_reaches_client => {
                go(&[ca, &self.stores.public])
            }
            (Stage::Pod, _) => go(&[&self.stores.public]),
        }
    }
}

fn is_unknown_authority(trust: &Trust, chain: &[Der], time: i64) -> bool {
    matches!(
        trust.verify_chain(chain, time).chain,
        Some(ChainFault::UnknownIssuer(_) | ChainFault::SelfSigned | ChainFault::WrongKey)
    )
}

#[cfg(test)]
mod tests;
