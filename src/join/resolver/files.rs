//! Reads the node's files as they will be when the service starts, after the script has written its own.

use std::collections::BTreeSet;

use super::JoinResolver;
use crate::model::linux::files::{DecodedText, UnreadableFile};
use crate::rootfs::MAX_CONFIG_BYTES;
use crate::util::fact::{Fact, Unavailable};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16,
}

#[derive(Default)]
pub(super) struct TextFile {
    /// Decoded, and without a byte order mark.
    pub text: String,
    pub encoding: Encoding,
    /// It has byte sequences that are invalid in its encoding.
    pub is_malformed: bool,
}

impl TextFile {
    fn decode(bytes: &[u8]) -> Self {
        let encoding = match bytes {
            [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8WithBom,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Encoding::Utf16,
            // With no byte order mark, every second byte of ASCII text is NUL.
            [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => {
                let text = String::from_utf8_lossy(bytes).replace('\0', "");
                return Self {
                    text,
                    encoding: Encoding::Utf16,
                    is_malformed: true,
                };
            }
            _ => Encoding::Utf8,
        };
        let decoded = DecodedText::decode(bytes);
        Self {
            text: decoded.text,
            encoding,
            is_malformed: decoded.is_malformed,
        }
    }
}

impl JoinResolver<'_> {
    /// `None` when the file is absent, or is unreadable and recorded in `join.unreadable`.
    pub(super) fn read_file(&mut self, path: &str) -> Option<TextFile> {
        if let Some(text) = self.join.effects.files.get(path) {
            return Some(TextFile::decode(text.as_bytes()));
        }
        let bytes =
            self.record_unreadable(path, self.root.read_bytes(path, MAX_CONFIG_BYTES))??;
        Some(TextFile::decode(&bytes))
    }

    pub(super) fn will_exist(&self, path: &str) -> bool {
        self.join.effects.files.contains_key(path) || self.root.exists(path)
    }

    /// The paths in `directory`, sorted by name.
    pub(super) fn list_paths(&mut self, directory: &str) -> Vec<String> {
        let names = self.record_unreadable(directory, self.root.list_directory(directory));
        let mut paths: BTreeSet<String> = names
            .iter()
            .flatten()
            .map(|name| format!("{directory}/{name}"))
            .collect();
        for path in self.join.effects.files.keys() {
            if path
                .rsplit_once('/')
                .is_some_and(|(parent, _)| parent == directory)
            {
                paths.insert(path.clone());
            }
        }
        paths.into_iter().collect()
    }

    fn record_unreadable<T>(&mut self, path: &str, fact: Fact<T>) -> Option<T> {
        if let Err(Unavailable::Undecided(cause, reason)) = &fact {
            self.join.unreadable_files.push(UnreadableFile {
                path: path.to_owned(),
                cause: *cause,
                reason: reason.clone(),
            });
        }
        fact.ok()
    }
}
