//! The configuration, links and firewall chains of an earlier CNI.

use super::Code;
use crate::check::analysis::node::LINKS_DIRECTORY;
use crate::check::prelude::*;
use crate::model::linux::network::is_cluster_link;

const CNI_CONFIG_DIRECTORY: &str = "/etc/cni/net.d";
const CNI_LEASE_DIRECTORY: &str = "/var/lib/cni/networks";
const OTHER_CNI_USERS: [&str; 3] = ["podman", "nerdctl", "crio"];
const CHAIN_PREFIXES: [&str; 3] = ["KUBE-", "cali-", "CILIUM_"];

pub fn list_required_facts() -> Vec<FactRequest> {
    let mut requests = build_requests(
        FactRequest::Listing,
        [CNI_CONFIG_DIRECTORY, CNI_LEASE_DIRECTORY, LINKS_DIRECTORY],
    );
    requests.push(FactRequest::Firewall);
    requests
}

/// Leases, links and chains can add only to a warning, so they are left out when they cannot be read.
pub fn check_network_state(context: &Context) -> Fact<Vec<Finding>> {
    let mut files = Vec::new();
    for name in context.host.listing(CNI_CONFIG_DIRECTORY)? {
        if name.contains(".conf") && !OTHER_CNI_USERS.iter().any(|user| name.contains(user)) {
            files.push(format!("{CNI_CONFIG_DIRECTORY}/{name}"));
        }
    }
    for name in context
        .host
        .listing(CNI_LEASE_DIRECTORY)
        .unwrap_or_default()
    {
        if matches!(name.as_str(), "cbr0" | "k8s-pod-network") {
            files.push(format!("{CNI_LEASE_DIRECTORY}/{name}"));
        }
    }
    let mut links = context
        .host
        .listing(LINKS_DIRECTORY)
        .unwrap_or_default()
        .to_vec();
    links.retain(|name| is_cluster_link(name));
    let chains = find_cluster_chain(context)
        .map(|name| format!("firewall chains such as {}", excerpt(name)));
    if files.is_empty() && links.is_empty() && chains.is_none() {
        return Ok(Vec::new());
    }
    let summary = format!(
        "an earlier CNI has left {}",
        format_list(files.iter().chain(&links).chain(&chains))
    );
    let code = Code::NetworkState {
        files: (!files.is_empty()).then_some(files),
        links: (!links.is_empty()).then_some(links),
        has_chains: chains.is_some(),
    };
    Ok(vec![Finding::warn(code, summary)])
}

fn find_cluster_chain<'a>(context: &Context<'a>) -> Option<&'a String> {
    let names = context
        .host
        .firewall()
        .ok()?
        .tables
        .iter()
        .flat_map(|table| table.chains.keys());
    names
        .filter(|name| CHAIN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .min()
}
