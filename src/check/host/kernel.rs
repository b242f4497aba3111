//! Whether the kernel has the modules and parameters that the join needs, and the operating system is supported.

mod kubelet;
mod modules;
mod sysctls;

use super::repairs::find_repair;
use crate::check::prelude::*;
use crate::util::format::format_date;

pub const CHECK: Check = check!(
    "host.kernel",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const SWAPS_FILE: &str = "/proc/swaps";
const MIN_KERNEL_VERSION: (u32, u32) = (4, 0);
const MIN_CILIUM_KERNEL_VERSION: (u32, u32) = (5, 10);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    MissingModule {
        install: Option<Vec<String>>,
    },
    BlockedModule {
        path: String,
        sed_script: String,
    },
    LoadingDisabled {
        modules: Vec<String>,
    },
    KernelReplaced,
    NoModprobe {
        install: Option<Vec<String>>,
    },
    ProtectedSysctls {
        settings: Vec<String>,
    },
    ForwardingPinned {
        path: String,
        override_path: Option<String>,
    },
    NoKmsg,
    InotifyLimit {
        assignment: String,
    },
    Swap,
    EndOfLife,
    OldKernel,
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = vec![FactRequest::File(SWAPS_FILE.into()), FactRequest::Server];
    requests.extend(kubelet::list_required_facts(join));
    requests.extend(modules::list_required_facts());
    requests.extend(sysctls::list_required_facts());
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    let kernel = &context.machine.kernel;
    let mut parts = modules::check_modules(context);
    parts.extend([
        sysctls::check_kubelet_sysctls(context),
        sysctls::check_forwarding(context),
        kubelet::check_kmsg(context),
        kubelet::check_inotify(context),
        check_swap(context),
        Ok(check_end_of_life(context)),
        Ok(check_kernel_version(context)),
    ]);
    let output = combine_results(format!("kernel {kernel} has the required modules"), parts)?;
    if kernel.is_empty() && output.findings.is_empty() {
        return not_applicable("the image has no kernel");
    }
    Ok(output)
}

fn check_swap(context: &Context) -> Fact<Vec<Finding>> {
    let refuses_swap = context.join.settings.get_kubelet_arg("fail-swap-on") == Some("true");
    // The first line is a header.
    if !refuses_swap || context.host.text(SWAPS_FILE)?.lines().count() <= 1 {
        return Ok(Vec::new());
    }
    let repair = find_repair(context.join, |step| {
        let names_swap = step
            .arguments
            .iter()
            .any(|argument| argument.contains("swap") || argument.contains("zram"));
        let stops_service = step
            .arguments
            .iter()
            .any(|argument| matches!(argument.as_str(), "stop" | "--now"));
        matches!(step.program.as_str(), "swapoff" | "dphys-swapfile")
            || (names_swap && stops_service)
    });
    let finding = Finding::fail(
        Code::Swap,
        "swap is on, and kubelet-arg has fail-swap-on=true",
    );
    Ok(vec![finding.with_possible_repair(repair)])
}

fn check_end_of_life(context: &Context) -> Vec<Finding> {
    let os = &context.machine.os;
    match os.get_end_of_life() {
        Some(date) if date < format_date(context.time) => {
            vec![Finding::warn(
                Code::EndOfLife,
                format!("{} reached its end of life on {date}", excerpt(&os.name)),
            )]
        }
        _ => Vec::new(),
    }
}

fn check_kernel_version(context: &Context) -> Vec<Finding> {
    let kernel = &context.machine.kernel;
    let mut numbers = kernel.split(['.', '-']).map(str::parse::<u32>);
    let (Some(Ok(major)), Some(Ok(minor))) = (numbers.next(), numbers.next()) else {
        return Vec::new();
    };
    // Enterprise Linux 8 has the features that Cilium needs backported to 4.18.
    let has_cilium_minimum = context.get_port_config().cni == "cilium" && !kernel.contains(".el8");
    let (minimum, consumer) = if has_cilium_minimum {
        (MIN_CILIUM_KERNEL_VERSION, "Cilium".to_owned())
    } else if let Some(version) = &context.join.version {
        (MIN_KERNEL_VERSION, format!("Kubernetes {version}"))
    } else {
        (MIN_KERNEL_VERSION, "current Kubernetes".to_owned())
    };
    if (major, minor) >= minimum {
        return Vec::new();
    }
    vec![Finding::warn(
        Code::OldKernel,
        format!("kernel {kernel} is old for {consumer}"),
    )]
}

#[cfg(test)]
mod tests;
