//! Whether a joining server's critical settings equal the cluster's.

mod unenforced;

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;

use self::unenforced::{compare_cni, compare_default_registry};
use crate::check::analysis::node::{
    DEFAULT_POD_RANGE, DEFAULT_SERVICE_RANGE, list_address_requests,
};
use crate::check::prelude::*;
use crate::model::cluster::releases::RELEASES;
use crate::model::cluster::supervisor::ServerConfig;
use crate::model::linux::env_file::is_unknown;
use crate::model::tls::rancher::Stage;

pub const CHECK: Check = check!(
    "server.config",
    Scope::Join,
    Code,
    list_required_facts,
    evaluate
);

const DEFAULT_IPV6_POD_RANGE: &str = "fd00:42::/56";
const DEFAULT_IPV6_SERVICE_RANGE: &str = "fd00:43::/112";
/// The first minor release in which every patch gives each service range a default DNS address.
const DNS_PER_RANGE_FROM_MINOR: u32 = 29;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Mismatch { key: String, value: String },
    FlannelEnvironment { assignments: String },
    OtherCni { cni: String },
    OtherRegistry { registry: String },
    ExternalRuntime { key: String },
}

struct Comparison {
    key: &'static str,
    node_value: Fact<String>,
    /// Empty when the server's release does not report it.
    cluster_value: String,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    [
        vec![FactRequest::Server],
        if join.is_server() {
            list_address_requests()
        } else {
            Vec::new()
        },
    ]
    .concat()
}

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    context.get_server()?;
    if !join.is_server() && join.kind == JoinKind::Direct {
        return evaluate_agent(context);
    }
    let cluster = context.get_server_config()?;
    let mut comparisons = list_network_comparisons(context, cluster);
    comparisons.extend(list_other_comparisons(join, cluster));
    comparisons.retain(|comparison| !comparison.cluster_value.is_empty());
    let summary = format!(
        "{} match the cluster's",
        pluralize(comparisons.len(), "critical setting")
    );
    let mut results: Vec<_> = comparisons
        .into_iter()
        .map(|comparison| compare_setting(join, comparison))
        .collect();
    results.push(compare_flannel_environment(join, cluster));
    results.push(compare_cni(join, cluster));
    results.push(compare_default_registry(join, cluster));
    combine_results(summary, results)
}

/// An agent takes its settings from the cluster, and exits when the embedded registry has no embedded containerd.
fn evaluate_agent(context: &Context) -> CheckResult {
    let Some(key) = context.join.settings.find_external_runtime_key() else {
        return not_applicable("only a joining server's settings must match");
    };
    if context.get_server_config()?.embedded_registry != Some(true) {
        return Ok(CheckOutput::pass(
            "the cluster permits an external container runtime",
        ));
    }
    let summary = format!(
        "{key} is set, and the cluster's embedded registry requires the embedded containerd"
    );
    Ok(Finding::fail(
        Code::ExternalRuntime {
            key: key.to_owned(),
        },
        summary,
    )
    .into())
}

fn compare_setting(join: &Join, comparison: Comparison) -> Fact<Vec<Finding>> {
    let key = comparison.key;
    require_known_value(join, key)?;
    let node_value = comparison.node_value?;
    if node_value == comparison.cluster_value {
        return Ok(Vec::new());
    }
    // RKE2's documentation lists disable-kube-proxy as critical, but the servers do not compare it.
    let severity = Severity::fail_or_warn(key != "disable-kube-proxy");
    let value = excerpt(&comparison.cluster_value);
    let summary = format!(
        "{key} is {} here and {value} in the cluster",
        excerpt(&node_value)
    );
    Ok(vec![Finding::new(
        severity,
        Code::Mismatch {
            key: key.to_owned(),
            value,
        },
        summary,
    )])
}

fn require_known_value(join: &Join, key: &str) -> Fact<()> {
    if join
        .settings
        .values(key)
        .any(|(value, _)| is_unknown(value))
    {
        return undecided(
            UndecidedCause::Deferred,
            format!("{key} is known only when the command runs"),
        );
    }
    Ok(())
}

fn list_network_comparisons(context: &Context, cluster: &ServerConfig) -> Vec<Comparison> {
    let join = context.join;
    let pod_ranges = get_ranges(
        context,
        "cluster-cidr",
        DEFAULT_POD_RANGE,
        DEFAULT_IPV6_POD_RANGE,
    );
    let service_ranges = get_ranges(
        context,
        "service-cidr",
        DEFAULT_SERVICE_RANGE,
        DEFAULT_IPV6_SERVICE_RANGE,
    );
    let mut comparisons = vec![
        Comparison {
            key: "cluster-cidr",
            node_value: pod_ranges.map(|ranges| ranges.iter().join(",")),
            cluster_value: cluster.list_pod_ranges().iter().join(","),
        },
        Comparison {
            key: "service-cidr",
            node_value: service_ranges.map(|ranges| ranges.iter().join(",")),
            cluster_value: cluster.list_service_ranges().iter().join(","),
        },
    ];
    let mut dns_addresses = join.settings.parse_list::<IpAddr>("cluster-dns");
    let mut cluster_dns_addresses = cluster.cluster_dns.clone().unwrap_or_default();
    if dns_addresses.is_empty() {
        // The default follows service-cidr. It is taken from the cluster's, so that one mismatch is reported once.
        dns_addresses = cluster
            .list_service_ranges()
            .iter()
            .filter_map(get_default_dns_address)
            .collect();
        if join
            .version
            .as_ref()
            .is_some_and(|version| version.minor < DNS_PER_RANGE_FROM_MINOR)
        {
            dns_addresses.truncate(1);
            cluster_dns_addresses.truncate(1);
        }
    }
    if !dns_addresses.is_empty() {
        comparisons.push(Comparison {
            key: "cluster-dns",
            node_value: Ok(dns_addresses.iter().join(",")),
            cluster_value: cluster_dns_addresses.iter().join(","),
        });
    }
    comparisons
}

/// The network address plus 10.
fn get_default_dns_address(range: &IpNet) -> Option<IpAddr> {
    // `hosts` omits the network address only for IPv4.
    range
        .hosts()
        .nth(if range.addr().is_ipv4() { 9 } else { 10 })
}

/// An unset range defaults to the family of the node's first address.
fn get_ranges(
    context: &Context,
    key: &str,
    ipv4_default: &str,
    ipv6_default: &str,
) -> Fact<Vec<IpNet>> {
    let settings = &context.join.settings;
    let ranges = settings.parse_list::<IpNet>(key);
    if !ranges.is_empty() {
        return Ok(ranges.iter().map(IpNet::trunc).collect());
    }
    let is_ipv6 = match settings.parse_list::<IpAddr>("node-ip").first() {
        Some(address) => address.is_ipv6(),
        None => context
            .get_node_address()?
            .is_some_and(|interface| interface.network.addr().is_ipv6()),
    };
    let default = if is_ipv6 { ipv6_default } else { ipv4_default };
    Ok(default.parse().into_iter().collect())
}

fn list_other_comparisons(join: &Join, cluster: &ServerConfig) -> Vec<Comparison> {
    let compare_text = |key, default: &str, cluster_value: &Option<String>| Comparison {
        key,
        node_value: Ok(join.settings.get_text(key).unwrap_or(default).to_owned()),
        cluster_value: cluster_value.clone().unwrap_or_default(),
    };
    let compare_boolean = |key, cluster_value: Option<bool>| Comparison {
        key,
        node_value: Ok(join.settings.is_enabled(key).to_string()),
        cluster_value: cluster_value.map_or_default(|value| value.to_string()),
    };
    let mut comparisons = vec![
        compare_text("cluster-domain", "cluster.local", &cluster.cluster_domain),
        compare_text(
            "egress-selector-mode",
            "agent",
            &cluster.egress_selector_mode,
        ),
        compare_text(
            "secrets-encryption-provider",
            "aescbc",
            &cluster.encrypt_provider,
        ),
        Comparison {
            node_value: is_cloud_controller_disabled(join).map(|value| value.to_string()),
            ..compare_boolean("disable-cloud-controller", cluster.disable_cloud_controller)
        },
        compare_boolean("embedded-registry", cluster.embedded_registry),
        compare_boolean("supervisor-metrics", cluster.supervisor_metrics),
        compare_boolean("disable-kube-proxy", cluster.disable_kube_proxy),
    ];
    if join.distro == Distro::K3s {
        comparisons.extend([
            compare_text("flannel-backend", "vxlan", &cluster.flannel_backend),
            compare_boolean("flannel-ipv6-masq", cluster.flannel_ipv6_masq),
            compare_boolean("flannel-external-ip", cluster.flannel_external_ip),
            compare_boolean("disable-network-policy", cluster.disable_network_policy),
            compare_boolean("disable-helm-controller", cluster.disable_helm_controller),
            compare_boolean("secrets-encryption", cluster.encrypt_secrets),
        ]);
    }
    comparisons
}

/// On RKE2, a cloud provider implies `disable-cloud-controller`. Which providers do depends on the release.
fn is_cloud_controller_disabled(join: &Join) -> Fact<bool> {
    const LAST_MINOR_FOR_ANY_PROVIDER: u32 = 35;
    let settings = &join.settings;
    if settings.is_enabled("disable-cloud-controller") {
        return Ok(true);
    }
    let has_provider = ["cloud-provider-name", "cloud-provider-config"]
        .into_iter()
        .any(|key| settings.has(key) && settings.get_text(key) != Some(""));
    if join.distro != Distro::Rke2 || !has_provider {
        return Ok(false);
    }
    require_known_value(join, "cloud-provider-name")?;
    let provider = settings.get_text("cloud-provider-name");
    if matches!(provider, Some("rancher-vsphere" | "harvester")) {
        return Ok(true);
    }
    let Some(version) = &join.version else {
        return inconclusive(
            "whether this cloud provider implies disable-cloud-controller depends on the release: pass --kubernetes-version",
        );
    };
    Ok(version.minor <= LAST_MINOR_FOR_ANY_PROVIDER
        || (provider == Some("external")
            && !version.predates(&RELEASES.changes.external_provider_disables_controller)))
}

/// A server compares its `K3S_FLANNEL_*` variables only when the cluster has some.
fn compare_flannel_environment(join: &Join, cluster: &ServerConfig) -> Fact<Vec<Finding>> {
    let cluster_assignments: BTreeSet<String> = cluster
        .flannel_backend_env
        .iter()
        .flatten()
        .cloned()
        .collect();
    let is_older_release = join
        .version
        .as_ref()
        .is_some_and(|version| version.predates(&RELEASES.changes.flannel_environment_is_compared));
    if cluster_assignments.is_empty() || is_older_release {
        return Ok(Vec::new());
    }
    let prefix = join.distro.format_variable("FLANNEL_");
    let node_assignments: BTreeSet<String> = join
        .get_env(Stage::Agent)
        .iter()
        .filter(|(name, _)| name.starts_with(&prefix))
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    if node_assignments
        .iter()
        .any(|assignment| is_unknown(assignment))
    {
        return undecided(
            UndecidedCause::Deferred,
            format!("a {prefix}* variable is known only when the command runs"),
        );
    }
    if node_assignments == cluster_assignments {
        return Ok(Vec::new());
    }
    let assignments = excerpt(&cluster_assignments.iter().join(" "));
    let node_text = if node_assignments.is_empty() {
        "none".to_owned()
    } else {
        excerpt(&node_assignments.iter().join(" "))
    };
    let summary =
        format!("the cluster's Flannel variables are {assignments}, and this node has {node_text}");
    Ok(vec![Finding::fail(
        Code::FlannelEnvironment { assignments },
        summary,
    )])
}

#[cfg(test)]
mod tests;
