//! Recognizes the script steps that could make a listener release its port.

use super::is_cluster_process;
use crate::check::analysis::node::steps::{
    get_script_name, has_argument, is_ip_command, list_operands, list_removed_packages,
    list_started_units, list_stopped_units, may_mention,
};
use crate::join::script::effects::ScriptStep;
use crate::model::cluster::ports::Port;
use crate::model::linux::env_file::is_unknown;

/// Daemons whose unit and package are named after the process.
const SELF_NAMED_DAEMONS: [&str; 7] = [
    "apache2", "caddy", "dnsmasq", "envoy", "haproxy", "httpd", "nginx",
];
/// Units that scripts often stop or restart, and that hold no port of a cluster.
const UNRELATED_UNIT_PREFIXES: [&str; 10] = [
    "apparmor",
    "chrony",
    "firewalld",
    "iscsi",
    "multipath",
    "NetworkManager",
    "nm-cloud-setup",
    "ssh",
    "systemd-",
    "ufw",
];

/// `process_name` is `None` for a kernel interface, or a process that cannot be identified.
pub fn could_release_port(step: &ScriptStep, port: Port, process_name: Option<&str>) -> bool {
    let may_be_cluster_process = process_name.is_none_or(is_cluster_process);
    if get_script_name(step)
        .is_some_and(|name| name.ends_with("killall.sh") || name.ends_with("uninstall.sh"))
    {
        return may_be_cluster_process;
    }
    let has_any = |words: &[&str]| words.iter().any(|word| has_argument(step, word));
    let is_kernel_interface = port.is_overlay() && process_name.is_none();
    match step.program.as_str() {
        "kubeadm" | "k0s" | "microk8s" => may_be_cluster_process && has_any(&["reset", "stop"]),
        "kill" => true,
        "pkill" | "killall" => list_operands(step)
            .iter()
            .any(|pattern| may_name_process(pattern, process_name)),
        "fuser" => {
            step.arguments.iter().any(|flag| flag.starts_with("-k"))
                && may_mention(step, &port.number.to_string())
        }
        // A container in the host's network namespace can run any process.
        "docker" | "docker-compose" | "podman" | "nerdctl" | "crictl" => {
            has_any(&["stop", "rm", "kill", "down"])
        }
        "wg-quick" => is_kernel_interface && has_argument(step, "down"),
        "ip" => is_kernel_interface && is_ip_command(step, "link", &["delete", "set"]),
        _ => {
            // A restart can apply a configuration with another port.
            let names = [
                list_stopped_units(step),
                list_started_units(step),
                list_removed_packages(step),
            ]
            .concat();
            names.iter().any(|name| may_own_process(name, process_name))
        }
    }
}

fn may_name_process(name: &str, process_name: Option<&str>) -> bool {
    is_unknown(name)
        || process_name.is_none_or(|process| process.contains(name) || name.contains(process))
}

/// Whether the unit or package `name` may run the process.
fn may_own_process(name: &str, process_name: Option<&str>) -> bool {
    if UNRELATED_UNIT_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        return false;
    }
    match process_name {
        Some(process) if SELF_NAMED_DAEMONS.contains(&process) => {
            name == "docker" || may_name_process(name, process_name)
        }
        Some(process) if is_cluster_process(name) => is_cluster_process(process),
        _ => true,
    }
}
