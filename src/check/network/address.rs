//! Decides whether the node will find a default route, and register an address that the cluster can reach.

mod repair;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use self::repair::{Resource, find_repair};
use crate::check::analysis::node::{list_address_requests, uses_vpn};
use crate::check::prelude::*;
use crate::model::linux::network::{Interface, is_cluster_link, is_global_unicast};

pub const CHECK: Check = check!(
    "network.address",
    Scope::Node,
    Code,
    list_required_facts,
    evaluate
);

/// Rancher's script resolves these through a cloud's metadata service or a public one.
const ADDRESS_KEYWORDS: [&str; 11] = [
    "awslocal",
    "awspublic",
    "doprivate",
    "dopublic",
    "azprivate",
    "azpublic",
    "gceinternal",
    "gceexternal",
    "packetlocal",
    "packetpublic",
    "ipify",
];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    NoDefaultRoute {
        interface: Option<String>,
        needs_flannel_interface: bool,
    },
    OtherInterface {
        interface: String,
        address: String,
    },
    NotLocal {
        address: Option<String>,
    },
    FlannelInterface,
    MissingFamily,
    #[serde(rename = "bad-external")]
    InvalidExternalAddress,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    [list_address_requests(), require_server(join)].concat()
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_non_template()?;
    if uses_vpn(context.join) {
        return inconclusive("the address comes from the VPN that K3s starts");
    }
    let interfaces = context.host.interfaces()?;
    let summary = match context.get_node_address()? {
        Some(selected) => format!(
            "the node will register {} on {}",
            selected.network.addr(),
            selected.name
        ),
        None => "the address is set by the join".to_owned(),
    };
    let parts = [
        check_default_route(context, interfaces),
        check_node_ip(context, interfaces),
        check_server_interface(context, interfaces),
        check_flannel_interface(context, interfaces),
        check_ip_families(context, interfaces),
        Ok(check_external_address(context, interfaces)),
    ];
    combine_results(summary, parts)
}

fn is_address_configured(join: &Join) -> bool {
    let has_docker_address =
        join.kind == JoinKind::DockerAgent && join.settings.has("node-external-ip");
    join.settings.has("node-ip") || join.settings.has("flannel-iface") || has_docker_address
}

/// The server's address, and the interface through which the kernel reaches it.
fn find_server_route<'a>(
    context: &Context,
    interfaces: &'a [Interface],
) -> Option<(IpAddr, &'a Interface)> {
    let (server_address, local_address) = context.get_server().ok()?.path?;
    let interface = interfaces
        .iter()
        .find(|interface| interface.network.addr() == local_address)?;
    Some((server_address, interface))
}

/// The interface that a fix proposes.
fn suggest_interface<'a>(context: &Context, interfaces: &'a [Interface]) -> Option<&'a Interface> {
    let is_usable = |interface: &&Interface| is_global_unicast(interface.network.addr());
    match find_server_route(context, interfaces) {
        Some((_, interface)) => Some(interface).filter(is_usable),
        None => interfaces.iter().find(is_usable),
    }
}

fn build_not_local_code(context: &Context, interfaces: &[Interface]) -> Code {
    let suggested = suggest_interface(context, interfaces);
    Code::NotLocal {
        address: suggested.map(|interface| interface.network.addr().to_string()),
    }
}

fn check_default_route(context: &Context, interfaces: &[Interface]) -> Fact<Vec<Finding>> {
    let join = context.join;
    if let Some(name) = context.get_default_interface()? {
        if is_address_configured(join) || context.get_node_address()?.is_some() {
            return Ok(Vec::new());
        }
        let summary = format!("the default route's interface, {name}, has no address of its own");
        return Ok(vec![Finding::warn(
            build_not_local_code(context, interfaces),
            summary,
        )]);
    }
    // Flannel ignores node-ip when it selects its interface. RKE2 sets that in a chart, which is not visible here.
    let port_config = context.get_port_config();
    let runs_flannel = join.distro == Distro::K3s
        && join.runs_distro()
        && matches!(
            port_config.cni.as_str(),
            "vxlan" | "host-gw" | "wireguard-native" | "flannel"
        );
    let needs_flannel_interface = runs_flannel && !join.settings.has("flannel-iface");
    // A server uses its own flannel-backend, and an agent the cluster's.
    let is_backend_known =
        port_config.is_cni_known || (join.kind == JoinKind::Direct && join.is_server());
    let is_fatal = !is_address_configured(join) || (needs_flannel_interface && is_backend_known);
    let summary = if needs_flannel_interface && is_address_configured(join) {
        "there is no default route, and Flannel needs one unless flannel-iface is set"
    } else {
        "there is no default route"
    };
    let code = Code::NoDefaultRoute {
        interface: suggest_interface(context, interfaces).map(|interface| interface.name.clone()),
        needs_flannel_interface,
    };
    let finding = Finding::new(Severity::fail_or_warn(is_fatal), code, summary);
    Ok(vec![finding.with_possible_repair(find_repair(
        join,
        Resource::DefaultRoute,
    ))])
}

fn check_node_ip(context: &Context, interfaces: &[Interface]) -> Fact<Vec<Finding>> {
    let join = context.join;
    if !join.settings.has("node-ip") {
        return Ok(Vec::new());
    }
    let mut values = join.settings.items("node-ip").map(|(text, _)| text);
    let Some(primary) = values.next() else {
        return undecided(
            UndecidedCause::Deferred,
            "node-ip is known only when the script runs",
        );
    };
    if ADDRESS_KEYWORDS.contains(&primary) {
        return inconclusive(format!(
            "the address comes from {primary}, which prejoin does not query"
        ));
    }
    let mut findings = Vec::new();
    let address = primary.parse::<IpAddr>().ok();
    // Rancher's script also takes an interface name. For a direct join, join.config reports a malformed value.
    if context.get_node_address()?.is_none() && (address.is_some() || join.kind.is_rancher()) {
        // Only etcd binds the internal address of an RKE1 node.
        let is_tolerated = join.kind == JoinKind::DockerAgent && !join.etcd && address.is_some();
        let finding = Finding::new(
            Severity::fail_or_warn(!is_tolerated),
            build_not_local_code(context, interfaces),
            format!(
                "the node's address, {}, is on none of its interfaces",
                excerpt(primary)
            ),
        );
        let resource = address.map_or(Resource::Interface(primary), Resource::Address);
        findings.push(finding.with_possible_repair(find_repair(join, resource)));
    }
    for address in values.filter_map(|text| text.parse().ok()) {
        if !context.is_own_address(address) {
            findings.push(Finding::warn(
                build_not_local_code(context, interfaces),
                format!("the node's second address, {address}, is on none of its interfaces"),
            ));
        }
    }
    Ok(findings)
}

fn check_server_interface(context: &Context, interfaces: &[Interface]) -> Fact<Vec<Finding>> {
    let (Some(selected), Some((server_address, outgoing))) = (
        context.get_node_address()?,
        find_server_route(context, interfaces),
    ) else {
        return Ok(Vec::new());
    };
    if is_address_configured(context.join)
        || outgoing.name == selected.name
        || server_address.is_loopback()
    {
        return Ok(Vec::new());
    }
    let (interface, address) = (outgoing.name.clone(), outgoing.network.addr().to_string());
    let summary = format!(
        "the node would register {} on {}, but reaches {server_address} from {address} on {interface}",
        selected.network.addr(),
        selected.name,
    );
    Ok(vec![Finding::warn(
        Code::OtherInterface { interface, address },
        summary,
    )])
}

fn check_flannel_interface(context: &Context, interfaces: &[Interface]) -> Fact<Vec<Finding>> {
    let settings = &context.join.settings;
    if !settings.has("flannel-iface") {
        return Ok(Vec::new());
    }
    let Some(name) = settings.get_text("flannel-iface") else {
        return undecided(
            UndecidedCause::Deferred,
            "flannel-iface is known only when the script runs",
        );
    };
    let addresses: Vec<&Interface> = interfaces
        .iter()
        .filter(|interface| interface.name == name && is_global_unicast(interface.network.addr()))
        .collect();
    let ipv4_count = addresses
        .iter()
        .filter(|interface| interface.network.addr().is_ipv4())
        .count();
    let problem = if addresses.is_empty() {
        "does not exist, or has no address"
    } else if addresses.iter().all(|interface| !interface.is_up) {
        "is down"
    } else if ipv4_count > 1 && !settings.has("node-ip") {
        "has several IPv4 addresses, and no node-ip selects one"
    } else {
        return Ok(Vec::new());
    };
    let names = unique(interfaces.iter().map(|interface| &interface.name));
    let finding = Finding::fail(
        Code::FlannelInterface,
        format!("flannel-iface {} {problem}", excerpt(name)),
    )
    .with_evidence(format!("interfaces: {}", format_list(names)))
    .with_possible_repair(find_repair(context.join, Resource::Interface(name)));
    Ok(vec![finding])
}

/// A node needs an address of each IP family that the cluster's pods have.
fn check_ip_families(context: &Context, interfaces: &[Interface]) -> Fact<Vec<Finding>> {
    let ranges = context.get_cluster_ranges();
    if !ranges.known {
        return Ok(Vec::new());
    }
    for range in ranges.pods {
        let is_ipv6 = range.addr().is_ipv6();
        if let Some(problem) = explain_missing_family(context, interfaces, is_ipv6)? {
            let mut finding = Finding::fail(
                Code::MissingFamily,
                format!("the cluster's pods use {range}, and {problem}"),
            );
            if !context.join.settings.has("node-ip") {
                finding = finding
                    .with_possible_repair(find_repair(context.join, Resource::Family { is_ipv6 }));
            }
            return Ok(vec![finding]);
        }
    }
    Ok(Vec::new())
}

/// `None` also when another finding explains why the node has no address at all.
fn explain_missing_family(
    context: &Context,
    interfaces: &[Interface],
    is_ipv6: bool,
) -> Fact<Option<String>> {
    let settings = &context.join.settings;
    let family = if is_ipv6 { "IPv6" } else { "IPv4" };
    let lacks_family = |addresses: &[IpAddr]| {
        !addresses.is_empty() && addresses.iter().all(|address| address.is_ipv6() != is_ipv6)
    };
    if settings.has("node-ip") {
        let values = settings
            .values("node-ip")
            .flat_map(|(text, _)| text.split(','));
        let addresses: Option<Vec<IpAddr>> = values.map(|text| text.trim().parse().ok()).collect();
        if addresses.is_some_and(|addresses| lacks_family(&addresses)) {
            return Ok(Some(format!("node-ip has no {family} address")));
        }
        return Ok(None);
    }
    let flannel_interface = settings.get_text("flannel-iface");
    let addresses: Vec<IpAddr> = interfaces
        .iter()
        .filter(|interface| {
            !is_cluster_link(&interface.name)
                && flannel_interface.is_none_or(|name| interface.name == name)
        })
        .map(|interface| interface.network.addr())
        .filter(|address| is_global_unicast(*address))
        .collect();
    if lacks_family(&addresses) {
        return Ok(Some(format!(
            "{} has no {family} address",
            excerpt(flannel_interface.unwrap_or("this node"))
        )));
    }
    // Without node-ip or flannel-iface, an address is detected only through the default route of its family.
    let destinations = context
        .get_routes()?
        .into_iter()
        .map(|route| route.destination);
    let default_routes: Vec<IpAddr> = destinations
        .filter(|network| network.prefix_len() == 0)
        .map(|network| network.addr())
        .collect();
    if !settings.has("flannel-iface") && lacks_family(&default_routes) {
        return Ok(Some(format!(
            "without node-ip or an {family} default route, the node detects no {family} address"
        )));
    }
    Ok(None)
}

/// Rancher's script passes on any value that is neither an interface nor a keyword.
fn check_external_address(context: &Context, interfaces: &[Interface]) -> Vec<Finding> {
    let join = context.join;
    if join.kind != JoinKind::SystemAgent {
        return Vec::new();
    }
    let is_valid = |text: &str| {
        text.parse::<IpAddr>().is_ok()
            || ADDRESS_KEYWORDS.contains(&text)
            || interfaces.iter().any(|interface| interface.name == text)
    };
    let Some((value, _)) = join
        .settings
        .items("node-external-ip")
        .find(|(text, _)| !is_valid(text))
    else {
        return Vec::new();
    };
    let summary = format!(
        "--address {} is neither an IP address nor an interface",
        excerpt(value)
    );
    let repair = find_repair(join, Resource::Interface(value));
    vec![Finding::fail(Code::InvalidExternalAddress, summary).with_possible_repair(repair)]
}
