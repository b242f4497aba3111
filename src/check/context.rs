//! One check's view of the join and of the facts that it declared.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use super::analysis::server::ProductMismatch;
use super::analysis::tls::ChainVerification;
use crate::facts::Facts;
use crate::facts::cluster::KubernetesCluster;
use crate::facts::dns::NameLookups;
use crate::facts::download::{Artifact, Download};
use crate::facts::host::Machine;
use crate::facts::mtu::PathMtu;
use crate::facts::registry::{Pulls, RegistriesFile};
use crate::facts::request::{FactRequest, HostFacts};
use crate::facts::server::Server;
use crate::join::Join;
use crate::model::cluster::version::Version;
use crate::util::fact::{Fact, FactExt};

pub struct Context<'a> {
    pub join: &'a Join,
    pub host: HostFacts<'a>,
    pub machine: &'a Machine,
    /// This node's time, in Unix seconds.
    pub time: i64,
    pub max_clock_skew: Duration,
    pub(super) cache: Rc<AnalysisCache<'a>>,
    facts: &'a Facts,
}

/// Derived state that the checks of one run share.
#[derive(Default)]
pub struct AnalysisCache<'a> {
    pub(super) mismatch: OnceCell<Option<ProductMismatch>>,
    pub(super) verifications: OnceCell<Fact<Vec<ChainVerification<'a>>>>,
}

impl<'a> Context<'a> {
    pub fn new(
        join: &'a Join,
        facts: &'a Facts,
        declared: &'a [FactRequest],
        max_clock_skew: Duration,
        cache: Rc<AnalysisCache<'a>>,
    ) -> Self {
        Self {
            join,
            host: HostFacts {
                observations: &facts.host,
                declared,
            },
            machine: &facts.machine,
            time: facts.time,
            max_clock_skew,
            cache,
            facts,
        }
    }

    fn get_declared<T>(&self, request: &FactRequest, fact: &'a Fact<T>) -> Fact<&'a T> {
        self.host.require_declared(request)?;
        fact.try_ref()
    }

    pub fn get_server(&self) -> Fact<&'a Server> {
        self.get_declared(&FactRequest::Server, &self.facts.server)
    }

    /// The lookups of the server's names. Requires [`FactRequest::Server`].
    pub fn get_names(&self) -> Fact<&'a Vec<NameLookups>> {
        self.get_declared(&FactRequest::Server, &self.facts.names)
    }

    /// Of whichever cluster the kubeconfig selects. Checks use [`Self::get_kubernetes_cluster`].
    pub(super) fn get_kubeconfig_cluster(&self) -> Fact<&'a KubernetesCluster> {
        self.get_declared(&FactRequest::Kubernetes, &self.facts.kubernetes)
    }

    pub fn get_registries_file(&self) -> Fact<&'a RegistriesFile> {
        self.get_declared(&FactRequest::RegistriesFile, &self.facts.registries_file)
    }

    pub fn get_pulls(&self) -> Fact<&'a Pulls> {
        self.get_declared(&FactRequest::Pulls, &self.facts.pulls)
    }

    pub fn get_downloads(&self) -> Fact<&'a Vec<Download>> {
        self.get_declared(&FactRequest::Downloads, &self.facts.downloads)
    }

    pub fn get_artifacts(&self) -> Fact<&'a Vec<Artifact>> {
        self.get_declared(&FactRequest::Artifacts, &self.facts.artifacts)
    }

    pub fn get_path_mtus(&self) -> Fact<&'a Vec<PathMtu>> {
        self.get_declared(&FactRequest::PathMtu, &self.facts.path_mtus)
    }

    /// The join's version, else that of its install channel. Requires [`FactRequest::Downloads`].
    pub fn get_version(&self) -> Option<&'a Version> {
        self.host.require_declared(&FactRequest::Downloads).ok()?;
        self.join
            .version
            .as_ref()
            .or(self.facts.channel_version.as_ref())
    }
}
