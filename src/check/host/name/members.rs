//! Compares this node's name, address and identity files with the nodes that the cluster has.

use super::Code;
use crate::check::host::repairs::{
    find_repair, has_any_argument, may_delete_path, runs_script_named,
};
use crate::check::prelude::*;
use crate::facts::cluster::Member;
use crate::util::digest::sha256;

const PASSWORD_PATH: &str = "/etc/rancher/node/password";
/// A custom Machine is named after the first digits of the hash of its cattle-id.
const MACHINE_HASH_LENGTH: usize = 12;

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    if join.api_token.is_none() && join.kubeconfig.is_none() {
        return Vec::new();
    }
    vec![
        FactRequest::Kubernetes,
        FactRequest::Entry(PASSWORD_PATH.into()),
        FactRequest::File(join.get_agent_id_path()),
    ]
}

pub fn find_conflict(context: &Context, name: &str) -> Fact<Option<Finding>> {
    if context.uses_rancher_api() {
        find_rancher_conflict(context, name)
    } else {
        find_kubernetes_conflict(context, name)
    }
}

fn find_kubernetes_conflict(context: &Context, name: &str) -> Fact<Option<Finding>> {
    let cluster = context.get_kubernetes_cluster()?;
    if has_node_id(context) {
        return Ok(None);
    }
    if let Some(namesake) = cluster.namesake.try_ref()? {
        // With no stored password, the cluster accepts any, and this node takes over the Node.
        let is_running_elsewhere = namesake.is_ready && !has_own_address(context, namesake);
        if cluster.has_password_secret == Ok(false) && !is_running_elsewhere {
            return Ok(None);
        }
        return check_namesake(context, name, namesake);
    }
    if cluster.has_password_secret == Ok(true) && !has_node_password(context)? {
        let code = Code::StalePassword {
            name: name.to_owned(),
        };
        let summary = format!(
            "the cluster has a node password for {name}, and {PASSWORD_PATH} does not exist"
        );
        let repair = find_deletion_step(context.join);
        return Ok(Some(
            Finding::fail(code, summary).with_possible_repair(repair),
        ));
    }
    let finding = check_address(context, name, cluster.nodes.try_ref()?)?;
    if finding.is_none() {
        cluster.has_password_secret.try_ref()?;
    }
    Ok(finding)
}

fn find_rancher_conflict(context: &Context, name: &str) -> Fact<Option<Finding>> {
    let members = context.get_rancher_cluster()?.members.try_ref()?;
    let own_machine_name = predict_machine_name(context)?;
    if let Some(own_machine_name) = &own_machine_name
        && let Some(machine) = members
            .iter()
            .find(|member| member.machine_name.as_ref() == Some(own_machine_name))
    {
        return Ok(check_own_machine(context, name, machine));
    }
    if has_node_id(context) {
        return Ok(None);
    }
    let mut namesakes = members.iter();
    match namesakes.find(|member| member.node_name.as_deref() == Some(name)) {
        Some(namesake) => check_namesake(context, name, namesake),
        None => check_address(context, name, members),
    }
}

/// The node's name then ends in a suffix that makes it unique.
fn has_node_id(context: &Context) -> bool {
    context.join.settings.is_enabled("with-node-id")
}

/// `None` when the script will generate a new cattle-id.
fn predict_machine_name(context: &Context) -> Fact<Option<String>> {
    let id = match context.join.get_script_variable("CATTLE_ID") {
        Some(id) => id,
        None => context.host.text(&context.join.get_agent_id_path())?,
    };
    if id.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "custom-{}",
        &sha256(id)[..MACHINE_HASH_LENGTH]
    )))
}

/// Rancher attaches this node to `machine`, which is right for a second run and wrong for a clone.
fn check_own_machine(context: &Context, name: &str, machine: &Member) -> Option<Finding> {
    if machine.addresses.is_empty() || has_own_address(context, machine) {
        return None;
    }
    let path = context.join.get_agent_id_path();
    let repair = find_repair(context.join, |step| {
        may_delete_path(step, &path) || runs_script_named(step, &["uninstall"])
    });
    // With the same name, it may be this node after a change of address.
    let has_other_name = !has_node_id(context) && machine.node_name.as_deref() != Some(name);
    let summary = format!(
        "this node's cattle-id belongs to {}",
        describe_member(machine)
    );
    let severity = Severity::fail_or_warn(has_other_name);
    Some(Finding::new(severity, Code::ClonedId { path }, summary).with_possible_repair(repair))
}

/// `namesake` is a member with this node's name, for which the cluster has stored a node password.
fn check_namesake(context: &Context, name: &str, namesake: &Member) -> Fact<Option<Finding>> {
    let has_password = has_node_password(context)?;
    if has_password && has_own_address(context, namesake) {
        return Ok(None);
    }
    // A node that kept its password and is not running elsewhere may be this one, after a change of address.
    let is_conclusive = !has_password || namesake.is_ready;
    let code = Code::Taken {
        name: name.to_owned(),
        is_etcd_member: context.join.etcd,
    };
    let summary = format!("the cluster already has {}", describe_member(namesake));
    let mut finding = Finding::new(Severity::fail_or_warn(is_conclusive), code, summary);
    if !has_password {
        finding = finding.with_evidence(format!(
            "{PASSWORD_PATH} does not exist, so this node cannot authenticate as that one"
        ));
    }
    Ok(Some(
        finding.with_possible_repair(find_deletion_step(context.join)),
    ))
}

fn has_node_password(context: &Context) -> Fact<bool> {
    if context.join.settings.is_enabled("rootless") {
        return inconclusive("a rootless node keeps its node password in its user's directory");
    }
    Ok(context.join.effects.creates_file(PASSWORD_PATH) || context.host.exists(PASSWORD_PATH)?)
}

/// A step such as `kubectl delete node`.
fn find_deletion_step(join: &Join) -> Option<String> {
    find_repair(join, |step| {
        let runs_kubectl = step.program == "kubectl" || has_any_argument(step, &["kubectl"]);
        runs_kubectl && has_any_argument(step, &["delete"])
    })
}

fn check_address(context: &Context, name: &str, members: &[Member]) -> Fact<Option<Finding>> {
    let Some(interface) = context.get_node_address()? else {
        return Ok(None);
    };
    let address = interface.network.addr();
    let owner = members
        .iter()
        .filter(|member| member.addresses.contains(&address))
        .find_map(|member| member.node_name.as_ref().filter(|other| *other != name));
    Ok(owner.map(|node| {
        let summary = format!(
            "the node {} already has this node's address, {address}",
            excerpt(node)
        );
        Finding::warn(Code::AddressInUse { node: node.clone() }, summary)
    }))
}

fn has_own_address(context: &Context, member: &Member) -> bool {
    let mut addresses = member.addresses.iter();
    addresses.any(|address| context.is_own_address(*address))
}

fn describe_member(member: &Member) -> String {
    let name = member.node_name.as_ref().or(member.machine_name.as_ref());
    let name = name.map_or_default(|name| excerpt(name));
    match member.addresses.first() {
        Some(address) => format!("the node {name} at {address}"),
        None => format!("the node {name}"),
    }
}
