//! What the kernel reports about file systems and the clock.

use std::io;
use std::path::Path;

use rustix::fs::{StatFs, StatVfsMountFlags};

use crate::facts::host::{ClockDiscipline, Disk};
use crate::rootfs::{RootFs, classify_io_error};
use crate::util::fact::{Fact, inconclusive};

/// The file system of `path`, or of its nearest ancestor that exists.
pub fn read_disk(root: &RootFs, path: &str) -> Fact<Disk> {
    let statistics = root.access(path, |path| {
        let nearest = path
            .ancestors()
            .find_map(|ancestor| ancestor.canonicalize().ok())
            .unwrap_or_else(|| "/".into());
        let space = rustix::fs::statvfs(&nearest)?;
        let kind = get_file_system_name(&rustix::fs::statfs(&nearest)?);
        io::Result::Ok((nearest, space, kind))
    });
    let (nearest, space, kind) = statistics.map_err(|error| classify_io_error(path, &error))?;
    let has_inode_count = space.f_files > 0;
    Ok(Disk {
        mount_point: root
            .find_mount_point(&nearest)
            .unwrap_or(Path::new("/"))
            .display()
            .to_string(),
        kind,
        free_bytes: space.f_bavail.saturating_mul(space.f_frsize),
        total_bytes: space.f_blocks.saturating_mul(space.f_frsize),
        free_inodes: has_inode_count.then_some(space.f_favail),
        total_inodes: has_inode_count.then_some(space.f_files),
        is_noexec: space.f_flag.contains(StatVfsMountFlags::NOEXEC),
        is_read_only: space.f_flag.contains(StatVfsMountFlags::RDONLY),
    })
}

fn get_file_system_name(statistics: &StatFs) -> &'static str {
    match statistics.f_type {
        0x6969 => "NFS",
        0x794c_7630 => "overlay",
        0x2fc1_2fc1 => "ZFS",
        0x0102_1994 => "tmpfs",
        0x6573_5546 => "FUSE",
        0xff53_4d42 | 0xfe53_4d42 => "CIFS",
        0x4d44 => "FAT",
        0xef53 => "ext4",
        0x5846_5342 => "XFS",
        0x9123_683e => "Btrfs",
        _ => "a local file system",
    }
}

pub fn read_clock_discipline() -> Fact<ClockDiscipline> {
    /// timedatectl's criterion. The unsynchronized flag will not do: chrony without `rtcsync` leaves it set.
    const MAX_SYNCHRONIZED_ERROR_SECONDS: f64 = 16.0;
    // SAFETY: all zeroes is a valid `timex`, and with `modes` zero the call only reads the clock's state into it.
    #[expect(unsafe_code, reason = "no safe wrapper of adjtimex is in use")]
    let (return_value, state) = unsafe {
        let mut state: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&raw mut state), state)
    };
    if return_value < 0 {
        return inconclusive("the kernel does not report the clock's state");
    }
    let max_error = state.maxerror as f64 / 1e6;
    Ok(ClockDiscipline {
        is_synchronized: max_error < MAX_SYNCHRONIZED_ERROR_SECONDS,
        max_error,
    })
}
