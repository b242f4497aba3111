//! The kernel parameters that the kubelet requires, and the files that set parameters at boot.

use super::Code;
use crate::check::host::repairs::{
    find_file_repair, find_repair, has_short_option, list_operands, may_equal, may_start_unit,
};
use crate::check::prelude::*;
use crate::facts::request::get_sysctl_path;
use crate::shell::is_unknown;
use crate::util::format::get_base_name;

/// The values that the kubelet sets, or with `protect-kernel-defaults` requires.
const KUBELET_SYSCTLS: [(&str, u64); 6] = [
    ("vm.overcommit_memory", 1),
    ("vm.panic_on_oom", 0),
    ("kernel.panic", 10),
    ("kernel.panic_on_oops", 1),
    ("kernel.keys.root_maxkeys", 1_000_000),
    ("kernel.keys.root_maxbytes", 25_000_000),
];
const FORWARDING_SYSCTLS: [&str; 2] = ["net.ipv4.ip_forward", "net.ipv4.conf.all.forwarding"];
const MAIN_FILE: &str = "/etc/sysctl.conf";
const LOCAL_DIRECTORY: &str = "/etc/sysctl.d";
const VENDOR_DIRECTORY: &str = "/usr/lib/sysctl.d";

struct SysctlFile<'a> {
    path: &'a str,
    text: &'a str,
}

pub fn list_required_facts() -> Vec<FactRequest> {
    let mut requests = build_requests(
        FactRequest::File,
        KUBELET_SYSCTLS.map(|(name, _)| get_sysctl_path(name)),
    );
    requests.extend(build_requests(
        FactRequest::FilesIn,
        [LOCAL_DIRECTORY, VENDOR_DIRECTORY],
    ));
    requests.push(FactRequest::File(MAIN_FILE.into()));
    requests.push(FactRequest::Listing(LOCAL_DIRECTORY.into()));
    requests
}

/// In the order in which `sysctl --system` applies them.
fn list_sysctl_files<'a>(context: &Context<'a>) -> Fact<Vec<SysctlFile<'a>>> {
    // A local entry, even a link to /dev/null, overrides the vendor file of the same name.
    let local_names = context.host.listing(LOCAL_DIRECTORY)?;
    let vendor_files = (context.host.files_in(VENDOR_DIRECTORY)?.iter())
        .filter(|(path, _)| !local_names.iter().any(|name| name == get_base_name(path)));
    let mut files: Vec<SysctlFile> = (context.host.files_in(LOCAL_DIRECTORY)?.iter())
        .chain(vendor_files)
        .filter(|(path, _)| path.ends_with(".conf"))
        .map(|(path, text)| SysctlFile { path, text })
        .collect();
    files.sort_by_key(|file| get_base_name(file.path));
    files.push(SysctlFile {
        path: MAIN_FILE,
        text: context.host.text(MAIN_FILE)?,
    });
    Ok(files)
}

/// The last value that `text` assigns to one of `names`.
fn find_last_value<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    let mut assignments = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = assignments.rfind(|(name, _)| names.contains(&name.trim()))?;
    Some(value.trim())
}

pub fn check_kubelet_sysctls(context: &Context) -> Fact<Vec<Finding>> {
    let settings = &context.join.settings;
    let cause = if settings
        .get_text("profile")
        .is_some_and(|profile| profile.starts_with("cis"))
    {
        "the CIS profile is on"
    } else if settings.is_enabled("protect-kernel-defaults")
        || settings.get_kubelet_arg("protect-kernel-defaults") == Some("true")
    {
        "protect-kernel-defaults is on"
    } else {
        return Ok(Vec::new());
    };
    let mut mismatches = Vec::new();
    let mut repairs = Vec::new();
    for (name, expected) in KUBELET_SYSCTLS {
        let actual = context.host.kernel_file(&get_sysctl_path(name))?;
        if actual.parse() != Ok(expected) {
            mismatches.push(format!("{name} is {}, not {expected}", excerpt(actual)));
            repairs.push(find_sysctl_repair(context, name));
        }
    }
    if mismatches.is_empty() {
        return Ok(Vec::new());
    }
    let code = Code::ProtectedSysctls {
        settings: KUBELET_SYSCTLS
            .map(|(name, expected)| format!("{name}={expected}"))
            .into(),
    };
    let mut finding = Finding::fail(code, format!("{cause}, and {}", format_list(mismatches)));
    // One wrong value is enough to stop the kubelet, so the script must set them all.
    if repairs.iter().all(Option::is_some) {
        finding = finding.with_possible_repair(repairs.swap_remove(0));
    }
    Ok(vec![finding])
}

/// A step that sets `name` directly, or loads a file that may set it.
fn find_sysctl_repair(context: &Context, name: &str) -> Option<String> {
    let join = context.join;
    let may_set_name = |text: &str| is_unknown(text) || text.contains(name);
    let is_in_boot_files = join
        .effects
        .files
        .iter()
        .any(|(path, text)| path.contains("sysctl") && may_set_name(text))
        || list_sysctl_files(context).map_or(true, |files| {
            files.iter().any(|file| may_set_name(file.text))
        });
    let step = find_repair(join, |step| {
        if step.program != "sysctl" {
            return is_in_boot_files
                && ["systemd-sysctl", "procps", "sysctl"]
                    .iter()
                    .any(|unit| may_start_unit(step, unit));
        }
        let operands = list_operands(step);
        let loads_files = has_short_option(step, 'p')
            || step
                .arguments
                .iter()
                .any(|argument| argument == "--system" || argument.starts_with("--load"));
        if !loads_files {
            return operands
                .iter()
                .any(|operand| match operand.split_once('=') {
                    Some((key, _)) => may_equal(key, name),
                    None => is_unknown(operand),
                });
        }
        let is_unread_file = |path: &&str| match join.effects.files.get(*path) {
            Some(text) => may_set_name(text),
            None => !path.starts_with("/etc/sysctl"),
        };
        is_in_boot_files || operands.iter().any(is_unread_file)
    });
    step.or_else(|| find_file_repair(join, |path, _| path == get_sysctl_path(name)))
}

/// The service enables forwarding at each start, and a file that sets 0 disables it again at the next reload.
pub fn check_forwarding(context: &Context) -> Fact<Vec<Finding>> {
    let files = list_sysctl_files(context)?;
    let last_assignment = files
        .iter()
        .rev()
        .find_map(|file| Some((file.path, find_last_value(file.text, &FORWARDING_SYSCTLS)?)));
    let Some((path, "0")) = last_assignment else {
        return Ok(Vec::new());
    };
    let code = Code::ForwardingPinned {
        path: path.to_owned(),
        override_path: path
            .strip_prefix(VENDOR_DIRECTORY)
            .map(|name| format!("{LOCAL_DIRECTORY}{name}")),
    };
    Ok(vec![Finding::warn(
        code,
        format!("{path} turns IP forwarding off"),
    )])
}
