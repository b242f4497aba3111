//! Each kind of condition: the fact that it requires, and whether it holds.

use std::time::Duration;

use url::Url;

use super::format::{Condition, ServiceState};
use super::validation::Valid;
use crate::check::Context;
use crate::facts::host::{Listener, Module};
use crate::facts::request::{FactRequest, HttpObservation, get_sysctl_path};
use crate::model::cluster::ports::Protocol;
use crate::timing::SITE_COMMAND_TIMEOUT;
use crate::util::fact::{Fact, UndecidedCause, inconclusive, undecided};
use crate::util::sanitize::excerpt;
use crate::util::url::{format_authority, format_origin};

/// What was observed, when a condition does not hold.
type Violation = Fact<Option<String>>;

impl Condition {
    /// Its key in the file, and the code of its finding.
    pub fn get_key(&self) -> &'static str {
        match self {
            Self::Binary(_) => "binary",
            Self::File { .. } => "file",
            Self::Module(_) => "module",
            Self::Sysctl { .. } => "sysctl",
            Self::Service { .. } => "service",
            Self::FreePort(_) => "free_port",
            Self::Tcp(_) => "tcp",
            Self::Http { .. } => "http",
            Self::Command { .. } => "command",
        }
    }

    /// What it is about. A URL's query and a command's arguments may hold secrets, and are left out.
    pub fn describe_subject(&self) -> String {
        match self {
            Self::Binary(Valid(name))
            | Self::Module(Valid(name))
            | Self::Sysctl {
                name: Valid(name), ..
            }
            | Self::Service {
                name: Valid(name), ..
            }
            | Self::File {
                path: Valid(name), ..
            } => name.clone(),
            Self::FreePort(port) => format!("port {port}"),
            Self::Tcp(Valid(url)) => format_authority(url),
            Self::Http {
                url: Valid(url), ..
            } => format!("{}{}", format_origin(url), url.path()),
            Self::Command { run, .. } => run.first().cloned().unwrap_or_default(),
        }
    }

    pub(super) fn get_timeout(&self) -> Duration {
        if let Self::Command {
            timeout: Some(Valid(timeout)),
            ..
        } = self
        {
            *timeout
        } else {
            SITE_COMMAND_TIMEOUT
        }
    }

    pub(super) fn to_request(&self) -> FactRequest {
        match self {
            Self::Binary(Valid(name)) => FactRequest::Program(name.clone()),
            Self::File {
                path: Valid(path),
                contains: None,
                matches: None,
                ..
            } => FactRequest::Entry(path.clone()),
            Self::File {
                path: Valid(path), ..
            } => FactRequest::File(path.clone()),
            Self::Module(Valid(name)) => FactRequest::Module(name.clone()),
            Self::Sysctl {
                name: Valid(name), ..
            } => FactRequest::File(get_sysctl_path(name)),
            Self::Service {
                name: Valid(name), ..
            } => FactRequest::Unit(name.clone()),
            Self::FreePort(port) => FactRequest::Listeners(Protocol::Tcp, *port),
            Self::Tcp(Valid(url)) => FactRequest::Tcp(url.clone()),
            Self::Http {
                url: Valid(url), ..
            } => FactRequest::Http(url.clone()),
            Self::Command { run, .. } => FactRequest::Command(run.clone(), self.get_timeout()),
        }
    }

    /// Whether a violation can clear without intervention.
    pub(super) fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Service { .. } | Self::Tcp(_) | Self::Http { .. } | Self::Command { .. }
        )
    }

    pub(super) fn find_violation(&self, context: &Context) -> Violation {
        let host = context.host;
        let violation = match self {
            Self::Binary(Valid(name)) => require(host.has_program(name)?, "is not installed"),
            Self::File {
                path: Valid(path),
                absent: true,
                contains: None,
                matches: None,
            } => require(!host.exists(path)?, "exists"),
            Self::File {
                path: Valid(path),
                absent: false,
                contains: None,
                matches: None,
            } => require(host.exists(path)?, "does not exist"),
            Self::File {
                path: Valid(path),
                absent,
                contains,
                matches,
            } => {
                let pattern = matches.as_ref().map(|Valid(pattern)| pattern);
                test_content(
                    host.file(path)?.as_deref(),
                    *absent,
                    contains.as_deref(),
                    pattern,
                )
            }
            Self::Module(Valid(name)) => require(
                matches!(host.module(name)?, Module::Present | Module::Loadable),
                "is not a module that this kernel can load",
            ),
            Self::Sysctl {
                name: Valid(name),
                equals,
                at_least,
                at_most,
            } => {
                let value = host.file(&get_sysctl_path(name))?.as_deref();
                test_sysctl(value, equals.as_deref(), *at_least, *at_most)
            }
            Self::Service {
                name: Valid(name),
                state,
            } => test_service(context, name, *state)?,
            Self::FreePort(port) => host
                .listeners(Protocol::Tcp, *port)?
                .first()
                .map(describe_listener),
            Self::Tcp(Valid(url)) => {
                let error = host.tcp(url)?.as_ref().err();
                error.map(|error| format!("cannot be reached: {error}"))
            }
            Self::Http {
                url: Valid(url),
                status,
                contains,
            } => test_http(context, url, *status, contains.as_deref())?,
            Self::Command { run, exit, .. } => self.test_command(context, run, *exit)?,
        };
        Ok(violation.map(|violation| format!("{} {violation}", excerpt(&self.describe_subject()))))
    }

    fn test_command(
        &self,
        context: &Context,
        command: &[String],
        expected_status: i32,
    ) -> Violation {
        let (is_denied, violation) = match context.host.command(command, self.get_timeout())? {
            Ok(output) if output.status == Some(expected_status) => return Ok(None),
            Ok(output) => (
                output.reports_denial() && !context.machine.is_root,
                format!("ended with {}", output.format_failure()),
            ),
            Err(error) => (error.is_permission_denied(), error.to_string()),
        };
        if is_denied {
            let reason = format!("{} {violation}", excerpt(&self.describe_subject()));
            return undecided(UndecidedCause::NeedsRoot, reason);
        }
        Ok(Some(violation))
    }
}

fn require(is_met: bool, violation: &str) -> Option<String> {
    (!is_met).then(|| violation.to_owned())
}

/// With `is_absent`, it is the text that must not be there.
fn test_content(
    text: Option<&str>,
    is_absent: bool,
    substring: Option<&str>,
    pattern: Option<&regex_lite::Regex>,
) -> Option<String> {
    let Some(text) = text else {
        return require(is_absent, "does not exist");
    };
    let verb = if is_absent { "has" } else { "lacks" };
    if let Some(substring) = substring
        && text.contains(substring) == is_absent
    {
        return Some(format!("{verb} \"{}\"", excerpt(substring)));
    }
    if let Some(pattern) = pattern
        && text.lines().any(|line| pattern.is_match(line)) == is_absent
    {
        return Some(format!("{verb} \"{}\"", excerpt(pattern.as_str())));
    }
    None
}

fn test_sysctl(
    value: Option<&str>,
    equals: Option<&str>,
    minimum: Option<i64>,
    maximum: Option<i64>,
) -> Option<String> {
    let Some(value) = value.map(str::trim) else {
        return Some("is not a setting of this kernel".to_owned());
    };
    let number = value.parse::<i128>().ok();
    let expected = if let Some(expected) = equals
        && !expected.split_whitespace().eq(value.split_whitespace())
    {
        expected.to_owned()
    } else if let Some(minimum) = minimum
        && number.is_none_or(|number| number < i128::from(minimum))
    {
        format!("at least {minimum}")
    } else if let Some(maximum) = maximum
        && number.is_none_or(|number| number > i128::from(maximum))
    {
        format!("at most {maximum}")
    } else {
        return None;
    };
    Some(format!("is {}, and must be {expected}", excerpt(value)))
}

fn test_service(context: &Context, name: &str, expected: ServiceState) -> Violation {
    let unit = context.host.unit(name)?;
    let is_active = || context.require_live_host().and_then(|()| unit.is_active());
    Ok(match expected {
        ServiceState::Active => require(is_active()?, "is not active"),
        ServiceState::Inactive => require(!is_active()?, "is active"),
        ServiceState::Enabled => require(unit.is_enabled, "is not enabled"),
        ServiceState::Disabled => require(!unit.is_enabled, "is enabled"),
    })
}

fn describe_listener(listener: &Listener) -> String {
    match &listener.process {
        Some((name, _)) => format!("is taken by {}", excerpt(name)),
        None => "is taken".to_owned(),
    }
}

fn test_http(
    context: &Context,
    url: &Url,
    expected_status: Option<u16>,
    expected_text: Option<&str>,
) -> Violation {
    let HttpObservation { chain, store } = context.host.http(url)?;
    if let Some(error) = chain.find_certificate_error(store, context.get_reference_time()) {
        return Ok(Some(format!("is refused: {}", excerpt(&error))));
    }
    let is_expected = |status| {
        expected_status.map_or((200..300).contains(&status), |expected| expected == status)
    };
    let response = match &chain.last.result {
        Ok(response) if is_expected(response.status) => response,
        Err(error) if error.is_inconclusive() => return inconclusive(error.to_string()),
        _ => return Ok(Some(format!("gives {}", chain.describe_result()))),
    };
    let Some(missing_text) = expected_text.filter(|text| !response.text().contains(text)) else {
        return Ok(None);
    };
    if response.truncated {
        return inconclusive("the text is not in the first 256 kB of the response");
    }
    Ok(Some(format!(
        "does not answer with \"{}\"",
        excerpt(missing_text)
    )))
}
