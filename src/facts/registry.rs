//! Registry configuration and image pull attempts.

use crate::model::http::RequestError;
use crate::model::proxy::Route;
use crate::model::registry::archive::ArchiveDefect;
use crate::model::registry::config::Registries;
use crate::model::registry::config::RegistriesError;
use crate::model::registry::endpoint::{Client, Endpoint, Image};
use crate::model::tls::trust::VerificationResult;
use crate::util::fact::UndecidedCause;

#[derive(Debug)]
pub struct Pulls {
    pub pulls: Vec<Pull>,
    /// Whether the settings are the cluster's own, rather than only the name of its registry.
    pub settings_known: bool,
    /// The registries are the ones that the cluster uses, rather than a guess from the file.
    pub registries_known: bool,
    /// What may replace the configuration that is generated for containerd.
    pub own_runtime: Option<String>,
}

impl Pulls {
    /// Why `pull` may succeed although it has no working endpoint.
    pub fn find_fallback_source(&self, pull: &Pull) -> Option<String> {
        if let Some(archive) = &pull.archive {
            return Some(format!("the image may be in {archive}"));
        }
        if pull.from_peers {
            return Some("other nodes may serve the image through the embedded mirror".into());
        }
        if let Some(runtime) = &self.own_runtime
            && pull.client == Client::Containerd
        {
            return Some(format!("{runtime} may change how containerd pulls"));
        }
        if !self.registries_known {
            return Some("the cluster may not use this registry: pass --registry".into());
        }
        let is_undecided = |attempt: &Attempt| {
            matches!(
                attempt.result,
                PullResult::Inconclusive(_)
                    | PullResult::UnreadableTlsFile(..)
                    | PullResult::RateLimited
            ) || attempt.endpoint.ambiguous_rewrite
        };
        if pull.attempts.iter().any(is_undecided) {
            return Some("one of the endpoints may still work".into());
        }
        None
    }
}

#[derive(Debug)]
pub struct Pull {
    pub client: Client,
    pub image: Image,
    pub attempts: Vec<Attempt>,
    /// Other nodes may serve it.
    pub from_peers: bool,
    /// An archive that has the image, or that could not be listed. Only looked for when no endpoint works.
    pub archive: Option<String>,
    /// The archives that its client searches, when none of them supplies the image.
    pub rejected_archives: Vec<RejectedArchive>,
}

#[derive(Debug)]
pub struct RejectedArchive {
    pub path: String,
    pub defect: ArchiveDefect,
}

impl Pull {
    pub fn has_working_endpoint(&self) -> bool {
        self.attempts
            .iter()
            .any(|attempt| attempt.result.is_success())
    }

    pub fn has_wrong_scheme(&self) -> bool {
        self.attempts
            .iter()
            .any(|attempt| matches!(attempt.result, PullResult::OtherScheme(_)))
    }

    /// An error of the proxy itself, unless another endpoint works.
    pub fn find_proxy_error(&self) -> Option<(&Route, &RequestError)> {
        if self.has_working_endpoint() {
            return None;
        }
        self.attempts
            .iter()
            .find_map(|attempt| match &attempt.result {
                PullResult::Failed(error) if error.is_proxy_error() => {
                    Some((&attempt.route, error))
                }
                _ => None,
            })
    }
}

#[derive(Debug)]
pub struct Attempt {
    pub endpoint: Endpoint,
    pub route: Route,
    pub result: PullResult,
}

#[derive(Clone, Debug)]
pub struct RegistriesFile {
    pub path: String,
    /// `None` when there is no such file.
    pub parsed: Option<Result<Registries, RegistriesError>>,
    /// A file with settings that the join will not read.
    pub ignored_path: Option<String>,
}

/// The outcome of an attempt.
#[derive(Clone, Debug, PartialEq)]
pub enum PullResult {
    ManifestFound,
    /// It authorizes this client; the tag is not known.
    Authorized,
    NoSuchImage,
    /// It responds in the other scheme, at this origin.
    OtherScheme(String),
    Untrusted(VerificationResult),
    /// A file under `tls` is missing or unusable.
    BadTlsFile(String),
    ClientCertificateRequired,
    Denied {
        status: u16,
        had_credentials: bool,
    },
    /// The error of the token service.
    TokenService(String),
    NotARegistry(String),
    RateLimited,
    Failed(RequestError),
    Inconclusive(String),
    /// A TLS file that needs root, timed out, or is created by the script.
    UnreadableTlsFile(UndecidedCause, String),
}

impl PullResult {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::ManifestFound | Self::Authorized)
    }
}
