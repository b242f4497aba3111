//! Whether services, data or network state of an earlier cluster are left on the node.

mod cluster;
mod network;
mod rancher;

use crate::check::analysis::node::list_membership_requests;
use crate::check::prelude::*;

pub const CHECK: Check = check!(
    "host.leftovers",
    Scope::Node,
    Code,
    list_required_facts,
    evaluate
);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Running {
        service: String,
        #[serde(flatten)]
        uninstall: Uninstall,
    },
    Kubeadm,
    OldEtcd {
        directories: Vec<String>,
        #[serde(flatten)]
        uninstall: Uninstall,
    },
    OldServer {
        directories: Vec<String>,
        #[serde(flatten)]
        uninstall: Uninstall,
    },
    OldIdentity {
        directories: Vec<String>,
        #[serde(flatten)]
        uninstall: Uninstall,
    },
    ServerHost {
        service: String,
    },
    NotAMember,
    Rpms {
        #[serde(flatten)]
        uninstall: Uninstall,
    },
    OldAgent {
        files: Vec<String>,
    },
    EmptyAgentId {
        path: String,
    },
    Interlock {
        path: String,
    },
    Rke1,
    NetworkState {
        files: Option<Vec<String>>,
        links: Option<Vec<String>>,
        has_chains: bool,
    },
}

/// The variables of the fix that uninstalls the earlier installation.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Uninstall {
    uninstall_script: Option<String>,
    old_distro: &'static str,
    old_data_dir: String,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    [
        cluster::list_required_facts(join),
        rancher::list_required_facts(join),
        network::list_required_facts(),
        list_membership_requests(join),
    ]
    .concat()
}

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    let uses_system_agent = join.kind == JoinKind::SystemAgent;
    let is_registered = uses_system_agent
        && context.is_own_service_running()
        && rancher::find_other_rancher(context)?.is_none();
    let has_joined = if uses_system_agent {
        is_registered
    } else {
        context.has_already_joined()
    };

    let mut parts = Vec::new();
    if is_registered {
        parts.push(rancher::check_registered_roles(context));
    } else {
        parts.push(cluster::check_rpms(context));
        // template.identity reports a template's identities.
        if join.kind != JoinKind::Template {
            let server_host = cluster::check_server_host(context);
            let is_server_host = server_host
                .as_ref()
                .is_ok_and(|findings| !findings.is_empty());
            parts.push(server_host);
            parts.push(cluster::check_running_services(context, is_server_host));
            parts.push(rancher::check_agent_identity(context));
            parts.push(rancher::check_interlock(context));
            for distro in Distro::ALL {
                if (has_joined || is_server_host) && distro == join.distro {
                    parts.push(cluster::check_etcd_membership(context));
                } else {
                    parts.push(cluster::check_cluster_state(context, distro));
                }
            }
        }
    }
    if !has_joined {
        // The network state belongs to any installation that was found, and goes with it.
        let has_installation = parts.iter().flatten().any(|findings| !findings.is_empty());
        parts.push(rancher::check_rke1_state(context));
        if !has_installation {
            parts.push(network::check_network_state(context));
        }
    }
    let summary = if is_registered {
        // The agent's files do not name the cluster.
        "this node has already joined a cluster of this Rancher"
    } else if has_joined && join.server.is_ok() {
        "this node has already joined this cluster"
    } else if has_joined {
        "this node already runs in a cluster"
    } else {
        "nothing is left of an earlier cluster"
    };
    combine_results(summary, parts)
}

#[cfg(test)]
mod tests;
