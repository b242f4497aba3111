//! The results of reading a file system.

use crate::util::fact::{Unavailable, UndecidedCause};

/// Where systemd looks for a service's executables.
pub const SERVICE_PATH: [&str; 6] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
];

/// A file's text, and the properties of its encoding that a real client may reject.
#[derive(Clone, Debug, Default)]
pub struct DecodedText {
    pub text: String,
    pub has_byte_order_mark: bool,
    pub is_malformed: bool,
}

impl DecodedText {
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        Self {
            text: text.into_owned(),
            has_byte_order_mark: encoding_rs::Encoding::for_bom(bytes).is_some(),
            is_malformed: malformed,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileEntry {
    pub is_directory: bool,
    pub size: u64,
    pub is_executable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    /// Its path in `SERVICE_PATH`, and that path with links resolved.
    Found {
        path: String,
        target: String,
    },
    /// A dangling link, or a file that is not executable.
    Broken(String),
    Absent,
}

impl Program {
    pub fn path(&self) -> Option<&str> {
        if let Self::Found { path, .. } = self {
            Some(path)
        } else {
            None
        }
    }
}

/// A file that the run needs and could not read.
#[derive(Clone, Debug, PartialEq)]
pub struct UnreadableFile {
    pub path: String,
    pub cause: UndecidedCause,
    /// One sentence that names the path.
    pub reason: String,
}

impl From<&UnreadableFile> for Unavailable {
    fn from(file: &UnreadableFile) -> Self {
        Self::Undecided(file.cause, file.reason.clone())
    }
}
