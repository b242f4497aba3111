//! Reads files and directories, and finds executables.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::{RootFs, require_no_timeout};
use crate::model::linux::files::{DecodedText, FileEntry, Program, SERVICE_PATH};
use crate::model::linux::os::Os;
use crate::util::fact::{Fact, Unavailable, UndecidedCause};
use crate::util::io_error::format_read_error;

/// For files that people write.
pub const MAX_CONFIG_BYTES: u64 = 1 << 20;
/// For the rest, such as a hosts file that blocks advertising.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_DIRECTORY_ENTRIES: usize = 10_000;

impl RootFs {
    /// Calls `read` with a regular file. Opening a FIFO or a device could block or have a side effect.
    pub fn read_with<T: Send + 'static>(
        &self,
        path: impl AsRef<Path>,
        read: impl Fn(File) -> io::Result<T> + Send + Sync + 'static,
    ) -> io::Result<T> {
        self.access(path, move |path| {
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let file = File::options()
                .read(true)
                .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
                .open(path)?;
            read(file)
        })
    }

    /// `None` when there is no such file.
    pub fn read_bytes(&self, path: &str, max_bytes: u64) -> Fact<Option<Vec<u8>>> {
        let result = self.read_with(path, move |file| read_at_most(file, max_bytes));
        convert_to_fact(path, result)
    }

    pub fn read_text(&self, path: &str) -> Fact<Option<String>> {
        let bytes = self.read_bytes(path, MAX_FILE_BYTES)?;
        Ok(bytes.map(|bytes| DecodedText::decode(&bytes).text))
    }

    /// For a file that counts as empty when it is absent or unreadable.
    pub fn read_text_or_empty(&self, path: &str) -> String {
        self.read_text(path).ok().flatten().unwrap_or_default()
    }

    pub fn read_config(&self, path: &str) -> Fact<Option<DecodedText>> {
        let bytes = self.read_bytes(path, MAX_CONFIG_BYTES)?;
        Ok(bytes.map(|bytes| DecodedText::decode(&bytes)))
    }

    pub fn read_os_release(&self) -> Os {
        let text = ["/etc/os-release", "/usr/lib/os-release"]
            .into_iter()
            .map(|path| self.read_text_or_empty(path))
            .find(|text| !text.is_empty());
        Os::parse(&text.unwrap_or_default())
    }

    pub fn read_entry(&self, path: &str) -> Fact<Option<FileEntry>> {
        let metadata = convert_to_fact(path, self.access(path, |path| fs::metadata(path)))?;
        Ok(metadata.map(|metadata| FileEntry {
            is_directory: metadata.is_dir(),
            size: metadata.len(),
            is_executable: metadata.is_file() && metadata.mode() & 0o111 != 0,
        }))
    }

    /// False too when it cannot be determined.
    pub fn exists(&self, path: &str) -> bool {
        matches!(self.read_entry(path), Ok(Some(_)))
    }

    /// As [`Self::exists`], and true for a dangling link too.
    pub fn entry_exists(&self, directory: &str, name: &str) -> bool {
        self.try_entry_exists(directory, name).unwrap_or(false)
    }

    pub fn try_entry_exists(&self, directory: &str, name: &str) -> Fact<bool> {
        let owned_name = name.to_owned();
        let result = self.access(format!("{directory}/"), move |directory| {
            directory.join(&owned_name).symlink_metadata()
        });
        Ok(convert_to_fact(&format!("{directory}/{name}"), result)?.is_some())
    }

    /// The names in a directory, sorted; none when it is absent.
    pub fn list_directory(&self, directory: &str) -> Fact<Vec<String>> {
        let entries = self.list_entries(directory)?;
        Ok(entries.into_iter().map(|(name, _)| name).collect())
    }

    /// As [`Self::list_directory`], with the type of each entry. Links are not followed.
    pub fn list_entries(&self, directory: &str) -> Fact<Vec<(String, FileType)>> {
        let result = self.access(directory, |directory| {
            let mut entries = Vec::new();
            for entry in fs::read_dir(directory)?.take(MAX_DIRECTORY_ENTRIES) {
                let entry = entry?;
                // An entry may have been removed since it was listed.
                if let Ok(file_type) = entry.file_type() {
                    entries.push((entry.file_name().to_string_lossy().into_owned(), file_type));
                }
            }
            entries.sort_by(|(left, _), (right, _)| left.cmp(right));
            Ok(entries)
        });
        Ok(convert_to_fact(directory, result)?.unwrap_or_default())
    }

    /// As [`Self::try_find_program`], for callers to whom undecided is the same as absent.
    pub fn find_program(&self, name: &str) -> Program {
        let name = name.to_owned();
        self.run_batch(move |root| root.search_service_path(&name))
            .unwrap_or(Program::Absent)
    }

    /// Looks for an executable as a service would. A name with a slash is a path.
    pub fn try_find_program(&self, name: &str) -> Fact<Program> {
        let name = name.to_owned();
        self.run_batch(move |root| require_no_timeout(|| root.search_service_path(&name)))
    }

    fn search_service_path(&self, name: &str) -> Fact<Program> {
        let candidates = match name.rsplit_once('/') {
            Some(directory_and_name) => vec![directory_and_name],
            None => SERVICE_PATH.map(|directory| (directory, name)).to_vec(),
        };
        let mut outcome = Ok(Program::Absent);
        for (directory, name) in candidates {
            match self.inspect_executable(directory, name) {
                program @ Ok(Program::Found { .. }) => return program,
                // The executable may be in the directory that could not be searched.
                Err(unavailable) => outcome = outcome.and(Err(unavailable)),
                Ok(program) => {
                    if outcome == Ok(Program::Absent) {
                        outcome = Ok(program);
                    }
                }
            }
        }
        outcome
    }

    fn inspect_executable(&self, directory: &str, name: &str) -> Fact<Program> {
        if !self.try_entry_exists(directory, name)? {
            return Ok(Program::Absent);
        }
        let path = format!("{directory}/{name}");
        match self.read_entry(&path) {
            Ok(Some(entry)) if entry.is_executable => {
                let target = self.resolve_path(&path).unwrap_or_default();
                let target = target.display().to_string();
                Ok(Program::Found { path, target })
            }
            Ok(_) | Err(Unavailable::Undecided(UndecidedCause::Inconclusive, _)) => {
                Ok(Program::Broken(path))
            }
            Err(unavailable) => Err(unavailable),
        }
    }
}

pub fn read_at_most(reader: impl Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    // Most files fit, which saves the small probing reads that /proc answers slowly.
    let mut bytes = Vec::with_capacity(4096);
    reader.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let message = format!("it is larger than {} MB", max_bytes >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}

/// Why a fact is undecided when reading `path` gave `error`.
pub fn classify_io_error(path: &str, error: &io::Error) -> Unavailable {
    let cause = match error.kind() {
        ErrorKind::PermissionDenied => UndecidedCause::NeedsRoot,
        ErrorKind::TimedOut => UndecidedCause::FileTimeout,
        _ => UndecidedCause::Inconclusive,
    };
    Unavailable::Undecided(cause, format_read_error(path, error))
}

fn convert_to_fact<T>(path: &str, result: io::Result<T>) -> Fact<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(classify_io_error(path, &error)),
    }
}
