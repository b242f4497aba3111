//! Accessors for what an API shows of the cluster.

use crate::check::prelude::*;
use crate::facts::cluster::{KubernetesCluster, RancherCluster};

/// For [`Context::get_kubernetes_cluster`].
pub fn list_cluster_requests(_: &Join) -> Vec<FactRequest> {
    vec![FactRequest::Server, FactRequest::Kubernetes]
}

impl<'a> Context<'a> {
    /// Whether the Rancher API, and not a kubeconfig, is the source of the cluster's nodes.
    pub fn uses_rancher_api(&self) -> bool {
        let join = self.join;
        join.kind == JoinKind::SystemAgent
            && (join.api_token.is_some() || join.kubeconfig.is_none())
    }

    pub fn get_kubernetes_cluster(&self) -> Fact<&'a KubernetesCluster> {
        if !self.join.runs_distro() {
            return not_applicable("it applies to RKE2 and K3s nodes");
        }
        if self.join.kubeconfig.is_none() {
            return not_applicable("only --kubeconfig shows the cluster's nodes and version");
        }
        let cluster = self.get_kubeconfig_cluster()?;
        if self.is_other_cluster(cluster) {
            return inconclusive(
                "the kubeconfig has neither the CA nor a server address of the cluster that this node joins",
            );
        }
        Ok(cluster)
    }

    /// The CA alone does not tell, because a kubeconfig from Rancher has Rancher's.
    fn is_other_cluster(&self, cluster: &KubernetesCluster) -> bool {
        let (Ok(server), Ok(info), Ok(servers)) = (
            self.get_server(),
            self.get_authenticated_info(),
            &cluster.servers,
        ) else {
            return false;
        };
        let kubeconfig = self.join.kubeconfig.as_ref();
        let trusted = kubeconfig
            .and_then(|kubeconfig| kubeconfig.ca.as_deref())
            .unwrap_or_default();
        let has_same_ca = (server.main_target().group_by_ca().iter())
            .any(|(ca, _)| ca.store.iter().any(|der| trusted.contains(der)));
        let has_same_server = info.advertised.iter().any(|socket| {
            servers
                .iter()
                .any(|member| member.addresses.contains(&socket.ip()))
        });
        !has_same_ca && !has_same_server && !info.advertised.is_empty()
    }

    /// Requires [`FactRequest::Server`].
    pub fn get_rancher_cluster(&self) -> Fact<&'a RancherCluster> {
        if self.join.kind != JoinKind::SystemAgent {
            return not_applicable("it is about custom clusters");
        }
        if self.join.api_token.is_none() {
            return not_applicable(
                "Rancher shows the cluster and its servers only to an API token (PREJOIN_API_TOKEN)",
            );
        }
        self.get_rancher()?.api.try_ref()?.state.try_ref()
    }
}
