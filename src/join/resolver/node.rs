//! Detects what the node is configured for: its distribution, role and install method.

use super::JoinResolver;
use super::config_files::get_default_config_path;
use super::service::{list_admin_env_files, list_installer_env_files};
use crate::join::{AssumedSetting, InstallMethod, JoinKind, Role};
use crate::model::cluster::version::Distro;
use crate::model::linux::env_file;
use crate::rootfs::{RootFs, systemd};

const K3S_CONFIG_DIRECTORY: &str = "/etc/rancher/k3s";
const RKE2_TARBALL_EXECUTABLES: [&str; 2] = ["/usr/local/bin/rke2", "/opt/rke2/bin/rke2"];

impl JoinResolver<'_> {
    /// Reads the join that the node's own files describe, if any.
    pub(super) fn read_node(&mut self, distro: Option<Distro>) {
        if let Some(sealed) = self.input.template {
            self.join.kind = JoinKind::Template;
            self.join.is_sealed = sealed;
        }
        let mut candidates = Vec::from_iter(distro);
        if distro.is_none() && self.input.config.is_none() {
            candidates.extend(
                Distro::ALL
                    .into_iter()
                    .filter(|distro| is_configured(self.root, *distro)),
            );
        }
        *self = candidates
            .iter()
            .map(|distro| self.read_as(*distro))
            .min_by_key(|resolver| resolver.join.server.is_err())
            .unwrap_or_else(|| self.read_as_likely_distro());

        let join = &mut self.join;
        if candidates.len() != 1 {
            let assumption = format!("{} (--distro)", join.distro);
            join.assumed.insert(AssumedSetting::Distro, assumption);
        }
        join.has_command = self.input.server.is_some();
        if join.has_command {
            join.source = "the flags".into();
        } else if let Some(path) = join.config_files.first() {
            join.source = path.clone();
        } else if let Some(server) = join.settings.last("server") {
            join.source = server.location.to_string();
        }
    }

    fn read_as(&self, distro: Distro) -> Self {
        let mut resolver = self.clone();
        resolver.join.distro = distro;
        resolver.read_direct(None, None);
        resolver
    }

    /// RKE2, unless the path of `--config` or the server's port indicates K3s.
    fn read_as_likely_distro(&self) -> Self {
        let rke2 = self.read_as(Distro::Rke2);
        let Some(path) = &self.input.config else {
            // Neither distribution is configured, so any file that was read is a stray one.
            let has_k3s_file =
                rke2.join.config_files.is_empty() && self.root.exists(K3S_CONFIG_DIRECTORY);
            if has_k3s_file {
                let k3s = self.read_as(Distro::K3s);
                if !k3s.join.config_files.is_empty() {
                    return k3s;
                }
            }
            return rke2;
        };
        let server = rke2.join.server.as_ref();
        let has_k3s_port = server.is_ok_and(|url| url.port() == Some(Distro::K3s.get_join_port()));
        let indicates_rke2 = path.contains("rke2") || is_configured(self.root, Distro::Rke2);
        if path.contains("k3s") || (has_k3s_port && !indicates_rke2) {
            self.read_as(Distro::K3s)
        } else {
            rke2
        }
    }

    pub(super) fn detect_install_method(&self) -> InstallMethod {
        let join = &self.join;
        // Rancher always installs the tarball.
        if join.distro != Distro::Rke2 || !matches!(join.kind, JoinKind::Direct | JoinKind::None) {
            return InstallMethod::Tar;
        }
        match join.get_install_variable("METHOD") {
            Some("rpm" | "yum" | "dnf") => return InstallMethod::Rpm,
            Some(_) => return InstallMethod::Tar,
            None => {}
        }
        let uses_installed_tarball = !join.runs_installer
            && RKE2_TARBALL_EXECUTABLES
                .iter()
                .any(|path| self.root.exists(path));
        if uses_installed_tarball || join.sets_install_variable("ARTIFACT_PATH") {
            return InstallMethod::Tar;
        }
        let os = self.root.read_os_release();
        if self.root.find_program("yum").path().is_some() || os.is_sles_16_server() {
            InstallMethod::Rpm
        } else {
            InstallMethod::Tar
        }
    }
}

fn is_configured(root: &RootFs, distro: Distro) -> bool {
    let path = get_default_config_path(distro);
    let config_paths = [format!("{path}.d"), path.replace(".yaml", ".yml"), path];
    config_paths
        .iter()
        .any(|path| root.read_entry(path) != Ok(None))
        || detect_installed_role(root, distro).is_some()
}

/// The role whose unit is enabled, else installed, else configured.
pub(super) fn detect_installed_role(root: &RootFs, distro: Distro) -> Option<Role> {
    let is_enabled = |unit: &str| systemd::is_enabled(root, &format!("{unit}.service"));
    // RKE2's installer writes both units.
    let is_installed = |unit: &str| {
        let mut paths = list_installer_env_files(distro, unit);
        paths.push(format!("/etc/systemd/system/{unit}.service"));
        distro == Distro::K3s && paths.iter().any(|path| root.exists(path))
    };
    let has_env_file = |unit: &str| {
        list_admin_env_files(unit)
            .iter()
            .any(|path| root.exists(path))
    };
    let has_server_url = |unit: &str| {
        list_admin_env_files(unit).iter().any(|path| {
            env_file::parse_with_export(&root.read_text_or_empty(path))
                .contains_key(&distro.format_variable("URL"))
        })
    };
    find_only_role(distro, is_enabled)
        .or_else(|| find_only_role(distro, is_installed))
        .or_else(|| find_only_role(distro, has_env_file))
        .or_else(|| find_only_role(distro, has_server_url))
}

/// The role whose unit matches, when exactly one does.
fn find_only_role(distro: Distro, matches_unit: impl Fn(&str) -> bool) -> Option<Role> {
    let matches_agent = matches_unit(distro.get_unit_name(false));
    let matches_server = matches_unit(distro.get_unit_name(true));
    match (matches_agent, matches_server) {
        (true, false) => Some(Role::Agent),
        (false, true) => Some(Role::Server),
        _ => None,
    }
}
