//! Rancher's commands: the install script, the Docker agent and the import URL.

use url::Url;

use super::JoinResolver;
use super::rancher_flags::{CONTROL_PLANE_ROLE, ETCD_ROLE, NO_ROLE, WORKER_ROLE};
use crate::join::diagnostic::{DiagnosticKind, SourceLocation};
use crate::join::script::recognize::{Command, Form};
use crate::join::{AssumedSetting, JoinKind, JoinValue, UnresolvedValue};
use crate::model::cluster::token::Token;
use crate::model::linux::env_file::{Env, get_value, is_unknown};
use crate::model::tls::rancher::{Checksum, Stage};
use crate::util::fact::{Fact, missing};
use crate::util::secret::Secret;
use crate::util::url::UrlClient;

const UNIT: &str = "rancher-system-agent";
const SCRIPT_PATH: &str = "/system-agent-install.sh";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    /// A real command, in which a missing token or role is an error.
    Complete,
    /// prejoin's own flags, which may describe only a part of the join.
    Partial,
}

/// A registration command with its flags parsed.
struct Registration<'a> {
    command: &'a Command,
    /// The variables that the flags set, which override those of the environment.
    flags: Env,
    strictness: Strictness,
}

impl Registration<'_> {
    fn get_variable(&self, name: &str) -> Option<&str> {
        get_value(&self.flags, name).or(get_value(&self.command.env, name))
    }

    fn is_enabled(&self, name: &str) -> bool {
        self.get_variable(name) == Some("true")
    }
}

impl JoinResolver<'_> {
    pub(super) fn read_registration(&mut self, command: &Command, strictness: Strictness) {
        self.join.kind = match command.form {
            Form::DockerAgent => JoinKind::DockerAgent,
            _ => JoinKind::SystemAgent,
        };
        self.join.unit = UNIT.to_owned();
        let flags = self.read_rancher_flags(&command.arguments);
        let registration = Registration {
            command,
            flags,
            strictness,
        };
        self.read_rancher_roles(&registration);
        self.join.server = self.read_rancher_server(&registration);
        self.join.token = self.read_rancher_token(&registration);
        self.join.checksum = self.read_checksum(&registration);
        self.read_node_settings(&registration);
        self.join
            .stage_env
            .insert(Stage::Pod, command.assigned.clone());
        if self.join.kind == JoinKind::SystemAgent {
            self.read_agent_service(&command.env);
        }
    }

    /// Whether an unknown flag or a sourced file may supply a value that appears absent.
    fn may_supply_later(&self, registration: &Registration) -> bool {
        self.has_unresolved_settings()
            || (registration.command.has_unknown_source && self.join.kind == JoinKind::SystemAgent)
    }

    fn read_rancher_roles(&mut self, registration: &Registration) {
        if registration.is_enabled(NO_ROLE) {
            return;
        }
        self.join.etcd = registration.is_enabled(ETCD_ROLE);
        self.join.control_plane = registration.is_enabled(CONTROL_PLANE_ROLE);
        self.join.worker = registration.is_enabled(WORKER_ROLE);
        if self.join.is_server() || self.join.worker {
            return;
        }
        self.join
            .assumed
            .insert(AssumedSetting::Role, "a worker (--role)".into());
        let has_unknown_role = [ETCD_ROLE, CONTROL_PLANE_ROLE, WORKER_ROLE]
            .into_iter()
            .any(|name| registration.get_variable(name).is_some_and(is_unknown));
        if has_unknown_role || self.may_supply_later(registration) {
            self.mark_unresolved(UnresolvedValue::Settings);
        } else if registration.strictness == Strictness::Complete {
            self.add_command_diagnostic(DiagnosticKind::NoRole);
        }
    }

    fn read_rancher_server(&mut self, registration: &Registration) -> Fact<Url> {
        let command = registration.command;
        // The script that Rancher serves sets CATTLE_SERVER to Rancher's own URL.
        let download_url = command
            .download
            .as_ref()
            .and_then(|download| download.find_url());
        let download_origin = download_url.and_then(|url| Some(url.split_once(SCRIPT_PATH)?.0));
        let is_rancher_download =
            (self.join.fetch.as_ref()).is_none_or(|fetch| fetch.url.path() == SCRIPT_PATH);
        let header_server = command
            .script_header
            .as_ref()
            .and_then(|header| header.server_url.as_deref());
        let mut server = get_value(&registration.flags, "CATTLE_SERVER").or(header_server);
        if is_rancher_download {
            server = server.or(download_origin);
        }
        let Some(server) = server.or(get_value(&command.env, "CATTLE_SERVER")) else {
            if self.may_supply_later(registration) {
                return self.defer(JoinValue::Server);
            }
            return self.reject_missing(&SourceLocation::Command, "server");
        };
        let client = match self.join.kind {
            JoinKind::DockerAgent => UrlClient::GoHttp,
            _ => UrlClient::Curl,
        };
        let token = registration.get_variable("CATTLE_TOKEN");
        self.resolve_server_url(server, &SourceLocation::Command, token, client)
    }

    fn read_rancher_token(&mut self, registration: &Registration) -> Fact<Token> {
        if let Some(token) = registration.get_variable("CATTLE_TOKEN") {
            return self.parse_rancher_token(token);
        }
        if self.may_supply_later(registration) {
            return self.defer(JoinValue::Token);
        }
        match registration.strictness {
            Strictness::Partial => missing("pass --token-file"),
            Strictness::Complete => self.reject_missing(&SourceLocation::Command, "token"),
        }
    }

    fn parse_rancher_token(&mut self, text: &str) -> Fact<Token> {
        self.require_literal(JoinValue::Token, text, &SourceLocation::Command)?;
        if text.trim() != text {
            self.add_command_diagnostic(DiagnosticKind::PaddedToken);
        }
        Ok(Token::opaque(text))
    }

    fn read_checksum(&mut self, registration: &Registration) -> Checksum {
        let mut checksum = registration.flags.get("CATTLE_CA_CHECKSUM");
        if self.join.kind == JoinKind::DockerAgent {
            checksum = checksum.or(registration.command.env.get("CATTLE_CA_CHECKSUM"));
        }
        let Some(checksum) = checksum else {
            return if self.has_unresolved_settings() {
                Checksum::Computed
            } else {
                Checksum::Absent
            };
        };
        if checksum.is_empty() {
            return Checksum::Erased;
        }
        match self.require_literal(JoinValue::Checksum, checksum, &SourceLocation::Command) {
            Ok(()) => Checksum::Given(checksum.clone()),
            Err(_) => Checksum::Computed,
        }
    }

    /// Maps the node's name, addresses, labels and taints to the keys of config.yaml.
    fn read_node_settings(&mut self, registration: &Registration) {
        let settings = &mut self.join.settings;
        for (variable, key) in [
            ("CATTLE_NODE_NAME", "node-name"),
            ("CATTLE_INTERNAL_ADDRESS", "node-ip"),
            ("CATTLE_ADDRESS", "node-external-ip"),
        ] {
            if let Some(value) = registration.get_variable(variable) {
                settings.set(key, value, &SourceLocation::Command);
            }
        }
        for (variable, key) in [
            ("CATTLE_LABELS", "node-label"),
            ("CATTLE_TAINTS", "node-taint"),
        ] {
            for env in [&registration.command.env, &registration.flags] {
                if let Some(value) = get_value(env, variable) {
                    settings.append(key, value, &SourceLocation::Command);
                }
            }
        }
    }

    fn read_agent_service(&mut self, script_env: &Env) {
        let mut service = self.read_service(UNIT, None);
        // The script writes these three to the unit's own environment file, from either letter case.
        for proxy_variable in ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
            let assignment = script_env.iter().find(|(name, value)| {
                name.eq_ignore_ascii_case(proxy_variable) && !value.is_empty()
            });
            if let Some((_, value)) = assignment {
                service.env.insert(proxy_variable.to_owned(), value.clone());
            }
        }
        self.adopt_service(service);
    }

    pub(super) fn read_import(&mut self, command: &Command) {
        self.join.kind = JoinKind::Import;
        let input = self.input;
        let download = command.download.as_ref();
        let (origin, file_name) = download
            .and_then(|call| call.find_url()?.split_once("/v3/import/"))
            .unwrap_or_default();
        // The file name is `<token>_<cluster>.yaml` or `<token>.yaml`.
        let (url_token, suffix) =
            file_name.split_at(file_name.find(['_', '.']).unwrap_or(file_name.len()));
        let token = input.token.as_deref().unwrap_or(url_token);
        let server = input.server.as_deref().unwrap_or(origin);
        let client = match download {
            Some(call) if call.name() == "kubectl" => UrlClient::GoHttp,
            _ => UrlClient::Curl,
        };
        self.join.server = self.resolve_server_url(server, &SourceLocation::Command, None, client);
        self.join.token = self.parse_rancher_token(token);
        if self.join.token.is_ok() && !is_unknown(suffix) {
            self.join.manifest_path = Some(Secret::new(&format!("/v3/import/{token}{suffix}")));
        }
        self.join.fetch = download
            .and_then(|call| call.build_fetch_from(self.join.server.as_ref().ok()?.as_str()));
    }
}
