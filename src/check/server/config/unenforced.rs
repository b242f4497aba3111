//! Settings that the servers do not compare, and that a joining server does not inherit.

use super::{Code, require_known_value};
use crate::check::prelude::*;
use crate::model::cluster::supervisor::{PACKAGED_CNIS, ServerConfig};

/// A server deploys the chart of its own CNI, and deletes the objects of every other.
pub fn compare_cni(join: &Join, cluster: &ServerConfig) -> Fact<Vec<Finding>> {
    let deploys_charts = join.distro == Distro::Rke2 && join.control_plane;
    let Some(cluster_cni) = cluster.detect_cni() else {
        return Ok(Vec::new());
    };
    if !deploys_charts {
        return Ok(Vec::new());
    }
    require_known_value(join, "cni")?;
    require_known_value(join, "disable")?;
    let settings = &join.settings;
    let mut node_cni = settings
        .items("cni")
        .map(|(name, _)| name)
        .find(|name| *name != "multus")
        .unwrap_or("canal");
    let chart = format!("rke2-{node_cni}");
    if settings.items("disable").any(|(name, _)| name == chart) {
        node_cni = "none";
    }
    // join.config reports an invalid name.
    let is_valid = node_cni == "none" || PACKAGED_CNIS.contains(&node_cni);
    if node_cni == cluster_cni || !is_valid {
        return Ok(Vec::new());
    }
    let code = Code::OtherCni {
        cni: cluster_cni.to_owned(),
    };
    let summary = format!("cni is {node_cni} here and {cluster_cni} in the cluster");
    Ok(vec![Finding::fail(code, summary)])
}

/// Only warns, because registry.access tests the registry that this server will use.
pub fn compare_default_registry(join: &Join, cluster: &ServerConfig) -> Fact<Vec<Finding>> {
    const KEY: &str = "system-default-registry";
    let cluster_registry = cluster
        .system_default_registry
        .as_deref()
        .unwrap_or_default();
    let uses_prime_registry = !join.settings.has(KEY) && join.settings.is_enabled("prime");
    if cluster_registry.is_empty() || uses_prime_registry {
        return Ok(Vec::new());
    }
    require_known_value(join, KEY)?;
    let node_text = match join.settings.get_text(KEY) {
        Some(registry) if registry == cluster_registry => return Ok(Vec::new()),
        Some(_) => "has another value",
        None => "is not set",
    };
    let registry = excerpt(cluster_registry);
    let summary = format!("{KEY} {node_text} here, and is {registry} in the cluster");
    Ok(vec![Finding::warn(
        Code::OtherRegistry { registry },
        summary,
    )])
}
