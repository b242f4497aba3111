//! Recognizes the script steps that may repair a fault of the host before the join starts.

use std::path::Path;

pub use crate::check::analysis::node::steps::list_operands;
use crate::check::analysis::node::steps::{
    CONFIGURATION_MANAGERS, PACKAGE_MANAGERS, list_removed_packages, list_started_units,
    list_stopped_units,
};
use crate::join::Join;
use crate::join::script::effects::ScriptStep;
use crate::shell::{UNKNOWN, is_unknown};

/// The first step for which `can_repair` holds, as text for the report.
pub fn find_repair(join: &Join, can_repair: impl Fn(&ScriptStep) -> bool) -> Option<String> {
    let mut steps = join.effects.steps.iter();
    let step = steps.find(|step| can_repair(step) || runs_any(step, &CONFIGURATION_MANAGERS))?;
    Some(step.to_string())
}

/// The first file that the script writes for whose path and text `can_repair` holds.
pub fn find_file_repair(join: &Join, can_repair: impl Fn(&str, &str) -> bool) -> Option<String> {
    let (path, _) = join
        .effects
        .files
        .iter()
        .find(|(path, text)| can_repair(path, text))?;
    Some(format!("> {}", path.replace(UNKNOWN, "...")))
}

/// Whether `argument` can expand to `value`. Only the text around its globs and unknown parts is compared.
pub fn may_equal(argument: &str, value: &str) -> bool {
    const WILDCARDS: [char; 6] = ['*', '?', '{', '}', '[', ']'];
    let pattern = argument.replace(UNKNOWN, "*");
    match (
        pattern.split_once(WILDCARDS),
        pattern.rsplit_once(WILDCARDS),
    ) {
        (Some((prefix, _)), Some((_, suffix))) => {
            value.starts_with(prefix) && value.ends_with(suffix)
        }
        _ => pattern == value,
    }
}

/// Whether `argument` can name `path` or a directory above it.
pub fn may_contain_path(argument: &str, path: &str) -> bool {
    let argument = argument.trim_start_matches("./").trim_end_matches('/');
    let is_relative = !argument.is_empty() && !argument.starts_with('/');
    Path::new(path).ancestors().any(|ancestor| {
        may_equal(argument, &ancestor.to_string_lossy())
            || (is_relative && ancestor.ends_with(argument))
    })
}

pub fn runs_any(step: &ScriptStep, executables: &[&str]) -> bool {
    executables.contains(&step.program.as_str())
}

pub fn has_any_argument(step: &ScriptStep, arguments: &[&str]) -> bool {
    step.arguments
        .iter()
        .any(|argument| arguments.contains(&argument.as_str()))
}

/// Whether the short option `letter` is given, alone or in a cluster such as `-rf`.
pub fn has_short_option(step: &ScriptStep, letter: char) -> bool {
    step.arguments.iter().any(|argument| {
        argument.starts_with('-') && !argument.starts_with("--") && argument.contains(letter)
    })
}

pub fn may_have_operand(step: &ScriptStep, value: &str) -> bool {
    list_operands(step)
        .iter()
        .any(|operand| may_equal(operand, value))
}

/// Whether the step runs, or downloads, a script whose name contains every one of `keywords`.
pub fn runs_script_named(step: &ScriptStep, keywords: &[&str]) -> bool {
    let has_keywords = |name: &str| keywords.iter().all(|keyword| name.contains(keyword));
    if runs_any(step, &["sh", "bash", "source", ".", "curl", "wget"]) {
        list_operands(step).into_iter().any(has_keywords)
    } else {
        step.program.ends_with(".sh") && has_keywords(&step.program)
    }
}

fn may_name_package(operands: &[&str], keywords: &[&str]) -> bool {
    operands.iter().any(|operand| {
        is_unknown(operand) || keywords.iter().any(|keyword| operand.contains(keyword))
    })
}

/// Whether the step may install a package whose name contains one of `keywords`.
pub fn may_install_package(step: &ScriptStep, keywords: &[&str]) -> bool {
    let is_install = match step.program.as_str() {
        "dpkg" | "rpm" => {
            let has_install_option = has_short_option(step, 'i') || has_short_option(step, 'U');
            (has_install_option && !has_short_option(step, 'q'))
                || has_any_argument(step, &["--install", "--upgrade"])
        }
        _ => {
            runs_any(step, &PACKAGE_MANAGERS)
                && has_any_argument(step, &["install", "in", "add", "reinstall", "localinstall"])
        }
    };
    let has_package_glob = list_operands(step)
        .iter()
        .any(|operand| operand.ends_with("*.rpm") || operand.ends_with("*.deb"));
    is_install && (has_package_glob || may_name_package(&list_operands(step), keywords))
}

/// Whether the step may remove a package whose name contains one of `keywords`.
pub fn may_remove_package(step: &ScriptStep, keywords: &[&str]) -> bool {
    may_name_package(&list_removed_packages(step), keywords)
}

fn may_name_unit(names: &[&str], unit: &str) -> bool {
    names
        .iter()
        .any(|name| may_equal(name.trim_suffix(".socket"), unit))
}

/// As in `/etc/init.d/docker start`.
fn runs_init_script(step: &ScriptStep, unit: &str, verbs: &[&str]) -> bool {
    step.program == unit && has_any_argument(step, verbs)
}

pub fn may_start_unit(step: &ScriptStep, unit: &str) -> bool {
    may_name_unit(&list_started_units(step), unit)
        || runs_init_script(step, unit, &["start", "restart"])
}

pub fn may_stop_unit(step: &ScriptStep, unit: &str) -> bool {
    may_name_unit(&list_stopped_units(step), unit) || runs_init_script(step, unit, &["stop"])
}

/// Whether the step may delete or rename `path`, or a directory above it.
pub fn may_delete_path(step: &ScriptStep, path: &str) -> bool {
    let mut operands = list_operands(step);
    match step.program.as_str() {
        "rm" | "unlink" | "shred" => {}
        "find" if has_any_argument(step, &["-delete", "rm"]) => operands.truncate(1),
        "mv" => drop(operands.pop()),
        _ => return false,
    }
    operands
        .iter()
        .any(|operand| may_contain_path(operand, path))
}

/// The items of every `-o` option of a `mount` step.
pub fn list_mount_options(step: &ScriptStep) -> Vec<&str> {
    let mut options = Vec::new();
    let mut arguments = step.arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        let value = match argument {
            "-o" | "--options" => arguments.next(),
            _ => argument
                .strip_prefix("--options=")
                .or(argument.strip_prefix("-o")),
        };
        options.extend(value.into_iter().flat_map(|value| value.split(',')));
    }
    options
}

/// Whether the step may move `directory`, which is now on `mount_point`, to another file system.
pub fn may_replace_file_system(step: &ScriptStep, directory: &str, mount_point: &str) -> bool {
    let operands = list_operands(step);
    let covers_directory = |target: &&str| {
        let is_hidden_by_mount = target.starts_with('/')
            && !is_unknown(target)
            && !Path::new(target).starts_with(mount_point);
        may_contain_path(target, directory) && !is_hidden_by_mount
    };
    match step.program.as_str() {
        "mount" if list_mount_options(step).contains(&"remount") => false,
        "mount" if has_short_option(step, 'a') || has_any_argument(step, &["--all"]) => true,
        // A single operand can be a device, whose mount point is in /etc/fstab.
        "mount" if operands.len() == 1 && operands[0].starts_with("/dev/") => true,
        "mount" | "systemd-mount" | "ln" => operands.last().is_some_and(covers_directory),
        "umount" => may_have_operand(step, mount_point),
        "systemctl" => operands.iter().any(|operand| {
            let Some(unit) = operand.strip_suffix(".mount") else {
                return false;
            };
            covers_directory(&format!("/{}", unit.replace('-', "/")).as_str())
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_step(command: &str) -> ScriptStep {
        let mut arguments = shlex::split(&command.replace('$', &UNKNOWN.to_string())).unwrap();
        ScriptStep {
            program: arguments.remove(0),
            arguments,
        }
    }

    #[track_caller]
    fn assert_matches_only(
        predicate: impl Fn(&ScriptStep) -> bool,
        matching: &[&str],
        others: &[&str],
    ) {
        for command in matching {
            assert!(predicate(&parse_step(command)), "{command}");
        }
        for command in others {
            assert!(!predicate(&parse_step(command)), "{command}");
        }
    }

    #[test]
    fn deletion_must_reach_the_path() {
        assert_matches_only(
            |step| may_delete_path(step, "/var/lib/rancher/k3s/server"),
            &[
                "rm -rf /var/lib/rancher/",
                "rm -rf /var/lib/rancher/*",
                "rm -rf /var/lib/rancher/{k3s,rke2}",
                "rm -rf $/k3s",
                "mv /var/lib/rancher /old",
                "find /var/lib/rancher -delete",
            ],
            &[
                "rm -rf /var/lib/rancher/rke2",
                "rm -f /tmp/*",
                "rm -f $/install.sh",
                "mv /old /var/lib/rancher",
                "find /var/lib/rancher",
                "ls /var/lib/rancher",
            ],
        );
    }

    #[test]
    fn install_must_name_the_package() {
        assert_matches_only(
            |step| may_install_package(step, &["kmod"]),
            &[
                "apt-get -o A=1 install -y kmod",
                "dnf install $",
                "rpm -Uvh /tmp/*.rpm",
                "dpkg -i kmod_1.deb",
            ],
            &[
                "apt-get install jq",
                "apt-get remove kmod",
                "rpm -qi kmod",
                "echo install kmod",
            ],
        );
    }

    #[test]
    fn stop_must_name_the_unit_and_take_effect_now() {
        assert_matches_only(
            |step| may_stop_unit(step, "k3s"),
            &[
                "systemctl stop k3s.service",
                "systemctl disable --now k3s",
                "service k3s stop",
                "systemctl stop k3s*",
            ],
            &[
                "systemctl stop k3s-agent",
                "systemctl disable k3s",
                "systemctl status k3s",
            ],
        );
    }

    #[test]
    fn new_mount_must_cover_the_directory() {
        assert_matches_only(
            |step| may_replace_file_system(step, "/var/lib/rancher/k3s", "/var/lib"),
            &[
                "mount /dev/sdb /var/lib/rancher",
                "mount -a",
                "ln -s /data /var/lib/rancher",
                "umount /var/lib",
                "systemctl start var-lib-rancher.mount",
            ],
            &[
                "mount /dev/sdb /mnt",
                "mount /dev/sdb /var",
                "mount -o remount,ro /var/lib",
                "mount",
                "umount /mnt",
            ],
        );
    }
}
