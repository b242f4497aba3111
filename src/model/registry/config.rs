//! registries.yaml, as wharfie's lenient parser reads it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::userinfo::{redact_userinfo, register_userinfo};
use crate::util::collections::group_by;
use crate::util::format::find_closest_match;
use crate::util::redact;
use crate::util::secret::{Credential, Secret};
use crate::util::yaml::{self, Node, Scalar};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registries {
    pub mirrors: BTreeMap<String, Mirror>,
    pub configs: BTreeMap<String, HostConfig>,
    /// Keys that have no effect, and cause no error.
    pub ignored: Vec<Ignored>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mirror {
    pub endpoints: Vec<String>,
    /// Pattern and replacement.
    pub rewrites: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostConfig {
    pub credential: Option<Credential>,
    /// They are in a Rancher Secret, which prejoin does not read, or come from a plugin, which it does not run.
    pub hidden_credentials: bool,
    /// There are credentials under `"*"`, which this client does not use.
    pub only_wildcard_credentials: bool,
    pub ca_file: Option<String>,
    /// Rancher's form of `ca_file`.
    pub ca_bundle: Option<Vec<u8>>,
    pub cert_file: Option<String>,
    pub key_file: Option<String>,
    pub skip_verify: bool,
}

impl HostConfig {
    pub fn has_credentials(&self) -> bool {
        self.credential.is_some() || self.hidden_credentials
    }

    pub fn has_tls(&self) -> bool {
        self.skip_verify
            || self.ca_bundle.is_some()
            || self.ca_file.is_some()
            || self.cert_file.is_some()
    }
}

/// No variant holds a secret.
#[derive(Clone, Debug, PartialEq)]
pub enum Ignored {
    UnknownKey {
        /// `None` where it could be a password.
        key: Option<String>,
        line: usize,
        closest_match: Option<&'static str>,
    },
    RepeatedKey {
        key: Option<String>,
        line: usize,
    },
    /// A key of `mirrors` or `configs`, which no host can match.
    KeyWithUserinfo {
        line: usize,
    },
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{subject} must be {expected}", line.map_or_default(|line| format!("line {line}: ")))]
pub struct TypeError {
    line: Option<usize>,
    subject: &'static str,
    expected: &'static str,
}

impl TypeError {
    fn new(node: &Node, subject: &'static str, expected: &'static str) -> Self {
        let line = match node.items().first().unwrap_or(node) {
            Node::Scalar(scalar) => Some(scalar.line),
            other => other.pairs().first().map(|(key, _)| key.line),
        };
        Self {
            line,
            subject,
            expected,
        }
    }
}

/// It says where the file is wrong, and never quotes a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RegistriesError {
    #[error("it is not UTF-8 text")]
    NotUtf8,
    #[error(transparent)]
    Yaml(#[from] yaml::YamlError),
    #[error(transparent)]
    Type(#[from] TypeError),
}

pub fn parse(text: &str) -> Result<Registries, RegistriesError> {
    Ok(Parser::default().parse_document(&yaml::parse(text)?)?)
}

const AUTH_KEY: &str = "auth";

#[derive(Default)]
struct Parser {
    ignored: Vec<Ignored>,
}

impl Parser {
    fn parse_document(mut self, document: &Node) -> Result<Registries, TypeError> {
        let mut registries = Registries::default();
        for (section, entries) in
            self.read_fields(document, "the file", &["mirrors", "configs", "auths"])?
        {
            for (key, entry) in self.read_map(entries, section)? {
                register_userinfo(&key.text);
                // An entry whose key has userinfo is validated, and then dropped so that nothing prints or resolves it.
                let has_userinfo = key.text.contains('@');
                match section {
                    "mirrors" => {
                        registries
                            .mirrors
                            .insert(key.text.clone(), self.parse_mirror(entry)?);
                    }
                    "configs" => {
                        registries
                            .configs
                            .insert(key.text.clone(), self.parse_host_config(entry)?);
                    }
                    _ => {
                        self.parse_credential(entry)?;
                        continue;
                    }
                }
                if has_userinfo {
                    registries.mirrors.remove(&key.text);
                    registries.configs.remove(&key.text);
                    self.ignored
                        .push(Ignored::KeyWithUserinfo { line: key.line });
                }
            }
        }
        registries.ignored = self.ignored;
        Ok(registries)
    }

    fn read_map<'a>(
        &mut self,
        node: &'a Node,
        subject: &'static str,
    ) -> Result<&'a [(Scalar, Node)], TypeError> {
        if !matches!(node, Node::Map(_) | Node::Null) {
            return Err(TypeError::new(node, subject, "a map of keys"));
        }
        for (text, occurrences) in group_by(node.pairs(), |(key, _)| key.text.as_str()) {
            if let [_, (repeated, _), ..] = occurrences[..] {
                let key = (subject != AUTH_KEY).then(|| redact_userinfo(text));
                self.ignored.push(Ignored::RepeatedKey {
                    key,
                    line: repeated.line,
                });
            }
        }
        Ok(node.pairs())
    }

    /// The entries whose key is in `known_keys`. The others are recorded as ignored.
    fn read_fields<'a>(
        &mut self,
        node: &'a Node,
        subject: &'static str,
        known_keys: &[&'static str],
    ) -> Result<Vec<(&'static str, &'a Node)>, TypeError> {
        let mut fields = Vec::new();
        for (key, value) in self.read_map(node, subject)? {
            if let Some(known) = known_keys.iter().find(|known| **known == key.text) {
                fields.push((*known, value));
                continue;
            }
            // Rancher's own JSON has empty keys that wharfie does not read.
            if *value == Node::Null || value.text() == Some("") {
                continue;
            }
            // A typo can make a password a key, or append one to a key.
            let closest_match = find_closest_match(&key.text, known_keys.iter().copied());
            let may_be_password =
                subject == AUTH_KEY && closest_match.is_none() && key.text != "token";
            let redacted = redact_userinfo(&key.text);
            let name = redacted.split([':', '=', ' ']).next().unwrap_or_default();
            self.ignored.push(Ignored::UnknownKey {
                key: (!may_be_password).then(|| name.to_owned()),
                line: key.line,
                closest_match,
            });
        }
        Ok(fields)
    }

    fn parse_mirror(&mut self, node: &Node) -> Result<Mirror, TypeError> {
        let mut mirror = Mirror::default();
        for (key, value) in self.read_fields(node, "a mirror", &["endpoint", "rewrite"])? {
            if key == "endpoint" {
                mirror.endpoints = parse_endpoints(value)?;
                continue;
            }
            for (pattern, replacement) in self.read_map(value, key)? {
                let replacement = read_string(replacement, "a rewrite")?.unwrap_or_default();
                mirror.rewrites.push((pattern.text.clone(), replacement));
            }
        }
        Ok(mirror)
    }

    fn parse_host_config(&mut self, node: &Node) -> Result<HostConfig, TypeError> {
        let mut config = HostConfig::default();
        for (section, fields) in
            self.read_fields(node, "an entry of configs", &[AUTH_KEY, "tls"])?
        {
            if section == AUTH_KEY {
                config.credential = self.parse_credential(fields)?;
                continue;
            }
            for (key, value) in self.read_fields(
                fields,
                section,
                &["ca_file", "cert_file", "key_file", "insecure_skip_verify"],
            )? {
                match key {
                    "ca_file" => config.ca_file = read_string(value, key)?,
                    "cert_file" => config.cert_file = read_string(value, key)?,
                    "key_file" => config.key_file = read_string(value, key)?,
                    _ => config.skip_verify = read_bool(value, key)?,
                }
            }
        }
        Ok(config)
    }

    fn parse_credential(&mut self, node: &Node) -> Result<Option<Credential>, TypeError> {
        self.read_fields(
            node,
            AUTH_KEY,
            &["username", "password", "auth", "identity_token"],
        )?;
        let read_field = |key| {
            node.get(key)
                .map_or(Ok(None), |value| read_string(value, key))
        };
        let password = read_field("password")?.map(|password| Secret::new(&password));
        let plain = read_field("username")?
            .zip(password)
            .map(|(user, password)| Credential::Basic(user, password));
        let encoded = read_field("auth")?.and_then(|encoded| decode_basic(&encoded));
        let refresh_token = read_field("identity_token")?
            .map(|token| Credential::RefreshToken(Secret::new(&token)));
        Ok(plain.or(encoded).or(refresh_token))
    }
}

fn parse_endpoints(node: &Node) -> Result<Vec<String>, TypeError> {
    if !matches!(node, Node::List(_) | Node::Null) {
        return Err(TypeError::new(node, "endpoint", "a list"));
    }
    let mut endpoints = Vec::new();
    for item in node.items() {
        if let Some(endpoint) = read_string(item, "an endpoint")? {
            register_userinfo(&endpoint);
            endpoints.push(endpoint);
        }
    }
    Ok(endpoints)
}

/// The base64 of `user:password`, as in registries.yaml and Docker's config.json.
pub fn decode_basic(encoded: &str) -> Option<Credential> {
    redact::register_secret(encoded);
    let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    decoded
        .split_once(':')
        .map(|(user, password)| Credential::Basic(user.to_owned(), Secret::new(password)))
}

fn read_string(node: &Node, subject: &'static str) -> Result<Option<String>, TypeError> {
    match node {
        Node::Null | Node::Scalar(_) => Ok(node
            .text()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)),
        _ => Err(TypeError::new(node, subject, "a single value")),
    }
}

fn read_bool(node: &Node, subject: &'static str) -> Result<bool, TypeError> {
    let value = match node {
        Node::Null => Some(false),
        Node::Scalar(scalar) => scalar.as_bool(),
        _ => None,
    };
    value.ok_or_else(|| TypeError::new(node, subject, "true or false, without quotes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_with_userinfo_in_the_key_are_dropped() {
        let file = parse("mirrors:\n  'bob:1/key-secret-1@a': {endpoint: [b]}\n").unwrap();
        assert!(file.mirrors.is_empty());
        assert_eq!(file.ignored, [Ignored::KeyWithUserinfo { line: 2 }]);
    }

    #[test]
    fn accepts_and_rejects_what_the_go_parser_does() {
        let file = parse("mirrors:\n  a: {endpoint: [x]}\n  a: {endpoint: [y]}\nconfigs:\n  y:\n    auth: {username: u, password: 1.50}\n    tls:\n      ca_file:\n      insecure_skip_verify: yes\n      caFile: z\n").unwrap();
        assert_eq!(file.mirrors["a"].endpoints, ["y"]);
        assert_eq!(
            file.configs["y"].credential,
            Some(Credential::Basic("u".into(), Secret::new("1.50")))
        );
        assert!(file.configs["y"].skip_verify);
        let expected = [
            Ignored::RepeatedKey {
                key: Some("a".into()),
                line: 3,
            },
            Ignored::UnknownKey {
                key: Some("caFile".into()),
                line: 10,
                closest_match: Some("ca_file"),
            },
        ];
        assert_eq!(file.ignored, expected);
        assert_eq!(
            parse(r#"{"configs":{},"mirrors":null}"#),
            Ok(Registries::default())
        );
        assert_eq!(parse(""), Ok(Registries::default()));
        assert_eq!(
            parse("mirrors:\n  a:\n    endpoint: x\n")
                .unwrap_err()
                .to_string(),
            "line 3: endpoint must be a list"
        );
    }
}
