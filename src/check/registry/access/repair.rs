//! Finds the script step that could make a failed pull succeed.

use crate::check::analysis::node::steps::{
    applies_network_config, find_file_write, find_repair_step, find_started_vpn, has_argument,
    is_ip_command, list_started_units, may_mention,
};
use crate::check::analysis::registry::FailedAttempt;
use crate::facts::registry::PullResult;
use crate::join::Join;
use crate::join::script::effects::ScriptStep;
use crate::model::http::RequestError;
use crate::model::registry::endpoint::Client;

const IMAGE_TOOLS: [&str; 8] = [
    "crane",
    "docker",
    "docker-compose",
    "hauler",
    "nerdctl",
    "podman",
    "regctl",
    "skopeo",
];

pub fn find_repair(join: &Join, failure: FailedAttempt) -> Option<String> {
    let FailedAttempt { pull, attempt, .. } = failure;
    let config = &attempt.endpoint.config;
    let tls_files = [&config.ca_file, &config.cert_file, &config.key_file];
    let is_relevant_file = |path: &str| match &attempt.result {
        PullResult::Failed(RequestError::DnsError(_)) => {
            matches!(path, "/etc/hosts" | "/etc/resolv.conf")
        }
        PullResult::BadTlsFile(_)
        | PullResult::Untrusted(_)
        | PullResult::ClientCertificateRequired => {
            tls_files.iter().any(|file| file.as_deref() == Some(path))
        }
        PullResult::Denied { .. } => {
            pull.client == Client::Wharfie && path.ends_with(".docker/config.json")
        }
        _ => false,
    };
    if let Some(write) = find_file_write(join, is_relevant_file) {
        return Some(write);
    }
    let could_repair = |step: &ScriptStep| match &attempt.result {
        PullResult::Failed(_) => changes_routing(step) || starts_registry(step),
        PullResult::Untrusted(verification) => {
            verification.is_untrusted() && step.updates_trust_store()
        }
        // `openssl -out` and similar commands write a file without a redirection.
        PullResult::BadTlsFile(_) => {
            step.program == "openssl"
                && tls_files
                    .iter()
                    .copied()
                    .flatten()
                    .any(|file| may_mention(step, file))
        }
        // Only wharfie reads Docker's credentials.
        PullResult::Denied { .. } => {
            pull.client == Client::Wharfie && runs_image_tool(step, &["login"])
        }
        PullResult::NoSuchImage => runs_image_tool(step, &["push", "copy", "cp", "sync"]),
        _ => false,
    };
    find_repair_step(join, could_repair).map(ToString::to_string)
}

fn runs_image_tool(step: &ScriptStep, verbs: &[&str]) -> bool {
    IMAGE_TOOLS.contains(&step.program.as_str())
        && verbs.iter().any(|verb| has_argument(step, verb))
}

fn changes_routing(step: &ScriptStep) -> bool {
    applies_network_config(step)
        || find_started_vpn(step).is_some()
        || is_ip_command(step, "route", &["add", "replace"])
}

fn starts_registry(step: &ScriptStep) -> bool {
    let is_registry_unit = |unit: &&str| {
        ["registry", "distribution", "harbor", "hauler", "zot"]
            .iter()
            .any(|name| unit.contains(name))
    };
    runs_image_tool(step, &["run", "start", "up", "serve"])
        || list_started_units(step).iter().any(is_registry_unit)
}
