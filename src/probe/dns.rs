//! Resolves a server's name through every source, on the node and as a pod would.

use crate::facts::dns::{NameLookups, select_pod_resolv_conf};
use crate::join::Join;
use crate::net::dns::Dns;
use crate::rootfs::RootFs;

/// The sources in nsswitch.conf whose answers these lookups reproduce.
const MODELED_NSS_SOURCES: [&str; 5] = ["files", "dns", "myhostname", "resolve", "mymachines"];

pub async fn probe_name(
    dns: &Dns,
    join: &Join,
    root: &RootFs,
    name: String,
    from_setting: bool,
) -> NameLookups {
    let pod_lookup = async {
        if !join.kind.is_rancher() {
            return None;
        }
        let resolv_conf = select_pod_resolv_conf(join, |path| root.read_text_or_empty(path))?;
        Some(dns.search(&resolv_conf, &name).await)
    };
    let (resolved, by_server, in_pod) = tokio::join!(
        dns.resolve(&name),
        dns.query_each_nameserver(&name),
        pod_lookup
    );
    // An entry in brackets is an action, such as `[NOTFOUND=return]`.
    let other_sources = dns
        .sources
        .iter()
        .filter(|source| {
            !source.starts_with('[') && !MODELED_NSS_SOURCES.contains(&source.as_str())
        })
        .cloned()
        .collect();
    NameLookups {
        in_hosts: dns.lookup_hosts_file(&name),
        other_sources,
        name,
        from_setting,
        resolved,
        by_server,
        in_pod,
    }
}
