//! Whether curl or a Go program would accept a certificate chain.
//!
//! webpki alone contradicts both on common private PKIs, so it only builds the path; docs/certificates.md has the rules.

mod path;

use std::net::IpAddr;
use std::sync::Arc;

use self::path::PathBuilder;
use super::certificate::{Certificate, Der};
use crate::util::format::format_date;

pub const DEFAULT_CA_BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Go takes the first that exists; each distribution builds curl with the same one.
pub const CA_BUNDLES: [&str; 6] = [
    DEFAULT_CA_BUNDLE,
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// Longer than any real chain, and short enough to bound the work on a malformed one.
const MAX_CHAIN_LENGTH: usize = 32;

/// Trusted certificates.
pub type TrustStore = Arc<[Der]>;

/// A placeholder in a trust store for certificates that only running the command would give.
pub const UNKNOWN_CERTIFICATE: Der = Der::from_slice(&[]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verifier {
    Curl,
    Go,
}

/// How one client verifies a server.
#[derive(Clone, Debug)]
pub enum Trust {
    Verify {
        verifier: Verifier,
        stores: Vec<TrustStore>,
        name: String,
    },
    /// The user told the real client not to verify.
    SkipVerify,
}

/// The chain, the name and the dates are verified separately, so that one run shows every fault.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerificationResult {
    pub chain: Option<ChainFault>,
    pub name: Option<NameFault>,
    pub dates: Option<Validity>,
    /// The certificate on the path that expires first.
    pub first_to_expire: Option<Validity>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ChainFault {
    /// Nothing trusted has issued the last certificate sent; this is its issuer.
    UnknownIssuer(String),
    SelfSigned,
    /// The issuer has a trusted name, and another key.
    WrongKey,
    Unusable(String),
    /// Neither accepted nor rejected.
    Uninspected(UninspectedReason),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UninspectedReason {
    #[error("a CA file cannot be read, or the script has yet to add it")]
    CaAddedByScript,
    #[error("it has an RSA key below 2048 bits, which most builds of curl reject")]
    SmallRsaKey,
    /// With the name of webpki's error.
    #[error("prejoin's verifier does not support it ({0})")]
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum NameFault {
    NotListed,
    /// The common name matches, but Go reads only alternative names.
    CommonNameOnly,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Validity {
    pub subject: String,
    pub not_before: i64,
    pub not_after: i64,
}

impl From<&Certificate> for Validity {
    fn from(certificate: &Certificate) -> Self {
        Self {
            subject: certificate.subject.clone(),
            not_before: certificate.not_before,
            not_after: certificate.not_after,
        }
    }
}

impl VerificationResult {
    pub fn is_accepted(&self) -> bool {
        self.chain.is_none() && !self.is_rejected()
    }

    pub fn is_rejected(&self) -> bool {
        self.is_untrusted() || self.name.is_some() || self.dates.is_some()
    }

    pub fn get_uninspected_reason(&self) -> Option<&UninspectedReason> {
        match &self.chain {
            Some(ChainFault::Uninspected(reason)) => Some(reason),
            _ => None,
        }
    }

    pub fn is_untrusted(&self) -> bool {
        self.chain
            .as_ref()
            .is_some_and(|fault| !matches!(fault, ChainFault::Uninspected(_)))
    }
}

/// Completes "the certificate ...".
impl std::fmt::Display for VerificationResult {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.chain, &self.name, &self.dates) {
            (Some(ChainFault::UnknownIssuer(issuer)), ..) => {
                write!(f, "is issued by {issuer}, which is not trusted")
            }
            (Some(ChainFault::SelfSigned), ..) => f.write_str("is self-signed and not trusted"),
            (Some(ChainFault::WrongKey), ..) => {
                f.write_str("is issued by a CA with a trusted name and another key")
            }
            (Some(ChainFault::Unusable(reason)), ..) => write!(f, "is refused: {reason}"),
            (_, Some(NameFault::NotListed), _) => f.write_str("is for another name"),
            (_, Some(NameFault::CommonNameOnly), _) => {
                f.write_str("has no subject alternative name")
            }
            (.., Some(validity)) => write!(
                f,
                "has expired or is not yet valid ({} to {})",
                format_date(validity.not_before),
                format_date(validity.not_after)
            ),
            (Some(ChainFault::Uninspected(reason)), ..) => {
                write!(f, "could not be inspected: {reason}")
            }
            (None, None, None) => f.write_str("is accepted"),
        }
    }
}

impl Trust {
    pub fn new(verifier: Verifier, stores: &[&TrustStore], name: &str) -> Self {
        Self::Verify {
            verifier,
            stores: stores.iter().copied().cloned().collect(),
            name: name.to_owned(),
        }
    }

    pub fn verify_chain(&self, chain: &[Der], time: i64) -> VerificationResult {
        let Self::Verify {
            verifier,
            stores,
            name,
        } = self
        else {
            return VerificationResult::default();
        };
        let served: Vec<Certificate> = chain
            .iter()
            .take(MAX_CHAIN_LENGTH)
            .map_while(Certificate::parse)
            .collect();
        let Some(leaf) = served.first() else {
            return VerificationResult {
                chain: Some(ChainFault::Unusable("the certificate is malformed".into())),
                ..VerificationResult::default()
            };
        };
        let trusted: Vec<&Der> = stores.iter().flat_map(|store| store.iter()).collect();
        let anchors = find_anchors(&trusted, &served);
        let builder = PathBuilder {
            verifier: *verifier,
            served: &served,
            anchors: &anchors,
        };
        let path = if trusted.contains(&&leaf.der) {
            Ok(vec![leaf])
        } else {
            builder.build_path(time)
        };
        let (path, path_fault) = match path {
            Ok(path) => (path, None),
            Err(ChainFault::UnknownIssuer(_) | ChainFault::SelfSigned)
                if trusted.contains(&&UNKNOWN_CERTIFICATE) =>
            {
                (
                    vec![leaf],
                    Some(ChainFault::Uninspected(UninspectedReason::CaAddedByScript)),
                )
            }
            Err(fault) => (vec![leaf], Some(fault)),
        };
        VerificationResult {
            chain: find_certificate_fault(*verifier, &served)
                .or(path_fault)
                .or_else(|| find_small_key_fault(*verifier, &path)),
            name: find_name_fault(*verifier, leaf, name),
            dates: path
                .iter()
                .find(|certificate| !certificate.is_valid_at(time))
                .map(|certificate| Validity::from(*certificate)),
            first_to_expire: path
                .iter()
                .min_by_key(|certificate| certificate.not_after)
                .map(|certificate| Validity::from(*certificate)),
        }
    }
}

/// The trusted certificates whose subject is the issuer of a served one.
fn find_anchors(trusted: &[&Der], served: &[Certificate]) -> Vec<Certificate> {
    // A trust store holds hundreds of certificates, so only those that contain an issuer's name are parsed.
    let issuer_finders: Vec<_> = served
        .iter()
        .map(|certificate| memchr::memmem::Finder::new(&certificate.raw_issuer))
        .collect();
    trusted
        .iter()
        .filter(|der| {
            issuer_finders
                .iter()
                .any(|finder| finder.find(der).is_some())
        })
        .filter_map(|der| Certificate::parse(der))
        .filter(|anchor| {
            served
                .iter()
                .any(|certificate| certificate.raw_issuer == anchor.raw_subject)
        })
        .collect()
}

/// A fault of the served certificates that no trust store can remove.
fn find_certificate_fault(verifier: Verifier, served: &[Certificate]) -> Option<ChainFault> {
    if !served.first()?.allows_server_auth {
        return Some(ChainFault::Unusable(
            "its extended key usage does not allow serverAuth".into(),
        ));
    }
    if verifier != Verifier::Go {
        return None;
    }
    let certificate = served
        .iter()
        .find(|certificate| certificate.has_negative_serial)?;
    Some(ChainFault::Unusable(format!(
        "{} has a negative serial number, which Go refuses",
        certificate.subject
    )))
}

/// Whether curl accepts a small key depends on the security level of its OpenSSL build.
fn find_small_key_fault(verifier: Verifier, path: &[&Certificate]) -> Option<ChainFault> {
    if verifier == Verifier::Curl && path.iter().any(|certificate| certificate.has_small_rsa_key) {
        return Some(ChainFault::Uninspected(UninspectedReason::SmallRsaKey));
    }
    None
}

pub fn find_name_fault(verifier: Verifier, leaf: &Certificate, name: &str) -> Option<NameFault> {
    let name = name.trim_end_matches('.');
    let is_listed = match name.parse::<IpAddr>() {
        Ok(address) => leaf.addresses.contains(&address),
        Err(_) => leaf
            .dns_names
            .iter()
            .any(|pattern| matches_name(verifier, pattern, name)),
    };
    if is_listed {
        return None;
    }
    let has_alternative_names = !leaf.dns_names.is_empty() || !leaf.addresses.is_empty();
    if has_alternative_names || !matches_name(verifier, &leaf.subject, name) {
        return Some(NameFault::NotListed);
    }
    match verifier {
        Verifier::Curl => None,
        Verifier::Go => Some(NameFault::CommonNameOnly),
    }
}

fn matches_name(verifier: Verifier, pattern: &str, name: &str) -> bool {
    let pattern = pattern.trim_end_matches('.');
    let Some(parent_domain) = pattern.strip_prefix("*.") else {
        return pattern.eq_ignore_ascii_case(name);
    };
    // curl requires at least two labels after a wildcard.
    if verifier == Verifier::Curl && !parent_domain.contains('.') {
        return false;
    }
    name.split_once('.')
        .is_some_and(|(_, domain)| domain.eq_ignore_ascii_case(parent_domain))
}
