//! Records what a script does, and replays it as one point of the script sees it.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{CONDITIONAL_LINE_MARKER, Effects, ScriptStep};
use super::invocation::is_listed;
use super::worker::Disk;
use crate::rootfs::MAX_CONFIG_BYTES;
use crate::shell::{Branch, build_unknown_output};

/// Executables that change no file's content, or whose changes are recorded as a [`FileOperation`].
const TRANSPARENT_EXECUTABLES: &str = "cat echo printf grep head tail ls stat wc chmod chown mkdir \
    tee touch rm cp mv install sh bash";

pub(super) enum Change {
    Step(ScriptStep),
    Package(String),
    Directory(String),
    File(String, FileOperation),
}

pub(super) enum FileOperation {
    Write(String),
    Append(String),
    /// Also removes everything below the path.
    Remove,
}

/// A point of the script.
#[derive(Clone)]
pub(super) struct Position {
    /// The number of changes before it.
    pub index: usize,
    pub branch: Branch,
}

pub(super) struct History<'a> {
    pub disk: &'a Disk,
    changes: Vec<(Change, Branch)>,
}

impl<'a> History<'a> {
    pub fn new(disk: &'a Disk) -> Self {
        let changes = Vec::new();
        Self { disk, changes }
    }

    pub fn record_change(&mut self, change: Change, branch: &Branch) {
        self.changes.push((change, branch.clone()));
    }

    pub fn get_position(&self, branch: &Branch) -> Position {
        Position {
            index: self.changes.len(),
            branch: branch.clone(),
        }
    }

    fn list_changes(&self, position: &Position) -> impl Iterator<Item = &(Change, Branch)> {
        let earlier = self.changes[..position.index].iter();
        earlier.filter(|(_, branch)| !branch.excludes(&position.branch))
    }

    pub fn build_effects(&self, position: &Position) -> Effects {
        let mut effects = Effects::default();
        for (change, _) in self.list_changes(position) {
            match change {
                Change::Step(step) => effects.steps.push(step.clone()),
                Change::Package(name) => effects.packages.push(name.clone()),
                Change::Directory(path) => effects.directories.push(path.clone()),
                Change::File(..) => {}
            }
        }
        for (path, file) in self.replay_files(position, None) {
            if file.is_removed {
                effects.removed_files.insert(path.clone());
            }
            effects.files.insert(path, file.into_text());
        }
        effects
    }

    /// The content that the script itself has given to `path`.
    pub fn read_written_file(&self, path: &str, branch: &Branch) -> Option<String> {
        let mut files = self.replay_files(&self.get_position(branch), Some(path));
        let file = files.remove(path)?;
        let is_removed = file.is_removed;
        let text = file.into_text();
        if is_removed || text.contains(CONDITIONAL_LINE_MARKER) {
            return Some(build_unknown_output());
        }
        Some(text)
    }

    /// `None` for a file that is absent or unreadable, or that an earlier command may have changed.
    pub fn read_file(&self, path: &str, branch: &Branch) -> Option<String> {
        let position = self.get_position(branch);
        let may_be_changed = self.list_changes(&position).any(|(change, _)| {
            matches!(change, Change::Step(step) if !is_listed(TRANSPARENT_EXECUTABLES, &step.program)
                && step.arguments.iter().any(|word| word.ends_with(path)))
        });
        if may_be_changed {
            return None;
        }
        self.read_written_file(path, branch)
            .or_else(|| self.read_disk_file(path).into_text())
    }

    pub fn read_disk_file(&self, path: &str) -> DiskFile {
        // The directory that the script starts in is not known.
        if !path.starts_with('/') {
            return DiskFile::Unknown;
        }
        if ["/proc/", "/sys/", "/dev/"]
            .iter()
            .any(|it| path.starts_with(it))
        {
            return DiskFile::Unknown;
        }
        match self
            .disk
            .access(|root| root.read_bytes(path, MAX_CONFIG_BYTES))
        {
            Ok(Some(bytes)) => String::from_utf8(bytes).map_or(DiskFile::Unknown, DiskFile::Text),
            Ok(None) => DiskFile::Absent,
            Err(_) => DiskFile::Unknown,
        }
    }

    /// Replays every file, or only `selected_path`.
    fn replay_files(
        &self,
        position: &Position,
        selected_path: Option<&str>,
    ) -> BTreeMap<String, File> {
        let mut files = BTreeMap::<String, File>::new();
        for (change, branch) in self.list_changes(position) {
            let Change::File(target, operation) = change else {
                continue;
            };
            // A change that is certain here belongs to no branch.
            let is_certain = position.branch.implies(branch);
            let branch = if is_certain {
                &Branch::default()
            } else {
                branch
            };
            let mut paths = BTreeSet::from([target.clone()]);
            if matches!(operation, FileOperation::Remove) {
                let known_paths = files.keys().map(String::as_str).chain(selected_path);
                let prefix = format!("{target}/");
                paths.extend(
                    known_paths
                        .filter(|it| it.starts_with(&prefix))
                        .map(str::to_owned),
                );
            }
            paths.retain(|path| selected_path.is_none_or(|selected| selected == path));
            for path in paths {
                let overwrites = is_certain && matches!(operation, FileOperation::Write(_));
                if !files.contains_key(&path) && !overwrites {
                    let text = match (self.read_disk_file(&path), operation) {
                        (DiskFile::Text(text), _) => text,
                        (_, FileOperation::Remove) => continue,
                        (DiskFile::Absent, _) => String::new(),
                        (DiskFile::Unknown, _) => build_unknown_output(),
                    };
                    let file = files.entry(path.clone()).or_default();
                    file.write_text(text, &Branch::default());
                }
                let file = files.entry(path).or_default();
                match operation {
                    FileOperation::Write(text) => file.write_text(text.clone(), branch),
                    FileOperation::Append(text) => file.append_text(text, branch),
                    FileOperation::Remove if is_certain => file.write_text(String::new(), branch),
                    FileOperation::Remove => file.write_text(build_unknown_output(), branch),
                }
                file.is_removed = is_certain && matches!(operation, FileOperation::Remove);
            }
        }
        files
    }
}

pub(super) enum DiskFile {
    Text(String),
    Absent,
    Unknown,
}

impl DiskFile {
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Absent | Self::Unknown => None,
        }
    }
}

#[derive(Default)]
struct File {
    /// The contents that it may have, oldest first, each with the branch that began it.
    versions: Vec<(String, Branch)>,
    is_removed: bool,
}

impl File {
    fn write_text(&mut self, text: String, branch: &Branch) {
        // Without the branch that fills an empty file, there is nothing to check.
        self.versions
            .retain(|(text, origin)| !text.is_empty() && !origin.implies(branch));
        self.versions.push((text, branch.clone()));
    }

    fn append_text(&mut self, addition: &str, branch: &Branch) {
        for (text, origin) in self.versions.iter_mut().rev() {
            if !origin.excludes(branch) {
                append_lines(text, addition, origin.implies(branch));
            }
            // This version has replaced the older ones in every run that takes `branch`.
            if branch.implies(origin) {
                break;
            }
        }
    }

    fn into_text(mut self) -> String {
        let (text, _) = self.versions.pop().unwrap_or_default();
        if self.versions.iter().all(|(other, _)| *other == text) {
            text
        } else {
            build_unknown_output()
        }
    }
}

fn append_lines(text: &mut String, addition: &str, is_certain: bool) {
    if addition.is_empty() || text.len() as u64 > MAX_CONFIG_BYTES {
        return;
    }
    // The items of a conditional YAML key are conditional too.
    let last_line = text.lines().next_back().unwrap_or_default();
    let continues_conditional_key =
        addition.starts_with([' ', '-']) && last_line.starts_with(CONDITIONAL_LINE_MARKER);
    if is_certain && !continues_conditional_key {
        return text.push_str(addition);
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    for line in addition.lines() {
        text.extend([CONDITIONAL_LINE_MARKER, line, "\n"]);
    }
}
