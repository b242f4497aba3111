//! Validates the server's URL, the token and the checksum as they are written.

use url::Url;

use super::JoinResolver;
use crate::join::diagnostic::{DiagnosticKind, SourceLocation};
use crate::join::secrets::is_plain_text;
use crate::join::{JoinKind, JoinValue, UnresolvedValue};
use crate::model::cluster::token::Token;
use crate::model::linux::env_file::{self, is_unknown};
use crate::util::fact::{Fact, JoinStep, UndecidedCause, blocked, inconclusive, undecided};
use crate::util::url::{ServerUrl, UrlClient, UrlError, format_origin, register_userinfo};

impl JoinResolver<'_> {
    /// Reports `diagnostic`, which leaves the value unusable.
    pub(super) fn reject<T>(
        &mut self,
        location: &SourceLocation,
        diagnostic: DiagnosticKind,
    ) -> Fact<T> {
        self.add_diagnostic(location, diagnostic);
        blocked(JoinStep::Reading)
    }

    pub(super) fn reject_missing<T>(
        &mut self,
        location: &SourceLocation,
        key: &'static str,
    ) -> Fact<T> {
        self.reject(
            location,
            DiagnosticKind::MissingSetting {
                key,
                misspelled_key: None,
            },
        )
    }

    pub(super) fn defer<T>(&mut self, value: JoinValue) -> Fact<T> {
        self.mark_unresolved(UnresolvedValue::Value(value));
        let reason = format!(
            "the {value} is known only when the command runs: pass {}",
            value.get_flag()
        );
        undecided(UndecidedCause::Deferred, reason)
    }

    /// Fails when `text` is unknown or a placeholder.
    pub(super) fn require_literal(
        &mut self,
        value: JoinValue,
        text: &str,
        location: &SourceLocation,
    ) -> Fact<()> {
        if is_unknown(text) {
            return self.defer(value);
        }
        if is_placeholder(value, text) {
            return self.reject(location, DiagnosticKind::Placeholder(value));
        }
        Ok(())
    }

    /// The intended origin of the server. A wrong scheme or an extra path is reported and corrected.
    pub(super) fn resolve_server_url(
        &mut self,
        text: &str,
        location: &SourceLocation,
        token: Option<&str>,
        client: UrlClient,
    ) -> Fact<Url> {
        register_userinfo(text);
        self.require_literal(JoinValue::Server, text, location)?;
        if is_misplaced_token(text, token) {
            // Parsing registers each part of the token as a secret.
            Token::parse(text).ok();
            return self.reject(location, DiagnosticKind::InvalidUrl(UrlError::NotAUrl));
        }
        let url = match ServerUrl::parse(text, client) {
            Ok(url) => url,
            Err(UrlError::Ipv6Zone) => {
                return inconclusive("prejoin cannot connect to a URL with an IPv6 zone");
            }
            Err(error) => return self.reject(location, DiagnosticKind::InvalidUrl(error)),
        };
        let mut origin = url.origin;
        self.join.port_omitted = !url.has_port;
        if !url.is_https {
            if !url.has_port && self.join.kind == JoinKind::Direct {
                self.join.port_omitted = origin
                    .set_port(Some(self.join.distro.get_join_port()))
                    .is_err();
            }
            self.add_diagnostic(location, DiagnosticKind::NotHttps(format_origin(&origin)));
        } else if url.has_path && self.join.kind.is_rancher() {
            self.add_diagnostic(location, DiagnosticKind::UrlHasPath(format_origin(&origin)));
        }
        Ok(origin)
    }
}

fn is_placeholder(value: JoinValue, text: &str) -> bool {
    let has_brackets = [('{', '}'), ('<', '>')].into_iter().any(|(open, close)| {
        let may_start_inside = value == JoinValue::Server && text.contains(open);
        (text.starts_with(open) || may_start_inside) && text.contains(close)
    });
    let is_variable_reference = text.starts_with('$')
        && env_file::is_name(text.trim_matches(['$', '{', '}']))
        && text == text.to_uppercase();
    has_brackets || is_variable_reference
}

/// Whether `server` holds a token, which must not be resolved as a host name.
fn is_misplaced_token(server: &str, token: Option<&str>) -> bool {
    let token = token.unwrap_or_default();
    let is_swapped = !server.contains("://") && token.contains("://");
    let is_repeated = !is_plain_text(token) && server.trim_start_matches("https://") == token;
    server.starts_with("K10") || is_swapped || is_repeated
}
