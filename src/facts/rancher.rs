//! Rancher's responses.

use std::rc::Rc;

use url::Url;

use super::cluster::RancherCluster;
use super::server::{ClusterInfo, is_transient_failure};
use crate::join::{Join, JoinKind};
use crate::model::cluster::script_header::{self, ScriptHeader};
use crate::model::dns::LookupResult;
use crate::model::http::{Exchange, RedirectChain};
use crate::model::linux::env_file::is_unknown;
use crate::model::tls::rancher::{Ca, Checksum, Stage, TrustConfig, TrustStores};
use crate::util::fact::Fact;

#[derive(Debug)]
pub struct Rancher {
    pub public: PublicInfo,
    /// `server-url`, where it differs from the URL given.
    pub other_url: Option<Url>,
    /// The agent's binary and its uninstall script.
    pub assets: Vec<RedirectChain>,
    pub manifest: Option<Manifest>,
    pub token: Fact<TunnelProbeResult>,
    /// The same probe where the pod connects.
    pub websocket: Fact<TunnelProbeResult>,
    /// Tried only when the token could not show whether upgrade headers arrive.
    pub origin_probe: Option<Exchange>,
    pub api: Fact<ApiInfo>,
    pub paths: Vec<PathProbe>,
    /// Made only when the pod uses a proxy and must still resolve the name.
    pub proxied_pod_lookup: Option<PodLookup>,
}

/// An anonymous request for a path that `stage` requests with a credential.
#[derive(Debug)]
pub struct PathProbe {
    pub stage: Stage,
    pub exchange: Exchange,
}

#[derive(Debug)]
pub struct PodLookup {
    pub name: String,
    pub result: LookupResult,
}

/// Rancher's responses to unauthenticated requests.
#[derive(Debug)]
pub struct PublicInfo {
    pub served: Option<Rc<Ca>>,
    /// The `cacerts` setting.
    pub setting: Option<Rc<Ca>>,
    pub script: RedirectChain,
    pub header: Option<ScriptHeader>,
    /// What the command itself downloads, where that is not the script above.
    pub own_script: Option<RedirectChain>,
    pub version: Option<String>,
    /// What the first stage waits for: `/healthz` for the script, else `/ping`.
    pub health: RedirectChain,
}

/// The response to a tunnel handshake that cannot succeed.
#[derive(Clone, Debug, PartialEq)]
pub enum TunnelProbeResult {
    UnknownToken,
    /// The token is valid. With the header that did not arrive, if any, and the cluster's id.
    Accepted {
        lost_header: Option<&'static str>,
        cluster: Option<String>,
    },
    Redirected(Url),
    /// An error status that did not come from Rancher. It may apply only to WebSocket handshakes.
    BlockedByProxy(u16),
    /// The same, when a plain request under `/v3` is denied too.
    PathBlocked(u16),
    Timeout,
    /// A result that another attempt may change, with its description.
    TransientError(String),
    /// A response that says nothing about the token, with its description.
    Unrecognized(String),
}

impl TunnelProbeResult {
    /// Classifies an exchange that shows neither a valid nor an invalid token.
    pub fn from_unexpected_exchange(exchange: &Exchange) -> Self {
        if is_transient_failure(exchange) {
            Self::TransientError(exchange.describe_result())
        } else {
            Self::Unrecognized(exchange.describe_result())
        }
    }
}

pub fn parse_script_header(script: &RedirectChain) -> Option<ScriptHeader> {
    script_header::parse(&script.last.get_successful_response()?.text())
}

impl Rancher {
    pub fn cluster(&self) -> Option<&ClusterInfo> {
        self.api.as_ref().ok().map(|api| &api.cluster)
    }
}

#[derive(Debug)]
pub struct ApiInfo {
    pub rejected: bool,
    pub cluster: ClusterInfo,
    pub state: Fact<RancherCluster>,
    /// The status of a real WebSocket handshake.
    pub upgrade: Option<u16>,
}

#[cfg(test)]
impl Default for ApiInfo {
    fn default() -> Self {
        Self {
            rejected: false,
            cluster: ClusterInfo::default(),
            state: crate::util::fact::not_applicable("no cluster"),
            upgrade: None,
        }
    }
}

/// The few fields of an import manifest that hold no secret.
#[derive(Debug)]
pub struct Manifest {
    pub status: u16,
    pub invalid_token: bool,
    pub strict: Option<bool>,
}

impl PublicInfo {
    /// Whether Rancher is known to be v2.`minor` or later.
    pub fn is_release_at_least(&self, minor: u32) -> bool {
        let version = self.version.as_deref().unwrap_or_default();
        let own_minor = version
            .strip_prefix("v2.")
            .and_then(|rest| rest.split(['.', '-']).next()?.parse::<u32>().ok());
        own_minor.is_some_and(|own_minor| own_minor >= minor)
    }

    pub fn build_trust_config<'a>(
        &'a self,
        join: &Join,
        manifest: Option<&Manifest>,
        stores: &'a TrustStores,
        time: i64,
    ) -> TrustConfig<'a> {
        let is_true = |text: &str| text.eq_ignore_ascii_case("true");
        let is_server_strict = self.header.as_ref().is_some_and(|header| header.strict);
        let pod_override = join
            .get_env(Stage::Pod)
            .get("STRICT_VERIFY")
            .map(|text| is_true(text));
        let setting_checksum = self
            .setting
            .as_ref()
            .filter(|ca| !ca.is_empty())
            .map(|ca| ca.checksum());

        let mut config = TrustConfig {
            is_strict: false,
            is_pod_strict: false,
            served: self.served.as_deref(),
            setting: self.setting.as_deref(),
            checksum: join.checksum.clone(),
            is_container: join.kind != JoinKind::SystemAgent,
            stores,
            time,
        };
        let default_checksum = match join.kind {
            JoinKind::SystemAgent => {
                let header = self.get_effective_header(join);
                // An edited script may set either mode, so only the faults of the non-strict mode are certain.
                let is_header_strict = header.as_ref().is_some_and(|header| header.strict)
                    && find_unread_script_filter(join).is_none();
                config.is_strict = join
                    .get_script_variable(STRICT_VERIFY_VARIABLE)
                    .map_or(is_header_strict, is_true);
                config.is_pod_strict = pod_override.unwrap_or(is_server_strict);
                header
                    .map_or(setting_checksum, |header| header.checksum)
                    .or_else(|| {
                        join.get_script_variable("CATTLE_CA_CHECKSUM")
                            .map(str::to_owned)
                    })
            }
            JoinKind::Import => {
                config.is_strict = manifest
                    .and_then(|manifest| manifest.strict)
                    .unwrap_or(is_server_strict);
                config.is_pod_strict = config.is_strict;
                setting_checksum
            }
            _ => {
                config.is_strict = pod_override == Some(true);
                config.is_pod_strict = config.is_strict;
                None
            }
        };
        if let (Checksum::Absent, Some(checksum)) = (&join.checksum, default_checksum) {
            config.checksum = if is_unknown(&checksum) {
                Checksum::Computed
            } else {
                Checksum::Given(checksum)
            };
        }
        config
    }

    /// The header of the script that will run, as far as it was read.
    pub fn get_effective_header(&self, join: &Join) -> Option<ScriptHeader> {
        join.script_header
            .clone()
            .or_else(|| parse_script_header(self.own_script.as_ref()?))
            .or_else(|| self.header.clone())
    }
}

/// Overrides the mode in the script's header.
pub const STRICT_VERIFY_VARIABLE: &str = "CATTLE_AGENT_STRICT_VERIFY";

/// The executable that edits the install script, unless `prejoin exec` has read its output.
pub fn find_unread_script_filter(join: &Join) -> Option<&str> {
    match join.script_header {
        Some(_) => None,
        None => join.script_filter.as_deref(),
    }
}
