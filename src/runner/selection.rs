//! `--only`, `--skip`, `--warn-only`, `--require` and `--strict`.

use super::AnyCheck;
use crate::catalog;
use crate::util::format::find_closest_match;
use crate::util::sanitize::{excerpt, sanitize};

/// Each list holds check ids and group names, in lowercase. `warn_only` also takes `ID:CODE`.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub warn_only: Vec<String>,
    pub require: Vec<String>,
    pub strict: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no check or group named '{}'; {}", excerpt(name), format_hint(closest.as_deref()))]
pub struct UnknownNameError {
    name: String,
    closest: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("{flag}: {error}")]
    UnknownName {
        flag: &'static str,
        error: UnknownNameError,
    },
    #[error(
        "--warn-only: {name} has no finding '{}'; `prejoin explain {name}` shows them",
        excerpt(code)
    )]
    UnknownCode { name: String, code: String },
    #[error("--only and --skip leave no check to run")]
    Empty,
}

fn format_hint(closest: Option<&str>) -> String {
    match closest {
        Some(name) => format!("did you mean {name}?"),
        None => "`prejoin list` shows them".to_owned(),
    }
}

/// Whether `name` is `id`, or a group that holds it.
pub fn covers(name: &str, id: &str) -> bool {
    id.strip_prefix(name)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn validate_name(name: &str, checks: &[AnyCheck]) -> Result<(), UnknownNameError> {
    if checks.iter().any(|check| covers(name, check.id())) {
        return Ok(());
    }
    let candidates = checks
        .iter()
        .flat_map(|check| [check.id(), check.id().split('.').next().unwrap_or_default()]);
    Err(UnknownNameError {
        name: name.to_owned(),
        closest: find_closest_match(name, candidates).map(str::to_owned),
    })
}

/// An entry of `--warn-only`: the name, and the code if it has one.
fn split_code(entry: &str) -> (&str, Option<&str>) {
    match entry.split_once(':') {
        Some((name, code)) => (name, Some(code)),
        None => (entry, None),
    }
}

impl Selection {
    pub fn validate(&self, checks: &[AnyCheck]) -> Result<(), SelectionError> {
        let validate_flag = |flag, name| {
            validate_name(name, checks).map_err(|error| SelectionError::UnknownName { flag, error })
        };
        for (flag, names) in [
            ("--only", &self.only),
            ("--skip", &self.skip),
            ("--require", &self.require),
        ] {
            for name in names {
                validate_flag(flag, name)?;
            }
        }
        for (name, code) in self.warn_only.iter().map(|entry| split_code(entry)) {
            validate_flag("--warn-only", name)?;
            let Some(code) = code else { continue };
            // A site check's command may print any code.
            let has_code = |check: &AnyCheck| {
                matches!(check, AnyCheck::Site(_))
                    || catalog::get_finding_template(check.id(), code).is_some()
            };
            if !checks
                .iter()
                .any(|check| covers(name, check.id()) && has_code(check))
            {
                return Err(SelectionError::UnknownCode {
                    name: name.to_owned(),
                    code: code.to_owned(),
                });
            }
        }
        if !checks.iter().any(|check| self.runs(check.id())) {
            return Err(SelectionError::Empty);
        }
        Ok(())
    }

    /// The option that excludes a check, if any.
    pub fn find_excluding_option(&self, id: &str) -> Option<&'static str> {
        if self.skip.iter().any(|name| covers(name, id)) {
            Some("--skip")
        } else if !self.only.is_empty() && !self.only.iter().any(|name| covers(name, id)) {
            Some("--only")
        } else {
            None
        }
    }

    pub fn runs(&self, id: &str) -> bool {
        self.find_excluding_option(id).is_none()
    }

    pub fn downgrades(&self, id: &str, code: &str) -> bool {
        self.warn_only
            .iter()
            .map(|entry| split_code(entry))
            .any(|(name, selected_code)| {
                covers(name, id)
                    && selected_code.is_none_or(|selected| selected.eq_ignore_ascii_case(code))
            })
    }

    /// A group's name requires only its applicable checks, since some of a group never apply together.
    pub fn requires(&self, id: &str, is_applicable: bool) -> bool {
        self.require
            .iter()
            .any(|name| name == id || (is_applicable && covers(name, id)))
    }

    pub fn format_options(&self) -> Vec<String> {
        let mut options = Vec::new();
        for (flag, entries) in [
            ("--only", &self.only),
            ("--skip", &self.skip),
            ("--warn-only", &self.warn_only),
            ("--require", &self.require),
        ] {
            if !entries.is_empty() {
                options.push(sanitize(&format!("{flag} {}", entries.join(","))));
            }
        }
        if self.strict {
            options.push("--strict".to_owned());
        }
        options
    }
}
