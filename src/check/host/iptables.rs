//! Whether the host has the iptables, or the nft, that the CNI's portmap plugin runs.

use super::repairs::{
    find_file_repair, find_repair, list_operands, may_delete_path, may_install_package, runs_any,
};
use crate::check::prelude::*;
use crate::facts::process::ProcessError;
use crate::join::InstallMethod;
use crate::model::cluster::releases::RELEASES;
use crate::model::linux::files::{Program, SERVICE_PATH};
use crate::model::linux::os::Package;
use crate::util::format::get_base_name;

pub const CHECK: Check = check!(
    "host.iptables",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const VERSIONS_WITH_DUPLICATE_RULES: [&str; 5] = ["v1.8.0", "v1.8.1", "v1.8.2", "v1.8.3", "v1.8.4"];

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    Missing { install: Option<Vec<String>> },
    Broken { install: Option<Vec<String>> },
    KnownBadVersion,
    BothBackends,
}

/// Whether the node needs the host's iptables.
#[derive(Clone, Copy, PartialEq)]
enum Requirement {
    Required,
    /// The CNI is not known, and the join may be one in which Rancher chooses Calico.
    RequiredByDefault,
    Unconfirmed,
    SatisfiedByNft,
}

fn list_required_facts(_: &Join) -> Vec<FactRequest> {
    let mut requests = vec![
        FactRequest::Iptables,
        FactRequest::Server,
        FactRequest::Downloads,
        FactRequest::Firewall,
    ];
    requests.extend(build_requests(FactRequest::Program, ["rke2", "nft"]));
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    let join = context.join;
    let iptables = context.host.iptables()?;
    let is_executable = iptables.program.path().is_some();
    if join.distro == Distro::K3s
        && (!is_executable || join.settings.is_enabled("prefer-bundled-bin"))
    {
        return Ok(CheckOutput::pass("K3s will use its bundled iptables"));
    }
    if !is_executable && join.effects.installs_package("iptables") {
        return Ok(CheckOutput::pass(
            "the script installs iptables before it joins",
        ));
    }
    let path = match &iptables.program {
        Program::Found { path, .. } => path,
        Program::Absent => return report_missing(context),
        Program::Broken(path) => {
            return report_broken(context, path, "is a dangling link, or not executable");
        }
    };
    match &iptables.banner {
        Ok(banner) => Ok(check_backend(context, path, &excerpt(banner))),
        Err(error) if error.is_permission_denied() && !context.machine.is_root => undecided(
            UndecidedCause::NeedsRoot,
            format!("this user may not run {path} (run as root)"),
        ),
        Err(error @ ProcessError::TimedOut(_)) => {
            undecided(UndecidedCause::Transient, format!("{path} {error}"))
        }
        Err(error @ ProcessError::TooMuchOutput(_)) => inconclusive(format!("{path} {error}")),
        Err(error) => report_broken(context, path, &error.to_string()),
    }
}

fn determine_requirement(context: &Context) -> Fact<Requirement> {
    let join = context.join;
    if join.distro == Distro::K3s {
        // The host's iptables precedes the bundled one on K3s's PATH.
        return Ok(Requirement::Required);
    }
    let port_config = context.get_port_config();
    let uses_cni = |name: &str| port_config.cni.contains(name);
    if uses_cni("calico") {
        return Ok(Requirement::Required);
    }
    // The portmap plugin of the other charts falls back to nft. Cilium without kube-proxy can do without the plugin.
    let uses_portmap = uses_cni("canal")
        || uses_cni("flannel")
        || (uses_cni("cilium") && port_config.has_kube_proxy);
    if !uses_portmap {
        return Ok(Requirement::Unconfirmed);
    }
    if !context.host.has_program("nft")? {
        return Ok(Requirement::Required);
    }
    let is_first_server =
        join.kind == JoinKind::None && (join.runs_installer || !join.config_files.is_empty());
    let is_cni_known = port_config.is_cni_known || is_first_server;
    if !is_cni_known && join.kind != JoinKind::Direct {
        return Ok(Requirement::RequiredByDefault);
    }
    let predates_nftables = context
        .get_version()
        .is_some_and(|version| version.predates(&RELEASES.changes.canal_supports_nftables));
    if uses_cni("canal") && is_cni_known && !predates_nftables {
        Ok(Requirement::SatisfiedByNft)
    } else {
        Ok(Requirement::Unconfirmed)
    }
}

fn build_finding(requirement: Requirement, code: Code, summary: impl Into<String>) -> Finding {
    match requirement {
        Requirement::Required => Finding::fail(code, summary),
        Requirement::RequiredByDefault => Finding::fail(code, summary).with_evidence(
            "Calico, Rancher's default CNI, cannot use nft instead; pass --cni if the cluster has another",
        ),
        Requirement::Unconfirmed | Requirement::SatisfiedByNft => Finding::warn(code, summary),
    }
}

fn report_missing(context: &Context) -> CheckResult {
    let requirement = determine_requirement(context)?;
    if requirement == Requirement::SatisfiedByNft {
        return Ok(CheckOutput::pass(
            "iptables is not installed, and Canal will use nft",
        ));
    }
    let code = Code::Missing {
        install: context.build_install_command(&[Package::Iptables]),
    };
    if context.join.method == InstallMethod::Rpm && !context.host.has_program("rke2")? {
        let summary =
            "iptables is not installed; RKE2's RPM will install it if the repositories work";
        return Ok(Finding::warn(code, summary).into());
    }
    let finding = build_finding(requirement, code, "iptables is not installed")
        .with_evidence(format!("searched {}", SERVICE_PATH.join(":")))
        .with_possible_repair(find_install_repair(context));
    Ok(finding.into())
}

fn report_broken(context: &Context, path: &str, problem: &str) -> CheckResult {
    let code = Code::Broken {
        install: context.build_install_command(&[Package::Iptables]),
    };
    let repair = find_install_repair(context).or_else(|| {
        find_repair(context.join, |step| {
            may_delete_path(step, path)
                || (step.program == "chmod" && list_operands(step).contains(&path))
        })
    });
    let finding = build_finding(
        determine_requirement(context)?,
        code,
        format!("{path} {problem}"),
    );
    Ok(finding.with_possible_repair(repair).into())
}

fn find_install_repair(context: &Context) -> Option<String> {
    // The last four depend on iptables.
    let mut packages = vec!["iptables", "xtables", "docker", "ufw", "firewalld", "rke2-"];
    if context.get_port_config().cni.contains("canal") {
        packages.push("nftables");
    }
    let step = find_repair(context.join, |step| {
        let selects_alternative = runs_any(step, &["update-alternatives", "alternatives"])
            && list_operands(step).contains(&"iptables");
        selects_alternative || may_install_package(step, &packages)
    });
    step.or_else(|| {
        find_file_repair(context.join, |path, _| {
            get_base_name(path) == "iptables"
                && SERVICE_PATH
                    .iter()
                    .any(|directory| path.starts_with(directory))
        })
    })
}

fn check_backend(context: &Context, path: &str, banner: &str) -> CheckOutput {
    let mut findings = Vec::new();
    let duplicates_rules = banner
        .split(' ')
        .any(|word| VERSIONS_WITH_DUPLICATE_RULES.contains(&word));
    if context.join.distro == Distro::K3s && duplicates_rules {
        findings.push(Finding::warn(
            Code::KnownBadVersion,
            format!("{banner} accumulates duplicate rules under K3s"),
        ));
    }
    // An unreadable ruleset can hide only this warning, and network.firewall reports it.
    if let Ok(ruleset) = context.host.firewall() {
        let tables_with_rules = ruleset.tables.iter().filter(|table| {
            table.tool.starts_with("iptables")
                && table.chains.values().any(|chain| !chain.rules.is_empty())
        });
        if unique(tables_with_rules.map(|table| &table.tool)).len() > 1 {
            findings.push(Finding::warn(
                Code::BothBackends,
                "both the legacy and the nf_tables backend hold rules",
            ));
        }
    }
    CheckOutput::new(format!("{path} is {banner}"), findings)
}

#[cfg(test)]
mod tests;
