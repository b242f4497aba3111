//! The SSH host keys of a sealed template, and what generates new ones at boot.

use super::{Code, MACHINE_ID_FILE};
use crate::check::prelude::*;

const SSH_DIRECTORY: &str = "/etc/ssh";
const SSH_UNITS: [&str; 2] = ["ssh", "sshd"];
const SYSTEMD_EXECUTABLES: [&str; 2] = ["/usr/lib/systemd/systemd", "/lib/systemd/systemd"];
const CLOUD_INIT_CONFIG_FILE: &str = "/etc/cloud/cloud.cfg";
const CLOUD_INIT_DISABLED_FILE: &str = "/etc/cloud/cloud-init.disabled";
const SOCKET_UNITS_DIRECTORY: &str = "/etc/systemd/system/sockets.target.wants";
const RC_LOCAL_FILES: [&str; 2] = ["/etc/rc.local", "/etc/rc.d/rc.local"];
/// The units and scripts in these run at boot, or with the SSH server.
const STARTUP_DIRECTORIES: [&str; 11] = [
    "/etc/systemd/system/multi-user.target.wants",
    "/etc/systemd/system/basic.target.wants",
    "/etc/systemd/system/sysinit.target.wants",
    "/etc/systemd/system/default.target.wants",
    "/etc/systemd/system/ssh.service.wants",
    "/etc/systemd/system/sshd.service.wants",
    "/etc/systemd/system/ssh.service.requires",
    "/etc/systemd/system/ssh.service.d",
    "/etc/systemd/system/sshd.service.d",
    "/etc/local.d",
    "/etc/cron.d",
];
/// A line that has every word of one entry generates host keys.
const GENERATOR_KEYWORDS: [&[&str]; 7] = [
    &["ssh-keygen", " -A"],
    &["ssh-keygen", "ssh_host_"],
    &["dpkg-reconfigure", "openssh-server"],
    &["sshd-keygen"],
    &["sshd-gen-keys"],
    &["sshdgenkeys"],
    &["regenerate_ssh_host_keys"],
];

#[derive(Clone, Copy, PartialEq)]
enum KeyGeneration {
    /// cloud-init deletes the keys on a new instance, and generates others.
    Replaces,
    GeneratesMissing,
    /// A site's script runs at boot, and prejoin does not read it.
    Unknown,
    Never,
}

pub fn list_required_facts() -> Vec<FactRequest> {
    [
        build_requests(
            FactRequest::Listing,
            [SSH_DIRECTORY, SOCKET_UNITS_DIRECTORY],
        ),
        build_requests(FactRequest::Program, ["sshd", "cloud-init"]),
        build_requests(FactRequest::Unit, SSH_UNITS),
        build_requests(FactRequest::FilesIn, STARTUP_DIRECTORIES),
        build_requests(FactRequest::File, RC_LOCAL_FILES),
        build_requests(
            FactRequest::Entry,
            RC_LOCAL_FILES.into_iter().chain(SYSTEMD_EXECUTABLES),
        ),
        vec![
            FactRequest::File(CLOUD_INIT_CONFIG_FILE.into()),
            FactRequest::Entry(CLOUD_INIT_DISABLED_FILE.into()),
        ],
    ]
    .concat()
}

pub fn check_host_keys(context: &Context) -> Fact<Vec<Finding>> {
    let mut keys = context.host.listing(SSH_DIRECTORY)?.to_vec();
    keys.retain(|name| name.starts_with("ssh_host_") && name.ends_with("_key"));
    let has_server = context.host.has_program("sshd")?;
    if keys.is_empty() && !has_server {
        return Ok(Vec::new());
    }
    let generation = detect_key_generation(context)?;
    let needs_generator =
        has_server && matches!(generation, KeyGeneration::Unknown | KeyGeneration::Never);
    let has_systemd = SYSTEMD_EXECUTABLES
        .iter()
        .any(|path| context.host.exists(path) == Ok(true));
    if !keys.is_empty() {
        let code = Code::SshHostKeys {
            needs_generator,
            has_systemd,
        };
        let summary = format!("{SSH_DIRECTORY} holds {}", format_list(keys));
        return Ok(vec![if generation == KeyGeneration::Replaces {
            Finding::warn(code, summary)
                .with_evidence("cloud-init normally replaces them on a new instance")
        } else {
            Finding::fail(code, summary)
        }]);
    }
    if !needs_generator {
        return Ok(Vec::new());
    }
    let severity =
        Severity::fail_or_warn(generation == KeyGeneration::Never && is_server_enabled(context)?);
    let summary =
        "the SSH server has no host keys, and nothing was found that generates them at boot";
    Ok(vec![Finding::new(
        severity,
        Code::NoSshHostKeys { has_systemd },
        summary,
    )])
}

fn is_server_enabled(context: &Context) -> Fact<bool> {
    let sockets = context.host.listing(SOCKET_UNITS_DIRECTORY)?;
    for name in SSH_UNITS {
        if context.host.unit(name)?.is_enabled || sockets.contains(&format!("{name}.socket")) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn detect_key_generation(context: &Context) -> Fact<KeyGeneration> {
    if runs_cloud_init_ssh_module(context)? {
        return Ok(KeyGeneration::Replaces);
    }
    let mut texts = Vec::new();
    for name in SSH_UNITS {
        texts.push(context.host.unit(name)?.definition.as_str());
    }
    for directory in STARTUP_DIRECTORIES {
        texts.extend(
            context
                .host
                .files_in(directory)?
                .iter()
                .map(|(_, text)| text.as_str()),
        );
    }
    for path in RC_LOCAL_FILES {
        if context
            .host
            .entry(path)?
            .as_ref()
            .is_some_and(|entry| entry.is_executable)
        {
            texts.push(context.host.text(path)?);
        }
    }
    // To systemd, an empty machine id does not mean a first boot.
    let is_first_boot = context
        .host
        .file(MACHINE_ID_FILE)?
        .as_deref()
        .is_none_or(|id| id.trim() == "uninitialized");
    texts.retain(|text| {
        is_first_boot
            || !(text.contains("ConditionFirstBoot=yes")
                || text.contains("ConditionFirstBoot=true"))
    });
    let lines: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.lines())
        .map(str::trim)
        .filter(|line| can_start_command(line))
        .collect();
    if lines.iter().any(|line| generates_keys(line)) {
        Ok(KeyGeneration::GeneratesMissing)
    } else if lines.iter().any(|line| runs_site_script(line)) {
        Ok(KeyGeneration::Unknown)
    } else {
        Ok(KeyGeneration::Never)
    }
}

fn runs_cloud_init_ssh_module(context: &Context) -> Fact<bool> {
    let Some(config) = context.host.file(CLOUD_INIT_CONFIG_FILE)? else {
        return Ok(false);
    };
    let lists_ssh_module = config
        .lines()
        .any(|line| line.split_whitespace().take(2).eq(["-", "ssh"]));
    // The configuration outlives a removed package.
    Ok(
        (lists_ssh_module || !config.contains("cloud_init_modules:\n"))
            && context.host.has_program("cloud-init")?
            && !context.host.exists(CLOUD_INIT_DISABLED_FILE)?,
    )
}

fn can_start_command(line: &str) -> bool {
    ![
        "#",
        ";",
        "After=",
        "Before=",
        "Description=",
        "Documentation=",
    ]
    .iter()
    .any(|prefix| line.starts_with(prefix))
}

fn generates_keys(line: &str) -> bool {
    GENERATOR_KEYWORDS
        .iter()
        .any(|keywords| keywords.iter().all(|keyword| line.contains(keyword)))
}

fn runs_site_script(line: &str) -> bool {
    let is_command =
        line.starts_with("ExecStart") || line.starts_with("@reboot") || line.starts_with('/');
    let has_site_path = ["/usr/local/", "/opt/", "/root/"]
        .iter()
        .any(|path| line.contains(path));
    let is_cluster_service = ["rke2", "k3s", "rancher"]
        .iter()
        .any(|name| line.contains(name));
    is_command && has_site_path && !is_cluster_service
}
