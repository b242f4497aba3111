//! The fields of an X.509 certificate that verification needs, and PEM bundles.

use std::net::IpAddr;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_parser::oid_registry::{OID_PKCS1_MD5WITHRSAENC, OID_PKCS1_SHA1WITHRSA};
use x509_parser::prelude::{
    FromDer, GeneralName, ParsedExtension, X509Certificate, X509Name, X509Version,
};
use x509_parser::public_key::PublicKey;

use crate::model::linux::network;
use crate::util::digest::sha256;

pub type Der = CertificateDer<'static>;

/// The `CERTIFICATE` blocks of a PEM text. Anything between them is ignored, as Go and OpenSSL do.
pub fn parse_pem(pem: &[u8]) -> Vec<Der> {
    CertificateDer::pem_slice_iter(pem)
        .filter_map(Result::ok)
        .collect()
}

/// An abbreviated SHA-256 fingerprint, for messages.
pub fn format_fingerprint(der: &Der) -> String {
    let digest = sha256(der);
    format!("{}..{}", &digest[..4], &digest[62..])
}

/// The subject's common name, for messages.
pub fn get_subject_name(der: &Der) -> String {
    Certificate::parse(der).map_or_else(
        || "an unreadable certificate".to_owned(),
        |certificate| certificate.subject,
    )
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub der: Der,
    /// The common name, or the whole name when there is none.
    pub subject: String,
    pub issuer: String,
    pub raw_subject: Vec<u8>,
    pub raw_issuer: Vec<u8>,
    pub not_before: i64,
    pub not_after: i64,
    pub dns_names: Vec<String>,
    pub addresses: Vec<IpAddr>,
    /// Marked as a CA that may sign certificates. Version 1 has no extensions, and counts as one.
    pub may_sign: bool,
    /// The keyUsage extension is present, and includes keyCertSign.
    pub has_cert_sign_usage: bool,
    pub allows_server_auth: bool,
    pub has_negative_serial: bool,
    pub has_small_rsa_key: bool,
    pub has_weak_signature: bool,
    /// Its authority key id is absent, or equals its subject key id.
    pub is_root_by_key_id: bool,
}

impl Certificate {
    pub fn parse(der: &Der) -> Option<Self> {
        let (_, x509) = X509Certificate::from_der(der).ok()?;
        let signature = &x509.signature_algorithm.algorithm;
        let mut certificate = Self {
            der: der.clone(),
            subject: get_common_name(x509.subject()),
            issuer: get_common_name(x509.issuer()),
            raw_subject: x509.subject().as_raw().to_vec(),
            raw_issuer: x509.issuer().as_raw().to_vec(),
            not_before: x509.validity().not_before.timestamp(),
            not_after: x509.validity().not_after.timestamp(),
            dns_names: Vec::new(),
            addresses: Vec::new(),
            may_sign: x509.version() == X509Version::V1 || x509.is_ca(),
            has_cert_sign_usage: false,
            allows_server_auth: true,
            has_negative_serial: x509
                .raw_serial()
                .first()
                .is_some_and(|byte| byte & 0x80 != 0),
            has_small_rsa_key: matches!(x509.public_key().parsed(), Ok(PublicKey::RSA(key)) if key.modulus.len() < 256),
            has_weak_signature: [OID_PKCS1_SHA1WITHRSA, OID_PKCS1_MD5WITHRSAENC]
                .contains(signature)
                || signature.to_id_string() == ECDSA_WITH_SHA1,
            is_root_by_key_id: true,
        };
        let (mut subject_key_id, mut authority_key_id) = (None, None);
        for extension in x509.extensions() {
            match extension.parsed_extension() {
                ParsedExtension::SubjectAlternativeName(names) => {
                    for name in &names.general_names {
                        certificate.add_name(name);
                    }
                }
                ParsedExtension::KeyUsage(usage) => {
                    certificate.has_cert_sign_usage = usage.key_cert_sign();
                    certificate.may_sign &= usage.key_cert_sign();
                }
                ParsedExtension::ExtendedKeyUsage(usage) => {
                    certificate.allows_server_auth = usage.server_auth || usage.any
                }
                ParsedExtension::SubjectKeyIdentifier(id) => subject_key_id = Some(id),
                ParsedExtension::AuthorityKeyIdentifier(id) => {
                    authority_key_id = id.key_identifier.as_ref()
                }
                _ => {}
            }
        }
        certificate.is_root_by_key_id =
            authority_key_id.is_none() || authority_key_id == subject_key_id;
        Some(certificate)
    }

    fn add_name(&mut self, name: &GeneralName) {
        match name {
            GeneralName::DNSName(name) => self.dns_names.push((*name).to_owned()),
            GeneralName::IPAddress(bytes) => self.addresses.extend(network::ip_from_bytes(bytes)),
            _ => {}
        }
    }

    pub fn is_self_issued(&self) -> bool {
        self.raw_subject == self.raw_issuer
    }

    pub fn is_signed_by(&self, parent: &Self) -> bool {
        let (Ok((_, child)), Ok((_, issuer))) = (
            X509Certificate::from_der(&self.der),
            X509Certificate::from_der(&parent.der),
        ) else {
            return false;
        };
        self.raw_issuer == parent.raw_subject
            && child.verify_signature(Some(issuer.public_key())).is_ok()
    }

    pub fn is_valid_at(&self, time: i64) -> bool {
        (self.not_before..=self.not_after).contains(&time)
    }

    /// The subject alternative names.
    pub fn list_alternative_names(&self) -> Vec<String> {
        self.dns_names
            .iter()
            .cloned()
            .chain(self.addresses.iter().map(IpAddr::to_string))
            .collect()
    }
}

const ECDSA_WITH_SHA1: &str = "1.2.840.10045.4.1";

fn get_common_name(name: &X509Name) -> String {
    name.iter_common_name()
        .filter_map(|part| part.as_str().ok())
        .last()
        .map_or_else(|| name.to_string(), str::to_owned)
}
