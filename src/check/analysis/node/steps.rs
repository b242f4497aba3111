//! Classifies the steps of a script by what they do to units, packages and the network.

use crate::join::Join;
use crate::join::script::effects::ScriptStep;
use crate::model::linux::env_file::is_unknown;
use crate::util::format::get_base_name;

pub const PACKAGE_MANAGERS: [&str; 11] = [
    "apk",
    "apt",
    "apt-get",
    "aptitude",
    "dnf",
    "microdnf",
    "snap",
    "tdnf",
    "transactional-update",
    "yum",
    "zypper",
];
/// Their effect is in files that prejoin does not read, so they may repair any fault.
pub const CONFIGURATION_MANAGERS: [&str; 5] = [
    "ansible-playbook",
    "ansible-pull",
    "chef-client",
    "puppet",
    "salt-call",
];
const NETWORK_UNITS: [&str; 5] = [
    "NetworkManager",
    "network",
    "networking",
    "systemd-networkd",
    "wicked",
];
const VPN_CLIENTS: [&str; 7] = [
    "nebula",
    "netbird",
    "netclient",
    "openvpn",
    "tailscale",
    "wg-quick",
    "zerotier",
];

/// The first step that satisfies `could_repair`, else the first whose effects are not visible.
pub fn find_repair_step(
    join: &Join,
    could_repair: impl Fn(&ScriptStep) -> bool,
) -> Option<&ScriptStep> {
    let steps = &join.effects.steps;
    steps
        .iter()
        .find(|step| could_repair(step))
        .or_else(|| steps.iter().find(|step| is_opaque(step)))
}

/// A description of the first write to a path that satisfies `is_relevant`.
pub fn find_file_write(join: &Join, is_relevant: impl Fn(&str) -> bool) -> Option<String> {
    let path = join.effects.files.keys().find(|path| is_relevant(path))?;
    Some(format!("writing {path}"))
}

/// The base name of the script file that `step` runs.
pub fn get_script_name(step: &ScriptStep) -> Option<&str> {
    match step.program.as_str() {
        // With `-s`, the operands are the arguments of a script on standard input.
        "sh" | "bash" | "source" | "."
            if !has_argument(step, "-s") && !has_argument(step, "-c") =>
        {
            list_operands(step).first().map(|path| get_base_name(path))
        }
        name if name.ends_with(".sh") => Some(name),
        _ => None,
    }
}

/// Another script or a configuration manager can do anything. The effects of installers and cleanup scripts are known.
fn is_opaque(step: &ScriptStep) -> bool {
    let is_unrecognized = |name: &str| {
        let is_known = ["install.sh", "killall.sh", "os-release"]
            .iter()
            .any(|suffix| name.ends_with(suffix));
        !is_known && !name.contains("k3s") && !name.contains("rke2") && !name.ends_with("env")
    };
    CONFIGURATION_MANAGERS.contains(&step.program.as_str())
        || get_script_name(step).is_some_and(is_unrecognized)
}

pub fn has_argument(step: &ScriptStep, expected: &str) -> bool {
    step.arguments.iter().any(|argument| argument == expected)
}

/// Whether an argument contains `text`, or may at run time.
pub fn may_mention(step: &ScriptStep, text: &str) -> bool {
    step.arguments
        .iter()
        .any(|argument| argument.contains(text) || is_unknown(argument))
}

/// The arguments that are not options.
pub fn list_operands(step: &ScriptStep) -> Vec<&str> {
    step.arguments
        .iter()
        .map(String::as_str)
        .filter(|argument| !argument.starts_with('-'))
        .collect()
}

/// The units, without `.service`, to which `step` applies one of `verbs`.
pub fn list_units<'a>(step: &'a ScriptStep, verbs: &[&str]) -> Vec<&'a str> {
    let units = match (step.program.as_str(), list_operands(step).as_slice()) {
        ("systemctl", [verb, units @ ..]) if verbs.contains(verb) => units.to_vec(),
        ("service" | "rc-service" | "invoke-rc.d", [unit, verb]) if verbs.contains(verb) => {
            vec![*unit]
        }
        _ => Vec::new(),
    };
    units
        .into_iter()
        .map(|unit| unit.trim_end_matches(".service"))
        .collect()
}

pub fn list_stopped_units(step: &ScriptStep) -> Vec<&str> {
    if has_argument(step, "--now") {
        list_units(step, &["disable", "mask"])
    } else {
        list_units(step, &["stop", "kill"])
    }
}

/// Includes restarted and reloaded units.
pub fn list_started_units(step: &ScriptStep) -> Vec<&str> {
    if has_argument(step, "--now") {
        list_units(step, &["enable"])
    } else {
        list_units(
            step,
            &[
                "start",
                "restart",
                "try-restart",
                "reload",
                "reload-or-restart",
            ],
        )
    }
}

pub fn list_removed_packages(step: &ScriptStep) -> Vec<&str> {
    let operands = list_operands(step);
    match step.program.as_str() {
        name if PACKAGE_MANAGERS.contains(&name) => {
            let verbs = ["remove", "purge", "autoremove", "erase", "rm", "del"];
            operands
                .into_iter()
                .skip_while(|operand| !verbs.contains(operand))
                .skip(1)
                .collect()
        }
        "rpm"
            if has_argument(step, "--erase")
                || step
                    .arguments
                    .iter()
                    .any(|argument| argument.starts_with("-e")) =>
        {
            operands
        }
        "dpkg"
            if ["-r", "-P", "--remove", "--purge"]
                .iter()
                .any(|flag| has_argument(step, flag)) =>
        {
            operands
        }
        _ => Vec::new(),
    }
}

/// Whether one of `names` is `expected`, or may be at run time.
pub fn may_include(names: &[&str], expected: &str) -> bool {
    names
        .iter()
        .any(|name| *name == expected || is_unknown(name))
}

/// Whether `step` applies network configuration, which can add any interface, address or route.
pub fn applies_network_config(step: &ScriptStep) -> bool {
    let has_verb = |verbs: &[&str]| verbs.iter().any(|verb| has_argument(step, verb));
    match step.program.as_str() {
        "netplan" => has_verb(&["apply", "try"]),
        "nmcli" => has_verb(&["up", "add", "connect", "reapply", "modify", "mod", "import"]),
        "networkctl" => has_verb(&["up", "reload", "reconfigure", "renew"]),
        "wicked" => has_verb(&["ifup", "ifreload"]),
        "ifup" | "ifreload" | "dhclient" | "dhcpcd" => true,
        _ => list_started_units(step)
            .iter()
            .any(|unit| NETWORK_UNITS.contains(unit)),
    }
}

/// The VPN client that `step` connects, directly or through its unit.
pub fn find_started_vpn(step: &ScriptStep) -> Option<&'static str> {
    let is_connecting = step.program == "openvpn"
        || step.program == "nebula"
        || ["up", "join", "login"]
            .iter()
            .any(|verb| has_argument(step, verb));
    let units = list_started_units(step);
    VPN_CLIENTS.into_iter().find(|client| {
        (is_connecting && step.program.starts_with(client))
            || units.iter().any(|unit| unit.starts_with(client))
    })
}

/// Whether `step` is `ip OBJECT VERB ...` with one of `verbs`. iproute2 accepts any prefix of either word.
pub fn is_ip_command(step: &ScriptStep, object: &str, verbs: &[&str]) -> bool {
    let [actual_object, actual_verb, ..] = list_operands(step)[..] else {
        return false;
    };
    step.program == "ip"
        && object.starts_with(actual_object)
        && verbs.iter().any(|verb| verb.starts_with(actual_verb))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::builder::FactsBuilder;
    use crate::model::cluster::version::Distro;

    fn parse_step(command: &str) -> ScriptStep {
        FactsBuilder::agent(Distro::K3s)
            .with_script_step(command)
            .join
            .effects
            .steps
            .remove(0)
    }

    #[test]
    fn disabling_a_unit_stops_it_only_with_now() {
        for command in [
            "systemctl stop a.service",
            "systemctl disable --now a",
            "service a stop",
        ] {
            assert_eq!(list_stopped_units(&parse_step(command)), ["a"], "{command}");
        }
        assert!(list_stopped_units(&parse_step("systemctl disable a")).is_empty());
    }

    #[test]
    fn only_unrecognized_scripts_are_opaque() {
        for command in [
            "prepare-node.sh",
            "bash /opt/prepare",
            "ansible-playbook site.yml",
        ] {
            assert!(is_opaque(&parse_step(command)), "{command}");
        }
        for command in [
            "rke2-killall.sh",
            "sh install.sh",
            "sh -s - agent",
            ". /etc/os-release",
        ] {
            assert!(!is_opaque(&parse_step(command)), "{command}");
        }
    }
}
