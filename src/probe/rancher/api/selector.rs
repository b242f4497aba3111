//! Evaluates a `machineLabelSelector` on the labels that this node's Machine will have.

use serde_json::Value;

use super::spec::{iterate_array, iterate_object};
use crate::join::{AssumedSetting, Join};

/// `None` when the result depends on a label that is not known before registration.
pub fn match_selector(join: &Join, selector: &Value) -> Option<bool> {
    let mut results = Vec::new();
    for (key, expected) in iterate_object(&selector["matchLabels"]) {
        results.push(predict_label(join, key).map(|value| value == expected.as_str()));
    }
    for expression in iterate_array(&selector["matchExpressions"]) {
        results.push(match_expression(join, expression));
    }
    if results.contains(&Some(false)) {
        return Some(false);
    }
    results.iter().all(Option::is_some).then_some(true)
}

fn match_expression(join: &Join, expression: &Value) -> Option<bool> {
    let value = predict_label(join, expression["key"].as_str()?)?;
    let is_listed = value
        .is_some_and(|value| iterate_array(&expression["values"]).any(|listed| listed == value));
    match expression["operator"].as_str()? {
        "In" => Some(is_listed),
        "NotIn" => Some(!is_listed),
        "Exists" => Some(value.is_some()),
        "DoesNotExist" => Some(value.is_none()),
        _ => None,
    }
}

/// `Some(None)` for a label that the Machine will not have.
fn predict_label(join: &Join, key: &str) -> Option<Option<&'static str>> {
    let has_role = match key {
        "cattle.io/os" => return Some(Some("linux")),
        "rke.cattle.io/etcd-role" => join.etcd,
        "rke.cattle.io/control-plane-role" => join.control_plane,
        "rke.cattle.io/worker-role" => join.worker,
        _ => return None,
    };
    if join.assumed.contains_key(&AssumedSetting::Role) {
        return None;
    }
    Some(has_role.then_some("true"))
}
