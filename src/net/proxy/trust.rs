//! The host's CA certificates, against which an HTTPS proxy's own certificate is verified.

use itertools::Itertools;
use url::Url;

use crate::model::http::RequestError;
use crate::model::proxy::ProxyTrust;
use crate::model::tls::certificate::{self, Der};
use crate::model::tls::trust::CA_BUNDLES;
use crate::model::tls::trust::{Trust, TrustStore, Verifier};
use crate::rootfs::{MAX_FILE_BYTES, RootFs};
use crate::util::url::get_host;

const CA_DIRECTORIES: &str = "/etc/ssl/certs:/etc/pki/tls/certs";

pub fn load_trust(
    root: &RootFs,
    settings: &ProxyTrust,
    proxy_url: &Url,
) -> Result<Trust, RequestError> {
    let mut certificates = read_bundle(root, settings)?;
    for directory in settings
        .ca_directories
        .as_deref()
        .unwrap_or(CA_DIRECTORIES)
        .split(':')
    {
        // Both clients skip what they cannot read here.
        for name in root.list_directory(directory).unwrap_or_default() {
            // OpenSSL finds a certificate only by its hashed name, such as 1a2b3c4d.0. Go reads every file.
            let is_hashed = name
                .rsplit_once('.')
                .is_some_and(|(_, suffix)| suffix.parse::<u8>().is_ok());
            if (is_hashed || settings.verifier == Verifier::Go)
                && let Ok(Some(pem)) =
                    root.read_bytes(&format!("{directory}/{name}"), MAX_FILE_BYTES)
            {
                certificates.extend(certificate::parse_pem(&pem));
            }
        }
    }
    let store: TrustStore = certificates.into_iter().unique().collect();
    Ok(Trust::new(
        settings.verifier,
        &[&store],
        &get_host(proxy_url),
    ))
}

fn read_bundle(root: &RootFs, settings: &ProxyTrust) -> Result<Vec<Der>, RequestError> {
    let paths = match &settings.ca_file {
        Some(path) => vec![path.as_str()],
        None => CA_BUNDLES.to_vec(),
    };
    for path in paths {
        let content = root.read_bytes(path, MAX_FILE_BYTES).map_err(|_| {
            RequestError::Local(
                "cannot read the CA bundle that verifies the HTTPS proxy".to_owned(),
            )
        })?;
        if let Some(pem) = content {
            return Ok(certificate::parse_pem(&pem));
        }
    }
    Ok(Vec::new())
}
