//! Classifies the errors of reqwest, rustls and the operating system.

use std::error::Error as StdError;
use std::io::{self, ErrorKind};

use rustls::{AlertDescription, InvalidMessage, PeerIncompatible};

use crate::model::http::{RequestError, TlsError};
use crate::util::io_error::format_io_error;
use crate::util::sanitize::excerpt;

/// The operating system's or TLS's error among the sources of `error`.
pub fn find_cause(error: &(dyn StdError + 'static)) -> Option<RequestError> {
    iterate_sources(error).find_map(|source| match source.downcast_ref() {
        Some(tls_error) => Some(classify_tls_error(tls_error)),
        None => classify_io_error(source.downcast_ref()?),
    })
}

/// For an error on an established connection.
pub fn classify_http_error(error: &reqwest::Error) -> RequestError {
    match find_cause(error) {
        Some(cause) => cause,
        None if iterate_sources(error).any(is_malformed_message) => RequestError::NotHttp,
        None => RequestError::Closed,
    }
}

fn is_malformed_message(error: &(dyn StdError + 'static)) -> bool {
    // hyper reports the invalid framing of a body as an I/O error.
    let io_kind = error.downcast_ref().map(io::Error::kind);
    matches!(
        io_kind,
        Some(ErrorKind::InvalidInput | ErrorKind::InvalidData)
    ) || error.downcast_ref().is_some_and(hyper::Error::is_parse)
}

fn classify_io_error(error: &io::Error) -> Option<RequestError> {
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::ConnectionRefused, _) => Some(RequestError::Refused),
        (ErrorKind::TimedOut, _) => Some(RequestError::ConnectTimeout),
        (
            ErrorKind::HostUnreachable
            | ErrorKind::NetworkUnreachable
            | ErrorKind::AddrNotAvailable
            | ErrorKind::PermissionDenied,
            _,
        )
        | (_, Some(libc::EAFNOSUPPORT)) => Some(RequestError::Unreachable),
        (_, Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::ENOBUFS)) => {
            Some(RequestError::Local(format_io_error(error)))
        }
        _ => None,
    }
}

fn classify_tls_error(error: &rustls::Error) -> RequestError {
    match error {
        rustls::Error::InvalidMessage(
            InvalidMessage::InvalidContentType | InvalidMessage::UnknownProtocolVersion,
        ) => RequestError::NotTls,
        rustls::Error::AlertReceived(alert) => classify_alert(*alert),
        rustls::Error::PeerIncompatible(reason) => RequestError::NoCommonTls {
            too_old: *reason == PeerIncompatible::ServerDoesNotSupportTls12Or13,
        },
        rustls::Error::InvalidCertificate(_) => RequestError::Untrusted,
        other => RequestError::Alert(TlsError::Other(excerpt(&other.to_string()))),
    }
}

fn classify_alert(alert: AlertDescription) -> RequestError {
    let name = format!("{alert:?}");
    match alert {
        AlertDescription::ProtocolVersion => RequestError::NoCommonTls { too_old: true },
        AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity => {
            RequestError::NoCommonTls { too_old: false }
        }
        AlertDescription::NoCertificate
        | AlertDescription::BadCertificate
        | AlertDescription::UnsupportedCertificate
        | AlertDescription::CertificateRevoked
        | AlertDescription::CertificateExpired
        | AlertDescription::CertificateUnknown
        | AlertDescription::CertificateRequired
        | AlertDescription::UnknownCA => RequestError::Alert(TlsError::ClientCertificate(name)),
        _ => RequestError::Alert(TlsError::Other(name)),
    }
}

fn iterate_sources<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    // `io::Error::source` skips the error that it wraps.
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => Some(error.get_ref()?),
            None => error.source(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify_wrapped_alert(alert: AlertDescription) -> RequestError {
        let error = io::Error::other(io::Error::other(rustls::Error::AlertReceived(alert)));
        find_cause(&error).unwrap()
    }

    #[test]
    fn only_certificate_alerts_require_a_client_certificate() {
        for (alert, expected) in [
            (AlertDescription::CertificateRequired, true),
            (AlertDescription::BadCertificate, true),
            (AlertDescription::UnrecognisedName, false),
            (AlertDescription::HandshakeFailure, false),
        ] {
            let error = classify_wrapped_alert(alert);
            assert_eq!(error.requires_client_certificate(), expected, "{alert:?}");
        }
    }

    #[test]
    fn descriptor_exhaustion_is_inconclusive() {
        let error = io::Error::from_raw_os_error(libc::EMFILE);
        assert!(find_cause(&error).unwrap().is_inconclusive());
    }
}
