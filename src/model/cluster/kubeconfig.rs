//! The server and credential of a kubeconfig's current context.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_yaml::Value;
use url::Url;

use crate::model::tls::certificate::parse_pem;
use crate::model::tls::trust::TrustStore;
use crate::util::redact::register_secrets_in;
use crate::util::secret::Secret;
use crate::util::url::{format_origin, strip_credentials};

#[derive(Clone)]
pub struct Kubeconfig {
    /// It has a path when Rancher proxies the cluster.
    pub server: Url,
    /// `None` selects the host's trust store.
    pub ca: Option<TrustStore>,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
    pub token: Option<Secret>,
    pub client_identity: Option<ClientIdentity>,
}

/// Both are PEM.
#[derive(Clone)]
pub struct ClientIdentity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

impl fmt::Debug for Kubeconfig {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format_origin(&self.server))
    }
}

/// No message quotes the file, which holds secrets.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum KubeconfigError {
    #[error("it is not valid YAML, at line {0}")]
    InvalidYaml(usize),
    #[error("current-context selects no {0}")]
    MissingEntry(&'static str),
    #[error("server is not an https:// URL")]
    InvalidServer,
    #[error(
        "insecure-skip-tls-verify is set, and prejoin sends credentials only to a verified server"
    )]
    SkipsVerification,
    #[error("{0}-data is not valid base64")]
    InvalidBase64(&'static str),
    #[error("certificate-authority holds no PEM certificate")]
    InvalidCa,
    #[error(
        "the user has no token and no client certificate with a key; prejoin never runs an exec plugin or an auth-provider"
    )]
    NoCredential,
}

impl Kubeconfig {
    /// `read_file` gets each path as the kubeconfig has it.
    pub fn parse<E: From<KubeconfigError>>(
        text: &str,
        read_file: impl Fn(&str) -> Result<Vec<u8>, E>,
    ) -> Result<Self, E> {
        let document: Value = serde_yaml::from_str(text).map_err(|error| {
            KubeconfigError::InvalidYaml(error.location().map_or(1, |location| location.line()))
        })?;
        let context = find_entry(&document, "context", &document["current-context"])?;
        let cluster = find_entry(&document, "cluster", &context["cluster"])?;
        let user = find_entry(&document, "user", &context["user"])?;
        let server = get_text(cluster, "server")
            .and_then(|text| Url::parse(text).ok())
            .filter(|url| url.scheme() == "https")
            .ok_or(KubeconfigError::InvalidServer)?;
        if cluster["insecure-skip-tls-verify"].as_bool() == Some(true) {
            return Err(KubeconfigError::SkipsVerification.into());
        }
        let read_pem = |entry: &Value, key: &'static str| -> Result<Option<Vec<u8>>, E> {
            let Some(encoded) = get_text(entry, &format!("{key}-data")) else {
                return get_text(entry, key).map(&read_file).transpose();
            };
            let decoded = BASE64_STANDARD.decode(encoded.replace(char::is_whitespace, ""));
            Ok(Some(
                decoded.map_err(|_| KubeconfigError::InvalidBase64(key))?,
            ))
        };
        let ca: Option<TrustStore> =
            read_pem(cluster, "certificate-authority")?.map(|pem| parse_pem(&pem).into());
        if ca.as_ref().is_some_and(|ca| ca.is_empty()) {
            return Err(KubeconfigError::InvalidCa.into());
        }
        let client_identity = read_pem(user, "client-certificate")?
            .zip(read_pem(user, "client-key")?)
            .map(|(certificate, key)| ClientIdentity { certificate, key });
        let token = match get_text(user, "tokenFile") {
            Some(path) => Some(Secret::new(
                String::from_utf8_lossy(&read_file(path)?).trim(),
            )),
            None => get_text(user, "token").map(Secret::new),
        };
        if token.is_none() && client_identity.is_none() {
            return Err(KubeconfigError::NoCredential.into());
        }
        let proxy_url = get_text(cluster, "proxy-url");
        register_secrets_in(proxy_url.unwrap_or_default());
        Ok(Self {
            server: strip_credentials(server),
            ca,
            tls_server_name: get_text(cluster, "tls-server-name").map(str::to_owned),
            proxy_url: proxy_url.map(str::to_owned),
            token,
            client_identity,
        })
    }
}

/// The `cluster` of the item of `clusters` that has `name`, and likewise for a user or a context.
fn find_entry<'a>(
    document: &'a Value,
    kind: &'static str,
    name: &Value,
) -> Result<&'a Value, KubeconfigError> {
    let items = document[format!("{kind}s").as_str()].as_sequence();
    items
        .and_then(|items| items.iter().find(|item| item["name"] == *name))
        .map(|item| &item[kind])
        .ok_or(KubeconfigError::MissingEntry(kind))
}

fn get_text<'a>(entry: &'a Value, key: &str) -> Option<&'a str> {
    entry[key].as_str().filter(|text| !text.is_empty())
}
