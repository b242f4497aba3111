//! Reads the directories of site checks.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::SiteCheck;
use crate::model::linux::files::{DecodedText, UnreadableFile};
use crate::rootfs::{MAX_CONFIG_BYTES, RootFs, read_at_most};
use crate::util::collections::unique_by;
use crate::util::fact::UndecidedCause;
use crate::util::io_error::format_read_error;
use crate::util::yaml;

const DEFAULT_DIRECTORY: &str = "/etc/prejoin/checks.d";

#[derive(Default)]
pub struct LoadedChecks {
    pub checks: Vec<SiteCheck>,
    /// What needs root or timed out. It makes a run incomplete, and is not a usage error.
    pub unreadable: Vec<UnreadableFile>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("--checks-dir {0} is not a directory")]
    NotADirectory(String),
    #[error("{}", format_read_error(.path, .error))]
    Io { path: String, error: io::Error },
    #[error("{0}: it is not UTF-8 text")]
    NotUtf8(String),
    #[error("{path}{}: {}", .error.line.map_or_default(|line| format!(":{line}")), .error.message)]
    Invalid { path: String, error: ParseError },
    #[error("{path}:{line}: id: {id} is already the id of {owner}")]
    DuplicateId {
        path: String,
        line: usize,
        id: String,
        owner: String,
    },
    #[error("{path} is refused, because a user other than root can change {}; make root its owner and only writer", .writable_path.display())]
    WritableByOthers {
        path: String,
        writable_path: PathBuf,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    pub line: Option<usize>,
    pub message: String,
}

/// Reads the default directory, then `directories`.
pub fn load_checks(directories: &[String]) -> Result<LoadedChecks, LoadError> {
    let root = RootFs::default();
    let all_directories = [DEFAULT_DIRECTORY]
        .into_iter()
        .chain(directories.iter().map(String::as_str));
    let resolve = |directory: &&str| {
        root.resolve_path(directory)
            .unwrap_or_else(|_| directory.into())
    };
    for directory in directories {
        // Any other error shows again when the directory is listed.
        if root
            .read_entry(directory)
            .is_ok_and(|entry| !entry.is_some_and(|entry| entry.is_directory))
        {
            return Err(LoadError::NotADirectory(directory.clone()));
        }
    }
    let mut loaded = LoadedChecks::default();
    for directory in unique_by(all_directories, resolve) {
        let listing = list_check_files(&root, directory);
        for path in loaded
            .skip_unreadable(directory, listing)?
            .unwrap_or_default()
        {
            loaded.load_file(&root, path)?;
        }
    }
    Ok(loaded)
}

fn list_check_files(root: &RootFs, directory: &str) -> io::Result<Vec<String>> {
    let listing = root.access(directory, |directory| {
        let mut paths = Vec::new();
        for entry in std::fs::read_dir(directory)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml")) {
                paths.push(entry.path().to_string_lossy().into_owned());
            }
        }
        paths.sort();
        Ok(paths)
    });
    match listing {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        listing => listing,
    }
}

impl LoadedChecks {
    /// `None` when the access of `path` needs root or timed out.
    fn skip_unreadable<T>(
        &mut self,
        path: &str,
        result: io::Result<T>,
    ) -> Result<Option<T>, LoadError> {
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        let path = path.to_owned();
        let cause = match error.kind() {
            ErrorKind::PermissionDenied => UndecidedCause::NeedsRoot,
            ErrorKind::TimedOut => UndecidedCause::FileTimeout,
            _ => return Err(LoadError::Io { path, error }),
        };
        let reason = format_read_error(&path, &error);
        self.unreadable.push(UnreadableFile {
            path,
            cause,
            reason,
        });
        Ok(None)
    }

    fn load_file(&mut self, root: &RootFs, path: String) -> Result<(), LoadError> {
        let writable_path = root.access(&path, find_path_writable_by_others);
        let Some(writable_path) = self.skip_unreadable(&path, writable_path)? else {
            return Ok(());
        };
        if let Some(writable_path) = writable_path {
            return Err(LoadError::WritableByOthers {
                path,
                writable_path,
            });
        }
        let bytes = root.read_with(&path, |file| read_at_most(file, MAX_CONFIG_BYTES));
        let Some(bytes) = self.skip_unreadable(&path, bytes)? else {
            return Ok(());
        };
        let file = DecodedText::decode(&bytes);
        if file.is_malformed {
            return Err(LoadError::NotUtf8(path));
        }
        let check = match parse_check(&file.text) {
            Ok(check) => check,
            Err(error) => return Err(LoadError::Invalid { path, error }),
        };
        if let Some(owner) = self.find_id_owner(&check.id.0) {
            let line_index = file.text.lines().position(|line| line.starts_with("id"));
            return Err(LoadError::DuplicateId {
                path,
                line: line_index.unwrap_or(0) + 1,
                id: check.id.0,
                owner: owner.to_owned(),
            });
        }
        self.checks.push(SiteCheck { path, ..check });
        Ok(())
    }

    fn find_id_owner(&self, id: &str) -> Option<&str> {
        if crate::catalog::list_ids().any(|built_in_id| built_in_id == id) {
            return Some("a built-in check");
        }
        let owner = self.checks.iter().find(|check| check.id.0 == id)?;
        Some(&owner.path)
    }
}

pub fn parse_check(text: &str) -> Result<SiteCheck, ParseError> {
    const MAX_UNCHECKED_BYTES: usize = 16 << 10;
    // The bounded parser goes first, because the typed one would expand an alias bomb.
    if text.contains('*') || text.len() > MAX_UNCHECKED_BYTES {
        yaml::parse(text).map_err(|error| ParseError {
            line: None,
            message: error.to_string(),
        })?;
    }
    serde_yaml::from_str(text).map_err(|error| ParseError {
        line: Some(error.location().map_or(1, |location| location.line())),
        message: format!(
            "{}{}",
            reword_yaml_error(&error),
            yaml::describe_invisible_error(text)
        ),
    })
}

/// serde's message in the terms of this format, without the location that the caller prints.
fn reword_yaml_error(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    let has_second_location = message.contains(", while ");
    let description = match message.rsplit_once(" at line ") {
        Some((description, _)) if !has_second_location => description,
        _ => &message,
    };
    description
        .replace(
            "expected map containing 1 entry",
            "each condition needs a `-` of its own",
        )
        .replace("unknown variant", "unknown name")
}

/// The file, or a directory above it, that a user other than root can change. A check can run commands, so as root it
/// must be as safe from other users as a cron job.
fn find_path_writable_by_others(file: &Path) -> io::Result<Option<PathBuf>> {
    if !rustix::process::geteuid().is_root() {
        return Ok(None);
    }
    for absolute_path in [std::path::absolute(file)?, file.canonicalize()?] {
        for ancestor in absolute_path.ancestors() {
            if is_writable_by_others(&ancestor.symlink_metadata()?) {
                return Ok(Some(ancestor.to_owned()));
            }
        }
    }
    Ok(None)
}

fn is_writable_by_others(metadata: &Metadata) -> bool {
    let has_bit = |bit| metadata.mode() & bit != 0;
    let has_other_writer =
        has_bit(libc::S_IWOTH) || (has_bit(libc::S_IWGRP) && metadata.gid() != 0);
    // A link's mode has no effect. In a sticky directory such as /tmp, others cannot replace what root owns.
    let is_protected = metadata.is_symlink() || (metadata.is_dir() && has_bit(libc::S_ISVTX));
    metadata.uid() != 0 || (has_other_writer && !is_protected)
}
