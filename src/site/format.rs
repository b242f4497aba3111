//! The format of a site check. Its doc comments are the descriptions in the published JSON Schema.

use serde::Deserialize;

use super::validation::{
    AbsolutePath, Executable, HostPort, HttpUrl, Id, Name, Pattern, Timeout, Valid,
    deserialize_command, deserialize_conditions,
};
use crate::finding::{Applicability, Fix, Severity};
use crate::join::{JoinKind, Role};
use crate::model::cluster::version::Distro;
use crate::util::sanitize::{excerpt, sanitize_lines};

/// A check that a site adds to prejoin.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SiteCheck {
    /// A group and a name, such as `site.backup`.
    pub id: Valid<Id>,
    /// One line: the question that the check answers.
    pub purpose: String,
    /// The severity of an unmet condition.
    #[serde(default)]
    pub severity: Severity,
    #[serde(default)]
    pub when: When,
    /// All of these must hold.
    #[serde(deserialize_with = "deserialize_conditions")]
    pub require: Vec<Condition>,
    pub fix: SiteFix,
    #[serde(skip)]
    pub path: String,
}

/// Restricts the check. Each list that is given must contain this node's value.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct When {
    pub join: Vec<JoinKind>,
    pub role: Vec<Role>,
    pub distro: Vec<Distro>,
    /// Values of `ID` or `ID_LIKE` in /etc/os-release.
    pub os: Vec<String>,
}

/// What to do when a condition is not met.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SiteFix {
    /// Where to apply it; `node` unless given.
    #[serde(rename = "where")]
    pub target: Option<String>,
    /// Whether `command` can be applied without review; `manual` unless given.
    #[serde(default)]
    pub applicability: Applicability,
    pub description: String,
    /// Shown, and never run.
    pub command: Option<String>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Condition {
    /// An executable on a service's PATH, or at an absolute path.
    Binary(Valid<Executable>),
    /// A file or directory exists, or with `absent` does not.
    File {
        path: Valid<AbsolutePath>,
        #[serde(default)]
        absent: bool,
        /// Text that the file contains.
        contains: Option<String>,
        /// A regular expression that some line matches.
        matches: Option<Valid<Pattern>>,
    },
    /// A kernel module is loaded, built in or loadable.
    Module(Valid<Name>),
    Sysctl {
        name: Valid<Name>,
        #[cfg_attr(test, schemars(with = "Option<serde_json::Value>"))]
        equals: Option<String>,
        at_least: Option<i64>,
        at_most: Option<i64>,
    },
    Service {
        name: Valid<Name>,
        #[serde(default)]
        state: ServiceState,
    },
    /// Nothing listens on this TCP port.
    FreePort(u16),
    /// `host:port` accepts a connection.
    Tcp(Valid<HostPort>),
    /// A GET, with redirects followed and the certificate verified.
    Http {
        url: Valid<HttpUrl>,
        /// Any 2xx unless given.
        status: Option<u16>,
        contains: Option<String>,
    },
    /// A command, run with no shell.
    Command {
        #[serde(deserialize_with = "deserialize_command")]
        run: Vec<String>,
        /// The exit status that passes.
        #[serde(default)]
        exit: i32,
        /// It prints a JSON list of findings, and its exit status is then ignored.
        #[serde(default)]
        findings: bool,
        /// 5s unless given.
        timeout: Option<Valid<Timeout>>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ServiceState {
    #[default]
    Active,
    Inactive,
    Enabled,
    Disabled,
}

/// `description` is already sanitized. A fix with no command is manual, whatever it declares.
pub fn build_site_fix(
    target: Option<&str>,
    applicability: Applicability,
    description: String,
    command: Option<&str>,
) -> Fix {
    let target = target.and_then(|target| excerpt(target).parse().ok());
    let mut fix = Fix::manual(target.unwrap_or_default(), description);
    if let Some(command) = command {
        fix.command = Some(sanitize_lines(command));
        fix.applicability = applicability;
    }
    fix
}
