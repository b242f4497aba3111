//! The server that an RKE2 or K3s node joins, and the token that it presents.

use url::Url;

use super::JoinResolver;
use super::direct::{Launch, Launcher};
use super::files::Encoding;
use crate::join::config::settings::SettingValue;
use crate::join::diagnostic::{DiagnosticKind, SourceLocation};
use crate::join::{JoinKind, JoinValue, Role};
use crate::model::cluster::token::Token;
use crate::model::linux::env_file::is_unknown;
use crate::util::fact::{
    Fact, FactExt, JoinStep, UndecidedCause, blocked, inconclusive, missing, not_applicable,
    undecided,
};
use crate::util::url::UrlClient;

/// Commands that can name the token file without creating it.
const NON_WRITING_EXECUTABLES: [&str; 13] = [
    "k3s", "rke2", "sh", "bash", "cat", "echo", "printf", "test", "[", "ls", "rm", "chmod", "chown",
];

impl JoinResolver<'_> {
    pub(super) fn read_server_and_token(&mut self, launch: &Launch, known_role: Option<Role>) {
        let token = match &self.input.token {
            Some(text) => Some(self.parse_token(text, &SourceLocation::Command)),
            None => self.read_token_setting("token"),
        };
        let has_ca_hash = matches!(&token, Some(Ok(token)) if token.ca_hash.is_some());
        self.join.server = match self.join.settings.last("server").cloned() {
            Some(server) => self.read_server(&server),
            None => self.explain_absent_server(launch, known_role, has_ca_hash),
        };
        self.join.token = match token {
            Some(Ok(token)) if token.is_bootstrap && self.join.is_server() => self.reject(
                &self.get_token_location(),
                DiagnosticKind::BootstrapTokenOnServer,
            ),
            Some(token) => token,
            None => self.explain_absent_token(launch),
        };
        self.join.agent_token = self.read_token_setting("agent-token").and_then(Result::ok);
    }

    fn read_server(&mut self, server: &SettingValue) -> Fact<Url> {
        let client = if self.join.is_server() {
            UrlClient::GoHttp
        } else {
            UrlClient::GoDialer
        };
        let token = self.join.settings.get_text("token").map(str::to_owned);
        self.resolve_server_url(&server.text, &server.location, token.as_deref(), client)
    }

    fn explain_absent_server(
        &mut self,
        launch: &Launch,
        known_role: Option<Role>,
        has_ca_hash: bool,
    ) -> Fact<Url> {
        self.require_all_settings()?;
        if launch.launcher == Launcher::Rke2Installer && self.join.config_files.is_empty() {
            return missing("RKE2's installer does not join: pass --config");
        }
        let location = self.get_settings_location();
        if self.join.is_server() {
            if has_ca_hash && self.would_create_cluster() {
                self.add_diagnostic(&location, DiagnosticKind::FoundsCluster);
                // Only `cluster-init` shows that a new cluster is intended.
                if !self.join.settings.is_enabled("cluster-init") {
                    return inconclusive(
                        "the token is that of an existing cluster, and no server is set: set `server` to join it, \
                         or use only the token's password to create a cluster",
                    );
                }
            }
        } else if has_ca_hash || (known_role.is_some() && self.has_join_input()) {
            return self.reject_missing(&location, "server");
        }
        self.join.kind = JoinKind::None;
        not_applicable("no server is set, so there is no join")
    }

    fn explain_absent_token(&mut self, launch: &Launch) -> Fact<Token> {
        self.require_all_settings()?;
        self.join.server.try_ref()?;
        if launch.may_inherit_variables {
            return self.defer(JoinValue::Token);
        }
        if self.input.server.is_some() && self.input.command.is_none() {
            return missing("pass --token-file");
        }
        if !self.join.is_server() && self.has_kubelet_certificate() {
            return not_applicable(
                "the node has certificates from an earlier join, and needs no token",
            );
        }
        if self.has_diagnostic(|kind| *kind == DiagnosticKind::UrlWithoutTokenVariable) {
            return blocked(JoinStep::Reading);
        }
        self.reject_missing(&self.get_settings_location(), "token")
    }

    /// Fails when a setting that appears absent may be in a source that was not read.
    fn require_all_settings(&self) -> Fact<()> {
        if let Some(file) = self.join.unreadable_files.first() {
            return Err(file.into());
        }
        if self.has_unresolved_settings() {
            return undecided(
                UndecidedCause::Deferred,
                "some of the settings are known only when the command runs: pass --server and --token-file",
            );
        }
        if self.has_diagnostic(|kind| matches!(kind, DiagnosticKind::InvalidYaml(_))) {
            return blocked(JoinStep::Reading);
        }
        Ok(())
    }

    /// Whether the user has started to configure a join, as opposed to checking an empty node.
    fn has_join_input(&self) -> bool {
        let join = &self.join;
        let has_token = join.settings.has_token() || self.input.token.is_some();
        has_token
            || join.has_command
            || !join.config_files.is_empty()
            || !join.diagnostics.is_empty()
    }

    /// Whether a server with no `server` setting would generate a new CA.
    fn would_create_cluster(&self) -> bool {
        let settings = &self.join.settings;
        let uses_existing_data =
            settings.has("datastore-endpoint") || settings.is_enabled("cluster-reset");
        !uses_existing_data
            && !self.has_data_file("server/token")
            && !self.has_data_file("server/tls/server-ca.crt")
    }

    fn has_kubelet_certificate(&self) -> bool {
        self.has_data_file("agent/client-kubelet.crt")
            && self.has_data_file("agent/client-kubelet.key")
    }

    fn has_data_file(&self, relative_path: &str) -> bool {
        self.will_exist(&format!("{}/{relative_path}", self.join.get_data_dir()))
    }

    /// Where a missing setting belongs.
    fn get_settings_location(&self) -> SourceLocation {
        if self.join.config_files.is_empty() && self.join.has_command {
            SourceLocation::Command
        } else {
            SourceLocation::from_path(&self.join.config_path)
        }
    }

    fn get_token_location(&self) -> SourceLocation {
        let settings = &self.join.settings;
        match settings.last("token-file").or(settings.last("token")) {
            Some(setting) if self.input.token.is_none() => setting.location.clone(),
            _ => SourceLocation::Command,
        }
    }

    /// `None` when no token is set. `<key>-file` overrides `key`, wherever either came from.
    fn read_token_setting(&mut self, key: &str) -> Option<Fact<Token>> {
        let settings = &self.join.settings;
        let Some(file) = settings.last(&format!("{key}-file")).cloned() else {
            let token = settings.last(key)?.clone();
            return Some(self.parse_token(&token.text, &token.location));
        };
        match self.read_token_file(&file.text, &file.location) {
            Ok(text) if text.is_empty() => None,
            Ok(text) => Some(self.parse_token(&text, &file.location)),
            Err(reason) => Some(Err(reason)),
        }
    }

    fn read_token_file(&mut self, path: &str, location: &SourceLocation) -> Fact<String> {
        if is_unknown(path) {
            return self.defer(JoinValue::Token);
        }
        let Some(file) = self.read_file(path) else {
            if let Some(file) = self
                .join
                .unreadable_files
                .iter()
                .find(|file| file.path == path)
            {
                return Err(file.into());
            }
            if self.may_script_create(path) {
                return self.defer(JoinValue::Token);
            }
            return self.reject(location, DiagnosticKind::TokenFileAbsent(path.to_owned()));
        };
        if file.encoding != Encoding::Utf8 {
            let is_utf16 = file.encoding == Encoding::Utf16;
            self.add_diagnostic(
                location,
                DiagnosticKind::TokenFileHasBom {
                    path: path.to_owned(),
                    is_utf16,
                },
            );
        }
        Ok(file.text.trim().to_owned())
    }

    fn may_script_create(&self, path: &str) -> bool {
        let effects = &self.join.effects;
        let is_named_by_step = effects.steps.iter().any(|step| {
            // The installer itself receives the path in `--token-file`.
            let is_reader = NON_WRITING_EXECUTABLES.contains(&step.program.as_str())
                || step
                    .arguments
                    .iter()
                    .any(|argument| argument.starts_with("--token-file"));
            !is_reader
                && step
                    .arguments
                    .iter()
                    .any(|argument| argument.ends_with(path))
        });
        is_named_by_step || effects.creates_file(path)
    }

    fn parse_token(&mut self, text: &str, location: &SourceLocation) -> Fact<Token> {
        if text.trim() != text {
            self.add_diagnostic(location, DiagnosticKind::PaddedToken);
        }
        self.require_literal(JoinValue::Token, text, location)?;
        Token::parse(text.trim())
            .or_else(|error| self.reject(location, DiagnosticKind::MalformedToken(error)))
    }
}
