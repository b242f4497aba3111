//! Runs the node's executables: iptables, curl, an installed RKE2 or K3s, and the commands of site checks.

use std::ffi::CStr;
use std::time::Duration;

use super::modules::is_in_kernel;
use super::process::{DEFAULT_MAX_OUTPUT_BYTES, run_subprocess};
use crate::facts::host::{Iptables, Machine};
use crate::facts::process::{ProcessError, ProcessOutput};
use crate::model::cluster::version::{Distro, Version};
use crate::model::linux::files::Program;
use crate::rootfs::{MAX_FILE_BYTES, RootFs};
use crate::util::fact::{Fact, not_applicable};

async fn query_version(
    root: &RootFs,
    executable: &str,
    timeout: Duration,
) -> Result<ProcessOutput, ProcessError> {
    run_subprocess(
        root,
        executable,
        &["--version"],
        timeout,
        DEFAULT_MAX_OUTPUT_BYTES,
    )
    .await
}

pub async fn probe_iptables(root: &RootFs, machine: &Machine, timeout: Duration) -> Fact<Iptables> {
    let program = root.try_find_program("iptables")?;
    let banner = match &program {
        Program::Found { path, target } => {
            read_iptables_banner(root, machine, path, target, timeout).await
        }
        Program::Broken(_) | Program::Absent => Ok(String::new()),
    };
    Ok(Iptables { program, banner })
}

async fn read_iptables_banner(
    root: &RootFs,
    machine: &Machine,
    path: &str,
    target: &str,
    timeout: Duration,
) -> Result<String, ProcessError> {
    /// The dynamic loader's status, as for a missing library.
    const EXIT_NOT_LOADED: i32 = 127;
    // Even `--version` opens a netlink socket, for which the kernel would load a module.
    let is_nft = target.contains("nft");
    if !root.is_live() || (is_nft && !is_in_kernel(root, machine, "nfnetlink")) {
        return Ok(extract_banner(root, target));
    }
    let output = query_version(root, path, timeout).await?;
    if output.succeeded() {
        return Ok(output.stdout.trim().to_owned());
    }
    // Some releases of the nft variant query the kernel before they print their version, which takes root.
    let has_started = output
        .status
        .is_some_and(|status| status != EXIT_NOT_LOADED);
    if is_nft && has_started && !machine.is_root {
        return Ok(extract_banner(root, target));
    }
    if output.reports_denial() && !machine.is_root {
        return Err(ProcessError::PermissionDenied);
    }
    Err(ProcessError::NotStarted(output.format_failure()))
}

/// What `--version` would print, from the strings in the executable and from its name.
fn extract_banner(root: &RootFs, path: &str) -> String {
    let bytes = root
        .read_bytes(path, MAX_FILE_BYTES)
        .ok()
        .flatten()
        .unwrap_or_default();
    let is_version = |text: &&str| {
        text.split('.').count() == 3 && text.split('.').all(|part| part.parse::<u8>().is_ok())
    };
    let version = memchr::memmem::find_iter(&bytes, b"\x001.")
        .filter_map(|offset| {
            CStr::from_bytes_until_nul(&bytes[offset + 1..])
                .ok()?
                .to_str()
                .ok()
        })
        .find(is_version)
        .map_or_default(|version| format!(" v{version}"));
    let backend = if path.contains("nft") {
        " (nf_tables)"
    } else if path.contains("legacy") {
        " (legacy)"
    } else {
        ""
    };
    format!("iptables{version}{backend}")
}

fn find_distro_executable(root: &RootFs, distro: Distro) -> Option<String> {
    if !root.is_live() {
        return None;
    }
    let name = distro.get_executable_name();
    ["", "/opt/rke2/bin/", "/opt/bin/"]
        .iter()
        .find_map(|prefix| {
            let program = root.find_program(&format!("{prefix}{name}"));
            program.path().map(str::to_owned)
        })
}

/// The output of `k3s ROLE --help` or `rke2 ROLE --help`. Both print it before they unpack or start anything.
pub async fn read_installed_help(
    root: &RootFs,
    distro: Distro,
    role_name: &str,
    timeout: Duration,
) -> Option<String> {
    let executable = find_distro_executable(root, distro)?;
    let arguments = [role_name, "--help"];
    let output = run_subprocess(
        root,
        &executable,
        &arguments,
        timeout,
        DEFAULT_MAX_OUTPUT_BYTES,
    )
    .await
    .ok()?;
    if !output.succeeded() {
        return None;
    }
    Some(output.stdout)
}

pub async fn detect_installed_version(
    root: &RootFs,
    distro: Distro,
    timeout: Duration,
) -> Option<Version> {
    let executable = find_distro_executable(root, distro)?;
    let output = query_version(root, &executable, timeout).await.ok()?;
    output
        .stdout
        .split_whitespace()
        .find_map(|word| word.parse().ok())
}

/// The major and minor version.
pub async fn detect_curl_version(root: &RootFs, timeout: Duration) -> Option<(u32, u32)> {
    let curl = root.find_program("curl");
    let output = query_version(root, curl.path()?, timeout).await.ok()?;
    let mut numbers = output.stdout.strip_prefix("curl ")?.split(['.', ' ']);
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// `command` is the executable and its arguments.
pub async fn run_site_command(
    root: &RootFs,
    command: Vec<String>,
    timeout: Duration,
) -> Fact<Result<ProcessOutput, ProcessError>> {
    if !root.is_live() {
        return not_applicable("commands are never run for a mounted image");
    }
    let mut words = command.iter().map(String::as_str);
    let program = root.try_find_program(words.next().unwrap_or_default())?;
    let Some(executable) = program.path() else {
        return Ok(Err(ProcessError::NotStarted(
            "there is no such executable".into(),
        )));
    };
    let arguments: Vec<_> = words.collect();
    Ok(run_subprocess(
        root,
        executable,
        &arguments,
        timeout,
        DEFAULT_MAX_OUTPUT_BYTES,
    )
    .await)
}
