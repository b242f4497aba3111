//! How much of the inotify limits root's processes use. Creating an instance to find out could take the last one.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::facts::host::{InotifyUsage, Quota};
use crate::rootfs::{RootFs, classify_io_error};
use crate::util::fact::{Fact, not_applicable};

/// They bound the time on a busy node, whose counts are then lower bounds.
const MAX_DESCRIPTORS: usize = 20_000;
const MAX_DESCRIPTORS_PER_PROCESS: usize = 2048;

/// One descriptor of an instance.
#[derive(PartialEq)]
struct Instance {
    descriptor_name: String,
    watch_count: u64,
}

#[derive(Default)]
struct Process {
    descriptor_count: usize,
    parent_id: Option<u32>,
    instances: Vec<Instance>,
}

pub fn read_usage(root: &RootFs) -> Fact<InotifyUsage> {
    let mut usage = InotifyUsage {
        instances: read_quota(root, "max_user_instances")?,
        watches: read_quota(root, "max_user_watches")?,
    };
    let processes = root
        .access("/proc", list_root_processes)
        .map_err(|error| classify_io_error("/proc", &error))?;
    for process in processes.values() {
        let parent = process.parent_id.and_then(|id| processes.get(&id));
        for instance in &process.instances {
            let is_inherited = parent.is_some_and(|parent| parent.instances.contains(instance));
            if !is_inherited {
                usage.instances.used += 1;
                usage.watches.used += instance.watch_count;
            }
        }
    }
    Ok(usage)
}

fn read_quota(root: &RootFs, name: &str) -> Fact<Quota> {
    let text = root.read_text(&format!("/proc/sys/fs/inotify/{name}"))?;
    let Some(limit) = text.and_then(|text| text.trim().parse().ok()) else {
        return not_applicable("the kernel reports no inotify limits");
    };
    Ok(Quota { used: 0, limit })
}

/// Only root can list their descriptors, so for another user there are none.
fn list_root_processes(proc_directory: &Path) -> io::Result<HashMap<u32, Process>> {
    let mut processes = HashMap::new();
    let mut descriptor_count = 0;
    for entry in fs::read_dir(proc_directory)?.flatten() {
        let Ok(process_id) = entry.file_name().to_string_lossy().parse::<u32>() else {
            continue;
        };
        let Ok(process) = read_process(&entry.path()) else {
            continue;
        };
        descriptor_count += process.descriptor_count;
        processes.insert(process_id, process);
        if descriptor_count > MAX_DESCRIPTORS {
            break;
        }
    }
    Ok(processes)
}

fn read_process(directory: &Path) -> io::Result<Process> {
    let mut process = Process::default();
    // The limits apply to each user separately.
    if fs::metadata(directory)?.uid() != 0 {
        return Ok(process);
    }
    let entries = fs::read_dir(directory.join("fd"))?.flatten();
    for entry in entries.take(MAX_DESCRIPTORS_PER_PROCESS) {
        process.descriptor_count += 1;
        let target = fs::read_link(entry.path()).unwrap_or_default();
        if !matches!(
            target.to_str(),
            Some("anon_inode:inotify" | "anon_inode:[inotify]")
        ) {
            continue;
        }
        let info_path = directory.join("fdinfo").join(entry.file_name());
        let info = fs::read_to_string(info_path).unwrap_or_default();
        process.instances.push(Instance {
            descriptor_name: entry.file_name().to_string_lossy().into_owned(),
            watch_count: info.matches("inotify wd:").count() as u64,
        });
    }
    if !process.instances.is_empty() {
        let status = fs::read_to_string(directory.join("status"))?;
        let parent_id = status.lines().find_map(|line| line.strip_prefix("PPid:"));
        process.parent_id = parent_id.and_then(|text| text.trim().parse().ok());
    }
    Ok(process)
}
