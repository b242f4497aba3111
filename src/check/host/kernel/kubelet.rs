//! What the kubelet opens when it starts: /dev/kmsg, and inotify instances and watches.

use super::Code;
use crate::check::host::repairs::{find_file_repair, find_repair, has_any_argument, runs_any};
use crate::check::prelude::*;
use crate::facts::host::Quota;
use crate::facts::request::get_sysctl_path;

const KMSG_PATH: &str = "/dev/kmsg";

struct InotifyLimit {
    sysctl: &'static str,
    /// With fewer than these free, the kubelet and containerd cannot both start.
    required: u64,
    /// What they take together with the first pods.
    comfortable: u64,
    recommended: u64,
}

const INSTANCES: InotifyLimit = InotifyLimit {
    sysctl: "fs.inotify.max_user_instances",
    required: 3,
    comfortable: 32,
    recommended: 8192,
};
const WATCHES: InotifyLimit = InotifyLimit {
    sysctl: "fs.inotify.max_user_watches",
    required: 8,
    comfortable: 1024,
    recommended: 524_288,
};

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    if join.kind == JoinKind::Template {
        return Vec::new();
    }
    let mut requests = vec![FactRequest::Entry(KMSG_PATH.into()), FactRequest::Inotify];
    if !join.unit.is_empty() {
        requests.push(FactRequest::Unit(join.unit.clone()));
    }
    requests
}

pub fn check_kmsg(context: &Context) -> Fact<Vec<Finding>> {
    context.require_non_template()?;
    let join = context.join;
    let mut kubelet_arguments = join.settings.values("kubelet-arg");
    let is_optional = join.settings.is_enabled("rootless")
        || join.settings.is_enabled("disable-agent")
        || kubelet_arguments.any(|(argument, _)| argument.contains("KubeletInUserNamespace=true"));
    if is_optional || context.host.exists(KMSG_PATH)? {
        return Ok(Vec::new());
    }
    let is_created_by_unit = !join.unit.is_empty()
        && context
            .host
            .unit(&join.unit)?
            .definition
            .contains(KMSG_PATH);
    if is_created_by_unit {
        return Ok(Vec::new());
    }
    let step_repair = find_repair(join, |step| {
        runs_any(step, &["ln", "mknod", "mount", "touch"]) && has_any_argument(step, &[KMSG_PATH])
    });
    let repair = step_repair.or_else(|| find_file_repair(join, |_, text| text.contains(KMSG_PATH)));
    // A kubelet configuration file can set the feature gate too.
    let has_config_file = ["config", "config-dir"]
        .iter()
        .any(|flag| join.settings.get_kubelet_arg(flag).is_some());
    let severity = Severity::fail_or_warn(!has_config_file);
    let finding = Finding::new(severity, Code::NoKmsg, "/dev/kmsg does not exist");
    Ok(vec![finding.with_possible_repair(repair)])
}

pub fn check_inotify(context: &Context) -> Fact<Vec<Finding>> {
    context.require_non_template()?;
    let usage = context.host.inotify()?;
    let findings = [
        check_quota(context, &INSTANCES, usage.instances),
        check_quota(context, &WATCHES, usage.watches),
    ];
    Ok(findings.into_iter().flatten().collect())
}

fn check_quota(context: &Context, limit: &InotifyLimit, quota: Quota) -> Option<Finding> {
    let join = context.join;
    let free_count = quota.limit.saturating_sub(quota.used);
    if free_count >= limit.comfortable {
        return None;
    }
    // A running service already holds its share.
    let is_running =
        !join.unit.is_empty() && context.host.unit(&join.unit).is_ok_and(|unit| unit.active);
    let severity = Severity::fail_or_warn(free_count < limit.required && !is_running);
    let code = Code::InotifyLimit {
        assignment: format!("{}={}", limit.sysctl, limit.recommended.max(quota.used * 2)),
    };
    let summary = format!(
        "{} is {}, and root uses {}",
        limit.sysctl, quota.limit, quota.used
    );
    let finding = Finding::new(severity, code, summary);
    Some(finding.with_possible_repair(find_inotify_repair(join, limit.sysctl)))
}

fn find_inotify_repair(join: &Join, sysctl: &str) -> Option<String> {
    let step_repair = find_repair(join, |step| {
        let applies_setting = |argument: &String| {
            argument.starts_with(&format!("{sysctl}="))
                || ["--system", "--load", "-p"]
                    .iter()
                    .any(|option| argument.starts_with(option))
        };
        match step.program.as_str() {
            "sysctl" => step.arguments.iter().any(applies_setting),
            _ => has_any_argument(
                step,
                &["systemd-sysctl", "systemd-sysctl.service", "procps"],
            ),
        }
    });
    step_repair.or_else(|| find_file_repair(join, |path, _| path == get_sysctl_path(sysctl)))
}

#[cfg(test)]
mod tests {
    use super::super::CHECK;
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, run_check};
    use crate::facts::builder::FactsBuilder;
    use crate::facts::host::InotifyUsage;
    use crate::facts::request::Observation;

    fn build_node_without_kmsg() -> FactsBuilder {
        let request = FactRequest::Entry(KMSG_PATH.into());
        FactsBuilder::agent(Distro::K3s).with_observation(request, Ok(Observation::Entry(None)))
    }

    fn build_node_with_usage(instance_count: u64, watch_count: u64) -> FactsBuilder {
        let usage = InotifyUsage {
            instances: Quota {
                used: instance_count,
                limit: 128,
            },
            watches: Quota {
                used: watch_count,
                limit: 8192,
            },
        };
        FactsBuilder::agent(Distro::Rke2)
            .with_observation(FactRequest::Inotify, Ok(Observation::Inotify(usage)))
    }

    #[test]
    fn missing_kmsg_fails_outside_a_user_namespace() {
        assert_findings(
            &CHECK,
            build_node_without_kmsg(),
            &[("no-kmsg", Severity::Fail)],
        );
        for yaml in [
            "rootless: true",
            "kubelet-arg: feature-gates=KubeletInUserNamespace=true",
        ] {
            assert_passes(&CHECK, build_node_without_kmsg().with_config(yaml));
        }
    }

    #[test]
    fn exhausted_inotify_limit_fails_and_a_nearly_exhausted_one_warns() {
        assert_passes(&CHECK, build_node_with_usage(20, 700));
        for (node, severity) in [
            (build_node_with_usage(128, 0), Severity::Fail),
            (build_node_with_usage(1, 8192), Severity::Fail),
            (build_node_with_usage(110, 0), Severity::Warn),
            (
                build_node_with_usage(128, 0).with_active_unit("rke2-agent"),
                Severity::Warn,
            ),
        ] {
            assert_findings(&CHECK, node, &[("inotify-limit", severity)]);
        }
    }

    #[test]
    fn only_a_step_for_the_same_fault_is_a_possible_repair() {
        let build_exhausted_node = || build_node_with_usage(128, 0);
        for (node, step, expected) in [
            (
                build_node_without_kmsg(),
                "ln -s /dev/console /dev/kmsg",
                true,
            ),
            (build_node_without_kmsg(), "ln -s a b", false),
            (
                build_exhausted_node(),
                "sysctl -w fs.inotify.max_user_instances=512",
                true,
            ),
            (build_exhausted_node(), "sysctl -w vm.swappiness=1", false),
        ] {
            let output = run_check(&CHECK, node.with_script_step(step)).unwrap();
            assert_eq!(
                output.findings[0].possible_repair.is_some(),
                expected,
                "{step}"
            );
        }
    }
}
