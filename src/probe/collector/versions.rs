//! The versions that the probes depend on, and what they add to the join.

use std::collections::BTreeSet;

use url::Url;

use super::Collector;
use crate::facts::download::is_offline;
use crate::join::config::flag_support;
use crate::join::{AssumedSetting, Join, JoinKind};
use crate::model::cluster::version::{Distro, Version};
use crate::model::linux::env_file::Env;
use crate::model::proxy::{self, ProxyRules};
use crate::model::tls::rancher::Stage;
use crate::probe::host::programs;

/// The first curl that reads a CIDR range in `NO_PROXY`.
const CURL_VERSION_WITH_CIDR: (u32, u32) = (7, 86);

impl Collector<'_> {
    /// Runs curl only in the rare case where its version decides the route.
    pub async fn curl_supports_cidr(&self, env: &Env, url: &Url) -> bool {
        if !proxy::depends_on_cidr(env, url) {
            return true;
        }
        let version = programs::detect_curl_version(self.root, self.get_subprocess_timeout()).await;
        version.is_none_or(|version| version >= CURL_VERSION_WITH_CIDR)
    }

    /// How Rancher's install script, with this node's curl, selects a proxy for `url`.
    pub async fn select_script_rules(&self, url: &Url) -> ProxyRules {
        let env = self.join.get_env(Stage::Script);
        if self.curl_supports_cidr(env, url).await {
            ProxyRules::RancherScript
        } else {
            ProxyRules::RancherScriptWithoutCidr
        }
    }

    /// The Kubernetes version that this node will run.
    pub async fn detect_version(&self) -> Option<Version> {
        let join = self.join;
        if join.version.is_some() {
            return join.version.clone();
        }
        if join.kind == JoinKind::SystemAgent {
            return self.cluster.wait().await.version.clone();
        }
        if matches!(join.kind, JoinKind::DockerAgent | JoinKind::Import) {
            return None;
        }
        if join.runs_installer && !is_offline(join) {
            return self.channel_version.wait().await.clone();
        }
        self.detect_installed_version().await
    }

    async fn detect_installed_version(&self) -> Option<Version> {
        let timeout = self.get_subprocess_timeout();
        let detect = || programs::detect_installed_version(self.root, self.join.distro, timeout);
        self.installed_version.get_or_init(detect).await.clone()
    }

    /// The flags of the installed executable, when it is the one that will run and the tables may be wrong about it.
    pub(super) async fn detect_installed_flags(&self) -> Option<BTreeSet<String>> {
        let join = self.join;
        let keeps_executable =
            !join.runs_installer || (join.distro == Distro::K3s && is_offline(join));
        let has_own_flags = !join.kind.is_rancher() && join.settings.keys().next().is_some();
        if !keeps_executable || !has_own_flags {
            return None;
        }
        let installed_version = self.detect_installed_version().await?;
        let is_other_release = join.version.as_ref().is_some_and(|version| {
            version.minor != installed_version.minor
                || version
                    .patch
                    .is_some_and(|patch| Some(patch) != installed_version.patch)
        });
        if is_other_release || !flag_support::needs_help_output(join, &installed_version) {
            return None;
        }
        let timeout = self.get_subprocess_timeout();
        let help =
            programs::read_installed_help(self.root, join.distro, join.get_role_name(), timeout)
                .await?;
        flag_support::parse_help(&help)
    }

    pub(super) fn build_informed_join(&self, version: Option<Version>) -> Join {
        let mut join = self.join.clone();
        if let Some(spec) = self
            .cluster
            .get()
            .and_then(|cluster| cluster.node_spec.as_ref())
        {
            join.apply_node_spec(spec);
        }
        // Only the checks that declare the downloads get the channel's version.
        if self.facts.borrow().channel_version.is_none() {
            join.version = version;
        }
        if join.kind == JoinKind::SystemAgent
            && let Some(distro) = join.version.as_ref().and_then(Version::distro)
            && join.assumed.remove(&AssumedSetting::Distro).is_some()
        {
            join.distro = distro;
        }
        join.cni = join.cni.or_else(|| self.cluster.get()?.cni.clone());
        if let Some(port) = self.cluster.get().and_then(|cluster| cluster.vxlan_port) {
            join.vxlan_port = Some(port);
        }
        if join.cni.is_some() || join.distro == Distro::K3s {
            join.assumed.remove(&AssumedSetting::Cni);
        }
        join
    }
}
