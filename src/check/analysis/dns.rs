//! The server's names that this node resolves.

use crate::check::prelude::*;
use crate::facts::dns::NameLookups;
use crate::model::proxy::Route;
use crate::util::url::get_ip;

pub struct UsedName<'a> {
    pub lookups: &'a NameLookups,
    /// The join stops unless the name resolves.
    pub is_required: bool,
}

/// The names that some stage resolves on this node, and not through a proxy.
pub fn list_used_names<'a>(context: &Context<'a>) -> Fact<Vec<UsedName<'a>>> {
    let mut names = Vec::new();
    for lookups in context.get_names()? {
        let Ok(server) = context.get_server() else {
            names.push(UsedName {
                lookups,
                is_required: true,
            });
            continue;
        };
        let direct_targets: Vec<_> = server
            .targets
            .iter()
            .filter(|target| target.route == Route::Direct && target.name() == lookups.name)
            .collect();
        if !direct_targets.is_empty() {
            let is_required = direct_targets
                .iter()
                .any(|target| context.is_target_required(target));
            names.push(UsedName {
                lookups,
                is_required,
            });
        }
    }
    let server_url = context.join.server.try_ref()?;
    if !names.is_empty() {
        Ok(names)
    } else if get_ip(server_url).is_some() {
        not_applicable("the server is given by address")
    } else {
        not_applicable("the proxy resolves the server's name")
    }
}

/// One line of evidence for /etc/hosts, and one for each nameserver.
pub fn describe_lookups(lookups: &NameLookups) -> Vec<String> {
    let hosts_entry = if lookups.in_hosts.is_empty() {
        "not listed".to_owned()
    } else {
        format_list(&lookups.in_hosts)
    };
    let mut lines = vec![format!("/etc/hosts: {hosts_entry}")];
    for (server, result) in &lookups.by_server {
        lines.push(format!("nameserver {server}: {result}"));
    }
    lines
}
