//! Failed image pulls, and the parts of their findings that the registry checks share.

use std::mem::discriminant;

use crate::check::analysis::node::steps::find_file_write;
use crate::check::prelude::*;
use crate::facts::registry::{Attempt, Pull, PullResult, Pulls};
use crate::model::linux::env_file;
use crate::model::proxy::{Route, go_has_proxy};
use crate::model::registry::config::Registries;
use crate::model::tls::rancher::Stage;

pub const LOGIN_ENVIRONMENT_PATH: &str = "/etc/environment";
const MAX_REPORTED_ATTEMPTS: usize = 8;

#[derive(Clone, Copy)]
pub struct FailedAttempt<'a> {
    pub pulls: &'a Pulls,
    pub pull: &'a Pull,
    pub attempt: &'a Attempt,
}

impl FailedAttempt<'_> {
    /// It fails only if the error `is_conclusive` and the image has no other source.
    pub fn build_finding(
        &self,
        join: &Join,
        is_conclusive: bool,
        code: impl Serialize,
        summary: String,
    ) -> Finding {
        let mut evidence = vec![format!("pulling {}", self.pull.image)];
        evidence.extend(
            self.pull
                .attempts
                .iter()
                .take(MAX_REPORTED_ATTEMPTS)
                .map(describe_attempt),
        );
        for archive in self
            .pull
            .rejected_archives
            .iter()
            .take(MAX_REPORTED_ATTEMPTS)
        {
            evidence.push(format!("{} {}", excerpt(&archive.path), archive.defect));
        }
        if self.pull.has_working_endpoint() {
            return Finding::warn(code, summary).with_evidence_lines(evidence);
        }
        let fallback = self.pulls.find_fallback_source(self.pull);
        let is_image_archive =
            |path: &str| path.contains("/agent/images/") && !path.ends_with(".txt");
        Finding::new(
            Severity::fail_or_warn(is_conclusive && fallback.is_none()),
            code,
            summary,
        )
        .with_evidence_lines(evidence)
        .with_evidence_lines(fallback)
        .with_possible_repair(find_file_write(join, is_image_archive))
    }
}

/// The attempts that `select` returns, one for each endpoint and kind of result, those of pulls that must fail first.
pub fn list_failed_attempts<'a>(
    pulls: &'a Pulls,
    select: impl Fn(&'a Pull) -> Vec<&'a Attempt>,
) -> Vec<FailedAttempt<'a>> {
    let mut failures = Vec::new();
    for pull in &pulls.pulls {
        failures.extend(select(pull).into_iter().map(|attempt| FailedAttempt {
            pulls,
            pull,
            attempt,
        }));
    }
    failures.sort_by_key(|failure| {
        (
            failure.pull.has_working_endpoint(),
            pulls.find_fallback_source(failure.pull).is_some(),
        )
    });
    let mut failures = unique_by(failures, |FailedAttempt { pull, attempt, .. }| {
        // Each client has another name for Docker Hub's default endpoint.
        let name = if attempt.endpoint.listed {
            attempt.endpoint.to_string()
        } else {
            pull.image.registry.clone()
        };
        (name, discriminant(&attempt.result))
    });
    failures.truncate(MAX_REPORTED_ATTEMPTS);
    failures
}

pub fn describe_attempt(attempt: &Attempt) -> String {
    let endpoint = &attempt.endpoint;
    let outcome = match &attempt.result {
        PullResult::ManifestFound => "has the image".to_owned(),
        PullResult::Authorized => "grants access".to_owned(),
        PullResult::NoSuchImage => format!("has no such image ({})", endpoint.repository),
        PullResult::OtherScheme(origin) => format!("responds only as {origin}"),
        PullResult::Untrusted(verification) => {
            format!("its certificate {}", excerpt(&verification.to_string()))
        }
        PullResult::ClientCertificateRequired => "requires a client certificate".to_owned(),
        PullResult::Denied {
            status,
            had_credentials: true,
        } => format!("HTTP {status} with the configured credentials"),
        PullResult::Denied { status, .. } if endpoint.config.hidden_credentials => {
            format!("HTTP {status}, and its credentials are not available to prejoin")
        }
        PullResult::Denied { status, .. } => format!(
            "HTTP {status}, and no credentials are configured for {}",
            endpoint.host
        ),
        PullResult::TokenService(reason) => format!("its token service failed: {reason}"),
        PullResult::NotARegistry(reason) => format!("does not respond as a registry: {reason}"),
        PullResult::RateLimited => "HTTP 429, too many requests".to_owned(),
        PullResult::Failed(error) => error.to_string(),
        PullResult::BadTlsFile(reason)
        | PullResult::Inconclusive(reason)
        | PullResult::UnreadableTlsFile(_, reason) => reason.clone(),
    };
    match &attempt.route {
        Route::Direct => format!("{endpoint}: {outcome}"),
        route => format!("{endpoint} (through {route}): {outcome}"),
    }
}

/// Where a proxy is set, when the service has none. Requires [`LOGIN_ENVIRONMENT_PATH`].
pub fn find_proxy_missing_from_service(context: &Context) -> Option<&'static str> {
    let login_env = env_file::parse_with_export(
        context
            .host
            .text(LOGIN_ENVIRONMENT_PATH)
            .unwrap_or_default(),
    );
    if go_has_proxy(context.join.get_env(Stage::Agent)) {
        None
    } else if go_has_proxy(&login_env) {
        Some(LOGIN_ENVIRONMENT_PATH)
    } else if go_has_proxy(&context.join.shell_env) {
        Some("the shell")
    } else {
        None
    }
}

/// The settings that Rancher will write. With an API token, requires [`FactRequest::Server`].
pub fn find_api_registries<'a>(context: &Context<'a>) -> Option<&'a Registries> {
    context.join.api_token.as_ref()?;
    context.get_rancher().ok()?.cluster()?.registries.as_ref()
}

pub fn get_registries_path(context: &Context) -> String {
    context
        .get_registries_file()
        .map_or_else(|_| "registries.yaml".to_owned(), |file| file.path.clone())
}

#[cfg(test)]
pub mod testing {
    use super::*;
    use crate::facts::builder::FactsBuilder;
    use crate::model::registry::endpoint::{Client, Image, list_endpoints};

    /// An attempt on a mirror at `host`.
    pub fn build_attempt(host: &str, result: PullResult) -> Attempt {
        let image = Image::system(host, "pause", None);
        let mut endpoint =
            list_endpoints(Client::Containerd, &Registries::default(), &image, false).remove(0);
        endpoint.listed = true;
        Attempt {
            endpoint,
            route: Route::Direct,
            result,
        }
    }

    pub fn add_pull(builder: FactsBuilder, attempts: impl Into<Vec<Attempt>>) -> FactsBuilder {
        let pull = Pull {
            client: Client::Containerd,
            image: Image::parse("rancher/pause:3"),
            attempts: attempts.into(),
            from_peers: false,
            archive: None,
            rejected_archives: Vec::new(),
        };
        let pulls = Pulls {
            pulls: vec![pull],
            settings_known: true,
            registries_known: true,
            own_runtime: None,
        };
        builder.with_facts(|facts| facts.pulls = Ok(pulls))
    }
}
