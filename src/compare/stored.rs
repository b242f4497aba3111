//! Reads stored reports.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::NodeReport;
use crate::model::linux::files::DecodedText;
use crate::report::{Report, SCHEMA_VERSION, Status};
use crate::rootfs::{MAX_FILE_BYTES, RootFs, read_at_most};
use crate::util::collections::{group_by, unique_by};
use crate::util::io_error::format_read_error;
use crate::util::sanitize::sanitize;

pub struct StoredReports {
    pub(super) nodes: Vec<NodeReport>,
    pub(super) unreadable: Vec<UnreadableReport>,
}

#[derive(Clone, Debug, Serialize)]
pub struct UnreadableReport {
    pub path: String,
    /// One sentence that names the path.
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().map(|report| &report.reason).join("; "))]
pub struct NoReadableReport(Vec<UnreadableReport>);

/// Each message follows the name of the file.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("has format version {0}, and this prejoin reads up to {SCHEMA_VERSION}: upgrade it")]
    UnsupportedVersion(u32),
    /// serde's own message could quote a secret from a file that is not a report.
    #[error("is not a report of `prejoin --format json` (line {line}, column {column})")]
    Malformed { line: usize, column: usize },
}

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error("has no .json report")]
    EmptyDirectory,
}

impl UnreadableReport {
    fn new(path: &Path, error: &ReadError) -> Self {
        let path = sanitize(&path.to_string_lossy());
        let reason = match error {
            ReadError::Io(error) => sanitize(&format_read_error(&path, error)),
            ReadError::Parse(_) | ReadError::EmptyDirectory => format!("{path} {error}"),
        };
        Self { path, reason }
    }
}

/// Each of `paths` is a report or a directory of reports.
pub fn read_reports(paths: &[PathBuf]) -> Result<StoredReports, NoReadableReport> {
    let root = RootFs::default();
    let mut unreadable = Vec::new();
    let mut files = Vec::new();
    for path in paths {
        match list_report_files(&root, path) {
            Ok(listed) => files.extend(listed),
            Err(error) => unreadable.push(UnreadableReport::new(path, &error)),
        }
    }
    let resolve = |path: &PathBuf| root.resolve_path(path).unwrap_or_else(|_| path.clone());
    let mut reports = Vec::new();
    for path in unique_by(files, resolve) {
        match read_report(&root, &path) {
            Ok(report) => reports.push((path, report)),
            Err(error) => unreadable.push(UnreadableReport::new(&path, &error)),
        }
    }
    if reports.is_empty() {
        return Err(NoReadableReport(unreadable));
    }
    Ok(StoredReports {
        nodes: label_reports(reports),
        unreadable,
    })
}

fn list_report_files(root: &RootFs, path: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let listing: io::Result<Vec<PathBuf>> = root.access(path, |directory| {
        std::fs::read_dir(directory)?
            .map_ok(|entry| entry.path())
            .collect()
    });
    let mut files = match listing {
        Err(error) if error.kind() == ErrorKind::NotADirectory => return Ok(vec![path.to_owned()]),
        listing => listing?,
    };
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    if files.is_empty() {
        return Err(ReadError::EmptyDirectory);
    }
    files.sort();
    Ok(files)
}

fn read_report(root: &RootFs, path: &Path) -> Result<Report, ReadError> {
    let bytes = root.read_with(path, |file| read_at_most(file, MAX_FILE_BYTES))?;
    Ok(parse_report(&DecodedText::decode(&bytes).text)?)
}

fn label_reports(reports: Vec<(PathBuf, Report)>) -> Vec<NodeReport> {
    let mut nodes = Vec::new();
    for (hostname, group) in group_by(reports, |(_, report)| report.node.hostname.clone()) {
        let is_unambiguous = group.len() == 1 && !hostname.is_empty();
        for (path, report) in group {
            let label = if is_unambiguous {
                sanitize(&hostname)
            } else {
                sanitize(&path.to_string_lossy())
            };
            nodes.push(NodeReport { label, report });
        }
    }
    nodes
}

/// Drops the checks that passed or were skipped, which a comparison does not use.
pub fn parse_report(json: &str) -> Result<Report, ParseError> {
    #[derive(Deserialize)]
    struct Header {
        schema_version: u32,
    }
    let parsed = serde_json::from_str::<Report>(json);
    let version = match &parsed {
        Ok(report) => Some(report.schema_version),
        Err(_) => serde_json::from_str::<Header>(json)
            .ok()
            .map(|header| header.schema_version),
    };
    if let Some(version) = version
        && version > SCHEMA_VERSION
    {
        return Err(ParseError::UnsupportedVersion(version));
    }
    let mut report = parsed.map_err(|error| ParseError::Malformed {
        line: error.line(),
        column: error.column(),
    })?;
    // The first release records --strict only among the options.
    report.strict |= report.options.iter().any(|option| option == "--strict");
    report.checks.retain(|check| check.status > Status::Pass);
    report.checks.shrink_to_fit();
    Ok(report)
}
