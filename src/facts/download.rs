//! The downloads of an RKE2 or K3s install script.

use crate::join::Join;
use crate::model::cluster::version::Distro;
use crate::model::http::RedirectChain;
use crate::model::proxy::Route;
use crate::model::tls::trust::TrustStore;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DownloadKind {
    Script,
    Channel,
    Release,
    /// Only the host, since the version is not known.
    ReleaseHost,
    Packages,
}

#[derive(Debug)]
pub struct Download {
    pub kind: DownloadKind,
    pub route: Route,
    pub chain: RedirectChain,
    /// `None` where the command turns verification off.
    pub store: Option<TrustStore>,
}

/// A local file that RKE2's installer verifies.
#[derive(Debug)]
pub struct Artifact {
    pub kind: ArtifactKind,
    pub path: String,
    /// One for each line of the checksum file that names it.
    pub expected_digests: Vec<String>,
    pub actual_digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArtifactKind {
    Release,
    Images,
}

/// The installer takes the executable from the node, not from the network.
pub fn is_offline(join: &Join) -> bool {
    match join.distro {
        Distro::Rke2 => join.sets_install_variable("ARTIFACT_PATH"),
        Distro::K3s => {
            matches!(
                join.get_install_variable("SKIP_DOWNLOAD"),
                Some("true" | "binary")
            ) || join.get_install_variable("BIN_DIR_READ_ONLY") == Some("true")
        }
    }
}

/// The China mirror's base URL. The standard scripts ignore the variable.
pub fn get_mirror_url(join: &Join) -> Option<String> {
    let is_standard_script = join.fetch.as_ref().is_some_and(|fetch| {
        fetch.url.host_str() == Some(&format!("get.{}.io", join.distro.get_executable_name()))
    });
    let host = join
        .get_install_variable("MIRROR_URL")
        .unwrap_or("rancher-mirror.rancher.cn");
    let scheme = if host.contains("://") { "" } else { "https://" };
    if is_standard_script || join.get_install_variable("MIRROR") != Some("cn") {
        return None;
    }
    Some(format!(
        "{scheme}{host}/{}",
        join.distro.get_executable_name()
    ))
}
