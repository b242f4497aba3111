//! Certificates, made fresh for each test.

use prejoin::util::digest::sha256;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use time::{Duration, OffsetDateTime};

#[derive(Clone)]
pub struct Cert {
    pub pem: String,
    pub key: String,
    /// `None` for one that openssl made.
    pub params: Option<CertificateParams>,
}

pub fn add_days_to_now(count: i64) -> OffsetDateTime {
    OffsetDateTime::now_utc() + Duration::days(count)
}

pub fn mark_as_ca(params: &mut CertificateParams) {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
}

/// Self-signed when there is no issuer.
pub fn create_certificate(
    name: &str,
    names: &[&str],
    issuer: Option<&Cert>,
    key: KeyPair,
    adjust: impl FnOnce(&mut CertificateParams),
) -> Cert {
    let mut params = CertificateParams::new(
        names
            .iter()
            .map(|name| name.to_string())
            .collect::<Vec<_>>(),
    )
    .unwrap();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    (params.not_before, params.not_after) = (add_days_to_now(-30), add_days_to_now(300));
    adjust(&mut params);
    let certificate = match issuer {
        Some(issuer) => params.signed_by(
            &key,
            &Issuer::new(
                issuer.params.clone().unwrap(),
                KeyPair::from_pem(&issuer.key).unwrap(),
            ),
        ),
        None => params.self_signed(&key),
    };
    Cert {
        pem: certificate.unwrap().pem(),
        key: key.serialize_pem(),
        params: Some(params),
    }
}

/// P-256, as RKE2, K3s and Rancher make them.
pub fn generate_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()
}

pub fn create_ca(name: &str) -> Cert {
    create_certificate(name, &[], None, generate_key(), mark_as_ca)
}

impl Cert {
    pub fn issue(&self, name: &str, names: &[&str]) -> Cert {
        self.issue_with(name, names, |_| {})
    }

    pub fn issue_with(
        &self,
        name: &str,
        names: &[&str],
        adjust: impl FnOnce(&mut CertificateParams),
    ) -> Cert {
        create_certificate(name, names, Some(self), generate_key(), adjust)
    }

    pub fn der(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_slice(self.pem.as_bytes()).unwrap()
    }

    pub fn checksum(&self) -> String {
        sha256(&self.pem)
    }
}

/// The chain and its key in one file, as HAProxy and nginx take them.
pub fn format_pem_bundle(chain: &[&Cert]) -> String {
    chain
        .iter()
        .map(|cert| cert.pem.as_str())
        .chain([chain[0].key.as_str()])
        .collect()
}
