//! The kernel modules that containers and the pod network need.

use itertools::Itertools;

use super::Code;
use crate::check::host::repairs::{
    find_file_repair, find_repair, has_any_argument, may_delete_path, may_equal,
    may_install_package, runs_any,
};
use crate::check::prelude::*;
use crate::facts::host::Module;
use crate::model::linux::files::Program;
use crate::model::linux::os::Package;
use crate::util::format::get_base_name;

const FATAL_MODULES: [&str; 9] = [
    "overlay",
    "nf_conntrack",
    "nf_nat",
    "xt_conntrack",
    "xt_comment",
    "veth",
    "vxlan",
    "wireguard",
    "ip_vs",
];
/// Whether the join fails without one of these depends on the CNI and its release.
const NONFATAL_MODULES: [&str; 4] = ["nft_compat", "br_netfilter", "bridge", "ip_set"];

/// Why a module cannot be loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LoadFailure<'a> {
    Absent,
    BlockedBy(&'a str),
    LoadingDisabled,
    KernelReplaced,
    NoModprobe,
}

pub fn list_required_facts() -> Vec<FactRequest> {
    let mut requests = build_requests(
        FactRequest::Module,
        FATAL_MODULES.into_iter().chain(NONFATAL_MODULES),
    );
    requests.extend(build_requests(
        FactRequest::Program,
        ["modprobe", "iptables"],
    ));
    requests
}

/// One part for each kind of failure, and one for each module whose state is unavailable.
pub fn check_modules(context: &Context) -> Vec<Fact<Vec<Finding>>> {
    let mut parts = Vec::new();
    let mut failures = Vec::new();
    for name in FATAL_MODULES.into_iter().chain(NONFATAL_MODULES) {
        if !is_module_used(context, name) {
            continue;
        }
        match find_load_failure(context, name) {
            Ok(Some(failure)) => failures.push((failure, name)),
            Ok(None) => {}
            Err(reason) => parts.push(Err(reason)),
        }
    }
    for (failure, group) in group_by(failures, |(failure, _)| *failure) {
        let names: Vec<&str> = group.into_iter().map(|(_, name)| name).collect();
        let finding = build_finding(context, failure, &names);
        parts.push(Ok(vec![
            finding.with_possible_repair(find_module_repair(context.join, failure)),
        ]));
    }
    parts
}

fn is_module_used(context: &Context, name: &str) -> bool {
    let join = context.join;
    let port_config = context.get_port_config();
    match name {
        "overlay" => join.uses_overlayfs(),
        "vxlan" => port_config.vxlan_port().is_some(),
        "wireguard" => port_config.cni == "wireguard-native",
        "ip_vs" => join
            .settings
            .items("kube-proxy-arg")
            .any(|(argument, _)| argument.ends_with("proxy-mode=ipvs")),
        "nft_compat" => {
            matches!(context.host.program("iptables"), Ok(Program::Found { target, .. }) if target.contains("nft"))
        }
        "ip_set" => join.distro == Distro::K3s || port_config.has_calico(),
        _ => true,
    }
}

fn find_load_failure<'a>(context: &Context<'a>, name: &str) -> Fact<Option<LoadFailure<'a>>> {
    Ok(match context.host.module(name)? {
        Module::Absent => Some(LoadFailure::Absent),
        Module::BlockedBy(path) => Some(LoadFailure::BlockedBy(path)),
        Module::LoadingDisabled => Some(LoadFailure::LoadingDisabled),
        Module::KernelReplaced => Some(LoadFailure::KernelReplaced),
        Module::Loadable if !context.host.has_program("modprobe")? => Some(LoadFailure::NoModprobe),
        Module::Loadable | Module::Present => None,
    })
}

fn build_finding(context: &Context, failure: LoadFailure, names: &[&str]) -> Finding {
    let kernel = &context.machine.kernel;
    let name_list = format_list(names);
    let severity = Severity::fail_or_warn(names.iter().any(|name| FATAL_MODULES.contains(name)));
    match failure {
        LoadFailure::Absent => Finding::new(
            severity,
            Code::MissingModule {
                install: context.build_install_command(&[Package::Modules(kernel)]),
            },
            format!("kernel {kernel} lacks {name_list}"),
        ),
        LoadFailure::BlockedBy(path) => {
            let pattern = names.iter().map(|name| name.replace('_', "[-_]")).join("|");
            let sed_script =
                format!("s/^[[:space:]]*install[[:space:]]+({pattern})[[:space:]]/#&/");
            let code = Code::BlockedModule {
                path: path.to_owned(),
                sed_script,
            };
            Finding::new(
                severity,
                code,
                format!("{path} keeps {name_list} from loading"),
            )
        }
        LoadFailure::LoadingDisabled => Finding::new(
            severity,
            Code::LoadingDisabled {
                modules: names.iter().map(|name| (*name).to_owned()).collect(),
            },
            format!("kernel.modules_disabled is 1, and {name_list} is not loaded"),
        ),
        LoadFailure::KernelReplaced => Finding::new(
            severity,
            Code::KernelReplaced,
            format!(
                "the modules of the running kernel {kernel} were removed, and {name_list} is not loaded"
            ),
        ),
        // The kernel may load modules on demand through a modprobe outside the service's PATH.
        LoadFailure::NoModprobe => Finding::warn(
            Code::NoModprobe {
                install: context.build_install_command(&[Package::Executable("modprobe")]),
            },
            format!("there is no modprobe to load {name_list}"),
        ),
    }
}

fn find_module_repair(join: &Join, failure: LoadFailure) -> Option<String> {
    const KERNEL_PACKAGES: [&str; 8] = [
        "linux-modules",
        "linux-image",
        "linux-generic",
        "linux-lts",
        "linux-virt",
        "kernel",
        "kmod-",
        "wireguard",
    ];
    match failure {
        LoadFailure::Absent | LoadFailure::KernelReplaced => find_repair(join, |step| {
            runs_any(step, &["insmod", "depmod", "dkms"])
                || may_install_package(step, &KERNEL_PACKAGES)
        }),
        LoadFailure::BlockedBy(path) => {
            let step = find_repair(join, |step| {
                let ignores_rule = step.program == "modprobe"
                    && has_any_argument(step, &["-i", "--ignore-install"]);
                ignores_rule || step.program == "insmod" || may_delete_path(step, path)
            });
            // A file in /etc overrides a vendor file of the same name.
            let override_path = format!("/etc/modprobe.d/{}", get_base_name(path));
            step.or_else(|| {
                find_file_repair(join, |written, _| {
                    may_equal(written, path) || written == override_path
                })
            })
        }
        LoadFailure::NoModprobe => find_repair(join, |step| may_install_package(step, &["kmod"])),
        // kernel.modules_disabled cannot be reset without a reboot.
        LoadFailure::LoadingDisabled => None,
    }
}
