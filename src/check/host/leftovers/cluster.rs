//! The services, packages and data of an earlier RKE2, K3s or kubeadm installation.

use super::{Code, Uninstall};
use crate::check::analysis::identity::{
    ClusterFiles, filter_existing_paths, list_cluster_file_requests,
};
use crate::check::host::repairs::{
    find_repair, has_any_argument, may_delete_path, may_have_operand, may_remove_package,
    may_replace_file_system, may_stop_unit, runs_any, runs_script_named,
};
use crate::check::prelude::*;
use crate::facts::supervisor::PeerService;
use crate::join::script::effects::ScriptStep;
use crate::join::{AssumedSetting, InstallMethod};

const RPM_EXECUTABLE: &str = "/usr/bin/rke2";

fn list_uninstall_scripts(distro: Distro) -> [&'static str; 2] {
    match distro {
        Distro::Rke2 => ["rke2-uninstall.sh", "/opt/rke2/bin/rke2-uninstall.sh"],
        Distro::K3s => ["k3s-uninstall.sh", "k3s-agent-uninstall.sh"],
    }
}

pub fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = list_cluster_file_requests(join);
    requests.extend(build_requests(
        FactRequest::Program,
        Distro::ALL.into_iter().flat_map(list_uninstall_scripts),
    ));
    requests.extend([
        FactRequest::Program("rpm".into()),
        FactRequest::Entry(RPM_EXECUTABLE.into()),
        FactRequest::Unit("kubelet".into()),
        FactRequest::Interfaces,
    ]);
    requests
}

fn build_uninstall(context: &Context, distro: Distro) -> Uninstall {
    let script = list_uninstall_scripts(distro)
        .into_iter()
        .find_map(|name| context.host.program(name).ok()?.path());
    Uninstall {
        uninstall_script: script.map(str::to_owned),
        old_distro: distro.get_executable_name(),
        old_data_dir: ClusterFiles::new(context.join, distro).data_dir,
    }
}

fn may_uninstall(step: &ScriptStep, distro: Distro) -> bool {
    runs_script_named(step, &[distro.get_executable_name(), "uninstall"])
}

pub fn check_rpms(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let installs_tarball = (join.runs_installer || join.kind == JoinKind::SystemAgent)
        && join.distro == Distro::Rke2
        && join.method == InstallMethod::Tar;
    if !installs_tarball || !context.host.exists(RPM_EXECUTABLE)? {
        return Ok(Vec::new());
    }
    let severity = Severity::fail_or_warn(join.runs_installer || context.host.has_program("rpm")?);
    let code = Code::Rpms {
        uninstall: build_uninstall(context, Distro::Rke2),
    };
    let repair = find_repair(join, |step| {
        may_uninstall(step, Distro::Rke2) || may_remove_package(step, &["rke2"])
    });
    let summary = "RKE2's RPMs are installed, and the tarball method is chosen";
    Ok(vec![
        Finding::new(severity, code, summary).with_possible_repair(repair),
    ])
}

/// An agent on a host that has a server's data, which is not known to be another cluster's.
pub fn check_server_host(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    let is_agent = !join.is_server() && !join.assumed.contains_key(&AssumedSetting::Role);
    if join.kind != JoinKind::Direct || !is_agent {
        return Ok(Vec::new());
    }
    let files = ClusterFiles::new(join, join.distro);
    if !context.host.exists(&files.server_ca)? || context.compare_saved_ca()? == Some(false) {
        return Ok(Vec::new());
    }
    let service = join.distro.get_unit_name(true);
    let server_unit = context.host.unit(service)?;
    let is_former_server =
        context.is_own_service_running() && !server_unit.active && !server_unit.is_enabled;
    if is_former_server || service == join.unit {
        return Ok(Vec::new());
    }
    let summary = if server_unit.active {
        format!("this host is a server, or a clone of one: {service} is running")
    } else {
        format!(
            "this host is a server, or a clone of one: {}/server holds a server's data",
            files.data_dir
        )
    };
    let repair = find_repair(join, |step| {
        may_stop_unit(step, service)
            || may_uninstall(step, join.distro)
            || runs_script_named(step, &[join.distro.get_executable_name(), "killall"])
    });
    let code = Code::ServerHost {
        service: service.to_owned(),
    };
    let finding = Finding::new(Severity::fail_or_warn(server_unit.active), code, summary);
    Ok(vec![
        finding
            .with_evidence(files.server_ca)
            .with_possible_repair(repair),
    ])
}

/// With `is_server_host`, [`check_server_host`] has reported the server's unit.
pub fn check_running_services(context: &Context, is_server_host: bool) -> Fact<Vec<Finding>> {
    let join = context.join;
    let mut findings = Vec::new();
    for distro in Distro::ALL {
        for unit in [distro.get_unit_name(false), distro.get_unit_name(true)] {
            let is_reported = is_server_host && unit == join.distro.get_unit_name(true);
            if unit == join.unit || is_reported || !context.host.unit(unit)?.active {
                continue;
            }
            let repair = find_repair(join, |step| {
                may_stop_unit(step, unit)
                    || may_uninstall(step, distro)
                    || runs_script_named(step, &[distro.get_executable_name(), "killall"])
                    || (runs_any(step, &["pkill", "killall"])
                        && may_have_operand(step, distro.get_executable_name()))
            });
            let code = Code::Running {
                service: unit.to_owned(),
                uninstall: build_uninstall(context, distro),
            };
            let severity = Severity::fail_or_warn(join.kind != JoinKind::None);
            findings.push(
                Finding::new(severity, code, format!("{unit} is running"))
                    .with_possible_repair(repair),
            );
        }
    }
    let kubelet = context.host.unit("kubelet")?;
    if kubelet.active {
        let repair = find_repair(join, |step| {
            (step.program == "kubeadm" && has_any_argument(step, &["reset"]))
                || may_stop_unit(step, "kubelet")
                || may_remove_package(step, &["kubelet", "kube*"])
        });
        // A kubelet that kubeadm has not configured exits in a loop, and holds no port.
        let severity = Severity::fail_or_warn(!kubelet.is_restarting);
        findings.push(
            Finding::new(
                severity,
                Code::Kubeadm,
                "another installation's kubelet is running",
            )
            .with_possible_repair(repair),
        );
    }
    Ok(findings)
}

pub fn check_cluster_state(context: &Context, distro: Distro) -> Fact<Vec<Finding>> {
    let join = context.join;
    let files = ClusterFiles::new(join, distro);
    let existing = filter_existing_paths(context, files.list_paths())?;
    if existing.is_empty() {
        return Ok(Vec::new());
    }
    let data_dir = &files.data_dir;
    let is_same_distro = distro == join.distro;
    let is_other_cluster = is_same_distro && context.compare_saved_ca()? == Some(false);
    let has_server_ca = existing.contains(&files.server_ca);
    let has_saved_ca = has_server_ca || existing.contains(&files.agent_ca);

    // A cluster's first server names no other server, and may only be stopped.
    let is_configured = !join.config_files.is_empty()
        || context
            .host
            .unit(&join.unit)
            .is_ok_and(|unit| unit.is_enabled);
    if is_same_distro && join.kind == JoinKind::None && is_configured && has_server_ca {
        return inconclusive(format!(
            "{data_dir} holds a cluster, which may be the one that this server created"
        ));
    }
    if is_same_distro && join.kind == JoinKind::Direct && has_saved_ca && !is_other_cluster {
        return undecided(
            UndecidedCause::Transient,
            format!(
                "{data_dir} holds a cluster's identity, and the server's CA is not available to compare with it"
            ),
        );
    }

    let owner = if is_other_cluster {
        "another cluster"
    } else {
        "an earlier cluster"
    };
    let directories = files.list_state_directories();
    let uninstall = build_uninstall(context, distro);
    let find_removal = |path: &str| {
        find_repair(join, |step| {
            may_uninstall(step, distro)
                || may_delete_path(step, path)
                || may_replace_file_system(step, path, "/")
        })
    };
    let joins_etcd = is_same_distro && join.etcd && join.kind != JoinKind::None;
    let finding = if joins_etcd && existing.contains(&files.etcd_data) {
        let summary = format!("{data_dir}/server/db/etcd holds the etcd data of {owner}");
        Finding::fail(
            Code::OldEtcd {
                directories,
                uninstall,
            },
            summary,
        )
        .with_possible_repair(find_removal(&files.etcd_data))
    } else if is_other_cluster && join.is_server() && has_server_ca {
        let summary = format!("{data_dir}/server holds the certificates and keys of {owner}");
        Finding::fail(
            Code::OldServer {
                directories,
                uninstall,
            },
            summary,
        )
        .with_possible_repair(find_removal(&files.server_ca))
    } else {
        // An agent replaces its certificates when it joins.
        Finding::warn(
            Code::OldIdentity {
                directories,
                uninstall,
            },
            format!("{data_dir} holds this node's identity in {owner}"),
        )
    };
    Ok(vec![finding.with_evidence_lines(existing)])
}

/// For a server that has joined before: whether etcd still lists one of its addresses.
pub fn check_etcd_membership(context: &Context) -> Fact<Vec<Finding>> {
    let join = context.join;
    if !join.etcd
        || !context
            .host
            .exists(&ClusterFiles::new(join, join.distro).etcd_data)?
    {
        return Ok(Vec::new());
    }
    // When the members cannot be read, the server checks report why.
    let Ok(cluster) = context.get_authenticated_info() else {
        return Ok(Vec::new());
    };
    let members: Vec<_> = cluster
        .peers
        .iter()
        .filter(|peer| peer.service == PeerService::Etcd)
        .collect();
    if members.is_empty()
        || members
            .iter()
            .any(|member| context.is_own_address(member.socket.ip()))
    {
        return Ok(Vec::new());
    }
    let summary =
        "this server has the cluster's etcd data, and no etcd member has one of its addresses";
    Ok(vec![Finding::warn(Code::NotAMember, summary)])
}
