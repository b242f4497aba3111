//! The state of a systemd or OpenRC service.

use std::time::Duration;

use super::process::{DEFAULT_MAX_OUTPUT_BYTES, run_subprocess};
use crate::facts::host::Unit;
use crate::model::linux::env_file::{self, Env};
use crate::rootfs::systemd::{UNIT_DIRECTORIES, is_enabled};
use crate::rootfs::{RootFs, require_no_timeout};
use crate::util::fact::{Fact, UndecidedCause, undecided};

/// systemd keeps a link here for each unit that is running.
const INVOCATION_DIRECTORY: &str = "/run/systemd/units";
const MANAGER_SOCKET: &str = "/run/systemd/private";

/// Files say whether a unit is there at all, which on most nodes spares running systemctl.
pub async fn read_unit(root: &RootFs, name: &str, timeout: Duration) -> Fact<Unit> {
    let name = if name.contains('.') {
        name.to_owned()
    } else {
        format!("{name}.service")
    };
    let owned_name = name.clone();
    let mut unit =
        root.run_batch(move |root| require_no_timeout(|| Ok(read_unit_files(root, &owned_name))))?;
    let is_known = unit.is_installed || unit.is_enabled;
    if !is_known || !root.is_live() || !root.exists("/run/systemd/system") {
        return Ok(unit);
    }
    let unavailable = match query_systemctl(root, &name, timeout).await {
        Ok(properties) => {
            apply_properties(&mut unit, &properties);
            return Ok(unit);
        }
        Err(unavailable) => unavailable,
    };
    let files_show_activity = unit.active || root.exists(INVOCATION_DIRECTORY);
    if files_show_activity {
        return Ok(unit);
    }
    // That it is enabled can be a fault by itself, and in a container with no manager the files are all there is.
    if !unit.is_enabled && root.exists(MANAGER_SOCKET) {
        return Err(unavailable);
    }
    unit.activity_error = Some(unavailable);
    Ok(unit)
}

fn read_unit_files(root: &RootFs, name: &str) -> Unit {
    let script_name = name.trim_end_matches(".service");
    let path = UNIT_DIRECTORIES
        .iter()
        .map(|directory| format!("{directory}/{name}"))
        .chain([format!("/etc/init.d/{script_name}")])
        .find(|path| root.exists(path));
    let is_started = root.is_live()
        && (root.entry_exists(INVOCATION_DIRECTORY, &format!("invocation:{name}"))
            || root.entry_exists("/run/openrc/started", script_name));
    Unit {
        is_installed: path.is_some(),
        is_enabled: is_enabled(root, name)
            || root.entry_exists("/etc/runlevels/default", script_name),
        active: is_started,
        definition: path.map_or_default(|path| root.read_text_or_empty(&path)),
        ..Unit::default()
    }
}

/// No properties where there is no systemctl, or where it ignores the command, as in a chroot.
async fn query_systemctl(root: &RootFs, name: &str, timeout: Duration) -> Fact<Env> {
    let systemctl = root.try_find_program("systemctl")?;
    let Some(systemctl) = systemctl.path() else {
        return Ok(Env::default());
    };
    let properties = "--property=ActiveState,SubState,UnitFileState,NRestarts";
    let arguments = ["show", properties, "--", name];
    let result = run_subprocess(
        root,
        systemctl,
        &arguments,
        timeout,
        DEFAULT_MAX_OUTPUT_BYTES,
    )
    .await;
    let (cause, detail) = match result {
        Ok(output) if output.succeeded() => return Ok(env_file::parse(&output.stdout)),
        Ok(output) => {
            let cause = if output.reports_denial() && !rustix::process::geteuid().is_root() {
                UndecidedCause::NeedsRoot
            } else {
                UndecidedCause::Transient
            };
            (cause, format!("failed with {}", output.format_failure()))
        }
        Err(error) => (error.get_cause(), error.to_string()),
    };
    undecided(
        cause,
        format!("cannot tell whether {name} is active: systemctl {detail}"),
    )
}

fn apply_properties(unit: &mut Unit, properties: &Env) {
    let get_property = |name| env_file::get_value(properties, name).unwrap_or_default();
    let active_state = get_property("ActiveState");
    let has_restarted = !matches!(get_property("NRestarts"), "" | "0");
    unit.is_restarting = get_property("SubState") == "auto-restart"
        || (active_state == "activating" && has_restarted);
    unit.active |= matches!(active_state, "active" | "activating" | "reloading");
    unit.is_enabled |= get_property("UnitFileState") == "enabled";
}
