//! The files that make a machine a node of some cluster.

use crate::check::prelude::*;

/// The files of Rancher's system agent.
pub struct AgentFiles {
    pub id: String,
    pub connection: String,
    /// Present while a plan is being applied.
    pub interlock: String,
}

impl AgentFiles {
    pub fn new(join: &Join) -> Self {
        let directory = join
            .get_script_variable("CATTLE_AGENT_VAR_DIR")
            .unwrap_or("/var/lib/rancher/agent");
        Self {
            id: join.get_agent_id_path(),
            connection: format!("{directory}/rancher2_connection_info.json"),
            interlock: format!("{directory}/interlock/applyinator-active"),
        }
    }

    pub fn list_identity_paths(&self) -> Vec<String> {
        vec![self.id.clone(), self.connection.clone()]
    }
}

/// What only a node that has run RKE2 or K3s has. Images and manifests are preparation.
pub struct ClusterFiles {
    pub data_dir: String,
    pub etcd_data: String,
    pub server_ca: String,
    pub agent_ca: String,
    other_paths: [String; 3],
}

impl ClusterFiles {
    pub fn new(join: &Join, distro: Distro) -> Self {
        let data_dir = if distro == join.distro {
            join.get_data_dir()
        } else {
            distro.get_default_data_dir()
        };
        Self {
            etcd_data: format!("{data_dir}/server/db/etcd/member"),
            server_ca: format!("{data_dir}/server/tls/server-ca.crt"),
            agent_ca: format!("{data_dir}/agent/server-ca.crt"),
            other_paths: [
                format!("{data_dir}/server/db/state.db"),
                format!("{data_dir}/agent/client-kubelet.crt"),
                format!(
                    "{data_dir}/agent/etc/{}-agent-load-balancer.json",
                    distro.get_executable_name()
                ),
            ],
            data_dir,
        }
    }

    pub fn list_paths(&self) -> Vec<String> {
        let named_paths = [&self.etcd_data, &self.server_ca, &self.agent_ca];
        named_paths
            .into_iter()
            .chain(&self.other_paths)
            .cloned()
            .collect()
    }

    pub fn list_state_directories(&self) -> Vec<String> {
        vec![
            format!("{}/agent", self.data_dir),
            format!("{}/server", self.data_dir),
        ]
    }
}

/// The entries of [`ClusterFiles`], for both distributions.
pub fn list_cluster_file_requests(join: &Join) -> Vec<FactRequest> {
    let paths = Distro::ALL.map(|distro| ClusterFiles::new(join, distro).list_paths());
    build_requests(FactRequest::Entry, paths.concat())
}

pub fn filter_existing_paths(context: &Context, paths: Vec<String>) -> Fact<Vec<String>> {
    let mut existing = Vec::new();
    for path in paths {
        if context.host.exists(&path)? {
            existing.push(path);
        }
    }
    Ok(existing)
}
