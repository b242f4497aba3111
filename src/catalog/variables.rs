//! The variables that every template can use.

use serde::Serialize;

pub type Variables = serde_json::Map<String, serde_json::Value>;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CommonVariables {
    /// The node joins through Rancher.
    pub rancher: bool,
    /// The node joins RKE2 or K3s servers directly.
    pub direct: bool,
    pub rke2: bool,
    pub k3s: bool,
    pub server_role: bool,
    /// `rke2` or `k3s`.
    pub program: &'static str,
    pub unit: String,
    pub config_file: String,
    pub data_dir: String,
    /// The server's origin and its host name, when the join has a server.
    pub server: Option<String>,
    pub host: Option<String>,
}

impl From<CommonVariables> for Variables {
    fn from(variables: CommonVariables) -> Self {
        serde_json::to_value(variables)
            .and_then(serde_json::from_value)
            .expect("a struct serializes as an object")
    }
}
