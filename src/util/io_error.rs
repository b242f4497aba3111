//! Formats I/O errors.

use std::io::{self, ErrorKind};

pub fn format_read_error(path: &str, error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            format!("cannot read {path}: permission denied (run as root)")
        }
        _ => format!("cannot read {path}: {}", format_io_error(error)),
    }
}

/// An error's text without its errno.
pub fn format_io_error(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((description, _)) => description.to_owned(),
        None => text,
    }
}
