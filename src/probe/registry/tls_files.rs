//! Loads the files under `tls` in registries.yaml, as wharfie or containerd would.

use std::sync::Arc;

use rustls::sign::CertifiedKey;

use crate::facts::registry::PullResult;
use crate::join::Join;
use crate::model::registry::config::HostConfig;
use crate::model::registry::endpoint::Client;
use crate::model::tls::certificate;
use crate::model::tls::trust::TrustStore;
use crate::net::http::tls::parse_client_certificate;
use crate::rootfs::{MAX_CONFIG_BYTES, RootFs};
use crate::util::fact::{Unavailable, UndecidedCause};
use crate::util::sanitize::excerpt;

#[derive(Default)]
pub struct TlsSettings {
    pub ca_store: TrustStore,
    pub client_certificate: Option<Arc<CertifiedKey>>,
    pub skip_verify: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TlsFileError {
    #[error("{0} does not exist")]
    NotFound(String),
    #[error("{0} holds no certificate")]
    NoCertificate(String),
    #[error("cert_file and key_file are not a matching pair")]
    MismatchedKey,
    #[error("key_file is given without cert_file")]
    KeyWithoutCertificate,
    /// What the real client will read is not known.
    #[error("{1}")]
    Undecided(UndecidedCause, String),
}

impl TlsFileError {
    pub fn is_conclusive(&self) -> bool {
        !matches!(self, Self::Undecided(..))
    }
}

impl From<TlsFileError> for PullResult {
    fn from(error: TlsFileError) -> Self {
        match error {
            TlsFileError::Undecided(cause, reason) => Self::UnreadableTlsFile(cause, reason),
            error => Self::BadTlsFile(error.to_string()),
        }
    }
}

pub struct TlsFileReader<'a> {
    pub join: &'a Join,
    pub root: &'a RootFs,
    pub client: Client,
}

impl TlsFileReader<'_> {
    pub fn load_settings(&self, config: &HostConfig) -> Result<TlsSettings, TlsFileError> {
        match self.read_settings(config) {
            // wharfie logs a warning and continues with no TLS settings at all.
            Err(error) if error.is_conclusive() && self.client == Client::Wharfie => {
                Ok(TlsSettings::default())
            }
            result => result,
        }
    }

    fn read_settings(&self, config: &HostConfig) -> Result<TlsSettings, TlsFileError> {
        Ok(TlsSettings {
            ca_store: self.read_ca_store(config)?,
            client_certificate: self.read_client_certificate(config)?,
            skip_verify: config.skip_verify,
        })
    }

    fn read_ca_store(&self, config: &HostConfig) -> Result<TrustStore, TlsFileError> {
        let Some(path) = &config.ca_file else {
            return Ok(
                certificate::parse_pem(config.ca_bundle.as_deref().unwrap_or_default()).into(),
            );
        };
        let store: TrustStore = certificate::parse_pem(&self.read_file(path)?).into();
        if store.is_empty() && self.client == Client::Containerd {
            return Err(TlsFileError::NoCertificate(path.clone()));
        }
        Ok(store)
    }

    fn read_client_certificate(
        &self,
        config: &HostConfig,
    ) -> Result<Option<Arc<CertifiedKey>>, TlsFileError> {
        let certificate = config
            .cert_file
            .as_deref()
            .map(|path| self.read_file(path))
            .transpose()?;
        let key = config
            .key_file
            .as_deref()
            .map(|path| self.read_file(path))
            .transpose()?;
        match (certificate, key) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(TlsFileError::KeyWithoutCertificate),
            (Some(certificate), key) => {
                parse_client_certificate(&certificate, key.as_ref().unwrap_or(&certificate))
                    .map(Some)
                    .ok_or(TlsFileError::MismatchedKey)
            }
        }
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, TlsFileError> {
        if !path.starts_with('/') {
            return Err(TlsFileError::Undecided(
                UndecidedCause::Inconclusive,
                format!(
                    "{} is a relative path, which each client reads from another directory",
                    excerpt(path)
                ),
            ));
        }
        match self.root.read_bytes(path, MAX_CONFIG_BYTES) {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) if self.join.effects.creates_file(path) => Err(TlsFileError::Undecided(
                UndecidedCause::Deferred,
                format!("{path} is created when the command runs"),
            )),
            Ok(None) => Err(TlsFileError::NotFound(path.to_owned())),
            Err(Unavailable::Undecided(cause, reason)) => {
                Err(TlsFileError::Undecided(cause, reason))
            }
            Err(_) => Err(TlsFileError::Undecided(
                UndecidedCause::Inconclusive,
                format!("reading {path} was interrupted"),
            )),
        }
    }
}
