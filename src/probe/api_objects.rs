//! What the objects of Rancher's API and of the Kubernetes API have in common.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;

use crate::facts::server::is_transient_failure;
use crate::model::http::Exchange;
use crate::util::fact::{Fact, UndecidedCause, inconclusive, undecided};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    labels: Option<BTreeMap<String, String>>,
    pub deletion_timestamp: Option<String>,
}

impl Metadata {
    pub fn get_label(&self, name: &str) -> Option<&str> {
        self.labels.as_ref()?.get(name).map(String::as_str)
    }
}

#[derive(Deserialize)]
struct Address {
    #[serde(rename = "type")]
    kind: String,
    address: String,
}

#[derive(Deserialize)]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
}

/// The fields that the status of a Node and of a Machine share.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeStatus {
    addresses: Option<Vec<Address>>,
    conditions: Option<Vec<Condition>>,
    node_info: Option<NodeInfo>,
    /// Only a Machine has it.
    node_ref: Option<Metadata>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: String,
}

impl NodeStatus {
    /// The internal addresses come first.
    pub fn list_addresses(&self) -> Vec<IpAddr> {
        let mut entries: Vec<&Address> = self.addresses.iter().flatten().collect();
        entries.sort_by_key(|entry| entry.kind != "InternalIP");
        entries
            .iter()
            .filter_map(|entry| entry.address.parse().ok())
            .collect()
    }

    pub fn is_condition_true(&self, kind: &str) -> bool {
        let mut conditions = self.conditions.iter().flatten();
        conditions.any(|condition| condition.kind == kind && condition.status == "True")
    }

    pub fn get_kubelet_version(&self) -> Option<&str> {
        Some(&self.node_info.as_ref()?.kubelet_version)
    }

    pub fn get_referenced_node_name(&self) -> Option<&str> {
        Some(&self.node_ref.as_ref()?.name)
    }
}

/// Parses a successful response, or says why `credential` did not get `subject`.
pub fn parse_response<'a, T: Deserialize<'a>>(
    exchange: &'a Exchange,
    credential: &str,
    subject: &str,
) -> Fact<T> {
    let prefix = format!("the {credential} could not read {subject}");
    let Some(response) = exchange.get_successful_response() else {
        let cause = if is_transient_failure(exchange) {
            UndecidedCause::Transient
        } else {
            UndecidedCause::Inconclusive
        };
        return undecided(cause, format!("{prefix}: {}", exchange.describe_result()));
    };
    if response.truncated {
        return inconclusive(format!("{prefix}: the response is too large"));
    }
    serde_json::from_slice(&response.body)
        .or_else(|_| inconclusive(format!("{prefix}: the response is not the expected JSON")))
}
