//! Decides whether registries.yaml is read as its author intended.

use crate::check::analysis::registry::find_api_registries;
use crate::check::prelude::*;
use crate::facts::registry::RegistriesFile;
use crate::model::registry::config::{Ignored, Mirror, Registries};
use crate::model::registry::endpoint::{
    Client, DOCKER_HUB, WILDCARD, find_mirror, hides_wildcard_mirror, normalize_endpoint,
};
use crate::model::registry::rewrite::{compile_pattern, is_valid_in_hosts_toml};
use crate::model::registry::userinfo::redact_userinfo;
use crate::util::secret::Credential;

pub const CHECK: Check = check!(
    "registry.config",
    Scope::Distro,
    Code,
    list_required_facts,
    evaluate
);

const MAX_FINDINGS: usize = 32;
/// Bounds the comparison of every key with every endpoint.
const MAX_COMPARED_KEYS: usize = 256;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "code", rename_all = "kebab-case")]
enum Code {
    #[serde(rename = "broken")]
    ParseError {
        path: String,
    },
    IgnoredKey {
        path: String,
    },
    #[serde(rename = "bad-entry")]
    InvalidEntry {
        path: String,
    },
    UnmatchedKey {
        path: String,
    },
    PaddedCredential {
        path: String,
    },
    HiddenWildcard {
        path: String,
    },
    #[serde(rename = "passed-over")]
    IgnoredFile {
        path: String,
    },
}

fn list_required_facts(join: &Join) -> Vec<FactRequest> {
    let mut requests = vec![FactRequest::RegistriesFile];
    if join.api_token.is_some() {
        requests.push(FactRequest::Server);
    }
    requests
}

fn evaluate(context: &Context) -> CheckResult {
    let file = context.get_registries_file()?;
    let path = &file.path;
    if let Some(settings) = find_api_registries(context) {
        return Ok(check_settings(settings, "the cluster's registries", path));
    }
    let ignored_file = report_ignored_file(file);
    match &file.parsed {
        Some(Ok(settings)) => {
            let mut output = check_settings(settings, path, path);
            output.findings.extend(ignored_file);
            Ok(output)
        }
        Some(Err(error)) => {
            let summary = format!("{path}: {}", excerpt(&error.to_string()));
            Ok(Finding::fail(Code::ParseError { path: path.clone() }, summary).into())
        }
        None => {
            if let Some(finding) = ignored_file {
                Ok(finding.into())
            } else if context.join.kind == JoinKind::SystemAgent {
                not_applicable("Rancher writes registries.yaml only after the node registers")
            } else {
                not_applicable("there is no registries.yaml")
            }
        }
    }
}

fn report_ignored_file(file: &RegistriesFile) -> Option<Finding> {
    let (ignored_path, path) = (file.ignored_path.as_ref()?, file.path.clone());
    let reason = if file.parsed.is_some() {
        format!("{path} exists")
    } else {
        format!("the name must be {path}")
    };
    Some(Finding::warn(
        Code::IgnoredFile { path },
        format!("{ignored_path} is not read: {reason}"),
    ))
}

/// These findings only warn: registry.access fails if one of them stops a pull.
fn check_settings(settings: &Registries, source: &str, path: &str) -> CheckOutput {
    let mut findings = Vec::new();
    let mut add_warning = |build_code: fn(String) -> Code, message: String| {
        if findings.len() < MAX_FINDINGS {
            findings.push(Finding::warn(
                build_code(path.to_owned()),
                format!("{source}: {message}"),
            ));
        }
    };
    for ignored in settings.ignored.iter().take(MAX_FINDINGS) {
        match ignored {
            Ignored::KeyWithUserinfo { .. } => add_warning(
                |path| Code::UnmatchedKey { path },
                describe_ignored_key(ignored),
            ),
            _ => add_warning(
                |path| Code::IgnoredKey { path },
                describe_ignored_key(ignored),
            ),
        }
    }
    let invalid_entries = settings
        .mirrors
        .iter()
        .flat_map(|(name, mirror)| describe_invalid_entries(name, mirror));
    for message in invalid_entries.take(MAX_FINDINGS) {
        add_warning(|path| Code::InvalidEntry { path }, message);
    }
    for message in describe_unmatched_keys(settings) {
        add_warning(|path| Code::UnmatchedKey { path }, message);
    }
    for (host, config) in &settings.configs {
        if config
            .credential
            .as_ref()
            .is_some_and(Credential::has_surrounding_whitespace)
        {
            let message = format!(
                "a credential for {} starts or ends with whitespace",
                format_key(host)
            );
            add_warning(|path| Code::PaddedCredential { path }, message);
        }
    }
    let has_wildcard_mirror = settings
        .mirrors
        .get(WILDCARD)
        .is_some_and(|mirror| !mirror.endpoints.is_empty());
    let has_hub_mirror = find_mirror(Client::Containerd, settings, DOCKER_HUB).is_some();
    if has_wildcard_mirror && hides_wildcard_mirror(settings, DOCKER_HUB) && !has_hub_mirror {
        let message =
            format!("the configs entry for {DOCKER_HUB} hides the \"*\" mirror from containerd");
        add_warning(|path| Code::HiddenWildcard { path }, message);
    }
    let summary = format!(
        "{source}: {}, {}",
        pluralize(settings.mirrors.len(), "mirror"),
        pluralize(settings.configs.len(), "host setting")
    );
    CheckOutput::new(summary, findings)
}

fn describe_ignored_key(ignored: &Ignored) -> String {
    let format_name = |key: &Option<String>| excerpt(key.as_deref().unwrap_or("a key under auth"));
    match ignored {
        Ignored::UnknownKey {
            key,
            line,
            closest_match,
        } => {
            let hint = closest_match.map_or_default(|name| format!("; did you mean {name}?"));
            format!(
                "{} on line {line} is silently ignored{hint}",
                format_name(key)
            )
        }
        Ignored::RepeatedKey { key, line } => format!(
            "{} is repeated on line {line}, and only the last counts",
            format_name(key)
        ),
        Ignored::KeyWithUserinfo { line } => format!(
            "the key on line {line} never matches: it must be a host and port, with no credentials"
        ),
    }
}

fn format_key(key: &str) -> String {
    excerpt(&redact_userinfo(key))
}

fn describe_invalid_entries(name: &str, mirror: &Mirror) -> Vec<String> {
    let mut messages = Vec::new();
    // An invalid endpoint can hold a password in any position, so only its index is printed.
    for (index, endpoint) in mirror.endpoints.iter().enumerate() {
        if messages.len() < MAX_FINDINGS && normalize_endpoint(endpoint).is_none() {
            messages.push(format!(
                "endpoint {} of {} is not a URL, and is skipped",
                index + 1,
                format_key(name)
            ));
        }
    }
    for (pattern, _) in &mirror.rewrites {
        if messages.len() < MAX_FINDINGS && compile_pattern(pattern).is_none() {
            messages.push(format!(
                "the rewrite {} is not a regular expression",
                excerpt(pattern)
            ));
        }
    }
    if !is_valid_in_hosts_toml(mirror) {
        messages.push(format!(
            "a backslash or quote in a rewrite of {} makes its hosts.toml invalid, so containerd ignores this mirror",
            format_key(name)
        ));
    }
    messages
}

fn describe_unmatched_keys(settings: &Registries) -> Vec<String> {
    let keys = settings.mirrors.keys().chain(settings.configs.keys());
    let mut messages: Vec<String> = keys
        .filter(|key| key.contains('/'))
        .take(MAX_FINDINGS)
        .map(|key| {
            format!(
                "the key {} never matches: it must be a host and port, with no scheme or path",
                format_key(key)
            )
        })
        .collect();

    // The same host with another port, or none, is a different key.
    let endpoints = settings
        .mirrors
        .values()
        .flat_map(|mirror| &mirror.endpoints);
    let hosts = unique(
        endpoints
            .filter_map(|endpoint| normalize_endpoint(endpoint))
            .map(|(_, host)| host),
    );
    for key in settings.configs.keys().take(MAX_COMPARED_KEYS) {
        if hosts.contains(key) || settings.mirrors.contains_key(key) || key == DOCKER_HUB {
            continue;
        }
        let differs_by_port = |host: &&String| {
            strip_port(host) == strip_port(key) && !settings.configs.contains_key(*host)
        };
        if let Some(host) = hosts.iter().find(differs_by_port) {
            messages.push(format!(
                "configs has {}, which does not match the endpoint {}",
                format_key(key),
                excerpt(host)
            ));
        }
    }
    messages
}

fn strip_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{assert_findings, assert_passes, run_check};
    use crate::facts::builder::FactsBuilder;
    use crate::model::registry::config::parse;

    fn build_agent(text: &str) -> FactsBuilder {
        let file = RegistriesFile {
            path: "registries.yaml".into(),
            parsed: Some(parse(text)),
            ignored_path: None,
        };
        FactsBuilder::agent(Distro::K3s).with_facts(|facts| facts.registries_file = Ok(file))
    }

    #[test]
    fn wildcard_mirror_with_its_own_settings_passes() {
        assert_passes(
            &CHECK,
            build_agent(
                "mirrors: {'*': {endpoint: ['a:5000']}}\nconfigs: {'a:5000': {tls: {ca_file: /ca}}}",
            ),
        );
    }

    #[test]
    fn wrong_type_fails() {
        assert_findings(
            &CHECK,
            build_agent("mirrors: {a: {endpoint: b}}"),
            &[("broken", Severity::Fail)],
        );
    }

    #[test]
    fn settings_without_effect_warn() {
        for (text, code) in [
            ("mirrors: {a: {endpoints: [b]}}", "ignored-key"),
            ("mirrors: {a: {endpoint: [not a host]}}", "bad-entry"),
            ("mirrors: {a: {rewrite: {'(': b}}}", "bad-entry"),
            (
                r"mirrors: {a: {endpoint: [b], rewrite: {'\w': c}}}",
                "bad-entry",
            ),
            ("configs: {'https://a': }", "unmatched-key"),
            (
                "mirrors: {a: {endpoint: ['b:5000']}}\nconfigs: {b: }",
                "unmatched-key",
            ),
            (
                "mirrors: {'*': {endpoint: [b]}}\nconfigs: {docker.io: {tls: {ca_file: /ca}}}",
                "hidden-wildcard",
            ),
        ] {
            assert_findings(&CHECK, build_agent(text), &[(code, Severity::Warn)]);
        }
    }

    #[test]
    fn ignored_file_warns() {
        let builder = build_agent("").with_facts(|facts| {
            facts.registries_file.as_mut().unwrap().ignored_path = Some("other.yaml".into())
        });
        assert_findings(&CHECK, builder, &[("passed-over", Severity::Warn)]);
    }

    #[test]
    fn short_password_in_userinfo_is_never_printed() {
        for text in [
            "mirrors: {a: {endpoint: ['https://bob:1/zq@b']}}",
            "mirrors: {a: {endpoint: ['https://bob:zq']}}",
            "configs:\n  https://bob:zq@b:\n  https://bob:zq@b:\n",
            "mirrors: {a: {'zq@b': c}}",
        ] {
            let output = run_check(&CHECK, build_agent(text)).unwrap();
            assert!(
                !output.findings.is_empty() && !format!("{output:?}").contains("zq"),
                "{output:?}"
            );
        }
    }
}
