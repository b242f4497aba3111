//! The lookups of a server's name, on the node and in a pod.

use std::net::IpAddr;

use crate::join::Join;
use crate::model::dns::{LookupResult, ResolvConf};
use crate::model::linux::network::is_global_unicast;

#[derive(Clone, Debug)]
pub struct NameLookups {
    pub name: String,
    /// From Rancher's `server-url` setting, rather than from the user.
    pub from_setting: bool,
    pub resolved: LookupResult,
    pub in_hosts: Vec<IpAddr>,
    pub by_server: Vec<(IpAddr, LookupResult)>,
    /// The NSS sources that the shell has and Go lacks, such as mDNS.
    pub other_sources: Vec<String>,
    /// The full name that a pod's search would end at, and its answer.
    pub in_pod: Option<(String, LookupResult)>,
}

/// The files that the kubelet may give to pods, in order of preference.
pub fn list_pod_resolv_conf_paths(join: &Join) -> Vec<&str> {
    join.settings.get_text("resolv-conf").map_or_else(
        || vec!["/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"],
        |path| vec![path],
    )
}

/// `None` when none is acceptable, and pods get 8.8.8.8.
pub fn select_pod_resolv_conf(join: &Join, read: impl Fn(&str) -> String) -> Option<ResolvConf> {
    let is_configured = join.settings.has("resolv-conf");
    let is_acceptable = |config: &ResolvConf| {
        is_configured
            || (!config.servers.is_empty()
                && config.servers.iter().all(|server| {
                    is_global_unicast(*server) || server.to_string() == "169.254.169.254"
                }))
    };
    list_pod_resolv_conf_paths(join)
        .into_iter()
        .map(|path| ResolvConf::parse(&read(path)))
        .find(is_acceptable)
        .map(|config| ResolvConf { ndots: 5, ..config })
}
