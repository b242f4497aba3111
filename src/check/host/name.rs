//! Whether the node's name is valid, and differs from the names of the cluster's other nodes.

mod members;

use super::repairs::{
    find_file_repair, find_repair, has_any_argument, list_operands, may_start_unit,
};
use crate::check::analysis::node::{list_address_requests, list_membership_requests};
use crate::check::prelude::*;
use crate::facts::supervisor::PeerService;
use crate::model::cluster::kubelet::is_subdomain;

pub const CHECK: Check = check!(
    "host.name",
    Scope::Node,
    Code,
    list_required_facts,
    evaluate
);

/// The name must fit the value of the kubernetes.io/hostname label.
const MAX_NAME_LENGTH: usize = 63;
/// `with-node-id` appends a hyphen and 8 hex digits.
const NODE_ID_SUFFIX_LENGTH: usize = 9;
const RUNTIME_NAME_REASON: &str = "the node's name is known only when the join runs";

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Invalid {
        valid_name: String,
        has_node_name_setting: bool,
    },
    Taken {
        name: String,
        is_etcd_member: bool,
    },
    NotUnique,
    StalePassword {
        name: String,
    },
    ClonedId {
        path: String,
    },
    AddressInUse {
        node: String,
    },
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    [
        list_address_requests(),
        list_membership_requests(join),
        members::list_required_facts(join),
    ]
    .concat()
}

fn evaluate(context: &Context) -> CheckResult {
    context.require_non_template()?;
    let settings = &context.join.settings;
    if settings.is_enabled("node-name-from-cloud-provider-metadata") {
        return inconclusive(RUNTIME_NAME_REASON);
    }
    if settings.has("node-name") && settings.get_text("node-name").is_none() {
        return undecided(UndecidedCause::Deferred, RUNTIME_NAME_REASON);
    }
    let name = context.get_node_name();
    let mut finding = check_name(context, &name)?;
    if finding
        .as_ref()
        .is_none_or(|finding| finding.severity != Severity::Fail)
    {
        match members::find_conflict(context, &name) {
            Ok(Some(conflict)) => finding = Some(conflict),
            Err(reason) if reason.is_undecided() && finding.is_none() => return Err(reason),
            Ok(None) | Err(_) => {}
        }
    }
    if !settings.has("node-name")
        && let Some(step) = find_hostname_change(context.join)
    {
        return match finding {
            Some(finding) if finding.severity == Severity::Fail => {
                Ok(finding.with_possible_repair(Some(step)).into())
            }
            _ => undecided(UndecidedCause::Deferred, RUNTIME_NAME_REASON),
        };
    }
    Ok(CheckOutput::new(
        format!("the node will be named {}", excerpt(&name)),
        finding,
    ))
}

fn check_name(context: &Context, name: &str) -> Fact<Option<Finding>> {
    let join = context.join;
    let has_node_id = join.settings.is_enabled("with-node-id");
    let suffix_length = if has_node_id {
        NODE_ID_SUFFIX_LENGTH
    } else {
        0
    };
    let display_name = excerpt(name);
    let invalid_code = Code::Invalid {
        valid_name: suggest_valid_name(name),
        has_node_name_setting: join.settings.has("node-name"),
    };
    if !is_subdomain(name) {
        return Ok(Some(Finding::fail(
            invalid_code,
            format!("{display_name} is not a valid node name"),
        )));
    }
    if name.len() + suffix_length > MAX_NAME_LENGTH {
        let summary = format!(
            "{display_name} is longer than {} characters",
            MAX_NAME_LENGTH - suffix_length
        );
        return Ok(Some(Finding::fail(invalid_code, summary)));
    }
    if is_name_taken(context, name, has_node_id)? {
        let code = Code::Taken {
            name: name.to_owned(),
            is_etcd_member: join.etcd,
        };
        return Ok(Some(Finding::fail(
            code,
            format!("a server of the cluster is already named {display_name}"),
        )));
    }
    if name.starts_with("localhost") && !has_node_id {
        return Ok(Some(Finding::warn(
            Code::NotUnique,
            format!("the node would be named {display_name}"),
        )));
    }
    Ok(None)
}

fn suggest_valid_name(name: &str) -> String {
    let sanitized: String = name
        .chars()
        .map(|character| {
            if character.is_ascii_alphanumeric() {
                character
            } else {
                '-'
            }
        })
        .take(MAX_NAME_LENGTH - NODE_ID_SUFFIX_LENGTH)
        .collect();
    match sanitized.trim_matches('-') {
        "" => "node-1".to_owned(),
        valid_name => valid_name.to_owned(),
    }
}

fn is_name_taken(context: &Context, name: &str, has_node_id: bool) -> Fact<bool> {
    // When the servers' names cannot be read, the server checks report why.
    let Ok(cluster) = context.get_authenticated_info() else {
        return Ok(false);
    };
    // The node id makes the node's name unique, but an etcd member's name omits it.
    let can_conflict =
        |service| !has_node_id || (context.join.etcd && service == PeerService::Etcd);
    let peers_with_name: Vec<_> = (cluster.peers.iter())
        .filter(|peer| peer.node_name.as_deref() == Some(name) && can_conflict(peer.service))
        .collect();
    let responding_name = cluster
        .config
        .as_ref()
        .and_then(|config| config.server_node_name.as_deref());
    if peers_with_name.is_empty() && (has_node_id || responding_name != Some(name)) {
        return Ok(false);
    }
    if peers_with_name
        .iter()
        .any(|peer| !context.is_own_address(peer.socket.ip()))
    {
        return Ok(true);
    }
    // A server that has already joined finds itself, and only root can read the saved CA that shows this.
    if !peers_with_name.is_empty() && !context.has_already_joined() {
        context.compare_saved_ca()?;
    }
    Ok(!context.has_already_joined())
}

/// A step that sets the kernel's host name. Writing /etc/hostname alone has no effect before a reboot.
fn find_hostname_change(join: &Join) -> Option<String> {
    let step = find_repair(join, |step| {
        let operands = list_operands(step);
        match step.program.as_str() {
            "hostname" => !operands.is_empty(),
            "hostnamectl" => {
                matches!(operands[..], ["set-hostname" | "hostname", _, ..])
                    && !has_any_argument(step, &["--pretty"])
            }
            "nmcli" => matches!(operands[..], [_, "hostname", _]),
            "sysctl" => operands
                .iter()
                .any(|operand| operand.starts_with("kernel.hostname=")),
            _ => {
                join.effects.files.contains_key("/etc/hostname")
                    && ["hostname", "systemd-hostnamed", "NetworkManager"]
                        .iter()
                        .any(|unit| may_start_unit(step, unit))
            }
        }
    });
    step.or_else(|| find_file_repair(join, |path, _| path == "/proc/sys/kernel/hostname"))
}

#[cfg(test)]
mod tests;
