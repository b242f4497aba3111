//! Builds a certification path with webpki, and translates its errors into what curl or Go would do.

use std::time::Duration;

use rustls::pki_types::UnixTime;
use webpki::{EndEntityCert, Error, KeyUsage};

use super::{ChainFault, MAX_CHAIN_LENGTH, UninspectedReason, Verifier};
use crate::model::tls::certificate::{Certificate, Der};

const MAX_ALTERNATIVE_TIMES: usize = 8;

pub struct PathBuilder<'a> {
    pub verifier: Verifier,
    /// The leaf first. Never empty.
    pub served: &'a [Certificate],
    pub anchors: &'a [Certificate],
}

impl<'a> PathBuilder<'a> {
    fn get_leaf(&self) -> &'a Certificate {
        &self.served[0]
    }

    /// The path from the leaf to an anchor. One that is valid at `time` is preferred; any other is accepted too,
    /// since dates are verified separately.
    pub fn build_path(&self, time: i64) -> Result<Vec<&'a Certificate>, ChainFault> {
        let leaf = self.get_leaf();
        let clamp_time =
            |certificate: &Certificate| time.min(certificate.not_after).max(certificate.not_before);
        let error = match self.build_path_at(clamp_time(leaf), true) {
            Ok(path) => return Ok(path),
            Err(error) => error,
        };
        self.served
            .iter()
            .chain(self.anchors)
            .filter(|certificate| !certificate.is_valid_at(time))
            .flat_map(|certificate| [clamp_time(certificate), leaf.not_before])
            .take(MAX_ALTERNATIVE_TIMES)
            .find_map(|time| self.build_path_at(time, false).ok())
            .ok_or_else(|| self.classify_error(&error))
    }

    fn build_path_at(
        &self,
        time: i64,
        requires_valid_anchor: bool,
    ) -> Result<Vec<&'a Certificate>, Error> {
        let (anchor_certificates, anchors): (Vec<_>, Vec<_>) = self
            .anchors
            .iter()
            .filter(|anchor| self.find_issuer_fault(anchor).is_none())
            .filter(|anchor| !requires_valid_anchor || anchor.is_valid_at(time))
            .filter_map(|anchor| {
                Some((anchor, webpki::anchor_from_trusted_cert(&anchor.der).ok()?))
            })
            .unzip();
        let served_issuers = &self.served[1..];
        let intermediates: Vec<Der> = served_issuers
            .iter()
            .filter(|certificate| certificate.may_sign)
            .map(|certificate| certificate.der.clone())
            .collect();
        let leaf = EndEntityCert::try_from(&self.get_leaf().der)?;
        let verified = leaf.verify_for_usage(
            webpki::ALL_VERIFICATION_ALGS,
            &anchors,
            &intermediates,
            UnixTime::since_unix_epoch(Duration::from_secs(time.max(0).unsigned_abs())),
            KeyUsage::server_auth(),
            None,
            None,
        )?;
        let mut path = vec![self.get_leaf()];
        for issuer in served_issuers {
            if verified
                .intermediate_certificates()
                .any(|intermediate| intermediate.der() == issuer.der)
            {
                path.push(issuer);
            }
        }
        let anchor_index = anchors
            .iter()
            .position(|anchor| std::ptr::eq(anchor, verified.anchor()));
        path.extend(anchor_index.map(|index| anchor_certificates[index]));
        Ok(path)
    }

    /// Why the client would not accept `issuer` as a CA.
    fn find_issuer_fault(&self, issuer: &Certificate) -> Option<&'static str> {
        if !issuer.may_sign {
            Some("is not marked as a CA that may sign certificates")
        } else if !issuer.allows_server_auth {
            Some("may not issue server certificates")
        } else if issuer.has_negative_serial && self.verifier == Verifier::Go {
            Some("has a negative serial number, which Go refuses")
        } else {
            None
        }
    }

    /// The leaf and its served issuers, matched by name only.
    fn build_path_by_name(&self) -> Vec<&'a Certificate> {
        let find_issuer = |child: &&'a Certificate| {
            if child.is_self_issued() {
                return None;
            }
            self.served
                .iter()
                .find(|parent| parent.raw_subject == child.raw_issuer)
        };
        std::iter::successors(self.served.first(), find_issuer)
            .take(MAX_CHAIN_LENGTH)
            .collect()
    }

    fn classify_error(&self, error: &Error) -> ChainFault {
        let path = self.build_path_by_name();
        let anchors: Vec<&Certificate> = self
            .anchors
            .iter()
            .filter(|anchor| {
                path.iter()
                    .any(|certificate| certificate.raw_issuer == anchor.raw_subject)
            })
            .collect();
        if self.get_leaf().is_self_issued()
            && (anchors.is_empty() || *error == Error::CaUsedAsEndEntity)
        {
            return ChainFault::SelfSigned;
        }
        let unknown_issuer =
            ChainFault::UnknownIssuer(path.last().map_or_default(|last| last.issuer.clone()));
        if anchors.is_empty() {
            return unknown_issuer;
        }
        let issuer_fault = path.iter().skip(1).chain(&anchors).find_map(|issuer| {
            let reason = self.find_issuer_fault(issuer)?;
            Some(ChainFault::Unusable(format!("{} {reason}", issuer.subject)))
        });
        let has_small_key = path
            .iter()
            .chain(&anchors)
            .any(|certificate| certificate.has_small_rsa_key);
        let has_weak_signature = path
            .iter()
            .any(|certificate| certificate.has_weak_signature && !certificate.is_self_issued());
        match error {
            Error::UnknownIssuer | Error::EndEntityUsedAsCa => {
                issuer_fault.unwrap_or(unknown_issuer)
            }
            Error::InvalidSignatureForPublicKey if has_small_key => {
                ChainFault::Uninspected(UninspectedReason::SmallRsaKey)
            }
            Error::InvalidSignatureForPublicKey => ChainFault::WrongKey,
            Error::CertExpired { .. } | Error::CertNotValidYet { .. } => {
                ChainFault::Unusable("its certificates are never all valid at once".into())
            }
            Error::RequiredEkuNotFoundContext(_) if let Some(fault) = issuer_fault => fault,
            Error::NameConstraintViolation => {
                ChainFault::Unusable("its names are outside the CA's name constraints".into())
            }
            Error::PathLenConstraintViolated => {
                ChainFault::Unusable("the chain is longer than a CA in it allows".into())
            }
            other => {
                if has_weak_signature && self.verifier == Verifier::Go {
                    return ChainFault::Unusable(
                        "it is signed with SHA-1 or MD5, which Go refuses".into(),
                    );
                }
                let variant_name = format!("{other:?}")
                    .chars()
                    .take_while(char::is_ascii_alphanumeric)
                    .collect();
                ChainFault::Uninspected(UninspectedReason::Unsupported(variant_name))
            }
        }
    }
}
