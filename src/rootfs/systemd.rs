//! systemd's unit directories.

use super::RootFs;

pub const UNIT_DIRECTORIES: [&str; 5] = [
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
];

pub fn is_enabled(root: &RootFs, unit: &str) -> bool {
    let targets = [
        "multi-user.target",
        "basic.target",
        "sysinit.target",
        "timers.target",
        "NetworkManager.service",
    ];
    targets
        .iter()
        .any(|target| root.entry_exists(&format!("/etc/systemd/system/{target}.wants"), unit))
}
