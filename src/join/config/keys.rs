//! The flags of `rke2` and `k3s`, which are also the keys of config.yaml.

use crate::model::cluster::releases::RELEASES;
use crate::model::cluster::version::Distro;
use crate::util::format::find_closest_match;

pub const REQUIRED: [&str; 3] = ["server", "token", "token-file"];

/// Suffixes of `RKE2_` and `K3S_`, and the keys that they set.
pub const VARIABLES: [(&str, &str); 20] = [
    ("URL", "server"),
    ("TOKEN", "token"),
    ("TOKEN_FILE", "token-file"),
    ("AGENT_TOKEN", "agent-token"),
    ("AGENT_TOKEN_FILE", "agent-token-file"),
    ("NODE_NAME", "node-name"),
    ("LB_SERVER_PORT", "lb-server-port"),
    ("RESOLV_CONF", "resolv-conf"),
    ("SELINUX", "selinux"),
    ("CIS_PROFILE", "profile"),
    ("CNI", "cni"),
    ("DATA_DIR", "data-dir"),
    ("DATASTORE_ENDPOINT", "datastore-endpoint"),
    ("RUNTIME_IMAGE", "runtime-image"),
    ("PAUSE_IMAGE", "pause-image"),
    ("SYSTEM_DEFAULT_REGISTRY", "system-default-registry"),
    ("CLOUD_PROVIDER_NAME", "cloud-provider-name"),
    ("CLOUD_PROVIDER_CONFIG", "cloud-provider-config"),
    ("INGRESS_CONTROLLER", "ingress-controller"),
    ("PRIME", "prime"),
];

pub fn list_known_keys(
    distro: Distro,
    is_server: bool,
) -> impl Iterator<Item = &'static str> + Clone {
    let flags = &RELEASES.flags;
    let distro_flags = match distro {
        Distro::Rke2 => &flags.rke2,
        Distro::K3s => &flags.k3s,
    };
    flags
        .common
        .list_names(is_server)
        .chain(distro_flags.list_names(is_server))
}

pub fn is_known(distro: Distro, is_server: bool, key: &str) -> bool {
    list_known_keys(distro, is_server).any(|known| known == key)
}

/// Whether `key` sets the server or the token, without which there is no join.
pub fn is_required(key: &str) -> bool {
    REQUIRED.contains(&key)
}

pub fn is_server_only(distro: Distro, key: &str) -> bool {
    is_known(distro, true, key) && !is_known(distro, false, key)
}

pub fn is_known_in_any_role(key: &str) -> bool {
    Distro::ALL
        .into_iter()
        .any(|distro| is_known(distro, true, key) || is_known(distro, false, key))
}

/// The key that `key` misspells. A key of another role or distribution is no misspelling.
pub fn find_intended_key(distro: Distro, is_server: bool, key: &str) -> Option<&'static str> {
    if is_known_in_any_role(key) {
        return None;
    }
    find_closest_match(key, list_known_keys(distro, is_server))
}

pub fn is_switch(key: &str) -> bool {
    key.starts_with("disable-") || RELEASES.boolean_flags.iter().any(|name| name == key)
}

pub fn is_list(key: &str) -> bool {
    RELEASES.list_flags.iter().any(|name| name == key)
        || key.ends_with("-arg")
        || key.contains("-extra-")
        || key.starts_with("control-plane-")
}

pub fn expand_short_flag(flag: &str) -> &str {
    match flag {
        "c" => "config",
        "l" => "log",
        "d" => "data-dir",
        "t" => "token",
        "s" => "server",
        "i" => "node-ip",
        "o" => "write-kubeconfig",
        long => long,
    }
}
